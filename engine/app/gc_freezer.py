"""Keeps Python's garbage collector from pausing a large game."""

import gc

_LARGE_LOAD = 500  # entities in one frame


class GcFreezer:
    """Freezes live objects after a large load, so that later collections skip them.

    A full collection visits every component, which pauses a large game. The freeze happens in the
    frame of the load, which is slow anyway.
    """

    def __init__(self) -> None:
        self._last_count = self._frozen_count = 0  # counts of entities

    def after_frame(self, entities: int) -> None:
        """Collect and freeze if this frame added many entities. `entities` is the world's count."""
        # Only at a new peak, or each burst of particles would pay for a collection.
        if entities - self._last_count >= _LARGE_LOAD and entities > 1.25 * self._frozen_count:
            gc.unfreeze()  # the last level may have left cycles
            gc.collect()
            gc.freeze()
            self._frozen_count = entities
        self._last_count = entities

    def freeze_once(self) -> None:
        """Freeze what is alive, unless something is frozen already. This takes no time."""
        if not self._frozen_count:
            gc.freeze()
            self._frozen_count = 1

    def close(self) -> None:
        if self._frozen_count:
            gc.unfreeze()
