"""Puts loose boxes round the shadow casters that keep moving, as a dynamic tree of boxes does.

While they stay inside those and nothing else changes, each map's list of casters holds.
"""

import numpy as np

from engine.extract.instance_transforms import InstanceTransforms
from engine.maths.arrays import Floats, Mask

# As shares of a caster's size. A wider margin is left less often, but makes patches larger.
_LEAST_MARGIN, _WIDEST_TRAIL, _LONGEST_STEP = 1 / 24, 1 / 6, 1 / 4
_STEPS = 6  # a side that moves outwards has room for this many more steps like its last
_REST = 4  # frames before the next try, when casters moved too fast or left their boxes at once
_OUTWARDS = np.repeat([[-1], [1]], 3, axis=0).astype(np.float32)


class MovingCasters:
    """Holds the casters that moved in one frame, and a loose box round each."""

    def __init__(self, transforms: InstanceTransforms, limits: Floats) -> None:
        """Take `limits`, which are the loose boxes with their low corners negated."""
        self.slots = transforms.moved_casters
        self.now: Floats = transforms.boxes.take(self.slots, axis=1)  # their true boxes
        self.loose: Floats = limits * _OUTWARDS
        self.boxes = transforms.boxes.copy()  # of every slot, with the loose ones in their places
        self.boxes[:, self.slots] = self.loose
        self.is_still: Mask = transforms.casts.copy()
        self.is_still[self.slots] = False
        self.age = 0  # in frames
        self.limits = limits

    def follow(self, boxes: Floats) -> bool:
        """Take their new places from every slot's box. Return whether all are still held."""
        self.now, self.age = boxes.take(self.slots, axis=1), self.age + 1
        return not np.count_nonzero(self.now * _OUTWARDS > self.limits)


class CasterWatcher:
    """Finds `MovingCasters` when the same casters move slowly in one frame after another."""

    def __init__(self, transforms: InstanceTransforms) -> None:
        self._transforms = transforms
        self._movers: MovingCasters | None = None
        self._last = -1, b""  # the count of regroupings, and the slots that last moved
        self._rest = 0

    def update(self) -> MovingCasters | None:
        """Return the same object for as long as it holds. Call this once in every frame."""
        transforms, last = self._transforms, self._last
        if not transforms.changed_caster_boxes.size and transforms.regroupings == last[0]:
            return self._movers
        self._last = transforms.regroupings, transforms.moved_casters.tobytes()
        if self._last != last or not len(transforms.moved_casters):
            self._movers = None
        elif self._rest:
            self._rest -= 1
        elif not self._movers:
            self._movers = self._loosened()
            self._rest = 0 if self._movers else _REST
        elif not self._movers.follow(transforms.boxes):
            self._movers = self._loosened() if self._movers.age > 1 else None
            self._rest = 0 if self._movers else _REST
        return self._movers

    def _loosened(self) -> MovingCasters | None:
        changed = self._transforms.changed_caster_boxes
        before, now = (changed * _OUTWARDS).reshape(6, 2, -1).swapaxes(0, 1)
        steps, sizes = now - before, (now[:3] + now[3:]).max(axis=0)
        if not np.abs(steps).max() <= _LONGEST_STEP * sizes.max():
            return None
        limits = np.maximum(before, now + _STEPS * np.maximum(steps, 0)) + _LEAST_MARGIN * sizes
        if self._movers:  # what swings to and fro comes back to where it was
            trail = np.minimum(self._movers.limits, now + _WIDEST_TRAIL * sizes)
            limits = np.maximum(limits, trail)
        return MovingCasters(self._transforms, limits)
