"""Turns collision shapes into triangles in the world."""

import itertools
import math

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.physics.shapes import Pose, Shape, placed
from engine.physics.solver import triangles_of

_MOST_ERROR = 0.005  # metres between a round shape and its triangles
_CUBE = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_CUBE_QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


def tessellate(shape: Shape, body: Pose) -> tuple[Floats, Ints]:
    """Return a shape's points and triangles. Those of a convex shape are wound outwards."""
    if shape.points is None:
        points, quads = (
            (_CUBE * shape.sizes, _CUBE_QUADS) if shape.kind == "cuboid" else _lathe(shape)
        )
        points, triangles = placed(points, shape.pose), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    else:
        points, triangles = triangles_of(shape)
    return placed(points, body), triangles


def _lathe(shape: Shape) -> tuple[Floats, Ints]:
    """Return the points and quads of a shape that is round about Y."""
    radius, half = shape.sizes[-1], shape.sizes[0] * (shape.kind != "ball")
    quarter = min(max(math.ceil(math.pi / 4 * math.sqrt(radius / 2 / _MOST_ERROR)), 2), 32)
    if shape.kind in ("ball", "capsule"):
        angles = np.linspace(0, math.pi / 2, quarter + 1)
        cap = np.column_stack([np.cos(angles), np.sin(angles)]) * radius + (0, half)
        profile = np.vstack([cap[::-1] * (1, -1), cap])
    else:
        rim = [(radius, half)] * (shape.kind == "cylinder")
        profile = np.array([(0, -half), (radius, -half), *rim, (0, half)])
    turn = np.linspace(0, math.tau, 4 * quarter + 1)
    out, y = profile.T[:, :, None]
    points = np.stack(np.broadcast_arrays(out * np.cos(turn), y, out * np.sin(turn)), axis=-1)
    grid = np.arange(len(profile) * len(turn)).reshape(len(profile), -1)
    quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1)
    return points.reshape(-1, 3), quads.reshape(-1, 4)
