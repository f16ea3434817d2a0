"""Runs tests on each device in TRINE_TEST_DEVICES, such as "cpu,webgpu", or else on all found."""

import os
from collections.abc import Iterator

import pytest
import trine as tr

NAMES = os.environ.get("TRINE_TEST_DEVICES")
DEVICES = NAMES.split(",") if NAMES else [str(device) for device in tr.devices()]


def pytest_sessionstart() -> None:
    if required := os.environ.get("TRINE_TEST_REQUIRE"):
        for name in required.split(","):
            tr.properties(name)


def pytest_report_header() -> list[str]:
    return [f"{name}: {tr.properties(name).name}" for name in DEVICES]


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """The lines that the C++ test programs write too, which ./dev test gathers."""
    outcomes = terminalreporter.stats
    for reason in sorted({report.longrepr[2] for report in outcomes.get("skipped", [])}):
        terminalreporter.write_line(f"skipped: {reason.removeprefix('Skipped: ')}")
    terminalreporter.write_line(f"tests: {len(outcomes.get('passed', []))} passed")


@pytest.fixture(params=DEVICES)
def device(request: pytest.FixtureRequest) -> Iterator[str]:
    """Each device under test in turn, as the default one."""
    tr.set_default_device(request.param)
    yield request.param
    tr.set_default_device("cpu")


@pytest.fixture(autouse=True, scope="session")
def cpu_by_default() -> None:
    tr.set_default_device("cpu")
