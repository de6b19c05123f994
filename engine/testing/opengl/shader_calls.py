"""Implements the calls that build shaders and programs, and report on them."""

from collections.abc import Sequence
from typing import Any

from engine.testing.opengl import memory
from engine.testing.opengl.declarations import scan
from engine.testing.opengl.enums import GL, Enums
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.preprocessor import CompileError
from engine.testing.opengl.programs import Active, Program, Shader, link
from engine.testing.opengl.setting_calls import check_draw_buffer
from engine.testing.opengl.state import State
from engine.testing.opengl.vertex_calls import check_location
from engine.testing.records import MisuseError, require

_STAGES = Enums("a shader stage of GL 3.3", "VERTEX_SHADER GEOMETRY_SHADER FRAGMENT_SHADER")
_CAPTURE_MODES = Enums("a mode of transform feedback", "INTERLEAVED_ATTRIBS SEPARATE_ATTRIBS")
_VERSIONS = (140, 150, 330)  # of GLSL, in a core context


def find_program(state: State, name: int) -> Program:
    """Return a program. One that was deleted lasts for as long as it is in use."""
    program: Program = (name == state.program_name and state.program) or state.find("Program", name)
    return program


def linked_program(state: State, name: int) -> Program:
    program = find_program(state, name)
    require(program.linked, f"Program {name} is not linked")
    return program


def _shader(state: State, name: int) -> Shader:
    """Return a shader. One that was deleted lasts for as long as it is attached."""
    attached = (it.shaders[name] for it in state.objects["Program"].values() if name in it.shaders)
    shader: Shader = next(attached, None) or state.find("Shader", name)
    return shader


def glCreateShader(state: State, stage: int) -> int:
    return state.add("Shader", Shader(_STAGES.check(stage)))


def glShaderSource(state: State, name: int, count: int, texts: Pointer, lengths: Pointer) -> None:
    sizes = [-1] * count if lengths is None else memory.read(lengths, "int", count).tolist()
    parts = zip(memory.read_pointers(texts, count), sizes, strict=True)
    _shader(state, name).source = "".join(memory.read_text(at, max(size, -1)) for at, size in parts)


def glCompileShader(state: State, name: int) -> None:
    shader = _shader(state, name)
    require(shader.source, f"Shader {name} has no source")
    newest = 100 * state.values[GL.MAJOR_VERSION] + 10 * state.values[GL.MINOR_VERSION]
    try:
        shader.compiled, shader.log = scan(shader.source), ""
        if (version := shader.compiled.version) not in (*_VERSIONS, *range(400, newest + 1, 10)):
            raise CompileError(f"GLSL {version} is not supported: use #version 330 core")
    except CompileError as error:
        shader.compiled, shader.log = None, error.log(shader.source)


def glGetShaderiv(state: State, name: int, what: int, pointer: Pointer) -> None:
    shader = _shader(state, name)
    answers = {
        GL.SHADER_TYPE: shader.stage,
        GL.DELETE_STATUS: shader.is_deleted,
        GL.COMPILE_STATUS: bool(shader.compiled),
        GL.INFO_LOG_LENGTH: room_for([shader.log]),
        GL.SHADER_SOURCE_LENGTH: room_for([shader.source]),
    }
    memory.answer(pointer, "int", answers, what)


def glGetShaderInfoLog(state: State, name: int, *text: Any) -> None:
    memory.write_text(_shader(state, name).log, *text)


def glGetShaderSource(state: State, name: int, *text: Any) -> None:
    memory.write_text(_shader(state, name).source, *text)


def glDeleteShader(state: State, name: int) -> None:
    if name:
        _shader(state, name).is_deleted = True
        state.objects["Shader"].pop(name, None)


def glCreateProgram(state: State) -> int:
    return state.add("Program", Program())


def glAttachShader(state: State, program: int, name: int) -> None:
    shaders = find_program(state, program).shaders
    require(name not in shaders, f"Shader {name} is attached already")
    shaders[name] = _shader(state, name)


def glDetachShader(state: State, program: int, name: int) -> None:
    require(find_program(state, program).shaders.pop(name, None), f"Shader {name} is not attached")


def glGetAttachedShaders(
    state: State, program: int, room: int, count: Pointer, at: Pointer
) -> None:
    require(room >= 0, "a count cannot be negative")
    memory.write(at, "uint", names := list(find_program(state, program).shaders)[:room])
    if count is not None:
        memory.write(count, "sizei", len(names))


def _own_name(pointer: Pointer) -> str:
    name = memory.read_text(pointer)
    require(not name.startswith("gl_"), f"{name} is a name of GL's own")
    return name


def glBindAttribLocation(state: State, program: int, location: int, name: Pointer) -> None:
    find_program(state, program).wanted_attributes[_own_name(name)] = check_location(location)


def glBindFragDataLocationIndexed(
    state: State, program: int, location: int, index: int, name: Pointer
) -> None:
    require(index == 0 or (location, index) == (0, 1), f"output {location} has no index {index}")
    place = check_draw_buffer(location), index
    find_program(state, program).wanted_outputs[_own_name(name)] = place


def glBindFragDataLocation(state: State, program: int, location: int, name: Pointer) -> None:
    glBindFragDataLocationIndexed(state, program, location, 0, name)


def glTransformFeedbackVaryings(
    state: State, program: int, count: int, names: Pointer, mode: int
) -> None:
    limit = state.values[GL.MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS]
    fits = _CAPTURE_MODES.check(mode) == GL.INTERLEAVED_ATTRIBS or count <= limit
    require(fits, f"GL 3.3 guarantees {limit} separate buffers, not {count}")
    wanted = tuple(map(memory.read_text, memory.read_pointers(names, count)))
    find_program(state, program).wanted_captures = wanted, mode


def glLinkProgram(state: State, name: int) -> None:
    require(state.capture_mode is None or name != state.program_name, "it is capturing vertices")
    link(find_program(state, name), state.values)
    state.verified.clear()
    state.verified_arrays.clear()


def glValidateProgram(state: State, name: int) -> None:
    find_program(state, name)  # each draw is validated, whether or not this is called


def glUseProgram(state: State, name: int) -> None:
    program = state.objects["Program"].get(name)
    if name and not (program and program.linked):
        program = linked_program(state, name)
    if state.capture_mode is not None:
        raise MisuseError("transform feedback is active")
    state.program, state.program_name = program, name


def glDeleteProgram(state: State, name: int) -> None:
    if name:
        find_program(state, name).is_deleted = True
        state.objects["Program"].pop(name, None)


def glGetProgramiv(state: State, name: int, what: int, pointer: Pointer) -> None:
    program = find_program(state, name)
    answers = {
        GL.DELETE_STATUS: program.is_deleted,
        GL.LINK_STATUS: program.linked,
        GL.VALIDATE_STATUS: program.linked,
        GL.INFO_LOG_LENGTH: 0,
        GL.ATTACHED_SHADERS: len(program.shaders),
        GL.ACTIVE_ATTRIBUTES: len(program.attributes),
        GL.ACTIVE_ATTRIBUTE_MAX_LENGTH: room_for([it.reported_name for it in program.attributes]),
        GL.ACTIVE_UNIFORMS: len(program.uniforms),
        GL.ACTIVE_UNIFORM_MAX_LENGTH: room_for([it.reported_name for it in program.uniforms]),
        GL.ACTIVE_UNIFORM_BLOCKS: len(program.blocks),
        GL.ACTIVE_UNIFORM_BLOCK_MAX_NAME_LENGTH: room_for([it.name for it in program.blocks]),
        GL.TRANSFORM_FEEDBACK_BUFFER_MODE: program.wanted_captures[1],
        GL.TRANSFORM_FEEDBACK_VARYINGS: len(program.captures),
        GL.TRANSFORM_FEEDBACK_VARYING_MAX_LENGTH: room_for(
            [it.reported_name for it in program.captures]
        ),
        **program.geometry,
    }
    memory.answer(pointer, "int", answers, what)


def glGetProgramInfoLog(state: State, name: int, *text: Any) -> None:
    find_program(state, name)
    memory.write_text("", *text)  # a link that fails has raised


def room_for(texts: list[str]) -> int:
    """Return the bytes that the longest of some texts needs, with its closing zero."""
    return max((len(text.encode()) + 1 for text in texts if text), default=0)


def report(variables: Sequence[Active], index: int, room: int, *pointers: Pointer) -> None:
    """Implement glGetActiveUniform and its like."""
    written, length, kind, name = pointers
    require(0 <= index < len(variables), f"the program has no such variable at index {index}")
    memory.write_text(variables[index].reported_name, room, written, name)
    memory.write(length, "int", variables[index].length or 1)
    memory.write(kind, "enum", variables[index].type.enum)


def location_in(variables: Sequence[Active], pointer: Pointer) -> int:
    """Return the location of a variable, or of an element of one, or -1 if there is none."""
    name, element = memory.read_text(pointer), None
    head, _, tail = name.rpartition("[")
    if tail.endswith("]") and tail[:-1].isdecimal():
        name, element = head, int(tail[:-1])
    for it in variables:
        if it.name == name and it.location >= 0 and (element is None or element < it.length):
            return it.location + (element or 0)
    return -1


def glGetActiveAttrib(state: State, program: int, *rest: Any) -> None:
    report(find_program(state, program).attributes, *rest)


def glGetTransformFeedbackVarying(state: State, program: int, *rest: Any) -> None:
    report(find_program(state, program).captures, *rest)


def glGetAttribLocation(state: State, program: int, name: Pointer) -> int:
    return location_in(linked_program(state, program).attributes, name)


def glGetFragDataLocation(state: State, program: int, name: Pointer) -> int:
    return location_in(linked_program(state, program).outputs, name)


def glGetFragDataIndex(state: State, program: int, name: Pointer) -> int:
    if glGetFragDataLocation(state, program, name) < 0:
        return -1
    return find_program(state, program).wanted_outputs.get(memory.read_text(name), (0, 0))[1]
