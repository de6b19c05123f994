"""Builds the meshes that the built-in shapes do not cover."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from engine import Mesh

Span = tuple[float, float]


def slab(xs: ArrayLike, lows: ArrayLike, highs: ArrayLike, z: Span) -> Mesh:
    """Return the solid between two curves over x, extruded along z: a box, a gable or an arch.

    Its UVs are in metres, so that its texture continues into its neighbours.
    """
    xs, lows, highs = np.broadcast_arrays(xs, lows, highs)
    outline = np.column_stack([[*xs, *xs[::-1]], [*lows, *highs[::-1]]])
    back, front = (np.insert(outline.astype(float), 2, depth, axis=1) for depth in z)
    sides = np.stack([front, back, np.roll(back, -1, 0), np.roll(front, -1, 0)], axis=1)
    left = np.arange(len(xs) - 1)
    strips = np.column_stack([left, left + 1, -left - 2, -left - 1])
    quads = np.concatenate([sides, front[strips], back[strips[:, ::-1]]])
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    corners = triangles[normals.any(axis=1)].reshape(-1, 3)
    facing = np.abs(normals[normals.any(axis=1)]).argmax(axis=1).repeat(3)
    across = np.where(facing == 2, corners[:, 0], corners[:, 2])
    down = np.where(facing == 1, corners[:, 0], -corners[:, 1])
    return Mesh(corners, uvs=np.column_stack([across, down]))


def joined(slabs: list[Mesh]) -> Mesh:
    """Return slabs as one mesh, with duplicate vertices merged, which halves them."""
    corners = np.vstack([np.hstack([part.positions, part.normals, part.uvs]) for part in slabs])
    vertices, indices = np.unique(corners.round(5), axis=0, return_inverse=True)
    return Mesh(vertices[:, :3], indices.ravel(), *np.hsplit(vertices[:, 3:], [3]))


def rings(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Mesh:
    """Return a smooth surface over rings of points: a row for each, top first, anticlockwise."""
    points = np.dstack(np.broadcast_arrays(x, y, z))
    ring = np.arange(points.size // 3).reshape(points.shape[:2])
    beside = np.roll(ring, -1, axis=1)
    triangles = np.dstack([ring[:-1], ring[1:], beside[1:], ring[:-1], beside[1:], beside[:-1]])
    return Mesh(points.reshape(-1, 3), triangles.ravel())


def cables(runs: Iterable[ArrayLike], width: float) -> Mesh:
    """Return one mesh with a three-sided tube through each run of points. None may be vertical."""
    around, corners = np.arange(3)[:, None] * 2 * np.pi / 3, []
    for run in map(np.asarray, runs):
        aside = np.cross((0, 1, 0), run[-1] - run[0])
        ring = np.cos(around) * (0, 1, 0) + np.sin(around) * aside / np.linalg.norm(aside)
        tube = rings(*np.moveaxis(run[:, None] + ring * width / 1.5, 2, 0))
        corners.append(tube.positions[tube.indices.ravel()])
    vertices, indices = np.unique(np.vstack(corners), axis=0, return_inverse=True)
    return Mesh(vertices, indices.ravel())


def lathed(*outline: Iterable[float], sides: int) -> Mesh:
    """Return a surface of revolution from (radius, height) pairs, top first.

    It has far fewer triangles than the built-in shapes.
    """
    around, (radii, heights) = np.arange(sides) * 2 * np.pi / sides, np.array(outline).T[..., None]
    return rings(radii * np.sin(around), heights, radii * np.cos(around))


def ball(sides: int) -> Mesh:
    down = np.linspace(0.1, np.pi - 0.1, sides // 2 + 1)
    return lathed(*np.column_stack([np.sin(down), np.cos(down)]) / 2, sides=sides)
