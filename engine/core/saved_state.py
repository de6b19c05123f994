"""Lets a save include the state that a system keeps outside its components."""

from typing import Protocol, TypeVar, runtime_checkable

import msgspec

State = TypeVar("State", bound=msgspec.Struct)


class EntityRef:
    """An entity in a system's state. A save stores its id, and loading gives its new number."""

    __slots__ = ("entity",)

    def __init__(self, entity: int) -> None:
        self.entity = entity


@runtime_checkable
class Resumable(Protocol[State]):
    """A system whose state is saved with the world."""

    state_type: type[State]

    def snapshot(self) -> State | None:
        """Return the current state, or None if there is nothing to resume."""

    def restore(self, state: State) -> None:
        """Restore a saved state. The file's entities have just been added to the world."""
