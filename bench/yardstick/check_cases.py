#!/usr/bin/env python3
"""Run a file of cases on each device: check_cases.py [--module trine] [--cases FILE] DEVICE..."""

from __future__ import annotations

import argparse
import importlib
import runpy
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np


def check(result: Any, expected: Any) -> None:
    got = np.asarray(result.to_device("cpu"))
    want = np.asarray(expected)
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    if got.dtype.kind in "biu":
        np.testing.assert_array_equal(got, want)
    else:
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, equal_nan=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--module", default="trine")
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_name("cases.py"))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    xp = importlib.import_module(args.module)
    cases = {
        n: f for n, f in runpy.run_path(str(args.cases)).items() if callable(f) and n[0] != "_"
    }
    failed = 0
    for device in args.devices:
        for name, case in cases.items():
            try:
                check(*case(xp, device))
            except Exception as error:
                failed += 1
                message = " ".join(str(error).split())[:240]
                print(f"{device} {name}: {type(error).__name__}: {message}")
    print(f"{len(cases) * len(args.devices) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
