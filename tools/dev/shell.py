"""Running other programs."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class DevError(Exception):
    """A failure whose message is all that the user needs."""


def say(message: str) -> None:
    """Reports progress, apart from a command's own output."""
    print(f"dev: {message}", file=sys.stderr, flush=True)


def is_ci() -> bool:
    return os.environ.get("CI") == "true"


def start(
    command: Sequence[object], variables: Mapping[str, str] | None = None, *, capture: bool = False
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end, whatever its status. `capture` keeps both streams in stdout."""
    sys.stdout.flush()
    try:
        return subprocess.run(
            [str(word) for word in command],
            env=variables,
            stdout=subprocess.PIPE if capture else None,
            stderr=subprocess.STDOUT if capture else None,
            text=True,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise DevError(f"cannot run {command[0]}: {error.strerror}") from error


def run(
    command: Sequence[object], variables: Mapping[str, str] | None = None, *, capture: bool = False
) -> str:
    """Like start, but returns the captured output, and raises DevError with it on failure."""
    result = start(command, variables, capture=capture)
    output = result.stdout or ""
    if result.returncode != 0:
        words = shlex.join(str(word) for word in command)
        raise DevError(f"failed with status {result.returncode}: {words}\n{output}".rstrip())
    return output
