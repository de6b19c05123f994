"""Builds the warehouse's walls, windows, floor and roof."""

import numpy as np

from engine import Collider, turned
from harbour.builder import Builder
from harbour.palette import cut_out, painted_steel
from harbour.solids import slab

HALF_WIDTH, NORTH, EAVES, RIDGE = 9, -24, 6.4, 9.6
TRUSSES = (-4, -8, -12, -16, -20)
POSTS = (-4.5, 4.5)
STAIRWELL = (6.7, 8.7), (-22, -16.6)

_INNER = HALF_WIDTH - 0.3
_SILL, _LINTEL = 2.3, 5.5
_DOORWAY = (-1.7, 1.7), (0, 3.8)


def build(level: Builder) -> None:
    _floor(level)
    across, storey = (-HALF_WIDTH, HALF_WIDTH), (0, EAVES)
    level.wall(across, storey, (-0.3, 0), level.bricks, _DOORWAY)
    level.block(across, storey, (NORTH, NORTH + 0.3), level.limewash)
    level.block((-HALF_WIDTH, -_INNER), storey, (NORTH + 0.3, -0.3), level.limewash)
    windows = [((z - 1.1, z + 1.1), (_SILL, _LINTEL)) for z in range(-2, NORTH, -4)]
    level.wall((_INNER, HALF_WIDTH), storey, (NORTH + 0.3, -0.3), level.bricks, *windows)
    for (north, south), _ in windows:
        _slats(level, north, south)
    _roof(level)
    _front(level)


def _floor(level: Builder) -> None:
    (west, east), (north, south), depth = *STAIRWELL, (-0.3, 0)
    level.block((-HALF_WIDTH, west), depth, (NORTH, 0), level.concrete)
    for z in ((NORTH, north), (south, 0)):
        level.block((west, HALF_WIDTH), depth, z, level.concrete)
    level.block((east, HALF_WIDTH), depth, (north, south), level.concrete)


def _slats(level: Builder, north: float, south: float) -> None:
    middle, x = (north + south) / 2, HALF_WIDTH - 0.15
    for y in np.arange(_SILL + 0.45, _LINTEL, 0.64).tolist():
        level.shape("cube", (x, y, middle), (0.04, 0.26, south - north), level.timber)
    level.bar((x, _SILL, middle), (x, _LINTEL, middle), 0.1, level.timber)
    level.barrier((_INNER, HALF_WIDTH), (north, south))


def _roof(level: Builder) -> None:
    xs, pitch = np.array([-1, 0, 1]) * HALF_WIDTH, np.array([EAVES, RIDGE, EAVES])
    for gable in ((-0.3, 0), (NORTH, NORTH + 0.3)):
        level.slab(xs, EAVES, pitch, gable, level.bricks)
    overhang = pitch - (0.16, 0, 0.16)
    level.slab(1.05 * xs, overhang, overhang + 0.22, (NORTH - 0.4, 0.5), painted_steel("#d0d4d8"))
    level.slab(1.06 * xs, overhang - 0.1, overhang + 0.28, (0.5, 0.56), level.timber)
    for z in TRUSSES:
        level.bar((-_INNER, 6, z), (_INNER, 6, z), 0.26, level.timber)
        level.bar((0, 6, z), (0, RIDGE - 0.2, z), 0.2, level.timber)
        for x in POSTS:
            level.bar((x, 0, z), (x, 7.8, z), 0.28, level.timber, Collider())
            level.bar((x * 1.93, EAVES - 0.1, z), (0, RIDGE - 0.2, z), 0.22, level.timber)
            level.bar((0, 6.1, z), (x, 7.8, z), 0.15, level.timber)
            for side in (-1.2, 1.2):
                level.bar((x, 4.7, z), (x + side, 5.9, z), 0.15, level.timber)


def _front(level: Builder) -> None:
    for x in (-8.7, -6.3, 6.3, 8.7):
        level.block((x - 0.35, x + 0.35), (0, EAVES - 0.3), (0, 0.22), level.bricks)
    level.block((-9.1, 9.1), (EAVES - 0.3, EAVES - 0.05), (0, 0.3), level.concrete)
    level.bar((-2, 4.02, 0.14), (5.6, 4.02, 0.14), 0.13)
    upright = turned(90, (1, 0, 0))
    level.app.spawn(
        "plane", cut_out("sign.png"), position=(0, 5.1, 0.01), rotation=upright, scale=(5, 1, 1.66)
    )
    leaf, paint = slab((-1.85, 1.85), -1.97, 1.97, (-0.06, 0.06)), painted_steel("#3fa3ad")
    door = level.app.spawn(leaf, paint, Collider("box"), position=(0, 1.99, 0.1), name="door")
    level.shape("cube", (-1.45, -0.7, 0.1), (0.05, 0.5, 0.06), level.brass, parent=door)
