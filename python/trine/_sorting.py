"""Order and sets. NaN sorts last, in either direction."""

from typing import Any, NamedTuple

from . import _core
from ._core import Array, groups, ops
from ._typing import ArrayLike


class TopKResult(NamedTuple):
    values: Array
    indices: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


def _is_stable(kind: str | None, stable: bool | None) -> bool:
    if kind not in (None, "quicksort", "heapsort", "mergesort", "stable"):
        raise ValueError(f"sort: there is no kind {kind!r}")
    return bool(stable) if kind is None else kind in ("mergesort", "stable")


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """x sorted along an axis, or with axis=None flattened and sorted. stable=False is faster."""
    return ops.sort(x, axis, descending, _is_stable(kind, stable))


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The positions along the axis that sort x. If stable, equal elements keep their order."""
    return ops.argsort(x, axis, descending, _is_stable(kind, stable))


def topk(x: ArrayLike, /, k: int, axis: int = -1, *, largest: bool = True) -> TopKResult:
    """The k largest (or smallest) entries along an axis, the most extreme first."""
    return TopKResult(*groups.topk(x, k, axis, largest))


def searchsorted(
    x1: ArrayLike, x2: ArrayLike, /, side: str = "left", sorter: ArrayLike | None = None
) -> Array:
    """For each value of x2, the position at which inserting it keeps the vector x1 sorted."""
    return ops.searchsorted(x1, x2, side, sorter)


def isin(
    x1: ArrayLike, x2: ArrayLike, /, assume_unique: bool = False, invert: bool = False
) -> Array:
    """Whether each element of x1 is among those of x2. assume_unique has no effect."""
    return ops.isin(x1, x2, invert)


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct values in rising order. Each NaN is distinct."""
    return ops.unique_values(x)


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """unique_values, and how often each occurs."""
    return UniqueCountsResult(*groups.unique_counts(x))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """unique_values, and where each element of x is among them."""
    return UniqueInverseResult(*groups.unique_inverse(x))


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """unique_values, the first position of each, where each element is among them, and counts."""
    return UniqueAllResult(*groups.unique_all(x))


def _with_one_nan(found: UniqueAllResult) -> UniqueAllResult:
    nans = int(ops.count_nonzero(_core.isnan(found.values), None, False))
    if nans <= 1:
        return found
    kept = found.values.size - nans + 1
    counts = found.counts[:kept].copy()
    counts[-1] = nans
    inverse = _core.minimum(found.inverse_indices, kept - 1)
    return UniqueAllResult(found.values[:kept], found.indices[:kept], inverse, counts)


def unique(
    x: ArrayLike,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Any:  # noqa: ANN401
    """The distinct values in rising order, in a tuple with the parts of unique_all if asked."""
    wanted = (True, return_index, return_inverse, return_counts)
    if not any(wanted[1:]):
        return ops.unique(x) if equal_nan else ops.unique_values(x)
    found = _with_one_nan(unique_all(x)) if equal_nan else unique_all(x)
    return tuple(part for part, is_wanted in zip(found, wanted, strict=True) if is_wanted)
