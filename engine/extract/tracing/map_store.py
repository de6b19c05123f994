"""Shrinks colour and emissive maps into blocks of texels, each of which holds four pixels."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from engine.extract.tracing.layout import as_texels
from engine.extract.tracing.pool import Block, Pool
from engine.maths.arrays import Floats, Ints
from engine.maths.color import linear_to_srgb, to_working_space
from engine.resources.image_data import ImageData
from engine.resources.resource import serial_of
from engine.resources.texture_map import WRAPS, Picture, TextureBinding

MOST_PIXELS = 1 << 22  # of all the maps together
_LARGEST_SIDE = 128  # a map whose alpha matters has twice this
_SAMPLES_A_FRAME = 1 << 18
_MANY_ARRIVALS, _SAMPLES_AN_ARRIVAL = 128, 1 << 15
_COST_OF_A_MAP = 1 << 12  # in samples
_UNKNOWN = ImageData(Image.new("RGB", (1, 1), "grey"))  # for a picture that is only on the GPU
_LINEAR = to_working_space(np.arange(256) / 255, linear=True).astype(np.float32)
_SRGB = (255 * linear_to_srgb(np.arange(4096) / 4095) + 0.5).astype(np.uint8)


class MapDetails(NamedTuple):
    """What an instance needs to know of a map's block."""

    width: int
    height: int
    has_alpha: bool


class MapStore:
    """Keeps a block in the pool for each image that is asked for."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._side = pool, _LARGEST_SIDE
        self._budget = 0.0

    def share_out(self, plain: int, with_alpha: int) -> bool:
        """Choose a size at which this many maps fit. Return whether it has changed."""
        shares, old = plain + 4 * with_alpha, self._side
        while shares * self._side**2 > MOST_PIXELS:
            self._side //= 2
        while self._side < _LARGEST_SIDE and shares * self._side**2 * 8 <= MOST_PIXELS:
            self._side *= 2
        return self._side != old

    def begin_frame(self, arrivals: int, *, finish: bool) -> None:
        """Set a frame's budget. One that loads a level is long anyway, so it may do more."""
        samples = _SAMPLES_AN_ARRIVAL * arrivals if arrivals > _MANY_ARRIVALS else _SAMPLES_A_FRAME
        self._budget = math.inf if finish else samples

    def block(self, picture: Picture, *, with_alpha: bool) -> Block | None:
        """Return an image's block, or None if this frame has no time left to make it."""
        image = picture if isinstance(picture, ImageData) else _UNKNOWN
        side = self._side * (1 + with_alpha)
        width, height = (min(length, side) for length in image.size)
        key = "map", serial_of(image), width, height, with_alpha
        if (block := self._pool.get(key)) or self._budget <= 0:
            return block
        self._budget -= _COST_OF_A_MAP + 4 * width * height * (image.size != (width, height))
        pixels = np.zeros((-(-width * height // 4) * 4, 4), np.uint8)
        pixels[: width * height] = shrunk = _shrunk(image, width, height, with_alpha).reshape(-1, 4)
        details = MapDetails(width, height, bool(shrunk[:, 3].min() < 255))
        return self._pool.add(key, image, as_texels(pixels), details)

    def colors_at(self, address: int, size: int, u: Floats, v: Floats) -> Floats:
        """Return a stored map's linear colours at these UVs, as the shader reads them."""
        width, height = (size & 255) + 1, (size >> 8 & 255) + 1
        index = _wrapped(v, height, size >> 18 & 3) * width + _wrapped(u, width, size >> 16 & 3)
        pixels = self._pool.texels[address:].view(np.uint8).reshape(-1, 4)
        return np.asarray(_LINEAR[pixels[index, :3]])


def size_word(binding: TextureBinding, details: MapDetails) -> int:
    """Return the `size` of a map in an instance's record."""
    across, down = map(WRAPS.index, binding.sampling.wrap)
    is_square = binding.sampling.magnify == "nearest"
    options = across | down << 2 | binding.uv_transform.uv_set << 4 | is_square << 5
    return details.width - 1 | (details.height - 1) << 8 | options << 16


def _wrapped(at: Floats, side: int, wrap: int) -> Ints:
    at = (at % 1, at, 1 - np.abs(at % 2 - 1))[wrap]
    return (at * side).clip(0, side - 1).astype(np.intp)


def _shrunk(image: ImageData, width: int, height: int, with_alpha: bool) -> Ints:
    """Return an image at this size. Each pixel is the mean, in linear light, of four samples.

    Alpha is that of one sample, since a mean would make thin wires vanish at the cutoff.
    """
    if image.size == (width, height):
        return image.pixels
    samples = image.sampled((2 * width, 2 * height))
    light = _LINEAR.take(samples)
    light[..., 3] = 1
    if with_alpha:
        light *= samples[..., 3:] + np.float32(1e-3)
    sums = light[::2] + light[1::2]
    sums = sums[:, ::2] + sums[:, 1::2]
    pixels: Ints = _SRGB.take((sums * (4095 / sums[..., 3:]) + 0.5).astype(np.intp), mode="clip")
    pixels[..., 3] = samples[::2, ::2, 3]
    return pixels
