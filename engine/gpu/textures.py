"""Textures: pictures, arrays of records, and images to draw into."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Ints
from engine.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.device import Device
from engine.layout import DATA_WIDTH

_UPLOAD_UNIT = 16  # past those that programs sample, so an upload between draws disturbs none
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
R32UI = Format(enums.R32UI, enums.RED_INTEGER, enums.UNSIGNED_INT, 4)
DEPTH = Format(enums.DEPTH_COMPONENT24, enums.DEPTH_COMPONENT, enums.UNSIGNED_INT, 4)
FORMATS = (RGBA8, SRGBA8, RGBA16F, RGBA32F, R32UI, DEPTH)


class Texture:
    """Unfiltered and clamped until told otherwise. A size of three numbers makes layers."""

    def __init__(
        self,
        device: Device,
        size: tuple[int, ...],
        form: Format,
        pixels: NDArray[Any] | None = None,
    ) -> None:
        limit = device.driver.largest_texture
        if max(size[:2]) > limit:
            raise GraphicsError(
                f"a texture of {size[0]}x{size[1]} is more than this driver's {limit}x{limit}: "
                "make it smaller"
            )
        self._device, self._form, self.size = device, form, size
        self._sampler = self._comparer = 0
        self.kind = enums.TEXTURE_2D if len(size) == 2 else enums.TEXTURE_2D_ARRAY
        self.name = device.create("Texture")
        self._set(enums.NEAREST, enums.NEAREST, enums.CLAMP_TO_EDGE)
        packed = None if pixels is None else np.ascontiguousarray(pixels)
        address = None if packed is None else packed.ctypes.data
        allocate = device.gl.glTexImage2D if len(size) == 2 else device.gl.glTexImage3D
        allocate(self.kind, 0, form.internal, *size, 0, form.channels, form.scalar, address)
        device.check(f"making a {size[0]}x{size[1]} texture")

    def mipmapped(self, *, repeat: bool) -> "Texture":
        wrap = enums.REPEAT if repeat else enums.CLAMP_TO_EDGE
        self._set(enums.LINEAR_MIPMAP_LINEAR, enums.LINEAR, wrap)
        self._device.gl.glGenerateMipmap(self.kind)
        return self

    def comparing(self) -> "Texture":
        """The same depths, read as a filtered answer to "is this depth in front?"."""
        view = copy.copy(self)
        self._comparer = view._sampler = self._device.create("Sampler")
        for parameter, value in (
            (enums.TEXTURE_MIN_FILTER, enums.LINEAR),
            (enums.TEXTURE_MAG_FILTER, enums.LINEAR),
            (enums.TEXTURE_WRAP_S, enums.CLAMP_TO_EDGE),
            (enums.TEXTURE_WRAP_T, enums.CLAMP_TO_EDGE),
            (enums.TEXTURE_COMPARE_MODE, enums.COMPARE_REF_TO_TEXTURE),
            (enums.TEXTURE_COMPARE_FUNC, enums.LEQUAL),
        ):
            self._device.gl.glSamplerParameteri(view._sampler, parameter, value)
        return view

    def bind(self, unit: int) -> None:
        gl = self._device.gl
        gl.glActiveTexture(enums.TEXTURE0 + unit)
        gl.glBindTexture(self.kind, self.name)
        gl.glBindSampler(unit, self._sampler)

    def write(self, row: int, width: int, height: int, data: NDArray[np.uint8]) -> None:
        self.bind(_UPLOAD_UNIT)
        form, address = self._form, data.ctypes.data
        self._device.gl.glTexSubImage2D(
            self.kind, 0, 0, row, width, height, form.channels, form.scalar, address
        )

    def delete(self) -> None:
        self._device.delete("Texture", self.name)
        if self._comparer:
            self._device.delete("Sampler", self._comparer)

    def _set(self, minify: int, magnify: int, wrap: int) -> None:
        self.bind(_UPLOAD_UNIT)
        set_parameter = self._device.gl.glTexParameteri
        set_parameter(self.kind, enums.TEXTURE_MIN_FILTER, minify)
        set_parameter(self.kind, enums.TEXTURE_MAG_FILTER, magnify)
        set_parameter(self.kind, enums.TEXTURE_WRAP_S, wrap)
        set_parameter(self.kind, enums.TEXTURE_WRAP_T, wrap)


class DataTexture:
    """An array that shaders index. GL 3.3 has no storage buffers, and its others are too small."""

    def __init__(self, device: Device, form: Format = RGBA32F) -> None:
        self._device, self._form = device, form
        self.texture = Texture(device, (DATA_WIDTH, 1), form)
        self._held = b""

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
