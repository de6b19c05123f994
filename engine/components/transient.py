"""Defines `Transient`, which keeps an entity out of saved files."""

from engine.components.record import Record


class Transient(Record):
    """A Transient keeps its entity, and all that is under it, out of every saved file.

    To what is saved, they are as if deleted. See docs/saving.md#what-stays-out.
    """

    __slots__ = ()
