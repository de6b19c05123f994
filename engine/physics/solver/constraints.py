"""Describes a joint to Rapier, and measures the force on one that can break."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import Pose
from engine.physics.solver.conversions import from_vector, to_isometry
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.motions import SUBSTEPS

_AXES, _AXIS = rapier.JointAxesMask, rapier.JointAxis
_LOCKED = {
    "fixed": _AXES.LOCKED_FIXED_AXES,
    "hinge": _AXES.LOCKED_REVOLUTE_AXES,
    "slider": _AXES.LOCKED_PRISMATIC_AXES,
    "ball": _AXES.LOCKED_SPHERICAL_AXES,
    "rope": _AXES.empty(),
    "spring": _AXES.empty(),
}
_LINEAR = _AXIS.LIN_X, _AXIS.LIN_Y, _AXIS.LIN_Z
_SPRING_RATE = 1.5 * math.tau  # radians a second, of a spring that is given no stiffness
_DAMPING_RATIO = 0.2  # of one that is given no damping
_MOTOR_GAIN = 1e6  # a second: so high that only its force limits a motor
_CLOSING_RATE = 20  # a second: the share of its gap that a joint which gave way closes
_MOTOR_PULL = 1000  # metres a second squared that a motor with no given force can give its load


class JointSpec(NamedTuple):
    """What a joint does. It turns about, or slides along, the X axis of its frames."""

    kind: str
    base_frame: Pose  # in the space of the body that it is tied to
    frame: Pose  # in the space of the body that has it
    limits: tuple[float, float] | None  # radians or metres, like the next
    motor: float | None
    motor_force: float | None
    length: float
    stiffness: float | None
    damping: float | None
    collide: bool
    can_break: bool

    @property
    def can_yield(self) -> bool:
        """Whether it breaks, or stretches without end, under a great pull."""
        return self.can_break or (self.kind == "spring" and not self.limits)


@dataclass(eq=False, slots=True)
class Constraint:
    """A joint in the solver."""

    key: Key
    base: Handle
    body: Handle
    spec: JointSpec

    @property
    def dynamic_ends(self) -> list[Handle]:
        return [it for it in (self.body, self.base) if it.kind == "dynamic"]

    def across(self, end: Handle) -> Handle:
        """Return the body at the other end."""
        return self.base if end is self.body else self.body


class Strain(NamedTuple):
    """The force that a joint bore in a step."""

    force: float
    # If a blow was the cause: the impulse that the joint took, and the bodies that had it.
    blow: glm.dvec3
    stopped: list[Handle]


def to_joint(spec: JointSpec, mass: float, reach: float, strongest: float | None = None) -> Any:
    """Return Rapier's joint, for a load of this mass whose parts are within `reach` metres.

    Its two ends part under a pull of more than `strongest` newtons, until that is over.
    """
    if spec.kind == "rope" and not spec.length:  # it has no direction to pull in
        spec = spec._replace(kind="ball", limits=None, stiffness=None, damping=None)
    joint, base_frame = rapier.GenericJoint(_LOCKED[spec.kind]), spec.base_frame
    if spec.kind in ("rope", "spring"):
        _set_distance(joint, spec, mass)
    elif spec.kind == "slider":
        if spec.limits:
            joint.set_limits(_AXIS.LIN_X, *spec.limits)
        _set_drive(joint, _AXIS.LIN_X, spec, 0, mass, mass * _MOTOR_PULL)
    elif spec.kind != "fixed":
        middle = 0.0
        if spec.limits:  # Rapier's angles end at half a turn, so they are measured from the middle
            low, high = spec.limits
            middle, swing = (low + high) / 2, min(max(-low, high), math.pi)
            turned = base_frame.rotation * glm.angleAxis(middle, glm.dvec3(1, 0, 0))
            base_frame = base_frame._replace(rotation=glm.dquat(turned))
            joint.set_limits(_AXIS.ANG_X, low - middle, high - middle)
            if spec.kind == "ball":
                joint.coupled_axes = _AXES.ANG_Y | _AXES.ANG_Z
                joint.set_limits(_AXIS.ANG_Y, 0, swing)
        _set_drive(
            joint, _AXIS.ANG_X, spec, -middle, mass * reach**2 / 3, mass * reach * _MOTOR_PULL
        )
    if strongest and spec.kind in ("fixed", "hinge", "ball"):
        joint.locked_axes = _LOCKED[spec.kind] & _AXES.ANG_AXES
        for axis in _LINEAR:
            joint.set_motor(axis, 0, 0, _MOTOR_GAIN * _CLOSING_RATE, _MOTOR_GAIN)
            joint.set_motor_max_force(axis, strongest)
    joint.local_frame1, joint.local_frame2 = to_isometry(*base_frame), to_isometry(*spec.frame)
    joint.contacts_enabled = spec.collide
    return joint


def _set_distance(joint: Any, spec: JointSpec, mass: float) -> None:
    longest = spec.length if spec.kind == "rope" else spec.limits[1] if spec.limits else None
    # With no length there is no direction, so each axis has a spring of its own.
    is_coupled = longest is not None or spec.length > 0
    if is_coupled:
        joint.coupled_axes = _AXES.LIN_AXES
    if longest is not None:
        joint.set_limits(_AXIS.LIN_X, 0, max(longest, 0))
    if spec.kind == "spring":
        stiffness = mass * _SPRING_RATE**2 if spec.stiffness is None else spec.stiffness
        for axis in _LINEAR[:1] if is_coupled else _LINEAR:
            _set_spring(joint, axis, spec.length, stiffness, spec.damping, mass)


def _set_drive(
    joint: Any, axis: Any, spec: JointSpec, rest: float, inertia: float, enough: float
) -> None:
    if spec.motor is not None:
        joint.set_motor_velocity(axis, spec.motor, _MOTOR_GAIN)
        joint.set_motor_max_force(axis, enough if spec.motor_force is None else spec.motor_force)
    elif spec.stiffness or spec.damping:
        _set_spring(joint, axis, rest, spec.stiffness or 0, spec.damping, inertia)


def _set_spring(
    joint: Any, axis: Any, rest: float, stiffness: float, damping: float | None, inertia: float
) -> None:
    if damping is None:
        damping = 2 * _DAMPING_RATIO * math.sqrt(stiffness * inertia)
    if stiffness or damping:  # with neither, Rapier would lock the axis
        joint.set_motor(axis, rest, 0, stiffness, damping)
        joint.set_motor_model(axis, rapier.MotorModel.FORCE_BASED)


def steady_force(world: Any, constraint: Constraint, step: float) -> float:
    """Return the force on a joint at the end of the last step. Rapier keeps only that."""
    joint = world.impulse_joints[constraint.key]
    impulses, data = joint.impulses[:3], joint.data
    for index, axis in enumerate(_LINEAR):
        impulses[index] += sum(it.impulse for it in (data.limits(axis), data.motor(axis)) if it)
    extra = max(it.native.additional_solver_iterations for it in constraint.dynamic_ends)
    return math.hypot(*impulses) * (SUBSTEPS + int(extra)) / step


def blow_on(
    world: Any, parts: dict[Key, Part], body: Handle, unexplained: glm.dvec3, step: float
) -> Strain:
    """Return the least that a body's joints must each have borne over the last step.

    `unexplained` is the change of its velocity that gravity does not account for.
    """
    impulse, friction, stopped = unexplained * float(body.native.mass), 0.0, [body]
    for collider in body.colliders if body.contacts else ():
        for pair in world.narrow_phase.contact_pairs_with(collider):
            is_first, pressed = pair.collider1 == collider, from_vector(pair.total_impulse())
            other = pair.collider2 if is_first else pair.collider1
            if any(pressed) and other in parts:
                impulse += pressed if is_first else -pressed
                grip = (world.colliders[collider].friction + world.colliders[other].friction) / 2
                normal = glm.normalize(pressed)
                friction += min(grip * glm.length(pressed), glm.length(glm.cross(impulse, normal)))
                stopped += [parts[other].body] * (parts[other].body.kind == "dynamic")
    force = max(glm.length(impulse) - friction, 0) / len(body.joints) / step
    return Strain(force, impulse, list(dict.fromkeys(stopped)))
