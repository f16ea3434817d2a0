"""Reading and assigning by index, beside NumPy."""

from typing import Any

import numpy as np
import pytest
import trine as tr

from support import assert_same, counting
from twins import NUMBERS, Draw, agree, at_random, side


def random_slice(draw: Draw, extent: int) -> slice:
    start, stop = (draw.choice([None, draw.integer(-extent - 2, extent + 2)]) for _ in range(2))
    return slice(start, stop, draw.choice([None, 1, 2, -1, -2, 9]))


def random_key(draw: Draw, shape: tuple[int, ...], *, advanced: bool) -> tuple[Any, ...]:
    """Integers, slices, None and an ellipsis; if advanced, also index arrays, lists and a mask."""
    kinds = ["slice", "integer", "none", "ellipsis"]
    kinds += draw.choice([["array", "array", "list"], ["mask"], ["true"]]) * 2 * advanced
    common = draw.shape(0, 2)
    key: list[Any] = []
    axis = 0
    while axis < len(shape) and draw.integer(0, 5) < 5:
        kind, extent = draw.choice(kinds), shape[axis]
        taken = 1
        if kind in ("none", "true"):
            key.append(None if kind == "none" else True)
            taken = 0
        elif kind == "ellipsis":
            key.append(...)
            taken = draw.integer(0, len(shape) - axis)
        elif kind == "mask":
            taken = draw.integer(1, len(shape) - axis)
            key.append(draw.array(shape[axis : axis + taken], "bool"))
        elif kind == "slice" or extent == 0:
            key.append(random_slice(draw, extent))
        elif kind == "integer":
            key.append(draw.integer(-extent, extent - 1))
        else:
            positions = draw.positions(draw.broadcastable(common), extent)
            is_list = kind == "list" and 0 not in positions.shape
            key.append(positions.numpy.tolist() if is_list else positions)
        if kind in ("ellipsis", "mask"):
            kinds = [other for other in kinds if other != kind]
        axis += taken
    if any(entry is ... for entry in key):
        key += [slice(None)] * (len(shape) - axis)
    return tuple(key)


@at_random(250)
def test_reading(draw: Draw) -> None:
    x = draw.array()
    key = random_key(draw, x.shape, advanced=draw.flag())
    assert_same(x.trine[side(tr, key)], x.numpy[side(np, key)])


@at_random(250)
def test_assigning(draw: Draw) -> None:
    x = draw.array()
    key = random_key(draw, x.shape, advanced=draw.flag())
    shape = draw.broadcastable(x.numpy[side(np, key)].shape)
    value = draw.choice([draw.array(shape, x.numpy.dtype.name), draw.array(shape, "bool"), 3])
    x.numpy[side(np, key)] = side(np, value)
    x.trine[side(tr, key)] = side(tr, value)
    assert_same(x.trine, x.numpy)
    if x.trine.base is not None:
        assert_same(x.trine.base, x.numpy.base)


@at_random(60)
def test_updating(draw: Draw) -> None:
    x = draw.array(dtype=draw.dtype(NUMBERS))
    key = random_key(draw, x.shape, advanced=draw.flag())
    x.numpy[side(np, key)] += 2
    x.trine[side(tr, key)] += 2
    assert_same(x.trine, x.numpy)


@at_random()
def test_take_and_put(draw: Draw) -> None:
    x = draw.array(draw.shape(1, 3, empty=False))
    axis = draw.choice([None, draw.axis(x.ndim)])
    mode = draw.choice(["raise", "wrap", "clip"])
    reach = 1 if mode == "raise" else 3
    extent = x.numpy.size if axis is None else x.shape[axis]
    agree("take", x, draw.positions(draw.shape(0, 2), min(extent * reach, 100)), axis, mode=mode)
    positions = draw.positions(draw.shape(0, 2), min(x.numpy.size * reach, 100))
    values = draw.array(draw.shape(1, 1, empty=False), x.numpy.dtype.name)
    for xp in (np, tr):
        xp.put(*side(xp, (x, positions, values)), mode=mode)
    assert_same(x.trine, x.numpy)


@at_random()
def test_along_an_axis(draw: Draw) -> None:
    x = draw.array(draw.shape(1, 3, empty=False))
    axis = draw.axis(x.ndim)
    shape = list(x.shape)
    shape[axis] = draw.integer(0, 6)
    positions = draw.positions(shape, x.shape[axis])
    agree("take_along_axis", x, positions, axis)
    values = draw.array(draw.broadcastable(shape), x.numpy.dtype.name)
    for xp in (np, tr):
        xp.put_along_axis(*side(xp, (x, positions, values)), axis)
    assert_same(x.trine, x.numpy)


@at_random()
def test_gather_nd_and_embedding(draw: Draw) -> None:
    x = draw.array(draw.shape(2, 3, empty=False))
    count = draw.integer(1, x.ndim)
    rows = draw.positions((*draw.shape(0, 2), count), min(x.shape))
    assert_same(tr.gather_nd(x.trine, rows.trine), x.numpy[*np.moveaxis(rows.numpy, -1, 0)])
    matrix = draw.array(x.shape[:2])
    assert_same(tr.embedding(rows.trine, matrix.trine), matrix.numpy[rows.numpy])


@at_random()
def test_scatter_reduce(draw: Draw) -> None:
    x = draw.array(draw.shape(1, 3, empty=False), draw.dtype(["float32", "int32", "float64"]))
    axis = draw.axis(x.ndim)
    shape = list(x.shape)
    shape[axis] = draw.integer(0, 6)
    positions, values = draw.positions(shape, x.shape[axis]), draw.array(shape, x.numpy.dtype.name)
    name = draw.choice(["sum", "prod", "max", "min"] + ["mean"] * (x.numpy.dtype.kind == "f"))
    include_self = draw.flag()
    groups: dict[tuple[int, ...], list[Any]] = {}
    for source in np.ndindex(*shape):
        place = list(source)
        place[axis] = positions.numpy[source] % x.shape[axis]
        groups.setdefault(tuple(place), [x.numpy[*place]] * include_self).append(
            values.numpy[source]
        )
    want = x.numpy.copy()
    for target, members in groups.items():
        want[target] = getattr(np, name)(members)
    got = tr.scatter_reduce(
        x.trine, axis, positions.trine, values.trine, name, include_self=include_self
    )
    assert_same(got, want, tolerance=4)


@at_random()
def test_finding_and_counting(draw: Draw) -> None:
    x = draw.array(draw.shape(1), special=True)
    agree(draw.choice(["nonzero", "argwhere", "flatnonzero", "where"]), x)
    length = draw.integer(1, 30)
    weights = draw.choice([None, draw.array([length], "float32")])
    agree("bincount", draw.array([length], "uint8"), weights, minlength=draw.integer(0, 8))


def test_keys_of_other_types(device: str) -> None:
    x = counting(3, 4)
    want = np.arange(12, dtype=np.float32).reshape(3, 4)
    keys: list[Any] = [np.int8(1), np.array([2, 0]), want > 4, [], range(2)]
    for key in [*keys, (np.uint64(1), [True, False] * 2)]:
        assert_same(x[key], want[key])
    assert_same(x[tr.asarray(1) : tr.asarray(3), -(10**30) : 10**30], want[1:3])


@pytest.mark.parametrize(
    "key", [3, -4, 10**30, (0, 0, 0), 1.0, "a", [0.5], (..., ...), [True], ([0, 1], [0, 1, 2]), [7]]
)
def test_bad_keys(device: str, key: Any) -> None:
    x = counting(3, 4)
    with pytest.raises(IndexError):
        x[key].tolist()
    with pytest.raises(IndexError):
        x[key] = -1
        tr.synchronize()
    assert x.min() == 0
