"""Run an op of each area on n and on 10 n elements, and show how its time and memory grow.

A time is the least of several runs. Memory is the allocator's peak above the inputs. On the CPU
with glibc, `resident` is the same for the whole process, and so includes working memory. Growth
of more than twice what the algorithm says is marked.
"""

from __future__ import annotations

import argparse
import ctypes
import math
import platform
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import trine as tr

from bench.timing import common_parser, parsed

Work = Callable[[], object]
Law = Callable[[float], float]
FACTOR = 10
MIB = 2**20
RANDOM = tr.random.default_rng(0)


def linear(n: float) -> float:
    return n


def linearithmic(n: float) -> float:
    return n * math.log(n)


def cubic_in_the_side(n: float) -> float:
    return n * math.sqrt(n)


def uniform(*shape: int) -> tr.Array:
    x = RANDOM.random(shape, dtype="float32")
    tr.eval(x)
    return x


def positions(n: int, bound: int) -> tr.Array:
    x = RANDOM.integers(0, bound, n, dtype="int32")
    tr.eval(x)
    return x


def poisson_matrix(n: int) -> tr.sparse.csr_array:
    """The five-point stencil on a square of about n points."""
    side = math.isqrt(n)
    offsets = [-side, -1, 0, 1, side]
    shape = (side * side, side * side)
    a = tr.sparse.diags_array([-1, -1, 4, -1, -1], offsets=offsets, shape=shape, dtype="float32")
    result = a.tocsr()
    tr.eval(result.data, result.indices, result.indptr)
    return result


def of_vector(function: Callable[[tr.Array], object]) -> Callable[[int], Work]:
    def prepare(n: int) -> Work:
        x = uniform(n)
        return lambda: function(x)

    return prepare


def of_squares(function: Callable[[tr.Array, tr.Array], object]) -> Callable[[int], Work]:
    def prepare(n: int) -> Work:
        side = math.isqrt(n)
        a, b = uniform(side, side), uniform(side, side)
        return lambda: function(a, b)

    return prepare


def gather(n: int) -> Work:
    table, rows = uniform(n // 16, 16), positions(n // 16, n // 16)
    return lambda: table[rows]


def scatter(n: int) -> Work:
    bins, weights = positions(n, 1000), uniform(n)
    return lambda: tr.bincount(bins, weights=weights, minlength=1000)


def distances(n: int) -> Work:
    a, b = uniform(math.isqrt(n), 32), uniform(math.isqrt(n), 32)
    return lambda: tr.cdist(a, b)


def sparse_times_vector(n: int) -> Work:
    a = poisson_matrix(n)
    x = uniform(a.shape[1])
    return lambda: a @ x


def sparse_times_sparse(n: int) -> Work:
    a = poisson_matrix(n)
    return lambda: (a @ a).data


def conjugate_gradients(n: int) -> Work:
    a = poisson_matrix(n)
    b = uniform(a.shape[0])
    return lambda: tr.sparse.linalg.cg(a, b, rtol=0, maxiter=20).x


def read_text(n: int) -> Work:
    rows = RANDOM.normal(size=(100, 10), device="cpu").tolist()
    block = "".join(",".join(f"{value:.6f}" for value in row) + "\n" for row in rows)
    file = tempfile.NamedTemporaryFile("w", suffix=".csv")  # noqa: SIM115  It goes with the work.
    file.write(block * max(1, n // 1000))
    file.flush()
    return lambda: tr.load(file.name, dtype="float32")


@dataclass
class Case:
    name: str
    prepare: Callable[[int], Work]
    size: float  # Enough to leave the caches behind.
    cuda_size: float
    time: Law = linear  # Memory may grow linearly in all of them.


CASES = [
    Case("fused map", of_vector(lambda x: tr.exp(-x * x) * x + 1), 16e6, 1e8),
    Case("var", of_vector(tr.var), 16e6, 1e8),
    Case("cumulative_sum", of_vector(tr.cumulative_sum), 16e6, 1e8),
    Case("sort", of_vector(tr.sort), 4e6, 5e7, linearithmic),
    Case("argsort", of_vector(tr.argsort), 4e6, 5e7, linearithmic),
    Case("gather of rows", gather, 16e6, 1e8),
    Case("weighted bincount", scatter, 4e6, 2e7),
    Case("masked select", of_vector(lambda x: x[x < 0.5]), 16e6, 1e8),
    Case("matmul", of_squares(tr.matmul), 1024**2, 8192**2, cubic_in_the_side),
    Case("solve", of_squares(lambda a, b: tr.linalg.solve(a, b[0])), 2e6, 16e6, cubic_in_the_side),
    Case("rfft", of_vector(tr.fft.rfft), 4e6, 2e7, linearithmic),
    Case("quantile", of_vector(lambda x: tr.quantile(x, [0.1, 0.5, 0.9])), 16e6, 1e8),
    Case("cdist", distances, 16e6, 1e8),
    Case("normal", lambda n: lambda: RANDOM.normal(size=n, dtype="float32"), 16e6, 1e8),
    Case("gamma", lambda n: lambda: RANDOM.gamma(2.5, size=n, dtype="float32"), 4e6, 1e8),
    Case("sparse @ vector", sparse_times_vector, 1e6, 4e6),
    Case("sparse @ sparse", sparse_times_sparse, 5e5, 1e6),
    Case("20 steps of cg", conjugate_gradients, 1e6, 4e6),
    Case("reading text", read_text, 2e6, 2e6),
]


class Cost(NamedTuple):
    seconds: float
    memory: int
    resident: int | None


def resident_peak(*, reset: bool = False) -> int:
    if reset:
        ctypes.CDLL(None).malloc_trim(0)  # Or freed pages would be used again unseen.
        Path("/proc/self/clear_refs").write_text("5")
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def measure(work: Work, options: argparse.Namespace) -> Cost:
    device = options.device
    clock: Callable[[], float] = options.clock

    def run() -> float:
        start = clock()
        tr.eval(work())
        tr.synchronize(device)
        return clock() - start

    tr.synchronize(device)
    tr.release_cached_memory(device)
    tr.reset_peak_memory(device)
    inputs = tr.memory_stats(device)["bytes_in_use"] or 0
    is_resident = device == "cpu" and platform.libc_ver()[0] == "glibc"
    before = resident_peak(reset=True) if is_resident else 0
    run()
    resident = resident_peak() - before if is_resident else None
    memory = (tr.memory_stats(device)["peak_bytes_in_use"] or 0) - inputs
    times = [run()]
    while len(times) < 20 and sum(times) < options.budget:
        times.append(run())
    return Cost(min(times), memory, resident)


def cells(small: float, large: float, unit: float, expected: float, floor: float = 0) -> str:
    """Both amounts and their ratio, for which an amount counts as at least the floor."""
    growth = max(large, floor) / max(small, floor)
    mark = "!" if growth > 2 * expected else " "
    return f"{small / unit:10.2f}{large / unit:10.2f}{growth:7.1f}{mark}"


def report(case: Case, options: argparse.Namespace) -> str:
    n = int(options.scale * (case.cuda_size if options.device.startswith("cuda") else case.size))
    small, large = (measure(case.prepare(size), options) for size in (n, FACTOR * n))
    expected = case.time(FACTOR * n) / case.time(n)
    row = f"{case.name:18}{n:11,}{expected:9.1f}"
    row += cells(small.seconds, large.seconds, 1e-3, expected)
    row += cells(small.memory, large.memory, MIB, FACTOR, floor=MIB)
    if small.resident is not None and large.resident is not None:
        row += cells(small.resident, large.resident, MIB, FACTOR, floor=MIB)
    return row


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every n")
    parser.add_argument("--budget", type=float, default=0.3, help="seconds for each time")
    options = parsed(parser)
    tr.set_default_device(options.device)
    titles = ["ms", "MiB", "resident"][: 3 if options.device == "cpu" else 2]
    columns = "".join(f"{title:>10}{'at 10 n':>10}{'growth':>7} " for title in titles)
    print(f"{'':18}{'n':>11}{'expected':>9}{columns}")
    for case in CASES:
        if re.search(options.only, case.name):
            print(report(case, options), flush=True)


if __name__ == "__main__":
    main()
