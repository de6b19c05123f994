"""Finds the parts of a picture that have changed, and patches them into another picture."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.maths.arrays import Mask

Pixels = NDArray[np.uint8]  # (height, width, 4), bottom row first
CELL = 16  # pixels along a side
_STRIDE = 2  # the pictures were enlarged, so every other pixel is enough
_TOLERANCE = 3  # levels of 255


def cells_like(picture: Pixels) -> Mask:
    """Return a mask of a picture's cells, with none set."""
    return np.zeros([-(-side // CELL) for side in picture.shape[:2]], bool)


def changed_cells(before: Pixels, after: Pixels) -> Mask:
    """Return the cells in which two pictures of one size differ visibly."""
    first, second = (it.view(np.uint32)[::_STRIDE, ::_STRIDE, 0] for it in (before, after))
    cells, is_different = cells_like(before), first != second
    if is_different.mean() > 0.5:  # then a sample of them will do
        is_different[1::2] = is_different[:, 1::2] = False
    rows, columns = np.nonzero(is_different)
    old, new = (it[rows, columns].view(np.uint8).reshape(-1, 4)[:, :3] for it in (first, second))
    is_visible = (np.abs(old.astype(np.int16) - new) > _TOLERANCE).any(axis=1)
    cells[rows[is_visible] * _STRIDE // CELL, columns[is_visible] * _STRIDE // CELL] = True
    return cells


def patch(refined: Pixels, live: Pixels, cells: Mask) -> tuple[Pixels, int, int]:
    """Return a part of `refined` with `live` in these cells, and its left and bottom.

    The two fade into each other in the cells' neighbours.
    """
    padded = np.pad(cells, 1)
    tall = padded[:-2] | padded[1:-1] | padded[2:]
    grown = tall[:, :-2] | tall[:, 1:-1] | tall[:, 2:]
    (first_row, last_row), (first_column, last_column) = (
        np.flatnonzero(grown.any(axis=axis))[[0, -1]].tolist() for axis in (1, 0)
    )
    bottom, left = max(first_row - 1, 0), max(first_column - 1, 0)
    weights = Image.fromarray(grown[bottom : last_row + 2, left : last_column + 2] * np.uint8(255))
    weights = weights.resize(
        (weights.width * CELL, weights.height * CELL), Image.Resampling.BILINEAR
    )
    bottom, left = bottom * CELL, left * CELL
    area = np.s_[bottom : bottom + weights.height, left : left + weights.width]
    over, under = Image.fromarray(live[area]), Image.fromarray(refined[area])
    return np.asarray(Image.composite(over, under, weights.crop((0, 0, *over.size)))), left, bottom
