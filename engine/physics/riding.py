"""Lets moving ground carry and turn a Character, and puts the Character's weight on it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from pyglm import glm

from engine.core.saved_state import EntityRef
from engine.maths.glm_helpers import UP
from engine.physics.capsule_mover import Ground
from engine.physics.shapes import UPRIGHT, Pose
from engine.physics.solver import Handle, Solver
from engine.physics.steering import TELEPORT

_SHIFT = 0.005  # metres that a load must move before the body under it is woken


class GroundSnapshot(NamedTuple):
    entity: EntityRef
    row: int  # of its body's `Handle`
    normal: glm.dvec3
    point: glm.dvec3
    pose: Pose


class GroundContact:
    """The ground that one Character stands on, if any."""

    def __init__(self, solver: Solver, rider: Handle) -> None:
        self._solver, self._rider = solver, rider
        self._ground: Ground | None = None
        self._pose = Pose(glm.dvec3(), UPRIGHT)  # of the ground's body, at the last step

    @property
    def ground(self) -> Ground | None:
        """What the rider stands on; None in the air, or if that body has been removed."""
        return None if self._ground and self._ground.body.is_removed else self._ground

    @property
    def body(self) -> Handle | None:
        return ground.body if (ground := self.ground) else None

    @property
    def load(self) -> glm.dvec3 | None:
        """Where the rider's mass is, in the space of the dynamic body that bears it."""
        load = self.body.loads.get(self._rider) if self.body else None
        return load[1] if load else None

    def snapshot(self) -> GroundSnapshot | None:
        if not (it := self.ground):
            return None
        return GroundSnapshot(EntityRef(it.entity), it.body.row, it.normal, it.point, self._pose)

    def restore(self, saved: GroundSnapshot | None, bodies: Mapping[int, Handle]) -> None:
        """Apply a snapshot. The solver's own snapshot has the rider's weight."""
        self._ground = None
        if saved:
            self._ground = Ground(saved.entity.entity, bodies[saved.row], saved.normal, saved.point)
            self._pose = saved.pose

    def carry(self, feet: glm.dvec3) -> tuple[glm.dvec3, float]:
        """Return how far the ground took the feet in the last step, and how far it turned them."""
        if not (body := self.body) or (now := self._solver.pose(body)) == self._pose:
            return glm.dvec3(), 0
        then = self._pose
        if glm.distance(now.position, then.position) >= TELEPORT and not body.is_moving:
            return glm.dvec3(), 0
        turn = glm.normalize(now.rotation * glm.conjugate(then.rotation))
        motion = now.position + glm.dvec3(turn * (feet - then.position)) - feet
        return motion, math.remainder(2 * math.atan2(turn.y, turn.w), math.tau)

    def velocity_at(self, feet: glm.dvec3) -> glm.dvec3:
        """Return the ground's velocity at a point, or zero in the air."""
        return self._solver.velocity_at(self.body, feet) if self.body else glm.dvec3()

    def stand_on(self, ground: Ground | None, mass: float, load: glm.dvec3 | None = None) -> None:
        """Change the ground, and put the rider's mass on it if it is dynamic."""
        old, body = self.body, ground.body if ground else None
        bears = body is not None and body.kind == "dynamic" and mass > 0
        velocity = None
        if bears and old and body and body.joints:
            is_loaded = self._rider in old.loads
            velocity = (
                self._solver.loads.velocity_of(old, self._rider) if is_loaded else glm.dvec3()
            )
        if old and not (bears and old is body):
            self._solver.loads.remove(old, self._rider)
        self._ground = ground
        if not ground:
            return
        self._pose = pose = self._solver.pose(ground.body)
        if not bears:
            return
        if load is None and ground.body.is_in_span:  # two feet are never on the edge of one plank
            load = self._solver.loads.middle_of(ground.body)
        if load is None:
            load = glm.dvec3(glm.conjugate(pose.rotation) * (ground.point - pose.position))
        had_mass, had_load = ground.body.loads.get(self._rider, (0, load))
        if had_mass != mass or glm.distance(had_load, load) > _SHIFT:
            self._solver.loads.add(ground.body, self._rider, mass, load)
            if velocity is not None:
                # It keeps its momentum. If it took each plank's, it would shake a bridge apart.
                slip = velocity - self._solver.loads.velocity_of(ground.body, self._rider)
                self._solver.push(ground.body, slip * mass, None)

    def press(self, speed: float) -> None:
        """Push down on a dynamic body for a landing or a jump at this speed.

        The legs absorb most of a blow on a light body, which would scatter a stack of crates.
        """
        if (ground := self.ground) and speed > 0 and (load := ground.body.loads.get(self._rider)):
            reduced_mass = 1 / (1 / load[0] + 1 / ground.body.mass)
            self._solver.push(ground.body, -UP * reduced_mass * speed, ground.point)
