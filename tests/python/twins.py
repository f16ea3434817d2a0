"""Random arrays, the same in NumPy and in trine, for seeded hypothesis tests."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import trine as tr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import assert_same

T = TypeVar("T")

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64", "float16"]
REALS = FLOATS + INTEGERS
NUMBERS = [*REALS, "complex64", "complex128"]
DTYPES = [*NUMBERS, "bool"]


@dataclass(frozen=True)
class Twin:
    """One array in both libraries, each a view with the same strides of its own base."""

    numpy: Any
    trine: tr.Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.trine.shape

    @property
    def ndim(self) -> int:
        return self.trine.ndim


def side(xp: Any, value: Any) -> Any:
    """The value with each Twin in it replaced by that library's array."""
    if isinstance(value, Twin):
        return value.numpy if xp is np else value.trine
    if isinstance(value, dict):
        return {key: side(xp, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(side(xp, item) for item in value)
    return value


class Draw:
    """The random choices of one example."""

    def __init__(self, data: st.DataObject) -> None:
        self.data = data
        self.rng = np.random.default_rng(self.integer(0, 2**16))

    def integer(self, low: int, high: int) -> int:
        return self.data.draw(st.integers(low, high))

    def flag(self) -> bool:
        return self.data.draw(st.booleans())

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def order(self, count: int) -> list[int]:
        return [int(k) for k in self.rng.permutation(count)]

    def axis(self, ndim: int) -> int:
        return self.integer(-ndim, ndim - 1)

    def axes(self, ndim: int) -> tuple[int, ...]:
        return tuple(k - ndim * self.flag() for k in self.order(ndim)[: self.integer(0, ndim)])

    def shape(self, least: int = 0, most: int = 4, *, empty: bool = True) -> tuple[int, ...]:
        extents = [3, 2, 5, 4, 1, 7] + [0] * empty
        return tuple(self.choice(extents) for _ in range(self.integer(least, most)))

    def dtype(self, names: Sequence[str] = DTYPES) -> str:
        return self.choice([name for name in names if tr.supports(tr.default_device(), name)])

    def values(self, shape: Sequence[int], dtype: str, *, special: bool = False) -> Any:
        """Small whole numbers, so that there are ties and sums are exact; perhaps NaN and such."""
        kind = np.dtype(dtype).kind
        values = self.rng.integers(0 if kind in "ub" else -4, 2 if kind == "b" else 5, shape)
        result = np.array(
            values + 1j * self.rng.integers(-2, 3, shape) if kind == "c" else values, dtype
        )
        if special and kind == "f":
            odd = self.rng.choice([np.nan, np.inf, -np.inf, -0.0], shape)
            np.copyto(result, odd, where=self.rng.random(shape) < 0.25, casting="unsafe")
        return result

    def strided(self, values: Any) -> Twin:
        """The values, lying permuted, reversed, offset and with gaps in a larger array."""
        order = self.order(values.ndim)
        steps = [self.choice([1, 1, -1, 2, -3]) for _ in order]
        extents = [values.shape[axis] for axis in order]
        starts = [self.integer(0, 1) for _ in order]
        room = [
            start + abs(step) * n for start, step, n in zip(starts, steps, extents, strict=True)
        ]

        def view(base: Any) -> Any:
            inner = base[*(slice(start, None) for start in starts), ...]
            spaced = inner[*(slice(None, None, step) for step in steps), ...]
            return spaced.transpose([int(axis) for axis in np.argsort(order)])

        base = np.ones(room, values.dtype)
        view(base)[...] = values
        return Twin(view(base), view(tr.asarray(base)))

    def array(
        self, shape: Sequence[int] | None = None, dtype: str | None = None, *, special: bool = False
    ) -> Twin:
        shape = self.shape() if shape is None else shape
        return self.strided(self.values(shape, dtype or self.dtype(), special=special))

    def positions(self, shape: Sequence[int], extent: int) -> Twin:
        """Indices along an axis of that extent, negative ones too."""
        dtype = self.dtype(["int32", "int64", "int8"])
        return self.strided(np.array(self.rng.integers(-extent, extent, shape), dtype))

    def broadcastable(self, shape: Sequence[int]) -> tuple[int, ...]:
        """A shape that broadcasts to this one."""
        return tuple(self.choice([n, n, 1]) for n in shape[self.integer(0, len(shape)) :])


def agree(name: str, *arguments: Any, tolerance: float = 0, **options: Any) -> None:
    """Checks that the function of that name gives NumPy's result."""
    with warnings.catch_warnings(action="ignore"):
        want = getattr(np, name)(*side(np, arguments), **side(np, options))
    assert_same(getattr(tr, name)(*side(tr, arguments), **side(tr, options)), want, tolerance)


def at_random(examples: int = 40) -> Callable[[Callable[[Draw], None]], Callable[[str], None]]:
    """Makes a test for each device. A GPU compiles for most examples, so it gets 1 in 20."""

    def make_test(check: Callable[[Draw], None]) -> Callable[[str], None]:
        def test(device: str) -> None:
            @settings(
                max_examples=examples if device == "cpu" else examples // 20,
                derandomize=True,
                database=None,
                deadline=None,
                suppress_health_check=list(HealthCheck),
            )
            @given(st.data())
            def run(data: st.DataObject) -> None:
                check(Draw(data))

            run()

        return test

    return make_test
