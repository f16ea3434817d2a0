"""Rows for shapes, indexing, order, sets, numerics and products."""

import operator

import numpy as np
import trine as tr

from .rows import CUBE, GAPPY, MASK, Sample, V, W, X, Y, each, pattern, row, scipy

PLACES = np.array([[2, 0], [1, 1], [3, 2]], np.int32)
RISING = Sample([0, 1, 2, 3, 5], truth=[0, 0, 0, 1, 1])
COUNTS = Sample([2, 0, 1, 2, 0, 2])
TALL = pattern(4, 2, shift=2)


def writing(name, *arguments, by=None, like=None, **options):
    """A row for a function that changes its first argument."""

    def changed(function):
        return lambda x, *rest: (function(x, *rest), x)[1]

    by, like = by or getattr(tr, name), like or getattr(np, name)
    return row(name, *arguments, by=changed(by), like=changed(like), **options)


def scattered(x, axis, places, values, reduce):
    combine = {"sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min, "prod": np.prod}
    result = x.copy()
    for i, j in np.ndindex(x.shape):
        combined = combine[reduce](np.append(x[i, j], values[i][places[i] == j]))
        is_whole_mean = reduce == "mean" and x.dtype.kind in "iu"
        result[i, j] = np.floor(combined) if is_whole_mean else combined
    return result


SHAPING = [
    *each("concat stack hstack vstack", [X, Y]),
    *each("unstack tril triu diagonal diag", X),
    row("diagflat", V),
    row("split", X, 2, axis=1),
    row("array_split", V, 3),
    row("tile", X, (2, 1)),
    row("repeat", X, 2, axis=-1),
    *(row("pad", X, (1, 2), mode, note=mode) for mode in ("constant", "edge", "reflect", "wrap")),
    row("roll", X, 5),
    row("sliding_window_view", X, 2, -1, like=np.lib.stride_tricks.sliding_window_view),
    row("meshgrid", V, W),
    row("one_hot", COUNTS, 3, like=lambda x, count: x[..., None] == np.arange(count)),
    writing("fill_diagonal", X, 1),
    row("diff", X),
    row("Array.__getitem__", CUBE, (..., PLACES), like=operator.getitem,
        note="positions", cpp="index"),
    row("Array.__getitem__", X, MASK, like=operator.getitem, note="mask", cpp="index"),
    *(
        writing("Array.__setitem__", X, index, value, by=operator.setitem, like=operator.setitem,
                note=note, cpp="assign")
        for note, index, value in [
            ("slices", (..., slice(None, None, -2)), Y[:, :2]),
            ("positions", np.array([2, 0], np.int32), Y[:2]),
            ("mask", MASK, V),
        ]
    ),
    row("take", X, PLACES, axis=-1),
    row("take_along_axis", X, PLACES, axis=-1),
    writing("put", X, PLACES[::2], V),
    writing("put_along_axis", X, PLACES, Y[:, :2], -1),
    row("masked_select", X, MASK, like=operator.getitem),
    row("gather_nd", X, PLACES[:, ::-1].copy(), like=lambda x, places: x[tuple(places.T)]),
    row("embedding", PLACES, TALL, like=lambda places, weight: weight[places]),
    *(
        row("scatter_reduce", X, 1, PLACES, Y[:, :2], reduce, like=scattered, note=reduce)
        for reduce in ("sum", "mean", "max", "min", "prod")
    ),
    row("bincount", COUNTS),
    *each("nonzero argwhere", X),
    row("flatnonzero", X, cpp="nonzero"),
]  # fmt: skip


def largest(x, k):
    """The first among equals comes first."""
    places = x.shape[-1] - 1 - np.argsort(x[..., ::-1], stable=True)[..., : -k - 1 : -1]
    return np.take_along_axis(x, places, -1), places


def in_order(name):
    """NumPy leaves the order of these open."""

    def reference(x):
        return np.unique(x, **{f"return_{part}": True for part in parts}, equal_nan=False)

    parts = {"values": [], "all": ["index", "inverse", "counts"]}.get(name, [name])
    return row(f"unique_{name}", pattern(4, 5), like=reference)


ORDERING = [
    *each("sort argsort", GAPPY, stable=True),
    row("topk", X, 2, like=largest),
    row("searchsorted", RISING, X),
    row("unique", pattern(4, 5)),
    *map(in_order, ("values", "counts", "inverse", "all")),
    row("isin", X, V),
    *each("isclose allclose array_equal", X, Sample(np.abs(X.values))),
    row("nan_to_num", GAPPY),
    row(
        "interp",
        np.array([-1, 0.5, 2.25, 4], np.float32),
        np.arange(7, dtype=np.float32),
        V,
        like=np.interp,
    ),
    *each("gradient trapezoid", X),
    row("convolve", V, W[:3]),
]


def scaled(a, b, scale_a, scale_b):
    return scale_a * scale_b * (a @ b)


def semiring_row(name):
    add = {"min": np.min, "max": np.max, "or": np.any, "plus": np.sum}
    multiply = {"plus": np.add, "min": np.minimum, "max": np.maximum, "and": np.logical_and}
    outer, inner = name.split("_")

    def reference(a, b, _):
        return add[outer](multiply[inner](a[:, :, None], b), axis=1)

    return row("semiring_matmul", X, TALL, name, like=reference, note=name)


PRODUCTS = [
    *each("matmul dot", X, TALL),
    row("tensordot", CUBE, Y),
    *each("vecdot kron", X, Y),
    row("outer", V, W),
    row("khatri_rao", X, Y, like=scipy("linalg.khatri_rao")),
    row("einsum", "...ij,jk", CUBE, TALL),
    row("int8_matmul", X, TALL, like=lambda a, b: a.astype(np.int32) @ b),
    row("scaled_matmul", X, TALL, 0.5, 3.0, like=scaled),
    *map(semiring_row, ("min_plus", "max_plus", "max_min", "min_max", "or_and", "plus_max")),
]
