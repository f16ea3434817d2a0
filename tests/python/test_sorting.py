"""Order and sets, beside NumPy."""

from typing import Any

import numpy as np
import trine as tr

from support import assert_same
from twins import REALS, Draw, Twin, agree, at_random


def rows(draw: Draw, dtype: str | None = None) -> tuple[Twin, int]:
    """An array and an axis of it, which may be long."""
    shape = list(draw.shape(1, 3))
    axis = draw.axis(len(shape))
    shape[axis] = draw.choice([shape[axis], draw.integer(8, 700)])
    return draw.array(shape, dtype, special=True), axis


def falling_order(values: Any, axis: int, *, nan_last: bool = False) -> Any:
    """The stable descending order: that of the reversed rows, reversed."""
    rising = np.argsort(np.flip(values, axis), axis, kind="stable")
    order = np.flip(values.shape[axis] - 1 - rising, axis)
    moves_back = np.isnan(np.take_along_axis(values, order, axis)) & nan_last
    return np.take_along_axis(order, np.argsort(moves_back, axis, kind="stable"), axis)


@at_random(80)
def test_sort_and_argsort(draw: Draw) -> None:
    x, axis = rows(draw)
    agree("sort", x, draw.choice([axis, None]), stable=draw.flag())
    agree("argsort", x, draw.choice([axis, None]), kind="stable")
    order = falling_order(x.numpy, axis, nan_last=True)
    assert_same(tr.argsort(x.trine, axis, descending=True), order)
    assert_same(tr.sort(x.trine, axis, descending=True), np.take_along_axis(x.numpy, order, axis))


@at_random()
def test_topk(draw: Draw) -> None:
    x, axis = rows(draw, draw.dtype(REALS))
    k, largest = draw.integer(0, x.shape[axis]), draw.flag()
    order = falling_order(x.numpy, axis) if largest else np.argsort(x.numpy, axis, kind="stable")
    indices = np.take(order, np.arange(k), axis)
    want = np.take_along_axis(x.numpy, indices, axis), indices
    assert_same(tr.topk(x.trine, k, axis, largest=largest), want)


@at_random()
def test_searchsorted(draw: Draw) -> None:
    table = draw.array([draw.integer(0, 40)], special=True)
    values = draw.array(dtype=draw.choice([table.numpy.dtype.name, "float32"]), special=True)
    where = draw.choice(["left", "right"])
    agree("searchsorted", draw.strided(np.sort(table.numpy)), values, where)
    order = draw.strided(np.argsort(table.numpy).astype(np.int32))
    agree("searchsorted", table, values, side=where, sorter=order)


@at_random()
def test_unique(draw: Draw) -> None:
    x = draw.array(special=True)
    agree("unique", x, draw.flag(), draw.flag(), draw.flag(), equal_nan=draw.flag())
    want = np.unique(x.numpy, True, True, True, equal_nan=False)
    assert_same(tr.unique_values(x.trine), want[0])
    assert_same(tr.unique_counts(x.trine), want[::3])
    assert_same(tr.unique_inverse(x.trine), want[::2])
    assert_same(tr.unique_all(x.trine), want)


@at_random()
def test_isin(draw: Draw) -> None:
    agree("isin", draw.array(special=True), draw.array(special=True), invert=draw.flag())
