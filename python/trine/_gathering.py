"""Reading and writing at positions that arrays give.

Negative positions count from the end. One out of range raises IndexError: on the CPU at once, on a
GPU by the next read.
"""

from ._core import Array, groups, ops, others
from ._elementwise import deliver_exactly
from ._importing import as_index, asarray
from ._typing import ArrayLike


def _positions(name: str, indices: ArrayLike, x: Array, axis: int | None, mode: str) -> Array:
    positions = as_index(indices, x.device)
    if mode == "raise":
        return positions
    if mode not in ("wrap", "clip"):
        raise ValueError(f"{name}: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    extent = x.size if axis is None or x.ndim == 0 else ops.moveaxis(x, axis, 0).shape[0]
    # In the widest dtype, since the extent may not fit that of the positions.
    positions = ops.sum(positions, (), None, False)
    return positions % extent if mode == "wrap" else ops.clip(positions, 0, extent - 1)


def take(
    x: ArrayLike,
    /,
    indices: ArrayLike,
    axis: int | None = None,
    out: Array | None = None,
    mode: str = "raise",
) -> Array:
    """The entries at the indices along an axis, or by default of the flattened array.

    An index out of range may also 'wrap' around or 'clip' to the ends.
    """
    x = asarray(x)
    return deliver_exactly(
        "take", ops.take(x, _positions("take", indices, x, axis, mode), axis), out
    )


def put(x: Array, /, indices: ArrayLike, values: ArrayLike, mode: str = "raise") -> None:
    """Writes the flattened values, repeated as needed, at row-major positions of x."""
    others.put(x, values, _positions("put", indices, asarray(x), None, mode))


def take_along_axis(x: ArrayLike, /, indices: ArrayLike, axis: int | None = -1) -> Array:
    """x's entries at the indices along an axis. The other axes broadcast."""
    x = asarray(x)
    return ops.take_along_axis(x, as_index(indices, x.device), axis)


def put_along_axis(x: Array, /, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes where take_along_axis reads. Where positions repeat, the last value stays."""
    others.put_along_axis(x, values, as_index(indices, asarray(x).device), axis)


def gather_nd(x: ArrayLike, /, indices: ArrayLike) -> Array:
    """The entries of x whose leading indices are listed along the last axis of `indices`."""
    x = asarray(x)
    return ops.gather_nd(x, as_index(indices, x.device))


def embedding(indices: ArrayLike, /, weight: ArrayLike) -> Array:
    """The rows of a matrix at the indices."""
    weight = asarray(weight)
    return ops.embedding(as_index(indices, weight.device), weight)


def scatter_reduce(
    x: ArrayLike,
    /,
    axis: int,
    indices: ArrayLike,
    values: ArrayLike,
    reduce: str,
    *,
    include_self: bool = True,
) -> Array:
    """x with each value combined into the entry that its index names along the axis.

    `reduce` is 'sum', 'mean', 'max', 'min' or 'prod'. Without include_self, an entry that gets
    any value forgets its own. The result is the same from run to run.
    """
    x = asarray(x)
    reduce = {"amax": "max", "amin": "min"}.get(reduce, reduce)
    return ops.scatter_reduce(x, axis, as_index(indices, x.device), values, reduce, include_self)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each number from 0 to the largest occurs, or the sum of its weights."""
    if isinstance(x, list | tuple) and not x:
        x = asarray(x, "int32", device=weights.device if isinstance(weights, Array) else None)
    return ops.bincount(x, weights, minlength)


def masked_select(x: ArrayLike, /, mask: ArrayLike) -> Array:
    """The elements where the mask, which broadcasts to x, is set."""
    return ops.masked_select(x, mask)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """For each axis, the indices of the nonzero elements in row-major order."""
    return groups.nonzero(x)


def flatnonzero(x: ArrayLike, /) -> Array:
    """The row-major positions of the nonzero elements."""
    return groups.nonzero(ops.reshape(x, -1))[0]


def argwhere(x: ArrayLike, /) -> Array:
    """The indices of the nonzero elements, one row for each."""
    return ops.argwhere(x)
