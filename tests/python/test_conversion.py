"""Between arrays and Python's and NumPy's objects."""

import array
import copy
import operator
import pickle
from typing import Any

import ml_dtypes
import numpy as np
import pytest
import trine as tr

from support import assert_same, cost_of, counting, host, native
from twins import DTYPES


@pytest.mark.parametrize(
    "value",
    [True, 3, 2**63, 0.5, 1j, [], [[], []], [True, 2], [[1, 2.5]], (1, 2j), [-1, 2**63], range(3),
     np.float32(2), np.float64(2), [np.int8(1), np.int8(2)], [np.ones(2), [1, 2]],
     array.array("h", [1, 2]), memoryview(b"ab"), np.arange(6).astype(">f4").reshape(2, 3).T,
     np.frombuffer(bytes(range(17)), "i4", offset=1), np.ones(3, "i1,f8")["f1"], np.ones((0, 2))],
)  # fmt: skip
def test_asarray_is_numpys(value: Any) -> None:
    assert_same(tr.asarray(value), np.asarray(value).astype(np.asarray(value).dtype.name))


def test_every_dtype_goes_there_and_back(device: str) -> None:
    for name in [*DTYPES, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]:
        if not tr.supports(device, name):
            continue
        want = np.arange(6).reshape(2, 3).astype(name)
        x = tr.asarray(want)
        assert x.device == device and x.dtype == want.dtype and np.dtype(x.dtype) == want.dtype
        for twin in (x, pickle.loads(pickle.dumps(x)), copy.copy(x), copy.deepcopy(x)):
            assert twin.device == device and host(twin).dtype == want.dtype
            assert twin.tobytes() == want.tobytes() and twin.tolist() == want.tolist()


def test_lists_take_the_devices_defaults(device: str) -> None:
    for value in ([1], [0.5], [1j], [True], 1, 0.5):
        assert tr.asarray(value).dtype == native(np.asarray(value).dtype)
    assert tr.asarray([1.9, -1.9], "int8").tolist() == [1, -1]
    assert tr.asarray([counting(2), [5, 6]], "float32").tolist() == [[0, 1], [5, 6]]


def test_integers_keep_every_bit() -> None:
    for values, dtype in ([2**63 - 1, -(2**63)], "int64"), ([2**64 - 1, 1], "uint64"):
        assert tr.asarray(values, dtype).tolist() == values
        assert [int(element) for element in tr.asarray(values)] == values
    assert float(tr.ones(()) * 10**30) == 1e30


@pytest.mark.parametrize(
    ("error", "value", "options"),
    [
        (ValueError, [[1, 2], [3]], {}),
        (ValueError, [1, [2]], {}),
        (ValueError, [300], {"dtype": "uint8"}),
        (ValueError, [-1], {"dtype": "uint64"}),
        (ValueError, [2**64], {}),
        (ValueError, 10**400, {"dtype": "float64"}),
        (ValueError, [np.nan], {"dtype": "int32"}),
        (ValueError, [1], {"copy": False}),
        (ValueError, np.ones(2), {"copy": False, "dtype": "float32"}),
        (ValueError, np.ones(3, "i1,f8")["f1"], {"copy": False}),
        (ValueError, 1, {"device": "abacus"}),
        (tr.DeviceError, 1, {"device": "cuda:99"}),
        (TypeError, "12", {}),
        (TypeError, [None], {}),
        (TypeError, {1: 2}, {}),
        (TypeError, [1j], {"dtype": "float32"}),
        (TypeError, np.array(["a"]), {}),
        (TypeError, np.datetime64("2000"), {}),
        (TypeError, 1, {"dtype": "float80"}),
    ],
)
def test_asarray_refuses(error: type[Exception], value: Any, options: dict[str, Any]) -> None:
    with pytest.raises(error):
        tr.asarray(value, **options)


def test_asarray_copies_only_foreign_memory() -> None:
    memory = np.zeros(3)
    x = tr.asarray(memory)
    memory[0] = 1
    assert x[0] == 0
    assert tr.asarray(x) is x and tr.astype(x, x.dtype, copy=False) is x and tr.array(x) is not x
    assert tr.frombuffer(memory.data, "float64", 2).tolist() == [1, 0]


def test_numpy_gets_a_snapshot_with_no_copy() -> None:
    x = counting(300, 300)
    assert cost_of(lambda: np.asarray(x))["bytes_allocated"] == 0
    snapshot = np.asarray(x)
    x[0, 0] = 9
    assert snapshot[0, 0] == 0 and not snapshot.flags.writeable
    assert np.array(x).flags.writeable and np.asarray(x.T[::-1])[-1, 0] == 9


def test_numpy_reads_only_the_cpu(device: str) -> None:
    if device == "cpu":
        assert np.mean(counting(3)) == np.asarray(counting(3)).mean()
    else:
        with pytest.raises(TypeError, match="to_device"):
            np.asarray(counting(3))
        with pytest.raises(ValueError, match="different devices"):
            counting(3) + counting(3).to_device("cpu")


def test_numpy_operands_join_the_array(device: str) -> None:
    x = counting(2)
    for result in (
        np.ones(2, "f4") + x,
        x + np.ones(2, "f4"),
        np.float32(1) + x,
        operator.add([True, True], x),
    ):
        assert isinstance(result, tr.Array) and result.device == device
        assert result.tolist() == [1, 2]


def test_python_numbers(device: str) -> None:
    x = tr.asarray(2.75)
    assert (int(x), float(x), complex(x), bool(x), round(x), f"{x:.1f}") == (
        2,
        2.75,
        2.75,
        True,
        3,
        "2.8",
    )
    assert "abc"[tr.asarray(1)] == "b"
    a = counting(2, 3)
    assert (a.item(4), a.item(1, 2), len(a), 4 in a, 9 in a) == (4, 5, 2, True, False)
    assert [row.tolist() for row in reversed(a)] == [[3, 4, 5], [0, 1, 2]]
    for convert, value in ((float, a), (operator.index, x), (len, x), (iter, x), (hash, a)):
        with pytest.raises(TypeError):
            convert(value)
    with pytest.raises(ValueError, match="any or all"):
        bool(a)


def test_text() -> None:
    assert str(counting(2, 2) / 2) == str(np.arange(4.0).reshape(2, 2) / 2)
    assert repr(counting(2, 2)) == "Array([[0., 1.],\n       [2., 3.]], dtype=float32)"
    assert repr(tr.asarray([1 - 2j, -3])) == "Array([ 1.-2.j, -3.+0.j], dtype=complex128)"
    assert repr(tr.zeros((0, 2), bool)) == "Array([], shape=(0, 2), dtype=bool)"
    before = tr.get_printoptions()
    tr.set_printoptions(precision=2)
    assert str(tr.asarray([1 / 3])) == "[0.33]"
    for bad in ({"precision": -1}, {"precision": 3, "edgeitems": 0}):
        with pytest.raises(ValueError, match="must be at least"):
            tr.set_printoptions(**bad)
    assert str(tr.asarray([1 / 3])) == "[0.33]"
    tr.set_printoptions(threshold=np.inf, linewidth=np.inf)
    assert str(tr.zeros(2000, int)) == f"[{' '.join('0' * 2000)}]"
    tr.set_printoptions(**before)


def test_dtypes_and_devices_are_values() -> None:
    assert tr.dtype("f4") is tr.dtype(np.float32) is pickle.loads(pickle.dumps(tr.float32))
    assert tr.dtype(int) == "int64" and tr.float32 != tr.float64 and tr.float64 != None  # noqa: E711
    assert tr.result_type(tr.int8, tr.uint8, 1) is tr.int16 and tr.result_type(1, 0.5) is tr.float64
    assert tr.finfo(tr.complex64).eps == np.finfo("f4").eps and tr.iinfo("u8").max == 2**64 - 1
    assert tr.can_cast("f8", "f4", "same_kind") and not tr.can_cast("f8", "f4")
    assert tr.Device("cuda") == "cuda:0" == pickle.loads(pickle.dumps(tr.Device("cuda")))
    assert tr.Device("cpu") != "abacus" and len({tr.Device("cpu"), "cpu"}) == 1
