"""Wraps GL textures, and lists their formats."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.buffers import source_of
from engine.gpu.device import Device

_SCALARS = {
    enums.UNSIGNED_BYTE: np.uint8,
    enums.UNSIGNED_INT: np.uint32,
    enums.HALF_FLOAT: np.float16,
    enums.FLOAT: np.float32,
}


@dataclass(frozen=True)
class Format:
    """Holds GL's internal format, format and type for a kind of texel, and its size."""

    internal: int
    channels: int
    scalar: int
    texel_bytes: int
    is_flipped: bool = False  # a framebuffer stores it top row first

    @property
    def is_integer(self) -> bool:
        """Return whether shaders read whole numbers from it, which GL cannot filter or blend."""
        return self.channels in (enums.RGBA_INTEGER, enums.RED_INTEGER)

    @property
    def channel_count(self) -> int:
        return self.texel_bytes // self.dtype.itemsize

    @property
    def dtype(self) -> np.dtype[Any]:
        """Return the numpy type of one channel."""
        return np.dtype(_SCALARS[self.scalar])


RGBA8 = Format(enums.RGBA8, enums.RGBA, enums.UNSIGNED_BYTE, 4)
SRGBA8 = Format(enums.SRGB8_ALPHA8, enums.RGBA, enums.UNSIGNED_BYTE, 4)
RGBA16F = Format(enums.RGBA16F, enums.RGBA, enums.HALF_FLOAT, 8)
RGBA32F = Format(enums.RGBA32F, enums.RGBA, enums.FLOAT, 16)
RGBA32UI = Format(enums.RGBA32UI, enums.RGBA_INTEGER, enums.UNSIGNED_INT, 16)
RG32F = Format(enums.RG32F, enums.RG, enums.FLOAT, 8)
R32F = Format(enums.R32F, enums.RED, enums.FLOAT, 4)
R32UI = Format(enums.R32UI, enums.RED_INTEGER, enums.UNSIGNED_INT, 4)
DEPTH = Format(enums.DEPTH_COMPONENT24, enums.DEPTH_COMPONENT, enums.UNSIGNED_INT, 4)
FORMATS = (RGBA8, SRGBA8, RGBA16F, RGBA32F, RGBA32UI, RG32F, R32F, R32UI, DEPTH)


class TextureShape(NamedTuple):
    """Holds all of a texture that Mesa's software renderer compiles into a program."""

    size: tuple[int, ...]  # the least that is a power of two along the same sides
    format: Format
    samples: int
    has_levels: bool = False

    @classmethod
    def of(cls, size: tuple[int, ...], texel_format: Format, samples: int = 0) -> "TextureShape":
        sides = [3 if side & (side - 1) else min(max(size[:2]), 2) for side in size[:2]]
        return cls((*sides, *[2] * len(size[2:])), texel_format, samples)


class Texture:
    """Wraps a GL texture. It is unfiltered unless it is read through a sampler.

    `size` is (width, height), or (width, height, layers) for an array texture.
    """

    sampler = 0  # as the value of a sampler uniform, it is read through no sampler object

    def __init__(
        self,
        device: Device,
        size: tuple[int, ...],
        texel_format: Format,
        pixels: NDArray[Any] | None = None,
        *,
        samples: int = 0,
    ) -> None:
        gl, limit = device.gl, device.driver.largest_texture
        if max(size[:2]) > limit:
            raise GraphicsError(
                f"a texture of {size[0]}x{size[1]} is more than this driver's {limit}x{limit}: "
                "make it smaller"
            )
        self._device, self.format, self.size = device, texel_format, size
        self.samples = samples
        self.shape = TextureShape.of(size, texel_format, samples)
        self.sampled: dict[object, Any] = {}  # what `Samplers.read` has returned for it
        kind_2d = enums.TEXTURE_2D_MULTISAMPLE if samples else enums.TEXTURE_2D
        self.kind = kind_2d if len(size) == 2 else enums.TEXTURE_2D_ARRAY
        self.name = device.create("Texture")
        self._device.edit_texture(self.kind, self.name)
        if samples:
            # Sample locations must be fixed, or it could not share a target with a renderbuffer.
            gl.glTexImage2DMultisample(self.kind, samples, texel_format.internal, *size, True)
        else:
            gl.glTexParameteri(self.kind, enums.TEXTURE_MIN_FILTER, enums.NEAREST)
            gl.glTexParameteri(self.kind, enums.TEXTURE_MAG_FILTER, enums.NEAREST)
            contiguous = None if pixels is None else np.ascontiguousarray(pixels)
            address = None if contiguous is None else contiguous.ctypes.data
            allocate = gl.glTexImage2D if len(size) == 2 else gl.glTexImage3D
            allocate(
                self.kind,
                0,
                texel_format.internal,
                *size,
                0,
                texel_format.channels,
                texel_format.scalar,
                address,
            )
        byte_count = math.prod(size) * texel_format.texel_bytes * max(samples, 1)
        device.count_allocation(
            "Texture", self.name, byte_count, f"making a {size[0]}x{size[1]} texture"
        )

    def mipmapped(self) -> "Texture":
        """Generate the mip levels, and return this texture."""
        self._device.edit_texture(self.kind, self.name)
        self._device.gl.glGenerateMipmap(self.kind)
        self.shape = self.shape._replace(has_levels=True)
        return self

    def with_levels(self, levels: Iterable[NDArray[Any]]) -> "Texture":
        """Upload a 2D texture's mip levels, from the second to the last, and return it."""
        self._device.edit_texture(self.kind, self.name)
        form, self.shape = self.format, self.shape._replace(has_levels=True)
        for level, texels in enumerate(levels, 1):
            data = np.ascontiguousarray(texels, form.dtype)
            layout = *data.shape[1::-1], 0, form.channels, form.scalar
            self._device.gl.glTexImage2D(self.kind, level, form.internal, *layout, data.ctypes.data)
        return self

    def write(
        self, row: int, width: int, height: int, data: NDArray[np.uint8], *, left: int = 0
    ) -> None:
        """Overwrite rows. The driver may first wait for every pending draw that reads them."""
        self._device.edit_texture(self.kind, self.name)
        texel_format, address = self.format, source_of(data)
        self._device.gl.glTexSubImage2D(
            self.kind,
            0,
            left,
            row,
            width,
            height,
            texel_format.channels,
            texel_format.scalar,
            address,
        )

    def delete(self) -> None:
        self._device.delete("Texture", self.name)
