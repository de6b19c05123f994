"""Writing a file so that a failure leaves the old one whole."""

import os
from pathlib import Path

from engine.errors import BadFileError


def replace_file(path: Path, text: str) -> None:
    """Write beside the file, and then swap."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise BadFileError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
