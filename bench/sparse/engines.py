"""What the sparse benchmarks share: trine and its peer behind one interface, and their timing."""

# Each library has its own types of arrays and matrices.
# ruff: noqa: ANN401

from __future__ import annotations

import argparse
import importlib
import importlib.util
import inspect
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
import trine as tr

from bench import timing


class Engine(NamedTuple):
    csr: Callable[..., Any]
    linalg: Any
    array: Callable[[Any], Any]
    to_host: Callable[[Any], Any]
    wait: Callable[[], object]
    select: Callable[[], object] = lambda: None  # To call before its turn.

    def matrix(self, a: sp.csr_array) -> Any:
        return self.csr(tuple(map(self.array, (a.data, a.indices, a.indptr))), shape=a.shape)

    def solver(self, name: str, a: sp.csr_array, b: Any, rtol: float) -> Callable[..., Any]:
        function = getattr(self.linalg, name)
        tolerance = "rtol" if "rtol" in inspect.signature(function).parameters else "tol"
        return partial(function, self.matrix(a), self.array(b), **{tolerance: rtol})


SCIPY = Engine(sp.csr_array, scipy.sparse.linalg, np.asarray, np.asarray, lambda: None)


def is_cuda(device: str) -> bool:
    return device.startswith("cuda")


def engines(device: str, has_portable: bool = False) -> dict[str, Engine]:
    """trine, perhaps also without cuSPARSE, and last the peer: CuPy on CUDA, and else SciPy."""
    ours = Engine(
        tr.sparse.csr_array,
        tr.sparse.linalg,
        partial(tr.asarray, device=device),
        lambda x: np.asarray(x.to_device("cpu")),
        partial(tr.synchronize, device),
    )
    if not is_cuda(device):
        return {"trine": ours, "scipy": SCIPY}
    found = {
        name: ours._replace(select=partial(tr.set_vendor_routines_enabled, name == "trine"))
        for name in ["trine", *["portable"] * has_portable]
    }
    if importlib.util.find_spec("cupy") is None:
        print("CuPy is not installed, so the peer is SciPy on the CPU")
        return {**found, "scipy": SCIPY}
    cupy = importlib.import_module("cupy")
    gpu = cupy.cuda.Device(int(device.partition(":")[2] or 0))
    gpu.use()
    theirs = importlib.import_module("cupyx.scipy.sparse")
    linalg = importlib.import_module("cupyx.scipy.sparse.linalg")
    peer = Engine(theirs.csr_matrix, linalg, cupy.asarray, cupy.asnumpy, gpu.synchronize)
    return {**found, "cupy": peer}


def poisson(side: int, axes: int, dtype: str = "float64", wind: float = 0) -> sp.csr_array:
    """On a square or a cube; with wind, convection and diffusion. Its indices are int32."""
    line = sp.diags_array([-1 - wind, 2.0, wind - 1], offsets=[-1, 0, 1], shape=(side, side))
    a = sp.csr_array(reduce(partial(sp.kronsum, format="csr"), [line] * axes))
    a.eliminate_zeros()
    a.sort_indices()
    return sp.csr_array((a.data.astype(dtype), a.indices.astype("i"), a.indptr.astype("i")))


def common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = timing.common_parser(description, rounds=5)
    parser.add_argument("--dtype", help="by default float64, where the device has it")
    return parser


def parsed(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = timing.parsed(parser)
    options.dtype = options.dtype or (
        "float64" if tr.supports(options.device, "float64") else "float32"
    )
    return options


def least_times(
    found: dict[str, Engine], calls: dict[str, Callable[[], Any]], options: argparse.Namespace
) -> dict[str, float]:
    turns = {
        name: timing.Turn(call, found[name].wait, found[name].select)
        for name, call in calls.items()
    }
    return timing.least_times(turns, options)


def cells(times: dict[str, float]) -> list[str]:
    """The times, and the last engine's over each other's."""
    *own, peer = times
    row = [f"{name} {1e3 * seconds:9.3f} ms" for name, seconds in times.items()]
    row += [f"{peer}/{name} {times[peer] / times[name]:.2f}" for name in own]
    if "portable" in own:
        row.append(f"trine/portable {times['trine'] / times['portable']:.2f}")
    return row
