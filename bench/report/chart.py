"""The yardstick's ratios as an SVG chart: a panel for each setting, and a bar for each row."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from compare import COMPILED

from .results import ALL_PROGRAMS, OPS, PEERS, Times

LABEL_WIDTH = 140
PANEL_WIDTH = 230
GAP = 24
LINE = 16
TICKS = (0.25, 0.5, 1, 2, 4, 8)
AHEAD, BEHIND, GRID = "#2b6cb0", "#c05621", "#d8dde3"
GROUPS = (
    (
        "Programs, as written: speed over the better of torch.compile and jax.jit",
        COMPILED,
        ALL_PROGRAMS,
    ),
    ("Single ops: speed over the best of NumPy, PyTorch, JAX and CuPy", PEERS, OPS),
)


def text(x: float, y: float, words: str, anchor: str = "middle", weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def panel(left: int, top: int, title: str, ratios: Sequence[float | None]) -> Iterator[str]:
    def place(ratio: float) -> float:
        """On a logarithmic scale. A bar stops at either end of it."""
        octaves = math.log2(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0])
        return left + octaves * PANEL_WIDTH / (len(TICKS) - 1)

    yield text(left + PANEL_WIDTH / 2, top - 6, title, weight="bold")
    bottom = top + LINE * len(ratios)
    for tick in TICKS:
        yield box(place(tick), top, 1, bottom - top, "black" if tick == 1 else GRID)
        yield text(place(tick), bottom + 12, f"{tick:g}")
    for row, ratio in enumerate(ratios):
        if ratio is None:
            continue
        y = top + LINE * row
        start, end = sorted((place(1), place(ratio)))
        yield box(start, y + 2, end - start, LINE - 4, AHEAD if ratio >= 1 else BEHIND)
        side, anchor = (-4, "end") if ratio >= 1 else (4, "start")
        yield text(place(1) + side, y + LINE - 4, f"{ratio:.2f}", anchor)


def svg(settings: Sequence[Times]) -> str:
    parts = []
    top = 0
    for heading, rivals, names in GROUPS:
        parts.append(text(8, top + 20, heading, "start", "bold"))
        top += 48
        for row, name in enumerate(names, 1):
            parts.append(text(LABEL_WIDTH - 12, top + LINE * row - 4, name, "end"))
        for column, times in enumerate(settings):
            left = LABEL_WIDTH + column * (PANEL_WIDTH + GAP)
            parts += panel(left, top, times.title, [times.ratio(name, rivals) for name in names])
        top += LINE * (len(names) + 1) + 8
    width = LABEL_WIDTH + max(len(settings), 2) * (PANEL_WIDTH + GAP)
    size = f'width="{width}" height="{top}" viewBox="0 0 {width} {top}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    )
    return "\n".join([opening, box(0, 0, width, top, "white"), *parts, "</svg>\n"])
