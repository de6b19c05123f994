"""Runs a game's own code: its waiting coroutines, its `update` handlers and its Scripts."""

import esper

from engine.components import Script
from engine.scripting.level import CurrentLevel
from engine.world.scene import Scene


class ScriptSystem(esper.Processor):
    """Advances tweens, wakes the tasks that are due, emits "update", and then runs Scripts."""

    def __init__(self, app: object, scene: Scene, current: CurrentLevel) -> None:
        self._app, self._scene, self._current_level = app, scene, current
        self._follower = scene.follow(Script, list_removed=True, moves=False)
        self._removed: list[int] = []  # entities whose tasks end if they turn out to be deleted
        self._due: set[int] = set()  # entities that may have gained, lost or changed a Script

    def process(self, dt: float) -> None:
        level = self._current_level.level
        self._take_changes()
        if self._removed:
            removed, self._removed = self._removed, []
            level.tasks.end_with(entity for entity in removed if not esper.entity_exists(entity))
        level.tweens.advance()
        has_scripts = self._due or level.behaviours.entities()
        if not (has_scripts or level.tasks.count or level.events.has("update")):
            return
        level.tasks.wake_due()
        level.events.emit("update", dt)

        self._take_changes()
        for entity in sorted(self._due):
            self._due.remove(entity)  # one at a time: if a Script raises, the rest stay due
            level.behaviours.sync(self._app, entity)
        level.behaviours.update(self._app, dt)

    def _take_changes(self) -> None:
        self._scene.sync()
        if not self._follower.has_changes():
            return
        scene, changes = self._scene, self._follower.take()
        running = self._current_level.level.behaviours.entities()
        if changes.reset:
            self._removed, self._due = self._current_level.level.tasks.entities(), set(running)
        self._removed += changes.removed_entities
        self._due.update(entity for entity in changes.removed_entities if entity in running)
        if len(slots := scene.slots_with(Script)):
            changed = slots[changes.added[slots] | changes.written[Script][slots]]
            self._due.update(scene.entities[changed].tolist())
