"""Measures the torque that bends or twists a joint.

Rapier's own impulses cannot tell it, since it mixes each joint's linear and angular rows. But a
joint that alone holds some bodies must have given them all the momentum that gravity and contacts
do not explain. Where two joints share a load, neither is known to bear any torque.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyglm import glm

from engine.physics.solver.constraints import Constraint
from engine.physics.solver.conversions import from_rotation, from_vector
from engine.physics.solver.handles import Handle
from engine.physics.solver.motions import Motions

_X = glm.dvec3(1, 0, 0)
_TOUCHING = 0.01  # metres


class _Press(NamedTuple):
    """A contact. Where it presses among its points is not known."""

    middle: glm.dvec3
    points: list[glm.dvec3]
    impulse: glm.dvec3  # on the body, along the normal
    friction: float  # the coefficient


@dataclass(slots=True)
class _Side:
    """What joints gave to some bodies in a step."""

    impulse: glm.dvec3
    moment: glm.dvec3  # about the solver's origin
    presses: list[_Press]
    other_holds: int = 0  # a bit for each further joint between these bodies and anything else

    def add(self, other: "_Side") -> None:
        self.impulse, self.moment = self.impulse + other.impulse, self.moment + other.moment
        self.presses += other.presses
        self.other_holds ^= other.other_holds


class TorqueGauge:
    """Measures the joints of one linkage at a time, after a step."""

    def __init__(self, world: Any, motions: Motions, gravity: glm.dvec3, step: float) -> None:
        self._world, self._motions, self._gravity, self._step = world, motions, gravity, step

    def measure(
        self, linkage: list[Handle], wanted: Container[Constraint]
    ) -> dict[Constraint, float]:
        """Return the torque on each `wanted` joint of a linkage that alone holds a part of it."""
        constraints = {it: None for body in linkage for it in body.joints}
        support = next((it for it in constraints if len(it.dynamic_ends) == 1), None)
        first = support.dynamic_ends[0] if support else linkage[0]
        held_by, order = {first: support}, [first]  # a spanning tree
        for body in order:  # which grows
            for constraint in body.joints:
                if (other := constraint.across(body)).kind == "dynamic" and other not in held_by:
                    held_by[other] = constraint
                    order.append(other)
        sides, in_tree = {it: self._side_of(it) for it in order}, set(held_by.values())
        for bit, constraint in enumerate(it for it in constraints if it not in in_tree):
            for end in constraint.dynamic_ends:
                sides[end].other_holds ^= 1 << bit
        torques = {}
        for body in reversed(order):
            if holder := held_by[body]:
                if holder in wanted and not sides[body].other_holds:
                    torques[holder] = _least_moment(holder, sides[body]) / self._step
                if body is not first:
                    sides[holder.across(body)].add(sides[body])
        return torques

    def _side_of(self, body: Handle) -> _Side:
        it, step, before = body.native, self._step, self._motions.before[body.row].tolist()
        velocity = from_vector(it.linvel) * (1 + step * it.linear_damping)
        spin = from_vector(it.angvel) * (1 + step * it.angular_damping)
        fall = self._gravity * float(it.gravity_scale) * step
        impulse = (velocity - glm.dvec3(before[:3]) - fall) * float(it.mass)
        properties = it.mass_properties
        axes = from_rotation(it.rotation) * from_rotation(properties.principal_inertia_local_frame)
        turning = glm.dvec3(glm.conjugate(axes) * (spin - glm.dvec3(before[3:])))
        moment = glm.dvec3(axes * (turning * from_vector(properties.principal_inertia)))
        moment += glm.cross(from_vector(it.center_of_mass), impulse)
        for press in (presses := list(self._presses_on(body))):
            impulse -= press.impulse
            moment -= glm.cross(press.middle, press.impulse)
        return _Side(impulse, moment, presses)

    def _presses_on(self, body: Handle) -> Iterator[_Press]:
        colliders = self._world.colliders
        for key in body.colliders if body.contacts else ():
            for pair in self._world.narrow_phase.contact_pairs_with(key):
                if not any(impulse := from_vector(pair.total_impulse())):
                    continue
                is_first, pose = pair.collider1 == key, colliders[key].position
                found = [it for manifold in pair.manifolds for it in manifold.points]
                nearest = min((it.dist for it in found), default=0)
                points = [
                    from_vector(pose.transform_point(it.local_p1 if is_first else it.local_p2))
                    for it in found
                    if it.dist < max(nearest, 0) + _TOUCHING
                ] or [from_vector(pose.translation)]
                grip = (colliders[pair.collider1].friction + colliders[pair.collider2].friction) / 2
                middle = sum(points, glm.dvec3()) / len(points)
                yield _Press(middle, points, -impulse if is_first else impulse, grip)


def _least_moment(constraint: Constraint, side: _Side) -> float:
    """Return the angular impulse at a joint's anchor, less all that contacts may have given."""
    body, frame = constraint.body.native, constraint.spec.frame
    anchor = from_vector(body.position.transform_point(list(frame.position)))
    moment = side.moment - glm.cross(anchor, side.impulse)
    if constraint.spec.kind == "hinge":
        axis = glm.dvec3(from_rotation(body.rotation) * frame.rotation * _X)
        moment -= axis * glm.dot(moment, axis)
    if not (size := glm.length(moment)):
        return 0
    way = moment / size
    for middle, points, impulse, friction in side.presses:
        size -= max(glm.dot(glm.cross(it - middle, impulse), way) for it in points)
        size -= friction * glm.length(glm.cross(glm.cross(way, middle - anchor), impulse))
    return max(size, 0)
