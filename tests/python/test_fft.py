"""Fourier transforms and polynomials against NumPy. The C++ tests check every short length."""

import functools

import numpy as np
import pytest
import trine as tr
from numpy.polynomial import polynomial

from support import assert_same, host


def is_emulated(device):
    return not device.startswith("cpu") and not tr.properties(device).is_gpu


def noise(shape, dtype):
    random = np.random.default_rng(7)
    values = random.random(shape) - 0.4
    if np.dtype(dtype).kind == "c":
        values = values + 1j * (random.random(shape) - 0.6)
    return values.astype(dtype)


def assert_accurate(got, want, points):
    """The error may grow with the logarithm of the length. Some of it is NumPy's own."""
    assert got.shape == want.shape
    error = np.linalg.norm((host(got) - want).ravel()) / np.linalg.norm(want.ravel())
    assert error <= tr.finfo(got.dtype).eps * (1.5 + 0.4 * np.log2(points))


def check_lines(shape, axis, dtype):
    n = shape[axis]
    x = noise(shape, "complex64").astype(complex)
    whole, half = np.fft.fft(x, axis=axis), np.fft.rfft(x.real, axis=axis)
    given = x.astype(dtype)
    assert_accurate(tr.fft.fft(given, axis=axis), whole, n)
    assert_accurate(tr.fft.ifft(whole.astype(dtype), axis=axis), x, n)
    assert_accurate(tr.fft.rfft(given.real, axis=axis), half, n)
    assert_accurate(tr.fft.irfft(half.astype(dtype), n, axis), x.real, n)


# Software compiles and runs slowly, so it gets those that reach another kernel or route.
EVERYWHERE = [((3, 1 << 14), 1), ((2, 2 * 10_007), 1), ((2, 3003, 5), 1), ((130, 3000), 1)]
ON_HARDWARE = [
    *(((5, 1 << power), 1) for power in range(10, 14)),
    *(((1 << power, 19), 0) for power in (10, 12, 16)),
    *(((n,), 0) for n in (103 * 107, 65_537, 3**11, 2 * 3 * 5 * 7 * 11 * 13 * 17, 127**2)),
    ((33, 1009), 1),
    ((1009, 33), 0),
]


@pytest.mark.parametrize("shape, axis", EVERYWHERE + ON_HARDWARE)
def test_long_lines(shape, axis, device):
    if not is_emulated(device):
        check_lines(shape, axis, "complex64")
        check_lines(shape, axis, "complex128" if tr.supports(device, float) else "complex64")
    elif (shape, axis) in EVERYWHERE:
        check_lines(shape, axis, "complex64")
    else:
        pytest.skip("software GPUs run only the lengths that reach another kernel")


def test_short_lines_in_arrays_large_enough_for_cufft(device):
    if is_emulated(device):
        pytest.skip("software GPUs run only the lengths that reach another kernel")
    for n in (2, 15, 131):
        check_lines((8200 // n + 1, n), 1, "complex64")
    z = noise((24, 20, 19), "complex64")
    for name, x, options in [
        ("fftn", z, {"norm": "ortho"}),
        ("ifft2", z, {"axes": (0, 1)}),
        ("rfftn", z.real, {"norm": "forward"}),
        ("irfftn", z, {"s": (24, 20, 37), "axes": (0, 1, 2)}),
        ("irfft", z, {"norm": "ortho"}),
    ]:
        replay = tr.capture(functools.partial(getattr(tr.fft, name), **options))
        for scale in (1, 2, 4):
            want = getattr(np.fft, name)(scale * x.astype(np.result_type(x, float)), **options)
            assert_accurate(replay(tr.asarray(scale * x)), want, x.size)


@pytest.mark.parametrize(
    "n, dtype", [(1 << 22, "complex64"), (3 * 5**2 << 15, "complex128"), (2_097_169, "complex64")]
)
def test_past_two_million(n, dtype, device):
    if is_emulated(device) and n != 1 << 22:
        pytest.skip("software GPUs run only the lengths that reach another kernel")
    x = noise(n, dtype if tr.supports(device, dtype) else "complex64")
    spectrum = tr.fft.fft(x)
    assert_accurate(spectrum, np.fft.fft(x.astype(complex)), n)
    assert_accurate(tr.fft.ifft(spectrum), x, n * n)


def hermitian(function, real):
    """NumPy lacks hfftn and ihfftn."""
    other = {None: "forward", "forward": "backward", "ortho": "ortho"}

    def call(x, norm=None, **options):
        y = function(x if real else x.conj(), norm=other[norm], **options)
        return y.conj()

    return call


REFERENCES = {
    **{f"hfft{n}": hermitian(getattr(np.fft, f"irfft{n}"), False) for n in "2n"},
    **{f"ihfft{n}": hermitian(getattr(np.fft, f"rfft{n}"), True) for n in "2n"},
}
OPTIONS = {
    "": [{}, {"n": 3, "axis": 0, "norm": "ortho"}, {"n": 12, "axis": -2, "norm": "forward"}],
    "2": [{}, {"s": (7, 4), "axes": (2, 0), "norm": "ortho"}],
    "n": [{}, {"s": (-1, 9, 2), "axes": (1, 0, 2), "norm": "forward"}],
}


@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_options(kind, device):
    x = noise((4, 5, 6), "float32" if kind in ("rfft", "ihfft") else "complex64")
    for suffix, cases in OPTIONS.items():
        reference = REFERENCES.get(kind + suffix) or getattr(np.fft, kind + suffix)
        for options in cases:
            assert_same(getattr(tr.fft, kind + suffix)(x, **options), reference(x, **options), 8)


def test_layouts(device):
    x = noise((4, 5, 6), "float32")
    for view in (
        lambda a: a.transpose(2, 0, 1),
        lambda a: a[::-1, 1:, ::2],
        lambda a: a.reshape(-1)[1:25].reshape(4, 6),
    ):
        given = tr.asarray(x)
        assert_same(tr.fft.rfft2(view(given)), np.fft.rfft2(view(x)), 8)
        assert_same(given, x)
    spectrum = tr.asarray(z := noise((4, 6), "complex64"))
    assert_same(tr.fft.irfft(spectrum), np.fft.irfft(z), 8)
    assert_same(spectrum, z)


def test_dtypes_and_edges():
    for dtype in ("bool", "int8", "int64", "float16", "float32", "float64"):
        x = np.array([1, 0, 1, 1], dtype)
        assert_same(tr.fft.rfft(x), np.fft.rfft(x))
    assert_same(tr.fft.fft(tr.zeros(0), n=3), np.zeros(3, complex))
    assert_same(tr.fft.irfft([3 + 1j], n=1), [3.0])
    assert_same(tr.fft.fftn([[1.0, 2.0]], axes=()), [[1 + 0j, 2]])
    assert_same(tr.fft.fftn([[1.0, 2.0]], s=(1,)), [[1 + 0j]])
    with pytest.raises(ValueError, match="norm"):
        tr.fft.fft([1.0], norm="unitary")


def test_frequencies_and_shifts(device):
    for n in (1, 6, 7):
        assert_same(tr.fft.fftfreq(n, 0.3), np.fft.fftfreq(n, 0.3), 1)
        assert_same(tr.fft.rfftfreq(n, d=2, dtype="float32"), np.fft.rfftfreq(n, 2).astype("f"), 1)
    x = noise((3, 4), "float32")
    for axes in (None, 0):
        assert_same(tr.fft.fftshift(x, axes=axes), np.fft.fftshift(x, axes))
        assert_same(tr.fft.ifftshift(x, axes=axes), np.fft.ifftshift(x, axes))


def test_polynomials():
    c, x = noise((5, 3), "float64"), noise((2, 3), "complex128")
    for tensor in (True, False):
        assert_same(tr.polynomial.polyval(x, c, tensor), polynomial.polyval(x, c, tensor), 8)
    assert_same(tr.polynomial.polyval(2, [1, 2, 3]), 17.0)
    assert_same(tr.polynomial.polyval([1, 2], [3]), [3.0, 3.0])
    assert tr.polynomial.polyval(0.5, tr.ones(3, dtype="float16")).dtype == tr.float16
    products = [polynomial.polymul(c[:, i], x[:, i]) for i in range(3)]
    assert_same(tr.polynomial.polymul(c, x), np.stack(products, 1), 8)
    assert_same(tr.polynomial.polymul([1, 2], [3, 0]), [3.0, 6.0, 0.0])
    for count in range(12):
        roots = noise(count, "float64")
        assert_same(tr.polynomial.polyfromroots(roots), polynomial.polyfromroots(roots), 8)
    each = [polynomial.polyfromroots(column) for column in c.T]
    assert_same(tr.polynomial.polyfromroots(c), np.stack(each, 1), 8)
