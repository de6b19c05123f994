"""Chooses which shadow casters are traced, when there are more than can be."""

import numpy as np

from engine.extract.tracing.layout import MOST_INSTANCES
from engine.maths.arrays import Floats, Ints, Mask, grown

_SLOTS_A_FRAME = 8192
_MOST_URGENT = 1024  # changed casters that are weighed at once, and not when their turn comes
_LOYALTY = 2.0  # a newcomer must look this many times larger than the one that it replaces
# A move of less than this share of their distance cannot make up for that.
_SLACK = (_LOYALTY - 1) / (_LOYALTY + 1)


def distances(boxes: Floats, point: Floats) -> Floats:
    """Return how far a point is from each of the (6, n) boxes."""
    point = point.astype(boxes.dtype)[:, None]
    gaps = np.maximum(np.maximum(boxes[:3] - point, point - boxes[3:]), 0)
    return np.asarray(np.sqrt(np.einsum("in,in->n", gaps, gaps)))


def _looks(boxes: Floats, camera: Floats) -> Floats:
    """Return about how large each box looks from the camera."""
    sizes = (boxes[3:] - boxes[:3]).sum(axis=0)
    return np.asarray(sizes / (distances(boxes, camera) + 0.1 * sizes + 1e-20))


class Choice:
    """Keeps the casters that look largest from the camera. It weighs a run of slots each frame.

    Newcomers are let in together when all have been weighed, since each change has a fixed cost.
    """

    def __init__(self) -> None:
        self.slots: Ints = np.zeros(0, np.intp)
        self._is_chosen: Mask = np.zeros(0, bool)
        self._casts = self._is_chosen
        self._next = self._unweighed = 0
        self._shortlist: list[Ints] = []  # those of the weighed that may replace a chosen one
        self._to_beat = 0.0  # how large they must look, or 0 if that is not known
        self._camera: Floats = np.full(3, np.inf)
        self._slack = 0.0  # how far the camera may move before all are weighed again

    @property
    def is_complete(self) -> bool:
        return self._unweighed <= 0

    def is_outdated(self, origin: Floats, camera: Floats) -> bool:
        """Return whether the camera has moved so far that others may look larger."""
        is_crowded = len(self.slots) == MOST_INSTANCES
        return is_crowded and np.abs(origin + camera - self._camera).max() > self._slack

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
        if self.is_outdated(origin, camera):
            self._camera, self._unweighed = origin + camera, len(casts)
            self._to_beat = 0
        if moved is None and self.is_complete:
            return False
        if len(casts) > len(self._is_chosen):
            self._is_chosen = grown(self._is_chosen, len(casts))
            self._casts = grown(self._casts, len(casts))
        kept = self.slots[casts[self.slots]]
        if np.count_nonzero(casts) <= MOST_INSTANCES:
            self._unweighed, self._shortlist = 0, []
            return self._set(kept, (casts > self._is_chosen).nonzero()[0])

        has_room = len(kept) < MOST_INSTANCES
        urgent = self._urgent(casts, moved, has_room=has_room)
        if has_room:
            self._to_beat = 0
        elif finish or not self._to_beat or (moved is not None and moved[kept].any()):
            chosen = boxes.take(kept, axis=1)
            self._to_beat = _LOYALTY * float(_looks(chosen, camera).min())
            self._slack = _SLACK * float(distances(chosen, camera).mean())
        if len(urgent):
            urgent = urgent[_looks(boxes.take(urgent, axis=1), camera) >= self._to_beat]
        if not self.is_complete:
            self._weigh_run(casts, boxes, camera, finish=finish)
        is_due = self.is_complete or sum(map(len, self._shortlist)) > MOST_INSTANCES
        if not (has_room or is_due or len(urgent)):
            return False
        is_rival = np.zeros(len(casts), bool)
        is_rival[np.concatenate([urgent, *self._shortlist])], self._shortlist = True, []
        return self._compete(kept, np.flatnonzero(is_rival & casts), boxes, camera)

    def _urgent(self, casts: Mask, moved: Mask | None, *, has_room: bool) -> Ints:
        """Return the unchosen casters that came or moved. If they are many, all will be weighed."""
        if moved is None:
            return self.slots[:0]
        is_urgent = (moved | (casts > self._casts)) & (casts > self._is_chosen)
        self._casts = casts.copy()
        is_few = np.count_nonzero(is_urgent) <= _MOST_URGENT
        if has_room or not is_few:
            self._unweighed = len(casts)
        return np.flatnonzero(is_urgent) if is_few else self.slots[:0]

    def _weigh_run(self, casts: Mask, boxes: Floats, camera: Floats, *, finish: bool) -> None:
        """Add to the shortlist from the next run of slots, or with `finish` from them all."""
        first = 0 if finish else self._next
        run = slice(first, len(casts) if finish else min(first + _SLOTS_A_FRAME, len(casts)))
        with np.errstate(all="ignore"):  # a slot with no mesh has a box that is inside out
            looks_large = _looks(boxes[:, run], camera) >= self._to_beat
        is_rival = looks_large & (casts[run] > self._is_chosen[run])
        self._shortlist.append(first + np.flatnonzero(is_rival))
        self._unweighed -= run.stop - first
        self._next = run.stop % len(casts)

    def _compete(self, kept: Ints, rivals: Ints, boxes: Floats, camera: Floats) -> bool:
        """Choose those that look largest. Return whether `slots` changed."""
        if not len(rivals):
            return self._set(kept, rivals)
        candidates = boxes.take(np.append(kept, rivals), axis=1)
        looks = _looks(candidates, camera)
        looks[: len(kept)] *= _LOYALTY
        wins = np.ones(len(looks), bool)
        if (excess := len(looks) - MOST_INSTANCES) > 0:
            wins[np.argpartition(looks, excess - 1)[:excess]] = False
        self._slack = _SLACK * float(distances(candidates, camera)[wins].mean())
        self._to_beat = 0
        return self._set(kept[wins[: len(kept)]], rivals[wins[len(kept) :]])

    def _set(self, kept: Ints, added: Ints) -> bool:
        if len(kept) == len(self.slots) and not len(added):
            return False
        self._is_chosen[self.slots] = False
        self.slots = np.append(kept, added)
        self._is_chosen[self.slots] = True
        return True
