"""Implements glGet and its like, which report the context's state."""

from functools import partial
from typing import Any

import numpy as np

from engine.testing.opengl import memory
from engine.testing.opengl.buffer_calls import BUFFER_TARGETS, check_range_index
from engine.testing.opengl.enums import GL, name_of
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.registry import CONSTANTS
from engine.testing.opengl.setting_calls import (
    CAPABILITIES,
    check_draw_buffer,
    glIsEnabled,
    glIsEnabledi,
)
from engine.testing.opengl.state import DRAW_BUFFERS, State
from engine.testing.opengl.texture_calls import TEXTURE_TARGETS
from engine.testing.records import MisuseError, require

_BUFFER_BINDINGS = {
    CONSTANTS.get(f"{name}_BINDING", target): target for target, name in BUFFER_TARGETS.items()
}
_TEXTURE_BINDINGS = {
    CONSTANTS[name.replace("TEXTURE", "TEXTURE_BINDING")]: target
    for target, name in TEXTURE_TARGETS.items()
}
_RANGE_PARTS = {
    CONSTANTS[f"{target}_{part}"]: (CONSTANTS[target], index)
    for target in ("UNIFORM_BUFFER", "TRANSFORM_FEEDBACK_BUFFER")
    for index, part in enumerate(("BINDING", "START", "SIZE"))
}


def _value(state: State, what: int) -> Any:
    if what in state.values:
        return state.values[what]
    if what in CAPABILITIES:
        return glIsEnabled(state, what)
    if what == GL.ELEMENT_ARRAY_BUFFER_BINDING:
        return state.name_of("Buffer", state.vertex_array and state.vertex_array.indices)
    if what in _BUFFER_BINDINGS:
        return state.name_of("Buffer", state.buffers.get(_BUFFER_BINDINGS[what]))
    if what in _TEXTURE_BINDINGS:
        return state.name_of("Texture", state.textures.get((state.unit, _TEXTURE_BINDINGS[what])))
    target = state.draw_target or state.window
    answers = {
        GL.ACTIVE_TEXTURE: GL.TEXTURE0 + state.unit,
        GL.CURRENT_PROGRAM: state.program_name,
        GL.DRAW_BUFFER: (*target.draw_buffers, GL.NONE)[0],
        GL.DRAW_FRAMEBUFFER_BINDING: state.name_of("Framebuffer", state.draw_target),
        GL.READ_BUFFER: (state.read_target or state.window).read_buffer,
        GL.READ_FRAMEBUFFER_BINDING: state.name_of("Framebuffer", state.read_target),
        GL.RENDERBUFFER_BINDING: state.name_of("Renderbuffer", state.renderbuffer),
        GL.SAMPLER_BINDING: state.name_of("Sampler", state.samplers.get(state.unit)),
        GL.SAMPLES: target.samples,
        GL.SAMPLE_BUFFERS: bool(target.samples),
        GL.VERTEX_ARRAY_BINDING: state.name_of("VertexArray", state.vertex_array),
        **dict.fromkeys(range(GL.DRAW_BUFFER0, GL.DRAW_BUFFER0 + DRAW_BUFFERS), GL.NONE),
        **dict(enumerate(target.draw_buffers, GL.DRAW_BUFFER0)),
    }
    if what not in answers:
        raise MisuseError(f"{name_of(what)} is nothing that glGet reports")
    return answers[what]


def _get(kind: str, state: State, what: int, pointer: Pointer) -> None:
    memory.write(pointer, kind, _value(state, what))


def _get_indexed(kind: str, state: State, what: int, index: int, pointer: Pointer) -> None:
    value: Any
    if what in _RANGE_PARTS:
        target, part = _RANGE_PARTS[what]
        check_range_index(state, target, index)
        buffer, *extent = state.ranges.get((target, index), (None, 0, 0))
        value = (state.name_of("Buffer", buffer), *extent)[part]
    elif what == GL.COLOR_WRITEMASK:
        value = state.by_draw_buffer[what].get(check_draw_buffer(index), state.values[what])
    elif what == GL.BLEND:
        value = glIsEnabledi(state, what, index)
    else:
        require((what, index) == (GL.SAMPLE_MASK_VALUE, 0), f"there is no {name_of(what)} {index}")
        value = state.values[what]
    memory.write(pointer, kind, value)


glGetBooleanv, glGetIntegerv = partial(_get, "boolean"), partial(_get, "int")
glGetFloatv, glGetDoublev = partial(_get, "float"), partial(_get, "double")
glGetInteger64v, glGetInteger64i_v = partial(_get, "int64"), partial(_get_indexed, "int64")
glGetBooleani_v, glGetIntegeri_v = partial(_get_indexed, "boolean"), partial(_get_indexed, "int")


def glGetMultisamplefv(state: State, what: int, index: int, pointer: Pointer) -> None:
    require(what == GL.SAMPLE_POSITION, f"{name_of(what)} is not GL_SAMPLE_POSITION")
    require(0 <= index < _value(state, GL.SAMPLES), f"the target has no sample {index}")
    memory.write(pointer, "float", np.full(2, 0.5))


def glGetString(state: State, what: int) -> bytes:
    version = state.values[GL.MAJOR_VERSION], state.values[GL.MINOR_VERSION]
    texts: dict[int, bytes] = {
        GL.VENDOR: b"Gloam",
        GL.RENDERER: b"MockGL",
        GL.VERSION: b"%d.%d" % version,
        GL.SHADING_LANGUAGE_VERSION: b"3.30",
    }
    require(what in texts, f"a core context has no string for {name_of(what)}")
    return texts[what]


def glGetStringi(state: State, what: int, index: int) -> bytes:
    require((what, index) == (GL.EXTENSIONS, 0), f"there is no string {index} of {name_of(what)}")
    return b"GL_EXT_texture_filter_anisotropic"


def glGetError(state: State) -> int:
    return 0  # every error has raised already
