"""Puts results into Markdown pages."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from . import chart, results, tables

CHART = "performance.svg"


def with_sections(page: str, sections: Mapping[str, str]) -> str:
    """Replaces what stands between `<!-- NAME -->` and `<!-- end -->`, and keeps the prose."""
    for name, text in sections.items():
        place = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if place is None:
            raise SystemExit(f"the page has no <!-- {name} --> with an <!-- end --> after it")
        page = f"{page[: place.start(1)]}{text}\n{page[place.end(1) :]}"
    return page


def write_report(folder: Path) -> Path:
    """All that the folder holds, as one page in it."""
    parts = ["# Benchmarks"]
    if settings := results.load(folder):
        (folder / CHART).write_text(chart.svg(settings))
        hardware = "\n".join(f"- {times.title}: {times.hardware}" for times in settings)
        parts += [hardware, f"![Ratios of each row]({CHART})", *tables.sections(settings).values()]
    for log in sorted(folder.glob("*.txt")):
        parts += [f"## {log.stem.replace('.', ', ')}", f"```\n{log.read_text().rstrip()}\n```"]
    report = folder / "report.md"
    report.write_text("\n\n".join(parts) + "\n")
    return report


def publish(folder: Path, page: Path) -> None:
    """Rewrites the yardstick's tables in the page, and the chart beside it."""
    settings = results.load(folder)
    names = {*results.OPS, *results.ALL_PROGRAMS}
    if not settings or any(names - set(times.rows) for times in settings):
        raise SystemExit(f"{folder} lacks rows of the yardstick, so {page} is left as it is")
    cells = [cell for times in settings for row in times.rows.values() for cell in row.values()]
    if any(isinstance(cell, str) for cell in cells):
        raise SystemExit(f"an engine failed on a row in {folder}, so {page} is left as it is")
    page.write_text(with_sections(page.read_text(), tables.sections(settings)))
    page.with_name(CHART).write_text(chart.svg(settings))
