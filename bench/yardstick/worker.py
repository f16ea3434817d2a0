"""One engine of compare.py in a process that bench/report/lockstep.py tells when to time.

Usage: worker.py ENGINE DEVICE BUDGET NAME...

For each name it compiles, says `ready`, times on the next line of its input, says `timed`, and on
the line after that samples its answers and says `row` with the result.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import more_workloads
from compare import measure, open_engine
from workloads import WORKLOADS

MARK = "@worker "  # Sets its words apart from whatever a library prints.


def is_further(name: str) -> bool:
    return WORKLOADS[name].run.__module__ == more_workloads.__name__


def say(word: str, text: str = "") -> None:
    print(f"\n{MARK}{word} {text}", flush=True)


@contextmanager
def turn() -> Iterator[None]:
    say("ready")
    sys.stdin.readline()
    yield
    say("timed")
    sys.stdin.readline()


def main(spec: str, device: str, budget: str, *names: str) -> None:
    engine = open_engine(spec, device)
    for name in names:
        work = WORKLOADS[name]
        if spec == "jax.jit":
            sys.modules["jax"].config.update("jax_enable_x64", is_further(name))
        size = work.cpu if device == "cpu" else work.gpu
        try:
            row = measure(engine, work, size, float(budget), turn)
        except Exception as error:
            row = {"error": f"{type(error).__name__}: {error}"[:200]}
        say("row", json.dumps(row))


if __name__ == "__main__":
    main(*sys.argv[1:])
