"""One lamp on a swinging cord. It has a size, so its shadows soften with distance."""

import itertools
import math

import esper
import numpy as np

from engine import LightComponent, Material, ShadowCaster, Transform
from level.builder import Builder, Point, turned
from level.house import CEILING

_TABLE_X, _TABLE_Z = -3.7, -4.3
_GLAZES = ("#7d3b32", "#35566b", "#c2a15c", "#4d6647", "#d8d2c2")


def build(level: Builder) -> None:
    _pendant(level)
    _table(level)
    for x, z, turn in ((-0.5, 0.95, 8), (0.55, -0.9, 170), (1.6, 0.25, 70), (-1.55, -0.1, -95)):
        _chair(level, _TABLE_X + x, _TABLE_Z + z, turn)
    _shelves(level)
    for x, z in ((-7.6, _TABLE_Z), (0.2, -5.2)):
        level.block((x - 0.11, x + 0.11), (0, CEILING - 0.22), (z - 0.11, z + 0.11), level.timber)
    level.barrel(-8.2, -7.2)
    level.barrel(-8.25, -6.4)
    level.crate(0.5, -7.1, 0.9, turn=12)
    level.crate(0.55, -7.1, 0.55, turn=50, base=0.9)


def _pendant(level: Builder) -> None:
    pivot = Transform((_TABLE_X, CEILING, _TABLE_Z))
    hook = esper.create_entity(pivot)
    level.shape("cylinder", (0, -0.55, 0), (0.014, 1.1, 0.014), level.iron, parent=hook)
    level.shape("cone", (0, -1.1, 0), (0.2, 0.1, 0.2), level.iron, parent=hook)
    light = LightComponent(color="#ffd2a0", intensity=4, attenuation=(1, 0, 0.55), size=0.07)
    light.range, light.ambient = 11, 0.025
    esper.add_component(level.bulb((0, -1.27, 0), 0.14, light, parent=hook), ShadowCaster())

    def swing(time: float) -> None:
        pivot.rotation = turned(9 * math.sin(2.7 * time), (0.4, 0, 1))

    level.indoor_animations.append(swing)


def _table(level: Builder) -> None:
    x, z = _TABLE_X, _TABLE_Z
    level.block((x - 1.1, x + 1.1), (0.74, 0.8), (z - 0.5, z + 0.5), level.timber)
    for east, south in itertools.product((-0.98, 0.98), (-0.4, 0.4)):
        level.shape("cube", (x + east, 0.37, z + south), (0.08, 0.74, 0.08), level.timber)
    glazes = [Material(color=color, roughness=0.25) for color in _GLAZES]
    level.shape("sphere", (x - 0.55, 0.93, z - 0.1), 0.28, glazes[1])
    level.shape("cylinder", (x - 0.55, 1.11, z - 0.1), (0.08, 0.16, 0.08), glazes[1])
    level.shape("cylinder", (x + 0.45, 0.81, z + 0.15), (0.34, 0.02, 0.34), glazes[4])
    for east, south in ((0.4, 0.1), (0.51, 0.14), (0.43, 0.22)):
        level.shape("sphere", (x + east, 0.865, z + south), 0.09, glazes[0])
    level.shape("cylinder", (x - 0.05, 0.86, z + 0.28), (0.09, 0.12, 0.09), glazes[2])


def _chair(level: Builder, x: float, z: float, turn: float) -> None:
    chair = esper.create_entity(Transform((x, 0, z), turned(turn)))
    level.footprints.append((x - 0.25, z - 0.25, x + 0.25, z + 0.25))
    parts: list[tuple[Point, Point]] = [((0, 0.45, 0), (0.46, 0.04, 0.46))]
    parts += [((0, 1.02, 0.21), (0.46, 0.08, 0.035))]
    for side in (-0.2, 0.2):
        parts += [((side, 0.22, -0.2), (0.04, 0.44, 0.04)), ((side, 0.5, 0.21), (0.04, 1, 0.04))]
    parts += [((side, 0.73, 0.21), (0.035, 0.52, 0.02)) for side in (-0.1, 0, 0.1)]
    for position, size in parts:
        level.shape("cube", position, size, level.timber, parent=chair)


def _shelves(level: Builder) -> None:
    rng = np.random.default_rng(5)
    west, east, north, south = -6.2, -3.4, -7.8, -7.45
    covers = [Material(color=color) for color in _GLAZES]
    for x in (west, east):
        level.block((x - 0.03, x + 0.03), (0, 2.3), (north, south), level.timber)
    for height in (0.35, 0.85, 1.35, 1.85):
        level.block((west, east), (height - 0.04, height), (north, south), level.timber)
        x = west + rng.uniform(0.05, 0.5)
        while x < east - 0.3:
            thick, tall = rng.uniform(0.04, 0.09), rng.uniform(0.22, 0.36)
            place = (x + thick / 2, height + tall / 2, north + 0.17)
            level.shape("cube", place, (thick, tall, 0.22), covers[rng.integers(len(covers))])
            x += thick + (rng.uniform(0.2, 0.5) if rng.random() < 0.12 else 0.004)
