"""Named events. Unlike esper's, they hold strong references to their handlers."""

from collections.abc import Callable, Iterable
from pathlib import Path

import esper

from engine.core.errors import check_call
from engine.scripting.misspellings import EventSpelling
from engine.scripting.tasks import Pause, Tasks, Wake
from engine.scripting.timers import Cancel
from engine.world.journal import as_entity

Handler = Callable[..., object]
_Topic = tuple[str, int | None]  # the event, and the entity that a handler is limited to
_BUILT_IN_EVENTS = {  # the events that the engine emits, with their arguments
    **dict.fromkeys(("update", "fixed_update"), ("dt",)),
    **dict.fromkeys(("touch", "separate", "joint_broke"), ("entity", "other")),
    "impact": ("entity", "other", "speed", "point"),
}


class Events:
    """One level's event handlers."""

    def __init__(self, tasks: Tasks, scripts: Callable[[], Iterable[Path]]) -> None:
        """Create an empty set of handlers. `scripts` returns the game's source files."""
        self._tasks, self._spelling = tasks, EventSpelling(_BUILT_IN_EVENTS, scripts)
        self._handlers: dict[_Topic, dict[object, Handler]] = {}
        self._awaited: set[str] = set()  # the events that have ever had a handler
        self._prune_at = 64  # the count of topics at which dead ones are next removed

    def on(self, event: str, handler: Handler, entity: int | None = None) -> Callable[[], None]:
        """Add a handler, for one entity or for all. Return a function that removes it."""
        if not isinstance(event, str) or not callable(handler):
            raise TypeError(f"give an event's name and a function, not {event!r} and {handler!r}")
        entity = None if entity is None else _checked_entity(event, entity)
        # A game that emits an "impact" of its own keeps the name.
        if event != "impact" or event in self._awaited or not self._spelling.source_emits(event):
            self._awaited.add(event)
        if event in _BUILT_IN_EVENTS and event in self._awaited:
            check_call(handler, _BUILT_IN_EVENTS[event], f"a handler of {event!r}")
        self._spelling.note_listener(event)
        if len(self._handlers) >= self._prune_at:
            self._prune()
        handlers, token = self._handlers.setdefault((event, entity), {}), object()
        handlers[token] = handler

        def remove() -> None:
            handlers.pop(token, None)

        return remove

    def has(self, event: str) -> bool:
        """Return whether an event has a handler that is not limited to an entity."""
        return bool(self._handlers.get((event, None)))

    def has_any(self, event: str) -> bool:
        """Return whether the engine should emit an event: a handler for any entity was added."""
        return event in self._awaited

    def emit(self, event: str, *values: object) -> None:
        """Call an event's handlers. Those limited to the entity in `values[0]` run first."""
        if not isinstance(event, str):
            raise TypeError(f"emit needs an event's name, not {event!r}")
        self._spelling.note_emit(event)
        if values and (entity := as_entity(values[0])) is not None:
            self.emit_to(entity, event, *values)
        self.emit_to(None, event, *values)

    def emit_to(self, entity: int | None, event: str, *values: object) -> None:
        """Call only the handlers that were added with exactly this `entity`, which may be None."""
        handlers = self._handlers.get((event, entity), {})
        for token, handler in list(handlers.items()):
            if token in handlers:  # an earlier one may have removed it
                self._tasks.call(handler, *values)

    def next(self, event: str, entity: int | None) -> Pause:
        """Return an awaitable that resumes with the values of the event's next emit."""
        if not isinstance(event, str):
            raise TypeError(f"wait_for needs an event's name, not {event!r}")
        entity = None if entity is None else _checked_entity(event, entity)
        self._spelling.note_listener(event)  # now, so that a warning which raises reaches the task

        def subscribe(wake: Wake) -> Cancel:
            def once(*values: object) -> None:
                remove()
                wake(values[0] if len(values) == 1 else values or None)

            remove = self.on(event, once, entity)
            return remove

        return Pause(subscribe)

    def handlers(self) -> list[Handler]:
        return [it for handlers in self._handlers.values() for it in handlers.values()]

    def checkpoint(self) -> Callable[[], None]:
        """Return a function that makes the handlers those of now again."""
        saved = {topic: (handlers, dict(handlers)) for topic, handlers in self._handlers.items()}

        def rewind() -> None:
            for handlers, earlier in saved.values():
                handlers.clear()  # in place, since the functions that remove them hold this dict
                handlers.update(earlier)
            self._handlers = {topic: handlers for topic, (handlers, _) in saved.items()}

        return rewind

    def clear(self) -> None:
        self._handlers = {}

    def forget_entities(self) -> None:
        """Remove every handler that is limited to an entity."""
        self._handlers = {topic: it for topic, it in self._handlers.items() if topic[1] is None}

    def _prune(self) -> None:
        """Remove the topics that have no handlers, or whose entity has been deleted."""
        self._handlers = {
            (event, entity): handlers
            for (event, entity), handlers in self._handlers.items()
            if handlers and (entity is None or esper.entity_exists(entity))
        }
        self._prune_at = max(2 * len(self._handlers), 64)


def _checked_entity(event: str, entity: object) -> int:
    if _BUILT_IN_EVENTS.get(event) == ("dt",):
        raise ValueError(
            f"{event!r} is about no entity: to act on one each frame, give it a Script"
        )
    if (number := as_entity(entity)) is None:
        raise TypeError(f"an event is about an entity, such as app.find gives, not {entity!r}")
    return number
