"""A sky as an equirectangular panorama, and that panorama as rough surfaces reflect it."""

import functools
from collections.abc import Sequence

import numpy as np
from PIL import Image

from engine.arrays import Floats
from engine.color import working
from engine.resources.picture import Picture
from engine.resources.resource import Resource

WIDTH, HEIGHT = 128, 64  # of a blurred sky
BLURS = 5  # evenly spaced in roughness, up to 1. That one is also what a matte surface receives
_GRADIENT_ROWS = 1024


class Gradient(Resource):
    def __init__(self, *colors: Sequence[float]) -> None:
        """Overhead, at the horizon, and the ground."""
        super().__init__()
        overhead, horizon, ground = working(colors, linear=True)
        up = np.cos(_polar_angles(_GRADIENT_ROWS))[:, None, None]
        # Haze thins out quickly above the horizon, and the ground begins sooner still.
        haze = (1 - np.abs(up)) ** np.where(up > 0, 4, 12)
        self.light: Floats = np.where(up > 0, overhead, ground) * (1 - haze) + horizon * haze


def blurred(sky: Gradient | Picture) -> Floats:
    """(BLURS, HEIGHT, WIDTH, 3), in linear light."""
    if isinstance(sky, Picture):
        levels = working(np.arange(256) / 255, linear=True).astype(np.float32)
        channels = (levels[channel] for channel in sky.pixels.transpose(2, 0, 1)[:3])
    else:
        channels = (sky.light[..., channel].astype(np.float32) for channel in range(3))
    small = [Image.fromarray(it).resize((WIDTH, HEIGHT), Image.Resampling.BOX) for it in channels]
    # A lobe has the same shape all along a row, so across rows the blur is a product of spectra.
    spectra = (
        np.fft.rfft(np.dstack([np.asarray(it) for it in small]), axis=1)
        .astype(np.complex64)
        .swapaxes(0, 1)
    )
    mixed = (_lobe_spectra() @ np.ascontiguousarray(spectra).view(np.float32)).view(np.complex64)
    return np.fft.irfft(mixed.swapaxes(1, 2), WIDTH, axis=2).clip(min=0)


@functools.cache
def _lobe_spectra() -> Floats:
    """By blur, frequency, row written and row read: GGX, seen head on, times the cosine."""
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
