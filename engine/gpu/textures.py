"""Textures: pictures, arrays of records, and images to draw into."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Ints
from engine.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.device import Device
from engine.layout import DATA_WIDTH

_MOST_UPLOADS = 16  # of separate runs of rows; past this, one upload spans them all


@dataclass(frozen=True)
class Format:
    internal: int
    channels: int
    scalar: int
    texel_bytes: int


RGBA8 = Format(enums.RGBA8, enums.RGBA, enums.UNSIGNED_BYTE, 4)
SRGBA8 = Format(enums.SRGB8_ALPHA8, enums.RGBA, enums.UNSIGNED_BYTE, 4)
RGBA16F = Format(enums.RGBA16F, enums.RGBA, enums.HALF_FLOAT, 8)
RGBA32F = Format(enums.RGBA32F, enums.RGBA, enums.FLOAT, 16)
RGBA32UI = Format(enums.RGBA32UI, enums.RGBA_INTEGER, enums.UNSIGNED_INT, 16)
DEPTH = Format(enums.DEPTH_COMPONENT24, enums.DEPTH_COMPONENT, enums.UNSIGNED_INT, 4)
FORMATS = (RGBA8, SRGBA8, RGBA16F, RGBA32F, RGBA32UI, DEPTH)


class Texture:
    """Unfiltered, unless read through a sampler. A size of three numbers makes layers."""

    def __init__(
        self,
        device: Device,
        size: tuple[int, ...],
        form: Format,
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
        self._device, self._form, self.size = device, form, size
        flat = enums.TEXTURE_2D_MULTISAMPLE if samples else enums.TEXTURE_2D
        self.kind = flat if len(size) == 2 else enums.TEXTURE_2D_ARRAY
        self.name = device.create("Texture")
        self._device.edit_texture(self.kind, self.name)
        if samples:  # at fixed places, or it could not share a target with a renderbuffer
            gl.glTexImage2DMultisample(self.kind, samples, form.internal, *size, True)
        else:
            gl.glTexParameteri(self.kind, enums.TEXTURE_MIN_FILTER, enums.NEAREST)
            gl.glTexParameteri(self.kind, enums.TEXTURE_MAG_FILTER, enums.NEAREST)
            packed = None if pixels is None else np.ascontiguousarray(pixels)
            address = None if packed is None else packed.ctypes.data
            allocate = gl.glTexImage2D if len(size) == 2 else gl.glTexImage3D
            allocate(self.kind, 0, form.internal, *size, 0, form.channels, form.scalar, address)
        device.check(f"making a {size[0]}x{size[1]} texture")

    def mipmapped(self) -> "Texture":
        self._device.edit_texture(self.kind, self.name)
        self._device.gl.glGenerateMipmap(self.kind)
        return self

    def bind(self, unit: int, sampler: int = 0) -> None:
        self._device.bind_texture(unit, self.kind, self.name, sampler)

    def write(self, row: int, width: int, height: int, data: NDArray[np.uint8]) -> None:
        self._device.edit_texture(self.kind, self.name)
        form, address = self._form, data.ctypes.data
        self._device.gl.glTexSubImage2D(
            self.kind, 0, 0, row, width, height, form.channels, form.scalar, address
        )

    def delete(self) -> None:
        self._device.delete("Texture", self.name)


class DataTexture:
    """An array that shaders index. GL 3.3 has no storage buffers, and its others are too small."""

    def __init__(self, device: Device, form: Format = RGBA32F) -> None:
        self._device, self._form = device, form
        self.texture = Texture(device, (DATA_WIDTH, 1), form)
        self._held = b""

    def delete(self) -> None:
        self.texture.delete()

    def replace(self, records: NDArray[Any]) -> None:
        """Upload a small array, unless it is the last one again: writing waits for readers."""
        if (data := records.tobytes()) != self._held:
            self._held = data
            self.upload(records)

    def upload(self, records: NDArray[Any], changed: Ints | None = None) -> None:
        """Send the rows that hold the `changed` records, given in order; or all of them."""
        data = records.reshape(-1).view(np.uint8)
        row_bytes = DATA_WIDTH * self._form.texel_bytes
        rows = -(-len(data) // row_bytes)
        if rows > self.texture.size[1]:
            larger = Texture(self._device, (DATA_WIDTH, rows), self._form)
            self.texture.delete()
            self.texture, changed = larger, None
        runs = [(0, rows)] if changed is None else _runs(changed, records.itemsize, row_bytes)
        for first, end in runs:
            part = data[first * row_bytes : end * row_bytes]
            whole, rest = divmod(len(part), row_bytes)
            if whole:
                self.texture.write(first, DATA_WIDTH, whole, part)
            if rest:
                self.texture.write(first + whole, rest // self._form.texel_bytes, 1, part[-rest:])


def _runs(changed: Ints, record_bytes: int, row_bytes: int) -> list[tuple[int, int]]:
    """The ranges of rows that these records lie in."""
    if not len(changed):
        return []
    gaps = np.flatnonzero(np.diff(changed) > row_bytes // record_bytes)
    gaps = gaps if len(gaps) < _MOST_UPLOADS else gaps[:0]
    firsts = changed[np.append(0, gaps + 1)] * record_bytes // row_bytes
    ends = -(-(changed[np.append(gaps, -1)] + 1) * record_bytes // row_bytes)
    return list(zip(firsts.tolist(), ends.tolist(), strict=True))
