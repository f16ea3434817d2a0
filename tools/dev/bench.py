"""Time trine beside its baselines, and compare the ratios with the targets."""

from __future__ import annotations

import argparse

from . import build
from .shell import start


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument(
        "filter", nargs="?", help="a regular expression, such as '^cuda' or 'cpu/sum'"
    )
    parser.add_argument(
        "options", nargs=argparse.REMAINDER, help="passed on, such as --benchmark_out=FILE"
    )


def main(arguments: argparse.Namespace) -> int:
    project = build.prepare(arguments)
    project.make("trine_bench")
    words = [f"--benchmark_filter={arguments.filter}"] if arguments.filter else []
    program = project.folder / "bench" / "trine_bench"
    return start([program, *words, *arguments.options], project.environment.variables()).returncode
