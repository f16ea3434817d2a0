"""Rows for linear algebra, Fourier transforms and polynomials."""

import functools

import numpy as np
import trine as tr

from .rows import (
    CUBE,
    DEFINITE,
    DTYPE,
    SIDE,
    SQUARE,
    Sample,
    V,
    W,
    X,
    Y,
    adjoint,
    each,
    pattern,
    row,
    scipy,
)

la = tr.linalg
# A batch of one, so that the empty operand is an empty batch.
A, H, B = SQUARE[None], DEFINITE[None], X[None]
SMALL = Sample(SQUARE.values / 4, truth=SQUARE.truth)[None]


def gram(q):
    return adjoint(q) @ q


def identity(a, size):
    return np.broadcast_to(np.eye(size), (*a.shape[:-2], size, size))


def below(a, diagonals=0):
    return np.tril(a, -1 - diagonals)


def in_order(values):
    """Rounding must not decide the order of a conjugate pair."""
    return np.take_along_axis(values, np.argsort(values.real + 0.01 * values.imag), -1)


def eigenvalues(a, b=None):
    return in_order(np.linalg.eigvals(a if b is None else np.linalg.solve(b, a)))


def rebuilt_from_eig(w, v):
    return v * w[..., None, :] @ np.linalg.inv(v)


def schur_row(name, by):
    def then(t, z):
        return z @ t @ adjoint(z), gram(z), below(t, name == "schur")

    return row(f"linalg.{name}", A, by=by, then=then, like=lambda a: (a, identity(a, 4), 0 * a))


def attempt(plain):
    """The row of the try_ form of a function, which adds a status."""
    name = plain.name.replace(".", ".try_")

    def then(*parts):
        assert not parts[-1].any(), "it reports a failure"
        return plain.then(*parts[:-1]) if plain.then else parts[:-1]

    return row(name, *plain.arguments, like=plain.like, then=then, **plain.options)


FALLIBLE = [
    *each("linalg.cholesky linalg.eigvalsh", H),
    row("linalg.svd", B, False, like=lambda a, _: (a, np.linalg.svdvals(a), *[identity(a, 3)] * 2),
        then=lambda u, s, vh: (u * s[..., None, :] @ vh, s, gram(u), gram(adjoint(vh)))),
    row("linalg.svdvals", B),
    row("linalg.eigh", H, like=lambda a: (a, np.linalg.eigvalsh(a), identity(a, 4)),
        then=lambda w, v: (rebuilt_from_eig(w, v), w, gram(v))),
    row("linalg.solve", A, SIDE),
    row("linalg.inv", A),
    row("linalg.solve_triangular", A, SIDE, like=lambda a, b: np.linalg.solve(np.triu(a), b)),
]  # fmt: skip


def unfolded(x, mode):
    return np.moveaxis(x, mode, 0).reshape(x.shape[mode], -1)


def decomposition(name, rebuild, *arguments, x=CUBE, tolerance=0.0):
    """The rows of a decomposition that is exact, and of its reconstruction."""

    def there_and_back(x):
        return getattr(la, rebuild)(getattr(la, name)(x, *arguments))

    names = (name,) if name == "hosvd" else (name, rebuild)
    return [row(f"linalg.{each}", x, by=there_and_back, like=np.asarray, tolerance=tolerance)
            for each in names]  # fmt: skip


RANK_ONE = functools.reduce(np.multiply.outer, ([1, 2], [1, 0, 3], [2, 1]))
LINALG = [
    *FALLIBLE,
    *map(attempt, FALLIBLE),
    row("linalg.lu", A, like=lambda a: (a, 0 * a, 0 * a),
        then=lambda p, low, up: (p @ low @ up, below(low.mT), below(up))),
    row("linalg.lu_factor", SQUARE, like=scipy("linalg.lu_factor")),
    row("linalg.lu_solve", A, SIDE, by=lambda a, b: la.lu_solve(la.lu_factor(a), b),
        like=np.linalg.solve),
    *(
        row(name, H, SIDE, by=lambda a, b: la.cho_solve(la.cho_factor(a), b), like=np.linalg.solve,
            cpp=cpp)
        for name, cpp in [("linalg.cho_factor", "linalg.cholesky"), ("linalg.cho_solve", "")]
    ),
    *(
        row("linalg.qr", pattern(1, 4, 3), mode, note=mode,
            like=lambda a, _, k=k: (a, identity(a, k), 0 * a[..., :k, :]),
            then=lambda q, r: (q @ r, gram(q), below(r)))
        for mode, k in [("reduced", 3), ("complete", 4)]
    ),
    row("linalg.lstsq", X, V[:3], then=lambda x, _, rank, s: (x, rank, s),
        like=lambda a, b: [np.linalg.lstsq(a, b)[part] for part in (0, 2, 3)]),
    *each("linalg.pinv linalg.matrix_norm linalg.vector_norm linalg.norm", B),
    row("linalg.matrix_rank", B, like=np.linalg.matrix_rank),
    *each("linalg.det linalg.slogdet linalg.trace linalg.diagonal linalg.cond", A),
    row("linalg.matrix_power", SMALL, 3),
    row("linalg.outer", V, W),
    row("linalg.cross", X[:, :3], Y[:, :3]),
    row("linalg.polar", SQUARE, like=scipy("linalg.polar")),
    row("linalg.expm", SMALL, like=scipy("linalg.expm")),
    row("linalg.eig", H, like=np.asarray, then=rebuilt_from_eig),
    row("linalg.eigvals", A, like=eigenvalues, then=in_order),
    row("linalg.eigvals", H, A, like=eigenvalues, then=in_order, note="generalised"),
    schur_row("schur", la.schur),
    schur_row("rsf2csf", lambda a: la.rsf2csf(*la.schur(a))),
    row("linalg.qz", A, H, like=lambda a, b: (a, b, 0 * a, 0 * b),
        then=lambda s, t, q, z: (q @ s @ adjoint(z), q @ t @ adjoint(z), below(s, 1), below(t))),
    row("linalg.solve_banded", (1, 1), Sample([[0, 1, 0, 1], [4, 5, 6, 7], [0, -2, 0, 0]]), SIDE,
        like=scipy("linalg.solve_banded")),
    *(row(f"linalg.{name}", SQUARE, like=scipy(f"linalg.{name}")) for name in ("sqrtm", "logm")),
    row("linalg.signm", SQUARE, by=lambda a: la.signm(a[::-1]),
        like=lambda a: a[::-1] @ np.linalg.inv(scipy("linalg.sqrtm")(a[::-1] @ a[::-1]))),
    row("linalg.fractional_matrix_power", SQUARE, 0.3,
        like=scipy("linalg.fractional_matrix_power")),
    row("linalg.funm", SQUARE, by=lambda a: la.funm(a, tr.sin), like=scipy("linalg.sinm")),
    row("linalg.unfold", CUBE, 1, like=unfolded),
    row("linalg.fold", X, 1, (2, 3, 2),
        like=lambda x, *_: x.reshape(3, 2, 2).swapaxes(0, 1)),
    row("linalg.mode_n_product", CUBE, X, 2, like=lambda x, matrix, _: x @ matrix.T),
    *decomposition("hosvd", "tucker_to_tensor"),
    *decomposition("tucker", "tucker_to_tensor", (2, 3, 4)),
    *decomposition("cp", "cp_to_tensor", 1, x=Sample(RANK_ONE, imag=RANK_ONE)),
    *decomposition("tensor_train", "tensor_train_to_tensor"),
]  # fmt: skip


def polynomial(name):
    return getattr(np.polynomial.polynomial, name)


TRANSFORMS = [
    *(
        row(f"fft.{kind}fft{rank}", pattern(2, 3, 5), like=scipy(f"fft.{kind}fft{rank}"))
        for kind in ("", "i", "r", "ir", "h", "ih")
        for rank in ("", "2", "n")
    ),
    *each("fft.fftshift fft.ifftshift", X),
    row("fft.fftfreq", 5, dtype=DTYPE, like=lambda n, dtype: np.fft.fftfreq(n)),
    row("fft.rfftfreq", 5, dtype=DTYPE, like=lambda n, dtype: np.fft.rfftfreq(n)),
    row("polynomial.polyval", X, SIDE, like=polynomial("polyval")),
    row("polynomial.polymul", Sample([2, -1.5, 1]), Sample([0.5, 3]), like=polynomial("polymul")),
    row("polynomial.polyfromroots", SIDE, like=polynomial("polyfromroots")),
    row("polynomial.polyroots", Sample([2, -1.5, 3, 1]), then=in_order,
        like=lambda c: in_order(polynomial("polyroots")(c))),
]  # fmt: skip
