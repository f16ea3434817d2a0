"""The element types."""

from __future__ import annotations

import builtins
import importlib
from typing import TYPE_CHECKING, Any, ClassVar, final

if TYPE_CHECKING:
    from ._core import Array
    from ._typing import ArrayLike

_PYTHON_TYPES = {builtins.bool: "bool", int: "int64", float: "float64", complex: "complex128"}
# ml_dtypes, through which NumPy has the narrow floats, calls this one otherwise.
_ML_DTYPES_NAMES = {"float8_e4m3": "float8_e4m3fn"}


@final
class DType:
    """The type of an array's elements.

    DType(x) is the dtype that x stands for: a name, a Python number type, or a NumPy dtype or
    scalar type. All of these do wherever a dtype is wanted.
    """

    __module__ = "trine"  # Pickles hold this name.
    __slots__ = ("itemsize", "kind", "name")
    _by_name: ClassVar[dict[str, DType]] = {}

    name: str
    kind: str  # NumPy's letter: b, i, u, f or c.
    itemsize: int

    def __new__(cls, dtype: object, /) -> DType:
        if isinstance(dtype, DType):
            return dtype
        name = dtype
        if isinstance(dtype, type):
            name = _PYTHON_TYPES.get(dtype, dtype.__name__)
        elif not isinstance(dtype, str):
            name = getattr(dtype, "name", None)
        found = cls._by_name.get(name.lstrip("<=|")) if isinstance(name, str) else None
        if found is None:
            raise TypeError(f"trine has no dtype {dtype!r}")
        return found

    def __setattr__(self, name: str, value: object, /) -> None:
        raise AttributeError("a dtype cannot be changed")

    def __eq__(self, other: object, /) -> builtins.bool:
        try:
            return self is DType(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"trine.{self.name}"

    def __reduce__(self) -> tuple[builtins.type[DType], tuple[str]]:
        return DType, (self.name,)

    def __call__(self, value: ArrayLike = 0, /) -> Array:
        """The value as an array of this dtype, as in float32(0.5)."""
        from ._importing import asarray

        return asarray(value, self)

    @property
    def __numpy_dtype__(self) -> Any:  # noqa: ANN401
        """NumPy's dtype of this name. bfloat16 and the 8-bit floats need ml_dtypes."""
        numpy = importlib.import_module("numpy")
        if hasattr(numpy, self.name):
            return numpy.dtype(self.name)
        name = _ML_DTYPES_NAMES.get(self.name, self.name)
        try:
            return numpy.dtype(getattr(importlib.import_module("ml_dtypes"), name))
        except ImportError:
            raise TypeError(f"NumPy has no {self.name}; install ml_dtypes, or use astype") from None

    @property
    def type(self) -> DType:
        """The dtype itself, which converts a value as NumPy's scalar type does."""
        return self


def _define(name: str, kind: str, itemsize: int, *other_names: str) -> DType:
    dtype = object.__new__(DType)
    for attribute, value in {"name": name, "kind": kind, "itemsize": itemsize}.items():
        object.__setattr__(dtype, attribute, value)
    DType._by_name.update(dict.fromkeys((name, *other_names), dtype))
    return dtype


bool = _define("bool", "b", 1, "bool_", "b1", "?")
int8 = _define("int8", "i", 1, "i1", "b", "byte")
int16 = _define("int16", "i", 2, "i2", "h", "short")
int32 = _define("int32", "i", 4, "i4", "i", "intc")
int64 = _define("int64", "i", 8, "i8", "l", "q", "int", "int_", "intp", "long", "longlong")
uint8 = _define("uint8", "u", 1, "u1", "B", "ubyte")
uint16 = _define("uint16", "u", 2, "u2", "H", "ushort")
uint32 = _define("uint32", "u", 4, "u4", "I", "uintc")
uint64 = _define("uint64", "u", 8, "u8", "L", "Q", "uint", "uintp", "ulong", "ulonglong")
float8_e4m3 = _define("float8_e4m3", "f", 1, *_ML_DTYPES_NAMES.values())
float8_e5m2 = _define("float8_e5m2", "f", 1)
float16 = _define("float16", "f", 2, "f2", "e", "half")
bfloat16 = _define("bfloat16", "f", 2)
float32 = _define("float32", "f", 4, "f4", "f", "single")
float64 = _define("float64", "f", 8, "f8", "d", "double", "float")
complex64 = _define("complex64", "c", 8, "c8", "F", "csingle")
complex128 = _define("complex128", "c", 16, "c16", "D", "cdouble", "complex")

ALL = tuple(dict.fromkeys(DType._by_name.values()))
NOT_IN_NUMPY = (float8_e4m3, float8_e5m2, bfloat16)
