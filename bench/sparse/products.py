"""Time sparse products and conversions at a million rows in trine, beside SciPy or CuPy.

CuPy's products are cuSPARSE's. It exits 1 if a result differs from SciPy's.
"""

import argparse
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp
import trine as tr

from bench.sparse.engines import (
    SCIPY,
    Engine,
    cells,
    common_parser,
    engines,
    least_times,
    parsed,
    poisson,
)

# Each is given a matrix a with its transpose and its entries in a random order, and dense x and y.
OPERATIONS: dict[str, Callable[[Any], Any]] = {
    "a @ x": lambda s: s.a @ s.x,
    "a.T @ x": lambda s: s.a.T @ s.x,
    "a @ 16 columns": lambda s: s.a @ s.y,
    "a @ a": lambda s: s.a @ s.a,
    "a + transpose": lambda s: s.a + s.transpose,
    "from shuffled coo": lambda s: s.csr(s.entries, shape=s.a.shape),
}


def with_lengths(lengths: np.ndarray) -> sp.csr_array:
    rng, rows = np.random.default_rng(0), len(lengths)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    indices = rng.integers(0, rows, starts[-1], dtype=np.int32)
    a = sp.csr_array((rng.random(starts[-1]), indices, starts), shape=(rows, rows))
    a.sum_duplicates()
    return a


MATRICES: dict[str, Callable[[int], sp.csr_array]] = {
    "poisson": lambda rows: poisson(round(rows ** (1 / 3)), 3),
    "random": lambda rows: with_lengths(np.full(rows, 4)),
    "power-law": lambda rows: with_lengths(1 + rows // 4 // np.arange(1, rows + 1)),
}


def operands(a: sp.csr_array, engine: Engine) -> SimpleNamespace:
    rng, coo = np.random.default_rng(1), a.tocoo()
    order = rng.permutation(a.nnz)
    data, row, col = (engine.array(part[order]) for part in (coo.data, coo.row, coo.col))
    return SimpleNamespace(
        a=engine.matrix(a),
        transpose=engine.matrix(a.T.tocsr()),
        entries=(data, (row, col)),
        x=engine.array(rng.random(a.shape[0], a.dtype)),
        y=engine.array(rng.random((a.shape[0], 16), a.dtype)),
        csr=engine.csr,
    )


def finished(operation: Callable[[Any], Any], given: SimpleNamespace) -> object:
    result = operation(given)
    if tr.sparse.issparse(result):
        tr.eval(result.data, result.indptr)  # type: ignore[attr-defined]
    return result


def agrees(got: Any, wanted: Any) -> bool:  # noqa: ANN401
    """Sparse results are compared by their products with a vector, which is quick."""
    if sp.issparse(wanted):
        probe = np.random.default_rng(2).random(wanted.shape[1])
        got, wanted, dtype = got.to_scipy() @ probe, wanted @ probe, wanted.dtype
    else:
        got, dtype = np.asarray(got.to_device("cpu")), wanted.dtype
    return bool(np.abs(got - wanted).max() < 1000 * np.finfo(dtype).eps * np.abs(wanted).max())


def measure(
    name: str, a: sp.csr_array, found: dict[str, Engine], options: argparse.Namespace
) -> bool:
    """Prints a row for each operation, and returns whether the results are right."""
    given = {key: operands(a, engine) for key, engine in found.items()}
    reference = given.get("scipy") or operands(a, SCIPY)
    all_right = True
    for title, operation in OPERATIONS.items():
        if options.only not in title:
            continue
        calls: dict[str, Callable[[], Any]] = {
            key: partial(finished, operation, given[key]) for key in found
        }
        wanted, is_right = operation(reference), True
        for key in list(found)[:-1]:
            found[key].select()
            is_right &= agrees(calls[key](), wanted)
        row = cells(least_times(found, calls, options))
        label = f"{name} {a.dtype}".ljust(17), title.ljust(17)
        print(*label, *row, "" if is_right else "WRONG", sep="  ", flush=True)
        all_right &= is_right
    return all_right


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", default="", help="the operations whose names contain this")
    parser.add_argument("--matrices", nargs="+", default=list(MATRICES), choices=MATRICES)
    options = parsed(parser)
    found = engines(options.device)
    results = [
        measure(name, MATRICES[name](options.rows).astype(options.dtype), found, options)
        for name in options.matrices
    ]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
