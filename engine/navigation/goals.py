"""Works out where an agent must walk to, to be at an entity."""

import weakref
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Character, Collider, RigidBody
from engine.navigation.tessellation import tessellate
from engine.navigation.tile import Point
from engine.physics.body import Body
from engine.physics.colliders import ColliderSet
from engine.physics.shapes import Pose
from engine.physics.simulation import Simulation
from engine.world.scene import Scene

_LARGEST = 8  # metres from the middle of a solid goal: a larger one is walked on, and not up to

_extents: weakref.WeakKeyDictionary[ColliderSet, tuple[float, float]] = weakref.WeakKeyDictionary()


class Goal(NamedTuple):
    """Where an agent's goal is now."""

    point: Point
    radius: float = 0  # of a solid that the mesh runs under: a Character or a dynamic body
    reach: float = 0  # of a solid that the mesh goes round


def goal_at(scene: Scene, simulation: Simulation, slot: int) -> Goal:
    """Return the goal that the entity in a slot is."""
    if character := scene.component(slot, Character):
        x, y, z = simulation.feet_of(slot)
        return Goal((x, y, z), radius=character.radius)
    x, y, z = scene.matrices[slot, :, 3].tolist()
    is_solid = scene.rows(Collider)[slot] or scene.rows(RigidBody)[slot]
    if is_solid and (body := simulation.bodies.by_slot.get(slot)):
        bottom, radius = _extent_of(body)
        if body.kind == "dynamic":
            return Goal((x, y, z), radius=radius)
        if radius < _LARGEST:
            return Goal((x, y + bottom, z), reach=radius)
    return Goal((x, y, z))


def _extent_of(body: Body) -> tuple[float, float]:
    """Return how far a body's solids reach down from its origin and out, as it was first seen."""
    assert body.colliders is not None
    if body.colliders not in _extents:
        pose = Pose(glm.dvec3(), body.shown.rotation)
        solids = [it for it in body.colliders.solids(is_dynamic=False) if not it.trigger]
        x, y, z = np.vstack([(0, 0, 0), *(tessellate(it.shape, pose)[0] for it in solids)]).T
        _extents[body.colliders] = float(y.min()), float(np.hypot(x, z).max())
    return _extents[body.colliders]
