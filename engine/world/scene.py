"""Which entity has which component, and where each one is."""

from typing import TypeVar

import esper
import numpy as np

from engine import geometry
from engine.arrays import Floats, Ints, Mask, Records, grown
from engine.components import COMPONENTS, Camera, FirstPerson, Record, Transform
from engine.components.table import DEFAULT_ROW
from engine.components.transform import NO_PARENT
from engine.errors import WorldError
from engine.world import hierarchy, journal

_Component = TypeVar("_Component", bound=Record)
_COLUMN = {kind._table: column for column, kind in enumerate(COMPONENTS)}
_NOTHING: tuple[Record | None, ...] = (None,) * len(COMPONENTS)


class Scene:
    """Gives each entity that has one of the engine's components a slot: its index in every array.

    `moved` and `rebuilt` gather the slots whose world matrix, or whose set of components, changed.
    Whoever draws the scene clears them.
    """

    def __init__(self) -> None:
        self.journal = journal.Journal()
        self.restarts = 0
        self.empty()

    def empty(self) -> None:
        self._slot_of: dict[int, int] = {}
        self._free: list[int] = []
        self._components: list[tuple[Record | None, ...]] = []  # held, to keep their rows theirs
        self._rows: dict[type[Record], Ints] = {kind: np.zeros(0, np.intp) for kind in COMPONENTS}
        self._having: dict[type[Record], Ints] = {}
        self._parent_entities: Ints = np.zeros(0, np.int64)
        self._parents: Ints = np.zeros(0, np.intp)
        self._unplaced: Mask = np.zeros(0, bool)
        self._bookmark = 0
        self.entities: Ints = np.zeros(0, np.int64)
        self.matrices: Floats = np.zeros((0, 3, 4))
        self.moved: Mask = np.zeros(0, bool)
        self.rebuilt: Mask = np.zeros(0, bool)

    def __len__(self) -> int:
        """The length of the arrays, free slots included."""
        return len(self.entities)

    def rows(self, kind: type[Record]) -> Ints:
        """Each slot's row in a component's table; the row of defaults where it has none."""
        return self._rows[kind]

    def values(self, kind: type[Record], slots: Ints) -> Records:
        return kind._table.rows.take(self._rows[kind][slots])

    def having(self, kind: type[Record]) -> Ints:
        if kind not in self._having:
            self._having[kind] = np.flatnonzero(self._rows[kind])
        return self._having[kind]

    def component(self, slot: int, kind: type[_Component]) -> _Component | None:
        found = self._components[slot][_COLUMN[kind._table]]
        return found if isinstance(found, kind) else None

    def camera_slot(self) -> int | None:
        cameras = self.having(Camera)
        return int(cameras[self.entities[cameras].argmax()]) if len(cameras) else None

    def ensure_camera(self) -> int:
        """Sync, and return the camera's slot. A world with none gets a first-person one."""
        self.sync()
        slot = self.camera_slot()
        if slot is not None:
            return slot
        esper.create_entity(Transform(position=(0, 1.7, 4)), Camera(), FirstPerson())
        return self.ensure_camera()

    def sync(self) -> None:
        """Catch up with the entities and components that esper gained or lost."""
        if self.journal.restarted():
            self.restarts += 1
            self.empty()
        journal.finish_deletions()
        while touched := self.journal.take_touched():
            self._admit(touched)
            self._release_children(touched)

    def place(self) -> None:
        """Bring the world matrices up to date with the Transforms that were written."""
        table, rows = Transform._table, self._rows[Transform]
        self._unplaced |= table.written_since(self._bookmark, rows)
        self._bookmark = table.bookmark()
        if not self._unplaced.any():
            return
        self._link_parents()
        slots = np.flatnonzero(self._with_descendants(self._unplaced))
        local = self.values(Transform, slots)
        self.matrices[slots] = geometry.compose(
            local["position"], local["rotation"], local["scale"]
        )
        hierarchy.apply_parents(self.matrices, slots, self._parents)
        self.moved[slots] = True
        self._unplaced[:] = False

    def _admit(self, entities: list[int]) -> None:
        """Give each entity a slot that holds what it has now, or take its slot away."""
        changed: dict[int, int] = {}  # slot to entity
        for entity in entities:
            found = list(_NOTHING)
            for component in journal.components_of(entity).values():
                if isinstance(component, Record) and component._table in _COLUMN:
                    found[_COLUMN[component._table]] = component
            if any(found):
                slot = self._slot_of.get(entity)
                if slot is None:
                    slot = self._slot_of[entity] = self._take_slot()
                self._components[slot], changed[slot] = tuple(found), entity
            elif (slot := self._slot_of.pop(entity, None)) is not None:
                self._components[slot], changed[slot] = _NOTHING, 0
                self._free.append(slot)
        if len(self._components) > len(self):
            self._grow(max(len(self._components), len(self) * 5 // 4))
        slots = np.fromiter(changed, np.intp, len(changed))
        self.entities[slots] = list(changed.values())
        self.rebuilt[slots] = self._unplaced[slots] = True
        held = zip(*(self._components[slot] for slot in changed), strict=True)
        for kind, components in zip(COMPONENTS, held, strict=False):
            rows = [component._row if component else DEFAULT_ROW for component in components]
            if any(rows) or self._rows[kind][slots].any():
                self._rows[kind][slots] = rows
                self._having.pop(kind, None)

    def _take_slot(self) -> int:
        if self._free:
            return self._free.pop()
        self._components.append(_NOTHING)
        return len(self._components) - 1

    def _grow(self, length: int) -> None:
        self._rows = {kind: grown(rows, length) for kind, rows in self._rows.items()}
        self._parent_entities = grown(self._parent_entities, length)
        self._parents = grown(self._parents, length, fill=-1)
        self._unplaced = grown(self._unplaced, length)
        self.entities = grown(self.entities, length)
        self.matrices = grown(self.matrices, length)
        self.moved = grown(self.moved, length)
        self.rebuilt = grown(self.rebuilt, length)

    def _release_children(self, touched: list[int]) -> None:
        """Delete the children of deleted entities; free those whose parent lost its Transform."""
        lost = [entity for entity in touched if self._placed_slot(entity) < 0]
        if not lost:
            return
        parents = Transform._table.columns["parent"][self._rows[Transform]]
        orphans = np.zeros(len(self), bool)
        for slot in np.flatnonzero(np.isin(parents, lost)).tolist():
            if esper.entity_exists(int(parents[slot])):
                Transform._table.write("parent", self._rows[Transform][slot], NO_PARENT)
            else:
                orphans[slot] = True
        if orphans.any():
            self._unplaced |= Transform._table.written_since(self._bookmark, self._rows[Transform])
            self._link_parents()
            for entity in self.entities[self._with_descendants(orphans)].tolist():
                esper.delete_entity(entity, immediate=True)

    def _placed_slot(self, entity: int) -> int:
        """The slot of an entity that has a Transform, else -1."""
        slot = self._slot_of.get(entity, -1)
        return slot if slot >= 0 and self._rows[Transform][slot] != DEFAULT_ROW else -1

    def _link_parents(self) -> None:
        slots = np.flatnonzero(self._unplaced)
        parents = Transform._table.columns["parent"][self._rows[Transform][slots]]
        relinked = (parents != self._parent_entities[slots]) | self.rebuilt[slots]
        slots, parents = slots[relinked], parents[relinked]
        distinct, which = np.unique(parents, return_inverse=True)
        parent_slots = np.array([self._placed_slot(parent) for parent in distinct.tolist()], int)
        self._parent_entities[slots], self._parents[slots] = parents, parent_slots[which]

    def _with_descendants(self, marked: Mask) -> Mask:
        try:
            return hierarchy.with_descendants(marked, self._parents)
        except hierarchy.CycleError as cycle:
            # Assigning `parent` refuses a cycle, but adding a whole Transform can still close one.
            entity = self.entities[cycle.slot]
            raise WorldError(f"entity {entity} is its own ancestor: break the cycle") from None
