"""grad and its kin, and leaves, as Python spells them."""

import copy
import dataclasses
import gc
import math
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trine as tr

from support import assert_same, cost_of


def leaf(values):
    return tr.asarray(values, tr.float32).requires_grad_()


def floats(values):
    return np.asarray(values, np.float32)


@dataclasses.dataclass(frozen=True)
class Layer:
    weight: tr.Array
    activation: object
    name: str = "first"


def test_gradients_have_the_structure_of_the_arguments(device):
    def loss(parameters, x, *, power):
        layer = parameters["layer"]
        y = layer.activation(layer.weight * x) + parameters["offsets"][0]
        return tr.sum(y**power), {"y": y, "note": 3}

    layer = Layer(tr.asarray([1.0, -1.0]), tr.relu)
    parameters = {"layer": layer, "offsets": [1.0, None]}
    both = tr.value_and_grad(loss, (1, 0), has_aux=True)
    (value, aux), (of_x, of_parameters) = both(parameters, tr.asarray(2.0), power=2)
    assert_same([value, aux["y"], of_x], [10.0, [3.0, 1.0], 6.0])
    assert aux["note"] == 3
    assert_same(of_parameters["layer"].weight, [12.0, 0.0])
    assert of_parameters["layer"].activation is tr.relu and of_parameters["offsets"][1] is None
    assert_same(of_parameters["offsets"][0], 8.0)
    assert tr.grad(loss, -1, has_aux=True)(parameters, 2.0, power=1)[1]["note"] == 3


def test_pullbacks_and_tangents(device):
    def both(a, b):
        return {"product": a * b, "sum": a + b}

    value, pullback = tr.vjp(both, 2.0, 5.0)
    assert_same(value["product"], 10.0)
    assert_same(pullback({"sum": 1, "product": 10}), [51.0, 21.0])
    assert_same(pullback({"sum": None, "product": 1}), [5.0, 2.0])
    assert_same(tr.jvp(both, (2.0, 5.0), (1.0, 10.0))[1]["product"], 25.0)
    assert_same(tr.jvp(tr.square, tr.asarray([1.0, 2.0]), [1, 1]), [[1.0, 4.0], [2.0, 4.0]])


def test_jacobians_and_hessians(device):
    def function(p):
        return tr.sum(p["a"] ** 3) * p["b"]

    p = {"a": tr.asarray([1.0, 2.0]), "b": 2.0}
    for jacobian in (tr.jacfwd, tr.jacrev):
        blocks = jacobian(lambda a, b: [a * b, b], (0, 1))(p["a"], p["b"])
        assert_same(blocks, [(2 * np.eye(2), [1.0, 2.0]), ([0.0, 0.0], 1.0)])
    blocks = tr.hessian(function)(p)
    assert_same([blocks["a"]["a"], blocks["b"]["a"]], [np.diag([12.0, 24.0]), [3.0, 12.0]])
    assert_same(tr.hvp(function, p, {"a": [1, 0], "b": 1})["a"], [15.0, 12.0])
    assert_same(tr.grad(tr.grad(tr.grad(tr.sin)))(1.0), -math.cos(1), 4)


def test_bad_calls():
    for error, text, call in [
        (TypeError, "not for int64", lambda: tr.grad(tr.sin)(1)),
        (TypeError, r"argument 0\['n'\] is", lambda: tr.grad(tr.sin)({"w": 1.0, "n": 2})),
        (TypeError, r"none in \(function\)", lambda: tr.grad(lambda f: f(1.0))(leaf)),
        (TypeError, "argnums is 1", lambda: tr.grad(tr.sin, 1)(1.0)),
        (ValueError, "twice", lambda: tr.grad(tr.add, (0, -2))(1.0, 2.0)),
        (TypeError, "one number", lambda: tr.grad(lambda x: (x, x))(1.0)),
        (TypeError, "one number", lambda: tr.grad(lambda x: None)(1.0)),
        (ValueError, r"shape \(2,\)", lambda: tr.grad(tr.sin)(tr.ones(2))),
        (TypeError, "a pair", lambda: tr.grad(tr.sin, has_aux=True)(1.0)),
        (TypeError, "expected a function", lambda: tr.grad(3)),
        (ValueError, "entries", lambda: tr.jvp(tr.add, (1.0, 2.0), (1.0,))),
        (ZeroDivisionError, "zero", lambda: tr.grad(lambda x: 1 / 0)(1.0)),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.parametrize(
    "cut",
    [
        math.sin,
        lambda x: abs(complex(x)),
        lambda x: np.asarray(x),
        lambda x: np.from_dlpack(x),
        lambda x: np.heaviside(x, x),
        lambda x: tr.leaky_relu(-1.0, x),
        lambda x: tr.arange(x, 3).sum(),
        lambda x: tr.pad(tr.ones(1), 1, constant_values=x).sum(),
        tr.custom.elementwise(lambda x: x * x),
    ],
)
def test_a_gradient_is_never_cut_silently(cut):
    with pytest.raises(tr.GradientError):
        tr.grad(lambda x: x + cut(x))(1.0)


def test_constants_on_purpose():
    def function(x):
        with tr.no_grad():
            constant = np.asarray(x * 2)
        return x * x.detach() * x.item() * constant

    assert_same(tr.grad(function)(3.0), 54.0)


def test_a_users_derivative(device):
    opaque = tr.custom.elementwise(lambda x: x * x * x)

    @tr.custom_vjp
    def cube(x, scale=1):
        return opaque(x) * scale

    with pytest.raises(tr.GradientError, match="defvjp"):
        tr.grad(cube)(2.0)
    cube.defvjp(
        lambda x, scale: (cube(x, scale), {"square": x * x, "scale": scale}),
        lambda kept, g: (3 * kept["square"] * kept["scale"] * g, None),
    )
    assert_same(tr.value_and_grad(cube)(2.0, scale=2), [16.0, 24.0])
    assert_same(tr.jvp(cube, 2.0, 1.0)[1], 12.0)
    assert_same([tr.grad(tr.grad(cube))(2.0), tr.hessian(cube)(2.0)], [12.0, 12.0])
    assert_same(tr.grad(tr.checkpoint(lambda x: cube(x + 1) * x))(1.0), 20.0)


def test_training_by_backward(device):
    target = tr.asarray(floats([[1, 2], [3, 4]]))
    weight = tr.zeros(4, dtype=tr.float32).reshape(2, 2)
    weight.requires_grad = True
    turned = weight.T
    assert weight.grad is None and weight.base is None and not tr.is_leaf(turned)
    for step in range(4):
        loss = tr.sum((turned - target.T) ** 2)
        loss.backward()
        assert float(loss) == 30 / 4**step
        if step % 2:
            weight -= 0.25 * weight.grad
        else:
            with tr.no_grad():
                weight[...] = weight - 0.25 * weight.grad
                assert not (turned * 2).requires_grad
        weight.grad = None
    assert_same(weight.detach(), floats([[1, 2], [3, 4]]) * np.float32(15 / 16))


def test_a_number_can_be_a_leaf():
    p = tr.sum(tr.ones(2)).requires_grad_()
    for _ in range(2):
        (p * p).backward()
        p -= 0.25 * p.grad
        p.grad = None
    assert p.item() == 0.5 and tr.is_leaf(p)


def test_copies_of_a_leaf():
    x = leaf([1, 2])
    twin, branch = copy.deepcopy(x), x.copy()
    branch *= 3
    tr.sum(twin * 5 + branch).backward()
    assert_same([x.grad, twin.grad, x.detach()], floats([[3, 3], [5, 5], [1, 2]]))
    with pytest.raises(tr.GradientError, match="only a leaf"):
        _ = branch.grad
    with pytest.raises(ValueError, match="read-only"):
        x.grad[0] = 0
    x.grad = x.grad / 3
    assert_same(x.grad, floats([1, 1]))
    x.requires_grad = False
    assert x.grad is None and not (x * 2).requires_grad


def test_a_leaf_keeps_its_memory_to_itself():
    source = np.ones(2)
    x = tr.from_dlpack(source).requires_grad_()
    source[0] = 7
    assert_same(x.detach(), [1.0, 1.0])
    with tr.no_grad(), pytest.raises(tr.GradientError, match="detach"):
        np.from_dlpack(x)
    assert tr.is_leaf(x)


def test_options_of_backward():
    x = leaf([1, 2])
    y = x**3
    y.backward([1, 0], retain_graph=True)
    y.backward([0, 1], create_graph=True)
    slope, x.grad = x.grad, None
    assert_same(slope.detach(), floats([3, 12]))
    slope.sum().backward()
    assert_same(x.grad, floats([0, 12]))
    with pytest.raises(tr.GradientError, match="retain_graph"):
        y.backward([1, 1])


def test_hooks():
    def halve(gradient):
        gradient /= 2

    x = leaf([1, 2])
    seen = []
    halving = tr.add_gradient_hook(x, halve)
    tr.add_gradient_hook(x, lambda gradient: seen.append(gradient.tolist()) or gradient + 10)
    (x * x).sum().backward()
    halving.remove()
    x.sum().backward()
    assert seen == [[1, 2], [1, 1]]
    assert_same(x.grad, floats([22, 23]))
    hook = weakref.ref(halve)
    del x, halve
    gc.collect()
    assert hook() is None


def test_inside_and_around_capture(device):
    @tr.capture
    def step(layer, x):
        gradient = tr.grad(lambda layer: tr.sum(layer.activation(layer.weight - x)))(layer)
        layer.weight[...] -= 0.25 * gradient.weight

    layer = Layer(tr.zeros(2), tr.square)
    for _ in range(3):
        step(layer, tr.asarray([8.0, 16.0]))
    assert_same(layer.weight, [7.0, 14.0])
    assert step.recording_count == 1

    square = tr.capture(lambda x: tr.sum(x * x))
    x = leaf([1, 2])
    with tr.no_grad():
        assert not square(x).requires_grad and not square(x).requires_grad
    square(x).backward()
    assert_same([x.grad, tr.grad(square)(x.detach())], floats([[2, 4], [2, 4]]))
    with pytest.raises(tr.GradientError, match="closes over"):
        tr.capture(lambda y: x * y)(x.detach())


def test_a_view_that_is_read_under_no_grad_keeps_its_gradient():
    def function(x):
        h = x * 2
        front = h[:2]
        h[2] = 5
        with tr.no_grad():
            assert front.max() == 2
            h[0] = 0
        return front.sum()

    assert_same(tr.grad(function)(tr.ones(3)), [2.0, 2.0, 0.0])


@pytest.mark.parametrize("wrap", [lambda f: f, tr.checkpoint])
def test_time_stepping_does_not_keep_each_state_of_the_history(wrap):
    def history(rate):
        y = tr.zeros((200, 64))
        y[0] = 1
        for i in range(1, 200):
            y[i] = tr.sin(y[i - 1]) * rate
        return y[-1].sum()

    for derivative in (tr.grad(wrap(history)), tr.hessian(wrap(history))):
        before = tr.memory_stats("cpu")["bytes_in_use"]
        tr.reset_peak_memory("cpu")
        assert derivative(1.5) != 0
        assert tr.memory_stats("cpu")["peak_bytes_in_use"] - before < 16 * 200 * 64 * 8


def test_an_empty_selection_has_a_zero_gradient():
    for select in (
        lambda w: w[w > 9],
        lambda w: w[:0],
        lambda w: tr.sort(w[:0]),
        lambda w: w[:0] @ tr.ones((0, 2)),
        lambda w: tr.broadcast_to(w, (0, 2)),
        lambda w: tr.repeat(w, 0),
        lambda w: tr.std(w * 0),
    ):
        w = leaf([1, 2])
        tr.sum(select(w) ** 2).backward()
        assert_same(w.grad, floats([0, 0]))


def test_a_result_that_an_operand_has_no_say_in_has_a_zero_gradient():
    for constant in (
        lambda w: tr.polynomial.polyval(w, [2.0]),
        lambda w: tr.polynomial.polyfromroots(w[:0]),
        lambda w: tr.linalg.matrix_power(w, 0),
        lambda w: tr.linalg.vector_norm(w, ord=0),
        lambda w: tr.sparse.kron(tr.sparse.csr_array(w), tr.sparse.csr_array((2, 2))).toarray(),
    ):
        w = leaf([[1, 2], [3, 4]])
        assert_same(constant(w).detach(), np.asarray(constant(w.detach())))
        tr.sum(constant(w)).backward()
        assert w.grad is None or not tr.any(w.grad)


def test_a_users_derivative_in_numpy():
    random = np.random.default_rng(0)

    def forward(x):
        factor = random.random() * np.asarray(x)
        return (3, factor * np.asarray(x)), factor

    noisy = tr.custom_vjp(lambda x: forward(x)[0])
    noisy.defvjp(forward, lambda factor, g: (2 * factor * g[1].item(),))
    value, slope = tr.value_and_grad(tr.checkpoint(lambda x: noisy(x + 0)[1] ** 2))(1.0)
    assert_same(slope, 4 * value.item(), 4)
    with pytest.raises(tr.GradientError):
        tr.hessian(lambda x: noisy(x)[1])(1.0)


def test_mistakes_with_leaves_are_refused():
    w = leaf([1, 2])
    w.sum().backward()
    with pytest.raises(tr.GradientError, match="gradients turned off"):
        w -= tr.grad(lambda x: tr.sum(x * x))(w)
    assert tr.is_leaf(w)
    with tr.no_grad():
        for step in (lambda x: x - w.grad, lambda x: x - x.grad):
            with pytest.raises(tr.CaptureError, match="pass th"):
                tr.capture(step)(w)
    with pytest.raises(TypeError, match="yields"):
        tr.no_grad()(lambda: (yield))
    assert not tr.no_grad()(tr.exp)(w).requires_grad


def test_a_daemon_thread_may_be_inside_grad_at_exit():
    program = """
import threading, time, trine as tr
def forever():
    while True:
        tr.grad(lambda x: tr.sum(x * x * sum(range(300))))(tr.ones(9))
for _ in range(3):
    threading.Thread(target=forever, daemon=True).start()
time.sleep(0.05)
"""
    for _ in range(4):
        subprocess.run([sys.executable, "-c", program], check=True)


def test_a_long_loop_keeps_no_tape():
    p = leaf(np.ones(1000))

    def train(steps):
        for _ in range(steps):
            nonlocal p
            tr.sum(tr.exp(p) @ p).backward()
            p -= 1e-3 * p.grad
            p.grad = None
        tr.eval(p)
        return tr.memory_stats("cpu")["bytes_in_use"]

    assert train(10) == train(300)
    assert cost_of(lambda: train(20))["compiles"] == 0


def test_no_grad_is_for_one_thread():
    x = leaf(2)
    with ThreadPoolExecutor(4) as pool, tr.no_grad():
        assert pool.submit(lambda: (x * x).requires_grad).result()
        assert list(pool.map(lambda t: float(tr.grad(tr.square)(t)), [1.0, 2.0])) == [2, 4]
        assert not (x * x).requires_grad
