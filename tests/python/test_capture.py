"""Captured functions: signatures, aliasing and errors. tests/api/capture has the rest."""

import copy
import gc
import weakref
from collections import namedtuple
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import trine as tr

from support import assert_same, cost_of, counting

Pair = namedtuple("Pair", "first second")


def test_nested_arguments_and_results(device: str) -> None:
    calls = []

    @tr.capture
    def combine(parts: dict[str, Any], *, scale: float = 1.0) -> Any:
        """Its own text."""
        calls.append(scale)
        first, second = parts["pair"]
        return [Pair(first * scale, None), {"sum": first + second + parts["list"][0]}, "text"]

    assert (combine.__name__, combine.__doc__) == ("combine", "Its own text.")  # type: ignore[attr-defined]
    for offset, scale in enumerate([2.0, 2.0, 0.0, -0.0, np.nan, float("nan"), 2.0]):
        x, plain = counting(3) + offset, np.arange(3, dtype=np.float32) + offset
        pair, named, text = combine({"pair": Pair(x, -x), "list": [x]}, scale=scale)
        assert (type(pair), pair.second, text) == (Pair, None, "text")
        assert_same([pair.first, named["sum"]], [plain * scale, plain])
    assert len(calls) == combine.recording_count == 4
    for scale in range(70):
        combine({"pair": (x, x), "list": [x]}, scale=scale)
    assert combine.recording_count == 64
    combine.clear()
    assert combine.recording_count == 0


def test_methods_and_cycles(device: str) -> None:
    class Layer:
        def __init__(self, bias: float) -> None:
            self.bias = counting(2) + bias
            self.twice = tr.capture(lambda x: self.forward(self.forward(x)))

        @tr.capture
        def forward(self, x: tr.Array) -> tr.Array:
            return x + self.bias

    one, other = Layer(1), Layer(10)
    for _ in range(2):
        assert one.forward(counting(2)).tolist() == [1, 3]
        assert other.twice(counting(2)).tolist() == [20, 23]
    gone = weakref.ref(other)
    del other
    gc.collect()
    assert gone() is None


def edit_both(xp: Any, a: Any, b: Any) -> Any:
    a[0] += 1
    b *= 2
    fresh = a + b
    return a, b[1:], fresh, fresh[::-1], fresh


@pytest.mark.parametrize(
    "pick",
    [
        lambda x, y: (x, y),
        lambda x, y: (x, x),
        lambda x, y: (x[:2], x[2:]),
        lambda x, y: (x[::-2], y[1:3]),
    ],
)
def test_aliasing_is_numpys(device: str, pick: Callable[..., Any]) -> None:
    captured = tr.capture(lambda a, b: edit_both(tr, a, b))
    ours = [counting(4), counting(4) + 10]
    theirs = [np.arange(4, dtype=np.float32), np.arange(4, dtype=np.float32) + 10]
    for _ in range(3):
        earlier, wanted_earlier = ours[0] + 0, theirs[0] + 0
        arguments = pick(*ours)
        got, wanted = captured(*arguments), edit_both(np, *pick(*theirs))
        assert got[0] is arguments[0] and got[2] is got[4]
        for results in (got, wanted):
            results[1][0] += 100
            results[3][0] = -1
        assert_same([*got, *ours, earlier], [*wanted, *theirs, wanted_earlier])
    assert captured.recording_count == 1


def test_writes_in_place_and_loses_nothing_to_a_bad_index(device: str) -> None:
    @tr.capture
    def store(caches: list[tr.Array], at: tr.Array) -> None:
        for cache in caches:
            cache[at] = cache[0] + 1

    caches = [counting(256, 2), counting(256, 2)]
    view = caches[1][:, 0]
    for row in (1, 2, 3):
        at = tr.asarray([row])
        cost = cost_of(lambda: store(caches, at))  # noqa: B023
    assert cost["bytes_allocated"] == 0
    with pytest.raises(IndexError):
        store(caches, tr.asarray([256]))
        tr.synchronize()
    assert view[:5].tolist() == caches[0][:5, 0].tolist() == [0, 1, 1, 1, 8]


def test_scalars_stay_scalars(device: str) -> None:
    @tr.capture
    def count_up(total: tr.Array) -> tr.Array:
        total += 1
        return total * 2

    for _ in range(2):
        scalar, array = tr.sum(counting(3)), tr.asarray(3, dtype=tr.float32)
        result = kept = count_up(scalar)
        result += 1
        assert [float(x) for x in (count_up(array), array, scalar, kept)] == [8, 4, 3, 8]


def test_a_scalar_index_is_not_read(device: str) -> None:
    best_row = tr.capture(lambda scores: counting(2, 2)[tr.argmax(scores)])
    assert [best_row(tr.asarray(x)).tolist() for x in ([1, 0], [0, 1])] == [[0, 1], [2, 3]]


def test_numpys_memory() -> None:
    constant, argument = np.ones(3), np.zeros(3)
    closed_over = tr.asarray(constant, copy=False)

    @tr.capture
    def add(x: tr.Array) -> tr.Array:
        x[1:] += closed_over[1:] * tr.asarray(np.array([1, 2]), dtype=tr.float32)
        return closed_over

    for total in (1, 2, 3):
        assert add(tr.asarray(argument, copy=False)).tolist() == [1, 1, 1]
        assert argument.tolist() == [0, total, 2 * total]
        constant[:] = 7


def test_lists_are_converted_once(device: str) -> None:
    shift = tr.capture(lambda x: x + tr.asarray([1.5, 2.5], dtype=tr.float32))
    x = counting(2)
    shift(x)
    cost = cost_of(lambda: shift(x))
    assert cost["host_transfers"] == 0 and cost["launches"] <= 1 + (device == "cpu")
    assert shift(x + 1).tolist() == [2.5, 4.5]


def test_generators(device: str) -> None:
    def sample(rng: tr.Generator) -> Any:
        return rng.normal(size=3), rng.integers(9, size=3), tr.Generator(1).random(3)

    captured = tr.capture(sample)
    for seed in (1, 2):
        ours, plain = tr.Generator(seed), tr.Generator(seed)
        for _ in range(3):
            assert [x.tolist() for x in captured(ours)] == [x.tolist() for x in sample(plain)]
    assert captured.recording_count == 2
    with pytest.raises(tr.CaptureError):
        tr.capture(lambda: copy.copy(ours).random())()


def test_functions_and_kernels_that_users_write(device: str) -> None:
    @tr.custom.elementwise
    def cube(x: Any) -> Any:
        return x * x * x

    @tr.custom.gpu_kernel(4)
    def accumulate(thread: Any, terms: Any, total: Any) -> None:
        total.atomic_add(0, terms[thread.index])

    @tr.capture
    def add_cubes(x: tr.Array, total: tr.Array) -> Any:
        if device == "cpu":
            return total + tr.sum(cube(x), dtype=tr.int32)
        return accumulate(1, cube(x), tr.custom.KernelOutput(total))

    total = tr.asarray([1000], dtype=tr.int32)
    for last in (4, 5, 6):
        assert add_cubes(tr.asarray([1, 2, 3, last], dtype=tr.int32), total) == 1036 + last**3


def test_errors(device: str) -> None:
    x = counting(4)
    reads: list[Callable[[tr.Array], object]] = [
        lambda y: float(y[0]),
        lambda y: 1 if y[0] > 0 else 0,
        lambda y: y.tolist(),
        lambda y: str(y),
        lambda y: np.asarray(y.to_device("cpu")).size,
        lambda y: np.from_dlpack(y.to_device("cpu")).size,
        lambda y: y[y > 1],
        lambda y: tr.unique_counts(y),
    ]
    for read in reads:
        with pytest.raises(tr.CaptureError, match="captured function"):
            tr.capture(read)(x)
    with pytest.raises(tr.CaptureError, match="list or dict"):
        tr.capture(lambda named: named.update(x=named["x"] + 1))({"x": x})
    with pytest.raises(TypeError, match="asarray"):
        tr.capture(lambda y: y)(np.ones(2))
    with pytest.raises(TypeError, match="not set"):
        tr.capture(lambda y: {1})(x)
    with pytest.raises(ZeroDivisionError):
        tr.capture(lambda y: 1 / 0)(x)

    @tr.capture
    def assign(target: tr.Array, source: tr.Array) -> None:
        target[...] = source

    for _ in range(2):  # While recording, and on a replay.
        with pytest.raises(tr.CaptureError, match="overlaps"):
            assign(x[:3], x[1:])
        with pytest.raises(ValueError, match="read-only"):
            assign(tr.broadcast_to(x[0], (3,)), counting(3))
        assign(counting(3), x[1:])
    assert x.tolist() == [0, 1, 2, 3]


def test_pad_reads_no_value(device: str) -> None:
    plain = np.arange(6, dtype=np.float32).reshape(2, 3)
    for widths, options in [
        (1, {}),
        ((1, 2), {"mode": "edge"}),
        (np.array([[0, 1], [2, 0]]), {"constant_values": ((7, 8), (9, 10))}),
    ]:
        padded = tr.capture(lambda a, w=widths, o=options: tr.pad(a, w, **o))
        for shift in range(2):
            expected = np.pad(plain + shift, widths, **options)
            assert_same(padded(counting(6).reshape(2, 3) + shift), expected)


def test_a_write_through_a_returned_view_is_never_lost(device: str) -> None:
    first_row = tr.capture(lambda a: a[0])
    m = counting(4).reshape(2, 2)
    first_row(m)[...] = 9
    assert m.tolist() == [[9, 9], [2, 3]]
    column = first_row(m.T)
    assert column.tolist() == [9, 2]
    with pytest.raises(ValueError, match="read-only"):
        column[...] = 0
