"""Finds entities by their Names and Tags."""

import bisect
from collections.abc import Sequence
from typing import Any

import esper
import numpy as np

from engine.components import Name, Tags
from engine.components.record import fields_of
from engine.components.transform import lineage, transform_of
from engine.core.errors import closest
from engine.world.instances import parts_of
from engine.world.journal import component_of
from engine.world.scene import Scene

_FEW = 4  # entities of one name, whose ancestors are quicker to go through than a family


class _Index:
    """Lists the entities that have each name, or each tag. It catches up when it is asked."""

    def __init__(self, scene: Scene, kind: type[Name | Tags]) -> None:
        self._scene, self._kind, self._follower = scene, kind, scene.follow(kind, moves=False)
        self._entities: dict[str, list[int]] = {}  # in ascending order
        self._listed: dict[int, tuple[int, tuple[str, ...]]] = {}  # by slot: its entity and keys

    def current(self) -> dict[str, list[int]]:
        """Return the lists, which must not be edited."""
        self._scene.sync()
        if not self._follower.has_changes():
            return self._entities
        scene, changes = self._scene, self._follower.take()
        if changes.reset:
            self._entities, self._listed = {}, {}
        changed = np.flatnonzero(changes.added | changes.removed | changes.written[self._kind])
        for slot in self._listed.keys() & set(changed.tolist()):
            entity, keys = self._listed.pop(slot)
            for key in keys:
                entities = self._entities[key]
                del entities[bisect.bisect_left(entities, entity)]
                if not entities:
                    del self._entities[key]
        field: Any = next(iter(fields_of(self._kind).values()))
        slots = changed[scene.rows(self._kind)[changed] > 0]
        columns = scene.entities[slots], slots, scene.rows(self._kind)[slots]
        for entity, slot, row in sorted(zip(*(it.tolist() for it in columns), strict=True)):
            keys = (field.at(row),) if self._kind is Name else field.at(row)
            self._listed[slot] = entity, keys
            for key in keys:
                bisect.insort(self._entities.setdefault(key, []), entity)
        return self._entities


class Directory:
    """Finds a scene's entities by name or by tag."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._names, self._tags = scene, _Index(scene, Name), _Index(scene, Tags)

    def find(self, name: str, under: int | None) -> int:
        """Return the oldest entity with this name, among the descendants of `under` if given.

        Raises `LookupError` if there is none.
        """
        names = self._names.current()
        if under is not None and not esper.entity_exists(under):
            raise LookupError(f"there is no entity {under} to find {name!r} under")
        matches = names.get(name, ())
        if found := matches if under is None else self._under(under, matches):
            return found[0]
        place = "" if under is None else f" under entity {under}"
        guess = closest(name, names.keys() - {name})
        raise LookupError(
            f"no entity{place} is named {name!r}" + (f": did you mean {guess!r}?" if guess else "")
        )

    def tagged(self, tag: str) -> list[int]:
        """Return the entities that have this tag, oldest first."""
        return list(self._tags.current().get(tag, ()))

    def _under(self, ancestor: int, entities: Sequence[int]) -> list[int]:
        """Return a list that starts with the first of some sorted entities under an ancestor."""
        scene, top = self._scene, transform_of(ancestor)
        for entity in entities[:_FEW]:
            if entity != ancestor and top in lineage(transform_of(entity)):
                return [entity]
        if len(entities) <= _FEW or (slot := scene.slot_of(ancestor)) is None:
            return []
        family = sorted(scene.entities[scene.family_of(slot)].tolist())
        return [it for it in family if it != ancestor and _is_in(entities, it)]


def _is_in(ascending: Sequence[int], entity: int) -> bool:
    index = bisect.bisect_left(ascending, entity)
    return index < len(ascending) and ascending[index] == entity


def has_tag(entity: int, tag: str) -> bool:
    """Return whether an entity exists and has this tag."""
    tags = component_of(entity, Tags)
    return tags is not None and esper.entity_exists(entity) and tag in tags.names


def within(root: int) -> dict[str, int]:
    """Return a model's root and parts by name. Of several with one name, the first is kept."""
    found: dict[str, int] = {}
    for entity in (root, *parts_of(root)):
        if name := esper.try_component(entity, Name):
            found.setdefault(name.text, entity)
    return found
