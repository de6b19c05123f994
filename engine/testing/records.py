"""Defines the GL objects that MockGL keeps, and what it records of a draw."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


class MisuseError(AssertionError):
    """A `MockGL` raises this AssertionError for a GL call that is invalid or undefined.

    Examples are a draw with no vertex array, a sampler with no texture, and a deleted object.
    """


def require(condition: object, message: str) -> None:
    """Raise MisuseError with the message unless the condition holds."""
    if not condition:
        raise MisuseError(message)


@dataclass(eq=False)
class Buffer:
    size: int = 0
    data: bytes = b""


@dataclass(eq=False)
class Image:
    """Stands for a texture or a renderbuffer. `texels` holds the uploaded bytes, row by row."""

    kind: int = 0  # the target that a texture was first bound to
    size: tuple[int, ...] = ()
    format: int = 0
    samples: int = 0
    has_mipmaps: bool = False
    writes: int = 0  # how often glTexSubImage2D has overwritten part of it
    parameters: dict[int, int] = field(default_factory=dict)
    texels: NDArray[np.uint8] | None = field(default=None, repr=False)

    @property
    def has_area(self) -> bool:
        return bool(self.size) and 0 not in self.size


@dataclass(eq=False)
class Sampler:
    parameters: dict[int, int] = field(default_factory=dict)


@dataclass(eq=False)
class Framebuffer:
    color: Image | None = None
    depth: Image | None = None
    draws_color: bool = True
    reads_color: bool = True

    @property
    def images(self) -> list[Image]:
        return [image for image in (self.color, self.depth) if image]

    @property
    def size(self) -> tuple[int, ...]:
        return self.images[0].size

    @property
    def samples(self) -> int:
        return self.images[0].samples

    @property
    def complete(self) -> bool:
        color, depth = self.color, self.depth
        if color and depth:
            return color.samples == depth.samples and color.has_area and depth.has_area
        if color:
            return color.has_area
        return bool(depth and depth.has_area and not (self.draws_color or self.reads_color))


@dataclass(eq=False)
class Attribute:
    buffer: Buffer | None = None
    width: int = 0  # in bytes, like the two that follow
    stride: int = 0
    offset: int = 0
    divisor: int = 0
    enabled: bool = False


@dataclass(eq=False)
class VertexArray:
    attributes: dict[int, Attribute] = field(default_factory=dict)
    indices: Buffer | None = None


@dataclass(eq=False)
class Query:
    due: int = 0  # how many queries must have ended before its result is available
    nanoseconds: int = 0


@dataclass(eq=False)
class Shader:
    stage: int
    source: str = ""


@dataclass(frozen=True)
class Uniform:
    name: str
    kind: int
    length: int


@dataclass(eq=False)
class Program:
    sources: dict[int, str] = field(default_factory=dict)  # by stage
    linked: bool = False
    label: str = ""
    features: frozenset[str] = frozenset()
    unused: frozenset[str] = frozenset()  # switches that are off, in lower case like their maps
    uniforms: list[Uniform] = field(default_factory=list)  # by location
    samplers: list[Uniform] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Draw:
    """A Draw is one draw call that a `MockGL` recorded, with the GL state at that moment."""

    target: Framebuffer | None
    """The framebuffer, with `size`, `samples`, `color` and `depth`. None is the window."""
    viewport: tuple[int, int, int, int]
    """The viewport's left, bottom, width and height, in pixels."""
    program: str
    """The name of the fragment shader's file, such as "lit.frag" or "depth.frag"."""
    features: frozenset[str]
    """The switches that the shader was compiled with, such as "PHONG"."""
    uniforms: dict[str, Any]
    """The uniforms' values by name. Floats are numpy arrays, and a matrix is [row, column]."""
    textures: dict[str, Image]
    """The bound textures by sampler name, apart from maps that `features` leaves out.

    Each has a `size`, and `texels`, an array of the bytes that were uploaded.
    """
    vertices: int
    """The number of vertices in each instance, counting one for each index."""
    instances: int
    """The number of instances."""
    enabled: frozenset[str]
    """The GL capabilities that were on, such as "DEPTH_TEST" or "CULL_FACE"."""
    clockwise: bool
    """Whether clockwise triangles counted as front faces."""
