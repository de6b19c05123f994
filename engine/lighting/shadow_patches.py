"""Finds the parts of a cached shadow map that changed casters cover, and what else is in them."""

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask

_CELLS = 128  # along a map's side: areas are made of whole cells
_MARGIN = 2  # texels, for rounding
_MOST_AREAS = 32
_MOST_CELLS = _CELLS**2 // 2
_MOST_CHANGES = 256  # boxes
_INWARDS = np.array([1, 1, -1, -1])  # from the left, the bottom, the right and the top
_EDGE_AXES, _XYW = np.array([0, 1, 0, 1]), np.array([0, 1, 3])

Area = tuple[int, ...]  # the first cell across and up, and the ends


def changed_areas(clip_from_world: Floats, side: int, changed: Floats) -> list[Area] | None:
    """Return the parts of a map that some boxes may cover, or None if those are too much of it."""
    if changed.shape[1] > _MOST_CHANGES:
        return None
    spans = _cells_of(clip_from_world, side, changed).T.tolist()
    areas = _joined({tuple(it) for it in spans if it[0] < it[2] and it[1] < it[3]})
    cells = sum(map(_cells_in, areas))
    return sorted(areas) if len(areas) <= _MOST_AREAS and cells <= _MOST_CELLS else None


def in_texels(area: Area, side: int, corner: list[int]) -> tuple[int, int, int, int]:
    """Return an area's left, bottom, width and height in the atlas, given its tile."""
    x, y, x_end, y_end = [-(-side * cell // _CELLS) for cell in area]
    return corner[0] + x, corner[1] + y, x_end - x, y_end - y


def reaching(areas: list[Area], clip_from_world: Floats, side: int, boxes: Floats) -> Mask:
    """Return which boxes may cover any of the areas.

    To draw those again needs no scissor box: elsewhere they give the depths that the map has.
    """
    edges = np.array(areas).reshape(-1, 4) * (2 / _CELLS) - 1 - _INWARDS * (2 * _MARGIN / side)
    planes = clip_from_world.take(_EDGE_AXES, axis=0) - edges[:, :, None] * clip_from_world[3]
    planes *= _INWARDS[:, None]
    is_parallel = len(areas) > 1 and not _is_perspective(clip_from_world)
    is_inside = geometry.boxes_in_planes(planes, boxes, share_normals=is_parallel)
    return np.asarray(is_inside.any(axis=0))


def _is_perspective(clip_from_world: Floats) -> bool:
    return any(clip_from_world[3, :3].tolist())


def _cells_of(clip_from_world: Floats, side: int, boxes: Floats) -> Ints:
    """Return the cells that each box may cover, as (4, n): the first x and y, and their ends."""
    rows = clip_from_world.take(_XYW, axis=0)
    linear = rows[:, :3]
    weights = np.empty((6, 6))
    weights[:3, :3] = weights[3:, 3:] = np.maximum(linear, 0)
    weights[:3, 3:] = weights[3:, :3] = np.minimum(linear, 0)
    low, high = (weights @ boxes).reshape(2, 3, -1) + rows[:, 3:]
    if _is_perspective(clip_from_world):  # a box that reaches behind the light may cover it all
        nearest, furthest = np.maximum(low[2], 1e-9), np.maximum(high[2], 1e-9)
        is_across = (low[2] <= 0) & (high[2] > 0)
        low = np.where(is_across, -1, np.minimum(low[:2] / nearest, low[:2] / furthest))
        high = np.where(is_across, 1, np.maximum(high[:2] / nearest, high[:2] / furthest))
    margin = 2 * _MARGIN / side
    cells = np.concatenate([low[:2] - margin, high[:2] + (margin + 2 / _CELLS)]) * (_CELLS / 2)
    return np.asarray((cells + _CELLS / 2).clip(0, _CELLS).astype(np.intp))


def _joined(areas: set[Area]) -> list[Area]:
    """Join the areas whose rectangle is no larger than they are, as with a model's parts.

    It gives up once there are too many.
    """
    kept: list[Area] = []
    for area in sorted(areas, key=lambda it: it[0] + it[1] - it[2] - it[3]):  # the largest first
        x, y, x_end, y_end = area
        for index, (left, bottom, right, top) in enumerate(kept):
            if left <= x_end and x <= right and bottom <= y_end and y <= top:
                both = min(left, x), min(bottom, y), max(right, x_end), max(top, y_end)
                if _cells_in(both) <= _cells_in(area) + _cells_in(kept[index]):
                    kept[index] = both
                    break
        else:
            kept.append(area)
            if len(kept) > _MOST_AREAS:
                break
    return kept


def _cells_in(area: Area) -> int:
    return (area[2] - area[0]) * (area[3] - area[1])
