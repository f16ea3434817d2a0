"""Writing docs/support.md."""

import json
import textwrap
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from . import AREAS, ROWS
from .checks import DTYPES, Outcome
from .passes import CpuPass, Outcomes

PAGE = Path(__file__).parents[3] / "docs" / "support.md"
KEPT_PASSES = Path(__file__).with_name("passes_on_gpus")
GROUPS = {
    "integers": DTYPES[1:9],
    "signed integers": DTYPES[1:5],
    "unsigned integers": DTYPES[5:9],
    "floats": DTYPES[9:15],
    "narrow floats": DTYPES[9:13],
    "complex": DTYPES[15:],
}
INTRODUCTION = """# Functions, dtypes and devices

Each function on arrays was called on small operands of each of the 17 dtypes. A cell lists the
dtypes that gave the right result. The others throw `TypeError`, unless the cell says otherwise. For
a function with no operand, such as `zeros` or a sampler, the dtype is that of its result. The names
are Python's, and a test finds each, or [its spelling in C++](numpy.md), in the headers.

| column | run on | compared with |
|---|---|---|
| cpu | every run of the tests | NumPy's values, dtypes and refusals; or SciPy; or a formula |
{devices}

"floats" are the six real ones, and "narrow floats" those of 8 and 16 bits. This page shows that a
function works in a dtype; [numerics](numerics.md) and the page of each area give its accuracy.
"""
CLOSING = """
## Strided, empty and 0-d operands

On the CPU, the {total} rows that have operands were also tried with other layouts, in up to three
dtypes. Those that refuse one, as a function of matrices does a 0-d operand, throw a typed error.

| operands | right | refused | taken, where the reference refuses |
|---|---|---|---|
{layouts}

## Running it again

A test fails if this page differs from what the CPU gives. The rows are in
[tests/python/function_table](../tests/python/function_table).

```sh
./dev python tools/support_table.py run --device cuda --output cuda.json   # on the GPU's host
./dev python tools/support_table.py page [cuda.json ...]                   # keeps and shows them
```
"""


@dataclass
class GpuPass:
    kind: str  # Such as "cuda".
    hardware: str
    outcomes: Outcomes

    @staticmethod
    def load(path: Path) -> "GpuPass":
        return GpuPass(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=0) + "\n")


def kept_passes() -> list[GpuPass]:
    return [GpuPass.load(path) for path in sorted(KEPT_PASSES.glob("*.json"))]


def in_groups(dtypes: set[str]) -> list[str]:
    words, left = {}, set(dtypes)
    for group, members in GROUPS.items():
        if left >= set(members):
            words[members[0]] = group
            left -= set(members)
    words |= {dtype: dtype for dtype in left}
    return [words[dtype] for dtype in DTYPES if dtype in words]


def in_words(dtypes: set[str]) -> str:
    listed, others = in_groups(dtypes), in_groups(set(DTYPES) - dtypes)
    if not others:
        return "all"
    return f"all but {', '.join(others)}" if len(others) < len(listed) else ", ".join(listed)


def cell(outcomes: str) -> str:
    def those(outcome: Outcome) -> set[str]:
        return {dtype for dtype, each in zip(DTYPES, outcomes, strict=True) if each == outcome}

    prefixes = {Outcome.RIGHT: "", Outcome.WRONG: "**wrong:** ", Outcome.NOT_RUN: "not run: "}
    return "; ".join(text + in_words(those(key)) for key, text in prefixes.items() if those(key))


def names(labels: list[str]) -> str:
    """Where all of a function's rows are among the labels, its name stands for them."""
    notes = defaultdict(list)
    for label in labels:
        notes[ROWS[label].name].append(label.partition(" ")[2][1:-1] or "plain")
    words = defaultdict(list)
    for name, own in notes.items():
        is_whole = len(own) == sum(row.name == name for row in ROWS.values())
        owner, _, last = name.rpartition(".")
        words[owner].append(f"`{last}`" if is_whole else f"`{last}` ({', '.join(own)})")
    return "; ".join(
        (f"in **{owner}**: " if owner else "") + ", ".join(words[owner]) for owner in sorted(words)
    )


def text(cpu: CpuPass, gpus: list[GpuPass]) -> str:
    columns = {"cpu": cpu.dtypes, **{each.kind: each.outcomes for each in gpus}}
    devices = "\n".join(f"| {each.kind} | {each.hardware} | the CPU |" for each in gpus)
    page = INTRODUCTION.format(devices=devices or "\nNo pass on a GPU has been recorded.")
    for area, rows in AREAS.items():
        alike = defaultdict(list)
        for row in rows:
            found = [
                each.get(row.label, Outcome.NOT_RUN * len(DTYPES)) for each in columns.values()
            ]
            alike[" | ".join(map(cell, found))].append(row.label)
        page += textwrap.dedent(f"""
            ## {area}

            | functions | {" | ".join(columns)} |
            |---|{"---|" * len(columns)}
            """)
        page += "".join(f"| {names(labels)} | {cells} |\n" for cells, labels in alike.items())
    counted = (Outcome.RIGHT, Outcome.REFUSED, Outcome.NOT_RUN)
    layouts = [
        f"| {layout} | {' | '.join(str([*found.values()].count(each)) for each in counted)} |"
        for layout, found in cpu.layouts.items()
    ]
    return page + CLOSING.format(total=len(cpu.layouts["strided"]), layouts="\n".join(layouts))
