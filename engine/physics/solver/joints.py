"""Holds the solver's joints, and gives each linkage the substeps that keep it from stretching.

A linkage is a set of dynamic bodies that joints connect. An iterative solver lets each joint give
way by about (tension / mass of the lightest link) * substep^2, so the substep must shrink with the
square root of the ratio of masses. A link that is too light or too small even for that gets
ballast, or it would shake itself apart.

A linkage that two supports pull past its length would explode. So the joint on a support that the
game moves has a limited force, unless one of the linkage's joints can break or stretch.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import Pose
from engine.physics.solver.constraints import (
    Constraint,
    JointSpec,
    Strain,
    blow_on,
    steady_force,
    to_joint,
)
from engine.physics.solver.conversions import from_vector
from engine.physics.solver.handles import Handle, Key, Part
from engine.physics.solver.motions import SUBSTEPS, Motions
from engine.physics.solver.snapshot import JointsSnapshot, to_number
from engine.physics.solver.torques import TorqueGauge

_FEWEST_SUBSTEPS, _MOST_SUBSTEPS = 12, 96
_SUBSTEPS_PER_ROOT = 1.5  # times the square root of the ratio of masses
_EXTRA_ITERATIONS = 3  # in each substep
_LARGEST_RATIO = 4000  # of a linkage's tension to the weight of a link
_SPAN_TENSION = 4  # times its weight: the pull on a linkage that hangs between two supports
_SPAN_LINKS = 4  # from this many, such a linkage is damped as ropes would damp it
_SPAN_DAMPING, _RIDDEN_DAMPING = 1, 8  # a second. The legs of a rider absorb much more
_FLUTTER = 20  # times that, on the spin of its links, which would zigzag under tension
_SWING = 30  # metres a second squared that a swinging load pulls with


class Joints:
    """Adds, changes and removes joints. `reweigh` gives a body its `Handle.ballast`."""

    def __init__(
        self,
        step: float,
        parts: dict[Key, Part],
        motions: Motions,
        reweigh: Callable[[Handle], None],
    ) -> None:
        self._step, self._parts, self._motions, self._reweigh = step, parts, motions, reweigh
        self.world: Any = None
        self._untuned: dict[Handle, None] = {}

    def add(self, base: Handle, body: Handle, spec: JointSpec) -> Constraint:
        """Tie a body to another."""
        key = self.world.impulse_joints.insert(base.key, body.key, to_joint(spec, 1, 1), True)
        constraint = Constraint(key, base, body, spec)
        for end in (base, body):
            end.joints[constraint] = None
            self._motions.is_jointed[end.row] = True
            self.note_change(end)
        self._pair_again(constraint)
        return constraint

    def change(self, constraint: Constraint, spec: JointSpec) -> None:
        """Make a joint do something else, and wake its bodies."""
        old, constraint.spec = constraint.spec, spec
        if old.collide != spec.collide:
            self._pair_again(constraint)
        if old.can_yield != spec.can_yield:
            for end in constraint.dynamic_ends:
                self.note_change(end)
        self._send(constraint)
        self.wake(constraint)

    def remove(self, constraint: Constraint) -> None:
        """Remove a joint, unless it went with one of its bodies."""
        if constraint not in constraint.body.joints:
            return
        self.world.impulse_joints.remove(constraint.key, True)
        for end in (constraint.base, constraint.body):
            self.note_change(end)
            del end.joints[constraint]
            self._motions.is_jointed[end.row] = bool(end.joints)
        self._pair_again(constraint)

    def wake(self, constraint: Constraint) -> None:
        for end in constraint.dynamic_ends:
            end.native.wake_up(True)

    def note_change(self, body: Handle) -> None:
        """Note that a body's mass, kind or joints have changed, or that it was teleported."""
        if body.joints:
            self._untuned[body] = None

    def note_kind(self, body: Handle) -> None:
        """Note that a body has joined or split the linkages of its neighbours."""
        for constraint in body.joints:
            self.note_change(constraint.base)
            self.note_change(constraint.body)

    def note_move(self, body: Handle, pose: Pose) -> None:
        """Note that the game is about to move a body."""
        if body.joints and not body.has_towed and body.kind != "dynamic" and pose != body.pose:
            body.has_towed = True
            for constraint in {each: None for it in body.joints for each in it.across(body).joints}:
                self._send(constraint)

    def hook(self, capsule: Handle) -> None:
        """Have Rapier ask about a capsule's contacts, while its Character is the end of a joint."""
        if capsule.partner and not capsule.is_removed:
            hooks = rapier.ActiveHooks
            for key in capsule.colliders:
                self.world.colliders[key].active_hooks = (
                    hooks.FILTER_CONTACT_PAIRS if capsule.partner.joints else hooks.NONE
                )

    @property
    def changed(self) -> list[Handle]:
        """The bodies with joints that have changed since the last step."""
        return [it for it in self._untuned if it.joints]

    def tune(self) -> None:
        """Before a step, tune the linkages that have changed."""
        bodies, self._untuned = self._untuned, {}
        seen: set[Handle] = set()
        for body in bodies:
            if body.kind == "dynamic" and not body.is_removed and body not in seen:
                seen.update(linkage := linkage_of(body))
                self._tune(linkage)

    def strain(self, constraint: Constraint, gravity: glm.dvec3) -> Strain:
        """Return the force on a joint in the last step."""
        ends = [it for it in constraint.dynamic_ends if not it.native.is_sleeping]
        if not ends:
            return Strain(0, glm.dvec3(), [])
        strains = [Strain(steady_force(self.world, constraint, self._step), glm.dvec3(), [])]
        for body in ends:
            it, before = body.native, glm.dvec3(*self._motions.before[body.row, :3].tolist())
            undamped = from_vector(it.linvel) * (1 + self._step * it.linear_damping)
            change = undamped - before - gravity * it.gravity_scale * self._step
            strains.append(blow_on(self.world, self._parts, body, change, self._step))
        return max(strains, key=lambda it: it.force)

    def torques(
        self, wanted: Collection[Constraint], gravity: glm.dvec3
    ) -> dict[Constraint, float]:
        """Return the torque on these joints in the last step, where it is known."""
        gauge = TorqueGauge(self.world, self._motions, gravity, self._step)
        torques, seen = dict[Constraint, float](), set[Handle]()
        for body in (end for it in wanted for end in it.dynamic_ends):
            if not (body in seen or body.native.is_sleeping):
                seen.update(linkage := linkage_of(body))
                torques |= gauge.measure(linkage, wanted)
        return torques

    def snapshot(self, bodies: Iterable[Handle]) -> JointsSnapshot:
        return JointsSnapshot(
            {it.row: [to_number(each.key) for each in it.joints] for it in bodies if it.joints},
            [it.row for it in self._untuned if not it.is_removed],
        )

    def restore(
        self,
        saved: JointsSnapshot,
        bodies: Mapping[int, Handle],
        constraints: Mapping[int, Constraint],
    ) -> None:
        """Apply a snapshot. `constraints` has each joint, by the number that its key had."""
        for number, it in constraints.items():
            it.key = rapier.ImpulseJointHandle.from_raw_parts(number & 0xFFFFFFFF, number >> 32)
        for row, numbers in saved.by_body.items():
            bodies[row].joints = {constraints[number]: None for number in numbers}
        self._untuned = {bodies[row]: None for row in saved.untuned}

    def _tune(self, linkage: list[Handle]) -> None:
        constraints = {it: None for body in linkage for it in body.joints}
        masses = [it.mass + sum(mass for mass, _ in it.loads.values()) for it in linkage]
        supports = sum(len(it.dynamic_ends) == 1 for it in constraints)
        load = sum(masses) * (_SPAN_TENSION if supports > 1 else 1)
        least_mass, substeps = load / _LARGEST_RATIO, SUBSTEPS
        is_chain = len(constraints) > 1
        if constraints:  # with few substeps even a single loaded beam rings
            ratio = load / max(min(it.mass for it in linkage), least_mass, 1e-9)
            substeps = math.ceil(_SUBSTEPS_PER_ROOT * math.sqrt(ratio))
            substeps = min(max(substeps, _FEWEST_SUBSTEPS), _MOST_SUBSTEPS)
        damping = 0
        if is_span := supports > 1 and len(linkage) >= _SPAN_LINKS:
            damping = _RIDDEN_DAMPING if any(it.loads for it in linkage) else _SPAN_DAMPING
        for body in linkage:
            it, is_between, ballast = body.native, len(body.joints) > 1, (0.0, 0.0)
            it.additional_solver_iterations = substeps - SUBSTEPS
            it.additional_pgs_iterations = _EXTRA_ITERATIONS * bool(constraints)
            it.linear_damping = max(body.damping, damping)
            it.angular_damping = max(body.damping, damping * _FLUTTER)
            # Both of these feed the whip of a thin link.
            it.gyroscopic_forces_enabled, it.allow_fast_rotation = not is_chain, not is_between
            if is_between:
                inertia = load * _SWING * 2 * self._lever(body) * (self._step / substeps) ** 2
                ballast = max(least_mass - body.mass, 0), inertia
            if ballast != body.ballast:
                body.ballast = ballast
                self._reweigh(body)
        holders = {end for it in constraints for end in (it.base, it.body) if end.kind != "dynamic"}
        is_tethered = len(holders) > 1 and not any(it.spec.can_yield for it in constraints)
        for body in linkage:
            body.is_tethered = is_tethered
            body.linkage_mass, body.is_in_span = sum(masses), is_span
            self._motions.is_link[body.row] = len(linkage) > 1
        for constraint in constraints:
            self._send(constraint)

    def _send(self, constraint: Constraint) -> None:
        ends, spec = constraint.dynamic_ends, constraint.spec
        mass = 1 / sum(1 / max(it.mass, 1e-9) for it in ends) if ends else 1
        if spec.motor is not None and ends:
            mass = max(it.linkage_mass for it in ends)
        reach = max((self._motions.radius[it.row] + self._lever(it) for it in ends), default=1)
        strongest = None
        if any(end.is_tethered and _is_towed(end, constraint) for end in ends):
            strongest = ends[0].linkage_mass * _SPAN_TENSION * _SWING
        joint = to_joint(spec, mass, float(reach), strongest)
        self.world.impulse_joints[constraint.key].data = joint

    def _lever(self, body: Handle) -> float:
        """Return how far the furthest of a body's joints is from its origin."""
        frames = (it.spec.frame if it.body is body else it.spec.base_frame for it in body.joints)
        return max((glm.length(it.position) for it in frames), default=0)

    def _pair_again(self, constraint: Constraint) -> None:
        """Make Rapier find out again whether the two bodies touch."""
        for end in (constraint.base, constraint.body):
            if end.partner:
                self.hook(end.partner)
        for end in constraint.dynamic_ends[:1]:
            for key in end.colliders:
                collider = self.world.colliders[key]
                collider.shape = collider.shape


def _is_towed(body: Handle, by: Constraint) -> bool:
    """Return whether the game moves a body by this joint, or by a rope, which cannot give way."""
    supports = (it.across(body) for it in body.joints if it is by or it.spec.kind == "rope")
    return any(it.has_towed and it.kind != "dynamic" for it in supports)


def linkage_of(first: Handle, without: Handle | None = None) -> list[Handle]:
    """Return a dynamic body and those that joints connect it to, but not through `without`."""
    linkage, seen = [first], {first, without}
    for body in linkage:  # which grows
        for constraint in body.joints:
            if (other := constraint.across(body)).kind == "dynamic" and other not in seen:
                seen.add(other)
                linkage.append(other)
    return linkage
