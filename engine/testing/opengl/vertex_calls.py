"""Implements the calls for vertex arrays and their attributes."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from engine.testing.opengl import memory
from engine.testing.opengl.buffer_calls import bound_buffer
from engine.testing.opengl.enums import GL, Enums
from engine.testing.opengl.formats import SCALAR_BYTES
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.registry import PARAMETERS
from engine.testing.opengl.state import ATTRIBUTES, Attribute, State
from engine.testing.records import MisuseError, require

_INTEGERS = "BYTE UNSIGNED_BYTE SHORT UNSIGNED_SHORT INT UNSIGNED_INT"
_PACKED = Enums("a packed type", "INT_2_10_10_10_REV UNSIGNED_INT_2_10_10_10_REV")
_INTEGER_TYPES = Enums("a type for an integer attribute", _INTEGERS)
_TYPES = Enums(
    "a type for an attribute", " ".join((_INTEGERS, "HALF_FLOAT FLOAT DOUBLE", *_PACKED.values()))
)
_UNSET = (0.0, 0.0, 0.0, 1.0)


def check_location(location: int) -> int:
    if not 0 <= location < ATTRIBUTES:
        raise MisuseError(f"GL 3.3 guarantees {ATTRIBUTES} attributes, not one at {location}")
    return location


def _attribute(state: State, location: int) -> Attribute:
    """Return an attribute of the bound array, which the caller may change."""
    array = state.bound_array()
    state.verified_arrays.pop(array, None)
    attributes = array.attributes
    return attributes.get(location) or attributes.setdefault(check_location(location), Attribute())


def glBindVertexArray(state: State, name: int) -> None:
    state.vertex_array = state.find("VertexArray", name) if name else None


def glEnableVertexAttribArray(state: State, location: int) -> None:
    _attribute(state, location).enabled = True


def glDisableVertexAttribArray(state: State, location: int) -> None:
    _attribute(state, location).enabled = False


def glVertexAttribDivisor(state: State, location: int, divisor: int) -> None:
    _attribute(state, location).divisor = divisor


def glVertexAttribPointer(
    state: State, location: int, count: int, scalar: int, normalised: int, *place: Any
) -> None:
    if count == GL.BGRA:
        is_valid = normalised and (scalar == GL.UNSIGNED_BYTE or scalar in _PACKED)
        require(is_valid, "a GL_BGRA attribute is normalised, and of bytes or a packed type")
        count = 4
    require(count == 4 or scalar not in _PACKED, "a packed attribute has four parts")
    attribute = _point(state, location, count, _TYPES.check(scalar), *place)
    attribute.is_normalised, attribute.is_integer = bool(normalised), False


def glVertexAttribIPointer(
    state: State, location: int, count: int, scalar: int, stride: int, offset: Pointer
) -> None:
    attribute = _point(state, location, count, _INTEGER_TYPES.check(scalar), stride, offset)
    attribute.is_normalised, attribute.is_integer = False, True


def _point(
    state: State, location: int, count: int, scalar: int, stride: int, pointer: Pointer
) -> Attribute:
    if not 1 <= count <= 4 or stride < 0:
        raise MisuseError(f"an attribute cannot have {count} parts and a stride of {stride}")
    part, offset = _attribute(state, location), memory.offset_of(pointer)
    part.buffer = (
        bound_buffer(state, GL.ARRAY_BUFFER) if offset else state.buffers.get(GL.ARRAY_BUFFER)
    )
    part.count, part.scalar, part.stride, part.offset = count, scalar, stride, offset
    part.width = 4 if scalar in _PACKED else count * SCALAR_BYTES.get(scalar, 8)
    return part


def _set_constant(name: str, state: State, location: int, *values: Any) -> None:
    """Implement glVertexAttrib3f and its like, which give the value of a disabled attribute."""
    count, kind = int(re.findall(r"\d", name)[0]), PARAMETERS[name][-1].rstrip("*")
    if name.endswith("v"):
        values = (
            *values[:-1],
            *memory.read(values[-1], kind, 1 if "P" in name else count).tolist(),
        )
    if "P" in name:
        scalar, is_normalised, packed = values
        is_signed = _PACKED.check(scalar) == GL.INT_2_10_10_10_REV
        fields = [(packed >> shift, bits) for shift, bits in ((0, 10), (10, 10), (20, 10), (30, 2))]
    else:
        is_normalised, is_signed = "N" in name, not kind.startswith("u")
        bits = 8 if "byte" in kind else 16 if "short" in kind else 32
        fields = [(value, bits) for value in values]
    if is_normalised or "P" in name:
        values = tuple(_unpacked(*it, is_signed, is_normalised) for it in fields[:count])
    state.constant_attributes[check_location(location)] = (*values, *_UNSET[count:])


def _unpacked(value: int, bits: int, is_signed: bool, is_normalised: bool) -> float:
    half = is_signed << bits - 1
    value = (value + half) % (1 << bits) - half
    return max(value / ((1 << bits - is_signed) - 1), -1) if is_normalised else value


GENERATED: dict[str, Callable[..., None]] = {
    name: partial(_set_constant, name)
    for name in PARAMETERS
    if re.match(r"glVertexAttrib[IP]?\d", name)
}


def _get(kind: str, state: State, location: int, what: int, pointer: Pointer) -> None:
    is_constant = what == GL.CURRENT_VERTEX_ATTRIB
    part = Attribute() if is_constant else _attribute(state, location)
    answers = {
        GL.CURRENT_VERTEX_ATTRIB: state.constant_attributes.get(check_location(location), _UNSET),
        GL.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING: state.name_of("Buffer", part.buffer),
        GL.VERTEX_ATTRIB_ARRAY_DIVISOR: part.divisor,
        GL.VERTEX_ATTRIB_ARRAY_ENABLED: part.enabled,
        GL.VERTEX_ATTRIB_ARRAY_INTEGER: part.is_integer,
        GL.VERTEX_ATTRIB_ARRAY_NORMALIZED: part.is_normalised,
        GL.VERTEX_ATTRIB_ARRAY_SIZE: part.count,
        GL.VERTEX_ATTRIB_ARRAY_STRIDE: part.stride,
        GL.VERTEX_ATTRIB_ARRAY_TYPE: part.scalar,
    }
    memory.answer(pointer, kind, answers, what)


glGetVertexAttribdv, glGetVertexAttribfv = partial(_get, "double"), partial(_get, "float")
glGetVertexAttribiv = glGetVertexAttribIiv = partial(_get, "int")
glGetVertexAttribIuiv = partial(_get, "uint")


def glGetVertexAttribPointerv(state: State, location: int, what: int, pointer: Pointer) -> None:
    answers = {GL.VERTEX_ATTRIB_ARRAY_POINTER: _attribute(state, location).offset}
    memory.answer(pointer, "intptr", answers, what)
