"""Runs every benchmark beside its peers, on two cores, on all cores and on the GPU.

    python -m bench.report --publish
    python -m bench.report --suites yardstick --settings cuda --rows softmax,op

The results gather in one folder, with all their tables and a chart in report.md. A later run
replaces only the rows and suites that it repeats. It exits 1 if anything failed or was wrong.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from workloads import WORKLOADS

from . import ROOT, lockstep, page, results, settings, suites, tables
from .settings import Setting

YARDSTICK = "yardstick"


def picked(text: str | None, choices: Collection[str], what: str) -> list[str]:
    """The choices that a comma-separated list names, or all of them if there is no list."""
    wanted = set(choices if text is None else filter(None, text.split(",")))
    if unknown := wanted - set(choices):
        raise SystemExit(f"no {what} is called {min(unknown)!r}; there are {', '.join(choices)}")
    return [choice for choice in choices if choice in wanted]


def with_engines(chosen: Sequence[Setting], text: str | None) -> list[Setting]:
    known = dict.fromkeys(settings.CPU_ENGINES + settings.GPU_ENGINES)
    wanted = picked(text, known, "engine")
    narrowed = [
        replace(setting, engines=tuple(each for each in setting.engines if each in wanted))
        for setting in chosen
    ]
    for engine in dict.fromkeys(each for setting in narrowed for each in setting.engines):
        if not settings.is_installed(engine):
            needs = " and ".join(settings.PACKAGES[engine])
            raise SystemExit(f"{engine} needs {needs}; install that, or leave it out of --engines")
    return narrowed


def run_yardstick(chosen: Sequence[Setting], options: argparse.Namespace) -> list[str]:
    kinds = [work.kind for work in WORKLOADS.values()]
    wanted = set(picked(options.rows, dict.fromkeys([*kinds, *WORKLOADS]), "row"))
    names = [name for name, work in WORKLOADS.items() if {name, work.kind} & wanted]
    kept = {times.setting: times for times in results.load(options.output)}
    failures = []
    for setting, name, cells in lockstep.rows(
        with_engines(chosen, options.engines), names, options.budget
    ):
        if setting.name not in kept or kept[setting.name].hardware != setting.hardware:
            kept[setting.name] = results.Times(setting.name, setting.hardware)
        kept[setting.name].rows[name] = cells
        kept[setting.name].save(options.output)
        shown = "  ".join(f"{engine} {tables.milliseconds(cell)}" for engine, cell in cells.items())
        print(f"{setting.name:6}{name:18}{shown}", flush=True)
        failures += [
            f"{name} on {setting.name}, {engine}: {cell}"
            for engine, cell in cells.items()
            if isinstance(cell, str)
        ]
    return failures


def run_suite(name: str, chosen: Sequence[Setting], folder: Path) -> list[str]:
    failures = []
    for setting in chosen:
        if words := suites.command_for(suites.SUITES[name], setting):
            print(f"{setting.name:6}{' '.join(words)}", flush=True)
            if failure := suites.run(words, setting, folder / f"{name}.{setting.name}.txt"):
                failures.append(f"{name} on {setting.name}: {failure}")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m bench.report",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    all_suites = [YARDSTICK, *suites.SUITES]
    parser.add_argument("--suites", help=f"some of {', '.join(all_suites)}; '' runs none")
    parser.add_argument("--settings", help="some of cpu2, cpuN with N cores in all, and cuda")
    parser.add_argument("--rows", help="the yardstick's names, or the kinds op, program and small")
    parser.add_argument("--engines", help="the yardstick's, as compare.py names them")
    parser.add_argument("--budget", type=float, default=0.3, help="seconds of timing for a cell")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "report", metavar="FOLDER")
    parser.add_argument(
        "--publish", action="store_true", help="rewrite docs/performance.md's tables and chart"
    )
    options = parser.parse_args()

    here = {setting.name: setting for setting in settings.available()}
    chosen = [here[name] for name in picked(options.settings, here, "setting of this machine")]
    options.output.mkdir(parents=True, exist_ok=True)
    failures = []
    for name in picked(options.suites, all_suites, "suite"):
        if name == YARDSTICK:
            failures += run_yardstick(chosen, options)
        else:
            failures += run_suite(name, chosen, options.output)
    print(f"wrote {page.write_report(options.output)}")
    if options.publish:
        page.publish(options.output, ROOT / "docs" / "performance.md")
    for failure in failures:
        print(f"failed: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
