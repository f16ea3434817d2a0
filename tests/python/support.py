"""Comparing with NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import trine as tr

_KIN_OF_32_BITS = {
    "int64": "int32",
    "uint64": "uint32",
    "float64": "float32",
    "complex128": "complex64",
}


def native(dtype: Any) -> np.dtype[Any]:
    """The dtype that stands in for NumPy's on the default device."""
    name = np.dtype(dtype).name
    return np.dtype(name if tr.supports(tr.default_device(), name) else _KIN_OF_32_BITS[name])


def host(x: tr.Array) -> Any:
    return np.asarray(x.to_device("cpu"))


def assert_same(got: Any, want: Any, tolerance: float = 0) -> None:
    """Checks shape, dtype and values, of an array or of a list of them. NaN matches NaN."""
    if isinstance(got, tuple | list):
        assert len(got) == len(want)
        for part, wanted_part in zip(got, want, strict=True):
            assert_same(part, wanted_part, tolerance)
        return
    want = np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, native(want.dtype))
    if tolerance and want.dtype.kind in "fc":
        slack = tolerance * np.finfo(native(want.dtype)).eps
        scale = float(np.max(np.abs(want[np.isfinite(want)]), initial=1))
        np.testing.assert_allclose(host(got), want, rtol=0, atol=slack * scale)
    else:
        np.testing.assert_array_equal(host(got), want)


def cost_of(action: Callable[[], object]) -> dict[str, int]:
    """What the action adds to stats()."""
    before = tr.stats()
    action()
    return {name: count - before[name] for name, count in tr.stats().items()}


def counting(*shape: int) -> tr.Array:
    """0, 1, 2, ... in float32, uploaded and not computed."""
    return tr.asarray(np.arange(np.prod(shape), dtype=np.float32).reshape(shape))
