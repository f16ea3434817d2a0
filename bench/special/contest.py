"""Timing special functions beside their peers, for the two benchmarks of this folder."""

import argparse
import importlib
import importlib.util
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NoReturn

import scipy.special
import trine as tr

from bench.timing import Turn, common_parser, least_times, parsed

TORCH_NAMES = {
    **{name: f"bessel_{name}" for name in ("j0", "j1", "y0", "y1")},
    **{name: f"modified_bessel_{name}" for name in ("k0", "k1")},
    **{f"{name}e": f"scaled_modified_bessel_{name}" for name in ("k0", "k1")},
}


def parts(result: object) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def placed(arguments: list[Any], place: Callable[[Any], Any]) -> list[Any]:
    return [each if isinstance(each, int) else place(each) for each in arguments]


def engines(name: str, arguments: list[Any], options: argparse.Namespace) -> dict[str, Turn]:
    on_device = placed(arguments, partial(tr.asarray, device=options.device))
    ours = partial(getattr(tr.special, name), *on_device)

    def run() -> object:
        results = parts(ours())
        tr.eval(*results)
        return results

    found: dict[str, Turn] = {"trine": Turn(run, partial(tr.synchronize, options.device))}
    is_cpu = options.device == "cpu"
    if is_cpu:
        found["scipy"] = Turn(partial(getattr(scipy.special, name), *arguments))
    elif importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        if function := getattr(importlib.import_module("cupyx.scipy.special"), name, None):
            call = partial(function, *placed(arguments, cupy.asarray))
            found["cupy"] = Turn(call, cupy.cuda.Device().synchronize)
    if not options.without_torch and importlib.util.find_spec("torch"):
        import torch

        torch.set_num_threads(tr.thread_count())
        function = getattr(torch.special, TORCH_NAMES.get(name, name), None)
        if function and (is_cpu or torch.cuda.is_available()):
            given = placed(arguments, partial(torch.tensor, device="cpu" if is_cpu else "cuda"))
            wait = (lambda: None) if is_cpu else torch.cuda.synchronize
            found["torch"] = Turn(partial(function, *given), wait)
    return found


def read_options(
    description: str | None, names: Iterable[str], size_bits: tuple[int, int], rounds: int
) -> argparse.Namespace:
    """`size_bits` are the default size's logarithms, on the CPU and elsewhere."""
    parser = common_parser(description, rounds)
    parser.add_argument("names", nargs="*", default=list(names))
    parser.add_argument(
        "--size", type=int, help="by default 2**{} on the CPU, and else 2**{}".format(*size_bits)
    )
    parser.add_argument("--without-torch", action="store_true")
    options = parsed(parser)
    options.size = options.size or 1 << size_bits[options.device != "cpu"]
    return options


def compare(
    options: argparse.Namespace,
    arguments_of: Callable[[str, str], list[Any]],
    is_right: Callable[[str, list[Any], tuple[tr.Array, ...]], bool],
) -> NoReturn:
    """Prints a row for each name and dtype, and exits 1 if a result is wrong."""
    ratios: dict[tuple[str, str], list[float]] = defaultdict(list)
    all_right = True
    size, width = options.size, max(map(len, options.names))
    for name in options.names:
        for dtype in (each for each in ("float32", "float64") if tr.supports(options.device, each)):
            arguments = arguments_of(name, dtype)
            found = engines(name, arguments, options)
            agrees = is_right(name, arguments, found["trine"].result())
            all_right &= agrees
            times = least_times(found, options)
            row = [f"{engine} {1e9 * seconds / size:9.4f} ns" for engine, seconds in times.items()]
            for peer in list(times)[1:]:
                ratios[peer, dtype].append(times[peer] / times["trine"])
                row.append(f"{peer}/trine {ratios[peer, dtype][-1]:5.2f}")
            print(name.ljust(width), dtype, *row, "" if agrees else "WRONG", sep="  ", flush=True)
    for (peer, dtype), values in sorted(ratios.items()):
        mean = statistics.geometric_mean(values)
        print(f"{peer}/trine {dtype}: geometric mean {mean:.2f}, least {min(values):.2f}")
    raise SystemExit(0 if all_right else 1)
