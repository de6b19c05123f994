"""Stores copies of unsaved edits, and finds those whose editors have gone.

A copy is a line of JSON and then the scenes' bytes. Its editor holds a lock on a file beside it,
which the system releases however that process ends.
"""

import contextlib
import json
import os
import secrets
import sys
from pathlib import Path
from typing import BinaryIO

import msgspec

from engine.core.writing import atomic_write
from engine.sandbox.document.user_folder import StoredFiles

_LATEST = 3e10  # seconds since 1970; Windows cannot give the date of a much later time


class StoredScene(msgspec.Struct):
    """Describes one of the scenes whose bytes follow the header."""

    path: str  # where its relative paths start from
    size: int
    digests: dict[str, str]  # of the files that the edits were made to


class Header(msgspec.Struct):
    """Is the first line of a copy, and says what was being edited."""

    level: str  # the file that was being edited, or "" for a scene that had none
    opens: str  # the file to open, with the scenes in the place of their files
    time: float
    scenes: list[StoredScene]
    has_more: bool = False  # whether another copy has the edits that these scenes cannot hold


class RecoveryFile:
    """One copy, which no other editor offers or changes while this object holds its lock."""

    def __init__(self, path: Path, lock: BinaryIO) -> None:
        self.path, self._lock = path, lock

    @classmethod
    def create(cls, folder: Path) -> "RecoveryFile":
        folder.mkdir(0o700, parents=True, exist_ok=True)
        claimed = cls.claim(folder / f"{secrets.token_hex(8)}.edits")
        if claimed is None:
            raise OSError(f"no file can be locked in {folder}")
        return claimed

    @classmethod
    def claim(cls, path: Path) -> "RecoveryFile | None":
        """Return the copy at `path`, or None if a running editor has it."""
        lock = path.with_suffix(".lock").open("ab")
        try:
            _lock(lock)
        except OSError:
            lock.close()
            return None
        return cls(path, lock)

    def write(self, header: Header, scenes: list[bytes]) -> None:
        with atomic_write(self.path) as draft, draft.open("wb") as file:
            file.writelines([_encode(header), b"\n", *scenes])
            file.flush()
            os.fsync(file.fileno())

    def read(self) -> tuple[Header, dict[Path, bytes]]:
        with self.path.open("rb") as file:
            header = _decode(file.readline())
            return header, {Path(it.path): file.read(it.size) for it in header.scenes}

    def release(self) -> None:
        """Leave the copy for another editor to offer."""
        self._lock.close()

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self.release()
        with contextlib.suppress(OSError):
            self.path.with_suffix(".lock").unlink()


def abandoned(folder: Path, stored: StoredFiles) -> list[tuple[Path, Header]]:
    """Return the copies that no running editor holds, newest first."""
    paths = sorted(folder.glob("[!.]*.edits"))
    headers = (stored.read(it, "A copy of unsaved edits", _header_if_abandoned) for it in paths)
    found = [(path, header) for path, header in zip(paths, headers, strict=True) if header]
    return sorted(found, key=lambda it: -it[1].time)


def _header_if_abandoned(path: Path) -> Header | None:
    if not (claimed := RecoveryFile.claim(path)):
        return None
    claimed.release()
    with path.open("rb") as file:
        header = _decode(file.readline())
        if path.stat().st_size - file.tell() < sum(it.size for it in header.scenes):
            raise ValueError("it ends too soon")
    if not 0 <= header.time < _LATEST:
        raise ValueError("its time is out of range")
    return header


# The standard library's JSON keeps the lone surrogates that a file's name may have.
def _encode(header: Header) -> bytes:
    return json.dumps(msgspec.to_builtins(header)).encode()


def _decode(line: bytes) -> Header:
    return msgspec.convert(json.loads(line), Header)


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
