"""Runs the C++ tests on CUDA under a tool of NVIDIA's compute-sanitizer, on all cores.

    trine-bundle/run exec python3 tools/cuda_sanitizer.py racecheck trine-bundle/bin/test_*

Each test's verdict goes into a JSON file, and a later run takes only the tests that are not yet
clean or skipped there; delete it after a rebuild. A test that outlasts its limit is stopped, and
is `slow`. Options after `--` go to compute-sanitizer. It exits 1 unless every test is clean or
skipped.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

VERDICTS = {"OK": "clean", "SKIPPED": "skipped", "FAILED": "failed"}
SETTLED = ("clean", "skipped")
# Under the sanitizer, a death test hangs unless GoogleTest starts its process by fork.
VARIABLES = {**os.environ, "TRINE_TEST_DEVICES": "cuda", "GTEST_DEATH_TEST_USE_FORK": "1"}


def tests_of(program: Path) -> list[str]:
    words = [str(program), "--gtest_list_tests"]
    listing = subprocess.run(words, env=VARIABLES, capture_output=True, text=True, check=True)
    names = []
    suite = ""
    for line in listing.stdout.splitlines():
        word = line.partition("#")[0].strip()
        if line.startswith("  "):
            names.append(suite + word)
        else:
            suite = word
    return names


class Batch:
    """Some tests of one program, in one process."""

    def __init__(self, sanitizer: Sequence[str], program: Path, tests: Sequence[str]) -> None:
        self.program = program
        self.tests = tests
        self.was_stopped = False
        self.progress = (0, time.monotonic())
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*sanitizer, program, f"--gtest_filter={':'.join(tests)}"],
            env=VARIABLES,
            stdout=self.log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def output(self) -> str:
        size = os.fstat(self.log.fileno()).st_size
        return os.pread(self.log.fileno(), size, 0).decode(errors="replace")

    def begun(self) -> list[str]:
        return re.findall(r"\[ RUN      \] (\S+)", self.output())

    def seconds_in_test(self) -> float:
        if (count := len(self.begun())) != self.progress[0]:
            self.progress = (count, time.monotonic())
        return time.monotonic() - self.progress[1]

    def stop(self) -> None:
        """Ends the test program alone, so that the sanitizer still gives its summary."""
        self.was_stopped = True
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_program = (entry / "exe").resolve() == self.program.resolve()
                if is_program and os.getsid(int(entry.name)) == self.process.pid:
                    os.kill(int(entry.name), signal.SIGKILL)

    def verdicts(self) -> dict[str, str]:
        """For the tests that began, or for all if none did."""
        output = self.output()
        found = dict.fromkeys(self.begun() or self.tests, "slow" if self.was_stopped else "failed")
        for word, name in re.findall(r"\[ +(OK|SKIPPED|FAILED) +\] (\S+).* ms\)", output):
            found[name.rstrip(",")] = VERDICTS[word]
        # Tests of the CPU alone end before the sanitizer has anything to sum up.
        is_quiet = re.search(r"SUMMARY: 0 (errors|hazards)|before first instrumented API", output)
        has_crashed = "didn't terminate successfully" in output and not self.was_stopped
        if not is_quiet or has_crashed:
            doubted = [name for name, verdict in found.items() if verdict in ("clean", "slow")]
            found.update(dict.fromkeys(doubted, "suspect"))
        if {"failed", "suspect"} & set(found.values()):
            print(f"--- {self.program.name}\n{output[-3000:]}", flush=True)
        return found


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tool", choices=["memcheck", "racecheck"])
    parser.add_argument("programs", nargs="+", type=Path, metavar="PROGRAM")
    parser.add_argument("--results", type=Path, help="default: TOOL.json")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--batch", type=int, default=16, help="tests for one process")
    parser.add_argument("--limit", type=float, default=300, help="seconds for one test")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="for the whole run")
    parser.add_argument("--matching", default="", metavar="REGEX", help="only these tests")
    own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:own])
    sanitizer = ["compute-sanitizer", "--tool", options.tool, *sys.argv[own + 1 :]]
    path = options.results or Path(f"{options.tool}.json")
    results = json.loads(path.read_text()) if path.exists() else {}
    deadline = time.monotonic() + options.seconds

    waiting: list[tuple[Path, list[str]]] = []
    for program in options.programs:
        known = results.setdefault(program.name, {})
        tests = [name for name in tests_of(program) if re.search(options.matching, name)]
        known.update({name: known.get(name, "unrun") for name in tests})
        fresh = [name for name in tests if known[name] == "unrun"]
        starts = range(0, len(fresh), options.batch)
        waiting[:0] = [(program, fresh[at : at + options.batch]) for at in starts]
        waiting += [(program, [name]) for name in tests if known[name] not in (*SETTLED, "unrun")]

    running: list[Batch] = []
    while running or (waiting and time.monotonic() < deadline):
        while waiting and len(running) < options.jobs and time.monotonic() < deadline:
            running.append(Batch(sanitizer, *waiting.pop(0)))
        time.sleep(0.2)
        for batch in list(running):
            if batch.process.poll() is None:
                if batch.seconds_in_test() > options.limit or time.monotonic() > deadline:
                    batch.stop()
                continue
            running.remove(batch)
            found = batch.verdicts()
            results[batch.program.name].update(found)
            if rest := [name for name in batch.tests if name not in found]:
                waiting.insert(0, (batch.program, rest))
            path.write_text(json.dumps(results, indent=1))

    counts = Counter(verdict for known in results.values() for verdict in known.values())
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 0 if counts["clean"] and set(counts) <= set(SETTLED) else 1


if __name__ == "__main__":
    sys.exit(main())
