"""Inputs on which other array libraries have given wrong answers."""

import inspect
import runpy
from pathlib import Path

import pytest
import trine as tr

FOLDER = Path(__file__).parents[2] / "bench" / "yardstick"
CASES = {
    name: case
    for name, case in runpy.run_path(str(FOLDER / "cases.py")).items()
    if inspect.isfunction(case) and not name.startswith("_")
}
check = runpy.run_path(str(FOLDER / "check_cases.py"))["check"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", CASES)
def test_case(device: str, name: str) -> None:
    for extension in {"linalg", "fft"} & set(CASES[name].__code__.co_names):
        if not hasattr(tr, extension):
            pytest.skip(f"trine has no {extension}")
    check(*CASES[name](tr, device))
