"""Time trine's samplers beside NumPy's on the CPU, and beside PyTorch's on a GPU.

NumPy draws float64 and PyTorch float32, and trine does as its peer. It exits 1 if the mean of some
draws differs from NumPy's.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import trine as tr

from bench.timing import Turn, common_parser, least_times, parsed

Call = Callable[[], Any]
Generator = np.random.Generator | tr.Generator
WEIGHTS = np.arange(1, 9) / 36
MANY_WEIGHTS = np.arange(1, 1001) / 500_500
COVARIANCE = np.eye(8) + 0.5
# A method, its parameters, and the numbers in one draw.
CASES: list[tuple[str, tuple[Any, ...], int]] = [
    ("random", (), 1),
    ("uniform", (-1, 2), 1),
    ("standard_normal", (), 1),
    ("lognormal", (0, 0.5), 1),
    ("exponential", (2,), 1),
    ("laplace", (1, 2), 1),
    ("gamma", (0.5,), 1),
    ("gamma", (5,), 1),
    ("beta", (2, 3), 1),
    ("chisquare", (4,), 1),
    ("standard_t", (5,), 1),
    ("f", (5, 12), 1),
    ("integers", (0, 1000), 1),
    ("bernoulli", (0.3,), 1),
    ("poisson", (5,), 1),
    ("poisson", (1000,), 1),
    ("binomial", (20, 0.3), 1),
    ("binomial", (10_000, 0.3), 1),
    ("multinomial", (100, WEIGHTS), 8),
    ("dirichlet", (WEIGHTS * 20,), 8),
    ("multivariate_normal", (np.ones(8), COVARIANCE), 8),
    ("choice", (1000,), 1),
    ("permutation", (), 1),
]
COUNTS = ("integers", "bernoulli", "poisson", "binomial", "multinomial", "choice", "permutation")


def drawing(
    generator: Generator, name: str, parameters: tuple[Any, ...], size: int, **more: str
) -> Call:
    """The call for NumPy's generator or for trine's."""
    if name == "permutation":
        return partial(generator.permutation, size)
    if name == "choice":
        return partial(generator.choice, parameters[0], size, p=MANY_WEIGHTS)
    if not hasattr(generator, name):
        return lambda: generator.random(size) < parameters[0]
    return partial(getattr(generator, name), *parameters, size=size, **more)


def torch_drawing(name: str, parameters: tuple[Any, ...], size: int) -> Call:
    import torch
    from torch import distributions

    def empty() -> torch.Tensor:
        return torch.empty(size, device="cuda")

    def sampled(kind: Callable[..., Any]) -> Call:
        return partial(kind(*given, validate_args=False).sample, (size,))

    given = [torch.tensor(each, dtype=torch.float32, device="cuda") for each in parameters]
    weights = torch.tensor(MANY_WEIGHTS, dtype=torch.float32, device="cuda")
    direct: dict[str, Call] = {
        "random": lambda: empty().uniform_(),
        "uniform": lambda: empty().uniform_(*parameters),
        "standard_normal": lambda: empty().normal_(),
        "lognormal": lambda: empty().log_normal_(*parameters),
        "exponential": lambda: empty().exponential_(1 / parameters[0]),
        "integers": lambda: torch.randint(*parameters, (size,), device="cuda"),
        "bernoulli": lambda: torch.empty(size, dtype=torch.bool, device="cuda").bernoulli_(0.3),
        "gamma": lambda: distributions.Gamma(given[0], 1, validate_args=False).sample((size,)),
        "choice": lambda: torch.multinomial(weights, size, replacement=True),
        "permutation": lambda: torch.randperm(size, device="cuda"),
    }
    if name == "multinomial":
        return partial(distributions.Multinomial(parameters[0], given[1]).sample, (size,))
    kinds = {"chisquare": "Chi2", "standard_t": "StudentT", "f": "FisherSnedecor"}
    kind = kinds.get(name, name.title().replace("_", ""))
    return direct[name] if name in direct else sampled(getattr(distributions, kind))


def agree(ours: Call, numpys: Call) -> bool:
    b = np.asarray(numpys(), np.float64)
    a = np.asarray(tr.asarray(ours()[: len(b)], device="cpu"), np.float64)
    return bool(np.all(abs(a.mean(0) - b.mean(0)) < 8 * b.std(0) / np.sqrt(len(b))))


def measure(
    name: str, parameters: tuple[Any, ...], width: int, options: argparse.Namespace
) -> tuple[float | None, bool]:
    """Prints a row, and returns the ratio and whether the draws are right."""
    is_cpu = options.device == "cpu"
    size = (options.size or (1 << 20 if is_cpu else 1 << 24)) // width
    checked = size if is_cpu or name == "permutation" else min(size, 1 << 18)
    numpys = drawing(np.random.default_rng(0), name, parameters, checked)
    given, more = parameters, {}
    if not is_cpu and name in COUNTS[1:5]:
        given = (*parameters[:-1], tr.asarray(parameters[-1], "float32"))
    elif not is_cpu and name not in COUNTS:
        more = {"dtype": "float32"}
    given = tuple(tr.asarray(x.tolist()) if isinstance(x, np.ndarray) else x for x in given)
    ours = drawing(tr.Generator(0, options.engine), name, given, size, **more)
    is_right = agree(ours, numpys)
    turns = {"trine": Turn(lambda: tr.eval(ours()), tr.synchronize)}
    if is_cpu:
        turns["numpy"] = Turn(numpys)
    elif not options.without_torch:
        import torch

        turns["torch"] = Turn(torch_drawing(name, parameters, size), torch.cuda.synchronize)
    times = least_times(turns, options)
    ratio = list(times.values())[-1] / times["trine"] if len(times) > 1 else None
    row = [f"{name} {' '.join(str(x) for x in parameters if np.isscalar(x))}".ljust(24)]
    row += [f"{peer} {1e9 * seconds / (size * width):8.4f} ns" for peer, seconds in times.items()]
    print(*row, f"{ratio:6.2f}" if ratio else "", "" if is_right else "WRONG", sep="  ", flush=True)
    return ratio, is_right


def main() -> None:
    parser = common_parser(__doc__, rounds=5)
    parser.add_argument("--engine", default="philox")
    parser.add_argument("--size", type=int, help="the numbers that one call draws")
    parser.add_argument("--without-torch", action="store_true")
    options = parsed(parser)
    tr.set_default_device(options.device)
    results = [measure(*case, options) for case in CASES]
    if ratios := [ratio for ratio, _ in results if ratio]:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}")
    raise SystemExit(0 if all(is_right for _, is_right in results) else 1)


if __name__ == "__main__":
    main()
