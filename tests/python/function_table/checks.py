"""Trying one row in one dtype."""

import re
import warnings
from collections.abc import Callable
from enum import StrEnum
from typing import Any

import numpy as np
import trine as tr

from .rows import DTYPE, Row, Sample

DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float8_e4m3", "float8_e5m2", "float16", "bfloat16", "float32", "float64"),
    *("complex64", "complex128"),
)
NOT_NUMPYS = ("float8_e4m3", "float8_e5m2", "bfloat16")
LAYOUTS = ("strided", "empty", "0-d")
# trine's own errors begin with the function's name, which Python's for a bad call do not.
OWN_MESSAGE = re.compile(r"[\w.]+: ")


class Outcome(StrEnum):
    RIGHT = "y"
    REFUSED = "-"
    WRONG = "x"
    NOT_RUN = "?"


def substitute(value: Any, dtype: str, make: Callable[[np.ndarray, str | None], Any]) -> Any:
    """The arguments, with what `make` gives for each operand's values and, for a Sample, dtype."""
    if isinstance(value, Sample):
        return make(value.values_for(dtype), dtype)
    if isinstance(value, np.ndarray):
        return make(value, None)
    if isinstance(value, list | tuple):
        return type(value)(substitute(part, dtype, make) for part in value)
    if isinstance(value, dict):
        return {key: substitute(part, dtype, make) for key, part in value.items()}
    return dtype if value is DTYPE else value


def cut(values: np.ndarray, layout: str) -> np.ndarray:
    if layout == "empty" and values.ndim:
        return values[:0, :0] if values.shape == (len(values),) * 2 else values[:0]
    return np.asarray(values.flat[0]) if layout == "0-d" else values


def operand(values: np.ndarray, dtype: str | None, layout: str, device: str) -> tr.Array:
    values, dtype = cut(values, layout), dtype or values.dtype.name
    if layout != "strided" or values.ndim == 0:
        return tr.asarray(values, device="cpu").astype(dtype).to_device(device)
    # Column-major, and backwards along one axis, with other values in between.
    spread = np.ones((*values.T.shape[:-1], 2 * len(values)), values.dtype)
    spread[..., ::-2] = values.T
    stored = tr.asarray(spread, device="cpu").astype(dtype).to_device(device)
    return tr.permute_dims(stored[..., ::-2])


def leaves(result: Any) -> list[Any]:
    if isinstance(result, list | tuple):
        return [leaf for part in result for leaf in leaves(part)]
    return [result]


def to_numpy(x: tr.Array) -> np.ndarray:
    x = x.to_device("cpu")
    wide = {"f": "float64", "c": "complex128"}.get(x.dtype.kind, x.dtype)
    return np.array(x.astype(wide))


def call(row: Row, dtype: str, layout: str, device: str) -> tuple[list[Any], list[tr.DType]]:
    """The values to compare, and the dtypes of the arrays that trine gave."""
    tr.set_default_device(device)
    try:
        arguments, options = substitute(
            (row.arguments, row.options), dtype, lambda *held: operand(*held, layout, device)
        )
        results = leaves(row.by(*arguments, **options))
    finally:
        tr.set_default_device("cpu")
    arrays = [part for part in results if isinstance(part, tr.Array)]
    assert all(x.device == device for x in arrays), "a result is on another device"
    tr.eval(*arrays)
    values = [to_numpy(part) if isinstance(part, tr.Array) else part for part in results]
    return leaves(row.then(*values)) if row.then else values, [x.dtype for x in arrays]


def reference(row: Row, dtype: str, layout: str, *, widen: str) -> list[Any]:
    """What `like` gives, with operands of the kinds in `widen` in double precision."""

    def make(values: np.ndarray, held: str | None) -> np.ndarray:
        values = cut(values, layout)
        if held and values.dtype.kind in widen:
            return values.astype(np.result_type(values, float))
        return values.astype(held or values.dtype)

    stand_in = "float64" if dtype in NOT_NUMPYS else dtype
    arguments, options = substitute((row.arguments, row.options), stand_in, make)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return leaves(row.like(*arguments, **options))


def assert_close(row: Row, got: list[Any], want: list[Any], dtypes: list[tr.DType]) -> None:
    """Exact for integers. Floats get 1 eps of the coarsest result if that is narrow, or else 100,
    times the element's modulus plus the mean one."""
    limits = [tr.finfo(dtype) for dtype in dtypes if dtype.kind in "fc"]
    rounding = max((each.eps * (1 if each.bits < 32 else 100) for each in limits), default=0)
    tolerance = max(rounding, row.tolerance)
    largest = min((each.max for each in limits), default=np.inf)
    assert len(got) == len(want), f"{len(got)} results, not {len(want)}"
    for value, wanted in zip(map(np.asarray, got), map(np.asarray, want), strict=True):
        assert value.shape == wanted.shape, f"shape {value.shape}, not {wanted.shape}"
        with np.errstate(all="ignore"):
            is_right = (value == wanted) | (np.isnan(value) & np.isnan(wanted))
            if tolerance and value.dtype.kind in "fc":
                size = np.abs(wanted * 1.0)
                typical = size[size <= largest].sum() / max(size.size, 1)
                is_right |= (size <= largest) & (
                    np.abs(value - wanted) <= tolerance * (size + typical)
                )
                # float8_e4m3 has no infinity, and overflows to NaN.
                is_right |= (size > largest) & (
                    np.isnan(value) & (largest == 448) | (value == np.sign(wanted) * np.inf)
                )
        assert is_right.all(), f"{value[~is_right][:3]}, not {wanted[~is_right][:3]}"


def is_refusal(error: Exception, layout: str) -> bool:
    kinds = (TypeError, ValueError, IndexError) if layout in ("empty", "0-d") else TypeError
    return isinstance(error, kinds) and bool(OWN_MESSAGE.match(str(error)))


def numpys_dtypes(row: Row, dtype: str, layout: str) -> list[str] | None:
    """Those of its results, or None if it has no say, or refuses."""
    if not row.is_numpys or dtype in NOT_NUMPYS:
        return None
    try:
        results = reference(row, dtype, layout, widen="")
    except (TypeError, ValueError, IndexError, ArithmeticError):
        return None
    return [part.dtype.name for part in results if hasattr(part, "dtype")]


def on_the_cpu(row: Row, dtype: str, layout: str) -> Outcome:
    wanted_dtypes = numpys_dtypes(row, dtype, layout)
    try:
        got, dtypes = call(row, dtype, layout, "cpu")
    except Exception as error:
        if is_refusal(error, layout) and wanted_dtypes is None:
            return Outcome.REFUSED
        raise
    is_inexact = bool(dtypes) and dtypes[0].kind in "fc"
    try:
        want = reference(row, dtype, layout, widen="biufc" if is_inexact else "fc")
    except Exception:
        if layout in ("empty", "0-d"):  # trine takes more than the reference.
            return Outcome.NOT_RUN
        raise
    assert_close(row, got, want, dtypes)
    assert not wanted_dtypes or dtypes == wanted_dtypes, f"{dtypes}, not {wanted_dtypes}"
    return Outcome.RIGHT


def on_a_gpu(row: Row, dtype: str, device: str) -> Outcome:
    """The reference is the CPU, which on_the_cpu checks."""
    try:
        want, wanted_dtypes = call(row, dtype, "plain", "cpu")
    except TypeError:
        want = wanted_dtypes = None
    try:
        got, dtypes = call(row, dtype, "plain", device)
    except TypeError as error:
        if is_refusal(error, "plain") and (want is None or not tr.supports(device, dtype)):
            return Outcome.REFUSED
        raise
    assert want is not None, "the CPU refuses it"
    assert_close(row, got, want, dtypes)
    if all(tr.supports(device, each) for each in wanted_dtypes):
        assert dtypes == wanted_dtypes, f"{dtypes}, not {wanted_dtypes}"
    return Outcome.RIGHT


def check(row: Row, dtype: str, device: str = "cpu", layout: str = "plain") -> tuple[Outcome, str]:
    """How it went, and if it went wrong, why. A failing device raises DeviceError."""
    try:
        if device == "cpu":
            return on_the_cpu(row, dtype, layout), ""
        return on_a_gpu(row, dtype, device), ""
    except tr.DeviceError:
        raise
    except Exception as error:
        return Outcome.WRONG, f"{row.label}, {dtype}, {layout}: {type(error).__name__}: {error}"
