"""Triangulates polygons, which may be concave, and computes their normals."""

import math

import mapbox_earcut
import numpy as np

from engine.maths import geometry
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, unit

_CREASE = math.cos(math.radians(30))


def triangulate(positions: Floats, corners: Ints, sizes: Ints) -> tuple[Ints, Floats]:
    """Triangulate polygons. `corners` indexes their positions in turn, and `sizes` counts them.

    Return the triangles as indices into `corners`, n - 2 for a polygon of n corners, and each
    polygon's normal, whose length is twice its area.
    """
    triangles = np.empty((len(corners) - 2 * len(sizes), 3), np.int32)
    normals, start = np.empty((len(sizes), 3)), 0
    for first in range(0, len(sizes), ROWS_AT_ONCE):
        batch = slice(first, first + ROWS_AT_ONCE)
        end = start + int(sizes[batch].sum())
        points = positions.take(corners[start:end], axis=0).astype(np.float64, copy=False)
        found, normals[batch] = _triangulated(points, sizes[batch])
        triangles[start - 2 * first :][: len(found)] = start + found
        start = end
    return triangles, normals


def summed_normals(facing: Floats, faces: Ints, vertices: Ints) -> Floats:
    """Return each vertex's mean unit normal. `faces` and `vertices` give each corner's two."""
    return unit(np.column_stack([np.bincount(vertices, it[faces]) for it in facing.T]), (0, 1, 0))


def creased_normals(facing: Floats, corners: Ints, sizes: Ints) -> Floats:
    """Return each corner's normal: the mean at its position, or its polygon's at a sharp edge."""
    faces = np.arange(len(sizes)).repeat(sizes)
    normals = summed_normals(facing, faces, corners).astype(np.float32).take(corners, axis=0)
    flat = unit(facing, (0, 1, 0)).astype(np.float32).take(faces, axis=0)
    is_sharp = np.einsum("ij,ij->i", normals, flat) < _CREASE
    normals[is_sharp] = flat[is_sharp]
    return normals


def _triangulated(points: Floats, sizes: Ints) -> tuple[Ints, Floats]:
    if len(points) == 3 * len(sizes):
        normals = geometry.cross(points[1::3] - points[::3], points[2::3] - points[::3])
        return np.arange(len(points)).reshape(-1, 3), normals
    firsts = sizes.cumsum() - sizes
    offsets = points - points[firsts].repeat(sizes, axis=0)
    following = np.arange(1, len(points) + 1)
    following[firsts + sizes - 1] = firsts
    normals = np.add.reduceat(np.cross(offsets, offsets[following]), firsts)

    first_triangles = firsts - 2 * np.arange(len(sizes))
    hubs = firsts.repeat(sizes - 2)
    spokes = hubs + np.arange(len(hubs)) - first_triangles.repeat(sizes - 2)
    triangles = np.column_stack([hubs, spokes + 1, spokes + 2])
    # A triangle fan is correct unless one of its triangles faces backwards. Then use ear clipping.
    blades = np.cross(offsets[spokes + 1], offsets[spokes + 2])
    folded = np.einsum("ij,ij->i", blades, normals.repeat(sizes - 2, axis=0)) < 0
    for polygon in np.flatnonzero(np.logical_or.reduceat(folded, first_triangles)).tolist():
        first, size, start = firsts[polygon], sizes[polygon], first_triangles[polygon]
        ears = _ears(offsets[first : first + size], normals[polygon])
        triangles[start : start + size - 2] = first + ears
    return triangles, normals


def _ears(outline: Floats, normal: Floats) -> Ints:
    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1), np.float64)
    ends = np.array([len(flat)], np.uint32)
    cut = mapbox_earcut.triangulate_float64(flat, ends).reshape(-1, 3)[: len(flat) - 2]
    a, b, c = outline[cut.T]
    ears = np.zeros((len(flat) - 2, 3), np.intp)  # collinear corners leave degenerate ones
    ears[: len(cut)] = np.where(np.cross(b - a, c - a) @ normal[:, None] < 0, cut[:, ::-1], cut)
    return ears
