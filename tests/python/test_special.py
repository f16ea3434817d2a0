"""The special functions of one argument, against mpmath and SciPy."""

import math

import numpy as np
import pytest
import scipy.special
import trine as tr
from mpmath import mp

from special_reference import BOUNDS, CASES, flat, worst_error
from support import assert_same, cost_of, host

NAMES = [name for name in CASES if hasattr(tr.special, name)]
EDGES = [-np.inf, -300, -3, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, 3, 800, np.inf, np.nan]


def float_dtypes(device):
    return [dtype for dtype in BOUNDS if tr.supports(device, dtype)]


def both(name):
    """Our function and SciPy's."""
    if name in NAMES:
        return getattr(tr.special, name), getattr(scipy.special, name)
    order = int(name[len("polygamma(") : -1])
    return CASES[name].ours, lambda x: scipy.special.polygamma(order, x)


@pytest.mark.parametrize("name", CASES)
def test_accuracy(name, device):
    for dtype in float_dtypes(device):
        error, x = worst_error(name, dtype, device, count=4)
        assert error <= BOUNDS[dtype], (dtype, x)


@pytest.mark.parametrize("name", CASES)
def test_poles_limits_and_nan_are_scipys(name, device):
    ours, theirs = both(name)
    # SciPy's Bi is NaN where it overflows.
    x = np.array([each for each in EDGES if name != "airy" or each != 800] * 4)
    for dtype in float_dtypes(device):
        with np.errstate(all="ignore"):
            wanted = np.array(flat(theirs(x))).astype(dtype)
        got = np.array([host(each) for each in flat(ours(tr.asarray(x, dtype)))])
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-7)
        tiny = np.finfo(dtype).tiny
        np.testing.assert_array_equal(abs(got) < tiny, abs(wanted) < tiny)


def test_values_that_are_exact(device):
    for dtype in float_dtypes(device):
        last = 14 if dtype == "float32" else 23
        whole = tr.asarray(np.arange(1, last + 1), dtype)
        assert tr.special.gamma(whole).tolist() == [math.factorial(n) for n in range(last)]
        zeros = tr.asarray([0.0, -0.0] * 30, dtype)
        for name in ("erfc", "erfcx", "j0", "i0", "i0e"):
            assert set(getattr(tr.special, name)(zeros).tolist()) == {1}, name
        for name in ("erf", "erfinv", "j1", "i1"):
            assert np.signbit(host(getattr(tr.special, name)(zeros)))[:2].tolist() == [0, 1], name
        assert set(tr.special.ndtr(zeros).tolist()) == {0.5}


def test_subnormal_arguments_and_results():
    tiny = np.array([5e-324, 1e-310])
    for name in ("erfcinv", "ndtri", "gammaln", "y0", "k0"):
        wanted = [float(CASES[name].exact(mp.mpf(x))) for x in tiny]
        np.testing.assert_allclose(host(getattr(tr.special, name)(tiny)), wanted, rtol=1e-14)
    for name, x in (("erfc", 27), ("gamma", -172.5), ("k0", 720), ("ndtr", -38)):
        wanted = float(CASES[name].exact(mp.mpf(x)))
        assert abs(float(getattr(tr.special, name)(x)) - wanted) <= 1e-323 + 1e-14 * abs(wanted)


def test_outside_a_methods_range_is_nan(device):
    x = tr.asarray([-32768.0, -32769, -1e30], "float32")
    for result in tr.special.airy(x):
        assert tr.isnan(result).tolist() == [False, True, True]
    n = tr.asarray([0, 34, 35, -1, 0.5, np.nan], "float32")
    result = tr.special.polygamma(n, tr.full(6, 20, dtype="float32"))
    assert tr.isnan(result).tolist() == [False, False, True, True, True, True]


def test_the_order_of_polygamma_broadcasts():
    n, x = np.array([[0], [1], [2], [7], [170]]), np.array([0.75, 3, 250])
    wanted = [[float(mp.psi(order, each)) for each in x] for order in n[:, 0].tolist()]
    np.testing.assert_allclose(host(tr.special.polygamma(n, x)), wanted, rtol=1e-13)
    assert tr.special.polygamma(n, x.astype("float32")).dtype == tr.float32


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "int64"])
def test_integers_give_scipys_dtype(dtype):
    x = np.arange(1, 6).astype(dtype)
    assert_same(tr.special.gammaln(x), scipy.special.gammaln(x), 4)


def test_numbers_lists_and_out():
    assert float(tr.special.erfc(20)) == pytest.approx(5.3958656116079009e-176, rel=1e-15, abs=0)
    out = tr.zeros(2)
    assert tr.special.gamma([4, 5], out=out) is out and out.tolist() == [6, 24]
    with pytest.raises(TypeError, match="erf: is not defined for complex128"):
        tr.special.erf(1j)


# Where to take derivatives, if not at these: 0 and its neighbours show any division by x.
ANYWHERE = (-9.25, -0.3, 0, 1e-9, 0.8, 2.5, 6.5)
POSITIVE = (1e-3, 0.8, 2.5, 9.25)
PLACES = {
    **dict.fromkeys(("y0", "y1", "k0", "k1", "k0e", "k1e"), POSITIVE),
    **dict.fromkeys(("gamma", "gammaln", "digamma"), (-4.3, -0.3, *POSITIVE)),
    **dict.fromkeys(("i0e", "i1e"), (-9.25, -0.3, *POSITIVE)),
    **dict.fromkeys(("ellipk", "ellipe"), (-30, -0.55, -0.3, 0, 1e-9, 0.3, 0.55, 0.99)),
    **dict.fromkeys(("erfcinv", "ndtri"), (1e-5, 0.5, 0.9)),
    "erfinv": (-0.999, 0, 0.4),
}


def differences(function, x):
    """The first three derivatives of each result, from four points that are very close."""
    with mp.workdps(55):
        step = mp.mpf(2) ** -40
        a, b, c, d = (np.array(flat(function(x + k * step / 2))) for k in (-3, -1, 1, 3))
        slopes = [(c - b) / step, (a - b - c + d) / (2 * step**2), (d - a + 3 * (b - c)) / step**3]
    return np.array(slopes, float)


# The C++ tests run these rules on every device.
@pytest.mark.parametrize("name", NAMES)
def test_derivatives_of_three_orders_in_both_modes(name):
    places = PLACES.get(name, ANYWHERE)
    wanted = np.stack([differences(CASES[name].exact, place) for place in places], -1)
    x = tr.asarray(places, "float64")

    def reverse(function):
        return tr.grad(lambda x: function(x).sum())

    def forward(function):
        return lambda x: tr.jvp(function, (x,), (tr.ones_like(x),))[1]

    for result in range(wanted.shape[1]):
        for modes in ((reverse, forward, reverse), (forward, reverse, forward)):

            def function(x, result=result):
                return flat(getattr(tr.special, name)(x))[result]

            for order, mode in enumerate(modes):
                function = mode(function)
                np.testing.assert_allclose(
                    host(function(x)), wanted[order, result], rtol=1e-9, atol=1e-14
                )


def test_high_derivatives_of_bessel_functions():
    x = np.array([0, 1e-3, 1.5, 3, 5, 12, 40])
    for name, reference in (("j0", scipy.special.jvp), ("i0", scipy.special.ivp)):
        function = getattr(tr.special, name)
        for _ in range(6):
            function = tr.grad(lambda x, inner=function: inner(x).sum())
        np.testing.assert_allclose(host(function(tr.asarray(x))), reference(0, x, 6), rtol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_symbols_give_the_same_bits(name):
    function = getattr(tr.special, name)
    for dtype in ("int8", "float16", "float64"):
        x = tr.asarray([0.25, 0.5, 1, 9]).astype(dtype)
        wanted = [host(each) for each in flat(function(x))]
        assert_same(flat(tr.custom.elementwise(function)(x)), wanted)


def test_all_results_come_from_one_kernel(device):
    x = tr.asarray(np.linspace(-3, 3, 60, dtype="float32"))
    assert cost_of(lambda: tr.eval(*tr.special.airy(x)))["launches"] == 1
