"""Time sorts, topk, searchsorted and unique_values in trine, beside NumPy.

On a GPU the arrays are larger, and the peers are PyTorch and CuPy where they find one. It exits 1
if a result differs from NumPy's.
"""

import argparse
import importlib
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import trine as tr

from bench.timing import Turn, common_parser, least_times, parsed

Array = Any


@dataclass
class Case:
    function: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    count: int = 0  # topk's k, the length of searchsorted's table, or how many values differ.

    def __str__(self) -> str:
        size = "x".join(map(str, self.shape))
        return f"{self.function} {size} {self.dtype}" + (f", {self.count}" if self.count else "")

    def operands(self) -> list[Array]:
        random = np.random.default_rng(0)
        if self.function == "unique_values":
            return [random.integers(0, self.count, self.shape).astype(self.dtype)]
        x = random.random(self.shape).astype(self.dtype)
        if self.function == "searchsorted":
            return [np.sort(random.random(self.count).astype(self.dtype)), x]
        return [x]


def cases(n: int) -> list[Case]:
    return [
        Case("sort", (n,)),
        Case("argsort", (n,)),
        Case("sort", (n,), "float64"),
        *(Case("sort", (n // length, length)) for length in (16, 1024, 8192)),
        *(Case("topk", (n,), count=k) for k in (10, n // 8)),
        Case("topk", (n // 4096, 4096), count=8),
        Case("searchsorted", (n,), count=min(n, 1 << 20)),
        Case("unique_values", (n,), "int32", 95_000),
    ]


def our_call(case: Case, given: list[Array]) -> Array:
    if case.function == "topk":
        result = tr.topk(given[0], case.count)
        tr.eval(*result)
        return result[0]
    result = getattr(tr, case.function)(*given)
    tr.eval(result)
    return result


def numpy_call(xp: ModuleType, case: Case, given: list[Array]) -> Array:
    """NumPy's or CuPy's. Their nearest to topk leaves the positions in no order."""
    if case.function == "topk":
        return xp.argpartition(given[0], -case.count)[..., -case.count :]
    return getattr(xp, case.function.removesuffix("_values"))(*given)


def torch_call(torch: ModuleType, case: Case, given: list[Array]) -> Array:
    if case.function == "topk":
        return torch.topk(given[0], case.count)
    return getattr(torch, case.function.removesuffix("_values"))(*given)


def is_right(case: Case, data: list[Array], found: Array) -> bool:
    if case.function == "topk":
        wanted = np.sort(data[0])[..., : -case.count - 1 : -1]
    elif case.function == "argsort":
        wanted = np.argsort(data[0], stable=True)
    else:
        wanted = numpy_call(np, case, data)
    return bool(np.array_equal(np.asarray(found.to_device("cpu")), wanted))


def engines(case: Case, data: list[Array], device: str) -> dict[str, Turn]:
    def moved(move: Callable[[Array], Array]) -> list[Array]:
        return list(map(move, data))

    ours = moved(partial(tr.asarray, device=device, copy=True))
    found = {"trine": Turn(partial(our_call, case, ours), partial(tr.synchronize, device))}
    if device == "cpu":
        return {**found, "numpy": Turn(partial(numpy_call, np, case, data))}
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    if torch and torch.cuda.is_available():
        theirs = moved(partial(torch.tensor, device="cuda"))
        found["torch"] = Turn(partial(torch_call, torch, case, theirs), torch.cuda.synchronize)
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        call = partial(numpy_call, cupy, case, moved(cupy.asarray))
        found["cupy"] = Turn(call, cupy.cuda.Device().synchronize)
    return found


def measure(case: Case, options: argparse.Namespace) -> bool:
    """Prints a row, and returns whether the result is right."""
    data = case.operands()
    found = engines(case, data, options.device)
    verdict = is_right(case, data, found["trine"].result())
    times = least_times(found, options)
    row = [f"{engine} {1e3 * seconds:8.3f} ms" for engine, seconds in times.items()]
    row += [f"{peer}/trine {times[peer] / times['trine']:.2f}" for peer in list(times)[1:]]
    print(str(case).ljust(40), *row, "" if verdict else "WRONG", sep="  ", flush=True)
    return verdict


def main() -> None:
    parser = common_parser(__doc__, rounds=5)
    parser.add_argument("--power", type=int, choices=range(13, 31), help="of two, for the size")
    options = parsed(parser)
    power = options.power or (26 if tr.properties(options.device).is_gpu else 21)
    results = [measure(case, options) for case in cases(1 << power)]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
