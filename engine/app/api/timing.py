"""Defines the App's methods for game time, tasks, tweens and events."""

import math
from collections.abc import Callable, Coroutine
from typing import Any

from engine.app import queries
from engine.app.api.base import AppBase
from engine.components import Transform
from engine.scripting.tasks import Task
from engine.scripting.tween_tracks import Ease
from engine.world import journal


class TimeMethods(AppBase):
    """Controls game time, and starts tasks, tweens and handlers."""

    @property
    def time(self) -> float:
        """The seconds of game time since this level began. It stands still during a pause."""
        return self._level().tasks.time

    @property
    def paused(self) -> bool:
        """Whether the game is paused. Assign it to pause or resume.

        During a pause `dt` is 0, sounds that were playing wait, the player cannot move and the
        mouse is free. `update` and key handlers still run.
        """
        return self._level().paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._level().paused = bool(paused)

    @property
    def time_scale(self) -> float:
        """The factor on each frame's `dt`: 1 at first, and 0.5 for half speed. It is 0 or more."""
        return self._level().time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        self._level().time_scale = _not_negative(scale, "time_scale")

    def start(self, coroutine: Coroutine[Any, Any, Any], entity: int | None = None) -> Task:
        """Run a coroutine up to its first wait, resume it in later frames, and return its `Task`.

        It may await `App.wait`, `App.wait_for`, a tween or another task, but nothing from asyncio.
        It is cancelled when the level ends, or when `entity` is destroyed.
        """
        if entity is not None and journal.as_entity(entity) is None:
            raise TypeError(f"a task ends with an entity, not {entity!r}")
        return self._level().tasks.start(coroutine, entity)

    async def wait(self, seconds: float = 0) -> None:
        """Wait for this many seconds of game time. Under a millisecond, wait for the next frame.

        A wait counts from when the one before it was due, so a loop of waits does not drift.
        """
        await self._level().tasks.sleep(_not_negative(seconds, "a wait"))

    async def wait_for(self, event: str, entity: int | None = None) -> Any:
        """Wait for an event. Return its value, a tuple if it has several, or None if it has none.

        With an `entity`, only an event whose first value is that entity counts.
        """
        return await self._level().events.next(event, entity)

    def tween(
        self, target: object, seconds: float, /, *, ease: str | Ease = "smooth", **goals: object
    ) -> Task:
        """Move fields smoothly to their goals over `seconds` of game time, and return the `Task`.

        `target` is a component or another object, or an entity, which means its `Transform`. Each
        other keyword names a field and its goal. `ease` is "smooth", "linear", "in", "out" or a
        function from the fraction of the time to the fraction of the way. A newer tween of a field
        takes it over.
        """
        level, entity = self._level(), journal.as_entity(target)
        target = target if entity is None else queries.required_component(entity, Transform)
        seconds = _not_negative(seconds, "a tween's length")
        return level.tweens.start(target, seconds, ease, goals, entity)

    def on(
        self, event: str, handler: Callable[..., object], entity: int | None = None
    ) -> Callable[[], None]:
        """Call `handler` with the values of each such event. Returns a function that removes it.

        With an `entity`, only events whose first value is that entity count. The handler may be
        async, and lasts until the level ends. The engine emits "update" and "fixed_update" with
        `dt` in seconds, "touch", "separate" and "joint_broke" with two entities, and "impact" with
        two entities, a speed and a point. Any other name is the game's own.
        """
        return self._level().events.on(event, handler, entity)

    def emit(self, event: str, *values: object) -> None:
        """Call an event's handlers with these values now, and resume the tasks that wait for it."""
        self._level().events.emit(event, *values)


def _not_negative(value: float, what: str) -> float:
    if not 0 <= value < math.inf:
        raise ValueError(f"{what} must be a number, 0 or more, not {value!r}")
    return float(value)
