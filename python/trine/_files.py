"""Reading and writing .npy files and delimited text."""

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

from . import _core
from ._core import Array
from ._typing import ArrayLike, DeviceLike, DTypeLike

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class LoadOptions(TypedDict, total=False):
    dtype: DTypeLike | None
    device: DeviceLike | None
    columns: Sequence[int | str]
    numeric_only: bool
    delimiter: str | None
    decimal: str | None
    thousands: str | None
    header: bool | None
    skip_lines: int
    rows: int | None
    missing: Sequence[str]
    comment: str | None


class Table(NamedTuple):
    values: Array  # (rows, columns)
    names: list[str]  # One for each column, or none if there is no header.
    left_out: list[str]  # The columns that numeric_only dropped.


_DEFAULTS = dict.fromkeys(LoadOptions.__annotations__) | {
    "columns": (),
    "skip_lines": 0,
    "missing": (),
    "comment": "#",
}


def _prepare(path: PathLike, options: LoadOptions) -> tuple[bytes, dict[str, object]]:
    if unknown := options.keys() - _DEFAULTS.keys():
        raise TypeError(f"load: has no argument {min(unknown)!r}")
    complete: dict[str, object] = {**_DEFAULTS, **options}
    for name in ("columns", "missing"):
        if isinstance(complete[name], str | int):
            complete[name] = [complete[name]]
    os.stat(path)  # noqa: PTH116  It raises the right kind of OSError, such as FileNotFoundError.
    return os.fsencode(path), complete


def load(path: PathLike, /, **options: Unpack[LoadOptions]) -> Array:
    """The array in a .npy file, or the (rows, columns) numbers of a text file, NaN where missing.

    Whatever is not given is worked out from the file. Besides dtype and device, text takes:

    columns       the names or positions to read, in this order
    numeric_only  leave out columns that hold mostly text or dates
    delimiter     a character; ' ' stands for any run of spaces and tabs
    decimal       '.' or ','; so is thousands
    header        whether the first line names the columns
    skip_lines    how many lines to pass over at the top
    rows          the most rows to read
    missing       more spellings of a missing value, such as '-999'
    comment       the character that starts a comment, '#' by default, or None

    Raises OSError, which for damaged or ambiguous content is a FormatError.
    """
    return _core.load(*_prepare(path, options))


def load_table(path: PathLike, /, **options: Unpack[LoadOptions]) -> Table:
    """load, with the names of the columns."""
    return Table(*_core.load_table(*_prepare(path, options)))


def save(
    path: PathLike, x: ArrayLike, /, *, names: Sequence[str] = (), delimiter: str | None = None
) -> None:
    """Writes a .npy, .csv, .tsv or .txt file, as the path's ending says, atomically.

    Text holds a matrix, or a vector as one column, and has a header if there are `names`.
    """
    _core.save(os.fsencode(path), x, names, delimiter)
