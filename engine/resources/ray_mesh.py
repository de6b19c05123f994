"""Intersects a line segment with a mesh's triangles."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh

_CHUNK = 128  # consecutive triangles that share a bounding box; exporters keep neighbours together
_chunk_boxes: "WeakKeyDictionary[Mesh, Floats]" = WeakKeyDictionary()


class RayHits(NamedTuple):
    """The points at which a segment crosses a mesh, in no order."""

    along: Floats  # fractions of the segment's length
    corners: Ints  # (n, 3): each triangle's vertex indices
    weights: Floats  # (n, 3): the barycentric coordinates

    def blend(self, values: Floats) -> Floats:
        """Return a vertex attribute interpolated at each hit."""
        return np.asarray(np.einsum("nc,nck->nk", self.weights, values[self.corners]))


def intersect(mesh: Mesh, start: Floats, delta: Floats, posed: Floats | None = None) -> RayHits:
    """Return where the segment from `start` to `start + delta` hits either side of a triangle.

    `posed` replaces the mesh's positions, for a skinned or morphed mesh.
    """
    corners = mesh.indices if posed is not None else _candidate_triangles(mesh, start, delta)
    a, b, c = (mesh.positions if posed is None else posed)[corners.T].astype(np.float64)
    # Solve start + t delta = a + u (b - a) + v (c - a) by Cramer's rule.
    normal, swept = geometry.cross(b - a, c - a), geometry.cross(start - a, delta)
    with np.errstate(all="ignore"):
        terms = [(start - a) * normal, (c - a) * swept, (a - b) * swept]
        along, u, v = np.sum(terms, axis=2) / -(normal @ delta)
        weights = np.column_stack([1 - u - v, u, v])
    hit = (along >= 0) & (along <= 1) & (weights >= -1e-9).all(axis=1)
    return RayHits(along[hit], corners[hit], weights[hit])


def _candidate_triangles(mesh: Mesh, start: Floats, delta: Floats) -> Ints:
    """Return the triangles whose chunk's bounding box the segment crosses."""
    if len(mesh.indices) <= 2 * _CHUNK:
        return mesh.indices
    if mesh not in _chunk_boxes:
        points = mesh.positions[mesh.indices.ravel()]
        firsts = np.arange(0, len(points), 3 * _CHUNK)
        bounds = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        _chunk_boxes[mesh] = np.hstack(bounds, dtype=np.float64).T
    crossed = geometry.boxes_on_segment(_chunk_boxes[mesh], start, delta)
    return mesh.indices[crossed.repeat(_CHUNK)[: len(mesh.indices)]]
