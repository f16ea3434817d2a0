"""Approximate equality, NaN handling, and calculus on sampled values."""

from typing import Any

from ._core import Array, groups, ops, others
from ._elementwise import deliver
from ._typing import ArrayLike, Axes


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """abs(a - b) <= atol + rtol * abs(b). An infinity is close only to itself."""
    return ops.isclose(a, b, rtol, atol, equal_nan)


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether isclose holds everywhere."""
    return bool(others.allclose(a, b, rtol, atol, equal_nan))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal."""
    return bool(others.array_equal(a1, a2, equal_nan))


def nan_to_num(
    x: ArrayLike,
    /,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """x with NaN replaced, and the infinities, by default by the dtype's extremes.

    With copy=False, an array is changed in place.
    """
    out = x if isinstance(x, Array) and not copy else None
    return deliver("nan_to_num", ops.nan_to_num(x, nan, posinf, neginf), out)


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The n-th differences along an axis, after joining `prepend` and `append` to x."""
    return ops.diff(x, n, axis, prepend, append)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: complex | None = None,
    right: complex | None = None,
    period: float | None = None,
) -> Array:
    """The piecewise linear function through the points (xp, fp), at x. xp must not decrease."""
    return ops.interp(x, xp, fp, left, right, period)


def gradient(f: ArrayLike, /, *spacing: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:  # noqa: ANN401
    """The derivative along each axis by central differences: a tuple, or for one axis an array.

    A spacing is the distance between samples, or a vector of their positions.
    """
    slopes = groups.gradient(f, axis, spacing, edge_order)
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: float = 1.0, axis: int = -1) -> Array:
    """The integral along an axis by the trapezoidal rule, over the positions x or steps of dx."""
    return ops.trapezoid(y, x, dx, axis)


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    """The convolution of two vectors: 'full', the middle of it ('same'), or the 'valid' part."""
    return ops.convolve(a, v, mode)
