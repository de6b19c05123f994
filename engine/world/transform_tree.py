"""Works out world matrices from Transforms and their parents, only where they were written."""

from collections import deque
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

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

_LOCAL = "position", "rotation", "scale"
_MOST_KEPT = 3  # a frame may propagate for the physics, for root motion and for drawing
_FEW = 64  # up to this many descendants are quicker to list one by one than with arrays


class _Work(NamedTuple):
    """Holds what follows from some writes. Most frames have the same ones as the last."""

    moved: Mask
    reshaped: Mask
    alone: int | None  # the one slot that moved, if it has no parent or child, as a camera does
    shifted: Ints  # the roots whose position alone is new
    composed: Ints
    rows: Ints  # of their Transforms
    products: hierarchy.ParentProducts | None


class TransformTree:
    """The parent and the world matrix of each of a scene's slots."""

    def __init__(self, scene: "Scene") -> None:
        self._scene = scene
        self.matrices: Floats = np.zeros((0, 3, 4))
        self.parents: Ints = np.zeros(0, np.int32)  # slots, or -1 for none
        self._named_parents: Ints = np.zeros(0, np.int64)  # entities, as the Transforms have them
        self._children_of: dict[int, set[int]] = {}  # the slots that name each such entity
        self._unlinked: list[Ints] = []  # slots whose parent may be out of date
        self._dirty: Mask = np.zeros(0, bool)  # the matrix is out of date
        self._has_dirty = False
        self._recent: deque[tuple[object, _Work]] = deque(maxlen=_MOST_KEPT)  # by what was written
        self._position_writes = WriteCursor((Transform, "position"))
        self._parent_writes = WriteCursor((Transform, "parent"))
        self._basis_writes = WriteCursor(Transform)  # rotation and scale

    def grow(self, length: int) -> None:
        """Lengthen the arrays to this many slots."""
        self.parents = grown(self.parents, length, fill=-1)
        self._named_parents = grown(self._named_parents, length)
        self._dirty = grown(self._dirty, length)
        # The slot is the last axis in memory, so that arithmetic runs along whole arrays.
        matrices = np.zeros((3, 4, length)).transpose(2, 0, 1)
        matrices[: len(self.matrices)] = self.matrices
        self.matrices = matrices

    def mark_dirty(self, slots: Ints) -> None:
        """Have the next `propagate` work out these slots' parents and matrices afresh."""
        self._dirty[slots], self._has_dirty = True, True
        self._recent.clear()
        self._unlinked.append(slots)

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
        if not (work := self._take_work() if self._has_dirty else self._kept_work()):
            return None
        if work.alone is not None:
            self._place_alone(work.alone)
        else:
            self._copy_positions(work.shifted)
            self._compose(work.composed, work.rows)
            if work.products:
                work.products.apply(self.matrices)
        return work.moved, work.reshaped

    def link_parents(self) -> None:
        """Bring `parents` up to date with the Transforms."""
        if self._parent_writes.has_writes():
            self.mark_dirty(self._parent_writes.take(self._scene.rows(Transform)).nonzero()[0])
        if not self._unlinked:
            return
        slots, self._unlinked = np.concatenate(self._unlinked), []
        new = table_of(Transform).columns["parent"].take(self._scene.rows(Transform)[slots])
        is_child = (new | self._named_parents[slots]) > 0  # now or before
        if not np.count_nonzero(is_child):
            return
        named, children_of = self._named_parents.data, self._children_of
        slots, parents = slots[is_child], new[is_child].tolist()
        for slot, parent in zip(slots.tolist(), parents, strict=True):
            if (old := named[slot]) == parent:
                continue
            if old:
                children_of[old].remove(slot)
                if not children_of[old]:
                    del children_of[old]
            if parent:
                children_of.setdefault(parent, set()).add(slot)
            named[slot] = parent
        slot_of = {parent: self.slot_in_tree(parent) for parent in set(parents)}
        self.parents[slots] = list(map(slot_of.__getitem__, parents))

    def slot_in_tree(self, entity: int) -> int:
        """Return an entity's slot if it has a Transform, or else -1."""
        slot = self._scene.slot_of(entity)
        return -1 if slot is None or self._scene.rows(Transform).item(slot) == DEFAULT_ROW else slot

    def has_children(self, slot: int) -> bool:
        """Return whether any slot had this one as its parent at the last `link_parents`."""
        return self._scene.entities.item(slot) in self._children_of

    def children_of(self, entity: int) -> Collection[int]:
        """Return the slots whose Transforms named an entity at the last `link_parents`."""
        return self._children_of.get(entity, ())

    def parents_among(self, entities: list[int]) -> list[int]:
        """Return those of the entities that had children at the last `link_parents`."""
        return list(filter(self._children_of.__contains__, entities)) if self._children_of else []

    def families(self, slots: list[int], most: int) -> list[int] | None:
        """Extend a list of slots with all under them, or return None once it would pass `most`."""
        entity_in, children_of = self._scene.entities.item, self._children_of
        for slot in slots:  # the list grows meanwhile
            if children := children_of.get(entity_in(slot)):
                if len(slots) + len(children) > most:
                    return None
                slots += children
        return slots

    def with_descendants(self, marked: Mask) -> Mask:
        """Return the marked slots and all that are under them. A cycle raises `WorldError`."""
        if not self._children_of:
            return marked.copy()
        is_few = np.count_nonzero(marked) <= _FEW
        if is_few and (family := self.families(marked.nonzero()[0].tolist(), _FEW)) is not None:
            found = marked.copy()
            found[family] = True
            return found
        try:
            return hierarchy.with_descendants(marked, self.parents)
        except hierarchy.CycleError as cycle:
            # Assigning `parent` refuses a cycle, but adding a whole Transform can still close one.
            entity = self._scene.entities[cycle.slot]
            self.mark_dirty(
                np.flatnonzero(marked)
            )  # so that nothing is lost if the game fixes it and goes on
            raise WorldError(f"entity {entity} is its own ancestor: break the cycle") from None

    def _kept_work(self) -> _Work | None:
        """Return what `_take_work` does, without working it out if the same rows were written."""
        written = self._position_writes.signature(), self._basis_writes.signature()
        for signature, kept in self._recent:
            if signature == written:
                self._position_writes.skip()
                self._basis_writes.skip()
                return kept
        if work := self._take_work():
            self._recent.appendleft((written, work))
        return work

    def _take_work(self) -> _Work | None:
        rows = self._scene.rows(Transform)
        reshaped = self._basis_writes.take(rows)
        if self._has_dirty:
            reshaped |= self._dirty
            self._dirty[:], self._has_dirty = False, False
        moved = reshaped | self._position_writes.take(rows)
        return self._work_for(moved, reshaped) if np.count_nonzero(moved) else None

    def _work_for(self, moved: Mask, reshaped: Mask) -> _Work:
        alone: int | None = int(moved.argmax())
        shifted = composed = np.zeros(0, np.intp)
        if not (np.count_nonzero(moved) == 1 and self._is_alone(int(moved.argmax()))):
            if self._children_of:
                moved = self.with_descendants(moved)
                reshaped |= moved & (self.parents >= 0)
            alone, shifted, composed = None, (moved ^ reshaped).nonzero()[0], reshaped.nonzero()[0]
        products = hierarchy.ParentProducts(composed, self.parents) if self._children_of else None
        moved.flags.writeable = reshaped.flags.writeable = False  # all the followers share them
        rows = self._scene.rows(Transform).take(composed).astype(np.intp)
        return _Work(moved, reshaped, alone, shifted, composed, rows, products)

    def _is_alone(self, slot: int) -> bool:
        return not (self._named_parents.item(slot) or self.has_children(slot))

    def _place_alone(self, slot: int) -> None:
        row, columns = self._scene.rows(Transform).item(slot), table_of(Transform).columns
        self.matrices[slot] = geometry.compose_one(
            columns["position"][row].tolist(),
            columns["rotation"][row].tolist(),
            columns["scale"][row].tolist(),
        )

    def _copy_positions(self, roots: Ints) -> None:
        if len(roots):
            # The slots in between may be copied too, unless one of them could be a child.
            slots = covering(roots, density=1 if self._children_of else 0.25)
            rows = self._scene.rows(Transform)[slots]
            self.matrices[slots, :, 3] = table_of(Transform).columns["position"].take(rows, axis=0)

    def _compose(self, slots: Ints, rows: Ints) -> None:
        columns = table_of(Transform).columns
        for start in range(0, len(slots), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            local = [columns[name].take(rows[part], axis=0) for name in _LOCAL]
            self.matrices[covering(slots[part], density=1)] = geometry.compose(*local)
