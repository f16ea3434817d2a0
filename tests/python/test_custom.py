"""Elementwise functions and GPU kernels that users write."""

import inspect
import operator
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import trine as tr
from trine import custom

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs" / "custom.md"
needs_manual = pytest.mark.skipif(not MANUAL.exists(), reason="the manual is not beside the tests")


def examples(language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL.read_text(), re.MULTILINE | re.DOTALL)


def assert_same(actual: tr.Array, expected: tr.Array, label: object) -> None:
    assert actual.dtype is expected.dtype, label
    # repr tells -0.0 from 0.0.
    assert repr(actual.tolist()) == repr(expected.tolist()), label


@needs_manual
def test_the_manuals_python_runs(device: str) -> None:
    function, kernel = examples("python")
    names = {"gpu": device}
    exec(function, names)
    if device == "cpu":
        with pytest.raises(tr.DeviceError, match="runs on CUDA and WebGPU"):
            exec(kernel, names)
    else:
        exec(kernel, names)


def elementwise_functions() -> list[tuple[Callable[..., Any], int]]:
    """Each with its number of operands."""
    found: list[tuple[Callable[..., Any], int]] = []
    for function in dict.fromkeys(getattr(tr, name) for name in tr.__all__):
        if inspect.isbuiltin(function) and "where=True" in (function.__text_signature__ or ""):  # type: ignore[attr-defined]
            found.append((function, len(inspect.signature(function).parameters) - 3))
    assert len(found) > 70
    found += [(each, 1) for each in (tr.round, tr.leaky_relu, tr.elu, tr.gelu, tr.softplus)]
    found += [(tr.clip, 3), (tr.clip, 2), (lambda x, y: tr.clip(x, max=y), 2)]
    found += [(lambda x: tr.gelu(x, "tanh"), 1), (lambda x: tr.astype(x, tr.uint8), 1)]
    names = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le gt ge eq ne"
    for infix in (getattr(operator, name) for name in names.split()):
        found += [(infix, 2), (lambda x, infix=infix: infix(3, x), 1)]
    return found + [(each, 1) for each in (operator.pos, operator.neg, operator.invert, abs)]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float64", "complex64"])
def test_every_function_does_to_symbols_what_it_does_to_arrays(dtype: str) -> None:
    values = [[0, -3.5, 0.25, 100, 1], [2, 0, 1.5, 3, 7], [-1, 4, 0, 9.5, 2]]
    operands = [tr.asarray(each).astype(dtype) for each in values]
    for function, count in elementwise_functions():
        try:
            expected = function(*operands[:count])
        except (TypeError, ValueError) as error:
            with pytest.raises(type(error)):
                custom.elementwise(function)(*operands[:count]).tolist()
        else:
            assert_same(custom.elementwise(function)(*operands[:count]), expected, function)


def test_loops_branches_and_several_results(device: str) -> None:
    @custom.elementwise
    def euclid(
        a: custom.Symbol, b: custom.Symbol, terms: custom.Symbol
    ) -> tuple[custom.Symbol, custom.Symbol]:
        x, y, total = custom.Variable(a), custom.Variable(b), custom.Variable(0, "float32")

        @custom.while_loop(64, lambda: y.value != 0)
        def _() -> None:
            x.value, y.value = y.value, x.value % y.value

        @custom.for_loop(0, terms, 2)
        def _(k: custom.Symbol) -> None:
            @custom.when(k < x.value)
            def _() -> None:
                total.value += np.float32(0.5) * k

        return x.value, total.value

    a, b = np.arange(60, dtype="int32")[:, None], np.arange(40, dtype="int32")
    for terms in (9, 30):
        before = tr.stats()["compiles"]
        divisor, total = euclid(tr.asarray(a), b, terms)
        tr.eval(divisor, total)
        assert terms == 9 or tr.stats()["compiles"] == before
        assert divisor.tolist() == np.gcd(a, b).tolist()
        sums = sum(0.5 * k * (k < np.gcd(a, b)) for k in range(0, terms, 2))
        assert total.dtype is tr.float32 and total.tolist() == np.asarray(sums).tolist()


def test_otherwise_runs_where_the_condition_was_zero(device: str) -> None:
    @custom.elementwise
    def collatz(n: custom.Symbol) -> custom.Symbol:
        x = custom.Variable(n)

        @custom.when(x.value % 2)
        def odd() -> None:
            x.value = 3 * x.value + 1

        @odd.otherwise
        def _() -> None:
            x.value //= 2

        return x.value

    assert collatz(tr.arange(1, 7, dtype=tr.int32)).tolist() == [4, 1, 10, 2, 16, 3]


def test_functions_nest_and_keep_their_names() -> None:
    @custom.elementwise
    def exponent(x: custom.Symbol, bias: custom.Symbol) -> custom.Symbol:
        """Of a float32."""
        return (custom.bitcast(x, "int32") >> 23) - bias

    (twice,) = custom.elementwise(lambda x: (2 * exponent(x, 127),))(tr.asarray([1, 10], "float32"))
    assert twice.tolist() == [0, 6]
    assert exponent.__doc__ == "Of a float32."


def test_misuse_is_refused() -> None:
    x = tr.arange(3.0)
    kept = []

    def leak(a: custom.Symbol) -> custom.Symbol:
        custom.when(a > 0)(lambda: kept.append(a + 1))
        return kept[-1]

    cases: list[tuple[type[Exception], str, Callable[..., Any]]] = [
        (ValueError, "escaped from the loop or branch", leak),
        (ValueError, "escaped from another", lambda a: a + kept[0]),
        (TypeError, "cannot steer", lambda a: a if a > 0 else -a),
        (TypeError, "cannot steer", lambda a: max(a, 0)),
        (TypeError, "cannot steer", range),
        (TypeError, "pass the array as an argument", lambda a: x * a),
        (TypeError, "pass the array as an argument", lambda a: np.ones(3) * a),
        (TypeError, "use its .value", custom.Variable),
        (TypeError, "not NoneType", lambda a: None),
        (TypeError, "cannot hold", lambda a: setattr(custom.Variable(0), "value", a)),
        (TypeError, "returns nothing", lambda a: custom.for_loop(0, 3)(lambda i: a + i)),
        (TypeError, "must be a function", lambda a: custom.while_loop(3, a > 0)),
        (TypeError, "takes arrays, not symbols", tr.sum),
        (TypeError, "no keywords", lambda a: tr.exp(a, out=x)),
        (ValueError, "results, not 0", lambda a: ()),
        (ZeroDivisionError, "division", lambda a: custom.when(a)(lambda: 1 / 0)),
    ]
    for error, message, definition in cases:
        with pytest.raises(error, match=message):
            custom.elementwise(definition)(x)
    with pytest.raises(ValueError, match="has escaped"):
        kept[0] + 1
    with pytest.raises(ValueError, match="1 to 8 arguments"):
        custom.elementwise(lambda *each: sum(each))(*[x] * 9)
    with pytest.raises(TypeError, match="either an array, or a shape and a dtype"):
        custom.KernelOutput((3,))
    with pytest.raises(ValueError, match="power of two"):
        custom.gpu_kernel(3)(lambda thread: None)


def test_a_kernel(device: str) -> None:
    @custom.gpu_kernel(32)
    def compact(thread: custom.KernelThread, x: Any, least: Any, kept: Any, peaks: Any) -> None:
        start = thread.group * x.shape[1]
        value = x[start + thread.index]
        place = thread.exclusive_scan((value >= least).astype(tr.int32))

        @custom.when(value >= least)
        def _() -> None:
            kept[start + place] = value

        peaks[thread.group] = thread.reduce(value, tr.maximum)

    rows = np.random.default_rng(0).integers(1, 100, (5, 32), dtype="int32")
    x = tr.asarray(rows)
    outputs = custom.KernelOutput(tr.zeros_like(x)), custom.KernelOutput(5, tr.int32)
    if device == "cpu":
        with pytest.raises(tr.DeviceError, match="not on cpu"):
            compact(5, x, 50, *outputs)
        return
    for least in (50, 90):
        kept, peaks = compact(5, x, least, *outputs)
        assert kept.tolist() == [[*row[row >= least], *0 * row[row < least]] for row in rows]
        assert peaks.tolist() == rows.max(axis=1).tolist()
    with pytest.raises(IndexError, match="out of range"):
        compact(6, x, 50, *outputs)[0].tolist()


def test_arguments_may_be_given_by_name() -> None:
    scale = custom.elementwise(lambda x, factor, shift=1: x * factor + shift)
    assert scale(factor=3, x=tr.asarray([1, 2])).tolist() == [4, 7]
    shifted = custom.elementwise(lambda x, *, shift=1: x + shift)
    assert shifted(x=tr.asarray(1)) == 2
    with pytest.raises(TypeError, match="'shift' is only a keyword"):
        shifted(tr.asarray(1), shift=5)
