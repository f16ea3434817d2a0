"""Running clang-tidy side by side, and remembering which sources were clean."""

from __future__ import annotations

import functools
import hashlib
import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .build import Build
from .shell import CORES, ROOT, say, start

INCLUDE_FOLDERS = [ROOT / "include", ROOT / "src", ROOT / "tests", ROOT / "bench", ROOT]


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


def fingerprint(source: Path, command: str) -> str:
    """A hash of all that the verdict on a source depends on."""
    rules = [folder / ".clang-tidy" for folder in source.parents]
    digest = hashlib.sha256(command.encode())
    for path in [*sorted(inputs(source)), *filter(Path.exists, rules), ROOT / "environment.yml"]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def compiler_options(command: str) -> list[str]:
    """A compile command's options, without its files and its precompiled header."""
    words = iter(shlex.split(command)[1:])
    options = []
    for word in words:
        if word in {"-o", "-c", "-include", "-Xclang"}:
            next(words)
        else:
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


def check(project: Build, files: list[Path]) -> bool:
    """Prints what clang-tidy finds in the files, and returns whether they are clean."""
    database = json.loads((project.folder / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    clean = project.folder / "tidy"
    clean.mkdir(exist_ok=True)

    def check_source(source: Path) -> bool:
        stamp = clean / fingerprint(source, commands[source])
        if not stamp.exists():
            command = [project.environment.tool("clang-tidy"), "--quiet", source]
            result = start([*command, "--", *compiler_options(commands[source])], capture=True)
            if result.returncode != 0:
                print(result.stdout, end="", flush=True)
                return False
            stamp.touch()
        return True

    sources = covering_sources(files, list(commands))
    sources.sort(key=lambda source: -source.stat().st_size)
    say(f"running clang-tidy on {len(sources)} sources")
    with ThreadPoolExecutor(CORES) as pool:
        verdicts = list(pool.map(check_source, sources))
    return all(verdicts)
