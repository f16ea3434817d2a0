"""Functions whose results are views: a write to one is a write to its base."""

from collections.abc import Sequence
from functools import reduce
from typing import cast

from ._core import Array, groups, ops, others
from ._importing import asarray
from ._shortcut import shortcut
from ._typing import ArrayLike, Axes, ShapeLike


class _NewAxisError(ValueError, IndexError):
    """A bad axis is a ValueError elsewhere, but the standard has expand_dims raise IndexError."""


def is_one_integer(given: object) -> bool:
    """Whether an argument that may be an integer, or a sequence or array of them, is the first."""
    return not isinstance(given, Sequence) and getattr(given, "ndim", 0) == 0


def _resolved(order: str, x: ArrayLike) -> str:
    if order != "A":
        return order
    flags = asarray(x).flags
    return "F" if flags.f_contiguous and not flags.c_contiguous else "C"


@shortcut
def reshape(
    x: ArrayLike, /, shape: ShapeLike, order: str = "C", *, copy: bool | None = None
) -> Array:
    """The same elements under a new shape, of which one extent may be -1.

    It is a view where strides can express it, and otherwise a copy; `copy` insists on one of them.
    Elements are taken in row-major order, or with order='F' in column-major order.
    """
    order = _resolved(order, x)
    if order == "F":
        extents = cast("Sequence[int]", (shape,) if is_one_integer(shape) else shape)
        return permute_dims(reshape(permute_dims(x), extents[::-1], copy=copy))
    if order != "C":
        raise ValueError(f"reshape: order must be 'C', 'F' or 'A', not {order!r}")
    result = ops.reshape(x, shape)
    if result.base is None and copy is False and result.size > 0:
        raise ValueError(f"reshape: copy=False is impossible, as no view has shape {result.shape}")
    return result._copy() if copy else result


def ravel(x: ArrayLike, /, order: str = "C") -> Array:
    """The elements along one axis: a view if they are contiguous, and otherwise a copy.

    `order` is as for reshape, or 'K' for the order in memory.
    """
    x = asarray(x)
    if order == "K":
        strides = x.strides
        return ravel(permute_dims(x, sorted(range(x.ndim), key=lambda axis: -abs(strides[axis]))))
    if _resolved(order, x) == "F":
        return ravel(permute_dims(x))
    return reshape(ops.contiguous(x), -1, order)


def ascontiguousarray(x: ArrayLike, /) -> Array:
    """A view of x if its elements lie side by side in row-major order, and otherwise a copy."""
    return ops.contiguous(atleast_1d(x))


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """x without the given axes, which must have length 1, or by default without all that have."""
    return ops.squeeze(x, axis)


def expand_dims(x: ArrayLike, /, axis: ShapeLike = 0) -> Array:
    """x with axes of length 1 at the given positions of the result."""
    try:
        return ops.expand_dims(x, axis)
    except ValueError as error:
        raise _NewAxisError(*error.args) from None


def atleast_1d(x: ArrayLike, /) -> Array:
    """x, with one axis if it has none."""
    x = asarray(x)
    return x if x.ndim >= 1 else x[None]


def atleast_2d(x: ArrayLike, /) -> Array:
    """x, with leading axes of length 1 if it has under two."""
    x = atleast_1d(x)
    return x if x.ndim >= 2 else x[None]


@shortcut
def permute_dims(x: ArrayLike, /, axes: Axes = None) -> Array:
    """Axis i of the result is axis axes[i] of x. By default the axes are reversed."""
    return ops.permute_dims(x, axes)


def swapaxes(x: ArrayLike, /, axis1: int, axis2: int) -> Array:
    """x with two axes swapped."""
    return ops.swapaxes(x, axis1, axis2)


def moveaxis(x: ArrayLike, /, source: ShapeLike, destination: ShapeLike) -> Array:
    """x with each source axis at its destination. The others keep their order."""
    return ops.moveaxis(x, source, destination)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """x with its last two axes swapped."""
    return ops.matrix_transpose(x)


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """x in reverse along the given axes, or along all."""
    return ops.flip(x, axis)


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape that they all broadcast to."""
    return reduce(others.broadcast_shapes, shapes, ())


def broadcast_to(x: ArrayLike, /, shape: ShapeLike) -> Array:
    """A read-only view of x, repeated to fill the shape."""
    return ops.broadcast_to(x, shape)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """The arrays in the shape that they all broadcast to. Those that grow are read-only."""
    given = [asarray(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in given))
    return tuple(x if x.shape == shape else ops.broadcast_to(x, shape) for x in given)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view in which the two axes give way to a last one along their diagonal."""
    return ops.diagonal(x, offset, axis1, axis2)


def sliding_window_view(x: ArrayLike, /, window_shape: ShapeLike, axis: Axes = None) -> Array:
    """A read-only view of every window along the axes. The windows' own axes come last."""
    return ops.sliding_window_view(x, window_shape, axis)


def as_strided(x: ArrayLike, /, shape: ShapeLike, strides: Sequence[int], offset: int = 0) -> Array:
    """A view with any strides over x's elements in row-major order, which it must not leave.

    As in NumPy, the strides count bytes, and so does the offset.
    """
    x = asarray(x)
    if any(step % x.itemsize for step in (offset, *strides)):
        raise ValueError(f"as_strided: strides and offset must be multiples of {x.itemsize} bytes")
    steps = [step // x.itemsize for step in strides]
    return ops.as_strided(x, shape, steps, offset // x.itemsize)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """One view for each index along the axis, which is dropped."""
    return groups.unstack(x, axis)


def split(x: ArrayLike, /, indices_or_sections: ShapeLike, axis: int = 0) -> list[Array]:
    """Views of so many equal pieces, or of the pieces between the listed positions."""
    return list(groups.split(x, indices_or_sections, is_one_integer(indices_or_sections), axis))


def array_split(x: ArrayLike, /, indices_or_sections: ShapeLike, axis: int = 0) -> list[Array]:
    """As split, but the first pieces may be one longer than the rest."""
    return list(
        groups.array_split(x, indices_or_sections, is_one_integer(indices_or_sections), axis)
    )


def shares_memory(a: Array, b: Array, /) -> bool:
    """Whether a write to one could change the other."""
    return bool(others.shares_memory(a, b))
