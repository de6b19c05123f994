"""One App is a world, a GL context and the systems between them."""

import contextlib
import math
import operator
import warnings
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Never, Self, TypeVar

import esper
from PIL import Image
from pyglm import glm

from engine.app import queries, script_notice
from engine.app.level_files import LevelFiles
from engine.app.level_switcher import LevelSwitcher
from engine.app.main_loop import MainLoop, systems_in_order
from engine.app.runtime import Runtime
from engine.app.window_loop import WindowLoop
from engine.components import Record, Sound, Transform
from engine.components.fields import point
from engine.components.settings import Settings
from engine.components.transform import transform_of
from engine.core import limits, paths
from engine.core.display import Display
from engine.core.errors import GloamWarning
from engine.core.input import Input
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.core.stats import Stats
from engine.gpu.device import GL, Device
from engine.loaders.scene.registry import register
from engine.loaders.scene.writer import describe_omissions
from engine.physics.hit import Hit
from engine.platform import Context, Window, open_offscreen
from engine.platform.speakers import open_speakers
from engine.resources.mesh import Mesh
from engine.scripting import spawning
from engine.scripting.level import Level
from engine.scripting.recording import Recording, deliver, frames_of, read_recording
from engine.scripting.tasks import Task
from engine.scripting.tweens import Ease
from engine.world import engine_owned, journal, names
from engine.world.illumination import Illumination

_Component = TypeVar("_Component")
Point = Iterable[float]

_MISSPELT = {
    **dict.fromkeys(("pause", "is_paused"), "paused"),
    **dict.fromkeys(("timescale", "timeScale"), "time_scale"),
}


class App:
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
        controls, display = InputState(), Display(_checked_size(size, smallest=1))
        limits.check_picture(display.size, "the picture")
        script_notice.note_app(has_window=not (headless or gl))
        window = None if headless or gl else Window(display.size, title, controls)
        self._input, self._is_closed = Input(controls), False
        self._context: Context | None = None
        self._window_loop: WindowLoop | None = None
        self._memory: dict[str, Any] = {}
        with contextlib.ExitStack() as cleanup:
            if gl is None:
                self._context = window or open_offscreen()
                cleanup.callback(self._context.close)
                gl = self._context.gl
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
                self.switch_level,
            )
            runtime.schedule.set_systems(systems_in_order(self, runtime))
            self._files = LevelFiles(self, runtime)
            if window:
                self._window_loop = WindowLoop(window, runtime)
                cleanup.callback(self._window_loop.close)
            runtime.levels.open()
            cleanup.callback(runtime.close)
            forgiving = reload and window is not None
            self._level_switcher = LevelSwitcher(runtime, reload=reload, forgiving=forgiving)
            cleanup.callback(self._level_switcher.close)
            self._main_loop = MainLoop(runtime, self._level_switcher, self._window_loop)
            cleanup.callback(self._main_loop.close)
            self._cleanup = cleanup.pop_all()

    @property
    def settings(self) -> Settings:
        return self._runtime.settings

    @property
    def input(self) -> Input:
        return self._input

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
        return self._runtime.display.size

    # Files

    def load(self, file: paths.PathLike) -> dict[str, int]:
        """Add a script, a scene, a model or a bundled game to the world.

        Returns a scene's entities by id, or a model's by name, its root having the file's.
        """
        return self._level().build(self._files.loader(file))

    def switch_level(self, file: paths.PathLike) -> None:
        """Before the next frame, end this level and load the file into an empty world."""
        self._active()
        self._level_switcher.next_level = [self._files.loader(file)]

    def save(self, file: paths.PathLike) -> None:
        """Write the world and the settings as a scene file, from which play can go on."""
        self._active()
        if omitted := self._files.save(path := paths.from_caller(file)):
            message = f"{path} is saved without {describe_omissions(omitted)}"
            warnings.warn(message, GloamWarning, stacklevel=2)

    def register(self, *kinds: type) -> None:
        """Let scene files hold these dataclass components of the game's own, by their names."""
        for kind in kinds:
            register(self._level().registry, kind)

    # Entities

    @property
    def camera(self) -> int:
        """The entity that the picture is seen from. A world with none gets a first-person one."""
        scene = self._active().scene
        slot = scene.ensure_camera()
        return int(scene.entities[slot])

    def spawn(
        self,
        *parts: object | paths.PathLike | Mesh,
        position: Point | None = None,
        rotation: Iterable[float] | None = None,
        scale: Point | float | None = None,
        parent: int | None = None,
        name: str | None = None,
        tags: Iterable[str] = (),
        shadow: bool = True,
        look_at: Point | None = None,
        **_unknown: Never,
    ) -> int:
        """A new entity of these components. A mesh's name, a model's path or a Mesh is a MeshRef.

        It gets a Transform, unless it is only a Sound, and with a mesh or a light, a ShadowCaster.
        """
        self._active()
        place = {"position": position, "rotation": rotation, "scale": scale, "parent": parent}
        place["look_at"] = look_at
        for option in _unknown:
            raise TypeError(spawning.stray_option(option, [*place, "name", "tags", "shadow"]))
        return spawning.spawn(parts, place, name, tags, shadow=shadow)

    def destroy(self, entity: int) -> None:
        """Delete it and all that is under it. It is safe to repeat, and inside a query."""
        spawning.destroy(self._active().scene, entity)

    def get(self, entity: int, kind: type[_Component]) -> _Component:
        """The entity's component of this type."""
        self._active()
        if not isinstance(kind, type):
            raise TypeError(f"get needs a component's class, such as Transform, not {kind!r}")
        return queries.required_component(entity, kind)

    def has(self, entity: int, kind: type) -> bool:
        """Whether the entity exists, and has a component of this type."""
        self._active()
        return esper.entity_exists(entity) and journal.component_of(entity, kind) is not None

    def find(self, name: str, *, under: int | None = None) -> int:
        """The oldest entity with this Name, or the oldest among the descendants of `under`."""
        scene = self._active().scene
        scene.sync()
        return names.find(scene, name, under)

    def tagged(self, tag: str) -> list[int]:
        """The entities that have this among their Tags, oldest first."""
        scene = self._active().scene
        scene.sync()
        return names.tagged(scene, tag)

    def has_tag(self, entity: int, tag: str) -> bool:
        self._active()
        return names.has_tag(entity, tag)

    # Time

    @property
    def time(self) -> float:
        """Seconds of play since the level began."""
        return self._level().tasks.time

    @property
    def paused(self) -> bool:
        """While it is, `dt` is 0, sounds and the player are held, and the mouse is free."""
        return self._level().paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._level().paused = bool(paused)

    @property
    def time_scale(self) -> float:
        return self._level().time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        self._level().time_scale = _not_negative(scale, "time_scale")

    def start(self, coroutine: Coroutine[Any, Any, Any], entity: int | None = None) -> Task:
        """Run a coroutine up to its first wait, and on from there in later frames.

        It ends with the level, or with the `entity`.
        """
        if entity is not None and journal.as_entity(entity) is None:
            raise TypeError(f"a task ends with an entity, not {entity!r}")
        return self._level().tasks.start(coroutine, entity)

    async def wait(self, seconds: float = 0) -> None:
        """Wait for this much game time, or with none, until the next frame.

        A wait counts from when the one before it was due, so a loop of waits does not drift.
        """
        await self._level().tasks.sleep(_not_negative(seconds, "a wait"))

    async def wait_for(self, event: str, entity: int | None = None) -> Any:
        """Gives the event's value, or a tuple if it has several."""
        return await self._level().events.next(event, entity)

    def tween(
        self, target: object, seconds: float, /, *, ease: str | Ease = "smooth", **goals: object
    ) -> Task:
        """Move the fields of a component, or of an entity's Transform, smoothly to these goals."""
        entity = journal.as_entity(target)
        target = target if entity is None else self.get(entity, Transform)
        seconds = _not_negative(seconds, "a tween's length")
        return self._level().tweens.start(target, seconds, ease, goals, entity)

    # Events

    def on(
        self, event: str, handler: Callable[..., object], entity: int | None = None
    ) -> Callable[[], None]:
        """Call `handler` with each such event's values; with an `entity`, if that is the first.

        Returns a function that removes the handler.
        """
        return self._level().events.on(event, handler, entity)

    def emit(self, event: str, *values: object) -> None:
        self._level().events.emit(event, *values)

    # Sound, rays and other queries

    def play(self, file: paths.PathLike, at: int | Point | None = None, **fields: Any) -> int:
        """Play a sound once, at a point or at an entity. Returns its entity, which ends with it."""
        runtime = self._active()
        parts: list[Record] = [Sound(file, **fields)]
        if at is not None and not queries.hud_entity(at):  # a HUD widget's sound is not panned
            parts.append(Transform(queries.world_point(at, "a sound's place")))
        entity = engine_owned.add_engine_owned(esper.create_entity(), *parts)
        runtime.current.level.passing_sounds.add(entity)
        return entity

    def raycast(
        self,
        origin: Point,
        direction: Point,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
    ) -> Hit | None:
        """The first Collider or Character along a ray, apart from any that it starts in."""
        start, way = point(origin, "a ray's origin"), glm.dvec3(*point(direction, "a direction"))
        if not any(way) or not reach >= 0:
            raise ValueError(
                f"a ray needs a direction and a reach, not {direction!r} and {reach!r}"
            )
        physics = self._active().physics
        return physics.ray(start, glm.normalize(way), reach, set(ignore), triggers=triggers)

    def looking_at(
        self, reach: float = math.inf, *, ignore: Iterable[int] = (), triggers: bool = False
    ) -> Hit | None:
        """The Collider or Character in the middle of the picture."""
        camera = self.camera
        transform = transform_of(camera) or Transform()
        ray = transform.world_position, transform.forward
        return self.raycast(*ray, reach, ignore=[camera, *ignore], triggers=triggers)

    def pointing_at(
        self, reach: float = math.inf, *, ignore: Iterable[int] = (), triggers: bool = False
    ) -> Hit | None:
        """The Collider or Character under the mouse, in the picture as it was last drawn."""
        if (ray := queries.pointer_ray(self._active())) is None:
            return None
        return self.raycast(*ray, reach, ignore=[self.camera, *ignore], triggers=triggers)

    def screen_position(self, place: int | Point) -> tuple[float, float] | None:
        """Where the camera now sees a point or an entity, in points from the bottom left.

        That may be past an edge. It is None for what is behind the camera's near plane. For an
        entity of the HUD it is the middle of its widget.
        """
        return queries.screen_position(self._active(), place)

    def light_at(self, place: int | Point) -> Illumination:
        """How lit a point is, shadows included. An entity's own meshes do not shade it."""
        return queries.light_at(self._active(), place)

    def hud_under_mouse(self) -> int | None:
        """The topmost HudText or HudImage, as last drawn."""
        runtime = self._active()
        return runtime.hud.entity_at(runtime.controls.mouse_position)

    # Frames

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
        self._active()
        self._main_loop.step(dt)

    def run(self) -> None:
        """Play until the window is closed or `quit` is called."""
        self._main_loop.run(self.step)

    def quit(self) -> None:
        """Make `run` return after this frame."""
        self._main_loop.quit()

    def record(self) -> Recording:
        """Keep the input and the `dt` of every frame from now on."""
        self._runtime.controls.start_log()
        self._main_loop.recording = recording = Recording()
        return recording

    def replay(self, recording: Recording | paths.PathLike) -> None:
        """Step through recorded frames. From the same start, they lead to the same state."""
        if not isinstance(recording, Recording):
            recording = read_recording(paths.from_caller(recording))
        for dt, reports in list(frames_of(recording)):
            deliver(reports, self._runtime.controls)
            self.step(dt)

    def resize(self, size: tuple[int, int], pixel_ratio: float = 1) -> None:
        """Act as a window does when it is resized, or moved to a denser screen."""
        if self._window_loop:
            raise RuntimeError("resize() is for an App with no window: a window has its own size")
        if not 0.25 <= pixel_ratio <= 8:
            raise ValueError(f"pixel_ratio must be from 0.25 to 8, not {pixel_ratio!r}")
        (width, height), display = _checked_size(size, smallest=0), self._runtime.display
        pixels = round(width * pixel_ratio), round(height * pixel_ratio)
        limits.check_picture(pixels, "the picture")
        display.size, display.pixel_ratio = pixels, pixel_ratio

    def screenshot(self) -> Image.Image:
        """The last frame."""
        return self._active().renderer.canvas.image()

    def close(self) -> None:
        if not self._is_closed:
            try:
                if self._context:
                    self._context.make_current()
                self._cleanup.close()
            finally:
                self._is_closed = True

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
        if self._is_closed:
            raise RuntimeError("this App is closed")
        if self._context:
            self._context.make_current()
        paths.set_game_folder(self._files.game_folder)
        self._runtime.levels.activate()
        return self._runtime

    def _level(self) -> Level:
        return self._active().current.level


def runtime_of(app: App) -> Runtime:
    """Return an App's parts, for the `gloam` command. Games do not see them as an attribute."""
    return app._runtime  # noqa: SLF001


def _not_negative(value: float, what: str) -> float:
    if not 0 <= value < math.inf:
        raise ValueError(f"{what} must be a number, 0 or more, not {value!r}")
    return float(value)


def _checked_size(size: tuple[int, int], smallest: int) -> tuple[int, int]:
    with contextlib.suppress(TypeError, ValueError):
        width, height = map(operator.index, size)
        if min(width, height) >= smallest:
            return width, height
    raise ValueError(f"size must be two whole numbers, each {smallest} or more, not {size!r}")
