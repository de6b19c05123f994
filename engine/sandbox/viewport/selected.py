"""Keeps what the viewport needs to know of the selection, and works it out only on a change."""

import numpy as np

from engine.components import MeshRef, Transform
from engine.extract.frame import Frame
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask
from engine.sandbox.editor_state import EditorState
from engine.sandbox.selection import family_mask, find_slots, movable

_PARENT = (Transform, "parent")


class Selected:
    """The selection's slots, the entities that a gizmo moves, and where they are."""

    def __init__(self, state: EditorState) -> None:
        self._state, self._follower = state, state.scene.follow(_PARENT, MeshRef)
        self._made_for: tuple[object, ...] = (None, None, None)
        self.slots: Mask = np.zeros(0, bool)  # the selection and all that is under it
        self.active_slots: Mask = self.slots  # the same, for the active entity
        self.movable: Ints = np.zeros(0, np.int64)  # not locked, nor under another of them
        self._movable_slots: Ints = self.movable
        self.pivot: Floats | None = None  # the mean of their origins

    def update(self) -> None:
        state, scene = self._state, self._state.scene
        chosen, locked, active = state.selection.entities, state.locked.entities, state.selected
        scene.sync()
        scene.propagate_transforms()
        changes, (was_chosen, was_locked, was_active) = self._follower.take(), self._made_for
        is_new = chosen is not was_chosen or locked is not was_locked or active != was_active
        is_new |= changes.reset or len(self.slots) != len(scene)
        if len(chosen) and not changes.only_moves:
            is_new |= bool((changes.added | changes.removed | changes.written[_PARENT]).any())
        if is_new:
            self._made_for = chosen, locked, active
            self.slots = family_mask(scene, chosen)
            self.active_slots = family_mask(scene, np.array([active or 0]))
            if len(locked) and len(scene):
                chosen = chosen[~family_mask(scene, locked).take(find_slots(scene, chosen))]
            self.movable = movable(scene, chosen)
            self._movable_slots = find_slots(scene, self.movable)
        if not len(self.movable):
            self.pivot = None
        elif is_new or changes.moved.any():
            origins = scene.matrices[:, :, 3].take(self._movable_slots, axis=0)
            self.pivot = np.einsum("ni->i", origins) / len(origins)

    def mesh_box(self, frame: Frame) -> Floats | None:
        """Return the low and the high corner round the selection's meshes, if it has any."""
        return box_of_meshes(frame, self.slots)

    def box(self, frame: Frame) -> Floats | None:
        """Return the box round the selection's meshes, or else round its origins."""
        if (box := self.mesh_box(frame)) is not None:
            return box
        scene = self._state.scene
        origins = scene.matrices[self.slots & (scene.rows(Transform) > 0), :, 3]
        return (
            np.array([origins.min(axis=0) - 1, origins.max(axis=0) + 1]) if len(origins) else None
        )


def box_of_meshes(frame: Frame, slots: Mask) -> Floats | None:
    """Return the low and the high corner round some slots' meshes, in the world, or None."""
    boxes = frame.instances.boxes[:, : len(slots)]  # either may have grown since the frame
    low, high = geometry.enclosing_box(boxes, slots[: boxes.shape[1]]).reshape(2, 3)
    return np.array([low, high]) + frame.origin if (low <= high).all() else None
