"""Writing a file so that a failure leaves the old one whole."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from engine.errors import BadFileError


@contextlib.contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A name to write to beside the file, which takes its place if all goes well."""
    target = path.resolve()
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
    try:
        yield
    except OSError as error:
        raise BadFileError(f"{path} cannot be written: {error.strerror or error}") from None


def replace_file(path: Path, text: str) -> None:
    with (
        drafting(path) as draft,
        writing(path),
        draft.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def written_from(folder: Path, file: Path) -> str:
    """Relative, unless it is on another of Windows's drives."""
    is_near = file.drive in ("", folder.drive)
    return Path(os.path.relpath(file, folder) if is_near else file).as_posix()
