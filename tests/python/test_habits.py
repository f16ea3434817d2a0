"""What NumPy's users write without thinking: each line must do the same in both."""

import pickle
import weakref
from typing import Any

import numpy as np
import pytest
import trine as tr

from support import assert_same, cost_of, counting

SCALARS = """
s = a.sum(); t = s; s += 1; [s, t]
s = a[1]; t = s; s *= a; [s, t]
s = i.max(); s /= 4; s * a[1]
s = a @ a; t = s; s -= 1; t
s = xp.zeros((), "f4"); t = s; s += 1; t
s = xp.asarray(a.max()); t = s; s += 1; t
i[1] += 1.5; i
{1: a, 2: m}[i[2]]
m[i[1]][0] = -1; m
row = m[xp.argmax(a[:2]), 1:]; row += 10; m
row = m[xp.asarray(1)]; row += 10; m
m[i[1]] *= 2; m
m[i[1], i]
"""
EDGES = """
[f(a[3], axis=-1) for f in (xp.sum, xp.max, xp.argmin, xp.all, xp.nanmean, xp.count_nonzero)]
[xp.squeeze(a[3], 0), xp.take(a[3], [0], 0), xp.take(a[3], [7], 0, mode="clip")]
[xp.round(a > 1), xp.angle(a > 1), xp.rint(xp.astype(i, "int8")), xp.round(i * 15, -1)]
xp.diff(xp.astype(i, "uint8"), append=0)
[i < 2**70, i == 2**64, i > -(2**63) - 1, a < 2**70]
xp.bincount([])
xp.pow(i, i - 1, out=i * 0, where=i > 0)
xp.reshape(a, np.array([2, 3]), order="F")
xp.add(a, 1, out=(a,), where=a > 2); a
[m[xp.zeros(shape, bool)] for shape in (0, (0, 3), (2, 0))] + [m[:, xp.zeros(0, bool)]]
none = xp.zeros(0, bool); m[none] = 1; m[:, none] = m[:, none]; m
[m.T.ravel("K"), m.T.flatten("A"), m.T.reshape(2, 3, order="A"), m[:, ::-1].ravel("K")]
[xp.less(a, 3, dtype=bool), xp.abs(a * (3 + 4j), dtype="f4"), xp.pow(i + 1, -1, dtype="f4")]
[xp.zeros(1, name) for name in ("<f4", "f", "half", "intc", "|b1", "B", a.dtype.type)]
xp.zeros(1, xp.result_type("i1", "u1", "f2"))
xp.asarray([getattr(x.flags, f"{k}_contiguous") for x in (m, m.T, m[:1], m[:, 1]) for k in "cf"])
xp.asarray([xp.finfo(name).precision for name in ("f2", "f4", "f8")])
"""
MIXED = """
n = np.ones(6, "f4"); alias = n; n += a; xp.asarray(alias)
[np.exp(a), np.float32(2) * a, np.ones((3, 2), "f4") @ m]
np.add(a, 1, out=a, where=a > 2); a
np.add.at(a, i // 2, 1); a
np.fmax(a, 2, out=a); a
xp.asarray(np.maximum.accumulate(a[::-1]))
"""


def outcome(line: str, xp: Any) -> Any:
    a = xp.arange(6, dtype="f4")
    names = {"xp": xp, "np": np, "a": a, "m": a.reshape(2, 3) * 1, "i": xp.arange(3, dtype="i4")}
    steps, _, result = line.rpartition("; ")
    exec(steps, names)
    return eval(result, names)


@pytest.mark.parametrize("line", SCALARS.strip().splitlines())
def test_scalars(line: str, device: str) -> None:
    assert_same(outcome(line, tr), outcome(line, np))


@pytest.mark.parametrize("line", EDGES.strip().splitlines() + MIXED.strip().splitlines())
def test_edges_and_ufuncs(line: str) -> None:
    assert_same(outcome(line, tr), outcome(line, np), tolerance=4)


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (TypeError, "xp.add(a, 1, dtype='i4')"),
        (TypeError, "xp.add(i, 0.5, dtype='i4')"),
        (TypeError, "xp.sqrt(i, dtype='i4')"),
        (TypeError, "xp.concatenate([a, a], dtype='i4')"),
        (TypeError, "xp.zeros((True, 2))"),
        (TypeError, "hash(xp.zeros(()))"),
        (TypeError, "xp.sum(m, 0, axis=0)"),
        (TypeError, "xp.reshape(m)"),
        (IndexError, "m[xp.zeros((0, 2), bool)]"),
        (TypeError, "xp.add(a, 1, out=[0], where=a > 2)"),
        (ValueError, "xp.mean(a[0], axis=0)"),
        (ValueError, "a.flags.writeable = False; a[1:].fill(0)"),
        (AttributeError, "a.dtype.name = 'x'; a"),
    ],
)
def test_both_refuse(error: type[Exception], line: str) -> None:
    for xp in (np, tr):
        with pytest.raises(error):
            outcome(line, xp)


def test_picking_one_element_by_a_scalar_does_not_wait(device: str) -> None:
    a = counting(5)
    position = tr.argmax(a)
    assert cost_of(lambda: a[position])["host_transfers"] == 0


def test_functions_and_arrays_are_ordinary_objects() -> None:
    assert pickle.loads(pickle.dumps((tr.sum, tr.exp, tr.int8))) == (tr.sum, tr.exp, tr.int8)
    x = tr.ones(2)
    alive = weakref.ref(x)
    assert alive() is x
    del x
    assert alive() is None
