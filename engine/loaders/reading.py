"""What the readers of files have in common."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from engine.errors import BadFileError, GloamError
from engine.paths import note, settled

_DEEPEST = 4  # parts of a path that may have travelled with a model


@dataclass
class Reading:
    """One read of a model file."""

    path: Path
    report: Callable[[float], object]  # takes the share that is done
    remarks: dict[str, None] = field(default_factory=dict)

    def remark(self, message: str) -> None:
        """Warn of this, once, if the file turns out to be good."""
        self.remarks[message] = None


@contextlib.contextmanager
def blame(place: str) -> Iterator[None]:
    """Put the place in front of the message of whatever goes wrong."""
    try:
        yield
    except (GloamError, ValueError, TypeError, OSError) as error:
        raise BadFileError(f"{place}: {error}") from None


def beside(file: Path, name: str) -> Path:
    """The file that `file` names, as the machine that wrote it would have found it.

    That may have had backslashes and ignored case. Exporters also write paths of their own
    machine, for files that then travel beside the model.
    """
    written = PureWindowsPath(name)
    if written.drive.startswith("\\\\"):  # even to look for it would ask the network
        return _in_any_case(file.parent, written.name)
    parts = written.parts[bool(written.anchor) :]
    path = functools.reduce(_in_any_case, parts, file.parent / written.anchor.replace("\\", "/"))
    tails = (parts[start:] for start in range(max(len(parts) - _DEEPEST, 0), len(parts)))
    travelled = (functools.reduce(_in_any_case, tail, file.parent) for tail in tails)
    found = settled(path if is_file(path) else next(filter(is_file, travelled), path))
    note(found)
    return found


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - pathlib's raises for a name that is too long


def _in_any_case(folder: Path, name: str) -> Path:
    with contextlib.suppress(OSError):
        if not (folder / name).exists():
            for entry in sorted(folder.iterdir()):
                if entry.name.casefold() == name.casefold():
                    return entry
    return folder / name
