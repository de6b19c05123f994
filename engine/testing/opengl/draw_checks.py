"""Checks that the context's state allows a draw, and that the draw's result is defined."""

from operator import itemgetter

from engine.testing.opengl.enums import GL, name_of
from engine.testing.opengl.formats import FORMATS
from engine.testing.opengl.framebuffers import check_complete, drawn_formats
from engine.testing.opengl.programs import Active, Program
from engine.testing.opengl.sampler_calls import parameters_of
from engine.testing.opengl.state import Sampler, State
from engine.testing.opengl.texture_calls import MULTISAMPLED, mip_chain
from engine.testing.records import Image, MisuseError, require

# The primitives that each mode gives to a geometry shader.
PRIMITIVES = {
    GL.POINTS: GL.POINTS,
    **dict.fromkeys((GL.LINES, GL.LINE_LOOP, GL.LINE_STRIP), GL.LINES),
    **dict.fromkeys((GL.TRIANGLES, GL.TRIANGLE_STRIP, GL.TRIANGLE_FAN), GL.TRIANGLES),
    **dict.fromkeys((GL.LINES_ADJACENCY, GL.LINE_STRIP_ADJACENCY), GL.LINES_ADJACENCY),
    **dict.fromkeys((GL.TRIANGLES_ADJACENCY, GL.TRIANGLE_STRIP_ADJACENCY), GL.TRIANGLES_ADJACENCY),
}


class _Sampling:
    """Remembers the textures and samplers with which a program has drawn into one target."""

    def __init__(self, program: Program) -> None:
        self._program = program
        bindings = [
            (unit, uniform.type.target)
            for uniform in program.samplers
            for unit in _units(program, uniform)
        ]
        units = [unit for unit, _ in bindings]
        # Each takes one more, since an itemgetter needs a key.
        self._textures_in, self._samplers_in = itemgetter(*bindings, (0, 0)), itemgetter(*units, -1)
        self._passed: dict[object, dict[str, Image]] = {}
        self._last: dict[str, Image] = {}
        self._last_bound: object = None

    def textures(self, state: State) -> dict[str, Image]:
        """Raise MisuseError unless what is bound can be sampled. Return that, by sampler."""
        bound = self._textures_in(state.textures), self._samplers_in(state.samplers)
        if bound != self._last_bound:
            if bound not in self._passed:
                self._passed[bound] = _textures(state, self._program)
            self._last_bound, self._last = bound, self._passed[bound]
        return self._last


def check_draw(state: State, mode: int, vertices: int, instances: int) -> dict[str, Image]:
    """Raise MisuseError if a draw would be invalid now. Return its textures, by sampler.

    `vertices` is how many are known to be read.
    """
    program = state.program or state.current_program()
    if mode not in PRIMITIVES or program.geometry or state.capture_mode is not None:
        _check_mode(state, program, mode)
    array = state.vertex_array or state.bound_array()
    if (reading := (program, vertices, instances)) not in state.verified_arrays[array]:
        _check_attributes(state, program, vertices, instances)
        state.verified_arrays[array].add(reading)
    if (sampling := state.verified.get((program, state.draw_target))) is None:
        check_complete(state, state.draw_target)
        _check_outputs(state, program)
        sampling = state.verified[program, state.draw_target] = _Sampling(program)
    for block in program.blocks:
        buffer, offset, size = state.ranges.get((GL.UNIFORM_BUFFER, block.binding), (None, 0, 0))
        if (
            not buffer
            or buffer.mapping
            or min(size or block.size, buffer.size - offset) < block.size
        ):
            needs = f"an unmapped buffer of {block.size} bytes at binding {block.binding}"
            raise MisuseError(f"the uniform block {block.name} needs {needs}")
    return sampling.textures(state)


def _check_mode(state: State, program: Program, mode: int) -> None:
    if mode not in PRIMITIVES:
        raise MisuseError(f"{name_of(mode)} is not a primitive of a core context")
    if program.geometry:
        is_taken = PRIMITIVES[mode] == program.geometry[GL.GEOMETRY_INPUT_TYPE]
        require(is_taken, "the geometry shader takes another kind of primitive")
        mode = program.geometry[GL.GEOMETRY_OUTPUT_TYPE]
    if state.capture_mode not in (None, PRIMITIVES[mode]):
        raise MisuseError("transform feedback was begun for another kind of primitive")


def _check_attributes(state: State, program: Program, vertices: int, instances: int) -> None:
    attributes = state.bound_array().attributes
    for location, part in attributes.items():
        if part.enabled:
            count = -(-instances // part.divisor) if part.divisor else vertices
            end = (
                part.offset + (count - 1) * (part.stride or part.width) + part.width if count else 0
            )
            if part.buffer is None or end > part.buffer.size:
                raise MisuseError(f"attribute {location} reads past its buffer, or has none")
            if part.buffer.mapping:
                raise MisuseError(f"the buffer of attribute {location} is mapped")
    for it in program.attributes:
        given = attributes.get(it.location)
        if given and given.enabled and given.is_integer == (it.type.scalar == "float"):
            call = "glVertexAttribPointer" if given.is_integer else "glVertexAttribIPointer"
            raise MisuseError(f"the attribute `{it.type.name} {it.name}` needs {call}")


def _check_outputs(state: State, program: Program) -> None:
    formats = dict(enumerate(drawn_formats(state)))
    for it in program.outputs:
        if (internal := formats.get(it.location)) and FORMATS[internal].kind != it.type.scalar:
            raise MisuseError(f"`{it.type.name} {it.name}` is drawn into {name_of(internal)}")


def _units(program: Program, sampler: Active) -> list[int]:
    units = program.values[sampler.name]
    return list(units.tolist() if sampler.length else (units,))


def _textures(state: State, program: Program) -> dict[str, Image]:
    on_unit: dict[int, Active] = {}
    textures = {}
    for uniform in program.samplers:
        name, kind = uniform.name, uniform.type
        for element, unit in enumerate(_units(program, uniform)):
            if (other := on_unit.setdefault(unit, uniform)).type is not kind:
                names = f"{other.name} and {name}"
                raise MisuseError(f"{names} are samplers of different types on texture unit {unit}")
            if not (image := state.textures.get((unit, kind.target))):
                raise MisuseError(f"{name} has no texture on unit {unit}")
            sampler = state.samplers.get(unit)
            if (key := (kind.enum, image, sampler, state.draw_target)) not in state.verified:
                if problem := _sampling_problem(state, uniform, image, sampler):
                    raise MisuseError(f"{name} {problem}")
                state.verified[key] = True
            textures[f"{name}[{element}]" if uniform.length else name] = image
    return textures


def _sampling_problem(
    state: State, uniform: Active, image: Image, sampler: Sampler | None
) -> str | None:
    parameters = parameters_of(sampler or image)
    minify, magnify = parameters[GL.TEXTURE_MIN_FILTER], parameters[GL.TEXTURE_MAG_FILTER]
    if image.kind in MULTISAMPLED or image.kind == GL.TEXTURE_BUFFER:
        minify = magnify = GL.NEAREST
    levels = dict(mip_chain(image))
    (_, base), (_, internal) = next(iter(levels.items()))
    if minify in (GL.NEAREST, GL.LINEAR):
        levels = {key: level for key, level in levels.items() if key[1] == base}
    attachments = state.draw_target.attachments.values() if state.draw_target else ()
    if any(it.image is image and (0, it.level) in levels for it in attachments):
        return "reads the texture that is being drawn into"
    if any(image.levels.get(key) != level or 0 in level[0] for key, level in levels.items()):
        return "reads a texture that lacks its image or its mipmaps"
    kind = FORMATS[internal].kind
    if (kind if "int" in kind else "float") != uniform.type.scalar:
        return "and its texture differ: integer or float, or signed or not"
    is_filtered = magnify != GL.NEAREST or minify not in (GL.NEAREST, GL.NEAREST_MIPMAP_NEAREST)
    if "int" in kind and is_filtered:
        return "filters an integer texture"
    compares = "depth" in kind and parameters[GL.TEXTURE_COMPARE_MODE] != GL.NONE
    if compares != uniform.type.name.endswith("Shadow"):
        return "and its texture differ: compared or not"
    return None
