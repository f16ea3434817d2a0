"""Reductions and scans.

`where` picks the elements that count, and `initial` is one more element for each result.
"""

from collections.abc import Callable

from . import _core
from ._core import Array, ops
from ._elementwise import deliver_exactly
from ._importing import asarray
from ._shortcut import shortcut
from ._typing import ArrayLike, Axes, DTypeLike, Number


def _masked(x: ArrayLike, where: ArrayLike, identity: Number) -> ArrayLike:
    if where is True:
        return x
    x = asarray(x)
    return ops.masked_fill(x, _core.logical_not(asarray(where, device=x.device)), identity)


def _joined(
    combine: Callable[[Array, Array], Array], result: Array, initial: Number | None
) -> Array:
    if initial is None:
        return result
    return combine(result, asarray(initial, result.dtype, device=result.device))


@shortcut
def sum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum over the axes. Bools and integers sum to 64 bits by default."""
    result = ops.sum(_masked(x, where, 0), axis, dtype, keepdims)
    return deliver_exactly("sum", _joined(_core.add, result, initial), out)


@shortcut
def prod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product over the axes. Bools and integers give 64 bits by default."""
    result = ops.prod(_masked(x, where, 1), axis, dtype, keepdims)
    return deliver_exactly("prod", _joined(_core.multiply, result, initial), out)


def _extreme(
    name: str, x: ArrayLike, axis: Axes, keepdims: bool, initial: Number | None, where: ArrayLike
) -> Array:
    reduce, combine = (ops.max, _core.maximum) if name == "max" else (ops.min, _core.minimum)
    if initial is None:
        if where is not True:
            raise ValueError(f"{name}: where= needs initial=, since nothing may be left")
        return reduce(x, axis, keepdims)
    x = asarray(x)
    if x.size == 0:
        return ops.full(ops.any(x, axis, keepdims).shape, initial, x.dtype, x.device)
    result = reduce(_masked(x, where, initial), axis, keepdims)
    return _joined(combine, result, initial)


@shortcut
def max(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> Array:
    """The largest element over the axes, or NaN if any is."""
    return deliver_exactly("max", _extreme("max", x, axis, keepdims, initial, where), out)


@shortcut
def min(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: ArrayLike = True,
) -> Array:
    """The smallest element over the axes, or NaN if any is."""
    return deliver_exactly("min", _extreme("min", x, axis, keepdims, initial, where), out)


@shortcut
def any(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether any element over the axes is nonzero."""
    return deliver_exactly("any", ops.any(_masked(x, where, False), axis, keepdims), out)


@shortcut
def all(
    x: ArrayLike,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether every element over the axes is nonzero."""
    return deliver_exactly("all", ops.all(_masked(x, where, True), axis, keepdims), out)


@shortcut
def mean(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The mean over the axes. Bools and integers give a float."""
    return deliver_exactly("mean", ops.mean(x, axis, dtype, keepdims), out)


def nansum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """sum, leaving out NaN."""
    return deliver_exactly("nansum", ops.nansum(x, axis, dtype, keepdims), out)


def nanmean(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """mean, leaving out NaN."""
    return deliver_exactly("nanmean", ops.nanmean(x, axis, dtype, keepdims), out)


@shortcut
def logsumexp(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """log(sum(exp(x))) over the axes, without overflow."""
    return deliver_exactly("logsumexp", ops.logsumexp(x, axis, dtype, keepdims), out)


def nanmax(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """max, leaving out NaN."""
    return deliver_exactly("nanmax", ops.nanmax(x, axis, keepdims), out)


def nanmin(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """min, leaving out NaN."""
    return deliver_exactly("nanmin", ops.nanmin(x, axis, keepdims), out)


@shortcut
def argmax(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The position of the first largest element, or of the first NaN."""
    return deliver_exactly("argmax", ops.argmax(x, axis, keepdims), out)


@shortcut
def argmin(
    x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The position of the first smallest element, or of the first NaN."""
    return deliver_exactly("argmin", ops.argmin(x, axis, keepdims), out)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements over the axes are nonzero."""
    return ops.count_nonzero(x, axis, keepdims)


def _correction(name: str, ddof: float, correction: float) -> float:
    if ddof and correction:
        raise ValueError(f"{name}: ddof and correction are the same thing; give one")
    return ddof or correction


@shortcut
def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0.0,
) -> Array:
    """The variance over the axes. Its divisor is the count less `correction`, or `ddof`."""
    result = ops.var(x, axis, _correction("var", ddof, correction), dtype, keepdims)
    return deliver_exactly("var", result, out)


@shortcut
def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0.0,
) -> Array:
    """The square root of var."""
    result = ops.std(x, axis, _correction("std", ddof, correction), dtype, keepdims)
    return deliver_exactly("std", result, out)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """Running sums along an axis, which a vector may leave out. include_initial starts with 0."""
    result = ops.cumulative_sum(x, axis, dtype, include_initial)
    return deliver_exactly("cumulative_sum", result, out)


def cumsum(
    x: ArrayLike,
    /,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Running sums along an axis, or by default over the flattened array."""
    return cumulative_sum(
        ops.reshape(x, -1) if axis is None else x, axis=axis, dtype=dtype, out=out
    )


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """As cumulative_sum, but products. include_initial starts with 1."""
    result = ops.cumulative_prod(x, axis, dtype, include_initial)
    return deliver_exactly("cumulative_prod", result, out)


def cumprod(
    x: ArrayLike,
    /,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Running products along an axis, or by default over the flattened array."""
    return cumulative_prod(
        ops.reshape(x, -1) if axis is None else x, axis=axis, dtype=dtype, out=out
    )
