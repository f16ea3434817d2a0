"""Each routine replaced by NumPy's or SciPy's, and a back end from a C++ library."""

import re
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import trine as tr
from trine import _core
from trine import extension as ext

from support import assert_same, counting, host

ROOT = Path(__file__).parents[2]
BUILD = Path(_core.__file__).parents[2]
LIBRARY = BUILD / "examples" / "libhost_backend.so"
NOISE = np.random.default_rng(0).standard_normal((2, 5, 4)).astype("float32")
needs_example = pytest.mark.skipif(
    not LIBRARY.exists(), reason="the example host_backend was not built beside the package"
)


def sort(call: ext.Sort) -> Any:
    x = host(call.x)
    order = np.argsort(-x if call.descending else x, stable=True)
    values = np.take_along_axis(x, order, -1)
    return values if call.wants_values else None, order if call.wants_indices else None


def top(call: ext.TopK) -> Any:
    x = host(call.x)
    order = np.argsort(-x if call.largest else x)[:, : call.k]
    return np.take_along_axis(x, order, -1), order


def transform(call: ext.Fft) -> Any:
    x, axes = host(call.x), call.axes
    if not call.inverse:
        return call.scale * (np.fft.rfftn if call.real_length else np.fft.fftn)(x, axes=axes)
    if not call.real_length:
        return call.scale * np.fft.ifftn(x, axes=axes, norm="forward")
    lengths = [*(x.shape[axis] for axis in axes[:-1]), call.real_length]
    return call.scale * np.fft.irfftn(x, lengths, axes, norm="forward")


def convolve(call: ext.Convolution) -> Any:
    x = np.pad(host(call.input), [(0, 0), (0, 0), *((before, 8) for before in call.padding)])
    weight = host(call.weight)
    assert call.groups == 1
    rows, columns = (
        np.add.outer(call.stride[i] * np.arange(size), call.dilation[i] * np.arange(taps))
        for i, (size, taps) in enumerate(zip(call.output_size, weight.shape[2:], strict=True))
    )
    return np.einsum("ncyixj,fcij->nfyx", x[:, :, rows][..., columns], weight)


def lu_factor(call: ext.LuFactor) -> Any:
    lu, pivots, _ = zip(*map(scipy.linalg.lapack.sgetrf, host(call.a)), strict=True)
    return np.stack(lu), np.stack(pivots)


def cholesky(call: ext.Cholesky) -> Any:
    # LAPACK leaves the other triangle as it was, and a pivot that is not positive where it failed.
    return np.stack([scipy.linalg.lapack.spotrf(a, lower=1, clean=0)[0] for a in host(call.a)])


def solve_triangular(call: ext.SolveTriangular) -> Any:
    options = {"lower": call.lower, "unit_diagonal": call.unit_diagonal}
    pairs = zip(host(call.a), host(call.b), strict=True)
    return np.stack([scipy.linalg.solve_triangular(a, b, **options) for a, b in pairs])


def qr(call: ext.Qr) -> Any:
    q, r = np.linalg.qr(host(call.a), "complete")
    return q[..., : call.q_columns], r[:, : min(r.shape[1:])]


def multiply_sparse(call: ext.SparseMatmul) -> Any:
    shape = (call.indptr.size - 1, call.dense.shape[0])
    parts = host(call.data), host(call.indices), host(call.indptr)
    return scipy.sparse.csr_array(parts, shape) @ host(call.dense)


def gram(x: tr.Array) -> tr.Array:
    return x.mT @ x


def recomposed(x: tr.Array) -> Any:
    u, s, vh = tr.linalg.svd(x.mT, full_matrices=False)
    return (u * s[:, None]) @ vh, s, tr.linalg.svdvals(x)


def eigenpairs(x: tr.Array) -> Any:
    values, vectors = tr.linalg.eigh(gram(x))
    return values, abs(vectors), tr.linalg.eigvalsh(gram(x))


def transforms(x: tr.Array) -> Any:
    spectrum = tr.fft.rfftn(x, axes=(2, 1))
    return spectrum, tr.fft.irfftn(spectrum, s=(4, 5), axes=(2, 1)), tr.fft.ifft(spectrum)


CASES: dict[type, tuple[Callable[[Any], Any], Callable[[tr.Array], Any]]] = {
    ext.Matmul: (
        lambda call: host(call.a) @ host(call.b),
        lambda x: (gram(x), tr.nn.linear(x, x[0], x[0, :, 0], activation="relu")),
    ),
    ext.Scan: (
        lambda call: (np.cumprod if call.product else np.cumsum)(host(call.x), 1),
        lambda x: (tr.cumsum(x, axis=1), tr.cumulative_prod(x, axis=2)),
    ),
    ext.Sort: (sort, lambda x: (tr.sort(x, axis=1), tr.argsort(x, descending=True))),
    ext.TopK: (top, lambda x: tuple(tr.topk(x, 2))),
    ext.Fft: (transform, transforms),
    ext.Convolution: (
        convolve,
        lambda x: tr.nn.conv2d(
            x[None], x[None, :, :2, :3], stride=(1, 2), padding=(2, 1), dilation=(2, 1)
        ),
    ),
    ext.LuFactor: (lu_factor, lambda x: (*tr.linalg.lu_factor(x), tr.linalg.inv(gram(x)))),
    ext.Cholesky: (cholesky, lambda x: tr.linalg.cholesky(gram(x))),
    ext.SolveTriangular: (solve_triangular, lambda x: tr.linalg.solve(gram(x), x.mT)),
    ext.Qr: (qr, lambda x: (*tr.linalg.qr(x), *tr.linalg.qr(x, mode="complete"))),
    ext.Svd: (lambda call: np.linalg.svd(host(call.a), full_matrices=False), recomposed),
    ext.Eigh: (lambda call: np.linalg.eigh(host(call.a)), eigenpairs),
    ext.SparseMatmul: (multiply_sparse, lambda x: tr.sparse.csr_array(tr.triu(x[0])) @ x[1].T),
}


def test_every_routine_has_a_case_and_the_members_of_its_cpp_struct() -> None:
    assert CASES.keys() == ext._ROUTINES.keys()
    header = ROOT / "include/trine/extension/routines.hpp"
    if not header.exists():
        pytest.skip("the headers are not beside the tests")
    structs = re.findall(r"^struct TRINE_API (\w+) {(.*?)^};", header.read_text(), re.M | re.S)
    members = {
        name: re.findall(r"^  (?!using|struct)\w[^;{=]* (\w+)(?:[;{]| =)", body, re.M)
        for name, body in structs
    }
    assert members == {each.__name__: list(each.__annotations__) for each in CASES}


@pytest.mark.parametrize("routine", CASES, ids=lambda routine: routine.__name__)
def test_a_peers_routine_gives_the_built_in_ones_answer(device: str, routine: type) -> None:
    peers, use = CASES[routine]
    expected, calls = use(tr.asarray(NOISE, device="cpu")), []

    def counted(call: Any) -> Any:
        calls.append(call)
        return peers(call)

    with ext.replace_routine(routine, device, counted):
        got = use(tr.asarray(NOISE))
    assert calls
    for part, want in zip(
        *(each if type(each) is tuple else [each] for each in (got, expected)), strict=True
    ):
        assert_same(part, host(want), 500)


def test_failures_are_told_from_the_results(device: str) -> None:
    a = tr.asarray([[[2, 0], [0, 1]], [[1, 1], [1, 1]]], dtype="float32")
    with ext.replace_routine(ext.LuFactor, device, lu_factor):
        assert tr.linalg.try_solve(a, a)[1].tolist() == [0, 2]
        with pytest.raises(tr.LinAlgError, match="singular"):
            tr.linalg.solve(a[1], a[0]).tolist()
    with ext.replace_routine(ext.Cholesky, device, cholesky):
        assert tr.linalg.try_cholesky(a)[1].tolist() == [0, 2]
    with ext.replace_routine(ext.Eigh, device, lambda _: (np.float32([[1, 2], [np.nan, 1]]), a)):
        assert tr.linalg.try_eigh(a)[1].tolist() == [0, 1]


def test_gradients_pass_through_numpy(device: str) -> None:
    x, leaf = counting(2, 2), counting(2, 2)
    leaf.requires_grad = True
    with ext.replace_routine(ext.Matmul, device, lambda call: host(call.a) @ host(call.b)):
        assert tr.grad(lambda a: (a @ a).sum())(x).tolist() == [[3, 7], [5, 9]]
        assert tr.jvp(lambda a: a @ x, (x,), (x,))[1].tolist() == [[2, 3], [6, 11]]
        (leaf @ x).sum().backward()
        x @= x
    assert leaf.grad is not None and leaf.grad.tolist() == [[1, 5], [1, 5]]
    assert x.tolist() == [[2, 3], [6, 11]]


def test_captures_and_solvers_call_it_every_time(device: str) -> None:
    calls = tr.zeros((), dtype="int32")

    def counted(call: ext.SparseMatmul) -> Any:
        calls[...] += 1
        return multiply_sparse(call)

    a = tr.sparse.csr_array(gram(tr.asarray(NOISE[0])))
    b = counting(4)
    step = tr.capture(lambda x: a @ x + 1)
    expected = host(step(b))
    with ext.replace_routine(ext.SparseMatmul, device, counted):
        for _ in range(2):
            assert_same(step(b), expected, 10)
        assert calls == 2
        x = tr.sparse.linalg.cg(a, b)[0]
        assert calls >= 6
    assert_same(a @ x, host(b), 1000)


def test_a_recording_made_inside_a_replacement_is_not_replayed_outside(device: str) -> None:
    x, step = tr.ones((2, 2), dtype="float32"), tr.capture(lambda a, b: a @ b)
    with ext.replace_routine(ext.Matmul, device, lambda call: step(call.a, call.b) + 100):
        for _ in range(2):
            assert (x @ x).tolist() == step(x, x).tolist() == 2 * [[102, 102]]


def test_a_kept_operand_outlasts_a_write() -> None:
    x, kept = counting(2, 2), []
    with ext.replace_routine(ext.Matmul, "cpu", lambda c: kept.extend([c.a, np.array(c.a)])):
        tr.eval(x @ x)
    x[0, 0] = 9
    assert [each.tolist() for each in kept] == 2 * [[[0, 1], [2, 3]]]


def test_threads_share_a_replacement(device: str) -> None:
    x, results = counting(2, 2), []

    def work() -> None:
        results.extend((x @ x).tolist() for _ in range(10))

    with ext.replace_routine(ext.Matmul, device, lambda call: call.a @ call.b + 1):
        threads = [threading.Thread(target=work) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert results == 30 * [[[3, 4], [7, 12]]]


def test_errors(device: str) -> None:
    x = counting(2, 2)
    results: list[tuple[Callable[[Any], Any], type[Exception], str]] = [
        (lambda _: 1 // 0, ZeroDivisionError, "by zero"),
        (lambda call: call.x, TypeError, "tuple of 2 arrays"),
        (lambda _: (None, None), ValueError, "Sort gave values of shape"),
        (lambda call: (call.x.astype("int32"), None), TypeError, "of int32, not of float32"),
    ]
    for function, error, text in results:
        with ext.replace_routine(ext.Sort, device, function), pytest.raises(error, match=text):
            tr.sort(x)
    with ext.replace_routine(ext.Sort, device, lambda _: None):
        assert tr.sort(x, descending=True).tolist() == [[1, 0], [3, 2]]
    with pytest.raises(TypeError, match="Cholesky, Convolution"):
        ext.replace_routine("matmul", device, print)  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="expected a function"):
        ext.replace_routine(ext.Matmul, device, None)  # type: ignore[arg-type]
    with pytest.raises(tr.DeviceError, match="could not be loaded"):
        ext.load_backend(Path("/no/such/library.so"))


@needs_example
def test_an_event_on_a_registered_device_loses_no_error() -> None:
    script = """
import numpy as np, trine as tr
tr.extension.load_backend("libhost_backend.so")
x = tr.asarray([1, 2], dtype="int32", device="host")
for start in (lambda y: tr.record_event("host"), tr.read_async):
    y = x[tr.asarray([7], device="host")]
    tr.eval(y)
    start(y)
    np.testing.assert_raises(IndexError, y.tolist)
    tr.synchronize()
tr.eval(x[tr.asarray([7], device="host")])
event = tr.record_event("host")
tr.eval(x ** (-x))
tr.record_event("host")
np.testing.assert_raises(IndexError, event.wait)
np.testing.assert_raises(ValueError, tr.synchronize)
"""
    subprocess.run([sys.executable, "-c", script], cwd=LIBRARY.parent, timeout=300, check=True)


@needs_example
@pytest.mark.parametrize(
    ("stamp", "message"),
    [
        ('const char* trine_header_version() { return "0.0.9"; }', "against trine 0.0.9, and this"),
        ("", "does not tell its version"),
    ],
)
def test_a_library_of_another_version_is_refused(
    stamp: str, message: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("old.cpp").write_text(f'extern "C" {{ void trine_register_backend() {{}} {stamp} }}')
    # The library that it depends on has the right version, which must not count.
    command = ["c++", "-shared", "-fPIC", "old.cpp", "-o", "libold.so", "-Wl,--no-as-needed"]
    subprocess.run([*command, str(LIBRARY)], timeout=300, check=True)
    with pytest.raises(tr.DeviceError, match=message):
        ext.load_backend("libold.so")


@pytest.mark.skipif(not (ROOT / "docs").is_dir(), reason="the manual is not beside the tests")
def test_the_manuals_examples() -> None:
    manual = (ROOT / "docs/extending.md").read_text()
    sources = [*ROOT.glob("tests/api/extension/*.cpp"), *ROOT.glob("examples/host_backend/*")]
    compiled = " ".join(" ".join(path.read_text().split()) for path in sources)
    examples = re.findall(r"^```cpp\n(.*?)^```", manual, re.M | re.S)
    assert len(examples) == 3
    for example in examples:
        assert " ".join(example.split()) in compiled

    if not LIBRARY.exists():
        pytest.skip("the example host_backend was not built beside the package")
    # In a process of its own, as a back end stays for good. It exits with a replacement in force.
    script = "".join(re.findall(r"^```python\n(.*?)^```", manual, re.M | re.S))
    script += (
        "tr.extension.load_backend('examples/libhost_backend.so')\n"
        "assert 'host:0' in tr.devices() and tr.Device('host').kind == 'host'\n"
        "assert y.__dlpack_device__() == (12, 0)\n"
        "np.testing.assert_raises(BufferError, np.from_dlpack, y)\n"
        "tr.extension.replace_routine(tr.extension.Sort, 'host', print)\n"
    )
    subprocess.run([sys.executable, "-c", script], cwd=BUILD, timeout=300, check=True)
