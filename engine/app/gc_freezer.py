"""Keeps Python's garbage collector from pausing a large game."""

import contextlib
import gc

from engine.world import journal

_LARGE_LOAD = 500  # entities in one frame


class GcFreezer:
    """Freezes live objects after a large load, so that later collections skip them.

    A full collection visits every component, which pauses a large game. The freeze happens in the
    frame of the load, which is slow anyway. The load itself is frozen in parts as it goes, so that
    only that frame's collection walks the whole of it.
    """

    def __init__(self) -> None:
        self._last_count = self._frozen_count = 0  # counts of entities
        self._loading_count = 0  # at the last freeze that no full collection has followed
        gc.callbacks.append(self._after_collection)

    def after_frame(self, entities: int) -> None:
        """Collect and freeze if this frame added many entities. `entities` is the world's count."""
        if self._loading_count or self._is_large_load(entities):
            if gc.isenabled():  # whoever has switched it off wants no pause
                gc.unfreeze()  # the last level may have left cycles
                gc.collect()
            gc.freeze()
            self._frozen_count, self._loading_count = max(entities, 1), 0
        self._last_count = entities

    def freeze_once(self) -> None:
        """Freeze what is alive, unless something is frozen already. This takes no time."""
        if not self._frozen_count:
            gc.freeze()
            self._frozen_count = 1

    def close(self) -> None:
        with contextlib.suppress(ValueError):
            gc.callbacks.remove(self._after_collection)
        if self._frozen_count or self._loading_count:
            gc.unfreeze()

    def _is_large_load(self, entities: int) -> bool:
        # Only at a new peak, or each burst of particles would pay for a collection.
        return entities - self._last_count >= _LARGE_LOAD and entities > 1.25 * self._frozen_count

    def _after_collection(self, phase: str, details: dict[str, int]) -> None:
        entities = journal.entity_count()
        has_grown = entities - self._loading_count >= _LARGE_LOAD
        if phase == "stop" and has_grown and self._is_large_load(entities):
            gc.freeze()
            self._loading_count = entities
