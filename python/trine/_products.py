"""Products of matrices and vectors."""

from collections.abc import Sequence
from typing import Literal, cast

from ._core import Array, ops
from ._elementwise import deliver_exactly
from ._importing import all_converted
from ._shortcut import shortcut
from ._typing import ArrayLike, DTypeLike, ShapeLike
from ._views import is_one_integer


@shortcut
def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """x1 @ x2: the matrix product over the last two axes. Earlier axes broadcast."""
    return deliver_exactly("matmul", ops.matmul(x1, x2), out)


def int8_matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix product of two int8 arrays, summed in and given as int32."""
    return ops.int8_matmul(x1, x2)


def scaled_matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    scale_a: ArrayLike,
    scale_b: ArrayLike,
    dtype: DTypeLike = "float32",
) -> Array:
    """scale_a * scale_b * (x1 @ x2) for 8-bit floats. The scales broadcast to the result."""
    return ops.scaled_matmul(x1, x2, scale_a, scale_b, dtype)


def semiring_matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    semiring: Literal["min_plus", "max_plus", "max_min", "min_max", "or_and", "plus_max"],
) -> Array:
    """The matrix product over a semiring, named for its sum and then its multiplication."""
    return ops.semiring_matmul(x1, x2, semiring)


def dot(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The sum of products over x1's last axis and x2's last but one (or only one)."""
    return deliver_exactly("dot", ops.dot(x1, x2), out)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[ShapeLike] = 2) -> Array:
    """The sum of products over x1's last and x2's first so many axes, or over two lists of axes."""
    if is_one_integer(axes):
        return ops.tensordot(x1, x2, axes)
    pair = list(cast("Sequence[ShapeLike]", axes))
    if len(pair) != 2:
        raise ValueError(f"tensordot: axes must be a number or two lists, not {axes}")
    return ops.tensordot_over(x1, x2, *pair)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, *, axis: int = -1) -> Array:
    """sum(conj(x1) * x2) along an axis. Other axes broadcast."""
    return deliver_exactly("vecdot", ops.vecdot(x1, x2, axis), out)


def outer(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The matrix of products of the two flattened arrays."""
    return deliver_exactly("outer", ops.outer(x1, x2), out)


def kron(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The Kronecker product: a copy of x2, scaled, in the place of each element of x1."""
    return ops.kron(x1, x2)


def khatri_rao(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The Kronecker products of matching columns: (m, k) and (n, k) give (m * n, k)."""
    return ops.khatri_rao(x1, x2)


def einsum(
    subscripts: str,
    /,
    *operands: ArrayLike,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    optimize: object = True,
) -> Array:
    """Einstein summation, as in einsum("bij,bjk->bik", a, b). The result is never a view.

    Operands are always contracted in the cheapest order, so `optimize` has no effect.
    """
    result = ops.einsum(subscripts, all_converted("einsum", operands, dtype))
    return deliver_exactly("einsum", result, out)
