"""What an entity is called."""

from collections.abc import Iterable
from typing import Any

from engine.components.fields import ObjectField, Text, texts
from engine.components.record import Record


class Name(Record):
    """`app.find` finds the entity by it. Each named node of a model has one."""

    __slots__ = ()
    text: Text = Text("")


class _TagNames(ObjectField[tuple[str, ...], Iterable[str]]):
    rule = "a tag, or several of them"

    def checked(self, value: Any) -> tuple[str, ...]:
        return (value,) if isinstance(value, str) else tuple(sorted(set(texts(value))))


class Tags(Record):
    """`app.tagged` finds all the entities that have one of these `names`."""

    __slots__ = ()
    names: _TagNames = _TagNames(())
