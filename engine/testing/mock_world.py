"""Defines `MockWorld` and `run_pass`, which test one system at a time, with no App."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NoReturn, Self, TypeVar

import esper

from engine.app import queries
from engine.app.main_loop import systems_in_order
from engine.app.runtime import Runtime
from engine.components.settings import Settings
from engine.core.display import Display
from engine.core.errors import unknown
from engine.core.input import Input
from engine.core.input_state import InputState
from engine.extract.frame import View
from engine.gpu.device import Device
from engine.platform import MockContext
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import TextureSlot
from engine.scripting import spawning
from engine.systems.input import begin_frame
from engine.testing.mock_gl import MockGL
from engine.testing.records import Draw
from engine.world import journal

_Component = TypeVar("_Component")
_POSE = ("position", "rotation", "scale", "parent", "look_at")
_open_worlds: list["MockWorld"] = []


class MockWorld:
    """A MockWorld is a fresh esper world with the state that systems take, and no App.

    No system runs until `MockWorld.run` or `run_pass` is given one. Use it in a `with`, or through
    pytest's `mock_world` fixture. `size` is the picture's, in pixels. See
    docs/testing.md#one-system-alone.
    """

    def __init__(
        self, size: tuple[int, int] = (640, 360), *, settings: Settings | None = None
    ) -> None:
        self._gl, controls = MockGL(), InputState()
        with contextlib.ExitStack() as cleanup:
            self._context = MockContext(self._gl)
            cleanup.callback(self._context.close)
            cleanup.callback((device := Device(self._gl)).close)
            device.is_shared = True
            self._runtime = runtime = Runtime(
                device, settings or Settings(), controls, Display(size), None, None, memory={}
            )
            self._input = Input(controls, runtime.mouse_capture)
            runtime.schedule.set_systems(systems_in_order(self, runtime))
            runtime.level_worlds.open()
            cleanup.callback(runtime.close)
            _open_worlds.append(self)
            cleanup.callback(_open_worlds.remove, self)
            self._cleanup = cleanup.pop_all()

    @property
    def gl(self) -> MockGL:
        """The `MockGL` that the systems draw with."""
        return self._gl

    @property
    def input(self) -> Input:
        """The keyboard, the mouse and gamepads, as in `App.input`."""
        return self._input

    @property
    def settings(self) -> Settings:
        """The `Settings` that the systems read."""
        return self._runtime.settings

    def spawn(
        self,
        *parts: object,
        name: str | None = None,
        tags: Iterable[str] = (),
        shadow: bool = True,
        **pose: Any,
    ) -> int:
        """Create an entity and return it. It takes what `App.spawn` takes."""
        self._activate()
        for option in pose.keys() - {*_POSE}:
            known = [*_POSE, "name", "tags", "shadow"]
            raise TypeError(spawning.unknown_option_message(option, known))
        return spawning.spawn(parts, dict.fromkeys(_POSE) | pose, name, tags, shadow=shadow)

    def get(self, entity: int, kind: type[_Component]) -> _Component:
        """Return the entity's component of this class, or raise LookupError."""
        self._activate()
        return queries.required_component(entity, kind)

    def system(self, name: str) -> esper.Processor:
        """Return the engine's system of this name, built on this world's state.

        The names are those of `App.systems`.
        """
        systems = self._runtime.schedule.systems
        if name not in systems:
            raise ValueError(unknown("system", name, systems))
        return systems[name]

    def run(self, system: esper.Processor | str, dt: float = 1 / 60) -> list[Draw]:
        """Run one system for a frame of `dt` seconds, and return its draws.

        It is a processor of your own, or the name of one of the engine's. One that draws is given
        the world as `MockWorld.view` finds it.
        """
        runtime, system = self._activate(), self._processor(system)
        runtime.clock.dt = dt
        if system is not self.system("input"):
            begin_frame(runtime.scene, runtime.controls, runtime.current.level, dt)
        if isinstance(system, RenderPass) or system.priority < self.system("visibility").priority:
            return self._draw(system, self.view(), dt)
        return self._run([system], system, dt)

    def view(self, camera: int | None = None) -> View:
        """Return what a pass is given to draw the world as it is now, from a camera's entity.

        By default that is the main camera. Every shadow map is due to be drawn.
        """
        runtime = self._activate()
        runtime.visibility.forget()
        for name in ("transforms", "visibility"):
            self.system(name).process(0)
        if (frame := runtime.frame_state.frame) is None:
            raise ValueError("a picture with no pixels has no view")
        for view in [frame.main] if camera is None else frame.views:
            if camera in (None, view.entity):
                return view
        raise LookupError(f"entity {camera} has no Camera that draws")

    def close(self) -> None:
        """Free the world and the engine's GL objects. It is safe to repeat."""
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _activate(self) -> Runtime:
        if self not in _open_worlds:
            raise RuntimeError("this MockWorld is closed")
        self._context.make_current()
        self._runtime.level_worlds.activate()
        return self._runtime

    def _processor(self, system: esper.Processor | str) -> esper.Processor:
        if not isinstance(system, esper.Processor | str):
            raise TypeError(f"a system is an instance of esper.Processor or a name, not {system!r}")
        return self.system(system) if isinstance(system, str) else system

    def _draw(self, system: esper.Processor, view: View, dt: float) -> list[Draw]:
        """Run a system for one view, between stand-ins for the passes before and after it."""
        frame_state, installed = self._activate().frame_state, journal.processors()
        assert frame_state.frame is not None
        frame_state.frame = replace(frame_state.frame, views=(view,), main=view)
        reads, writes = getattr(system, "reads", ()), getattr(system, "writes", ())
        inputs = [slot for slot in reads if not (slot.persistent and slot in writes)]
        systems = [_StandIn((), inputs), system]
        systems += [_StandIn(writes, ())] * isinstance(system, RenderPass)
        # A pass's persistent slots last for as long as it is installed.
        kept = installed if any(it is system for it in installed) else [*installed, system]
        journal.set_processors([*kept, systems[0]])
        try:
            return self._run(systems, system, dt)
        finally:
            journal.set_processors(kept)

    def _run(
        self, systems: list[esper.Processor], tested: esper.Processor, dt: float
    ) -> list[Draw]:
        schedule = self._runtime.schedule
        self._runtime.device.unbind()
        self._runtime.device.note_other_calls()
        self._gl.forget()
        schedule.run(systems, dt, _raise, held=False)
        return [draw for draw in self._gl.draws if draw.system == schedule.name_of(tested)]


def run_pass(render_pass: RenderPass | str, view: View) -> list[Draw]:
    """Run one pass for a view from `MockWorld.view`, and return its draws.

    It is a `RenderPass` of your own, or the name of one of the engine's. No other pass runs: each
    slot that it reads is a blank texture of the slot's size and format.
    """
    if not isinstance(view, View):
        raise TypeError(f"run_pass needs a View from MockWorld.view(), not {view!r}")
    for world in _open_worlds:
        frame = world._runtime.frame_state.frame  # noqa: SLF001
        # It may be a changed copy. Each `MockWorld.view` makes new `shadows`, but no new camera.
        if frame and any(it.shadows is view.shadows for it in frame.views):
            return world._draw(world._processor(render_pass), view, 0)  # noqa: SLF001
    raise ValueError("that view is out of date: use the last one of a MockWorld that is open")


class _StandIn(RenderPass):
    """Takes the place of the passes that would write another's inputs, or read its outputs."""

    needs_linear_light = False

    def __init__(self, reads: Sequence[TextureSlot], writes: Sequence[TextureSlot]) -> None:
        self.reads, self.writes = reads, writes

    def draw(self, view: View, gpu: PassContext) -> None:
        for slot in self.writes:
            gpu.begin(slot)


def _raise(error: Exception) -> NoReturn:
    raise error
