"""Matrix Market files pass both ways between trine and scipy.io."""

import gzip
import io
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import trine as tr

from support import assert_same

SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
KINDS = [
    (field, symmetry)
    for field in ("real", "integer", "complex")
    for symmetry in SYMMETRIES
    if symmetry != "hermitian" or field == "complex"
]


def example(field: str, symmetry: str) -> np.ndarray:
    random = np.random.default_rng(0)
    parts = random.normal(size=(2, 6, 6)) * (random.random((6, 6)) < 0.4)
    a = {"real": parts[0], "complex": parts[0] + 1j * parts[1]}.get(
        field, (2**58 * parts[0]).astype("int64")
    )
    images = {"symmetric": a.T, "skew-symmetric": -a.T, "hermitian": a.T.conj()}
    return a[:4] if symmetry == "general" else a + images[symmetry]


@pytest.mark.parametrize(("field", "symmetry"), KINDS)
def test_every_kind(field: str, symmetry: str, tmp_path: Path) -> None:
    a, path = example(field, symmetry), tmp_path / "a.mtx"
    for given in (a, scipy.sparse.coo_array(a)):
        scipy.io.mmwrite(path, given, symmetry=symmetry, precision=17)
        assert scipy.io.mminfo(path)[4:] == (field, symmetry)
        assert_same(tr.load(path), a)
        loaded = tr.sparse.load(path)
        assert (loaded.format, loaded.nnz) == ("coo", np.count_nonzero(a))
        assert_same(loaded.toarray(), a)

    for name in ("b.mtx", "b.mtx.gz"):
        tr.sparse.save(tmp_path / name, loaded.tocsc(), symmetry=symmetry, comment="two\nlines")
        assert scipy.io.mminfo(tmp_path / name)[3:] == ("coordinate", field, symmetry)
        np.testing.assert_array_equal(scipy.io.mmread(tmp_path / name, spmatrix=False).toarray(), a)
        tr.save(tmp_path / name, a)
        np.testing.assert_array_equal(scipy.io.mmread(tmp_path / name, spmatrix=False), a)


@pytest.mark.parametrize("symmetry", SYMMETRIES[:2])
def test_patterns(symmetry: str, device: str, tmp_path: Path) -> None:
    a, path = example("real", symmetry), tmp_path / "a.mtx"
    tr.sparse.save(path, tr.sparse.csr_array(a.astype("float32")), symmetry=symmetry, pattern=True)
    assert scipy.io.mminfo(path)[4:] == ("pattern", symmetry)
    np.testing.assert_array_equal(scipy.io.mmread(path, spmatrix=False).toarray(), a != 0)
    assert tr.sparse.load(path).device == device
    assert_same(tr.sparse.load(path).toarray(), (a != 0) * 1.0)


def test_spellings(tmp_path: Path) -> None:
    a, stream = example("complex", "hermitian"), io.BytesIO()
    scipy.io.mmwrite(stream, scipy.sparse.coo_array(a), precision=17)
    text = stream.getvalue().decode()
    for content in (
        text.upper().encode(),
        text.replace("\n", "\r\n\r\n% a note\r\n").encode(),
        text.replace("\n", "\r").replace(" ", " \t").encode("utf-8-sig"),
        gzip.compress(text.rstrip().encode("utf-16")),
    ):
        (tmp_path / "no_ending").write_bytes(content)
        assert_same(tr.load(tmp_path / "no_ending"), a)
        assert_same(tr.sparse.load(tmp_path / "no_ending").toarray(), a)


def test_dtypes(tmp_path: Path) -> None:
    path = tmp_path / "a.mtx"
    for values in (
        np.array([[np.nan, -np.inf], [5e-324, 0.1]]),
        np.array([[7.038531e-26, 1 / 3]], "float32"),
        np.array([[0.1, 65504]], "float16"),
        np.array([[1 / 3 - 1j / 7]], "complex64"),
        np.array([[2**64 - 1, 0]], "uint64"),
        np.array([[-128, 127]], "int8"),
        np.array([[True, False]]),
        np.zeros((0, 3)),
    ):
        for given in (values, tr.sparse.csr_array(values)):
            tr.save(path, given)
            assert_same(tr.load(path, dtype=values.dtype), values)
            assert_same(tr.sparse.load(path, dtype=values.dtype).toarray(), values)
    tr.save(path, [[1, 300]])
    assert_same(tr.load(path, dtype="complex64"), np.array([[1, 300]], "complex64"))
    with pytest.raises(tr.FormatError, match="line 4: '300' is not a value of int8"):
        tr.load(path, dtype="int8")
    with pytest.raises(ValueError, match="only the options dtype and device"):
        tr.load(path, rows=1)
    tr.save(path, [1j])
    with pytest.raises(TypeError, match="complex"):
        tr.sparse.load(path, dtype="float64")
    with pytest.raises(FileNotFoundError):
        tr.sparse.load(tmp_path / "missing.mtx")


@pytest.mark.parametrize("load", [tr.load, lambda *a, **k: tr.sparse.load(*a, **k).toarray()])
@pytest.mark.parametrize(
    ("kind", "dtype", "values", "total"),
    [
        ("integer general", "int8", [100, 100, -73], 127),
        ("integer general", "int8", [100, 28], None),
        ("integer symmetric", "int8", [-100, -28], -128),
        ("integer symmetric", "int8", [-100, -29], None),
        ("integer skew-symmetric", "int8", [-100, -28], None),
        ("integer general", None, [2**62, 2**62], None),
        ("integer general", "uint64", [2**63, 2**63 - 1], 2**64 - 1),
        ("integer general", "uint64", [2**63, 2**63], None),
        ("pattern general", "uint8", [""] * 255, 255),
        ("pattern general", "uint8", [""] * 256, None),
    ],
)
def test_repeated_integers_never_wrap(tmp_path: Path, load, kind, dtype, values, total) -> None:
    path, other = tmp_path / "a.mtx", "" if "pattern" in kind else 100
    lines = [f"2 1 {value}" for value in values]
    lines.insert(1, f"3 1 {other}")
    path.write_text(
        "\n".join([f"%%MatrixMarket matrix coordinate {kind}", f"3 3 {len(lines)}", *lines])
    )
    if total is None:
        with pytest.raises(
            tr.FormatError, match=rf"\(2, 1\), from line 3 to line {len(lines) + 2}"
        ):
            load(path, dtype=dtype)
    else:
        assert load(path, dtype=dtype)[1, 0].item() == total


def test_a_huge_shape_costs_only_its_entries(tmp_path: Path) -> None:
    path, side = tmp_path / "a.mtx", 10**12
    path.write_text(f"%%MatrixMarket matrix coordinate real symmetric\n{side} {side} 1\n{side} 1 2")
    a = tr.sparse.load(path)
    assert (a.shape, a.row.tolist(), a.col.tolist()) == ((side, side), [0, side - 1], [side - 1, 0])
    with pytest.raises((ValueError, MemoryError)):
        tr.load(path)
