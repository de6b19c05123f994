"""Opens the scene files of earlier versions.

Version 2 only adds to version 1, apart from what is here and from the decoder's tags.
"""

import re

from engine.loaders.scene.format import GAME_PREFIX, SceneFile

# A shipped game's save named the temporary folder that PyInstaller had unpacked the game into.
_UNPACKED = re.compile(r"^(?:.*/)?_MEI\w+/")
_SAVED_LAYOUT = re.compile(r'\{\s+"version": 1,\s+"settings": \{.*\},?\r?\n(\}|.*\[\r?\n +\{")')


def migrated_name(name: str, version: int) -> str:
    """Return a file's name as the present version writes it."""
    return _UNPACKED.sub(GAME_PREFIX, name) if version == 1 else name


def needs_fingerprints(file: SceneFile, text: str) -> bool:
    """Return whether outside files need fingerprints. Version 1 saved scenes without them."""
    return file.version > 1 or not _SAVED_LAYOUT.match(text)
