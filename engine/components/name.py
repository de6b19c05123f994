"""What an entity is called."""

from typing import Any

from engine.components.fields import Kept
from engine.components.record import Record


class _Text(Kept[str, str]):
    rule = "text"

    def checked(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError
        return value


class Name(Record):
    """`app.find` finds the entity by it. Each named node of a model has one."""

    __slots__ = ()
    text: _Text = _Text("")
