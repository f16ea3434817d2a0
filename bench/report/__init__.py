"""Runs every benchmark beside its peers, and writes docs/performance.md's tables and chart."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
YARDSTICK = ROOT / "bench" / "yardstick"
sys.path.append(str(YARDSTICK))  # Its files are scripts, which import one another by bare names.
