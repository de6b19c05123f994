"""Converts a cube map that is laid out as a cross to an equirectangular panorama."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.maths.arrays import Floats
from engine.resources.panorama import solid_angles

_SUN = 64  # times the mean: what is brighter is moved exactly, since sampling could miss it
_ROWS_AT_ONCE = 128

Pixels = NDArray[Any]


class Faces(NamedTuple):
    """The faces of a cube, as they are seen from inside when it is unfolded round its front."""

    top: Pixels
    bottom: Pixels
    sides: list[Pixels]  # front, right, back and left


def has_cross_shape(width: int, height: int) -> bool:
    """Return whether an image is four squares by three, or three by four."""
    return min(width, height) % 3 == 0 and 3 * max(width, height) == 4 * min(width, height)


def upright_column(image: Pixels) -> int | None:
    """Return the column that has a cross's top face, or None if the rest of it is not blank."""
    cells = _cells(image)
    step = max(cells.shape[2] // 16, 1)
    samples = cells[:, :, step // 2 :: step, step // 2 :: step].astype(np.float32)
    for column in (1,) if len(cells) == 4 else (1, 2, 0, 3):
        spare = np.delete(np.delete(samples, 1, axis=0), column, axis=1).reshape(-1, image.shape[2])
        usual = np.median(spare, axis=0)
        # Some may have a signature on it, or a JPEG's noise.
        if (np.abs(spare - usual).max(axis=1) <= 0.02 * samples.mean()).mean() > 0.85:
            return column
    return None


def faces_of(image: Pixels, column: int) -> Faces:
    """Return a cross's faces. The front is where its arms meet."""
    cells = _cells(image)
    if len(cells) == 4:  # the back hangs from the bottom, upside down
        sides = [cells[1, 1], cells[1, 2], cells[3, 1, ::-1, ::-1], cells[1, 0]]
    else:
        sides = [cells[1, (column + turn) % 4] for turn in range(4)]
    return Faces(cells[0, column], cells[2, column], sides)


def panorama_of(faces: Faces) -> Floats:
    """Return faces of linear RGB as a panorama whose middle is the front."""
    side = len(faces.top)
    width = max(side + side % 2, 64)  # of a quarter
    every = [faces.top, faces.bottom, *faces.sides]
    ceiling = np.float32(_SUN * np.mean([face.mean(dtype=np.float64) for face in every]))
    light = np.empty((2 * width, 4, width, 3), np.float32)
    for turn, face in enumerate(faces.sides):
        strip = np.vstack([np.rot90(faces.top, -turn), face, np.rot90(faces.bottom, turn)])
        np.minimum(strip, ceiling, out=strip)
        for first in range(0, len(light), _ROWS_AT_ONCE):
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, len(light)), dtype=np.float32)
            light[first : first + len(rows), turn] = _sampled(strip, *_places(rows, width))
    panorama = np.roll(light.reshape(2 * width, -1, 3), 3 * width // 2, axis=1)
    for number, face in enumerate(every):
        _add_excess(panorama, face, number, ceiling)
    return panorama


def _cells(image: Pixels) -> Pixels:
    side = min(image.shape[:2]) // 3
    return image.reshape(len(image) // side, side, -1, side, image.shape[2]).swapaxes(1, 2)


def _places(rows: Floats, width: int) -> tuple[Floats, Floats]:
    """Return where a quarter of a panorama's texels are on a side with its top and bottom.

    The side runs from -1 to 1 each way, and the others reach to -3 above it and 3 below.
    """
    around = ((np.arange(width, dtype=np.float32) + 0.5) / width - 0.5) * (np.pi / 2)
    down = np.tan(((rows + 0.5) / (2 * width) - 0.5) * np.pi)[:, None] / np.cos(around)
    beyond = np.abs(down).clip(min=1)
    return np.tan(around) / beyond, np.where(beyond > 1, np.copysign(2 - 1 / beyond, down), down)


def _sampled(strip: Floats, across: Floats, down: Floats) -> Floats:
    """Return bilinear samples of a side with its top and bottom."""
    side, texels = strip.shape[1], strip.reshape(-1, 3)
    x = ((across + 1) * (side / 2) - 0.5).clip(0, side - 1)
    y = (down + 3) * (side / 2) - 0.5
    left, top = np.floor(x), np.floor(y)
    first, right = top.astype(np.intp) * side + left.astype(np.intp), left < side - 1
    x_share, y_share = (x - left)[..., None], (y - top)[..., None]
    upper, lower = (
        texels.take(at, axis=0) * (1 - x_share) + texels.take(at + right, axis=0) * x_share
        for at in (first, first + side)
    )
    return np.asarray(upper + (lower - upper) * y_share)


def _add_excess(panorama: Floats, face: Floats, number: int, ceiling: np.float32) -> None:
    """Add the light that a face has over `ceiling`. Faces are numbered top, bottom, then sides."""
    rows, columns = np.unique(np.nonzero(face > ceiling)[:2], axis=1)
    excess, (height, width) = (face[rows, columns] - ceiling).clip(min=0), panorama.shape[:2]
    texel, covered = 2 / len(face), solid_angles(height, width)
    for down, across in np.ndindex(3, 3):
        u = (columns + (across + 0.5) / 3) * texel - 1
        v = (rows + (down + 0.5) / 3) * texel - 1
        up, ahead = ((1, v), (-1, -v), (-v, 1))[min(number, 2)]
        length = np.sqrt(1 + u * u + v * v)
        turns = 0.5 + np.arctan2(u, ahead) / (2 * np.pi) + max(number - 2, 0) / 4
        y = np.minimum(np.arccos(up / length) * height / np.pi, height - 1).astype(np.intp)
        share = (texel / 3) ** 2 / length**3 / covered[y]
        np.add.at(panorama, (y, (turns * width).astype(np.intp) % width), excess * share[:, None])
