"""Where a ray passes through a mesh's triangles."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh

_RUN = 128  # triangles that share a box. Exporters keep neighbours together.
_run_boxes: "WeakKeyDictionary[Mesh, Floats]" = WeakKeyDictionary()


class RayHits(NamedTuple):
    along: Floats  # as shares of the ray's length
    corners: Ints  # (n, 3): each triangle's vertices
    weights: Floats  # (n, 3): of those vertices, at the point

    def blend(self, values: Floats) -> Floats:
        """A vertex attribute, at each point."""
        return np.asarray(np.einsum("nc,nck->nk", self.weights, values[self.corners]))


def intersect(mesh: Mesh, start: Floats, way: Floats, posed: Floats | None = None) -> RayHits:
    """From either side, between `start` and `start + way`. `posed` stands in for its positions."""
    corners = mesh.indices if posed is not None else _near(mesh, start, way)
    a, b, c = (mesh.positions if posed is None else posed)[corners.T].astype(np.float64)
    # start + t way = a + u (b - a) + v (c - a), by Cramer's rule.
    normal, swept = geometry.cross(b - a, c - a), geometry.cross(start - a, way)
    with np.errstate(all="ignore"):
        terms = [(start - a) * normal, (c - a) * swept, (a - b) * swept]
        along, u, v = np.sum(terms, axis=2) / -(normal @ way)
        weights = np.column_stack([1 - u - v, u, v])
    hit = (along >= 0) & (along <= 1) & (weights >= -1e-9).all(axis=1)
    return RayHits(along[hit], corners[hit], weights[hit])


def _near(mesh: Mesh, start: Floats, way: Floats) -> Ints:
    if len(mesh.indices) <= 2 * _RUN:
        return mesh.indices
    if mesh not in _run_boxes:
        points = mesh.positions[mesh.indices.ravel()]
        firsts = np.arange(0, len(points), 3 * _RUN)
        bounds = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        _run_boxes[mesh] = np.hstack(bounds, dtype=np.float64).T
    crossed = geometry.crossed(_run_boxes[mesh], start, way)
    return mesh.indices[crossed.repeat(_RUN)[: len(mesh.indices)]]
