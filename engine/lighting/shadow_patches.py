"""Finds the parts of a cached shadow map that changed casters cover, and what else is in them."""

from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask

_CELLS = 32  # along a map's side: areas are made of whole cells
_MARGIN = 2  # texels, for rounding
_MOST_AREAS = 32
_MOST_CHANGES = 256  # boxes


class Patch(NamedTuple):
    """Says what to clear, and which casters to draw after that.

    They need no scissor box: elsewhere they draw the depths that the map has already.
    """

    areas: list[tuple[int, int, int, int]]  # left, bottom, width and height, in the map's texels
    is_redrawn: Mask


def find(clip_from_world: Floats, side: int, changed: Floats, casters: Floats) -> Patch | None:
    """Return the patch for these boxes, or None if most casters would be drawn again anyway."""
    if changed.shape[1] > _MOST_CHANGES:
        return None
    cells = _cells_of(clip_from_world, side, np.hstack([changed, casters]))
    spans, (left, low, right, high) = cells[:, : changed.shape[1]], cells[:, changed.shape[1] :]
    areas = {it for it in zip(*spans.tolist(), strict=True) if it[0] < it[2] and it[1] < it[3]}
    areas = _without_enclosed(areas) if len(areas) <= 2 * _MOST_AREAS else areas
    if len(areas) > _MOST_AREAS:
        return None
    sums = np.zeros((_CELLS + 1, _CELLS + 1), np.int16)  # becomes a summed-area table
    for x, y, x_end, y_end in areas:
        sums[x + 1 : x_end + 1, y + 1 : y_end + 1] = 1
    sums = sums.cumsum(axis=0).cumsum(axis=1)
    is_redrawn = sums[right, high] + sums[left, low] > sums[left, high] + sums[right, low]
    if 2 * np.count_nonzero(is_redrawn) > len(is_redrawn):
        return None
    edges = [-(-side * cell // _CELLS) for cell in range(_CELLS + 1)]
    texels = [[edges[cell] for cell in area] for area in sorted(areas)]
    return Patch([(x, y, x_end - x, y_end - y) for x, y, x_end, y_end in texels], is_redrawn)


def _cells_of(clip_from_world: Floats, side: int, boxes: Floats) -> Ints:
    """Return the cells that each box may cover, as (4, n): the first x and y, and their ends."""
    rows = clip_from_world[[0, 1, 3]]
    linear = rows[:, :3]
    ahead, behind = np.maximum(linear, 0), np.minimum(linear, 0)
    weights = np.block([[ahead, behind], [behind, ahead]])
    low, high = (weights @ boxes).reshape(2, 3, -1) + rows[:, 3:]
    if linear[2].any():  # in perspective. A box that reaches behind the light may cover it all
        nearest, furthest = np.maximum(low[2], 1e-9), np.maximum(high[2], 1e-9)
        is_across = (low[2] <= 0) & (high[2] > 0)
        low = np.where(is_across, -1, np.minimum(low[:2] / nearest, low[:2] / furthest))
        high = np.where(is_across, 1, np.maximum(high[:2] / nearest, high[:2] / furthest))
    margin = 2 * _MARGIN / side
    cells = np.vstack([low[:2] - margin, high[:2] + (margin + 2 / _CELLS)]) * (_CELLS / 2)
    return np.asarray((cells + _CELLS / 2).clip(0, _CELLS).astype(np.intp))


def _without_enclosed(areas: set[tuple[int, ...]]) -> set[tuple[int, ...]]:
    """Drop the areas that lie inside another, as those of a model's parts mostly do."""
    if len(areas) < 2:
        return areas
    listed = list(areas)
    outwards = np.array(listed) * (-1, -1, 1, 1)
    holders = (outwards[:, None] <= outwards).all(axis=2).sum(axis=1)
    return {area for area, count in zip(listed, holders.tolist(), strict=True) if count == 1}
