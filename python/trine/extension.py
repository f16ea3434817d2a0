"""Replacing built-in routines, and loading back ends.

Each class but `Replacement` is one call of a routine, after the operation has checked, promoted and
laid out its arguments. Its docstring tells what to return: arrays, or what `asarray` takes, in
the dtype of the call's first array unless it says otherwise. Indices have any integer dtype, and a
result that the call does not want may be None.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from . import _core
from ._core import Array, Device
from ._importing import asarray
from ._typing import DeviceLike

__all__ = [
    "Cholesky",
    "Convolution",
    "Eigh",
    "Fft",
    "LuFactor",
    "Matmul",
    "Qr",
    "Replacement",
    "Scan",
    "SolveTriangular",
    "Sort",
    "SparseMatmul",
    "Svd",
    "TopK",
    "load_backend",
    "replace_routine",
]


@dataclass(frozen=True, eq=False)
class Matmul:
    """Return the product of (batch..., m, k) and (batch..., k, n)."""

    a: Array
    b: Array


@dataclass(frozen=True, eq=False)
class Scan:
    """Return the running sums, or products, along axis 1 of (outer, length, inner)."""

    x: Array
    product: bool


@dataclass(frozen=True, eq=False)
class Sort:
    """Return (values, indices): each row of (rows, length) in order, as `sort` and `argsort` do."""

    x: Array
    descending: bool
    stable: bool
    wants_values: bool
    wants_indices: bool


@dataclass(frozen=True, eq=False)
class TopK:
    """Return (values, indices): the k most extreme entries of each row, as `topk` does."""

    x: Array
    k: int
    largest: bool


@dataclass(frozen=True, eq=False)
class Fft:
    """Return `scale` times the unscaled transform along the axes, in x's precision.

    `real_length` is 0 if x and the result are complex. Otherwise a forward transform's x, or an
    inverse one's result, is real and that long on the last of `axes`, as for rfftn and irfftn.
    """

    x: Array
    axes: tuple[int, ...]
    inverse: bool
    scale: float
    real_length: int


@dataclass(frozen=True, eq=False)
class Convolution:
    """Return (batch, filters, *output_size), as `nn.conv2d` does with no bias.

    `padding` counts the zeros before the input. As many follow it as `output_size` needs.
    """

    input: Array
    weight: Array
    stride: tuple[int, int]
    padding: tuple[int, int]
    dilation: tuple[int, int]
    groups: int
    output_size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class LuFactor:
    """Return (lu, pivots) for (batch, m, n), as `linalg.lu_factor` does."""

    a: Array


@dataclass(frozen=True, eq=False)
class Cholesky:
    """Return L for (batch, n, n), from the lower triangle. A diagonal element that is NaN or not
    positive means failure."""

    a: Array


@dataclass(frozen=True, eq=False)
class SolveTriangular:
    """Return x with a x = b, for (batch, n, n) and (batch, n, r), from one triangle of a."""

    a: Array
    b: Array
    lower: bool
    unit_diagonal: bool


@dataclass(frozen=True, eq=False)
class Qr:
    """Return (q, r) for (batch, m, n). r is the reduced one, with a real diagonal. `q_columns` is 0
    if q is not wanted."""

    a: Array
    q_columns: int


@dataclass(frozen=True, eq=False)
class Svd:
    """Return the reduced (u, s, vh) for (batch, m, n), with m >= n. s is real, and NaN there means
    failure."""

    a: Array
    wants_vectors: bool


@dataclass(frozen=True, eq=False)
class Eigh:
    """Return (eigenvalues, eigenvectors) for (batch, n, n), from the lower triangle. The first are
    real, and NaN there means failure."""

    a: Array
    wants_vectors: bool


@dataclass(frozen=True, eq=False)
class SparseMatmul:
    """Return the product of a matrix of compressed rows and (columns, width)."""

    data: Array
    indices: Array
    indptr: Array
    dense: Array


# How many results each has.
_ROUTINES: dict[type, int] = {
    **dict.fromkeys((Matmul, Scan, Fft, Convolution, Cholesky, SolveTriangular, SparseMatmul), 1),
    **dict.fromkeys((Sort, TopK, LuFactor, Qr, Eigh), 2),
    Svd: 3,
}
_Call = TypeVar("_Call")


class Replacement:
    """Names a replacement, which does not end with it, but does with a `with` block."""

    def __init__(self, remove: Callable[[], None]) -> None:
        self._remove = remove

    def remove(self) -> None:
        """No later call is offered to the function."""
        self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def replace_routine(
    routine: type[_Call],
    device: DeviceLike,
    function: Callable[[_Call], object],
    /,
    *,
    is_capturable: bool = False,
) -> Replacement:
    """Offers `function` each call of a routine, such as `Matmul`, on the device, from any thread.

    It returns the result, or None to leave the call to earlier replacements and the built-in
    routine. Its own calls are not offered to it, and what it raises reaches the caller.

    `is_capturable` promises that it only does what a captured function may, chooses by no array's
    values, and keeps no array of the call. A recording then replays its work. Otherwise a captured
    function that reaches it is run in full on every call.
    """
    if not isinstance(routine, type) or routine not in _ROUTINES:
        names = ", ".join(sorted(each.__name__ for each in _ROUTINES))
        raise TypeError(f"replace_routine: give one of the classes {names}, not {routine!r}")
    if not callable(function):
        raise TypeError(f"replace_routine: expected a function, not {type(function).__name__}")
    place, count = Device(device), _ROUTINES[routine]

    def offer(*members: object) -> list[Array | None] | None:
        result = function(routine(*members))
        if result is None:
            return None
        parts = (result,) if count == 1 else result
        if not isinstance(parts, tuple | list) or len(parts) != count:
            raise TypeError(
                f"replace_routine: the replacement of {routine.__name__} must return None or a "
                f"tuple of {count} arrays"
            )
        return [
            part if part is None or isinstance(part, Array) else asarray(part, device=place)
            for part in parts
        ]

    return Replacement(getattr(_core.extension, routine.__name__)(place, offer, is_capturable))


def load_backend(path: str | os.PathLike[str], /) -> None:
    """Opens a C++ library and calls its trine_register_backend, once. The devices that it registers
    can then be named like any other. A bare name is first looked for in the current folder. Raises
    DeviceError if it is no such library, or was built against another version of trine."""
    _core.extension.load_backend(os.fsencode(path))
