"""Defines the kind of field that refers to another entity."""

import operator
from typing import Any

from engine.components.record import Field, Record, fields_of

NO_ENTITY = 0  # esper counts entities from 1


class EntityField(Field[int | None, int | None]):
    """Holds an entity, or None. It keeps the number of one that has been deleted.

    A scene file has the entity's id in its place, and a copy of both refers to the copy.
    """

    dtype = "int64"
    rule = "an entity, or None"

    def encode(self, value: Any) -> int:
        if value is None:
            return NO_ENTITY
        if isinstance(value, bool) or not 0 < operator.index(value) < 2**63:
            raise ValueError
        return operator.index(value)

    def decode(self, stored: int) -> int | None:
        return None if stored == NO_ENTITY else stored


def entity_fields(kind: type[Record] | Record) -> list[str]:
    """Return the names of a class's fields that may refer to an entity."""
    return [name for name, field in fields_of(kind).items() if isinstance(field, EntityField)]
