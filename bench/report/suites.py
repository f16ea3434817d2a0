"""The benchmarks besides the yardstick. Each checks its own results and prints its own table."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import ROOT
from .lockstep import peers_environment
from .settings import Setting

Command = tuple[str, ...]


@dataclass(frozen=True)
class Suite:
    """Its command for the CPU and for CUDA. `{threads}` stands for the number of cores."""

    cpu: Command | None
    cuda: Command | None = None


def script(*words: str, has_threads: bool = True) -> Suite:
    threads = ("--threads", "{threads}") if has_threads else ()
    return Suite(("python", *words, *threads), ("python", *words, "--device", "cuda"))


SUITES = {
    "ceilings": Suite(
        ("trine_bench", "--benchmark_filter=^cpu"),
        ("trine_bench", "--benchmark_filter=^(cuda|webgpu)/"),
    ),
    "header": Suite(("trine_bench", "--benchmark_filter=^compile")),
    "training": script("bench/training/steps.py", has_threads=False),
    "checkpoint": script("bench/training/checkpoint.py", has_threads=False),
    "decoding": script("bench/decoding/decode.py", has_threads=False),
    "dense": script("bench/dense.py"),
    "convolution": script("bench/convolution.py"),
    "factorisations": script("-m", "bench.linalg.factorisations"),
    "kalman": Suite(("python", "bench/linalg/kalman.py", "trine_kalman")),
    "sorting": script("-m", "bench.sorting"),
    "fft": script("-m", "bench.fft.transforms"),
    "special": script("-m", "bench.special.one_argument"),
    "parametric": script("-m", "bench.special.parametric"),
    "samplers": script("-m", "bench.random.samplers"),
    "statistics": script("-m", "bench.stats.summaries"),
    "sparse_products": script("-m", "bench.sparse.products"),
    "sparse_solvers": script("-m", "bench.sparse.solvers"),
    "sparse_direct": script("-m", "bench.sparse.direct"),
    "text": Suite(("python", "bench/io/text.py")),
    "growth": script("-m", "bench.growth"),
    "collectives": Suite(("mpirun", "-n", "2", "trine_ranks_bench")),
}


def command_for(suite: Suite, setting: Setting) -> list[str] | None:
    words = suite.cuda if setting.device == "cuda" else suite.cpu
    return [word.format(threads=len(setting.cores)) for word in words] if words else None


def run(words: list[str], setting: Setting, log: Path) -> str | None:
    """Writes the command and all that it prints to `log`. Returns why it failed, if it did."""
    program = sys.executable if words[0] == "python" else shutil.which(words[0])
    if program is None:
        return f"{words[0]} is not on the PATH"
    # All the ranks of the collectives are here, so nothing need listen on a network.
    variables = {"HYDRA_IFACE": "lo", "UCX_NET_DEVICES": "lo", **peers_environment()}
    with log.open("w") as output:
        print("$", *words, file=output, flush=True)
        status = subprocess.run(
            [program, *words[1:]],
            cwd=ROOT,
            env=variables,
            stdout=output,
            stderr=subprocess.STDOUT,
            preexec_fn=lambda: os.sched_setaffinity(0, setting.cores),
            check=False,
        ).returncode
    return f"exited with status {status}; see {log}" if status else None
