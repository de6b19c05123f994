"""Joins a game's GLSL to the engine's, and turns its params into uniforms.

An engine file calls a game's functions through a line such as

    #include <hooks: vec3 effect(vec2 uv)>

That becomes the game's code, and a function `hook_effect` that calls its `effect`, or does nothing
if it has none. Above that line, a name such as `engine_scene_color` is what the game knows as
`scene_color`. The line comes before the engine's private code, so a game cannot depend on that.
"""

import re
from dataclasses import replace

from engine.gpu.samplers import Samplers
from engine.render.uploads import Uploads
from engine.resources.glsl.code import Line, ShaderCode, glsl_name
from engine.resources.glsl.lint import lint
from engine.resources.shader_params import BoundParams
from engine.resources.texture_map import TextureBinding

_VERTEX_HOOK = "vertex"  # the only one that runs in the vertex stage
_INTERFACE = re.compile(r"(?:uniform|(?:flat )?in) \w+ (\w+)")
_PROTOTYPE = re.compile(r"(\w+) (\w+)\((.*?)\)")


def hooks(code: ShaderCode | None, directive: Line, above: list[Line]) -> list[Line]:
    """Return what `#include <hooks: ...>` stands for. `directive` has its prototypes."""
    prototypes, calls = _PROTOTYPE.findall(directive.text), []
    provided = set(re.findall(r"\bengine_(\w+)", "\n".join([line.text for line in above])))
    for returns, name, listed in prototypes:
        parameters = [parameter.rpartition(" ") for parameter in listed.split(", ")]
        signature = f"{returns} {name}({', '.join(kind for kind, _, _ in parameters)})"
        call = f"{glsl_name(name)}({', '.join(it for _, _, it in parameters)})"
        if not (code and code.defines(signature)):
            call = "" if returns == "void" else f"{returns}(0)"
        listed = re.sub(r"\w+", lambda it: "engine_" * (it[0] in provided) + it[0], listed)
        body = f"{'return ' * (returns != 'void')}{call};"
        calls.append(directive._replace(text=f"{returns} hook_{name}({listed}) {{ {body} }}"))
    if code is None:
        return calls
    words = (re.findall(r"\w+", line.text.partition("//")[0]) for line in above)
    lint(code, provided.union(*words))
    roots = [name for _, name, _ in prototypes]
    is_vertex_stage = roots == [_VERTEX_HOOK]
    for_vertices = code.reached_from([_VERTEX_HOOK])
    for declaration in code.declarations:
        # What nothing calls is compiled too, so that a mistake in it is reported.
        is_spare = declaration not in for_vertices and "uniform" not in declaration.qualifiers
        if "varying" in declaration.qualifiers or (is_spare and not is_vertex_stage):
            roots += declaration.names
    varying = "out" if is_vertex_stage else "in"
    return code.lines(code.reached_from(roots), provided, varying=varying) + calls


def whole_shader(code: ShaderCode, above: list[Line]) -> list[Line]:
    """Return a game's shader with a `main`, less the uniforms and inputs that are `above` it."""
    declared = {it[1] for line in above if (it := _INTERFACE.match(line.text))}
    declarations = [
        replace(it, variables=[own for own in it.variables if own.name.text not in declared])
        for it in code.declarations
        if not ("in" in it.qualifiers and it.names <= declared)
    ]
    declared.update(*(it.names for it in code.declarations))
    lacks_time = "time" in code.words - declared  # every kind of shader gets it unasked
    head = [title(code)._replace(text="uniform float time;")] * lacks_time
    return head + code.lines(declarations, prefixed=False)


def title(code: ShaderCode) -> Line:
    """Return the comment that starts a game's whole shader, by which the mock names its draws."""
    return Line(f"// {code.file.name.encode('ascii', 'replace').decode()}", str(code.file), 1)


def param_uniforms(
    params: BoundParams, uploads: Uploads, samplers: Samplers, *, anisotropic: bool = False
) -> dict[str, object]:
    """Return the uniforms of a shader's hooks, for `Program.use`. Maps are not decoded."""
    uniforms: dict[str, object] = {}
    for name, value in params:
        if isinstance(value, TextureBinding):
            texture = uploads.param_texture(value.picture)
            value = samplers.read(texture, value.sampling, anisotropic=anisotropic)
        uniforms[glsl_name(name)] = value
    return uniforms
