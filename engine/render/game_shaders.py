"""Prepares a game's own shader for one draw of a pass, and checks the values of its uniforms."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from engine.core import paths
from engine.core.errors import ShaderError
from engine.extract.batch_keys import SAMPLERS
from engine.render.renderer import Renderer, ShaderInputs
from engine.render.shader_outlines import ShaderOutline, features_among
from engine.render.shaders import OFF, Stage
from engine.render.slots import FORMATS, SCENE_COLOR, SCENE_DEPTH, SHADOW_ATLAS, TextureSlot
from engine.render.user_glsl import param_uniforms
from engine.resources.glsl.code import ShaderCode, glsl_name
from engine.resources.glsl.uniforms import Uniform
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import BoundParams, Param, ShaderInstance, bind, checked_params

_MAIN, _EFFECT = "void main()", "vec3 effect(vec2)"
_EFFECT_STAGE = "effect.frag"
_EMPTY = ShaderOutline({}, frozenset(), visits_lights=False, discards=False)
_MOST_SAMPLERS, _EFFECT_SAMPLERS = 16, 2  # all that GL 3.3 guarantees, and effect.frag's own
_KEYWORDS = ("into", "area", "blend", "features", "meshes", "vertex", "sides")  # of PassContext
# The view's uniforms that a game's shader gets by declaring them, with their types.
_VIEW_UNIFORMS = {
    "screen_size": "vec2",
    "clip_from_world": "mat4",
    "world_origin": "vec3",
    **{f"camera_{name}": "vec3" for name in ("position", "forward", "right", "up")},
    **{f"camera_{name}": "float" for name in ("near", "far")},
}


class ShaderCall(NamedTuple):
    """Holds what one stage of a draw is compiled from, and the values of its own uniforms."""

    stage: Stage
    hooks: ShaderFile | None  # the game's effect, if the stage is the engine's file that calls it
    outline: ShaderOutline
    values: dict[str, object]  # some may be slots
    is_games: bool = True  # else it is the engine's, and `values` lacks the slots that it declares


class GameShaders:
    """Finds the shader files that one pass names, and keeps them and their maps loaded."""

    def __init__(self, pass_name: str, renderer: Renderer) -> None:
        self._pass_name, self._renderer = pass_name, renderer
        # By its name and what is defined in it. One of the engine's is None.
        self._files: dict[tuple[paths.PathLike, frozenset[str]], ShaderFile | None] = {}
        self._params: dict[ShaderFile, dict[str, Param]] = {}

    def call(
        self,
        shader: paths.PathLike | ShaderInstance,
        given: Mapping[str, object],
        slots: Mapping[str, TextureSlot],
        inputs: ShaderInputs,
        features: frozenset[str],
        optional: Collection[str] = (),
    ) -> ShaderCall | None:
        """Return what to draw a shader with, or None if the name is that of one of the engine's.

        `slots` holds the pass's own, by the names of their samplers. `features` are defined for
        `#ifdef`. Each value that is `given` must be a uniform's, unless its name is `optional`.
        """
        if isinstance(shader, ShaderInstance):
            uniforms = self._uniforms(shader.bound())
            _add_inputs(shader.shader.code, uniforms, {}, set(shader.params), slots, inputs)
            return _effect_call(shader.shader, uniforms, slots, inputs)
        if not (file := self._find(shader, features)):
            return None
        code = file.code
        included = self._included(code, slots)
        may_lack = {*optional, *code.skipped_words, *included.uniforms}
        own = {
            name: it for name, it in given.items() if name in code.uniforms or name not in may_lack
        }
        uniforms = self._uniforms(bind(code, self._checked(file, own, inputs)))
        chosen = {*own, *inputs.published}
        for name in _add_inputs(code, uniforms, own, chosen, slots, inputs):
            if name not in SAMPLERS and name not in included.uniforms:
                raise code.uniforms[name].declared.error(
                    f"{self._pass_name} has no slot named {name}: add one to its `reads`, "
                    "or give a value as a keyword"
                )
        if not code.defines(_MAIN):
            if not code.defines(_EFFECT):
                message = "it must have `void main()` or `vec3 effect(vec2 uv)`"
                raise ShaderError(f"{code.file}: {message}")
            return _effect_call(file, uniforms, slots, inputs)
        _check_sampler_count(code, _MOST_SAMPLERS)
        kinds = {name: uniform.kind for name, uniform in code.uniforms.items()}
        outline = ShaderOutline(
            kinds, features_among(code.words), visits_lights=False, discards="discard" in code.words
        )
        values = {name: uniforms[glsl_name(name)] for name in kinds.keys() - included.uniforms}
        values |= {name: it for name, it in {**slots, **given}.items() if name in included.uniforms}
        return ShaderCall(file, None, outline.joined(included), values)

    def _uniforms(self, params: BoundParams) -> dict[str, object]:
        return param_uniforms(params, self._renderer.uploads, self._renderer.samplers)

    def _included(self, code: ShaderCode, slots: Mapping[str, TextureSlot]) -> ShaderOutline:
        """Return the outline of the engine's files that a shader includes."""
        outline = _EMPTY
        for name in self._renderer.shaders.sources.included_by(code):
            outline = outline.joined(self._renderer.outlines[name])
        if SHADOW_ATLAS.name in outline.uniforms and SHADOW_ATLAS.name not in slots:
            raise ShaderError(
                f"{code.file} includes the engine's shadows: "
                f"add TextureSlot.SHADOW_ATLAS to the `reads` of {self._pass_name}"
            )
        return outline

    def _find(self, shader: paths.PathLike, features: frozenset[str]) -> ShaderFile | None:
        """Return the game's file of this name, or None if only the engine has one."""
        if not isinstance(shader, str | os.PathLike):
            raise TypeError(f"a shader must be the path of a GLSL file, not {shader!r}")
        if (key := (shader, features)) not in self._files:
            path = paths.from_caller(shader)
            is_engines = shader in self._renderer.shaders.sources and not path.is_file()
            defined = frozenset(name for name in features if not name.startswith(OFF))
            self._files[key] = None if is_engines else ShaderFile.of(path, defined)
        return self._files[key]

    def _checked(
        self, file: ShaderFile, given: Mapping[str, object], inputs: ShaderInputs
    ) -> dict[str, Param]:
        """Return the values that the pass or an earlier one gave, checked against the shader."""
        declared = file.code.uniforms
        if taken := [name for name in _KEYWORDS if name in declared]:
            raise declared[taken[0]].declared.error(
                f"{taken[0]} is a keyword of the drawing methods: give this uniform another name"
            )
        values = {name: value for name, value in inputs.published.items() if name in declared}
        for name, value in given.items():
            values[name] = None if isinstance(value, TextureSlot) else value
        params = self._params[file] = checked_params(file, values)
        return params


def _add_inputs(
    code: ShaderCode,
    uniforms: dict[str, object],
    given: Mapping[str, object],
    chosen: Collection[str],
    slots: Mapping[str, TextureSlot],
    inputs: ShaderInputs,
) -> list[str]:
    """Put slots and the view's uniforms among `uniforms`. Return the samplers that get nothing.

    `chosen` names the uniforms that have a value already, which may be a slot in `given`.
    """
    unset = []
    for name, uniform in code.uniforms.items():
        value = given.get(name) if name in chosen else slots.get(name)
        if isinstance(value, TextureSlot):
            uniforms[glsl_name(name)] = _checked_slot(value, uniform)
        elif name not in chosen and _VIEW_UNIFORMS.get(name) == uniform.kind + uniform.brackets:
            uniforms[glsl_name(name)] = inputs.uniforms[name]
        elif uniform.is_sampler and name not in chosen:
            unset.append(name)
    return unset


def _effect_call(
    file: ShaderFile,
    uniforms: dict[str, object],
    slots: Mapping[str, TextureSlot],
    inputs: ShaderInputs,
) -> ShaderCall:
    code = _check_effect(file.code)
    kinds = {glsl_name(name): uniform.kind for name, uniform in code.uniforms.items()}
    # The colour's alpha is carried over, but the depth is resolved only if it is used.
    uniforms |= {SCENE_COLOR.name: slots.get(SCENE_COLOR.name), SCENE_DEPTH.name: None}
    for slot in (SCENE_COLOR, SCENE_DEPTH):
        if slot.name in code.words and slot.name not in code.uniforms:
            uniforms[slot.name] = slot
    uniforms["view_size"] = inputs.view.size
    features = features_among(code.words) | {"ORTHOGRAPHIC"}
    outline = ShaderOutline(kinds, features, visits_lights=False, discards="discard" in code.words)
    return ShaderCall(_EFFECT_STAGE, file, outline, uniforms)


def _check_effect(code: ShaderCode) -> ShaderCode:
    """Raise ShaderError unless a shader can run as an effect, and return it."""
    if not code.defines(_EFFECT):
        raise ShaderError(f"{code.file}: it must have the function `vec3 effect(vec2 uv)`")
    if code.defines(_MAIN):
        raise ShaderError(f"{code.file}: an effect has no `main`: the engine calls its `effect`")
    code.refuse_engine_includes()
    _check_sampler_count(code, _MOST_SAMPLERS - _EFFECT_SAMPLERS)
    return code


def compile_effect(renderer: Renderer, effect: ShaderInstance) -> None:
    """Compile an effect now, so that a mistake in it is raised where it is added."""
    file = effect.shader
    _check_effect(file.code)
    check_params = file.checks[effect]
    file.checks[effect] = lambda code: check_params(_check_effect(code))
    renderer.shaders.check("screen.vert", _EFFECT_STAGE, file)


def _check_sampler_count(code: ShaderCode, most: int) -> None:
    names = [name for name, uniform in code.uniforms.items() if uniform.is_sampler]
    if len(names) > most:
        raise ShaderError(
            f"{code.file}: it has {len(names)} samplers, and may have {most}: {', '.join(names)}"
        )


def _checked_slot(slot: TextureSlot, uniform: Uniform) -> TextureSlot:
    plain = "usampler2D" if FORMATS[slot.format].is_integer else "sampler2D"
    kinds = [plain, *[f"{plain}Array"] * bool(slot.layer and plain == "sampler2D")]
    kinds += ["sampler2DShadow"] * (slot.format == "depth")
    if uniform.kind not in kinds:
        raise uniform.declared.error(
            f'the slot {slot.name} is "{slot.format}", so {uniform.name} must be a {plain}'
        )
    return slot
