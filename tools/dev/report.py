"""Run every benchmark beside its peers, and write the tables and the chart.

ARGS go to `python -m bench.report`; `./dev report -- --help` lists them.
"""

from __future__ import annotations

import argparse
import os
import shutil

from . import build, mpirun, python
from .shell import ROOT, DevError

PROGRAMS = ("trine_bench", "trine_kalman", "trine_ranks_bench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument(
        "--python",
        help="a Python 3.12 that has the peers: PyTorch, JAX, SciPy, array-api-compat and, for "
        "CUDA, CuPy (default: .env's, which has only NumPy)",
    )
    parser.add_argument("words", nargs="*", metavar="-- ARGS", help="such as --publish")


def main(arguments: argparse.Namespace) -> int:
    project = build.prepare(arguments)
    interpreter = shutil.which(arguments.python or project.environment.tool("python"))
    if interpreter is None:
        raise DevError(f"there is no program {arguments.python}")
    variables = python.prepare(project)
    project.make_aside(mpirun.BRIDGE, *PROGRAMS)
    variables.setdefault("TRINE_MPI_BRIDGE", str(mpirun.bridge(project)))
    variables["PATH"] = os.pathsep.join([str(project.folder / "bench"), variables["PATH"]])
    variables["PYTHONPATH"] = os.pathsep.join([variables["PYTHONPATH"], str(ROOT)])
    # In this process's place, so that Ctrl-C and the exit status are the report's own.
    os.execve(interpreter, [interpreter, "-m", "bench.report", *arguments.words], variables)
