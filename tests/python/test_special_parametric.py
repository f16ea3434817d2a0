"""The special functions of several arguments, against mpmath and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.special
import trine as tr
from mpmath import mp
from numpy import inf, nan

from parametric_reference import BOUNDS, CASES, Draw, errors_in, ferrers, gamma_tails, harmonic
from support import assert_same, host

# The regions in which the manual allows NaN.
MAY_REFUSE = {("hyp2f1", "polynomials to degree 300"), ("hyp2f1", "a, b to 100, c from -100 to 0")}


def call(name, rows):
    """In float64, for a list of arguments."""
    return host(getattr(tr.special, name)(*np.array(rows, float).T))


# The C++ tests run every function on every device.
@pytest.mark.parametrize("name", CASES)
def test_accuracy(name):
    for region, dtype in itertools.product(CASES[name].regions, BOUNDS):
        errors, rows = errors_in(name, region, dtype, "cpu", count=8)
        is_refused = np.isnan(errors) & ((name, region) in MAY_REFUSE)
        assert is_refused.sum() < 5
        for error, row, is_excused in zip(errors, rows, is_refused, strict=True):
            assert is_excused or error <= BOUNDS[dtype], (region, dtype, row)


SHAPES = [-1, 0, 0.5, 1, 3, inf, nan]
CHANCES = [-0.5, 0, 0.25, 1, 1.5, nan]
BETA_EDGES = [
    *itertools.product([-3, -1.5, -0.5, 0, 0.5, 1, 2], [-0.5, 0, 0.5, 1, 2, 4]),
    *((inf, 1), (inf, inf), (inf, 0), (inf, -0.5), (inf, -1), (-inf, 1), (1, nan)),
]
EDGES = {
    "beta": BETA_EDGES,
    "betaln": BETA_EDGES,
    "gammainc": list(itertools.product(SHAPES, SHAPES)),
    "gammaincc": list(itertools.product(SHAPES, SHAPES)),
    "gammaincinv": list(itertools.product(SHAPES, CHANCES)),
    "gammainccinv": list(itertools.product(SHAPES, CHANCES)),
    "betainc": list(itertools.product(SHAPES, SHAPES, CHANCES)),
    # SciPy has a limit for an infinite parameter only beside some others.
    "betaincinv": [
        *itertools.product(*[[each for each in SHAPES if each != inf]] * 2, CHANCES),
        *((*shapes, y) for shapes in ((1, inf), (inf, 1)) for y in CHANCES),
    ],
    "hyp1f1": [
        *itertools.product([-3, -1, 0, 0.5, 2, nan], [-2, -1, 0, 1.5], [-2, 0.75, nan]),
        *((1, 2, 0), (1, 0, 0), (1, 2, 1000), (1e5, 2, 1e6)),
    ],
    "hyp2f1": [
        *itertools.product([-3, -1, 0.5, 1], [0.25, 1], [-2, 0, 2, 3.5], [-0.5, 0, 1, 2]),
        *((0, 1, -1, 0.5), (1, -2, -2, 0.5), (1, 3, 3, 2), (1, 4, 3, 2), (0.5, 3, 3, 2)),
        *((3, -0.5, 0.5, 1), (1, 1, -0.5, 1), (-1.5, 4, -2.5, 1), (-0.5, 2, -0.25, 1)),
        *((-0.5, 1, 1, 1), (1, 1, 3, -inf), (-1, 1, 3, -inf), (inf, 1, 3, 0.5), (1, 1, inf, 0.5)),
    ],
    "eval_legendre": [
        *itertools.product([-3, -1, 0, 1, 4, 1.5, 2.5], [-2, -1, 0, 1, 3]),
        *((2, inf), (1, -inf), (2, nan)),
    ],
    "lpmv": [
        *itertools.product([-3, -1, 0, 0.5, 1, 3], [-3, 0, 2], [-1, 0, 0.5, 1, 2]),
        *itertools.product([-1, 0, 1, 3], [1.5, 2.5], [-1, 0.5, 1]),
    ],
}


@pytest.mark.parametrize("name", EDGES)
def test_poles_limits_and_nan_are_scipys(name):
    rows = EDGES[name]
    wanted = getattr(scipy.special, name)(*np.array(rows, float).T)
    got = call(name, rows)
    agree = np.isclose(got, wanted, rtol=1e-11, atol=1e-14, equal_nan=True)
    assert [(rows[i], float(got[i]), float(wanted[i])) for i in np.flatnonzero(~agree)] == []


HARD = {
    "hyp1f1": [
        (1e-30, 1, 80),  # The terms are negligible before they grow.
        (-3 + 1e-15, 1, 120),
        (2.3, 0.3, -60),  # b - a is whole but for its rounding.
        (50, 100, 0.01),
        (-1000, 1, 2000),
        (500.5, 1.25, -700),
        (-2000.5, 3, 10),
        (1.5, 1e6, 1e6),
        (1.5, 1e9, -1e8),
        (40.5, 2, -1e5),
        (0.5, 1.5, -1e300),
        (-1, 3, 3),  # A zero.
    ],
    "hyp2f1": [
        (0.5, 0.5, 1, 1 - 2**-53),
        (1, 1, 2, -1e300),
        (2.3, 1, 0.3, -1e10),
        (2.3, -3.5, 0.3, 1),
        (1e-25, 20, 1, 0.99),
        (2, 3, 1e8, 1),
        (1000.5, -1000.25, 2, 0.3),
        (500, -500, 500, 0.75),
        (2.25, 3.75, -0.5, -1),
        (1, 0.9, -200.5, 0.6),
        (6041, -2495, 6042, 0.1),
        (0.5, -1e-9, 1e-9, 0.9),  # c is far smaller than the parameters that add up to it.
        (0.5, 1e-9, -1e-9, -1e9),
        (2.5, -2 - 1e-9, -2 + 3e-9, 0.95),
        (-1, 1, 3, 3),
    ],
}


@pytest.mark.parametrize("name", HARD)
def test_hypergeometric_functions_where_the_usual_methods_fail(name):
    with mp.workdps(120):
        wanted = [float(CASES[name].exact(*row)) for row in HARD[name]]
    got = call(name, HARD[name])
    np.testing.assert_allclose(got[:-1], wanted[:-1], rtol=1e-10)
    assert abs(got[-1]) < 1e-25


def test_a_high_real_degree_keeps_its_digits_beside_both_ends():
    rows = [(30000.25, x) for x in (-1 + 1e-12, -1 + 1e-9, 1 - 1e-9)]
    with mp.workdps(40):
        wanted = [float(ferrers(0, *map(mp.mpf, row))) for row in rows]
    np.testing.assert_allclose(call("eval_legendre", rows), wanted, rtol=1e-11)


def test_limits_and_overflow_keep_their_sign():
    rows = [(1, 2, inf), (-0.5, 2, inf), (-0.5, 2, 1000), (1, 2, -inf), (-0.5, 2, -inf)]
    assert call("hyp1f1", rows).tolist() == [inf, -inf, -inf, 0, inf]
    assert call("eval_legendre", [(3, -inf), (301, -100), (300.5, 100)]).tolist() == [
        -inf,
        -inf,
        inf,
    ]
    assert call("lpmv", [(201, 300, 0.5), (-200, 300, 0.5)]).tolist() == [
        float(ferrers(m, mp.mpf(300), mp.mpf(0.5))) for m in (201, -200)
    ]


def test_past_the_bounds_on_work_is_nan():
    assert np.isnan(call("hyp1f1", [(-1e9 - 0.5, 1, 1e3), (1.5, 1e9, -1e9)])).all()
    assert np.isnan(call("hyp2f1", [(1e7, -1e7 - 0.5, 1, 0.5)])).all()
    assert np.isnan(call("eval_legendre", [(2**22 + 1, 0.5), (inf, 0.5), (nan, 0.5)])).all()
    assert np.isnan(host(tr.special.sph_harm_y(2**40, 2**39, 1.0, 1.0)))


def test_huge_parameters_keep_the_centre():
    assert call("gammainc", [(1e300, 1e300), (1e300, 1.0000001e300)]).tolist() == [0.5, 1]
    assert call("betainc", [(1e300, 1e300, 0.5), (1e300, 1e300, 0.4999)]).tolist() == [0.5, 0]
    np.testing.assert_allclose(call("gammaincinv", [(1e300, 1e-9)]), 1e300, rtol=1e-14)
    np.testing.assert_allclose(call("betaincinv", [(1e200, 3e200, 0.9)]), 0.25, rtol=1e-14)
    np.testing.assert_allclose(
        call("betainc", [(2.5, 1e200, 3e-200)]), scipy.special.gammainc(2.5, 3), rtol=1e-12
    )


@pytest.mark.parametrize("name", [name for name in CASES if name != "sph_harm_y"])
def test_a_result_does_not_depend_on_its_neighbours(name):
    rows = [row for row in EDGES[name] if np.isfinite(row).all()][::5] + HARD.get(name, [])[:4]
    np.testing.assert_array_equal(call(name, rows), [call(name, [row])[0] for row in rows])


def quantile(a, p, side):
    start = float((tr.special.gammaincinv, tr.special.gammainccinv)[side](float(a), float(p)))
    return mp.findroot(lambda x: gamma_tails(a, x)[side] - p, (start, start * (1 + 1e-9)))


def regularised_beta(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


GAMMA_PLACES = [(1e-3, 0.2), (0.3, 4.4), (2, 9), (7.5, 7), (30, 28), (30, 44), (90, 20), (900, 950)]
# A function's reference, the arguments that have derivatives, and where to take them.
SLOPES = {
    "beta": (mp.beta, (0, 1), [(0.3, 7), (-2.5, 1.25)]),
    "betaln": (CASES["betaln"].exact, (0, 1), [(0.3, 7), (-2.5, 1.25)]),
    "betainc": (regularised_beta, (2,), [(0.3, 7, 0.01), (40, 30, 0.6)]),
    "gammainc": (CASES["gammainc"].exact, (0, 1), GAMMA_PLACES),
    "gammaincc": (CASES["gammaincc"].exact, (0, 1), [(3, 300), (0.5, 0.5)]),
    "gammaincinv": (lambda a, p: quantile(a, p, 0), (0, 1), [(0.5, 0.1), (25, 0.7)]),
    "gammainccinv": (lambda a, p: quantile(a, p, 1), (0, 1), [(3, 1e-3)]),
    "hyp1f1": (
        mp.hyp1f1,
        (0, 1, 2),
        [(0.5, 2, 1e-20), (-3, 1.5, 9), (2.5, -1.5, -40), (0, 1, 2), (2, 3.5, 300), (2, 0.5, -1e6)],
    ),
    "hyp2f1": (
        mp.hyp2f1,
        (0, 1, 2, 3),
        [(1, 2, 3, 1e-20), (0.5, 0.5, 1, 0.95), (-3, 2.5, 1.5, -4), (1.25, 3, -2.5, -50)],
    ),
    "eval_legendre": (
        CASES["eval_legendre"].exact,
        (1,),
        [(5, 0.3), (7, 1), (2.5, -0.6), (3.5, 2)],
    ),
    "lpmv": (ferrers, (2,), [(2, 5, 0.3), (-3, 4, -0.8), (4, 4, 0.1), (1, 2.5, -0.6)]),
}


def exact_slope(function, row, position):
    with mp.workdps(60):
        step = mp.mpf(2) ** -50
        lower, upper = (
            function(*(mp.mpf(x) + h * (k == position) for k, x in enumerate(row)))
            for h in (-step, step)
        )
        return complex((upper - lower) / (2 * step))


def slopes_in_both_modes(function, x):
    yield host(tr.grad(lambda x: function(x).sum())(x))
    yield host(tr.jvp(function, (x,), (tr.ones_like(x),))[1])


@pytest.mark.parametrize("name", SLOPES)
def test_derivatives(name):
    exact, positions, rows = SLOPES[name]
    columns = [tr.asarray(column) for column in np.array(rows, float).T]
    for position in range(len(columns)):

        def function(x, k=position):
            return getattr(tr.special, name)(*columns[:k], x, *columns[k + 1 :])

        if position not in positions:
            with pytest.raises(tr.GradientError, match=f"{name}: .* argument {position + 1} of"):
                next(slopes_in_both_modes(function, columns[position]))
            continue
        wanted = [exact_slope(exact, row, position).real for row in rows]
        for got in slopes_in_both_modes(function, columns[position]):
            np.testing.assert_allclose(got, wanted, rtol=1e-10, atol=1e-200)


def test_the_derivative_of_lpmv_at_the_ends():
    rows = [(m, v, x) for m in range(-3, 4) for v in (3, 4, -5) for x in (-1, 1)]
    m, v, x = np.array([*rows, (1, 0, 1), (2, 1, 1), (0, 2.5, 1), (2, 0.5, 1), (1, -0.5, 1)]).T
    with mp.workdps(80):
        step = mp.mpf(10) ** -40
        quotients = [
            (ferrers(m, mp.mpf(v), mp.mpf(x)) - ferrers(m, mp.mpf(v), x - x * step)) / (x * step)
            for m, v, x in zip(m.tolist(), v.tolist(), x.tolist(), strict=True)
        ]
    wanted = [float(each if abs(each) < 1e10 else each * mp.inf) for each in quotients]
    for got in slopes_in_both_modes(lambda x: tr.special.lpmv(m, v, x), tr.asarray(x)):
        np.testing.assert_allclose(got, wanted, atol=1e-15)


def test_the_derivative_of_the_inverse_beta_function():
    y = tr.asarray([1e-9, 0.3, 0.99])
    for got in slopes_in_both_modes(
        lambda y: tr.special.betainc(2.5, 0.5, tr.special.betaincinv(2.5, 0.5, y)), y
    ):
        np.testing.assert_allclose(got, 1, rtol=1e-13)


def test_the_derivative_of_gammainc_for_a_huge_a():
    a, x = 1e12, 1e12 + 2e6
    got = tr.grad(lambda a: tr.special.gammainc(a, x))(tr.asarray(a))
    with mp.workdps(60):
        lower, upper = (gamma_tails(mp.mpf(a) + h, mp.mpf(x))[0] for h in (-10, 10))
    assert float(got) == pytest.approx(float((upper - lower) / 20), rel=1e-8)


@pytest.mark.parametrize(
    ("name", "row"), [("hyp1f1", (1.5, 2.5, -3)), ("hyp2f1", (1, 2, 2.5, 0.4))]
)
def test_a_derivative_for_a_parameter_has_one_for_x(name, row):
    def slope(parameters, x):
        return tr.grad(lambda p: getattr(tr.special, name)(*p, x))(parameters)

    parameters, x = tr.asarray(row[:-1], "float64"), tr.asarray(row[-1], "float64")
    orders = np.eye(len(row), dtype=int)
    wanted = [
        float(mp.diff(getattr(mp, name), row, (e + orders[-1]).tolist())) for e in orders[:-1]
    ]
    np.testing.assert_allclose(host(tr.jacfwd(lambda x: slope(parameters, x))(x)), wanted, 1e-10)
    with pytest.raises(tr.GradientError, match=f"{name}'s derivative for"):
        tr.jacfwd(lambda p: slope(p, x))(parameters)


def test_spherical_harmonics_and_their_derivatives():
    n, m = np.arange(-1, 5)[:, None, None], np.arange(-5, 6)[:, None]
    theta = np.array([0, 0.4, 2, np.pi, 4, -0.5])
    wanted, slopes = scipy.special.sph_harm_y(n, m, theta, 0.7, diff_n=1)
    np.testing.assert_allclose(host(tr.special.sph_harm_y(n, m, theta, 0.7)), wanted, atol=1e-14)
    angles = (tr.asarray(theta), tr.asarray(0.7))
    for k in (0, 1):
        tangents = tuple(tr.full_like(x, float(j == k)) for j, x in enumerate(angles))
        _, got = tr.jvp(lambda *x: tr.special.sph_harm_y(n, m, *x), angles, tangents)
        np.testing.assert_allclose(host(got), slopes[..., k], atol=1e-13)
    # The first factors of this one are far out of range.
    with mp.workdps(30):
        far = complex(harmonic(*map(mp.mpf, (3000, 1500, 0.55, 1))))
    assert complex(tr.special.sph_harm_y(3000, 1500, 0.55, 1)) == pytest.approx(far, rel=1e-11)


def test_integer_degrees_have_no_say_in_the_dtype():
    n, x = np.arange(4), np.float32([[0.25]])
    assert tr.special.eval_legendre(n, x).dtype == tr.special.lpmv(n, n, x).dtype == tr.float32
    assert tr.special.sph_harm_y(n, 0, x, 1).dtype == tr.complex64
    assert tr.special.eval_legendre(n / 2, x).dtype == tr.float64
    assert tr.special.eval_legendre(n, 1).tolist() == [1, 1, 1, 1]
    with pytest.raises(TypeError, match="sph_harm_y: the degree and the order must be integers"):
        tr.special.sph_harm_y(0.5, 0.5, 2, 1)
    with pytest.raises(TypeError, match="lpmv: is not defined for complex"):
        tr.special.lpmv(1j, 2, x)


@pytest.mark.parametrize("name", CASES)
def test_symbols_give_the_same_bits(name):
    function = getattr(tr.special, name)
    x = tr.asarray([0.25, 0.75], "float32")
    whole = tr.asarray([2, 3], "int32")
    arity = len(next(iter(CASES[name].regions.values()))(Draw(0, 1, "float32")))
    calls = [(whole, 1, x, 0.5)] if name == "sph_harm_y" else [(*[whole] * (arity - 1), x)]
    if name in ("eval_legendre", "lpmv", "beta"):
        calls.append((1, x.astype("float16"), 0.5)[-arity:])
    for given in calls:
        assert_same(tr.custom.elementwise(function)(*given), host(function(*given)))


def test_symbols_refuse_what_arrays_do():
    x = tr.ones(2)
    with pytest.raises(TypeError, match="sph_harm_y: the degree and the order must be integers"):
        tr.custom.elementwise(tr.special.sph_harm_y)(x, x, 2, 1)
    with pytest.raises(TypeError, match="lpmv: is not defined for complex"):
        tr.custom.elementwise(tr.special.lpmv)(x * 1j, 2, x)


def test_out():
    out = tr.zeros(2)
    assert tr.special.betainc([1, 2], 1, 0.5, out=out) is out
    assert out.tolist() == pytest.approx([0.5, 0.25], rel=1e-14)
