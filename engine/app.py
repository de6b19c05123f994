"""Wiring: one App is a world, a GL context and the systems between them."""

import contextlib
import functools
import itertools
import math
import operator
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import esper
from PIL import Image

from engine import paths, progress
from engine.collector import Collector
from engine.components import FirstPerson, MeshRef, Name, ShadowCaster, Transform
from engine.errors import BadFileError, Notices, say
from engine.frame import Stage
from engine.gpu.device import GL, Device
from engine.input import Input
from engine.loaders import scene_reader, scene_writer
from engine.loaders.script import load_script
from engine.overlay import Overlay
from engine.pacing import Pacer
from engine.platform import Context, Window, open_offscreen
from engine.render.renderer import Renderer
from engine.resources.model import SUFFIXES
from engine.schedule import Schedule
from engine.settings import Settings
from engine.stats import Stats
from engine.systems.animation import AnimationSystem
from engine.systems.flashlight import FlashlightSystem
from engine.systems.fog_pass import FogPass
from engine.systems.input import InputSystem
from engine.systems.lit_pass import LitPass
from engine.systems.occlusion_pass import OcclusionPass
from engine.systems.overlay import OverlaySystem
from engine.systems.post_pass import PostPass
from engine.systems.scripts import ScriptSystem
from engine.systems.shadow_pass import ShadowPass
from engine.systems.transforms import TransformSystem
from engine.systems.visibility import VisibilitySystem
from engine.world import instances, journal, names
from engine.world.scene import Scene

_LONGEST_STEP = 0.25  # seconds: after a stall, the game carries on and does not leap
_world_numbers = itertools.count(1)


class App:
    """Starts an empty esper world and makes it current. Closing it frees everything.

    It opens a window, unless it is `headless` or is given a `gl` to call, such as a MockGL.
    """

    def __init__(
        self,
        size: tuple[int, int] = (1280, 720),
        *,
        headless: bool = False,
        settings: Settings | None = None,
        gl: GL | None = None,
        title: str = "Gloam",
    ) -> None:
        if not isinstance(settings, Settings | None):
            raise TypeError(f"settings must be a Settings, not {settings!r}")
        self._settings = settings or Settings()
        self._input, self._stats, self._overlay = Input(), Stats(), Overlay()
        self._stage = Stage(_checked_size(size, smallest=1))
        self._scene, self._pacer = Scene(), Pacer()
        self._updates: list[Callable[[float], object]] = []
        self._window: Window | None = None
        self._context: Context | None = None
        self._quitting = self._closed = False
        with contextlib.ExitStack() as self._cleanup:
            if gl is None:
                self._window = None if headless else Window(self._stage.size, title, self._input)
                self._context = self._window or open_offscreen()
                self._cleanup.callback(self._context.close)
                gl = self._context.gl
            self._device = Device(gl)
            self._cleanup.callback(self._device.close)
            self._collector = Collector()
            self._cleanup.callback(self._collector.close)
            self._wire()
            self._start_world()
            self._cleanup = self._cleanup.pop_all()

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def input(self) -> Input:
        return self._input

    @property
    def stats(self) -> Stats:
        return self._stats

    @property
    def overlay(self) -> Overlay:
        return self._overlay

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height in pixels."""
        return self._stage.size

    @property
    def camera(self) -> int:
        """The entity that the picture is seen from. A world with none gets a first-person one."""
        self._activate()
        slot = self._scene.ensure_camera()
        return int(self._scene.entities[slot])

    def load(self, file: paths.PathLike) -> dict[str, int]:
        """Add a script, a scene, a model or a bundled game to the world.

        Returns a scene's entities by id, or a model's by name, its root having the file's.
        """
        self._activate()
        path = paths.bundled_games().get(str(file)) or paths.from_caller(file)
        paths.require_file(path, "script, scene or model")
        if path.suffix.lower() == ".json":
            return scene_reader.load_scene(path, self._settings)
        if path.suffix.lower() in SUFFIXES:
            root = esper.create_entity(Name(path.stem), Transform(), MeshRef(path), ShadowCaster())
            instances.follow(root)
            return names.within(root)
        if path.suffix.lower() != ".py":
            models = ", ".join(SUFFIXES)
            raise BadFileError(f"{path} is no script (.py), scene (.json) or model ({models})")
        script = self._cleanup.enter_context(load_script(path))
        if script.setup:
            script.setup(self)
        if script.update:
            self._updates.append(functools.partial(script.update, self))
        return {}

    def find(self, name: str, *, under: int | None = None) -> int:
        """The oldest entity with this Name, or the oldest among the descendants of `under`."""
        self._activate()
        self._scene.sync()
        return names.find(self._scene, name, under)

    def save(self, file: paths.PathLike) -> None:
        """Write the world and the settings as a scene file."""
        self._activate()
        self._scene.sync()
        scene_writer.save_scene(paths.from_caller(file), self._settings)

    def add_system(
        self, processor: esper.Processor, *, before: str | None = None, after: str | None = None
    ) -> None:
        """Run `processor.process(dt)` each frame, next to one of the engine's systems."""
        self._activate()
        self._schedule.add(processor, before, after)

    def step(self, dt: float = 1 / 60) -> None:
        """One frame: every system, in order."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a number of seconds, 0 or more, not {dt!r}")
        start = time.perf_counter()
        self._activate()
        if self._window:
            self._take_in(self._window)
        self._device.draw_calls = self._device.triangles = 0
        self._stage.frame = None
        try:
            system_ms = self._schedule.run(dt)
        except BaseException:
            if self._stage.frame:  # it was planned, and perhaps never drawn
                self._visibility.forget()
            raise
        if self._window and self._stage.frame:
            self._renderer.canvas.show_in_window()
            self._window.flip()
        self._stats._take(self._stage.frame, self._device, journal.entity_count())
        self._collector.after_frame(self._stats.entities)
        self._stats.system_ms = system_ms
        self._stats.frame_ms = 1000 * (time.perf_counter() - start)

    def run(self) -> None:
        """Play until the window is closed or `quit` is called."""
        if self._window is None:
            raise RuntimeError("run() needs a window: drive a headless or mocked App with step()")
        self._quitting, last = False, time.perf_counter()
        while not (self._quitting or self._window.close_requested):
            now = time.perf_counter()
            self._stage.real_dt, last = now - last, now
            self.step(min(self._stage.real_dt, _LONGEST_STEP))
            if self._stage.frame is None:
                time.sleep(0.02)  # minimised: no screen refresh to wait for

    def quit(self) -> None:
        """Make `run` return after this frame."""
        self._quitting = True

    def resize(self, size: tuple[int, int], pixel_ratio: float = 1) -> None:
        """Act as a window does when it is resized, or moved to a denser screen."""
        if self._window:
            raise RuntimeError("resize() is for an App with no window: a window has its own size")
        if not 0.25 <= pixel_ratio <= 8:
            raise ValueError(f"pixel_ratio must be from 0.25 to 8, not {pixel_ratio!r}")
        width, height = _checked_size(size, smallest=0)
        self._stage.size = round(width * pixel_ratio), round(height * pixel_ratio)
        self._stage.pixel_ratio = pixel_ratio

    def screenshot(self) -> Image.Image:
        """The last frame."""
        self._activate()
        return self._renderer.canvas.image()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            if self._context:
                self._context.make_current()
            self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wire(self) -> None:
        scene, stage, settings, controls = self._scene, self._stage, self._settings, self._input
        driver, notices = self._device.driver, Notices()
        self._renderer = renderer = Renderer(self._device, settings, notices)
        self._visibility = VisibilitySystem(scene, settings, stage, driver, notices)
        self._animation = AnimationSystem(scene)
        self._schedule = Schedule(
            {
                "input": InputSystem(scene, controls),
                "scripts": ScriptSystem(self._updates),
                "animation": self._animation,
                "flashlight": FlashlightSystem(scene, controls),
                "transforms": TransformSystem(scene),
                "visibility": self._visibility,
                "shadows": ShadowPass(stage, renderer),
                "fog": FogPass(stage, renderer),
                "occlusion": OcclusionPass(stage, renderer),
                "lit": LitPass(stage, settings, renderer),
                "post": PostPass(stage, settings, renderer),
                "overlay": OverlaySystem(
                    self._overlay, scene, stage, settings, self._stats, controls, renderer
                ),
            }
        )
        if window := self._window:
            self._overlay.keys = True
            progress.watchers.append(self._show_progress)
            self._cleanup.callback(progress.watchers.remove, self._show_progress)
            controls.on_press("fullscreen", window.toggle_fullscreen)
            controls.on_press("screenshot", self._save_screenshot)
            controls.on_press("leave", self._leave)
            if driver.is_software and settings._suggest("quality", "low"):
                settings._suggest("msaa", 0)
                say(f"{driver.renderer} draws in software, so quality starts on low")

    def _start_world(self) -> None:
        outer, own = esper.current_world, f"gloam-{next(_world_numbers)}"
        self._worlds = [own]  # the last is the one in use
        self._cleanup.callback(self._end_worlds, outer, own)
        esper.switch_world(own)
        self._activate()
        self._scene.sync()

    def _end_worlds(self, outer: str, own: str) -> None:
        current = esper.current_world
        for world in set(self._worlds) & set(esper.list_worlds()):
            esper.switch_world(world)
            self._schedule.uninstall()
            self._scene.journal.let_go()
        wanted = outer if current in self._worlds else current
        esper.switch_world(wanted if wanted in esper.list_worlds() else "default")
        if own in esper.list_worlds():
            esper.delete_world(own)
        self._updates.clear()
        self._stage.frame = None
        self._scene.empty()
        self._animation.forget()
        self._visibility.forget()

    def _activate(self) -> None:
        """Follow a world that the game switched to, but come back from another App's."""
        if self._closed:
            raise RuntimeError("this App is closed")
        if self._context:
            self._context.make_current()
        if self._scene.journal.world_is_anothers():
            esper.switch_world(self._worlds[-1])
        current = esper.current_world
        self._worlds = [*(world for world in self._worlds if world != current), current]
        self._schedule.install()

    def _take_in(self, window: Window) -> None:
        stage = self._stage
        window.poll(capture_mouse=self._steered_by_mouse())
        stage.size, stage.pixel_ratio = window.size, window.pixel_ratio
        if self._device.driver.is_software:
            moving = self._input._is_steering()
            stage.scale = self._pacer.next_scale(stage.real_dt, moving=moving)

    def _show_progress(self, share: float) -> None:
        if (window := self._window) and window.is_current:
            window.poll(capture_mouse=False)  # or the desktop would think that the game had hung
            self._renderer.canvas.show_progress(window.size, share)
            window.flip()

    def _steered_by_mouse(self) -> bool:
        camera = self._scene.camera_slot()
        return camera is not None and self._scene.component(camera, FirstPerson) is not None

    def _leave(self) -> None:
        if not (self._window and self._window.free_mouse()):
            self.quit()

    def _save_screenshot(self) -> None:
        if self._renderer.canvas.picture is None:
            return
        names = (Path.cwd() / f"gloam-{number:03}.png" for number in itertools.count(1))
        path = next(name for name in names if not name.exists())
        try:
            self.screenshot().save(path)
        except OSError as error:  # not worth ending the game for
            say(f"cannot save {path}: {error.strerror}")
        else:
            say(f"saved {path}")


def _checked_size(size: tuple[int, int], smallest: int) -> tuple[int, int]:
    with contextlib.suppress(TypeError, ValueError):
        width, height = map(operator.index, size)
        if min(width, height) >= smallest:
            return width, height
    raise ValueError(f"size must be two whole numbers, each {smallest} or more, not {size!r}")
