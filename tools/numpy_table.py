"""Turns the tables of docs/numpy.md into a C++ test whose expected values come from NumPy.

Usage: numpy_table.py PAGE OUTPUT
"""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

ROW = re.compile(r"^\| `(.+)` \| `(.+)` \|$", re.MULTILINE)

PROGRAM = """#include "support/checks.hpp"

namespace tr = trine;
using tr::slice, tr::_;

TEST(Docs, EveryRowGivesNumPysResult) {{
{rows}}}
"""


def expectation(expression: str, expected: np.ndarray) -> str:
    shape = ", ".join(map(str, expected.shape))
    values = ", ".join(repr(float(value)) for value in expected.flat)
    return (
        f"EXPECT_HOLDS({expression}, tr::Shape{{{shape}}}, {{{values}}}, 1e-12);\n"
        f'    EXPECT_EQ(name(({expression}).dtype()), "{expected.dtype}");'
    )


def main(page: Path, output: Path) -> None:
    rows = ROW.findall(page.read_text())
    setup = [(python, cpp) for python, cpp in rows if cpp.startswith("tr::Tensor ")]
    blocks = []
    for python, cpp in rows[len(setup) :]:
        names: dict[str, Any] = {"np": np}
        exec("\n".join(line for line, _ in setup), names)
        if cpp.endswith(";"):  # A statement, which changes the array that it begins with.
            exec(python, names)
            check = f"{cpp}\n    {expectation(cpp[0], names[cpp[0]])}"
        else:
            check = expectation(cpp, np.asarray(eval(python, names)))
        named = "[[maybe_unused]] auto& [a, v, i] = x;"
        blocks.append(f"  check([](Arrays& x) {{\n    {named}\n    {check}\n  }});\n")
    declarations = "".join(f"    {cpp}\n" for _, cpp in setup)
    start = f"  struct Arrays {{\n{declarations}  }};\n"
    start += "  const auto check = [](void (*row)(Arrays&)) { Arrays fresh; row(fresh); };\n"
    output.write_text(PROGRAM.format(rows=start + "".join(blocks)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
