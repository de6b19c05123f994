"""Implements the calls that draw, and records each as a `Draw`."""

from typing import Any

import numpy as np

from engine.core.shader_layout import LOCATIONS
from engine.maths.arrays import Ints
from engine.testing.opengl import memory
from engine.testing.opengl.buffer_calls import bound_buffer
from engine.testing.opengl.draw_checks import check_draw
from engine.testing.opengl.enums import GL, Enums
from engine.testing.opengl.formats import SCALAR_BYTES
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.programs import Program
from engine.testing.opengl.state import Buffer, State
from engine.testing.records import Draw, MisuseError, require

_INDEX_TYPES = Enums("a type for indices", "UNSIGNED_BYTE UNSIGNED_SHORT UNSIGNED_INT")
_CAPTURED = Enums("a primitive that can be captured", "POINTS LINES TRIANGLES")
_ON_AT_FIRST = frozenset(("DITHER", "MULTISAMPLE"))


def _draw(
    state: State,
    mode: int,
    known_to_be_read: int,
    vertices: int,
    instances: int,
    merged: tuple[int, ...] = (),
) -> None:
    """Check and record a draw. `merged` has the entities of a merged mesh's parts."""
    if vertices < 0 or instances < 0:
        raise MisuseError("a draw cannot have a negative count")
    textures = check_draw(state, mode, known_to_be_read, instances)
    if not state.record:
        return
    program = state.current_program()
    used = {name: image for name, image in textures.items() if name not in program.unused}
    draw = Draw(
        state.draw_target,
        state.values[GL.VIEWPORT],
        program.label,
        program.features,
        _with_aliases(program, program.values),
        _with_aliases(program, used),
        vertices // (len(merged) or 1),
        len(merged) or instances,
        frozenset(state.enabled) - _ON_AT_FIRST,
        state.values[GL.FRONT_FACE] == GL.CW,
        state.labels.system,
        merged or _entities(state, instances),
    )
    state.draws.append(draw)


def _with_aliases(program: Program, named: dict[str, Any]) -> dict[str, Any]:
    aliases = program.aliases.items()
    return named | {alias: named[name] for alias, name in aliases if name in named}


def _entities(state: State, instances: int) -> tuple[int, ...]:
    """Return the entities in the slots that the engine's instance attribute lists."""
    slots = state.bound_array().attributes.get(LOCATIONS["slot"])
    if not (slots and slots.buffer and slots.is_integer and slots.divisor):
        return ()
    if not (state.labels.entities_in and state.current_program().label):
        return ()  # the program is not one of the engine's
    listed = np.frombuffer(slots.buffer.data or b"", np.uint32)[slots.offset // 4 :][:instances]
    return tuple(state.labels.entities_in(listed.astype(np.intp)).tolist())


def _largest_index(state: State, indices: Buffer, offset: int, count: int, each: int) -> int:
    """Return the largest index of a draw, or -1 if that is not known."""
    restarts = "PRIMITIVE_RESTART" in state.enabled
    restart = state.values[GL.PRIMITIVE_RESTART_INDEX] if restarts else -1
    if not (indices.data and count > 0):
        return -1
    if (key := (offset, count, each, restart)) not in indices.largest_indices:
        drawn = np.frombuffer(indices.data, f"u{each}", count, offset).astype(np.int64)
        indices.largest_indices[key] = int(drawn[drawn != restart].max(initial=-1))
    return indices.largest_indices[key]


def glDrawArrays(state: State, mode: int, first: int, count: int, instances: int = 1) -> None:
    if first < 0:
        raise MisuseError("the first vertex cannot be negative")
    _draw(state, mode, count and first + count, count, instances)


def glDrawElementsInstanced(
    state: State, mode: int, count: int, scalar: int, at: Pointer, instances: int, base: int = 0
) -> None:
    indices, offset = bound_buffer(state, GL.ELEMENT_ARRAY_BUFFER), memory.offset_of(at)
    each = SCALAR_BYTES[_INDEX_TYPES.check(scalar)]
    require(offset + each * count <= indices.size, "the draw reads past its index buffer")
    require(not indices.mapping, "the index buffer is mapped")
    largest = _largest_index(state, indices, offset, count, each) if state.record else -1
    _draw(state, mode, 0 if largest < 0 else largest + base + 1, count, instances)


def glDrawElements(
    state: State, mode: int, count: int, scalar: int, at: Pointer, base: int = 0
) -> None:
    if state.record and count > 0 and not base and (slots := _slots_by_vertex(state)):
        _draw_merged(
            state, mode, scalar, np.array([memory.offset_of(at)]), np.array([count]), slots
        )
    else:
        glDrawElementsInstanced(state, mode, count, scalar, at, 1, base)


def glDrawRangeElements(state: State, mode: int, lowest: int, highest: int, *rest: Any) -> None:
    require(lowest <= highest, "the range ends before it starts")
    glDrawElements(state, mode, *rest)


def glMultiDrawArrays(
    state: State, mode: int, firsts: Pointer, counts: Pointer, draws: int
) -> None:
    columns = (memory.read(pointer, "int", draws).tolist() for pointer in (firsts, counts))
    for first, count in zip(*columns, strict=True):
        glDrawArrays(state, mode, first, count)


def _slots_by_vertex(state: State) -> Buffer | None:
    """Return the buffer with each vertex's slot, if the engine is drawing a merged mesh."""
    slots = state.bound_array().attributes.get(LOCATIONS["slot"])
    is_engines = state.labels.entities_in and state.current_program().label
    return slots.buffer if is_engines and slots and slots.is_integer and not slots.divisor else None


def _draw_merged(
    state: State, mode: int, scalar: int, offsets: Ints, counts: Ints, slots: Buffer
) -> None:
    """Check the ranges of a merged mesh all at once, and record them as one draw."""
    indices = bound_buffer(state, GL.ELEMENT_ARRAY_BUFFER)
    each = SCALAR_BYTES[_INDEX_TYPES.check(scalar)]
    require(counts.min() >= 0, "a draw cannot have a negative count")
    require((offsets + each * counts).max() <= indices.size, "the draw reads past its index buffer")
    require(not indices.mapping, "the index buffer is mapped")
    if not (state.record and indices.data and slots.data and state.labels.entities_in):
        _draw(state, mode, 0, 0, 1)
        return
    ranges = zip(counts.tolist(), offsets.tolist(), strict=True)
    drawn = np.concatenate([np.frombuffer(indices.data, f"u{each}", *it) for it in ranges])
    owners = np.frombuffer(slots.data, np.uint32).take(drawn, mode="clip").astype(np.intp)
    entities = state.labels.entities_in(owners[np.diff(owners, prepend=-1) != 0])
    _draw(state, mode, int(drawn.max()) + 1, len(drawn), 1, tuple(entities.tolist()))


def glMultiDrawElements(state: State, mode: int, counts: Pointer, scalar: int, *rest: Any) -> None:
    offsets, draws, *pointer = rest
    if draws > 0 and not pointer and (slots := _slots_by_vertex(state)):
        ranges = memory.read(offsets, "intptr", draws), memory.read(counts, "int", draws)
        _draw_merged(state, mode, scalar, *ranges, slots)
        return
    bases = memory.read(pointer[0], "int", draws).tolist() if pointer else [0] * draws
    columns = memory.read(counts, "int", draws).tolist(), memory.read_pointers(offsets, draws)
    for count, offset, base in zip(*columns, bases, strict=True):
        glDrawElements(state, mode, count, scalar, offset, base)


glDrawArraysInstanced = glDrawArrays
glDrawElementsBaseVertex = glDrawElements
glDrawElementsInstancedBaseVertex = glDrawElementsInstanced
glDrawRangeElementsBaseVertex = glDrawRangeElements
glMultiDrawElementsBaseVertex = glMultiDrawElements


def glBeginTransformFeedback(state: State, mode: int) -> None:
    require(state.capture_mode is None, "transform feedback is active already")
    program = state.current_program()
    require(program.captures, "the program has no outputs to capture")
    is_separate = program.wanted_captures[1] == GL.SEPARATE_ATTRIBS
    for index in range(len(program.captures) if is_separate else 1):
        is_bound = (GL.TRANSFORM_FEEDBACK_BUFFER, index) in state.ranges
        require(is_bound, f"no buffer is bound to GL_TRANSFORM_FEEDBACK_BUFFER {index}")
    state.capture_mode = _CAPTURED.check(mode)


def glEndTransformFeedback(state: State) -> None:
    require(state.capture_mode is not None, "transform feedback is not active")
    state.capture_mode = None
