"""Chooses which shadow casters are traced, when there are more than can be."""

import numpy as np

from engine.extract.tracing.layout import MOST_INSTANCES
from engine.maths.arrays import Floats, Ints, Mask, grown

_SLOTS_A_FRAME = 8192
_MOST_URGENT = 1024  # changed casters that are weighed at once, and not when their turn comes
_LOYALTY = 1.5  # a newcomer must look this many times larger than the one that it replaces


def distances(boxes: Floats, point: Floats) -> Floats:
    """Return how far a point is from each of the (6, n) boxes."""
    point = point.astype(boxes.dtype)[:, None]
    gaps = np.maximum(np.maximum(boxes[:3] - point, point - boxes[3:]), 0)
    return np.asarray(np.sqrt(np.einsum("in,in->n", gaps, gaps)))


class Choice:
    """Keeps the casters that look largest from the camera. It weighs a run of slots each frame."""

    def __init__(self) -> None:
        self.slots: Ints = np.zeros(0, np.intp)
        self._is_chosen: Mask = np.zeros(0, bool)
        self._casts = self._is_chosen
        self._next = self._unweighed = 0
        self._camera: Floats = np.full(3, np.inf)
        self._slack = 0.0  # how far the camera may move before all are weighed again

    @property
    def is_complete(self) -> bool:
        return self._unweighed <= 0

    def update(
        self,
        casts: Mask,
        boxes: Floats,
        moved: Mask | None,
        origin: Floats,
        camera: Floats,
        *,
        finish: bool,
    ) -> bool:
        """Choose again, and return whether `slots` changed. `moved` is None if nothing changed."""
        is_crowded = len(self.slots) == MOST_INSTANCES
        if is_crowded and np.abs(origin + camera - self._camera).max() > self._slack:
            self._camera, self._unweighed = origin + camera, len(casts)
        if moved is None and self.is_complete:
            return False
        if len(casts) > len(self._is_chosen):
            self._is_chosen = grown(self._is_chosen, len(casts))
            self._casts = grown(self._casts, len(casts))
        kept = self.slots[casts[self.slots]]
        if np.count_nonzero(casts) <= MOST_INSTANCES:
            self._unweighed = 0
            return self._set(kept, np.flatnonzero(casts > self._is_chosen))

        rivals = self._rivals(casts, moved, has_room=len(kept) < MOST_INSTANCES, finish=finish)
        if not len(rivals):
            return self._set(kept, rivals)
        slots = np.append(kept, rivals)
        candidates = boxes.take(slots, axis=1)
        sizes = (candidates[3:] - candidates[:3]).sum(axis=0)
        gaps = distances(candidates, camera)
        looks = sizes / (gaps + 0.1 * sizes + 1e-20)
        looks[: len(kept)] *= _LOYALTY
        wins = np.ones(len(slots), bool)
        if (excess := len(slots) - MOST_INSTANCES) > 0:
            losers = np.argpartition(looks, excess - 1)[:excess]
            wins[losers] = False
        self._slack = 0.1 * float(gaps[wins].mean())
        return self._set(kept[wins[: len(kept)]], rivals[wins[len(kept) :]])

    def _rivals(self, casts: Mask, moved: Mask | None, *, has_room: bool, finish: bool) -> Ints:
        """Return the casters that are not chosen, and whose turn it is to be weighed."""
        is_due = np.zeros(len(casts), bool)
        if moved is not None:
            urgent = (moved | (casts > self._casts)) & (casts > self._is_chosen)
            self._casts = casts.copy()
            is_few = np.count_nonzero(urgent) <= _MOST_URGENT
            is_due = urgent if is_few else is_due
            if has_room or not is_few:
                self._unweighed = len(casts)
        if finish and not self.is_complete:
            is_due[:], self._unweighed = True, 0
        elif not self.is_complete:
            end = min(self._next + _SLOTS_A_FRAME, len(casts))
            is_due[self._next : end] = True
            self._unweighed -= end - self._next
            self._next = end % len(casts)
        return np.flatnonzero(is_due & (casts > self._is_chosen))

    def _set(self, kept: Ints, added: Ints) -> bool:
        if len(kept) == len(self.slots) and not len(added):
            return False
        self._is_chosen[self.slots] = False
        self.slots = np.append(kept, added)
        self._is_chosen[self.slots] = True
        return True
