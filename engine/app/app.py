"""One App is a world, a GL context and the systems between them."""

import contextlib
import functools
import math
import operator
import time
import warnings
from pathlib import Path
from typing import Any, Self

import esper
from PIL import Image

from engine.app import script_notice
from engine.app.calls import GameCalls
from engine.app.collector import Collector
from engine.app.level_switcher import LevelSwitcher
from engine.app.runtime import Runtime
from engine.app.timestep import TimestepLimiter
from engine.app.window_loop import WindowLoop
from engine.components.model import SUFFIXES
from engine.components.settings import Settings
from engine.core import limits, paths
from engine.core.errors import BadFileError, GloamWarning
from engine.core.input import Input
from engine.core.overlay import Overlay
from engine.core.stats import Stats
from engine.extract.frame import Stage
from engine.gpu.device import GL, Device
from engine.loaders.scene.capture import Capture
from engine.loaders.scene.document import SceneDocument
from engine.loaders.scene.reader import load_scene
from engine.loaders.scene.registry import register
from engine.loaders.scene.writer import describe_omissions, write_scene
from engine.platform import Context, Window, open_offscreen
from engine.platform.speakers import open_speakers
from engine.scripting.recording import Recording, deliver, read_recording
from engine.world import names

_LOADABLE = "script, scene or model"
_MISSPELT = {
    **dict.fromkeys(("pause", "is_paused"), "paused"),
    **dict.fromkeys(("timescale", "timeScale"), "time_scale"),
}


class App(GameCalls):
    """Starts an empty esper world and makes it current. Closing it frees everything.

    It opens a window, unless it is `headless` or is given a `gl` to call, such as a MockGL. With
    `reload`, saving a file that was loaded builds the world again from the loaded files.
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
        controls, stage = Input(), Stage(_checked_size(size, smallest=1))
        limits.check_picture(stage.size, "the picture")
        script_notice.note_app(has_window=not (headless or gl))
        window = None if headless or gl else Window(stage.size, title, controls)
        self._context: Context | None = None
        self._window_loop: WindowLoop | None = None
        self._memory: dict[str, Any] = {}
        self._recording: Recording | None = None
        self._quitting = self._closed = False
        # The game's folder is its first script's, or that of a script above it that made the App.
        self._maker_folder = paths.script_folder()
        self._game_folder: Path | None = None
        with contextlib.ExitStack() as cleanup:
            if gl is None:
                self._context = window or open_offscreen()
                cleanup.callback(self._context.close)
                gl = self._context.gl
            device, self._collector = Device(gl), Collector()
            cleanup.callback(device.close)
            cleanup.callback(paths.set_game_folder, None)
            cleanup.callback(self._collector.close)
            speakers = cleanup.enter_context(open_speakers()) if window else None
            self._runtime = Runtime(self, device, settings or Settings(), controls, stage, speakers)
            if window:
                self._window_loop = WindowLoop(window, self._runtime)
                cleanup.callback(self._window_loop.close)
            self._runtime.levels.open()
            cleanup.callback(self._runtime.close)
            forgiving = reload and window is not None
            self._level_switcher = LevelSwitcher(self._runtime, reload=reload, forgiving=forgiving)
            cleanup.callback(self._level_switcher.close)
            self._cleanup = cleanup.pop_all()

    @property
    def settings(self) -> Settings:
        return self._runtime.settings

    @property
    def input(self) -> Input:
        return self._runtime.controls

    @property
    def stats(self) -> Stats:
        return self._runtime.stats

    @property
    def overlay(self) -> Overlay:
        return self._runtime.overlay

    @property
    def memory(self) -> dict[str, Any]:
        """The game's own, for what must outlast a level or a reload."""
        return self._memory

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height in pixels."""
        return self._runtime.stage.size

    def load(self, file: paths.PathLike) -> dict[str, int]:
        """Add a script, a scene, a model or a bundled game to the world.

        Returns a scene's entities by id, or a model's by name, its root having the file's.
        """
        return self._level().build(functools.partial(self._read, _locate(file)))

    def switch_level(self, file: paths.PathLike) -> None:
        """Before the next frame, end this level and load the file into an empty world."""
        self._active()
        self._level_switcher.next_level = [functools.partial(self._read, _locate(file))]

    def save(self, file: paths.PathLike) -> None:
        """Write the world and the settings as a scene file, from which play can go on."""
        path, runtime = paths.from_caller(file), self._active()
        runtime.scene.sync()
        capture = Capture(self._level().registry, runtime.animation.posed_fields())
        document = capture.world(self.settings, runtime.resumables())
        omitted = self._write(path, document) | capture.omitted
        self._level().documents.pop(path.resolve(), None)
        if omitted:
            message = f"{path} is saved without {describe_omissions(omitted)}"
            warnings.warn(message, GloamWarning, stacklevel=2)

    def register(self, *kinds: type) -> None:
        """Let scene files hold these dataclass components of the game's own, by their names."""
        for kind in kinds:
            register(self._level().registry, kind)

    def add_system(
        self, processor: esper.Processor, *, before: str | None = None, after: str | None = None
    ) -> None:
        """Run `processor.process(dt)` each frame, next to one of the engine's systems."""
        self._active().schedule.add(processor, before, after)

    def step(self, dt: float = 1 / 60) -> None:
        """One frame: every system, in order."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a number of seconds, 0 or more, not {dt!r}")
        script_notice.note_frame()
        start, runtime = time.perf_counter(), self._active()
        if runtime.is_in_frame:
            raise RuntimeError(
                "step() cannot run a frame inside another frame: "
                "to wait for the next one, use `await app.wait()` in an async function"
            )
        if self._window_loop:
            self._window_loop.take_in()
        if self._recording is not None:
            self._recording._frames.append((dt, self.input._take_log()))
        self._level_switcher.play(
            functools.partial(runtime.run, dt, self._level_switcher.report_error)
        )
        if self._window_loop:
            self._window_loop.show()
        self._collector.after_frame(runtime.stats.entities)
        runtime.stats.frame_ms = 1000 * (time.perf_counter() - start)

    def run(self) -> None:
        """Play until the window is closed or `quit` is called."""
        if self._window_loop is None:
            raise RuntimeError("run() needs a window: drive a headless or mocked App with step()")
        stage, window = self._runtime.stage, self._window_loop.window
        self._quitting, window.close_requested, last = False, False, time.perf_counter()
        limiter, physics = TimestepLimiter(), self._runtime.physics

        def frame() -> bool:
            nonlocal last
            if self._quitting or window.close_requested:
                self._quitting = window.close_requested = False
                if self._runtime.sandbox.allows("Closing", self.quit):
                    return False
            now = time.perf_counter()
            stage.real_dt, last = now - last, now
            self.step(limiter.next_dt(stage.real_dt, physics.stepping_seconds))
            if stage.frame is None:
                time.sleep(0.02)  # minimised: no screen refresh to wait for
            return True

        with self._window_loop.running():
            window.event_loop.run(frame)

    def quit(self) -> None:
        """Make `run` return after this frame."""
        self._quitting = True

    def record(self) -> Recording:
        """Keep the input and the `dt` of every frame from now on."""
        self.input._start_log()
        self._recording = Recording()
        return self._recording

    def replay(self, recording: Recording | paths.PathLike) -> None:
        """Step through recorded frames. From the same start, they lead to the same state."""
        if not isinstance(recording, Recording):
            recording = read_recording(paths.from_caller(recording))
        for dt, reports in list(recording._frames):
            deliver(reports, self.input)
            self.step(dt)

    def resize(self, size: tuple[int, int], pixel_ratio: float = 1) -> None:
        """Act as a window does when it is resized, or moved to a denser screen."""
        if self._window_loop:
            raise RuntimeError("resize() is for an App with no window: a window has its own size")
        if not 0.25 <= pixel_ratio <= 8:
            raise ValueError(f"pixel_ratio must be from 0.25 to 8, not {pixel_ratio!r}")
        (width, height), stage = _checked_size(size, smallest=0), self._runtime.stage
        pixels = round(width * pixel_ratio), round(height * pixel_ratio)
        limits.check_picture(pixels, "the picture")
        stage.size, stage.pixel_ratio = pixels, pixel_ratio

    def screenshot(self) -> Image.Image:
        """The last frame."""
        return self._active().renderer.canvas.image()

    def close(self) -> None:
        if not self._closed:
            try:
                if self._context:
                    self._context.make_current()
                self._cleanup.close()
            finally:
                self._closed = True

    def __setattr__(self, name: str, value: object) -> None:
        """A game may keep what it likes on its App, but not under a misspelt switch."""
        if name in _MISSPELT:
            raise AttributeError(f"App has no {name}: did you mean {_MISSPELT[name]!r}?")
        super().__setattr__(name, value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _active(self) -> Runtime:
        if self._closed:
            raise RuntimeError("this App is closed")
        if self._context:
            self._context.make_current()
        paths.set_game_folder(self._game_folder)
        self._runtime.levels.activate()
        return self._runtime

    def _write(self, path: Path, document: SceneDocument) -> dict[str, str]:
        omitted = write_scene(path, document, self._level().registry)
        self._level_switcher.overlook(path)
        return omitted

    def _read(self, path: Path) -> dict[str, int]:
        paths.require_file(path, _LOADABLE)
        level = self._level()
        level.file = level.file or path
        if path.suffix.lower() == ".json":
            systems = self._runtime.resumables()
            ids, document = load_scene(path, self.settings, level.registry, systems)
            level.documents.setdefault(path.resolve(), document)
            return ids
        if path.suffix.lower() in SUFFIXES:
            return names.within(self.spawn(path, name=path.stem))
        script = paths.link_target(path)
        if self._game_folder is None:
            maker = self._maker_folder
            self._game_folder = maker if maker and script.is_relative_to(maker) else script.parent
            paths.set_game_folder(self._game_folder)
        hooks = level.imports.run(script)
        if setup := hooks.pop("setup", None):
            level.tasks.call(setup, self)
        for event, hook in hooks.items():
            level.events.on(event, functools.partial(hook, self))
        return {}


def _locate(file: paths.PathLike) -> Path:
    path = paths.bundled_games().get(str(file)) or paths.from_caller(file)
    paths.require_file(path, _LOADABLE)
    if path.suffix.lower() not in (".py", ".json", *SUFFIXES):
        models = ", ".join(SUFFIXES)
        raise BadFileError(f"{path} is no script (.py), scene (.json) or model ({models})")
    return path


def _checked_size(size: tuple[int, int], smallest: int) -> tuple[int, int]:
    with contextlib.suppress(TypeError, ValueError):
        width, height = map(operator.index, size)
        if min(width, height) >= smallest:
            return width, height
    raise ValueError(f"size must be two whole numbers, each {smallest} or more, not {size!r}")
