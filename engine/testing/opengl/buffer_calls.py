"""Implements the calls for buffer objects."""

from functools import partial

import numpy as np

from engine.testing.opengl import memory
from engine.testing.opengl.enums import GL, Enums, matching, name_of
from engine.testing.opengl.memory import Bytes, Pointer
from engine.testing.opengl.state import Buffer, State
from engine.testing.records import MisuseError, require

BUFFER_TARGETS = Enums(
    "a target for buffers",
    """ARRAY_BUFFER ELEMENT_ARRAY_BUFFER COPY_READ_BUFFER COPY_WRITE_BUFFER PIXEL_PACK_BUFFER
    PIXEL_UNPACK_BUFFER TEXTURE_BUFFER TRANSFORM_FEEDBACK_BUFFER UNIFORM_BUFFER""",
)
_INDEXED_TARGETS = Enums("a target with indices", "UNIFORM_BUFFER TRANSFORM_FEEDBACK_BUFFER")
_USAGES = matching("a usage", "STREAM_", "STATIC_", "DYNAMIC_")
_ACCESSES = {GL.READ_ONLY: 1, GL.WRITE_ONLY: 2, GL.READ_WRITE: 3}  # as MAP_READ_BIT and its like
_ONLY_FOR_WRITING = (
    GL.MAP_INVALIDATE_RANGE_BIT | GL.MAP_INVALIDATE_BUFFER_BIT | GL.MAP_UNSYNCHRONIZED_BIT
)


def bound_buffer(state: State, target: int) -> Buffer:
    """Return the buffer that is bound to a target. Raises MisuseError if there is none."""
    is_index = target == GL.ELEMENT_ARRAY_BUFFER
    if not (buffer := state.bound_array().indices if is_index else state.buffers.get(target)):
        raise MisuseError(f"no buffer is bound to {name_of(BUFFER_TARGETS.check(target))}")
    return buffer


def contents(buffer: Buffer, offset: int, size: int) -> Bytes:
    """Return a part of a buffer, to read or to write."""
    require(not buffer.mapping, "the buffer is mapped")
    fits = min(offset, size) >= 0 and offset + size <= buffer.size
    require(fits, f"{size} bytes at {offset} are outside a buffer of {buffer.size}")
    if buffer.data is None:
        buffer.data = bytearray(buffer.size)
    buffer.largest_indices.clear()
    return np.frombuffer(buffer.data, np.uint8)[offset : offset + size]


def check_range_index(state: State, target: int, index: int) -> None:
    is_uniform = _INDEXED_TARGETS.check(target) == GL.UNIFORM_BUFFER
    limit = (
        GL.MAX_UNIFORM_BUFFER_BINDINGS if is_uniform else GL.MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS
    )
    require(0 <= index < state.values[limit], f"{name_of(target)} has no binding {index}")


def glBindBuffer(state: State, target: int, name: int) -> None:
    buffer = state.find("Buffer", name) if name else None
    if target != GL.ELEMENT_ARRAY_BUFFER:
        state.buffers[BUFFER_TARGETS.check(target)] = buffer
    elif buffer or state.vertex_array:
        state.bound_array().indices = buffer


def _bind_range(state: State, target: int, index: int, name: int, *extent: int) -> None:
    check_range_index(state, target, index)
    is_in_use = target == GL.TRANSFORM_FEEDBACK_BUFFER and state.capture_mode is not None
    require(not is_in_use, "transform feedback is active")
    glBindBuffer(state, target, name)
    state.ranges.pop((target, index), None)
    if name:
        state.ranges[target, index] = state.find("Buffer", name), extent[0], extent[1]


def glBindBufferBase(state: State, target: int, index: int, name: int) -> None:
    _bind_range(state, target, index, name, 0, 0)


def glBindBufferRange(state: State, target: int, index: int, name: int, *extent: int) -> None:
    offset, size = extent
    if name:
        step = (
            state.values[GL.UNIFORM_BUFFER_OFFSET_ALIGNMENT] if target == GL.UNIFORM_BUFFER else 4
        )
        require(offset >= 0 and not offset % step, f"the offset {offset} is no multiple of {step}")
        fits = 0 < size <= state.find("Buffer", name).size - offset
        require(fits, f"{size} bytes at {offset} are outside the buffer")
    _bind_range(state, target, index, name, offset, size)


def glBufferData(state: State, target: int, size: int, data: Pointer, usage: int) -> None:
    require(size >= 0, "a buffer's size cannot be negative")
    buffer = bound_buffer(state, target)
    if size < buffer.size:
        state.verified_arrays.clear()
    buffer.usage, buffer.size, buffer.mapping = _USAGES.check(usage), size, None
    is_kept = state.record and memory.offset_of(data)
    buffer.data = bytearray(memory.view(data, size).data) if is_kept else None
    buffer.largest_indices.clear()


def glBufferSubData(state: State, target: int, offset: int, size: int, data: Pointer) -> None:
    contents(bound_buffer(state, target), offset, size)[:] = memory.view(data, size)


def glGetBufferSubData(state: State, target: int, offset: int, size: int, data: Pointer) -> None:
    source = contents(bound_buffer(state, target), offset, size)
    memory.view(data, size)[:] = source


def glCopyBufferSubData(state: State, read_target: int, write_target: int, *rest: int) -> None:
    read_offset, write_offset, size = rest
    source, destination = bound_buffer(state, read_target), bound_buffer(state, write_target)
    overlaps = source is destination and abs(read_offset - write_offset) < size
    require(not overlaps, "a buffer cannot be copied over itself")
    contents(destination, write_offset, size)[:] = contents(source, read_offset, size)


def glMapBufferRange(state: State, target: int, offset: int, size: int, access: int) -> int:
    reads, writes = access & GL.MAP_READ_BIT, access & GL.MAP_WRITE_BIT
    is_valid = (
        0 < access < 2 * GL.MAP_UNSYNCHRONIZED_BIT
        and not (reads and access & _ONLY_FOR_WRITING)
        and (writes or (reads and not access & GL.MAP_FLUSH_EXPLICIT_BIT))
    )
    require(is_valid, f"{access:#x} is not a way to map a buffer")
    require(size, "there is nothing to map")
    buffer = bound_buffer(state, target)
    address = contents(buffer, offset, size).ctypes.data
    buffer.mapping = offset, size, access
    state.verified_arrays.clear()
    return address


def glMapBuffer(state: State, target: int, access: int) -> int:
    require(access in _ACCESSES, f"{name_of(access)} is not a way to map a buffer")
    return glMapBufferRange(state, target, 0, bound_buffer(state, target).size, _ACCESSES[access])


def glFlushMappedBufferRange(state: State, target: int, offset: int, size: int) -> None:
    _, length, access = bound_buffer(state, target).mapping or (0, 0, 0)
    require(access & GL.MAP_FLUSH_EXPLICIT_BIT, "the buffer is not mapped for explicit flushing")
    require(min(offset, size) >= 0 and offset + size <= length, "that is outside what is mapped")


def glUnmapBuffer(state: State, target: int) -> int:
    buffer = bound_buffer(state, target)
    require(buffer.mapping, "the buffer is not mapped")
    buffer.mapping = None
    return 1


def _get_parameter(kind: str, state: State, target: int, what: int, pointer: Pointer) -> None:
    buffer = bound_buffer(state, target)
    offset, length, access = buffer.mapping or (0, 0, 0)
    answers = {
        GL.BUFFER_SIZE: buffer.size,
        GL.BUFFER_USAGE: buffer.usage,
        GL.BUFFER_MAPPED: bool(buffer.mapping),
        GL.BUFFER_MAP_OFFSET: offset,
        GL.BUFFER_MAP_LENGTH: length,
        GL.BUFFER_ACCESS_FLAGS: access,
        GL.BUFFER_ACCESS: {1: GL.READ_ONLY, 2: GL.WRITE_ONLY}.get(access & 3, GL.READ_WRITE),
    }
    memory.answer(pointer, kind, answers, what)


glGetBufferParameteriv = partial(_get_parameter, "int")
glGetBufferParameteri64v = partial(_get_parameter, "int64")


def glGetBufferPointerv(state: State, target: int, what: int, pointer: Pointer) -> None:
    buffer, address = bound_buffer(state, target), 0
    if buffer.mapping and buffer.data:
        address = np.frombuffer(buffer.data, np.uint8).ctypes.data + buffer.mapping[0]
    memory.answer(pointer, "intptr", {GL.BUFFER_MAP_POINTER: address}, what)
