"""Checking that includes point down the layers of docs/architecture.md."""

from __future__ import annotations

import re
from pathlib import Path

from .shell import ROOT, say

# What each folder of src/ rests on directly. It may include those, and all that they may.
FOUNDATIONS = {
    "core": "",
    "scalar": "core",
    "backend": "scalar",
    "cpu": "backend",
    "gpu": "backend",
    "cuda": "gpu",
    "webgpu": "gpu",
    "platforms": "cpu cuda webgpu",
    "graph": "backend",
    "capture": "graph",
    "ops": "capture",
    "autograd": "ops",
    "nn": "autograd",
    "linalg": "autograd",
    "fft": "autograd",
    "special": "ops",
    "random": "special",
    "stats": "ops",
    "io": "ops",
    "sparse": "linalg io",
    "mpi_bridge": "",
    "distributed": "sparse mpi_bridge",
    "custom": "special gpu",
    "extension": "linalg",
    "command": "io",
    "command_main": "",
}


def within_reach(layer: str) -> set[str]:
    return {layer}.union(*map(within_reach, FOUNDATIONS[layer].split()))


def faults(path: Path) -> list[str]:
    top, folder, *_ = (*path.relative_to(ROOT).parts, "")
    if top == "src" and folder not in FOUNDATIONS:
        return [f"{path}: give src/{folder} a place in {Path(__file__).name}"]
    if top not in {"src", "include", "python", "examples"}:
        return []
    forbidden = FOUNDATIONS.keys() - (within_reach(folder) if top == "src" else set())
    return [
        f"{path}: may not include {layer}/{rest}"
        for layer, rest in re.findall(r'^#include "(\w+)/(.*?)"', path.read_text(), re.MULTILINE)
        if layer in forbidden and not (top != "src" and (path.parent / layer).is_dir())
    ]


def check(files: list[Path]) -> bool:
    """Prints each include that points the wrong way, and returns whether there is none."""
    found = [fault for path in files for fault in faults(path)]
    for fault in found:
        say(fault)
    return not found
