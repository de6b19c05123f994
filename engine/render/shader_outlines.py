"""Finds what a shader declares and mentions, without compiling it."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from engine.render.shaders import OFF, Shaders, Sources

_UNIFORM = re.compile(r"(?m)^uniform (\w+) (\w+)")
_INCLUDE = re.compile(r'\n#include "(.+)"')


class ShaderOutline(NamedTuple):
    """Holds what a pass must know of a fragment shader to bind its inputs."""

    uniforms: dict[str, str]  # each one's GLSL type, by its name
    features: frozenset[str]  # all that it may ask about, so that no other recompiles it
    visits_lights: bool  # it is compiled for the view's lights
    discards: bool  # so it may leave some texels as they were

    def joined(self, other: "ShaderOutline") -> "ShaderOutline":
        """Return the outline of a shader that has the code of both."""
        return ShaderOutline(
            self.uniforms | other.uniforms,
            self.features | other.features,
            self.visits_lights or other.visits_lights,
            self.discards or other.discards,
        )


def features_among(words: Iterable[str]) -> frozenset[str]:
    """Return each word as a feature, both on and off."""
    return frozenset(prefix + word for word in words for prefix in ("", OFF))


class ShaderOutlines(dict[str, ShaderOutline]):
    """Holds the outline of each file in shaders/. Clear it when they have been read again."""

    def __init__(self, shaders: Shaders) -> None:
        super().__init__()
        self._shaders = shaders

    def __missing__(self, file: str) -> ShaderOutline:
        self[file] = _outline_of(_with_includes(self._shaders.sources, file))
        return self[file]


@functools.lru_cache(maxsize=64)
def _outline_of(text: str) -> ShaderOutline:
    uniforms = {name: kind for kind, name in _UNIFORM.findall(text)}
    words = set(re.findall(r"\w+", re.sub("//.*", "", text)))
    return ShaderOutline(
        uniforms, features_among(words), "visit_lights" in words, "discard" in words
    )


def _with_includes(sources: Sources, file: str) -> str:
    files = [file]
    for name in files:
        files += [it for it in _INCLUDE.findall(f"\n{sources[name]}") if it not in files]
    return "\n".join(sources[name] for name in files)
