"""Holds a mocked context's objects and bindings, and checks each draw against GL's rules."""

import itertools
from typing import Any

from engine.gpu import enums
from engine.gpu.programs import SAMPLED_KINDS
from engine.testing.records import (
    Buffer,
    Draw,
    Framebuffer,
    Image,
    MisuseError,
    Program,
    Query,
    Sampler,
    Uniform,
    VertexArray,
    require,
)

_KINDS = (
    *("Buffer", "Framebuffer", "Program", "Query", "Renderbuffer"),
    *("Sampler", "Shader", "Texture", "VertexArray"),
)
COMBINED_UNITS = 48  # 16 for each of three stages
_WITHOUT_MIPMAPS = {enums.NEAREST, enums.LINEAR}


class State:
    """Holds the objects and the bindings of one mocked GL context."""

    def __init__(self) -> None:
        self.objects: dict[str, dict[int, Any]] = {kind: {} for kind in _KINDS}
        self._names = itertools.count(1)  # never reused, so that a stale one is always caught
        self.array_buffer: Buffer | None = None
        self.vertex_array: VertexArray | None = None
        self.program: Program | None = None
        self.query: Query | None = None
        self.renderbuffer: Image | None = None
        self.draw_target: Framebuffer | None = None
        self.read_target: Framebuffer | None = None
        self.unit = 0
        self.textures: dict[tuple[int, int], Image | None] = {}  # by unit and kind
        self.samplers: dict[int, Sampler | None] = {}
        self.enabled: set[str] = set()
        self.viewport = (0, 0, 0, 0)
        self.clockwise = False

    def add(self, kind: str, thing: object) -> int:
        """Store a new GL object, and return its name."""
        name = next(self._names)
        self.objects[kind][name] = thing
        return name

    def find(self, kind: str, name: int) -> Any:
        """Return the GL object with this name. Raises MisuseError if there is none."""
        try:
            return self.objects[kind][name]
        except KeyError:
            raise MisuseError(f"{kind} {name} was deleted, or never made") from None

    def find_or_none(self, kind: str, name: int) -> Any:
        return self.find(kind, name) if name else None

    def remove(self, kind: str, name: int) -> None:
        """Delete a GL object and, as GL does, unbind it everywhere."""
        gone = self.find(kind, name)
        del self.objects[kind][name]
        for binding, bound in vars(self).items():
            if bound is gone:
                setattr(self, binding, None)
        self.textures = {key: image for key, image in self.textures.items() if image is not gone}
        self.samplers = {unit: kept for unit, kept in self.samplers.items() if kept is not gone}

    def bound_texture(self, kind: int) -> Image:
        image = self.textures.get((self.unit, kind))
        require(image, f"no texture is bound to unit {self.unit}")
        assert image is not None
        return image

    def bound_array(self) -> VertexArray:
        require(self.vertex_array, "no vertex array is bound, and a core context has no default")
        assert self.vertex_array is not None
        return self.vertex_array

    def current_program(self) -> Program:
        require(self.program, "no program is in use")
        assert self.program is not None
        return self.program

    def check_target(self) -> None:
        require(not self.draw_target or self.draw_target.complete, "the target is incomplete")

    def check_draw(self, vertices: int, instances: int) -> dict[str, Image]:
        """Raise MisuseError if a draw would be invalid now. Return its textures, by sampler.

        `vertices` is how many are known to be read.
        """
        program = self.current_program()
        for location, part in self.bound_array().attributes.items():
            if part.enabled:
                count = -(-instances // part.divisor) if part.divisor else vertices
                end = part.offset + (count - 1) * part.stride + part.width if count else 0
                if part.buffer is None or end > part.buffer.size:
                    raise MisuseError(f"attribute {location} reads past its buffer, or has none")
        self.check_target()
        on_unit: dict[int, Uniform] = {}
        textures = {}
        for sampler in program.samplers:
            unit = program.values[sampler.name]
            other = on_unit.setdefault(unit, sampler)
            if other.kind != sampler.kind:
                names = f"{other.name} and {sampler.name}"
                raise MisuseError(f"{names} are samplers of different types on texture unit {unit}")
            if not (image := self.textures.get((unit, SAMPLED_KINDS[sampler.kind]))):
                raise MisuseError(f"{sampler.name} has no texture on unit {unit}")
            self._check_sampling(sampler, image, self.samplers.get(unit))
            textures[sampler.name] = image
        return textures

    def describe_draw(self, textures: dict[str, Image], vertices: int, instances: int) -> Draw:
        """Return the record of a draw call that is made in the current state."""
        program = self.current_program()
        return Draw(
            self.draw_target,
            self.viewport,
            program.label,
            program.features,
            dict(program.values),
            {name: image for name, image in textures.items() if name not in program.unused},
            vertices,
            instances,
            frozenset(self.enabled),
            self.clockwise,
        )

    def _check_sampling(self, sampler: Uniform, image: Image, override: Sampler | None) -> None:
        parameters = (override or image).parameters
        minify = parameters.get(enums.TEXTURE_MIN_FILTER)  # GL's default needs mipmaps
        compares = parameters.get(enums.TEXTURE_COMPARE_MODE) == enums.COMPARE_REF_TO_TEXTURE
        target, is_integer = self.draw_target, image.format == enums.RGBA32UI
        if target and (image is target.color or image is target.depth):
            problem = "reads the texture that is being drawn into"
        elif not (
            image.size and (image.samples or image.has_mipmaps or minify in _WITHOUT_MIPMAPS)
        ):
            problem = "reads a texture that lacks its image or its mipmaps"
        elif is_integer != (sampler.kind == enums.UNSIGNED_INT_SAMPLER_2D):
            problem = "and its texture differ: integer or float"
        elif is_integer and minify != enums.NEAREST:
            problem = "filters an integer texture"
        elif compares != (sampler.kind == enums.SAMPLER_2D_SHADOW):
            problem = "and its texture differ: compared or not"
        else:
            return
        raise MisuseError(f"{sampler.name} {problem}")
