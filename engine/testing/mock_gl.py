"""Defines `MockGL`, a stand-in for an OpenGL 3.3 core context."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from engine.gpu import enums
from engine.gpu.device import plural
from engine.testing.image_calls import ImageCalls
from engine.testing.program_calls import ProgramCalls
from engine.testing.query_calls import QueryCalls
from engine.testing.records import (
    Attribute,
    Buffer,
    Draw,
    Framebuffer,
    Image,
    Query,
    Sampler,
    VertexArray,
    require,
)
from engine.testing.state import State

_GENERATED: dict[str, Callable[[], object]] = {
    "Buffer": Buffer,
    "Framebuffer": Framebuffer,
    "Query": Query,
    "Renderbuffer": Image,
    "Sampler": Sampler,
    "Texture": Image,
    "VertexArray": VertexArray,
}
_CAPABILITIES = {
    getattr(enums, name): name
    for name in (
        *("BLEND", "CULL_FACE", "DEPTH_CLAMP", "DEPTH_TEST"),
        *("POLYGON_OFFSET_FILL", "SAMPLE_ALPHA_TO_COVERAGE", "SCISSOR_TEST"),
    )
}
# Accepted and recorded, but nothing that the mock checks depends on them.
_ONLY_RECORDED = (
    "glBlendFunc",
    "glClearColor",
    "glColorMask",
    "glCullFace",
    "glDepthFunc",
    "glDepthMask",
    "glFlush",
    "glPointSize",
    "glPolygonOffset",
)


class MockGL(ImageCalls, ProgramCalls, QueryCalls):
    """A MockGL stands in for OpenGL, so that `App(gl=MockGL())` runs with no GPU or display.

    It keeps GL's state, and raises `MisuseError` where a strict driver would refuse. It compiles no
    shader and fills no pixel, and knows only the calls that Gloam makes.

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
        self.draws: list[Draw] = []
        """A `Draw` for each draw call since the last `forget`, in order."""
        self.calls: list[tuple[str, tuple[Any, ...]]] = []
        """The name and the arguments of each GL call since the last `forget`, in order."""
        self._record, self._state = record, State()
        self._strings = {
            enums.VENDOR: b"Gloam",
            enums.RENDERER: b"MockGL",
            enums.VERSION: b"%d.%d" % version,
        }
        self._limits = {  # apart from sizes and anisotropy, the least that GL 3.3 guarantees
            enums.MAJOR_VERSION: version[0],
            enums.MINOR_VERSION: version[1],
            enums.MAX_TEXTURE_SIZE: largest_texture,
            enums.MAX_RENDERBUFFER_SIZE: largest_texture,
            enums.MAX_SAMPLES: 4,
            enums.MAX_COLOR_TEXTURE_SAMPLES: 4,
            enums.NUM_EXTENSIONS: 1,
            enums.MAX_TEXTURE_MAX_ANISOTROPY: 16,
            enums.MAX_ARRAY_TEXTURE_LAYERS: 256,
            enums.MAX_TEXTURE_IMAGE_UNITS: 16,
        }
        for kind in _GENERATED:
            setattr(self, f"glGen{plural(kind)}", functools.partial(self._generate, kind))
            setattr(self, f"glDelete{plural(kind)}", functools.partial(self._delete, kind))
        for name in _ONLY_RECORDED:
            setattr(self, name, lambda *arguments: None)
        for name in dir(self):
            if record and name.startswith("gl"):
                setattr(self, name, functools.partial(self._recorded, name, getattr(self, name)))

    @property
    def live_objects(self) -> dict[str, int]:
        """How many GL objects exist, by kind, such as "Buffer". It is empty when all are freed."""
        return {kind: len(alive) for kind, alive in self._state.objects.items() if alive}

    def forget(self) -> None:
        """Empty `draws` and `calls`, so that they show only what follows."""
        self.draws.clear()
        self.calls.clear()

    def glGetString(self, name: int) -> bytes:
        return self._strings[name]

    def glGetStringi(self, name: int, index: int) -> bytes:
        return [b"GL_EXT_texture_filter_anisotropic"][index]

    def glGetIntegerv(self, name: int, value: Any) -> None:
        value[0] = self._limits[name]

    def glGetError(self) -> int:
        return 0  # every error has raised already

    def glEnable(self, capability: int) -> None:
        self._state.enabled.add(_capability(capability))

    def glDisable(self, capability: int) -> None:
        self._state.enabled.discard(_capability(capability))

    def glFrontFace(self, winding: int) -> None:
        self._state.clockwise = winding == enums.CW

    def glPolygonMode(self, faces: int, mode: int) -> None:
        require(faces == enums.FRONT_AND_BACK, "a core context has one polygon mode for both faces")

    def glViewport(self, left: int, bottom: int, width: int, height: int) -> None:
        require(min(width, height) >= 0, f"a viewport cannot be {width}x{height}")
        self._state.viewport = left, bottom, width, height

    def glScissor(self, left: int, bottom: int, width: int, height: int) -> None:
        require(min(width, height) >= 0, f"a scissor box cannot be {width}x{height}")

    def glBindBuffer(self, kind: int, name: int) -> None:
        buffer = self._state.find_or_none("Buffer", name)
        if kind == enums.ELEMENT_ARRAY_BUFFER:
            self._state.bound_array().indices = buffer
        else:
            self._state.array_buffer = buffer

    def glBufferData(self, kind: int, size: int, address: int | None, usage: int) -> None:
        buffer = self._buffer(kind)
        buffer.size = size
        buffer.data = ctypes.string_at(address, size) if self._record and address else b""

    def glBindVertexArray(self, name: int) -> None:
        self._state.vertex_array = self._state.find_or_none("VertexArray", name)

    def glEnableVertexAttribArray(self, location: int) -> None:
        self._attribute(location).enabled = True

    def glVertexAttribDivisor(self, location: int, divisor: int) -> None:
        self._attribute(location).divisor = divisor

    def glVertexAttribPointer(
        self, location: int, count: int, scalar: int, normalised: bool, stride: int, offset: int
    ) -> None:
        self._point(location, count, stride, offset)

    def glVertexAttribIPointer(
        self, location: int, count: int, scalar: int, stride: int, offset: int
    ) -> None:
        self._point(location, count, stride, offset)

    def glDrawArrays(self, mode: int, first: int, count: int) -> None:
        self._draw(first + count, count, 1)

    def glDrawElementsInstanced(
        self, mode: int, count: int, scalar: int, offset: int | None, instances: int
    ) -> None:
        indices = self._buffer(enums.ELEMENT_ARRAY_BUFFER)
        require((offset or 0) + 4 * count <= indices.size, "the draw reads past its index buffer")
        self._draw(0, count, instances)

    def _draw(self, known_to_be_read: int, vertices: int, instances: int) -> None:
        """Check and record a draw that reads at least `known_to_be_read` vertices."""
        require(min(vertices, instances) >= 0, "a draw cannot have a negative count")
        textures = self._state.check_draw(known_to_be_read, instances)
        if self._record:
            self.draws.append(self._state.describe_draw(textures, vertices, instances))

    def _buffer(self, kind: int) -> Buffer:
        is_index = kind == enums.ELEMENT_ARRAY_BUFFER
        buffer = self._state.bound_array().indices if is_index else self._state.array_buffer
        require(buffer, f"no {'index' if is_index else 'array'} buffer is bound")
        assert buffer is not None
        return buffer

    def _attribute(self, location: int) -> Attribute:
        require(0 <= location < 16, f"GL 3.3 guarantees 16 attributes, not one at {location}")
        return self._state.bound_array().attributes.setdefault(location, Attribute())

    def _point(self, location: int, count: int, stride: int, offset: int) -> None:
        require(1 <= count <= 4, f"an attribute has one to four parts, not {count}")
        part = self._attribute(location)
        part.buffer, part.offset = self._buffer(enums.ARRAY_BUFFER), offset
        part.width, part.stride = 4 * count, stride or 4 * count

    def _generate(self, kind: str, count: int, names: Any) -> None:
        for index in range(count):
            names[index] = self._state.add(kind, _GENERATED[kind]())

    def _delete(self, kind: str, count: int, names: Any) -> None:
        for index in range(count):
            self._state.remove(kind, names[index])

    def _recorded(self, name: str, function: Callable[..., object], *arguments: object) -> object:
        self.calls.append((name, arguments))
        return function(*arguments)


def _capability(capability: int) -> str:
    require(capability in _CAPABILITIES, f"MockGL does not know the capability {capability:#06x}")
    return _CAPABILITIES[capability]
