"""Arrays as text."""

import re
import sys

from ._core import Array

_options = {"precision": 8, "threshold": 1000, "edgeitems": 3, "linewidth": 75}


def get_printoptions() -> dict[str, int]:
    """The options of set_printoptions, as they are now."""
    return dict(_options)


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: float | None = None,
) -> None:
    """Sets the digits after the point, the size above which an array is summarised, the entries
    kept at each end of a summarised axis, and the length of a line. The second and the last may be
    inf."""
    given = zip(_options, (precision, threshold, edgeitems, linewidth), strict=True)
    changes = {name: int(min(value, sys.maxsize)) for name, value in given if value is not None}
    for name, least in {"precision": 0, "edgeitems": 1}.items():
        if changes.get(name, least) < least:
            raise ValueError(
                f"set_printoptions: {name} must be at least {least}, not {changes[name]}"
            )
    _options.update(changes)


def to_str(x: Array, /) -> str:
    return x._to_text(tuple(_options.values()))


def to_repr(x: Array, /) -> str:
    # A complex number may have spaces inside it, but it ends in j.
    ends = r"(?:(?<=[j\]])|(?<=\.\.\.))" if x.dtype.kind == "c" else r"(?<=[^\s\[])"
    values = re.sub(ends + r"(?=\s+[^\s\]])", ",", to_str(x))
    values = re.sub(r"\n(?=.)", "\n      ", values)
    shape = f", shape={x.shape}" if x.size == 0 or x.size > _options["threshold"] else ""
    device = "" if x.device == "cpu" else f", device='{x.device}'"
    return f"Array({values}{shape}, dtype={x.dtype}{device})"
