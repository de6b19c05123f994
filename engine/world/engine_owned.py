"""Components that the engine lends an entity. They are no part of the game, so are not saved."""

from dataclasses import dataclass

import esper

from engine.components import Record
from engine.components.record import changed_values
from engine.world.journal import component_of


@dataclass(frozen=True)
class EngineOwned:
    fields: dict[type[Record], dict[str, object]]  # as they were lent


def add_engine_owned(entity: int, *components: Record) -> int:
    for component in components:
        esper.add_component(entity, component)
    esper.add_component(entity, EngineOwned({type(it): changed_values(it) for it in components}))
    return entity


def is_engine_owned(entity: int, kind: type[Record]) -> bool:
    loan = component_of(entity, EngineOwned)
    return loan is not None and kind in loan.fields


def untouched(entity: int) -> list[type[Record]]:
    """What it was lent, unless the game has made any of that its own by changing it."""
    loan = component_of(entity, EngineOwned)
    lent = loan.fields if loan else {}
    now = {kind: (it := component_of(entity, kind)) and changed_values(it) for kind in lent}
    return list(lent) if now == lent else []
