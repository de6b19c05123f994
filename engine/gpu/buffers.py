"""Vertex data, and the draw calls that use it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.shader_layout import LOCATIONS
from engine.gpu import enums
from engine.gpu.device import Device
from engine.maths.arrays import Floats, Ints

_SLOTS_LOCATION = LOCATIONS["slots"]
_MODES = {1: enums.POINTS, 3: enums.TRIANGLES}  # by corners
_PACK = 4  # the parts of one attribute
# A software rasteriser places vertices on one thread, and fills pixels on others after a flush.
_PACKS_AT_ONCE = 512


class Buffer:
    def __init__(self, device: Device, kind: int = enums.ARRAY_BUFFER) -> None:
        self._device, self._kind = device, kind
        self.name = device.create("Buffer")

    def bind(self) -> None:
        self._device.gl.glBindBuffer(self._kind, self.name)

    def fill(self, data: NDArray[Any], usage: int = enums.STREAM_DRAW) -> None:
        """Replace the contents without waiting: glBufferData leaves pending draws the old ones."""
        packed = np.ascontiguousarray(data)
        self.bind()
        self._device.gl.glBufferData(self._kind, packed.nbytes, packed.ctypes.data, usage)


class Vertices:
    """Rows of floats, split into attributes. `widths` is by location."""

    def __init__(self, device: Device, widths: dict[int, int]) -> None:
        self._device, gl = device, device.gl
        self._array = device.create("VertexArray")
        self._buffer = Buffer(device)
        gl.glBindVertexArray(self._array)
        self._buffer.bind()
        stride, offset = 4 * sum(widths.values()), 0
        for location, width in widths.items():
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, width, enums.FLOAT, False, stride, offset)
            offset += 4 * width

    def fill(self, rows: Floats) -> None:
        self._buffer.fill(rows.astype(np.float32))

    def draw_lines(self, rows: Floats) -> None:
        self.fill(rows)
        self._draw(enums.LINES, len(rows))

    def draw_triangles(self, first: int, count: int) -> None:
        """Of the rows that it was last filled with."""
        self._draw(enums.TRIANGLES, count, first)

    def draw_quad(self) -> None:
        """Four corners, which the shader works out from gl_VertexID."""
        self._draw(enums.TRIANGLE_STRIP, 4)

    def delete(self) -> None:
        self._device.delete("VertexArray", self._array)
        self._device.delete("Buffer", self._buffer.name)

    def _draw(self, mode: int, count: int, first: int = 0) -> None:
        self._device.gl.glBindVertexArray(self._array)
        self._device.gl.glDrawArrays(mode, first, count)
        self._device.draw_calls += 1


class InstancedMesh(Vertices):
    """Indexed triangles or points, with some of the attributes of shaders/vertex.glsl.

    A `packed` one holds four copies of itself, so that one instance draws four slots.
    """

    def __init__(
        self, device: Device, attributes: dict[str, Floats], elements: Ints, *, packed: bool = False
    ) -> None:
        widths = {LOCATIONS[name]: values.shape[1] for name, values in attributes.items()}
        super().__init__(device, {LOCATIONS["copy"]: 1} | widths)
        rows = np.hstack(list(attributes.values()), dtype=np.float32)
        copies = np.arange(_PACK if packed else 1, dtype=np.uint32)
        columns = copies.repeat(len(rows))[:, None], np.tile(rows, (len(copies), 1))
        self._buffer.fill(np.hstack(columns, dtype=np.float32), enums.STATIC_DRAW)
        self._indices = Buffer(device, enums.ELEMENT_ARRAY_BUFFER)
        self._indices.fill(elements + len(rows) * copies[:, None, None], enums.STATIC_DRAW)
        self._mode, self._corners = _MODES[elements.shape[1]], elements.size
        self._triangles = len(elements) if self._mode == enums.TRIANGLES else 0
        self._packs = Buffer(device) if packed else None
        device.gl.glEnableVertexAttribArray(_SLOTS_LOCATION)
        device.gl.glVertexAttribDivisor(_SLOTS_LOCATION, 1)
        size = len(copies) * (rows.nbytes + elements.nbytes)
        doing = f"uploading a mesh of {len(rows)} vertices"
        device.count_allocation("Buffer", self._buffer.name, size, doing)

    def draw(self, slots: Buffer, first: int, count: int) -> None:
        # GL 3.3 cannot start a draw at an instance, so start the attribute there instead.
        self._draw_instances(slots, 4 * first, 1, count)
        self._device.triangles += self._triangles * count

    def draw_packed(self, slots: Ints) -> None:
        """The last slot is drawn again to fill its pack, which leaves the same picture."""
        assert self._packs is not None
        padded = np.append(slots, slots[-1:].repeat(-len(slots) % _PACK))
        self._packs.fill(padded)
        packs = len(padded) // _PACK
        for first in range(0, packs, _PACKS_AT_ONCE):
            if first:
                self._device.flush()
            count = min(packs - first, _PACKS_AT_ONCE)
            self._draw_instances(self._packs, 4 * _PACK * first, _PACK, count)
        self._device.triangles += self._triangles * len(slots)

    def delete(self) -> None:
        super().delete()
        for buffer in filter(None, (self._indices, self._packs)):
            self._device.delete("Buffer", buffer.name)

    def _draw_instances(self, slots: Buffer, offset: int, copies: int, count: int) -> None:
        gl, indices = self._device.gl, self._corners * copies
        gl.glBindVertexArray(self._array)
        slots.bind()
        gl.glVertexAttribIPointer(_SLOTS_LOCATION, copies, enums.UNSIGNED_INT, 0, offset)
        gl.glDrawElementsInstanced(self._mode, indices, enums.UNSIGNED_INT, None, count)
        self._device.draw_calls += 1
