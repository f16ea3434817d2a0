"""Run the tests on the CPU and on every GPU found.

WebGPU runs again in its baseline profile, and CUDA again without vendor routines. With CI=true,
compiler warnings are errors, and so is a missing WebGPU adapter.
"""

from __future__ import annotations

import argparse
import re
from collections import Counter
from pathlib import Path

from . import build, cross, python
from .shell import CORES, ROOT, DevError, is_ci, start

SANITIZER_OPTIONS = {
    # Clang's check of returned frames, which GCC leaves off, slows unoptimised code by a third.
    "ASAN_OPTIONS": "allocator_may_return_null=1:detect_stack_use_after_return=0",
    "LSAN_OPTIONS": f"suppressions={ROOT / 'tests' / 'leak_suppressions.txt'}",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:allocator_may_return_null=1",
}
# Most kernels of the tests run once, so optimising them takes lavapipe longer than it saves.
LAVAPIPE_OPTIONS = {"GALLIVM_PERF": "nopt"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument(
        "programs", nargs="*", metavar="NAME", help="only programs with this in their name"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--filter", help="only tests that match this GoogleTest filter")
    choice.add_argument(
        "--named", metavar="WORD", help="only tests with this in their name, and build no others"
    )
    parser.add_argument("--devices", help="only these devices, such as cpu,webgpu")
    variant = parser.add_mutually_exclusive_group()
    variant.add_argument(
        "--arch", choices=[cross.ARCHITECTURE], help="cross-compile, and run on qemu's CPU"
    )
    variant.add_argument(
        "--sanitize",
        choices=build.SANITIZERS,
        help="run on the CPU under ASan and UBSan, or under TSan",
    )


def print_summary(log: Path) -> int:
    """Shows what tests/main.cpp writes and ctest hides, and returns how many tests passed."""
    text = log.read_text(errors="replace") if log.exists() else ""
    for line, count in Counter(re.findall(r"^skipped: .*", text, re.MULTILINE)).items():
        print(line + (f" ({count} runs)" if count > 1 else ""))
    passed = sum(map(int, re.findall(r"^tests: (\d+) passed", text, re.MULTILINE)))
    print(f"{passed} tests passed")
    return passed


def main(arguments: argparse.Namespace) -> int:
    if arguments.arch and arguments.build is None:
        project = cross.prepare(arguments.named)
    else:
        project = build.prepare(arguments, arguments.sanitize, arguments.named)
    test_filter = f"*{arguments.named}*" if arguments.named else arguments.filter
    programs = project.test_programs(arguments.programs)
    if not test_filter:
        programs += python.programs(project, arguments.programs)
    if not programs:
        raise DevError(f"no such test program; there are {', '.join(project.test_programs())}")
    project.make(*programs)

    variables = {**SANITIZER_OPTIONS, **LAVAPIPE_OPTIONS, **project.environment.variables()}
    is_cpu_only = arguments.sanitize or arguments.arch
    passes = [] if is_cpu_only else ["webgpu", "cuda", "cpu"]
    devices = "cpu" if is_cpu_only else arguments.devices
    if devices := devices or variables.get("TRINE_TEST_DEVICES"):
        variables["TRINE_TEST_DEVICES"] = devices
        passes = [kind for kind in passes if kind in devices]
    elif is_ci():
        variables["TRINE_TEST_REQUIRE"] = "webgpu"
    if test_filter:
        variables["GTEST_FILTER"] = test_filter

    suffixes = "".join(rf"\.{kind}_.*|" for kind in passes)
    command: list[object] = [project.environment.tool("ctest"), "--test-dir", project.folder]
    command += ["--output-on-failure", "--no-tests=error", f"-j{CORES}"]
    command += ["-R", f"^({'|'.join(programs)})({suffixes}$)"]
    status = start(command, variables).returncode
    passed = print_summary(project.folder / "Testing" / "Temporary" / "LastTest.log")
    if status == 0 and passed == 0:
        raise DevError("no test ran")
    return status
