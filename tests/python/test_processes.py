"""Ctrl-C, fork, exit, a full address space and long runs, each in a process of its own."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading, warnings
import numpy as np, trine as tr
warnings.simplefilter("ignore", DeprecationWarning)
tr.set_default_device("cpu")

def press_ctrl_c_soon():
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()

def in_child(work):
    child = os.fork()
    if child == 0:
        signal.alarm(30)
        work()
        sys.exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def run(program):
    words = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
    done = subprocess.run(words, capture_output=True, text=True, check=False, timeout=200)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_work_that_would_take_hours(threads):
    run(f"""
        tr.set_thread_count({threads})
        line = tr.linspace(0, 1, 4_000_000, dtype="float32")
        wide = tr.broadcast_to(line[:, None], (line.size, line.size))
        pending = tr.sum(tr.sin(wide - line), axis=1)
        for work in (
            lambda: tr.eval(pending),
            lambda: float(pending[0] + pending[1]),
            lambda: float(tr.sum(wide)),
            lambda: tr.grad(lambda x: tr.sum(tr.sin(x[:, None] - x)) ** 2)(line).tolist(),
        ):
            # As IPython does for each cell.
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Event().wait(0.02)
            try:
                press_ctrl_c_soon()
                work()
                sys.exit("the work ended by itself")
            except KeyboardInterrupt:
                assert float(tr.max(line * 2)) == 2
    """)


def test_interrupted_work_can_be_taken_up_again():
    run("""
        line = tr.arange(40_000, dtype="float64")
        for attempt in range(100):
            pending = tr.sum(tr.abs(line[:, None] - line), axis=1)
            try:
                press_ctrl_c_soon()
                tr.eval(pending)
                threading.Event().wait()
            except KeyboardInterrupt:
                if "already evaluated" not in tr.explain(pending):
                    break
            line = tr.arange(line.size * 2, dtype="float64")
        i, n = np.asarray(line), line.size
        assert (np.asarray(pending) == (i * (i + 1) + (n - i) * (n - i - 1)) / 2).all()
    """)


@pytest.mark.parametrize(
    ("operand", "routine"),
    [
        ("tr.ones((8000, 8000), dtype='float32')", "x.__matmul__, [x]"),
        ("tr.sin(tr.arange(2**25, dtype='float64'))", "ops.argsort, [x], [0], [False], [True]"),
        ("tr.ones((4000, 4001), dtype='complex128')", "ops.fft2, [x], [None], [(0, 1)], [None]"),
        ("tr.ones((400, 100_000), dtype='int64')", "x.__matmul__, [tr.copy(x.T)]"),
    ],
)
def test_ctrl_c_ends_a_large_routine(operand, routine):
    run(f"""
        tr.set_thread_count(2)  # With many, all its blocks begin at once.
        x, results, ops = {operand}, [], tr._core.ops
        tr.eval(x)
        try:
            press_ctrl_c_soon()
            results.extend(map({routine}))  # No Python code runs in between.
        except KeyboardInterrupt:
            assert not results
        else:
            sys.exit("the work ended by itself")
    """)


def test_a_programs_own_handler_interrupts_nothing():
    run("""
        line = tr.ones(20_000)
        tr.eval(line)
        seen = []
        signal.signal(signal.SIGINT, lambda *_: seen.append(1))
        press_ctrl_c_soon()
        while not seen:
            assert float(tr.sum(line[:, None] * line)) == 4e8
    """)


def test_a_child_computes_what_another_thread_was_computing():
    run("""
        shared = {}
        def keep_busy():
            x = tr.zeros(2**19)
            for step in range(1, 10**9):
                x = x + 1  # It overwrites the last one.
                shared["now"] = step, x, tr.sum(tr.sqrt(x * x))
                tr.eval(*shared["now"][1:])
        def check():
            step, x, total = shared["now"]
            assert float(total) == step * 2**19 and float(x.min()) == float(x.max()) == step
            assert float(tr.fft.fft(tr.ones(64))[0].real) == 64
            os._exit(0)
        threading.Thread(target=keep_busy, daemon=True).start()
        while not shared:
            pass
        for _ in range(40):
            threading.Event().wait(0.001)
            in_child(check)
    """)


def test_a_child_multiplies_while_another_thread_is_in_openblas():
    run("""
        a = tr.ones((3000, 12, 12), dtype="complex64")
        def multiply():
            assert complex((a @ a)[-1, 0, 0]) == 12
        def keep_busy():
            while True:
                multiply()
        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(150):
            in_child(lambda: (multiply(), os._exit(0)))
    """)


def test_a_child_does_what_another_thread_was_doing_for_the_first_time():
    run("""
        def compute():
            a = tr.ones((300, 300))
            assert float((a @ a)[0, 0]) == 300 and float(tr.fft.fft(a)[0, 0].real) == 300
        def fork_during_first_use():
            first = threading.Thread(target=compute)
            first.start()
            while first.is_alive():
                in_child(lambda: (compute(), os._exit(0)))
            os._exit(0)
        for _ in range(100):
            in_child(fork_during_first_use)
    """)


@pytest.mark.parametrize("function", ["eigvals", "svdvals"])
def test_exit_while_threads_are_in_lapack(function):
    for _ in range(4):
        run(f"""
            a = tr.Generator(1).standard_normal((700, 700))
            def keep_busy():
                while True:
                    tr.eval(tr.linalg.{function}(a))
            for _ in range(3):
                threading.Thread(target=keep_busy, daemon=True).start()
            threading.Event().wait(0.25)
        """)


@pytest.mark.parametrize(
    "call",
    ["tr.linalg.solve(a, a)", "tr.linalg.eigvals(a)", "(a * 1j) @ a", "tr.linalg.svdvals(a)"],
)
def test_openblas_takes_cached_memory_or_raises(call):
    run(f"""
        import resource
        a = tr.Generator(1).standard_normal((400, 400))
        wanted = np.array({call})
        tr.release_cached_memory()
        with open("/proc/self/statm") as file:
            mapped = int(file.read().split()[0]) * os.sysconf("SC_PAGESIZE")
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**29, -1))
        tr.set_thread_count(1)
        held = []
        try:
            while True:
                held.append(tr.ones(2**20) + len(held))
                tr.eval(held[-1])
        except MemoryError:
            del held[-3:]
        try:
            tr.eval({call})
            sys.exit("there was room")
        except MemoryError as error:
            assert "working memory" in str(error), error
        held.clear()
        assert tr.memory_stats("cpu")["bytes_cached"] > 2**28
        assert (np.asarray({call}) == wanted).all()
    """)


def test_a_child_has_the_cpu_and_is_refused_its_parents_gpu(device):
    run(f"""
        x = tr.arange(5, dtype="float32", device="{device}")
        tr.eval(x)
        pending = x + 1
        double = tr.capture(lambda x: x * 2)
        double(x), double(x)
        state, bump = x + 0, tr.capture(lambda x: x.__iadd__(1) is x and None)
        bump(state), bump(state)
        uses = (
            lambda: pending.tolist()[4] == 5,
            lambda: x.tolist()[4] == 4,
            lambda: float(double(x)[4]) == 8,
            lambda: bump(state) is None,
            lambda: float(x @ x) == 30,
            lambda: float(tr.ones(3, dtype="float32", device="{device}").sum()) == 3,
        )
        def check():
            for use in uses:
                try:
                    assert use() and "{device}" == "cpu"
                except tr.DeviceError as error:
                    assert "{device}" != "cpu" and "forked" in str(error) and "spawn" in str(error)
            assert str(x.device) == "cpu" or x.device not in tr.devices()
            tr.synchronize()
            tr.release_cached_memory()
            assert float(tr.ones(10**6).sum()) == 10**6
        in_child(check)
        assert all(use() for use in uses)
    """)


def test_a_million_iterations_keep_memory_and_compiles_flat(device):
    run(f"""
        def resident_bytes():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE")
        x = tr.zeros(64, dtype="int32", device="{device}")
        marks = []
        for step in range(1, 1_000_001):
            x = x + step % 7
            if step % 5000 == 0:
                assert int(x.max()) == step // 7 * 21 + sum(range(step % 7 + 1))
            if step % 200_000 == 0:
                in_use = tr.memory_stats(x.device)["bytes_in_use"]
                marks.append((tr.stats()["compiles"], in_use, resident_bytes()))
        assert marks[0][:2] == marks[-1][:2], marks
        assert marks[-1][2] - marks[0][2] < 4 * 2**20, marks
    """)
