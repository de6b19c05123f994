"""Copies a game's own components, so that their `Entity` fields refer to other entities."""

import collections
import copy
import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

from engine.loaders.scene import hints
from engine.world.journal import as_entity

_Value = TypeVar("_Value")


def remapped_copy(value: _Value, entities: Mapping[int, int]) -> _Value:
    """Return a deep copy in which each entity that is a key of `entities` is its value.

    Entities are found by their type hints, at any depth. Raises TypeError if there is no copy.
    """
    result: _Value = _remapped(copy.deepcopy(value), Any, entities, set())
    return result


def _remapped(value: Any, hint: Any, entities: Mapping[int, int], seen: set[int]) -> Any:
    """Change what is mutable in place, so that what was shared stays shared."""
    cls, options = type(value), hints.options_of(hint)
    if (entity := as_entity(value)) is not None:
        is_entity = hints.Option(hints.EntityNumber) in options
        return entities.get(entity, value) if is_entity else value
    if id(value) in seen or cls in hints.JSON_SCALARS:
        return value
    if not isinstance(value, tuple | frozenset):
        seen.add(id(value))
    option = hints.option_for_class(options, cls)

    def inner(item: Any, item_hint: Any) -> Any:
        return _remapped(item, item_hint, entities, seen)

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
