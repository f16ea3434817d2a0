"""Reading and writing .npy, .npz, safetensors, Matrix Market and delimited text."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, TypedDict, Unpack

from . import _core, sparse
from ._core import Array
from ._dlpack import from_dlpack
from ._importing import asarray
from ._typing import ArrayLike, DeviceLike, DTypeLike, PathLike


class LoadOptions(TypedDict, total=False):
    dtype: DTypeLike | None
    device: DeviceLike | None
    columns: Sequence[int | str] | int | str | None
    numeric_only: bool
    delimiter: str | None
    decimal: str | None
    thousands: str | None
    header: bool | None
    skip_lines: int
    rows: int | None
    missing: Sequence[str | float] | str | float | None
    comment: str | None


class Table(NamedTuple):
    values: Array  # (rows, columns)
    names: list[str]  # One for each column, or none if there is no header.
    left_out: list[str]  # The columns that numeric_only dropped.


class Archive(dict[str, Array]):
    """The arrays of a .npz or safetensors file, by name and in order, and its `metadata`.

    All are already loaded, so closing it, as NumPy's users do, has no effect.
    """

    def __init__(
        self,
        arrays: Mapping[str, Array] | None = None,
        /,
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(arrays or {})
        self.metadata = dict(metadata or {})

    @property
    def files(self) -> list[str]:
        """The names."""
        return list(self)

    def close(self) -> None:
        """Does nothing."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


_DEFAULTS = dict.fromkeys(LoadOptions.__annotations__) | {
    "skip_lines": 0,
    "comment": "#",
}


def _existing(path: PathLike) -> bytes:
    os.stat(path)  # noqa: PTH116  It raises the right kind of OSError, such as FileNotFoundError.
    return os.fsencode(path)


def _listed(given: Any) -> list[object]:  # noqa: ANN401
    if hasattr(given, "tolist"):
        given = given.tolist()
    if given is None:
        return []
    return [given] if isinstance(given, str | int | float) else list(given)


def _prepare(path: PathLike, options: LoadOptions) -> tuple[bytes, dict[str, object]]:
    if unknown := options.keys() - _DEFAULTS.keys():
        raise TypeError(f"load: has no argument {min(unknown)!r}")
    complete: dict[str, object] = {**_DEFAULTS, **options}
    complete["missing"] = [str(spelling) for spelling in _listed(complete["missing"])]
    complete["columns"] = columns = _listed(complete["columns"])
    if any(isinstance(column, bool) for column in columns):
        raise TypeError("load: columns takes names or positions, not a mask")
    # To pandas, header=0 means the opposite of False.
    if type(complete["header"]) is int:
        raise TypeError("load: header is True or False; skip_lines passes over lines above it")
    return _existing(path), complete


def load(
    path: PathLike,
    /,
    *,
    allow_pickle: bool = False,
    names: Sequence[str] | None = None,
    memory_map: bool = True,
    **options: Unpack[LoadOptions],
) -> Any:  # noqa: ANN401
    """The array in a .npy file, or the (rows, columns) numbers of a text file, NaN where missing.

    A Matrix Market file gives its dense form; trine.sparse.load gives the sparse one.
    For a .npz or safetensors file it gives an Archive, as load_archive does, whose `names` and
    `memory_map` it takes. Pickles are never read, whatever allow_pickle says.

    Whatever is not given is worked out from the file. Besides dtype and device, text takes:

    columns       the names or positions to read, in this order
    numeric_only  leave out columns that hold mostly text or dates
    delimiter     a character; ' ' stands for any run of spaces and tabs
    decimal       '.' or ','; so is thousands
    header        whether the first line names the columns
    skip_lines    how many lines to pass over at the top
    rows          the most rows to read; setting it lets closing totals and empty rows through
    missing       more spellings of a missing value, such as '-999'
    comment       the character that starts a comment, '#' by default, or None

    Raises OSError, which for damaged or ambiguous content is a FormatError.
    """
    encoded, complete = _prepare(path, options)
    if not _core.holds_archive(encoded):
        if names is not None:
            raise ValueError(f"load: {os.fsdecode(path)} is no archive; for text, use columns")
        return _core.load(encoded, complete)
    if for_text := options.keys() - {"dtype", "device"}:
        raise ValueError(f"load: {os.fsdecode(path)} is an archive; {min(for_text)} is for text")
    dtype, device = options.get("dtype"), options.get("device")
    return load_archive(path, dtype=dtype, device=device, names=names, memory_map=memory_map)


def load_table(path: PathLike, /, **options: Unpack[LoadOptions]) -> Table:
    """load, with the names of the columns."""
    return Table(*_core.load_table(*_prepare(path, options)))


def _to_save(what: str, value: Any) -> Array:  # noqa: ANN401
    """Another library's array stays on the host, whatever the default device is."""
    if isinstance(value, Array):
        return value
    try:
        return asarray(value, device="cpu")
    except TypeError as error:
        with contextlib.suppress(AttributeError, BufferError, TypeError):
            return from_dlpack(value)  # Such as PyTorch's bfloat16, which NumPy lacks.
        raise TypeError(f"save: {what} is not an array: {error}") from None


def save(
    path: PathLike,
    x: ArrayLike | sparse.sparray,
    /,
    *,
    names: Sequence[str] = (),
    delimiter: str | None = None,
) -> None:
    """Writes a .npy, .csv, .tsv, .txt or .mtx file, as its ending says, atomically.

    All but .npy hold a matrix, or a vector as one column, and may have .gz added for gzip.
    `names` give a table a header. A sparse matrix goes to trine.sparse.save.
    """
    if not hasattr(x, "tocoo"):
        _core.save(os.fsencode(path), _to_save("x", x), names, delimiter)
    elif names or delimiter is not None:
        raise ValueError("save: a sparse matrix has no names or delimiter")
    else:
        sparse.save(path, x)


def load_archive(
    path: PathLike,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    names: Sequence[str] | None = None,
    memory_map: bool = True,
) -> Archive:
    """The arrays of a .npz or safetensors file.

    dtype       arrays of its kind (bool, integer, floating or complex) are converted to it
    names       the entries to read, in this order; the others may hold anything
    memory_map  whether arrays on the CPU may lie in the pages of a safetensors file, which no other
                program may then overwrite or shorten. Writing to the arrays never changes the file

    Raises OSError, which for damaged content is a FormatError.
    """
    wanted = [names] if isinstance(names, str) else names
    return Archive(*_core.load_archive(_existing(path), dtype, device, wanted, memory_map))


def save_archive(
    path: PathLike,
    arrays: Mapping[str, ArrayLike],
    /,
    *,
    metadata: Mapping[str, str] | None = None,
    compressed: bool = False,
) -> None:
    """Writes a .npz or .safetensors file, as the path's ending says, atomically.

    `metadata`, by default an Archive's own, is for safetensors, and `compressed` for .npz.
    """
    if not isinstance(arrays, Mapping):
        raise TypeError(f"save: needs a dict of arrays by name, not {type(arrays).__name__}")
    if metadata is None:
        metadata = arrays.metadata if isinstance(arrays, Archive) else {}
    for text in (*arrays, *metadata, *metadata.values()):
        if not isinstance(text, str):
            raise TypeError(f"save: names and metadata must be strings, not {text!r}")
    entries: dict[str, ArrayLike] = {
        name: _to_save(f"the entry {name!r}", value) for name, value in arrays.items()
    }
    _core.save_archive(os.fsencode(path), entries, dict(metadata), compressed)


def _save_npz(
    path: PathLike, unnamed: Sequence[ArrayLike], named: dict[str, ArrayLike], compressed: bool
) -> None:
    numbered = {f"arr_{number}": x for number, x in enumerate(unnamed)}
    if both := numbered.keys() & named.keys():
        raise ValueError(f"savez: the keyword {min(both)} is also the name of an unnamed array")
    name = os.fsdecode(path)
    complete = name if name.endswith(".npz") else f"{name}.npz"
    save_archive(complete, named | numbered, compressed=compressed)


def savez(
    path: PathLike, /, *unnamed: ArrayLike, allow_pickle: bool = False, **named: ArrayLike
) -> None:
    """Writes a .npz file as NumPy does: unnamed arrays become arr_0, arr_1 and so on, and the path
    gets the ending if it lacks it. Nothing is ever pickled."""
    _save_npz(path, unnamed, named, compressed=False)


def savez_compressed(
    path: PathLike, /, *unnamed: ArrayLike, allow_pickle: bool = False, **named: ArrayLike
) -> None:
    """savez, with each array deflated."""
    _save_npz(path, unnamed, named, compressed=True)
