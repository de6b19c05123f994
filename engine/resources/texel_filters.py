"""Corrections that a map's texels need before the GPU filters them. Arrays are 8-bit RGBA."""

import itertools

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.maths.arrays import Floats, Mask

Texels = NDArray[np.uint8]

# The weight of a neighbour on the far edge, which matters only if the map repeats.
_ACROSS_THE_EDGE = 1e-4


def with_normal_z(texels: Texels) -> Texels:
    """Return a normal map whose blue is computed from its red and green."""
    steps = (np.arange(256) / 127.5 - 1) ** 2
    z = np.sqrt(np.clip(1 - steps[:, None] - steps, 0, 1))
    result = texels.copy()
    result[..., 2] = (127.5 * (z + 1)).round().astype(np.uint8)[texels[..., 0], texels[..., 1]]
    return result


def from_dxt5nm(texels: Texels) -> Texels:
    """Return an ordinary normal map for one that has x in its alpha and y in its green."""
    return with_normal_z(texels[..., [3, 1, 2, 0]])


def with_alpha_bleeding(texels: Texels) -> Texels:
    """Return the texels, with each wholly transparent one in the colour of visible ones near it.

    Filtering and mipmaps mix neighbours whatever their alpha, so the colour that a paint program
    left in the transparent texels would show as a fringe. Alpha is unchanged.
    """
    result = texels.copy()
    if texels[..., 3].any():
        _fill([result[..., channel] for channel in range(3)], texels[..., 3].astype(np.float32))
    return result


def _fill(channels: list[Texels], weights: Floats) -> None:
    """Fill the texels of weight 0, in place, by the pull-push algorithm."""
    empty = weights == 0
    if not empty.any():
        return
    half_weights = _halved(weights)
    divisor = np.maximum(half_weights, 1e-30)
    halves = [(_halved(it * weights) / divisor + 0.5).astype(np.uint8) for it in channels]
    _fill(halves, half_weights)
    height, width = weights.shape
    for channel, half in zip(channels, halves, strict=True):
        np.copyto(channel, half.repeat(2, 0).repeat(2, 1)[:height, :width], where=empty)
    _fill_border(channels, weights, empty)


def _fill_border(channels: list[Texels], weights: Floats, empty: Mask) -> None:
    """Give each empty texel that touches visible ones their mean colour."""
    near = ~empty
    for axis in (0, 1):
        near = near | np.roll(near, 1, axis) | np.roll(near, -1, axis)
    rows, columns = np.nonzero(near & empty)
    height, width = weights.shape
    sums, total = np.zeros((len(channels), len(rows)), np.float32), np.zeros(len(rows), np.float32)
    for row, column in itertools.product(
        (rows - 1, rows, rows + 1), (columns - 1, columns, columns + 1)
    ):
        at = row % height, column % width
        weight = weights[at] * np.where((at[0] == row) & (at[1] == column), 1, _ACROSS_THE_EDGE)
        sums += [channel[at] * weight for channel in channels]
        total += weight
    for channel, color in zip(channels, sums / total, strict=True):
        channel[rows, columns] = color.round()


def _halved(values: Floats) -> Floats:
    return np.asarray(Image.fromarray(values).reduce(2))


def array_size(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    """Return the size for images that are to be the layers of one array texture.

    It is that of the largest, unless stretching the rest would waste most of a large array.
    """
    width, height = (max(sides) for sides in zip(*sizes, strict=True))
    most_texels = max(4 * sum(across * down for across, down in sizes), 2**24)
    while width * height * len(sizes) > most_texels:
        width, height = max(width // 2, 1), max(height // 2, 1)
    return width, height
