"""Time sparse LU and Matrix Market files beside SciPy, and count multigrid's iterations.

A time is that of one run, since each takes seconds, but an iterative solve's is the least of
several. CuPy factorises by calling SciPy, so on CUDA too that is the peer for LU. It exits 1 if a
result is wrong.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg
import trine as tr
from trine.sparse import linalg

from bench.sparse.engines import common_parser, engines, least_times, parsed, poisson


def timed(call: Callable[[], Any], options: argparse.Namespace) -> tuple[Any, float]:
    start = options.clock()
    result = call()
    tr.synchronize(options.device)
    return result, options.clock() - start


def solves(a: sp.csc_array, x: tr.Array, b: np.ndarray, tolerance: float) -> bool:
    residual = a @ np.asarray(x.to_device("cpu")) - b
    return bool(np.linalg.norm(residual) <= tolerance * np.linalg.norm(b))


def report(name: str, ours: float, theirs: float, is_right: bool, note: str = "") -> bool:
    row = f"{name:32}  trine {ours:7.3f} s  scipy {theirs:7.3f} s  scipy/trine {theirs / ours:.2f}"
    print(row, note, "" if is_right else "WRONG", sep="  ", flush=True)
    return is_right


def compare_lu(name: str, a: sp.csc_array, permc_spec: str, options: argparse.Namespace) -> bool:
    b = np.random.default_rng(0).normal(size=a.shape[0])
    theirs, their_time = timed(partial(scipy.sparse.linalg.splu, a, permc_spec), options)
    their_solve, their_entries = timed(partial(theirs.solve, b), options)[1], theirs.nnz
    del theirs
    matrix = tr.sparse.from_scipy(a, device=options.device)
    ours, our_time = timed(partial(linalg.splu, matrix, permc_spec), options)
    x, our_solve = timed(partial(ours.solve, b), options)
    is_right = solves(a, x, b, 1e6 * tr.finfo(x.dtype).eps if x.dtype == tr.float64 else 1e-2)
    note = f"entries {ours.nnz:,} and {their_entries:,}"
    report(f"splu {name} {permc_spec}", our_time, their_time, is_right, note)
    return report("  solve", our_solve, their_solve, is_right)


def lu(options: argparse.Namespace) -> bool:
    cases = [(options.side, 2, "COLAMD"), (24, 3, "COLAMD"), (24, 3, "MMD_AT_PLUS_A")]
    results = [
        compare_lu(f"{side}^{axes}", poisson(side, axes).tocsc(), permc_spec, options)
        for side, axes, permc_spec in cases
    ]
    return all(results)


def qr(options: argparse.Namespace) -> bool:
    """Smoothing a picture: its pixels, and their differences, as equations. SciPy has no QR."""
    results = []
    for side in (50, 100):
        step = sp.eye_array(side - 1, side) - sp.eye_array(side - 1, side, k=1)
        same = sp.eye_array(side)
        a = sp.vstack([sp.kron(same, same), sp.kron(step, same), sp.kron(same, step)]).tocsc()
        a.eliminate_zeros()
        b = np.random.default_rng(0).normal(size=a.shape[0])
        matrix = tr.sparse.from_scipy(a, device=options.device)
        factors, seconds = timed(partial(linalg.spqr, matrix), options)
        results.append(solves(a.T @ a, factors.solve(b), a.T @ b, 1e-5))
        print(f"spqr {a.shape}: {seconds:.3f} s", "" if results[-1] else "WRONG", flush=True)
    return all(results)


def files(options: argparse.Namespace) -> bool:
    a = poisson(options.side // 2, 2).tocoo()
    a.data *= np.random.default_rng(0).random(a.nnz)
    matrix = tr.sparse.from_scipy(a, device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.mtx")
        their_save = timed(partial(scipy.io.mmwrite, path, a, symmetry="general"), options)[1]
        our_save = timed(partial(tr.sparse.save, path, matrix), options)[1]
        theirs, their_load = timed(partial(scipy.io.mmread, path, spmatrix=False), options)
        ours, our_load = timed(partial(tr.sparse.load, path, device="cpu"), options)
    report(f"save {a.nnz:,} entries", our_save, their_save, (theirs != a).nnz == 0)
    return report("load", our_load, their_load, (ours.to_scipy() != a).nnz + (theirs != a).nnz == 0)


def multigrid(options: argparse.Namespace) -> bool:
    """Beside CG without a preconditioner: trine's, and on CUDA CuPy's."""
    results = []
    rtol = 1e-8 if options.dtype == "float64" else 1e-4
    found = engines(options.device)
    ours = found["plain"] = found["trine"]
    for side in options.cubes:
        a = poisson(side, 3, options.dtype)
        b = np.random.default_rng(0).normal(size=a.shape[0]).astype(a.dtype)
        matrix = ours.matrix(a)
        ours.select()
        levels, set_up = timed(partial(linalg.amg, matrix, cycle=options.cycle), options)
        solve = partial(linalg.cg, matrix, ours.array(b), rtol=rtol)
        calls: dict[str, Callable[[], Any]] = {"trine": partial(solve, M=levels), "plain": solve}
        result, plain = calls["trine"](), solve()
        if peer := found.get("cupy"):
            calls["cupy"] = peer.solver("cg", a, b, rtol)
        times = least_times(found, calls, options)
        results.append(solves(a, result.x, b, 2 * rtol))
        print(
            f"cg {side}^3: {result.iterations} iterations after a set-up of {set_up:.3f} s, plain "
            f"{plain.iterations}; levels {levels.sizes}",
            f"complexity {levels.operator_complexity:.2f}",
            *(f"{name} {seconds:.3f} s" for name, seconds in times.items()),
            "" if results[-1] else "WRONG",
            sep="  ",
            flush=True,
        )
    return all(results)


def main() -> None:
    parts = {part.__name__: part for part in (lu, qr, files, multigrid)}
    parser = common_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--side", type=int, default=1000, help="of the square grid")
    parser.add_argument("--cubes", type=int, nargs="+", default=[32, 64, 128], help="their sides")
    parser.add_argument("--cycle", default="V", choices=["V", "W"])
    options = parsed(parser)
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")
    results = [parts[name](options) for name in options.parts or parts]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
