"""Builds the moonlit yard and its wire fence."""

import math

import numpy as np

from engine import Material, Transform, turned
from harbour.builder import Builder
from harbour.palette import cut_out, painted_steel, textured

WEST, EAST, SOUTH = -15, 12, 19
_FENCE_HEIGHT = 2.5


def build(level: Builder) -> None:
    level.block((WEST, 12.4), (-1, 0), (0, SOUTH), level.cobbles)
    level.ground((-40, WEST), (-1, 0), (0, SOUTH), level.cobbles)
    level.ground((-40, 12.4), (-1, 0), (SOUTH, 45), level.cobbles)
    level.ground((9, 12.4), (-1, 0), (-40, 0), level.cobbles)
    sooty = textured("bricks", 0.62, roughness=0.9, color="#8a8c92")
    level.block((WEST, -9), (0, 3), (-0.3, 0), sooty)
    level.block((WEST - 0.3, WEST), (0, 3), (-0.3, SOUTH), sooty)
    level.barrier((WEST, -9), (-0.3, 0))
    level.barrier((WEST - 0.3, WEST), (-0.3, SOUTH))
    _fence(level, (EAST, -0.2), (EAST, SOUTH))
    _fence(level, (WEST, SOUTH), (EAST, SOUTH))
    _fence(level, (9, -0.2), (EAST, -0.2))

    # The first fuse is at the end of the alley between these.
    level.block((-14.6, -8.5), (0, 2.6), (2.2, 4.6), painted_steel("#d9a02c"))
    level.block((-14.9, -8.8), (2.6, 5.2), (2.25, 4.65), painted_steel("#46688c"))
    level.block((-13.6, -7.5), (0, 2.6), (6.6, 9), painted_steel("#2fa596"))
    level.stack(-14.2, 5.6, 0.8, turn=10)

    rust, teal = Material(color="#9a4a32", roughness=0.5), Material(color="#3d6f78", roughness=0.5)
    for x, z, paint in (5.6, 1, rust), (6.3, 0.8, teal), (6.1, 1.6, rust), (-7.6, 1, teal):
        level.barrel(x, z, paint)
    for x, z, paint in (6.9, 11.6, rust), (7.5, 12.1, teal), (-8.2, 9.5, rust):
        level.barrel(x, z, paint)
    level.stack(7.6, 6.2, 1.3, 0.9, turn=12)
    level.stack(7.9, 7.7, 1, turn=-15)
    level.stack(-5.2, 1.1, 1.2, 0.7, turn=4)
    level.loose_crate(2.4, 8.2, turn=25)
    level.loose_crate(3.3, 9.5, 0.6, turn=-10)
    for z in (4.2, 5.3):  # a railway, from the warehouse's front to the quay
        level.shape("cube", (2.5, 0.01, z), (19, 0.04, 0.07), level.iron)

    _tree(level, 10.4, 16.6)


def _fence(level: Builder, start: tuple[float, float], end: tuple[float, float]) -> None:
    (west, north), (east, south), length = start, end, math.dist(start, end)
    wire = cut_out("wire.png", (length / 0.36, _FENCE_HEIGHT / 0.36))
    middle = (west + east) / 2, _FENCE_HEIGHT / 2, (north + south) / 2
    upright = turned(90 if west == east else 0) * turned(90, (1, 0, 0))
    level.shape("plane", middle, (length, 1, _FENCE_HEIGHT), wire, rotation=upright)
    level.barrier((west - 0.05, east + 0.05), (north - 0.05, south + 0.05))
    for height in (0.06, _FENCE_HEIGHT, _FENCE_HEIGHT + 0.2, _FENCE_HEIGHT + 0.4):
        width = 0.05 if height <= _FENCE_HEIGHT else 0.012
        level.bar((west, height, north), (east, height, south), width)
    for x, z in np.linspace(start, end, round(length / 2.4) + 1).tolist():
        level.shape("cube", (x, 1.5, z), (0.09, 3, 0.09), level.iron)


def _tree(level: Builder, x: float, z: float) -> None:
    rng, bark = np.random.default_rng(4), Material(color="#4b3c30", roughness=1)
    leaves = cut_out("leaves.png")
    level.shape("cone", (x, 3, z), (0.55, 6, 0.55), bark)
    level.barrier((x - 0.2, x + 0.2), (z - 0.2, z + 0.2))
    for heading in np.arange(7) * 137.5:
        lean = turned(heading) * turned(rng.uniform(40, 65), (1, 0, 0))
        bough = level.app.spawn(Transform((x, rng.uniform(2.6, 4.2), z), lean))
        level.shape("cube", (0, 1, 0), (0.07, 2, 0.07), bark, parent=bough)
        for _ in range(9):
            place = rng.normal((0, 1.9, 0), 0.45).tolist()
            level.shape("plane", place, 1.5, leaves, rotation=rng.normal(size=4), parent=bough)
