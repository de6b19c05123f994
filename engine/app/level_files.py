"""Loads scripts, scenes and models into the running level, and saves it."""

import functools
import os
from collections.abc import Callable
from pathlib import Path

from engine.app.runtime import Runtime
from engine.components.model import SUFFIXES
from engine.core import paths
from engine.core.errors import BadFileError
from engine.loaders.scene.capture import Capture
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.format import UNTITLED
from engine.loaders.scene.reader import load_scene
from engine.loaders.scene.writer import write_scene
from engine.scripting import spawning
from engine.world import names

_LOADABLE = "script, scene or model"


class LevelFiles:
    """Loads and saves the files of one App's levels. `app` is passed to each script's hooks."""

    def __init__(self, app: object, runtime: Runtime) -> None:
        self._app, self._runtime = app, runtime
        # The game's folder is that of its first script. If the script that created the App is in a
        # folder above that, it is that folder.
        self._launcher_folder = paths.script_folder()
        self.game_folder: Path | None = None
        self.unsaved: dict[Path, bytes] = {}  # the sandbox's scenes, read in their files' place

    def loader(self, file: paths.PathLike) -> Callable[[], dict[str, int]]:
        """Find a file now, and return a function that loads it. A reload calls that again."""
        path = paths.bundled_games().get(str(file)) or paths.from_caller(file)
        self._require(path)
        if path.suffix.lower() not in (".py", ".json", *SUFFIXES):
            models = ", ".join(SUFFIXES)
            raise BadFileError(f"{path} is no script (.py), scene (.json) or model ({models})")
        return functools.partial(self._load, path)

    def editor_loader(self, path: Path) -> Callable[[], None]:
        """Return a function that loads a file for the sandbox, or begins a scene of that name."""
        is_new = path.suffix.lower() == ".json" and not os.path.lexists(path)

        def load() -> None:
            nonlocal is_new
            level = self._runtime.current.level
            level.registry.keeps_unknown, is_new = True, is_new and not os.path.lexists(path)
            if is_new and path.resolve() not in self.unsaved:
                paths.record_read(path)
                level.file, level.documents[path.resolve()] = path, SceneDocument()
            else:
                self.loader(path)()
            if path.name == UNTITLED:
                level.file = None

        return load

    def save(self, path: Path) -> dict[str, str]:
        """Save the world as it is now. Return what the file could not hold, with the reasons."""
        runtime, level = self._runtime, self._runtime.current.level
        runtime.scene.sync()
        capture = Capture(level.registry, runtime.animation.posed_fields())
        document = capture.world(runtime.settings_sources, runtime.resumables())
        omitted = write_scene(path, document, level.registry) | capture.omitted
        level.documents.pop(path.resolve(), None)
        return omitted

    def _load(self, path: Path) -> dict[str, int]:
        self._require(path)
        runtime, level = self._runtime, self._runtime.current.level
        level.file = level.file or path
        if path.suffix.lower() == ".json":
            sources, systems = runtime.settings_sources, runtime.resumables()
            data = self.unsaved.get(path.resolve())
            ids, document = load_scene(path, sources, level.registry, systems, data)
            level.documents.setdefault(path.resolve(), document)
            return ids
        if path.suffix.lower() in SUFFIXES:
            return names.within(spawning.spawn([path], {}, path.stem, (), shadow=True))
        self._run_script(paths.link_target(path))
        return {}

    def _require(self, path: Path) -> None:
        if self.unsaved and path.resolve() in self.unsaved:
            paths.record_read(path)
        else:
            paths.require_file(path, _LOADABLE)

    def _run_script(self, script: Path) -> None:
        if self.game_folder is None:
            launcher = self._launcher_folder
            self.game_folder = (
                launcher if launcher and script.is_relative_to(launcher) else script.parent
            )
            paths.set_game_folder(self.game_folder)
        level = self._runtime.current.level
        hooks = level.imports.run(script)
        if setup := hooks.pop("setup", None):
            level.tasks.call(setup, self._app)
        for event, hook in hooks.items():
            level.events.on(event, functools.partial(hook, self._app))
