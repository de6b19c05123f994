"""Works out where a joint is on each of its two ends, and reads how far it has moved since."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Joint, Transform
from engine.maths import glm_helpers
from engine.maths.arrays import Floats
from engine.physics.shapes import UPRIGHT, Pose
from engine.physics.transforms import world_rotation
from engine.world.scene import Scene

HAS_LENGTH = ("rope", "spring")
_SAME_POINT = 1e-4  # metres
_ROUNDING = 1e-5  # of a frame that was worked out again from the matrices


class Space(NamedTuple):
    """An entity's own space, or the world's."""

    matrix: Floats
    rotation: glm.dquat

    def to_world(self, frame: Pose) -> Pose:
        position = self.matrix @ (*frame.position, 1)
        return Pose(_vector(position), glm.dquat(self.rotation * frame.rotation))

    def from_world(self, frame: Pose) -> Pose:
        position = np.linalg.pinv(self.matrix[:, :3]) @ (tuple(frame.position) - self.matrix[:, 3])
        rotation = glm.conjugate(self.rotation) * frame.rotation
        return Pose(_vector(position), glm.dquat(rotation))


WORLD = Space(np.eye(3, 4), UPRIGHT)


def space_of(scene: Scene, slot: int | None) -> Space:
    """Return the space of the entity in a slot, or with None, of the world."""
    if slot is None:
        return WORLD
    return Space(scene.matrices[slot], world_rotation(scene.component(slot, Transform)))


def frames_as_they_stand(joint: Joint, own: Space, other: Space) -> tuple[Pose, Pose]:
    """Return a new joint's frame on its entity and on the other end, both in world space."""
    axis = _vector(own.matrix[:, :3] @ joint.axis)
    axis = axis if glm.length(axis) > 1e-12 else glm.dvec3(own.rotation * _vector(joint.axis))
    basis = glm_helpers.basis_facing(axis, glm_helpers.UP)
    rotation = glm.quat_cast(glm.dmat3(*basis[2], *basis[0], *basis[1]))
    near = far = own.to_world(Pose(_vector(joint.anchor), UPRIGHT)).position
    if joint.kind in HAS_LENGTH:
        if joint.other_anchor or other is not WORLD:
            far = other.to_world(Pose(_vector(joint.other_anchor or (0, 0, 0)), UPRIGHT)).position
        if not joint.other_anchor and glm.distance(near, far) < _SAME_POINT:
            near = _vector(own.matrix[:, 3])
    return Pose(near, rotation), Pose(far, rotation)


def in_body(frame: Pose, body: Pose) -> Pose:
    """Return a frame, given in world space, in the space of a body with this pose."""
    back = glm.conjugate(glm.normalize(body.rotation))
    position, rotation = back * (frame.position - body.position), back * frame.rotation
    return Pose(glm.dvec3(position), glm.dquat(glm.normalize(glm.dquat(rotation))))


def are_alike(one: Pose, other: Pose) -> bool:
    """Return whether only rounding tells two frames apart."""
    turn = glm.conjugate(one.rotation) * other.rotation
    shift = glm.distance(one.position, other.position) / (1 + glm.length(one.position))
    return max(shift, abs(turn.x), abs(turn.y), abs(turn.z)) < _ROUNDING


def on_body(frame: Pose, body: Pose) -> Pose:
    """Return a frame, given in the space of a body with this pose, in world space."""
    position = body.position + glm.dvec3(body.rotation * frame.position)
    return Pose(position, glm.dquat(body.rotation * frame.rotation))


def reading(joint: Joint, near: Pose, far: Pose) -> tuple[float, float]:
    """Return `Joint.angle` and `Joint.offset`, given its two frames in world space."""
    turn, apart = glm.conjugate(far.rotation) * near.rotation, near.position - far.position
    middle = sum(joint.limits) / 2 if joint.limits and joint.kind in ("hinge", "ball") else 0
    angle = middle + math.remainder(math.degrees(2 * math.atan2(turn.x, turn.w)) - middle, 360)
    if joint.kind in HAS_LENGTH:
        return angle, glm.length(apart)
    return angle, (glm.conjugate(far.rotation) * apart).x


def _vector(parts: Iterable[float]) -> glm.dvec3:
    return glm.dvec3(*map(float, parts))  # PyGLM would round a sequence to 32 bits
