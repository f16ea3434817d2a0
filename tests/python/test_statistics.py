"""Statistics and distances against NumPy and SciPy. tests/api/stats runs each kernel everywhere."""

import warnings

import numpy as np
import pytest
import scipy.stats
import trine as tr
from scipy.spatial import distance

from support import assert_same, host

METHODS = ("linear", "lower", "higher", "nearest", "midpoint")
METRICS = [
    *((name, {}) for name in ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine")),
    *((name, {}) for name in ("correlation", "hamming", "jaccard")),
    *(("minkowski", {"p": p}) for p in (0.5, 1, 2, 3.5, 7, np.inf)),
]


def quietly(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*arguments, **options)


def check(module, name, *arguments, tolerance=0, **options):
    got = getattr(tr, name)(*arguments, **options)
    assert_same(got, quietly(getattr(module, name), *arguments, **options), tolerance)


def sample(shape, dtype="float64", nans=0.0, seed=0):
    """Numbers with some ties."""
    random = np.random.default_rng(seed)
    x = random.normal(size=shape) * 20
    x = np.where(random.random(shape) < 0.3, x.round(), x)
    x = np.where(random.random(shape) < nans, np.nan, x)
    return (abs(x) if np.dtype(dtype).kind == "u" else x).astype(dtype)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_quantiles_over_any_axes(name, method):
    x = sample((4, 11, 6), nans=0.03)[::-1]
    x[1, :, 2] = np.nan
    for axis in (None, 0, 1, -1, (0, 2), (2, 1)):
        for q in (0.3, [0, 0.05, 0.25, 0.5, 1], np.linspace(0, 1, 21)):
            check(np, name, x, q, axis, method=method, keepdims=axis == 1)
    check(np, name, x, [[0.9], [0.1]], 1, method=method)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "uint64", "float16", "float32"])
def test_quantiles_have_numpys_dtypes(dtype):
    x = sample((3, 100), dtype)
    for q in (29, [29.0, 57.5], np.float32([25])):
        check(np, "percentile", x, q, 1, method="higher")
        got, want = tr.nanpercentile(x, q, 1), np.percentile(x, q, 1)
        assert got.dtype == want.dtype
        np.testing.assert_allclose(host(got), want, rtol=2e-3 if dtype == "float16" else 1e-6)
    for length in (99, 100):
        check(np, "median", x[:, :length], 1)


@pytest.mark.parametrize("length", [1, 2, 64, 65, 1000, 32768, 100_001])
def test_selection_in_rows_of_any_length(length):
    for dtype in ("float32", "float64"):
        x = sample((5, length), dtype)
        x[1], x[2], x[3] = np.sort(x[1]), 7, x[3] > 0
        x[4, ::3] = -np.nan
        check(np, "median", x, 1)
        check(np, "nanmedian", x, 1)
        check(np, "nanquantile", x, [1, 0.5, 0.501, 0, 0.999, 0.25, 0.5], 1, method="lower")
        check(np, "quantile", x[0], [0.1, 0.5, 0.9], tolerance=1e-6 / np.finfo(float).eps)


def test_quantiles_at_the_edges():
    for x in ([1, np.inf], [-np.inf, 2, np.inf], [1e308, 1e308], [np.nan], 3.0, [1e16, 1e16 + 2]):
        for name in ("median", "nanmedian"):
            check(np, name, x)
        for method in METHODS:
            check(np, "quantile", x, [0, 0.5, 1], method=method)
    for x in ([1, np.inf], [2**62 + 1, 2**62 + 3], [np.nan, 1]):
        check(np, "quantile", x, [0, 1])
        check(np, "nanquantile", x, 1)
    check(np, "median", [3j, 2, 1 + 1j, 1])
    check(np, "median", [True, False])
    check(np, "median", np.zeros((2, 0)), 1)
    check(np, "median", np.zeros((0, 2)), 1)
    check(np, "nanquantile", np.zeros((2, 0)), 0.5, 1)
    check(np, "quantile", np.zeros((2, 3)), [], 1)
    check(np, "quantile", [2**62 + 1, 2**62 + 3, 2**62], 0.5, method="nearest")
    out = tr.zeros(2)
    assert tr.median([[1, 5], [2, 3]], 1, out) is out and out.tolist() == [3, 2.5]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float32", "float64"])
def test_histograms(dtype):
    x = sample((3, 3001), dtype)
    weights = sample(x.shape, seed=1)
    for bins, span in [
        (10, None),
        (1, None),
        (5000, None),
        (70, (-7, 14)),
        (3, (2, 2)),
        ([-30, -1, 0, 0, 2, 25, 25], None),
        (np.linspace(-10, 10, 201), None),
        ([-np.inf, 0.1, np.inf], None),
    ]:
        check(np, "histogram", x.T, bins, span)
        check(np, "histogram", x, bins, span, weights=weights, tolerance=1000)
        check(np, "histogram", x, bins, span, weights=weights.astype("int32"))
        check(np, "histogram", x, bins, span, density=True, tolerance=10)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_elements_on_and_beside_edges(dtype):
    for first, last, bins in [(0, 1, 10), (-0.3, 0.7, 77), (100.1, 103.3, 13)]:
        edges = np.linspace(first, last, bins + 1).astype(dtype)
        x = np.concatenate([edges, np.nextafter(edges, -999), np.nextafter(edges, 999)])
        check(np, "histogram", x, bins)
        check(np, "histogram", np.append(x, np.array([np.nan, np.inf], dtype)), bins, (first, last))


def test_histograms_of_little_or_of_huge_integers():
    for x, bins in [([], 3), (2.5, 2), ([True, False, True], 2), ([1, 2], [1]), ([], [0, 1])]:
        check(np, "histogram", x, bins)
    times = 2**60 + np.arange(20)
    check(np, "histogram", times, 2**60 + np.array([1, 4, 5, 17]))
    check(np, "histogram", times, 2**60 + np.array([1, 4]), density=True, tolerance=4)


def test_covariances():
    x, y = sample((5, 40)), sample((2, 40), seed=1)
    counts, weights = np.arange(40) % 4, abs(y[0])
    for options in (
        {},
        {"y": y},
        {"y": y[0], "bias": True},
        {"rowvar": False, "ddof": 2},
        {"rowvar": False, "y": x[::-1, :3]},
        {"fweights": counts},
        {"aweights": weights, "ddof": 0},
        {"fweights": counts, "aweights": weights},
        {"dtype": "float32"},
    ):
        check(np, "cov", x, tolerance=20, **options)
    for data in (x + 1e9, x.astype("float32"), x.astype("int8"), x[0], x + 1j * x[::-1], x[:, :1]):
        slack = 1e4 if abs(data).max() > 1e6 else 20
        check(np, "cov", data, tolerance=slack)
        check(np, "corrcoef", data, tolerance=slack)
    for data in (np.zeros((2, 0)), np.zeros((0, 3)), [[1, 1, 1], [1, 2, np.nan], [4, 2, 1]], 3.0):
        check(np, "cov", data, tolerance=20)
        check(np, "corrcoef", data, tolerance=20)
    wide = sample((210, 300)) * (1 + 1j * sample(300, seed=1))
    for data in (wide, wide.real):
        check(np, "cov", data, tolerance=20)
        check(np, "cov", data.T.copy(), rowvar=False, aweights=abs(wide[0]), tolerance=20)
    assert abs(host(tr.corrcoef(np.outer(sample(50), sample(9, seed=1))))).max() == 1


@pytest.mark.parametrize("policy", ["propagate", "omit"])
def test_skew_kurtosis_and_mode(policy):
    x = sample((3, 30, 4), nans=0.02)
    x[0, :, 0], x[1, 3:, 1] = 2.5, np.nan
    for axis in (0, 1, None, (0, 2)):
        common = {"axis": axis, "nan_policy": policy, "keepdims": axis == 1}
        for bias in (True, False):
            check(scipy.stats, "skew", x, bias=bias, tolerance=100, **common)
            check(scipy.stats, "kurtosis", x, bias=bias, fisher=bias, tolerance=100, **common)
        got, want = tr.mode(x.round(), **common), quietly(scipy.stats.mode, x.round(), **common)
        assert_same(got, (want.mode, np.asarray(want.count, "int64")))


def test_summaries_at_the_edges():
    for x in (np.zeros((0, 2)), np.zeros((2, 0)), [1, 2], sample(50, "int8"), sample(9, "float32")):
        check(scipy.stats, "skew", x, bias=False, tolerance=50)
        check(scipy.stats, "kurtosis", x, bias=False, tolerance=50)
    for x in (np.zeros((0, 2)), [2, 1, 1, 2], sample((40, 3), "uint8"), [np.nan, 1, np.nan]):
        check(scipy.stats, "mode", x)
    small = np.array([0, 0, 1, 2, 2, 4, 17.0])
    assert_same(tr.skew(small + 1e13), scipy.stats.skew(small), 100)
    assert_same(tr.kurtosis(small + 1e13), scipy.stats.kurtosis(small), 100)
    assert tr.isnan(tr.skew(np.full(1001, 0.1)))


@pytest.mark.parametrize("scale", [1e-25, 1e-12, 1e10, 1e30])
def test_high_powers_stay_in_range(scale, device):
    x = (sample((5, 9)) * scale).astype("float32")
    exact = x.astype(float) / scale
    for name in ("skew", "kurtosis"):
        want = getattr(scipy.stats, name)(exact, 1)
        np.testing.assert_allclose(host(getattr(tr, name)(x, 1)), want, atol=1e-5)
    got, want = tr.pdist(x, "minkowski", p=30), distance.pdist(exact, "minkowski", p=30)
    np.testing.assert_allclose(host(got), want * scale, rtol=1e-6)


def test_the_derivatives_of_a_high_minkowski_order():
    def composed(a, b):
        return tr.sum(abs(a[:, None] - b) ** 7, axis=-1) ** (1 / 7)

    a, b = tr.asarray(sample((4, 3))), tr.asarray(sample((5, 3), seed=1))
    for transform in (tr.jacrev, tr.jacfwd, lambda f: tr.jacfwd(tr.jacrev(f))):
        got = transform(lambda a: tr.cdist(a, b, "minkowski", p=7))(a)
        want = transform(lambda a: composed(a, b))(a)
        np.testing.assert_allclose(host(got), host(want), atol=1e-13)
    got = tr.grad(lambda a: tr.pdist(a, "minkowski", p=7).sum())(a)
    want = tr.grad(lambda a: tr.cdist(a, a, "minkowski", p=7).sum() / 2)(a)
    np.testing.assert_allclose(host(got), host(want), atol=1e-13, equal_nan=False)


@pytest.mark.parametrize(("metric", "options"), METRICS)
def test_distances(metric, options):
    for rows, others, depth in [(37, 70, 5), (2, 9, 4), (3, 1, 7), (150, 5, 300), (5, 6, 0)]:
        a, b = (sample((n, depth), seed=n) for n in (rows, others))
        if metric in ("hamming", "jaccard"):
            a, b = (a // 20), (b // 20)
        a[0] = 0
        if depth > 0:
            a[1, 1], b[0, 2] = np.nan, np.inf
        check(distance, "cdist", a, np.asfortranarray(b), metric, tolerance=50, **options)
        check(distance, "pdist", a, metric, tolerance=50, **options)
        a = np.nan_to_num(a).astype("float32")
        want = quietly(distance.pdist, a, metric, **options).astype("float32")
        assert_same(tr.pdist(a, metric, **options), want, 50)
    for x in (np.zeros((0, 3)), np.ones((1, 3)), sample((6, 3), "uint8")):
        check(distance, "cdist", x, x, metric, tolerance=50, **options)
        check(distance, "pdist", x, metric, tolerance=50, **options)


def test_squareform():
    for side in (1, 2, 3, 300):
        for dtype in ("bool", "int8", "float64"):
            entries = sample(side * (side - 1) // 2, dtype)
            check(distance, "squareform", entries)
            check(distance, "squareform", distance.squareform(entries).T)
    check(distance, "squareform", sample((4, 4)), checks=False)


def test_lists_go_with_data_on_any_device(device):
    x = tr.arange(101, dtype="float32")
    assert tr.percentile(x, [29, 57], method="lower").tolist() == [28, 56]  # As in NumPy.
    hist, edges = tr.histogram(x, [0, 50, 100])
    assert hist.tolist() == [50, 51] and edges.device == device
    replayed = tr.capture(lambda x: (tr.quantile(x, [0.25]), tr.histogram(x, [0, 50, 100])[0]))
    replayed(x)
    assert [part.tolist() for part in replayed(2 * x)] == [[50], [25, 26]]


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "q must be from 0 to 1", lambda x: tr.quantile(x, [0.5, 1.5])),
        (ValueError, "q must be from 0 to 100", lambda x: tr.nanpercentile(x, np.nan)),
        (ValueError, "linear", lambda x: tr.quantile(x, 0.5, method="best")),
        (ValueError, "empty", lambda x: tr.quantile(x[:0], 0.5)),
        (ValueError, "median: axis 2", lambda x: tr.median(x, 2)),
        (TypeError, "real numbers", lambda x: tr.quantile(x * 1j, 0.5)),
        (ValueError, "positive", lambda x: tr.histogram(x, 0)),
        (ValueError, "at most", lambda x: tr.histogram(x, 10**15)),
        (TypeError, "integer", lambda x: tr.histogram(x, 2.5)),
        (TypeError, "count or edges", lambda x: tr.histogram(x, "auto")),
        (ValueError, "must not fall", lambda x: tr.histogram(x, [1, 0])),
        (ValueError, "must not fall", lambda x: tr.histogram(x, 2, (1, 0))),
        (ValueError, "finite", lambda x: tr.histogram(x / 0)),
        (ValueError, "cannot hold", lambda x: tr.histogram(x, 10, (1, 1 + 1e-15))),
        (ValueError, "weights of shape", lambda x: tr.histogram(x, weights=x[0])),
        (ValueError, "two axes", lambda x: tr.cov(x[None])),
        (ValueError, "observations", lambda x: tr.cov(x, x.T)),
        (ValueError, "negative", lambda x: tr.cov(x, aweights=[1, -1, 1])),
        (TypeError, "whole", lambda x: tr.cov(x, fweights=[1, 0.5, 1])),
        (TypeError, "int32", lambda x: tr.corrcoef(x, dtype="int32")),
        (ValueError, "has a NaN", lambda x: tr.mode(x / 0, nan_policy="raise")),
        (ValueError, "omit", lambda x: tr.skew(x, nan_policy="drop")),
        (ValueError, "differ in length", lambda x: tr.cdist(x, x.T)),
        (ValueError, "takes matrices", lambda x: tr.pdist(x[0])),
        (ValueError, "cityblock", lambda x: tr.pdist(x, "manhattan")),
        (ValueError, "p must be positive", lambda x: tr.pdist(x, "minkowski", p=0)),
        (TypeError, "only minkowski", lambda x: tr.pdist(x, p=3)),
        (ValueError, "length of 2", lambda x: tr.squareform(x[:, 0])),
        (ValueError, "symmetric", lambda x: tr.squareform(x[:, :2])),
        (ValueError, "force", lambda x: tr.squareform(x[0], "tovector")),
        (tr.GradientError, "hamming", tr.grad(lambda x: tr.pdist(x, "hamming").sum())),
    ],
)
def test_bad_arguments(error, message, call):
    with pytest.raises(error, match=message):
        call(tr.arange(6.0).reshape(2, 3))
