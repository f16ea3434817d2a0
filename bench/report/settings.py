"""The hardware that a comparison runs on, and the engines that take part there."""

from __future__ import annotations

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import trine as tr

CPU_ENGINES = ("trine", "trine.capture", "numpy", "torch", "torch.compile", "jax.jit")
GPU_ENGINES = (
    "trine",
    "trine.capture",
    "trine:webgpu",
    "torch",
    "cupy",
    "torch.compile",
    "jax.jit",
)
PACKAGES = {
    "torch": ("torch", "array_api_compat"),
    "torch.compile": ("torch", "array_api_compat"),
    "cupy": ("cupy", "array_api_compat"),
    "jax.jit": ("jax",),
}


@dataclass(frozen=True)
class Setting:
    name: str  # cpu2, cpu16 or cuda
    hardware: str
    device: str
    cores: tuple[int, ...]
    engines: tuple[str, ...]


def cores_apart() -> tuple[int, ...]:
    """The usable cores, those that share a physical core with an earlier one last."""

    def rank_among_siblings(core: int) -> int:
        folder = Path(f"/sys/devices/system/cpu/cpu{core}/topology")
        if not folder.is_dir():
            return 0
        siblings = int((folder / "thread_siblings").read_text().replace(",", ""), 16)
        return (siblings & ((1 << core) - 1)).bit_count()

    return tuple(sorted(sorted(os.sched_getaffinity(0)), key=rank_among_siblings))


def is_installed(engine: str) -> bool:
    return all(find_spec(package) for package in PACKAGES.get(engine, ()))


def available() -> list[Setting]:
    """Two cores, all cores and the first CUDA device, as far as this machine has them."""
    cores = cores_apart()
    processor = tr.properties("cpu").name
    found = [
        Setting(f"cpu{count}", processor, "cpu", cores[:count], CPU_ENGINES)
        for count in sorted({min(2, len(cores)), len(cores)})
    ]
    if any(str(device).startswith("cuda") for device in tr.devices()):
        found.append(Setting("cuda", tr.properties("cuda").name, "cuda", cores, GPU_ENGINES))
    return found
