"""Wraps vertex buffers, and makes the draw calls that use them."""

import ctypes
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.shader_layout import LOCATIONS
from engine.gpu import enums
from engine.gpu.device import Device
from engine.maths.arrays import Floats, Ints

_SLOT_LOCATION = LOCATIONS["slot"]
_SMALL_BYTES = 65_536
_WORTH_JOINING = 64  # ranges in one call
_MOST_LEFT = 0.75  # of those ranges, after joining, for that to be worth its time
_MODES = {1: enums.POINTS, 3: enums.TRIANGLES}  # by the number of indices in an element


class Layout(NamedTuple):
    """Describes a vertex array, which some drivers compile into the program that reads it."""

    widths: tuple[tuple[int, int], ...]  # each attribute's location and number of floats
    slot_divisor: int | None = None  # 1 for a slot in each instance, 0 in each vertex, or None
    is_points: bool = False


class Ranges(NamedTuple):
    """Holds a choice of a `MultiMesh`'s parts, as the arguments of the call that draws them."""

    counts: Any  # of indices: a pointer, or a number if there is one range
    offsets: Any
    ranges: int
    triangles: int


def source_of(data: NDArray[Any]) -> bytes | int:
    """Return what GL can read a contiguous array from, for as long as the array lives."""
    # Copying a small array is quicker than asking for its address.
    return data.tobytes() if data.nbytes < _SMALL_BYTES else data.ctypes.data


class Buffer:
    """Wraps one GL buffer object. `kind` is its binding point, such as ARRAY_BUFFER."""

    def __init__(self, device: Device, kind: int = enums.ARRAY_BUFFER) -> None:
        self._device, self._kind = device, kind
        self.name = device.create("Buffer")

    def bind(self) -> None:
        self._device.gl.glBindBuffer(self._kind, self.name)
        if self._kind == enums.ARRAY_BUFFER:
            self._device.array_buffer = self.name

    def fill(self, data: NDArray[Any], usage: int = enums.STREAM_DRAW) -> None:
        """Replace the contents without waiting: glBufferData leaves pending draws the old ones."""
        data = np.ascontiguousarray(data)
        self.bind()
        self._device.gl.glBufferData(self._kind, data.nbytes, source_of(data), usage)


class SlotBuffer(Buffer):
    """Holds some arrays of slots, one after another. Instanced draws read the chosen one.

    An array must not change while it is held, since it is not uploaded again.
    """

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.start = 0  # of the chosen array
        self._starts: dict[int, int] = {}  # by the array's id
        self._arrays: list[Ints] = []  # held, so that no other takes the same id

    def hold(self, arrays: Iterable[Ints]) -> None:
        """Upload these arrays in place of the last ones, unless it has them all."""
        by_id = {id(it): it for it in arrays}
        if not by_id.keys() <= self._starts.keys():
            self._arrays = held = list(by_id.values())
            starts = itertools.accumulate(map(len, held), initial=0)
            self._starts = dict(zip(by_id, starts, strict=False))
            self.fill(np.concatenate(held) if len(held) > 1 else held[0])

    def choose(self, slots: Ints) -> None:
        """Have the next draws read this array. It is uploaded alone if it is not held."""
        if self._device.bundle_recorder:
            self._device.bundle_recorder.call(self.choose, slots)
        elif id(slots) not in self._starts:
            self.hold([slots])
        self.start = self._starts[id(slots)]


class Vertices:
    """Wraps a vertex array and its buffer of interleaved floats.

    `widths` maps each attribute's location to its number of floats, in the order of a row.
    """

    def __init__(self, device: Device, widths: dict[int, int]) -> None:
        self._device, gl = device, device.gl
        self.array = device.create("VertexArray")
        self._buffer, self._layout = Buffer(device), Layout(tuple(widths.items()))
        device.bind_vertex_array(self.array)
        self._buffer.bind()
        stride, offset = 4 * sum(widths.values()), 0
        for location, width in widths.items():
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, width, enums.FLOAT, False, stride, offset)
            offset += 4 * width

    def fill(self, rows: Floats) -> None:
        self._buffer.fill(rows.astype(np.float32))

    def enable_slots(self, divisor: int) -> None:
        """Give the bound array an attribute for the slot: one for each instance, or each vertex."""
        self._device.gl.glEnableVertexAttribArray(_SLOT_LOCATION)
        self._device.gl.glVertexAttribDivisor(_SLOT_LOCATION, divisor)
        self._layout = self._layout._replace(slot_divisor=divisor)

    def point_slots(self) -> None:
        """Make the bound array read its slots from the bound buffer."""
        self._device.gl.glVertexAttribIPointer(_SLOT_LOCATION, 1, enums.UNSIGNED_INT, 0, 0)

    def draw_lines(self, rows: Floats) -> None:
        """Upload `rows`, and draw a line between each pair of them."""
        self.fill(rows)
        self._draw(enums.LINES, len(rows))

    def draw_triangles(self, first: int, count: int) -> None:
        """Draw triangles from `count` of the rows that `fill` uploaded, starting at `first`."""
        self._draw(enums.TRIANGLES, count, first)

    def draw_quad(self) -> None:
        """Draw four vertices as a strip. The shader works out the corners from gl_VertexID."""
        self._draw(enums.TRIANGLE_STRIP, 4)

    def delete(self) -> None:
        self._device.delete("VertexArray", self.array)
        self._device.delete("Buffer", self._buffer.name)

    def _draw(self, mode: int, count: int, first: int = 0) -> None:
        if self._device.skip_draw:
            self._device.skip_draw(self._layout)
            return
        self._device.bind_vertex_array(self.array)
        self._device.gl.glDrawArrays(mode, first, count)
        self._device.draw_calls += 1


class _IndexedVertices(Vertices):
    """Holds indexed triangles or points, with some of the attributes of shaders/vertex.glsl.

    `attributes` has an array of shape (vertices, width) for each name in `LOCATIONS` that the mesh
    has. `elements` has shape (triangles, 3) or (points, 1).
    """

    def __init__(self, device: Device, attributes: dict[str, Floats], elements: Ints) -> None:
        widths = {LOCATIONS[name]: values.shape[1] for name, values in attributes.items()}
        super().__init__(device, widths)
        rows = np.hstack(list(attributes.values()), dtype=np.float32)
        self._buffer.fill(rows, enums.STATIC_DRAW)
        self._indices = Buffer(device, enums.ELEMENT_ARRAY_BUFFER)
        self._indices.fill(elements.astype(np.uint32, copy=False), enums.STATIC_DRAW)
        doing = f"uploading a mesh of {len(rows)} vertices"
        device.count_allocation("Buffer", self._buffer.name, rows.nbytes + elements.nbytes, doing)

    def delete(self) -> None:
        super().delete()
        self._device.delete("Buffer", self._indices.name)


class InstancedMesh(_IndexedVertices):
    """Holds one mesh, which is drawn once for each of a list of slots."""

    def __init__(self, device: Device, attributes: dict[str, Floats], elements: Ints) -> None:
        super().__init__(device, attributes, elements)
        self._mode, self._index_count = _MODES[elements.shape[1]], elements.size
        self._triangles = len(elements) if self._mode == enums.TRIANGLES else 0
        self._layout = self._layout._replace(is_points=self._mode == enums.POINTS)
        self.enable_slots(1)
        self._source: tuple[Buffer, int] | None = None  # where it reads the slots

    def draw(self, slots: SlotBuffer, first: int, count: int) -> None:
        """Draw one instance for each of `count` of the chosen slots, starting at entry `first`."""
        device, gl = self._device, self._device.gl
        if device.skip_draw:
            device.skip_draw(self._layout)
            return
        device.bind_vertex_array(self.array)
        if device.bundle_recorder:
            device.bundle_recorder.call(self._read_slots_from, slots, first)
        else:
            self._read_slots_from(slots, first)
        gl.glDrawElementsInstanced(self._mode, self._index_count, enums.UNSIGNED_INT, None, count)
        device.draw_calls += 1
        device.triangles += self._triangles * count

    def _read_slots_from(self, slots: SlotBuffer, first: int) -> None:
        device, first = self._device, first + slots.start
        if (source := (slots, first)) != self._source or device.is_in_games_pass:
            self._source = source
            if slots.name != device.array_buffer or device.is_in_games_pass:
                slots.bind()
            # GL 3.3 cannot start a draw at an instance, so start the attribute there instead.
            device.gl.glVertexAttribIPointer(_SLOT_LOCATION, 1, enums.UNSIGNED_INT, 0, 4 * first)


class MultiMesh(_IndexedVertices):
    """Holds many meshes of triangles, one after another. One call draws any choice of them.

    `slots` has each vertex's slot, and `triangle_counts` has the size of each part.
    """

    def __init__(
        self,
        device: Device,
        attributes: dict[str, Floats],
        triangles: Ints,
        slots: Ints,
        triangle_counts: Ints,
    ) -> None:
        super().__init__(device, attributes, triangles)
        self._slots = Buffer(device)
        self._slots.fill(slots.astype(np.uint32, copy=False), enums.STATIC_DRAW)
        self.enable_slots(0)
        self.point_slots()
        self._counts = 3 * triangle_counts.astype(np.int32)  # of indices
        self._offsets = 4 * (self._counts.cumsum(dtype=np.intp) - self._counts)  # in bytes

    def ranges_of(self, parts: Ints) -> Ranges:
        """Return the ranges of the parts with these indices. Among many, neighbours become one."""
        if len(parts) == 1:
            count = self._counts.item(part := parts.item())
            return Ranges(count, self._offsets.item(part), 1, count // 3)
        offsets, counts = self._offsets.take(parts), self._counts.take(parts)
        if len(parts) >= _WORTH_JOINING:
            gaps = (parts[1:] - parts[:-1] != 1).nonzero()[0]
            if len(gaps) < _MOST_LEFT * len(parts):
                firsts = np.concatenate([[0], gaps + 1])
                offsets, counts = offsets.take(firsts), np.add.reduceat(counts, firsts, 0, np.int32)
        if len(counts) == 1:
            return Ranges(counts.item(), offsets.item(), 1, counts.item() // 3)
        sizes, starts = ctypes.c_int.from_buffer(counts.data), ctypes.c_void_p.from_buffer(offsets)
        triangles = int(np.add.reduce(counts)) // 3
        return Ranges(ctypes.pointer(sizes), ctypes.pointer(starts), len(counts), triangles)

    def draw(self, chosen: Ranges) -> None:
        """Draw some of the parts."""
        if self._device.skip_draw:
            self._device.skip_draw(self._layout)
            return
        self._device.bind_vertex_array(self.array)
        gl, (counts, offsets, ranges, triangles) = self._device.gl, chosen
        if ranges == 1:
            gl.glDrawElements(enums.TRIANGLES, counts, enums.UNSIGNED_INT, offsets)
        else:
            gl.glMultiDrawElements(enums.TRIANGLES, counts, enums.UNSIGNED_INT, offsets, ranges)
        self._device.draw_calls += 1
        self._device.triangles += triangles

    def delete(self) -> None:
        super().delete()
        self._device.delete("Buffer", self._slots.name)
