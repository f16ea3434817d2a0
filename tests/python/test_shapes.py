"""The shape functions, beside NumPy."""

from typing import Any

import numpy as np
import trine as tr

from support import assert_same, native
from twins import NUMBERS, Draw, agree, at_random, side


@at_random()
def test_views(draw: Draw) -> None:
    x = draw.array(draw.shape(2))
    first, second = draw.order(x.ndim)[:2]
    calls = [
        ("permute_dims", draw.order(x.ndim)),
        ("transpose",),
        ("swapaxes", first, second),
        ("moveaxis", [first, second], draw.order(x.ndim)[:2]),
        ("matrix_transpose",),
        ("flip", draw.axes(x.ndim)),
        ("squeeze",),
        ("expand_dims", (0, draw.integer(1, x.ndim + 1))),
        ("broadcast_to", (2, *x.shape)),
        ("diagonal", draw.integer(-4, 4), first, second),
        ("ravel", draw.choice("CF")),
        ("reshape", [x.shape[axis] for axis in draw.order(x.ndim)], draw.choice("CF")),
    ]
    for name, *arguments in calls:
        agree(str(name), x, *arguments)


@at_random()
def test_joining(draw: Draw) -> None:
    shape = draw.shape(1, 3)
    axis = draw.axis(len(shape))
    count = draw.integer(1, 4)
    agree("stack", [draw.array(shape) for _ in range(count)], draw.axis(len(shape) + 1))
    agree(draw.choice(["hstack", "vstack"]), [draw.array(shape) for _ in range(count)])
    parts = []
    for _ in range(count):
        extents = list(shape)
        extents[axis] = draw.integer(0, 4)
        parts.append(draw.array(extents))
    agree("concatenate", parts, axis=draw.choice([axis, None]))


@at_random()
def test_splitting(draw: Draw) -> None:
    x = draw.array(draw.shape(1, 3))
    axis = draw.axis(x.ndim)
    agree("unstack", x, axis=axis)
    agree("array_split", x, draw.integer(1, 5), axis)
    agree("split", x, [draw.integer(-6, 9) for _ in range(draw.integer(0, 3))], axis)


@at_random()
def test_repeating(draw: Draw) -> None:
    x = draw.array(draw.shape(1, 3))
    axis = draw.choice([None, draw.axis(x.ndim)])
    agree("tile", x, [draw.integer(0, 3) for _ in range(draw.integer(0, 4))])
    counts = draw.array([x.numpy.size if axis is None else x.shape[axis]], "uint8")
    agree("repeat", x, draw.choice([draw.integer(0, 3), counts]), axis)


@at_random()
def test_roll(draw: Draw) -> None:
    x = draw.array(draw.shape(1))
    axes = [draw.axis(x.ndim) for _ in range(draw.integer(1, 3))]
    agree("roll", x, [draw.integer(-9, 9) for _ in axes], axes)
    agree("roll", x, draw.integer(-50, 50))


@at_random(60)
def test_pad(draw: Draw) -> None:
    mode = draw.choice(["constant", "edge", "reflect", "symmetric", "wrap"])
    x = draw.array(draw.shape(1, 3, empty=mode == "constant"))
    pairs = [(draw.integer(0, 9), draw.integer(0, 9)) for _ in x.shape]
    widths = draw.choice([pairs, pairs[0], pairs[0][0]])
    constants = draw.choice([2, (1, 3), [(axis, 4) for axis in range(x.ndim)]])
    options: dict[str, Any] = {"constant_values": constants} if mode == "constant" else {}
    agree("pad", x, widths, mode, **options)


@at_random(30)
def test_roll_and_pad_keep_channels_together(draw: Draw) -> None:
    channels = draw.choice([[1], [3], [2, 3], [31], [32]])
    x = draw.array([draw.integer(1, 4), draw.choice([1, 2, 70]), *channels])
    agree("roll", x, [draw.integer(-1, 1), draw.integer(-90, 90)], [0, 1])
    pairs = [(draw.integer(0, 1), 0), (draw.integer(0, 5), draw.integer(0, 5))]
    mode = draw.choice(["constant", "wrap", "reflect"])
    agree("pad", x, pairs + [(0, 0)] * len(channels), mode)


@at_random()
def test_windows_and_grids(draw: Draw) -> None:
    x = draw.array(draw.shape(1, 3, empty=False))
    axes = draw.axes(x.ndim)
    window = [draw.integer(1, x.shape[axis]) for axis in axes]
    want = np.lib.stride_tricks.sliding_window_view(x.numpy, window, axes)
    assert_same(tr.sliding_window_view(x.trine, window, axes), want)
    vectors = [draw.array(draw.shape(1, 1)) for _ in range(draw.integer(1, 3))]
    agree("meshgrid", *vectors, indexing=draw.choice(["xy", "ij"]), sparse=draw.flag())
    agree("broadcast_arrays", x, draw.array(draw.broadcastable(x.shape)))


@at_random()
def test_diagonals(draw: Draw) -> None:
    k = draw.integer(-4, 4)
    agree(draw.choice(["tril", "triu"]), draw.array(draw.shape(2), special=True), k)
    agree(draw.choice(["diag", "diagflat"]), draw.array(draw.shape(1, 2)), k)
    x = draw.array(draw.choice([draw.shape(2, 2), (3, 3, 3)]))
    values, wrap = draw.array(draw.shape(0, 1, empty=False), x.numpy.dtype.name), draw.flag()
    for xp in (np, tr):
        xp.fill_diagonal(*side(xp, (x, values)), wrap)
    assert_same(x.trine, x.numpy)


@at_random()
def test_diff_and_one_hot(draw: Draw) -> None:
    x = draw.array(draw.shape(1, 3))
    end = draw.array((), x.numpy.dtype.name)
    ends: dict[str, Any] = draw.choice([{}, {"prepend": end}, {"prepend": x, "append": end}])
    agree("diff", x, draw.integer(1, 3), draw.axis(x.ndim), **ends)
    labels, dtype = draw.array(dtype="uint8"), draw.dtype(NUMBERS)
    assert_same(tr.one_hot(labels.trine, 5, dtype), np.eye(5, dtype=native(dtype))[labels.numpy])
