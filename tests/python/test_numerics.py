"""Products, reductions and calculus, beside NumPy."""

import numpy as np
import trine as tr

from support import assert_same
from twins import FLOATS, NUMBERS, REALS, Draw, agree, at_random

# Sums of small whole numbers are exact in these.
EXACT = ["float32", "int32", "float64", "int64", "complex64", "uint8"]


@at_random(120)
def test_einsum(draw: Draw) -> None:
    extents = dict(zip("abcde", draw.shape(5, 5, empty=draw.flag()), strict=True))
    batch = draw.shape(0, 2) if draw.flag() else None
    dtype = draw.dtype(EXACT)
    terms, operands = [], []
    for _ in range(draw.integer(1, 4)):
        letters = "".join(draw.choice("abcde") for _ in range(draw.integer(0, 3)))
        leading = () if batch is None else draw.broadcastable(batch)
        terms.append("..." * (batch is not None) + letters)
        operands.append(draw.array([*leading, *map(extents.__getitem__, letters)], dtype))
    used = sorted(set("".join(terms)) - {"."})
    kept = "".join(used[k] for k in draw.order(len(used))[: draw.integer(0, len(used))])
    output = draw.choice(["", "->" + "..." * (batch is not None) + kept])
    agree("einsum", ",".join(terms) + output, *operands)


@at_random()
def test_contractions(draw: Draw) -> None:
    dtype, shared = draw.dtype(EXACT), draw.shape(1, 2)
    left = draw.array([*draw.shape(0, 2), *shared], dtype)
    right = draw.array([*shared, *draw.shape(0, 2)], draw.choice([dtype, "int8"]))
    agree("tensordot", left, right, len(shared))
    agree("tensordot", left, right, axes=([-1], [len(shared) - 1]))
    agree("tensordot", left, right, axes=np.array([[-1], [len(shared) - 1]]))
    matrices = draw.array([*draw.broadcastable(left.shape[:-2]), shared[-1], 3], dtype)
    agree(draw.choice(["dot", "matmul"]), left, matrices)
    agree("vecdot", left, draw.array([*draw.broadcastable(left.shape[:-1]), shared[-1]], dtype))


@at_random()
def test_outer_products(draw: Draw) -> None:
    agree(
        draw.choice(["outer", "kron"]), draw.array(draw.shape(0, 3)), draw.array(draw.shape(0, 2))
    )
    a, b = (draw.array([draw.integer(1, 4), 3], "float32") for _ in range(2))
    want = np.stack([np.kron(a.numpy[:, k], b.numpy[:, k]) for k in range(3)], 1)
    assert_same(tr.khatri_rao(a.trine, b.trine), want)


@at_random(80)
def test_reductions(draw: Draw) -> None:
    x = draw.array(draw.shape(empty=False), draw.dtype(REALS), special=draw.flag())
    names = ["sum", "mean", "max", "min", "any", "all", "count_nonzero", "var", "std"]
    names += ["nansum", "nanmean", "nanmax", "nanmin"]
    axes = draw.choice([None, draw.axes(x.ndim)])
    agree(draw.choice(names), x, axis=axes, keepdims=draw.flag(), tolerance=50)
    axis = draw.choice([None, draw.axis(x.ndim)]) if x.ndim else None
    agree(draw.choice(["argmax", "argmin", "cumsum"]), x, axis)


@at_random()
def test_reductions_with_initial_and_where(draw: Draw) -> None:
    x = draw.array(draw.shape(0, 2), draw.dtype(["int32", "float32"]))
    mask, axes = draw.array(draw.broadcastable(x.shape), "bool"), draw.axes(x.ndim)
    agree(draw.choice(["sum", "max", "min"]), x, axes, initial=2, where=mask)
    agree(draw.choice(["any", "all"]), x, axes, where=mask)
    agree("prod", draw.array([3], "float32"), initial=2, where=draw.array([3], "bool"))


@at_random()
def test_closeness(draw: Draw) -> None:
    a = draw.array(dtype=draw.dtype(NUMBERS), special=True)
    b = draw.choice([a, draw.array(draw.broadcastable(a.shape), special=True)])
    options = {
        "rtol": draw.choice([1e-5, 0.3]),
        "atol": draw.choice([0, 1.25]),
        "equal_nan": draw.flag(),
    }
    agree("isclose", a, b, **options)
    assert tr.allclose(a.trine, b.trine, 0.3, 0, True) is np.allclose(
        a.numpy, b.numpy, 0.3, 0, True
    )
    equal_nan = draw.flag()
    assert tr.array_equal(a.trine, b.trine, equal_nan) is np.array_equal(
        a.numpy, b.numpy, equal_nan
    )
    agree("nan_to_num", a, nan=2.0, posinf=draw.choice([None, 9.0]))


@at_random()
def test_interp(draw: Draw) -> None:
    count = draw.integer(1, 9)
    knots = draw.strided((np.cumsum(draw.rng.integers(1, 3, count)) * 0.75 - 4).astype(np.float32))
    values = draw.array([count], draw.dtype(["float32", "int16", "complex64"]))
    options = draw.choice([{}, {"left": -7, "right": 7}, {"period": 16}])
    agree("interp", draw.array(dtype=draw.dtype(REALS)), knots, values, tolerance=50, **options)


@at_random()
def test_calculus(draw: Draw) -> None:
    f = draw.array([n + 2 for n in draw.shape(1, 3, empty=False)], draw.dtype(FLOATS[:2]))
    axis = draw.axis(f.ndim)
    places = draw.strided(np.cumsum(draw.rng.integers(1, 4, f.shape[axis])).astype(f.numpy.dtype))
    agree(
        "gradient",
        f,
        draw.choice([0.5, places]),
        axis=axis,
        edge_order=draw.integer(1, 2),
        tolerance=50,
    )
    agree("gradient", f, tolerance=50)
    agree("trapezoid", f, draw.choice([None, places]), 0.5, axis)
    a, v = (draw.array([draw.integer(1, 20)], draw.dtype(EXACT)) for _ in range(2))
    agree("convolve", a, v, draw.choice(["full", "same", "valid"]))
