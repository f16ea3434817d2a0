"""The Array API standard's inspection namespace."""

from . import _core, _dtypes
from ._core import Device, ops
from ._dtypes import DType
from ._promotion import isdtype
from ._typing import DeviceLike

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_STANDARD_DTYPES = [d for d in _dtypes.ALL if d.kind != "f" or d.itemsize >= 4]


class __array_namespace_info__:
    """What trine can do, on which devices and in which dtypes."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features of the standard."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _core.max_ndim,
        }

    def default_device(self) -> Device:
        """Where new arrays go unless told otherwise."""
        return _core.default_device()

    def devices(self) -> tuple[Device, ...]:
        """Every usable device, the CPU first."""
        return _core.devices()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtype that each kind of Python number gets on a device, and that of indices."""
        numbers = {"real floating": 0.0, "complex floating": 0j, "integral": 0, "indexing": 0}
        return {kind: ops.full(0, zero, None, device).dtype for kind, zero in numbers.items()}

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes that a device has, by name. trine's narrow floats are left out."""
        return {
            dtype.name: dtype
            for dtype in _STANDARD_DTYPES
            if _core.supports(device or _core.default_device(), dtype)
            and (kind is None or isdtype(dtype, kind))
        }
