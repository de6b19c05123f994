"""Links a mocked program with no compiler, from what its shaders declare."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from engine.resources.glsl.code import as_written
from engine.testing.opengl.declarations import Declarations, Variable
from engine.testing.opengl.enums import GL
from engine.testing.opengl.glsl_types import TYPES, Type
from engine.testing.records import MisuseError, require

SCALARS = {"float": np.float32, "int": np.int32, "uint": np.uint32, "bool": np.int32}
_VEC4 = 16  # bytes


@dataclass(eq=False)
class Shader:
    stage: int
    source: str = ""
    compiled: Declarations | None = None
    log: str = ""
    is_deleted: bool = False


class Active(NamedTuple):
    """Describes a uniform, an attribute or an output of a linked program."""

    name: str
    type: Type
    length: int  # 0 unless it is an array
    location: int = -1
    block: int = -1  # the index of a uniform's block; the rest is its place there, in bytes
    offset: int = -1
    array_stride: int = -1
    matrix_stride: int = -1
    is_row_major: bool = False

    @property
    def reported_name(self) -> str:
        return self.name + "[0]" * bool(self.length)


@dataclass
class Block:
    name: str
    size: int
    stages: set[int]
    binding: int = 0


@dataclass(eq=False)
class Program:
    shaders: dict[int, Shader] = field(default_factory=dict)  # those attached, by name
    wanted_attributes: dict[str, int] = field(default_factory=dict)  # for the next link
    wanted_outputs: dict[str, tuple[int, int]] = field(default_factory=dict)  # location and index
    wanted_captures: tuple[tuple[str, ...], int] = ((), GL.INTERLEAVED_ATTRIBS)  # and their mode
    is_deleted: bool = False
    linked: bool = False
    label: str = ""
    features: frozenset[str] = frozenset()
    unused: frozenset[str] = frozenset()  # samplers whose switches are off
    absent: frozenset[str] = frozenset()  # those of them that say so, and so are not active
    aliases: dict[str, str] = field(default_factory=dict)  # of params, by the user's own names
    geometry: dict[int, int] = field(default_factory=dict)  # a geometry shader's layout
    attributes: list[Active] = field(default_factory=list)
    outputs: list[Active] = field(default_factory=list)
    captures: list[Active] = field(default_factory=list)
    uniforms: list[Active] = field(default_factory=list)
    samplers: list[Active] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    locations: list[tuple[Active, int]] = field(default_factory=list)  # uniform and element
    plain_types: dict[int, Type] = field(default_factory=dict)  # by location, but for samplers'
    values: dict[str, Any] = field(default_factory=dict)


def link(program: Program, limits: Mapping[int, Any]) -> None:
    """Find a program's variables and features, and mark it as linked.

    Every variable that is declared counts as used, as it may on a driver that optimises less.
    """
    program.linked = False
    stages: dict[int, list[Declarations]] = {}
    for name, shader in program.shaders.items():
        require(shader.compiled, f"Shader {name} is not compiled. {shader.log}".strip())
        assert shader.compiled is not None
        stages.setdefault(shader.stage, []).append(shader.compiled)
    require(GL.VERTEX_SHADER in stages, "a program needs a vertex shader")
    for shaders in stages.values():
        require(sum(it.has_main for it in shaders) == 1, "each stage needs one `void main()`")
    order = [
        stages[it]
        for it in (GL.VERTEX_SHADER, GL.GEOMETRY_SHADER, GL.FRAGMENT_SHADER)
        if it in stages
    ]
    for before, after in itertools.pairwise(order):
        _check_interface(before, after)
    _read_labels(program)
    _link_uniforms(program, stages, limits[GL.MAX_TEXTURE_IMAGE_UNITS])
    _link_blocks(program, stages)
    inputs = (it for shader in order[0] for it in shader.inputs.values())
    program.attributes = _located(inputs, program.wanted_attributes, limits[GL.MAX_VERTEX_ATTRIBS])
    outputs = (
        it for shader in stages.pop(GL.FRAGMENT_SHADER, ()) for it in shader.outputs.values()
    )
    wanted = {name: location for name, (location, _) in program.wanted_outputs.items()}
    program.outputs = _located(outputs, wanted, limits[GL.MAX_DRAW_BUFFERS])
    _link_captures(program, order[len(stages) - 1])
    program.geometry = _geometry_layout(stages.get(GL.GEOMETRY_SHADER, []))
    program.linked = True


def _leaves(variable: Variable) -> Iterator[Active]:
    """Yield a variable's parts that have basic types, under the names that GL gives them."""
    if isinstance(variable.type, Type):
        yield Active(variable.name, variable.type, variable.length)
        return
    for element in _elements(variable.name, variable.length):
        for member in variable.type:
            yield from _leaves(member._replace(name=f"{element}.{member.name}"))


def _elements(name: str, length: int) -> list[str]:
    return [f"{name}[{index}]" for index in range(length)] or [name]


def _check_interface(before: list[Declarations], after: list[Declarations]) -> None:
    outputs = {name: it for shader in before for name, it in shader.outputs.items()}
    for shader in after:
        for name, variable in shader.inputs.items():
            if name not in outputs:
                is_read = len(re.findall(rf"\b{name}\b", shader.code)) > 1
                require(not is_read, f"the input {name} is no output of the stage before")
            elif isinstance(variable.type, Type):
                require(variable.type == outputs[name].type, f"the stages differ on {name}")


def _link_uniforms(program: Program, stages: dict[int, list[Declarations]], units: int) -> None:
    declared: dict[str, Active] = {}
    program.values = {}
    for shaders in stages.values():
        samplers = {}
        for variable in (it for shader in shaders for it in shader.uniforms):
            for it in _leaves(variable):
                require(declared.setdefault(it.name, it) == it, f"the stages differ on {it.name}")
                if it.type.target:
                    samplers[it.name] = it.length or 1
                    program.values[it.name] = np.zeros(it.length, np.int32) if it.length else 0
                elif variable.value is not None:
                    elements = np.resize(variable.value, (it.length or 1, *it.type.shape))
                    program.values[it.name] = stored(it, elements.astype(SCALARS[it.type.scalar]))
        count = sum(length for name, length in samplers.items() if name not in program.unused)
        require(count <= units, f"a shader has {count} samplers, over {units}")
    program.uniforms, program.locations = [], []
    for it in (it for it in declared.values() if it.name not in program.absent):
        program.uniforms.append(uniform := it._replace(location=len(program.locations)))
        program.locations += [(uniform, element) for element in range(it.length or 1)]
    located = enumerate(uniform.type for uniform, _ in program.locations)
    program.plain_types = {location: kind for location, kind in located if not kind.target}
    as_written_names = {as_written(name): name for name in declared if as_written(name) != name}
    program.aliases = as_written_names if program.label else {}
    program.samplers = [uniform for uniform in program.uniforms if uniform.type.target]


def stored(uniform: Active, values: Any) -> Any:
    """Return the array of a uniform's elements in the form that `Draw.uniforms` shows."""
    if uniform.length:
        return values
    is_integer = not uniform.type.shape and uniform.type.scalar != "float"
    return int(values[0]) if is_integer or uniform.type.target else values[0]


def _link_blocks(program: Program, stages: dict[int, list[Declarations]]) -> None:
    blocks: dict[str, Block] = {}
    for stage, shaders in stages.items():
        for name, block in (item for shader in shaders for item in shader.blocks.items()):
            if (first := _elements(name, block.length)[0]) not in blocks:
                assert not isinstance(block.type, Type)
                prefix, is_row_major = f"{name}." * bool(block.name), "row_major" in block.layout
                members, size = _std140(block.type, prefix, 0, is_row_major=is_row_major)
                program.uniforms += [member._replace(block=len(blocks)) for member in members]
                blocks |= {it: Block(it, size, set()) for it in _elements(name, block.length)}
            blocks[first].stages.add(stage)
    program.blocks = list(blocks.values())


def _std140(
    members: Iterable[Variable], prefix: str, offset: int, *, is_row_major: bool
) -> tuple[list[Active], int]:
    """Lay out a struct's members from `offset`. Return them, and where the struct ends."""
    placed = []
    for name, kind, length, layout, _ in members:
        by_rows = "row_major" in layout or (is_row_major and "column_major" not in layout)
        if not isinstance(kind, Type):
            for element in _elements(prefix + name, length):
                start = offset + -offset % _VEC4
                inner, offset = _std140(kind, f"{element}.", start, is_row_major=by_rows)
                placed += inner
            continue
        is_matrix = kind.columns > 1
        size = alignment = _VEC4
        if is_matrix:
            size *= kind.rows if by_rows else kind.columns
        elif not length:
            size, alignment = 4 * kind.rows, _VEC4 if kind.rows == 3 else 4 * kind.rows
        offset += -offset % alignment
        strides = size * bool(length), _VEC4 * is_matrix
        placed.append(
            Active(prefix + name, kind, length, -1, -1, offset, *strides, by_rows and is_matrix)
        )
        offset += size * (length or 1)
    return placed, offset + -offset % _VEC4


def _located(variables: Iterable[Variable], wanted: Mapping[str, int], limit: int) -> list[Active]:
    """Give each attribute or output the location that it asks for, or else a free one."""
    asked = [(it, wanted.get(it.name) if it.location is None else it.location) for it in variables]
    located, taken = [], set[int]()
    for variable, location in sorted(asked, key=lambda pair: pair[1] is None):
        require(isinstance(variable.type, Type), f"{variable.name} cannot be a struct or a block")
        [leaf] = _leaves(variable)
        width = leaf.type.columns * (leaf.length or 1)
        free = (at for at in itertools.count() if taken.isdisjoint(range(at, at + width)))
        first = next(free) if location is None else location
        require(first + width <= limit, f"{leaf.name} is past the last location, {limit - 1}")
        taken.update(range(first, first + width))
        located.append(leaf._replace(location=first))
    return located


def _link_captures(program: Program, shaders: list[Declarations]) -> None:
    outputs = {"gl_Position": Active("gl_Position", TYPES["vec4"], 0)}
    for shader in shaders if program.wanted_captures[0] else ():
        for name, output in shader.outputs.items():
            outputs |= {it.name: it for it in _leaves(output._replace(name=name))}
    program.captures = []
    for name in program.wanted_captures[0]:
        found = outputs.get(name) or outputs.get(name.partition("[")[0])
        require(found, f"transform feedback cannot capture {name}, which is no output")
        assert found is not None
        program.captures.append(found._replace(name=name))


def _geometry_layout(shaders: list[Declarations]) -> dict[int, int]:
    if not shaders:
        return {}
    code = "".join(shader.code for shader in shaders)
    taken = re.search(r"\(\s*(points|(?:lines|triangles)(?:_adjacency)?)\s*\)\s*in\b", code)
    made = re.search(r"layout\s*\([^)]*\b(points|line_strip|triangle_strip)\b[^)]*\)\s*out\b", code)
    most = re.search(r"max_vertices\s*=\s*(\d+)", code)
    if not (taken and made and most):
        raise MisuseError("a geometry shader needs the layouts of its input and its output")
    return {
        GL.GEOMETRY_INPUT_TYPE: getattr(GL, taken[1].upper()),
        GL.GEOMETRY_OUTPUT_TYPE: getattr(GL, made[1].upper()),
        GL.GEOMETRY_VERTICES_OUT: int(most[1]),
    }


def _read_labels(program: Program) -> None:
    """Read the file's name and the switches that the engine puts atop a fragment shader."""
    source = "".join(it.source for it in program.shaders.values() if it.stage == GL.FRAGMENT_SHADER)
    title = re.match(r"\s*#version.*\n// (.+)", source)
    switches = re.findall(r"const bool (\w+) = (true|false);", source)
    program.label = title[1].strip() if title else ""
    program.features = frozenset(name for name, value in switches if value == "true")
    off = {name for name, value in switches if value == "false"}
    optional = re.findall(r"uniform \w+ (\w+); +// only with (\w+)", source)
    replaced = re.findall(r"uniform \w+ (\w+); +// not with (\w+) and (\w+)", source)
    program.absent = frozenset(sampler for sampler, switch in optional if switch in off).union(
        sampler for sampler, *both in replaced if program.features.issuperset(both)
    )
    program.unused = program.absent.union(map(str.lower, off))
