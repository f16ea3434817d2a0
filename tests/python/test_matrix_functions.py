"""Norms, least squares, functions of matrices and tensor decompositions, against SciPy."""

import numpy as np
import pytest
import scipy.linalg
import trine as tr
from trine import linalg as la

from support import assert_same, cost_of, host, native

DTYPES = ["float32", "float64", "complex64", "complex128"]


def is_emulated():
    device = tr.default_device()
    return device != "cpu" and not tr.properties(device).is_gpu


def either(everything, few):
    """Each distinct kernel is slow to compile for a GPU that the CPU emulates."""
    return few if is_emulated() else everything


def dtypes():
    return sorted({native(name).name for name in either(DTYPES, ["float32"])})


def sample(shape, dtype="float64", seed=0):
    parts = np.random.default_rng(seed).normal(size=(2, *shape))
    values = parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]
    return values.astype(native(dtype))


def put(values):
    values = np.asarray(values)
    return tr.asarray(values.astype(native(values.dtype)))


def wide(values):
    return values.astype(np.promote_types(values.dtype, "float64"))


def assert_near(got, want, roundings=100):
    """Within so many roundings of the largest element."""
    got, want = host(got) if isinstance(got, tr.Array) else got, np.asarray(want)
    assert got.shape == want.shape
    assert (got.dtype.kind == "c") == (want.dtype.kind == "c")
    scale = np.max(np.abs(want[np.isfinite(want)]), initial=0)
    np.testing.assert_allclose(got, want, rtol=0, atol=roundings * np.finfo(got.dtype).eps * scale)


def adjoint(a):
    return a.conj().mT


def test_vector_norms(device):
    for dtype in dtypes():
        x = sample((3, 4, 5), dtype)
        x[0, 0] = x[1, 1, 1] = 0
        for order in either([2, 1, 0, 3, 0.5, -1, -2.5, np.inf, -np.inf], [2, 3]):
            for axis, keepdims in either([(None, False), (-1, True), ((2, 0), False)], [(2, True)]):
                options = {"axis": axis, "keepdims": keepdims, "ord": order}
                with np.errstate(divide="ignore"):
                    want = np.linalg.vector_norm(x, **options)
                assert_same(la.vector_norm(put(x), **options), want, 20)
    assert_same(la.vector_norm(put([3, 4])), 5.0)
    assert_same(la.vector_norm(put(np.float16([30000, 40000]))), np.float16(50000))
    assert_same(la.vector_norm(tr.zeros((2, 0)), axis=1, ord=np.inf), [0.0, 0.0])
    assert_same(la.vector_norm(put(-2.0)), 2.0)


def test_norms_neither_overflow_nor_underflow(device):
    for dtype in dtypes():
        limits = np.finfo(dtype)
        scales = np.geomspace(float(limits.tiny) * 1e3, float(limits.max) / 8, 60)
        x = (scales[:, None] * [3, 0, -4]).astype(dtype)
        for order, length in [(2, 5), (3, 91 ** (1 / 3))]:
            got = host(la.vector_norm(put(x), axis=1, ord=order))
            np.testing.assert_allclose(got, scales * length, rtol=8 * limits.eps)
    odd = put([[np.inf, 1.0], [np.nan, 1.0], [np.inf, np.nan], [0.0, 0.0]])
    for order in (2, 3):
        assert_same(la.vector_norm(odd, axis=1, ord=order), [np.inf, np.nan, np.nan, 0])


def test_matrix_norms_and_conditions(device):
    for dtype in dtypes():
        a = sample((2, 4, 4), dtype)
        for order in either(["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf], ["nuc", 1]):
            assert_near(la.matrix_norm(put(a), ord=order), np.linalg.matrix_norm(a, ord=order))
            assert_near(
                la.norm(put(a), order, (2, 0), True), np.linalg.norm(a, order, (2, 0), True)
            )
            assert_near(la.cond(put(a), order), np.linalg.cond(wide(a), order), 1000)
        assert_near(la.norm(put(a)), np.linalg.norm(a))
        assert_near(la.norm(put(a[0, 0]), 1), np.linalg.norm(a[0, 0], 1))
    singular = put([[[1.0, 2], [2, 4]], [[0, 0], [0, 0]], [[2, 0], [0, 1]]])
    assert_same(la.cond(singular, 1), [np.inf, np.inf, 2], 4)
    assert_same(la.cond(singular[1:]), [np.inf, 2], 4)
    overflowing = np.eye(3) + 1e30 * np.triu(np.ones((3, 3)), 1)
    overflowing = np.float32([np.kron([[1, 1], [0, 1]], overflowing), np.full((6, 6), np.nan)])
    assert_same(la.cond(put(overflowing), 1), np.float32([np.inf, np.nan]))


def test_least_squares(device):
    shapes = either(
        [(9, 4, 4), (4, 9, 4), (6, 6, 6), (9, 5, 2), (5, 9, 3), (70, 40, 33)], [(4, 4, 2)]
    )
    for dtype in dtypes():
        for rows, columns, rank in shapes:
            left = np.linalg.qr(sample((2, rows, rank), dtype))[0] * np.linspace(1, 9, rank)
            a = (left @ np.linalg.qr(sample((columns, rank), dtype, 1))[0].T).astype(dtype)
            b = sample((rows, 3), dtype, 2)
            inverse = np.linalg.pinv(wide(a), rtol=1e-4)
            assert_same(la.matrix_rank(put(a)), [rank, rank])
            assert_near(la.pinv(put(a)), inverse, 500)
            x, residuals, ranks, values = la.lstsq(put(a), put(b))
            assert_near(x, inverse @ b, 500)
            want = np.sum(abs(a @ inverse @ b - b) ** 2, -2)
            np.testing.assert_allclose(host(residuals), want, rtol=1e-4, atol=1e-6)
            assert_same(ranks, [rank, rank])
            assert_near(values, np.linalg.svdvals(a))
            assert_near(la.lstsq(put(a[0]), put(b[:, 0])).solution, inverse[0] @ b[:, 0], 500)


def test_tolerances(device):
    a = put(np.diag([-8.0, 4, 1, 0]) * np.ones((2, 1, 1)))
    assert_same(la.matrix_rank(a, rtol=[0.1, 0.2]), [3, 2])
    assert_same(la.matrix_rank(a, 5, hermitian=True), [1, 1])
    assert_near(la.pinv(a, 0.2, hermitian=True)[1], np.diag([-1 / 8, 1 / 4, 0, 0]))
    assert_near(la.pinv(a, atol=5)[1], np.diag([-1 / 8, 0, 0, 0]))
    assert_same(la.pinv(a * 0), np.zeros((2, 4, 4)))


def test_a_negative_rcond_drops_rounding_errors():
    a, b = np.outer([1, 2, 3], [1, 0.1, 0.7]), np.array([1.0, 0, 2])
    x, _, rank, _ = la.lstsq(a, b, -1)
    assert rank == 1
    assert_near(x, np.linalg.pinv(a) @ b)


def test_products(device):
    a, b = put(np.arange(18).reshape(2, 3, 3) % 5), put([[1], [-2], [3]])
    assert_same(la.trace(a, offset=1), np.linalg.trace(host(a), offset=1))
    assert_same(la.diagonal(a, offset=-1), np.linalg.diagonal(host(a), offset=-1))
    assert_same(la.cross(a, b, axis=-2), np.cross(host(a), host(b), axis=-2))
    assert_same(la.outer(a[0, 0], a[1, 1]), np.outer(host(a[0, 0]), host(a[1, 1])))
    for n in (0, 1, 2, 6, 7):
        assert_same(la.matrix_power(a, n), np.linalg.matrix_power(host(a), n))
    x = sample((4, 4)) + 4 * np.eye(4)
    assert_near(la.matrix_power(put(x), -3), np.linalg.matrix_power(x, -3))


def test_polar(device):
    for dtype in dtypes():
        for shape in either([(2, 4, 4), (5, 3), (3, 5)], [(2, 4, 4)]):
            for side in ("right", "left"):
                a = sample(shape, dtype)
                for got, want in zip(
                    la.polar(put(a), side), scipy.linalg.polar(wide(a), side), strict=True
                ):
                    assert_near(got, want, 300)


def precise_expm(a):
    """In long double, since SciPy's is off by some thousand roundings on these matrices."""
    small = a.astype(np.promote_types(a.dtype, np.longdouble)) / 256
    total = identity = np.eye(a.shape[-1])
    for k in range(24, 0, -1):
        total = identity + small @ total / k
    return np.linalg.matrix_power(total, 256).astype(wide(a).dtype)


def test_expm(device):
    for dtype in either(dtypes(), ["float32", "complex64"]):
        for n in either([1, 2, 7, 20], [4]):
            scales = np.array([0, 1e-9, 0.3, 1, 6, 25])
            a = (sample((6, n, n), dtype) * scales[:, None, None] / n**0.5).astype(dtype)
            for got, each in zip(host(la.expm(put(a))), a, strict=True):
                assert_near(got, precise_expm(each), 100)
                assert_near(got, scipy.linalg.expm(wide(each)), 1e4)
    # Scaling by the norm would square 1 + 2^-26 or so, and lose half of the digits.
    got = host(la.expm(put([[1.0, 1e6], [0, -1]])))
    want = [[np.e, 1e6 * np.sinh(1)], [0, 1 / np.e]]
    np.testing.assert_allclose(got, want, rtol=100 * np.finfo(got.dtype).eps)
    odd = host(la.expm(put([[[np.nan, 0], [0, 1]], [[0, np.inf], [0, 0]], [[-1e30, 0], [0, 0]]])))
    assert np.isnan(odd[:2]).all()
    np.testing.assert_array_equal(odd[2], [[0, 0], [0, 1]])


def test_capture(device):
    a = sample((2, 4, 4))
    exponential = tr.capture(la.expm)
    for scale in (0.01, 1, 8):
        assert_near(exponential(put(a * scale)), precise_expm(a * scale), 100)
    bounded = cost_of(lambda: tr.eval(la.expm(tr.ones((2, 4, 4)), max_squarings=2)))
    assert bounded["host_transfers"] == 0
    assert np.isnan(host(la.expm(put(a * 50), max_squarings=2))).all()

    inverse = tr.capture(lambda x: la.pinv(x) * la.norm(x))
    for x in (a, a + 1, a - 1):
        assert_near(inverse(put(x)), np.linalg.pinv(wide(x)) * np.linalg.norm(x), 2000)
    with pytest.raises(tr.CaptureError, match="sqrtm"):
        tr.capture(la.sqrtm)(put(a))


def assert_same_set(got, want):
    distances = abs(host(got)[..., None] - want[..., None, :])
    slack = 3000 * np.finfo(host(got).dtype).eps * abs(want).max()
    assert distances.min(-1).max() <= slack and distances.min(-2).max() <= slack


@pytest.mark.parametrize("dtype", DTYPES)
def test_eigenvalues(device, dtype):
    a, b = sample((2, 7, 7), dtype), sample((7, 7), dtype, 1)
    for other in (None, b):
        given = None if other is None else put(other)
        w, v = map(host, la.eig(put(a), given))
        assert w.dtype == v.dtype == np.promote_types(a.dtype, "complex64")
        assert_near(a @ v, (v if other is None else other @ v) * w[:, None], 1000)
        assert_near(np.linalg.norm(v, axis=1), np.ones((2, 7)))
        want = np.array([scipy.linalg.eigvals(wide(each), other) for each in a])
        assert_same_set(la.eigvals(put(a), given), want)
    w = host(la.eigvals(put(np.diag([2.0, 1, 0])), put(np.diag([4.0, 0, 0]))))
    np.testing.assert_array_equal(np.sort(w.real), [0.5, np.inf, np.nan])


@pytest.mark.parametrize("dtype", DTYPES)
def test_schur_forms(device, dtype):
    a, b = sample((2, 6, 6), dtype), sample((6, 6), dtype, 1)

    def check(matrix, left, t, right, is_triangular):
        assert not np.tril(t, -1 if is_triangular else -2).any()
        assert_near(left @ t @ adjoint(right), np.broadcast_to(matrix, t.shape).astype(t.dtype))
        assert_near(adjoint(left) @ left, np.broadcast_to(np.eye(6, dtype=t.dtype), t.shape))

    for output in ("real", "complex"):
        is_complex = output == "complex" or np.iscomplexobj(a)
        t, z = map(host, la.schur(put(a), output))
        assert np.iscomplexobj(t) == is_complex
        check(a, z, t, z, is_complex)
        t, z = map(host, la.rsf2csf(put(t), put(z)))
        check(a, z, t, z, True)
        aa, bb, q, z = map(host, la.qz(put(a), put(b), output))
        check(a, q, aa, z, is_complex)
        check(b, q, bb, z, True)
        for region in ("lhp", "rhp", "iuc", "ouc"):
            t, z, count = map(host, la.schur(put(a[0] / 2), output, sort=region))
            want_t, _, want_count = scipy.linalg.schur(wide(a[0] / 2), output, sort=region)
            assert count == want_count
            check(a[0] / 2, z, t, z, is_complex)
            assert_near(np.trace(t[:count, :count]), np.trace(want_t[:count, :count]), 1000)


@pytest.mark.parametrize("dtype", DTYPES)
def test_banded_systems_and_roots(device, dtype):
    for widths in [(0, 0), (1, 1), (2, 0), (3, 9)]:
        bands, b = sample((sum(widths) + 1, 8), dtype), sample((2, 8, 3), dtype, 1)
        want = scipy.linalg.solve_banded(widths, wide(bands), wide(b))
        assert_near(la.solve_banded(widths, put(bands), put(b)), want, 1000)
        assert_near(la.solve_banded(widths, put(bands), put(b[0, :, 0])), want[0, :, 0], 1000)
    c = sample((6, 2), dtype)
    want = np.array([np.polynomial.polynomial.polyroots(wide(each)) for each in c.T])
    assert_near(tr.polynomial.polyroots(put(c)), want.T, 1000)
    assert_near(tr.polynomial.polyroots(put([6, -11, 6, -1, 0, 0])), [1.0, 2, 3])
    assert tr.polynomial.polyroots(put([3.0, 0])).shape == (0,)


def awkward_matrices():
    basis = sample((5, 5)) + 3 * np.eye(5)
    return {
        "real": sample((12, 12)) + 6 * np.eye(12),
        "complex": sample((9, 9), "complex128"),
        "negative eigenvalues": sample((7, 7)),
        "batch": sample((3, 4, 4), seed=3),
        "repeated": basis @ np.diag([2, 5, 2, 5, 2]) @ np.linalg.inv(basis),
        "Jordan": 3 * np.eye(4) + np.eye(4, k=1),
        "far from normal": np.array([[1e-3, 1e4, 1e4], [0, 2, 1e4], [0, 0, 2.001]]),
        "Hilbert": scipy.linalg.hilbert(4),
        "number": np.array([[-4.0]]),
    }


@pytest.mark.filterwarnings("ignore:logm result")
@pytest.mark.parametrize("kind", awkward_matrices())
def test_functions_of_the_schur_form(device, kind):
    given = put(awkward_matrices()[kind])
    a = wide(host(given))
    assert_near(la.sqrtm(given), scipy.linalg.sqrtm(a), 1e3)
    assert_near(la.logm(given), scipy.linalg.logm(a), 1e4)
    for power in (0.3, -0.7, 2.5, -1.25, 3, -2, 0):
        want = np.real_if_close(scipy.linalg.fractional_matrix_power(a, power), 1e7)
        want = want + 0j if np.iscomplexobj(a) else want
        assert_near(la.fractional_matrix_power(given, power), want, 2e4)
    if kind in ("Jordan", "far from normal"):
        assert_near(la.signm(given), np.eye(len(a)))
    else:
        w, v = np.linalg.eig(a)
        sign = (v * np.sign(w.real)[..., None, :]) @ np.linalg.inv(v)
        assert_near(la.signm(given), sign if np.iscomplexobj(a) else sign.real, 1e3)
        assert_near(la.funm(given, tr.sin), scipy.linalg.sinm(a), 1e4)


def test_singular_and_defective_matrices(device):
    projector = put([[0.0, 0, 0], [0, 4, 0], [0, 0, 0]])
    assert_near(la.sqrtm(projector), np.diag([0.0, 2, 0]))
    assert_near(la.fractional_matrix_power(projector, 1.5), np.diag([0.0, 8, 0]))
    assert_near(la.funm(tr.zeros((3, 3)), tr.cos), np.eye(3))
    assert_near(la.funm(tr.eye(2), lambda z: z * 1j), 1j * np.eye(2))
    nilpotent = put([[0.0, 1], [0, 0]])
    for function, message in [
        (la.sqrtm, "no square root"),
        (la.logm, "is singular"),
        (la.signm, "imaginary axis"),
        (lambda a: la.funm(a, tr.sin), "defective"),
        (lambda a: la.fractional_matrix_power(a, -0.5), "is singular"),
        (lambda a: la.solve_banded((1, 0), a, a), "is singular"),
    ]:
        with pytest.raises(la.LinAlgError, match=message):
            function(nilpotent)


HOST_FUNCTIONS = {
    **{name: getattr(la, name) for name in ["eig", "eigvals", "schur", "sqrtm", "logm", "signm"]},
    "qz": lambda a: la.qz(a, a),
    "rsf2csf": lambda a: la.rsf2csf(a, a),
    "funm": lambda a: la.funm(a, tr.exp),
    "fractional_matrix_power": lambda a: la.fractional_matrix_power(a, 0.5),
    "solve_banded": lambda a: la.solve_banded((0, 0), a[..., :1, :], a),
}


def first(result):
    return result[0] if isinstance(result, tuple) else result


@pytest.mark.parametrize("name", HOST_FUNCTIONS)
def test_what_host_functions_share(device, name):
    function = HOST_FUNCTIONS[name]
    values = np.tile([[2.0, 1], [0, 3]], (2, 3, 1, 1))
    a = put(values)
    assert first(function(a)).device == a.device
    assert cost_of(lambda: function(a))["host_transfers"] >= (0 if device == "cpu" else 2)
    assert first(function(tr.zeros((0, 2, 2)))).shape[:2] == (0, 2)
    if name != "solve_banded":
        assert first(function(tr.zeros((3, 0, 0)))).shape[:2] == (3, 0)
    with pytest.raises(tr.GradientError, match=name):
        tr.grad(lambda x: tr.real(first(function(x)).sum()))(a)
    for bad in (np.nan, np.inf):
        values[1, 2, 0, 1] = bad
        with pytest.raises(la.LinAlgError, match=rf"{name}: .*\(1, 2\).* not finite"):
            function(put(values))


def test_a_repeated_negative_eigenvalue_gives_a_true_root():
    bases = sample((300, 5, 5)) + 4 * np.eye(5)
    for a in bases @ np.diag([-2.0, -2, 3, 3, 3]) @ np.linalg.inv(bases):
        for root in la.sqrtm(a), la.fractional_matrix_power(a, 0.5), la.expm(la.logm(a) / 2):
            np.testing.assert_allclose(root @ root, a, atol=1e-7)


def test_a_defective_negative_eigenvalue_gives_a_true_root_or_an_error():
    for seed in range(40):
        basis = sample((4, 4), seed=seed) + 4 * np.eye(4)
        for size in (2, 3):
            jordan = np.diag([-2.0] * size + [3.0] * (4 - size))
            jordan[range(size - 1), range(1, size)] = 1
            real = basis @ jordan @ np.linalg.inv(basis)
            for a in (real, real.astype(complex)):
                try:
                    roots = la.sqrtm(a), la.fractional_matrix_power(a, 0.5), la.expm(la.logm(a) / 2)
                except la.LinAlgError as error:
                    assert "negative eigenvalue" in str(error) and (size == 3 or a is not real)
                else:
                    for root in roots:
                        np.testing.assert_allclose(root @ root, a, atol=1e-7)
    half_turn = [[-1, -np.sin(np.pi)], [np.sin(np.pi), -1]]
    assert_near(la.logm(half_turn), np.array([[0, -np.pi], [np.pi, 0]]))


def test_a_complex_reflection_has_its_principal_logarithm():
    for n in range(2, 33):
        mean = np.full((n, n), 1 / n, complex)
        rest = np.eye(n) - mean
        np.testing.assert_allclose(la.expm(la.logm(mean - rest)), mean - rest, atol=1e-12)
        root = la.sqrtm(mean - rest)
        np.testing.assert_allclose(root @ root, mean - rest, atol=1e-12)
    assert_near(la.sqrtm([[-1 + 0j, 1], [0, complex(-1, -0.0)]]), np.array([[1j, -0.5j], [0, 1j]]))
    half_turns = np.array([np.pi * 1j, -np.pi * 1j])
    assert_near(la.logm(np.diag(np.exp(half_turns))), np.diag(half_turns))


def test_a_badly_scaled_turn_beside_the_cut_is_not_refused():
    def turn(angle, unit):
        cos, sin = np.cos(angle), np.sin(angle)
        return np.array([[cos, -sin / unit], [sin * unit, cos]])

    for unit in (1e7, 1e8, 1e9):
        np.testing.assert_allclose(la.sqrtm(turn(3.12, unit)), turn(1.56, unit), rtol=1e-9)


def test_empty_matrices(device):
    for shape in [(0, 3, 3), (2, 0, 0), (0, 3), (3, 0)]:
        a = tr.zeros(shape)
        assert la.pinv(a).shape == a.mT.shape
        assert_same(la.matrix_rank(a), np.zeros(shape[:-2], int))
        assert_same(la.lstsq(a, tr.ones(shape[-2]))[0], np.zeros((*shape[:-2], shape[-1])))
        assert la.polar(a).u.shape == shape
        for order in ("fro", "nuc", 1, 2):
            assert_same(la.matrix_norm(a, ord=order), np.zeros(shape[:-2]))
    assert la.expm(tr.zeros((0, 3, 3))).shape == (0, 3, 3)


def test_unfolding(device):
    x, matrix = sample((2, 3, 4)), sample((5, 3))
    assert_same(la.unfold(put(x), -2), np.moveaxis(x, 1, 0).reshape(3, 8))
    assert_same(la.fold(put(np.moveaxis(x, 2, 0).reshape(4, 6)), 2, x.shape), x)
    assert_near(la.mode_n_product(put(x), put(matrix), 1), np.einsum("ijk,lj->ilk", x, matrix))
    assert_near(la.mode_n_product(put(x), put(matrix[0]), 1), np.einsum("ijk,j->ik", x, matrix[0]))


def error_of(found, x):
    return np.linalg.norm(host(found) - x) / np.linalg.norm(x)


def test_tensor_decompositions(device):
    for dtype in dtypes():
        factors = [sample((extent, 2), dtype, extent) for extent in (4, 5, 3)]
        x = np.einsum("ir,jr,kr->ijk", *factors)
        slack = 100 * np.finfo(dtype).eps
        core, found = la.hosvd(put(x), (2, 2, 2))
        assert error_of(la.tucker_to_tensor((core, found)), x) < slack
        assert_near(adjoint(host(found[1])) @ host(found[1]), np.eye(2, dtype=dtype))
        assert error_of(la.tucker_to_tensor(la.tucker(put(x), (2, 2, 2))), x) < slack

        weights, found = la.cp(put(x), 2, max_sweeps=300)
        rebuilt = np.einsum("r,ir,jr,kr->ijk", host(weights), *map(host, found))
        assert_near(la.cp_to_tensor((weights, found)), rebuilt)
        assert np.linalg.norm(rebuilt - x) < 1e-4 * np.linalg.norm(x)

        cores = la.tensor_train(put(x), tolerance=1e-4)
        assert [core.shape for core in cores] == [(1, 4, 2), (2, 5, 2), (2, 3, 1)]
        assert_near(np.einsum("aib,bjc,ckd->ijk", *map(host, cores)), x)
        assert error_of(la.tensor_train_to_tensor(cores), x) < slack


def test_truncated_decompositions():
    x = sample((6, 5, 4, 3))
    assert error_of(la.tucker_to_tensor(la.hosvd(x)), x) < 1e-14
    assert error_of(la.tensor_train_to_tensor(la.tensor_train(x)), x) < 1e-14
    ranks = (4, 3, 3, 2)
    tails = [np.linalg.svdvals(host(la.unfold(x, n)))[r:] for n, r in enumerate(ranks)]
    bounds = [np.linalg.norm(tail) / np.linalg.norm(x) for tail in tails]
    plain, improved = (error_of(la.tucker_to_tensor(f(x, ranks)), x) for f in (la.hosvd, la.tucker))
    assert max(bounds) <= improved < plain <= np.linalg.norm(bounds)
    assert 0.2 < error_of(la.tensor_train_to_tensor(la.tensor_train(x, tolerance=0.5)), x) <= 0.5
    assert max(core.shape[2] for core in la.tensor_train(x, 3)) == 3
    errors = [error_of(la.cp_to_tensor(la.cp(x, rank)), x) for rank in (1, 4, 12)]
    assert errors == sorted(errors, reverse=True)
    assert la.tucker(x, (6, 1, 1, 1)).core.shape == (6, 1, 1, 1)
    assert_same(la.cp_to_tensor(la.cp(x * 0, 2)), x * 0)

    def fit(x):
        options = {"max_sweeps": 3, "tolerance": 0}
        return la.cp_to_tensor(la.cp(x, 4, **options)), la.tucker(x, ranks, **options).core

    captured = tr.capture(fit)
    for shift in range(3):
        assert_same(captured(put(x + shift)), [host(each) for each in fit(put(x + shift))], 100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: la.vector_norm(a, axis=2), "vector_norm: axis 2"),
        (lambda a: la.vector_norm(a[:0], ord=-1), "is empty"),
        (lambda a: la.matrix_norm(a, ord=3), "no norm of order 3"),
        (lambda a: la.matrix_norm(a, ord="max"), "nuc"),
        (lambda a: la.norm(a[0], "fro"), "needs two axes"),
        (lambda a: la.cond(a, 1), "cond: .*square"),
        (lambda a: la.lstsq(a, a[0]), "has 2 rows"),
        (lambda a: la.lstsq(a[:, None], a.T[..., None, :]), r"lstsq \(batch axes"),
        (lambda a: la.eig(a[:, :1, None], a.T[:, :1, None]), r"eig \(batch axes"),
        (lambda a: la.pinv(a, 0.1, rtol=0.1), "not both"),
        (lambda a: la.cross(a, a, axis=0), "length 3"),
        (lambda a: la.outer(a, a), "one axis"),
        (lambda a: la.trace(a[0]), "two axes"),
        (lambda a: la.matrix_power(a, 2), "square"),
        (lambda a: la.expm(a[:, :2], max_squarings=-1), "negative"),
        (lambda a: la.eig(a[:, :2], tr.eye(3)), "differ in size"),
        (lambda a: la.solve_banded((1, 1), a, a[0]), "a row each"),
        (lambda a: la.solve_banded((1, 0), a, a), "stand for 3 rows"),
        (lambda a: la.funm(a[:, :2], tr.sum), "made eigenvalues"),
        (lambda a: la.fractional_matrix_power(a[:, :2], np.nan), "the power is"),
        (lambda a: tr.polynomial.polyroots(a * 0), "last coefficient"),
        (lambda a: la.fold(a, 0, (3, 2)), "unfolds to"),
        (lambda a: la.mode_n_product(a, a, 0), "as long"),
        (lambda a: la.tucker(a, (3, 1)), "from 1 to its length"),
        (lambda a: la.cp(a, 0), "positive"),
        (lambda a: la.tensor_train(a, tolerance=-1), "tolerance"),
        (lambda a: la.tensor_train_to_tensor([a[None]]), "1 at both ends"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(tr.ones((2, 3)))
