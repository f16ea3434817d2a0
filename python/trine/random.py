"""Seeded random numbers."""

import operator
import secrets

from ._core import Array, Stream, draws
from ._typing import ArrayLike, DeviceLike, DTypeLike, ShapeLike

__all__ = ["Generator", "default_rng"]


def _shape(size: ShapeLike | None) -> ShapeLike:
    return () if size is None else size


class Generator:
    """A stream of draws from Philox4x32-10, which gives the same bits on every device.

    Draws are lazy and fuse like any other operation. Threads may share a generator, and a copy
    repeats its draws. The seed is from 0 to 2**64 - 1; by default the system picks one.
    """

    def __init__(self, seed: int | None = None) -> None:
        seed = secrets.randbits(64) if seed is None else operator.index(seed)
        if not 0 <= seed < 2**64:
            raise ValueError(f"Generator: the seed must be from 0 to 2**64 - 1, not {seed}")
        self._stream = Stream(seed, 0)

    def __getstate__(self) -> tuple[int, int]:
        return self._stream.seed, self._stream.draws

    def __setstate__(self, state: tuple[int, int]) -> None:
        self._stream = Stream(*state)

    def random(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform from 0 to just under 1."""
        return draws.random(self._stream, _shape(size), dtype, device)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform from low to high. They broadcast with the size."""
        return draws.uniform(self._stream, low, high, _shape(size), dtype, device)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal with mean 0 and standard deviation 1."""
        return draws.standard_normal(self._stream, _shape(size), dtype, device)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal with mean loc and standard deviation scale. They broadcast with the size."""
        return draws.normal(self._stream, loc, scale, _shape(size), dtype, device)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform integers from low up to high, or with one bound from 0 up to that."""
        if high is None:
            low, high = 0, low
        return draws.integers(self._stream, low, high, _shape(size), dtype, device, endpoint)


def default_rng(seed: int | Generator | None = None) -> Generator:
    """A generator with that seed, or the generator itself."""
    return seed if isinstance(seed, Generator) else Generator(seed)
