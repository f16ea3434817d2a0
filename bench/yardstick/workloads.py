"""Array programs as users write them, against the Python Array API standard alone.

Each workload gives the shapes of its float32 inputs for a size `n`, and that size on a CPU and
on a GPU. "op" workloads time one operation, "program" workloads a whole computation, and "small"
ones the overhead per call.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Namespace = Any
Array = Any
Program = Callable[..., Any]
Shapes = Callable[[int], list[tuple[int, ...]]]


@dataclass(frozen=True)
class Workload:
    kind: str
    run: Program
    shapes: Shapes
    cpu: int
    gpu: int
    slack: float  # widens the answer check where float32 results legitimately differ


WORKLOADS: dict[str, Workload] = {}


def workload(
    kind: str, shapes: Shapes, cpu: int, gpu: int, slack: float = 1
) -> Callable[[Program], Program]:
    """Register a function of (xp, *inputs). Inputs are uniform on [0.05, 1)."""

    def register(run: Program) -> Program:
        WORKLOADS[run.__name__] = Workload(kind, run, shapes, cpu, gpu, slack)
        return run

    return register


def vectors(count: int) -> Shapes:
    return lambda n: [(n,)] * count


def squares(count: int) -> Shapes:
    return lambda n: [(n, n)] * count


@workload("op", vectors(2), 1 << 24, 1 << 27)
def add(xp: Namespace, a: Array, b: Array) -> Array:
    return a + b


@workload("op", vectors(1), 1 << 24, 1 << 27)
def exp(xp: Namespace, a: Array) -> Array:
    return xp.exp(a)


@workload("op", lambda n: [(n, 1), (n, n), (n,)], 4096, 12288)
def where_broadcast(xp: Namespace, gate: Array, a: Array, row: Array) -> Array:
    return xp.where(gate > 0.5, a, row)


@workload("op", vectors(1), 1 << 24, 1 << 27)
def sum_all(xp: Namespace, a: Array) -> Array:
    return xp.sum(a)


@workload("op", squares(1), 4096, 12288)
def sum_columns(xp: Namespace, a: Array) -> Array:
    return xp.sum(a, axis=0)


@workload("op", squares(1), 4096, 12288)
def argmax_rows(xp: Namespace, a: Array) -> Array:
    return xp.argmax(a, axis=1)


@workload("op", squares(1), 4096, 12288)
def transpose_copy(xp: Namespace, a: Array) -> Array:
    return xp.reshape(a.T, (-1,))


@workload("op", vectors(1), 1 << 22, 1 << 27, slack=50)  # NumPy sums in sequence
def cumsum(xp: Namespace, a: Array) -> Array:
    return xp.cumulative_sum(a)


@workload("op", vectors(1), 1 << 21, 1 << 26)
def sort(xp: Namespace, a: Array) -> Array:
    return xp.sort(a, stable=False)


@workload("op", squares(2), 1536, 8192)
def matmul(xp: Namespace, a: Array, b: Array) -> Array:
    return a @ b


@workload("op", lambda n: [(n, 4096)], 1024, 16384)
def rfft_rows(xp: Namespace, a: Array) -> Array:
    return xp.abs(xp.fft.rfft(a, axis=-1))


@workload("op", lambda n: [(n, n), (n, 8)], 1536, 4096, slack=300)
def solve(xp: Namespace, a: Array, b: Array) -> Array:
    return xp.linalg.solve(a - 0.525, b)


@workload("program", vectors(3), 1 << 22, 1 << 26)
def black_scholes(xp: Namespace, spot: Array, strike: Array, years: Array) -> Array:
    def cdf(d: Array) -> Array:
        k = 1.0 / (1.0 + 0.2316419 * xp.abs(d))
        poly = k * (0.3193815 + k * (-0.3565638 + k * (1.781478 + k * (-1.821256 + k * 1.330274))))
        tail = 0.3989423 * xp.exp(-0.5 * d * d) * poly
        return xp.where(d > 0.0, 1.0 - tail, tail)

    rate, sigma = 0.02, 0.3
    spread = sigma * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + 0.5 * sigma * sigma) * years) / spread
    discounted = strike * xp.exp(-rate * years)
    call = spot * cdf(d1) - discounted * cdf(d1 - spread)
    return call, call - spot + discounted


@workload("program", squares(1), 2048, 8192)
def heat_stencil(xp: Namespace, u: Array) -> Array:
    for _ in range(8):
        centre = u[1:-1, 1:-1]
        u = centre + 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4.0 * centre)
    return u


@workload("program", lambda n: [(n, 1024)], 8192, 131072)
def softmax(xp: Namespace, x: Array) -> Array:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


@workload("program", lambda n: [(n, 1024), (n, 1024), (1024,), (1024,)], 8192, 65536)
def add_layer_norm(xp: Namespace, x: Array, residual: Array, gain: Array, bias: Array) -> Array:
    h = x + residual
    centred = h - xp.mean(h, axis=-1, keepdims=True)
    variance = xp.mean(centred * centred, axis=-1, keepdims=True)
    return centred / xp.sqrt(variance + 1e-5) * gain + bias


@workload("program", lambda n: [(n, 3), (n,)], 1500, 8192)
def n_body(xp: Namespace, position: Array, mass: Array) -> Array:
    offset = position[None, :, :] - position[:, None, :]
    r2 = xp.sum(offset * offset, axis=-1) + 1e-3
    pull = mass[None, :] / (r2 * xp.sqrt(r2))
    return xp.sum(offset * pull[:, :, None], axis=1)


@workload("program", lambda n: [(n, 16), (32, 16)], 32768, 1 << 20)
def nearest_centroid(xp: Namespace, points: Array, centres: Array) -> Array:
    offset = points[:, None, :] - centres[None, :, :]
    distance = xp.sum(offset * offset, axis=-1)
    return xp.argmin(distance, axis=1), xp.sum(xp.min(distance, axis=1))


@workload("program", vectors(4), 1 << 22, 1 << 26)
def adam_step(xp: Namespace, weight: Array, grad: Array, m: Array, v: Array) -> Array:
    m = 0.9 * m + 0.1 * grad
    v = 0.999 * v + 0.001 * grad * grad
    return weight - 1e-3 * (m / 0.65) / (xp.sqrt(v / 0.01) + 1e-8), m, v


@workload("program", lambda n: [(n, 256), (256, 1024), (1024,), (1024, 256)], 2048, 65536)
def mlp_block(xp: Namespace, x: Array, w1: Array, b1: Array, w2: Array) -> Array:
    h = (x - 0.5) @ w1 * 0.1 + b1
    h = 0.5 * h * (1.0 + xp.tanh(0.7978846 * (h + 0.044715 * h * h * h)))
    return x + h @ w2


@workload("program", squares(2), 768, 4096, slack=100)
def mandelbrot(xp: Namespace, re: Array, im: Array) -> Array:
    re = re * 2.5 - 2.0
    x, y, count = re, im, xp.zeros_like(re)
    for _ in range(24):
        inside = x * x + y * y < 4.0
        x, y = xp.where(inside, x * x - y * y + re, x), xp.where(inside, 2.0 * x * y + im, y)
        count = xp.where(inside, count + 1.0, count)
    return count


@workload("small", vectors(3), 256, 4096)
def lorenz_small(xp: Namespace, x: Array, y: Array, z: Array) -> Array:
    for _ in range(50):
        dx, dy, dz = 10.0 * (y - x), x * (28.0 - z) - y, x * y - 2.6667 * z
        x, y, z = x + 0.002 * dx, y + 0.002 * dy, z + 0.002 * dz
    return x, y, z
