"""Holds the values that a game gives to a shader's uniforms, and checks them with no GL."""

import os
import reprlib
from collections.abc import Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np
from PIL import Image

from engine.core.errors import ShaderError, unknown
from engine.core.paths import from_caller
from engine.resources.glsl.code import ShaderCode
from engine.resources.glsl.uniforms import Numbers, Uniform, as_tuples
from engine.resources.image_data import ImageData
from engine.resources.render_texture import RenderTexture
from engine.resources.resource import Resource, serial_of
from engine.resources.shader_file import ShaderFile
from engine.resources.texture_map import TextureBinding, TextureMap, binding_numbered, state_of

# Each uniform's name, and its numbers or its map. A sampler with no map has None.
BoundParams = tuple[tuple[str, Numbers | TextureBinding | None], ...]

_MOST_NUMBERS = 256  # with no shader to ask, a larger array is taken for an image
_instances: "WeakSet[ShaderInstance]" = WeakSet()


class Param(NamedTuple):
    """One param: what it reads as, and the numbers or the resource that it stands for."""

    shown: Any
    value: Numbers | Resource


class Params(MutableMapping[str, Any]):
    """Params are the values of a shader's uniforms, by name. They work as a dict does.

    A change shows in the next frame. A name that is no uniform, or a value that does not fit it,
    raises a `GloamError` at once. Numbers read back as tuples, so assign a whole vector.
    """

    def _load(self) -> tuple[ShaderFile | None, Mapping[str, Param]]:
        raise NotImplementedError

    def _store(self, params: dict[str, Param]) -> None:
        raise NotImplementedError

    def _owner(self) -> object:
        """Return what holds the values. Several Params may show the same ones."""
        return self

    def __getitem__(self, name: str) -> Any:
        return self._load()[1][name].shown

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(value, TextureMap):
            state_of(value).refresh()  # it may have been painted on
        shader, params = self._load()
        self._store({**params, **checked_params(shader, {name: value})})

    def __delitem__(self, name: str) -> None:
        params = dict(self._load()[1])
        del params[name]
        self._store(params)

    def __iter__(self) -> Iterator[str]:
        return iter(self._load()[1])

    def __len__(self) -> int:
        return len(self._load()[1])

    def __repr__(self) -> str:
        return repr(dict(self))

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}

    def copy(self) -> dict[str, Any]:
        """Return the params as a plain dict."""
        return dict(self)


class ParamAttributes:
    """Shows Params as attributes, for a tween. A uniform with no param reads as its default."""

    def __init__(self, params: Params) -> None:
        vars(self)["_params"] = params

    def __getattr__(self, name: str) -> Any:
        shader, params = self._params._load()  # noqa: SLF001
        if name in params:
            return params[name].shown
        if shader is None:
            raise ShaderError(f"the param {name!r} names no uniform: give a shader")
        return _uniform_named(shader.code, name).default

    def __setattr__(self, name: str, value: object) -> None:
        self._params[name] = value


def owner_of(params: Params) -> object:
    """Return an object that is the same for all the Params that show one set of values."""
    return params._owner()  # noqa: SLF001


class ShaderInstance:
    """A shader with `params` of its own, for a post effect or a pass."""

    def __init__(self, shader: ShaderFile, params: Mapping[str, Any]) -> None:
        self.shader = shader
        self.values = values = checked_params(shader, params)
        self.params: Params = _InstanceParams(shader, values)
        shader.checks[self] = lambda code: bind(code, values)
        _instances.add(self)

    def bound(self) -> BoundParams:
        """Return the value of every uniform, for drawing."""
        return bind(self.shader.code, self.values)


class _InstanceParams(Params):
    def __init__(self, shader: ShaderFile, values: dict[str, Param]) -> None:
        self._shader, self._values = shader, values

    def _load(self) -> tuple[ShaderFile, Mapping[str, Param]]:
        return self._shader, self._values

    def _store(self, params: dict[str, Param]) -> None:
        self._values.clear()
        self._values.update(params)


def checked_params(shader: ShaderFile | None, values: Mapping[str, Any]) -> dict[str, Param]:
    """Return params, with their maps loaded. With no shader, only their form is checked."""
    params = {}
    for name, value in values.items():
        if not isinstance(name, str):
            raise ShaderError(f"a param's name must be text, not {name!r}")
        uniform = _uniform_named(shader.code, name) if shader else None
        try:
            params[name] = _param(uniform, value)
        except (TypeError, ValueError) as error:
            if type(error) not in (TypeError, ValueError):  # a map's file is at fault
                raise
            raise _refusal(name, uniform, value) from None
    return params


def reloaded_maps(params: Mapping[str, Param], files: list[Path]) -> dict[str, Param]:
    """Return the params that name one of these files, read again. A TextureMap reloads in place."""
    for shown, _ in params.values():
        if isinstance(shown, TextureMap) and state_of(shown).path in files:
            shown.image = shown.image
    stale = {name: it for name, (it, _) in params.items() if isinstance(it, Path) and it in files}
    return checked_params(None, stale)


def reload_instances_maps(files: list[Path]) -> None:
    """Reload each map among the params of every ShaderInstance that names one of these files."""
    for instance in list(_instances):
        instance.values.update(reloaded_maps(instance.values, files))


def bind(code: ShaderCode, params: Mapping[str, Param]) -> BoundParams:
    """Return the value of each of a shader's uniforms. Raises ShaderError if a param is unfit."""
    values = {name: uniform.default for name, uniform in code.uniforms.items()}
    for name, (shown, value) in params.items():
        uniform = _uniform_named(code, name)
        if uniform.is_sampler and isinstance(value, Resource | None):
            values[name] = value and binding_numbered(serial_of(value))
            continue
        try:
            values[name] = uniform.converted(value)
        except ValueError:
            raise _refusal(name, uniform, shown) from None
    return tuple(values.items())


def _uniform_named(code: ShaderCode, name: str) -> Uniform:
    if name in code.uniforms:
        return code.uniforms[name]
    if name == "time":
        raise ShaderError(f"{code.file}: the engine sets time, so it is no param")
    if not code.uniforms:
        raise ShaderError(f"{code.file}: the param {name!r} names no uniform, since it has none")
    cause = unknown("uniform", name, code.uniforms)
    raise ShaderError(f"{code.file}: a param names an {cause}")


def _param(uniform: Uniform | None, value: Any) -> Param:
    if uniform and not uniform.is_sampler:
        numbers = uniform.converted(value)
        return Param(numbers, numbers)
    if value is None:
        return Param(None, None)
    if isinstance(value, str | os.PathLike | Image.Image):
        source = value if isinstance(value, Image.Image) else from_caller(value)
        return Param(source, ImageData.of(source))
    if isinstance(value, np.ndarray) and (uniform or _looks_like_an_image(value)):
        value = TextureMap(value)
    if isinstance(value, ImageData | TextureMap | RenderTexture):
        return Param(value, value)
    if uniform or (array := np.asarray(value)).dtype.kind not in "biuf":
        raise ValueError
    numbers = as_tuples(array.tolist())
    return Param(numbers, numbers)


def _looks_like_an_image(array: Any) -> bool:
    return bool(array.ndim > 1 and (array.dtype == np.uint8 or array.size > _MOST_NUMBERS))


def _refusal(name: str, uniform: Uniform | None, value: object) -> ShaderError:
    shape = getattr(value, "shape", ())
    found = f"an array of shape {shape}" if len(shape) > 1 else reprlib.repr(value)
    if uniform is None:
        return ShaderError(f"the param {name!r} must be numbers or a map, not {found}")
    return uniform.declared.error(
        f"the param for `{uniform.kind} {name}{uniform.brackets}` must be {uniform.rule}, "
        f"not {found}"
    )
