"""Arrays from other objects, and conversion between dtypes and devices."""

import sys
from collections.abc import Sequence
from typing import Any

from . import _core, _dtypes
from ._core import Array, Device, ops, others
from ._dtypes import DType
from ._shortcut import shortcut
from ._typing import ArrayLike, DeviceLike, DTypeLike, SupportsBuffer

# The buffer protocol's format codes, by the kind of dtype.
_KINDS = {"?": "b", "Zf": "c", "Zd": "c"}
_KINDS |= dict.fromkeys("bhilqn", "i") | dict.fromkeys("BHILQN", "u") | dict.fromkeys("efd", "f")


def _refuse_without_copy(copy: bool | None, reason: str) -> None:
    if copy is False:
        raise ValueError(f"asarray: copy=False is impossible, since {reason}")


def _from_array(x: Array, dtype: DType | None, device: Device | None, copy: bool | None) -> Array:
    dtype, device = dtype or x.dtype, device or x.device
    if dtype is x.dtype and device == x.device:
        return x._copy() if copy or (copy is None and x._is_scalar) else x
    _refuse_without_copy(copy, f"the array is {x.dtype} on {x.device}")
    # Converting first, where that is possible, lets data reach a device that lacks its dtype.
    if _core.supports(x.device, dtype):
        return ops.to_device(ops.astype(x, dtype), device)
    return ops.astype(ops.to_device(x, device), dtype)


def _from_sequence(items: Sequence[Any], dtype: DType | None, device: Device | None) -> Array:
    result = _core.from_list(items, dtype, device)
    if result is not None:
        return result
    numpy = sys.modules.get("numpy")
    if numpy and all(isinstance(item, numpy.generic | numpy.ndarray) for item in items):
        return asarray(numpy.asarray(items), dtype, device=device)
    device = device or next((item.device for item in items if isinstance(item, Array)), None)
    parts = [asarray(item, dtype, device=device) for item in items]
    if shapes := {part.shape for part in parts} - {parts[0].shape}:
        raise ValueError(
            f"asarray: the list is ragged: it holds {parts[0].shape} and {min(shapes)}"
        )
    return ops.stack(parts, 0)


def _buffer_dtype(view: memoryview) -> DType:
    kind = _KINDS.get(view.format.lstrip("@=<"))
    if kind is None:
        raise TypeError(f"asarray: trine has no dtype for the buffer format {view.format!r}")
    return _dtypes.bool if kind == "b" else DType(f"{kind}{view.itemsize}")


def _open_numpy(x: Any, copy: bool | None) -> tuple[memoryview, DType]:  # noqa: ANN401
    dtype = DType(x.dtype)
    if not x.dtype.isnative:
        _refuse_without_copy(copy, "the bytes are in the other order")
        x = x.astype(x.dtype.newbyteorder())
    if dtype in _dtypes.NOT_IN_NUMPY:
        x = x.view(f"u{dtype.itemsize}")
    return memoryview(x), dtype


def _open_buffer(source: Any, copy: bool | None) -> tuple[memoryview, DType] | None:  # noqa: ANN401
    """The object's memory and its dtype, if it offers them."""
    if hasattr(source, "__array__"):
        return _open_numpy(source.__array__(), copy)
    try:
        view = memoryview(source)
    except TypeError:
        return None
    return view, _buffer_dtype(view)


@shortcut
def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of a number, nested lists, a buffer, a NumPy array or another array.

    An array of the right dtype and device is returned as it is unless copy=True. Other objects'
    memory is copied unless copy=False, which borrows it, on the CPU: writes then pass both ways.
    Results are lazy, so call eval on them before you change borrowed memory from outside.
    """
    dtype = None if dtype is None else DType(dtype)
    device = None if device is None else Device(device)
    if isinstance(obj, Array):
        return _from_array(obj, dtype, device, copy)
    if not isinstance(obj, list | tuple) and (opened := _open_buffer(obj, copy)):
        view, own_dtype = opened
        if copy is not False:
            return _core.copy_buffer(view, own_dtype, dtype, device)
        return _from_array(_core.borrow_buffer(view, own_dtype), dtype, device, copy)
    if not isinstance(obj, int | float | complex | Sequence) or isinstance(obj, str):
        raise TypeError(f"asarray: cannot make an array of {type(obj).__name__}")
    _refuse_without_copy(copy, f"{type(obj).__name__} has no memory to borrow")
    if isinstance(obj, Sequence):
        return _from_sequence(obj if isinstance(obj, list | tuple) else list(obj), dtype, device)
    return ops.full((), obj, dtype, device)


def _converted(name: str, x: ArrayLike, dtype: DType, device: Device) -> Array:
    if type(x) in (bool, int, float, complex):
        own = others.promote_with_number(dtype, type(x)(0))  # type: ignore[call-arg]
    else:
        own = (x if isinstance(x, Array) else asarray(x, device="cpu")).dtype
    if not others.can_cast(own, dtype, "same_kind"):
        raise TypeError(f"{name}: dtype={dtype} cannot hold an operand of {own}; use astype")
    return asarray(x, dtype, device=None if isinstance(x, Array) else device)


def all_converted(
    name: str, operands: Sequence[ArrayLike], dtype: DTypeLike | None
) -> Sequence[ArrayLike]:
    """The operands as `dtype=` asks for them, on the device of the first array."""
    if dtype is None:
        return operands
    operands = list(operands)  # An iterator would lose what the search takes from it.
    device = next((x.device for x in operands if isinstance(x, Array)), _core.default_device())
    return [_converted(name, x, DType(dtype), device) for x in operands]


def as_index(entry: ArrayLike, device: Device) -> Array:
    """An entry of a subscript, or the positions given to a function, as an array."""
    if isinstance(entry, Array):
        return entry
    try:
        index = asarray(entry, device="cpu")
    except TypeError:
        raise IndexError(
            "an index must be an integer, a slice, ..., None, or an array of integers or bools, "
            f"not {type(entry).__name__}"
        ) from None
    if index.size == 0 and isinstance(entry, Sequence):
        return asarray(index, _dtypes.int32, device=device)
    if index.dtype.kind in "iu" and not _core.supports(device, index.dtype):
        # Whatever lies past 32 bits must stay out of range.
        return asarray(ops.clip(index, -(2**31), 2**31 - 1), _dtypes.int32, device=device)
    # Floats are refused later, as indices, and not for a dtype that the device lacks.
    return asarray(index, _dtypes.float32 if index.dtype.kind in "fc" else None, device=device)


def array(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = True,
    ndmin: int = 0,
) -> Array:
    """As asarray, but a copy by default, and with leading axes of length 1 up to ndmin."""
    x = asarray(obj, dtype, device=device, copy=copy)
    return x if x.ndim >= ndmin else ops.reshape(x, (1,) * (ndmin - x.ndim) + x.shape)


def frombuffer(
    buffer: SupportsBuffer,
    dtype: DTypeLike = float,
    count: int = -1,
    offset: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A vector of `count` elements copied from the raw bytes, starting `offset` bytes in."""
    data = memoryview(buffer).cast("B")
    if not 0 <= offset <= len(data):
        raise ValueError(f"frombuffer: offset {offset} is outside the {len(data)} bytes")
    end = None if count < 0 else offset + count * DType(dtype).itemsize
    return _core.from_bytes(data[offset:end], dtype, max(count, -1), device)


@shortcut
def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """x converted to the dtype. With copy=False it is x itself if nothing has to change.

    Complex to real drops the imaginary part. Float to integer truncates, and NaN gives 0.
    """
    x = x if isinstance(x, Array) else asarray(x)
    return asarray(x, DType(dtype), device=device, copy=copy or None)


def to_device(x: Array, device: DeviceLike, /, *, stream: None = None) -> Array:
    """The same values on a device; x itself if it is there already."""
    if stream is not None:
        raise ValueError("to_device: each device has one stream, so stream must be None")
    return asarray(x, device=Device(device))


def copy(x: ArrayLike, /, order: str = "C") -> Array:
    """An array that no write to x changes, and the other way round. `order` has no effect."""
    return asarray(x, copy=True)
