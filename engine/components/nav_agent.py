"""Defines `NavAgent`, which walks a Character to a goal."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.components.entity_field import NO_ENTITY, EntityField
from engine.components.fields import Flag, Number, Triple, numbers
from engine.components.record import Field, Record, row_of
from engine.core.limits import LARGEST

A_POINT = -1  # in place of an entity, in the first element of a stored goal
_NOWHERE = (LARGEST,) * 3  # the point that goes with an entity, and counts once that is gone


class _PointOrEntity(Field[Triple | int | None, Iterable[float] | int | None]):
    dtype = (np.float64, 4)  # the entity, and the point
    rule = "a point, an entity or None"

    def encode(self, value: Any) -> Any:
        if isinstance(value, Iterable):
            return [A_POINT, *numbers(value, 3)]
        return [super().encode(value), *_NOWHERE]

    def decode(self, stored: Any) -> Any:
        entity, x, y, z = stored
        return (x, y, z) if entity == A_POINT else None if entity == NO_ENTITY else int(entity)

    def __set__(self, record: Record, value: Any) -> None:
        before = self.__get__(record)
        super().__set__(record, value)
        # At once, so that a script can wait for the new result. A scene file's results are kept.
        if before is not None and self.__get__(record) != before:
            for name in ("arrived", "unreachable"):
                self.table.write(name, row_of(record), False)


class _Goal(_PointOrEntity, EntityField):  # type: ignore[misc]
    """Scene files and duplication treat it as an `EntityField` while it holds an entity."""


class NavAgent(Record):
    """A NavAgent walks its entity's `Character` to a goal, round walls and other Characters.

    It finds its way over the colliders, for the size of that Character. See docs/navigation.md.
    """

    __slots__ = ()
    goal: _PointOrEntity = _Goal(None)
    """A point in the world to walk to, or an entity to follow. With None, it stops."""
    speed: Number = Number(3)
    """How fast it walks, in metres a second."""
    stop_distance: Number = Number(0.1)
    """How near to the goal it stops, in metres. From a solid goal, this is the gap between them."""
    turn_speed: Number = Number(540)
    """How fast it turns to face its way, in degrees a second. At 0 it does not turn."""
    arrived: Flag = Flag(False)
    """Whether it is at its goal. The engine sets it, and a new goal clears it."""
    unreachable: Flag = Flag(False)
    """Whether it has found that there is no way to its goal. It goes on if one opens."""
