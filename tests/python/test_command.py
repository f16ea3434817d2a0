"""The trine command, on files that NumPy, SciPy and the tests themselves write."""

import json
import os
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import trine as tr
from trine import _core

BUILD = Path(_core.__file__).parents[2]
Run = Callable[..., tuple[int, list[str], str]]


@pytest.fixture
def run(capfd: pytest.CaptureFixture[str], tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Run:
    """Gives the status, the output's lines with single spaces, and the errors."""
    monkeypatch.chdir(tmp_path)

    def in_this_process(*words: str) -> tuple[int, list[str], str]:
        status = _core.run_command([os.fsencode(word) for word in words])
        output, errors = capfd.readouterr()
        assert all(each.isprintable() or each == "\n" for each in output + errors)
        return status, [" ".join(line.split()) for line in output.splitlines()], errors

    return in_this_process


def write_safetensors(path: str, header: dict[str, Any], data: bytes) -> None:
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


@pytest.mark.parametrize("is_native", [True, False])
def test_both_programs(is_native: bool) -> None:
    program = [BUILD / "bin" / "trine"] if is_native else [sys.executable, "-m", "trine"]
    if not Path(program[0]).exists():
        pytest.skip("the command was not built beside the package")

    def start(*words: str, **options: Any) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([*program, *words], capture_output=True, check=False, **options)

    assert start("--version").stdout.decode() == f"trine {tr.__version__}\n"
    assert start("inspect").returncode == 2
    piped = start("inspect", "-", input=b"1,2\n3,4\n", env=os.environ | {"TRINE_DEVICE": "cuda:99"})
    assert piped.returncode == 0 and b"float64 (2, 2)" in piped.stdout


def test_help_and_bad_arguments(run: Run) -> None:
    for words in ([], ["devices"], ["inspect", "x.npy"], ["clear-cache"]):
        status, lines, errors = run(*words, "--help")
        assert (status, errors) == (0, "") and lines[0].startswith("usage: trine")
    for words, text in {
        (): "give a command",
        ("frob\x1b",): "no command 'frob\\x1b'",
        ("inspect", "--frob", "x"): "no option --frob; see trine inspect --help",
        ("inspect", "x", "--rows"): "needs a value",
        ("inspect", "--rows=-1", "x"): "takes a count",
        ("inspect", "--brief=1", "x"): "takes no value",
        ("inspect", "--dtype", "real", "x"): "not 'real'",
        ("devices", "gpu"): "cpu, cuda, webgpu",
        ("clear-cache", "."): "takes no operand",
    }.items():
        status, lines, errors = run(*words)
        assert (status, lines) == (2, []) and text in errors


def test_devices(run: Run) -> None:
    status, lines, _ = run("devices")
    assert status == 0 and lines[-1] == f"default: cpu, best: {tr.best_device()}"
    for kind in ("cpu", "cuda:0", "webgpu:0"):
        (line,) = (each for each in lines if each.startswith(f"{kind} "))
        try:
            expected = tr.properties(kind).name
        except tr.DeviceError as error:
            expected = str(error).removeprefix(f"{kind} is ")
        assert " ".join(expected.split()) in line
    assert run("devices", "cpu")[0] == 0
    status, lines, errors = run("devices", "cpu", "cpu:3")
    assert status == 1 and "cpu:3" in errors
    assert lines[-1] == "cpu:3 not available: the last cpu device is cpu"
    assert run("devices", "--load", "./absent.so")[0] == 1


def test_npy(run: Run) -> None:
    np.save("a.npy", np.asfortranarray(np.array([[1.5, np.nan], [-2, 8]], ">f4")))
    status, lines, errors = run("inspect", "a.npy")
    assert (status, errors, lines[0]) == (0, "", "a.npy: .npy, 144 B")
    assert lines[1:3] == ["dtype shape min max mean NaN", "float32 (2, 2) -2 8 2.5 1"]
    assert lines[4:] == ["[[ 1.5 nan]", "[-2. 8. ]]"]
    assert run("inspect", "--brief", "a.npy")[1][1:] == ["dtype shape", "float32 (2, 2)"]
    np.save("axes.npy", np.zeros((2,) * 10))
    assert len(run("inspect", "axes.npy")[1]) < 16


def test_npz_lists_the_rest_beside_an_entry_that_it_cannot_read(run: Run) -> None:
    arrays: dict[str, Any] = {
        "huge\x1b[2J\u202e": np.array([0, 2**64 - 1], "uint64"),
        "words": np.array(["a"]),
        "é\\": np.array([True, False]),
        "z": np.array(3 + 4j),
        " ": np.zeros((0, 3), "int8"),
    }
    np.savez_compressed("a.npz", **arrays)
    status, lines, errors = run("inspect", "a.npz")
    assert status == 1 and "entry 'words'" in errors
    assert lines[2:7] == [
        "huge\\x1b[2J\\u202e uint64 (2,) 0 18446744073709551615 9.22337e+18 0",
        "words ? ?",
        "é\\\\ bool (2,) 0 1 0.5 0",
        "z complex128 () |5| |5| |5| 0",
        "' ' int8 (0, 3) - - - 0",
    ]
    status, lines, _ = run("inspect", "a.npz", "--name", "z")
    assert status == 0 and lines[-2:] == ["z:", "(3+4j)"]
    assert "no entry 'y'" in run("inspect", "a.npz", "--name=y")[2]


def test_safetensors(run: Run) -> None:
    header = {
        "__metadata__": {"note\n": "\x9b" + "x" * 300},
        "w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]},
        "odd": {"dtype": "F4", "shape": [2], "data_offsets": [4, 5]},
    }
    write_safetensors("m.safetensors", header, b"\x80\x3f\x40\x40\0")
    status, lines, errors = run("inspect", "m.safetensors")
    assert status == 1 and "'F4'" in errors
    assert "w bfloat16 (2,) 1 3 2 0" in lines and "[1. 3.]" in lines
    assert lines[-1] == "note\\n \\u009b" + "x" * 198 + "..."


def test_a_huge_file_is_not_read(run: Run) -> None:
    count = 1 << 33  # The files have holes, so they take no room.
    with Path("a.npy").open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (count,)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(b"\7")
        file.truncate(file.tell() - 1 + count)
    entry = {"dtype": "U8", "shape": [count], "data_offsets": [0, count]}
    write_safetensors("a.safetensors", {"w": entry}, b"\7")
    os.truncate("a.safetensors", Path("a.safetensors").stat().st_size - 1 + count)
    before = tr.stats()["bytes_allocated"]
    status, lines, _ = run("inspect", "a.npy", "a.safetensors")
    assert status == 0 and tr.stats()["bytes_allocated"] - before < 10_000
    assert f"uint8 ({count},)" in lines and f"w uint8 ({count},)" in lines
    assert lines.count("stored first: [7 0 0 0 0 0]") == 2


def test_text(run: Run) -> None:
    Path("t.csv").write_bytes(b"city;h\xf6he;rain\x07\r\nBern;1,5;NA\r\nOslo;2,5;-9\r\nRom;5;4\r\n")
    status, lines, _ = run("inspect", "t.csv", "--missing", "-9")
    assert status == 0
    assert lines[:6] == [
        "t.csv: delimited text, float64 (3, 2)",
        "column min max mean NaN",
        "h\\xf6he 1.5 5 3 0",
        "rain\\x07 4 4 4 2",
        "",
        "not numbers, and left out: city",
    ]
    assert (
        run("inspect", "t.csv", "--column", "-1", "--rows=2", "--skip_lines=0")[1][2]
        == "rain\\x07 -9 -9 -9 1"
    )


def test_matrix_market(run: Run) -> None:
    order = 10**9
    places = [0, 5, 0], [0, 0, 5]
    matrix = scipy.sparse.coo_array(([4.0, 1.0, 1.0], places), (order, order))
    scipy.io.mmwrite("s.mtx", matrix, symmetry="symmetric")
    scipy.io.mmwrite("d.mtx", np.array([[1, 2], [3, 6]]))
    status, lines, _ = run("inspect", "s.mtx", "d.mtx")
    assert status == 0 and lines[0] == "s.mtx: Matrix Market, sparse, symmetric"
    assert f"float64 ({order}, {order}) 3 1 4 2 0" in lines and "(0, 5) 1.0" in lines
    assert "int64 (2, 2) 1 6 3 0" in lines


def test_a_bad_file_does_not_stop_the_others(run: Run) -> None:
    np.save("-a.npy", np.arange(3))
    Path("cut.npy").write_bytes(Path("-a.npy").read_bytes()[:-1])
    status, lines, errors = run("inspect", "--", "no\nsuch", "cut.npy", ".", "-a.npy")
    assert status == 1 and lines[-1] == "[0 1 2]"
    assert len(errors.splitlines()) == 3 and "no\\nsuch" in errors and "cut short" in errors


def test_clearing_removes_kernels_alone(run: Run, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TRINE_CACHE_DIR", "cache")
    assert run("clear-cache")[0] == 0 and not Path("cache").exists()
    folder = Path(f"cache/kernels-{os.geteuid()}")
    (folder / "7.kernel").mkdir(parents=True)
    others = ["my.kernel", "1.kernel.bak", ".kernel", "7.kernel/1.kernel", "../1.kernel"]
    for name in ["120.kernel", "3.kernel.44.0", *others]:
        (folder / name).write_text("12345")
    (folder / "8.kernel").symlink_to("my.kernel")
    assert run("clear-cache", "--dry-run")[1] == [f"would remove 2 kernels (10 B) from {folder}"]
    assert run("clear-cache") == (0, [f"removed 2 kernels (10 B) from {folder}"], "")
    assert all((folder / name).exists() for name in [*others, "8.kernel"])
    assert len(list(folder.iterdir())) == 5

    folder.rename("elsewhere")
    Path("elsewhere/1.kernel").touch()
    folder.symlink_to("../elsewhere")
    assert run("clear-cache")[0] == 1 and Path("elsewhere/1.kernel").exists()
