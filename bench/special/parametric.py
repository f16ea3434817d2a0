"""Time the special functions of several arguments in trine, beside SciPy or CuPy, and PyTorch.

Parameters vary from one element to the next, so no tile or warp can skip one of the usual methods.
Only the degrees and orders are the same for all. It exits 1 if a result differs from SciPy's.
"""

from typing import Any

import numpy as np
import scipy.special
import trine as tr

from bench.special.contest import compare, placed, read_options

# For each argument a range, or one integer.
SHAPE, CHANCE = (0.1, 20.0), (0.0, 1.0)
ARGUMENTS: dict[str, tuple[tuple[float, float] | int, ...]] = {
    **dict.fromkeys(("beta", "betaln"), (SHAPE, SHAPE)),
    **dict.fromkeys(("betainc", "betaincinv"), (SHAPE, SHAPE, CHANCE)),
    **dict.fromkeys(("gammainc", "gammaincc"), (SHAPE, (0, 30))),
    **dict.fromkeys(("gammaincinv", "gammainccinv"), (SHAPE, CHANCE)),
    "hyp1f1": ((-5, 5), (0.5, 6), (-20, 20)),
    "hyp2f1": ((0, 5), (0, 5), (0.5, 6), (-3, 1)),
    "eval_legendre": (20, (-1, 1)),
    "lpmv": (3, 20, (-1, 1)),
    "sph_harm_y": (20, 3, (0, 3.14), (0, 6.28)),
}


def is_right(name: str, arguments: list[Any], results: tuple[tr.Array, ...]) -> bool:
    """On a part of the arguments, as SciPy takes long over a GPU's array."""
    (result,) = results
    part = placed(arguments, lambda each: each[:10_000].astype(np.float64))
    wanted = getattr(scipy.special, name)(*part)
    got = np.asarray(result[:10_000].to_device("cpu"))
    # SciPy's hyp2f1 is up to 1e-7 off where a - b is nearly whole.
    tolerance = 1e-4 if got.real.dtype == np.float32 else 1e-6 if name == "hyp2f1" else 1e-9
    fits = abs(wanted) < np.finfo(got.dtype).max
    floor = tolerance * np.median(abs(wanted))
    return bool(np.allclose(got[fits], wanted[fits], rtol=tolerance, atol=floor))


def main() -> None:
    options = read_options(__doc__, ARGUMENTS, size_bits=(18, 22), rounds=3)
    random = np.random.default_rng(0)

    def arguments_of(name: str, dtype: str) -> list[Any]:
        return [
            each if isinstance(each, int) else random.uniform(*each, options.size).astype(dtype)
            for each in ARGUMENTS[name]
        ]

    compare(options, arguments_of, is_right)


if __name__ == "__main__":
    main()
