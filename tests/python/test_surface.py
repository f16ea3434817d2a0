"""The package, its stub and the C++ headers stay in step."""

import ast
import inspect
import re
from pathlib import Path
from typing import Any, get_origin

import pytest
import trine as tr
from trine import _core

STUB = ast.parse(Path(tr.__file__).with_name("_core.pyi").read_text())
HEADERS = Path(__file__).parents[2] / "include" / "trine"
MODULES = (tr, tr.custom, tr.distributed, tr.extension, tr.fft, tr.polynomial, tr.qmc, tr.special)
# C++ functions that Python spells as an operator, a method or another function.
SPELLED_OTHERWISE = {
    *("index", "assign", "contiguous", "adopt", "from_bytes"),
    *("name", "parse_dtype", "to_string", "version"),
    *("has_grad", "set_grad"),
    *("encode_narrow_float", "decode_narrow_float"),
}


def declared(body: list[ast.stmt]) -> dict[str, Any]:
    """What a module or class of the stub declares, by name."""
    found: dict[str, Any] = {}
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            found[ast.unparse(target)] = node
    return found


def without_annotations(function: ast.FunctionDef) -> str:
    """Such as "(x, /, out=None)", less self."""
    arguments = ast.parse(ast.unparse(function)).body[0].args  # type: ignore[attr-defined]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return re.sub(r"^self(, )?(/(, )?)?", "", ast.unparse(arguments))


def runtime_signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters]
    return str(inspect.Signature(bare))[1:-1]


def test_the_stub_names_what_the_module_has() -> None:
    names = declared(STUB.body)
    assert {name for name in names if name[0] != "_"} == {
        name for name in dir(_core) if name[0] != "_"
    }
    for name in ("Array", "AsyncRead", "Device", "Event", "Stream"):
        cls = getattr(_core, name)
        members = set(declared(names[name].body))
        # Python 3.11 has no names for the buffer slots.
        optional = {*dir(object), "__module__", "__buffer__", "__release_buffer__"}
        assert members - optional == set(vars(cls)) - optional


def test_native_functions_keep_their_names() -> None:
    """A profiler reads them."""
    for module in filter(inspect.ismodule, vars(_core).values()):
        for name, function in inspect.getmembers(module, inspect.isbuiltin):
            assert function.__name__ == name


def test_the_stub_has_the_right_signatures() -> None:
    names = declared(STUB.body)
    for name, node in names.items():
        kind = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
        if kind in ("_Unary", "_Binary", "_Ternary"):
            assert without_annotations(names[kind].body[0]) == runtime_signature(
                getattr(_core, name)
            )
    x = tr.zeros(1)
    for name, node in declared(names["Array"].body).items():
        member = vars(tr.Array).get(name)
        if isinstance(node, ast.Assign):
            module, function = ast.unparse(node.value).split(".")
            assert member is getattr(getattr(tr, module), function)
        elif inspect.isfunction(member):
            assert without_annotations(node) == runtime_signature(getattr(x, name))


@pytest.mark.skipif(not HEADERS.is_dir(), reason="the headers are not beside the tests")
def test_every_cpp_function_is_bound() -> None:
    # Pointers reach Python only in DLPack capsules, and the others serve the binding.
    unbound = ("interop", "binding", "command", "differentiation")
    paths = [path for path in HEADERS.glob("*.hpp") if path.stem not in unbound]
    text = "".join(path.read_text() for path in paths)
    functions = set(re.findall(r"^TRINE_API [^(;]*?(\w+)\(", text, re.MULTILINE))
    assert len(functions) > 200
    assert functions - {name for module in MODULES for name in module.__all__} == SPELLED_OTHERWISE


def test_everything_public_is_listed_and_documented() -> None:
    assert {name for name in dir(tr) if name[0] != "_"} == {
        name for name in tr.__all__ if name[0] != "_"
    }
    members = {name: getattr(module, name) for module in MODULES for name in module.__all__}
    for cls in (tr.Array, tr.Generator):
        members |= {f".{name}": member for name, member in vars(cls).items() if name[0] != "_"}
    for name, member in members.items():
        if (callable(member) and not get_origin(member)) or isinstance(member, property):
            assert member.__doc__, name


def test_inspection(device: str) -> None:
    info = tr.__array_namespace_info__()
    assert tr.zeros(1).__array_namespace__(api_version="2025.12") is tr
    assert info.default_device() == device and device in info.devices()
    assert info.default_dtypes()["real floating"] is tr.asarray(0.5).dtype
    assert info.default_dtypes()["indexing"] is tr.argmax(tr.ones(2)).dtype
    assert (
        list(info.dtypes(kind="real floating"))
        == ["float32", "float64"][: 1 + tr.supports(device, float)]
    )
