"""Time medians, histograms, covariances, modes and distances in trine, beside NumPy or SciPy.

On CUDA the arrays are larger and in float32, and the peers are PyTorch and CuPy. It exits 1 if a
result differs from the reference, which on a GPU is trine's on the CPU.
"""

import argparse
import importlib
import importlib.util
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import scipy.spatial.distance
import scipy.stats
import trine as tr

from bench.timing import Turn, common_parser, least_times, parsed

ORDERS = {"euclidean": 2, "cityblock": 1, "chebyshev": np.inf, "minkowski": 3}


@dataclass
class Case:
    name: str
    shapes: list[tuple[int, ...]]
    options: dict[str, Any] = field(default_factory=dict)
    dtype: str = "float64"
    is_weighted: bool = False

    def __str__(self) -> str:
        sizes = ", ".join("x".join(map(str, shape)) for shape in self.shapes)
        shown = [
            f"{k}={v if np.size(v) < 5 else f'{len(v)} edges'}" for k, v in self.options.items()
        ]
        return " ".join([self.name, sizes, *shown, *["weighted"] * self.is_weighted, self.dtype])


def cases(scale: int) -> list[Case]:
    """`scale` is a square, and makes the arrays large enough for a GPU."""
    n, side = scale << 22, 1000 * int(scale**0.5)
    edges = np.sinh(np.linspace(-2, 2, 101))
    return [
        *(Case("median", [(n,)], dtype=dtype) for dtype in ("float64", "float32")),
        Case("median", [(10_000,)]),
        *(Case("median", [(n // k, k)], {"axis": 1}) for k in (9, 100, 1024, 16384)),
        Case("median", [(1024, n // 1024)], {"axis": 0}),
        Case("quantile", [(n,)], {"q": [0.25, 0.5, 0.75]}),
        *(Case("histogram", [(n,)], {"bins": 100}, dtype) for dtype in ("float64", "float32")),
        Case("histogram", [(10_000,)], {"bins": 10}),
        Case("histogram", [(n,)], {"bins": 10_000, "range": (-3, 3)}),
        Case("histogram", [(n,)], {"bins": edges}),
        Case("histogram", [(n,)], {"bins": 100}, is_weighted=True),
        *(Case("cov", [(k, n // k)]) for k in (2, 16, 128, 1024)),
        Case("cov", [(n // 64, 64)], {"rowvar": False}),
        Case("mode", [(n // 4,)]),
        *(Case("mode", [(n // 4 // k, k)], {"axis": 1}) for k in (16, 1024)),
        *(Case("cdist", [(2 * side, k), (side, k)]) for k in (3, 16, 128)),
        Case("cdist", [(n // 32, 32), (1, 32)]),
        Case("cdist", [(n // 32, 32), (10, 32)]),
        *(
            Case("cdist", [(side, 64), (side, 64)], {"metric": metric})
            for metric in ("cityblock", "chebyshev", "cosine", "hamming", "jaccard")
        ),
        Case("cdist", [(side // 2, 16), (side // 2, 16)], {"metric": "minkowski", "p": 3}),
        *(Case("pdist", [(2 * side, k)]) for k in (3, 64)),
    ]


def torch_call(torch: ModuleType, case: Case, given: list[Any]) -> Callable[[], Any] | None:
    """PyTorch's median is the lower middle element, and its histc takes no edges or weights."""
    x, options = given[0], case.options
    p = ORDERS.get(options.get("metric", "euclidean"))
    if case.name in ("median", "mode"):
        return partial(getattr(torch, case.name), x, *options.values())
    if case.name == "histogram" and np.ndim(options["bins"]) == 0 and not case.is_weighted:
        return partial(torch.histc, x, options["bins"], *options.get("range", ()))
    if case.name == "cov":
        return partial(torch.cov, x if options.get("rowvar", True) else x.T)
    if case.name == "cdist" and p is not None:
        return partial(torch.cdist, *given, p, "donot_use_mm_for_euclid_dist")
    return partial(torch.pdist, x) if case.name == "pdist" else None


def call_of(module: ModuleType, case: Case, move: Callable[[Any], Any], data: list[Any]) -> Any:  # noqa: ANN401
    given = list(map(move, data))
    options = {k: move(v) if isinstance(v, np.ndarray) else v for k, v in case.options.items()}
    if case.is_weighted:
        options["weights"] = move(abs(data[0]))
    if case.name == "cov":
        options["dtype"] = case.dtype
    return partial(getattr(module, case.name), *given, **options)


def engines(case: Case, data: list[Any], device: str) -> dict[str, Turn]:
    ours = call_of(tr, case, partial(tr.asarray, device=device), data)

    def run() -> object:
        result = ours()
        tr.eval(*(result if isinstance(result, tuple) else [result]))
        return result

    found: dict[str, Turn] = {"trine": Turn(run, partial(tr.synchronize, device))}
    if device == "cpu":
        peer = ("scipy", scipy.spatial.distance) if "dist" in case.name else ("numpy", np)
        peer = ("scipy", scipy.stats) if case.name == "mode" else peer
        found[peer[0]] = Turn(call_of(peer[1], case, np.asarray, data))
        return found
    if importlib.util.find_spec("torch") and (torch := importlib.import_module("torch")):
        has_gpu = torch.cuda.is_available()
        if has_gpu and (call := torch_call(torch, case, [torch.tensor(x).cuda() for x in data])):
            found["torch"] = Turn(call, torch.cuda.synchronize)
    if importlib.util.find_spec("cupy") and case.name not in ("cdist", "pdist", "mode"):
        cupy = importlib.import_module("cupy")
        found["cupy"] = Turn(
            call_of(cupy, case, cupy.asarray, data), cupy.cuda.Device().synchronize
        )
    return found


def first_on_host(result: Any) -> Any:  # noqa: ANN401
    result = result[0] if isinstance(result, tuple) else result
    return np.asarray(result.to_device("cpu") if isinstance(result, tr.Array) else result)


def measure(case: Case, options: argparse.Namespace, ratios: dict[str, list[float]]) -> bool:
    """Prints a row, and returns whether the result is right."""
    random = np.random.default_rng(0)
    data = [random.standard_normal(shape, case.dtype) for shape in case.shapes]  # type: ignore[call-overload]
    if case.options.get("metric") in ("hamming", "jaccard"):
        data = [x > 0 for x in data]
    if case.name == "mode":
        data = [np.round(x * 10) for x in data]
    found = engines(case, data, options.device)
    reference = found.get("numpy") or found.get("scipy") or engines(case, data, "cpu")["trine"]
    got, wanted = first_on_host(found["trine"].result()), first_on_host(reference.result())
    slack = 1e-12 if got.dtype == "float64" and case.dtype == "float64" else 1e-4
    is_right = np.allclose(got, wanted, rtol=slack, atol=slack)

    calls_blas = case.name == "cov" and options.device == "cpu"
    times = least_times(found, options, pause=0.2 if calls_blas else 0)
    row = [f"{engine} {1e3 * seconds:8.3f} ms" for engine, seconds in times.items()]
    for peer in list(times)[1:]:
        ratios[f"{case.name}, {peer}/trine"].append(times[peer] / times["trine"])
        row.append(f"{peer}/trine {times[peer] / times['trine']:.2f}")
    print(str(case).ljust(56), *row, "" if is_right else "WRONG", sep="  ", flush=True)
    return bool(is_right)


def main() -> None:
    parser = common_parser(__doc__, rounds=5)
    parser.add_argument("--only", nargs="+", help="the names of the functions to time")
    options = parsed(parser)
    ratios: dict[str, list[float]] = defaultdict(list)
    results = []
    for case in cases(16 if tr.properties(options.device).is_gpu else 1):
        if options.device != "cpu":
            case.dtype = "float32"
        if not options.only or case.name in options.only:
            results.append(measure(case, options, ratios))
    for label, values in ratios.items():
        print(f"{label}: geometric mean {statistics.geometric_mean(values):.2f}")
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
