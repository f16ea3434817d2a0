"""Trying every row in every dtype."""

import multiprocessing
import sys
import time
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any

import trine as tr

from . import ROWS
from .checks import DTYPES, LAYOUTS, Outcome, check

# For each row's label, an Outcome for each of DTYPES.
Outcomes = dict[str, str]
# A pass on a GPU begins with these, in case it is cut short.
COMMONEST = ("float32", "float64", "complex64", "int32")


@dataclass
class CpuPass:
    dtypes: Outcomes = field(default_factory=dict)
    layouts: dict[str, dict[str, Outcome]] = field(default_factory=dict)  # By layout, then label.
    faults: list[str] = field(default_factory=list)


def on_the_cpu() -> CpuPass:
    """Layouts are tried in the narrowest and the widest dtype that a row takes, and in float32."""
    found = CpuPass()

    def tried(label: str, dtype: str, layout: str = "plain") -> Outcome:
        outcome, fault = check(ROWS[label], dtype, layout=layout)
        found.faults += [fault] if fault else []
        return outcome

    for label, row in ROWS.items():
        outcomes = {dtype: tried(label, dtype) for dtype in DTYPES}
        found.dtypes[label] = "".join(outcomes.values())
        taken = [dtype for dtype in DTYPES if outcomes[dtype] == Outcome.RIGHT]
        if not taken:
            found.faults.append(f"{label}: it takes no dtype")
        elif row.has_operands:
            chosen = {taken[0], taken[-1], *{"float32"}.intersection(taken)}
            for layout in LAYOUTS:
                seen = {tried(label, dtype, layout) for dtype in chosen}
                order = (Outcome.WRONG, Outcome.REFUSED, Outcome.RIGHT, Outcome.NOT_RUN)
                found.layouts.setdefault(layout, {})[label] = min(seen, key=order.index)
    return found


def work(device: str, cells: Any, next_task: Any, current: Any) -> None:
    """Takes a row's commonest dtypes at a time, and once those are done a row's others."""
    rows = list(ROWS.values())
    while True:
        with next_task.get_lock():
            task, next_task.value = next_task.value, next_task.value + 1
        if task >= 2 * len(rows):
            return
        # The last rows take the longest.
        is_late, number = task >= len(rows), -1 - task % len(rows)
        for column, dtype in enumerate(DTYPES):
            cell = number % len(rows) * len(DTYPES) + column
            if (dtype not in COMMONEST) == is_late and cells[cell] == Outcome.NOT_RUN.encode():
                current.value = cell
                outcome, fault = check(rows[number], dtype, device)
                cells[cell], current.value = outcome.encode(), -1
                if fault:
                    print(fault, file=sys.stderr, flush=True)


def on_a_gpu(device: str, processes: int, seconds: float, known: Outcomes) -> Outcomes:
    """Tries what is not known to be right or refused, until the time is up. A process that dies
    makes its cell wrong, and is replaced."""
    tr.properties(device)
    context = multiprocessing.get_context("spawn")
    before = "".join(known.get(label, Outcome.NOT_RUN * len(DTYPES)) for label in ROWS)
    cells = context.RawArray("c", before.replace(Outcome.WRONG, Outcome.NOT_RUN).encode())
    next_task = context.Value("i", 0)
    workers = {}

    def start() -> None:
        current = context.RawValue("i", -1)
        process = context.Process(target=work, args=(device, cells, next_task, current))
        process.start()
        workers[process.sentinel] = process, current

    deadline = time.monotonic() + seconds
    for _ in range(processes):
        start()
    while workers and time.monotonic() < deadline:
        for ended in wait(list(workers), deadline - time.monotonic()):
            process, current = workers.pop(ended)
            process.join()
            if current.value >= 0:
                number, column = divmod(current.value, len(DTYPES))
                print(f"{list(ROWS)[number]}, {DTYPES[column]}: its process died", file=sys.stderr)
                cells[current.value] = Outcome.WRONG.encode()
                start()
    for process, _ in workers.values():
        process.kill()
        process.join()
    text, width = cells.raw.decode(), len(DTYPES)
    return {label: text[i * width : (i + 1) * width] for i, label in enumerate(ROWS)}
