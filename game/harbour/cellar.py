"""Builds the cellar: brick arcades under the hall, lit only by the player's flashlight."""

import itertools

import esper
import numpy as np

from engine import App, Material, MeshRef, Script, Transform
from harbour.builder import Builder, Point
from harbour.palette import limewashed, textured
from harbour.warehouse import NORTH, STAIRWELL

FLOOR, CEILING = -3.4, -0.3
WEST, EAST, SOUTH = -8.7, 6.4, -6
_ARCADES = (-19.4, -15, -10.6)
_BAYS, _PIER, _SPRING = 4, 0.7, FLOOR + 1.5


def holds(point: Point) -> bool:
    """Return whether a point is in the cellar. The stairs are not part of it."""
    return point[1] < CEILING and point[0] < EAST


def hide_from_above(app: App, entity: int, dt: float) -> None:
    """Hide a mesh while the player is above the floor, so that it costs no drawing or shadows."""
    mesh, player = app.get(entity, MeshRef), app.get(app.find("player"), Transform)
    if mesh.visible != (player.position.y < 0.5):
        mesh.visible = not mesh.visible


def build(level: Builder) -> None:
    damp = textured("bricks", 0.62, roughness=0.55)
    _vaults(level, limewashed("#e8bf94"))
    storey, north = (FLOOR, CEILING), NORTH + 0.3
    (_, stair_east), (foot, head) = STAIRWELL
    level.block((WEST, stair_east), (FLOOR - 0.3, FLOOR), (north, SOUTH), level.cobbles)
    level.block((WEST - 0.3, WEST), storey, (NORTH, SOUTH), damp)
    level.block((WEST, stair_east), storey, (NORTH, north), damp)
    level.block((WEST - 0.3, EAST + 0.3), storey, (SOUTH, SOUTH + 0.3), damp)
    level.wall((EAST, EAST + 0.3), storey, (north, SOUTH), damp, ((north, foot), (FLOOR, -1)))
    level.block((stair_east, stair_east + 0.3), storey, (NORTH, head), damp)
    level.stairs(STAIRWELL[0], (0, FLOOR), (head, foot), level.concrete, thickness=0.4)


def _vaults(level: Builder, material: Material) -> None:
    """Build the part of the cellar that cannot be seen down the stairwell."""
    _arcades(level, material)
    level.finish("vault")
    level.holder = level.app.find("vault structure")
    esper.add_component(level.holder, Script(hide_from_above))
    oak = Material(color="#7a5c3e", roughness=0.6)
    for x, z in (1.9, -20.3), (2.6, -20.4), (-5.6, -14.1), (-8.2, -17), (-8.2, -17.7), (5.8, -12):
        level.barrel(x, z, oak, base=FLOOR)
    level.stack(-0.4, -18.4, 1, 0.7, base=FLOOR, turn=15)
    level.stack(-7.6, -22.8, 1.3, 0.9, base=FLOOR)
    level.stack(3.4, -9.4, 1.2, base=FLOOR, turn=-20)
    level.stack(-7.7, -7, 0.9, base=FLOOR, turn=8)
    for z, x in itertools.product(_ARCADES, np.linspace(WEST, EAST, _BAYS + 1).tolist()):
        level.shape("cube", (x, _SPRING, z), (0.8, 0.12, 0.8), level.concrete)
    level.holder = None


def _arcades(level: Builder, material: Material) -> None:
    bay = (EAST - WEST) / _BAYS
    radius, angles = (bay - _PIER) / 2, np.linspace(np.pi, 0, 15)
    arch = np.array([-bay / 2, *(radius * np.cos(angles)), bay / 2])
    curve = _SPRING + np.pad(1.3 * np.sin(angles), 1)
    for z, index in itertools.product(_ARCADES, range(_BAYS + 1)):
        x, depth = WEST + index * bay, (z - _PIER / 2, z + _PIER / 2)
        level.block((x - _PIER / 2, x + _PIER / 2), (FLOOR, _SPRING), depth, material)
        if index < _BAYS:
            level.slab(x + bay / 2 + arch, curve, CEILING, depth, material)
            level.solid((x, x + bay), (_SPRING + 0.9, CEILING), depth)
