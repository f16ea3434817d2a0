"""The yardstick's times, and the ratios that the targets speak of."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from compare import COMPILED, EAGER
from worker import is_further
from workloads import WORKLOADS

from .lockstep import Cells

PEERS = EAGER + COMPILED
OPS = [name for name, work in WORKLOADS.items() if work.kind == "op"]
PROGRAMS = [n for n, work in WORKLOADS.items() if work.kind == "program" and not is_further(n)]
FURTHER_PROGRAMS = [name for name in WORKLOADS if is_further(name)]
SMALL_PROGRAMS = [name for name, work in WORKLOADS.items() if work.kind == "small"]
ALL_PROGRAMS = PROGRAMS + FURTHER_PROGRAMS + SMALL_PROGRAMS
# CUDA has NVIDIA's libraries for these, and WebGPU has trine's own kernels.
VENDOR_OPS = ("matmul", "rfft_rows", "solve")


@dataclass
class Times:
    """One setting's rows."""

    setting: str
    hardware: str
    rows: dict[str, Cells] = field(default_factory=dict)

    @property
    def is_gpu(self) -> bool:
        return self.setting == "cuda"

    @property
    def title(self) -> str:
        return "CUDA" if self.is_gpu else f"{self.setting.removeprefix('cpu')} cores"

    def ratio(self, name: str, rivals: Sequence[str], subject: str = "trine") -> float | None:
        """The best rival's time over the subject's: 0 if that failed, None if one did not run."""
        cells = self.rows.get(name, {})
        times = [time for rival in rivals if isinstance(time := cells.get(rival), float)]
        own = cells.get(subject)
        if own is None or not times:
            return None
        return min(times) / own if isinstance(own, float) else 0.0

    def mean(
        self, names: Iterable[str], rivals: Sequence[str], subject: str = "trine"
    ) -> float | None:
        """The geometric mean of the ratios, or None unless every row has one."""
        found = [self.ratio(name, rivals, subject) for name in names]
        ratios = [ratio for ratio in found if ratio is not None]
        if len(ratios) < len(found):
            return None
        return statistics.geometric_mean(ratios) if min(ratios) else 0.0

    def save(self, folder: Path) -> None:
        (folder / f"yardstick.{self.setting}.json").write_text(json.dumps(asdict(self), indent=1))


def load(folder: Path) -> list[Times]:
    """Fewer cores first, and the GPU last."""
    found = [Times(**json.loads(path.read_text())) for path in folder.glob("yardstick.*.json")]
    return sorted(found, key=lambda times: (times.is_gpu, len(times.setting), times.setting))
