"""Gradient skies, and the prefiltered panoramas that rough surfaces reflect."""

import functools
from collections.abc import Sequence

import numpy as np
from PIL import Image

from engine.maths.arrays import Floats
from engine.maths.color import to_working_space
from engine.resources.image_data import ImageData
from engine.resources.panorama import Panorama, resized
from engine.resources.resource import Resource

WIDTH, HEIGHT = 128, 64  # the size of a prefiltered panorama
BLURS = 5  # levels, evenly spaced in roughness up to 1. The last also gives diffuse light
_GRADIENT_ROWS = 1024


class Gradient(Resource):
    """A sky of three colours. `light` is a panorama one texel wide, in linear light."""

    def __init__(self, *colors: Sequence[float]) -> None:
        """Take the sRGB colours overhead, at the horizon and of the ground, in that order."""
        super().__init__()
        overhead, horizon, ground = to_working_space(colors, linear=True)
        up = np.cos(_polar_angles(_GRADIENT_ROWS))[:, None, None]
        # The horizon's colour fades quickly upwards, and more quickly downwards.
        haze = (1 - np.abs(up)) ** np.where(up > 0, 4, 12)
        self.light: Floats = np.where(up > 0, overhead, ground) * (1 - haze) + horizon * haze


Sky = Gradient | Panorama | ImageData


def blurred(sky: Sky) -> Floats:
    """Return the sky prefiltered for each roughness: (BLURS, HEIGHT, WIDTH, 3), in linear light."""
    small = resized(sky.light, WIDTH, HEIGHT) if isinstance(sky, Panorama) else _shrunk(sky)
    # The kernel is the same all along a row, so the convolution is a product of the rows' FFTs.
    spectra = np.fft.rfft(small, axis=1).astype(np.complex64).swapaxes(0, 1)
    mixed = (_lobe_spectra() @ np.ascontiguousarray(spectra).view(np.float32)).view(np.complex64)
    return np.fft.irfft(mixed.swapaxes(1, 2), WIDTH, axis=2).clip(min=0)


def _shrunk(sky: Gradient | ImageData) -> Floats:
    if isinstance(sky, ImageData):
        levels = to_working_space(np.arange(256) / 255, linear=True).astype(np.float32)
        channels = (levels[channel] for channel in sky.pixels.transpose(2, 0, 1)[:3])
    else:
        channels = (sky.light[..., channel].astype(np.float32) for channel in range(3))
    small = [Image.fromarray(it).resize((WIDTH, HEIGHT), Image.Resampling.BOX) for it in channels]
    return np.dstack([np.asarray(it) for it in small])


@functools.cache
def _lobe_spectra() -> Floats:
    """Return the FFTs of the blur kernels, indexed by level, frequency, output row and input row.

    Each kernel is the GGX distribution at normal incidence, weighted by the cosine.
    """
    polar, around = _polar_angles(HEIGHT), 2 * np.pi * np.arange(WIDTH) / WIDTH
    sines, cosines = np.sin(polar), np.cos(polar)
    facing = np.outer(sines, sines) * np.cos(around)[:, None, None] + np.outer(cosines, cosines)
    spectra = []
    for roughness in np.arange(1, BLURS + 1) / BLURS:
        weights = facing.clip(min=0) * sines / (1 + (roughness**4 - 1) * (1 + facing) / 2) ** 2
        spectra.append(np.fft.rfft(weights / weights.sum(axis=(0, 2), keepdims=True), axis=0).real)
    return np.array(spectra, np.float32)


def _polar_angles(rows: int) -> Floats:
    return np.pi * (np.arange(rows) + 0.5) / rows
