"""What a build compiles: each source's options, its headers, and the batch that it belongs to."""

from __future__ import annotations

import functools
import json
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .shell import ROOT, say

INCLUDE_FOLDERS = [ROOT / "include", ROOT / "src", ROOT / "tests", ROOT / "bench", ROOT]


@dataclass(frozen=True)
class Unit:
    """One source, or a batch: several of one folder and one target that are read as one text."""

    sources: tuple[Path, ...]
    options: tuple[str, ...]

    def size(self) -> int:
        return sum(source.stat().st_size for source in self.sources)


@functools.cache
def direct_includes(path: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)
    places = [folder / name for name in names for folder in [path.parent, *INCLUDE_FOLDERS]]
    return [place.resolve() for place in places if place.is_file()]


@functools.cache
def inputs(source: Path) -> set[Path]:
    """The source and every file of the project that it includes."""
    found, waiting = {source}, [source]
    while waiting:
        new = set(direct_includes(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def local_functions(source: Path) -> set[str]:
    """The names of the functions in a formatted source's anonymous namespaces."""
    blocks = re.findall(r"^namespace \{$(.*?)^\}  // namespace$", source.read_text(), re.M | re.S)
    heads = re.findall(
        r"^(?!using |template |static_assert)[\w[][^=(\n]* (\w+)\(", "".join(blocks), re.M
    )
    return set(heads)


def compiler_options(command: str) -> list[str]:
    """A compile command's options, without its files, precompiled header and GCC's tuning."""
    words = iter(shlex.split(command)[1:])
    options = []
    for word in words:
        if word in {"-o", "-c", "-include", "-Xclang"}:
            next(words)
        elif not word.startswith("--param="):
            options.append(word)
    return options


def covering_sources(files: list[Path], compiled: list[Path]) -> list[Path]:
    """The compiled sources among the files, and one more for each header that they miss."""
    sources = [path for path in files if path in compiled]
    for path in files:
        if any(path in inputs(source) for source in sources):
            continue
        if users := [source for source in compiled if path in inputs(source)]:
            sources.append(min(users, key=lambda source: source.stat().st_size))
        else:
            say(f"clang-tidy skips {path}, which this build does not compile")
    return sources


def find_units(build_folder: Path, files: list[Path], *, batched: bool) -> list[Unit]:
    """The units that cover the files. A batch holds no source that they do not call for."""
    commands = {}
    for entry in json.loads((build_folder / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        for source in direct_includes(path) if path.parent.name == "Unity" else [path]:
            commands[source] = entry["command"]
    groups = defaultdict(list)
    # A generated source may not be there yet.
    for source in covering_sources(files, list(filter(Path.exists, commands))):
        target = re.findall(r"CMakeFiles/([^/]+)\.dir/", commands[source])[-1]
        # Highway includes a source again for each instruction set.
        shares = batched and "hwy/foreach_target.h" not in source.read_text()
        options = tuple(compiler_options(commands[source]))
        groups[source.parent if shares else source, target, options].append(source)
    return [Unit(tuple(sorted(group)), options) for (*_, options), group in groups.items()]
