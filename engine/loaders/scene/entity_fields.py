"""Copies a game's own components, so that their `Entity` fields refer to other entities."""

import collections
import copy
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from engine.components.entity_field import entity_fields
from engine.components.record import Record
from engine.loaders.scene import hints
from engine.loaders.scene.unknown import Reference, UnknownComponent, remap_references
from engine.world.journal import as_entity

_Value = TypeVar("_Value")
_entity_fields: Callable[[Any], list[str]] = functools.cache(entity_fields)


def remapped_copy(value: _Value, entities: Mapping[int, int]) -> _Value:
    """Return a deep copy in which each entity that is a key of `entities` is its value.

    Entities are found by their type hints, at any depth. An attribute of a dataclass that is no
    field and cannot be copied, such as a lock, is shared. Any other such value raises TypeError.
    """
    return _copy(value, lambda entity: entities.get(entity, entity))


def remapped_field(kind: type, name: str, value: _Value, entities: Mapping[int, int]) -> _Value:
    """Return what `remapped_copy` would make of a value in one of a class's fields."""
    hint = _known_hints(kind, hints.ANYTHING).get(name, Any)
    return _copy(value, lambda entity: entities.get(entity, entity), hint)


def entities_in(value: object) -> set[int]:
    """Return the entities that a component's `Entity` fields hold, at any depth."""
    found: dict[int, int] = {}
    _copy(value, lambda entity: found.setdefault(entity, entity))
    return set(found)


def links_in(kind: type[Record], fields: Mapping[str, Any]) -> dict[str, int]:
    """Return those of an engine component's fields, as a document has them, that hold an entity."""
    return {name: it for name in _entity_fields(kind) if type(it := fields.get(name)) is int}


def links_of(component: Record) -> dict[str, int]:
    """Return those of an engine component's fields that hold an entity. Its parent is not one."""
    names = _entity_fields(type(component))
    return {name: it for name in names if type(it := getattr(component, name)) is int}


def _copy(value: _Value, remap: Callable[[int], int], hint: Any = Any) -> _Value:
    try:
        copied = copy.deepcopy(value)
    except TypeError:
        copied = copy.deepcopy(value, {id(it): it for it in _uncopyable_attributes(value)})
    result: _Value = _remapped(copied, hint, remap, set())
    return result


def _uncopyable_attributes(top: object) -> Iterator[object]:
    waiting, seen = [top], set()
    while waiting:
        if id(value := waiting.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, hints.SEQUENCES + hints.MAPPINGS):
            waiting += value.values() if isinstance(value, dict) else value
        elif dataclasses.is_dataclass(value):
            fields = {field.name for field in dataclasses.fields(value)}
            waiting += [getattr(value, name, None) for name in fields]
            for name, attribute in getattr(value, "__dict__", {}).items():
                try:
                    if name not in fields:
                        copy.deepcopy(attribute)
                except TypeError:
                    yield attribute


def _remapped(value: Any, hint: Any, remap: Callable[[int], int], seen: set[int]) -> Any:
    """Change what is mutable in place, so that what was shared stays shared."""
    if isinstance(value, UnknownComponent | Reference):
        if isinstance(value, Reference):
            return remap_references(value, remap, seen)
        remap_references(vars(value), remap, seen)
        return value
    cls, options = type(value), hints.options_of(hint)
    if (entity := as_entity(value)) is not None:
        is_entity = hints.Option(hints.EntityNumber) in options
        return remap(entity) if is_entity else value
    if id(value) in seen or cls in hints.JSON_SCALARS:
        return value
    if not isinstance(value, tuple | frozenset):
        seen.add(id(value))
    option = hints.option_for_class(options, cls)

    def inner(item: Any, item_hint: Any) -> Any:
        return _remapped(item, item_hint, remap, seen)

    if cls in hints.SEQUENCES or hints.is_named_tuple(cls):
        items = list(map(inner, value, hints.item_hints(option, cls, len(value))))
        if not isinstance(value, list | set | collections.deque):
            return cls(*items) if hints.is_named_tuple(cls) else cls(items)
        value.clear()
        (value.update if isinstance(value, set) else value.extend)(items)
    elif cls in hints.MAPPINGS:
        pairs = list(value.items())
        value.clear()
        for key, item in pairs:
            value[inner(key, hints.key_hint(option))] = inner(item, hints.value_hint(option, key))
    elif dataclasses.is_dataclass(cls) or hasattr(value, "__dict__"):
        for name, field_hint in _known_hints(cls, option).items():
            if hasattr(value, name):
                old = getattr(value, name)
                if (new := inner(old, field_hint)) is not old:
                    object.__setattr__(value, name, new)  # the class may be frozen
    return value


def _known_hints(cls: type, option: hints.Option) -> dict[str, Any]:
    try:
        return hints.field_hints(cls, option.args)
    except NameError:  # a class that was never registered may name types that were never imported
        return {}
