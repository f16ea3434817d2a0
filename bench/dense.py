#!/usr/bin/env python3
"""Time matrix products, linear and attention in trine and in eager PyTorch, and check the answers.

    dense.py --device cpu --threads 2
    dense.py --device cuda --only attention

A time is the median over runs of back-to-back calls, which the two libraries take in turn. A ratio
above 1 means that trine is faster. A wrong answer makes it exit 1.
"""

from __future__ import annotations

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import trine as tr

torch = import_module("torch")
functional = torch.nn.functional

Array = Any
Call = Callable[..., Array]
TORCH_DTYPES = {"float8_e4m3": "float8_e4m3fn"}
TOLERANCES = {"float32": 1e-4, "float64": 1e-6, "int8": 0}


@dataclass
class Case:
    name: str
    shapes: Sequence[tuple[int, ...]]
    ours: Call
    theirs: Call
    dtype: str = "float32"


def product(name: str, batch: tuple[int, ...], m: int, k: int, n: int, dtype: str) -> Case:
    """The name's two letters say which operands are transposed."""
    left, right = (letter == "T" for letter in name)

    def multiply(a: Array, b: Array) -> Array:
        return (a.mT if left else a) @ (b.mT if right else b)

    shapes = [batch + ((k, m) if left else (m, k)), batch + ((n, k) if right else (k, n))]
    size = "x".join(map(str, (*batch, m, k, n)))
    return Case(f"matmul {name} {size}", shapes, multiply, multiply, dtype)


def products(is_gpu: bool) -> Iterator[Case]:
    for size in ((256, 512, 512), (1024, 256, 1024), (1024, 1024, 256)):
        for name in ("NN", "NT", "TN"):
            yield product(name, (), *size, "float32")
    for name in ("NN", "NT", "TN"):
        yield product(name, (32,), 128, 64, 128, "float32")
    for rows in (1, 8):
        for name in ("NN", "NT"):
            yield product(name, (), rows, 768, 3072, "float32")
    n = 8192 if is_gpu else 1536
    for dtype in ("float32", "float16", "bfloat16") if is_gpu else ("float32", "float64"):
        yield product("NN", (), n, n, n, dtype)


def quantised(is_gpu: bool) -> Iterator[Case]:
    n = 8192 if is_gpu else 1024
    shapes = [(n, n), (n, n)]
    yield Case(
        f"int8_matmul {n}",
        shapes,
        lambda a, b: tr.int8_matmul(a, b.T),
        lambda a, b: torch._int_mm(a, b.T),
        "int8",
    )
    if is_gpu:
        half = torch.tensor(0.5, device="cuda")
        yield Case(
            f"scaled_matmul {n}",
            shapes,
            lambda a, b: tr.scaled_matmul(a, b.T, 0.5, 0.5, tr.bfloat16),
            lambda a, b: torch._scaled_mm(a, b.T, half, half, out_dtype=torch.bfloat16),
            "float8_e4m3",
        )
    n = 1024 if is_gpu else 256
    yield Case(
        f"min_plus {n}",
        [(n, n), (n, n)],
        partial(tr.semiring_matmul, semiring="min_plus"),
        lambda a, b: (a[..., None] + b).amin(1),
    )


def layers(is_gpu: bool) -> Iterator[Case]:
    activations: dict[Any, Call] = {
        "relu": functional.relu,
        "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    }
    sizes = [(256, 512, 512, "float32"), (1024, 256, 1024, "float32"), (1, 768, 3072, "float32")]
    if is_gpu:
        sizes += [(8192, 1024, 4096, "float32"), (8192, 1024, 4096, "bfloat16")]
    for m, k, n, dtype in sizes:
        shapes = [(m, k), (n, k), (n,)]
        for name, activate in activations.items():
            yield Case(
                f"linear {name} {m}x{k}x{n}",
                shapes,
                partial(tr.nn.linear, activation=name),
                lambda *operands, activate=activate: activate(functional.linear(*operands)),
                dtype,
            )
        yield Case(
            f"linear residual {m}x{k}x{n}",
            [*shapes, (m, n)],
            lambda x, weight, bias, rest: tr.nn.linear(x, weight, bias, residual=rest),
            lambda x, weight, bias, rest: functional.linear(x, weight, bias) + rest,
            dtype,
        )


def our_gradient(*operands: Array, is_causal: bool) -> Array:
    """Both passes of attention. The result is the sum of its three gradients."""
    attend = partial(tr.nn.scaled_dot_product_attention, is_causal=is_causal)
    output, pull_back = tr.vjp(attend, *operands)
    of_query, of_key, of_value = pull_back(output)
    return of_query + of_key + of_value


def their_gradient(*operands: Array, is_causal: bool) -> Array:
    leaves = [x.detach().requires_grad_() for x in operands]
    output = functional.scaled_dot_product_attention(*leaves, is_causal=is_causal)
    of_query, of_key, of_value = torch.autograd.grad(output, leaves, output.detach())
    return of_query + of_key + of_value


def attention(is_gpu: bool) -> Iterator[Case]:
    ours, theirs = tr.nn.scaled_dot_product_attention, functional.scaled_dot_product_attention
    long = (2, 16, 4096, 64) if is_gpu else (1, 4, 2048, 64)
    sizes = [((8, 4, 128, 64), "float32"), (long, "float32")] + [(long, "bfloat16")] * is_gpu
    for shape, dtype in sizes:
        for is_causal in (False, True):
            name = f"attention {'causal ' * is_causal}{'x'.join(map(str, shape))}"
            our_call, their_call = (partial(each, is_causal=is_causal) for each in (ours, theirs))
            yield Case(name, [shape] * 3, our_call, their_call, dtype)
    for shape, _ in sizes[:2]:
        for is_causal in (False, True):
            name = f"attention grad {'causal ' * is_causal}{'x'.join(map(str, shape))}"
            our_call = partial(our_gradient, is_causal=is_causal)
            yield Case(name, [shape] * 3, our_call, partial(their_gradient, is_causal=is_causal))
    cache = (1, 12, 1024, 64)
    yield Case("attention one query", [(1, 12, 1, 64), cache, cache, (1, 1024)], ours, theirs)


def seconds_each(call: Callable[[], object], wait: Callable[[], object], count: int) -> float:
    time.sleep(0.02)  # For the other library's threads to stop spinning.
    call()
    wait()
    start = time.perf_counter()
    for _ in range(count):
        call()
    wait()
    return (time.perf_counter() - start) / count


def contest(case: Case, device: str, budget: float) -> tuple[float, float, bool]:
    """Both times in seconds, and whether the answers agree."""
    their_device = "cpu" if device == "cpu" else "cuda"
    spread = 40 if case.dtype == "int8" else 0.5
    drawn = [torch.randn(shape, device=their_device) * spread for shape in case.shapes]
    theirs = [x.to(getattr(torch, TORCH_DTYPES.get(case.dtype, case.dtype))) for x in drawn]
    ours = [tr.asarray(x.float().cpu().numpy(), device=device).astype(case.dtype) for x in theirs]
    tr.eval(*ours)
    got = np.asarray(case.ours(*ours).astype(tr.float32).to_device("cpu"))
    want = case.theirs(*theirs).float().cpu().numpy()
    is_right = abs(got - want).max() <= TOLERANCES.get(case.dtype, 0.02) * abs(want).max()
    sides = [
        (lambda: tr.eval(case.ours(*ours)), tr.synchronize),
        (lambda: case.theirs(*theirs), lambda: device == "cpu" or torch.cuda.synchronize()),
    ]
    counts = [1 + int(budget / 10 / seconds_each(*side, 2)) for side in sides]
    runs = [
        [seconds_each(*side, count) for side, count in zip(sides, counts, strict=True)]
        for _ in range(5)
    ]
    our_time, their_time = map(statistics.median, zip(*runs, strict=True))
    return our_time, their_time, bool(is_right)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", help="trine's; PyTorch uses CUDA for any GPU")
    parser.add_argument("--threads", type=int, default=tr.thread_count())
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds for each case")
    options = parser.parse_args()
    tr.set_thread_count(options.threads)
    torch.set_num_threads(options.threads)
    print(f"{'':38}{'':12}{'trine us':>10}{'torch us':>10}{'ratio':>7}")
    wrong = 0
    for family in (products, quantised, layers, attention):
        for case in family(options.device != "cpu"):
            if not re.search(options.only, case.name):
                continue
            ours, theirs, is_right = contest(case, options.device, options.budget)
            wrong += not is_right
            times = f"{ours * 1e6:10.1f}{theirs * 1e6:10.1f}{theirs / ours:7.2f}"
            print(
                f"{case.name:38}{case.dtype:12}{times}{'' if is_right else '  WRONG'}", flush=True
            )
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
