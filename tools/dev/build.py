"""Configuring and building with CMake."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import environment
from .environment import Environment
from .shell import CORES, ROOT, DevError, is_ci, run, say

SANITIZERS = {"address": "address,undefined", "thread": "thread"}
CLANG = "clang++-22"
CLASH_ADVICE = (
    "the sources of a folder are compiled as one unit, so their file-local names must differ"
)


@dataclass(frozen=True)
class Build:
    """A configured build folder."""

    folder: Path
    environment: Environment

    def make(self, *targets: str) -> None:
        cmake = self.environment.tool("cmake")
        command = [cmake, "--build", self.folder, "--parallel", CORES, "--target", *targets]
        try:
            run(command, self.environment.variables())
        except DevError:
            if any(self.folder.glob("*/CMakeFiles/*/Unity")):
                say(f"{CLASH_ADVICE}; `./dev lint --clashes` checks that")
            raise

    def make_aside(self, *targets: str) -> None:
        """Reports to stderr, so that stdout is left to the program that will run."""
        stdout = os.dup(1)
        os.dup2(2, 1)
        self.make(*targets)
        os.dup2(stdout, 1)
        os.close(stdout)

    def test_programs(self, patterns: Sequence[str] = ()) -> list[str]:
        """The test programs whose names contain a pattern, or all of them if there is none."""
        names = (self.folder / "tests" / "programs.txt").read_text().split()
        return [name for name in names if not patterns or any(part in name for part in patterns)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--build", type=Path, metavar="DIR", help="use a build folder that you configured, as it is"
    )


def find_compiler(packages: Environment, sanitizer: str | None) -> str:
    if sanitizer and not os.environ.get("CXX"):
        # It compiles instrumented code twice as fast as GCC, and brings its own run-time libraries.
        return str(packages.tool(CLANG))
    names = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    compiler = next(filter(None, map(shutil.which, names)), None)
    if compiler is None:
        raise DevError(f"found no {' or '.join(names)}; install a C++20 compiler, or set CXX")
    return compiler


def linker_settings(packages: Environment, sanitizer: str | None) -> dict[str, str]:
    """Instrumented programs are large, and GNU's linker is slow on them."""
    if not sanitizer or os.environ.get("CXX") or not packages.tool("ld.lld").exists():
        return {}
    return {f"CMAKE_{kind}_LINKER_FLAGS": "-fuse-ld=lld" for kind in ("EXE", "MODULE", "SHARED")}


def settings(packages: Environment, sanitizer: str | None, named: str | None) -> dict[str, object]:
    return {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_CXX_FLAGS_RELEASE": "-O0" if sanitizer else "-O2",
        "CMAKE_CXX_COMPILER": find_compiler(packages, sanitizer),
        "CMAKE_CXX_COMPILER_LAUNCHER": packages.tool("ccache"),
        "CMAKE_PREFIX_PATH": packages.prefix,
        # Every program must load this libstdc++, as lavapipe needs a newer one than most systems'.
        "CMAKE_BUILD_RPATH": packages.prefix / "lib",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        **linker_settings(packages, sanitizer),
        "Python_EXECUTABLE": packages.tool("python"),
        "TRINE_BATCH_LIBRARY": "ON" if sanitizer or is_ci() else "OFF",
        "TRINE_BATCH_TESTS": "ON" if sanitizer or is_ci() else "OFF",
        "TRINE_BUILD_PYTHON": "OFF" if sanitizer else "ON",
        "TRINE_PACKAGES": packages.prefix,
        "TRINE_PRECOMPILE": "ON",
        "TRINE_PRECOMPILE_OWN": "ON" if sanitizer or is_ci() else "OFF",
        "TRINE_SANITIZE": SANITIZERS[sanitizer] if sanitizer else "",
        "TRINE_TESTS_NAMED": named or "",
        "TRINE_WARNINGS_AS_ERRORS": "ON" if is_ci() and not sanitizer else "OFF",
    }


def refresh(packages: Environment, folder: Path) -> Build:
    """Files may have come or gone, which changes the lists that the commands read."""
    command = [packages.tool("cmake"), "--build", folder, "--target", "build.ninja"]
    run(command, packages.variables(), capture=True)
    return Build(folder, packages)


def configure(packages: Environment, folder: Path, values: Mapping[str, object]) -> Build:
    """Starts the folder afresh if its settings were others."""
    wanted = [f"-D{name}={value}" for name, value in values.items()]
    stamp = folder / "settings.txt"
    if not stamp.exists() or stamp.read_text().splitlines() != wanted:
        say(f"configuring {folder}")
        command = [packages.tool("cmake"), "--fresh", "-S", ROOT, "-B", folder, "-G", "Ninja"]
        run([*command, *wanted], packages.variables(), capture=True)
        stamp.write_text("\n".join(wanted))
    return refresh(packages, folder)


def prepare(
    arguments: argparse.Namespace, sanitizer: str | None = None, named: str | None = None
) -> Build:
    """Installs and configures what is out of date, and builds nothing."""
    packages = environment.prepare()
    folder = (arguments.build or ROOT / "build" / (sanitizer or "release")).resolve()
    if arguments.build is None:
        return configure(packages, folder, settings(packages, sanitizer, named))
    if not (folder / "build.ninja").exists():
        raise DevError(f"{folder} is not a build folder; configure it with `cmake -G Ninja`")
    return refresh(packages, folder)
