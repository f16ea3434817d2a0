"""Correlate the columns of a table on every device found."""

from __future__ import annotations

import argparse
from pathlib import Path

from . import build
from .shell import DevError, start


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument(
        "file", nargs="?", type=Path, help="a .npy or .csv table (default: a generated one)"
    )
    parser.add_argument(
        "options", nargs=argparse.REMAINDER, help="how to read the file, such as --columns=a,b"
    )


def main(arguments: argparse.Namespace) -> int:
    if arguments.file is not None and not arguments.file.exists():
        raise DevError(f"there is no file {arguments.file}")
    project = build.prepare(arguments)
    project.make("correlate")
    words = [arguments.file, *arguments.options] if arguments.file else []
    program = project.folder / "examples" / "correlate"
    return start([program, *words], project.environment.variables()).returncode
