"""Finds how many times a straight line can pass through a mesh."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.maths.arrays import unit
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh
from engine.resources.shadow_mesh import shadow_mesh_of

MANY_LAYERS = 255  # stands for any number
_MOST_PAIRS = 4_000_000  # of a triangle and a vertex, in the test for convexity
_FLATNESS = 1e-5  # of the mesh's size


class MeshLayers(NamedTuple):
    """Holds upper bounds on the faces of a mesh that one line passes through."""

    front_faces: int
    all_faces: int
    is_solid: bool  # closed and facing outwards


_known: WeakKeyDictionary[Mesh, MeshLayers] = WeakKeyDictionary()


def layers_of(mesh: Mesh) -> MeshLayers:
    """Return a mesh's bounds. They are exact for a mesh that is flat or convex."""
    if mesh not in _known:
        _known[mesh] = _measured(mesh)
    return _known[mesh]


def _measured(mesh: Mesh) -> MeshLayers:
    if mesh.mode != "triangles":
        return MeshLayers(MANY_LAYERS, MANY_LAYERS, False)
    shape = shadow_mesh_of(mesh)
    most = min(len(shape.triangles), MANY_LAYERS)
    if isinstance(mesh, DeformingMesh):
        return MeshLayers(most, most, shape.is_solid)
    points = shape.positions - shape.positions.mean(axis=0, dtype=np.float64)
    tolerance = _FLATNESS * np.abs(points).max()
    if np.abs(points @ np.linalg.eigh(points.T @ points)[1][:, 0]).max() <= tolerance:
        return MeshLayers(1, 1, False)
    if len(points) * len(shape.triangles) <= _MOST_PAIRS:
        a, b, c = points[shape.triangles].transpose(1, 0, 2)
        normals = unit(np.cross(b - a, c - a), (0, 0, 0))
        if ((normals @ points.T).max(axis=1) - (normals * a).sum(axis=1)).max() <= tolerance:
            return MeshLayers(1, 2, shape.is_solid)
    return MeshLayers(most, most, shape.is_solid)
