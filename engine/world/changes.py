"""What has changed in the scene since one reader last looked."""

from collections.abc import Callable, Iterable

import numpy as np

from engine.components import Record
from engine.maths.arrays import Ints, Mask, grown


class Changes:
    """At first, everything has."""

    def __init__(
        self, length: int, kinds: Iterable[type[Record]], rows: Callable[[type[Record]], Ints]
    ) -> None:
        self._moved, self._rows = np.ones(length, bool), rows
        self._has_moves = True
        self._bookmarks = dict.fromkeys(kinds, 0)

    def note(self, moved: Mask) -> None:
        if len(moved) > len(self._moved):
            self._moved = grown(self._moved, len(moved))
        self._moved |= moved
        self._has_moves = True

    def any(self) -> bool:
        bookmarks = self._bookmarks.items()
        return self._has_moves or any(kind._table.stamps.latest >= at for kind, at in bookmarks)

    def take(self) -> Mask:
        """By slot. The scene must have been placed."""
        changed, self._moved = self._moved, np.zeros_like(self._moved)
        self._has_moves = False
        for kind, bookmark in self._bookmarks.items():
            stamps = kind._table.stamps
            changed |= stamps.written_since(bookmark, self._rows(kind))
            self._bookmarks[kind] = stamps.bookmark()
        return changed
