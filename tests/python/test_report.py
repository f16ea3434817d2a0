"""bench/report: the ratios, the page that it rewrites, and a whole run on one small row."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from bench.report import lockstep, page, results  # noqa: E402

NAMES = results.OPS + results.ALL_PROGRAMS
PAGE = "a\n" + "".join(
    f"<!-- {n} -->\nold\n<!-- end -->\nb\n" for n in ("means", "programs", "ops")
)


def times_with(**rows):
    usual = {"trine": 0.001, "numpy": 0.008, "torch": 0.004, "jax.jit": 0.002}
    return results.Times("cpu2", "a processor", dict.fromkeys(NAMES, usual) | rows)


def test_a_ratio_is_against_the_best_rival():
    times = times_with(add={"trine": 0.001, "numpy": 0.032, "torch": "failed", "jax.jit": 0.064})
    assert times.ratio("add", results.PEERS) == 32
    assert times.mean(["add", "exp"], results.PEERS) == pytest.approx(8)
    assert times.ratio("add", ["torch"]) is None
    assert times.mean(["add", "exp"], ["torch"]) is None


def test_a_failed_row_makes_the_mean_zero():
    times = times_with(add={"trine": "wrong answer", "numpy": 0.001})
    assert times.mean(results.OPS, results.PEERS) == 0


def test_answers_are_checked_against_a_peer():
    def row(values):
        return {"time": 1.0, "shapes": [[2]], "sample": [values]}

    rows = {
        "trine": row([1, 3]),
        "numpy": row([1, 2]),
        "torch": row([1, 2]),
        "cupy": {"error": "x"},
    }
    cells = {"trine": "wrong answer", "numpy": 1.0, "torch": 1.0, "cupy": "x"}
    assert lockstep.checked("add", rows) == cells


def test_publishing_keeps_the_prose(tmp_path):
    times_with(sort={"trine": 0.004, "numpy": 0.002}).save(tmp_path)
    target = tmp_path / "performance.md"
    target.write_text(PAGE)
    page.publish(tmp_path, target)
    text = target.read_text()
    assert text.startswith("a\n")
    assert text.count("<!-- end -->\nb\n") == 3
    assert "old" not in text
    assert "| sort | 4 | 2 |  |  | **0.50** |" in text
    assert "0.50" in [each.text for each in ElementTree.parse(tmp_path / page.CHART).iter()]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (results.Times("cpu2", "a processor", {"add": {"trine": 1.0, "numpy": 1.0}}), "lacks rows"),
        (times_with(add={"trine": 1.0, "numpy": 2.0, "torch": "wrong answer"}), "engine failed"),
    ],
)
def test_a_partial_run_is_not_published(tmp_path, times, message):
    times.save(tmp_path)
    target = tmp_path / "performance.md"
    target.write_text(PAGE)
    with pytest.raises(SystemExit, match=message):
        page.publish(tmp_path, target)
    assert target.read_text() == PAGE


def test_a_row_is_timed_for_each_engine(tmp_path):
    setting = f"cpu{min(2, len(os.sched_getaffinity(0)))}"
    words = ["--suites=yardstick", "--rows=lorenz_small", "--engines=trine,numpy", "--budget=0"]
    words += [f"--settings={setting}", f"--output={tmp_path}"]
    paths = os.pathsep.join([str(ROOT), *sys.path])
    command = [sys.executable, "-m", "bench.report", *words]
    subprocess.run(command, env={**os.environ, "PYTHONPATH": paths}, check=True)
    rows = json.loads((tmp_path / f"yardstick.{setting}.json").read_text())["rows"]
    assert {engine: type(time) for engine, time in rows["lorenz_small"].items()} == {
        "trine": float,
        "numpy": float,
    }
    assert "| lorenz_small |" in (tmp_path / "report.md").read_text()
