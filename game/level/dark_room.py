"""A store room with no lamp: shafts of moonlight, and things for the flashlight to find."""

import math

import esper
import numpy as np

from engine import Material, Transform
from level.builder import Builder, turned

WEST = 1.6


def build(level: Builder) -> None:
    level.crate(7.9, -7.0, 1.2, turn=4)
    level.crate(7.9, -7.1, 0.8, turn=30, base=1.2)
    level.crate(6.6, -7.1, 0.9, turn=-14)
    level.crate(7.8, -1.0, 1.0, turn=20)
    level.crate(4.6, -0.9, 0.7, turn=-25)
    level.crate(6.0, -3.1, 0.6, turn=40)
    for x, z in ((2.3, -7.2), (3.1, -7.25), (8.2, -4.3)):
        level.barrel(x, z)
    _railing(level)
    _figure(level, 5.9, -5.3)
    _mobile(level, 4.6, -4.4)


def _railing(level: Builder) -> None:
    west, east, z = WEST, 4.2, -5.9
    for x in np.arange(west + 0.2, east + 0.01, 0.2).tolist():
        level.shape("cylinder", (x, 1, z), (0.035, 2, 0.035), level.iron)
        level.shape("cone", (x, 2.07, z), (0.07, 0.14, 0.07), level.iron)
    for height in (0.35, 1.75):
        level.block((west, east), (height, height + 0.04), (z - 0.012, z + 0.012), level.iron)


def _figure(level: Builder, x: float, z: float) -> None:
    """A painter's wooden dummy, with one arm raised."""
    beech = Material(color="#cfb088", roughness=0.45)
    body = esper.create_entity(Transform((x, 0, z), turned(-50)))
    level.footprints.append((x - 0.3, z - 0.3, x + 0.3, z + 0.3))
    level.shape("cylinder", (0, 0.04, 0), (0.6, 0.08, 0.6), level.iron, parent=body)
    level.shape("sphere", (0, 1.72, 0), (0.2, 0.26, 0.22), beech, parent=body)
    level.shape("capsule", (0, 1.3, 0), (0.72, 0.58, 0.44), beech, parent=body)
    level.shape("sphere", (0, 0.97, 0), (0.32, 0.24, 0.22), beech, parent=body)
    limbs = [(-0.1, 0.72, -3), (-0.11, 0.3, 0), (0.11, 0.72, 6), (0.14, 0.3, 2)]
    limbs += [(-0.25, 1.32, -14), (-0.31, 0.97, -5), (0.35, 1.53, 105), (0.55, 1.76, 170)]
    for across, height, lean in limbs:
        size, tilt = (0.21, 0.44, 0.21), turned(lean, (0, 0, 1))
        level.shape("capsule", (across, height, 0), size, beech, tilt, parent=body)


def _mobile(level: Builder, x: float, z: float) -> None:
    """Brass shapes that turn slowly on their threads."""
    brass = Material(color="#d9b25f", metallic=0.6, roughness=0.35)
    pivot = Transform((x, 2.9, z))
    hub = esper.create_entity(pivot)
    level.shape("cylinder", (0, 0.35, 0), (0.01, 0.7, 0.01), level.iron, parent=hub)
    for index, mesh in enumerate(("sphere", "cone", "cube", "sphere", "cone")):
        arm = esper.create_entity(Transform(rotation=turned(72 * index), parent=hub))
        drop = 0.55 + 0.25 * math.sin(2.4 * index)
        level.shape("cube", (0.3, 0, 0), (0.6, 0.015, 0.015), level.iron, parent=arm)
        level.shape("cylinder", (0.6, -drop / 2, 0), (0.006, drop, 0.006), level.iron, parent=arm)
        level.shape(mesh, (0.6, -drop - 0.07, 0), 0.17, brass, parent=arm)

    def turn(time: float) -> None:
        pivot.rotation = turned(14 * time)

    level.indoor_animations.append(turn)
