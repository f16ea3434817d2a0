"""trine.nn against NumPy. The C++ tests have the sizes, the edges and the derivatives."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import trine as tr
from numpy.lib.stride_tricks import sliding_window_view
from trine import nn

from support import assert_same, host

ROOT = Path(__file__).parents[2]


def noise(*shape: int) -> Any:
    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)


def standardized(x: Any, axis: Any, eps: float = 1e-5) -> Any:
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + eps)


def test_activations_and_losses(device: str) -> None:
    x = noise(4, 5)
    logs = x - np.log(np.exp(x).sum(1, keepdims=True))
    assert_same(nn.softmax(x), np.exp(logs), 8)
    assert_same(nn.log_softmax(x.T, dim=0), logs.T, 8)
    assert_same(nn.swiglu(x, x[0]), x / (1 + np.exp(-x)) * x[0], 8)
    weight, classes = np.abs(x[0]), np.array([4, 0, 1, 2])
    losses = -0.9 * (logs * weight)[range(4), classes] - 0.1 * (logs * weight).mean(1)
    losses[classes == 1] = 0
    options: Any = {"ignore_index": 1, "reduction": "none", "label_smoothing": 0.1}
    assert_same(nn.cross_entropy(x, classes, weight, **options), losses, 16)
    with pytest.raises(ValueError, match="reduction"):
        nn.cross_entropy(x, classes, reduction="all")


def test_dropout_draws_anew_in_each_replay(device: str) -> None:
    x, twin = tr.ones(200, dtype="float32"), tr.Generator(3)
    seeded, generator = tr.capture(nn.dropout), tr.Generator(3)
    for _ in range(2):
        kept = host(twin.random(200, "float32")) >= 0.75
        assert_same(seeded(x, 0.75, generator=generator), 4 * kept.astype("float32"))
    unseeded = tr.capture(nn.dropout)
    assert len({host(unseeded(x)).tobytes() for _ in range(3)}) == 3
    assert_same(nn.dropout(x, training=False), host(x))
    with pytest.raises(TypeError, match="Generator"):
        nn.dropout(x, generator=3)  # type: ignore[arg-type]


def test_norms(device: str) -> None:
    x, weight = noise(3, 4, 5), noise(5)
    assert_same(nn.layer_norm(x, 5, weight, -weight), standardized(x, 2) * weight - weight, 16)
    assert_same(nn.rms_norm(x, (5,), eps=1), x / np.sqrt((x * x).mean(2, keepdims=True) + 1), 16)
    assert_same(nn.group_norm(x, 1, eps=0.5), standardized(x, (1, 2), 0.5), 16)
    assert_same(nn.instance_norm(x), standardized(x, 2), 16)


def test_batch_norm_updates_its_statistics_in_place(device: str) -> None:
    x = noise(3, 4, 5)
    mean, var = tr.zeros(4, dtype="float32"), tr.zeros(4, dtype="float32")
    train = tr.capture(lambda *arrays: nn.batch_norm(*arrays, training=True, momentum=0.5))
    for _ in range(2):
        assert_same(train(tr.asarray(x), mean, var), standardized(x, (0, 2)), 16)
    assert_same([mean, var], [0.75 * x.mean((0, 2)), 0.75 * x.var((0, 2), ddof=1)], 16)
    wanted = (x - host(mean)[:, None]) / np.sqrt(host(var)[:, None] + 1e-5)
    assert_same(nn.batch_norm(x, mean, var), wanted, 16)
    with pytest.raises(TypeError, match="trine arrays"):
        nn.batch_norm(x, np.zeros(4, "float32"), var, training=True)


def test_convolutions(device: str) -> None:
    x, weight, bias = noise(2, 4, 7, 8), noise(6, 2, 3, 2), noise(6)
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (0, 0)])
    windows = sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, :, :, ::2]
    grouped = windows.reshape(2, 2, 2, 4, 6, 3, 2), weight.reshape(2, 3, 2, 3, 2)
    y = np.einsum("ngcyxij,gfcij->ngfyx", *grouped).reshape(2, 6, 4, 6)
    assert_same(nn.conv2d(x, weight, bias, (2, 1), (1, 0), (1, 2), 2), y + bias[:, None, None], 16)
    spread = nn.conv_transpose2d(y, weight, None, (2, 1), (1, 0), 0, 2, (1, 2))
    assert np.vdot(host(spread), x) == pytest.approx(np.vdot(y, y), rel=1e-5)

    line, taps = x[0, 0, :1], noise(1, 1, 3)
    same = np.correlate(line[0], taps[0, 0], "same")
    assert_same(nn.conv1d(line, taps, padding="same"), same[None], 16)
    assert_same(nn.conv_transpose1d(line, taps), np.convolve(line[0], taps[0, 0])[None], 16)
    with pytest.raises(ValueError, match="'full'"):
        nn.conv1d(line, taps, padding="full")


def test_pools(device: str) -> None:
    x = noise(2, 6, 8)
    windows = sliding_window_view(x, (2, 3), (1, 2))[:, ::2, ::3]
    assert_same(nn.max_pool2d(x, (2, 3)), windows.max((3, 4)))
    assert_same(nn.avg_pool2d(x, (2, 3), divisor_override=1), windows.sum((3, 4)), 8)
    pairs = x.reshape(2, 6, 4, 2)
    wanted = pairs.max(3), pairs.argmax(3) + np.arange(0, 8, 2)
    assert_same(nn.max_pool1d(x, 2, return_indices=True), wanted)
    assert_same(nn.avg_pool1d(x, 2, stride=1), (x[..., 1:] + x[..., :-1]) / 2, 8)


@pytest.mark.skipif(not (ROOT / "include").is_dir(), reason="the headers are not beside the tests")
def test_every_cpp_function_is_bound_and_documented() -> None:
    text = "".join(path.read_text() for path in ROOT.glob("include/trine/nn/*.hpp"))
    functions = set(re.findall(r"^TRINE_API [^(;]*?(\w+?)(?:_with_indices)?\(", text, re.MULTILINE))
    functions |= set(re.findall(r"^using trine::([a-z_]+);", text, re.MULTILINE))
    assert functions == set(nn.__all__)
    assert all(getattr(nn, name).__doc__ for name in nn.__all__)


def test_running_statistics_are_never_left_behind():
    x = tr.asarray([[1.0], [3.0]])
    state = {"mean": tr.zeros(1), "var": tr.ones(1)}

    def loss(state):
        return tr.nn.batch_norm(x, state["mean"], state["var"], training=True).sum()

    with pytest.raises(tr.GradientError, match="batch_norm: running_mean is being differentiated"):
        tr.grad(loss)(state)
    with pytest.raises(tr.CaptureError, match="closes over"):
        tr.capture(lambda: loss(state))()
    assert state["mean"] == 0


def test_a_bias_suits_its_layer():
    x = tr.ones((1, 2, 2), dtype=tr.bfloat16)
    assert tr.nn.linear(x, x[0], tr.ones(2)).dtype is tr.bfloat16
    assert tr.nn.conv1d(x, x, tr.ones(1)).dtype is tr.bfloat16
