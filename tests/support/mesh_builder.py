"""Builds dense meshes."""

import numpy as np

from engine import Mesh


def _grid(side):
    uvs = np.dstack(np.meshgrid(*[np.linspace(0, 1, side + 1)] * 2)).reshape(-1, 2)
    at = np.arange(len(uvs)).reshape(side + 1, -1)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    return uvs, np.dstack([a, b, c, a, c, d]).reshape(-1, 3)


def globe(side):
    """Return a sphere of radius 1 with `2 * side**2` triangles, and a seam in its UVs."""
    uvs, triangles = _grid(side)
    around, down = 2 * np.pi * uvs[:, 0], np.pi * uvs[:, 1]
    points = np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)
    positions = np.column_stack(points).round(6)
    return Mesh(positions, triangles, positions, uvs)


def sheet(side, height):
    """Return a square from -1 to 1 with `2 * side**2` triangles, at `height(x, z)`."""
    uvs, triangles = _grid(side)
    x, z = 2 * uvs.T - 1
    return Mesh(np.column_stack([x, height(x, z), z]), triangles, uvs=uvs)
