"""Times the yardstick's rows, with one process for each engine in each setting.

The processes make a row's inputs and compile side by side. Then they time it one after another,
with all the others stopped, so both sides of a ratio are measured within a few seconds.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from compare import agrees
from worker import MARK
from workloads import WORKLOADS

from . import ROOT, YARDSTICK
from .settings import Setting, cores_apart

# Seconds for each engine on one row, or why it has none.
Cells = dict[str, float | str]


def peers_environment() -> dict[str, str]:
    """A forced OpenBLAS core type would slow the peers down."""
    return {key: text for key, text in os.environ.items() if not key.startswith("OPENBLAS_")}


class Worker:
    def __init__(
        self, setting: Setting, engine: str, names: Sequence[str], budget: float | None, place: int
    ) -> None:
        """With no budget it only compiles and runs each row, waits for no turn and says nothing."""
        self.setting = setting
        self.engine = engine
        self.row: dict[str, Any] | None = None
        # A library sizes its pool by the cores that it starts on. Any that many will do until it
        # times, so the workers spread out.
        cores = cores_apart()
        count = len(setting.cores)
        self.own_cores = [cores[(place * count + each) % len(cores)] for each in range(count)]
        script = YARDSTICK / "worker.py"
        channel = subprocess.DEVNULL if budget is None else subprocess.PIPE
        # torch.compile's helper processes would run on while their parent is stopped.
        variables = peers_environment() | {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
        # Its code has the thread count built in, so a cache must not serve two settings.
        variables["TORCHINDUCTOR_CACHE_DIR"] = str(ROOT / "build" / "inductor" / setting.name)
        if budget is None:
            variables["OMP_WAIT_POLICY"] = "passive"
        self.process = subprocess.Popen(
            [sys.executable, script, engine, setting.device, str(budget or 0), *names],
            stdin=channel,
            stdout=channel,
            text=True,
            env=variables,
            preexec_fn=lambda: os.sched_setaffinity(0, self.own_cores),
        )

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def listen(self) -> None:
        """Waits for its next word. The row is set once it is finished, or has failed."""
        assert self.process.stdout
        line = next((line for line in self.process.stdout if line.startswith(MARK)), None)
        if line is None:
            self.row = {"error": f"exited with status {self.process.wait()}"}
            return
        word, _, text = line.removeprefix(MARK).partition(" ")
        self.row = json.loads(text) if word == "row" else None

    def go_on(self) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # `listen` reports that it ended.
            os.write(self.process.stdin.fileno(), b"\n")

    def move_to(self, cores: Sequence[int]) -> None:
        for thread in Path(f"/proc/{self.process.pid}/task").glob("*"):
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)

    def take_turn(self) -> None:
        self.move_to(self.setting.cores)
        self.process.send_signal(signal.SIGCONT)
        self.go_on()
        self.listen()
        self.process.send_signal(signal.SIGSTOP)
        self.move_to(self.own_cores)


def run_row(workers: Sequence[Worker]) -> None:
    for worker in workers:
        worker.listen()
    for worker in workers:
        worker.process.send_signal(signal.SIGSTOP)
    for worker in workers:
        if worker.row is None:
            worker.take_turn()
    for worker in workers:
        worker.process.send_signal(signal.SIGCONT)
    unfinished = [worker for worker in workers if worker.row is None]
    for worker in unfinished:
        worker.go_on()
    for worker in unfinished:
        worker.listen()


def checked(name: str, rows: dict[str, dict[str, Any]]) -> Cells:
    """Compares each engine's answers with those of the first peer that has any."""
    timed = [engine for engine, row in rows.items() if "time" in row]
    reference = min(timed, key=lambda engine: engine.startswith("trine"), default="")

    def cell(row: dict[str, Any]) -> float | str:
        if "time" not in row:
            return str(row["error"])
        is_right = agrees(row, rows[reference], WORKLOADS[name].slack)
        return float(row["time"]) if is_right else "wrong answer"

    return {engine: cell(row) for engine, row in rows.items()}


def fill_compilers_cache(settings: Sequence[Setting], names: Sequence[str]) -> None:
    """torch.compile takes seconds for each row, and all the others would wait for it."""
    users = [setting for setting in settings if "torch.compile" in setting.engines]
    shares = min(len(names), len(cores_apart()) // max(len(users), 1))
    if shares < 2:
        return
    print(f"filling torch.compile's cache with {shares * len(users)} processes", flush=True)
    with ExitStack() as stack:
        workers: list[Worker] = []
        for setting in users:
            for share in range(shares):
                part = names[share::shares]
                workers.append(Worker(setting, "torch.compile", part, None, len(workers)))
                stack.callback(workers[-1].close)
        for worker in workers:
            worker.process.wait()


def rows(
    settings: Sequence[Setting], names: Sequence[str], budget: float
) -> Iterator[tuple[Setting, str, Cells]]:
    fill_compilers_cache(settings, names)
    with ExitStack() as stack:
        workers: list[Worker] = []
        for setting in settings:
            for engine in setting.engines:
                workers.append(Worker(setting, engine, names, budget, len(workers)))
                stack.callback(workers[-1].close)
        for name in names:
            run_row(workers)
            for setting in settings:
                found = {each.engine: each.row or {} for each in workers if each.setting == setting}
                yield setting, name, checked(name, found)
