"""Small inputs on which other array libraries have given wrong answers. Run by check_cases.py.

Each function takes an Array API namespace and a device and returns (result, expected). Where the
standard leaves the answer open, the expected value is NumPy's.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from typing import Any

    from numpy.typing import ArrayLike, NDArray

    Namespace = Any
    Array = Any
    Outcome = tuple[Array, Any]

NAN = float("nan")
INF = float("inf")
I32_MIN = -(2**31)
I32_MAX = 2**31 - 1


def _f32(xp: Namespace, device: str, v: ArrayLike) -> Array:
    return xp.asarray(np.asarray(v, dtype=np.float32), dtype=xp.float32, device=device)


def _i32(xp: Namespace, device: str, v: ArrayLike) -> Array:
    return xp.asarray(np.asarray(v, dtype=np.int32), dtype=xp.int32, device=device)


def _c64(xp: Namespace, device: str, v: ArrayLike) -> Array:
    return xp.asarray(np.asarray(v, dtype=np.complex64), dtype=xp.complex64, device=device)


def _ints(shape: int | tuple[int, ...], seed: int, bound: int = 4) -> NDArray[np.float64]:
    """Small whole numbers as float64: their sums and products are exact in float32."""
    return np.random.RandomState(seed).randint(-bound, bound + 1, size=shape).astype(np.float64)


def pow_negative_base(xp: Namespace, device: str) -> Outcome:
    """A negative base keeps its sign rule for whole exponents and gives NaN for other ones."""
    x = _f32(xp, device, [-2.0, -3.0, -0.5, -9.0, -7.0])
    p = _f32(xp, device, [2.0, 3.0, -3.0, 0.5, 0.0])
    return xp.concat([xp.pow(x, p), xp.pow(x, 2.0)]), [4, -27, -8, NAN, 1, 4, 9, 0.25, 81, 49]


def pow_special_values(xp: Namespace, device: str) -> Outcome:
    """Anything to the power 0 is 1, and 1 to any power is 1, NaN included."""
    x = _f32(xp, device, [NAN, 0.0, 1.0, 0.0, 0.0, -INF])
    p = _f32(xp, device, [0.0, 0.0, NAN, 3.0, -2.0, 3.0])
    return xp.pow(x, p), [1, 1, 1, 0, INF, -INF]


def gelu_chain_large_inputs(xp: Namespace, device: str) -> Outcome:
    """The tanh form of GELU, written as a fusable chain, stays finite in both tails."""
    v = np.array([-300.0, -16.0, -1.0, 0.5, 12.0, 300.0])
    x = _f32(xp, device, v)
    y = 0.5 * x * (1.0 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
    return y, 0.5 * v * (1 + np.tanh(0.7978845608 * (v + 0.044715 * v**3)))


def log1p_expm1_near_zero(xp: Namespace, device: str) -> Outcome:
    """log1p(x)/x and expm1(x)/x are about 1 for tiny x."""
    v = np.array([2.0**-30, -(2.0**-40), 3e-7, -7e-6])
    x = _f32(xp, device, v)
    return xp.stack([xp.log1p(x) / x, xp.expm1(x) / x]), np.stack(
        [np.log1p(v) / v, np.expm1(v) / v]
    )


def logaddexp_infinite_and_nan(xp: Namespace, device: str) -> Outcome:
    """logaddexp passes infinities and NaN through and does not overflow."""
    a = _f32(xp, device, [-INF, INF, -INF, 6.0, 500.0])
    b = _f32(xp, device, [-INF, INF, 2.5, NAN, 500.0])
    return xp.logaddexp(a, b), [-INF, INF, 2.5, NAN, 500 + np.log(2)]


def asinh_large_magnitude(xp: Namespace, device: str) -> Outcome:
    """asinh is odd and finite for every finite input."""
    v = np.array([-700.0, -6e4, -3e25, 3e25, -INF])
    return xp.asinh(_f32(xp, device, v)), np.arcsinh(v)


def sin_cos_large_argument(xp: Namespace, device: str) -> Outcome:
    """sin and cos stay accurate many periods away from zero."""
    v = np.array([1000.0, -20000.0, 345678.0, 2.0**23])
    x = _f32(xp, device, v)
    return xp.stack([xp.sin(x), xp.cos(x)]), np.stack([np.sin(v), np.cos(v)])


def round_ties_to_even(xp: Namespace, device: str) -> Outcome:
    """Halves round to the even neighbour; values just under a half round down."""
    x = _f32(xp, device, [0.5, 4.5, 5.5, -6.5, 0.49999997])
    return xp.round(x), [0, 4, 6, -6, 0]


def isnan_survives_optimiser(xp: Namespace, device: str) -> Outcome:
    """isnan and x != x see a NaN that was produced inside the same expression."""
    x = _f32(xp, device, [0.0, 2.0, INF, NAN])
    q = x / x
    return xp.stack([xp.isnan(q), q != q]), [[True, False, True, True]] * 2


def nonfinite_scalar_constants(xp: Namespace, device: str) -> Outcome:
    """inf and NaN work as Python scalars inside an expression."""
    x = _f32(xp, device, [3.0, -3.0])
    rows = [x * INF, x + NAN, xp.where(x > 0.0, x, -INF)]
    return xp.stack(rows), [[INF, -INF], [NAN, NAN], [3, -INF]]


def complex_abs_extreme_magnitude(xp: Namespace, device: str) -> Outcome:
    """abs of a complex64 neither overflows nor underflows when the modulus fits."""
    z = _c64(xp, device, [3e25 + 4e25j, 5e-26 - 12e-26j])
    return xp.abs(z) / _f32(xp, device, [1e25, 1e-26]), [5.0, 13.0]


def complex_divide_extreme_magnitude(xp: Namespace, device: str) -> Outcome:
    """Complex division does not square the divisor out of range."""
    a = _c64(xp, device, [4e24 + 2e24j, 4e-24 + 2e-24j])
    b = _c64(xp, device, [1e24 + 1e24j, 1e-24 + 1e-24j])
    return a / b, [3 - 1j, 3 - 1j]


def int_remainder_negative_operands(xp: Namespace, device: str) -> Outcome:
    """Integer % has the divisor's sign; a negative operand is not read as unsigned."""
    a, b = [-2, -100, 100, -100, I32_MIN], [7, 11, -11, -11, 1000]
    return _i32(xp, device, a) % _i32(xp, device, b), [p % q for p, q in zip(a, b)]


def int_divide_by_zero_survives(xp: Namespace, device: str) -> Outcome:
    """x // 0 and INT_MIN // -1 do not kill the process or spoil the other lanes."""
    q = _i32(xp, device, [20, 8, I32_MIN, -20]) // _i32(xp, device, [6, 0, -1, 6])
    return q[::3], [3, -4]


def int_arithmetic_above_2_24(xp: Namespace, device: str) -> Outcome:
    """int32 arithmetic and clip stay exact where float32 cannot."""
    v = [2**27 + 1, -(2**27) - 3, 2]
    x = _i32(xp, device, v)
    top = 2**26 + 1
    return xp.stack([x * 3 - 1, xp.clip(x, -top, top)]), [[3 * k - 1 for k in v], [top, -top, 2]]


def int_extreme_scalar_constants(xp: Namespace, device: str) -> Outcome:
    """The ends of the int32 and uint32 ranges work as Python scalars in an expression."""
    s = _i32(xp, device, [6])
    u = xp.asarray([6], dtype=xp.uint32, device=device)
    hits = [(s | I32_MIN) == I32_MIN + 6, (u ^ 0xFFFFFFFF) == 0xFFFFFFF9, u < 0x80000000]
    return xp.concat(hits), [True, True, True]


def where_broadcasts_all_three(xp: Namespace, device: str) -> Outcome:
    """where broadcasts the condition and both branches, odd lengths and 0-d included."""
    c = np.array([True, False, True, True, False]).reshape(5, 1)
    row = np.arange(1.0, 8.0)
    r = xp.where(xp.asarray(c, device=device), _f32(xp, device, -1.0), _f32(xp, device, row))
    return r, np.where(c, -1.0, row)


def max_min_propagate_nan(xp: Namespace, device: str) -> Outcome:
    """One NaN anywhere in a long row makes that row's max and min NaN."""
    v = np.tile(np.arange(3001.0), (4, 1))
    v[0, 0] = v[1, 1234] = v[2, 3000] = NAN
    x = _f32(xp, device, v)
    return xp.stack([xp.max(x, axis=1), xp.min(x, axis=1)]), [
        [NAN, NAN, NAN, 3000],
        [NAN, NAN, NAN, 0],
    ]


def max_min_start_value(xp: Namespace, device: str) -> Outcome:
    """The start value of a max or min never leaks into the answer."""
    x = _f32(xp, device, [[-4e9, -2e9, -3e9], [-INF, -INF, -INF]])
    return xp.stack([xp.max(x, axis=1), xp.min(-x, axis=1)]), [[-2e9, -INF], [2e9, INF]]


def argmax_all_negative_infinity(xp: Namespace, device: str) -> Outcome:
    """argmax of a row of -inf, and argmin of a row of inf, is 0."""
    x = xp.full((3, 700), -INF, dtype=xp.float32, device=device)
    return xp.stack([xp.argmax(x, axis=1), xp.argmin(-x, axis=1)]), [[0, 0, 0], [0, 0, 0]]


def mean_past_2_24_elements(xp: Namespace, device: str) -> Outcome:
    """A float32 running total must not stall at 2**24."""
    return xp.mean(xp.ones(21_000_000, dtype=xp.float32, device=device)), 1.0


def variance_with_large_offset(xp: Namespace, device: str) -> Outcome:
    """A large common offset does not change the variance."""
    v = 50000.0 + _ints(20000, 1, bound=8)
    return xp.var(_f32(xp, device, v)), np.var(v)


def softmax_long_masked_prefix(xp: Namespace, device: str) -> Outcome:
    """Softmax ignores a long run of -inf; only a fully masked row is NaN."""
    v = np.full((2, 5000), -INF)
    v[0, -4:] = 800.0
    x = _f32(xp, device, v)
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    want = np.zeros((2, 5000))
    want[0, -4:], want[1] = 0.25, NAN
    return e / xp.sum(e, axis=1, keepdims=True), want


def cumsum_long_rows_stay_apart(xp: Namespace, device: str) -> Outcome:
    """A multi-level scan keeps each row's carry to itself."""
    v = _ints((3, 1_200_007), 2, bound=2)
    r = xp.cumulative_sum(_i32(xp, device, v), axis=1, dtype=xp.int32)
    return r, np.cumsum(v, axis=1).astype(np.int64)


def sort_puts_nan_last(xp: Namespace, device: str) -> Outcome:
    """NaNs go last and the other values are still sorted."""
    return xp.sort(_f32(xp, device, [8, NAN, -1, INF, 4, -NAN, -6])), [-6, -1, 4, 8, INF, NAN, NAN]


def argsort_stable_both_directions(xp: Namespace, device: str) -> Outcome:
    """Ties, -0 against +0 included, keep their input order ascending and descending."""
    v = _ints(333, 3, bound=2)
    v[::2] *= -1.0
    x = _f32(xp, device, v)
    up = xp.argsort(x, stable=True)
    down = xp.argsort(x, descending=True, stable=True)
    return xp.stack([up, down]), np.stack(
        [np.argsort(v, kind="stable"), np.argsort(-v, kind="stable")]
    )


def argsort_infinities_beat_padding(xp: Namespace, device: str) -> Outcome:
    """Real infinities are not confused with the padding of a power-of-two sorter."""
    x = _f32(xp, device, [INF, 2.0, -INF, 3e38, INF])
    return xp.argsort(x, stable=True), [2, 1, 3, 0, 4]


def nonzero_of_all_false(xp: Namespace, device: str) -> Outcome:
    """nonzero with no hits gives an empty array that later operations accept."""
    (idx,) = xp.nonzero(_f32(xp, device, [1, 2, 3, 4, 5]) > 9.0)
    return xp.exp(xp.astype(idx, xp.float32)), np.zeros(0)


def reduce_with_empty_axis(xp: Namespace, device: str) -> Outcome:
    """Reducing an empty array's full axis is empty; reducing its empty one gives the identity."""
    x = xp.zeros((0, 3), dtype=xp.float32, device=device)
    return xp.concat([xp.mean(x, axis=1), xp.sum(x, axis=0), xp.prod(x, axis=0)]), [
        0,
        0,
        0,
        1,
        1,
        1,
    ]


def sort_and_scan_empty_axis(xp: Namespace, device: str) -> Outcome:
    """Sorting and scanning an axis of length 0 return an empty array."""
    x = xp.zeros((4, 0), dtype=xp.float32, device=device)
    return xp.cumulative_sum(xp.sort(x, axis=1), axis=1), np.zeros((4, 0))


def inplace_add_own_transpose(xp: Namespace, device: str) -> Outcome:
    """x += x.T reads the old values of x."""
    v = _ints((301, 301), 5)
    x = _f32(xp, device, v)
    x += x.T
    return x, v + v.T


def inplace_overlapping_shift(xp: Namespace, device: str) -> Outcome:
    """Writing a slice from an overlapping slice reads the old values."""
    v = _ints(70001, 6)
    x = _f32(xp, device, v)
    x[3:] += x[:-3]
    return x, np.concatenate([v[:3], v[3:] + v[:-3]])


def fused_value_and_its_transpose(xp: Namespace, device: str) -> Outcome:
    """One unevaluated value can be used both plain and transposed in an expression."""
    v = np.arange(6.0).reshape(6, 1)
    t = _f32(xp, device, v) * 2.0 - 1.0
    w = v * 2 - 1
    return t.T * t.T + t * 10.0, w.T * w.T + w * 10


def fused_reshape_of_offset_slice(xp: Namespace, device: str) -> Outcome:
    """Slice, reshape, slice again: offsets and strides compose."""
    v = np.arange(64.0)
    y = xp.reshape(_f32(xp, device, v)[4:], (3, 4, 5))[1:, :3, ::2] + 1.0
    return y, v[4:].reshape(3, 4, 5)[1:, :3, ::2] + 1


def fused_scalar_keeps_every_bit(xp: Namespace, device: str) -> Outcome:
    """A Python scalar reaches the kernel as the same float32 an array would hold."""
    cs = [1 / 7, 2 / 3, 0.123456789, 96**-0.5]
    one = _f32(xp, device, [1.0])
    return xp.concat([(one * c) == _f32(xp, device, [c]) for c in cs]), [True] * 4


def kernel_cache_tells_scalars_apart(xp: Namespace, device: str) -> Outcome:
    """Expressions that differ only in a nearly equal scalar get different results."""
    x = _f32(xp, device, [3000000.0])
    return xp.stack([(x - c)[0] for c in (3000001.0, 3000002.0, 3000003.0)]), [-1, -2, -3]


def fused_scalar_keeps_float32(xp: Namespace, device: str) -> Outcome:
    """Python scalars do not widen a float32 expression: 2**24 + 1 rounds to 2**24."""
    x = _f32(xp, device, [2.0**24])
    y = x + 1.0
    assert y.dtype == xp.float32
    return y == x, [True]


def times_zero_keeps_nan(xp: Namespace, device: str) -> Outcome:
    """x * 0 and x - x are not simplified to 0 for floats."""
    x = _f32(xp, device, [7.0, -INF, NAN])
    return xp.stack([x * 0, x - x]), [[0, NAN, NAN]] * 2


def long_unevaluated_chain(xp: Namespace, device: str) -> Outcome:
    """Thousands of steps with no read in between neither overflow a stack nor a kernel."""
    table = _f32(xp, device, [[1, 2, 3], [4, 5, 6]])
    acc = xp.zeros(3, dtype=xp.float32, device=device)
    for i in range(3000):
        acc = acc + table[i % 2, :]
    return acc, [7500, 10500, 13500]


def expression_with_many_inputs(xp: Namespace, device: str) -> Outcome:
    """One expression may read more arrays than a shader can bind."""
    parts = [_f32(xp, device, [k, -2 * k]) for k in range(70)]
    total = parts[0]
    for p in parts[1:]:
        total = total + p
    return total, [2415, -4830]


def elementwise_past_65535_workgroups(xp: Namespace, device: str) -> Outcome:
    """Every element is written once when the launch needs over 65535 groups of 256."""
    n = 65536 * 256 + 77
    return xp.arange(n, dtype=xp.int32, device=device) * 3 + 1, np.arange(n, dtype=np.int32) * 3 + 1


def matmul_batch_past_65535(xp: Namespace, device: str) -> Outcome:
    """A batch of more than 65535 small matrices is multiplied in full."""
    a, b = _ints((66001, 2, 3), 9), _ints((66001, 3, 2), 10)
    return _f32(xp, device, a) @ _f32(xp, device, b), a @ b


def array_past_128_mib(xp: Namespace, device: str) -> Outcome:
    """An array over WebGPU's default binding size is usable to its last element."""
    x = xp.ones(35_000_000, dtype=xp.float32, device=device)
    x[-1] = 6.0
    y = x * 2.0
    return xp.stack([xp.min(y), xp.max(y), y[-1]]), [2, 12, 12]


def view_with_over_2_32_elements(xp: Namespace, device: str) -> Outcome:
    """A broadcast view with over 2**32 elements has the right size and indexes correctly."""
    n = 66000
    big = xp.broadcast_to(xp.arange(n, dtype=xp.int32, device=device)[:, None], (n, n))
    assert big.size == n * n
    return big[n - 2 :, n - 2 :] + 1, [[n - 1, n - 1], [n, n]]


def matmul_many_rows(xp: Namespace, device: str) -> Outcome:
    """A product with several hundred rows and ragged tiles is right everywhere."""
    a, b = _ints((643, 515), 11), _ints((515, 67), 12)
    return _f32(xp, device, a) @ _f32(xp, device, b), a @ b


def matmul_permuted_operands(xp: Namespace, device: str) -> Outcome:
    """matmul takes permuted and stepped views with no copy by the caller."""
    a, b = _ints((9, 3, 10), 15), _ints((7, 3, 5), 16)
    left = xp.permute_dims(_f32(xp, device, a), (1, 0, 2))[:, :, ::2]
    right = xp.permute_dims(_f32(xp, device, b), (1, 2, 0))
    return left @ right, a.transpose(1, 0, 2)[:, :, ::2] @ b.transpose(1, 2, 0)


def matmul_empty_inner_dimension(xp: Namespace, device: str) -> Outcome:
    """(m, 0) @ (0, n) is an m by n array of zeros."""
    a = xp.ones((3, 0), dtype=xp.float32, device=device)
    b = xp.ones((0, 5), dtype=xp.float32, device=device)
    return a @ b, np.zeros((3, 5))


def solve_needs_pivoting(xp: Namespace, device: str) -> Outcome:
    """solve handles a non-symmetric matrix with a zero in the first pivot."""
    a = np.array([[0.0, 2.0, 1.0], [4.0, 1.0, -1.0], [1.0, 0.0, 3.0]])
    x = np.array([[1.0, -2.0], [3.0, 0.5], [-1.0, 4.0]])
    return xp.linalg.solve(_f32(xp, device, a), _f32(xp, device, a @ x)), x


def singular_inverse_is_reported(xp: Namespace, device: str) -> Outcome:
    """A singular inverse raises or is non-finite, and the library works afterwards."""
    try:
        bad = xp.linalg.inv(_f32(xp, device, [[4.0, -8.0], [-1.0, 2.0]]))
        silent = bool(xp.all(xp.isfinite(bad)))
    except Exception:
        silent = False
    assert not silent, "finite inverse of a singular matrix"
    return xp.linalg.inv(_f32(xp, device, [[2.0, 0.0], [0.0, 4.0]])), [[0.5, 0], [0, 0.25]]


def cholesky_of_empty_matrices(xp: Namespace, device: str) -> Outcome:
    """Factoring a stack of 0 by 0 matrices returns the same shape."""
    return xp.linalg.cholesky(xp.zeros((2, 0, 0), dtype=xp.float32, device=device)), np.zeros(
        (2, 0, 0)
    )


def fft_prime_length(xp: Namespace, device: str) -> Outcome:
    """Lengths with a large prime factor are transformed correctly."""
    v = _ints(10007, 18) + 1j * _ints(10007, 19)
    return xp.fft.fft(_c64(xp, device, v), norm="ortho"), np.fft.fft(v, norm="ortho")


def irfft_round_trip_awkward_lengths(xp: Namespace, device: str) -> Outcome:
    """irfft(rfft(x), n) returns x for odd lengths, and for long ones that are no power of 2."""
    vs = [_ints(n, n, bound=1) for n in (1, 9, 143, 5120, 12288)]
    back = [xp.fft.irfft(xp.fft.rfft(_f32(xp, device, v)), n=len(v)) for v in vs]
    return xp.concat(back), np.concatenate(vs)


def irfftn_leaves_input_alone(xp: Namespace, device: str) -> Outcome:
    """An inverse real transform does not overwrite its input."""
    s = _ints((6, 5, 4), 21) + 1j * _ints((6, 5, 4), 22)
    z = _c64(xp, device, s)
    float(xp.sum(xp.fft.irfftn(z, s=(6, 5, 6), axes=(0, 1, 2))))
    return z, s
