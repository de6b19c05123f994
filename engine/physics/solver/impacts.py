"""Finds the hits of a step, and how fast the two colliders were closing just before each."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from pyglm import glm

from engine.maths.arrays import Ints
from engine.physics.solver.conversions import from_vector
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.motions import Motions
from engine.physics.solver.touches import TouchTracker

SOFTEST_IMPACT = 0.25  # metres a second
_JOLT = 0.1  # metres a second: a smaller change of a body's motion in one step is no hit
_TOUCHING = 0.01  # metres
_GLANCING = 0.25  # of their speed: two that touch already and close more slowly are only rolling


class Impact(NamedTuple):
    """One hit between two entities."""

    one: int
    other: int
    speed: float
    point: glm.dvec3


class ImpactFinder:
    """Looks at the contacts of the bodies that a step has jolted."""

    def __init__(
        self, step: float, parts: dict[Key, Part], motions: Motions, touches: TouchTracker
    ) -> None:
        self._step, self._parts, self._motions, self._touches = step, parts, motions, touches

    def find(
        self, world: Any, bodies: Sequence[Handle], rows: Ints, gravity: glm.dvec3
    ) -> Iterator[Impact]:
        """Yield the hits of the last step, with their points measured from the solver's origin."""
        motions, seen = self._motions, set[frozenset[Key]]()
        change = motions.velocity[rows] - motions.before[rows, :3]
        jolt = np.minimum(*(_sizes(change - it) for it in (0, np.array(gravity) * self._step)))
        jolt += _sizes(motions.spin[rows] - motions.before[rows, 3:]) * motions.lever[rows]
        for index in np.flatnonzero((jolt > _JOLT) & motions.is_dynamic[rows]).tolist():
            for collider in bodies[index].colliders:
                for pair in world.narrow_phase.contact_pairs_with(collider):
                    keys = frozenset((pair.collider1, pair.collider2))
                    if keys not in seen and pair.total_impulse_magnitude() > 0:
                        seen.add(keys)
                        if impact := self._impact(world, pair, self._touches.is_new(keys)):
                            yield impact

    def _impact(self, world: Any, pair: Any, is_new: bool) -> Impact | None:
        one, other = self._parts[pair.collider1], self._parts[pair.collider2]
        first, second = self._motion_of(one.body), self._motion_of(other.body)
        least = max(SOFTEST_IMPACT, _GLANCING * glm.distance(first[1], second[1]) * (not is_new))
        # A point on the slower body has stayed nearer to where the two met.
        is_first_slower = bool(one.body.native.linvel.norm() <= other.body.native.linvel.norm())
        hits = []
        for data in (manifold.data for manifold in pair.manifolds):
            normal = from_vector(data.normal)
            for contact in data.solver_contacts:
                points = data.solver_contact_world_points(contact, world.rigid_bodies)
                on_one, on_other = map(from_vector, points)
                closing = _velocity_at(first, on_one) - _velocity_at(second, on_other)
                speed = glm.dot(closing, normal)
                gap = min(glm.dot(on_other - on_one, normal), contact.dist - speed * self._step)
                if speed > least and gap < _TOUCHING:
                    hits.append((speed, on_one if is_first_slower else on_other))
        if not hits:
            return None
        fastest = max(speed for speed, _ in hits)
        points = [point for speed, point in hits if speed > 0.9 * fastest]
        return Impact(one.entity, other.entity, fastest, sum(points, glm.dvec3()) / len(points))

    def _motion_of(self, body: Handle) -> tuple[glm.dvec3, glm.dvec3, glm.dvec3]:
        """Return a body's centre, and the velocity and the spin that it came into the step with."""
        it = body.native
        if body.kind != "dynamic":
            return from_vector(it.center_of_mass), from_vector(it.linvel), from_vector(it.angvel)
        before = self._motions.before[body.row].tolist()
        return from_vector(it.center_of_mass), glm.dvec3(before[:3]), glm.dvec3(before[3:])


def _velocity_at(motion: tuple[glm.dvec3, glm.dvec3, glm.dvec3], point: glm.dvec3) -> glm.dvec3:
    center, velocity, spin = motion
    return velocity + glm.cross(spin, point - center)


def _sizes(vectors: Any) -> Any:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
