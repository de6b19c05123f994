"""Defines `Name` and `Tags`, by which a game finds entities."""

from collections.abc import Iterable
from typing import Any

from engine.components.fields import ObjectField, Text, texts
from engine.components.record import Record


class Name(Record):
    """A Name lets `App.find` find an entity. Each named node of a model has one."""

    __slots__ = ()
    text: Text = Text("")
    """The name. It does not have to be unique."""


class _TagNames(ObjectField[tuple[str, ...], Iterable[str]]):
    rule = "a tag, or several of them"

    def checked(self, value: Any) -> tuple[str, ...]:
        return (value,) if isinstance(value, str) else tuple(sorted(set(texts(value))))


class Tags(Record):
    """Tags put an entity in groups, which `App.tagged` lists and `App.has_tag` tests."""

    __slots__ = ()
    names: _TagNames = _TagNames(())
    """The tags. They read as a sorted tuple with no repeats."""
