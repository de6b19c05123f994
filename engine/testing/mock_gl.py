"""Defines `MockGL`, a stand-in for an OpenGL 3.3 core context."""

from typing import TYPE_CHECKING, Any

from engine.testing.opengl import (
    buffer_calls,
    draw_calls,
    framebuffer_calls,
    get_calls,
    memory,
    object_calls,
    query_calls,
    sampler_calls,
    setting_calls,
    shader_calls,
    texture_calls,
    uniform_calls,
    vertex_calls,
)
from engine.testing.opengl.entry_points import entry_point
from engine.testing.opengl.registry import CONSTANTS, PARAMETERS
from engine.testing.opengl.state import State
from engine.testing.records import Draw

_MODULES = (
    *(buffer_calls, draw_calls, framebuffer_calls, get_calls, object_calls, query_calls),
    *(sampler_calls, setting_calls, shader_calls, texture_calls, uniform_calls, vertex_calls),
)


class _Core:
    """Has every function, constant and type of GL 3.3 core, named as in `pyglet.gl`."""

    calls: list[tuple[str, tuple[Any, ...]]]
    _state: State

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class MockGL(_Core):
    """A MockGL stands in for OpenGL, so that `App(gl=MockGL())` runs with no GPU or display.

    It has every function and constant of OpenGL 3.3 core and no others, named and called as in
    `pyglet.gl`. It keeps GL's state, and raises `MisuseError` where a strict driver would refuse.
    It reads what a shader declares, but compiles no function and fills no pixel.

    With `record=False`, `draws` and `calls` stay empty and no data is copied, which is quicker.
    `version` and `largest_texture` (texels a side) are what it reports as the driver's.
    """

    def __init__(
        self,
        record: bool = True,
        *,
        version: tuple[int, int] = (3, 3),
        largest_texture: int = 16384,
    ) -> None:
        self._state = State(record, version, largest_texture)
        self._draw_labels = self._state.labels  # Device finds them by this name
        self.draws: list[Draw] = self._state.draws
        """A `Draw` for each draw call since the last `forget`, in order."""
        self.calls: list[tuple[str, tuple[Any, ...]]] = []
        """The name and the arguments of each GL call since the last `forget`, in order."""

    @property
    def live_objects(self) -> dict[str, int]:
        """How many GL objects exist, by kind, such as "Buffer". It is empty when all are freed."""
        return {kind: len(alive) for kind, alive in self._state.objects.items() if alive}

    def forget(self) -> None:
        """Empty `draws` and `calls`, so that they show only what follows."""
        self.draws.clear()
        self.calls.clear()


def _fill_core() -> None:
    functions: dict[str, Any] = {}
    for module in _MODULES:
        functions |= vars(module) | vars(module).get("GENERATED", {})
    for name in PARAMETERS:
        setattr(_Core, name, entry_point(name, functions[name]))
    for name, value in CONSTANTS.items():
        setattr(_Core, f"GL_{name}", value)
    for name, kind in memory.TYPES.items():
        setattr(_Core, f"GL{name}", kind)


_fill_core()
