"""Links a mocked program with no compiler, by reading what its sources declare."""

import re

from engine.gpu import enums
from engine.testing.records import Program, Uniform, require

TYPES = {
    "int": enums.INT,
    "float": enums.FLOAT,
    "vec2": enums.FLOAT_VEC2,
    "vec3": enums.FLOAT_VEC3,
    "vec4": enums.FLOAT_VEC4,
    "mat4": enums.FLOAT_MAT4,
    "sampler2D": enums.SAMPLER_2D,
    "sampler2DShadow": enums.SAMPLER_2D_SHADOW,
    "sampler2DArray": enums.SAMPLER_2D_ARRAY,
    "sampler2DMS": enums.SAMPLER_2D_MULTISAMPLE,
    "usampler2D": enums.UNSIGNED_INT_SAMPLER_2D,
}
_UNIFORM = re.compile(r"(?m)^\s*uniform\s+(\w+)\s+(\w+)(?:\[(\w+)\])?\s*;")


def link(program: Program, texture_units: int) -> None:
    """Find a program's uniforms and features, and mark it as linked.

    Every uniform that is declared counts as used, as it may on a driver that optimises less.
    """
    stages = {enums.VERTEX_SHADER, enums.FRAGMENT_SHADER}
    require(set(program.sources) == stages, "a program needs a vertex and a fragment shader")
    declared: dict[str, Uniform] = {}
    samplers: dict[str, Uniform] = {}
    for source in program.sources.values():
        require(source.startswith("#version 330"), "a shader must start with #version 330")
        constants = dict(re.findall(r"const int (\w+) = (\d+);", source))
        units = 0
        for kind, name, length in _UNIFORM.findall(source):
            require(kind in TYPES, f"MockGL does not know the type of `uniform {kind} {name}`")
            uniform = Uniform(name, TYPES[kind], int(constants.get(length, length or 1)))
            require(declared.setdefault(name, uniform) == uniform, f"the stages differ on {name}")
            if "sampler" in kind:
                samplers[name], units = uniform, units + 1
        require(units <= texture_units, f"a shader has {units} samplers, over {texture_units}")
    fragment = program.sources[enums.FRAGMENT_SHADER]
    title = re.search(r"(?m)^// (\S+)$", fragment)
    program.label = title[1] if title else ""
    program.features = frozenset(re.findall(r"const bool (\w+) = true;", fragment))
    program.unused = frozenset(map(str.lower, re.findall(r"const bool (\w+) = false;", fragment)))
    program.uniforms, program.samplers = list(declared.values()), list(samplers.values())
    program.values = dict.fromkeys(samplers, 0)
    program.linked = True
