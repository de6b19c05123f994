"""Defines `App`, the object through which a game uses the engine.

Each method checks its arguments and leaves the work to another module. main_loop.py has the frame.
These docstrings are the API reference, and docs/reference/examples/ has an example for each.
"""

import contextlib
import math
import operator
import warnings
from collections.abc import Callable, Coroutine, Iterable
from pathlib import Path
from typing import Any, Literal, Never, Self, TypeVar

import esper
from numpy.typing import NDArray
from PIL import Image

from engine.app import casts, queries, script_notice
from engine.app.level_files import LevelFiles
from engine.app.level_switcher import LevelSwitcher
from engine.app.main_loop import MainLoop, systems_in_order
from engine.app.runtime import Runtime
from engine.app.window_loop import WindowLoop
from engine.components import Character, Record, Sound, Transform
from engine.components.settings import Settings
from engine.components.transform import transform_of
from engine.components.vector import Vector
from engine.core import limits, paths
from engine.core.display import Display
from engine.core.errors import GloamWarning, unknown
from engine.core.input import Input
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.core.stats import Stats
from engine.core.user_folder import UserFolder
from engine.gpu.device import GL, Device, labels_of
from engine.loaders.scene.registry import register
from engine.loaders.scene.writer import describe_omissions
from engine.physics.hit import Hit
from engine.platform import Context, MockContext, Window, open_offscreen
from engine.platform.speakers import open_speakers
from engine.render import capture
from engine.render.game_shaders import compile_effect
from engine.resources.mesh import Mesh
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import ShaderInstance
from engine.scripting import spawning
from engine.scripting.level import Level
from engine.scripting.post_effects import PostEffect
from engine.scripting.recording import Recording, deliver, frames_of, read_recording
from engine.scripting.tasks import Task
from engine.scripting.tween_tracks import Ease
from engine.world import engine_owned, journal, names
from engine.world.illumination import Illumination

_Component = TypeVar("_Component")
Point = Iterable[float]

_MISSPELT = {
    **dict.fromkeys(("pause", "is_paused"), "paused"),
    **dict.fromkeys(("timescale", "timeScale"), "time_scale"),
}


class App:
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
        controls, display = InputState(), Display(_checked_size(size, smallest=1))
        limits.check_image_size(display.size, "the picture")
        script_notice.note_app(has_window=not (headless or gl))
        window = None if headless or gl else Window(display.size, title, controls)
        self._is_closed = False
        self._context: Context | MockContext | None = None
        self._window_loop: WindowLoop | None = None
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
        """The entity of the HUD's control that the keys and a gamepad work, or None.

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

    # Files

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

    # Entities

    @property
    def camera(self) -> int:
        """The entity that the picture is seen from: the newest one with an active, plain `Camera`.

        A world with none gets a `FirstPerson` camera at (0, 1.7, 4), unless it is a split screen:
        see docs/cameras.md#the-main-camera.
        """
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
        """Create an entity from components, and return it. An entity is an `int`.

        A part is a component, or anything that a `MeshRef` takes: a primitive's name, a model's
        path or a `Mesh`. The entity also gets a `Transform`, unless it is only a `Sound` with no
        position. A mesh or a light also gets a `ShadowCaster`, unless `shadow` is False.

        `position` (metres), `rotation`, `scale` and `parent` set its Transform. `look_at` is a
        point in the world to face, in place of a rotation. `name` and `tags` add a `Name` and
        `Tags`.
        """
        self._active()
        place = {"position": position, "rotation": rotation, "scale": scale, "parent": parent}
        place["look_at"] = look_at
        for option in _unknown:
            raise TypeError(
                spawning.unknown_option_message(option, [*place, "name", "tags", "shadow"])
            )
        return spawning.spawn(parts, place, name, tags, shadow=shadow)

    def destroy(self, entity: int) -> None:
        """Delete an entity and its descendants. It is safe to repeat, and inside a query.

        Gloam's calls treat the entity as gone at once, but esper's queries list it until the next
        frame.
        """
        spawning.destroy(self._active().scene, entity)

    def get(self, entity: int, kind: type[_Component]) -> _Component:
        """Return the entity's component of this class.

        Raises LookupError if it has none, or if the entity has been destroyed.
        """
        self._active()
        if not isinstance(kind, type):
            raise TypeError(f"get needs a component's class, such as Transform, not {kind!r}")
        return queries.required_component(entity, kind)

    def has(self, entity: int, kind: type) -> bool:
        """Return whether the entity exists and has a component of this class."""
        self._active()
        return esper.entity_exists(entity) and journal.component_of(entity, kind) is not None

    def find(self, name: str, *, under: int | None = None) -> int:
        """Return the oldest entity with this `Name`, or raise LookupError if there is none.

        With `under`, only that entity's descendants are searched.
        """
        return self._active().directory.find(name, under)

    def tagged(self, tag: str) -> list[int]:
        """Return the entities that have this tag among their `Tags`, oldest first."""
        return self._active().directory.tagged(tag)

    def has_tag(self, entity: int, tag: str) -> bool:
        """Return whether the entity exists and has this tag among its `Tags`."""
        self._active()
        return names.has_tag(entity, tag)

    # Time

    @property
    def time(self) -> float:
        """The seconds of game time since this level began. It stands still during a pause."""
        return self._level().tasks.time

    @property
    def paused(self) -> bool:
        """Whether the game is paused. Assign it to pause or resume.

        During a pause `dt` is 0, sounds that were playing wait, the player cannot move and the
        mouse is free. `update` and key handlers still run.
        """
        return self._level().paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._level().paused = bool(paused)

    @property
    def time_scale(self) -> float:
        """The factor on each frame's `dt`: 1 at first, and 0.5 for half speed. It is 0 or more."""
        return self._level().time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        self._level().time_scale = _not_negative(scale, "time_scale")

    def start(self, coroutine: Coroutine[Any, Any, Any], entity: int | None = None) -> Task:
        """Run a coroutine up to its first wait, resume it in later frames, and return its `Task`.

        It may await `App.wait`, `App.wait_for`, a tween or another task, but nothing from asyncio.
        It is cancelled when the level ends, or when `entity` is destroyed.
        """
        if entity is not None and journal.as_entity(entity) is None:
            raise TypeError(f"a task ends with an entity, not {entity!r}")
        return self._level().tasks.start(coroutine, entity)

    async def wait(self, seconds: float = 0) -> None:
        """Wait for this many seconds of game time. Under a millisecond, wait for the next frame.

        A wait counts from when the one before it was due, so a loop of waits does not drift.
        """
        await self._level().tasks.sleep(_not_negative(seconds, "a wait"))

    async def wait_for(self, event: str, entity: int | None = None) -> Any:
        """Wait for an event. Return its value, a tuple if it has several, or None if it has none.

        With an `entity`, only an event whose first value is that entity counts.
        """
        return await self._level().events.next(event, entity)

    def tween(
        self, target: object, seconds: float, /, *, ease: str | Ease = "smooth", **goals: object
    ) -> Task:
        """Move fields smoothly to their goals over `seconds` of game time, and return the `Task`.

        `target` is a component or another object, or an entity, which means its `Transform`. Each
        other keyword names a field and its goal. `ease` is "smooth", "linear", "in", "out" or a
        function from the fraction of the time to the fraction of the way. A newer tween of a field
        takes it over.
        """
        entity = journal.as_entity(target)
        target = target if entity is None else self.get(entity, Transform)
        seconds = _not_negative(seconds, "a tween's length")
        return self._level().tweens.start(target, seconds, ease, goals, entity)

    # Events

    def on(
        self, event: str, handler: Callable[..., object], entity: int | None = None
    ) -> Callable[[], None]:
        """Call `handler` with the values of each such event. Returns a function that removes it.

        With an `entity`, only events whose first value is that entity count. The handler may be
        async, and lasts until the level ends. The engine emits "update" and "fixed_update" with
        `dt` in seconds, "touch", "separate" and "joint_broke" with two entities, and "impact" with
        two entities, a speed and a point. Any other name is the game's own.
        """
        return self._level().events.on(event, handler, entity)

    def emit(self, event: str, *values: object) -> None:
        """Call an event's handlers with these values now, and resume the tasks that wait for it."""
        self._level().events.emit(event, *values)

    # Sound, rays and other queries

    def play(self, file: paths.PathLike, at: int | Point | None = None, **fields: Any) -> int:
        """Play a sound file, and return its entity, which is destroyed when the sound ends.

        `at` is a point in the world, or an entity, whose position now is used. With none, the sound
        is not panned. Other keywords are the fields of `Sound`.
        """
        runtime = self._active()
        parts: list[Record] = [Sound(file, **fields)]
        if at is not None and not queries.hud_entity(at):  # a HUD widget's sound is not panned
            parts.append(Transform(queries.world_point(at, "a sound's place")))
        entity = engine_owned.add_engine_owned(esper.create_entity(), *parts)
        runtime.current.level.one_shot_sounds.add(entity)
        return entity

    def raycast(
        self,
        origin: Point,
        direction: Point,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the first `Collider` or `Character` along a ray as a `Hit`, or None.

        `origin` is a point in the world, `direction` may have any length but 0, and `reach` is in
        metres. The ray passes through meshes with no Collider, whatever it starts in, the entities
        and bodies in `ignore`, and triggers unless `triggers` is True. With `layers`, it meets only
        the colliders on those.
        """
        only = casts.only(ignore, triggers, layers)
        return casts.cast(self._active(), origin, direction, 0, reach, only)

    def sphere_cast(
        self,
        origin: Point,
        direction: Point,
        radius: float,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the first `Collider` or `Character` that a moving sphere meets, or None.

        The Hit's `distance` is how far the centre went. The sphere passes through what its centre
        starts in, and what it touches but moves away from. The options are those of `App.raycast`.
        """
        only = casts.only(ignore, triggers, layers)
        return casts.cast(self._active(), origin, direction, radius, reach, only)

    def find_path(
        self,
        start: Point | int,
        goal: Point | int,
        radius: float = 0.3,
        *,
        height: float = 1.8,
        step_height: float = 0.35,
        slope: float = 50,
        layer: str = "default",
        ignores: Iterable[str] = (),
    ) -> list[Vector] | None:
        """Return the points to walk through from `start` to `goal`, or None if there is no way.

        Each end is a point in the world or an entity, on the ground or a little above it. The path
        goes over the colliders that have no dynamic body, as they stand now, and its points lie on
        the ground. The other arguments describe the walker, as the fields of `Character` do. See
        docs/navigation.md.
        """
        walker = Character(height, radius, step_height, slope, layer=layer, ignores=ignores)
        return queries.find_path(self._active(), start, goal, walker)

    def overlapping(
        self,
        center: Point,
        radius: float,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> list[int]:
        """Return the entities whose `Collider` or `Character` a sphere overlaps, oldest first.

        The options are those of `App.raycast`.
        """
        only = casts.only(ignore, triggers, layers)
        return casts.overlapping(self._active(), center, radius, only)

    def looking_at(
        self,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the `Hit` of a ray through the middle of the picture, or None.

        The ray ignores the camera's own entity. The options are those of `App.raycast`.
        """
        camera = self.camera
        transform = transform_of(camera) or Transform()
        ray = transform.world_position, transform.forward
        return self.raycast(*ray, reach, ignore=[camera, *ignore], triggers=triggers, layers=layers)

    def pointing_at(
        self,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the `Hit` of a ray through the mouse pointer, or None.

        It uses the camera that drew under the pointer in the last frame, and ignores that camera's
        own entity. The options are those of `App.raycast`.
        """
        if (ray := queries.pointer_ray(self._active())) is None:
            return None
        start, direction, camera = ray
        return self.raycast(
            start, direction, reach, ignore=[camera, *ignore], triggers=triggers, layers=layers
        )

    def screen_position(
        self, place: int | Point, *, camera: int | None = None
    ) -> tuple[float, float] | None:
        """Return where the camera now sees a point or an entity, in points from the bottom left.

        That may be outside the window. It is None for what is behind the camera's near plane. For
        an entity of the HUD, it is the middle of its widget.

        `camera` is the entity of another camera to ask. If that has a `target`, the result is in
        the target's pixels.
        """
        return queries.screen_position(self._active(), place, camera)

    def light_at(self, place: int | Point) -> Illumination:
        """Return how brightly a point or an entity is lit, with shadows, as an `Illumination`.

        An entity's own meshes do not shade it. This casts rays on the CPU, so it works on the mock.
        """
        return queries.light_at(self._active(), place)

    def hud_under_mouse(self) -> int | None:
        """Return the entity of the topmost widget under the mouse, or None.

        It uses the HUD as it was last drawn.
        """
        runtime = self._active()
        return runtime.hud_layout.entity_at(runtime.controls.mouse_position)

    # Frames

    @property
    def systems(self) -> list[str]:
        """The names of the systems that run, in order. A game's own goes by its class's name."""
        schedule = self._active().schedule
        return [schedule.name_of(processor) for processor in journal.processors()]

    def add_system(
        self, processor: esper.Processor, *, before: str | None = None, after: str | None = None
    ) -> None:
        """Call `processor.process(dt)` in each frame, until the level ends.

        `before` or `after` is one of the names in `App.systems`. With neither, it runs after
        "scripts", or after "lit" if it is a `RenderPass`.
        """
        self._active().schedule.add(processor, before, after)

    def add_post_effect(self, shader: paths.PathLike, /, **params: Any) -> PostEffect:
        """Run a GLSL file's `vec3 effect(vec2 uv)` over the lit scene, until the level ends.

        Effects run in the order of adding, before tone mapping and under the HUD. `params` are the
        values of its uniforms. A mistake in either raises a `GloamError` with the file and line.
        See docs/passes.md#post-effects.
        """
        runtime = self._active()
        instance = ShaderInstance(ShaderFile.of(paths.from_caller(shader)), params)
        compile_effect(runtime.renderer, instance)
        effects = runtime.current.level.post_effects
        effects[effect := PostEffect(instance, effects)] = instance
        return effect

    def replace_system(
        self, name: str, processor: esper.Processor | None
    ) -> esper.Processor | None:
        """Run `processor` in the place of the system of this name, until the level ends.

        With None, the system is removed. It returns the one that was there, which can be put back.
        See docs/systems.md#replacing-a-system.
        """
        return self._active().replace_system(name, processor)

    def step(self, dt: float = 1 / 60, *, only: Iterable[str] | None = None) -> None:
        """Run one frame that lasts `dt` seconds: every system in order, or `only` those named.

        Call it from a test or from your own loop, never from inside a frame.
        """
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a number of seconds, 0 or more, not {dt!r}")
        if isinstance(only, str):
            raise TypeError(f"`only` is a list of names: write only=[{only!r}]")
        script_notice.note_frame()
        schedule, chosen = self._active().schedule, None if only is None else list(only)
        if self._level_switcher.next_level is None:  # a new level may bring the system
            for name in chosen or ():
                schedule.named(name)
        self._main_loop.step(dt, chosen)

    def settle(self) -> None:
        """Bring all that converges over frames, such as bounce light, to its end, and draw that.

        No game time passes, and no script runs. Call it before a `screenshot`, or after loading a
        level. On a software renderer it takes seconds.
        """
        script_notice.note_frame()
        self._active()
        self._main_loop.settle()

    def run(self) -> None:
        """Run frames in real time until the window is closed or `App.quit` is called.

        It needs a window. After a stall, `dt` is at most 0.25 s, and less if physics cannot keep
        up: see docs/physics.md#what-it-costs.
        """
        self._main_loop.run(self.step)

    def quit(self) -> None:
        """Make `App.run` return after this frame."""
        self._main_loop.quit()

    def record(self) -> Recording:
        """Start keeping the input and the `dt` of every frame, and return the `Recording`."""
        self._runtime.controls.start_log()
        self._main_loop.recording = recording = Recording()
        return recording

    def replay(self, recording: Recording | paths.PathLike) -> None:
        """Run each frame of a `Recording`, or of a file that one was saved to.

        From the same start they lead to the same state, if the game seeds its random numbers and
        does not read the clock. Physics may differ between machines.
        """
        if not isinstance(recording, Recording):
            recording = read_recording(paths.from_caller(recording))
        for dt, reports in list(frames_of(recording)):
            deliver(reports, self._runtime.controls)
            self.step(dt)

    def resize(self, size: tuple[int, int], pixel_ratio: float = 1) -> None:
        """Act as if the window were resized to `size` points. It is for an App with no window.

        `pixel_ratio` is the pixels in a point, from 0.25 to 8: it is 2 on a dense screen.
        """
        if self._window_loop:
            raise RuntimeError("resize() is for an App with no window: a window has its own size")
        if not 0.25 <= pixel_ratio <= 8:
            raise ValueError(f"pixel_ratio must be from 0.25 to 8, not {pixel_ratio!r}")
        (width, height), display = _checked_size(size, smallest=0), self._runtime.display
        pixels = round(width * pixel_ratio), round(height * pixel_ratio)
        limits.check_image_size(pixels, "the picture")
        display.size, display.pixel_ratio = pixels, pixel_ratio

    def screenshot(self) -> Image.Image:
        """Return the last frame as an RGB Pillow image. On the mock it is black.

        Raises RuntimeError if no frame has been drawn yet.
        """
        return self._active().renderer.canvas.image()

    def capture(self, kind: Literal["color", "depth", "normals", "entities"]) -> NDArray[Any]:
        """Return the last frame as a numpy array of the window's size, top row first.

        "color" is (height, width, 3) float32 light, before bloom and tone mapping. "depth" is
        (height, width) float32 metres along the view, or `inf` where nothing is. "normals" is
        (height, width, 3) unit vectors in the world, and "entities" is (height, width) integers;
        both are 0 where nothing is. The HUD is left out, and on the mock every pixel is empty. See
        docs/cameras.md#capturing-a-frame.

        Raises RuntimeError if no frame has been drawn yet.
        """
        runtime = self._active()
        if not isinstance(kind, str) or kind not in capture.KINDS:
            raise ValueError(unknown("kind of capture", str(kind), capture.KINDS))
        if (frame := runtime.frame_state.frame) is None:
            raise RuntimeError("there is no frame to capture: call step() before capture()")
        return capture.capture(kind, frame, runtime.renderer, runtime.schedule.passes)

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

    def _active(self) -> Runtime:
        """Make this App's GL context and esper world current, and return its parts."""
        if self._is_closed:
            raise RuntimeError("this App is closed")
        if self._context:
            self._context.make_current()
        if self._runtime.device.is_shared:
            self._runtime.device.note_other_calls()
        paths.set_game_folder(self._files.game_folder)
        self._runtime.level_worlds.activate()
        return self._runtime

    def _level(self) -> Level:
        return self._active().current.level


def runtime_of(app: App) -> Runtime:
    """Return an App's parts, for the `gloam` command. Games do not see them as an attribute."""
    return app._runtime  # noqa: SLF001


def open_in_editor(app: App, file: Path) -> None:
    """Load a file, or begin a scene if there is none, with the sandbox open and no time passed."""
    runtime = app._active()  # noqa: SLF001
    runtime.current.level.build(app._files.editor_loader(file))  # noqa: SLF001
    runtime.overlay.sandbox, runtime.overrides.speed = True, 0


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
