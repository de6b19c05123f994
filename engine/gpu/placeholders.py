"""Makes tiny textures for the samplers that have nothing to read."""

import math

import numpy as np

from engine.gpu import enums
from engine.gpu.buffer_textures import BufferTexture
from engine.gpu.device import Device
from engine.gpu.sampler_reset import SamplerReset
from engine.gpu.textures import DEPTH, RGBA8, RGBA32UI, Format, Texture, TextureShape

_SHAPES: dict[int, tuple[tuple[int, ...], Format, int]] = {  # size, format and samples
    enums.SAMPLER_2D: ((1, 1), RGBA8, 0),
    enums.SAMPLER_2D_SHADOW: ((1, 1), DEPTH, 0),
    enums.UNSIGNED_INT_SAMPLER_2D: ((1, 1), RGBA32UI, 0),
    enums.SAMPLER_2D_ARRAY: ((1, 1, 1), RGBA8, 0),
    enums.SAMPLER_2D_MULTISAMPLE: ((1, 1), RGBA8, 1),
}


class Placeholders(dict[int, Texture | BufferTexture]):
    """Holds a one-texel texture for each GL sampler type, made when it is first asked for.

    A program keeps a sampler that is behind a branch, and Apple's driver, for one, complains of
    any that has no complete texture, whether or not the branch is taken. Colours are zeros, and
    a shadow map is at the far plane, so that it shadows nothing.
    """

    def __init__(self, device: Device) -> None:
        super().__init__()
        self._device = device
        self.sampler_reset: SamplerReset | None = None  # once a program has needed it

    def __missing__(self, sampler_type: int) -> Texture | BufferTexture:
        if sampler_type == enums.UNSIGNED_INT_SAMPLER_BUFFER:
            self[sampler_type] = BufferTexture(self._device, np.zeros(4, np.uint32))
            return self[sampler_type]
        size, texel_format, samples = _SHAPES[sampler_type]
        texel = np.full(texel_format.texel_bytes, 255 * (texel_format is DEPTH), np.uint8)
        texture = self[sampler_type] = Texture(
            self._device, size, texel_format, texel, samples=samples
        )
        if texel_format is DEPTH:
            mode = enums.TEXTURE_COMPARE_MODE, enums.COMPARE_REF_TO_TEXTURE
            self._device.gl.glTexParameteri(texture.kind, *mode)
        return texture


class Blanks(dict[TextureShape, Texture]):
    """Holds a texture of zeros for each shape, made when it is first asked for."""

    def __init__(self, device: Device) -> None:
        super().__init__()
        self._device = device

    def __missing__(self, shape: TextureShape) -> Texture:
        zeros = np.zeros(math.prod(shape.size) * shape.format.texel_bytes, np.uint8)
        texture = Texture(self._device, shape.size, shape.format, zeros, samples=shape.samples)
        self[shape] = texture.mipmapped() if shape.has_levels else texture
        return texture
