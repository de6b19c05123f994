"""What has changed in the scene since one reader last looked."""

from collections.abc import Callable, Iterable

import numpy as np

from engine.components import Record
from engine.components.record import table_of
from engine.maths.arrays import Ints, Mask, grown


class Changes:
    """At first, everything has."""

    def __init__(
        self, length: int, kinds: Iterable[type[Record]], rows: Callable[[type[Record]], Ints]
    ) -> None:
        self._moved, self._rows = np.ones(length, bool), rows
        self._has_moves = True
        self._last_seen_ticks = dict.fromkeys(kinds, 0)

    def note(self, moved: Mask) -> None:
        if len(moved) > len(self._moved):
            self._moved = grown(self._moved, len(moved))
        self._moved |= moved
        self._has_moves = True

    def any(self) -> bool:
        last_seen_ticks = self._last_seen_ticks.items()
        return self._has_moves or any(
            table_of(kind).ticks.latest >= at for kind, at in last_seen_ticks
        )

    def take(self) -> Mask:
        """By slot. The scene must have been placed."""
        changed, self._moved = self._moved, np.zeros_like(self._moved)
        self._has_moves = False
        for kind, last_seen_tick in self._last_seen_ticks.items():
            ticks = table_of(kind).ticks
            changed |= ticks.written_since(last_seen_tick, self._rows(kind))
            self._last_seen_ticks[kind] = ticks.advance()
        return changed
