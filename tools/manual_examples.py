"""Finds the examples in the README and docs/, and turns those in C++ into tests.

Usage: manual_examples.py OUTPUT

A page's examples in one language run in order, and each sees the names of those before it. A
comment that begins with the line `<!-- cpp` or `<!-- python` is an example that readers do not see,
which sets the scene or checks a result. `<!-- not run: REASON -->` leaves out the next example.
After `<!-- cpp table -->`, all code in the next table's second column is an example.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Their examples are excerpts from trine's own sources and tests.
PAGES_OF_EXCERPTS = ("architecture.md", "cpu.md", "extending.md", "gpu.md")
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
TABLE = re.compile(r"^<!-- cpp table -->\n+((?:\|.*\n)+)", re.MULTILINE)

PROGRAM = """#include <fstream>
#include <iostream>

#include "api/arrays/manual.hpp"
#include "support/checks.hpp"
{includes}
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma push_macro("assert")
#undef assert
#define assert(...) EXPECT_TRUE((__VA_ARGS__))

namespace manual {{
namespace tr = trine;
using Manual = trine::test::ManualTest;
{tests}
}}  // namespace manual

#pragma pop_macro("assert")
#pragma GCC diagnostic pop
"""


def pages() -> list[Path]:
    found = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return [page for page in found if page.name not in PAGES_OF_EXCERPTS]


def table_as_example(table: re.Match[str]) -> str:
    cells = [line.split("|")[2] for line in table[1].splitlines()]
    spans = re.findall("`(.+?)`", " ".join(cells))
    lines = [span if span.endswith(";") else f"(void)({span});" for span in spans]
    return "\n".join(["```cpp", *lines, "```\n"])


def examples(page: Path, language: str) -> list[str]:
    pattern = rf"^(<!-- not run: [^\n]+ -->\n+)?(?:```|<!-- ){language}\n(.*?)^(?:```|-->)$"
    text = TABLE.sub(table_as_example, page.read_text())
    found = re.findall(pattern, text, re.MULTILINE | re.DOTALL)
    return [code for is_left_out, code in found if not is_left_out]


def test_of(page: Path) -> str:
    """Each example is a scope within the one before. A whole program gets a namespace."""
    name = re.sub(r"\W", "", page.stem.title())
    programs, scopes = [], []
    for number, example in enumerate(examples(page, "cpp")):
        code = INCLUDE.sub("", example)
        if "int main() {" in code:
            space = f"{name.lower()}_{number}"
            programs.append(f"namespace {space} {{\n{code.replace('int main', 'void run')}}}\n")
            code = f"{space}::run();\n"
        scopes.append(f"{{\n{code}")
    body = "".join(scopes) + "}" * len(scopes)
    return f"\n{''.join(programs)}TEST_F(Manual, {name}) {{\n{body}\n}}\n" if scopes else ""


def main(output: Path) -> None:
    code = "".join(example for page in pages() for example in examples(page, "cpp"))
    includes = "".join(sorted(set(INCLUDE.findall(code))))
    text = PROGRAM.format(includes=includes, tests="".join(map(test_of, pages())))
    # A change to the prose alone then compiles nothing.
    if not output.exists() or output.read_text() != text:
        output.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
