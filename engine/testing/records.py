"""Defines what MockGL records of a draw, and the error that it raises."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.gpu import enums


class MisuseError(AssertionError):
    """A `MockGL` raises this AssertionError for a GL call that is invalid or undefined.

    Examples are a draw with no vertex array, a sampler with no texture, and a deleted object.
    """


def require(condition: object, message: str) -> None:
    """Raise MisuseError with the message unless the condition holds."""
    if not condition:
        raise MisuseError(message)


@dataclass(eq=False)
class Image:
    """Stands for a texture or a renderbuffer. `texels` holds the uploaded bytes, row by row.

    `size`, `format` and `texels` are those of the largest mip level, and of a cube's first face.
    """

    name: int = 0
    kind: int = 0  # the target that it was first bound to
    size: tuple[int, ...] = ()
    format: int = 0
    samples: int = 0
    has_fixed_samples: bool = True
    writes: int = 0  # how often a part of it has been overwritten
    parameters: dict[int, Any] = field(default_factory=dict)
    # The size and the format of each mip level, by cube face and level.
    levels: dict[tuple[int, int], tuple[tuple[int, ...], int]] = field(default_factory=dict)
    texels: NDArray[np.uint8] | None = field(default=None, repr=False)

    @property
    def has_mipmaps(self) -> bool:
        return any(level for _, level in self.levels)


class Attachment(NamedTuple):
    """Names the part of an image that a framebuffer draws into."""

    image: Image
    level: int = 0
    face: int = 0
    layer: int = 0
    is_layered: bool = False  # it has every layer, for a geometry shader to choose from

    @property
    def size(self) -> tuple[int, ...]:
        return self.image.levels.get((self.face, self.level), ((0, 0), 0))[0]

    @property
    def format(self) -> int:
        return self.image.levels.get((self.face, self.level), ((0, 0), 0))[1]


@dataclass(eq=False)
class Framebuffer:
    """Stands for a framebuffer. `color` is the first of its colour images."""

    attachments: dict[int, Attachment] = field(default_factory=dict)  # by point
    draw_buffers: tuple[int, ...] = (enums.COLOR_ATTACHMENT0,)
    read_buffer: int = enums.COLOR_ATTACHMENT0

    @property
    def color(self) -> Image | None:
        return self._image(enums.COLOR_ATTACHMENT0)

    @property
    def depth(self) -> Image | None:
        return self._image(enums.DEPTH_ATTACHMENT)

    @property
    def size(self) -> tuple[int, ...]:
        sizes = ((*attachment.size, 1)[:2] for attachment in self.attachments.values())
        return tuple(map(min, zip(*sizes, strict=True)))

    @property
    def samples(self) -> int:
        return max(
            (attachment.image.samples for attachment in self.attachments.values()), default=0
        )

    def _image(self, point: int) -> Image | None:
        return self.attachments[point].image if point in self.attachments else None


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
    """The number of vertices in each instance, counting one for each index.

    In a scene of many distinct meshes, one call draws several. This is then their average.
    """
    instances: int
    """The number of instances. Each of the distinct meshes of one call counts as one."""
    enabled: frozenset[str]
    """The GL capabilities that were on, such as "DEPTH_TEST" or "CULL_FACE"."""
    clockwise: bool
    """Whether clockwise triangles counted as front faces."""
    system: str
    """The name of the system that drew, as `App.systems` has it. It is empty outside a frame."""
    entities: tuple[int, ...]
    """The entities whose meshes it drew, one for each instance. It is empty for any other draw."""
