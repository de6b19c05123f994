"""Works out what a material's shader does, so that culling and shadows can allow for it."""

import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from engine.core.errors import GloamWarning, LimitError
from engine.resources.glsl.code import ShaderCode
from engine.resources.glsl.declarations import Declaration

# Of the 16 that GL 3.3 promises to each stage, what the engine leaves.
_VERTEX_SAMPLERS = 10
_MAP_AND_PARAM_SAMPLERS = 7
_SIGNATURES = {
    "vertex": "void vertex(inout Vertex)",
    "material": "void material(inout Surface)",
    "light": "vec3 light(Surface, Light)",
}
_ASSIGNMENT = r"(?: \. \w+| \[.*?\]| \))* (?:[-+*/]?=|\+\+|--) "

_known: "WeakKeyDictionary[ShaderCode, MaterialHooks]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Hook:
    """One of the functions of a material's shader, with all that it calls. It may be absent."""

    declarations: list[Declaration]

    def __bool__(self) -> bool:
        return bool(self.declarations)

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word in it, members' names too."""
        return frozenset(token.text for it in self.declarations for token in it.tokens)

    def may_write(self, member: str) -> bool:
        """Return whether it may change this member of a struct. False is certain."""
        text = " ".join(token.text for it in self.declarations for token in it.tokens)
        has_outputs = re.search(r"\b(?:in)?out (?!Vertex |Surface )|\bmodf\b", text)
        ending = " " if has_outputs else _ASSIGNMENT
        patterns = rf"\. {member}{ending}", rf"(?:\+\+|--) \w+ \. {member} ", r"(Vertex|Surface) \("
        return any(re.search(pattern, text) for pattern in patterns)


class MaterialHooks:
    """What one version of a material's shader has and does."""

    def __init__(self, code: ShaderCode) -> None:
        self.vertex, self.material, self.light = (
            Hook(code.reached_from([name]) if code.defines(signature) else [])
            for name, signature in _SIGNATURES.items()
        )
        self.moves = self.vertex.may_write("position")
        self.sets_alpha = self.material.may_write("alpha")
        self.sets_roughness = self.material.may_write("roughness")
        self.cuts = self.sets_alpha or "discard" in self.material.words
        # What the code that decides the mesh's outline mentions.
        self.shaping_words = self.vertex.words | (self.material.words if self.cuts else set())
        self._file, self._samplers = code.file, _samplers_of(code)
        self.check_samplers(maps=[])
        _check_declarations(code)
        functions = [it.function.text for it in code.declarations if it.function]
        if functions and not (self.vertex or self.material or self.light):
            message = f"{code.file} does nothing: it has no function vertex, material or light"
            warnings.warn(f"{message}, only {', '.join(functions)}", GloamWarning, stacklevel=2)

    def check_samplers(self, maps: list[str]) -> None:
        """Raise LimitError if the shader has more samplers than a Material with `maps` leaves."""
        in_fragments = self.material.words | self.light.words
        for words, room, where in (
            (self.vertex.words, _VERTEX_SAMPLERS, "vertex"),
            (in_fragments, _MAP_AND_PARAM_SAMPLERS - len(maps), "material and light"),
        ):
            if len(used := [name for name in self._samplers if name in words]) > room:
                beside = f" beside the Material's {', '.join(maps)}" * (words is in_fragments)
                raise LimitError(
                    f"{self._file} reads {len(used)} samplers in {where} ({', '.join(used)}), but "
                    f"there is room for {room}{beside * bool(maps)}: put several in the channels "
                    "of one image"
                )


def hooks_of(code: ShaderCode) -> MaterialHooks:
    """Return what a shader does. Raises a GloamError if it cannot be a material's."""
    if code not in _known:
        _known[code] = MaterialHooks(code)
    return _known[code]


def _samplers_of(code: ShaderCode) -> list[str]:
    samplers = [uniform for uniform in code.uniforms.values() if uniform.is_sampler]
    for sampler in samplers:
        if sampler.kind != "sampler2D":
            raise sampler.declared.error(f"{sampler.name} must be a sampler2D, not {sampler.kind}")
    return [sampler.name for sampler in samplers]


def _check_declarations(code: ShaderCode) -> None:
    code.refuse_engine_includes()
    for declaration in code.declarations:
        if {"in", "out", "attribute"}.intersection(declaration.qualifiers):
            raise declaration.tokens[0].error(
                "a material's shader has no inputs or outputs of its own: "
                "to pass a value from vertex to material, declare it `varying`"
            )
