"""Time Fourier transforms in trine, SciPy and PyTorch; on CUDA with cuFFT and without it.

It exits 1 if a result differs from SciPy's.
"""

import argparse
from functools import partial

import numpy as np
import scipy.fft
import trine as tr

from bench.timing import Turn, common_parser, least_times, parsed, trine_turns

Case = tuple[str, tuple[int, ...], dict[str, int]]


def cases(scale: int) -> list[Case]:
    """`scale` makes the batches large enough for a GPU."""
    return [
        *(("fft", (n,), {}) for n in (1024, 1 << 16, 1 << 20, 10**6, 10_007, 1_000_003)),
        *(
            ("fft", (scale * (1 << 20) // n, n), {})
            for n in (16, 256, 4096, 1 << 15, 1000, 1001, 1009)
        ),
        ("fft", (1024, 1024 * scale), {"axis": 0}),
        ("fft2", (1024, 1024), {}),
        ("fftn", (100, 100, 100), {}),
        *(
            (name, (n,), {})
            for name, n in (("rfft", 1 << 20), ("irfft", (1 << 19) + 1), ("rfft", 3**12))
        ),
        *(("rfft", (scale * 1024, n), {}) for n in (1024, 1125)),
        ("irfft", (scale * 1024, 513), {}),
        ("rfft2", (1024, 1024), {}),
    ]


def engines(case: Case, x: np.ndarray, options: argparse.Namespace) -> dict[str, Turn]:
    name, _, keywords = case
    ours = partial(getattr(tr.fft, name), tr.asarray(x, device=options.device), **keywords)
    found = trine_turns(ours, options.device)
    if options.device == "cpu":
        theirs = partial(getattr(scipy.fft, name), x, workers=tr.thread_count(), **keywords)
        found["scipy"] = Turn(theirs)
    if not options.without_torch:
        import torch

        torch.set_num_threads(tr.thread_count())
        is_cpu = options.device == "cpu"
        given = torch.tensor(x, device="cpu" if is_cpu else "cuda")
        call = partial(getattr(torch.fft, name), given, dim=keywords.get("axis", -1))
        call = call if name[-1] == "t" else partial(getattr(torch.fft, name), given)
        found["torch"] = Turn(call) if is_cpu else Turn(call, torch.cuda.synchronize)
    return found


def measure(case: Case, precision: str, options: argparse.Namespace) -> bool:
    """Prints a row, and returns whether the results are right."""
    name, shape, keywords = case
    x = np.random.default_rng(0).random(shape, np.dtype(precision)) - 0.5
    if not name.startswith("r"):
        x = x + 1j * x[::-1]
    found = engines(case, x, options)
    ours = [engine for engine in found if engine in ("trine", "portable")]
    wanted = getattr(scipy.fft, name)(x, workers=-1, **keywords)
    errors = [
        np.abs(np.asarray(tr.asarray(found[e].result(), device="cpu")) - wanted).max() for e in ours
    ]
    is_right = max(errors) < 100 * np.finfo(precision).eps * np.abs(wanted).max()
    times = least_times(found, options)
    row = [f"{name} {'x'.join(map(str, shape))} {keywords or ''}".ljust(28), precision]
    row += [f"{engine} {1e6 * seconds:8.1f} us" for engine, seconds in times.items()]
    row += [f"{p}/{e} {times[p] / times[e]:.2f}" for p in times if p not in ours for e in ours]
    print(*row, "" if is_right else "WRONG", sep="  ", flush=True)
    return bool(is_right)


def main() -> None:
    parser = common_parser(__doc__, rounds=9)
    parser.add_argument("--dtypes", nargs="+", default=["float32", "float64"])
    parser.add_argument("--without-torch", action="store_true")
    options = parsed(parser)
    results = [
        measure(case, precision, options)
        for case in cases(1 if options.device == "cpu" else 16)
        for precision in options.dtypes
        if tr.supports(options.device, precision)
    ]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
