"""Programs of other kinds than those in workloads.py. Run them with `compare.py --workloads`."""

from __future__ import annotations

from workloads import Array, Namespace, squares, vectors, workload


@workload("program", lambda n: [(n, n + 1)], 2047, 8191)
def sobel_edges(xp: Namespace, image: Array) -> Array:
    """A separable blur, then the gradient's magnitude, on an image of odd size."""
    image = 0.25 * image[:-2, :] + 0.5 * image[1:-1, :] + 0.25 * image[2:, :]
    image = 0.25 * image[:, :-2] + 0.5 * image[:, 1:-1] + 0.25 * image[:, 2:]
    down = image[2:, :-2] + 2 * image[2:, 1:-1] + image[2:, 2:]
    up = image[:-2, :-2] + 2 * image[:-2, 1:-1] + image[:-2, 2:]
    right = image[:-2, 2:] + 2 * image[1:-1, 2:] + image[2:, 2:]
    left = image[:-2, :-2] + 2 * image[1:-1, :-2] + image[2:, :-2]
    return xp.sqrt((down - up) ** 2 + (right - left) ** 2)


@workload("program", lambda n: [(n, n, 3), (3,)], 1080, 4320)
def tone_map(xp: Namespace, colour: Array, weights: Array) -> Array:
    """Reinhard's operator on RGB pixels: an inner axis of 3, and a global mean."""
    luminance = xp.sum(colour * weights, axis=-1, keepdims=True)
    scaled = 0.18 * luminance / xp.exp(xp.mean(xp.log(luminance + 1e-4)))
    return xp.sqrt(colour * (scaled / (1.0 + scaled) / luminance))


@workload("program", lambda n: [(n, 4), (12, 4), (12, 4), (12,)], 100_003, 4_000_037, slack=20)
def gaussian_mixture(xp: Namespace, x: Array, means: Array, spread: Array, prior: Array) -> Array:
    """One step of expectation maximisation with diagonal covariances."""
    z = (x[:, None, :] - means[None, :, :]) / spread[None, :, :]
    score = xp.log(prior) - xp.sum(xp.log(spread), axis=1) - 0.5 * xp.sum(z * z, axis=-1)
    weight = xp.exp(score - xp.max(score, axis=1, keepdims=True))
    share = weight / xp.sum(weight, axis=1, keepdims=True)
    mass = xp.sum(share, axis=0)
    return xp.sum(share[:, :, None] * x[:, None, :], axis=0) / mass[:, None], mass


@workload("program", lambda n: [(n, 63), (n, 63)], 65_537, 1_048_583, slack=5)
def asian_option(xp: Namespace, u: Array, v: Array) -> Array:
    """Monte Carlo from given uniform draws: the payoff of each path, and their mean."""
    normal = xp.sqrt(-2.0 * xp.log(u)) * xp.cos(6.2831853 * v)
    payoff = xp.mean(100.0 * xp.exp(0.005 + 0.2 * normal), axis=1) - 100.0
    payoff = xp.where(payoff > 0.0, payoff, xp.zeros_like(payoff))
    return payoff, xp.mean(payoff)


@workload("program", lambda n: [(n, 250)], 30_011, 400_009, slack=20)
def column_statistics(xp: Namespace, table: Array) -> Array:
    """Standardises each column, and gives its range."""
    mean = xp.mean(table, axis=0)
    centred = table - mean
    deviation = xp.sqrt(xp.mean(centred * centred, axis=0))
    return centred / deviation, xp.max(table, axis=0) - xp.min(table, axis=0)


@workload("program", lambda n: [(n, 100), (n,), (100,)], 20_000, 500_000, slack=20)
def logistic_descent(xp: Namespace, x: Array, label: Array, weight: Array) -> Array:
    """Five steps of gradient descent, written with sums in place of matrix products."""
    weight = weight - 0.5
    for _ in range(5):
        error = 1.0 / (1.0 + xp.exp(-xp.sum(x * weight, axis=1))) - label
        weight = weight - 0.05 * (xp.mean(x * error[:, None], axis=0) + 0.01 * weight)
    return weight


@workload("program", lambda n: [(n, n, n)] * 2, 131, 387)
def wave_3d(xp: Namespace, u: Array, before: Array) -> Array:
    """Four leapfrog steps of a seven-point stencil."""
    for _ in range(4):
        centre = u[1:-1, 1:-1, 1:-1]
        around = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1] + u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
        around = around + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]
        u, before = 2.0 * centre - before[1:-1, 1:-1, 1:-1] + 0.1 * (around - 6.0 * centre), centre
    return u


@workload("program", squares(2), 1000, 5000)
def gray_scott(xp: Namespace, u: Array, v: Array) -> Array:
    """Four steps of reaction and diffusion on a torus."""

    def laplacian(a: Array) -> Array:
        vertical = xp.roll(a, 1, axis=0) + xp.roll(a, -1, axis=0)
        return vertical + xp.roll(a, 1, axis=1) + xp.roll(a, -1, axis=1) - 4.0 * a

    for _ in range(4):
        reaction = u * v * v
        u, v = (
            u + 0.16 * laplacian(u) - reaction + 0.035 * (1.0 - u),
            v + 0.08 * laplacian(v) + reaction - 0.095 * v,
        )
    return u, v


@workload("program", vectors(2), 1_000_003, 20_000_003)
def kepler_float64(xp: Namespace, anomaly: Array, eccentricity: Array) -> Array:
    """Four Newton steps on Kepler's equation. JAX needs JAX_ENABLE_X64=1 for this."""
    mean = xp.astype(anomaly, xp.float64) * 3.0
    e = xp.astype(eccentricity, xp.float64) * 0.6
    angle = mean
    for _ in range(4):
        angle = angle - (angle - e * xp.sin(angle) - mean) / (1.0 - e * xp.cos(angle))
    return angle


@workload("program", lambda n: [(n, 3), (n, 3), (3,)], 1_000_001, 20_000_001)
def reflect_rays(xp: Namespace, ray: Array, normal: Array, light: Array) -> Array:
    """Normalises, reflects and shades vectors of three components."""
    normal = normal / xp.sqrt(xp.sum(normal * normal, axis=1, keepdims=True))
    reflected = ray - 2.0 * xp.sum(ray * normal, axis=1, keepdims=True) * normal
    return reflected, xp.abs(xp.sum(reflected * light, axis=1)) ** 2


@workload("program", lambda n: [(n, 5003), (n, 5003)], 1001, 16_001, slack=5)
def cross_entropy(xp: Namespace, logits: Array, target: Array) -> Array:
    """The loss of each row against soft targets, and its gradient, on long rows of odd length."""
    shifted = logits - xp.max(logits, axis=1, keepdims=True)
    log_share = shifted - xp.log(xp.sum(xp.exp(shifted), axis=1, keepdims=True))
    return -xp.sum(target * log_share, axis=1), xp.exp(log_share) - target


@workload("program", lambda n: [(n, n), (n,)], 2001, 8001, slack=5)
def symmetrise(xp: Namespace, a: Array, scale: Array) -> Array:
    """A kernel matrix made symmetric and normalised: an array beside its own transpose."""
    weight = xp.exp(-0.5 * (a + a.T) * scale[:, None] * scale[None, :])
    degree = xp.sqrt(xp.sum(weight, axis=1))
    return weight / (degree[:, None] * degree[None, :])
