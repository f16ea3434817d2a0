"""DLPack with NumPy, and with torch and CuPy on a host that has them."""

import gc
import weakref

import numpy as np
import pytest
import trine as tr


def address(x: np.ndarray) -> int:
    return int(x.__array_interface__["data"][0])


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "complex128"])
def test_numpy_memory_is_shared_both_ways(dtype: str) -> None:
    source = np.arange(12).reshape(3, 4).astype(dtype)[::-1, 1::2]
    x = tr.from_dlpack(source)
    earlier = tr.asarray(x, copy=True)
    x[0] = 0
    assert not source[0].any()
    assert tr.all(earlier[0])
    first, second = np.from_dlpack(earlier), np.from_dlpack(earlier)
    assert address(first) == address(second)
    assert first.dtype == dtype
    np.testing.assert_array_equal(first[1:], source[1:])


def test_an_export_is_a_snapshot_unless_it_is_a_copy() -> None:
    x = tr.arange(3.0) + 1
    snapshot, copy = np.from_dlpack(x), np.from_dlpack(x, copy=True)
    assert not snapshot.flags.writeable
    copy[1] = -1
    x[0] = 9
    assert (snapshot.tolist(), copy.tolist(), x.tolist()) == ([1, 2, 3], [1, -1, 3], [9, 2, 3])


def test_the_producer_lives_as_long_as_it_is_needed() -> None:
    source = np.ones(4)
    source.flags.writeable = False
    alive = weakref.ref(source)
    x = tr.from_dlpack(source)
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 2
    total = x.sum()
    del source
    assert alive() is not None
    del x
    gc.collect()
    assert alive() is None
    assert total.item() == 4
    assert tr.from_dlpack(np.zeros((0, 2))).shape == (0, 2)


def test_any_device_reaches_numpy_as_a_copy(device: str) -> None:
    x = tr.arange(3, dtype=tr.float32)
    assert x.__dlpack_device__()[0].name == device.partition(":")[0]
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 1, 2]
    if device != "cpu":
        with pytest.raises(BufferError, match="only as a copy"):
            np.from_dlpack(x, device="cpu", copy=False)


@pytest.mark.skipif("cuda:0" not in map(str, tr.devices()), reason="there is no CUDA device")
def test_cuda_streams_are_ordered_with_torch_and_cupy() -> None:
    torch, cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
    n = 4096
    with torch.cuda.stream(torch.cuda.Stream()):
        for scale in (1.0, 2.0, 3.0):
            ones = torch.ones(n, n, device="cuda")
            made = (ones * scale) @ ones  # Still running when it is handed over.
            x = tr.from_dlpack(made[1:, 3:])
            assert torch.from_dlpack(x).data_ptr() == made[1:, 3:].data_ptr()
            back = torch.from_dlpack(x @ x.mT / (n * n * (n - 3)))
            assert torch.allclose(back, torch.full_like(back, scale * scale), rtol=1e-3)
    with cupy.cuda.Stream(non_blocking=True):
        made = cupy.ones((n, n), dtype="float32") @ cupy.ones((n, n), dtype="float32")
        x = tr.from_dlpack(made)
        assert cupy.from_dlpack(x).data.ptr == made.data.ptr
        assert bool((cupy.from_dlpack(x + 1) == n + 1).all())
        x[0] = 0
        assert float(made[0, 0]) == n


def test_torch_shares_bfloat16_on_the_cpu() -> None:
    torch = pytest.importorskip("torch")
    source = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3).T
    x = tr.from_dlpack(source)
    x += 1
    assert source.tolist() == [[1, 4], [2, 5], [3, 6]]
    assert torch.equal(torch.from_dlpack(x * 2), source * 2)
