"""Finds the folder in which the editor keeps its own files, reads those, and lists recent files."""

import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from engine.core.errors import BadFileError, say
from engine.core.writing import replace_file, writing

_MOST_RECENT = 10
_Contents = TypeVar("_Contents")


def user_folder(*, has_window: bool) -> Path | None:
    """Return the editor's folder. Unless one is chosen, a test or a run with no window has none."""
    if chosen := os.environ.get("GLOAM_USER_FOLDER"):
        return Path(chosen).expanduser().absolute() / "editor"
    if not has_window or "PYTEST_CURRENT_TEST" in os.environ:
        return None
    return platformdirs.user_state_path("Gloam", appauthor=False) / "editor"


class StoredFiles:
    """Reads and writes the editor's own files. None is worth an exception, so it lists `faults`."""

    def __init__(self) -> None:
        self.faults: list[str] = []  # that the status line has not shown yet
        self._said: set[str] = set()
        self._unread: set[Path] = set()  # which are never written, since they may be of value

    def read(self, path: Path, what: str, parse: Callable[[Path], _Contents]) -> _Contents | None:
        """Return what `parse` makes of a file, or None. A damaged one is given another name."""
        self._unread.discard(path)
        try:
            return parse(path)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self._unread.add(path)
            self._report(f"{what} cannot be read from {path}: {error.strerror or error}")
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            self._report(f"{what} is damaged ({error}), and is kept as {self._set_aside(path)}")
        return None

    def write(self, path: Path, what: str, text: str) -> None:
        if path in self._unread:
            return
        try:
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, text)
        except BadFileError as error:
            self._report(f"{what} is not kept: {error}")

    def _set_aside(self, path: Path) -> Path:
        names = (path.with_name(f"{path.name}.damaged-{n}") for n in itertools.count(1))
        try:
            return path.rename(next(it for it in names if not os.path.lexists(it)))
        except OSError:
            self._unread.add(path)
            return path

    def _report(self, fault: str) -> None:
        if fault not in self._said:
            self._said.add(fault)
            self.faults.append(fault)
            say(fault)


class RecentFiles:
    """The files that were opened or saved last, newest first. Editors that run at once share it."""

    _WHAT = "The list of recent files"

    def __init__(self, folder: Path | None, stored: StoredFiles) -> None:
        self._file, self._stored = folder and folder / "recent.json", stored
        self._listed = self._read() or []  # with those that are missing now, as on another drive
        self.paths = list(filter(os.path.isfile, self._listed))

    def add(self, path: Path) -> None:
        others = (it for it in self._read() or self._listed if it != path)
        self._listed = [path, *others][:_MOST_RECENT]
        self.paths = list(filter(os.path.isfile, self._listed))
        if self._file:
            text = json.dumps(list(map(str, self._listed)), indent=0)
            self._stored.write(self._file, self._WHAT, text)

    def _read(self) -> list[Path] | None:
        return self._stored.read(self._file, self._WHAT, _paths_in) if self._file else None


def _paths_in(file: Path) -> list[Path]:
    names = msgspec.convert(json.loads(file.read_bytes()), list[str])
    return list(map(Path, names[:_MOST_RECENT]))
