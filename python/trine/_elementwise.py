"""The elementwise functions that have parameters, and the options of those that have none."""

from collections.abc import Callable
from typing import Any, cast

from . import _core
from ._core import Array, groups, ops
from ._dtypes import DType
from ._importing import all_converted, asarray
from ._shortcut import shortcut
from ._typing import ArrayLike, DTypeLike

_PARTS = ("abs", "real", "imag", "angle")
# How the names of the functions that give bools begin.
_PREDICATES = ("is", "signbit", "logical_", "equal", "not_equal", "less", "greater")


def _target(out: Array | tuple[Array]) -> Array:
    """NumPy also takes a tuple of one."""
    target = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if not isinstance(target, Array):
        raise TypeError(f"expected a trine array to write to, not {type(target).__name__}")
    return target


def deliver(name: str, result: Array, out: Array | tuple[Array] | None) -> Array:
    """The result, or `out` once that holds it."""
    if out is None:
        return result
    return _core.store(name, _target(out), result)


def deliver_exactly(name: str, result: Array, out: Array | None) -> Array:
    """As deliver, but the result does not broadcast."""
    if out is not None and (shape := _target(out).shape) != result.shape:
        raise ValueError(f"{name}: the result has shape {result.shape}, but out has {shape}")
    return deliver(name, result, out)


def _compute(name: str, operands: list[Any], dtype: DTypeLike) -> Array:
    """As in NumPy, `dtype` is the result's, and also the operands' if they are of its kind."""
    function: Callable[..., Array] = getattr(_core, name)
    is_part = name in _PARTS and asarray(operands[0]).dtype.kind == "c"
    if name == "make_complex" or is_part:
        return cast(Array, all_converted(name, [function(*operands)], dtype)[0])
    if not name.startswith(_PREDICATES):
        kept = int(name == "where")  # The condition keeps its own dtype.
        operands = [*operands[:kept], *all_converted(name, operands[kept:], dtype)]
    result = function(*operands)
    if result.dtype != dtype:
        raise TypeError(f"{name}: cannot give {DType(dtype)}")
    return result


def _apply(
    name: str,
    operands: list[Any],
    out: Array | None = None,
    *,
    where: ArrayLike = True,
    dtype: DTypeLike | None = None,
) -> Array:
    exponent = operands[-1] if name == "pow" and where is not True else None
    if isinstance(exponent, Array) and exponent.dtype.kind == "i":
        operands = [operands[0], _core.where(where, exponent, 0)]  # A negative one would raise.
    result: Array
    result = getattr(_core, name)(*operands) if dtype is None else _compute(name, operands, dtype)
    if where is True:
        return deliver(name, result, out)
    if out is None:
        raise TypeError(f"{name}: where= needs out=, which gives the other elements")
    out = _target(out)
    whole = deliver(name, result, ops.empty(out.shape, out.dtype, out.device))
    return deliver(name, _core.where(where, whole, out), out)


def call_with_options(
    name: str, arity: int, arguments: list[Any], options: dict[str, Any]
) -> Array | tuple[Array, ...]:
    """What the native functions leave to Python: any call that is not just the operands."""
    if name == "where" and len(arguments) == 1 and not options:
        return groups.nonzero(arguments[0])
    if not arity <= len(arguments) <= arity + 1:
        raise TypeError(f"{name}: takes {arity} operands and perhaps out, not {len(arguments)}")
    if unknown := options.keys() - {"out", "where", "dtype"}:
        raise TypeError(f"{name}: has no argument {min(unknown)!r}")
    return _apply(name, arguments[:arity], *arguments[arity:], **options)


def round(x: ArrayLike, /, decimals: int = 0, out: Array | None = None) -> Array:
    """The nearest number with so many decimals; halves go to the even one."""
    return deliver("round", ops.round(x, decimals), out)


@shortcut
def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """minimum(maximum(x, min), max). None is no bound; a_min and a_max are the older names."""
    low, high = a_min if min is None else min, a_max if max is None else max
    return deliver("clip", ops.clip(x, low, high), out)


def masked_fill(x: ArrayLike, mask: ArrayLike, value: ArrayLike) -> Array:
    """x with the value, in x's dtype, wherever the mask is set. Both broadcast to x."""
    return ops.masked_fill(x, mask, value)


def leaky_relu(x: ArrayLike, /, negative_slope: float = 0.01) -> Array:
    """x where it is positive, otherwise negative_slope * x."""
    return ops.leaky_relu(x, negative_slope)


def elu(x: ArrayLike, /, alpha: float = 1.0) -> Array:
    """x where it is positive, otherwise alpha * expm1(x)."""
    return ops.elu(x, alpha)


def gelu(x: ArrayLike, /, approximate: str = "none") -> Array:
    """x times the normal distribution function of x, or with 'tanh' the usual approximation."""
    return ops.gelu(x, approximate)


def softplus(x: ArrayLike, /, beta: float = 1.0) -> Array:
    """log(1 + exp(beta * x)) / beta, without overflow."""
    return ops.softplus(x, beta)
