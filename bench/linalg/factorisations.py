"""Time factorisations in trine, SciPy and PyTorch, for one large matrix and for many small ones.

The ratio is the faster peer's time over trine's. On the CPU, NumPy stands in where it is faster
than SciPy. On CUDA the portable kernels are timed too. It exits 1 if a result is wrong.
"""

from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
import torch
import trine as tr

from bench.timing import Turn, common_parser, least_times, parsed, trine_turns

OPTIONS: dict[str, dict[str, Any]] = {
    "solve": {},
    "cholesky": {},
    "qr": {},
    "svd": {"full_matrices": False},
    "eigh": {},
}
SCIPY_OPTIONS: dict[str, dict[str, Any]] = {
    "solve": {"assume_a": "general"},
    "cholesky": {"lower": True},
    "qr": {"mode": "economic"},
    "svd": {"full_matrices": False},
    "eigh": {"driver": "evd"},
}


def operands(name: str, shape: tuple[int, ...], dtype: str) -> list[Any]:
    a = np.random.default_rng(0).standard_normal(shape).astype(dtype)
    if name in ("cholesky", "eigh"):
        return [a + a.mT + 8 * shape[-1] ** 0.5 * np.eye(shape[-1], dtype=dtype)]
    return [a, a[..., :1].copy()] if name == "solve" else [a]


def contenders(name: str, given: list[Any], device: str) -> dict[str, Turn]:
    ours = [tr.asarray(x, device=device) for x in given]
    theirs = [torch.from_numpy(x).to("cuda" if device != "cpu" else "cpu") for x in given]

    # Each call waits, as PyTorch's do to check for a failure.
    def in_trine() -> tuple[tr.Array, ...]:
        found = getattr(tr.linalg, name)(*ours, **OPTIONS[name])
        results = found if isinstance(found, tuple) else (found,)
        tr.eval(*results)
        tr.synchronize(device)
        return results

    def in_torch() -> None:
        getattr(torch.linalg, name)(*theirs, **OPTIONS[name])
        if device != "cpu":
            torch.cuda.synchronize()

    turns = {**trine_turns(in_trine, device), "torch": Turn(in_torch)}
    if device == "cpu":
        function = getattr(scipy.linalg, name)
        turns["scipy"] = Turn(partial(function, *given, check_finite=False, **SCIPY_OPTIONS[name]))
        if given[0].ndim > 2:
            turns["numpy"] = Turn(partial(getattr(np.linalg, name), *given, **OPTIONS[name]))
    return turns


def is_right(name: str, given: list[Any], results: tuple[tr.Array, ...]) -> bool:
    """Whether the factors multiply to the matrix, or the solution to the right side."""
    a = given[0]
    first, *rest = (np.asarray(x.to_device("cpu")) for x in results)
    found = np.random.default_rng(1).standard_normal(a[..., :1].shape)
    wanted = a @ found
    if name == "solve":
        found, wanted, factors = first, given[1], [a]
    elif name == "svd":
        factors = [first * rest[0][..., None, :], rest[1]]
    elif name == "eigh":
        factors = [rest[0] * first[..., None, :], rest[0].mT]
    else:
        factors = [first, rest[0] if rest else first.mT]
    scale = np.linalg.matrix_norm(a) * np.linalg.matrix_norm(found)
    for factor in reversed(factors):
        found = factor @ found
    return bool(np.all(np.linalg.matrix_norm(found - wanted) < 100 * np.finfo(a.dtype).eps * scale))


def main() -> None:
    parser = common_parser(__doc__, rounds=5)
    parser.add_argument("--dtype", default="float64")
    parser.add_argument("--only", default=",".join(OPTIONS))
    parser.add_argument("--shapes", default="2048x2048,10000x16x16")
    options = parsed(parser)
    torch.set_num_threads(options.threads)
    verdicts = []
    for shape in options.shapes.split(","):
        for name in options.only.split(","):
            given = operands(name, tuple(map(int, shape.split("x"))), options.dtype)
            calls = contenders(name, given, options.device)
            own = [library for library in calls if library in ("trine", "portable")]
            verdicts.append(all(is_right(name, given, calls[library].result()) for library in own))
            times = least_times(calls, options, pause=0.2 if options.device == "cpu" else 0)
            listed = "".join(f"  {library} {1e3 * each:9.3f} ms" for library, each in times.items())
            ratio = min(times[library] for library in times if library not in own) / times["trine"]
            verdict = "" if verdicts[-1] else "  WRONG"
            print(f"{shape:12} {name:9} {ratio:5.2f}x{listed}{verdict}", flush=True)
    raise SystemExit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
