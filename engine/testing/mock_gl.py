"""Defines `MockGL`, a stand-in for an OpenGL 3.3 core context."""

from collections.abc import Callable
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
from engine.testing.opengl.registry import CONSTANTS, PARAMETERS
from engine.testing.opengl.state import State
from engine.testing.records import Draw, MisuseError

_MODULES = (
    *(buffer_calls, draw_calls, framebuffer_calls, get_calls, object_calls, query_calls),
    *(sampler_calls, setting_calls, shader_calls, texture_calls, uniform_calls, vertex_calls),
)
_ABSENT = object()
_FEW = 4  # arguments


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


def _method(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method that records a GL call, checks the types of its arguments, and makes it."""
    accepted: dict[object, list[tuple[int, memory.Converter]]] = {}  # by the arguments' types

    def call(self: _Core, *arguments: Any) -> Any:
        state = self._state
        if state.record:
            self.calls.append((name, arguments))
        types = (*map(type, arguments),)
        try:
            if (converters := accepted.get(types)) is None:
                converters = memory.converters(PARAMETERS[name], arguments)
                if memory.BY_REFERENCE not in types:  # that type does not say what it points at
                    accepted[types] = converters
            for index, convert in converters:
                arguments = (*arguments[:index], convert(arguments[index]), *arguments[index + 1 :])
            return function(state, *arguments)
        except MisuseError as error:
            raise MisuseError(f"{name}: {error}") from None

    is_few = 1 <= len(PARAMETERS[name]) <= _FEW and not any("*" in it for it in PARAMETERS[name])
    method = _with_few_numbers(name, function, call) if is_few else call
    method.__name__ = method.__qualname__ = name
    return method


def _with_few_numbers(
    name: str, function: Callable[..., Any], general: Callable[..., Any]
) -> Callable[..., Any]:
    """Return a method that skips the `general` one for plain numbers, if no record is kept.

    Most calls have a few numbers, and the general one's work would be most of their time.
    """
    count = len(PARAMETERS[name])
    types = [float if it in ("float", "double") else int for it in PARAMETERS[name]]
    type_a, type_b, type_c, type_d = types + [type(_ABSENT)] * (_FEW - count)

    def call(
        self: _Core, a: Any = _ABSENT, b: Any = _ABSENT, c: Any = _ABSENT, d: Any = _ABSENT, *e: Any
    ) -> Any:
        state = self._state
        is_plain = type(a) is type_a and type(b) is type_b and type(c) is type_c
        if not is_plain or type(d) is not type_d or e or state.record:
            return general(self, *[it for it in (a, b, c, d) if it is not _ABSENT], *e)
        try:
            if count == 1:
                return function(state, a)
            if count == 2:
                return function(state, a, b)
            return function(state, a, b, c) if count == 3 else function(state, a, b, c, d)
        except MisuseError as error:
            raise MisuseError(f"{name}: {error}") from None

    return call


def _fill_core() -> None:
    functions: dict[str, Any] = {}
    for module in _MODULES:
        functions |= vars(module) | vars(module).get("GENERATED", {})
    for name in PARAMETERS:
        setattr(_Core, name, _method(name, functions[name]))
    for name, value in CONSTANTS.items():
        setattr(_Core, f"GL_{name}", value)
    for name, kind in memory.TYPES.items():
        setattr(_Core, f"GL{name}", kind)


_fill_core()
