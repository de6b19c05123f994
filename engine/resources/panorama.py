"""Defines `Panorama`, a sky of any brightness, and filters it without losing any of its light."""

import math
from collections.abc import Iterator

import numpy as np

from engine.maths.arrays import Floats
from engine.resources.image_data import ImageData
from engine.resources.resource import Resource

_BRIGHTEST_HALF = 2**15


class Panorama(Resource):
    """An equirectangular sky. `light` times `scale` is its linear RGB, top row first.

    `light` is in half floats, as on the GPU. The scale brings a sun into their range.
    """

    def __init__(self, light: Floats, source: ImageData | None = None) -> None:
        """Take finite, non-negative RGB of shape (height, width, 3), which is overwritten."""
        super().__init__()
        self.source = source  # the 8-bit image that it was made from, for a scene to embed
        self.scale = 2.0 ** math.ceil(math.log2(max(float(light.max()) / _BRIGHTEST_HALF, 1)))
        light /= self.scale
        self.light: Floats = light.astype(np.float16)

    def mip_levels(self) -> Iterator[Floats]:
        """Yield every level but the first. Each holds the same light in all, over the sphere.

        GL's own levels would not: they weigh a row at a pole like one at the horizon.
        """
        light, is_first = self.light, True
        while (size := light.shape[:2]) != (1, 1):
            # Smoothing keeps a sun round, and steady as it moves across texels. The first level is
            # left sharp, since it may fill the screen.
            source = light if is_first else _smoothed(light)
            light, is_first = resized(source, max(size[1] // 2, 1), max(size[0] // 2, 1)), False
            yield light


def solid_angles(rows: int, columns: int) -> Floats:
    """Return the solid angle of one texel in each row of an equirectangular image."""
    return np.asarray(-np.diff(np.cos(np.linspace(0, np.pi, rows + 1))) * 2 * np.pi / columns)


def resized(light: Floats, width: int, height: int) -> Floats:
    """Return a panorama whose texels are the means, by solid angle, of those that they cover."""
    rows, columns = (
        [np.linspace(0, 1, count + 1) for count in counts]
        for counts in zip(light.shape, (height, width), strict=False)
    )
    light = _rebinned(light, -np.cos(np.pi * rows[0]), -np.cos(np.pi * rows[1]))
    return np.ascontiguousarray(_rebinned(light.swapaxes(0, 1), *columns).swapaxes(0, 1))


def _rebinned(values: Floats, old_edges: Floats, new_edges: Floats) -> Floats:
    """Return the means of `values` along their first axis, between other edges."""
    firsts = old_edges.searchsorted(new_edges[:-1] + 1e-12, side="right") - 1
    ends = old_edges.searchsorted(new_edges[1:] - 1e-12)
    means = np.zeros((len(firsts), *values.shape[1:]), np.float32)
    for step in range(int((ends - firsts).max())):
        at = np.minimum(firsts + step, ends - 1)
        overlap = np.minimum(old_edges[at + 1], new_edges[1:]) - np.maximum(
            old_edges[at], new_edges[:-1]
        )
        shares = overlap / np.diff(new_edges) * (firsts + step < ends)
        means += values[at] * shares.astype(np.float32)[:, None, None]
    return means


def _smoothed(light: Floats) -> Floats:
    """Return a panorama in which each texel has traded light with its four neighbours."""
    light = 0.5 * light + 0.25 * (np.roll(light, 1, axis=1) + np.roll(light, -1, axis=1))
    sines = np.sin(np.linspace(0, np.pi, 2 * len(light) + 1, dtype=np.float32))[:, None, None]
    upwards = 0.25 * sines[2:-1:2] * np.diff(light, axis=0)  # across each edge between two rows
    light[:-1] += upwards / sines[1:-2:2]
    light[1:] -= upwards / sines[3::2]
    return np.asarray(light.clip(min=0))
