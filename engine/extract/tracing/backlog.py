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
    only_moves: bool  # if so, the last two are all false


class Backlog:
    """Holds the changes that have not been followed yet."""

    FOLLOWS = (MeshRef, Material, Morph)

    def __init__(self) -> None:
        self._changed: Changed | None = None
        self._rest = 0

    @property
    def is_empty(self) -> bool:
        return self._changed is None

    @property
    def is_idle(self) -> bool:
        """Whether it is empty, and the next change will be followed at once."""
        return self._changed is None and not self._rest

    def add(self, changes: Changes, *, is_first: bool) -> None:
        replaced = rewritten = changes.added
        if not changes.only_moves:
            replaced = changes.added | changes.removed
            rewritten = replaced | changes.written_to_any(self.FOLLOWS)
        if not (is_first or np.count_nonzero(changes.moved) or np.count_nonzero(rewritten)):
            return
        moved, reshaped, only_moves = changes.moved, changes.reshaped, changes.only_moves
        if old := self._changed:
            moved, reshaped = _joined(old.moved, moved), _joined(old.reshaped, reshaped)
            if not (only_moves := only_moves and old.only_moves):
                replaced = _joined(old.replaced, replaced)
                rewritten = _joined(old.rewritten, rewritten)
        self._changed = Changed(moved, reshaped, replaced, rewritten, only_moves and not is_first)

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


def _joined(old: Mask, new: Mask) -> Mask:
    return (old if len(old) == len(new) else grown(old, len(new))) | new
