"""A game's own code: its waiting coroutines, its `update` hooks, and its entities' Scripts."""

import esper
import numpy as np

from engine.components import Script
from engine.components.record import table_of
from engine.maths.arrays import Ints
from engine.scripting.level import CurrentLevel
from engine.world.scene import Scene


class ScriptSystem(esper.Processor):
    def __init__(self, app: object, scene: Scene, current: CurrentLevel) -> None:
        self._app, self._scene, self._current_level = app, scene, current
        self._restarts = -1
        self._seen: Ints = np.zeros(0, np.int64)  # each Script's entity and row, in one number
        self._due: list[int] = []

    def process(self, dt: float) -> None:
        level = self._current_level.level
        departed, self._scene.departed = self._scene.departed, []
        level.tasks.end_with(entity for entity in departed if not esper.entity_exists(entity))
        level.tasks.wake_due()
        level.events.emit("update", dt)
        self._due += self._changed_scripts()[::-1]
        while self._due:  # so that one that raises keeps no other from starting
            level.behaviours.follow(self._app, self._due.pop())
        level.behaviours.update(self._app, dt)

    def _changed_scripts(self) -> list[int]:
        """The entities that gained, lost, replaced or rewrote a Script."""
        scene, ticks = self._scene, table_of(Script).ticks
        scene.sync()
        if self._restarts != scene.restarts:
            self._restarts, self._last_seen_tick, self._due = scene.restarts, 0, []
            self._seen = np.array(self._current_level.level.behaviours.entities(), np.int64) << 32
        slots = scene.slots_with(Script)
        if not (len(slots) or len(self._seen)):
            return []
        rows = scene.rows(Script)[slots]
        now = scene.entities[slots] << 32 | rows
        written = now[ticks.written_since(self._last_seen_tick, rows)]
        changed = np.union1d(written >> 32, np.setxor1d(now, self._seen) >> 32)
        self._seen, self._last_seen_tick = now, ticks.advance()
        entities: list[int] = changed.tolist()
        return entities
