"""Every public function has its derivatives checked here, or is listed as having no use for any."""

import numpy as np
import pytest
import trine as tr

from support import host

RANDOM = np.random.default_rng(5)
A, B = RANDOM.uniform(0.2, 0.9, (2, 3, 3)) * [[[1, -1, 1]]]


def ints(*values):
    return tr.asarray(values)


def after(write):
    """What a function that writes to its first argument leaves there."""

    def written(a, b):
        a = a.copy()
        write(a, b)
        return a

    return written


def of_both(name):
    return lambda a, b: getattr(tr, name)(a, b)


def of_first(name, *arguments, **options):
    return lambda a, b: getattr(tr, name)(a * b, *arguments, **options)


def of_list(name):
    return lambda a, b: getattr(tr, name)([a, b, a])


def at_own_fraction(name):
    return lambda a, b: getattr(tr, name)(a, b[0, 0])


def drawn(name):
    return lambda a, b: getattr(tr.Generator(1), name)(a, abs(b) + 1, dtype=tr.float32)


PLAIN = """amax amin array ascontiguousarray asarray atleast_1d atleast_2d copy cumprod cumsum diag
    diagflat diagonal diff elu flip gelu gradient leaky_relu logsumexp matrix_transpose max mean min
    nan_to_num nanmax nanmean nanmin nansum permute_dims prod ravel softplus sort squeeze std sum
    transpose trapezoid tril triu unique unique_values unstack var"""
PAIRED = "broadcast_arrays dot khatri_rao kron matmul meshgrid outer tensordot vecdot"
CASES = {
    **{name: of_first(name) for name in PLAIN.split()},
    **{name: of_both(name) for name in PAIRED.split()},
    **{name: of_list(name) for name in ("concat", "concatenate", "hstack", "stack", "vstack")},
    **{name: of_first(name, 3) for name in ("around", "round", "array_split", "split")},
    **{name: of_first(name, 2) for name in ("repeat", "roll", "tile", "topk", "expand_dims")},
    **{name: of_first(name, axis=1) for name in ("cumulative_sum", "cumulative_prod")},
    **{name: of_first(name) for name in ("unique_all", "unique_counts", "unique_inverse")},
    **{name: of_first(name, 0, 1) for name in ("moveaxis", "swapaxes")},
    "as_strided": of_first("as_strided", (2, 4), (0, 0)),
    "astype": lambda a, b: tr.astype(a, tr.result_type(b, 1j)) * b,
    "broadcast_to": of_first("broadcast_to", (2, 3, 3)),
    "clip": lambda a, b: tr.clip(a, -0.5, abs(b)),
    "convolve": lambda a, b: tr.convolve(a.ravel(), b[0], "same"),
    "einsum": lambda a, b: tr.einsum("ii,ij,kj->k", a, b, a),
    "embedding": lambda a, b: tr.embedding(ints(2, 0, 2), a) * b,
    "fill_diagonal": after(lambda a, b: tr.fill_diagonal(a, b[0, :2])),
    "full": lambda a, b: tr.full((2, 3), a[0]) * tr.full(3, b[1, 1]),
    "full_like": lambda a, b: tr.full_like(a, b[1, 1]) * a,
    "gather_nd": lambda a, b: tr.gather_nd(a * b, ints((0, 1), (2, 2), (0, 1))),
    "bincount": lambda a, b: tr.bincount(ints(2, 0, 2), a[0] * b[1]),
    "interp": lambda a, b: tr.interp(a, tr.sort(b[0]), b[1]),
    "linspace": lambda a, b: tr.linspace(a[0, 0], b[1, 1], 4),
    "masked_fill": lambda a, b: tr.masked_fill(a, a > 0, b),
    "masked_select": lambda a, b: tr.masked_select(a * b, a > 0),
    "pad": of_first("pad", 2, "wrap"),
    **{name: of_first(name) for name in ("cov", "corrcoef", "median", "nanmedian", "mode")},
    **{name: of_first(name, None) for name in ("skew", "kurtosis")},
    **{name: of_first(name, [10, 70], 1) for name in ("percentile", "nanpercentile")},
    **{name: at_own_fraction(name) for name in ("quantile", "nanquantile")},
    "histogram": lambda a, b: tr.histogram(a, 3, weights=b * b, density=True),
    "cdist": of_both("cdist"),
    "pdist": of_first("pdist"),
    "squareform": lambda a, b: tr.squareform(tr.squareform(a * b, checks=False)),
    "put": after(lambda a, b: tr.put(a, ints(4, 1, 4), b)),
    "put_along_axis": after(lambda a, b: tr.put_along_axis(a, ints((1, 2, 1)), b[:1], 0)),
    "reshape": of_first("reshape", -1, order="F"),
    "scaled_matmul": lambda a, b: tr.scaled_matmul(
        *[tr.eye(3, dtype=tr.float8_e4m3)] * 2, a[:, :1], b[:1], dtype=tr.float32
    ),
    "scatter_reduce": lambda a, b: tr.scatter_reduce(a, 0, ints((1, 2, 1), (1, 0, 0)), b, "mean"),
    "semiring_matmul": lambda a, b: tr.semiring_matmul(a, b, "min_plus"),
    "sliding_window_view": of_first("sliding_window_view", (2, 2)),
    "take": lambda a, b: tr.take(a, ints(8, 1, 1)) * b,
    "take_along_axis": lambda a, b: tr.take_along_axis(a, tr.argsort(b), 1),
    "to_device": lambda a, b: tr.to_device(a, "cpu").to_device(b.device) * b,
    "where": lambda a, b: tr.where(a > 0, a, b),
    "Generator.normal": drawn("normal"),
    "Generator.uniform": drawn("uniform"),
}
# These round to float32, which a smaller step would magnify.
STEPS = dict.fromkeys(("Generator.normal", "Generator.uniform", "scaled_matmul"), 0.125)

# They give integers, bools or constants, or no array at all, or are derivatives themselves.
WITHOUT_DERIVATIVE = """add_gradient_hook all allclose any arange argmax argmin argsort argwhere
    array_equal backward best_device broadcast_shapes can_cast capture checkpoint count_nonzero
    default_device detach devices empty empty_like eval explain eye finfo flatnonzero from_dlpack
    frombuffer fusion_enabled get_printoptions grad hessian hvp identity iinfo int8_matmul is_leaf
    isclose isdtype isin jacfwd jacrev jvp load load_archive load_table memory_stats nonzero one_hot
    ones ones_like promote_types properties read_async record_event release_cached_memory
    reset_peak_memory result_type save save_archive savez savez_compressed searchsorted
    set_default_device set_fusion_enabled set_memory_limit set_printoptions set_tf32_enabled
    set_thread_count set_vendor_routines_enabled shares_memory stats supports synchronize
    tf32_enabled thread_count value_and_grad vendor_routines_enabled vjp zeros zeros_like
    numpy_transfers_enabled set_numpy_transfers_enabled"""

FUNCTIONS = {
    name
    for name in tr.__all__
    if callable(getattr(tr, name)) and not isinstance(getattr(tr, name), type | tr.DType)
}
ELEMENTWISE = {name for name in FUNCTIONS if type(getattr(tr, name)) is type(tr.exp)} - {"where"}


def as_loss(function):
    """One number that every real number in the result counts towards, each with its own weight."""

    def loss(a, b):
        result = function(a, b)
        parts = result if isinstance(result, tuple | list) else (result,)
        flat = tr.concat([tr.real(part * (1 + 2j)).ravel() for part in parts])
        return tr.sum(flat * tr.cos(tr.arange(flat.size)))

    return loss


def check_derivatives(function, device, step=1e-6):
    loss = as_loss(function)
    tr.set_default_device("cpu")
    wanted = np.zeros((2, 3, 3))
    for place in np.ndindex(wanted.shape):
        move = np.zeros_like(wanted)
        move[place] = step
        ends = [float(loss(*map(tr.asarray, (A, B) + sign * move))) for sign in (1, -1)]
        wanted[place] = (ends[0] - ends[1]) / (2 * step)
    tr.set_default_device(device)
    a, b = (tr.asarray(x, tr.asarray(0.5).dtype) for x in (A, B))
    close = {"rtol": 1e-4, "atol": 1e-4}
    np.testing.assert_allclose(list(map(host, tr.grad(loss, (0, 1))(a, b))), wanted, **close)
    if device == "cpu":
        slope = tr.jvp(loss, (a, b), (b, a))[1]
        np.testing.assert_allclose(float(slope), np.sum(wanted * (B, A)), **close)


def test_no_function_is_missed():
    assert FUNCTIONS - ELEMENTWISE - set(CASES) == set(WITHOUT_DERIVATIVE.split())


@pytest.mark.parametrize("name", sorted(CASES))
def test_functions(name, device):
    check_derivatives(CASES[name], device, STEPS.get(name, 1e-6))


# The C++ tests run these rules on every device.
@pytest.mark.parametrize("name", sorted(ELEMENTWISE))
def test_elementwise_functions(name):
    function = getattr(tr, name)
    arity = function.__text_signature__.split("/")[0].count("x")
    shift = 1 if name.endswith("cosh") else 0

    def call(a, b):
        return function(*(abs(a) + shift, b, a * b)[:arity])

    if name.startswith("bitwise") or name.endswith(("shift", "invert")):
        with pytest.raises(TypeError):
            tr.grad(as_loss(call))(A, B)
    else:
        check_derivatives(call, "cpu")


def write_through_views(a, b):
    rows = a[1:]
    rows[:, ::2] *= b[:2, 1:]
    a.T[0] = rows[0] * rows[1]
    a[a < 0] **= 2
    tr.multiply(a[0], b[0], out=a[2], where=b[0] > 0)
    a.reshape(-1)[[1, 7]] += b[2, :2]
    a[0].sort()


def fill_constants(a, b):
    grid = tr.zeros((4, 3), dtype=a.dtype)
    inner = grid[1:3]
    inner[0] = a[0]
    inner[1, 1:] += b[1, 1:] * inner[0, :2]
    grid[3] = [a[2, 2], 1.0, b[0, 0]]
    return grid


@pytest.mark.parametrize(
    "function",
    [
        after(write_through_views),
        fill_constants,
        tr.checkpoint(fill_constants),
        lambda a, b: tr.asarray([[a[0, 0], 2.0], [b[1, 1], a[2, 1] * b[0, 1]]]),
        lambda a, b: np.sin(a) @ b.mT + sum(row for row in a),
        lambda a, b: tr.sum(a, axis=0, where=b > 0, initial=1.5) + tr.max(a, initial=0.1),
        lambda a, b: (tr.diff(a, prepend=b), tr.trapezoid(a, b), tr.gradient(a[0], tr.sort(b[0]))),
    ],
)
def test_what_only_python_has(function, device):
    check_derivatives(function, device)
