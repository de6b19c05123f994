"""Which entity has which component, and where each one is."""

from typing import TypeVar

import esper
import numpy as np

from engine.components import (
    COMPONENTS,
    Camera,
    FirstPerson,
    Flashlight,
    MeshRef,
    Record,
    Script,
    Transform,
)
from engine.components.animation import Rigged
from engine.components.record import row_of, table_of
from engine.components.table import DEFAULT_ROW, Columns
from engine.components.transform import NO_PARENT
from engine.core.errors import WorldError
from engine.maths import geometry, hierarchy
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, Mask, covering, grown
from engine.world import engine_owned, instances, journal
from engine.world.changes import Changes
from engine.world.instances import Instanced

_Component = TypeVar("_Component", bound=Record)
_KINDS: tuple[type[Record], ...] = (*COMPONENTS, Instanced, Rigged, Script)
_COLUMN = {table_of(kind): column for column, kind in enumerate(_KINDS)}


class Scene:
    """Gives each entity that has one of the engine's components a slot: its index in every array.

    Until `forget_changes`, `moved` gathers the slots whose world matrix changed, `reshaped` those
    where more than its position did, and `rebuilt` those whose set of components changed.
    """

    def __init__(self) -> None:
        self.journal = journal.Journal()
        self.restarts = self.admissions = 0  # counts, for telling that something has changed
        self.empty()

    def empty(self) -> None:
        self._slot_of: dict[int, int] = {}
        self._free: list[int] = []
        self.departed: list[int] = []  # entities that lost their slots. The scripts take them
        self._used = 0
        self._rows: dict[type[Record], Ints] = {kind: np.zeros(0, np.int32) for kind in _KINDS}
        self._slots_with: dict[type[Record], Ints] = {}
        self._parents: Ints = np.zeros(0, np.int32)
        self._children: Ints = np.zeros(0, np.intp)  # the slots that have a parent
        self._unplaced: Mask = np.zeros(0, bool)
        self._last_seen_ticks = dict.fromkeys(("position", "parent", "scale"), 0)
        self._meshes_last_seen_tick = 0
        self._followers: list[Changes] = []
        self.entities: Ints = np.zeros(0, np.int64)
        self.matrices: Floats = np.zeros((0, 3, 4))
        self.moved: Mask = np.zeros(0, bool)
        self.reshaped: Mask = np.zeros(0, bool)
        self.rebuilt: Mask = np.zeros(0, bool)

    def __len__(self) -> int:
        """The length of the arrays, free slots included."""
        return len(self.entities)

    def rows(self, kind: type[Record]) -> Ints:
        """Each slot's row in a component's table; the row of defaults where it has none."""
        return self._rows[kind]

    def values(self, kind: type[Record], slots: Ints) -> Columns:
        return table_of(kind).take(self._rows[kind][slots])

    def slots_with(self, kind: type[Record]) -> Ints:
        if kind not in self._slots_with:
            self._slots_with[kind] = np.flatnonzero(self._rows[kind])
        return self._slots_with[kind]

    def component(self, slot: int, kind: type[_Component]) -> _Component | None:
        return journal.component_of(int(self.entities[slot]), kind)

    def slot_of(self, entity: int) -> int | None:
        return self._slot_of.get(entity)

    def nearest(self, slots: Ints, *kinds: type[Record]) -> Ints:
        """Each slot, or else its closest ancestor, that has one of these; -1 if none has."""
        found, climbing = slots.copy(), np.arange(len(slots))
        while len(climbing):
            here = found[climbing]
            climbing = climbing[~np.any([self._rows[kind][here] for kind in kinds], axis=0)]
            found[climbing] = self._parents[found[climbing]]
            climbing = climbing[found[climbing] >= 0]
        return found

    def family_of(self, slot: int) -> Ints:
        """A slot and all that are under it."""
        self._link_parents()
        marked = np.zeros(len(self), bool)
        marked[slot] = True
        return np.flatnonzero(self._with_descendants(marked))

    def hidden(self) -> Mask:
        """The slots at or under a MeshRef that is not visible, as they were last placed."""
        visible = table_of(MeshRef).columns["visible"]
        if visible.all():
            return np.zeros(len(self), bool)
        return self._with_descendants(~visible.take(self._rows[MeshRef]))

    def known_family(self, entity: int) -> list[int]:
        """An entity and what was under it at the last `sync`, if it still is. `sync` finds more."""
        slot = self._slot_of.get(entity)
        if slot is None or not (self._parents[self._children] == slot).any():
            return [entity]
        return list(filter(esper.entity_exists, self.entities[self.family_of(slot)].tolist()))

    def shadow_exclusions(self, light: int) -> Ints:
        """The slots that never block a light: its own mesh or model, and a flashlight's bearer."""
        body = instances.body_of(int(self.entities[light]))
        slots = [light, *(self._slot_of[part] for part in body if part in self._slot_of)]
        camera = self.camera_slot() if self._rows[Flashlight][light] else None
        if camera is not None and (self._rows[MeshRef][camera] or (self._parents == camera).any()):
            return np.append(slots, self.family_of(camera))
        return np.array(slots)

    def follow(self, *kinds: type[Record]) -> Changes:
        """Start noting what moves, is rebuilt or has these written, until the scene restarts."""
        self._followers.append(changes := Changes(len(self), kinds, self.rows))
        return changes

    def slots_of(self, entities: Ints) -> Ints:
        """One that is gone gets a slot that is not its own."""
        slots = [self._slot_of.get(entity, 0) for entity in entities.ravel().tolist()]
        return np.array(slots, np.intp).reshape(entities.shape)

    def camera_slot(self) -> int | None:
        cameras = self.slots_with(Camera)
        cameras = cameras[table_of(Camera).columns["active"][self._rows[Camera][cameras]]]
        if len(cameras) < 2:
            return int(cameras[0]) if len(cameras) else None
        newest, before = cameras[self.entities[cameras].argsort()[:-3:-1]].tolist()
        return int(
            before if engine_owned.is_engine_owned(int(self.entities[newest]), Camera) else newest
        )

    def ensure_camera(self) -> int:
        """Sync, and return the camera's slot. A world with none is lent a first-person one."""
        self.sync()
        slot = self.camera_slot()
        if slot is not None:
            return slot
        engine_owned.add_engine_owned(
            esper.create_entity(), Transform(position=(0, 1.7, 4)), Camera(), FirstPerson()
        )
        return self.ensure_camera()

    def has_news(self) -> bool:
        return (
            self.journal.has_news() or table_of(MeshRef).ticks.latest >= self._meshes_last_seen_tick
        )

    def sync(self) -> None:
        """Catch up with the entities and components that esper gained or lost."""
        if self.journal.restarted():
            self.restarts += 1
            self.empty()
        journal.finish_deletions()
        while touched := self.journal.take_touched() or self._remodelled():
            slots = self._admit(touched)
            self._release_children(touched)
            for root in self._model_roots(slots):
                instances.follow(root)

    def propagate_transforms(self) -> None:
        """Bring the world matrices up to date with the Transforms that were written."""
        ticks = table_of(Transform).ticks_of
        if not (
            self._unplaced.any()
            or any(ticks[f].latest >= at for f, at in self._last_seen_ticks.items())
        ):
            return
        self._link_parents()
        reshaped = self._unplaced | self._written("scale")  # which shares its stamps with rotation
        moved = reshaped | self._written("position")
        self._unplaced[:] = False
        if not moved.any():
            return
        if len(self._children):
            moved = self._with_descendants(moved)
            reshaped[self._children] = moved[self._children]
        self._shift(np.flatnonzero(moved ^ reshaped))
        slots = np.flatnonzero(reshaped)
        for start in range(0, len(slots), ROWS_AT_ONCE):
            part = slots[start : start + ROWS_AT_ONCE]
            local = self.values(Transform, part)
            matrices = geometry.compose(local["position"], local["rotation"], local["scale"])
            self.matrices[covering(part, density=1)] = matrices
        if len(self._children):
            hierarchy.apply_parents(self.matrices, slots, self._parents)
        self.moved |= moved
        self.reshaped |= reshaped
        for changes in self._followers:
            changes.note(moved)

    def forget_changes(self) -> None:
        self.moved[:] = self.reshaped[:] = self.rebuilt[:] = False

    def _written(self, field: str) -> Mask:
        """The slots in which it was written since this was last asked."""
        ticks = table_of(Transform).ticks_of[field]
        last_seen_tick, self._last_seen_ticks[field] = self._last_seen_ticks[field], ticks.advance()
        return ticks.written_since(last_seen_tick, self._rows[Transform])

    def _remodelled(self) -> list[int]:
        """The entities that were assigned a model, or another mesh in place of one."""
        ticks = table_of(MeshRef).ticks
        if ticks.latest < self._meshes_last_seen_tick:
            return []
        last_seen_tick, self._meshes_last_seen_tick = self._meshes_last_seen_tick, ticks.advance()
        written = ticks.written_since(last_seen_tick, self._rows[MeshRef])
        return self._model_roots(np.flatnonzero(written))

    def _model_roots(self, slots: Ints) -> list[int]:
        is_model = table_of(MeshRef).columns["mesh"].take(self._rows[MeshRef][slots]) < 0
        roots: list[int] = self.entities[
            slots[is_model | (self._rows[Instanced][slots] > 0)]
        ].tolist()
        return roots

    def _shift(self, changed: Ints) -> None:
        """Copy the positions of entities with no parent, which is all that most moves need."""
        if len(changed):
            slots = covering(changed, density=0.25 if not len(self._children) else 1)
            rows = self._rows[Transform][slots]
            self.matrices[slots, :, 3] = table_of(Transform).columns["position"].take(rows, axis=0)

    def _admit(self, entities: list[int]) -> Ints:
        """Give each entity a slot that holds what it has now, or take its slot away."""
        changed: dict[int, list[int]] = {}  # for each slot, its entity and then its rows
        for entity in entities:
            entry = [0] * (1 + len(_KINDS))
            for component in journal.components_of(entity).values():
                if isinstance(component, Record) and table_of(component) in _COLUMN:
                    entry[0], entry[1 + _COLUMN[table_of(component)]] = entity, row_of(component)
            if entry[0]:
                if entity not in self._slot_of:
                    self._slot_of[entity] = self._take_slot()
                changed[self._slot_of[entity]] = entry
            elif (slot := self._slot_of.pop(entity, None)) is not None:
                changed[slot] = entry
                self._free.append(slot)
                self.departed.append(entity)
        slots = np.fromiter(changed, np.intp, len(changed))
        if not changed:
            return slots
        self.admissions += 1
        if self._used > len(self):
            self._grow(max(self._used, len(self) * 9 // 8))
        self.entities[slots], *rows_by_kind = np.array(list(changed.values())).T
        self.rebuilt[slots] = self._unplaced[slots] = True
        for kind, rows in zip(_KINDS, rows_by_kind, strict=True):
            if (self._rows[kind][slots] != rows).any():
                if not self._rows[kind].flags.writeable:
                    self._rows[kind] = self._rows[kind].copy()
                self._rows[kind][slots] = rows
                self._slots_with.pop(kind, None)
        return slots

    def _take_slot(self) -> int:
        if self._free:
            return self._free.pop()
        self._used += 1
        return self._used - 1

    def _grow(self, length: int) -> None:
        unused = np.broadcast_to(np.int32(DEFAULT_ROW), length)  # it takes no memory
        self._rows = {
            kind: grown(rows, length) if rows.flags.writeable and len(rows) else unused
            for kind, rows in self._rows.items()
        }
        self._parents = grown(self._parents, length, fill=-1)
        self.entities = grown(self.entities, length)
        self._unplaced, self.moved, self.reshaped, self.rebuilt = (
            grown(mask, length)
            for mask in (self._unplaced, self.moved, self.reshaped, self.rebuilt)
        )
        # The slot is the last axis in memory, so that arithmetic runs along whole arrays.
        matrices = np.zeros((3, 4, length)).transpose(2, 0, 1)
        matrices[: len(self.matrices)], self.matrices = self.matrices, matrices

    def _release_children(self, touched: list[int]) -> None:
        """Delete the children of deleted entities; free those whose parent lost its Transform."""
        column = table_of(Transform).columns["parent"]
        if not column.any():
            return
        lost = [entity for entity in touched if self._placed_slot(entity) < 0]
        if not lost:
            return
        parents = column.take(self._rows[Transform])
        orphans = np.zeros(len(self), bool)
        for slot in np.flatnonzero(np.isin(parents, lost)).tolist():
            if esper.entity_exists(int(parents[slot])):
                table_of(Transform).write("parent", self._rows[Transform][slot], NO_PARENT)
            else:
                orphans[slot] = True
        if orphans.any():
            self._unplaced |= orphans  # their parent's slot may be another's by now
            self._link_parents()
            for entity in self.entities[self._with_descendants(orphans)].tolist():
                esper.delete_entity(entity, immediate=True)

    def _placed_slot(self, entity: int) -> int:
        """The slot of an entity that has a Transform, else -1."""
        slot = self._slot_of.get(entity, -1)
        return slot if slot >= 0 and self._rows[Transform][slot] != DEFAULT_ROW else -1

    def _link_parents(self) -> None:
        self._unplaced |= self._written("parent")
        slots = np.flatnonzero(self._unplaced)
        if not len(slots):
            return
        parents = table_of(Transform).columns["parent"].take(self._rows[Transform][slots])
        distinct, which = np.unique(parents, return_inverse=True)
        parent_slots = np.array([self._placed_slot(parent) for parent in distinct.tolist()])
        self._parents[slots] = parent_slots[which]
        self._children = np.flatnonzero(self._parents >= 0)

    def _with_descendants(self, marked: Mask) -> Mask:
        try:
            return hierarchy.with_descendants(marked, self._parents)
        except hierarchy.CycleError as cycle:
            # Assigning `parent` refuses a cycle, but adding a whole Transform can still close one.
            entity = self.entities[cycle.slot]
            self._unplaced |= marked  # so that nothing is lost if the game mends it and goes on
            raise WorldError(f"entity {entity} is its own ancestor: break the cycle") from None
