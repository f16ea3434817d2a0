"""Timing trine and its peers in turns, for the benchmarks of single areas.

They run as modules, from the project's root: python -m bench.fft.transforms --help

After one untimed call each, the engines take turns in one process. A round is one call, or as many
as last a few milliseconds, finished on the device. A time is the least of the rounds, and a ratio
is the peer's time over trine's.
"""

import argparse
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import trine as tr

ROUND_SECONDS = 0.004


class Turn(NamedTuple):
    call: Callable[[], Any]
    wait: Callable[[], object] = lambda: None
    select: Callable[[], object] = lambda: None  # Untimed, before the calls.

    def result(self) -> Any:  # noqa: ANN401
        self.select()
        found = self.call()
        self.wait()
        return found


def trine_turns(call: Callable[[], Any], device: str) -> dict[str, Turn]:
    """With vendor routines, and on CUDA with the portable kernels too."""

    def turn(has_vendor: bool) -> Turn:
        return Turn(
            call, lambda: tr.synchronize(device), lambda: tr.set_vendor_routines_enabled(has_vendor)
        )

    return {"trine": turn(True), **({"portable": turn(False)} if device.startswith("cuda") else {})}


def common_parser(description: str | None, rounds: int | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--threads",
        type=int,
        default=tr.thread_count(),
        help="NumPy and SciPy take OPENBLAS_NUM_THREADS",
    )
    if rounds is not None:
        parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="use the process's clock, on a busy machine; give every library one thread",
    )
    return parser


def parsed(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = parser.parse_args()
    tr.set_thread_count(options.threads)
    options.clock = time.process_time if options.cpu_time else time.perf_counter
    return options


def least_times(
    turns: Mapping[str, Turn], options: argparse.Namespace, pause: float = 0
) -> dict[str, float]:
    """The seconds of one call. A pause lets the last engine's threads stop spinning."""
    for turn in turns.values():
        turn.result()
    times = dict.fromkeys(turns, float("inf"))
    for _ in range(options.rounds):
        for name, turn in turns.items():
            calls = max(1, int(ROUND_SECONDS / max(times[name], 1e-6)))
            turn.select()
            if pause:
                time.sleep(pause)
            start = options.clock()
            for _ in range(calls):
                turn.call()
            turn.wait()
            times[name] = min(times[name], (options.clock() - start) / calls)
    return times
