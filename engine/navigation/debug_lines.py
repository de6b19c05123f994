"""Builds the overlay's lines for the navigation meshes and the agents' paths."""

import itertools
import math
import weakref
from collections.abc import Iterable

import numpy as np

from engine.components import Character
from engine.maths.arrays import Floats
from engine.navigation import finish
from engine.navigation.pathfinder import Pathfinder
from engine.navigation.tile import Point, Tile

_LIFT = 0.04  # metres above the ground
_SPACING = 0.5  # metres between the heights along an edge that is not level
_AROUND = sorted(itertools.product(range(-4, 5), repeat=2), key=lambda it: math.hypot(*it))  # tiles
_EDGE, _DROP, _PATH = (0.2, 0.85, 1.0, 0.6), (1.0, 0.45, 0.2, 0.8), (1.0, 0.9, 0.2, 1.0)

_by_tile: weakref.WeakKeyDictionary[Tile, Floats] = weakref.WeakKeyDictionary()


def navigation_lines(pathfinder: Pathfinder, eye: Floats, paths: Iterable[list[Point]]) -> Floats:
    """Return the lines as rows of x, y, z, red, green, blue and alpha, two rows to a line.

    They show the mesh that was last used. Each call builds one of its missing tiles near the eye.
    """
    finish(pathfinder.update())
    mesh = next(reversed(pathfinder.meshes.values()), None) or pathfinder.mesh_for(
        Character(), None
    )
    x, z = mesh.key_at(eye[0], eye[2])
    keys = [(x + across, z + along) for across, along in _AROUND]
    if missing := next((key for key in keys if key not in mesh.tiles), None):
        finish(mesh.tile(missing))
    tiles = [mesh.tiles[key] for key in keys if key in mesh.tiles]
    parts = [
        _by_tile[it] if it in _by_tile else _by_tile.setdefault(it, _outlines(it)) for it in tiles
    ]
    legs = [leg for path in paths for leg in itertools.pairwise(path)]
    return np.vstack([*parts, _colored(legs, _PATH)])


def _outlines(tile: Tile) -> Floats:
    edges: list[tuple[Point, Point]] = []
    for polygon in tile.polygons:
        corners = polygon.outline()
        for (x0, z0), (x1, z1) in itertools.pairwise([*corners, corners[0]]):
            count = 1 + int(math.hypot(x1 - x0, z1 - z0) / _SPACING) * (polygon.level is None)
            line = [
                (x0 + (x1 - x0) * it / count, z0 + (z1 - z0) * it / count)
                for it in range(count + 1)
            ]
            edges += itertools.pairwise((x, polygon.height_at(x, z), z) for x, z in line)
    return np.vstack([_colored(edges, _EDGE), _colored(tile.drops, _DROP)])


def _colored(lines: list[tuple[Point, Point]], color: tuple[float, ...]) -> Floats:
    points = np.array(lines).reshape(-1, 3) + np.array([0, _LIFT, 0])
    return np.hstack([points, np.tile(color, (len(points), 1))])
