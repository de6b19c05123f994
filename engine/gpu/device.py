"""Wraps one OpenGL 3.3 core context: its objects and its fixed-function state."""

import contextlib
import ctypes
from collections.abc import Callable, Container, Iterator
from operator import attrgetter
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, Protocol

from engine.core.errors import GraphicsError, say
from engine.gpu import enums
from engine.gpu.default_state import restore_default_state
from engine.gpu.draw_labels import DrawLabels
from engine.gpu.driver import driver_of
from engine.gpu.state import WHOLE_RANGE, State, calls_between

if TYPE_CHECKING:
    from engine.gpu.bundles import BundleRecorder

# Anything with OpenGL's functions that takes ctypes arguments: `pyglet.gl`, or a MockGL.
GL = Any
Sides = Literal["front", "back", "both"]

_UPLOAD_UNIT = 47  # past those that programs sample, so an upload between draws disturbs none
_LOW_UNITS = 8  # which pyglet and other libraries use. The engine takes them last
# A polygon offset. It covers the snapping of vertices to 1/256 pixel, and the rounding of depths.
_ON_TOP = -1 / 128, -4
_ERROR_FLAGS = 8  # a driver may keep one for each kind of error
_UNCHECKED_GROWTH = 16 << 20  # bytes
_KNOWN_STATE = attrgetter(  # the first line has what draws change, and the second what they obey
    *("_state", "_depth_range", "_viewport", "_clips", "_faces", "_sides", "_program", "_array"),
    *("_is_disturbed", "skip_draw", "skip_any_draw", "is_in_games_pass", "bundle_recorder"),
)


class Bindable(Protocol):
    """Names a texture, and the sampler object that reads it or 0."""

    @property
    def kind(self) -> int: ...
    @property
    def name(self) -> int: ...
    @property
    def sampler(self) -> int: ...


_UNKNOWN: Bindable = SimpleNamespace(kind=0, name=-1, sampler=-1)  # what a unit holds


class Device:
    """Owns every GL object made through it, skips redundant state changes, and counts draws."""

    def __init__(self, gl: GL) -> None:
        self.gl = gl
        self.draw_calls = 0
        self.triangles = 0
        self._live: dict[tuple[str, int], int] = {}  # each object's bytes
        self._bytes = self._checked_bytes = 0
        self.is_shared = False  # whether the game has asked for `gl`, and may call it at any time
        self.is_in_games_pass = False  # which may call GL between its draws
        self.formats: Any = None  # `Framebuffer.formats` of the target that was last begun
        # While the program in use is not ready, each draw calls this with its layout instead.
        self.skip_draw: Callable[[Any], None] | None = None
        self.skip_any_draw: Callable[[Any], None] | None = None  # the same, for any of the engine's
        self.is_in_query = False
        self.bundle_recorder: BundleRecorder | None = None  # while it stands in for `gl`
        self.is_warming_up = False  # whether the draws are meant to show nothing
        self._is_disturbed = self._may_hold_others_error = False
        self._viewport: tuple[int, int, int, int] | None = None
        self._program = self._array = 0
        self._depth_range: tuple[float, float] = WHOLE_RANGE
        self._used_units: set[tuple[int, int]] = set()  # with the kind, since the last `unbind`
        self.bound_textures: list[Bindable] = [_UNKNOWN] * _UPLOAD_UNIT  # by unit
        self._unit = _UPLOAD_UNIT  # the active one, or -1 if that is not known
        self._units: dict[str, int] = {}  # by the name of a sampler uniform
        self.labels: DrawLabels = labels_of(gl) or DrawLabels()
        self._drop_cached_state()
        self.driver = driver_of(gl)

    def create(self, kind: str) -> int:
        """Create a GL object and return its name.

        `kind` is as GL spells it: "Buffer", "Texture", "Program" and so on.
        """
        self.take_back()
        if kind == "Program":
            name: int = self.gl.glCreateProgram()
        else:
            names = (ctypes.c_uint * 1)()
            getattr(self.gl, f"glGen{plural(kind)}")(1, names)
            name = names[0]
        self._live[kind, name] = 0
        return name

    def delete(self, kind: str, name: int) -> None:
        self._bytes -= self._live.pop((kind, name))
        if kind == "Texture":  # GL may give the name out again
            self.forget_textures()
        self._forget_bindings()
        if kind == "Program":
            self.gl.glDeleteProgram(name)
        else:
            getattr(self.gl, f"glDelete{plural(kind)}")(1, (ctypes.c_uint * 1)(name))

    def close(self) -> None:
        """Delete every object that is still alive."""
        self.gl.glUseProgram(0)
        self.labels.entities_in = None
        for kind, name in sorted(self._live):
            self.delete(kind, name)

    def note_other_calls(self) -> None:
        """Note that a game's code may have called GL. That costs nothing until `take_back`."""
        self._is_disturbed = self._may_hold_others_error = True
        self._drop_cached_state()
        self.forget_textures()

    def take_back(self) -> None:
        """Undo whatever state a game's code has set, if any may have."""
        if self._is_disturbed:
            self._is_disturbed = False
            restore_default_state(self.gl)
            self._depth_range = WHOLE_RANGE

    def unbind(self) -> None:
        """Unbind the engine's objects, so that a game's GL calls neither use nor change them."""
        gl = self.gl
        self.forget_state()
        self.forget_textures()
        for unit, kind in self._used_units:
            gl.glActiveTexture(enums.TEXTURE0 + unit)
            gl.glBindTexture(kind, 0)
            gl.glBindSampler(unit, 0)
        self._used_units.clear()
        gl.glActiveTexture(enums.TEXTURE0)
        gl.glUseProgram(0)
        gl.glBindVertexArray(0)
        gl.glBindBuffer(enums.ARRAY_BUFFER, 0)
        gl.glBindRenderbuffer(enums.RENDERBUFFER, 0)
        gl.glBindFramebuffer(enums.FRAMEBUFFER, 0)

    def forget_state(self) -> None:
        """Rely on no GL state that a library's drawing may change. Call this when one may have run.

        The textures of the high units stay known. After a game's own calls, use `note_other_calls`.
        """
        self.take_back()
        self._drop_cached_state()

    def _drop_cached_state(self) -> None:
        self._state: State | None = None
        self.bound_textures[:_LOW_UNITS] = [_UNKNOWN] * _LOW_UNITS
        if 0 <= self._unit < _UPLOAD_UNIT:
            self.bound_textures[self._unit] = _UNKNOWN
        self._unit = -1
        self._forget_bindings()
        self._clips: bool | None = None
        self._sides: Sides | None = None  # that are left when culling is on
        self._faces: tuple[Sides, bool, bool] | None = None  # as `set_faces` was last given

    def known_state(self) -> tuple[Any, ...]:
        """Return all that decides which calls a draw makes, but for its textures and buffers."""
        state: tuple[Any, ...] = _KNOWN_STATE(self)
        return state

    def assume_state(self, known: tuple[Any, ...], formats: Any) -> None:
        """Take note that draws have left GL as it was when `known_state` returned this."""
        self._state, self._depth_range, self._viewport, self._clips = known[:4]
        self._faces, self._sides, self._program, self._array = known[4:8]
        self.formats = formats

    def forget_textures(self) -> None:
        """Make the next draws bind their textures again."""
        self.bound_textures = [_UNKNOWN] * _UPLOAD_UNIT

    def _forget_bindings(self) -> None:
        """Make the next draw set its program, its vertex array and its viewport."""
        self._program = self._array = 0
        self.array_buffer = 0  # the one that is bound, if that is known
        self._viewport = None

    def use_program(self, name: int) -> None:
        self.skip_draw = None if self.is_in_games_pass else self.skip_any_draw
        if name != self._program or self.is_in_games_pass:
            self._program = name
            self.gl.glUseProgram(name)

    @property
    def program(self) -> int:
        """The name of the program that was last made current, or 0 if that is not known."""
        return self._program

    def is_using(self, program: int) -> bool:
        """Return whether this program is known to be the last one that was made current."""
        return program == self._program and not (self.is_in_games_pass or self.skip_draw)

    def bind_vertex_array(self, name: int) -> None:
        if name != self._array or self.is_in_games_pass:
            self._array = name
            self.gl.glBindVertexArray(name)

    def unit_for(self, sampler: str, taken: Container[int]) -> int:
        """Return a texture unit for a sampler uniform of this name, which is not among `taken`.

        A name gets the same unit in every program if it can, so its texture stays bound.
        """
        first = self._units.setdefault(sampler, len(self._units))
        units = ((-1 - first - step) % _UPLOAD_UNIT for step in range(_UPLOAD_UNIT))
        return next((unit for unit in units if unit not in taken), 0)

    def bind_texture(self, unit: int, texture: Bindable) -> None:
        """Bind a texture and its sampler. There is no need if it is in `bound_textures`."""
        old, self.bound_textures[unit] = self.bound_textures[unit], texture
        if old.name != texture.name:
            self._used_units.add((unit, texture.kind))
            if unit != self._unit or self.is_in_games_pass:
                self._unit = unit
                self.gl.glActiveTexture(enums.TEXTURE0 + unit)
            self.gl.glBindTexture(texture.kind, texture.name)
        if old.sampler != texture.sampler:
            self.gl.glBindSampler(unit, texture.sampler)

    def edit_texture(self, kind: int, name: int) -> None:
        """Bind a texture for glTexImage2D and its like, on a unit that no program samples."""
        self.take_back()
        self._unit = _UPLOAD_UNIT
        self.gl.glActiveTexture(enums.TEXTURE0 + _UPLOAD_UNIT)
        self.gl.glBindTexture(kind, name)

    def apply(self, state: State) -> None:
        """Set the fixed-function state, unless it is set already."""
        if state is self._state or state == self._state:
            return
        if self._is_disturbed:
            self.take_back()
        gl, old, self._state = self.gl, self._state, state
        for function, arguments in calls_between(old, state):
            getattr(gl, function)(*arguments)
        if state.depth_range != self._depth_range:
            self._depth_range = state.depth_range
            gl.glDepthRange(*state.depth_range)

    def set_on_top(self, on: bool) -> None:
        """Set whether draws cover a surface in their plane, unless the state has its own offset."""
        if (state := self._state) and state.polygon_offset is (None if on else _ON_TOP):
            self.apply(state._replace(polygon_offset=_ON_TOP if on else None))

    def set_viewport(self, area: tuple[int, int, int, int], *, clips: bool) -> None:
        """Set the viewport, and whether a scissor box keeps clears and wide points inside it."""
        if area != self._viewport or self.is_in_games_pass:
            self._viewport = area
            self.gl.glViewport(*area)
        self.set_scissor_test(clips)
        if clips:
            self.gl.glScissor(*area)

    def set_scissor_test(self, on: bool) -> None:
        if on != self._clips:
            self._clips = on
            self._switch(enums.SCISSOR_TEST, on)

    def set_faces(
        self, sides: Sides, *, mirrored: bool = False, alpha_coverage: bool = False
    ) -> None:
        """Set which sides of triangles are drawn, their winding, and alpha to coverage."""
        if (faces := (sides, mirrored, alpha_coverage)) == self._faces:
            return
        old, self._faces = self._faces, faces
        if not old or (sides == "both") != (old[0] == "both"):
            self._switch(enums.CULL_FACE, sides != "both")
        if sides not in ("both", self._sides):
            self._sides = sides
            self.gl.glCullFace(enums.BACK if sides == "front" else enums.FRONT)
        if not old or alpha_coverage != old[2]:
            self._switch(enums.SAMPLE_ALPHA_TO_COVERAGE, alpha_coverage)
        if not old or mirrored != old[1]:
            self.gl.glFrontFace(enums.CW if mirrored else enums.CCW)

    def _switch(self, capability: int, on: bool) -> None:
        (self.gl.glEnable if on else self.gl.glDisable)(capability)

    @contextlib.contextmanager
    def warming_up(self) -> Iterator[None]:
        """Return a context for draws that show nothing. They are not counted."""
        before = self.draw_calls, self.triangles, self.is_warming_up
        self.is_warming_up = True
        try:
            yield
        finally:
            self.draw_calls, self.triangles, self.is_warming_up = before

    def pipeline(self) -> tuple[Any, State, bool]:
        """Return the target's formats, the state, and whether alpha becomes coverage."""
        return self.formats, self._state or State(), bool(self._faces and self._faces[2])

    def flush(self) -> None:
        """Let the driver start on what it has been given, while more is prepared."""
        self.gl.glFlush()

    def count_allocation(self, kind: str, name: int, size: int, doing: str) -> None:
        """Note that an object now holds `size` bytes, and raise if memory ran out.

        Asking waits for the driver, so it is done only when the total has grown well past its
        highest so far. Replacing one text or mesh with another then never waits.
        """
        self._bytes += size - self._live[kind, name]
        self._live[kind, name] = size
        if self._bytes > self._checked_bytes + _UNCHECKED_GROWTH:
            self.check(doing)
            self._checked_bytes = self._bytes

    def check(self, doing: str) -> None:
        """Raise if GL has noted an error. This waits for the driver: keep it out of frames."""
        is_shared = self.is_shared or self._may_hold_others_error
        self._may_hold_others_error = False
        for _ in range(_ERROR_FLAGS):
            if not (error := self.gl.glGetError()):
                return
            if error == enums.OUT_OF_MEMORY:
                raise GraphicsError(
                    f'the GPU ran out of memory while {doing}: try a smaller size or quality="low"'
                )
            if not is_shared:
                raise GraphicsError(f"OpenGL reported error {error:#06x} at or before {doing}")
            say(f"OpenGL reported error {error:#06x}, probably for one of the game's own GL calls")


def labels_of(gl: GL) -> DrawLabels | None:
    """Return the labels that a MockGL puts on its draws, or None for any other GL."""
    labels = getattr(gl, "_draw_labels", None)
    return labels if isinstance(labels, DrawLabels) else None


def plural(kind: str) -> str:
    """Return a kind of object as GL's glGen and glDelete functions spell it."""
    return "Queries" if kind == "Query" else f"{kind}s"
