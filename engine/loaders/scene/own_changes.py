"""Applies and finds a copy's changes to the game's own components of a prefab's part."""

import copy
import dataclasses
from typing import Any, NamedTuple

import numpy as np

from engine.loaders.scene.format import Fields
from engine.loaders.scene.unknown import Reference, UnknownComponent


class OwnChanges(NamedTuple):
    """New values for some fields of a component that the part has from its prefab."""

    values: Fields

    def applied_to(self, component: object) -> object:
        """Return a shallow copy of the component, with these values."""
        changed = copy.copy(component)
        for name, value in self.values.items():
            object.__setattr__(changed, name, value)  # the class may be frozen
        return changed


def field_names(component: Any) -> list[str]:
    """Return the names of the fields that a game's own component has."""
    if isinstance(component, UnknownComponent):
        return [str(name) for name in vars(component) if not name.startswith("$")]
    return [it.name for it in dataclasses.fields(component) if hasattr(component, it.name)]


def differing_fields(component: object, pristine: object) -> list[str]:
    """Return the names of the fields in which a component differs from the prefab's."""
    return [
        name
        for name in field_names(component)
        if not (
            hasattr(pristine, name) and _is_same(getattr(component, name), getattr(pristine, name))
        )
    ]


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, Reference) and isinstance(second, Reference):
        return first.entity == second.entity
    try:
        return bool(np.all(first == second))
    except ValueError:  # arrays of different shapes, or in a container
        return False
