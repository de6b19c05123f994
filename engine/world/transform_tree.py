"""Works out world matrices from Transforms and their parents, only where they were written."""

from typing import TYPE_CHECKING

import numpy as np

from engine.components import Transform
from engine.components.record import table_of
from engine.components.table import DEFAULT_ROW
from engine.core.errors import WorldError
from engine.maths import geometry, hierarchy
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, Mask, covering, grown
from engine.world.changes import WriteCursor

if TYPE_CHECKING:
    from engine.world.scene import Scene


class TransformTree:
    """The parent and the world matrix of each of a scene's slots."""

    def __init__(self, scene: "Scene") -> None:
        self._scene = scene
        self.matrices: Floats = np.zeros((0, 3, 4))
        self.parents: Ints = np.zeros(0, np.int32)  # slots, or -1 for none
        self._children: Ints = np.zeros(0, np.intp)  # the slots that have a parent
        self._dirty: Mask = np.zeros(0, bool)  # both the parent and the matrix are out of date
        self._has_dirty = False
        self._position_writes = WriteCursor((Transform, "position"))
        self._parent_writes = WriteCursor((Transform, "parent"))
        self._basis_writes = WriteCursor(Transform)  # rotation and scale

    def grow(self, length: int) -> None:
        """Lengthen the arrays to this many slots."""
        self.parents = grown(self.parents, length, fill=-1)
        self._dirty = grown(self._dirty, length)
        # The slot is the last axis in memory, so that arithmetic runs along whole arrays.
        matrices = np.zeros((3, 4, length)).transpose(2, 0, 1)
        matrices[: len(self.matrices)] = self.matrices
        self.matrices = matrices

    def mark_dirty(self, slots: Ints | Mask) -> None:
        """Have the next `propagate` work out these slots' parents and matrices afresh."""
        self._dirty[slots], self._has_dirty = True, True

    def propagate(self) -> tuple[Mask, Mask] | None:
        """Update the matrices. Return `Changes.moved` and `Changes.reshaped`, or None for no move.

        A root whose position alone was written has just that copied. Every other moved slot has
        its matrix composed again and multiplied by its parent's.
        """
        if not (
            self._has_dirty
            or self._position_writes.has_writes()
            or self._basis_writes.has_writes()
            or self._parent_writes.has_writes()
        ):
            return None
        self.link_parents()
        rows = self._scene.rows(Transform)
        reshaped = self._basis_writes.take(rows)
        if self._has_dirty:
            reshaped |= self._dirty
            self._dirty[:], self._has_dirty = False, False
        moved = reshaped | self._position_writes.take(rows)
        if not moved.any():
            return None
        if len(self._children):
            moved = self.with_descendants(moved)
            reshaped[self._children] = moved[self._children]
        self._copy_positions(np.flatnonzero(moved ^ reshaped))
        self._compose(np.flatnonzero(reshaped))
        moved.flags.writeable = reshaped.flags.writeable = False  # all the followers share them
        return moved, reshaped

    def link_parents(self) -> None:
        """Bring `parents` up to date with the Transforms."""
        rows = self._scene.rows(Transform)
        if self._parent_writes.has_writes():
            self.mark_dirty(self._parent_writes.take(rows))
        if not self._has_dirty or not len(slots := np.flatnonzero(self._dirty)):
            return
        parents = table_of(Transform).columns["parent"].take(rows[slots])
        if not (len(self._children) or parents.any()):
            return  # every entity is a root, and stays one
        distinct, which = np.unique(parents, return_inverse=True)
        parent_slots = np.array([self.slot_in_tree(parent) for parent in distinct.tolist()])
        self.parents[slots] = parent_slots[which]
        self._children = np.flatnonzero(self.parents >= 0)

    def slot_in_tree(self, entity: int) -> int:
        """Return an entity's slot if it has a Transform, or else -1."""
        slot = self._scene.slot_of(entity)
        return -1 if slot is None or self._scene.rows(Transform)[slot] == DEFAULT_ROW else slot

    def has_children(self, slot: int) -> bool:
        """Return whether any slot had this one as its parent at the last `link_parents`."""
        return bool((self.parents[self._children] == slot).any())

    def with_descendants(self, marked: Mask) -> Mask:
        """Return the marked slots and all that are under them. A cycle raises `WorldError`."""
        try:
            return hierarchy.with_descendants(marked, self.parents)
        except hierarchy.CycleError as cycle:
            # Assigning `parent` refuses a cycle, but adding a whole Transform can still close one.
            entity = self._scene.entities[cycle.slot]
            self.mark_dirty(marked)  # so that nothing is lost if the game fixes it and goes on
            raise WorldError(f"entity {entity} is its own ancestor: break the cycle") from None

    def _copy_positions(self, roots: Ints) -> None:
        if len(roots):
            # The slots in between may be copied too, unless one of them could be a child.
            slots = covering(roots, density=1 if len(self._children) else 0.25)
            rows = self._scene.rows(Transform)[slots]
            self.matrices[slots, :, 3] = table_of(Transform).columns["position"].take(rows, axis=0)

    def _compose(self, slots: Ints) -> None:
        for start in range(0, len(slots), ROWS_AT_ONCE):
            part = slots[start : start + ROWS_AT_ONCE]
            local = self._scene.values(Transform, part)
            matrices = geometry.compose(local["position"], local["rotation"], local["scale"])
            self.matrices[covering(part, density=1)] = matrices
        if len(self._children):
            hierarchy.apply_parents(self.matrices, slots, self.parents)
