"""Finds which of a game's files have changed, and what a hot reload must do for each."""

import contextlib
import importlib.util
import sys
from pathlib import Path
from typing import Any, NamedTuple

from engine.components import (
    COMPONENTS,
    FirstPerson,
    Flashlight,
    LightComponent,
    Record,
    ThirdPerson,
    Transform,
)
from engine.components.fields import ResourceField
from engine.components.material_shader import ParamsField
from engine.components.model import SUFFIXES, Model
from engine.components.record import fields_of
from engine.components.settings import Settings
from engine.core import paths
from engine.platform.file_watcher import FileWatcher
from engine.resources.resource import living_resources
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import reload_instances_maps
from engine.resources.texture_map import TextureMap, state_of
from engine.scripting.imports import Imports
from engine.world import active_cameras
from engine.world.followed import followed_by
from engine.world.scene import Scene

_LEVEL_SUFFIXES = (".py", ".json", *SUFFIXES)


class FileChanges(NamedTuple):
    """The files that have changed on disk, and what has to be reloaded for them."""

    files: list[Path]
    # whether an engine shader changed
    shaders: bool
    user_shaders: list[ShaderFile]  # the game's own, which are reloaded in place
    assets: list[Path]  # images, sounds and fonts, which are reloaded in place
    # whether the level must be built again
    level: bool


class HotReloader:
    """Watches every file that the engine reads between this object's creation and `close`."""

    def __init__(self) -> None:
        self._cleanup = contextlib.ExitStack()
        self._versions = self._cleanup.enter_context(paths.recording_reads())
        paths.record_read(*paths.SHADERS.iterdir())
        self._watcher = FileWatcher()
        self._watched: object = None
        self._cleanup.callback(self._watcher.close)

    def take_changes(self, imports: Imports, *, is_broken: bool) -> FileChanges | None:
        """Return the changes since the last call, or None if there are none.

        While the game `is_broken`, a change to any of its files rebuilds the level, since it may be
        the fix.
        """
        versions = self._versions
        if self._watched != (imports, len(sys.modules), len(versions)):
            paths.record_read(*imports.files())
            self._watched = imports, len(sys.modules), len(versions)
            self._watcher.watch({it.parent.resolve() for it in versions if it.parent.is_dir()})
        if not self._watcher.take_changed():
            return None
        now = {file: paths.version_of(file) for file in versions}
        files = [file for file in versions if now[file] != versions[file]]
        if not files:
            return None
        versions.update(now)
        for file in files:
            if file.suffix == ".py":  # Python would reuse bytecode from the same second
                with contextlib.suppress(OSError):
                    Path(importlib.util.cache_from_source(str(file))).unlink()
        game_files = [file for file in files if file.parent != paths.SHADERS]
        model_files = {file for model in living_resources(Model) for file in model.sources}
        assets = [it for it in game_files if it.suffix.lower() not in _LEVEL_SUFFIXES]
        assets = [file for file in assets if file not in model_files]
        rebuild = assets != game_files or (is_broken and bool(game_files))
        user_shaders = [it for it in living_resources(ShaderFile) if it.files.intersection(files)]
        assets = [it for it in assets if not any(it in shader.files for shader in user_shaders)]
        return FileChanges(files, game_files != files, user_shaders, assets, rebuild)

    def close(self) -> None:
        self._cleanup.close()


def reload_resources(files: list[Path]) -> None:
    """Reload the resource in every component or settings field that names one of these files."""
    reload_instances_maps(files)
    kinds: list[type[Record]] = [*COMPONENTS, Settings]
    for kind in kinds:
        for field in fields_of(kind).values():
            if isinstance(field, ParamsField):
                field.reload_maps(files)
            elif isinstance(field, ResourceField):
                for row, shown in field.shown_by_row().items():
                    if isinstance(shown, Path) and shown in files:
                        field.put(row, shown)
                    elif isinstance(shown, TextureMap) and state_of(shown).path in files:
                        shown.image = shown.image  # in place, since a script may hold the map


class PlayerSnapshot:
    """The player's pose and flashlight switches, kept so that a reload can restore them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._poses: list[Any] = [
            [fields_of(Transform)[name].exact(it) for name in ("position", "rotation")]
            for it in self._player()
        ]
        self._switches = [light.enabled for light in self._flashlights()]

    def restore(self) -> None:
        """Apply the pose and the switches to the player in the current world."""
        if len(transforms := self._player()) == len(self._poses):
            for transform, pose in zip(transforms, self._poses, strict=True):
                transform.position, transform.rotation = pose
        for light, enabled in zip(self._flashlights(), self._switches, strict=False):
            light.enabled = enabled

    def _player(self) -> list[Transform]:
        """Return the Transforms that the player steers. Any other camera is the script's."""
        scene, slot = self._scene, active_cameras.ensure_camera(self._scene)
        if not (camera := scene.component(slot, Transform)):
            return []
        if target := followed_by(scene.component(slot, ThirdPerson)):
            return [camera, target.transform] if target.character else [camera]
        return [camera] if scene.rows(FirstPerson)[slot] else []

    def _flashlights(self) -> list[LightComponent]:
        slots = self._scene.slots_with(Flashlight).tolist()
        return [light for slot in slots if (light := self._scene.component(slot, LightComponent))]
