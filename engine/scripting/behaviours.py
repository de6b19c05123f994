"""Starts, stops and calls the functions of each entity's Script."""

import functools
from collections.abc import Callable, KeysView
from typing import Any

import esper

from engine.components.script import Behaviour, Script, is_async
from engine.scripting.tasks import StandIns, Task, Tasks
from engine.world.journal import component_of, components_of


class _RunningScript:
    """A Script on one entity, with the functions that it had when it was started."""

    def __init__(self, entity: int, script: Script) -> None:
        self._entity, self._script, self.functions = entity, script, script.run
        # esper files a component under its own type, or under an alias.
        self._kind = next(kind for kind, it in components_of(entity).items() if it is script)
        self.tasks: dict[Task, Callable[[], Any]] = {}  # with the calls that started them

    def is_current(self) -> bool:
        """Return False once the Script has been removed, replaced or given other functions."""
        script = components_of(self._entity).get(self._kind)
        return script is self._script and script.run is self.functions


class Behaviours:
    """One level's running Scripts. An async function is a task; a plain one is called per frame."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._running: dict[int, _RunningScript] = {}
        self._each_frame: dict[int, tuple[_RunningScript, list[Behaviour]]] = {}

    def entities(self) -> KeysView[int]:
        """Return a live view of the entities whose Scripts have been started."""
        return self._running.keys()

    def sync(self, app: object, entity: int) -> None:
        """Stop the entity's old Script if it has changed, and start its new one."""
        if old := self._running.get(entity):
            if old.is_current():
                return
            del self._running[entity]
            self._each_frame.pop(entity, None)
            for task in old.tasks:
                task.cancel()
        if script := component_of(entity, Script):
            new = self._running[entity] = _RunningScript(entity, script)
            if plain := [function for function in new.functions if not is_async(function)]:
                self._each_frame[entity] = new, plain
            for function in filter(is_async, new.functions):
                call = functools.partial(function, app, entity)
                new.tasks[self._tasks.start(call(), entity, new.is_current)] = call

    def restarts(self) -> StandIns:
        """Return a coroutine for each running task, which starts it again in the next frame."""

        async def restart(call: Callable[[], Any]) -> None:
            await self._tasks.sleep(0)
            await call()

        started = (it for script in self._running.values() for it in script.tasks.items())
        return {task: restart(call) for task, call in started if not task.done}

    def checkpoint(self) -> Callable[[], None]:
        """Return a function that makes the running Scripts those of now again."""
        running, each_frame = dict(self._running), dict(self._each_frame)

        def rewind() -> None:
            self._running, self._each_frame = running, each_frame

        return rewind

    def update(self, app: object, dt: float) -> None:
        """Call every running Script's plain functions."""
        for entity, (script, functions) in list(self._each_frame.items()):
            for function in functions:
                if esper.entity_exists(entity) and script.is_current():
                    function(app, entity, dt)
