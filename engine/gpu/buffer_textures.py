"""Stores a long array in a buffer texture, which a shader indexes with one number."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.buffers import Buffer, source_of
from engine.gpu.device import Device
from engine.gpu.driver import DRIVER_REMEDY

_TEXEL_BYTES = 16


class BufferTexture:
    """Wraps a buffer of RGBA32UI texels, for a `usamplerBuffer`.

    A software rasteriser reads one far quicker than a 2D texture, since it has no mip levels.
    """

    kind, sampler = enums.TEXTURE_BUFFER, 0  # how a program binds it

    def __init__(self, device: Device, texels: NDArray[Any]) -> None:
        self.length, limit = texels.nbytes // _TEXEL_BYTES, device.driver.longest_buffer_texture
        if self.length > limit:
            raise GraphicsError(
                f"a buffer texture of {self.length:,} texels is more than this driver's "
                f"{limit:,}. {DRIVER_REMEDY}"
            )
        self._device, self._buffer = device, Buffer(device, enums.TEXTURE_BUFFER)
        # Mesa compiles into a program whether the size in bytes is a power of two, and whether its
        # second byte is 0. So in software all sizes end alike.
        if device.driver.tuning.compiler_threads:
            spare = -self.length % 4096 + 17
            texels = np.pad(texels.reshape(-1).view(np.uint8), (0, spare * _TEXEL_BYTES))
        self._buffer.fill(texels, enums.DYNAMIC_DRAW)
        self.name = device.create("Texture")
        device.edit_texture(enums.TEXTURE_BUFFER, self.name)
        device.gl.glTexBuffer(enums.TEXTURE_BUFFER, enums.RGBA32UI, self._buffer.name)
        doing = f"making a buffer texture of {self.length:,} texels"
        device.count_allocation("Buffer", self._buffer.name, texels.nbytes, doing)

    def write(self, first: int, texels: NDArray[Any]) -> None:
        """Overwrite texels. The driver may first wait for every pending draw that reads them."""
        data = np.ascontiguousarray(texels)
        self._buffer.bind()
        self._device.gl.glBufferSubData(
            enums.TEXTURE_BUFFER, first * _TEXEL_BYTES, data.nbytes, source_of(data)
        )

    def delete(self) -> None:
        self._device.delete("Texture", self.name)
        self._device.delete("Buffer", self._buffer.name)
