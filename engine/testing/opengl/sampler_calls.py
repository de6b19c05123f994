"""Implements the calls that set how a texture is sampled, on it or on a sampler object."""

from collections.abc import Callable
from functools import partial
from typing import Any

from engine.testing.opengl import memory
from engine.testing.opengl.enums import COMPARISONS, GL, Enums, name_of
from engine.testing.opengl.memory import Pointer
from engine.testing.opengl.state import Sampler, State
from engine.testing.opengl.texture_calls import MULTISAMPLED, bound_texture, check_unit
from engine.testing.records import Image, MisuseError, require

_ANISOTROPY = 0x84FE  # of EXT_texture_filter_anisotropic
_WRAPS = (GL.TEXTURE_WRAP_S, GL.TEXTURE_WRAP_T, GL.TEXTURE_WRAP_R)
_SWIZZLES = range(GL.TEXTURE_SWIZZLE_R, GL.TEXTURE_SWIZZLE_A + 1)
_OF_FOUR = (GL.TEXTURE_BORDER_COLOR, GL.TEXTURE_SWIZZLE_RGBA)
_SAMPLER_DEFAULTS = {
    GL.TEXTURE_MIN_FILTER: GL.NEAREST_MIPMAP_LINEAR,
    GL.TEXTURE_MAG_FILTER: GL.LINEAR,
    **dict.fromkeys(_WRAPS, GL.REPEAT),
    GL.TEXTURE_MIN_LOD: -1000,
    GL.TEXTURE_MAX_LOD: 1000,
    GL.TEXTURE_LOD_BIAS: 0,
    GL.TEXTURE_COMPARE_MODE: GL.NONE,
    GL.TEXTURE_COMPARE_FUNC: GL.LEQUAL,
    GL.TEXTURE_BORDER_COLOR: (0, 0, 0, 0),
    _ANISOTROPY: 1,
}
_TEXTURE_DEFAULTS = _SAMPLER_DEFAULTS | {
    GL.TEXTURE_BASE_LEVEL: 0,
    GL.TEXTURE_MAX_LEVEL: 1000,
    **dict(zip(_SWIZZLES, (GL.RED, GL.GREEN, GL.BLUE, GL.ALPHA), strict=True)),
}
_RECTANGLE_DEFAULTS = {
    **_TEXTURE_DEFAULTS,
    GL.TEXTURE_MIN_FILTER: GL.LINEAR,
    **dict.fromkeys(_WRAPS, GL.CLAMP_TO_EDGE),
}
_ALLOWED = {
    GL.TEXTURE_MIN_FILTER: Enums(
        "a filter",
        """NEAREST LINEAR NEAREST_MIPMAP_NEAREST LINEAR_MIPMAP_NEAREST NEAREST_MIPMAP_LINEAR
        LINEAR_MIPMAP_LINEAR""",
    ),
    GL.TEXTURE_MAG_FILTER: Enums("a filter for magnifying", "NEAREST LINEAR"),
    GL.TEXTURE_COMPARE_MODE: Enums("a mode of comparing", "NONE COMPARE_REF_TO_TEXTURE"),
    GL.TEXTURE_COMPARE_FUNC: COMPARISONS,
    **dict.fromkeys(
        _WRAPS, Enums("a wrap", "REPEAT MIRRORED_REPEAT CLAMP_TO_EDGE CLAMP_TO_BORDER")
    ),
    **dict.fromkeys(_SWIZZLES, Enums("a swizzle", "RED GREEN BLUE ALPHA ZERO ONE")),
}
_LEAST = {GL.TEXTURE_BASE_LEVEL: 0, GL.TEXTURE_MAX_LEVEL: 0, _ANISOTROPY: 1}

_Finder = Callable[[State, int], Image | Sampler]


def parameters_of(owner: Image | Sampler) -> dict[int, Any]:
    """Return every parameter of a texture or a sampler, with the defaults of those not set."""
    if isinstance(owner, Sampler):
        return _SAMPLER_DEFAULTS | owner.parameters
    is_rectangle = owner.kind == GL.TEXTURE_RECTANGLE
    return (_RECTANGLE_DEFAULTS if is_rectangle else _TEXTURE_DEFAULTS) | owner.parameters


def _texture(state: State, target: int) -> Image:
    has_none = target in MULTISAMPLED or target == GL.TEXTURE_BUFFER
    require(not has_none, "a multisampled texture or a buffer texture has no filter")
    return bound_texture(state, target)


def _sampler(state: State, name: int) -> Sampler:
    sampler: Sampler = state.find("Sampler", name)
    return sampler


def _set(find: _Finder, state: State, owner: int, parameter: int, value: float) -> None:
    found = find(state, owner)
    if parameter in _OF_FOUR or parameter not in parameters_of(found):
        raise MisuseError(f"{name_of(parameter)} is not a parameter that it sets")
    if parameter in _LEAST and value < _LEAST[parameter]:
        raise MisuseError(f"{name_of(parameter)} cannot be {value}")
    if parameter in (GL.TEXTURE_BASE_LEVEL, GL.TEXTURE_MAX_LEVEL):
        value = round(value)
    found.parameters[parameter] = (
        _ALLOWED[parameter].check(int(value)) if parameter in _ALLOWED else value
    )
    state.verified.clear()


def _set_at(
    find: _Finder, kind: str, state: State, owner: int, parameter: int, at: Pointer
) -> None:
    values = memory.read(at, kind, 4 if parameter in _OF_FOUR else 1).tolist()
    if parameter == GL.TEXTURE_BORDER_COLOR:
        find(state, owner).parameters[parameter] = tuple(values)
        return
    for each, value in zip(_SWIZZLES if len(values) > 1 else [parameter], values, strict=True):
        _set(find, state, owner, each, value)


def _get(find: _Finder, kind: str, state: State, owner: int, parameter: int, at: Pointer) -> None:
    answers = parameters_of(find(state, owner))
    if GL.TEXTURE_SWIZZLE_R in answers:
        answers[GL.TEXTURE_SWIZZLE_RGBA] = [answers[each] for each in _SWIZZLES]
    memory.answer(at, kind, answers, parameter)


GENERATED: dict[str, Callable[..., None]] = {
    f"gl{verb}{noun}Parameter{suffix}": partial(function, find, kind)
    for verb, function in (("", _set_at), ("Get", _get))
    for noun, find in (("Tex", _texture), ("Sampler", _sampler))
    for suffix, kind in (("fv", "float"), ("iv", "int"), ("Iiv", "int"), ("Iuiv", "uint"))
}
glTexParameteri = glTexParameterf = partial(_set, _texture)
glSamplerParameteri = glSamplerParameterf = partial(_set, _sampler)


def glBindSampler(state: State, unit: int, name: int) -> None:
    state.samplers[check_unit(unit)] = state.find("Sampler", name) if name else None
