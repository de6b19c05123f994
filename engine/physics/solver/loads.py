"""Adds to a dynamic body the mass of the Characters that ride it, and a link's ballast."""

from collections.abc import Callable
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import Pose
from engine.physics.solver.conversions import from_vector
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.joints import Joints

_LOAD_RADIUS = 0.3  # metres of gyration. With no inertia, a load would make a light body unstable


class Loads:
    """Keeps each body's `Handle.loads`. `reweigh` has the solver `apply` them."""

    def __init__(
        self, parts: dict[Key, Part], joints: Joints, reweigh: Callable[[Handle], None]
    ) -> None:
        self._parts, self._joints, self._reweigh = parts, joints, reweigh

    def middle_of(self, body: Handle) -> glm.dvec3:
        """Return the mean position of a body's colliders, in its own space."""
        places = [self._parts[key].pose.position for key in body.colliders]
        return sum(places, glm.dvec3()) / max(len(places), 1)

    def add(self, body: Handle, rider: Handle, mass: float, at: glm.dvec3) -> None:
        """Add a rider's mass to a dynamic body, at a point in the body's own space."""
        if body.loads.get(rider, (None,))[0] != mass:
            self._joints.note_change(body)
        body.loads[rider] = mass, at
        self._reweigh(body)

    def velocity_of(self, body: Handle, rider: Handle) -> glm.dvec3:
        """Return the velocity of the point of a body where a rider's mass is."""
        point = body.native.position.transform_point(list(body.loads[rider][1]))
        return from_vector(body.native.velocity_at_point(point))

    def remove(self, body: Handle, rider: Handle) -> None:
        """Take a rider's mass off a body, if it was on it."""
        if body.loads.pop(rider, None) and not body.is_removed:
            self._joints.note_change(body)
            self._reweigh(body)

    def apply(self, world: Any, body: Handle, pose: Pose, gravity: glm.dvec3) -> None:
        """Give a body the mass of its loads and its ballast. Its points keep their velocities.

        Its `pose` is measured from the solver's origin.
        """
        it, (ballast, inertia) = body.native, body.ballast
        added = rapier.MassProperties(list(self.middle_of(body)), ballast, [inertia] * 3)
        before = from_vector(it.center_of_mass)
        for mass, at in body.loads.values():
            added += rapier.MassProperties(list(at), mass, [mass * _LOAD_RADIUS**2] * 3)
        it.set_additional_mass_properties(added, True)
        it.recompute_mass_properties_from_colliders(world.colliders)
        velocity = glm.cross(from_vector(it.angvel), from_vector(it.center_of_mass) - before)
        it.linvel = list(from_vector(it.linvel) + velocity)
        it.reset_forces(True)
        it.reset_torques(True)
        for mass, at in body.loads.values():  # a rider weighs the same whatever the body's scale
            point = pose.position + glm.dvec3(pose.rotation * at)
            weight = gravity * mass * (1 - float(it.gravity_scale))
            it.add_force_at_point(list(weight), list(point), True)
