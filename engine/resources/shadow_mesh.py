"""Reduces a mesh to its positions, for drawing depth."""

from dataclasses import dataclass

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh, made_ahead


@dataclass(frozen=True)
class ShadowMesh:
    """A mesh with its coincident vertices merged: a cube has 8, not 24."""

    positions: Floats
    triangles: Ints
    is_solid: bool  # closed and facing outwards, so a ray from outside meets a front face first


def shadow_mesh_of(mesh: Mesh) -> ShadowMesh:
    """Return a mesh's positions with duplicates merged, and whether it is a closed solid."""
    if mesh in made_ahead:
        shape: ShadowMesh = made_ahead[mesh]["shadow mesh"]
        return shape
    points = mesh.positions + np.float32(0)  # -0 becomes 0
    _, firsts, joined = np.unique(points.view("V12")[:, 0], return_index=True, return_inverse=True)
    positions, triangles = points[firsts], joined[mesh.indices]
    start, end = triangles.ravel(), triangles[:, (1, 2, 0)].ravel()
    forwards, backwards = start * len(positions) + end, end * len(positions) + start
    is_closed = np.array_equal(np.sort(forwards), np.sort(backwards))
    faces_out = is_closed and np.linalg.det(positions[triangles].astype(np.float64)).sum() > 0
    return ShadowMesh(positions, triangles.astype(np.uint32), bool(faces_out))
