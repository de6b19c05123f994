"""Implements the calls that set and report uniforms and uniform blocks."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.testing.opengl import memory
from engine.testing.opengl.buffer_calls import check_range_index
from engine.testing.opengl.enums import GL, name_of
from engine.testing.opengl.glsl_types import TYPES, Type
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.programs import SCALARS, Active, Block, Program, stored
from engine.testing.opengl.registry import PARAMETERS
from engine.testing.opengl.shader_calls import find_program, linked_program, location_in, report
from engine.testing.opengl.state import State
from engine.testing.opengl.texture_calls import check_unit
from engine.testing.records import MisuseError, require

_INT = TYPES["int"]


def _located(program: Program, location: int) -> tuple[Active, int]:
    if not 0 <= location < len(program.locations):
        raise MisuseError(f"the program has no uniform at {location}")
    return program.locations[location]


def _elements(program: Program, uniform: Active) -> NDArray[Any]:
    """Return a copy of a uniform's value, as an array of its elements."""
    scalar = SCALARS["int" if uniform.type.target else uniform.type.scalar]
    elements = np.zeros((uniform.length or 1, *uniform.type.shape), scalar)
    elements[:] = program.values.get(uniform.name, 0)
    return elements


def _settable(given: Type, state: State, location: int, count: int) -> tuple[Active, int] | None:
    """Return the uniform that a call sets, and its first element, if the value is to be kept."""
    program = state.program or state.current_program()
    is_plain = count == 1 and program.plain_types.get(location) is given
    if location == -1 or (is_plain and not state.record):
        return None
    uniform, first = _located(program, location)
    kind = uniform.type
    if kind is not given:
        suits = given is _INT if kind.target else (kind.scalar, kind.shape) == ("bool", given.shape)
        if not suits:
            article = "an" if given.name[0] == "i" else "a"
            raise MisuseError(
                f"{uniform.name} is not {article} {given.name}: its type is {kind.name}"
            )
    if count < 0 or (count > 1 and count > uniform.length - first):
        raise MisuseError(f"{uniform.name} has no room for {count} values")
    return (uniform, first) if state.record or kind.target else None


def _store(state: State, uniform: Active, first: int, values: NDArray[Any]) -> None:
    program = state.current_program()
    for unit in values.tolist() if uniform.type.target else ():
        check_unit(unit)
        state.verified.clear()
    elements = _elements(program, uniform)
    elements[first : first + len(values)] = values != 0 if uniform.type.scalar == "bool" else values
    program.values[uniform.name] = stored(uniform, elements)


def _sets_numbers(given: Type) -> Callable[..., None]:
    def set_numbers(state: State, location: int, *values: float) -> None:
        program = state.program
        if program and program.plain_types.get(location) is given and not state.record:
            return  # the usual case, which needs no other check
        if place := _settable(given, state, location, 1):
            _store(state, *place, np.reshape(values, (1, *given.shape)))

    return set_numbers


def _set_vectors(given: Type, state: State, location: int, count: int, at: Pointer) -> None:
    if place := _settable(given, state, location, count):
        values = memory.read(at, given.scalar, count * given.rows)
        _store(state, *place, values.reshape(count, *given.shape))


def _set_matrices(given: Type, state: State, location: int, count: int, *rest: Any) -> None:
    by_rows, at = rest
    if place := _settable(given, state, location, count):
        values = memory.read(at, "float", count * given.rows * given.columns)
        by_columns = values.reshape(count, given.columns, given.rows).swapaxes(1, 2)
        _store(state, *place, values.reshape(count, *given.shape) if by_rows else by_columns)


def _setter(name: str) -> Callable[..., None] | None:
    if matrix := re.fullmatch(r"glUniformMatrix(.+)fv", name):
        return partial(_set_matrices, TYPES[f"mat{matrix[1]}"])
    if not (parts := re.fullmatch(r"glUniform(\d)(f|i|ui)(v?)", name)):
        return None
    scalar, letter = {"f": ("float", ""), "i": ("int", "i"), "ui": ("uint", "u")}[parts[2]]
    given = TYPES[scalar if parts[1] == "1" else f"{letter}vec{parts[1]}"]
    return partial(_set_vectors, given) if parts[3] else _sets_numbers(given)


GENERATED = {name: setter for name in PARAMETERS if (setter := _setter(name))}


def _get(kind: str, state: State, name: int, location: int, pointer: Pointer) -> None:
    program = linked_program(state, name)
    uniform, element = _located(program, location)
    memory.write(pointer, kind, _elements(program, uniform)[element].T)


glGetUniformfv, glGetUniformiv = partial(_get, "float"), partial(_get, "int")
glGetUniformuiv = partial(_get, "uint")


def glGetUniformLocation(state: State, program: int, name: Pointer) -> int:
    return location_in(linked_program(state, program).uniforms, name)


def glGetActiveUniform(state: State, program: int, *rest: Any) -> None:
    report(find_program(state, program).uniforms, *rest)


def _uniform(state: State, program: int, index: int) -> Active:
    uniforms = find_program(state, program).uniforms
    require(0 <= index < len(uniforms), f"the program has no uniform at index {index}")
    return uniforms[index]


def glGetActiveUniformName(state: State, program: int, index: int, *text: Any) -> None:
    memory.write_text(_uniform(state, program, index).reported_name, *text)


def glGetUniformIndices(
    state: State, program: int, count: int, names: Pointer, at: Pointer
) -> None:
    uniforms = enumerate(find_program(state, program).uniforms)
    indices = {name: index for index, it in uniforms for name in (it.name, it.reported_name)}
    wanted = map(memory.read_text, memory.read_pointers(names, count))
    memory.write(at, "uint", [indices.get(name, GL.INVALID_INDEX) for name in wanted])


def glGetActiveUniformsiv(state: State, program: int, count: int, *rest: Any) -> None:
    indices, what, pointer = rest
    questions: dict[int, Callable[[Active], int]] = {
        GL.UNIFORM_TYPE: lambda it: it.type.enum,
        GL.UNIFORM_SIZE: lambda it: it.length or 1,
        GL.UNIFORM_NAME_LENGTH: lambda it: len(it.reported_name) + 1,
        GL.UNIFORM_BLOCK_INDEX: lambda it: it.block,
        GL.UNIFORM_OFFSET: lambda it: it.offset,
        GL.UNIFORM_ARRAY_STRIDE: lambda it: it.array_stride,
        GL.UNIFORM_MATRIX_STRIDE: lambda it: it.matrix_stride,
        GL.UNIFORM_IS_ROW_MAJOR: lambda it: it.is_row_major,
    }
    require(what in questions, f"{name_of(what)} is nothing that it reports")
    uniforms = [_uniform(state, program, it) for it in memory.read(indices, "uint", count).tolist()]
    memory.write(pointer, "int", list(map(questions[what], uniforms)))


def _block(state: State, program: int, index: int) -> Block:
    blocks = find_program(state, program).blocks
    require(0 <= index < len(blocks), f"the program has no uniform block at index {index}")
    return blocks[index]


def glGetUniformBlockIndex(state: State, program: int, name: Pointer) -> int:
    names, wanted = [it.name for it in find_program(state, program).blocks], memory.read_text(name)
    return names.index(wanted) if wanted in names else int(GL.INVALID_INDEX)


def glGetActiveUniformBlockName(state: State, program: int, index: int, *text: Any) -> None:
    memory.write_text(_block(state, program, index).name, *text)


def glGetActiveUniformBlockiv(
    state: State, program: int, index: int, what: int, at: Pointer
) -> None:
    block, uniforms = _block(state, program, index), find_program(state, program).uniforms
    members = [member for member, it in enumerate(uniforms) if it.block == index]
    answers = {
        GL.UNIFORM_BLOCK_BINDING: block.binding,
        GL.UNIFORM_BLOCK_DATA_SIZE: block.size,
        GL.UNIFORM_BLOCK_NAME_LENGTH: len(block.name) + 1,
        GL.UNIFORM_BLOCK_ACTIVE_UNIFORMS: len(members),
        GL.UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES: members,
        GL.UNIFORM_BLOCK_REFERENCED_BY_VERTEX_SHADER: GL.VERTEX_SHADER in block.stages,
        GL.UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER: GL.GEOMETRY_SHADER in block.stages,
        GL.UNIFORM_BLOCK_REFERENCED_BY_FRAGMENT_SHADER: GL.FRAGMENT_SHADER in block.stages,
    }
    memory.answer(at, "int", answers, what)


def glUniformBlockBinding(state: State, program: int, index: int, binding: int) -> None:
    check_range_index(state, GL.UNIFORM_BUFFER, binding)
    _block(state, program, index).binding = binding
