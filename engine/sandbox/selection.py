"""Sets of entities, such as the selection, held in arrays so that their size hardly matters."""

import esper
import numpy as np
from numpy.typing import ArrayLike

from engine.components import Record, Transform
from engine.maths.arrays import Ints, Mask
from engine.world import journal
from engine.world.scene import Scene

_FEW = 64  # up to here, a look-up for each entity is quicker than a table of all


class EntitySet:
    """Some entities. One that is deleted drops out, and is back in if its deletion is undone."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._chosen: Ints = np.zeros(0, np.int64)
        self._living: Ints = self._chosen
        self._living_for = object()

    @property
    def entities(self) -> Ints:
        """The living members, in ascending order. It is the same array until they change."""
        if not len(self._chosen):
            return self._chosen
        self._scene.sync()
        world = journal.entity_count(), journal.newest_entity()
        if world != self._living_for:
            is_alive = find_slots(self._scene, self._chosen) >= 0
            others = self._chosen[~is_alive].tolist()  # gone, or with only the game's components
            is_alive[~is_alive] = list(map(esper.entity_exists, others))
            if not np.array_equal(living := self._chosen[is_alive], self._living):
                self._living = living
            self._living_for = world
        return self._living

    @property
    def members(self) -> Ints:
        """The members, living or not. Unlike `entities`, it may be read once the level is gone."""
        return self._chosen

    def __len__(self) -> int:
        return len(self.entities)

    def __contains__(self, entity: int) -> bool:
        index = (entities := self.entities).searchsorted(entity)
        return bool(index < len(entities) and entities[index] == entity)

    def set(self, entities: ArrayLike) -> None:
        self._chosen, self._living_for = distinct(entities), object()

    def add(self, entities: ArrayLike) -> None:
        self.set(np.append(self._chosen, np.asarray(entities, np.int64)))

    def remove(self, entities: ArrayLike) -> None:
        self.set(self._chosen[~np.isin(self._chosen, entities)])

    def family_mask(self) -> Mask:
        """Return which slots hold a member, or something under one."""
        return family_mask(self._scene, self.entities)


class Selection(EntitySet):
    """The selected entities. The one that was chosen last is the active one."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._active = 0

    @property
    def active(self) -> int | None:
        """The entity whose values and axes stand for the selection, or None if that is empty."""
        if self._active in self:
            return self._active
        return int(self.entities[-1]) if len(self) else None

    def set(self, entities: ArrayLike, active: int | None = None) -> None:
        super().set(entities)
        self._active = active or self._active

    def toggle(self, entity: int) -> None:
        """Take an entity out of the selection, or else add it as the active one."""
        if entity in self:
            self.remove([entity])
        else:
            self.set(np.append(self.entities, entity), active=entity)


def distinct(entities: ArrayLike) -> Ints:
    """Return entities in ascending order, each once."""
    ordered = np.sort(np.asarray(entities, np.int64).ravel(), kind="stable")
    return ordered[np.diff(ordered, prepend=0) > 0]


def find_slots(scene: Scene, entities: Ints) -> Ints:
    """Return each entity's slot, or -1 if it has none."""
    scene.sync()
    if len(entities) <= _FEW:
        slots = map(scene.slot_of, entities.tolist())
        return np.array([-1 if slot is None else slot for slot in slots], np.intp)
    table = np.full(max(scene.entities.max(initial=0), entities.max()) + 1, -1, np.int32)
    table[scene.entities] = np.arange(len(scene), dtype=np.int32)
    return table.take(entities).astype(np.intp)


def find_rows(scene: Scene, entities: Ints, kind: type[Record]) -> Ints:
    """Return each entity's row in a component's table, or 0 if it has no such component."""
    slots = find_slots(scene, entities)
    return np.where(slots >= 0, scene.rows(kind).take(slots), 0) if len(scene) else slots + 1


def family_mask(scene: Scene, entities: Ints) -> Mask:
    """Return which slots hold one of the entities, or something under one."""
    slots = find_slots(scene, entities)
    marked = np.zeros(len(scene), bool)
    marked[slots[slots >= 0]] = True
    return scene.with_descendants(marked) if len(slots) else marked


def family(scene: Scene, entities: Ints) -> Ints:
    """Return those of the entities that exist, and all that is under them, in ascending order."""
    without_slots = entities[find_slots(scene, entities) < 0].tolist()
    others = np.array(list(filter(esper.entity_exists, without_slots)), np.int64)
    return distinct(np.append(scene.entities[family_mask(scene, entities)], others))


def topmost(scene: Scene, entities: Ints) -> Ints:
    """Return those of the entities that are under none of the others."""
    slots, is_within = find_slots(scene, entities), family_mask(scene, entities)
    if not len(scene):
        return entities
    parents = np.where(slots >= 0, scene.parent_slots().take(slots), -1)
    return entities[(parents < 0) | ~is_within.take(parents)]


def movable(scene: Scene, entities: Ints) -> Ints:
    """Return the entities to move so that each of `entities` that has a Transform moves once."""
    return topmost(scene, entities[find_rows(scene, entities, Transform) > 0])
