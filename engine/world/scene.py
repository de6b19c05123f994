"""Mirrors the current esper world in arrays, so that systems work on all entities at once.

A component's fields are one *row* of its class's `Table`. An entity that has any of the engine's
components gets a *slot*, which is its index in every array here. So `scene.rows(Material)[slot]`
is where that entity's material is stored, and `scene.matrices[slot]` is its world matrix.

The mirror is updated in two steps, each of which returns at once if it has nothing to do:

1. `sync` takes in the entities and components that esper has gained or lost.
2. `propagate_transforms` updates the world matrices.

A system learns what changed from a follower of its own: see `Scene.follow`.
"""

import contextlib
import itertools
import weakref
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

import esper
import numpy as np

from engine.components import (
    COMPONENTS,
    Material,
    MeshRef,
    Record,
    Script,
    Transform,
)
from engine.components.animation import Rigged
from engine.components.record import rows_of, table_of
from engine.components.table import DEFAULT_ROW, Columns
from engine.components.transform import NO_PARENT, transform_of, was_parent
from engine.maths import hierarchy
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.world import instances, journal
from engine.world.changes import Follower, WriteCursor, WriteKey
from engine.world.instances import DrawnAs, Instanced
from engine.world.transform_tree import TransformTree

_Component = TypeVar("_Component", bound=Record)
_KINDS: tuple[type[Record], ...] = (*COMPONENTS, Instanced, Rigged, Script)
_FEW_LEVELS = 16  # past this depth, pointer jumping over the whole scene is quicker than climbing
_NOT_MIRRORED, _DRAWN_AS = len(_KINDS), len(_KINDS) + 1
_KIND_NUMBERS = {table_of(kind): number for number, kind in enumerate(_KINDS)}
_KIND_NUMBERS[table_of(DrawnAs)] = _DRAWN_AS


class Scene:
    """The slots of the current world's entities, with their components' rows and world matrices.

    An entity keeps its slot until it is deleted or has none of the engine's components left.
    The slot is then given to a later entity.
    """

    kinds = _KINDS  # the classes of component that it mirrors

    def __init__(self) -> None:
        self.journal = journal.Journal()
        self._followers: weakref.WeakSet[Follower] = weakref.WeakSet()
        self._move_followers: list[weakref.ref[Follower]] = []  # a list is quicker to go through
        self.resets = 0  # how often its followers have started again, as they do for each new world
        self.revision = 0  # goes up whenever a slot's entity or its rows may have changed
        self.clear()

    def clear(self) -> None:
        """Drop every slot, and report a reset to the followers. The esper world is not changed."""
        self.entities: Ints = np.zeros(0, np.int64)  # by slot; 0 in a free one
        self._slot_of: dict[int, int] = {}
        self._free_slots: list[int] = []
        self._deleted_parents: set[int] = set()  # by `delete_family`, and still stored
        self._used_kinds: set[type[Record]] = set()  # those that an entity has had
        self._rows: dict[type[Record], Ints] = {kind: np.zeros(0, np.int32) for kind in _KINDS}
        self._slots_with: dict[type[Record], Ints] = {}  # a cache
        self._tree = TransformTree(self)
        self._mesh_writes = WriteCursor(MeshRef)
        self.revision += 1
        self.reset_followers()

    # Keeping up with the world

    def sync(self) -> None:
        """Take in the entities and components that esper has gained or lost.

        This also carries out deferred deletes, deletes the children of deleted entities, and makes
        the parts of models. If the world was switched or cleared, the scene starts again.
        """
        if self.journal.has_changes_or_deletes() or self._mesh_writes.has_writes():
            self._take_in_changes(finish_deletions=True)

    def _take_in_changes(self, *, finish_deletions: bool) -> None:
        if self.journal.restarted():
            self.clear()
        if finish_deletions:
            journal.finish_deletions()
            self._deleted_parents.clear()
        while touched := self.journal.take_touched() or self._roots_with_new_mesh():
            slots = self._assign_slots(touched)
            self._release_children(touched)
            for root in filter(esper.entity_exists, self._model_roots(slots)):
                instances.sync_parts(root)

    def needs_sync(self) -> bool:
        """Return whether the world was switched, or components or meshes changed, since `sync`."""
        return self.journal.has_changes() or self._mesh_writes.has_writes()

    def propagate_transforms(self) -> None:
        """Bring the world matrices up to date with the Transforms that were written."""
        if moves := self._tree.propagate():
            moved, reshaped = moves
            for reference in self._move_followers:
                if follower := reference():
                    follower.note_moves(moved, reshaped)

    def follow(self, *keys: WriteKey, list_removed: bool = False, moves: bool = True) -> Follower:
        """Return a new follower, whose `take()` reports what changed since its last call.

        It reports added and removed entities, and with `moves`, those that moved. `keys` are the
        components, or the `(component, field name)` pairs, whose writes it also reports. With
        `list_removed` it fills `Changes.removed_entities`, which grows until it is taken. A
        follower lasts, across changes of world, for as long as the caller holds it.
        """
        follower = Follower(self, keys, list_removed=list_removed)
        self._followers.add(follower)
        if moves:
            living = [it for it in self._move_followers if it()]
            self._move_followers = [*living, weakref.ref(follower)]
        return follower

    def reset_followers(self) -> None:
        """Make every follower start again, as for another world. The slots stay as they are."""
        self.resets += 1
        for follower in self._followers:
            follower.note_reset()

    # Slots and components, as of the last `sync`

    def __len__(self) -> int:
        """Return the length of the arrays, free slots included."""
        return len(self.entities)

    def slot_of(self, entity: int) -> int | None:
        """Return an entity's slot, or None if it has none."""
        return self._slot_of.get(entity)

    def slots_of(self, entities: Ints) -> Ints:
        """Return each entity's slot. One that has none gets slot 0: check it against `entities`."""
        slots = [self._slot_of.get(entity, 0) for entity in entities.ravel().tolist()]
        return np.array(slots, np.intp).reshape(entities.shape)

    def slots_with(self, kind: type[Record]) -> Ints:
        """Return the slots that have this component, in ascending order."""
        if kind not in self._slots_with:
            rows = self._rows[kind] if kind in self._used_kinds else self._rows[kind][:0]
            self._slots_with[kind] = np.flatnonzero(rows > 0)  # quickest on booleans
        return self._slots_with[kind]

    def has_any(self, kinds: Collection[type[Record]]) -> bool:
        """Return whether any slot has one of these components."""
        if self._used_kinds.isdisjoint(kinds):
            return False
        return any(len(self.slots_with(kind)) for kind in kinds)

    def rows(self, kind: type[Record]) -> Ints:
        """Return each slot's row in a component's table: 0, the defaults, where it has none."""
        return self._rows[kind]

    def values(self, kind: type[Record], slots: Ints) -> Columns:
        """Return a copy of each of a component's columns, with one element for each of `slots`."""
        return table_of(kind).take(self._rows[kind][slots])

    def component(self, slot: int, kind: type[_Component]) -> _Component | None:
        """Return the component object of the entity in a slot, or None if it has none."""
        return journal.component_of(self.entities.item(slot), kind)

    # The hierarchy, as of the last `propagate_transforms`

    @property
    def matrices(self) -> Floats:
        """The world matrices, of shape (slots, 3, 4). The last column is the position."""
        return self._tree.matrices

    def nearest(self, slots: Ints, *kinds: type[Record]) -> Ints:
        """Return each slot or its closest ancestor that has one of `kinds`, or -1 if none has."""
        found, climbing = slots.copy(), np.arange(len(slots))
        for _ in range(_FEW_LEVELS):
            if not len(climbing):
                return found
            here = found[climbing]
            climbing = climbing[~np.any([self._rows[kind][here] for kind in kinds], axis=0)]
            found[climbing] = self._tree.parents[found[climbing]]
            climbing = climbing[found[climbing] >= 0]
        has_one = np.any([self._rows[kind] for kind in kinds], axis=0)
        found[climbing] = hierarchy.nearest_marked(has_one, self._tree.parents)[found[climbing]]
        return found

    def has_children(self, slot: int) -> bool:
        return self._tree.has_children(slot)

    def family_of(self, slot: int) -> Ints:
        """Return a slot and all its descendants, going by the parents that they have now."""
        self._tree.link_parents()
        # Listing them one by one is quicker than arrays, unless they are much of the scene.
        if family := self._tree.families([slot], most=64 + len(self) // 16):
            return np.array(sorted(family), np.intp)
        marked = np.zeros(len(self), bool)
        marked[slot] = True
        return np.flatnonzero(self.with_descendants(marked))

    def with_descendants(self, marked: Mask) -> Mask:
        """Return the marked slots and all under them, going by the parents that they have now."""
        self._tree.link_parents()
        return self._tree.with_descendants(marked)

    def parent_slots(self) -> Ints:
        """Return the slot of each slot's parent as of now, or -1 where there is none."""
        self._tree.link_parents()
        return self._tree.parents

    def delete_family(self, entity: int) -> None:
        """Give a living entity and its descendants, as of now, to esper's deferred delete."""
        if not (was_parent(transform_of(entity)) or self._tree.children_of(entity)):
            esper.delete_entity(entity)
            return
        self._take_in_changes(finish_deletions=False)
        tree, family = self._tree, [entity]
        tree.link_parents()
        for member in family:  # the list grows meanwhile
            if esper.entity_exists(member):
                esper.delete_entity(member)
            elif member in self._deleted_parents:  # its descendants went with it
                continue
            if children := tree.children_of(member):
                self._deleted_parents.add(member)
                family += map(self.entities.item, children)

    def hidden(self, also: Ints | None = None) -> Mask:
        """Return the slots at or under a MeshRef that is not visible, or an entity in `also`."""
        visible = table_of(MeshRef).columns["visible"]
        if visible.all() and also is None:
            return np.zeros(len(self), bool)
        marked = ~visible.take(self._rows[MeshRef])
        if also is not None:
            marked |= np.isin(self.entities, also)
        return self.with_descendants(marked)

    def under_any(self, kind: type[Record]) -> Mask:
        """Return the slots that are at or under an entity that has this component."""
        return self._tree.with_descendants(self._rows[kind] > 0)

    @contextlib.contextmanager
    def without(self, kinds: Iterable[type[Record]], slots: Mask) -> Iterator[None]:
        """Within the block, show some slots as lacking `kinds`, and their entities as gone.

        The world must not change meanwhile.
        """
        self.sync()
        rows, cache, slot_of = self._rows, self._slots_with, self._slot_of
        self._slot_of = {entity: slot for entity, slot in slot_of.items() if not slots[slot]}
        self._rows, self._slots_with = rows | {kind: rows[kind] * ~slots for kind in kinds}, {}
        try:
            yield
        finally:
            self._rows, self._slots_with, self._slot_of = rows, cache, slot_of

    # The steps of `sync`

    def _assign_slots(self, entities: list[int]) -> Ints:
        """Give, update or free each entity's slot to suit its components. Return those slots."""
        owners, kinds, rows = _mirrored_components(entities)
        needs_slot = np.zeros(len(entities), bool)
        needs_slot[owners] = True
        slots = self._claim_slots(entities, needs_slot.tolist())
        changed = slots[slots >= 0]
        if len(changed) > 1 and not needs_slot.all():  # a slot may have been freed and filled again
            changed = np.unique(changed)
        if len(changed):
            if (made := len(self._slot_of) + len(self._free_slots)) > len(self):
                self._grow(max(made, len(self) * 9 // 8))
            old = self.entities[changed]
            self._store_rows(changed[old > 0], slots[owners], kinds, rows)
            self.entities[changed] = 0
            self.entities[slots[needs_slot]] = np.array(entities)[needs_slot]
            self._tree.mark_dirty(changed)
            self.revision += 1
            added, removed, gone = slots[needs_slot], changed[old > 0], old[old > 0]
            for follower in self._followers:
                follower.note_entities(added, removed, gone)
        return changed

    def _claim_slots(self, entities: list[int], needs: list[bool]) -> Ints:
        """Return the slot that each entity keeps, gets or gives up, or -1 if it has none."""
        slot_of, free, found = self._slot_of, self._free_slots, []
        if not free and all(needs) and slot_of.keys().isdisjoint(entities):  # as in a large load
            first = len(slot_of)
            slot_of.update(zip(entities, itertools.count(first)))
            return np.arange(first, len(slot_of))
        for entity, is_needed in zip(entities, needs, strict=True):
            if not is_needed:
                if (slot := slot_of.pop(entity, -1)) >= 0:
                    free.append(slot)
            elif (slot := slot_of.get(entity, -1)) < 0:
                slot = slot_of[entity] = free.pop() if free else len(slot_of)
            found.append(slot)
        return np.array(found, np.intp)

    def _store_rows(self, emptied: Ints, slots: Ints, kinds: Ints, rows: Ints) -> None:
        """Clear the `emptied` slots' rows. Then give each of `slots` a row of a numbered kind."""
        for kind in self._used_kinds if len(emptied) else ():
            if np.count_nonzero(self._rows[kind][emptied]):
                self._rows[kind][emptied] = DEFAULT_ROW
                self._slots_with.pop(kind, None)
        for number in np.flatnonzero(np.bincount(kinds)).tolist():
            kind, chosen = _KINDS[number], kinds == number
            if kind not in self._used_kinds:
                self._used_kinds.add(kind)
                self._rows[kind] = np.zeros(len(self), np.int32)
            self._rows[kind][slots[chosen]] = rows[chosen]
            self._slots_with.pop(kind, None)

    def _grow(self, length: int) -> None:
        # A kind that no entity has had gets a read-only view, which takes no memory.
        unused = np.broadcast_to(np.int32(DEFAULT_ROW), length)
        self._rows = {
            kind: grown(rows, length) if kind in self._used_kinds else unused
            for kind, rows in self._rows.items()
        }
        self.entities = grown(self.entities, length)
        self._tree.grow(length)
        for follower in self._followers:
            follower.note_growth(length)

    def _release_children(self, touched: list[int]) -> None:
        """Delete the children of deleted entities. Detach those whose parent lost its Transform."""
        tree, orphans = self._tree, list[int]()
        tree.link_parents()
        for parent in tree.parents_among(touched):
            children, slot = tree.children_of(parent), tree.slot_in_tree(parent)
            if slot >= 0 and set(map(tree.parents.item, children)) == {slot}:
                continue
            slots = np.fromiter(children, np.intp)
            tree.mark_dirty(slots)  # the slot that they had as their parent's is no longer that
            if slot < 0 and esper.entity_exists(parent):
                table_of(Transform).write("parent", self._rows[Transform][slots], NO_PARENT)
            elif slot < 0:
                orphans += children
        if orphans:  # each has one parent, which is gone, so they are in no cycle
            for entity in self.entities[sorted(tree.families(orphans, len(self)) or ())].tolist():
                esper.delete_entity(entity, immediate=True)

    def _roots_with_new_mesh(self) -> list[int]:
        """Return the entities whose MeshRef was written, and is or was a model."""
        if not self._mesh_writes.has_writes():
            return []
        return self._model_roots(np.flatnonzero(self._mesh_writes.take(self._rows[MeshRef])))

    def _model_roots(self, slots: Ints) -> list[int]:
        """Return the entities in these slots whose MeshRef is a model, or that have its parts."""
        is_model = table_of(MeshRef).columns["mesh"].take(self._rows[MeshRef][slots]) < 0
        has_parts = self._rows[Instanced][slots] > 0
        roots: list[int] = self.entities[slots[is_model | has_parts]].tolist()
        return roots


def _mirrored_components(entities: list[int]) -> tuple[Ints, Ints, Ints]:
    """Return three numbers for each component of these entities that a scene mirrors.

    They are its entity's index in the list, its class's index in `_KINDS`, and its row.
    """
    components, counts = journal.all_components(entities)
    owners = np.arange(len(entities)).repeat(counts)
    classes = list(map(type, components))
    numbers = {kind: _number_of(kind) for kind in set(classes)}
    kinds = np.frombuffer(bytes(map(numbers.__getitem__, classes)), np.uint8)
    if DrawnAs in numbers:
        drawn = np.flatnonzero(kinds == _DRAWN_AS)
        for holder in [components[index] for index in drawn.tolist()]:
            components += holder.mesh, holder.material
        pair = [_KIND_NUMBERS[table_of(kind)] for kind in (MeshRef, Material)]
        owners = np.append(owners, owners[drawn].repeat(2))
        kinds = np.append(kinds, np.tile(pair, len(drawn)))
    is_mirrored = kinds < _NOT_MIRRORED
    rows = rows_of(itertools.compress(components, is_mirrored.tobytes()))
    return owners[is_mirrored], kinds[is_mirrored], rows


def _number_of(kind: type) -> int:
    if issubclass(kind, Record):
        return _KIND_NUMBERS.get(table_of(kind), _NOT_MIRRORED)
    return _NOT_MIRRORED
