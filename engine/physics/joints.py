"""Keeps the solver's joints in step with the scene's Joints, and runs and breaks them."""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import esper
import numpy as np
from pyglm import glm

from engine.components import Joint, Transform
from engine.components.joint import set_gauge
from engine.components.record import row_of, table_of
from engine.core.errors import GloamWarning
from engine.core.saved_state import EntityRef
from engine.maths.arrays import Ints, Mask, grown
from engine.physics import STEP, joint_frames, joint_teleports
from engine.physics.bodies import Bodies
from engine.physics.body import Body
from engine.physics.joint_frames import HAS_LENGTH, space_of
from engine.physics.shapes import UPRIGHT, Pose
from engine.physics.solver import Constraint, Handle, JointSpec, Solver, to_number
from engine.physics.state import JointState, from_saved_pose, to_saved_pose
from engine.world.scene import Scene

_AT_LIMIT = {"slider": 1e-4, "hinge": 0.01, "ball": 0.01}  # metres or degrees
# The fields that do nothing on each kind of joint.
_UNUSED = {
    "fixed": ("limits", "motor", "motor_force", "other_anchor", "length", "stiffness", "damping"),
    **dict.fromkeys(("hinge", "slider"), ("other_anchor", "length")),
    "ball": ("other_anchor", "length", "break_torque"),
    "rope": ("motor_force", "stiffness", "damping", "break_torque"),
    "spring": ("motor_force", "break_torque"),
}


class Rest(NamedTuple):
    """How a joint's ends stood when it was made."""

    made_from: str  # the fields that it was worked out from
    near: Pose  # in its entity's space
    far: Pose  # in the space of the other entity, or of the world
    length: float
    were_apart: bool


@dataclass(eq=False)
class Link:
    """Links an entity's Joint to its joint in the solver, while it has one."""

    entity: int
    joint: Joint
    other: int | None
    slots: tuple[int, ...] = ()  # of its entity, and of the other if that exists
    rest: Rest | None = None
    is_in_play: bool = False  # time has passed, so a move of an end no longer remakes it
    constraint: Constraint | None = None
    body: Body | None = None
    base: Body | None = None  # None for the world, for which the solver gets a body of its own

    def frames(self) -> tuple[Pose, Pose]:
        """Return its frames on its own body and on the other, as they are shown in the world."""
        assert self.constraint is not None
        assert self.body is not None
        spec, base = (
            self.constraint.spec,
            self.base.shown if self.base else self.constraint.base.pose,
        )
        near = joint_frames.on_body(spec.frame, self.body.shown)
        return near, joint_frames.on_body(spec.base_frame, base)

    def read(self) -> tuple[float, float]:
        """Return its angle and its offset, or zeros if it joins nothing."""
        return joint_frames.reading(self.joint, *self.frames()) if self.constraint else (0.0, 0.0)


class LinkSnapshot(NamedTuple):
    """Holds what a save needs of a `Link`, to find its joint in the solver's snapshot."""

    entity: EntityRef
    key: int
    rows: tuple[int, int]  # the `Handle.row` of its base and of its body
    spec: JointSpec


class Joints:
    """Makes, updates and removes the solver's joints. An end that has no body is given one."""

    def __init__(self, scene: Scene, solver: Solver, bodies: Bodies) -> None:
        self._scene, self._solver, self._bodies = scene, solver, bodies
        self.by_slot: dict[int, Link] = {}
        self._by_end: dict[int, dict[Link, None]] = {}  # by slot
        self._orphans: dict[Link, None] = {}  # whose other entity is not in the scene
        self._stale: dict[Link, None] = {}  # between `find_ends` and `sync`
        self._unchecked: dict[Link, None] = {}  # made or changed since the last step
        self._driven: dict[Link, None] = {}
        self._breakable: dict[Link, None] = {}

    def find_ends(self, changed: Mask, written: Mask, *, has_new_entities: bool) -> Ints:
        """Before the bodies are synced, find the Joints that have changed, come or gone.

        Returns the slots that have begun or ceased to be the end of one.
        """
        scene, ownership = self._scene, self._bodies.ownership
        if not (self.by_slot or len(scene.slots_with(Joint))):
            ownership.is_joint_end = ownership.is_joint_end[:0]
            return np.zeros(0, np.intp)
        ownership.is_joint_end = is_end = grown(ownership.is_joint_end, len(scene))
        was_end, has_joint = is_end.copy(), scene.rows(Joint) > 0
        links = dict(self._orphans) if has_new_entities else {}
        for slot in np.flatnonzero((changed | written) & (is_end | has_joint)).tolist():
            links |= self._by_end.get(slot, {})
            old = self.by_slot.get(slot)
            joint = scene.component(slot, Joint) if has_joint[slot] else None
            if old and (old.joint is not joint or old.entity != scene.entities[slot]):
                del self.by_slot[slot]
            if joint and slot not in self.by_slot:
                link = self.by_slot[slot] = Link(int(scene.entities[slot]), joint, joint.other)
                set_gauge(joint, link.read)
                links[link] = None
        for link in sorted(links, key=lambda it: it.entity):
            self._find_slots(link)
        return np.flatnonzero(is_end != was_end)

    def set_gauges(self) -> None:
        """Make each Joint's `angle` and `offset` read this simulation."""
        for link in self.by_slot.values():
            set_gauge(link.joint, link.read)

    def sync(self) -> bool:
        """Once the bodies are synced, update the solver's joints. Return whether any changed."""
        links, self._stale = self._stale, {}
        specs = [it.constraint and it.constraint.spec for it in links]
        for link in links:
            self._refresh(link)
        return specs != [it.constraint and it.constraint.spec for it in links]

    def begin_play(self) -> None:
        """As time passes, fix how the new joints were made, and warn of those that cannot work."""
        links, self._unchecked = self._unchecked, {}
        for link in links:
            link.is_in_play = True
            if fault := _fault_of(link):
                message = f"the Joint of entity {link.entity} {fault}"
                warnings.warn(message, GloamWarning, stacklevel=2)

    def before_step(self) -> None:
        """Close the joints that a teleport has torn, and run the motors."""
        joint_teleports.close_gaps(self._solver, self._bodies)
        self.begin_play()
        for link in self._driven:
            self._drive(link)

    def after_step(self) -> list[tuple[int, int | None]]:
        """Break the joints that bore too much. Return their entities, each with its other end."""
        if not self._breakable:
            return []
        joints, gravity = self._solver.joints, self._solver.gravity
        links = sorted(self._breakable, key=lambda it: it.entity)
        breakable = {link.constraint: link for link in links if link.constraint}
        most = {it: limit for it, link in breakable.items() if (limit := _most_torque(link.joint))}
        torques, broken = joints.torques(most, gravity), []
        for constraint, link in breakable.items():
            strain = joints.strain(constraint, gravity)
            overload = max(
                strain.force / (link.joint.break_force or math.inf),
                torques.get(constraint, 0) / most.get(constraint, math.inf),
            )
            if overload > 1:
                broken.append((link, strain, overload))
        for link, *_ in broken:
            table_of(Joint).columns["broken"][row_of(link.joint)] = True  # not the game's doing
            self._refresh(link)
        # A joint stopped a blow only until it broke. The rest goes back to the bodies, unless
        # another still holds them fast. A door whose latch broke swings on its hinge.
        for _, strain, overload in {tuple(it[1].stopped): it for it in broken}.values():
            if strain.stopped and all(it.spec.kind != "fixed" for it in strain.stopped[0].joints):
                gain = strain.blow * (1 / overload - 1)
                total = sum(it.mass for it in strain.stopped)
                for body in strain.stopped:
                    self._solver.push(body, gain * (body.mass / total), None)
        return [(link.entity, link.other) for link, *_ in broken]

    def states(self) -> list[JointState]:
        """Return how the joints that are in play were made, oldest first."""
        return [
            JointState(
                EntityRef(link.entity),
                rest.made_from,
                (to_saved_pose(rest.near), to_saved_pose(rest.far)),
                rest.length,
                rest.were_apart,
            )
            for link in self._oldest_first()
            if link.is_in_play and (rest := link.rest)
        ]

    def resume(self, states: Iterable[JointState]) -> None:
        """Make the joints as they were first made, unless their fields were edited since."""
        for it in states:
            if (link := self._link_of(it.entity)) and _made_from(link.joint) == it.made_from:
                near, far = map(from_saved_pose, it.frames)
                link.rest = Rest(it.made_from, near, far, it.length, it.were_apart)
                link.is_in_play = True
                self._refresh(link)

    def snapshot(self) -> list[LinkSnapshot]:
        """Return the joints that the solver has, to go with a snapshot of it."""
        return [
            LinkSnapshot(
                EntityRef(link.entity), to_number(it.key), (it.base.row, it.body.row), it.spec
            )
            for link in self._oldest_first()
            if (it := link.constraint)
        ]

    def match(
        self, saved: list[LinkSnapshot], handles: Mapping[int, Handle]
    ) -> tuple[dict[int, Constraint], dict[int, Handle]] | None:
        """Return a snapshot's joints by key and all its bodies by row, or None if they differ."""
        constraints, handles = {}, dict(handles)
        for it in saved:
            link = self._link_of(it.entity)
            if not (link and (constraint := link.constraint)):
                return None
            if _with_frames_of(it.spec, constraint.spec) != it.spec:
                return None
            if not link.base:
                handles.setdefault(it.rows[0], constraint.base)
            if [handles.get(row) for row in it.rows] != [constraint.base, constraint.body]:
                return None
            constraints[it.key] = constraint
        count = sum(it.constraint is not None for it in self.by_slot.values())
        return (constraints, handles) if len(constraints) == count else None

    def restore(self, saved: list[LinkSnapshot], constraints: Mapping[int, Constraint]) -> None:
        """Apply a snapshot to the joints that `match` found."""
        for it in saved:
            constraints[it.key].spec = it.spec

    def _oldest_first(self) -> list[Link]:
        return sorted(self.by_slot.values(), key=lambda it: it.entity)

    def _link_of(self, reference: EntityRef) -> Link | None:
        slot = self._scene.slot_of(reference.entity)
        return None if slot is None else self.by_slot.get(slot)

    def _find_slots(self, link: Link) -> None:
        scene, is_end = self._scene, self._bodies.ownership.is_joint_end
        for slot in set(link.slots):
            del self._by_end[slot][link]
            if not self._by_end[slot]:
                del self._by_end[slot]
                is_end[slot] = False
        self._orphans.pop(link, None)
        link.slots, self._stale[link] = (), None
        if self._link_of(EntityRef(link.entity)) is not link:
            return
        if link.other != link.joint.other:
            link.other, link.rest = link.joint.other, None
        ends = [scene.slot_of(it) for it in (link.entity, link.other) if it]
        link.slots = tuple(it for it in ends if it is not None)
        if len(link.slots) < len(ends):
            self._orphans[link] = None
        for slot in link.slots:
            self._by_end.setdefault(slot, {})[link], is_end[slot] = None, True

    def _refresh(self, link: Link) -> None:
        """Make, change or remove the solver's joint, as the Joint and its ends now are."""
        joint, bodies = link.joint, self._bodies
        for group in (self._driven, self._breakable, self._unchecked):
            group.pop(link, None)
        ends = [bodies.by_slot[int(bodies.owners[slot])] for slot in link.slots]
        if ends and not joint.broken:
            self._unchecked[link] = None
        if joint.broken or len(set(ends)) != (2 if link.other else 1):
            self._release(link)
            link.rest = None
            return
        body, base = ends[0], ends[1] if link.other else None
        own = space_of(self._scene, link.slots[0])
        other = space_of(self._scene, link.slots[1] if base else None)
        if not (link.rest and link.is_in_play and link.rest.made_from == _made_from(joint)):
            near, far = joint_frames.frames_as_they_stand(joint, own, other)
            length = glm.distance(near.position, far.position)
            were_apart = joint.kind in HAS_LENGTH and not (
                base and self._solver.queries.are_overlapping(body.handle, base.handle)
            )
            frames = own.from_world(near), other.from_world(far)
            link.rest, link.is_in_play = Rest(_made_from(joint), *frames, length, were_apart), False
        near, far = own.to_world(link.rest.near), other.to_world(link.rest.far)
        base_pose = base.shown if base else Pose(far.position, UPRIGHT)
        frames = joint_frames.in_body(far, base_pose), joint_frames.in_body(near, body.shown)
        self._join(link, body, base, base_pose, _spec_of(joint, link.rest, *frames))
        if joint.motor:
            self._driven[link] = None
        if joint.break_force or _most_torque(joint):
            self._breakable[link] = None

    def _join(
        self, link: Link, body: Body, base: Body | None, base_pose: Pose, spec: JointSpec
    ) -> None:
        solver, old = self._solver, link.constraint
        if old and (link.body, link.base) == (body, base) and (base or old.base.pose == base_pose):
            if (spec := _with_frames_of(old.spec, spec)) != old.spec:
                solver.joints.change(old, spec)
            elif link.joint.break_force or link.joint.break_torque:  # which may be lower now
                solver.joints.wake(old)
            return
        self._release(link)
        handle = base.handle if base else solver.add(base_pose)
        link.constraint = solver.joints.add(handle, body.handle, spec)
        link.body, link.base = body, base

    def _release(self, link: Link) -> None:
        if constraint := link.constraint:
            self._solver.joints.remove(constraint)
            if not link.base:
                self._solver.remove(constraint.base)
        link.constraint = link.body = link.base = None

    def _drive(self, link: Link) -> None:
        """Wind a rope or a spring. Keep any other motor awake until it is at a limit."""
        joint, constraint = link.joint, link.constraint
        assert constraint is not None
        speed, (low, high) = joint.motor or 0, joint.limits or (-math.inf, math.inf)
        if joint.kind in HAS_LENGTH:
            length = max(min(max(constraint.spec.length + speed * STEP, low), high), 0)
            if length != constraint.spec.length:
                table_of(Joint).columns["length"][row_of(joint)] = length
                self._solver.joints.change(constraint, constraint.spec._replace(length=length))
        elif joint.kind != "fixed":
            now = link.read()[joint.kind == "slider"] if joint.limits else 0
            if (high - now if speed > 0 else now - low) > _AT_LIMIT[joint.kind]:
                self._solver.joints.wake(constraint)


def _made_from(joint: Joint) -> str:
    return f"{joint.kind} {joint.anchor} {joint.axis} {joint.other_anchor} {bool(joint.other)}"


def _most_torque(joint: Joint) -> float | None:
    """Return the torque that breaks a Joint, or None if none does."""
    return None if "break_torque" in _UNUSED[joint.kind] else joint.break_torque


def _spec_of(joint: Joint, rest: Rest, base_frame: Pose, frame: Pose) -> JointSpec:
    limits, motor, length = joint.limits, joint.motor, joint.length
    if length is None:
        length = limits[1] if limits and joint.kind == "rope" and not motor else rest.length
    if joint.kind in ("hinge", "ball"):
        is_limited = limits and limits[1] - limits[0] < 360
        limits = (
            (math.radians(limits[0]), math.radians(limits[1])) if limits and is_limited else None
        )
        motor = motor and math.radians(motor)
    elif joint.kind in HAS_LENGTH:
        motor, length = None, min(max(length, limits[0]), limits[1]) if limits else length
    collide = rest.were_apart if joint.collide is None else joint.collide
    springiness = joint.stiffness, joint.damping
    return JointSpec(
        joint.kind,
        base_frame,
        frame,
        limits,
        motor,
        joint.motor_force,
        length,
        *springiness,
        collide,
        can_break=bool(joint.break_force or _most_torque(joint)),
    )


def _with_frames_of(old: JointSpec, new: JointSpec) -> JointSpec:
    """Return `new`, with the frames of `old` if they are the same but for rounding."""
    pairs = (old.frame, new.frame), (old.base_frame, new.base_frame)
    is_same = all(joint_frames.are_alike(*pair) for pair in pairs)
    return new._replace(frame=old.frame, base_frame=old.base_frame) if is_same else new


def _fault_of(link: Link) -> str | None:
    """Return what is wrong with a Joint, to follow its name in a warning."""
    joint, other = link.joint, link.other
    if other and not esper.entity_exists(other):
        return None
    if other and not esper.has_component(other, Transform):
        return f"needs a Transform on its other entity, {other}"
    if not link.constraint:
        return "has the same body at both ends, so it does nothing"
    if not any(it and it.rigid for it in (link.body, link.base)):
        return "has no RigidBody at either end, so it does nothing"
    if unused := [name for name in _UNUSED[joint.kind] if getattr(joint, name) is not None]:
        return f'is a "{joint.kind}", which has no use for {" or ".join(unused)}'
    if joint.kind in ("hinge", "ball") and joint.limits and np.ptp(joint.limits) > 360:
        return "has limits that are more than a turn apart, so it turns freely"
    return None
