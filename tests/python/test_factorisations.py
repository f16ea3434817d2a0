"""Factorisations and square systems, against NumPy's values."""

import multiprocessing

import numpy as np
import pytest
import trine as tr

from support import host, native

RANDOM = np.random.default_rng(6)


def drawn(*shape, dtype=np.float32):
    values = RANDOM.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * RANDOM.standard_normal(shape)
    return values.astype(dtype)


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def assert_close(found, wanted):
    found = host(found)
    assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
    tolerance = 500 * np.finfo(wanted.dtype).eps * np.max(np.abs(wanted), initial=0)
    np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance)


def check_values(a):
    n = a.shape[-1]
    regular = a / (2 * n**0.5) + 2 * np.eye(n, dtype=a.dtype)[::-1]
    definite = a @ adjoint(a) / n + np.eye(n, dtype=a.dtype)
    b = drawn(n, 3, dtype=a.dtype)
    for name, arguments, options in [
        ("solve", (regular, b), {}),
        ("inv", (regular,), {}),
        ("cholesky", (definite,), {"upper": True}),
        ("svd", (a[..., 1:, :],), {"compute_uv": False}),
        ("eigvalsh", (a,), {"UPLO": "U"}),
        ("qr", (regular[..., 1:],), {"mode": "r"}),
    ]:
        wanted = getattr(np.linalg, name)(*arguments, **options)
        assert_close(getattr(tr.linalg, name)(*map(tr.asarray, arguments), **options), wanted)
    x = tr.asarray(regular)
    assert_close(tr.linalg.qr(x).Q, np.linalg.qr(regular).Q)
    assert_close(tr.linalg.slogdet(x).sign, np.linalg.slogdet(regular).sign)
    assert_close(tr.linalg.slogdet(x).logabsdet, np.linalg.slogdet(regular).logabsdet)


@pytest.mark.parametrize("n", [5, 40])
def test_values(n, device):
    for dtype in (np.float32, np.complex128) if device == "cpu" else (np.float32,):
        check_values(drawn(2, 3, n, n, dtype=dtype))


def assert_product(factors, a):
    """Compares the two along a few directions, which takes no large product."""
    directions = found = drawn(a.shape[-1], 2, dtype=a.dtype)
    for factor in reversed(factors):
        found = np.einsum("ij,jk", factor, found)
    assert_close(tr.asarray(found), np.einsum("ij,jk", a, directions))


# These are past the last block sizes of the CPU's routines, and are cut among its threads.
@pytest.mark.parametrize(("n", "dtype"), [(1030, np.float64), (300, np.complex128)])
def test_large_matrices(n, dtype):
    check_large_matrix(drawn(n, n, dtype=dtype))


def awkward_matrices(n):
    """They deflate in divide and conquer, or leave the reductions rows of zeros or tiny numbers."""
    ladder = np.abs(np.arange(n) % 21 - 10.0)
    beside = np.where(np.arange(1, n) % 21, 1, 1e-7)
    turn = np.linalg.qr(drawn(n, n, dtype=np.float64)).Q
    steps = np.logspace(0, -300, n)
    yield np.diag(ladder) + np.diag(beside, 1) + np.diag(beside, -1)
    yield np.eye(n) + np.diag(beside, 1) + np.diag(beside, -1)
    yield from (np.ones((n, n)), np.eye(n), np.eye(n)[::-1], (turn * ladder) @ turn.T)
    for scales in (steps, steps**0.1, steps[::-1] ** 0.1):
        yield (turn + turn.T) * scales[:, None] ** 0.5 * scales**0.5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_awkward_spectra(dtype):
    n = 333
    for matrix in awkward_matrices(n):
        a = matrix.astype(dtype)
        w, v = map(host, tr.linalg.eigh(a))
        u, s, vh = map(host, tr.linalg.svd(a))
        assert_close(w, np.linalg.eigvalsh(a))
        assert_close(s, np.linalg.svdvals(a))
        for product in ((v * w) @ v.T, (u * s) @ vh):
            assert np.abs(product - a).max() < 100 * np.finfo(dtype).eps * s[0]
        for vectors in (v, u, vh):
            assert_close(vectors.T @ vectors, np.eye(n, dtype=dtype))


def test_a_matrix_graded_down_to_underflow():
    """LAPACK's iteration does not converge on it."""
    scales = 10 ** (-4.0 * np.arange(40)[::-1])
    lower = np.tril(np.random.default_rng(4).normal(size=(40, 40)) * scales * scales[:, None])
    a = ((lower + np.tril(lower, -1).T) * 2**28).astype(np.float32)
    w, v = map(host, tr.linalg.eigh(a))
    assert_close(w, np.linalg.eigvalsh(a))
    assert_close((v * w) @ v.T, a)


# On CUDA these go to cuSOLVER, if it is enabled.
def test_large_matrices_and_long_batches_on_a_gpu(device):
    if not tr.properties(device).is_gpu:
        pytest.skip("it needs a real GPU")
    for dtype in {native(name) for name in ("float32", "float64", "complex64", "complex128")}:
        check_large_matrix(drawn(300, 300, dtype=dtype))
        for a in (drawn(17_000, 32, 32, dtype=dtype), drawn(20, 70, 70, dtype=dtype)):
            assert_close(tr.linalg.eigvalsh(a), np.linalg.eigvalsh(a))
        deficient = drawn(300, 9, dtype=dtype) @ drawn(9, 300, dtype=dtype)
        for a in (drawn(100_000, 8, dtype=dtype), deficient):
            assert_close(tr.linalg.svdvals(a), np.linalg.svdvals(a))
        assert tr.linalg.matrix_rank(deficient) == 9


def check_large_matrix(a):
    n, dtype = len(a), a.dtype
    definite = a + adjoint(a) + n * np.eye(n, dtype=dtype)
    assert_product([*map(host, tr.linalg.lu(a))], a)
    assert_product([definite, host(tr.linalg.solve(definite, a))], a)
    lower = host(tr.linalg.cholesky(definite))
    assert_product([lower, adjoint(lower)], definite)
    q, r = map(host, tr.linalg.qr(a))
    assert_product([q, r], a)
    assert_product([adjoint(q), q], np.eye(n, dtype=dtype))
    tall, definite = a[:, :290], definite[:400, :400]
    u, s, vh = map(host, tr.linalg.svd(tall, full_matrices=False))
    assert_product([u * s, vh], tall)
    w, v = map(host, tr.linalg.eigh(definite))
    assert_product([v * w, adjoint(v)], definite)


@pytest.mark.parametrize("n", [4, 36])
def test_any_strides(n, device):
    base = drawn(3, 2, 2 * n, 2 * n) / n
    base[..., range(2 * n), range(2 * n)] += 3
    for view in (
        lambda x: x[::-1, 0, ::-2, ::-2],
        lambda x: x[:, :, 1 : n + 1, 1 : n + 1].swapaxes(0, 1).mT,
    ):
        a, x = view(base), view(tr.asarray(base))
        assert_close(tr.linalg.solve(x, x.mT), np.linalg.solve(a, a.mT))
        assert_close(tr.linalg.solve_triangular(x, x), np.linalg.solve(np.triu(a), a))
        assert_close(tr.linalg.cholesky(x), np.linalg.cholesky(a))
        assert_close(tr.linalg.qr(x).R, np.linalg.qr(a).R)
        assert_close(tr.linalg.svdvals(x), np.linalg.svdvals(a))
        assert_close(tr.linalg.eigh(x).eigenvalues, np.linalg.eigvalsh(a))


@pytest.mark.parametrize(
    ("batch", "sides"),
    [
        ((), (3,)),
        ((2,), (3,)),
        ((), (4, 3, 2)),
        ((1, 1), (3, 2)),
        ((2, 1), (4, 3, 1)),
        ((), (0, 3, 2)),
    ],
)
def test_batches_broadcast(batch, sides):
    a = drawn(*batch, 3, 3, dtype=complex) + 4 * np.eye(3)
    b = drawn(*sides, dtype=float)
    wanted = np.linalg.solve(a, b)
    solution, status = tr.linalg.try_solve(a, b)
    assert status.shape == batch
    assert_close(solution, wanted)
    assert_close(tr.linalg.lu_solve(tr.linalg.lu_factor(a.mT), b, trans=1), wanted)
    assert_close(
        tr.linalg.cho_solve(tr.linalg.cho_factor(a @ adjoint(a)), b),
        np.linalg.solve(a @ adjoint(a), b),
    )
    unit = np.tril(a, -1) + np.eye(3)
    found = tr.linalg.solve_triangular(a, b, "C", lower=True, unit_diagonal=True)
    assert_close(found, np.linalg.solve(adjoint(unit), b))


def test_errors():
    assert issubclass(tr.linalg.LinAlgError, ValueError)
    with pytest.raises(tr.LinAlgError, match="inv: the matrix is singular"):
        tr.linalg.inv([[1, 2], [2, 4]])
    for call in (
        lambda a: tr.linalg.qr(a, mode="raw"),
        lambda a: tr.linalg.eigh(a, UPLO="X"),
        lambda a: tr.linalg.solve_triangular(a, a, trans=3),
    ):
        with pytest.raises(ValueError, match="must be"):
            call(tr.eye(2))


def all_factors(a):
    groups = (tr.linalg.lu_factor(a), tr.linalg.qr(a), tr.linalg.svd(a), tr.linalg.eigh(a))
    return [host(part) for group in groups for part in group]


def test_results_depend_on_neither_threads_nor_neighbours():
    large, batch = drawn(400, 400), drawn(11, 7, 7)
    threads = tr.thread_count()
    try:
        tr.set_thread_count(1)
        wanted = all_factors(large)
        tr.set_thread_count(3)
        np.testing.assert_equal(all_factors(large), wanted)
    finally:
        tr.set_thread_count(threads)
    np.testing.assert_equal([part[6] for part in all_factors(batch)], all_factors(batch[6]))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_factorises():
    a = drawn(300, 300)
    wanted = all_factors(a)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_equal(all_factors(a), wanted), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_triangle_with_few_columns_on_the_cpu(dtype, columns, lower, order):
    n = 613
    a = drawn(n, n, dtype=dtype) / n + np.eye(n, dtype=dtype)
    b = drawn(n, columns, dtype=dtype)
    x = tr.asarray(a, device="cpu") if order == "C" else tr.asarray(a.T.copy(), device="cpu").T
    found = tr.linalg.solve_triangular(x, tr.asarray(b, device="cpu"), lower=lower)
    assert_close(found, np.linalg.solve(np.tril(a) if lower else np.triu(a), b))
