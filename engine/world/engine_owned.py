"""Marks components that the engine added, such as the default camera, so that saves omit them."""

from dataclasses import dataclass

import esper

from engine.components import Record
from engine.components.record import changed_values
from engine.world.journal import component_of


@dataclass(frozen=True)
class EngineOwned:
    """Lists the components of an entity that the engine added, and not the game."""

    fields: dict[type[Record], dict[str, object]]  # each one's `changed_values` when it was added


def add_engine_owned(entity: int, *components: Record) -> int:
    """Add components to an entity, mark them as the engine's, and return the entity."""
    for component in components:
        esper.add_component(entity, component)
    esper.add_component(entity, EngineOwned({type(it): changed_values(it) for it in components}))
    return entity


def is_engine_owned(entity: int, kind: type[Record]) -> bool:
    """Return whether the engine added this entity's component of this class."""
    owned = component_of(entity, EngineOwned)
    return owned is not None and kind in owned.fields


def untouched(entity: int) -> list[type[Record]]:
    """Return the classes of an entity's engine-owned components, or none if any was changed."""
    owned = component_of(entity, EngineOwned)
    original = owned.fields if owned else {}
    now = {kind: (it := component_of(entity, kind)) and changed_values(it) for kind in original}
    return list(original) if now == original else []
