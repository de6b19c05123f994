"""Named events. Unlike esper's, they keep their handlers alive."""

from collections.abc import Callable

import esper

from engine.scripting.tasks import Pause, Tasks, Wake

Handler = Callable[..., object]
_Topic = tuple[str, int | None]  # the event, and the entity that it must be about


class Events:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._handlers: dict[_Topic, dict[object, Handler]] = {}
        self._tidy_at = 64  # topics

    def on(self, event: str, handler: Handler, entity: int | None = None) -> Callable[[], None]:
        """Returns a function that removes the handler."""
        if not isinstance(event, str) or not callable(handler):
            raise TypeError(f"give an event's name and a function, not {event!r} and {handler!r}")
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
        about = values[0] if values and type(values[0]) is int else None
        for entity in dict.fromkeys((about, None)):
            handlers = self._handlers.get((event, entity), {})
            for ticket, handler in list(handlers.items()):
                if ticket in handlers:  # an earlier one may have removed it
                    self._tasks.call(handler, *values)

    def next(self, event: str, entity: int | None) -> Pause:
        def arrange(wake: Wake) -> None:
            def once(*values: object) -> None:
                remove()
                wake(values[0] if len(values) == 1 else values or None)

            remove = self.on(event, once, entity)

        return Pause(arrange)

    def clear(self) -> None:
        self._handlers = {}

    def _tidy(self) -> None:
        """Let go of the handlers of entities that are gone."""
        self._handlers = {
            (event, entity): handlers
            for (event, entity), handlers in self._handlers.items()
            if handlers and (entity is None or esper.entity_exists(entity))
        }
        self._tidy_at = max(2 * len(self._handlers), 64)
