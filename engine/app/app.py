"""Defines `App`, the object through which a game uses the engine.

This file opens and closes it, and has its properties and its files. api/ has the other methods, and
main_loop.py has the frame.
"""

import contextlib
import warnings
from pathlib import Path
from typing import Any, Self

from engine.app import script_notice
from engine.app.api.base import checked_size
from engine.app.api.entities import EntityMethods
from engine.app.api.frames import FrameMethods
from engine.app.api.spatial import SpatialMethods
from engine.app.api.timing import TimeMethods
from engine.app.level_files import LevelFiles
from engine.app.level_switcher import LevelSwitcher
from engine.app.main_loop import MainLoop, systems_in_order
from engine.app.runtime import Runtime
from engine.app.window_loop import WindowLoop
from engine.components.settings import Settings
from engine.core import limits, paths
from engine.core.display import Display
from engine.core.errors import GloamWarning
from engine.core.input import Input
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.core.stats import Stats
from engine.core.user_folder import UserFolder
from engine.gpu.device import GL, Device, labels_of
from engine.loaders.scene.registry import register
from engine.loaders.scene.writer import describe_omissions
from engine.platform import MockContext, Window, open_offscreen
from engine.platform.speakers import open_speakers

_MISSPELT = {
    **dict.fromkeys(("pause", "is_paused"), "paused"),
    **dict.fromkeys(("timescale", "timeScale"), "time_scale"),
}


class App(EntityMethods, TimeMethods, SpatialMethods, FrameMethods):
    """An App is one running game: an esper world, a GL context and the systems that draw it.

    Creating one starts an empty esper world and makes it current. Use it in a `with`, or call
    `close`. Under `gloam run`, the App is made for you and passed to your `setup(app)`.

    It opens a window of `size` points, unless it is `headless` (it draws offscreen) or is given a
    `gl` to call, such as a `MockGL`. With `reload`, a loaded file that changes on disk is loaded
    again: see docs/scripting.md#hot-reload.
    """

    def __init__(
        self,
        size: tuple[int, int] = (1280, 720),
        *,
        headless: bool = False,
        settings: Settings | None = None,
        gl: GL | None = None,
        title: str = "Gloam",
        reload: bool = False,
    ) -> None:
        if not isinstance(settings, Settings | None):
            raise TypeError(f"settings must be a Settings, not {settings!r}")
        controls, display = InputState(), Display(checked_size(size, smallest=1))
        limits.check_image_size(display.size, "the picture")
        script_notice.note_app(has_window=not (headless or gl))
        window = None if headless or gl else Window(display.size, title, controls)
        self._is_closed = False
        self._context = None
        self._window_loop = None
        self._memory: dict[str, Any] = {}
        with contextlib.ExitStack() as cleanup:
            if gl is None:
                self._context = window or open_offscreen()
                cleanup.callback(self._context.close)
                gl = self._context.gl
            elif labels_of(gl):
                self._context = MockContext(gl)
                cleanup.callback(self._context.close)
            cleanup.callback((device := Device(gl)).close)
            cleanup.callback(paths.set_game_folder, None)
            speakers = cleanup.enter_context(open_speakers()) if window else None
            self._runtime = runtime = Runtime(
                device,
                settings or Settings(),
                controls,
                display,
                window,
                speakers,
                self._memory,
            )
            self._input = Input(controls, runtime.mouse_capture)
            runtime.user_folder = UserFolder(title, has_window=window is not None)
            cleanup.callback(runtime.user_folder.close)
            runtime.schedule.set_systems(systems_in_order(self, runtime))
            self._files = LevelFiles(self, runtime)
            if window:
                self._window_loop = WindowLoop(window, runtime)
                cleanup.callback(self._window_loop.close)
            runtime.level_worlds.open()
            cleanup.callback(runtime.close)
            forgiving = reload and window is not None
            self._level_switcher = LevelSwitcher(
                runtime, self._files, reload=reload, forgiving=forgiving
            )
            cleanup.callback(self._level_switcher.close)
            self._main_loop = MainLoop(runtime, self._level_switcher, self._window_loop)
            cleanup.callback(self._main_loop.close)
            self._cleanup = cleanup.pop_all()

    @property
    def settings(self) -> Settings:
        """This App's `Settings`. Assign to its fields to change them."""
        return self._runtime.settings

    @property
    def input(self) -> Input:
        """The keyboard, the mouse and gamepads."""
        return self._input

    @property
    def stats(self) -> Stats:
        """The counts and times of the last frame."""
        return self._runtime.stats

    @property
    def overlay(self) -> Overlay:
        """The switches of the debug displays."""
        return self._runtime.overlay

    @property
    def memory(self) -> dict[str, Any]:
        """A dict for the game's own data, which outlasts a switch of level or a hot reload.

        `App.save` does not save it. Keep plain data here, not entities.
        """
        return self._memory

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the picture, in pixels."""
        return self._runtime.display.size

    @property
    def size_in_points(self) -> tuple[float, float]:
        """The width and height of the window in points, the unit of the HUD and of the pointer."""
        (width, height), ratio = self.size, self._runtime.display.pixel_ratio
        return width / ratio, height / ratio

    @property
    def user_folder(self) -> Path:
        """The player's own folder for this game's saves and settings. Reading this makes it.

        It is named after the App's `title`. With no window, or under pytest, it is a temporary
        folder that goes when the App closes. See docs/menus.md#the-user-folder.
        """
        return self._active().user_folder.made()

    @property
    def focus(self) -> int | None:
        """The entity of the HUD's control that the keys and a gamepad operate, or None.

        Assign a control that is shown and enabled to move the focus there. See docs/controls.md.
        """
        return self._active().interaction.focus

    @focus.setter
    def focus(self, entity: int | None) -> None:
        self._active().interaction.focus = entity

    @property
    def gl(self) -> GL:
        """The OpenGL that this App draws with: `pyglet.gl`, or the `MockGL` that it was given.

        A system may call it, and leave any state behind. See docs/systems.md#calling-opengl.
        """
        runtime = self._active()
        if not runtime.device.is_shared and not runtime.schedule.is_drawing:
            runtime.device.unbind()
        runtime.device.is_shared = True
        runtime.device.note_other_calls()
        return runtime.device.gl

    def load(self, file: paths.PathLike) -> dict[str, int]:
        """Add a script (.py), a scene (.json), a model or a bundled game to the current world.

        For a scene it returns the entities by `id`. For a model (.glb, .gltf, .fbx, .obj, .stl or
        .ply) it returns them by name, and the root is named after the file. For a script it returns
        an empty dict. A missing or damaged file raises `GloamError`.
        """
        level, load = self._level(), self._files.loader(file)
        self._level_switcher.on_loading()
        return level.build(load)

    def switch_level(self, file: paths.PathLike) -> None:
        """End this level before the next frame, and load the file into an empty world.

        Entities, tasks, handlers, added systems and the level's settings end. `App.memory`, key
        bindings and the quality settings stay.
        """
        self._active()
        self._level_switcher.next_level = [self._files.loader(file)]

    def save(self, file: paths.PathLike) -> None:
        """Write the world and its settings to a scene file, from which play can resume.

        Code is not saved. A `GloamWarning` names each `Script` and unregistered component that is
        left out. See docs/saving.md.
        """
        self._active()
        if omitted := self._files.save(path := paths.from_caller(file)):
            message = f"{path} is saved without {describe_omissions(omitted)}"
            warnings.warn(message, GloamWarning, stacklevel=2)

    def register(self, *kinds: type) -> None:
        """Let scene files save and load these dataclass components, under their class names.

        Call it before `App.save`, and before loading a scene that has them. See
        docs/scene-files.md#your-own-components.
        """
        for kind in kinds:
            register(self._level().registry, kind)

    def close(self) -> None:
        """Free the world, the GL objects and the window. It is safe to repeat."""
        if not self._is_closed:
            try:
                if self._context:
                    self._context.make_current()
                self._cleanup.close()
            finally:
                self._is_closed = True

    def __setattr__(self, name: str, value: object) -> None:
        """Refuse a likely misspelling of a property. A game may add any other attribute."""
        if name in _MISSPELT:
            raise AttributeError(f"App has no {name}: did you mean {_MISSPELT[name]!r}?")
        super().__setattr__(name, value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def runtime_of(app: App) -> Runtime:
    """Return an App's parts, for the `gloam` command. Games do not see them as an attribute."""
    return app._runtime  # noqa: SLF001


def open_in_editor(app: App, file: Path) -> None:
    """Load a file, or begin a scene if there is none, with the sandbox open and no time passed."""
    runtime = app._active()  # noqa: SLF001
    runtime.current.level.build(app._files.editor_loader(file))  # noqa: SLF001
    runtime.overlay.sandbox, runtime.overrides.speed = True, 0
