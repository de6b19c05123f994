"""Writes files atomically, so that a failure leaves the old one whole."""

import contextlib
import errno
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from engine.core.errors import BadFileError

_ANY_WRITE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside the file. It replaces the file if the block raises nothing."""
    target = path.resolve()
    with writing(path):
        _refuse_read_only(target)
    draft = target.with_name(f".{target.stem}.{os.getpid()}.tmp{path.suffix}")
    try:
        yield draft
        with writing(path):
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an OSError in the block into a BadFileError that names `path`."""
    try:
        yield
    except OSError as error:
        raise BadFileError(f"{path} cannot be written: {error.strerror or error}") from None


def replace_file(path: Path, text: str) -> None:
    """Write JSON text in one step. A lone surrogate, as in a file's name, becomes its escape."""
    with (
        atomic_write(path) as draft,
        writing(path),
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _refuse_read_only(file: Path) -> None:
    """Raise if a file is read-only, since renaming another onto it would succeed all the same."""
    if file.exists() and not (file.stat().st_mode & _ANY_WRITE and os.access(file, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only")
