"""Every function is right in every dtype that it takes, as docs/support.md says."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
import trine as tr

from function_table import ROWS, page, passes
from function_table.checks import DTYPES, Outcome, check
from function_table.rows import X, member, row

HEADERS = Path(__file__).parents[2] / "include" / "trine"
MODULES = ("", "custom", "fft", "linalg", "nn", "polynomial", "special", "sparse", "sparse.linalg")
# These take no array, or are tried within another's row, or have a form that one does.
WITHOUT_A_ROW = """
    add_gradient_hook best_device broadcast_shapes can_cast default_device devices eval explain
    finfo fusion_enabled get_printoptions iinfo is_leaf isdtype load load_archive memory_stats
    numpy_transfers_enabled promote_types properties release_cached_memory reset_peak_memory
    result_type set_default_device set_fusion_enabled set_memory_limit set_numpy_transfers_enabled
    set_printoptions set_tf32_enabled set_thread_count set_vendor_routines_enabled stats supports
    synchronize tf32_enabled thread_count vendor_routines_enabled __array_namespace_info__
    record_event custom.bitcast custom.for_loop custom.gpu_kernel custom.when custom.while_loop
    sparse.from_scipy sparse.issparse sparse.load sparse.to_scipy
"""
# One from most areas. A software adapter compiles too slowly for them all.
SAMPLE = {
    "hypot": "bfloat16",
    "argmax": "int8",
    "pad (wrap)": "complex64",
    "nn.layer_norm": "float16",
    "linalg.det": "float32",
    "fft.rfft": "complex64",
    "cdist (cityblock)": "uint8",
    "sparse.sparray.__matmul__ (vector)": "float32",
}


@pytest.fixture(scope="module")
def cpu() -> passes.CpuPass:
    return passes.on_the_cpu()


def test_every_row_is_right_on_the_cpu(cpu: passes.CpuPass) -> None:
    assert cpu.faults == []
    assert set(cpu.layouts["strided"].values()) == {Outcome.RIGHT}


@pytest.mark.skipif(not page.PAGE.exists(), reason="the manual is not beside the tests")
def test_the_page_agrees(cpu: passes.CpuPass) -> None:
    assert page.PAGE.read_text() == page.text(cpu, page.kept_passes()), (
        "run ./dev python tools/support_table.py page"
    )


def test_a_sample_on_each_device(device: str, cpu: passes.CpuPass) -> None:
    for label, dtype in SAMPLE.items():
        assert check(ROWS[label], dtype, device) == (cpu.dtypes[label][DTYPES.index(dtype)], "")


def test_every_function_has_a_row() -> None:
    known = [*WITHOUT_A_ROW.split(), *(each.name for each in ROWS.values())]
    functions = {member(tr, name) for name in known}
    for path in MODULES:
        module = member(tr, path) if path else tr
        for name in module.__all__:
            function = getattr(module, name)
            if callable(function) and not inspect.isclass(function):
                assert function in functions or isinstance(function, tr.DType), f"{path}.{name}"


@pytest.mark.skipif(not HEADERS.is_dir(), reason="the headers are not beside the tests")
def test_every_row_has_a_name_in_cpp() -> None:
    code = re.sub(r"//.*", "", "".join(path.read_text() for path in HEADERS.rglob("*.hpp")))
    blocks = re.findall(
        r"^namespace trine(?:::(\w+))? \{$(.*?)(?=^namespace trine|\Z)", code, re.M | re.S
    )
    for each in ROWS.values():
        *owners, name = each.cpp.replace("sparse.linalg", "sparse").split(".")
        namespace = owners[0] if owners and owners[0].islower() else ""
        text = "".join(body for own, body in blocks if own == namespace)
        if owners and not owners[-1].islower():
            text = re.search(rf"^class TRINE_API {owners[-1]} \{{.*?^\}};", text, re.M | re.S)[0]
        assert re.search(rf"^ *[\w\[][^=(\n]* {name}\(|^class TRINE_API {name}\b", text, re.M), name


@pytest.mark.parametrize(
    ("by", "dtype"),
    [
        (lambda x: tr.abs(x) * 1.0001, "float32"),
        (lambda x: tr.abs(x) * 2, "float8_e5m2"),
        (lambda x: tr.abs(x) + 1, "int64"),
        (lambda x: tr.abs(x) * np.nan, "float8_e4m3"),
        (lambda x: tr.abs(x)[None], "float64"),
        (lambda x: tr.abs(x).astype("float64"), "float32"),
        (lambda x: tr.floor(x), "complex64"),  # A refusal of what NumPy's abs takes.
        (lambda: 0, "bfloat16"),  # A TypeError that is not trine's.
    ],
)
def test_a_wrong_result_is_found(by, dtype: str) -> None:
    assert check(row("abs", X), dtype)[0] == Outcome.RIGHT
    assert check(row("abs", X, by=by), dtype)[0] == Outcome.WRONG
