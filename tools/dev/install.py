"""Install the trine command, and the C++ library with all that it needs."""

from __future__ import annotations

import argparse
from pathlib import Path

from . import build
from .shell import run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument("prefix", type=Path, metavar="PREFIX", help="such as ~/.local")


def main(arguments: argparse.Namespace) -> int:
    project = build.prepare(arguments)
    project.make("trine", "trine_program")
    prefix = arguments.prefix.resolve()
    cmake = project.environment.tool("cmake")
    run([cmake, "--install", project.folder, "--prefix", prefix, "--strip"], capture=True)
    print(f"installed; give CMake -DCMAKE_PREFIX_PATH={prefix}")
    return 0
