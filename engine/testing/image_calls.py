"""Implements MockGL's calls for textures, samplers and framebuffers."""

import ctypes
import math

import numpy as np
from numpy.typing import NDArray

from engine.gpu import enums
from engine.gpu.textures import FORMATS
from engine.testing.records import Framebuffer, Image, require
from engine.testing.state import COMBINED_UNITS, State

_BY_INTERNAL = {form.internal: form for form in FORMATS}


class ImageCalls:
    """Gives MockGL the GL functions for textures, samplers and framebuffers."""

    _state: State
    _record: bool
    _limits: dict[int, int]

    def glActiveTexture(self, unit: int) -> None:
        self._state.unit = unit = unit - enums.TEXTURE0
        require(0 <= unit < COMBINED_UNITS, f"there is no texture unit {unit}")

    def glBindTexture(self, kind: int, name: int) -> None:
        image = self._state.find_or_none("Texture", name)
        if image:
            image.kind = image.kind or kind
            require(image.kind == kind, f"Texture {name} was first bound to another target")
        self._state.textures[self._state.unit, kind] = image

    def glTexParameteri(self, kind: int, parameter: int, value: int) -> None:
        require(kind != enums.TEXTURE_2D_MULTISAMPLE, "a multisampled texture has no filter")
        self._state.bound_texture(kind).parameters[parameter] = value

    def glTexImage2D(self, kind: int, level: int, internal: int, *rest: int) -> None:
        width, height, _border, channels, _scalar, address = rest
        self._allocate(kind, internal, (width, height), channels, address)

    def glTexImage3D(self, kind: int, level: int, internal: int, *rest: int) -> None:
        width, height, layers, _border, channels, _scalar, address = rest
        require(layers <= self._limits[enums.MAX_ARRAY_TEXTURE_LAYERS], f"{layers} is too deep")
        self._allocate(kind, internal, (width, height, layers), channels, address)

    def glTexImage2DMultisample(self, kind: int, samples: int, internal: int, *rest: int) -> None:
        width, height, is_fixed = rest
        require(is_fixed, "beside a renderbuffer, a texture's samples must be at fixed places")
        self._allocate_samples(self._state.bound_texture(kind), samples, internal, (width, height))

    def glTexSubImage2D(self, kind: int, level: int, left: int, bottom: int, *rest: int) -> None:
        width, height, channels, _scalar, address = rest
        image = self._state.bound_texture(kind)
        require(image.size, "the texture has no image to write into")
        fits = 0 <= left <= image.size[0] - width and 0 <= bottom <= image.size[1] - height
        require(fits, f"{width}x{height} at {left}, {bottom} is outside a texture of {image.size}")
        _check_channels(image.format, channels)
        image.writes += 1
        if image.texels is not None:
            texels = _copied(address, (height, width, image.texels.shape[-1]))
            image.texels[bottom : bottom + height, left : left + width] = texels

    def glGenerateMipmap(self, kind: int) -> None:
        image = self._state.bound_texture(kind)
        require(image.size, "the texture has no image to make mipmaps of")
        image.has_mipmaps = True

    def glBindSampler(self, unit: int, name: int) -> None:
        require(0 <= unit < COMBINED_UNITS, f"there is no texture unit {unit}")
        self._state.samplers[unit] = self._state.find_or_none("Sampler", name)

    def glSamplerParameteri(self, name: int, parameter: int, value: int) -> None:
        self._state.find("Sampler", name).parameters[parameter] = value

    def glBindRenderbuffer(self, kind: int, name: int) -> None:
        self._state.renderbuffer = self._state.find_or_none("Renderbuffer", name)

    def glRenderbufferStorageMultisample(
        self, kind: int, samples: int, internal: int, width: int, height: int
    ) -> None:
        image = self._state.renderbuffer
        require(image, "no renderbuffer is bound")
        assert image is not None
        self._allocate_samples(image, samples, internal, (width, height))

    def glBindFramebuffer(self, kind: int, name: int) -> None:
        target = self._state.find_or_none("Framebuffer", name)
        if kind != enums.READ_FRAMEBUFFER:
            self._state.draw_target = target
        if kind != enums.DRAW_FRAMEBUFFER:
            self._state.read_target = target

    def glFramebufferTexture2D(self, _: int, point: int, kind: int, name: int, level: int) -> None:
        self._attach(point, self._state.find("Texture", name))

    def glFramebufferRenderbuffer(self, _: int, point: int, kind: int, name: int) -> None:
        self._attach(point, self._state.find("Renderbuffer", name))

    def glDrawBuffer(self, point: int) -> None:
        self._framebuffer().draws_color = point != enums.NONE

    def glReadBuffer(self, point: int) -> None:
        self._framebuffer().reads_color = point != enums.NONE

    def glCheckFramebufferStatus(self, kind: int) -> int:
        complete = self._framebuffer().complete
        return enums.FRAMEBUFFER_COMPLETE if complete else enums.FRAMEBUFFER_INCOMPLETE_ATTACHMENT

    def glClear(self, parts: int) -> None:
        self._state.check_target()

    def glBlitFramebuffer(self, *arguments: int) -> None:
        source, target = self._readable(), self._state.draw_target
        self._state.check_target()
        require(not (target and target.samples), "a blit cannot go to a multisampled target")
        same_place = arguments[:4] == arguments[4:8]
        require(same_place or not source.samples, "a blit that resolves samples cannot stretch")

    def glReadPixels(self, *arguments: int) -> None:
        require(not self._readable().samples, "a multisampled target cannot be read: resolve it")

    def _readable(self) -> Framebuffer:
        source = self._state.read_target
        require(source and source.complete and source.color, "there are no colours to read")
        assert source is not None
        return source

    def _framebuffer(self) -> Framebuffer:
        require(self._state.draw_target, "no framebuffer is bound")
        assert self._state.draw_target is not None
        return self._state.draw_target

    def _attach(self, point: int, image: Image) -> None:
        is_depth = point == enums.DEPTH_ATTACHMENT
        require(is_depth == (image.format == enums.DEPTH_COMPONENT24), "the format does not attach")
        setattr(self._framebuffer(), "depth" if is_depth else "color", image)

    def _check_size(self, width: int, height: int) -> None:
        limit = self._limits[enums.MAX_TEXTURE_SIZE]
        require(0 <= width <= limit and 0 <= height <= limit, f"{width}x{height} is over {limit}")

    def _allocate_samples(
        self, image: Image, samples: int, internal: int, size: tuple[int, int]
    ) -> None:
        require(samples <= self._limits[enums.MAX_SAMPLES], f"{samples} samples are too many")
        self._check_size(*size)
        image.size, image.format, image.samples = size, internal, samples

    def _allocate(
        self, kind: int, internal: int, size: tuple[int, ...], channels: int, address: int | None
    ) -> None:
        self._check_size(*size[:2])
        _check_channels(internal, channels)
        image = self._state.bound_texture(kind)
        image.size, image.format, image.has_mipmaps = size, internal, False
        if self._record and internal != enums.DEPTH_COMPONENT24:
            shape = (*size[::-1], _BY_INTERNAL[internal].texel_bytes)
            image.texels = _copied(address, shape) if address else np.zeros(shape, np.uint8)


def _check_channels(internal: int, channels: int) -> None:
    require(internal in _BY_INTERNAL, f"MockGL does not know the format {internal:#06x}")
    require(_BY_INTERNAL[internal].channels == channels, "the data does not suit the format")


def _copied(address: int, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    data = bytearray(ctypes.string_at(address, math.prod(shape)))
    return np.frombuffer(data, np.uint8).reshape(shape)
