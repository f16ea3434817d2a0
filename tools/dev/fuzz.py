"""Fuzz the readers of files with libFuzzer, under ASan and UBSan.

Only src/io is instrumented; the rest of the library is the ordinary build's. Inputs are kept in
build/fuzz from run to run, and one that shows a fault is written there.
"""

from __future__ import annotations

import argparse
import shlex
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import build
from .shell import CORES, ROOT, DevError, run, say, start
from .test import SANITIZER_OPTIONS

ENDINGS = {
    "npy": ".npy",
    "npz": ".npz",
    "safetensors": ".safetensors",
    "text": ".csv",
    "mtx": ".mtx",
}
FOLDER = ROOT / "build" / "fuzz"
TESTS = ROOT / "tests"
SANITIZE = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
# No input of this length has a reason to take so much at once, even unpacked.
LIMITS = ["-max_len=4096", "-malloc_limit_mb=64", "-timeout=20"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"of {', '.join(ENDINGS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each; 0 only runs the inputs")


def compile_batch(project: build.Build, name: str, sources: list[Path]) -> Path:
    packages = project.environment
    batch = FOLDER / f"{name}.cpp"
    batch.write_text("".join(f'#include "{source}"\n' for source in sources))
    words: list[object] = [packages.tool("ccache"), packages.tool(build.CLANG), "-std=c++20", "-w"]
    words += ["-O1", "-g1", "-D_GLIBCXX_ASSERTIONS", *SANITIZE]
    words += [f"-I{ROOT / folder}" for folder in ("include", "src", "tests")]
    words += ["-isystem", packages.prefix / "include", "-MD", "-c", batch]
    run([*words, "-o", batch.with_suffix(".o")], packages.variables())
    return batch.with_suffix(".o")


def rest_of_library(project: build.Build) -> list[object]:
    """The objects and libraries that the shared library is linked from, but for those of src/io."""
    ninja = [project.environment.tool("ninja"), "-C", project.folder]
    listing = run([*ninja, "-t", "commands", "trine"], capture=True).splitlines()
    words = shlex.split(next(line for line in reversed(listing) if " -shared " in line))
    del words[words.index("-o") : words.index("-o") + 2]
    return [
        word if word.startswith("-") else project.folder / word
        for word in words
        if word.startswith(("-l", "-Wl,-rpath", "-Wl,--wrap"))
        or (word[0] != "-" and {".o", ".a", ".so"} & set(Path(word).suffixes))
        if "/trine_io.dir/" not in word
    ]


def make_fuzzer(project: build.Build) -> Path:
    project.make("trine")
    FOLDER.mkdir(parents=True, exist_ok=True)
    batches = {"checks": [TESTS / "fuzz" / "main.cpp", TESTS / "api" / "io" / "reader_checks.cpp"]}
    for source in sorted((ROOT / "src" / "io").rglob("*.cpp")):
        batches.setdefault(source.parent.name, []).append(source)
    say("building the fuzzer")
    with ThreadPoolExecutor(CORES) as pool:
        objects = list(pool.map(lambda name: compile_batch(project, name, batches[name]), batches))
    program = FOLDER / "fuzzer"
    # The linker keeps the first copy of an inline function, so the instrumented ones go first.
    clang = project.environment.tool(build.CLANG)
    run([clang, *SANITIZE, *objects, *rest_of_library(project), "-o", program])
    return program


def main(arguments: argparse.Namespace) -> int:
    if unknown := set(arguments.readers) - ENDINGS.keys():
        raise DevError(f"there is no reader {min(unknown)}; there are {', '.join(ENDINGS)}")
    project = build.prepare(arguments)
    program = make_fuzzer(project)
    variables = {**SANITIZER_OPTIONS, **project.environment.variables(), "TRINE_THREADS": "1"}
    variables["TRINE_DEVICE"] = "cpu"
    length = f"-max_total_time={arguments.seconds}" if arguments.seconds > 0 else "-runs=0"
    failed = []
    for reader in arguments.readers or ENDINGS:
        corpus = FOLDER / "corpus" / reader
        corpus.mkdir(parents=True, exist_ok=True)
        for seed in (TESTS / "api" / "io" / "fixtures").glob(f"*{ENDINGS[reader]}"):
            (corpus / seed.name).write_bytes(seed.read_bytes())
        options = [*LIMITS, length, f"-dict={TESTS / 'fuzz' / 'words.dict'}", "-verbosity=0"]
        options += ["-print_final_stats=1", f"-artifact_prefix={FOLDER / reader}-"]
        say(f"fuzzing {reader}")
        # In memory, as each save waits for the disk.
        memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
        with tempfile.TemporaryDirectory(dir=memory) as scratch:
            variables["TRINE_FUZZ_FILE"] = f"{scratch}/input{ENDINGS[reader]}"
            if start([program, *options, corpus], variables).returncode != 0:
                failed.append(reader)
    if failed:
        raise DevError(f"faults were found in {', '.join(failed)}; the inputs are in {FOLDER}")
    return 0
