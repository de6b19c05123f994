"""Gives the faces of a convex hull."""

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.physics.shapes import Shape
from engine.physics.solver.conversions import to_placed_shape


def hull_faces(shape: Shape) -> tuple[Floats, Ints] | None:
    """Return a hull's points in its body's space, and its triangles; None if it is a mere wire."""
    native, pose = to_placed_shape(shape)
    if (hull := native.as_convex_polyhedron()) is None:
        return None
    points, triangles = hull.to_trimesh()
    return np.asarray(points, np.float64) + np.array(pose.position), np.asarray(triangles, np.intp)
