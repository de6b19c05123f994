"""A mesh's shape alone, for drawing depth."""

from dataclasses import dataclass

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh


@dataclass(frozen=True)
class ShadowMesh:
    """With the vertices that share a place joined: a cube has 8, not 24."""

    positions: Floats
    triangles: Ints
    is_solid: bool  # then a ray from outside always meets a front face first


def outline_of(mesh: Mesh) -> ShadowMesh:
    places = mesh.positions + np.float32(0)  # -0 becomes 0
    _, firsts, joined = np.unique(places.view("V12")[:, 0], return_index=True, return_inverse=True)
    positions, triangles = places[firsts], joined[mesh.indices]
    start, end = triangles.ravel(), triangles[:, (1, 2, 0)].ravel()
    forwards, backwards = start * len(positions) + end, end * len(positions) + start
    is_closed = np.array_equal(np.sort(forwards), np.sort(backwards))
    faces_out = is_closed and np.linalg.det(positions[triangles].astype(np.float64)).sum() > 0
    return ShadowMesh(positions, triangles.astype(np.uint32), bool(faces_out))
