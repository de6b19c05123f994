"""Notes all that play can change in a level, so that Stop can put it back."""

import copy
import random
from collections.abc import Callable
from typing import Any

import esper
import numpy as np

from engine.components import Script
from engine.components.record import changed_values, fields_of
from engine.sandbox.host import EditorHost
from engine.scripting.object_state import ObjectState
from engine.world import journal
from engine.world.snapshot import WorldSnapshot

_RANDOM_LIBRARIES: list[tuple[Callable[[], Any], Callable[[Any], None]]] = [
    (random.getstate, random.setstate),
    (np.random.get_state, np.random.set_state),
]


class Checkpoint:
    """The world, the settings, the time, the systems' state and the game's own objects.

    The tasks that are running are held until `restore`, which cancels those that start later.
    A game that `is_running` gets its random numbers back too. Any other gets new ones at each Play.
    """

    def __init__(self, host: EditorHost, *, is_running: bool) -> None:
        self._host, level = host, host.current.level
        self._world_name, self._world = esper.current_world, WorldSnapshot(host.scene)
        self._states = {
            name: copy.deepcopy(it.snapshot()) for name, it in host.resumables().items()
        }
        settings = host.settings_sources.settings
        self._settings = {name: it.exact(settings) for name, it in fields_of(settings).items()}
        self._chosen, self._caption = set(changed_values(settings)), host.overlay.caption
        self._processors = journal.processors()
        scripted = journal.entities_by_type().get(Script, ())
        scripts = (journal.components_of(it)[Script].run for it in scripted)
        self._objects = ObjectState(
            [
                host.memory,
                *self._processors,
                *level.game_objects(),
                *self._world.own_components(),
                *scripts,
            ]
        )
        libraries = _RANDOM_LIBRARIES if is_running else ()
        self._random_states = [(put, get()) for get, put in libraries]
        self.holds_tasks, self._tasks = level.tasks.count > 0, level.tasks
        self._rewind_level = level.checkpoint()

    def restore(self) -> None:
        host = self._host
        esper.switch_world(self._world_name)
        try:
            self._rewind_level()  # first, since the tasks' `finally` blocks run
        finally:
            self._objects.restore()
            for put, state in self._random_states:
                put(state)
            journal.set_processors(self._processors)
            self._restore_settings()
            self._world.restore()
            host.overlay.caption = self._caption
            self.restart_systems()
            self._tasks.release()  # last, since they may wait for entities that were gone

    def restart_systems(self) -> None:
        """Make the systems take in the world as they do after a load, with their noted state."""
        self._host.scene.reset_followers()
        for name, system in reversed(self._host.resumables().items()):  # in the order of a load
            system.snapshot()  # which makes it drop what it held
            if (state := self._states.get(name)) is not None:
                system.restore(copy.deepcopy(state))

    def _restore_settings(self) -> None:
        settings = self._host.settings_sources.settings
        for name, field in fields_of(settings).items():
            value = self._settings[name]
            if name not in self._chosen and name in changed_values(settings):
                delattr(settings, name)
            if name in self._chosen and name not in changed_values(settings):
                setattr(settings, name, value)
            elif field.exact(settings) != value:
                field.__set__(settings, value)
