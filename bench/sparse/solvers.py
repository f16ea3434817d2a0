"""Time iterative solvers, triangular solves and eigensolvers in trine, beside SciPy or CuPy.

The matrix is a Poisson problem on a cube, by default with a million rows. It exits 1 if a result is
wrong.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from trine.sparse import linalg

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


class Case(NamedTuple):
    name: str
    # It gives a call whose result is the answer. If that is the first, it may note its iterations.
    prepare: Callable[[Engine, list[int]], Callable[[], Any]]
    is_right: Callable[[Any], Any]


def solving(name: str, a: Any, rtol: float) -> Case:  # noqa: ANN401
    b = np.random.default_rng(0).normal(size=a.shape[0]).astype(a.dtype)

    def prepare(engine: Engine, counts: list[int]) -> Callable[[], Any]:
        solve = engine.solver(name, a, b, rtol)

        def call() -> Any:  # noqa: ANN401
            if engine is SCIPY and not counts:
                steps: list[None] = []
                kind = {"callback_type": "pr_norm"} if name == "gmres" else {}
                x = solve(callback=lambda _: steps.append(None), **kind)[0]
                counts.append(len(steps))
                return x
            result = solve()
            if engine.linalg is linalg:
                counts[:] = [result.iterations]
            return result[0]

        return call

    return Case(
        f"{name}, {a.shape[0]} rows, rtol {rtol:g}",
        prepare,
        lambda x: np.linalg.norm(b - a @ x) <= 1.5 * rtol * np.linalg.norm(b),
    )


def substituting(a: Any, is_analysed: bool) -> Case:  # noqa: ANN401
    """A peer analyses the triangle in each call either way."""
    lower = scipy.sparse.tril(a, format="csr")
    b = np.ones(a.shape[0], a.dtype)

    def prepare(engine: Engine, _counts: list[int]) -> Callable[[], Any]:
        matrix, side = engine.matrix(lower), engine.array(b)
        if is_analysed and engine.linalg is linalg:
            solver = linalg.TriangularSolver(matrix)
            return lambda: solver.solve(side)
        return lambda: engine.linalg.spsolve_triangular(matrix, side)

    name = "TriangularSolver.solve" if is_analysed else "spsolve_triangular"
    return Case(f"{name}, {b.size} rows", prepare, lambda x: np.abs(lower @ x - b).max() < 1e-4)


def largest_eigenvalue(side: int, dtype: str) -> Case:
    a = poisson(side, 3, dtype)

    def prepare(engine: Engine, _counts: list[int]) -> Callable[[], Any]:
        matrix = engine.matrix(a)
        return lambda: engine.linalg.eigsh(matrix, 1, which="LA", tol=1e-6)[0]

    wanted = 6 + 6 * np.cos(np.pi / (side + 1))
    return Case(f"eigsh, {side**3} rows", prepare, lambda w: abs(w[0] - wanted) < 1e-3)


def cases(side: int, dtype: str) -> list[Case]:
    cube = poisson(side, 3, dtype)
    return [
        solving("cg", cube, 1e-6 if dtype == "float64" else 1e-4),
        solving("cg", poisson(side // 5, 3, dtype), 1e-4),
        solving("gmres", poisson(side // 2, 3, dtype, 0.2), 1e-4),
        solving("cgs", poisson(side // 2, 3, dtype, 0.02), 1e-3),
        substituting(cube, is_analysed=False),
        substituting(cube, is_analysed=True),
        largest_eigenvalue(side // 2, dtype),
    ]


def measure(case: Case, found: dict[str, Engine], options: argparse.Namespace) -> bool:
    """Prints a row, and returns whether trine's results are right."""
    counts: dict[str, list[int]] = {name: [] for name in found}
    calls = {name: case.prepare(engine, counts[name]) for name, engine in found.items()}
    wrong = []
    for name, engine in found.items():
        engine.select()
        if not case.is_right(engine.to_host(calls[name]())):
            wrong.append(name)
    row = cells(least_times(found, calls, options))
    row += [f"{name} {count[0]} iterations" for name, count in counts.items() if count]
    print(case.name.ljust(38), *row, *(f"{name} is WRONG" for name in wrong), sep="  ", flush=True)
    return not {"trine", "portable"}.intersection(wrong)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--side", type=int, default=100, help="the cube's points along an edge")
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    options = parsed(parser)
    found = engines(options.device, has_portable=True)
    results = [
        measure(case, found, options)
        for case in cases(options.side, options.dtype)
        if options.only in case.name
    ]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
