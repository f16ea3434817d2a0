"""Run Python with the trine package, as in `./dev python script.py`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from . import build
from .archive import Member
from .shell import ROOT, DevError

TARGET = "trine_python"
TESTS = ROOT / "tests" / "python"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="ARGS", help="Python's own")


def takes_the_rest(words: list[str]) -> list[str]:
    """Keeps argparse from reading Python's options, such as -c and -m, as its own."""
    if words[:1] != ["python"]:
        return words
    first = "".join(words[1:2])
    own = 3 if first == "--build" else 2 if first.startswith("--build=") else 1
    return [*words[:own], "--", *words[own:]]


def package_folder(project: build.Build) -> Path:
    return project.folder / "python" / "trine"


def is_configured(project: build.Build) -> bool:
    return package_folder(project).is_dir()


def programs(project: build.Build, patterns: Sequence[str] = ()) -> list[str]:
    """The package's target, which is its test too, if the build has it and a pattern matches."""
    is_wanted = not patterns or any(pattern in TARGET for pattern in patterns)
    return [TARGET] if is_wanted and is_configured(project) else []


def module(project: build.Build) -> Path:
    """The native module, once it is built."""
    return next(package_folder(project).glob("_core.*.so"))


def prepare(project: build.Build) -> dict[str, str]:
    """Builds the package, and returns the environment variables that let Python find it."""
    if not is_configured(project):
        raise DevError(f"{project.folder} was not configured with -DTRINE_BUILD_PYTHON=ON")
    project.make_aside(TARGET)
    variables = project.environment.variables()
    folders = [str(package_folder(project).parent), variables.get("PYTHONPATH")]
    return {**variables, "PYTHONPATH": os.pathsep.join(filter(None, folders))}


def sources() -> list[Member]:
    """What the bundle holds besides the native module: the package, its tests and benchmarks."""
    package = ROOT / "python" / "trine"
    modules = [*package.glob("*.*"), *package.glob("*/**/*.py")]
    tests = [*TESTS.rglob("*.py"), *TESTS.rglob("*.json")]
    scripts = [*tests, *ROOT.glob("bench/**/*.py"), ROOT / "pyproject.toml"]
    return [
        *(Member(str(path.relative_to(ROOT)), path) for path in sorted(modules)),
        *(Member(f"source/{path.relative_to(ROOT)}", path) for path in sorted(scripts)),
    ]


def main(arguments: argparse.Namespace) -> int:
    project = build.prepare(arguments)
    variables = prepare(project)
    words = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    python = project.environment.tool("python")
    # In this process's place, so that Ctrl-C and the exit status are Python's own.
    os.execve(python, [python, *words], variables)
