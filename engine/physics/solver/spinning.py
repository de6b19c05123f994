"""Keeps balls and wheels rolling when they spin too fast for Rapier's contacts.

Rapier turns a contact point with its body during a step. Past about half a radian a step the point
leaves the ground, and a rolling ball sinks and slips. A round body looks the same however it is
turned about its axis, so that spin is taken from it for the step, and given to its contacts as the
speed of its surface, as on a conveyor belt.
"""

from typing import Any, NamedTuple

import rapier3d as rapier
from pyglm import glm

from engine.maths.glm_helpers import UP
from engine.physics.solver.conversions import from_rotation, from_vector
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.motions import turn_about_center


class _Spinner(NamedTuple):
    body: Handle
    center: glm.dvec3
    spin: glm.dvec3  # the spin that was taken from the body
    axis: glm.dvec3  # in its own space
    precession: float  # radians by which the rest of its spin turns about the axis in half a step


class Spinners:
    """Takes the spin from fast round bodies for one step, and then gives it back."""

    def __init__(self, step: float, parts: dict[Key, Part]) -> None:
        self._step, self._parts = step, parts
        self.by_collider: dict[Key, _Spinner] = {}
        self.hooked: list[Key] = []  # the colliders that were in `by_collider` in the last step

    def take_spins(self, world: Any, bodies: list[Handle]) -> None:
        """Before a step, take the spin about its axis from each of these round bodies."""
        self.by_collider = {}
        for body in bodies:
            it, part = body.native, self._parts[key := body.colliders[0]]
            spin, rotation = from_vector(it.angvel), from_rotation(it.rotation)
            if part.shape.shape_type == rapier.ShapeType.BALL:
                axis, precession = glm.normalize(spin), 0.0
            else:
                axis = glm.dvec3(rotation * part.pose.rotation * UP)
                across, along, _ = part.shape.mass_properties(1).principal_inertia.to_tuple()
                precession = glm.dot(spin, axis) * along / across * self._step / 2
            taken = axis * glm.dot(spin, axis)
            if glm.length(spin - taken) > glm.length(taken):  # it is tumbling
                continue
            it.angvel = list(glm.rotate(spin - taken, precession, axis))
            own_axis = glm.dvec3(glm.conjugate(rotation) * axis)
            center = from_vector(it.center_of_mass)
            self.by_collider[key] = _Spinner(body, center, taken, own_axis, precession)
        earlier, self.hooked = dict.fromkeys(self.hooked), list(self.by_collider)
        for key in self.hooked:
            if key not in earlier:
                world.colliders[key].active_hooks = rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS
        for key in earlier:
            if key in self._parts and key not in self.by_collider:
                world.colliders[key].active_hooks = rapier.ActiveHooks.NONE

    def modify_solver_contacts(self, context: Any) -> None:
        """Give one manifold's contacts the surfaces' speed. Rapier calls this during a step."""
        first, second = map(self.by_collider.get, (context.collider1, context.collider2))
        for index, contact in enumerate(context.solver_contacts if first or second else ()):
            slip = _surface_velocity(first, contact.point)
            slip -= _surface_velocity(second, contact.point2)
            context.set_solver_contact(index, tangent_velocity=list(slip))

    def restore_spins(self) -> None:
        """After the step, turn each body by the spin that was taken, and give that spin back."""
        for body, _, taken, own_axis, precession in self.by_collider.values():
            it = body.native
            axis = taken
            if precession:
                axis = glm.dvec3(from_rotation(it.rotation) * own_axis) * glm.sign(precession)
            axis, speed = glm.normalize(axis), glm.length(taken)
            speed /= 1 + self._step * it.angular_damping  # as Rapier damps
            turn_about_center(body, axis * speed * self._step)
            it.angvel = list(
                glm.rotate(from_vector(it.angvel), abs(precession), axis) + axis * speed
            )


def _surface_velocity(spinner: _Spinner | None, point: Any) -> glm.dvec3:
    return glm.cross(spinner.spin, from_vector(point) - spinner.center) if spinner else glm.dvec3()
