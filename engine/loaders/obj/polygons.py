"""Triangulates polygons, which may be concave."""

import mapbox_earcut
import numpy as np

from engine.maths.arrays import Floats, Ints


def triangulate(points: Floats, sizes: Ints) -> tuple[Ints, Floats]:
    """Triangulate polygons. `points` holds their corners in turn, and `sizes` their corner counts.

    Return the triangles as indices into `points`, n - 2 for a polygon of n corners, and each
    polygon's normal, whose length is twice its area.
    """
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
