"""The state of one model load, and the error reporting that all file readers share."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engine.core.errors import BadFileError, GloamError
from engine.loaders.confinement import Confinement


@dataclass
class LoadContext:
    """The state of one read of a model file."""

    path: Path
    confinement: Confinement  # finds the files that the model names
    report: Callable[[float], object]  # called with the progress, from 0 to 1
    warnings: dict[str, None] = field(default_factory=dict)

    def warn(self, message: str) -> None:
        """Queue a warning. Each distinct one is given once, and only if the load succeeds."""
        self.warnings[printable(message)] = None


def printable(text: str) -> str:
    r"""Return `text` with each byte that was not UTF-8 written as an escape, such as \xfc."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


@contextlib.contextmanager
def error_context(place: str) -> Iterator[None]:
    """Turn an error in the block into a BadFileError whose message starts with `place`."""
    try:
        yield
    except (GloamError, ValueError, TypeError, OSError) as error:
        raise BadFileError(f"{place}: {error}") from None
