"""Rows for special functions, random numbers and statistics."""

import numpy as np
import trine as tr

from .rows import (
    DEFINITE,
    DTYPE,
    FRACTION,
    GAPPY,
    POSITIVE,
    Sample,
    V,
    X,
    Y,
    pattern,
    row,
    scipy,
)

DEGREES = np.array([[1], [2], [3]], np.int32)
ORDERS = np.array([[1], [0], [2]], np.int32)
OTHER = POSITIVE[::-1]


def special(names, *arguments):
    return [
        row(f"special.{name}", *arguments, like=scipy(f"special.{name}")) for name in names.split()
    ]


SPECIAL = [
    *special("erf erfc erfcx ndtr j0 j1 i0 i1 i0e i1e airy fresnel", X),
    *special("erfinv erfcinv ndtri ellipk ellipe", FRACTION),
    *special("gamma gammaln digamma y0 y1 k0 k1 k0e k1e", POSITIVE),
    *special("polygamma", DEGREES, POSITIVE),
    *special("beta betaln gammainc gammaincc", POSITIVE, OTHER),
    *special("gammaincinv gammainccinv", POSITIVE, FRACTION),
    *special("betainc betaincinv", POSITIVE, OTHER, FRACTION),
    *special("hyp1f1", POSITIVE, OTHER, X),
    *special("hyp2f1", 0.5, POSITIVE, 4.0, FRACTION),
    *special("eval_legendre", DEGREES, X),
    *special("lpmv", ORDERS, DEGREES, FRACTION),
    *special("sph_harm_y", DEGREES, ORDERS, POSITIVE, Y),
]

DRAWS = 4000


def moments(draws):
    return draws.mean(0), draws.std(0)


def sampler(name, *parameters, law=None, want=None, engine="philox"):
    """Holds the mean and standard deviation of some draws against SciPy's `law`, or against `want`.
    tests/python/test_random.py tests the whole distributions."""

    def draw(*given, dtype):
        return getattr(tr.Generator(1, engine), name)(*given, size=DRAWS, dtype=dtype)

    def reference(*given, dtype):
        if want:
            return want(*given)
        distribution = scipy(f"stats.{law[0]}")(*law[1:])
        return distribution.mean(), distribution.std()

    note = "" if engine == "philox" else engine
    return row(f"Generator.{name}", *parameters, dtype=DTYPE, by=draw, like=reference, then=moments,
               tolerance=0.05, note=note)  # fmt: skip


def wishart_moments(df, scale):
    return df * scale, np.sqrt(df * (scale**2 + np.outer(np.diag(scale), np.diag(scale))))


def mixed(name, x):
    """Sorts what was mixed, once it is seen to have moved."""

    def call(x):
        before = x.copy()
        result = getattr(tr.Generator(1), name)(tr.atleast_1d(x) if name == "permutation" else x)
        return before, x if result is None else result

    def then(before, after):
        return np.sort(after, None), bool((before != after).any())

    return row(
        f"Generator.{name}", x, by=call, then=then, like=lambda x: (np.sort(x, None), x.size > 1)
    )


def chosen(x, *rest, **options):
    return tr.Generator(1).choice(tr.atleast_1d(x), *rest, **options)  # A number means a range.


def sequence(name):
    def points(dtype):
        return getattr(tr.qmc, name)(3, scramble=False).fast_forward(3).random(9, dtype=dtype)

    def reference(dtype):
        return scipy(f"stats.qmc.{name}")(3, scramble=False).fast_forward(3).random(9)

    return row(f"qmc.{name}", DTYPE, by=points, like=reference)


SHARES = np.array([0.25, 0.125, 0.625], np.float32)
COVARIANCE = DEFINITE.values.astype(np.float32)
RANDOM = [
    *(
        sampler("random", law=("uniform",), engine=engine)
        for engine in ("philox", "threefry", "pcg64", "xoshiro256")
    ),
    sampler("uniform", 1, 3, law=("uniform", 1, 2)),
    sampler("normal", 3, 2, law=("norm", 3, 2)),
    row("Generator.standard_normal", DTYPE, then=lambda x: moments(x + 1), tolerance=0.05,
        by=lambda dtype: tr.Generator(1).standard_normal(DRAWS, dtype), like=lambda _: (1, 1)),
    sampler("lognormal", 0, 0.5, law=("lognorm", 0.5)),
    sampler("standard_exponential", law=("expon",)),
    sampler("exponential", 2, law=("expon", 0, 2)),
    sampler("laplace", 3, 2, law=("laplace", 3, 2)),
    sampler("standard_gamma", 2.5, law=("gamma", 2.5)),
    sampler("gamma", 0.75, 2, law=("gamma", 0.75, 0, 2)),
    sampler("beta", 2, 3, law=("beta", 2, 3)),
    sampler("chisquare", 3, law=("chi2", 3)),
    row("Generator.standard_t", DTYPE, then=lambda x: moments(x + 1), tolerance=0.05,
        by=lambda dtype: tr.Generator(1).standard_t(6, DRAWS, dtype=dtype),
        like=lambda _: (1, 1.5**0.5)),
    sampler("f", 5, 20, law=("f", 5, 20)),
    sampler("bernoulli", 0.3, law=("bernoulli", 0.3)),
    sampler("integers", 0, 2, law=("randint", 0, 2)),
    sampler("poisson", 4, law=("poisson", 4)),
    sampler("binomial", 20, 0.3, law=("binom", 20, 0.3)),
    sampler("multinomial", 20, SHARES, want=lambda n, p: (n * p, np.sqrt(n * p * (1 - p)))),
    sampler("dirichlet", 8 * SHARES,
            want=lambda a: (a / a.sum(), np.sqrt(scipy("stats.dirichlet")(a).var()))),
    sampler("multivariate_normal", np.full(4, 3, np.float32), COVARIANCE,
            want=lambda mean, cov: (mean, np.sqrt(np.diag(cov)))),
    sampler("wishart", 5, COVARIANCE, want=wishart_moments),
    row("Generator.random_raw", DTYPE,
        by=lambda dtype: tr.Generator(1, "pcg64").random_raw(4, dtype),
        like=lambda dtype: np.random.PCG64(1).random_raw(4).view(dtype)[:4]),
    *(mixed(name, pattern(13)) for name in ("permutation", "permuted", "shuffle")),
    row("Generator.choice", V, 7, False, by=chosen,
        then=np.sort, like=lambda x, *_: np.sort(x), note="without replacement"),
    row("Generator.choice", V[:3], DRAWS, p=SHARES, tolerance=0.1, note="weights",
        by=chosen, then=np.mean,
        like=lambda x, _, p: x @ p),
    *map(sequence, ("Sobol", "Halton")),
    row("qmc.LatinHypercube", DTYPE,
        by=lambda dtype: tr.qmc.LatinHypercube(2, rng=1).random(8, dtype=dtype),
        then=lambda points: np.sort(np.floor(8 * points), 0), like=lambda _: np.indices((8, 2))[0]),
]  # fmt: skip

METHODS = ("linear", "lower", "higher", "nearest", "midpoint")
METRICS = "euclidean sqeuclidean cityblock chebyshev minkowski cosine correlation hamming jaccard"


def distances(name, *arguments, **options):
    return row(name, *arguments, like=scipy(f"spatial.distance.{name}"), **options)


STATISTICS = [
    *(row("quantile", X, 0.4, axis=-1, method=method, note=method) for method in METHODS),
    row("percentile", X, 40.0, axis=-1),
    row("median", X, axis=-1),
    row("nanquantile", GAPPY, 0.4, axis=-1),
    row("nanpercentile", GAPPY, 40.0, axis=-1),
    row("nanmedian", GAPPY, axis=-1),
    row("histogram", X, 4, (-4, 4), like=np.histogram),
    row("histogram", X.values.astype(np.float32), 4, (-4, 4), weights=Y, note="weights"),
    *(row(name, X, like=getattr(np, name)) for name in ("cov", "corrcoef")),
    *(row(name, X, axis=-1, like=scipy(f"stats.{name}")) for name in ("skew", "kurtosis")),
    row("mode", pattern(2, 15), axis=-1, like=lambda x, axis: scipy("stats.mode")(x * 1, axis)),
    *(distances("cdist", X, Y, metric, note=metric) for metric in METRICS.split()),
    distances("pdist", X, "minkowski", p=3),
    distances("squareform", Sample([1, 2.5, 0, 3, 1.5, 2])),
]
