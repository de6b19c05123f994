"""Bins the local lights into clusters, so that a pixel visits only those near it.

Each column of the screen, each row and each slice of depth gets a mask with a bit for each light.
The shader ANDs the three that meet at a pixel. A mask starts with a summary, a bit for each of its
words, so that the shader skips 16,384 absent lights with one test. A word is a texel of 128 bits.
"""

from typing import NamedTuple

import numpy as np

from engine.lighting.lights import LitVolumes
from engine.maths.arrays import Ints, Mask, Records
from engine.maths.camera_view import CameraView
from engine.maths.leeway import Leeway, drift

COLUMNS, ROWS, SLICES = 64, 32, 48
WORD = 128  # bits
_SLICE_SHARES = np.linspace(0, 1, SLICES + 1)
# The planes of the columns, the rows and the slices are in one array. These start a band.
_BANDS = np.delete(np.arange(COLUMNS + ROWS + SLICES + 2), (COLUMNS, COLUMNS + ROWS + 1))
# While a camera moves slowly, lights are binned with a margin, so that the masks serve for a while.
_LIFETIME, _SHORTEST_LIFETIME = 5, 2  # the frames that a margin should last, and must to pay
_WIDEST_MARGIN = 1 / 32  # of the least reach
_WIDEST_IN_NEAR_PLANES = 5  # for a long, narrow cone


class Clusters(NamedTuple):
    """Holds the masks of some lights, and the cameras that they serve."""

    masks: Ints
    depths: tuple[float, float]  # the range that is sliced
    leeway: Leeway


def clusters_of(
    lights: Records,
    volumes: LitVolumes,
    camera: CameraView,
    farthest: float,
    before: CameraView | None,
) -> Clusters:
    """Bin some lights. `before` is the last frame's camera, if it saw them in the same places."""
    margin, leeway = 0.0, Leeway(camera)
    if before:
        speed = drift(before, camera, volumes.bounds)
        most = min(_WIDEST_MARGIN * volumes.least_reach, _WIDEST_IN_NEAR_PLANES * camera.near)
        if _SHORTEST_LIFETIME * speed < most:
            margin = min(_LIFETIME * speed, most)
            leeway = Leeway(camera, volumes.bounds, margin)
    depths = _depth_range(lights, camera, farthest)
    return Clusters(_masks(volumes, camera, depths, margin), depths, leeway)


def _depth_range(lights: Records, camera: CameraView, farthest: float) -> tuple[float, float]:
    """Return the depths worth slicing. What is nearer or further is in the first or last slice."""
    depths, reach = (camera.position - lights["position"]) @ camera.basis[:, 2], lights["reach"]
    far = min(max(float(np.maximum.reduce(depths + reach)), 0), camera.far, farthest)
    near = max(min(float(np.minimum.reduce(depths - reach)), far), far / 256, camera.near)
    return near, max(far, 2 * near)


def _masks(
    lights: LitVolumes, camera: CameraView, depths: tuple[float, float], margin: float
) -> Ints:
    """Return the lights' bit masks: for columns from the left, rows from the bottom, and slices.

    The shape is (masks, words, 4), of uint32. Each mask's summary words come first.
    """
    slice_ends = depths[0] * (depths[1] / depths[0]) ** _SLICE_SHARES
    slice_ends[0], slice_ends[-1] = 0, max(camera.far, depths[1])
    in_front, behind = lights.sides_reached(camera.grid_planes(COLUMNS, ROWS, slice_ends), margin)
    bits = (in_front[:-1] & behind[1:]).take(_BANDS, axis=0)
    if bits.shape[1] > WORD:
        words = packed_bits(bits)
        return np.hstack([packed_bits(words.max(axis=2) > 0), words])
    both = np.zeros((len(bits), 2 * WORD), bool)  # the summary has one bit
    both[:, WORD : WORD + bits.shape[1]] = bits
    masks = np.packbits(both, bitorder="little").view("<u4").reshape(len(bits), 2, 4)
    halves = masks[:, 1].view("<u8")
    masks[:, 0, 0] = (halves[:, 0] | halves[:, 1]) > 0
    return masks


def packed_bits(bits: Mask) -> Ints:
    """Return each row of bits as words of four integers, with its first bit lowest."""
    padded = np.zeros((len(bits), max(1, -(-bits.shape[1] // WORD)) * WORD), bool)
    padded[:, : bits.shape[1]] = bits
    return np.packbits(padded, axis=1, bitorder="little").view("<u4").reshape(len(bits), -1, 4)
