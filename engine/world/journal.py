"""Records which entities gain or lose components. Only this module uses esper's internals.

esper signals no change, and rebuilds every query after any: 100 ms for one bullet among 100,000
entities. But each change passes through the set of entities that it keeps for a component type, so
replacing those sets with ones that record their changes costs only as much as the changes. esper
is pinned exactly, and tests/world/test_journal.py fails if it stops working this way.
"""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, TypeVar

import esper
import numpy as np

from engine.components import Record, Transform
from engine.components.transform import POSE_CHAIN
from engine.maths.arrays import Ints

_Component = TypeVar("_Component")
_add, _discard = set.add, set.discard  # quicker than through `super`
_chain_links, _recordings = POSE_CHAIN.depths, itertools.count(1)


class _RecordingSet(set[int]):
    """The entities that have one component type. It adds any that come or go to `touched`."""

    __slots__ = ("_record",)

    def __init__(self, entities: set[int], touched: set[int]) -> None:
        super().__init__(entities)
        self._record = touched.add

    def add(self, entity: int) -> None:
        self._record(entity)
        _add(self, entity)

    def discard(self, entity: Any) -> None:
        self._record(entity)
        _discard(self, entity)


class _TransformSet(_RecordingSet):
    """The entities that have a Transform. It also tells `POSE_CHAIN` of any that come or go."""

    __slots__ = ()

    def add(self, entity: int) -> None:
        if entity in _chain_links:
            POSE_CHAIN.cut_at(entity)
        self._record(entity)
        _add(self, entity)

    def discard(self, entity: Any) -> None:
        POSE_CHAIN.cut_at(entity)
        super().discard(entity)


class _DeadSet(set[int]):
    """The entities that wait for a deferred delete. It tells `POSE_CHAIN` of each."""

    __slots__ = ()

    def add(self, entity: int) -> None:
        POSE_CHAIN.cut_at(entity)
        _add(self, entity)


class _RecordingIndex(dict[type, set[int]]):
    """Replaces esper's dict of entities by type, and records the sets of the engine's types."""

    def __init__(self, index: dict[type, set[int]], owner: "Journal") -> None:
        super().__init__()
        self.owner, self.number = owner, next(_recordings)
        self.touched: set[int] = set()
        self.cleared = False
        for kind, entities in index.items():
            self[kind] = entities

    def __setitem__(self, kind: type, entities: set[int]) -> None:
        if isinstance(kind, type) and issubclass(kind, Record):  # an alias may be anything
            self.touched.update(entities)
            recording = _TransformSet if issubclass(kind, Transform) else _RecordingSet
            entities = recording(entities, self.touched)
        super().__setitem__(kind, entities)

    def clear(self) -> None:
        self.cleared = self.owner.numbers_restarted = True
        super().clear()


class Journal:
    """Records the entities that gain or lose engine components, in whichever world is current."""

    def __init__(self) -> None:
        self._index: _RecordingIndex | None = None
        self.numbers_restarted = False  # by `esper.clear_database`. Whoever acts on it resets it

    def restarted(self) -> bool:
        """Return whether the world was switched or cleared since the last call.

        If so, start recording the current world, and count all its entities as touched.
        """
        if esper._components is self._index and not self._index.cleared:
            return False
        esper._components = self._index = _RecordingIndex(esper._components, self)
        esper._dead_entities = _DeadSet(esper._dead_entities)
        return True

    def has_changes(self) -> bool:
        """Return whether `restarted` or `take_touched` has anything to report."""
        index = self._index
        return index is not esper._components or index.cleared or bool(index.touched)

    def has_changes_or_deletes(self) -> bool:
        """Return whether it `has_changes`, or `finish_deletions` has anything to do."""
        index = self._index
        return (
            index is not esper._components
            or index.cleared
            or bool(index.touched or esper._dead_entities)
        )

    def take_touched(self) -> list[int]:
        """Return the entities that gained or lost an engine component since the last call."""
        assert self._index is not None
        entities = sorted(self._index.touched)
        self._index.touched.clear()
        return entities

    def detach(self) -> None:
        """Stop recording the current world, by giving it plain sets again."""
        esper._components = {kind: set(entities) for kind, entities in esper._components.items()}
        esper._dead_entities = set(esper._dead_entities)

    def is_other_apps_world(self) -> bool:
        """Return whether another App's journal is recording the current world."""
        index = esper._components
        return isinstance(index, _RecordingIndex) and index.owner is not self


def _recorded_world() -> int:
    index = esper._components
    return index.number if isinstance(index, _RecordingIndex) and not index.cleared else 0


POSE_CHAIN.recorded_world = _recorded_world


def finish_deletions() -> None:
    """Carry out deferred deletes. esper alone would raise for ever if one was deleted twice."""
    if not esper._dead_entities:
        return
    esper._dead_entities -= {gone for gone in esper._dead_entities if gone not in esper._entities}
    esper.clear_dead_entities()


def components_of(entity: int) -> dict[type, Any]:
    """Return an entity's components by type, or an empty dict if the entity is gone."""
    return esper._entities.get(entity) or {}


def component_of(entity: int, kind: type[_Component]) -> _Component | None:
    """Return an entity's component of this class, or None. Unlike in esper, a subclass counts."""
    for component in components_of(entity).values():
        if isinstance(component, kind):
            return component
    return None


def all_components(entities: list[int]) -> tuple[list[Any], Ints]:
    """Return the components of some entities in one list, and how many each entity has."""
    groups = list(map(esper._entities.get, entities, itertools.repeat({})))
    components = list(itertools.chain.from_iterable(map(dict.values, groups)))
    return components, np.fromiter(map(len, groups), np.intp, len(groups))


def as_entity(value: object) -> int | None:
    """Return a Python or numpy integer as an entity number, and None for anything else."""
    return int(value) if isinstance(value, int | np.integer) and type(value) is not bool else None


def is_stored(entity: int) -> bool:
    """Return whether esper holds an entity, even one that is waiting for a deferred delete."""
    return entity in esper._entities


def entity_count() -> int:
    """Return the number of entities in the current world."""
    return len(esper._entities)


def newest_entity() -> int:
    """Return the entity that was stored last, or 0 in an empty world."""
    return next(reversed(esper._entities), 0)


def entities_by_type() -> dict[type, set[int]]:
    """Return esper's own sets of entities by component type, which must not be edited."""
    return esper._components


def processors() -> list[esper.Processor]:
    """Return the current world's processors, in the order in which they run."""
    return list(esper._processors)


def live_processors() -> Sequence[esper.Processor]:
    """Return what `processors` does, with no copy. It changes as they do."""
    return esper._processors


def set_processors(new: list[esper.Processor]) -> None:
    """Replace the current world's processors. esper itself removes only one of each class."""
    esper._processors[:] = new
    esper._processors_dict.clear()
    esper._processors_dict.update({type(processor): processor for processor in new})


def insert_processor(place: int, processor: esper.Processor) -> None:
    """Put a processor at an index of the current world's, without sorting them as esper does."""
    esper._processors.insert(place, processor)
    esper._processors_dict[type(processor)] = processor


def copy_entities() -> dict[int, dict[type, Any]]:
    """Return which components each entity has now."""
    return dict(zip(esper._entities, map(dict.copy, esper._entities.values()), strict=True))


def entities_unlike(copied: dict[int, dict[type, Any]]) -> list[int]:
    """Return the entities that have come, gone or changed components since `copy_entities`."""
    now, unlike = esper._entities, list(esper._entities.keys() ^ copied.keys())
    for entity, old in copied.items():
        new = now.get(entity, old)
        if len(new) != len(old) or not all(map(operator.is_, new.values(), old.values())):
            unlike.append(entity)
    return sorted(unlike)


def restore_entity(entity: int, components: dict[type, Any]) -> None:
    """Create a deleted entity again under its old number, which the game may still hold."""
    esper._entities[entity] = {}
    for kind, component in components.items():
        esper.add_component(entity, component, kind)
