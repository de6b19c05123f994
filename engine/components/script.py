"""Defines `Script`, which attaches a game's functions to one entity."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from engine.components.fields import ObjectField
from engine.components.record import Record

Behaviour = Callable[..., Any]


def is_async(function: Behaviour) -> bool:
    """Return whether calling a function, or a callable object, gives a coroutine."""
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


class _Behaviours(ObjectField[tuple[Behaviour, ...], Behaviour | Iterable[Behaviour]]):
    rule = "`def f(app, entity, dt)`, `async def f(app, entity)`, or several of them"

    def checked(self, value: Any) -> tuple[Behaviour, ...]:
        functions = (value,) if callable(value) else tuple(value)
        for function in functions:
            inspect.signature(function).bind(*range(2 if is_async(function) else 3))
            if inspect.isgeneratorfunction(function):  # calling it would do nothing
                raise TypeError
        return functions

    def put(self, row: int, stored: tuple[Behaviour, ...]) -> None:
        # The column holds an id: a callable instance of a dataclass has no hash.
        self.table.held.setdefault(self.name, {})[row] = stored
        self.table.write(self.name, row, id(stored))


class Script(Record):
    """A Script runs functions for its entity.

    They stop when the entity is destroyed, or when the Script is removed or replaced. Scene files
    do not save it.
    """

    __slots__ = ()
    run: _Behaviours = _Behaviours(())
    """The functions. A plain one is called in each frame, with `dt` in seconds.

    An async one is started once, as a `Task`.
    """
