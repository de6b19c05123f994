"""Finds the folder in which a game keeps one player's saves and settings."""

import hashlib
import os
import re
import sys
import tempfile
from pathlib import Path

from engine.core import paths
from engine.core.writing import writing

_NOT_IN_A_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class UserFolder:
    """Chooses the folder when it is first asked for. Only a game in a window gets the real one."""

    def __init__(self, title: str = "", *, has_window: bool = False) -> None:
        self._title, self._has_window = title, has_window
        self._path: Path | None = None
        self._temporary: tempfile.TemporaryDirectory[str] | None = None

    def path(self) -> Path:
        """Return the folder, which may not exist yet."""
        self._path = self._path or self._choose()
        return self._path

    def made(self) -> Path:
        """Return the folder, after making it if need be."""
        with writing(path := self.path()):
            path.mkdir(parents=True, exist_ok=True)
        return path

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()

    def _choose(self) -> Path:
        if chosen := os.environ.get("GLOAM_USER_FOLDER"):
            return Path(chosen).expanduser().absolute()
        if not self._has_window or "PYTEST_CURRENT_TEST" in os.environ:
            self._temporary = tempfile.TemporaryDirectory(
                prefix="gloam-", ignore_cleanup_errors=True
            )
            return Path(self._temporary.name)
        import platformdirs

        return platformdirs.user_data_path(roaming=True) / self._name()

    def _name(self) -> Path:
        """Return the game's title as a file's name. With no title, its place tells it apart."""
        if self._title.partition(":")[0] not in ("", "Gloam"):
            return Path(_file_name(self._title))
        is_shipped = getattr(sys, "frozen", False)
        place = Path(sys.executable) if is_shipped else paths.game_folder() or Path.cwd()
        digest = hashlib.sha256(os.fsencode(place.resolve())).hexdigest()[:8]
        return Path("Gloam", f"{_file_name(place.stem)}-{digest}")


def _file_name(title: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", title)[:60].strip(" .") or "_"
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name
