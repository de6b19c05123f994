"""Named events. Unlike esper's, they keep their handlers alive."""

from collections.abc import Callable, Iterable
from pathlib import Path

import esper

from engine.core.errors import check_call
from engine.scripting.misspellings import EventSpelling
from engine.scripting.tasks import Pause, Tasks, Wake
from engine.scripting.timers import Cancel
from engine.world.journal import as_entity

Handler = Callable[..., object]
_Topic = tuple[str, int | None]  # the event, and the entity that it must be about
_ENGINES = {  # and their values
    **dict.fromkeys(("update", "fixed_update"), ("dt",)),
    **dict.fromkeys(("touch", "separate"), ("entity", "other")),
}


class Events:
    def __init__(self, tasks: Tasks, scripts: Callable[[], Iterable[Path]]) -> None:
        """`scripts` gives the files of the game's code."""
        self._tasks, self._spelling = tasks, EventSpelling(_ENGINES, scripts)
        self._handlers: dict[_Topic, dict[object, Handler]] = {}
        self._tidy_at = 64  # topics

    def on(self, event: str, handler: Handler, entity: int | None = None) -> Callable[[], None]:
        """Returns a function that removes the handler."""
        if not isinstance(event, str) or not callable(handler):
            raise TypeError(f"give an event's name and a function, not {event!r} and {handler!r}")
        entity = None if entity is None else _subject(event, entity)
        if event in _ENGINES:
            check_call(handler, _ENGINES[event], f"a handler of {event!r}")
        self._spelling.note_listener(event)
        if len(self._handlers) >= self._tidy_at:
            self._tidy()
        handlers, ticket = self._handlers.setdefault((event, entity), {}), object()
        handlers[ticket] = handler

        def remove() -> None:
            handlers.pop(ticket, None)

        return remove

    def has(self, event: str) -> bool:
        return bool(self._handlers.get((event, None)))

    def emit(self, event: str, *values: object) -> None:
        if not isinstance(event, str):
            raise TypeError(f"emit needs an event's name, not {event!r}")
        self._spelling.note_emit(event)
        if values and (about := as_entity(values[0])) is not None:
            self.tell(about, event, *values)
        self.tell(None, event, *values)

    def tell(self, entity: int | None, event: str, *values: object) -> None:
        """Only the handlers that were given this entity, or none."""
        handlers = self._handlers.get((event, entity), {})
        for ticket, handler in list(handlers.items()):
            if ticket in handlers:  # an earlier one may have removed it
                self._tasks.call(handler, *values)

    def next(self, event: str, entity: int | None) -> Pause:
        if not isinstance(event, str):
            raise TypeError(f"wait_for needs an event's name, not {event!r}")
        entity = None if entity is None else _subject(event, entity)
        self._spelling.note_listener(event)  # here, where a warning that raises reaches the task

        def arrange(wake: Wake) -> Cancel:
            def once(*values: object) -> None:
                remove()
                wake(values[0] if len(values) == 1 else values or None)

            remove = self.on(event, once, entity)
            return remove

        return Pause(arrange)

    def clear(self) -> None:
        self._handlers = {}

    def forget_entities(self) -> None:
        self._handlers = {topic: it for topic, it in self._handlers.items() if topic[1] is None}

    def _tidy(self) -> None:
        """Let go of the handlers of entities that are gone."""
        self._handlers = {
            (event, entity): handlers
            for (event, entity), handlers in self._handlers.items()
            if handlers and (entity is None or esper.entity_exists(entity))
        }
        self._tidy_at = max(2 * len(self._handlers), 64)


def _subject(event: str, entity: object) -> int:
    if _ENGINES.get(event) == ("dt",):
        raise ValueError(
            f"{event!r} is about no entity: to act on one each frame, give it a Script"
        )
    if (number := as_entity(entity)) is None:
        raise TypeError(f"an event is about an entity, such as app.find gives, not {entity!r}")
    return number
