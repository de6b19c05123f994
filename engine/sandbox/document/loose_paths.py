"""Finds the paths that a save to another folder would break, as no type hint marks them."""

import os
from collections.abc import Iterator
from pathlib import Path

from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.unknown import UnknownComponent


def paths_left_behind(document: SceneDocument, old: Path, new: Path) -> list[str]:
    """Return the texts in unknown components that name a file in `old`, and none in `new`."""
    if old.resolve() == new.resolve():
        return []
    components = (it for entry in document.entries.values() for it in entry.own.values())
    unknown = [vars(it) for it in components if isinstance(it, UnknownComponent)]
    # pathlib would raise for a text that is too long to be a name.
    is_file = os.path.isfile
    return [it for it in sorted({*_texts(unknown)}) if is_file(old / it) and not is_file(new / it)]


def _texts(top: object) -> Iterator[str]:
    waiting, seen = [top], set()
    while waiting:
        if isinstance(value := waiting.pop(), str):
            yield value
        elif isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            waiting += value.values() if isinstance(value, dict) else value
