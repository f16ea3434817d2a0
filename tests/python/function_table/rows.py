"""What a row is, and the operands that many share."""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import trine as tr

# An argument that stands for the name of the dtype under test.
DTYPE = object()


class Sample:
    """An operand in the dtype under test. Integers round `values`, without a sign if they have
    none, and bools are true where those are positive, unless `whole` or `truth` say otherwise."""

    def __init__(self, values: Any, *, whole: Any = None, truth: Any = None, imag: Any = None):
        self.values = np.asarray(values, float)
        self.whole = np.rint(self.values) if whole is None else np.asarray(whole)
        self.truth = self.values > 0 if truth is None else np.asarray(truth, bool)
        # No imaginary part is zero by default, which keeps clear of branch cuts.
        pattern = np.resize([0.5, -0.25, 1, -1.5, 0.75], self.values.shape)
        self.imag = pattern if imag is None else np.asarray(imag)

    def __getitem__(self, index: Any) -> "Sample":
        parts = {name: getattr(self, name)[index] for name in ("whole", "truth", "imag")}
        return Sample(self.values[index], **parts)

    def values_for(self, dtype: str) -> np.ndarray:
        if dtype == "bool":
            return np.asarray(self.truth)
        if "int" in dtype:
            return np.asarray(np.abs(self.whole) if dtype[0] == "u" else self.whole).astype(dtype)
        return np.asarray(self.values + 1j * self.imag if "complex" in dtype else self.values)


@dataclass(frozen=True)
class Row:
    name: str  # Within the package, such as "linalg.solve".
    label: str  # On the page.
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    by: Callable[..., Any]
    like: Callable[..., Any]
    is_numpys: bool  # Whether `like` also decides the result's dtypes and what may be refused.
    then: Callable[..., Any] | None
    tolerance: float
    cpp: str

    @property
    def has_operands(self) -> bool:
        first = [part[0] if isinstance(part, list) else part for part in self.arguments]
        return any(isinstance(part, Sample) for part in [*first, *self.options.values()])


def member(root: Any, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), root)


def row(name, *arguments, by=None, like=None, then=None, tolerance=0.0, cpp="", note="", **options):
    """A call of trine's function of that name, or of `by`, to compare with NumPy's, or with `like`.

    Samples and NumPy arrays among the arguments become trine's arrays. `then` turns results that
    are not unique, as NumPy arrays, into what `like` gives. `tolerance` is relative, for results
    that are less exact than their dtype. `cpp` is the name in C++, if that is another.
    """
    label = f"{name} ({note})" if note else name
    by = by or member(tr, name)
    reference = like or (lambda *given, **named: member(np, name)(*given, **named))
    return Row(
        name, label, arguments, options, by, reference, like is None, then, tolerance, cpp or name
    )


def each(names: str, *arguments: Any, **options: Any) -> list[Row]:
    return [row(name, *arguments, **options) for name in names.split()]


def scipy(path: str) -> Callable[..., Any]:
    """A function of SciPy's, imported when it is called: a pass on a GPU needs only NumPy."""
    module, _, name = f"scipy.{path}".rpartition(".")
    return lambda *given, **named: getattr(importlib.import_module(module), name)(*given, **named)


def adjoint(a: np.ndarray) -> np.ndarray:
    return a.conj().mT


def pattern(*shape: int, shift: int = 0) -> Sample:
    """Numbers that even the 8-bit floats hold exactly."""
    cycle = [0.25, -0.75, 1.5, -3, 2, 0.5, -1.25, 0, -0.375, 1, 2.5, -2, 1.75]
    return Sample(np.resize(np.roll(cycle, shift), shape))


X = pattern(3, 4)
Y = pattern(3, 4, shift=5)
CUBE = pattern(2, 3, 4)
V = pattern(7)
W = pattern(7, shift=3)
POSITIVE = Sample([[1, 2.5, 0.75, 3], [1.5, 2, 1.25, 1], [3, 0.625, 2, 1.75]])
FRACTION = Sample(np.resize([0.25, 0.875, 0.5, 0.125, 0.75], (3, 4)), truth=X.truth)
GAPPY = Sample(np.where(X.values == 2, np.nan, X.values), whole=X.whole, truth=X.truth)
MASK = X.values < 0.4
# Hermitian and positive definite. Of bools, only the identity is.
DEFINITE = Sample(
    [[4, 1, 0, -1], [1, 5, 2, 0], [0, 2, 6, 1], [-1, 0, 1, 7]],
    truth=np.eye(4),
    imag=[[0, 0.5, 0, 1], [-0.5, 0, -1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]],
)
# Far from singular, with eigenvalues in the right half plane.
SQUARE = Sample(
    [[4, -2, 0, 1], [2, 5, 1, 0], [0, -1, 6, 2], [1, 0, 0, 3]],
    truth=[[1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 1, 0], [0, 0, 0, 1]],
)
SIDE = pattern(4, shift=4)
