"""Rows for sparse matrices and their solvers. The references are dense."""

import operator

import numpy as np
import trine as tr

from .core import same, through_file
from .rows import DEFINITE, DTYPE, SIDE, SQUARE, Sample, V, adjoint, member, pattern, row, scipy

sp = tr.sparse


def thinned(dense, places):
    kept = np.array(places)
    parts = {name: getattr(dense, name) * kept for name in ("whole", "truth", "imag")}
    return Sample(dense.values * kept, **parts)


P = thinned(pattern(3, 4), [[1, 0, 1, 1], [1, 0, 0, 0], [0, 1, 1, 0]])
Q = thinned(pattern(3, 4, shift=5), [[1, 1, 0, 1], [0, 0, 0, 1], [0, 1, 1, 0]])
TALL = thinned(pattern(4, 3, shift=2), [[1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 0, 0]])


def densified(result):
    if isinstance(result, list | tuple):
        return [densified(part) for part in result]
    return result.toarray() if hasattr(result, "toarray") else result


def on_csr(name, *arguments, matrices=1, by=None, **options):
    """A row whose first operands are made sparse, and whose results are made dense."""
    function = by or member(sp, name)

    def call(*given, **named):
        made = map(sp.csr_array, given[:matrices])
        return densified(function(*made, *given[matrices:], **named))

    return row(f"sparse.{name}", *arguments, by=call, **options)


def method(name, *arguments, cpp="", **options):
    """The C++ name is by default a function's."""
    return on_csr(f"sparray.{name}", *arguments, cpp=f"sparse.{cpp or name}", **options)


def in_format(name):
    def from_every_other(x):
        return [getattr(sp, f"{other}_array")(x).asformat(name).toarray() for other in FORMATS]

    return row(f"sparse.{name}_array", P, by=from_every_other, like=lambda x: [x] * 3)


def pruned(x):
    fours = x.reshape(len(x), -1, 4)
    ranks = np.argsort(np.argsort(-np.abs(fours * 1.0), stable=True))
    return np.where(ranks < 2, fours, x.dtype.type(0)).reshape(x.shape)


def equilibrated(a):
    rows = 1 / np.abs(a).max(1)
    columns = 1 / np.abs(a * rows[:, None]).max(0)
    return a * rows[:, None] * columns, rows, columns


def where_stored(a, values):
    return np.where(a != 0, values, 0)


FORMATS = ("coo", "csr", "csc")
MATRICES = [
    *map(in_format, FORMATS),
    row("sparse.eye_array", 3, dtype=DTYPE, like=np.eye,
        by=lambda n, dtype: sp.eye_array(n, dtype=dtype).toarray()),
    row("sparse.diags_array", V, by=lambda x: sp.diags_array([x], offsets=[1]).toarray(),
        like=lambda x: np.diag(x, 1)),
    method("transpose", P, like=np.transpose, cpp="Matrix.transpose"),
    method("diagonal", P, like=np.diagonal, cpp="Matrix.diagonal"),
    method("with_data", P, Q, by=lambda a, x: a.with_data(x[a.row, a.col]),
           like=where_stored, cpp="Matrix.with_data"),
    method("__getitem__", P, (slice(1, None), slice(None, None, 2)), like=operator.getitem,
           cpp="submatrix"),
    method("__add__", P, Q, matrices=2, like=np.add, cpp="add"),
    method("__sub__", P, Q, matrices=2, like=np.subtract, cpp="subtract"),
    method("__truediv__", P, Q, matrices=2, like=np.divide, cpp="divide"),
    *(
        method(name, P, Q, matrices=2, like=getattr(np, name))
        for name in ("multiply", "maximum", "minimum")
    ),
    method("divide_entries", P, Q, matrices=2, like=lambda a, b: where_stored(a * b, a / b)),
    method("multiply", P, 3, like=np.multiply, note="a number"),
    method("add_to_entries", P, 3, like=lambda a, b: where_stored(a, a + b)),
    method("power", P, 2, like=np.power),
    method("conj", P, like=np.conj),
    *(
        method(name, P, axis=axis, like=getattr(np, name), note=f"axis {axis}")
        for name in ("sum", "count_nonzero")
        for axis in (0, 1)
    ),
    *(method(name, P, axis=1, like=getattr(np, name)) for name in ("mean", "max", "min")),
    method("count_entries", P, axis=0, like=np.count_nonzero),
    method("trace", P, like=np.trace),
    method("__matmul__", P, SIDE, like=np.matmul, cpp="matmul", note="vector"),
    method("__matmul__", P, TALL, like=np.matmul, cpp="matmul", note="dense"),
    method("__matmul__", P, TALL, matrices=2, like=np.matmul, cpp="matmul", note="sparse"),
    method("__rmatmul__", P, TALL, like=lambda a, b: b @ a, cpp="matmul"),
    on_csr("linalg.norm", P, axis=1, like=np.linalg.norm),
    on_csr("scale_rows", P, V[:3], like=lambda a, factors: a * factors[:, None]),
    on_csr("scale_columns", P, SIDE, like=np.multiply),
    on_csr("equilibrate", SQUARE, like=equilibrated),
    *(on_csr(name, P, like=getattr(np, name)) for name in ("tril", "triu")),
    on_csr("kron", P, Q, matrices=2, like=np.kron),
    on_csr("kronsum", SQUARE, DEFINITE, matrices=2,
           like=lambda a, b: np.kron(np.eye(4, dtype=bool), a) + np.kron(b, np.eye(4, dtype=bool))),
    on_csr("hstack", P, Q, matrices=2, by=lambda *both: sp.hstack(both),
           like=lambda *both: np.hstack(both)),
    on_csr("vstack", P, Q, matrices=2, by=lambda *both: sp.vstack(both),
           like=lambda *both: np.vstack(both)),
    on_csr("block_diag", P, Q, matrices=2, by=lambda *both: sp.block_diag(both),
           like=scipy("linalg.block_diag")),
    on_csr("block_array", P, Q, matrices=2, by=lambda a, b: sp.block_array([[a, b], [None, a]]),
           like=lambda a, b: np.block([[a, b], [0 * a, a]])),
    on_csr("save", P, like=same,
           by=through_file("a.mtx", sp.save, lambda path, dtype: sp.load(path, dtype=dtype))),
    row("sparse.prune_two_four", pattern(2, 8), by=lambda x: sp.prune_two_four(x).toarray(),
        like=pruned),
    row("sparse.TwoFourMatrix.__matmul__", pattern(3, 4), SIDE, cpp="sparse.matmul",
        by=lambda a, b: sp.prune_two_four(a) @ b, like=lambda a, b: pruned(a) @ b),
]  # fmt: skip


def solver(name, a):
    def solve(a, b):
        result = getattr(sp.linalg, name)(a, b)
        assert result.converged, result.reason
        return result.x

    return on_csr(f"linalg.{name}", a, SIDE, by=solve, like=np.linalg.solve, tolerance=1e-4)


def inverse(name, a=SQUARE, like=np.linalg.solve, **options):
    """The row of what makes an inverse. On a matrix this small, those that may be rough are not."""
    make = getattr(sp.linalg, name)

    def solve(a, b):
        made = make(a, **options)
        return made.solve(b) if hasattr(made, "solve") else made(b)

    return on_csr(f"linalg.{name}", a, SIDE, by=solve, like=like)


def extreme(values):
    return np.sort(np.abs(values))[-2:]


# It has no fill, so an incomplete factorisation is exact.
BANDED = thinned(DEFINITE, np.abs(np.subtract(*np.indices((4, 4)))) < 2)
ANTIDIAGONAL = Sample(np.eye(4)[::-1], imag=np.eye(4)[::-1])
SOLVERS = [
    *(solver(name, DEFINITE) for name in ("cg", "minres", "jacobi", "sor")),
    *(solver(name, SQUARE) for name in ("gmres", "lgmres", "adaptive_gmres", "bicgstab")),
    *(solver(name, BANDED) for name in ("cgs", "qmr")),
    on_csr("linalg.aslinearoperator", P, V[:3], cpp="sparse.LinearOperator",
           by=lambda a, x: sp.linalg.aslinearoperator(a).rmatvec(x),
           like=lambda a, x: adjoint(a) @ x),
    on_csr("linalg.eigsh", DEFINITE, 2, then=lambda w, _: w,
           like=lambda a, _: extreme(np.linalg.eigvalsh(a))),
    on_csr("linalg.eigs", DEFINITE, 2, then=lambda w, _: extreme(w),
           like=lambda a, _: extreme(np.linalg.eigvals(a))),
    on_csr("linalg.svds", SQUARE, 2, then=lambda u, s, vh: s,
           like=lambda a, _: extreme(np.linalg.svdvals(a))),
    on_csr("linalg.spsolve_triangular", SQUARE, SIDE,
           like=lambda a, b: np.linalg.solve(np.tril(a), b)),
    inverse("TriangularSolver", like=lambda a, b: np.linalg.solve(np.tril(a), b)),
    inverse("jacobi_preconditioner", like=lambda a, b: b / np.diag(a)),
    inverse("ilu", level=2),
    on_csr("linalg.IluPattern", BANDED, SIDE, like=np.linalg.solve,
           by=lambda a, b: sp.linalg.IluPattern(a).factor(a).solve(b)),
    inverse("ichol", BANDED),
    inverse("amg", DEFINITE),
    inverse("splu"),
    on_csr("linalg.factorized", SQUARE, SIDE, by=lambda a, b: sp.linalg.factorized(a)(b),
           like=np.linalg.solve, cpp="sparse.splu"),
    on_csr("linalg.spsolve", SQUARE, SIDE, like=np.linalg.solve),
    inverse("spqr", TALL, like=lambda a, b: np.linalg.lstsq(a, b)[0]),
    on_csr("linalg.colamd", P, then=np.sort, like=lambda a: np.arange(a.shape[1])),
    *(
        on_csr(f"linalg.{name}", ANTIDIAGONAL, like=lambda a: np.abs(a * 1).argmax(0))
        for name in ("maximum_bipartite_matching", "maximum_transversal")
    ),
    on_csr("linalg.structural_rank", ANTIDIAGONAL, like=len),
]  # fmt: skip
