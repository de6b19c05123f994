"""Walls, floor and roof: the lamp-lit room to the west, the dark room to the east."""

import esper
import numpy as np

from engine import Material, Mesh, MeshRef, ShadowCaster, Transform
from level.builder import ASSETS, Builder

CEILING = 3.6
_STOREY = (0, CEILING)
_FRONT = (
    ((-7.2, -5.6), (1.0, 2.6)),
    ((-3.2, -1.8), (0, 2.4)),  # the door
    ((-0.6, 0.6), (1.0, 2.6)),
)
_EAST = (((-6.6, -5.0), (1.5, 3.1)), ((-3.6, -2.0), (1.5, 3.1)))


def build(level: Builder) -> None:
    bricks = Material(color_map=ASSETS / "bricks.jpg", uv_scale=0.62, roughness=0.9)
    plaster = Material(color_map=ASSETS / "plaster.jpg", uv_scale=0.3, roughness=0.9)
    boards = Material(color_map=ASSETS / "floorboards.jpg", uv_scale=0.5, roughness=0.5)
    slate = Material(color="#8fb0d0", color_map=ASSETS / "bricks.jpg", uv_scale=0.25)

    level.block((-9, 9), (-0.2, 0.02), (-8, 0), boards)
    level.block((-9.3, 9.3), (CEILING, CEILING + 0.2), (-8.3, 0.3), level.timber)
    esper.create_entity(Transform((0, CEILING + 0.2, -4)), MeshRef(_roof()), slate, ShadowCaster())
    level.block((-6.5, -5.6), (CEILING + 0.2, 6.6), (-3.4, -2.5), bricks)

    level.wall((-9, 9), _STOREY, (-0.2, 0), bricks, *_FRONT)
    level.wall((-8.8, 1.4), _STOREY, (-0.3, -0.2), plaster, *_FRONT)
    level.wall((-9, -8.8), _STOREY, (-7.8, -0.2), plaster)
    level.wall((-9, 1.4), _STOREY, (-8, -7.8), plaster)
    level.wall((1.4, 9), _STOREY, (-8, -7.8), bricks)
    level.wall((8.8, 9), _STOREY, (-7.8, -0.2), bricks, *_EAST)
    doorway = ((-3.2, -2.0), (0, 2.3))
    level.wall((1.3, 1.4), _STOREY, (-7.8, -0.3), plaster, doorway)
    level.wall((1.4, 1.6), _STOREY, (-7.8, -0.2), bricks, doorway)
    for x in np.arange(-7.6, 8, 2.6).tolist():
        level.block((x - 0.1, x + 0.1), (CEILING - 0.22, CEILING), (-7.8, -0.3), level.timber)

    for (left, right), (sill, lintel) in _FRONT:
        level.block((left - 0.15, right + 0.15), (lintel, lintel + 0.18), (0, 0.06), level.timber)
        if sill:
            middle, rail = (left + right) / 2, (sill + lintel) / 2 + 0.2
            level.block((middle - 0.03, middle + 0.03), (sill, lintel), (-0.16, -0.1), level.timber)
            level.block((left, right), (rail - 0.03, rail + 0.03), (-0.15, -0.11), level.timber)
            level.block((left - 0.1, right + 0.1), (sill - 0.08, sill), (0, 0.12), level.timber)
    for (north, south), (sill, lintel) in _EAST:
        for z in np.linspace(north, south, 5)[1:-1].tolist():
            level.shape(
                "cube", (8.9, (sill + lintel) / 2, z), (0.06, lintel - sill, 0.09), level.iron
            )
        level.block((8.88, 8.92), (2.26, 2.34), (north, south), level.iron)


def _roof() -> Mesh:
    """Four slopes up to a ridge, and an underside."""
    eaves = [(-9.5, 0, 4.5), (9.5, 0, 4.5), (9.5, 0, -4.5), (-9.5, 0, -4.5)]
    corners = np.array([*eaves, (-5.5, 2.6, 0), (5.5, 2.6, 0)])
    triangles = [0, 1, 5, 0, 5, 4, 1, 2, 5, 2, 3, 4, 2, 4, 5, 3, 0, 4, 0, 2, 1, 0, 3, 2]
    x, y, z = corners[triangles].T
    is_end = np.repeat([0, 0, 1, 0, 0, 1, 0, 0], 3)
    return Mesh(corners[triangles], uvs=np.column_stack([np.where(is_end, z, x), 2 * y]))
