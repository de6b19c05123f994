"""Keeping Python's cycle collector from pausing a large game."""

import gc

_LARGE_LOAD = 500  # entities in one frame


class Collector:
    """A full collection visits every component, so it pauses a large game.

    After a large load, in a frame that is slow anyway, what is alive is set aside where later
    collections do not look.
    """

    def __init__(self) -> None:
        self._last = self._frozen = 0  # counts of entities

    def after_frame(self, entities: int) -> None:
        # Only at a new height, or each burst of particles would pay for a collection.
        if entities - self._last >= _LARGE_LOAD and entities > 1.25 * self._frozen:
            gc.unfreeze()  # the last level may have left cycles
            gc.collect()
            gc.freeze()
            self._frozen = entities
        self._last = entities

    def close(self) -> None:
        if self._frozen:
            gc.unfreeze()
