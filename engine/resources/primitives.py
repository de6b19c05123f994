"""The built-in meshes. Each is centred and fits in a cube of side 1."""

import functools
from collections.abc import Callable

import numpy as np

from engine.maths.arrays import Floats
from engine.maths.geometry import basis_facing
from engine.resources.mesh import Mesh

_SEGMENTS = 32
_RINGS = 20


def _squares(normals: list[tuple[int, int, int]], distance: float) -> Mesh:
    """Return a unit square facing along each normal, at `distance` from the centre."""
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    corners = np.column_stack([uvs[:, 0] - 0.5, 0.5 - uvs[:, 1], np.full(4, distance)])
    bases = basis_facing(np.array(normals, np.float64))
    return Mesh(
        (corners @ bases.transpose(0, 2, 1)).reshape(-1, 3),
        (4 * np.arange(len(normals))[:, None] + (0, 1, 2, 0, 2, 3)).ravel(),
        np.repeat(normals, 4, axis=0),
        np.tile(uvs, (len(normals), 1)),
    )


def _lathe(*profiles: Floats) -> Mesh:
    """Return the surface of revolution of some profiles about the Y axis.

    A profile's rows, top first, are the radius, y, and the normal's outward and upward parts.
    """
    turn = np.linspace(0, 1, _SEGMENTS + 1)
    # The seam is at the back, and closes exactly.
    sine, cosine = -np.sin(2 * np.pi * (turn % 1)), -np.cos(2 * np.pi * (turn % 1))
    parts, triangles, first = [], [], 0
    for profile in profiles:
        radius, y, outward, upward = profile.T[:, :, None]
        x, z = radius * sine, radius * cosine
        is_cap = not outward.any()
        u, v = (x + 0.5, 0.5 + z * upward) if is_cap else (turn, _arc_length_fractions(profile))
        columns = np.broadcast_arrays(x, y, z, outward * sine, upward, outward * cosine, u, v)
        parts.append(np.stack(columns, axis=-1).reshape(-1, 8))
        grid = first + np.arange(x.size).reshape(x.shape)
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        wide = profile[:, 0] > 0  # a ring of zero radius has no edges
        triangles += [np.dstack([a, b, c])[wide[1:]], np.dstack([a, c, d])[wide[:-1]]]
        first += x.size
    vertices = np.concatenate(parts)
    indices = np.concatenate(triangles).reshape(-1, 3)
    return Mesh(vertices[:, :3], indices, vertices[:, 3:6], vertices[:, 6:])


def _arc_length_fractions(profile: Floats) -> Floats:
    steps = np.linalg.norm(np.diff(profile[:, :2], axis=0, prepend=profile[:1, :2]), axis=1)
    return np.asarray(steps.cumsum() / steps.sum())[:, None]


def _dome(radius: float, y: float, sign: int) -> Floats:
    """Return a quarter-circle profile above height `y` if `sign` is 1, or below it if -1."""
    angle = np.linspace(0, np.pi / 2, _RINGS // 2 + 1)[::sign]
    outward, upward = np.sin(angle), sign * np.cos(angle)
    return np.column_stack([radius * outward, y + radius * upward, outward, upward])


_TOP = np.array([(0, 0.5, 0, 1), (0.5, 0.5, 0, 1)])
_BOTTOM = np.array([(0.5, -0.5, 0, -1), (0, -0.5, 0, -1)])


def _cone() -> Mesh:
    # Extra rings keep the shading smooth near the tip, where one triangle a segment would crease.
    down = np.array([0, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 0.4, 0.65, 1])
    normal = np.tile(np.array([2, 1]) / np.sqrt(5), (len(down), 1))
    return _lathe(np.column_stack([down / 2, 0.5 - down, normal]), _BOTTOM)


BUILDERS: dict[str, Callable[[], Mesh]] = {
    "cube": lambda: _squares(
        [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], distance=0.5
    ),
    "plane": lambda: _squares([(0, 1, 0)], distance=0),
    "sphere": lambda: _lathe(np.vstack([_dome(0.5, 0, 1), _dome(0.5, 0, -1)[1:]])),
    "cylinder": lambda: _lathe(_TOP, np.array([(0.5, 0.5, 1, 0), (0.5, -0.5, 1, 0)]), _BOTTOM),
    "cone": _cone,
    "capsule": lambda: _lathe(np.vstack([_dome(0.25, 0.25, 1), _dome(0.25, -0.25, -1)])),
}


@functools.cache
def primitive(name: str) -> Mesh:
    """Return the shared mesh of a built-in shape."""
    return BUILDERS[name]()
