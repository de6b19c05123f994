"""Vertex data, and the draw calls that use it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.gpu import enums
from engine.gpu.device import Device


class Buffer:
    def __init__(self, device: Device, kind: int = enums.ARRAY_BUFFER) -> None:
        self._device, self._kind = device, kind
        self.name = device.create("Buffer")

    def bind(self) -> None:
        self._device.gl.glBindBuffer(self._kind, self.name)

    def fill(self, data: NDArray[Any], usage: int = enums.STREAM_DRAW) -> None:
        """Replace the contents. Draws that are under way keep the old ones."""
        packed = np.ascontiguousarray(data)
        self.bind()
        self._device.gl.glBufferData(self._kind, packed.nbytes, packed.ctypes.data, usage)


class Vertices:
    """Rows of floats, split into attributes of the given widths at locations 0, 1 and on."""

    def __init__(self, device: Device, widths: tuple[int, ...]) -> None:
        self._device, gl = device, device.gl
        self._array = device.create("VertexArray")
        self._buffer = Buffer(device)
        gl.glBindVertexArray(self._array)
        self._buffer.bind()
        for location, width in enumerate(widths):
            stride, offset = 4 * sum(widths), 4 * sum(widths[:location])
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, width, enums.FLOAT, False, stride, offset)

    def draw_lines(self, rows: Floats) -> None:
        self._buffer.fill(rows.astype(np.float32))
        self._draw(enums.LINES, len(rows))

    def draw_quad(self) -> None:
        """Four corners, which the shader works out from gl_VertexID."""
        self._draw(enums.TRIANGLE_STRIP, 4)

    def delete(self) -> None:
        self._device.delete("VertexArray", self._array)
        self._device.delete("Buffer", self._buffer.name)

    def _draw(self, mode: int, count: int) -> None:
        self._device.gl.glBindVertexArray(self._array)
        self._device.gl.glDrawArrays(mode, 0, count)
        self._device.draw_calls += 1


class InstancedMesh(Vertices):
    """Indexed triangles. The attribute after their own is each instance's slot."""

    def __init__(self, device: Device, attributes: list[Floats], triangles: Ints) -> None:
        super().__init__(device, tuple(attribute.shape[1] for attribute in attributes))
        self._buffer.fill(np.hstack(attributes, dtype=np.float32), enums.STATIC_DRAW)
        self._indices = Buffer(device, enums.ELEMENT_ARRAY_BUFFER)
        self._indices.fill(triangles, enums.STATIC_DRAW)
        self._triangles = len(triangles)
        self._slot_location = len(attributes)
        device.gl.glEnableVertexAttribArray(self._slot_location)
        device.gl.glVertexAttribDivisor(self._slot_location, 1)
        device.check(f"uploading a mesh of {len(triangles)} triangles")

    def draw(self, slots: Buffer, first: int, count: int) -> None:
        gl = self._device.gl
        gl.glBindVertexArray(self._array)
        slots.bind()
        # GL 3.3 cannot start a draw at an instance, so start the attribute there instead.
        gl.glVertexAttribIPointer(self._slot_location, 1, enums.UNSIGNED_INT, 4, 4 * first)
        gl.glDrawElementsInstanced(
            enums.TRIANGLES, 3 * self._triangles, enums.UNSIGNED_INT, None, count
        )
        self._device.draw_calls += 1
        self._device.triangles += self._triangles * count

    def delete(self) -> None:
        super().delete()
        self._device.delete("Buffer", self._indices.name)
