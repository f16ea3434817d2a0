#!/usr/bin/env python3
"""Time the same array programs in trine and its peers, side by side, and check the answers.

    compare.py --device cpu  trine numpy torch torch.compile jax.jit
    compare.py --device cuda trine trine:webgpu torch cupy torch.compile jax.jit

Each engine runs in a process of its own. A time is the median wall time of one call with the
result finished on the device. `trine` runs the program as written; `trine.capture` replays it.
Ratios are peer time / first engine's time, so above 1 means the first engine is faster.
Answers are checked after timing, on fresh inputs; any failed or wrong cell makes it exit 1.
The torch and cupy engines need the array-api-compat package.
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import os
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from workloads import WORKLOADS, Program, Workload

EAGER = ("numpy", "torch", "cupy")
COMPILED = ("torch.compile", "jax.jit")
SAMPLES = 4096

Rows = dict[str, dict[str, Any]]


@dataclass
class Engine:
    xp: Any
    upload: Callable[[np.ndarray], Any]
    download: Callable[[Any], np.ndarray]
    finish: Callable[[tuple[Any, ...]], object]
    wrap: Callable[[Program], Program] = lambda run: run


def open_engine(spec: str, device: str) -> Engine:
    name, _, override = spec.partition(":")
    device = override or device
    if name == "numpy":
        return Engine(np, np.asarray, np.asarray, lambda outputs: None)
    if name in ("trine", "trine.capture"):
        import trine

        def finish(outputs: tuple[Any, ...]) -> None:
            trine.eval(*outputs)
            trine.synchronize()

        engine = Engine(
            trine,
            partial(trine.asarray, device=device),
            lambda array: np.asarray(array.to_device("cpu")),
            finish,
        )
        if name == "trine.capture":
            engine.wrap = engine.xp.capture
        return engine
    if name in ("torch", "torch.compile"):
        xp, torch = map(importlib.import_module, ["array_api_compat.torch", "torch"])

        engine = Engine(
            xp,
            partial(torch.asarray, device=device),
            lambda array: array.cpu().numpy(),
            lambda outputs: device == "cuda" and torch.cuda.synchronize(),
        )
        if name == "torch.compile":
            # Without the reset and fullgraph, torch falls back to eager after a few workloads.
            engine.wrap = lambda run: (
                torch.compiler.reset() or torch.compile(run, dynamic=False, fullgraph=True)
            )
        return engine
    if name == "cupy":
        xp, cupy = map(importlib.import_module, ["array_api_compat.cupy", "cupy"])
        wait = cupy.cuda.runtime.deviceSynchronize
        return Engine(xp, cupy.asarray, cupy.asnumpy, lambda outputs: wait())
    if name == "jax.jit":
        os.environ.update(JAX_PLATFORMS=device, XLA_PYTHON_CLIENT_PREALLOCATE="false")
        jax = importlib.import_module("jax")
        jax.config.update("jax_default_matmul_precision", "highest")  # true float32, as the rest
        return Engine(jax.numpy, jax.device_put, np.asarray, jax.block_until_ready, jax.jit)
    raise SystemExit(f"unknown engine {spec!r}")


def uniform(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Values on [0.05, 1). Repeating a prime-length block keeps huge inputs quick to make."""
    block = np.random.default_rng(seed).random(min(math.prod(shape), 16_777_259), np.float32)
    return np.resize(block * 0.95 + 0.05, shape)


def measure(
    engine: Engine,
    work: Workload,
    n: int,
    budget: float,
    turn: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> dict[str, Any]:
    """Compiles before it enters `turn`, times inside it, and samples the answers after it."""

    def make_inputs(first_seed: int) -> list[Any]:
        return [
            engine.upload(uniform(s, seed)) for seed, s in enumerate(work.shapes(n), first_seed)
        ]

    inputs = make_inputs(0)
    run = engine.wrap(lambda *arrays: work.run(engine.xp, *arrays))

    def once() -> tuple[float, tuple[Any, ...]]:
        start = time.perf_counter()
        result = run(*inputs)
        outputs = tuple(result) if isinstance(result, (tuple, list)) else (result,)
        engine.finish(outputs)
        return time.perf_counter() - start, outputs

    first = once()[0]
    times: list[float] = []
    with turn():
        once()
        while len(times) < 5 or (sum(times) < budget and len(times) < 200):
            times.append(once()[0])
    inputs = make_inputs(100)
    answers = [engine.download(output) for output in once()[1]]
    picks = [np.random.default_rng(1).integers(a.size, size=min(a.size, SAMPLES)) for a in answers]
    return {
        "first": first,
        "time": statistics.median(times),
        "shapes": [a.shape for a in answers],
        "sample": [a.ravel()[at].astype(np.float64).tolist() for a, at in zip(answers, picks)],
    }


def child(args: argparse.Namespace, names: list[str]) -> None:
    engine = open_engine(args.child, args.device)
    for name in names:
        work = WORKLOADS[name]
        try:
            row = measure(engine, work, work.cpu if args.device == "cpu" else work.gpu, args.budget)
        except Exception as error:
            row = {"error": f"{type(error).__name__}: {error}"[:200]}
        print("ROW", json.dumps({"name": name, **row}), flush=True)


def collect(spec: str) -> Rows:
    # A forced OpenBLAS core type would slow the peers down.
    env = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    command = [sys.executable, __file__, *sys.argv[1:], "--child", spec]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        print(f"{spec} exited {done.returncode}: {done.stderr[-300:]}", file=sys.stderr)
    rows = [json.loads(line[4:]) for line in done.stdout.splitlines() if line.startswith("ROW ")]
    return {row["name"]: row for row in rows}


def agrees(row: dict[str, Any], reference: dict[str, Any], slack: float) -> bool:
    def close(got: list[float], want: list[float]) -> bool:
        # Mostly relative to the spread, or a constant would pass for a sum of uniform values.
        allowed = 1e-4 * np.std(want) + 1e-5 * np.mean(np.abs(want))
        return bool(np.sqrt(np.mean(np.subtract(got, want) ** 2)) <= slack * allowed)

    same_shapes = row["shapes"] == reference["shapes"]
    return same_shapes and all(map(close, row["sample"], reference["sample"]))


def report(engines: list[str], names: list[str], results: dict[str, Rows]) -> dict[str, float]:
    """Print milliseconds, then geometric-mean ratios. A failed or wrong row counts as ratio 0."""
    peers = [e for e in engines if not e.startswith("trine")]
    times: dict[str, dict[str, float]] = {e: {} for e in engines}
    print(f"{'ms':18}" + "".join(f"{e:>15}" for e in engines))
    for name in names:
        rows = {e: results[e].get(name, {}) for e in engines}
        reference = next((rows[e] for e in peers + engines if "time" in rows[e]), {})
        cells = []
        for e, row in rows.items():
            if "time" not in row:
                print(f"{e} {name}: {row.get('error', 'no result')}", file=sys.stderr)
                cells.append("failed")
            elif not agrees(row, reference, WORKLOADS[name].slack):
                cells.append("WRONG")
            else:
                times[e][name] = row["time"]
                cells.append(f"{row['time'] * 1e3:.3f}")
        print(f"{name:18}" + "".join(f"{cell:>15}" for cell in cells))
    firsts = [[r["first"] for r in results[e].values() if "first" in r] or [0] for e in engines]
    print(
        f"{'first call, median':18}"
        + "".join(f"{statistics.median(f) * 1e3:15.1f}" for f in firsts)
    )

    summary = {"bad cells": float(sum(len(names) - len(times[e]) for e in engines))}
    subject = times[engines[0]]
    groups: dict[str, tuple[str, ...]] = {
        "best eager": EAGER,
        "best compiled": COMPILED,
        "best peer": EAGER + COMPILED,
    }
    groups |= {e: (e,) for e in engines[1:] if e.startswith("trine")}
    for kind in ("op", "program", "small"):
        for label, group in groups.items():
            ratios = {}
            for name in (n for n in names if WORKLOADS[n].kind == kind):
                rivals = [times[e][name] for e in engines[1:] if e in group and name in times[e]]
                if rivals:
                    ratios[name] = min(rivals) / subject[name] if name in subject else 0.0
            if ratios:
                worst = min(ratios, key=ratios.__getitem__)
                mean = statistics.geometric_mean(ratios.values()) if ratios[worst] else 0.0
                summary[f"{kind} vs {label}"] = mean
                lowest = f"worst: {worst} {ratios[worst]:.2f}x"
                print(f"{engines[0]}, {kind} vs {label}: {mean:.2f}x ({lowest})")
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("engines", nargs="+")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--only", help="comma-separated workload names or kinds")
    parser.add_argument("--workloads", type=Path, help="a file of workloads to run instead")
    parser.add_argument("--budget", type=float, default=0.3, help="seconds of timing per row")
    parser.add_argument("--json", type=Path, help="write the ratios here")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.workloads:
        WORKLOADS.clear()
        runpy.run_path(str(args.workloads))
    only = set(args.only.split(",")) if args.only else None
    names = [n for n, w in WORKLOADS.items() if only is None or {n, w.kind} & only]
    if args.child:
        child(args, names)
        return
    summary = report(args.engines, names, {spec: collect(spec) for spec in args.engines})
    if args.json:
        args.json.write_text(json.dumps(summary))
    if summary["bad cells"]:
        raise SystemExit(f"{summary['bad cells']:.0f} cells failed or were wrong")


if __name__ == "__main__":
    main()
