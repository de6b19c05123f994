"""Gives each level its own esper world, and replaces levels so that a failure loses nothing."""

import itertools
import sys
from collections.abc import Callable

import esper

from engine.app.schedule import Schedule
from engine.components.settings import sky_of
from engine.components.settings_sources import SettingsSources
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.loaders.scene.registry import Registry, set_current_registry
from engine.scripting.level import CurrentLevel, Level, LoadSteps
from engine.world.scene import Scene

_world_numbers = itertools.count(1)


class LevelWorlds:
    """Creates, enters and deletes the esper worlds of one App's levels.

    A game may also switch to esper worlds of its own. The engine's systems follow it there.
    """

    def __init__(
        self,
        scene: Scene,
        schedule: Schedule,
        settings: SettingsSources,
        controls: InputState,
        overlay: Overlay,
    ) -> None:
        self._scene, self._schedule, self._settings = scene, schedule, settings
        self._controls, self._overlay = controls, overlay
        self._outer_world = esper.current_world
        self._base_settings = settings.level_settings()
        self._worlds: list[str] = []  # the last is the one in use
        self._go_back: Callable[[], None] | None = None
        self.current = CurrentLevel(Level(_new_world()), controls)

    def open(self) -> None:
        """Enter the first level's world."""
        self._enter(self.current.level)

    def activate(self) -> None:
        """Install the systems in the current esper world, or leave it if it is another App's."""
        set_current_registry(self.current.level.registry)
        if self._scene.journal.is_other_apps_world():
            esper.switch_world(self._worlds[-1])
        if self._scene.journal.numbers_restarted:
            self._scene.journal.numbers_restarted = False
            self.current.level.forget_entities()
        current = esper.current_world
        if self._worlds[-1:] != [current]:
            self._worlds = [*(world for world in self._worlds if world != current), current]
        self._schedule.install()

    def replace(self, load_steps: LoadSteps, trial: Callable[[], object]) -> None:
        """Build a new level and call `trial`. If either raises, go back to the old level."""
        old = self.current.level
        self._build(load_steps, trial)
        self._end(old, then=esper.current_world)

    def set_aside(self, prepare: Callable[[], object]) -> None:
        """Build the level again and call `prepare`, but keep the old one for `go_back`."""
        self._go_back = self._build(self.current.level.load_steps, prepare)

    def go_back(self) -> None:
        """End the running level, and return to the one that was set aside, if there is one."""
        go_back, self._go_back = self._go_back, None
        if go_back:
            go_back()

    def _build(self, load_steps: LoadSteps, trial: Callable[[], object]) -> Callable[[], None]:
        """Enter a new level, unless that raises. Return a function that goes back to the old."""
        old, world = self.current.level, esper.current_world
        settings, caption = self._settings.level_settings(), self._overlay.caption
        # Keep a reference, so that a sky which both levels use is not loaded and blurred again.
        _sky = sky_of(self._settings.settings)
        old.imports.withdraw()
        self._settings.reset_level_settings(self._base_settings)
        self._overlay.caption = ""
        self._enter(new := Level(_new_world()))
        # Drop the component classes that were defined by the old level's modules.
        new.registry.update(it for it in old.registry.items() if it[1].__module__ in sys.modules)

        def go_back() -> None:
            self.current.level.imports.withdraw()
            try:
                self._end(self.current.level, then=world)
            finally:
                old.imports.restore()
                self._settings.reset_level_settings(settings)
                self._overlay.caption = caption
                self._enter(old, world)

        try:
            for step in load_steps:
                new.build(step)
            trial()
        except BaseException:
            go_back()
            raise
        return go_back

    def close(self) -> None:
        """End the level, and remove the systems from every world that this App has used."""
        self.go_back()
        current = esper.current_world
        wanted = self._outer_world if current in self._worlds else current
        try:
            self.current.level.imports.withdraw()
            self._end(self.current.level, then=wanted)
        finally:
            after = esper.current_world
            for world in set(self._worlds) & set(esper.list_worlds()):
                esper.switch_world(world)
                self._schedule.uninstall()
                self._scene.journal.detach()
            esper.switch_world(after)
            set_current_registry(Registry())

    def _enter(self, level: Level, world: str | None = None) -> None:
        self.current.level, self._controls.level_handlers = level, level.key_handlers
        self._controls.drop_fixed_step_events()
        esper.switch_world(world or level.world)
        self.activate()
        self._scene.sync()

    def _end(self, level: Level, then: str) -> None:
        """Close a level and delete its world, then switch to the world named `then`."""
        esper.switch_world(level.world)
        try:
            level.close()  # in its own world, because its tasks' `finally` blocks run
        finally:
            self._schedule.uninstall()
            self._scene.journal.detach()
            is_there = then in esper.list_worlds() and then != level.world
            esper.switch_world(then if is_there else "default")
            esper.delete_world(level.world)
            self._worlds = [world for world in self._worlds if world != level.world]


def _new_world() -> str:
    return f"gloam-{next(_world_numbers)}"
