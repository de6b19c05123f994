"""Lets whoever began a long piece of work follow the loops that do it, however deep they are."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")

# It is called before each item of a `counted` loop in this thread, and may raise to end the work.
counter = ContextVar[Callable[[], object] | None]("counter", default=None)


def counted(items: Iterable[_Item]) -> Iterable[_Item]:
    """Return the items of a loop over entities, so that the `counter` hears of each."""
    count = counter.get()
    return items if count is None else _counting(items, count)


def _counting(items: Iterable[_Item], count: Callable[[], object]) -> Iterator[_Item]:
    for item in items:
        count()
        yield item
