"""Running the Scripts of single entities."""

import esper

from engine.components.script import Behaviour, Script, is_async
from engine.scripting.tasks import Task, Tasks
from engine.world.journal import component_of


class Behaviours:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._known: dict[int, tuple[Script, tuple[Behaviour, ...], list[Task]]] = {}
        self._each_frame: dict[int, list[Behaviour]] = {}

    def entities(self) -> list[int]:
        return list(self._known)

    def follow(self, app: object, entity: int) -> None:
        """Start and stop what an entity's Script, or its lack of one, now asks for."""
        script = component_of(entity, Script)
        old, functions, running = self._known.get(entity, (None, (), []))
        if script is old and (not script or script.run is functions):
            return
        self._known.pop(entity, None)
        self._each_frame.pop(entity, None)
        for task in running:
            task.cancel()
        if script:
            self._known[entity] = script, script.run, (running := [])
            if plain := [function for function in script.run if not is_async(function)]:
                self._each_frame[entity] = plain
            for function in filter(is_async, script.run):
                running.append(self._tasks.start(function(app, entity), entity))

    def update(self, app: object, dt: float) -> None:
        for entity, functions in list(self._each_frame.items()):
            for function in functions:
                if esper.entity_exists(entity):
                    function(app, entity, dt)
