"""Follows `#if`, `#elif`, `#else` and `#endif`, for a game's shaders and for the mock's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

BRANCHING = ("if", "ifdef", "ifndef", "elif", "else", "endif")

Place = TypeVar("Place")


@dataclass
class _Branch(Generic[Place]):
    start: Place
    is_on: bool
    is_decided: bool  # whether no later #elif or #else can be on


class Branches(Generic[Place]):
    """Holds the conditionals that are open at one point of a file."""

    def __init__(self) -> None:
        self._open: list[_Branch[Place]] = []

    @property
    def is_on(self) -> bool:
        """Whether the code here is compiled."""
        return not self._open or self._open[-1].is_on

    @property
    def unclosed(self) -> Place | None:
        """Where the innermost open conditional started, if there is one."""
        return self._open[-1].start if self._open else None

    def follow(self, directive: str, place: Place, holds: Callable[[], bool]) -> bool:
        """Apply one of `BRANCHING`, or return False if it lacks its `#if`.

        `holds` works out its condition, and is called only if that matters.
        """
        if directive.startswith("if"):
            self._open.append(_Branch(place, is_on=False, is_decided=not self.is_on))
        elif not self._open:
            return False
        if directive == "endif":
            self._open.pop()
        else:
            branch = self._open[-1]
            branch.is_on = not branch.is_decided and (directive == "else" or holds())
            branch.is_decided |= branch.is_on
        return True
