"""Archives and gzip, against NumPy, the safetensors package and Python's own modules."""

import functools
import gzip
import io
import json
import os
import pickle
import struct
import threading
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import trine as tr

from support import cost_of

COMMON = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8"]
NARROW = {"BF16": "bfloat16", "F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2"}
NAMES = ["z", "a", "", "веса", "重み/层 1", "😀", "a.npy", "../up", '=1+"1"\\\n', "007", "NA"]


def samples(dtypes: list[Any]) -> dict[str, np.ndarray]:
    """Random bits of each dtype in each kind of shape, under ordinary and awkward names."""
    random = np.random.default_rng(1)
    arrays = {name: np.array([len(name)], "f4") for name in NAMES}
    for dtype in map(np.dtype, dtypes):
        for shape in [(), (0, 3), (5,), (2, 3, 4)]:
            size = int(np.prod(shape)) * dtype.itemsize
            bits = random.integers(0, 2 if dtype.kind == "b" else 256, size, np.uint8)
            arrays[f"{dtype} {shape}"] = bits.view(dtype).reshape(shape)
    return arrays


def described(arrays: Any) -> list[tuple[str, str, tuple[int, ...], bytes]]:
    plain = {name: np.asarray(x) for name, x in arrays.items()}
    return [(name, x.dtype.name, x.shape, x.tobytes()) for name, x in plain.items()]


def npy(x: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, x)
    return stream.getvalue()


def zipped(*members: tuple[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return stream.getvalue()


def with_number(content: bytes, number: int, *places: tuple[bytes, int]) -> bytes:
    """Puts a 32-bit number at an offset from the first of each kind of record."""
    changed = bytearray(content)
    for signature, offset in places:
        struct.pack_into("<I", changed, content.index(signature) + offset, number)
    return bytes(changed)


def with_header(header: Any, data: bytes = b"") -> bytes:
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def record(begin: int, end: int, shape: Any = (1,), dtype: str = "F32") -> dict[str, Any]:
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def written(path: Path, content: bytes) -> Path:
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("saver", ["savez", "savez_compressed"])
def test_npz_in_both_directions(saver: str, tmp_path: Path) -> None:
    arrays = samples([*COMMON, "c16"]) | {"long": np.arange(300_000) % 1001}
    del arrays["a"]  # NumPy would give it for "a.npy" too.
    getattr(np, saver)(tmp_path / "theirs", np.arange(2), **arrays)
    with tr.load(tmp_path / "theirs.npz", allow_pickle=False) as found:
        assert found.files == [*arrays, "arr_0"]
        assert described(found) == described(arrays | {"arr_0": np.arange(2)})
        getattr(tr, saver)(tmp_path / "ours", found.pop("arr_0"), **found)
    with np.load(tmp_path / "ours.npz") as back:
        assert described(back) == described(arrays | {"arr_0": np.arange(2)})
    with zipfile.ZipFile(tmp_path / "ours.npz") as archive:
        assert archive.testzip() is None
    sizes = [(tmp_path / name).stat().st_size for name in ("ours.npz", "theirs.npz")]
    assert sizes[0] < 1.3 * sizes[1]

    getattr(np, saver)(tmp_path / "theirs")
    getattr(tr, saver)(tmp_path / "ours")
    with np.load(tmp_path / "ours.npz") as back:
        assert back.files == tr.load(tmp_path / "theirs.npz").files == []


def test_safetensors_in_both_directions(tmp_path: Path) -> None:
    arrays = samples([*COMMON, *(getattr(ml_dtypes, name) for name in NARROW.values())])
    metadata = {"format": "pt", "заметка": 'a "b"\n\0', "": "1"}
    theirs, ours = tmp_path / "theirs", tmp_path / "ours.safetensors"
    safetensors.numpy.save_file(arrays, theirs, metadata)
    for memory_map in (True, False):
        found = tr.load_archive(theirs, memory_map=memory_map)
        assert sorted(described(found)) == sorted(described(arrays)) and found.metadata == metadata

    tr.save_archive(ours, tr.load_archive(theirs, names=list(arrays)))
    assert sorted(safetensors.deserialize(ours.read_bytes())) == sorted(
        safetensors.deserialize(theirs.read_bytes())
    )
    with safetensors.safe_open(ours, "np") as back:
        assert back.metadata() == metadata
    assert list(tr.load(ours)) == list(arrays)
    assert cost_of(lambda: tr.load(ours))["bytes_allocated"] == 0

    tr.save_archive(ours, {})
    assert safetensors.numpy.load_file(ours) == tr.load(ours) == {}


def test_zips_of_other_writers(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    x = np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3))

    def read(content: bytes) -> dict[str, Any]:
        return {k: v.tolist() for k, v in tr.load(written(tmp_path / "x", content)).items()}

    class Unseekable(io.BytesIO):
        def seek(self, *_: int) -> int:
            raise OSError

    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(stream := Unseekable(), "w", method) as archive:
            archive.writestr("x.npy", npy(x))
            archive.comment = b"PK\5\6 and a remark that is long enough"
        assert b"PK\7\x08" in stream.getvalue()
        assert read(stream.getvalue()) == {"x": x.tolist()}
    packed_by_hand = zipped(("d/", b""), ("d/x.npy", npy(x)), ("__MACOSX/d/._x.npy", b"\0"))
    assert read(packed_by_hand) == {"d/x": x.tolist()}
    assert read(zipped(("__MACOSX/x.npy", npy(x)))) == {"__MACOSX/x": x.tolist()}
    for encoding in ("cp437", "utf-8"):
        name = "größe σ".encode(encoding)  # noqa: RUF001
        stand_in = "q" * len(name)
        content = zipped((f"{stand_in}.npy", npy(1))).replace(stand_in.encode(), name)
        assert read(content) == {name.decode(encoding): 1}
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    wide = zipped(("a.npy", npy(x)), ("b.npy", npy(2)))
    assert b"PK\6\6" in wide and read(wide) == {"a": x.tolist(), "b": 2}


def test_unaligned_safetensors(tmp_path: Path) -> None:
    header = {"b": record(1, 5), "a": record(0, 1, dtype="U8") | {"more": [{}]}}
    for padding in range(4):
        text = json.dumps(header | {"__metadata__": None}).encode() + b" " * padding
        found = tr.load(written(tmp_path / "x", with_header(text, b"\7" + struct.pack("<f", 1.5))))
        assert [(name, x.tolist()) for name, x in found.items()] == [("b", [1.5]), ("a", [7])]


def test_a_mapped_array_is_apart_from_its_file(tmp_path: Path) -> None:
    path = tmp_path / "x.safetensors"
    tr.save_archive(path, {"x": np.arange(5000.0)})
    original = path.read_bytes()
    x, copied = tr.load(path)["x"], tr.load_archive(path, memory_map=False)["x"]
    x[0] = -1
    np.from_dlpack(x)[1] = -2
    x += 1
    assert x[:3].tolist() == [0, -1, 3] and path.read_bytes() == original
    path.write_bytes(b"")
    assert copied[-1] == 4999


def test_options(device: str, tmp_path: Path) -> None:
    path = tmp_path / "x.npz"
    raw = np.array([1, -2.5], ml_dtypes.bfloat16)
    np.savez(path, x=[0.5], n=np.array([3], "i2"), text=["a"], raw=raw)
    with pytest.raises(tr.FormatError, match=r"'text'.*names option.*'x', 'n', 'raw'"):
        tr.load(path)
    found = tr.load_archive(path, names=["n", "x"], dtype="float32")
    assert [(str(x.dtype), x.tolist()) for x in found.values()] == [
        ("int16", [3]),
        ("float32", [0.5]),
    ]
    assert found["x"].device == device
    assert tr.load_archive(path, names="raw", dtype="bfloat16")["raw"].tolist() == [1, -2.5]
    assert pickle.loads(pickle.dumps(found)).files == ["n", "x"]
    if not tr.supports(device, "float64"):
        with pytest.raises(TypeError, match=r"'x' holds float64.*float32"):
            tr.load_archive(path, names=["x"])


def test_the_hosts_data_is_saved_without_the_default_device(device: str, tmp_path: Path) -> None:
    for values in ([0.1, 1e300], np.array([2**40, 1])):
        cost = cost_of(functools.partial(tr.save, tmp_path / "x.npy", values))
        assert cost["host_transfers"] == 0
        assert np.load(tmp_path / "x.npy").tolist() == list(values)


def test_bad_arguments(tmp_path: Path) -> None:
    npz, other, x = tmp_path / "x.npz", tmp_path / "x.safetensors", tr.ones(1)
    tr.savez(npz, x=x)
    tr.save(tmp_path / "x.npy", x)
    calls: list[tuple[Callable[[], object], type[Exception], str]] = [
        (lambda: tr.load_archive(npz, names=["y"]), ValueError, "no entry 'y'; it has 'x'"),
        (lambda: tr.load(npz, rows=1), ValueError, "rows is for text"),
        (lambda: tr.load_table(npz), tr.FormatError, "load_archive"),
        (lambda: tr.load_archive(tmp_path / "x.npy"), tr.FormatError, "neither"),
        (lambda: tr.load_archive(other), FileNotFoundError, "x.safetensors"),
        (lambda: tr.savez(npz, x, arr_0=x), ValueError, "arr_0"),
        (lambda: tr.savez(npz, y=np.array([{}])), TypeError, None),
        (lambda: tr.save_archive(npz, {"a\0": x}), ValueError, "NUL"),
        (lambda: tr.save_archive(npz, {"a" * 70000: x}), ValueError, "too long"),
        (lambda: tr.save_archive(npz, {}, metadata={"a": "b"}), ValueError, "metadata"),
        (lambda: tr.save_archive(other, {"__metadata__": x}), ValueError, "__metadata__"),
        (lambda: tr.save_archive(other, {}, compressed=True), ValueError, "compression"),
        (lambda: tr.save_archive(other, {}, metadata={"step": 1}), TypeError, "strings"),
        (lambda: tr.save_archive(other, [x]), TypeError, "dict"),
        (lambda: tr.save_archive(tmp_path / "x.pt", {}), ValueError, "end it with"),
    ]
    for call, error, message in calls:
        with pytest.raises(error, match=message):
            call()
    assert tr.load(npz).files == ["x"] and len(list(tmp_path.iterdir())) == 2


def damaged_zips() -> list[tuple[bytes, str]]:
    one = npy(np.arange(100))
    stored = zipped(("a.npy", one), ("b.npy", one))
    deflated = zipped(("a.npy", one), method=zipfile.ZIP_DEFLATED)
    huge = npy(np.arange(100)).replace(b"(100,), }      ", b"(100000000,), }")
    crc, packed, size = ([(b"PK\3\4", at), (b"PK\1\2", at + 2)] for at in (14, 18, 22))
    return [
        (stored[:-30], "cut short"),
        (stored[:100] + stored[101:], "bytes were lost"),
        (with_number(stored, 1, *crc), "'a': its CRC is wrong"),
        (with_number(deflated, 1, *crc), "'a': its CRC is wrong"),
        (with_number(stored, 1, crc[0]), "disagree"),
        (with_number(stored, len(one) + 8, *packed, *size), "'a.npy' and 'b.npy' overlap"),
        (with_number(stored, 10**9, *packed, *size), "more than the file holds"),
        (with_number(stored, 10**9, *size), "claims 1000000000 bytes"),
        (with_number(stored, 10**9, (b"PK\1\2", 42)), "out of range"),
        (with_number(stored, stored.rindex(b"PK\3\4"), (b"PK\1\2", 42)), "another entry"),
        (with_number(stored, 1, (b"PK\1\2", 8)), "encrypted"),
        (with_number(stored, 0x30003, (b"PK\5\6", 8)), "claims 3 entries"),
        (with_number(deflated, 20, *packed), "cut short"),
        (
            with_number(zipped(("a.npy", huge), method=8), 8 * 10**8 + 128, *size),
            "claims 800000128 bytes, but unpacks to 928",
        ),
        (with_number(zipped(("a.npy", one + b"x"), method=8), len(one), *size), "unpacks to more"),
        (zipped(("a.npy", one), ("b.npy", huge)), "'b'.*only 100 follow"),
        (zipped(("a.npy", one), ("a.npy", one)), "two entries are called 'a'"),
        (zipped(("a.npy", one), ("a", one)), "two entries are called 'a'"),
        (zipped(("a.npy", one), ("notes.txt", b"some remarks")), "'notes.txt'.*does not start"),
        (zipped(("a.npy", one), ("b.npy", npy(np.array([{}])))), "'b'.*pickled"),
        (zipped(("a.npy", one), method=zipfile.ZIP_BZIP2), "only deflate"),
        (zipped(("model/data.pkl", b"")), "PyTorch pickle"),
        (zipped(("xl/workbook.xml", b"")), "save the sheet as CSV"),
        (zipped(("table.csv", b"1,2")), "unpack it"),
    ]


def damaged_safetensors() -> list[tuple[bytes, str]]:
    entry, data = json.dumps(record(0, 4)).encode(), bytes(4)
    return [
        (b"\1\0\0", "cut short"),
        (struct.pack("<Q", 2**63) + b"{}", "header claims"),
        (with_header({"a": record(0, 4)})[:-5], "header claims"),
        (with_header({"a": record(0, 8, [2])}, data), "'a'.*only 4 bytes follow"),
        (with_header({"a": record(0, 4, [2])}, data), r"\(2,\) has 2 elements.*span 4"),
        (with_header({"a": record(4, 0)}, data), "backwards"),
        (with_header({"a": record(0, 4), "b": record(2, 6)}, bytes(6)), "'a' and 'b' overlap"),
        (with_header({"a": record(4, 8)}, bytes(8)), "belong to no entry"),
        (with_header({"a": record(0, 4)}, bytes(8)), "4 more bytes"),
        (with_header({"a": record(0, 0, [2**62, 4])}), "too large"),
        (with_header({"a": record(0, 4, [1] * 65)}, data), "64 axes"),
        (with_header({"a": record(0, 4, [-1])}, data), "whole numbers"),
        (with_header({"a": record(0, 2**64)}, data), "whole numbers"),
        (with_header({"a": record(0, 4, dtype="F8_E8M0")}, data), "lacks its dtype, 'F8_E8M0'"),
        (with_header({"a": {"dtype": "F32"}}), "no shape"),
        (with_header({"a": 1}), "not a JSON object"),
        (with_header([]), "not a JSON object"),
        (with_header({"__metadata__": {"step": 1}}), "'step' is not text"),
        (with_header(b'{"a":%s,"a":%s}' % (entry, entry), data), "two entries are called 'a'"),
        (with_header(b'{"a":{"shape":[],"shape":[]}}'), "'shape' twice"),
        (with_header(b'{"a":{"shape":[1e999]}}'), "too large"),
        (with_header(b'{"\xff":%s}' % entry, data), "UTF-8"),
        (with_header(b'{"a":{"b":' + b"[" * 100000), "nested"),
    ]


@pytest.mark.parametrize("ending", ["npz", "safetensors"])
def test_damage_is_named_before_memory_is_allocated(ending: str, tmp_path: Path) -> None:
    cases = damaged_zips() if ending == "npz" else damaged_safetensors()
    cases += [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
        (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "PyTorch pickle"),
        (pickle.dumps({}), "Python pickle"),
        (b"<!DOCTYPE html>\n<title>Not found</title>", "web page"),
    ]
    for content, message in cases:
        path = written(tmp_path / f"x.{ending}", content)
        before = tr.stats()["bytes_allocated"]
        with pytest.raises(tr.FormatError, match=message):
            tr.load(path, allow_pickle=True)
        assert tr.stats()["bytes_allocated"] == before


@pytest.mark.parametrize("name", ["x.npz", "x.safetensors"])
def test_a_pipe(name: str, tmp_path: Path) -> None:
    os.mkfifo(path := tmp_path / name)
    writer = threading.Thread(target=tr.save_archive, args=(path, {"x": np.arange(50000)}))
    writer.start()
    assert tr.load(path)["x"].tolist() == list(range(50000))
    writer.join()


def test_gzip(tmp_path: Path) -> None:
    path, x = tmp_path / "x.csv.gz", np.random.default_rng(0).random((9000, 2))
    np.savetxt(path, x, delimiter=",")
    assert np.array_equal(tr.load(path), x)
    whole = gzip.compress(b"a,b\n1,2\n")
    table = tr.load_table(written(path, whole + gzip.compress(b"3,4\n") + bytes(9)))
    assert (table.names, table.values.tolist()) == (["a", "b"], [[1, 2], [3, 4]])
    assert tr.load(written(path, gzip.compress(npy([5])))).tolist() == [5]
    for content, message in [
        *((whole[:size], "cut short") for size in range(2, len(whole))),
        (whole[:-8] + bytes(8), "damaged"),
        (whole + b"more", "4 more bytes"),
        (gzip.compress(whole), "twice"),
        (gzip.compress(b""), "empty"),
    ]:
        with pytest.raises(tr.FormatError, match=message):
            tr.load(written(path, content))


def test_text_options_as_python_spells_them(tmp_path: Path) -> None:
    path = written(tmp_path / "x.csv", b"a,b\n1,-999\n")
    for columns in ("a", 0, np.int64(0), np.array([0]), np.array(["a"]), range(1)):
        assert tr.load(path, columns=columns).tolist() == [[1]]
    for missing in (-999, [-999.0], "-999", ("?", "-999")):
        np.testing.assert_array_equal(tr.load(path, columns=None, missing=missing), [[1, np.nan]])
    for mask in ([True, False], np.array([True, False])):
        with pytest.raises(TypeError, match="not a mask"):
            tr.load(path, columns=mask)
    with pytest.raises(TypeError, match="True or False"):
        tr.load(path, header=0)
    assert tr.load_table(written(path, b"\xb5m,b\n1,2\n")).names == ["\ufffdm", "b"]
    with_commas = tr.load(written(path, b"a;b\n-999,9;1,5\n"), missing=-999.9)
    np.testing.assert_array_equal(with_commas, [[np.nan, 1.5]])


def test_load_goes_by_what_a_file_holds(tmp_path: Path) -> None:
    np.savez(tmp_path / "mixed.npz", x=[1.5], words=["a"])
    packed = tmp_path / "mixed.npz.gz"
    packed.write_bytes(gzip.compress((tmp_path / "mixed.npz").read_bytes()))
    assert tr.load(packed, names=["x"])["x"].tolist() == [1.5]
    with (tmp_path / "single.npz").open("wb") as file:
        np.save(file, [2.5])
    assert tr.load(tmp_path / "single.npz").tolist() == [2.5]
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {}}')
    with pytest.raises(tr.FormatError, match="sharded"):
        tr.load(tmp_path / "model.safetensors.index.json")
    with pytest.raises(TypeError, match="entry 'optimizer'"):
        tr.savez(tmp_path / "state.npz", optimizer={"step": 1})
