"""The one place that leans on esper's internals.

esper signals no change, and rebuilds every query after any: 100 ms for one bullet among 100,000
entities. But each change passes through the set of entities that it keeps for a component type, so
a world whose sets take notes can be followed at the cost of the changes alone. esper is pinned
exactly, and tests/world/test_journal.py fails if it stops working this way.
"""

from typing import Any, TypeVar

import esper
import numpy as np

from engine.components import Record

_Component = TypeVar("_Component")


class _NotingSet(set[int]):
    __slots__ = ("_note",)

    def __init__(self, entities: set[int], touched: set[int]) -> None:
        super().__init__(entities)
        self._note = touched.add

    def add(self, entity: int) -> None:
        self._note(entity)
        super().add(entity)

    def discard(self, entity: Any) -> None:
        self._note(entity)
        super().discard(entity)


class _NotingIndex(dict[type, set[int]]):
    """Stands in for esper's entities-by-type, and notes the engine's types."""

    def __init__(self, index: dict[type, set[int]], owner: "Journal") -> None:
        super().__init__()
        self.owner = owner
        self.touched: set[int] = set()
        self.cleared = False
        for kind, entities in index.items():
            self[kind] = entities

    def __setitem__(self, kind: type, entities: set[int]) -> None:
        if isinstance(kind, type) and issubclass(kind, Record):  # an alias may be anything
            self.touched.update(entities)
            entities = _NotingSet(entities, self.touched)
        super().__setitem__(kind, entities)

    def clear(self) -> None:
        self.cleared = self.owner.numbers_restarted = True
        super().clear()


class Journal:
    """Follows whichever esper world is current."""

    def __init__(self) -> None:
        self._index: _NotingIndex | None = None
        self.numbers_restarted = False  # by `esper.clear_database`. Whoever acts on it resets it

    def restarted(self) -> bool:
        """Whether the world was switched or cleared. If so, all its entities count as touched."""
        if esper._components is self._index and not self._index.cleared:
            return False
        esper._components = self._index = _NotingIndex(esper._components, self)
        return True

    def has_changes(self) -> bool:
        index = self._index
        return index is not esper._components or index.cleared or bool(index.touched)

    def take_touched(self) -> list[int]:
        """The entities that gained or lost one of the engine's components since the last call."""
        assert self._index is not None
        entities = sorted(self._index.touched)
        self._index.touched.clear()
        return entities

    def let_go(self) -> None:
        """Give the current world its plain sets back."""
        esper._components = {kind: set(entities) for kind, entities in esper._components.items()}

    def world_is_anothers(self) -> bool:
        index = esper._components
        return isinstance(index, _NotingIndex) and index.owner is not self


def finish_deletions() -> None:
    """Carry out deferred deletes. esper alone would raise for ever after a repeated one."""
    esper._dead_entities -= {gone for gone in esper._dead_entities if gone not in esper._entities}
    esper.clear_dead_entities()


def components_of(entity: int) -> dict[type, Any]:
    """Empty for an entity that is gone."""
    return esper._entities.get(entity) or {}


def component_of(entity: int, kind: type[_Component]) -> _Component | None:
    """A subclass's instance counts, unlike in esper."""
    return next((it for it in components_of(entity).values() if isinstance(it, kind)), None)


def as_entity(value: object) -> int | None:
    """numpy's integers serve too."""
    return int(value) if isinstance(value, int | np.integer) and type(value) is not bool else None


def is_stored(entity: int) -> bool:
    """Unlike `esper.entity_exists`, true until a deferred delete is carried out."""
    return entity in esper._entities


def entity_count() -> int:
    return len(esper._entities)


def newest_entity() -> int:
    return next(reversed(esper._entities), 0)


def entities_by_type() -> dict[type, set[int]]:
    return esper._components


def processors() -> list[esper.Processor]:
    """The current world's processors, in the order in which they run."""
    return list(esper._processors)


def bring_back(entity: int, components: dict[type, Any]) -> None:
    """Under its old number, which other entities and the game may still hold."""
    esper._entities[entity] = {}
    for kind, component in components.items():
        esper.add_component(entity, component, kind)
