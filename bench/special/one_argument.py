"""Time the special functions of one argument in trine, beside SciPy or CuPy, and PyTorch.

The arguments are shuffled over a range that takes in each of a function's usual methods, so no tile
or warp can skip one. It exits 1 if a result differs from SciPy's.
"""

from typing import Any

import numpy as np
import scipy.special
import trine as tr

from bench.special.contest import compare, parts, read_options

RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("erf", "erfc", "ndtr"), (-4, 4)),
    "erfcx": (-2, 10),
    "erfinv": (-1, 1),
    "erfcinv": (0, 2),
    **dict.fromkeys(("ndtri", "ellipk", "ellipe"), (0, 1)),
    **dict.fromkeys(("gamma", "gammaln", "digamma"), (0.01, 20)),
    **dict.fromkeys(("j0", "j1", "y0", "y1", "i0", "i1", "i0e", "i1e"), (0.01, 20)),
    **dict.fromkeys(("k0", "k1", "k0e", "k1e"), (0.01, 10)),
    **dict.fromkeys(("airy", "fresnel"), (-8, 8)),
}


def is_right(name: str, arguments: list[Any], results: tuple[tr.Array, ...]) -> bool:
    """On a part of the arguments, as SciPy takes long over a GPU's array."""
    (x,) = arguments
    wanted = parts(getattr(scipy.special, name)(x[:10_000].astype(np.float64)))
    got = [np.asarray(result[:10_000].to_device("cpu")) for result in results]
    tolerance = 1e-5 if x.dtype == np.float32 else 1e-12
    return bool(np.allclose(got, wanted, rtol=tolerance, atol=tolerance))


def main() -> None:
    options = read_options(__doc__, RANGES, size_bits=(20, 24), rounds=5)
    fractions = np.random.default_rng(0).random(options.size)

    def arguments_of(name: str, dtype: str) -> list[Any]:
        low, high = RANGES[name]
        return [(low + (high - low) * fractions).astype(dtype)]

    compare(options, arguments_of, is_right)


if __name__ == "__main__":
    main()
