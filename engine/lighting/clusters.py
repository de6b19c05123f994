"""Bins the local lights into clusters, so that a pixel visits only those near it.

Each column of the screen, each row and each slice of depth gets a mask with a bit for each light.
The shader ANDs the three that meet at a pixel. A mask starts with a summary, a bit for each of its
words, so that the shader skips 16,384 absent lights with one test. A word is a texel of 128 bits.
"""

import numpy as np

from engine.lighting.lights import LitVolumes
from engine.maths.arrays import Ints, Mask, Records
from engine.maths.camera_view import CameraView

COLUMNS, ROWS, SLICES = 64, 32, 48
WORD = 128  # bits
_SLICE_SHARES = np.linspace(0, 1, SLICES + 1)
# The planes of the columns, the rows and the slices are in one array. These start a band.
_BANDS = np.delete(np.arange(COLUMNS + ROWS + SLICES + 2), (COLUMNS, COLUMNS + ROWS + 1))


def depth_range(lights: Records, camera: CameraView, farthest: float) -> tuple[float, float]:
    """Return the depths worth slicing. What is nearer or further is in the first or last slice."""
    depths, reach = (camera.position - lights["position"]) @ camera.basis[:, 2], lights["reach"]
    far = min(max(float(np.maximum.reduce(depths + reach)), 0), camera.far, farthest)
    near = max(min(float(np.minimum.reduce(depths - reach)), far), far / 256, camera.near)
    return near, max(far, 2 * near)


def bin_lights(lights: LitVolumes, camera: CameraView, depths: tuple[float, float]) -> Ints:
    """Return the lights' bit masks: for columns from the left, rows from the bottom, and slices.

    The shape is (masks, words, 4), of uint32. Each mask's summary words come first.
    """
    slice_ends = depths[0] * (depths[1] / depths[0]) ** _SLICE_SHARES
    slice_ends[0], slice_ends[-1] = 0, max(camera.far, depths[1])
    in_front, behind = lights.sides_reached(camera.grid_planes(COLUMNS, ROWS, slice_ends))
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
