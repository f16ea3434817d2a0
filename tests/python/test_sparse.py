"""Sparse matrices against SciPy's. Values are small integers, so that every sum is exact."""

import operator
import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
import trine as tr
from trine import sparse

from support import assert_same, cost_of, host, native

ROOT = Path(__file__).parents[2]
FORMATS = ("coo", "csr", "csc")


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(8)


def numbers(rng: np.random.Generator, shape: Any, dtype: Any = np.float32) -> Any:
    values = rng.integers(1, 4, shape) * rng.choice([-1, 1], shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return values.astype(native(dtype))


def scattered(rng: np.random.Generator, shape: Any, count: int, dtype: Any = np.float32) -> Any:
    """Unsorted, with duplicates, some of which cancel."""
    places = tuple(rng.integers(0, max(extent, 1), count) for extent in shape)
    return sp.coo_array((numbers(rng, count, dtype), places), shape=shape)


def uneven(rng: np.random.Generator, dtype: Any = np.float32) -> Any:
    """Rows that span many tiles and blocks, rows that end with a tile, and runs of empty ones."""
    lengths = [895, 896, 0, 894, 1, 4500, *[0] * 2000, 2049, 2048, *rng.integers(0, 20, 300), 0, 0]
    indices = np.concatenate([np.sort(rng.choice(4500, n, False)) for n in lengths if n])
    arrays = numbers(rng, len(indices), dtype), indices, np.cumsum([0, *lengths])
    return sp.csr_array(arrays, shape=(len(lengths), 4500))


def marks(a: Any) -> Any:
    """A 1 for each entry of a csr matrix, stored zeros included."""
    return sp.csr_array((np.ones(a.nnz, np.int64), a.indices, a.indptr), a.shape)


def assert_matrix(got: sparse.sparray, want: Any, format: str, tolerance: float = 0) -> None:
    """Checks the elements, and that the entries are in canonical form."""
    assert (got.format, got.shape, got.dtype) == (format, want.shape, native(want.dtype))
    assert got.row.dtype == got.col.dtype == tr.int32
    rows, columns = (host(x).astype(np.int64) for x in (got.row, got.col))
    by_rows = bool(np.all(np.diff(rows * got.shape[1] + columns) > 0))
    by_columns = bool(np.all(np.diff(columns * got.shape[0] + rows) > 0))
    assert {"csr": by_rows, "csc": by_columns, "coo": by_rows or by_columns}[format]
    copy = got.to_scipy()
    if format != "coo":
        copy.check_format()
    difference = sp.csr_array(copy != want if tolerance == 0 else abs(copy - want) > tolerance)
    assert difference.nnz == 0


def dtypes_for(device: str, *always: Any) -> Iterator[Any]:
    """Each dtype needs kernels of its own, which a software GPU is slow to compile."""
    yield from always
    if device == "cpu" or tr.properties(device).is_gpu:
        yield from (np.float64, np.complex128, np.int64, np.int8, np.bool_)


def test_duplicates_are_summed(device: str) -> None:
    a = sparse.coo_array(([2.0, 1.0, 3.0], ([0, 1, 0], [1, 0, 1])))
    assert (a @ [1.0, 10.0]).tolist() == [50, 1] and a.nnz == 2
    assert (
        repr(a)
        == f"<coo_array of shape (2, 2) and dtype {a.dtype.name} on {a.device}, with 2 entries>"
    )
    b = sparse.csc_array(([1, 0, 2, -2], [2, 0, 1, 1], [0, 2, 2, 4]))
    assert (b.shape, b.indptr.tolist(), b.indices.tolist()) == ((3, 3), [0, 2, 2, 3], [0, 2, 1])
    assert b.data.tolist() == [0, 1, 0] and b.without_zeros().nnz == 1


def test_conversions(device: str, rng: np.random.Generator) -> None:
    for dtype in dtypes_for(device, np.float32):
        want = scattered(rng, (30, 41), 400, dtype)
        for first in FORMATS:
            a = sparse.from_scipy(want.asformat(first))
            assert_same(a.toarray(), want.toarray())
            assert_matrix(getattr(sparse, f"{first}_array")(want.toarray()), want, first)
            for second in FORMATS:
                assert_matrix(a.asformat(second), want, second)
                assert_matrix(a.T.asformat(second), want.T, second)
            for k in (0, 7, -29, 41, -99):
                assert_same(a.diagonal(k), want.toarray().diagonal(k))
    assert_matrix(a.to_device("cpu").to_device(device), want, "csc")
    assert_matrix(pickle.loads(pickle.dumps(a)), want, "csc")
    assert_matrix(
        sparse.csr_array(sp.eye(3, dtype=np.int8), dtype="float32"), sp.eye(3, dtype="f"), "csr"
    )


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 4)])
def test_no_entries(device: str, shape: tuple[int, int]) -> None:
    zeros = np.zeros(shape, np.float32)
    for a in (
        sparse.csr_array(shape, dtype="float32"),
        sparse.csc_array(zeros),
        sparse.coo_array(([], ([], [])), shape, "float32"),
        sparse.csr_array(([], [], [0] * (shape[0] + 1)), shape, "float32"),
    ):
        for b in (a, a.tocsr(), a.tocsc(), a + a.tocsc(), a * a.T.tocoo().T, sparse.tril(a)):
            assert b.nnz == 0
            assert_same(b.toarray(), zeros)
        assert_same(a @ np.ones(shape[1], np.float32), zeros.sum(1))
        assert_same(np.ones((2, shape[0]), np.float32) @ a, np.zeros((2, shape[1]), np.float32))
        assert_same((a @ a.T).toarray(), zeros @ zeros.T)
        assert_same(
            [a.sum(0), a.sum(), a.diagonal()], [zeros.sum(0), zeros.sum(), zeros.diagonal()]
        )
        assert_same(sparse.norm(a, axis=1), zeros.sum(1))
        assert sparse.equilibrate(a).column_factors.tolist() == [1] * shape[1]
        assert sparse.kron(a, a).shape == (shape[0] ** 2, shape[1] ** 2)


def test_few_entries_in_a_vast_shape(device: str) -> None:
    n = 2**40 if tr.supports(device, "int64") else 2**30
    a = sparse.coo_array(([1.0, 2.0, 4.0], ([n - 1, 5, n - 1], [7, n - 2, 7])), (n, n))
    assert (a.row.tolist(), a.col.tolist(), a.data.tolist()) == ([5, n - 1], [n - 2, 7], [2, 5])
    wide = sparse.csr_array(([1.0, 2.0, 3.0], [n - 1, 4, 4], [0, 2, 3]), (2, n))
    assert wide.indices.dtype == native(np.int64) and wide.sum(1).tolist() == [3, 3]
    product = sparse.csr_array([[1.0, 1.0]]) @ wide + sparse.csr_array(([1.0], [9], [0, 1]), (1, n))
    assert (wide[::-1, 5:].col.tolist(), float(wide[0, -1])) == ([n - 6], 1)
    assert (product.col.tolist(), product.data.tolist()) == ([4, 9, n - 1], [5, 1, 1])


def test_bad_input(device: str) -> None:
    a = sparse.eye_array(2, 3)
    for error, message, action in (
        (
            IndexError,
            r"row\[1\] is 2",
            lambda: sparse.coo_array(([1, 1], ([0, 2], [0, 0])), (2, 2)),
        ),
        (IndexError, r"col\[0\] is -1", lambda: sparse.coo_array(([1], ([0], [-1])), (2, 2))),
        (IndexError, r"indices\[0\] is 2", lambda: sparse.csc_array(([1], [2], [0, 1]), (2, 1))),
        (ValueError, "must not fall", lambda: sparse.csr_array(([1], [0], [0, 2, 1]), (2, 2))),
        (ValueError, "goes from 1 to 1", lambda: sparse.csr_array(([1], [0], [1, 1]), (1, 2))),
        (ValueError, "goes from 0 to 2", lambda: sparse.csr_array(([1], [0], [0, 2]), (1, 2))),
        (ValueError, "indptr has 2", lambda: sparse.csr_array(([1], [0], [0, 1]), (2, 2))),
        (ValueError, "col has 2", lambda: sparse.coo_array(([1], ([0], [0, 1])))),
        (TypeError, "integers", lambda: sparse.coo_array(([1], (np.ones(1, "f"), [0])), (2, 2))),
        (ValueError, "two extents", lambda: sparse.csr_array([1, 2])),
        (ValueError, "two extents", lambda: sparse.csr_array((2, -1))),
        (ValueError, "a tuple is", lambda: sparse.coo_array(([1], [0], [0, 1]))),
        (ValueError, "give `shape`", lambda: sparse.coo_array(([], ([], [])))),
        (ValueError, "shape is", lambda: sparse.csr_array([[1]], (2, 2))),
        (ValueError, "inner sizes", lambda: a @ tr.ones(2)),
        (ValueError, "inner sizes", lambda: tr.ones((2, 3)) @ a),
        (ValueError, "inner sizes", lambda: a @ a),
        (ValueError, "differ", lambda: a + a.T),
        (ValueError, "broadcast", lambda: a * tr.ones(2)),
        (ValueError, "has 2 entries", lambda: a.with_data(tr.ones(3))),
        (ValueError, "needs 3 factors", lambda: sparse.scale_columns(a, [1, 2])),
        (ValueError, "axis", lambda: a.sum(2)),
        (ValueError, "order", lambda: sparse.norm(a, 2)),
        (ValueError, "order", lambda: sparse.norm(a, -1, axis=0)),
        (ValueError, "'coo', 'csr', 'csc'", lambda: a.asformat("lil")),
        (ValueError, "read-only", lambda: a.data.__setitem__(0, 5)),
        (ValueError, "repeated", lambda: sparse.diags_array([1, 1], offsets=[0, 0], shape=(2, 2))),
        (ValueError, "has 3 elements", lambda: sparse.diags_array([1, 2], shape=(3, 3))),
        (ValueError, "outside", lambda: sparse.diags_array([1], offsets=4, shape=(3, 3))),
        (ValueError, "lines up", lambda: sparse.hstack([a, a.T])),
        (ValueError, "multiple of 4", lambda: sparse.prune_two_four(tr.ones((2, 6)))),
        (NotImplementedError, "add_to_entries", lambda: a + 1),
        (TypeError, "never changes", lambda: a.__setitem__((0, 0), 1)),
        (ValueError, "no element", lambda: a[:, :0].max(1)),
        (ValueError, "square", lambda: sparse.kronsum(a, a)),
        (TypeError, "toarray", lambda: tr.asarray(a)),
        (TypeError, "toarray", lambda: np.asarray(a)),
        (TypeError, "trine.sparse array", lambda: sparse.norm(tr.ones((2, 2)))),  # type: ignore[arg-type]
    ):
        with pytest.raises(error, match=message):
            action()


def test_a_matrix_does_not_follow_its_arrays() -> None:
    values, indices = np.array([1.0, 2.0]), np.array([0, 1], np.int32)
    a = sparse.csr_array((tr.asarray(values, copy=False), tr.asarray(indices, copy=False), [0, 2]))
    values[:], indices[:] = 7, 1_000_000
    assert (a @ [1.0, 10.0]).tolist() == [21]


def test_products_with_dense_arrays(device: str, rng: np.random.Generator) -> None:
    for dtype in dtypes_for(device, np.float32, np.complex64):
        want = uneven(rng, dtype)
        a = sparse.from_scipy(want)
        for width in [(), (40,)] + [(0,), (3,), (133,)] * (dtype is np.float32):
            x = numbers(rng, (4500, *width), dtype)
            assert_same(a @ x, want @ x)
    want = uneven(rng)
    a, y = sparse.from_scipy(want), numbers(rng, (2, want.shape[0]))
    assert_same([y @ a, a.T @ y[0], a.tocsc().T @ y.T], [y @ want, y[0] @ want, (y @ want).T])


def test_products_take_any_layout_and_dtype(device: str, rng: np.random.Generator) -> None:
    want = scattered(rng, (5, 6), 20).toarray()
    a, x = sparse.coo_array(want), numbers(rng, (2, 3, 6, 10))
    on_device = tr.asarray(x)
    assert_same(a @ on_device, want @ x)
    assert_same(on_device[..., ::-2] @ a, x[..., ::-2] @ want)
    assert_same(a @ on_device[1, 2, :, 3], want @ x[1, 2, :, 3])
    assert_same(a @ on_device.ravel()[1:241].reshape(6, 40), want @ x.ravel()[1:241].reshape(6, 40))
    assert_same(a.astype("int8") @ on_device[0, 0], want @ x[0, 0])
    assert_same(a.astype("float16") @ x[0, 0].astype("e"), (want @ x[0, 0]).astype("e"))


def test_a_row_sees_only_its_own_infinities(device: str, rng: np.random.Generator) -> None:
    want = uneven(rng)
    x = numbers(rng, (4500, 8))
    x[[17, 4000]] = np.inf
    a = sparse.from_scipy(want)
    assert_same([a @ x[:, 0], a @ x], [want @ x[:, 0], want @ x])


def test_products_convert_once_and_never_wait(device: str, rng: np.random.Generator) -> None:
    a = sparse.from_scipy(scattered(rng, (50, 50), 200))
    x = tr.asarray(numbers(rng, 50))
    first = cost_of(lambda: (a @ x, a.T @ x, a.diagonal(), a.sum(0), sparse.equilibrate(a)))
    assert first["transfers_to_host"] == first["transfers_from_host"] == 0
    assert cost_of(lambda: (a @ x, a.T @ x, x @ a))["launches"] == 3


def test_products_of_two_matrices(device: str, rng: np.random.Generator) -> None:
    for dtype in dtypes_for(device, np.float32):
        left, right = scattered(rng, (40, 30), 150, dtype), scattered(rng, (30, 90), 400, dtype)
        for format in FORMATS:
            got = sparse.from_scipy(left).asformat(format) @ sparse.csc_array(right)
            assert_matrix(got, left.tocsr() @ right.tocsr(), format)
    # A GPU merges rows of up to 32 entries, and sorts the terms of longer ones.
    right = scattered(rng, (40, 90), 300).tocsr()
    for longest in (32, 33):
        left = sp.csr_array(np.tri(longest + 1, 40, -1, dtype="f") * np.arange(1, 41, dtype="f"))
        assert_matrix(sparse.csr_array(left) @ right, left @ right, "csr")
    line = sp.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(7, 7), dtype="f")
    grid = sp.csr_array(sp.kronsum(line, line))
    assert_matrix(sparse.csr_array(grid) @ grid, grid @ grid, "csr")
    assert (sparse.csr_array([[1, 1]]) @ sparse.csr_array([[1], [-1]])).data.tolist() == [0]
    assert (sparse.csr_array([[1, 0]]) @ sparse.csr_array([[0], [1]])).nnz == 0


def test_arithmetic(device: str, rng: np.random.Generator) -> None:
    for dtype in list(dtypes_for(device, np.float32))[:4]:
        x, y = (scattered(rng, (20, 30), 250, dtype).tocsr() for _ in range(2))
        for format in FORMATS:
            a, b = sparse.from_scipy(x).asformat(format), sparse.from_scipy(y)
            assert_matrix(a + b, x + y, format)
            assert_matrix(a - b, x - y, format)
            assert_matrix(a * b, x * y, format)
            assert_matrix(sum([a, -3 * a, a * b]), x * y - 2 * x, format)
        assert ((a + b).nnz, (a * b).nnz) == ((marks(x) + marks(y)).nnz, (marks(x) * marks(y)).nnz)
        dense = numbers(rng, (20, 30), dtype)
        for other in (dense, dense[:, :1], dense[:1], dense[0], dense[0, 0]):
            assert_matrix(other * a, sp.csr_array(x.toarray() * other), "csc")
        assert_same([a + dense, dense - a], [x + dense, dense - x])
        assert_matrix(a.conj() ** 2, x.conj() ** 2, "csc", 1e-3)
        assert_matrix(a.real - a.imag, x.real - x.imag, "csc")
        assert_matrix(abs(a), abs(x), "csc", 1e-5)
        assert_matrix(sparse.scale_rows(a, dense[:, 0]), x * dense[:, :1], "csc")
        assert_matrix(sparse.scale_columns(a, dense[0]), x * dense[0], "csc")
    a, b = sparse.csr_array([[6.0, 0, 1, 0]]), sparse.csr_array([[3.0, 2, 0, 0]])
    assert_same(a / b, [[2, 0, np.inf, np.nan]])
    assert_same(a.divide_entries(b).toarray(), [[2.0, 0, 0, 0]])
    assert_same(
        [(a / 2).toarray(), a.add_to_entries(1).toarray()], [[[3, 0, 0.5, 0]], [[7.0, 0, 2, 0]]]
    )


def test_scipys_matrices_are_operands(rng: np.random.Generator) -> None:
    x, y = (scattered(rng, (4, 5), 9).tocsr() for _ in range(2))
    assert_matrix(x - sparse.csr_array(y), x - y, "csr")
    assert_matrix(sparse.scale_rows(x, np.full(4, 2, "f")), 2 * x, "csr")
    assert_same(sparse.linalg.norm(x, 1), np.linalg.norm(x.toarray(), 1))


def test_sums_of_matrices_whose_places_nest(device: str, rng: np.random.Generator) -> None:
    x = scattered(rng, (1200, 30), 4000).tocsr()
    part, none = sp.triu(x, -600, "csr"), sp.csr_array(x.shape, dtype="f")
    for left, right in (
        (x, 2 * x),
        (x, part),
        (part, 2 * x),
        (none, x),
        (x, none),
        (x - part, part),
    ):
        got = sparse.from_scipy(left) - sparse.from_scipy(right)
        assert_matrix(got, left - right, "csr")
        assert got.nnz == (marks(left) + marks(right)).nnz


def test_comparisons_and_extremes(device: str, rng: np.random.Generator) -> None:
    x, y = (scattered(rng, (20, 30), 250).tocsr() for _ in range(2))
    a, b = sparse.csc_array(x), sparse.coo_array(y)
    others = [(b, y.toarray()), (0, 0), (np.float32(2), 2), (y.toarray()[0],) * 2]
    operations = [operator.ne, operator.lt, operator.gt, operator.eq, operator.le, operator.ge]
    for op in operations if device == "cpu" else [operator.gt]:
        for other, dense in others:
            got, want = op(a, other), op(x.toarray(), dense)
            if isinstance(other, np.ndarray) or op(0, 0 if other is b else dense):
                assert_same(got, want)
            else:
                assert_matrix(got, sp.csr_array(want), "csc")
                assert got.nnz == want.sum()
    assert (a != x).nnz == 0 and a not in (None, "csc") and {a: 1}[a] == 1
    assert_same(a.nonzero(), [places.astype("i") for places in x.toarray().nonzero()])
    assert_matrix(a.maximum(b), x.maximum(y), "csc")
    assert_matrix(a.minimum(b).maximum(0), x.minimum(y).maximum(0), "csc")
    assert_same(a.minimum(-1), np.minimum(x.toarray(), -1))

    for dtype in (np.float32, np.int8, np.uint64, np.bool_)[: 4 if device == "cpu" else 1]:
        dense = np.array([[-3, -1, -2], [0, -1, 0], [4, -5, 6], [0, -7, 2]]).astype(dtype)
        for part in (dense, dense[:1], dense[:1] * False):
            for axis in (None, 0, 1):
                c = sparse.csr_array(part)
                assert_same([c.max(axis), c.min(axis)], [part.max(axis), part.min(axis)])
    assert_same(sparse.csr_array([[np.nan, 0], [1, 0]]).min(1), [np.nan, 0])


def test_indexing(device: str, rng: np.random.Generator) -> None:
    want = scattered(rng, (9, 12), 50).toarray()
    every, rows, mask = slice(None), [7, -1, 0, 7], rng.random(12) < 0.5
    keys = [
        *(3, -9, (2, -3), (np.int8(2), np.array(3)), (..., 5), (3, mask), (rows, 2), (rows, rows)),
        *(slice(2, 7), slice(5, 2), slice(None, None, -2), ..., (), rows, [], mask[:9]),
        *((every, slice(3, 99)), (slice(1, 8, 3), slice(-11, 10, 4)), (..., slice(8, 2, -1))),
        *((every, rows), (rows, slice(4, 4)), (slice(2, 5), mask), (mask[:9], [0]), (every, [])),
        *(np.ix_(rows, [11, 3, 3]), ([[0, 1], [2, 3]], [4, 5]), want > 1),
    ]
    for format in FORMATS if device == "cpu" else ["csr"]:
        a = sparse.coo_array(want).asformat(format)
        for key in keys:
            if want[key].ndim == 2:
                assert_matrix(a[key], sp.csr_array(want[key]), format)
            else:
                assert_same(a[key], want[key])
    assert_same(
        [a[a > 1], a[tr.asarray(rows), 1], list(a)[8]], [want[want > 1], want[rows, 1], want[8]]
    )
    assert sparse.csr_array((3, 4))[[2, 2], 1:].shape == (2, 3)
    for key in (
        *(9, (0, -13), [0, 9], (every, [-13]), ([0], [12]), [2**40], np.array([255], np.uint8)),
        *((0, 0, 0), (..., ...), None, [0.5], 1.0, True, [[0]], mask, (mask, [0]), want.T > 0, a),
    ):
        with pytest.raises(IndexError):
            a[key]


def test_reductions(device: str, rng: np.random.Generator) -> None:
    for dtype in dtypes_for(device, np.float32):
        want = scattered(rng, (20, 30), 60, dtype).tocsr()
        dense = want.toarray()
        a = sparse.from_scipy(want)
        for axis in (None, 0, -1):
            assert_same(a.sum(axis), dense.sum(axis))
            assert_same(a.mean(axis), dense.mean(axis), 4)
            assert_same(a.count_nonzero(axis), np.count_nonzero(dense, axis))
            assert_same(a.count_entries(axis), marks(want).sum(axis))
        assert_same(a.trace(2), dense.trace(2))
        for order in (None, 1, np.inf, 3, 0):
            for axis in (0, 1):
                assert_same(sparse.norm(a, order, axis), np.linalg.norm(dense, order, axis), 8)
        for name in (None, "fro", 1, -1, np.inf, -np.inf):
            assert_same(sparse.norm(a, name), np.linalg.norm(dense, name), 8)
    extreme = sparse.csr_array(
        [[3e30, 4e30], [3e-30, 4e-30], [np.inf, 1], [np.nan, 1]], dtype="float32"
    )
    np.testing.assert_allclose(
        host(sparse.norm(extreme, axis=1)), [5e30, 5e-30, np.inf, np.nan], 1e-6
    )


def test_equilibrate(device: str, rng: np.random.Generator) -> None:
    want = scattered(rng, (20, 30), 40).toarray() * (10 ** rng.uniform(-9, 9, (20, 1))).astype("f")
    matrix, rows, columns = sparse.equilibrate(sparse.csc_array(want))
    assert_same(matrix.toarray(), host(rows)[:, None] * want * host(columns), 4)
    for axis, factors in enumerate((columns, rows)):
        is_used = want.any(axis)
        assert not is_used.all() and np.all(host(factors)[~is_used] == 1)
        assert_same(sparse.norm(matrix, np.inf, axis), is_used.astype("f"), 4)


def test_construction(device: str, rng: np.random.Generator) -> None:
    x, y = scattered(rng, (4, 6), 12), scattered(rng, (5, 3), 9)
    a, b = sparse.from_scipy(x), sparse.csc_array(y)
    for format in FORMATS:
        assert_matrix(sparse.kron(a, b, format), sp.kron(x, y, "csr"), format)
        blocks = [[a, None], [y.toarray()[:, [0] * 6], b]]
        want = sp.block_array([[x, None], [blocks[1][0], y]])
        assert_matrix(sparse.block_array(blocks, format=format), want, format)
    for k in (0, 2, -3, 4, -9):
        assert_matrix(
            sparse.eye_array(5, 4, k=k, format="csc"), sp.csr_array(np.eye(5, 4, k)), "csc"
        )
        assert_matrix(sparse.tril(a, k), sp.tril(x, k), "coo")
        assert_matrix(sparse.triu(b, k), sp.triu(y, k), "csc")
    for diagonals, options in (
        ([1.0, 2.0, 3.0], {}),
        (np.array([1.0, 2.0], "f"), {"offsets": -2}),
        ([[1.0, 2.0], [3.0, 4.0, 5.0], [6.0]], {"offsets": [1, 0, -2]}),
        ([-1.0, 2.0, -1.0], {"offsets": [-3, 0, 1], "shape": (6, 4)}),
        ([np.arange(1.0, 6)] * 2, {"offsets": [0, -2], "shape": (5, 5)}),
        (np.ones((2, 2), "f"), {"offsets": (1, -1)}),
    ):
        want = sp.diags_array(diagonals, **options)
        assert_matrix(sparse.diags_array(diagonals, **options), want, "csr")
    want = sp.kronsum(x.tocsr()[:, :4], y.tocsr()[:3])
    assert_matrix(sparse.kronsum(a[:, :4], b[:3], "csc"), want, "csc")
    assert_matrix(sparse.hstack([a, a]), sp.hstack([x, x]), "csr")
    assert_matrix(sparse.vstack([a, a]), sp.vstack([x, x]), "csr")
    assert_matrix(sparse.block_diag([a, b]), sp.block_diag([x, y]), "csr")


def test_two_of_four(device: str, rng: np.random.Generator) -> None:
    for dtype in list(dtypes_for(device, np.float32))[:5]:
        dense = numbers(rng, (9, 16), dtype)
        groups = dense.reshape(-1, 4).copy()
        np.put_along_axis(groups, np.argsort(-abs(groups), stable=True)[:, 2:], 0, 1)
        want, a = groups.reshape(9, 16), sparse.prune_two_four(dense)
        assert_same(a.toarray(), want)
        x, y = numbers(rng, (16, 3), dtype), numbers(rng, (2, 9), dtype)
        assert_same([a @ x, a @ x[:, 0], y @ a], [want @ x, want @ x[:, 0], y @ want])
    a = sparse.prune_two_four([[1, np.nan, -np.inf, np.nan, 0, 0, 0, 0]])
    assert a.metadata.tolist() == [[1 | 3 << 2, 0 | 1 << 2]] and a.shape == (1, 8)
    assert sparse.prune_two_four(np.array([[-128, 1, 2, 3]], np.int8)).data.tolist() == [[-128, 3]]
    assert sparse.prune_two_four(tr.ones((0, 4))).toarray().shape == (0, 4)


def test_gradients_and_capture(device: str, rng: np.random.Generator) -> None:
    want = scattered(rng, (6, 7), 20).tocsr()
    a, shift = sparse.from_scipy(want), sparse.eye_array(6, 7, dtype="float32")

    @tr.capture
    def slopes(values: tr.Array, y: tr.Array) -> Any:
        return tr.grad(lambda v, w: tr.sum(w @ (a.with_data(v) + shift)), (0, 1))(values, y)

    for _ in range(2):
        want.data, y = numbers(rng, a.nnz), numbers(rng, 6)
        got = slopes(tr.asarray(want.data), tr.asarray(y))
        assert_same(got, [y[want.tocoo().row], want.sum(1) + 1])
    assert slopes.recording_count == 1
    leaf = tr.asarray(want.data)
    leaf.requires_grad = True
    (a.with_data(leaf).T @ y).sum().backward()
    assert_same(leaf.grad, y[want.tocoo().row])


@pytest.mark.skipif(not (ROOT / "include").is_dir(), reason="the sources are not beside the tests")
def test_the_headers_match_the_module() -> None:
    names = {*sparse.__all__, *dir(sparse.csr_array)}
    parts = ("matrix", "arithmetic", "construction", "indexing", "reductions", "structured")
    text = "".join((ROOT / f"include/trine/sparse/{part}.hpp").read_text() for part in parts)
    functions = set(re.findall(r"^TRINE_API [^(;]*? (\w+)\(", text, re.MULTILINE))
    operators = (
        "matmul add subtract divide negative abs not_equal less greater submatrix elements_at"
    )
    assert functions - names == {"name", *operators.split()}
    assert all(getattr(sparse, name).__doc__ for name in sparse.__all__)
