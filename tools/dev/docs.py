"""Generate the API reference from the headers, into build/reference.

Doxygen is installed for this command alone. It fails if a public declaration has no comment.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
from pathlib import Path

from . import environment
from .shell import ROOT, DevError, run

DOXYGEN = "doxygen=1.18"
OUTPUT = ROOT / "build" / "reference"
# These belong to their type's comment.
PART_OF_A_TYPE = re.compile(r"Member \w+ \(variable\) of (struct|class) |Member tie\(\)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--doxygen", type=Path, metavar="PROGRAM", help="use this one")


def install_doxygen() -> Path:
    prefix = ROOT / "build" / "doxygen"
    if not (prefix / "bin" / "doxygen").exists():
        environment.install(prefix, environment.read_list("channels"), [DOXYGEN])
    return prefix / "bin" / "doxygen"


def main(arguments: argparse.Namespace) -> int:
    doxygen = arguments.doxygen.resolve() if arguments.doxygen else install_doxygen()
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    os.chdir(ROOT)
    variables = {**os.environ, "TRINE_PYTHON": sys.executable}
    report = run([doxygen, Path(__file__).with_name("Doxyfile")], variables, capture=True)
    faults = [line for line in report.splitlines() if not PART_OF_A_TYPE.search(line)]
    if faults:
        raise DevError("\n".join(["Doxygen found faults in the headers' comments:", *faults]))
    print(OUTPUT / "index.html")
    return 0
