"""The command line. A command is a module with a docstring, `add_arguments` and `main`."""

from __future__ import annotations

import argparse
import sys

from . import bench, bundle, demo, docs, fuzz, install, lint, mpirun, python, report, test
from .shell import DevError

COMMANDS = {
    "demo": demo,
    "test": test,
    "bench": bench,
    "report": report,
    "fuzz": fuzz,
    "lint": lint,
    "docs": docs,
    "bundle": bundle,
    "install": install,
    "python": python,
    "mpirun": mpirun,
}


def main() -> int:
    """Runs the command that the arguments name, and returns the exit status."""
    parser = argparse.ArgumentParser(
        prog="./dev", description="Each command installs and builds what it needs."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, module in COMMANDS.items():
        summary = str(module.__doc__).splitlines()[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=module.__doc__))
    arguments = parser.parse_args(python.takes_the_rest(sys.argv[1:]))
    try:
        return int(COMMANDS[arguments.command].main(arguments))
    except DevError as error:
        print(f"dev: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
