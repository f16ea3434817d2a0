"""That each Python name reaches the right function with the right arguments."""

import copy
import dataclasses
import math
import operator
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import trine as tr

from support import assert_same, cost_of, counting

UFUNCS = [name for name in tr.__all__ if isinstance(getattr(np, name, None), np.ufunc)]
OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"]
OPERATORS += ["and", "or", "xor", "lshift", "rshift"]


@pytest.mark.parametrize("name", UFUNCS)
def test_elementwise_functions(name: str) -> None:
    ufunc = getattr(np, name)
    takes_floats = any(types.startswith("d") for types in ufunc.types)
    values = (
        [[0.25, -0.5, 1.5, 0.0], [0.75, -0.5, -2.0, 3.0]] if takes_floats else [[6, -3], [3, 1]]
    )
    operands = np.array(values)[: ufunc.nin]
    with np.errstate(all="ignore"):
        assert_same(getattr(tr, name)(*map(tr.asarray, operands)), ufunc(*operands), tolerance=8)


def test_the_standard_decides_where_numpy_differs_from_it(device: str) -> None:
    a = tr.asarray([np.inf, np.inf, 1, -1], "float32")
    quotients = (a // tr.asarray([2, -2, -np.inf, np.inf], "float32")).tolist()
    assert str(quotients) == "[inf, -inf, -0.0, -0.0]"
    assert str(tr.tanh(tr.asarray(complex(np.inf, 2), "complex64")).item()) == "(1+0j)"
    assert str(tr.expm1(tr.asarray(complex(-0.0, 0), "complex64")).item()) == "0j"


def test_functions_that_numpy_lacks() -> None:
    v = np.array([-2.0, -0.5, 0.25, 3.0])
    x = tr.asarray(v)
    logistic = 1 / (1 + np.exp(-v))
    normal = (1 + np.array([math.erf(each / 2**0.5) for each in v])) / 2
    pairs = [
        (tr.rsqrt(x * x), 1 / np.abs(v)),
        (tr.fma(x, 2, 1), v * 2 + 1),
        (tr.make_complex(x, 2), v + 2j),
        (tr.relu(x), np.maximum(v, 0)),
        (tr.leaky_relu(x, 0.5), np.where(v > 0, v, v / 2)),
        (tr.elu(x, alpha=2), np.where(v > 0, v, 2 * np.expm1(v))),
        (tr.sigmoid(x), logistic),
        (tr.silu(x), v * logistic),
        (tr.gelu(x), v * normal),
        (tr.gelu(x, "tanh"), v * (1 + np.tanh((2 / np.pi) ** 0.5 * (v + 0.044715 * v**3))) / 2),
        (tr.softplus(x, beta=2), np.log1p(np.exp(2 * v)) / 2),
        (tr.logsumexp(x), np.log(np.exp(v).sum())),
        (tr.masked_fill(x, x < 0, 7), np.where(v < 0, 7, v)),
        (tr.masked_select(x, x < 0), v[v < 0]),
        (tr.as_strided(x, (2, 2), (8, 16)), v.reshape(2, 2).T),
    ]
    for got, want in pairs:
        assert_same(got, want, tolerance=16)


@pytest.mark.parametrize("name", OPERATORS)
def test_operators(name: str) -> None:
    a, b = np.array([[7, -3], [2, 5]]), np.array([[2, 1], [3, 2]])
    a = a.astype(float) if name == "truediv" else a
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    x, y = tr.asarray(a), tr.asarray(b)
    assert_same(plain(x, y), plain(a, b))
    assert_same(plain(a.tolist(), y), plain(a, b))
    assert in_place(x, y) is x
    assert_same(x, plain(a, b))
    with pytest.raises(TypeError):
        plain(x, object())


def test_other_operators() -> None:
    a = np.array([-3, 2, 5], np.int8)
    x = tr.asarray(a)
    for compare in (operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge):
        assert_same((compare(x, 2), compare(2, x)), (compare(a, 2), compare(2, a)))
    assert_same(
        (-x, +x, ~x, abs(x), *divmod(x, 2), x * 0.5), (-a, +a, ~a, abs(a), *divmod(a, 2), a * 0.5)
    )
    assert operator.eq(x, None) is False
    with pytest.raises(ValueError, match="300"):
        x + 300


@pytest.mark.parametrize(
    "expression",
    [
        "xp.arange(2, 9, 3)", "xp.arange(3.0, dtype='f4')", "xp.linspace(0, 1, 4, endpoint=False)",
        "xp.eye(2, 3, k=1)", "xp.identity(2, int)", "xp.full((2, 3), a[0])", "xp.ones(2, bool)",
        "xp.full(2, np.float32(3))", "xp.zeros_like(a, shape=4)", "xp.ones_like([1, 2])",
        "xp.full_like(a, 2.5, int)", "xp.empty_like(a)[:0]", "xp.array([1], ndmin=3)",
        "xp.round(a / 7, 2)", "xp.around(a.astype(int) * 13, -1)", "xp.clip(a, a_min=1, a_max=3)",
        "a.clip(max=2)", "xp.where(a > 2, a, 0)", "xp.add(a, 1, dtype='f4')", "xp.atleast_2d(3)",
        "a.sum(0, 'f4')", "a.prod(1)", "a.mean(keepdims=True)", "a.var(0, ddof=1)", "a.std()",
        "xp.var(a, correction=1)", "a.max(1)", "xp.amin(a, 0)", "a.argmax(1)", "a.argmin()",
        "a.any(0)", "a.all()", "a.cumsum()", "a.cumprod(1)",
        "xp.cumulative_sum(a[0], include_initial=True)",
        "a.reshape(3, 2)", "a.reshape((-1,), order='F')", "a.transpose(1, 0)", "a.T", "a.mT",
        "a.swapaxes(0, 1).flatten()", "a[None].squeeze()", "a.repeat(2, 1)", "a.take([1], 1)",
        "a.dot(a.T)", "a.nonzero()", "(-a).argsort()", "a[0].searchsorted(1.5)", "a.diagonal(1)",
        "(a + 2j).conj().imag", "(a + 2j).real", "xp.angle(a + 2j)", "xp.ascontiguousarray(a.T)",
        "xp.concatenate([a, a], 1, dtype='f4')", "xp.split(a, 3, 1)", "xp.sum([[1, 2]], axis=1)",
    ],
)  # fmt: skip
def test_numpys_spellings(expression: str) -> None:
    a = np.arange(6.0).reshape(2, 3)
    want = eval(expression, {"xp": np, "np": np, "a": a})
    assert_same(eval(expression, {"xp": tr, "np": np, "a": tr.asarray(a)}), want, tolerance=8)


def test_attributes() -> None:
    want = np.zeros((4, 6), np.complex64)[::2].T
    x = tr.zeros((4, 6), "complex64")[::2].T
    for name in ("shape", "ndim", "size", "strides", "itemsize", "nbytes", "dtype"):
        assert getattr(x, name) == getattr(want, name)
    x.real, x.imag = 1, [2, 3]
    assert x[0].tolist() == [1 + 2j, 1 + 3j]


def test_out(device: str) -> None:
    x, out = counting(3), tr.zeros((2, 3), "float32")
    assert tr.add(x, 1, out) is out
    tr.negative(x, out=out[0], where=x > 0)
    tr.sum(out, 0, out=out[1])
    assert out.tolist() == [[1, -1, -2], [2, 1, 1]]
    mistakes: list[tuple[type[Exception], Callable[[], object]]] = [
        (TypeError, lambda: tr.add(x, 1, out=out.astype("int32"))),
        (TypeError, lambda: tr.add(x, 1, out=np.zeros(3))),  # type: ignore[arg-type]
        (TypeError, lambda: tr.add(x, 1, where=x > 0)),
        (TypeError, lambda: tr.add(x)),  # type: ignore[call-arg]
        (TypeError, lambda: tr.exp(x, base=2)),  # type: ignore[call-arg]
        (ValueError, lambda: tr.add(out, 1, out=x)),
        (ValueError, lambda: tr.sum(out, 0, out=out)),
    ]
    for error, call in mistakes:
        with pytest.raises(error):
            call()


@pytest.mark.parametrize(
    ("error", "expression"),
    [
        (ValueError, "x + x[0, :2]"), (ValueError, "x.sum(2)"), (ValueError, "x.reshape(4)"),
        (ValueError, "x.T.reshape(-1, copy=False)"), (ValueError, "tr.zeros(-1)"),
        (ValueError, "tr.zeros(10**30)"), (ValueError, "x[::0]"), (ValueError, "x @ x"),
        (ValueError, "tr.pad(x, 1, 'median')"), (ValueError, "tr.concat([])"),
        (ValueError, "tr.as_strided(x, 7, [4])"), (ValueError, "tr.set_thread_count(2**32 + 1)"),
        (ValueError, "tr.Generator(-1)"), (ValueError, "x.__delitem__(0)"),
        (TypeError, "x & x"), (TypeError, "x.sum(1.0)"), (TypeError, "x.sum(True)"),
        (TypeError, "tr.zeros(2.5)"), (TypeError, "tr.exp('a')"), (TypeError, "tr.Array()"),
        (TypeError, "tr.eval('a')"), (TypeError, "tr.put([1], 0, 1)"), (TypeError, "tr.arange(x)"),
        (TypeError, "tr.Array.__new__(tr.Array) + 1"), (TypeError, "tr.Array.__new__(tr.Array)[0]"),
        (IndexError, "tr.take(x, [6])"), (IndexError, "tr.expand_dims(x, 3)"),
        (MemoryError, "tr.empty(2**55)"), (MemoryError, "tr.broadcast_to(x[0, 0], 2**55).tolist()"),
    ],
)  # fmt: skip
def test_errors(error: type[Exception], expression: str) -> None:
    x = counting(2, 3)
    with pytest.raises(error):
        eval(expression, {"tr": tr, "x": x})
    assert x.sum() == 15


@pytest.mark.parametrize("join", [tr.concat, tr.stack, tr.hstack, tr.vstack])
def test_joining_takes_all_of_an_iterator(join: Callable[..., tr.Array]) -> None:
    joined = join((tr.full(1, k) for k in range(3)), dtype="float32")
    assert joined.ravel().tolist() == [0, 1, 2]


def test_eval_takes_whatever_grad_and_capture_do() -> None:
    model = dataclasses.make_dataclass("Model", ["weights", "name", "activation"])
    x = counting(100)
    given = model([x + 1, x * 2], "small", tr.tanh)
    assert cost_of(lambda: tr.eval(given))["launches"] == 1
    assert cost_of(lambda: tr.eval(*given.weights))["launches"] == 0
    with pytest.raises(TypeError, match="not object"):
        tr.eval([object()])


def test_eval_and_stats(device: str) -> None:
    x = counting(100)
    a, b = x + 1, x * 2
    assert "multiply" in tr.explain(a, b)
    assert cost_of(lambda: tr.eval({"a": a}, [b, None]))["launches"] == 1
    tr.synchronize(device)
    cost = cost_of(a.tolist)
    assert cost["compiles"] <= 1 and cost["host_transfers"] == (device != "cpu")
    assert device in tr.devices() and tr.properties(device).name


def test_memory_limit(device: str) -> None:
    in_use = tr.memory_stats(device)["bytes_in_use"]
    assert in_use is not None
    tr.set_memory_limit(device, in_use + 2**20)
    try:
        with pytest.raises(MemoryError):
            tr.eval(tr.ones(2**20, "float32"))
    finally:
        tr.set_memory_limit(device, None)
    tr.release_cached_memory()
    tr.reset_peak_memory(device)
    now = tr.memory_stats(device)
    assert now["limit"] is None and now["peak_bytes_in_use"] == now["bytes_in_use"]


@pytest.mark.parametrize(
    "name", ["fusion_enabled", "vendor_routines_enabled", "tf32_enabled", "thread_count"]
)
def test_settings(name: str) -> None:
    get, change = getattr(tr, name), getattr(tr, f"set_{name}")
    before = get()
    other: Any = not before if isinstance(before, bool) else before + 1
    change(other)
    assert get() == other
    change(before)


def test_files(device: str, tmp_path: Path) -> None:
    x = counting(2, 2)
    tr.save(tmp_path / "x.npy", x.T)
    assert_same(tr.load(str(tmp_path / "x.npy")), np.load(tmp_path / "x.npy"))
    assert np.load(tmp_path / "x.npy").tolist() == [[0, 2], [1, 3]]
    tr.save(tmp_path / "x.csv", x, names=["a", "é"], delimiter=";")
    table = tr.load_table(tmp_path / "x.csv", columns=["é", 0], dtype="int32", rows=1)
    assert (table.values.tolist(), table.names) == ([[1, 0]], ["é", "a"])

    with pytest.raises(FileNotFoundError):
        tr.load(tmp_path / "absent.npy")
    with pytest.raises(OSError, match="absent"):
        tr.save(tmp_path / "absent" / "x.npy", x)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    with pytest.raises(tr.FormatError):
        tr.load(tmp_path / "cut.npy")
    with pytest.raises(TypeError, match="skiprows"):
        tr.load(tmp_path / "x.csv", skiprows=1)  # type: ignore[call-arg]


def test_generator(device: str) -> None:
    rng = tr.random.default_rng(7)
    count = 20_000
    for draws, mean, deviation in [
        (rng.random(count, "float32"), 0.5, 12**-0.5),
        (rng.uniform(2, 8, count, dtype="float32"), 5, 6 * 12**-0.5),
        (rng.standard_normal(count, "float32"), 0, 1),
        (rng.normal(tr.full(count, 3, "float32"), 2), 3, 2),
        (rng.integers(4, size=count, dtype="int32", endpoint=True), 2, 2**0.5),
    ]:
        values = np.asarray(draws.to_device("cpu"))
        assert values.shape == (count,) and draws.device == device
        assert abs(values.mean() - mean) < 5 * deviation / count**0.5
        assert abs(values.std() / deviation - 1) < 0.03
    twins = [copy.copy(rng), pickle.loads(pickle.dumps(rng)), rng]
    first, second, third = (twin.random(4, "float32").tolist() for twin in twins)
    assert first == second == third != rng.random(4, "float32").tolist()
