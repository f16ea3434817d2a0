"""Sparse LU, QR, orderings and matchings agree with SciPy and NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import trine as tr
from scipy.sparse import csgraph
from trine.sparse import linalg

from support import assert_same, host, native

HEADERS = Path(__file__).parents[2] / "include" / "trine" / "sparse"


def grid(side: int, wind: float = 0) -> sp.csc_array:
    line = sp.diags_array([-1.0 - wind, 2.0, -1.0 + wind], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csc_array(sp.kronsum(line, line))


def scattered(shape: tuple[int, int], density: float, seed: int, dtype: str = "float64"):
    random = np.random.default_rng(seed)
    values = random.normal(size=shape) + 1j * random.normal(size=shape)
    values = values if dtype.startswith("complex") else values.real
    return (values * (random.random(shape) < density)).astype(dtype)


def power_law(n: int) -> sp.csc_array:
    random = np.random.default_rng(0)
    places = np.minimum(random.zipf(1.4, 4 * n), n) - 1, random.integers(n, size=4 * n)
    return sp.csc_array(sp.coo_array((random.normal(size=4 * n), places), (n, n)) + sp.eye_array(n))


MATRICES = {
    "poisson": grid(30),
    "convection": grid(30, 3),
    "indefinite": sp.csc_array(grid(30) - 3.3 * sp.eye_array(900)),
    "saddle": sp.block_array([[grid(9), sp.eye_array(81, 9)], [sp.eye_array(9, 81), None]]).tocsc(),
    "power law": power_law(600),
}


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("permc_spec", ["COLAMD", "MMD_AT_PLUS_A", "NATURAL"])
def test_lu(name, permc_spec):
    a = MATRICES[name]
    b = np.random.default_rng(0).normal(size=(a.shape[0], 10))
    ours, theirs = linalg.splu(a, permc_spec), scipy.sparse.linalg.splu(a, permc_spec)
    assert_same(ours.solve(b), theirs.solve(b), 1e6)
    lower, upper = host(ours.L.toarray()), host(ours.U.toarray())
    assert (np.diag(lower) == 1).all() and abs(lower).max() <= 1 + 1e-15
    assert not np.triu(lower, 1).any() and not np.tril(upper, -1).any()
    product = (sp.csr_array(lower) @ upper)[host(ours.perm_r)][:, host(ours.perm_c)]
    np.testing.assert_allclose(product, a.toarray(), atol=1e-11)
    assert ours.L.nnz + ours.U.nnz - a.shape[0] <= ours.nnz
    if permc_spec == "MMD_AT_PLUS_A":  # It bounds the fill only while pivots stay on the diagonal.
        ours, theirs = linalg.splu(a, permc_spec, 0), scipy.sparse.linalg.splu(a, permc_spec, 0)
    assert ours.nnz < 1.1 * theirs.nnz


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("factorise", [linalg.splu, linalg.spqr])
def test_dtypes_and_transposes(dtype, factorise, device):
    dtype = native(dtype).name
    a = scattered((20, 20), 0.2, 0, dtype) + 4 * np.eye(20, dtype=dtype)[::-1]
    factors = factorise(tr.sparse.csr_array(a))
    assert (factors.shape, factors.dtype, factors.device) == ((20, 20), dtype, device)
    for b in (scattered((3, 20), 1, 1, dtype).T, scattered((20, 1), 1, 1, "complex64")[:, 0]):
        for trans, matrix in {"N": a, "T": a.T, "H": a.T.conj()}.items():
            x = factors.solve(tr.asarray(b), trans)
            assert x.device == device
            assert_same(x, np.linalg.solve(matrix, b), 100)
    other = a * np.arange(1, 21, dtype="float32")
    again = factors.refactor(tr.sparse.coo_array(other))
    assert_same(again.solve(b), np.linalg.solve(other, b), 100)
    assert_same(factors.solve(b), np.linalg.solve(a, b), 100)


def test_spsolve():
    a = sp.csr_array(np.array([[0, 2], [4, 1]]))
    for b in ([2, 5], [[2], [5]], [[2, 0], [5, 1]]):
        assert_same(linalg.spsolve(a, b), scipy.sparse.linalg.spsolve(a, np.array(b)))
    assert_same(linalg.spsolve(a, a).toarray(), np.eye(2))
    assert_same(linalg.factorized(a)([2, 5]), np.ones(2))
    with pytest.raises(tr.linalg.LinAlgError, match="spsolve: the matrix is singular"):
        linalg.spsolve(sp.csr_array(np.ones((2, 2))), [1, 1])
    with pytest.raises(ValueError, match="permc_spec"):
        linalg.splu(a, "METIS")
    with pytest.raises(ValueError, match="trans"):
        linalg.splu(a).solve([1, 1], "X")


def test_lu_factors_are_an_operator():
    a = MATRICES["convection"] * (1 + 2j)
    lu, b = linalg.splu(a), np.ones(900)
    assert_same(lu.H @ b, host(lu.solve(b, "H")))
    assert linalg.qmr(a, b, M=lu).iterations == 1
    assert linalg.gmres(a + 1e-3 * sp.eye_array(900), b, M=lu).iterations <= 3


def test_a_threshold_keeps_pivots_on_the_diagonal():
    a = MATRICES["indefinite"]
    for threshold in (0, 1):
        lu = linalg.splu(a, diag_pivot_thresh=threshold)
        assert tr.array_equal(lu.perm_r, lu.perm_c) == (threshold == 0)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_qr_gives_the_pseudo_inverse(dtype):
    random = np.random.default_rng(1)
    for seed in range(150):
        m, k, n = random.integers(1, 25, 3)
        a = scattered((m, n), random.uniform(0.03, 0.3), seed, dtype)
        if seed % 2:  # Then values make the rank low, and not just places.
            a = scattered((m, k), 0.2, seed, dtype) @ scattered((k, n), 0.2, seed + 999)
        values = np.linalg.svd(a, compute_uv=False)
        qr = linalg.spqr(tr.sparse.csr_array(a), ("COLAMD", "NATURAL")[seed % 3 == 0], 1e-9)
        assert qr.rank == (values > 1e-12).sum()
        inverse = np.linalg.pinv(a, 1e-12)
        assert_same(qr.solve(np.eye(m)), inverse, 1e7)
        assert_same(qr.solve(np.eye(n), "T"), inverse.T, 1e7)


def test_qr_of_a_grid_and_of_scaled_columns():
    difference = sp.eye_array(14, 15) - sp.eye_array(14, 15, k=1)
    same = sp.eye_array(15)
    a = sp.vstack([sp.kron(difference, same), sp.kron(same, difference)]).tocsr()
    heights = np.random.default_rng(0).normal(size=225)
    qr = linalg.spqr(a)
    assert qr.rank == 224
    assert_same(qr.solve(a @ heights), heights - heights.mean(), 1e3)

    scales = np.array([1e-200, 1, 1e200])
    a = scattered((6, 3), 1, 0)
    x = linalg.spqr(sp.csr_array(a * scales)).solve(np.ones(6))
    assert_same(x * scales, np.linalg.lstsq(a, np.ones(6))[0], 100)


def test_colamd_cuts_fill():
    a = MATRICES["poisson"]
    order = host(linalg.colamd(a))
    assert sorted(order) == list(range(900))
    ordered = scipy.sparse.linalg.splu(a[order][:, order], "NATURAL", relax=1).nnz
    assert ordered < 1.15 * scipy.sparse.linalg.splu(a, relax=1).nnz
    assert ordered < 0.7 * scipy.sparse.linalg.splu(a, "NATURAL", relax=1).nnz


def test_matchings():
    random = np.random.default_rng(0)
    for seed in range(100):
        m, n = random.integers(1, 60, 2)
        dense = scattered((m, m if seed % 2 else n), random.uniform(0.01, 0.12), seed)
        a = sp.csr_array(dense)
        rank = csgraph.structural_rank(a)
        assert linalg.structural_rank(a) == rank
        for perm_type, matrix in (("column", dense), ("row", dense.T)):
            match = host(linalg.maximum_bipartite_matching(a, perm_type))
            assert match.shape == csgraph.maximum_bipartite_matching(a, perm_type).shape
            (matched,) = np.nonzero(match >= 0)
            assert len(set(match[matched])) == len(matched) == rank
            assert matrix[matched, match[matched]].all()
        if seed % 2:
            rows = host(linalg.maximum_transversal(a))
            assert sorted(rows) == list(range(m))
            assert np.count_nonzero(np.diag(dense[rows])) == rank


def test_one_long_augmenting_path():
    n = 200_000
    shifted = sp.eye_array(n, k=1) + sp.eye_array(n, k=1 - n)
    a = sp.diags_array(np.arange(n) > 0, dtype=float) + shifted
    assert_same(linalg.maximum_transversal(a.tocsr()), np.roll(np.arange(n, dtype="int32"), 1))


def test_gradients_and_capture(device):
    dense = scattered((5, 5), 0.4, 0, "float32") + 3 * np.eye(5, dtype="float32")
    a, b = tr.sparse.csr_array(dense), tr.arange(5, dtype="float32")
    for solve in (linalg.spsolve, lambda a, b: linalg.spqr(a).solve(b)):
        by_values, by_b = tr.grad(
            lambda values, b, solve=solve: solve(a.with_data(values), b).sum(), argnums=(0, 1)
        )(a.data, b)
        y = np.linalg.solve(dense.T, np.ones(5, "float32"))
        assert_same(by_b, y, 20)
        assert_same(by_values, -np.outer(y, np.linalg.solve(dense, host(b)))[dense != 0], 20)
    with pytest.raises(tr.GradientError, match="splu's U"):
        tr.grad(lambda values: linalg.splu(a.with_data(values)).U.data.sum())(a.data)
    for function in (
        linalg.splu(a).solve,
        lambda b: linalg.spsolve(a, b),
        lambda _: linalg.colamd(a),
    ):
        with pytest.raises(tr.CaptureError):
            tr.capture(function)(b)


def test_factors_keep_to_the_memory_limit():
    a = tr.sparse.csc_array(grid(150))
    tr.set_memory_limit("cpu", tr.memory_stats("cpu")["bytes_in_use"] + 8_000_000)
    try:
        with pytest.raises(MemoryError, match="splu: the factors pass"):
            linalg.splu(a, "NATURAL")
    finally:
        tr.set_memory_limit("cpu", None)


@pytest.mark.skipif(not HEADERS.is_dir(), reason="the headers are not beside the tests")
def test_every_cpp_name_is_bound():
    parts = ("factorisations", "files", "multigrid", "orderings")
    text = "".join((HEADERS / f"{part}.hpp").read_text() for part in parts)
    found = re.findall(r"^TRINE_API [^(;]*?(\w+)\(|^class TRINE_API (\w+)", text, re.MULTILINE)
    assert {"".join(pair) for pair in found} - set(linalg.__all__) == {"load", "save"}
