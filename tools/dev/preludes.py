"""Precompiled headers for clang-tidy, which are used only where they can hide nothing.

A unit's prelude is a header that it reads before any other code of the project anyway, so a missing
include shows as it would without. One unit of each prelude reads it as text, for the checks that
watch the preprocessor.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from .build import CLANG, Build
from .shell import ROOT, start
from .sources import Unit, direct_includes, inputs

# The largest first.
HEADERS = [
    ROOT / "tests/support/checks.hpp",
    ROOT / "include/trine/trine.hpp",
    ROOT / "src/backend/backend.hpp",
    ROOT / "include/trine/tensor.hpp",
    ROOT / "include/trine/dtype.hpp",
]
# A unit must agree with its prelude in these.
LANGUAGE_OPTIONS = ("-O", "-std", "-m", "-fPI", "-fvisibility", "-ffp")
# Fewer units do not repay the compiling.
FEWEST_UNITS = 4


@dataclass
class Prelude:
    """A header that is compiled when the first unit needs it."""

    project: Build
    header: Path
    options: list[str]
    folder: Path
    lock: Lock = field(default_factory=Lock)
    words: list[str] | None = None

    def options_to_use(self) -> list[str]:
        """There are none if the header has a fault, which clang-tidy will then find in its text."""
        with self.lock:
            if self.words is None:
                name = hashlib.sha256(f"{self.header} {self.options}".encode()).hexdigest()
                text, compiled = self.folder / f"{name}.hpp", self.folder / f"{name}.pch"
                text.write_text(f'#include "{self.header}"\n')
                command = [self.project.environment.tool(CLANG), *self.options, "-x", "c++-header"]
                command += ["-Wno-unknown-warning-option", "-fpch-instantiate-templates"]
                result = start([*command, text, "-o", compiled], capture=True)
                self.words = [] if result.returncode else ["-include-pch", str(compiled)]
            return self.words


def in_order_of_ending(path: Path, seen: set[Path]) -> Iterator[Path]:
    for header in direct_includes(path):
        if header not in seen:
            seen.add(header)
            yield from in_order_of_ending(header, seen)
            yield header


def leading_header(unit: Unit) -> Path | None:
    order = list(in_order_of_ending(unit.sources[0], set()))
    for header in HEADERS:
        if header in order and set(order[: order.index(header)]) <= inputs(header):
            return header
    return None


def assign(project: Build, units: list[Unit], folder: Path) -> dict[Unit, Prelude]:
    """The units that may have a prelude. It will be compiled into the folder."""
    groups = defaultdict(list)
    for unit in sorted(units, key=Unit.size):
        if header := leading_header(unit):
            language = tuple(word for word in unit.options if word.startswith(LANGUAGE_OPTIONS))
            groups[header, language].append(unit)
    preludes = {}
    for (header, _), (reader, *others) in groups.items():
        if len(others) >= FEWEST_UNITS:
            shared = [
                word
                for word in reader.options
                if not word.startswith("-D") or all(word in unit.options for unit in others)
            ]
            preludes.update(dict.fromkeys(others, Prelude(project, header, shared, folder)))
    return preludes
