"""Holds what the editor shows in the place of the files that its level names, and are missing."""

import os
from pathlib import Path

from engine.core.paths import record_read
from engine.resources.resource import Resource

_current: dict[Path, Resource] = {}


def use(stand_ins: dict[Path, Resource]) -> None:
    """Make these the running level's stand-ins."""
    global _current
    _current = stand_ins


def stand_in_for(path: Path) -> Resource | None:
    """Return a file's stand-in, if it has one and is still missing."""
    if path not in _current or os.path.lexists(path):
        return None
    record_read(path)  # so that the level is reloaded when the file is back
    return _current[path]
