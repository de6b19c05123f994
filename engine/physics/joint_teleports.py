"""Closes the gaps that a teleport leaves in joints. Pulled shut, they make a chain explode."""

import math

from pyglm import glm

from engine.physics import joint_frames
from engine.physics.bodies import Bodies
from engine.physics.shapes import Pose
from engine.physics.solver import Constraint, Handle, JointSpec, Solver, linkage_of

_TORN = 0.25  # metres by which a teleport must part a joint
_ANY = -math.inf, math.inf


def close_gaps(solver: Solver, bodies: Bodies) -> None:
    """Bring along what hangs on each teleported body. If that is held, put the body back."""
    changed = dict.fromkeys(solver.joints.changed)
    for leader in changed:
        for constraint in leader.joints:
            if glm.length(gap := _gap(solver, constraint, leader)) <= _TORN:
                continue
            follower = constraint.across(leader)
            is_support_moved = follower.kind != "dynamic" and follower in changed
            if loose := _hanging_from(solver, leader, follower, gap):
                bodies.shift(loose, gap)
            elif leader.kind == "dynamic" and not is_support_moved:
                bodies.shift(_hanging_from(solver, follower, leader, -gap) or [leader], -gap)


def _gap(solver: Solver, constraint: Constraint, end: Handle) -> glm.dvec3:
    """Return how far one end of a joint is from where the joint allows."""
    near = joint_frames.on_body(constraint.spec.frame, solver.pose(constraint.body))
    far = joint_frames.on_body(constraint.spec.base_frame, solver.pose(constraint.base))
    return _gap_between(constraint.spec, near, far) * (1 if end is constraint.body else -1)


def _gap_between(spec: JointSpec, near: Pose, far: Pose) -> glm.dvec3:
    """Return how far a joint's own end is from where the joint allows, given both in the world."""
    apart = near.position - far.position
    if spec.kind == "slider":
        axis, (low, high) = glm.dvec3(far.rotation * glm.dvec3(1, 0, 0)), spec.limits or _ANY
        return apart - axis * min(max(glm.dot(apart, axis), low), high)
    slack = {"rope": spec.length, "spring": math.inf}.get(spec.kind, 0)
    distance = glm.length(apart)
    return apart * (1 - slack / distance) if distance > slack else glm.dvec3()


def _hanging_from(solver: Solver, support: Handle, first: Handle, gap: glm.dvec3) -> list[Handle]:
    """Return a body and its linkage, or nothing if another support keeps them from this move."""
    if first.kind != "dynamic":
        return []
    linkage = linkage_of(first, without=support)
    for body in linkage:
        for constraint in body.joints:
            end = constraint.across(body)
            is_other = end.kind != "dynamic" and end is not support
            if is_other and glm.distance(_gap(solver, constraint, end), gap) > _TORN:
                return []
    return linkage
