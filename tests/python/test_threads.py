"""Several Python threads at once."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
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


def test_evaluating_releases_the_gil() -> None:
    # With no switch forced, the other thread runs only where this one lets go by itself.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    ran, may_run = threading.Event(), threading.Event()
    x = tr.sin(counting(2**18))
    pending = [tr.sum(x + k) for k in range(300)]

    def run_when_allowed() -> None:
        may_run.wait()
        ran.set()

    other = threading.Thread(target=run_when_allowed)
    try:
        other.start()
        may_run.set()
        while pending and not ran.is_set():
            tr.eval(pending[-1])
            pending.pop()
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
