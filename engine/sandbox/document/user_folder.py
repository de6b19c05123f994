"""Finds the folder in which the editor keeps its own files, and lists the recent files there."""

import contextlib
import json
import os
from pathlib import Path

import platformdirs

from engine.core.errors import BadFileError
from engine.core.writing import replace_file

_MOST_RECENT = 10


def user_folder(*, has_window: bool) -> Path | None:
    """Return the editor's folder. Unless one is chosen, a test or a run with no window has none."""
    if chosen := os.environ.get("GLOAM_USER_FOLDER"):
        return Path(chosen).expanduser().absolute() / "editor"
    if not has_window or "PYTEST_CURRENT_TEST" in os.environ:
        return None
    return platformdirs.user_state_path("Gloam", appauthor=False) / "editor"


class RecentFiles:
    """The files that were opened or saved last, newest first. Editors that run at once share it."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder and folder / "recent.json"
        self.paths = self._read() or []

    def add(self, path: Path) -> None:
        others = (it for it in self._read() or self.paths if it != path)
        self.paths = [path, *others][:_MOST_RECENT]
        if self._file:
            with contextlib.suppress(OSError, BadFileError):  # the list is only a convenience
                self._file.parent.mkdir(parents=True, exist_ok=True)
                replace_file(self._file, json.dumps(list(map(str, self.paths)), indent=0))

    def _read(self) -> list[Path] | None:
        with contextlib.suppress(OSError, ValueError, TypeError):
            names = json.loads(self._file.read_bytes()) if self._file else None
            if isinstance(names, list):
                return [Path(name) for name in names[:_MOST_RECENT] if os.path.isfile(Path(name))]  # noqa: PTH113
        return None
