"""The generator against NumPy's streams, and its distributions against SciPy's."""

import copy
import itertools
import pickle

import numpy as np
import pytest
import trine as tr
from scipy import stats

from support import assert_same, host

ENGINES = ("philox", "threefry", "pcg64", "xoshiro256")
SIZE = 1 << 17
# The seeds are fixed, so this is how rarely a right sampler would fail for another.
LEVEL = 1e-4
LEVELS = np.concatenate([[2e-4, 2e-3], np.arange(1, 50) / 50, [0.998, 0.9998]])


def precisions(device):
    """The C++ tests compare a GPU's float64 with the CPU's."""
    return ("float32", "float64") if device == "cpu" else ("float32",)


def assert_fits(drawn, law, lowest=-np.inf, highest=np.inf):
    """A chi-square test on the law's quantiles, among which are some in both tails."""
    x = host(drawn).ravel()
    edges = np.unique(law.ppf(LEVELS).clip(lowest, highest).astype(x.dtype))
    # A float stands for all that rounds to it.
    ends = edges if x.dtype.kind != "f" else (edges + np.nextafter(edges, np.inf).astype(float)) / 2
    chances = np.diff(law.cdf(ends), prepend=0, append=1)
    assert_counts(np.bincount(np.searchsorted(edges, x), minlength=len(chances)), chances)
    low, high = law.support()
    assert low <= x.min() and x.max() <= high


def assert_counts(counts, chances):
    counts, chances = np.asarray(counts), np.asarray(chances)
    assert not counts[chances == 0].any()
    wanted = chances[chances > 0] * counts.sum()
    assert stats.chisquare(counts[chances > 0], wanted).pvalue > LEVEL


CONTINUOUS = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("normal", (1, 2), stats.norm(1, 2)),
    ("lognormal", (1, 2), stats.lognorm(2, scale=np.e)),
    ("exponential", (3,), stats.expon(scale=3)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    *(("gamma", (a, 2), stats.gamma(a, scale=2)) for a in (0.01, 0.7, 1, 2.5, 300, 1e7)),
    *(("beta", ab, stats.beta(*ab)) for ab in ((0.01, 0.02), (0.5, 0.5), (2, 0.3), (1e6, 3e6))),
    *(("chisquare", (df,), stats.chi2(df)) for df in (0.1, 5)),
    *(("standard_t", (df,), stats.t(df)) for df in (0.3, 1, 1e6)),
    *(("f", dfs, stats.f(*dfs)) for dfs in ((0.5, 1), (5, 12))),
]


@pytest.mark.parametrize(("name", "parameters", "law"), CONTINUOUS, ids=lambda x: str(x)[:12])
def test_continuous_distributions_fit(name, parameters, law, device):
    for dtype in precisions(device):
        # Arrays for parameters let a GPU use one kernel for all of a distribution's cases.
        given = parameters if dtype == "float64" else [tr.asarray(x, dtype) for x in parameters]
        drawn = getattr(tr.Generator(1), name)(*given, size=SIZE, dtype=dtype)
        assert drawn.dtype == tr.asarray(0, dtype).dtype
        low, high = law.support()
        assert_fits(drawn, law, 1e-30 if low == 0 else -1e30, min(high * (1 - 1e-4), 1e30))


@pytest.mark.parametrize("lam", [0.002, 1, 12.5, 31.9, 32, 77.7, 5000.5, 1e7, 2e9])
def test_poisson_fits(lam, device):
    for dtype in precisions(device):
        given = tr.asarray(lam, dtype)
        assert_fits(tr.Generator(2).poisson(given, SIZE), stats.poisson(float(given)))


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (1, 0.3),
        (10, 0.9),
        (63, 0.5),
        (64, 0.5),
        (400, 0.89),
        (10**9, 2e-8),
        (10**9, 5e-8),
        (10**9 + 31, 0.3),
        (2**31 - 1, 0.75),
    ],
)
def test_binomial_fits(n, p, device):
    for dtype in precisions(device):
        given = tr.asarray(p, dtype)
        assert_fits(tr.Generator(3).binomial(n, given, SIZE), stats.binom(n, float(given)))


def test_huge_counts_keep_their_last_digits():
    rng = tr.Generator(4)
    for drawn, mean, variance in (
        (rng.poisson(1e18, SIZE), 10**18, 1e18),
        (rng.binomial(2**62 + 400, 0.25, SIZE), 2**60 + 100, 3 * 2.0**58),
    ):
        assert_fits((drawn - mean) / variance**0.5, stats.norm())
        assert_counts(np.bincount(host(drawn) % 16), [1 / 16] * 16)


def test_elements_with_different_methods_lie_side_by_side(device):
    lams, shapes = [0.5, 1e6, 20, 40], [0.2, 1e4, 1, 3]
    rng, size = tr.Generator(5), (SIZE // 4, 4)
    counts = rng.poisson(tr.asarray(lams, "float32"), size)
    gammas = rng.standard_gamma(tr.asarray(shapes, "float32"), size)
    for i in range(4):
        assert_fits(counts[:, i], stats.poisson(lams[i]))
        assert_fits(gammas[:, i], stats.gamma(shapes[i]), 1e-30)


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_every_engine_feeds_every_sampler(engine):
    rng = tr.Generator(6, engine)
    for dtype in precisions("cpu"):
        assert_fits(rng.random(SIZE, dtype), stats.uniform())
        assert_fits(rng.standard_normal(SIZE, dtype), stats.norm())
        assert_fits(rng.standard_exponential(SIZE, dtype), stats.expon())
        assert_fits(rng.laplace(size=SIZE, dtype=dtype), stats.laplace())
        assert_fits(rng.standard_gamma(0.5, SIZE, dtype), stats.gamma(0.5))
    assert_fits(rng.poisson(50, SIZE), stats.poisson(50))
    assert_fits(rng.binomial(100, 0.4, SIZE), stats.binom(100, 0.4))
    assert_fits(rng.integers(-5, 30, SIZE), stats.randint(-5, 30))
    # Without rejection, every third number here would be twice as likely.
    assert_counts(
        np.bincount(host(rng.integers(3 << 62, size=SIZE, dtype="uint64") % 3).astype(int)),
        [1 / 3] * 3,
    )


def test_bernoulli_and_integers_take_arrays(device):
    rng = tr.Generator(7)
    flips = rng.bernoulli([0, 0.01, 1], (SIZE, 3))
    assert flips.dtype == tr.bool and not flips[:, 0].any() and flips[:, 2].all()
    assert_fits(flips[:, 1].astype("int32"), stats.bernoulli(0.01))
    lows, highs = [-128, 0, 5], [128, 7, 6]
    drawn = rng.integers(lows, highs, (SIZE, 3), "int8")
    assert_fits(drawn[:, 0].astype("int32"), stats.randint(-128, 128))
    assert_fits(drawn[:, 1], stats.randint(0, 7))
    assert tr.all(drawn[:, 2] == 5)
    assert_same(tr.Generator(0).integers([-3], [9], 50), host(tr.Generator(0).integers(-3, 9, 50)))


def test_multinomial_fits(device):
    rng, p = tr.Generator(8), np.array([0.25, 0, 0.125, 0.625, 0])
    drawn = host(rng.multinomial(3, p.tolist(), SIZE // 4))
    outcomes = [x for x in itertools.product(range(4), repeat=5) if sum(x) == 3]
    counts = [np.all(drawn == outcome, axis=1).sum() for outcome in outcomes]
    assert sum(counts) == len(drawn)
    assert_counts(counts, stats.multinomial(3, p).pmf(outcomes).round(15))
    many = rng.multinomial([[10**9], [7]], [[0.5, 0.25, 0], [0.1, 0.9, 0]], (999, 2, 2))
    assert many.shape == (999, 2, 2, 3) and tr.all(many.sum(axis=-1) == tr.asarray([[10**9], [7]]))
    assert not many[:, :, 1, 2].any() and abs(float(many[:, 0, 0, 2].mean()) - 2.5e8) < 2500
    assert rng.multinomial(4, [0.3]).tolist() == [4]


def test_dirichlet_fits(device):
    for dtype, alpha in itertools.product(
        precisions(device), ([2, 0.5, 0, 7], [0.002, 0.001, 0, 0.004])
    ):
        drawn = tr.Generator(9).dirichlet(alpha, SIZE // 4, dtype=dtype)
        np.testing.assert_allclose(host(drawn).sum(axis=1), 1, rtol=1e-6)
        assert not drawn[:, 2].any()
        for i in (0, 1, 3):
            assert_fits(drawn[:, i], stats.beta(alpha[i], sum(alpha) - alpha[i]), 1e-30, 0.9999)


COVARIANCE = np.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 1]])
DIRECTIONS = np.array([[1, 0, 0], [0, 0, 1], [1, -2, 0], [1, 1, 3]])


@pytest.mark.parametrize("method", ["svd", "cholesky"])
def test_multivariate_normal_fits(method, device):
    rng, mean, cov = tr.Generator(10), np.array([1, 2, 3]), tr.asarray(COVARIANCE, "float32")
    drawn = host(
        rng.multivariate_normal(
            mean.tolist(), tr.stack([cov, 9 * cov]), (9999, 2), method=method, dtype="float32"
        )
    )
    for v, scale in itertools.product(DIRECTIONS, (0, 1)):
        law = stats.norm(v @ mean, np.sqrt(v @ COVARIANCE @ v * 9**scale))
        assert stats.kstest(drawn[:, scale] @ v, law.cdf).pvalue > LEVEL


def test_a_singular_covariance_will_do():
    x = host(tr.Generator(11).multivariate_normal([0, 5], [[1, 2], [2, 4]], SIZE))
    np.testing.assert_allclose(x[:, 1] - 2 * x[:, 0], 5, atol=1e-6)
    assert_fits(tr.asarray(x[:, 0]), stats.norm())


@pytest.mark.parametrize("df", [2.5, 40])
def test_wishart_fits(df, device):
    drawn = host(tr.Generator(12).wishart(df, tr.asarray(COVARIANCE, "float32"), 9999))
    assert drawn.shape == (9999, 3, 3) and np.array_equal(drawn, drawn.mT)
    for v in DIRECTIONS:
        law = stats.chi2(df, scale=v @ COVARIANCE @ v)
        assert stats.kstest(v @ drawn @ v, law.cdf).pvalue > LEVEL


def test_permutations(device):
    rng = tr.Generator(13)
    rows = host(rng.permuted(tr.broadcast_to(tr.arange(4), (9999, 4)), axis=1))
    orders, counts = np.unique(rows, axis=0, return_counts=True)
    assert orders.tolist() == list(map(list, itertools.permutations(range(4))))
    assert_counts(counts, [1 / 24] * 24)

    order = host(tr.Generator(0).permutation(100))
    assert (
        order.tolist() == np.argsort(host(tr.Generator(0).random_raw(100, device="cpu"))).tolist()
    )
    x = tr.arange(300).reshape(3, 100)
    wanted = host(x)[:, order]
    assert_same(tr.Generator(0).permutation(x, axis=-1), wanted)
    tr.Generator(0).shuffle(x.T)
    assert_same(x, wanted)
    assert rng.permuted(x, out=x) is x and sorted(x.ravel().tolist()) == list(range(300))
    assert rng.permutation(0).shape == (0,) and rng.permuted(3.0) == 3


def test_choice(device):
    rng, p = tr.Generator(14), [0, 0.5, 0, 0.125, 0.375, 0]
    assert_counts(np.bincount(host(rng.choice(6, SIZE, p=p)), minlength=6), p)
    assert_counts(np.bincount(host(rng.choice([2, 0, 1], SIZE))), [1 / 3] * 3)
    assert sorted(rng.choice(6, 3, replace=False, p=p).tolist()) == [1, 3, 4]
    for population in (1000, 8000, 2 * 10**9):
        picks = host(rng.choice(population, (10, 100), replace=False)).ravel()
        assert len(set(picks)) == 1000 and picks.min() >= 0 and picks.max() < population
        assert stats.kstest(picks[:500], stats.uniform(0, population).cdf).pvalue > LEVEL
    columns = rng.choice(tr.arange(6).reshape(2, 3), (4, 5), axis=1)
    assert columns.shape == (2, 4, 5) and tr.all(columns[1] == columns[0] + 3)
    assert rng.choice(5).shape == () and rng.choice(0, 0).shape == (0,)


def test_choice_without_replacement_picks_one_after_another():
    rng, p = tr.Generator(15), tr.asarray([0.6, 0.3, 0.1])
    pairs = [tuple(rng.choice(3, 2, replace=False, p=p).tolist()) for _ in range(1500)]
    outcomes = list(itertools.permutations(range(3), 2))
    chances = [float(p[i] * p[j] / (1 - p[i])) for i, j in outcomes]
    assert_counts([pairs.count(outcome) for outcome in outcomes], chances)


@pytest.mark.parametrize("seed", [0, 42, 2**64 - 1])
def test_pcg64_is_numpys(seed, device):
    ours, theirs = tr.Generator(seed, "pcg64"), np.random.default_rng(seed)
    for count in (3, 70_001):
        wanted = theirs.bit_generator.random_raw(count).view(np.uint32)
        assert_same(ours.random_raw(2 * count, "uint32"), wanted)
    ours.advance(2**63 + 12345)
    theirs.bit_generator.advance(2**63 + 12345)
    for dtype in precisions(device):
        assert_same(ours.random((5, 6), dtype), theirs.random((5, 6), dtype))


@pytest.mark.parametrize("engine", ENGINES)
def test_saving_and_spawning(engine):
    rng = tr.Generator(16, engine)
    rng.normal(size=7)
    children = rng.spawn(2)
    other = tr.Generator(0)
    other.state = rng.state
    twins = [pickle.loads(pickle.dumps(rng)), copy.copy(rng), copy.deepcopy(rng), other]
    twins.append(tr.Generator.from_state(rng.state))
    children += rng.spawn(1) + children[0].spawn(1)
    wanted = host(rng.random(5))
    for twin in twins:
        assert twin.engine == engine and twin.spawn(1)[0].state == children[2].state
        assert_same(twin.random(5), wanted)
        assert twin.position == rng.position
    streams = np.array([host(each.random(9999)) for each in (rng, *children)])
    assert abs(np.corrcoef(streams) - np.eye(5)).max() < 0.045


@pytest.mark.parametrize(
    "name", ["random", "standard_normal", "standard_exponential", "standard_gamma"]
)
def test_out(name):
    def draw(**options):
        return getattr(tr.Generator(0), name)(*[2.5] * (name == "standard_gamma"), **options)

    out = tr.zeros((2, 3), "float32")
    assert draw(out=out) is out
    with pytest.raises(ValueError, match=name):
        draw(size=3, out=out)
    with pytest.raises(TypeError, match=f"{name}: out must be a trine array"):
        draw(out=np.zeros(3))
    assert_same(out, host(draw(size=(2, 3), dtype="float32")))


def test_a_pickle_of_the_first_release_opens():
    stored = b"ctrine.random\nGenerator\n)\x81Vtrine-generator 1 xoshiro256 1 0 1 2 3 4\nb."
    assert pickle.loads(stored).random_raw(2).tolist() == [58720359, 3588806011781223]


@pytest.mark.parametrize("shape", [0.01, 0.6, 1, 7.5, 3000])
def test_a_gamma_draw_moves_with_its_quantile(shape, device):
    for dtype, tolerance in zip(precisions(device), (2e-4, 1e-6), strict=False):
        a = tr.full(2000, shape, dtype)
        drawn, slopes = tr.jvp(
            lambda a: tr.Generator(17).standard_gamma(a), (a,), (tr.ones_like(a),)
        )
        x, exact = host(drawn).astype(float), float(a[0])
        levels = stats.gamma.cdf(x, exact)
        ends = [stats.gamma.ppf(levels, exact * (1 + step)) for step in (1e-6, -1e-6)]
        wanted = (ends[0] - ends[1]) / (2e-6 * exact)
        assert np.isfinite(host(slopes)).all()
        np.testing.assert_allclose(host(slopes)[x > 1e-30], wanted[x > 1e-30], rtol=tolerance)


# A function of a draw, and its expectation, both of the parameter a.
EXPECTATIONS = {
    "gamma": (lambda rng, a: rng.gamma(a, a, SIZE), lambda a: a * a),
    "chisquare": (lambda rng, a: rng.chisquare(a, SIZE), lambda a: a),
    "beta": (lambda rng, a: rng.beta(a / 50, 0.03, SIZE), lambda a: a / (a + 1.5)),
    "standard_t": (lambda rng, a: rng.standard_t(a + 9, SIZE) ** 2, lambda a: (a + 9) / (a + 7)),
    "f": (lambda rng, a: rng.f(2, a + 9, SIZE), lambda a: (a + 9) / (a + 7)),
    "dirichlet": (
        lambda rng, a: rng.dirichlet(tr.stack([a, a * a, 1 + 0 * a]), SIZE)[:, 0],
        lambda a: a / (a + a * a + 1),
    ),
    "wishart": (
        lambda rng, a: rng.wishart(a + 2, tr.eye(2) + a, SIZE // 4)[:, 1, 0],
        lambda a: (a + 2) * a,
    ),
}


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_gradients_estimate_those_of_expectations(name):
    function, expectation = EXPECTATIONS[name]
    a = tr.asarray(0.6)

    def draw(a):
        return function(tr.Generator(18), a)

    slopes = host(tr.jvp(draw, (a,), (tr.ones_like(a),))[1])
    wanted = (expectation(0.6 + 1e-6) - expectation(0.6 - 1e-6)) / 2e-6
    assert abs(slopes.mean() - wanted) < 4 * stats.sem(slopes) < 0.15 * abs(wanted)
    np.testing.assert_allclose(float(tr.grad(lambda a: draw(a).mean())(a)), slopes.mean())


REFUSED = """uniform(1,0) uniform([0],np.inf) normal(0,[1,-1]) lognormal(0,-1) exponential([-1])
    laplace(0,-1) standard_gamma(-1) gamma(1,[-1]) beta(0,1) beta(1,[0]) chisquare(0) f(1,0)
    standard_t([-1]) poisson(-1) poisson([np.nan]) poisson(1e19) binomial(-1,.5) binomial([-1],.5)
    binomial(3,[1.5]) binomial(3,np.nan) multinomial(3,[.7,.7,0]) multinomial(3,[-.1,1.1])
    multinomial(3,[]) dirichlet([1,-1]) multivariate_normal([0],[[1,0],[0,1]]) integers([3],3)
    multivariate_normal([0,0],[[1,2],[2,1]],check_valid="raise") integers(0,[300],dtype="uint8")
    multivariate_normal([0,0],[[1,0],[1,1]],check_valid="raise") choice(0) choice(3,4,False)
    choice(2,p=[.5,.6]) choice(2,p=[1]) choice(2,p=[1.5,-.5]) choice(3,2,False,[1,0,0])
    choice(2,p=[np.nan,1]) normal([0,0],1,3)"""


@pytest.mark.parametrize("call", REFUSED.split())
def test_what_numpy_refuses_is_refused(call):
    for rng in (np.random.default_rng(0), tr.Generator(0)):
        with pytest.raises((ValueError, OverflowError) if "uniform" in call else ValueError):
            eval(f"rng.{call}", {"rng": rng, "np": np})


EDGES = """standard_gamma(0) gamma(2,0) standard_gamma(np.nan) beta(np.nan,1) normal(3,0) poisson(0)
    standard_gamma(np.inf) binomial(0,.5) binomial(77,[0,1]) binomial(1e3,1) dirichlet([0,0])
    dirichlet([0,3]) dirichlet([]) multinomial(0,[.5,.5]) integers(0,0,0) poisson(1,(0,2))
    multivariate_normal([1,2],[[0,0],[0,0]]) multinomial(2,[1,0],0) beta([[1,2]],1,(0,2))
    multivariate_normal([1,2],[[1,0],[0,1]],0) choice([7],3) permutation([4])
    integers(2**64-1,2**64,dtype="uint64")"""


@pytest.mark.parametrize("call", EDGES.split())
def test_edge_cases_are_numpys(call):
    for engine in ("philox", "pcg64"):
        generators = (tr.Generator(0, engine), np.random.default_rng(0))
        assert_same(*(eval(f"rng.{call}", {"rng": rng, "np": np}) for rng in generators))
