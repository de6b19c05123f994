"""Collects the scene's changes, so that a crowd that moves need not be followed in every frame."""

from typing import NamedTuple

import numpy as np

from engine.components import Material, MeshRef, Morph
from engine.maths.arrays import Mask, grown
from engine.world.changes import Changes

# On average: after more, the next frames are skipped. A mirror shows a lag more than bounce light.
_CHANGES_A_FRAME, _MIRRORED_CHANGES_A_FRAME = 128, 256
_LONGEST_REST = 7  # frames


class Changed(NamedTuple):
    """Masks of slots, as in `Changes`."""

    moved: Mask
    reshaped: Mask
    replaced: Mask
    rewritten: Mask  # replaced, or its mesh, material or Morph was written


class Backlog:
    """Holds the changes that have not been followed yet."""

    FOLLOWS = (MeshRef, Material, Morph)

    def __init__(self) -> None:
        self._changed: Changed | None = None
        self._rest = 0

    @property
    def is_empty(self) -> bool:
        return self._changed is None

    def add(self, changes: Changes, *, is_first: bool) -> None:
        replaced = changes.added | changes.removed
        rewritten = replaced | changes.written_to_any(self.FOLLOWS)
        if not (is_first or rewritten.any() or changes.moved.any()):
            return
        new = Changed(changes.moved, changes.reshaped, replaced, rewritten)
        if self._changed:
            pairs = zip(self._changed, new, strict=True)
            new = Changed(*(grown(old, len(mask)) | mask for old, mask in pairs))
        self._changed = new

    def is_resting(self, *, finish: bool) -> bool:
        """Return whether this frame is skipped. Call it once a frame."""
        self._rest = 0 if finish else self._rest
        self._rest, was_resting = max(self._rest - 1, 0), self._rest > 0
        return was_resting

    def take(self, casts: Mask, *, is_mirrored: bool) -> Changed | None:
        """Return the changes, or None if there are none. `casts` marks the shadow casters."""
        changed, self._changed = self._changed, None
        if changed:
            # New casters are left out, so that a level is not slow to load.
            count = np.count_nonzero(
                (changed.moved | changed.rewritten) & (casts > changed.replaced)
            )
            allowed = _MIRRORED_CHANGES_A_FRAME if is_mirrored else _CHANGES_A_FRAME
            self._rest = min(int(count) // allowed, _LONGEST_REST)
        return changed
