"""The iterative solvers, their preconditioners and triangular solves, against SciPy.

The C++ tests run each method on every device. Those here that take no device run on the CPU.
"""

import re
import signal
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
import trine as tr
from trine.sparse import csr_array, linalg

from sparse_problems import indefinite, poisson, power_law, vector_for, with_phases
from support import cost_of, host

ROOT = Path(__file__).parents[2]
MATRICES = {
    "poisson": poisson(24),
    "convection": poisson(24, 0.3),
    "indefinite": indefinite(9),
    "power_law": power_law(400),
    "hermitian": with_phases(poisson(12)),
    "complex": sp.csr_array(with_phases(poisson(12, 0.3)) + 0.5j * sp.eye_array(144)),
}
HERMITIAN = ("cg", "minres")
KRYLOV = (*HERMITIAN, "gmres", "lgmres", "bicgstab", "cgs", "qmr")


def error_of(a, x, b):
    return np.linalg.norm(b - a @ host(x)) / np.linalg.norm(b)


def scipy_iterations(name, a, b, rtol, inverse=None):
    count = 0

    def step(x):
        nonlocal count
        count += 1
        # SciPy's minres has a looser test of its own.
        if name == "minres" and np.linalg.norm(b - a @ x) <= rtol * np.linalg.norm(b):
            raise StopIteration

    def counted(x):
        step(x)
        return a @ x

    if name == "lgmres":  # It tells only of cycles, each of which begins with one more product.
        cycles = []
        counting = theirs.LinearOperator(a.shape, counted, dtype=a.dtype)
        assert theirs.lgmres(counting, b, rtol=rtol, M=inverse, callback=cycles.append)[1] == 0
        return count - len(cycles)
    options = {"gmres": {"callback_type": "pr_norm"}, "minres": {"rtol": 1e-15}}.get(name, {})
    if name == "qmr" and inverse is not None:
        options = {"M1": theirs.aslinearoperator(sp.eye_array(b.size)), "M2": inverse}
    elif inverse is not None:
        options["M"] = inverse
    try:
        assert getattr(theirs, name)(a, b, **{"rtol": rtol, **options}, callback=step)[1] == 0
    except StopIteration:
        return count
    return count


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name in KRYLOV
        for kind in MATRICES
        if name not in HERMITIAN or kind not in ("convection", "complex")
    ],
)
def test_iterations_are_within_a_fifth_of_scipys(name, kind):
    a = MATRICES[kind]
    b = vector_for(a)
    result = getattr(linalg, name)(csr_array(a), b, rtol=1e-7)
    assert result.converged and error_of(a, result.x, b) <= 1e-7
    assert result.residual_norm == pytest.approx(np.linalg.norm(b - a @ host(result.x)), rel=1e-4)
    assert result.iterations == pytest.approx(scipy_iterations(name, a, b, 1e-7), rel=0.2)


@pytest.mark.parametrize("make", [linalg.jacobi_preconditioner, linalg.ilu, linalg.ichol])
@pytest.mark.parametrize("name", KRYLOV)
def test_every_preconditioner_serves_every_solver(name, make):
    a = with_phases(poisson(16) + sp.diags_array(np.arange(256.0) % 7 / 50))
    b = vector_for(a)
    inverse = make(csr_array(a))
    result = getattr(linalg, name)(csr_array(a), b, rtol=1e-9, M=inverse)
    assert result.converged and error_of(a, result.x, b) <= 1e-9
    same = theirs.aslinearoperator(host(inverse @ np.eye(256)))
    assert result.iterations == pytest.approx(scipy_iterations(name, a, b, 1e-9, same), rel=0.2)


@pytest.mark.parametrize("name", [*KRYLOV, "adaptive_gmres", "jacobi", "sor"])
def test_each_dtype(name):
    for dtype in ("float32", "complex64", "complex128", "int16"):
        a = poisson(4) if np.dtype(dtype).kind != "c" else with_phases(poisson(4))
        b = 9 * vector_for(a)
        a, b = a.astype(dtype), b.astype(dtype)
        x, info = getattr(linalg, name)(csr_array(a), b)
        assert info == 0 and error_of(a, x, b) < 1.1e-5
        assert x.dtype == ("float64" if dtype == "int16" else dtype)


def test_complex_numbers_and_functions_on_each_device(device):
    a = with_phases(poisson(5)).astype(np.complex64)
    b = vector_for(a)
    ours = csr_array(a)
    for solve in (linalg.cg, linalg.gmres):
        result = solve(lambda x: ours @ x, b, M=linalg.ichol(ours), rtol=1e-4)
        assert result.converged and result.x.device == device
        assert error_of(a, result.x, b) < 1.1e-4


def test_stationary_sweeps_are_the_textbooks():
    a = poisson(5, 0.3)
    b = vector_for(a)
    dense = a.toarray()
    splittings = {"jacobi": np.diag(np.diag(dense)) / 0.8}
    splittings["sor"] = splittings["jacobi"] + np.tril(dense, -1)
    for name, splitting in splittings.items():
        x = np.ones(25)
        for _ in range(5):
            x = x + np.linalg.solve(splitting, b - dense @ x)
        result = getattr(linalg, name)(a, b, np.ones(25), omega=0.8, maxiter=5)
        assert (result.reason, result.iterations, result.info) == ("iteration_limit", 5, 5)
        np.testing.assert_allclose(host(result.x), x, atol=1e-13)
    assert linalg.jacobi(np.array([[1.0, 9], [9, 1]]), [1.0, 0]).reason == "not_finite"


def test_options_of_single_solvers():
    a = MATRICES["convection"]
    b = vector_for(a)
    factors = linalg.ilu(a)
    halves = {
        "M1": linalg.TriangularSolver(factors.L),
        "M2": linalg.TriangularSolver(factors.U, lower=False),
    }
    result = linalg.qmr(a, b, rtol=1e-9, **halves)
    assert error_of(a, result.x, b) <= 1e-9 and result.iterations < 35
    a = MATRICES["poisson"]
    x = linalg.minres(a, b, shift=0.3, rtol=1e-9).x
    assert error_of(a - 0.3 * sp.eye_array(b.size), x, b) <= 1e-9
    plain = linalg.gmres(a, b, restart=5).iterations
    assert linalg.lgmres(a, b, inner_m=5, outer_k=0).iterations == plain
    assert linalg.lgmres(a, b, inner_m=5).iterations < plain / 2


def test_adaptive_gmres_adds_fill_only_when_it_stalls():
    easy = MATRICES["convection"]
    assert linalg.adaptive_gmres(easy, vector_for(easy)).fill_level == 0
    hard = poisson(20) - sp.eye_array(400)
    b = vector_for(hard)
    assert not linalg.gmres(hard, b, M=linalg.ilu(hard), restart=10, maxiter=40).converged
    result = linalg.adaptive_gmres(hard, b, restart=10, maxiter=40, max_level=20)
    assert result.converged and result.fill_level > 0 and error_of(hard, result.x, b) <= 1e-5
    without_pivots = linalg.adaptive_gmres(np.array([[0.0, 1], [1, 0]]), [1.0, 2])
    assert without_pivots.x.tolist() == pytest.approx([2, 1]) and without_pivots.fill_level is None


@pytest.mark.parametrize("name", [*KRYLOV, "adaptive_gmres"])
def test_a_system_with_no_solution_is_a_failure(name):
    result = getattr(linalg, name)(np.diag([1.0, 2, 3, 0]), np.ones(4))
    assert not result.converged and result.info != 0


def test_a_cycle_that_gains_nothing_is_stagnation():
    rotation = np.roll(np.eye(30), 1, axis=0)
    assert linalg.gmres(rotation, np.eye(30)[0]).reason == "stagnation"
    assert linalg.gmres(rotation, np.eye(30)[0], restart=30).iterations == 30


def test_long_cycles_keep_their_basis_orthogonal():
    random = np.random.default_rng(0)
    left, right = np.linalg.qr(random.normal(size=(2, 120, 120)))[0]
    for a in (left * np.logspace(0, 8, 120) @ right, left * np.logspace(0, 8, 120) @ left.T):
        b = a @ np.ones(120)
        result = linalg.gmres(a, b, rtol=1e-14, restart=120, maxiter=1)
        assert result.converged and error_of(a, result.x, b) < 2e-14


def test_callbacks():
    a = MATRICES["poisson"]
    b = vector_for(a)
    iterates = []
    result = linalg.cg(a, b, callback=iterates.append)
    assert len(iterates) == result.iterations and tr.all(iterates[-1] == result[0])

    def stop_at_three(intermediate_result):
        x, iterations, norm = intermediate_result
        assert norm == pytest.approx(np.linalg.norm(b - a @ host(x)))
        if iterations == 3:
            raise StopIteration

    result = linalg.bicgstab(a, b, callback=stop_at_three)
    assert (result.reason, result.iterations, result.converged) == ("cancelled", 3, False)
    with pytest.raises(ZeroDivisionError):
        linalg.gmres(lambda x: 1 / 0, b)


def test_a_signal_interrupts_a_solver():
    def interrupt(*_):
        raise KeyboardInterrupt

    n = 100_000
    a = csr_array(sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n)))
    earlier = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        for endless in (lambda: linalg.jacobi(a, tr.ones(n)), lambda: linalg.eigsh(a, 1)):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
                endless()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def test_operators_combine():
    random = np.random.default_rng(0)
    dense = random.normal(size=(3, 4)) + 1j * random.normal(size=(3, 4))

    class Subclass(linalg.LinearOperator):
        def _matvec(self, x):
            return dense @ np.asarray(x)

        def _rmatvec(self, x):
            return dense.conj().T @ np.asarray(x)

    kinds = dense, csr_array(dense), sp.coo_array(dense), theirs.aslinearoperator(dense)
    for a in (*map(linalg.aslinearoperator, kinds), Subclass((3, 4))):
        square = dense @ dense.conj().T
        for ours, wanted in (
            (a, dense),
            (a.T, dense.T),
            ((2j * a - a / 4).H, ((2j - 0.25) * dense).conj().T),
            ((a @ a.H + np.eye(3)).T, square.T + np.eye(3)),
            (csr_array(square) @ a, square @ dense),
        ):
            assert ours.shape == wanted.shape
            np.testing.assert_allclose(host(ours @ np.eye(wanted.shape[1])), wanted)
            np.testing.assert_allclose(host(np.ones(wanted.shape[0]) @ ours), wanted.sum(axis=0))
        assert a.matvec(np.ones((4, 1))).shape == (3, 1) and a.dtype == tr.complex128
    with pytest.raises(TypeError, match="rmatvec"):
        linalg.LinearOperator((2, 2), abs).adjoint()
    with pytest.raises(ValueError, match="cannot multiply"):
        a @ np.ones(3)


@pytest.mark.parametrize("name", [*KRYLOV, "adaptive_gmres", "jacobi", "sor"])
def test_derivatives_are_those_of_a_dense_solve(name):
    a = csr_array(with_phases(poisson(3, 0 if name in HERMITIAN else 0.3)))
    b = tr.asarray(vector_for(a.to_scipy()))
    options = {} if name == "sor" else {"M": linalg.ilu(a)}

    def iterative(values, b):
        return getattr(linalg, name)(a.with_data(values), b, rtol=1e-12, **options).x

    def dense(values, b):
        return tr.linalg.solve(a.with_data(values).toarray(), b)

    def derivatives(solve):
        forward = tr.jvp(solve, (a.data, b), (a.data * a.data, b * b))[1]
        return forward, *tr.vjp(solve, a.data, b)[1](b * b)

    for got, wanted in zip(derivatives(iterative), derivatives(dense), strict=True):
        np.testing.assert_allclose(host(got), host(wanted), atol=1e-9)


def test_backward_reaches_a_dense_matrix_past_a_traced_preconditioner():
    a = tr.asarray([[3.0, 1], [1, 2]])
    a.requires_grad = True
    linalg.cg(a, [1.0, 2], M=linalg.ilu(csr_array(a)), rtol=1e-12).x.sum().backward()
    np.testing.assert_allclose(host(a.grad), [[0, -0.2], [0, -0.4]], atol=1e-10)


def dense_ilu(a, most):
    """Gaussian elimination with a table of levels."""
    n = len(a)
    levels = np.where((a != 0) | np.eye(n, dtype=bool), 0, np.inf)
    for k in range(n):
        levels[levels > most] = np.inf
        rest = slice(k + 1, n)
        levels[rest, rest] = np.minimum(levels[rest, rest], levels[rest, [k]] + levels[k, rest] + 1)
    lu = a.copy()
    for k in range(n):
        lu[k + 1 :, k] /= lu[k, k]
        lu[k + 1 :, k + 1 :] -= np.outer(lu[k + 1 :, k], lu[k, k + 1 :])
        lu[levels > most] = 0
    return np.tril(lu, -1) + np.eye(n), np.triu(lu), np.sum(levels <= most)


@pytest.mark.parametrize("level", [0, 1, 2, 3])
def test_ilu_matches_a_dense_model(level):
    a = sp.random_array((40, 40), density=0.06, dtype=complex, rng=1) + 2 * sp.eye_array(40)
    pattern = linalg.IluPattern(a, level)
    for scaled in (a, a * a):
        lower, upper, count = dense_ilu(scaled.toarray(), level)
        factors = pattern.factor(scaled)
        assert pattern.nnz == count
        np.testing.assert_allclose(host(factors.L.toarray()), lower, atol=1e-13)
        np.testing.assert_allclose(host(factors.U.toarray()), upper, atol=1e-13)
        inverse = np.linalg.inv(lower @ upper)
        np.testing.assert_allclose(host(factors.solve(np.eye(40))), inverse, atol=1e-13)
        np.testing.assert_allclose(host(factors.H @ np.eye(40)), inverse.conj().T, atol=1e-13)


def test_ichol_is_ilu_of_a_hermitian_matrix():
    a = with_phases(power_law(50))
    lower, upper, _ = dense_ilu(a.toarray(), 0)
    factors = linalg.ichol(sp.tril(a))
    np.testing.assert_allclose(host((factors.L @ factors.U).toarray()), lower @ upper, atol=1e-12)


@pytest.mark.parametrize("lower", [True, False])
def test_triangular_solves(lower, device):
    a = (power_law(300) / 40 + sp.eye_array(300)).astype(np.float32)
    a = sp.csr_array((sp.tril if lower else sp.triu)(a))
    b = np.random.default_rng(0).normal(size=(300, 70)).astype(np.float32)
    for unit in (False, True):
        solver = linalg.TriangularSolver(a, lower, unit)
        wanted = theirs.spsolve_triangular(a, b, lower, unit_diagonal=unit)
        np.testing.assert_allclose(host(solver.solve(b)), wanted, atol=1e-5)
        got = linalg.spsolve_triangular(a, b[:, 0], lower, unit_diagonal=unit)
        np.testing.assert_allclose(host(got), wanted[:, 0], atol=1e-5)
    captured = tr.capture(solver.solve)
    captured(got)
    assert cost_of(lambda: captured(got))["host_transfers"] == 0


@pytest.mark.parametrize("lower", [True, False])
def test_one_solve_with_a_triangle_of_a_large_matrix(lower, device):
    """On CUDA this is cuSPARSE's, and the matrix stays on the device."""
    n, rng = 5000, np.random.default_rng(0)
    others = sp.random_array((n, n), density=1e-3, rng=rng) / 10
    others.setdiag(0)
    others.eliminate_zeros()
    is_cuda = device.startswith("cuda")
    for dtype in "fdFD" if is_cuda else "f":
        turn = 1j if dtype in "FD" else 1
        b = rng.normal(size=n).astype(dtype)
        for diagonal, unit in ((2, False), (2, True), (0, True)):
            a = sp.csr_array(others * turn + diagonal * sp.eye_array(n)).astype(dtype)
            a.eliminate_zeros()
            part = (sp.tril if lower else sp.triu)(a, format="csr")
            wanted = theirs.spsolve_triangular(part, b, lower, unit_diagonal=unit)
            ours = tr.sparse.from_scipy(a)
            before = tr.stats()["transfers_from_host"]
            got = linalg.spsolve_triangular(ours, tr.asarray(b)[:, None], lower, unit_diagonal=unit)
            if is_cuda and tr.vendor_routines_enabled():
                assert tr.stats()["transfers_from_host"] == before + 1
            assert got.dtype == tr.asarray(b).dtype
            np.testing.assert_allclose(host(got), wanted[:, None], atol=100 * np.finfo(dtype).eps)
    with pytest.raises(tr.linalg.LinAlgError, match="zero in row 0"):
        linalg.spsolve_triangular(ours, b, lower)


@pytest.mark.skipif(not (ROOT / "include").is_dir(), reason="the sources are not beside the tests")
def test_the_headers_match_the_module():
    headers = ("solvers", "eigensolvers", "preconditioners", "triangular", "linear_operator")
    text = "".join((ROOT / f"include/trine/sparse/{name}.hpp").read_text() for name in headers)
    names = re.findall(r"^(?:class TRINE_API (\w+)|TRINE_API [^(;]*?(\w+)\()", text, re.MULTILINE)
    assert {"".join(pair) for pair in names} - set(linalg.__all__) == {"name"}
    assert all(getattr(linalg, name).__doc__ for name in linalg.__all__)
