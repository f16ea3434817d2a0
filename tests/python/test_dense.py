"""The dense layer, attention, and the other matrix products, against NumPy."""

from typing import Any

import numpy as np
import pytest
import trine as tr

from support import assert_same

pytestmark = pytest.mark.usefixtures("device")


def normal(*shape: int) -> Any:
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def test_linear() -> None:
    x, weight, bias, residual = normal(2, 3, 5), normal(4, 5), normal(4), normal(2, 3, 4)
    assert_same(tr.nn.linear(x, weight), x @ weight.T, 8)
    assert_same(
        tr.nn.linear(tr.asarray(x), weight, bias, activation="tanh", residual=residual),
        np.tanh(x @ weight.T + bias) + residual,
        8,
    )
    with pytest.raises(ValueError, match="activation"):
        tr.nn.linear(x, weight, activation="swish")  # type: ignore[arg-type]


def test_attention() -> None:
    attend = tr.nn.scaled_dot_product_attention
    query, key, value, mask = normal(4, 3, 5), normal(2, 6, 5), normal(2, 6, 2), normal(3, 6)
    weights = np.tril(np.exp(query @ key.repeat(2, 0).mT / 2 + mask))
    want = weights / weights.sum(-1, keepdims=True) @ value.repeat(2, 0)
    assert_same(attend(query, key, value, mask, 0.0, True, 0.5, True), want, 16)
    first, second = (
        attend(key, key, value, dropout_p=0.5, generator=tr.Generator(1)) for _ in range(2)
    )
    assert tr.array_equal(first, second)
    assert not tr.array_equal(first, attend(key, key, value, dropout_p=0.5))


def test_quantised_products() -> None:
    a = np.clip(normal(5, 7) * 60, -128, 127).astype(np.int8)
    assert_same(tr.int8_matmul(a, a.T), a.astype(np.int32) @ a.T)
    small = (a // 16).astype(np.float32)
    floats = tr.asarray(small).astype(tr.float8_e4m3)
    scales = normal(5, 1)
    assert_same(tr.scaled_matmul(floats, floats.T, scales, 0.5), small @ small.T * scales / 2, 2)
    assert tr.scaled_matmul(floats, floats.T, 1, 1, tr.bfloat16).dtype is tr.bfloat16


def test_semirings() -> None:
    a, b = normal(5, 3), normal(3, 6)
    plus, least, most = (function(a[..., None], b) for function in (np.add, np.minimum, np.maximum))
    assert_same(tr.semiring_matmul(a, b, "min_plus"), plus.min(1))
    assert_same(tr.semiring_matmul(a, b, "max_plus"), plus.max(1))
    assert_same(tr.semiring_matmul(a, b, "max_min"), least.max(1))
    assert_same(tr.semiring_matmul(a, b, "min_max"), most.min(1))
    assert_same(tr.semiring_matmul(a, b, "plus_max"), most.sum(1), 4)
    assert_same(tr.semiring_matmul(a > 0, b > 0, "or_and"), (least > 0).any(1))
