"""Writing a .tar.xz that is quick to make again.

Both tar members and xz streams may be joined end to end. So each file is compressed by itself, on
all cores, and kept until it changes.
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

    return lzma.compress(data, preset=1)


def pack(member: Member, top: str, cache: Path) -> Path:
    """Returns the file in the cache that holds the compressed member."""
    status = member.source.stat()
    header = tarfile.TarInfo(f"{top}/{member.name}")
    identity = f"{header.name} {member.source} {status.st_mtime_ns} {status.st_size}"
    piece = cache / hashlib.sha256(identity.encode()).hexdigest()
    if piece.exists():
        return piece
    copy = piece.with_suffix(".part")
    shutil.copyfile(member.source, copy)
    if member.edit is not None:
        member.edit(copy)
    data = copy.read_bytes()
    header.size, header.mode, header.mtime = len(data), status.st_mode, int(status.st_mtime)
    copy.write_bytes(compress(header.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)))
    return copy.replace(piece)


def write(output: Path, top: str, members: list[Member], cache: Path) -> None:
    """Writes an archive that unpacks into the folder `top`."""
    cache.mkdir(parents=True, exist_ok=True)
    output.parent.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(CORES) as pool:
        pieces = list(pool.map(lambda member: pack(member, top, cache), members))
    with output.open("wb") as stream:
        stream.writelines(piece.read_bytes() for piece in pieces)
        stream.write(compress(bytes(2 * tarfile.BLOCKSIZE)))
    for stale in set(cache.iterdir()) - set(pieces):
        stale.unlink()
