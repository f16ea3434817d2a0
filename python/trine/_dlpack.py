"""Sharing memory with other array libraries through DLPack."""

from enum import IntEnum
from typing import Any, Protocol

from . import _core
from ._core import Array, Device
from ._importing import asarray
from ._typing import DeviceLike


class DeviceType(IntEnum):
    """DLPack's codes for trine's kinds of device."""

    cpu = 1
    cuda = 2
    extension = 12  # Any kind that a back end has registered.
    webgpu = 15


_CUDA_HOST = 3
_CUDA_MANAGED = 13
_LEGACY_DEFAULT_STREAM = 1
_NO_ORDERING = -1


class SupportsDLPack(Protocol):
    def __dlpack__(self, /, *args: Any, **kwargs: Any) -> object: ...  # noqa: ANN401
    def __dlpack_device__(self, /) -> tuple[int, int]: ...


def dlpack_device(x: Array, /) -> tuple[DeviceType, int]:
    """DLPack's code for the device's kind, and the device's index."""
    return DeviceType.__members__.get(x.device.kind, DeviceType.extension), x.device.index


def _stream_to_order(device: Device, stream: int | None) -> int | None:
    if device.kind != "cuda":
        if stream not in {None, _NO_ORDERING}:
            raise ValueError(f"__dlpack__: {device} has no streams, so stream must be None")
        return None
    if stream is not None and stream < 1 and stream != _NO_ORDERING:
        raise ValueError(f"__dlpack__: {stream} is not a stream; the default one is 1")
    return None if stream == _NO_ORDERING else stream or _LEGACY_DEFAULT_STREAM


def dlpack(
    x: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:  # noqa: ANN401
    """A capsule of the array's memory, or with copy=True of a copy.

    Writes pass both ways while the consumer keeps it. Results are lazy, so call eval on them
    before the consumer writes.
    """
    kind, index = dl_device or dlpack_device(x)
    if kind not in {DeviceType.cpu, DeviceType.cuda}:
        raise BufferError("only CPU and CUDA memory can be shared; ask for it on the CPU")
    device = Device("cpu" if kind == DeviceType.cpu else f"cuda:{index}")
    is_copy = bool(copy) or device != x.device
    if copy is False and is_copy:
        raise BufferError(f"an array on {x.device} reaches {device} only as a copy")
    is_versioned = max_version is not None and max_version[0] >= 1
    if not (is_versioned or is_copy or x._is_writable):
        raise BufferError("a consumer older than DLPack 1.0 cannot take a read-only array; copy it")
    ordered = _stream_to_order(device, stream)
    return _core.export_capsule(asarray(x, device=device), ordered, is_versioned, is_copy)


def _request(x: SupportsDLPack, device: Device | None, copy: bool | None) -> object:
    """The producer's capsule. Memory that trine cannot address must come through the CPU."""
    kind, index = x.__dlpack_device__()
    is_cuda = kind in {DeviceType.cuda, _CUDA_MANAGED}
    if not is_cuda and kind not in {DeviceType.cpu, _CUDA_HOST}:
        if device is None:
            raise BufferError(f"from_dlpack: device type {kind} is not trine's; give device=")
        return x.__dlpack__(max_version=(1, 1), dl_device=(DeviceType.cpu, 0), copy=copy)
    stream = _core.cuda_stream(Device(f"cuda:{index}")) if is_cuda else None
    try:
        # A copy that is wanted is made afterwards, but one that is forbidden must not be made here.
        return x.__dlpack__(stream=stream, max_version=(1, 1), copy=None if copy else copy)
    except TypeError:  # The producer is older than DLPack 1.0.
        return x.__dlpack__(stream=stream)


def from_dlpack(
    x: SupportsDLPack, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An array over another library's CPU or CUDA memory, with no copy unless one is asked for.

    Writes pass both ways. Results are lazy, so call eval on them before the other library writes.
    """
    if isinstance(x, Array):
        return asarray(x[...], device=device, copy=copy)
    device = None if device is None else Device(device)
    return asarray(_core.import_capsule(_request(x, device, copy)), device=device, copy=copy)
