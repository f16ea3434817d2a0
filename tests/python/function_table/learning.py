"""Rows for derivatives and neural networks. The references are PyTorch's documented formulas."""

import numpy as np
import trine as tr
from numpy.lib.stride_tricks import sliding_window_view

from .rows import CUBE, POSITIVE, SIDE, X, Y, pattern, row, scipy


def energy(x):
    """Its gradient is 2 x, for complex x too."""
    return tr.sum(tr.real(x * tr.conj(x)))


def by_backward(x):
    x.requires_grad = True
    tr.backward(energy(x))
    return x.grad


def with_own_rule(x):
    function = tr.custom_vjp(lambda x: x + x)
    function.defvjp(lambda x: (x + x, x), lambda kept, cotangent: (cotangent * kept,))
    return tr.vjp(function, x)[1](x)


def doubled(x):
    return 2 * x


def doubled_diagonal(x):
    return np.diag(2 * x)


DERIVATIVES = [
    row("grad", X, by=tr.grad(energy), like=doubled),
    row("value_and_grad", X, by=tr.value_and_grad(energy),
        like=lambda x: (np.sum(abs(x) ** 2), 2 * x)),
    row("backward", X, by=by_backward, like=doubled),
    row("checkpoint", X, by=tr.grad(tr.checkpoint(energy)), like=doubled),
    row("detach", X, by=tr.grad(lambda x: energy(x) + energy(tr.detach(x))), like=doubled),
    row("vjp", X, Y, by=lambda x, v: tr.vjp(tr.square, x)[1](v),
        like=lambda x, v: 2 * x.conj() * v),
    row("jvp", X, Y, by=lambda x, v: tr.jvp(tr.square, (x,), (v,)),
        like=lambda x, v: (x * x, 2 * x * v)),
    row("jacfwd", SIDE, by=tr.jacfwd(tr.square), like=doubled_diagonal),
    row("jacrev", SIDE, by=tr.jacrev(tr.square), like=doubled_diagonal),
    row("hessian", SIDE, by=tr.hessian(energy), like=lambda x: 2 * np.eye(len(x))),
    row("hvp", X, Y, by=lambda x, v: tr.hvp(energy, x, v), like=lambda x, v: 2 * v),
    row("custom_vjp", X, by=with_own_rule, like=np.square),
]  # fmt: skip

softmax = scipy("special.softmax")
log_softmax = scipy("special.log_softmax")


def dropped(x):
    """The same seed drops the same elements of x and of ones, which become 0 or 2."""
    return x, *(tr.nn.dropout(y, generator=tr.Generator(1)) for y in (x, tr.ones_like(x)))


def what_dropout_did(x, y, mask):
    return y - mask * x, np.isin(mask, [0, 2]).all(), np.unique(mask).size


def standardised(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def convolved(x, weight, stride, padding):
    axes = tuple(range(2, x.ndim))
    padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * len(axes))
    windows = sliding_window_view(padded, weight.shape[2:], axes)
    windows = windows[:, :, *[slice(None, None, stride)] * len(axes)]
    return np.einsum("ncik,fck->nfi" if len(axes) == 1 else "ncijkl,fckl->nfij", windows, weight)


def spread_out(x, weight):
    flipped = np.flip(weight.swapaxes(0, 1), tuple(range(2, x.ndim)))
    return convolved(x, flipped, 1, weight.shape[-1] - 1)


def pool_row(name, dimensions, reduce):
    def reference(x, size):
        axes = tuple(range(-dimensions, 0))
        windows = sliding_window_view(x, (size,) * dimensions, axes)
        return reduce(windows[:, :, *[slice(None, None, size)] * dimensions], axes)

    return row(f"nn.{name}{dimensions}d", (CUBE, IMAGES)[dimensions - 1], 2, like=reference)


IMAGES = pattern(2, 3, 4, 4)
CLASSES = np.array([2, 0, 3], np.int32)
NETWORKS = [
    row("nn.softmax", X, like=lambda x: softmax(x, -1)),
    row("nn.log_softmax", X, like=lambda x: log_softmax(x, -1)),
    row("nn.swiglu", X, Y, like=lambda gate, value: gate / (1 + np.exp(-gate)) * value),
    row("nn.dropout", POSITIVE, by=dropped, then=what_dropout_did,
        like=lambda x: (0 * x, True, min(x.size, 2))),
    row("nn.cross_entropy", X, CLASSES,
        like=lambda x, target: -log_softmax(x, 1)[np.arange(len(x)), target].mean()),
    row("nn.scaled_dot_product_attention", X, Y, POSITIVE,
        like=lambda q, k, v: softmax(q @ k.mT / 2, -1) @ v),
    row("nn.linear", X, Y, SIDE[:3], like=lambda x, weight, bias: x @ weight.T + bias),
    row("nn.linear", X, Y, activation="relu", residual=SIDE[:3], note="activation, residual",
        like=lambda x, weight, activation, residual: (y := x @ weight.T) * (y > 0) + residual),
    row("nn.rms_norm", X, 4, eps=1e-5,
        like=lambda x, _, eps: x / np.sqrt(np.mean(x * x, -1, keepdims=True) + eps)),
    row("nn.layer_norm", X, 4, like=lambda x, _: standardised(x, -1)),
    row("nn.group_norm", CUBE, 1, like=lambda x, _: standardised(x, (1, 2))),
    row("nn.batch_norm", CUBE, None, None, training=True,
        like=lambda x, *_, training: standardised(x, (0, 2))),
    row("nn.instance_norm", CUBE, like=lambda x: standardised(x, 2)),
    row("nn.conv1d", CUBE, pattern(2, 3, 2, shift=4), stride=2, padding=1, like=convolved),
    row("nn.conv2d", IMAGES, pattern(2, 3, 2, 2, shift=4), stride=2, padding=1, like=convolved),
    row("nn.conv_transpose1d", CUBE, pattern(3, 2, 2, shift=4), like=spread_out),
    row("nn.conv_transpose2d", IMAGES, pattern(3, 2, 2, 2, shift=4), like=spread_out),
    *(pool_row("max_pool", dimensions, np.max) for dimensions in (1, 2)),
    *(pool_row("avg_pool", dimensions, np.mean) for dimensions in (1, 2)),
]  # fmt: skip
