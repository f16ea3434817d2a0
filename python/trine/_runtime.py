"""Devices, evaluation, settings and counters."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from . import _core
from ._core import Array, AsyncRead, Device, Event
from ._shortcut import shortcut
from ._trees import branches
from ._typing import ArrayLike, DeviceLike, DTypeLike


class DeviceProperties(NamedTuple):
    name: str  # The hardware.
    description: str  # The driver, instruction set or libraries in use.
    memory_bytes: int  # 0 where the driver does not tell.
    is_gpu: bool  # False for the CPU and for software WebGPU adapters.
    has_float64: bool
    has_int64: bool


def _arrays_in(items: Iterable[object], is_nested: bool = False) -> Iterator[Array]:
    """As for grad, a structure may also hold strings and functions."""
    for item in items:
        if isinstance(item, Array):
            yield item
        elif isinstance(item, list | tuple | Mapping):
            yield from _arrays_in(item.values() if isinstance(item, Mapping) else item, True)
        elif (parts := branches(item)) is not None:
            yield from _arrays_in((part for _, part in parts), True)
        elif is_nested and (isinstance(item, str) or callable(item)):
            continue
        elif not isinstance(item, int | float | complex | None):
            raise TypeError(
                "expected arrays, alone or in tuples, lists, dicts and dataclasses, not "
                f"{type(item).__name__}"
            )


@shortcut
def eval(*arrays: object) -> None:
    """Computes the arrays, which may be in tuples, lists, dicts and dataclasses, in shared kernels.

    On a GPU this starts the work and does not wait for it.
    """
    _core.eval(*_arrays_in(arrays))


def explain(*arrays: object) -> str:
    """The kernels that eval would run now: what each holds, why it ends there, and its source."""
    return _core.explain(list(_arrays_in(arrays)))


@shortcut
def synchronize(device: DeviceLike | None = None) -> None:
    """Waits for the work started on a device, or on all, and raises any error that it found."""
    _core.synchronize(device)


def record_event(device: DeviceLike | None = None) -> Event:
    """Marks the work that eval has started on a device so far, by default on the default one."""
    return _core.record_event(device)


def read_async(x: ArrayLike, /) -> AsyncRead:
    """Starts to compute x and to copy it to the host. The values are those that x has now."""
    return _core.read_async(x)


def stats() -> dict[str, int]:
    """Totals since the program began; subtract two to see a region.

    The keys are launches, compiles, disk_cache_hits, bytes_allocated, transfers_to_host,
    transfers_from_host, and the sum of those two, host_transfers.
    """
    return _core.stats()


def devices() -> tuple[Device, ...]:
    """Every usable device, the CPU first."""
    return _core.devices()


def properties(device: DeviceLike) -> DeviceProperties:
    """What a device is. Raises DeviceError, with the reason, if the machine lacks it."""
    return DeviceProperties(*_core.properties(device))


def memory_stats(device: DeviceLike) -> dict[str, int | None]:
    """A device's bytes_in_use, bytes_cached, peak_bytes_in_use and limit."""
    names = ("bytes_in_use", "bytes_cached", "peak_bytes_in_use", "limit")
    return dict(zip(names, _core.memory_stats(device), strict=True))


def supports(device: DeviceLike, dtype: DTypeLike) -> bool:
    """Whether the device can hold arrays of the dtype."""
    return _core.supports(device, dtype)


def best_device() -> Device:
    """A CUDA device if there is one, else a hardware WebGPU adapter, else the CPU."""
    return _core.best_device()


def default_device() -> Device:
    """Where new arrays go unless told otherwise: TRINE_DEVICE, or the CPU."""
    return _core.default_device()


def set_default_device(device: DeviceLike) -> None:
    """Makes new arrays go to the device, in all threads."""
    _core.set_default_device(device)


def reset_peak_memory(device: DeviceLike) -> None:
    """Makes the peak equal to what is in use now."""
    _core.reset_peak_memory(device)


def set_memory_limit(device: DeviceLike, limit: int | None) -> None:
    """Bounds the bytes in use and cached, past which MemoryError is raised. None lifts it."""
    _core.set_memory_limit(device, limit)


def release_cached_memory(device: DeviceLike | None = None) -> None:
    """Gives cached memory back to the system, for one device or for all."""
    _core.release_cached_memory(device)


def thread_count() -> int:
    """The threads that CPU kernels use: TRINE_THREADS, or the cores. Results do not vary."""
    return _core.thread_count()


def set_thread_count(count: int) -> None:
    """Sets thread_count, from 1 to 1024."""
    _core.set_thread_count(count)


def fusion_enabled() -> bool:
    """True unless TRINE_FUSION=off. If not, each operation runs as it is called."""
    return _core.fusion_enabled()


def set_fusion_enabled(enabled: bool) -> None:
    """Sets fusion_enabled."""
    _core.set_fusion_enabled(enabled)


def vendor_routines_enabled() -> bool:
    """True unless TRINE_VENDOR=off. If not, CUDA runs trine's portable kernels."""
    return _core.vendor_routines_enabled()


def set_vendor_routines_enabled(enabled: bool) -> None:
    """Sets vendor_routines_enabled."""
    _core.set_vendor_routines_enabled(enabled)


def tf32_enabled() -> bool:
    """Whether a vendor's float32 matmul may round its inputs to 10 fraction bits."""
    return _core.tf32_enabled()


def set_tf32_enabled(enabled: bool) -> None:
    """Sets tf32_enabled, which is off by default."""
    _core.set_tf32_enabled(enabled)
