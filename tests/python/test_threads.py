"""Several Python threads at once."""

import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trine as tr

from support import assert_same, counting


def test_threads_read_one_pending_array(device: str) -> None:
    with ThreadPoolExecutor(4) as pool:
        for step in range(10):
            shared = counting(5000) + step
            sums = pool.map(lambda x: float(x[::2].max() + x.min()), [shared] * 4)
            assert list(sums) == [4998 + 2 * step] * 4


def test_threads_write_through_views_of_one_array(device: str) -> None:
    a, total = tr.zeros((4, 5000), "int32"), tr.zeros(5000, "int32")

    def work(k: int) -> None:
        nonlocal total
        row = a[k]
        for _ in range(25):
            row += k
            a[k, 0] = -1
            total += 1
            assert row.shape == (5000,) and int(a[k, 1]) % max(k, 1) == 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    want = np.repeat(np.arange(4, dtype=np.int32)[:, None] * 25, 5000, axis=1)
    want[:, 0] = -1
    assert_same(a, want)
    assert_same(total, np.full(5000, 100, np.int32))


def evaluate_some(x: tr.Array) -> None:
    tr.eval(tr.sum(x + 1))


def record_too_much(x: tr.Array) -> None:
    for _ in range(1100):
        x = x + 1


@pytest.mark.parametrize("work", [evaluate_some, record_too_much, lambda x: (x + 1)[1:]])
def test_running_kernels_releases_the_gil(work: Callable[[tr.Array], object]) -> None:
    # With no switch forced, the other thread runs only where this one lets go by itself.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    ran, may_run = threading.Event(), threading.Event()
    x = counting(2**18)

    def run_when_allowed() -> None:
        may_run.wait()
        ran.set()

    other = threading.Thread(target=run_when_allowed)
    try:
        other.start()
        may_run.set()
        for _ in range(100):
            tr.sum(tr.exp(x[1:] * 2).T)
        assert not ran.is_set()
        for _ in range(1000):
            if not ran.is_set():
                work(x)
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_exit_with_live_arrays_and_a_busy_thread(device: str) -> None:
    program = f"""
import threading, trine as tr
x = tr.ones(5000, "float32", device="{device}") + 1
borrowed = tr.asarray(bytearray(8), copy=False)[1:]
started = threading.Event()
def work():
    while True:
        float((x * 2).sum())
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "tr.linalg.funm(tr.eye(2), stay)",
        "tr.custom.elementwise(stay)(1.0)",
        "tr.custom.elementwise(lambda x: tr.custom.when(x)(stay))(1.0)",
    ],
)
def test_exit_while_a_thread_is_in_a_callback(call: str) -> None:
    program = f"""
import sys, threading, time, trine as tr
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.05)  # The thread then asks for the lock of an interpreter that is ending.
sys.slow = Slow()
started = threading.Event()
def stay(*arguments):
    started.set()
    while True:
        time.sleep(0.001)
threading.Thread(target=lambda: {call}, daemon=True).start()
started.wait()
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_events_and_async_reads(device: str) -> None:
    x = tr.asarray([1, 2], dtype="int32")
    read = tr.read_async(x)
    x[0] = 5
    event = tr.record_event()
    event.wait()
    assert event.is_done() and read.is_done()
    read.get()[1] = 7
    assert (read.get().tolist(), read.get().device) == ([1, 2], "cpu")


@pytest.mark.parametrize("later", [IndexError, ValueError])
@pytest.mark.parametrize("earlier", [IndexError, ValueError])
def test_an_event_raises_its_own_fault_and_leaves_a_later_one(
    device: str, earlier: type[Exception], later: type[Exception]
) -> None:
    x = tr.asarray([1, 2], dtype="int32")

    def start(error: type[Exception]) -> tr.Array:
        y = x[x + 7] if error is IndexError else x ** (-x)
        tr.eval(y)
        return y

    if tr.Device(device).kind == "cpu":
        with pytest.raises(earlier):
            start(earlier)
        return
    start(earlier)
    event = tr.record_event()
    y = start(later)
    for _ in range(2):
        with pytest.raises(earlier, match="earlier work"):
            event.wait()
    with pytest.raises(later, match="earlier work"):
        y.tolist()
    tr.synchronize()
