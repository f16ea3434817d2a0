"""Tries every function in every dtype on a GPU, and writes docs/support.md.

Usage: ./dev python tools/support_table.py run --device cuda --output cuda.json
       ./dev python tools/support_table.py page [cuda.json ...]

`run` needs only NumPy. Each exits 1 if a result is wrong.
"""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections import Counter
from pathlib import Path

import trine as tr

sys.path.append(str(Path(__file__).parents[1] / "tests" / "python"))
Outcome = importlib.import_module("function_table.checks").Outcome
page = importlib.import_module("function_table.page")
passes = importlib.import_module("function_table.passes")


def run(options: argparse.Namespace) -> bool:
    device = tr.Device(options.device)
    known = page.GpuPass.load(options.output).outcomes if options.resume else {}
    os.environ.update(TRINE_THREADS="1", OPENBLAS_NUM_THREADS="1")  # For each process.
    outcomes = passes.on_a_gpu(str(device), options.processes, options.seconds, known)
    kind = str(device).partition(":")[0]
    page.GpuPass(kind, tr.properties(device).name, outcomes).save(options.output)
    counts = Counter("".join(outcomes.values()))
    print(", ".join(f"{counts[each]} {each.name.lower().replace('_', ' ')}" for each in Outcome))
    return not counts[Outcome.WRONG]


def write_page(options: argparse.Namespace) -> bool:
    for found in map(page.GpuPass.load, options.files):
        page.KEPT_PASSES.mkdir(exist_ok=True)
        found.save(page.KEPT_PASSES / f"{found.kind}.json")
    cpu = passes.on_the_cpu()
    for fault in cpu.faults:
        print(fault, file=sys.stderr)
    page.PAGE.write_text(page.text(cpu, page.kept_passes()))
    return not cpu.faults


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    running = commands.add_parser("run", help="compare a GPU with the CPU")
    running.set_defaults(command=run)
    running.add_argument("--device", required=True)
    running.add_argument("--output", type=Path, required=True)
    running.add_argument("--processes", type=int, default=len(os.sched_getaffinity(0)))
    running.add_argument("--seconds", type=float, default=3600, help="leave the rest as not run")
    running.add_argument(
        "--resume", action="store_true", help="try only what the output has as wrong or not run"
    )
    writing = commands.add_parser("page", help="check the CPU, and write the page")
    writing.set_defaults(command=write_page)
    writing.add_argument("files", nargs="*", type=Path, help="outputs of run, to keep and show")
    options = parser.parse_args()
    sys.exit(0 if options.command(options) else 1)


if __name__ == "__main__":
    main()
