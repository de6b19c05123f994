"""Finds what is in the way of upright columns, as exact segments seen from above."""

from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.navigation import Job
from engine.navigation.arrays import least_in_groups
from engine.navigation.triangles import Triangles

_PAIRS_AT_ONCE = 6000
_CORNERS = ((-1, -1), (-1, 1), (1, -1), (1, 1))


class Walls(NamedTuple):
    """The walls near some columns. `segments` is x0, z0, x1 and z1, from the column's middle."""

    distances: Floats  # by column: to its nearest wall, or infinite if that is out of reach
    columns: Ints  # by segment
    segments: Floats


def walls_near(
    triangles: Triangles, x: Floats, z: Floats, bottom: Floats, top: Floats, reach: float
) -> Job[Walls]:
    """Find the outlines, within `reach`, of the parts of triangles between two heights."""
    columns, faces = triangles.near(x, z, bottom, top, reach)
    is_level = (triangles.high[1, faces] > bottom[columns]) & (
        triangles.low[1, faces] < top[columns]
    )
    columns, faces = columns[is_level], faces[is_level]
    yield 0.2 + len(x) * len(triangles) / 4e6
    if not len(faces):
        return Walls(np.full(len(x), np.inf), columns, np.zeros((4, 0)))
    order = np.argsort(triangles.corners[:, 1], axis=0)
    corners = np.take_along_axis(triangles.corners, order[:, None], axis=0)  # the lowest first
    origins, found = np.stack([x, bottom, z]), []
    for start in range(0, len(faces), _PAIRS_AT_ONCE):
        some = columns[start : start + _PAIRS_AT_ONCE]
        near = corners.take(faces[start : start + _PAIRS_AT_ONCE], axis=2)
        near -= origins.take(some, axis=1)
        segments = _outlines(near, top[some] - bottom[some]).astype(np.float32)
        squares = _squared_distances(segments, 0, 0)
        is_kept = squares < reach * reach
        is_kept[1:] &= (segments[0, 1:] != segments[2, 1:]) | (segments[1, 1:] != segments[3, 1:])
        kept = np.flatnonzero(is_kept)
        segments = segments.reshape(4, -1).take(kept, axis=1)
        found.append((some[kept % len(some)], segments, squares.ravel()[kept]))
        yield 0.2 + len(some) / 4000
    owners, segments, squares = (np.concatenate(it, axis=-1) for it in zip(*found, strict=True))
    return Walls(np.sqrt(least_in_groups(squares, owners, len(x))[0]), owners, segments)


def bounding_walls(walls: Walls, half_cell: float) -> Walls:
    """Keep for each column the segments that are nearest to its middle and its cell's corners."""
    is_kept = np.zeros(len(walls.columns), bool)
    for x, z in ((0, 0), *_CORNERS):
        squares = _squared_distances(walls.segments, x * half_cell, z * half_cell)
        is_kept[least_in_groups(squares, walls.columns, len(walls.distances))[1]] = True
    return Walls(walls.distances, walls.columns[is_kept], walls.segments[:, is_kept])


def _outlines(corners: Floats, top: Floats) -> Floats:
    """Clip triangles to the heights from 0 to `top`, and return five edges each: (4, 5, n)."""
    (ay, by, cy), (a, b, c) = corners[:, 1], corners[:, ::2]
    by = np.maximum(by, ay + 1e-7)  # so that no edge is level
    cy = np.maximum(cy, by + 1e-7)
    low, high = np.maximum(ay, 0), np.minimum(cy, top)
    long, lower, upper = (c - a) / (cy - ay), (b - a) / (by - ay), (c - b) / (cy - by)
    ring = np.empty((2, 6, len(top)))
    ring[:, 0] = ring[:, 5] = a + long * (low - ay)
    for index, y in enumerate((low, np.clip(by, low, high), high), start=1):
        ring[:, index] = b + np.where(y < by, lower, upper) * (y - by)
    ring[:, 4] = a + long * (high - ay)
    return np.concatenate([ring[:, :5], ring[:, 1:]])


def _squared_distances(segments: Floats, x: float, z: float) -> Floats:
    x0, z0, x1, z1 = segments
    dx, dz, px, pz = x1 - x0, z1 - z0, x - x0, z - z0
    along = np.clip((px * dx + pz * dz) / (dx * dx + dz * dz + 1e-20), 0, 1)
    px -= along * dx
    pz -= along * dz
    return np.asarray(px * px + pz * pz)
