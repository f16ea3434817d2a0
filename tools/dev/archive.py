"""Writing a .tar.xz that is quick to make again.

Both tar members and xz streams may be joined end to end. So groups of files are compressed apart,
on all cores, and each is kept until it changes.
"""

from __future__ import annotations

import hashlib
import shutil
import tarfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .shell import CORES


@dataclass(frozen=True)
class Member:
    name: str
    source: Path
    edit: Callable[[Path], None] | None = None
    """Changes a copy of the source before it is packed."""


def compress(data: bytes) -> bytes:
    # Some Pythons are built without lzma, and the other commands should work with those.
    import lzma

    window = min(max(len(data), 2**20), 2**26)
    return lzma.compress(
        data, filters=[{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": window}]
    )


def tar_entry(member: Member, top: str, scratch: Path) -> bytes:
    shutil.copyfile(member.source, scratch)
    if member.edit is not None:
        member.edit(scratch)
    data = scratch.read_bytes()
    status = member.source.stat()
    header = tarfile.TarInfo(f"{top}/{member.name}")
    header.size, header.mode, header.mtime = len(data), status.st_mode, int(status.st_mtime)
    return header.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def pack(group: list[Member], top: str, cache: Path) -> Path:
    """Returns the file in the cache that holds the compressed members."""
    identity = hashlib.sha256()
    for member in group:
        status = member.source.stat()
        line = f"{top}/{member.name} {member.source} {status.st_mtime_ns} {status.st_size}"
        identity.update(line.encode())
    piece = cache / identity.hexdigest()
    if piece.exists():
        return piece
    scratch = piece.with_suffix(".part")
    scratch.write_bytes(compress(b"".join(tar_entry(member, top, scratch) for member in group)))
    return scratch.replace(piece)


def write(output: Path, top: str, groups: list[list[Member]], cache: Path) -> None:
    """Writes an archive that unpacks into the folder `top`."""
    cache.mkdir(parents=True, exist_ok=True)
    output.parent.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(CORES) as pool:
        pieces = list(pool.map(lambda group: pack(group, top, cache), groups))
    with output.open("wb") as stream:
        stream.writelines(piece.read_bytes() for piece in pieces)
        stream.write(compress(bytes(2 * tarfile.BLOCKSIZE)))
    for stale in set(cache.iterdir()) - set(pieces):
        stale.unlink()
