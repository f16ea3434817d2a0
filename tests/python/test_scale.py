"""Arrays with more elements than 32 bits can number, and shapes that 64 bits cannot."""

import os

import numpy as np
import pytest
import trine as tr

from conftest import DEVICES

SIZE = 2**31 + 9
# WebGPU's own limits are lower, and tests/api/large tests those.
each_large_device = pytest.mark.parametrize(
    "name", [name for name in DEVICES if not name.startswith("webgpu")]
)


@each_large_device
def test_past_two_to_the_31(name):
    x = tr.zeros(SIZE, dtype="uint8", device=name)
    x[-1] = 7
    assert int(tr.argmax(x)) == 2147483656
    places = tr.asarray([5, 2**31 + 1], device=name)
    x[places] = tr.asarray([1, 2], dtype="uint8", device=name)
    assert x[places - 1 + 1].tolist() == [1, 2]
    assert int(tr.count_nonzero(x == 0)) == SIZE - 3
    assert int(tr.argmax(x[::-1] == 1)) == SIZE - 6
    assert tr.nonzero(x)[0].tolist() == [5, 2**31 + 1, SIZE - 1]
    x += 1
    tr.eval(x)
    assert x[-9:].tolist() == [1, 3, 1, 1, 1, 1, 1, 1, 8]
    assert int(tr.sum(x)) == SIZE + 10
    del x
    tr.release_cached_memory()


@each_large_device
def test_a_scan_past_two_to_the_31(name):
    if name == "cpu" and not os.environ.get("TRINE_TEST_HUGE"):
        pytest.skip("a scan that needs 17 GiB runs on the CPU only with TRINE_TEST_HUGE=1")
    totals = tr.cumulative_sum(tr.ones(SIZE, dtype="uint32", device=name), dtype="uint32")
    assert totals[-10:].tolist() == list(range(2**31, SIZE + 1))
    del totals
    tr.release_cached_memory()


HUGE = 2**62
OVERFLOWING = """zeros((2**32,2**32)) zeros(HUGE,dtype="complex128") arange(HUGE) eye(2**33)
    linspace(0,1,HUGE) broadcast_to(x,(HUGE,4)) tile(x,HUGE) tile(x,(2**31,2**31)) repeat(x,HUGE)
    repeat(x,tr.asarray([HUGE]*4)) reshape(x,(HUGE+1,4)) pad(x,HUGE) concat([long]*128)
    stack([long]*128) outer(long,long) add(long[:,None],long) matmul(long[:,None],long[None])
    meshgrid(long,long) diag(x,HUGE) fft.fft(x,n=HUGE) Generator(1).normal(size=(HUGE,4))
    take(tr.broadcast_to(x[:,None],(4,2**55)),tr.zeros(512,dtype="int32"),axis=0)
    histogram(x,bins=HUGE) sparse.eye_array(HUGE) sparse.coo_array((2**33,2**33)).toarray()
    kron(long,long)"""


@pytest.mark.parametrize("call", OVERFLOWING.split())
def test_a_size_that_overflows_is_refused(call):
    x = tr.ones(4)
    names = {"tr": tr, "np": np, "HUGE": HUGE, "x": x, "long": tr.broadcast_to(x[0], 2**57)}
    with pytest.raises((ValueError, MemoryError)):
        np.asarray(eval(f"tr.{call}", names))
