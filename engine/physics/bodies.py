"""Keeps the solver's bodies in step with the scene's Colliders and RigidBodies, both ways."""

import warnings
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Character, Collider, Joint, RigidBody, Transform
from engine.components.physics import take_impulses
from engine.components.record import row_of, table_of
from engine.components.transform import inherited
from engine.core.errors import GloamWarning, WorldError
from engine.core.saved_state import EntityRef
from engine.maths.arrays import Ints, Mask, grown
from engine.physics.colliders import ColliderSet
from engine.physics.pose_table import AFTER, BEFORE, SHOWN, HasPoses, PoseTable, TablePose, between
from engine.physics.shapes import UPRIGHT, Pose
from engine.physics.solver import Handle, Solver
from engine.physics.state import BodyState, from_saved_pose, lies_between, to_saved_pose, to_triple
from engine.physics.transforms import agreement, set_world_poses, world_rotation
from engine.world.scene import Scene

TELEPORT = 1  # metres: a body that suddenly goes further in one step pushes and carries nothing
_PROPERTIES = ("kind", "damping", "gravity_scale", "upright")


class Body(HasPoses):
    """Links an entity to its body in the solver."""

    shown = TablePose(SHOWN)  # as its Transform has it
    before = TablePose(BEFORE)  # before the last step or, if it is kinematic, before this frame
    after = TablePose(AFTER)  # after the last step

    def __init__(self, entity: int, slot: int, handle: Handle, table: PoseTable) -> None:
        self.entity, self.slot, self.handle, self.table = entity, slot, handle, table
        self.shown = self.before = self.after = handle.pose
        self.kind = "fixed"
        self.properties: object = None  # the values of `_PROPERTIES` that the solver has
        self.rigid: RigidBody | None = None
        self.colliders: ColliderSet | None = None
        self.built_for: object = None  # the mass and the kind that its shapes were made for


class BodySnapshot(NamedTuple):
    entity: EntityRef
    shown: Pose
    before: Pose
    after: Pose
    properties: list[str | float | bool]  # with its RigidBody's velocity and spin
    matrices: np.ndarray  # that its colliders were made from


class BodiesSnapshot(NamedTuple):
    """All that `Bodies` holds between two steps. It names a body by its `Handle.row`."""

    bodies: dict[int, BodySnapshot]
    steered: list[int]
    step_motions: dict[int, glm.dvec3]
    started: list[int]
    teleported: list[int]
    moving: list[int]


class Bodies:
    """Makes, updates and removes the solver's bodies, and writes their poses to Transforms.

    An entity with a RigidBody or a Character has a body, which owns the Colliders on and under it.
    Any other entity with a Collider has a body too, which is fixed until it first moves, and
    kinematic from then on. So has the end of a Joint that belongs to no other body.

    A Character's body is *bare* if it has no Collider and no Joint. Then only its position is kept
    up to date, and the solver is not told of that.
    """

    def __init__(self, scene: Scene, solver: Solver) -> None:
        self._scene, self._solver = scene, solver
        self.by_slot: dict[int, Body] = {}
        self._by_handle: dict[Handle, Body] = {}
        self.owners: Ints = np.zeros(0, np.intp)  # by slot: the slot of its body, or -1
        self._holders: Ints = self.owners  # by slot: the slot whose Collider its mesh belongs to
        self.is_joint_end: Mask = np.zeros(0, bool)  # by slot
        self._members: dict[int, set[int]] = {}  # by owner: the slots that it owns
        self._outer_joints: dict[int, list[int]] = {}  # by owner: the joints that it does not own
        self._steered: dict[Body, None] = {}  # kinematic, and on the move
        self._step_motions: dict[Body, glm.dvec3] = {}  # how far each moved in the last step
        self._started: set[Body] = set()  # moving in this frame, and were put at its end at once
        self._teleported: set[Body] = set()  # in this frame
        self._is_stepping = False
        self._table = PoseTable()
        self._rows: Ints = self.owners  # by slot, like the next two: its body's `Handle.row`
        self._is_bare: Mask = np.zeros(0, bool)
        self._is_moving: Mask = np.zeros(0, bool)  # dynamic, and not yet shown where it stopped
        self._awake: list[Handle] | None = None  # the solver's list, when the next two were found
        self._awake_slots: Ints = np.zeros(0, np.intp)  # of the dynamic ones
        self._has_awake_solids = False

    def are_affected_by(self, moved: Mask) -> bool:
        """Return whether any body depends on these slots."""
        is_owned = bool((self.owners[np.flatnonzero(moved[: len(self.owners)])] >= 0).any())
        return is_owned or any(moved[it].any() for it in self._outer_joints.values())

    def sync(self, changed: Mask, pushed: Mask, tweened: set[Transform]) -> bool:
        """Update the bodies of the `changed` slots, and the velocities of the `pushed` ones.

        Returns whether any body changed, other than a Character's.
        """
        scene, slots = self._scene, np.flatnonzero(changed)
        posed = [owner for owner, joints in self._outer_joints.items() if changed[joints].any()]
        owners = {*self._move_bare(self._update_owners(slots), slots), *posed}
        is_edited = not all(scene.rows(Character)[it] and changed[it] for it in owners)
        gone = [it for slot in owners if (it := self.by_slot.get(slot)) and not self._is_valid(it)]
        for body in sorted(gone, key=lambda it: it.entity):
            self._remove(body)
        rotations, are_tweened = dict[Transform, glm.dquat](), dict[Transform, bool]()
        for owner in oldest_first(scene, owners):
            transform = scene.component(owner, Transform)
            is_smooth = bool(tweened) and inherited(
                transform, False, lambda above, link: above or link in tweened, are_tweened
            )
            self._refresh(owner, world_rotation(transform, rotations), is_smooth=is_smooth)
        for slot in oldest_first(scene, np.flatnonzero(pushed).tolist()):
            self._send_motion(self.by_slot[slot])
        return is_edited or any(len(self._members.get(it, ())) > 1 for it in owners)

    @property
    def are_still(self) -> bool:
        """Whether every dynamic body is asleep, and no kinematic one is moving."""
        return not (self._steered or self._solver.awake)

    def steer(self, fraction: float, steps_in_frame: float) -> None:
        """Aim kinematic bodies at where they are this far through the frame, or even past it."""
        last_motions, self._step_motions = self._step_motions, {}
        for body in self._steered:
            goal = body.before.towards(body.shown, 1 if body in self._started else fraction)
            motion = goal.position - body.after.position
            in_frame = body.shown.position - body.before.position  # none if fixed_update moves it
            self._step_motions[body] = in_frame / steps_in_frame if any(in_frame) else motion
            if (length := glm.length(motion)) > TELEPORT:
                is_sudden = glm.distance(motion, last_motions.get(body, glm.dvec3())) > length / 2
                if is_sudden or body in self._teleported:
                    self._solver.put(body.handle, goal)
                    self._teleported.update([body] if any(in_frame) else [])
            self._solver.steer(body.handle, goal)
            body.after = goal

    def begin_steps(self) -> None:
        """Treat moves from now until `end_frame` as made by `fixed_update`, for the next step."""
        self._is_stepping = True

    def shift(self, handles: Iterable[Handle], offset: glm.dvec3) -> None:
        """Teleport dynamic bodies by an offset. Their Transforms follow after the next step."""
        for body in map(self._by_handle.__getitem__, handles):
            position, rotation = self._solver.pose(body.handle)
            body.before = body.after = Pose(position + offset, rotation)
            self._solver.put(body.handle, body.after)

    def handles_of(self, entities: Iterable[int]) -> list[Handle]:
        """Return the solver's bodies for those of these entities that have one."""
        slots = map(self._scene.slot_of, entities)
        return [self.by_slot[slot].handle for slot in slots if slot in self.by_slot]

    def end_frame(self, *, is_paused: bool) -> None:
        """Stop steering the kinematic bodies that have arrived. In a pause, teleport the rest."""
        for body in self._steered if is_paused else ():
            if body.before != body.shown:  # no step will take it there
                self._solver.put(body.handle, body.shown)
                body.before = body.after = body.shown
        self._steered = {it: None for it in self._steered if not it.before == it.shown == it.after}
        for body in self._steered:
            body.before = body.shown
        self._started, self._teleported, self._is_stepping = set(), set(), False

    def read(self, *, read_poses: bool) -> bool:
        """Read the results of a step, and return whether any body with colliders is awake."""
        if (awake := self._solver.awake) is not self._awake:
            slots = [self._by_handle[it].slot for it in awake if it.kind == "dynamic"]
            self._awake, self._awake_slots = awake, np.array(slots, np.intp)
            self._has_awake_solids = any(it.colliders and it.kind != "character" for it in awake)
        self._is_moving[self._awake_slots] = True
        if read_poses and len(moving := np.flatnonzero(self._is_moving)):
            poses = self._table.poses
            poses[moving, BEFORE] = poses[moving, AFTER]
            poses[moving, AFTER] = self._solver.poses(self._rows[moving])
        return self._has_awake_solids

    def write_transforms(self, fraction: float) -> Ints:
        """Write where dynamic bodies are, this far through the last step. Return their slots."""
        slots = np.flatnonzero(self._is_moving)
        if not len(slots):
            return slots
        _, before, after = self._table.poses.take(slots, axis=0).transpose(1, 0, 2)
        self._table.poses[slots, SHOWN] = shown = between(before, after, fraction)
        rows = self._scene.rows(Transform)[slots]
        if (has_parent := table_of(Transform).columns["parent"][rows] != 0).any():
            rows, shown = rows[~has_parent], shown[~has_parent]
        turns = shown[:, 3:]
        lengths = np.sqrt(np.einsum("ij,ij->i", turns, turns))
        table_of(Transform).write("position", rows, shown[:, :3])
        table_of(Transform).write("rotation", rows, turns / lengths[:, None])
        children = (self.by_slot[slot] for slot in slots[has_parent].tolist())
        set_world_poses((it.entity, it.shown) for it in children)

        motions = self._solver.motions(self._rows[slots])
        rows = self._scene.rows(RigidBody)[slots]
        table_of(RigidBody).write("velocity", rows, motions[:, :3])
        table_of(RigidBody).write("spin", rows, np.degrees(motions[:, 3:]))
        self._is_moving[slots] = (before != after).any(axis=1)
        return slots

    def states(self, *, may_sleep: bool) -> list[BodyState]:
        """Return the state of the bodies that are not fixed, oldest first."""
        states = []
        for body in sorted(self.by_slot.values(), key=lambda it: it.entity):
            if body.kind == "fixed":
                continue
            state = BodyState(EntityRef(body.entity))
            if not body.before == body.after == body.shown:
                state.steps = to_saved_pose(body.before), to_saved_pose(body.after)
            if body.rigid and body.kind == "dynamic":
                velocity, spin = map(to_triple, self._solver.motion(body.handle))
                if [*velocity, *np.degrees(spin)] != _motion_of(body.rigid):
                    state.velocity, state.spin = velocity, spin
                state.asleep = may_sleep and self._solver.is_asleep(body.handle)
            elif body in self._steered or body in self._step_motions:
                state.stride = to_triple(self._step_motions.get(body, glm.dvec3()))
            states.append(state)
        return states

    def restore_pose(self, state: BodyState) -> None:
        """Give a body its saved poses, unless it is dynamic and its Transform was edited since."""
        if not (body := self._body_of(state.entity)):
            return
        self._set_properties(body, has_moved=True)
        steps = state.steps
        if (
            steps
            and body.kind == "dynamic"
            and not lies_between(body.shown.position, steps[0][:3], steps[1][:3])
        ):
            return
        if steps:
            body.before, body.after = map(from_saved_pose, steps)
            self._solver.put(body.handle, body.after)
        if body.kind != "dynamic" and (state.steps or state.stride):
            self._steered[body], self._step_motions[body] = None, glm.dvec3(*state.stride or ())

    def restore_motions(self, states: list[BodyState]) -> None:
        """Give dynamic bodies their saved velocities, and put those that slept back to sleep."""
        sleepers = []
        for state in states:
            if (body := self._body_of(state.entity)) and body.rigid and body.kind == "dynamic":
                velocity = state.velocity or body.rigid.velocity
                spin = state.spin or np.radians(body.rigid.spin).tolist()
                self._solver.set_motion(body.handle, velocity, spin)
                self._copy_motion(body)
                sleepers += [body.handle] * state.asleep
        self._solver.sleep(sleepers)

    def snapshot(self) -> BodiesSnapshot:
        """Return all that it holds, to go with a snapshot of the solver."""
        bodies = {}
        for it in self.by_slot.values():
            assert it.colliders is not None
            poses, matrices = (it.shown, it.before, it.after), it.colliders.matrix_inputs
            bodies[it.handle.row] = BodySnapshot(
                EntityRef(it.entity), *poses, _described(it), matrices
            )
        return BodiesSnapshot(
            bodies,
            [it.handle.row for it in self._steered],
            {
                it.handle.row: to
                for it, to in self._step_motions.items()
                if not it.handle.is_removed
            },
            sorted(it.handle.row for it in self._started if not it.handle.is_removed),
            sorted(it.handle.row for it in self._teleported if not it.handle.is_removed),
            sorted(self._rows[self._is_moving].tolist()),
        )

    def match(self, saved: BodiesSnapshot) -> dict[int, Body] | None:
        """Return the bodies by their rows in a snapshot, or None unless they are the same bodies.

        Their colliders are made again, where rounding has left them unlike the snapshot's.
        """
        bodies = {}
        for row, it in saved.bodies.items():
            body = self._body_of(it.entity)
            if not (body and all(agreement(body.shown, it.shown))):
                return None
            if _described(body) != it.properties:
                return None
            assert body.colliders is not None
            if body.colliders.matrix_inputs.tobytes() != it.matrices.tobytes():
                if not body.colliders.adopt(it.matrices):
                    return None
                self._shape(body, body.colliders)
            bodies[row] = body
        return bodies if len(set(bodies.values())) == len(bodies) == len(self.by_slot) else None

    def restore(self, saved: BodiesSnapshot, bodies: Mapping[int, Body]) -> None:
        """Apply a snapshot to the bodies that `match` found."""
        for row, it in saved.bodies.items():
            bodies[row].shown, bodies[row].before, bodies[row].after = it.shown, it.before, it.after
        self.by_slot = {it.slot: it for it in bodies.values()}
        self._steered = {bodies[row]: None for row in saved.steered}
        self._step_motions = {bodies[row]: it for row, it in saved.step_motions.items()}
        self._started = {bodies[row] for row in saved.started}
        self._teleported = {bodies[row] for row in saved.teleported}
        self._rows[[it.slot for it in bodies.values()]] = list(bodies)
        self._is_moving[:], self._awake = False, None
        self._is_moving[[bodies[row].slot for row in saved.moving]] = True

    def _body_of(self, reference: EntityRef) -> Body | None:
        slot = self._scene.slot_of(reference.entity)
        return None if slot is None else self.by_slot.get(slot)

    def _update_owners(self, changed: Ints) -> Ints:
        """Find which body owns each changed slot. Return the owners that they have or had."""
        scene = self._scene
        if len(scene) > len(self.owners):
            self.owners = grown(self.owners, len(scene), fill=-1)
            self._holders = grown(self._holders, len(scene), fill=-1)
            self._rows, self._is_bare = (
                grown(self._rows, len(scene)),
                grown(self._is_bare, len(scene)),
            )
            self._is_moving = grown(self._is_moving, len(scene))
            self._table.grow(len(scene))
        movers = scene.nearest(changed, RigidBody, Character)
        holders = scene.nearest(changed, Collider, RigidBody, Character)
        old, new = self.owners[changed], np.where(movers < 0, holders, movers)
        if len(self.is_joint_end):
            new = np.where((new < 0) & self.is_joint_end[changed], changed, new)
        self.owners[changed], self._holders[changed] = new, holders
        for slot, was, now in np.column_stack([changed, old, new])[old != new].tolist():
            self._members.get(was, set()).discard(slot)
            if now >= 0:
                self._members.setdefault(now, set()).add(slot)
        return np.union1d(old[old >= 0], new[new >= 0])

    def _move_bare(self, owners: Ints, changed: Ints) -> list[int]:
        """Move the owners' bodies that were bare and still are. Return the other owners."""
        scene, is_bare = self._scene, self._is_bare[owners]
        if is_bare.any():
            has_part = self._has_part(changed)
            is_bare &= ~np.isin(owners, self.owners[changed[has_part]])
            is_bare &= scene.rows(Character)[owners] > 0
            is_bare &= [
                it in self.by_slot and self._is_valid(self.by_slot[it]) for it in owners.tolist()
            ]
            self._table.poses[owners[is_bare], :, :3] = scene.matrices[owners[is_bare], None, :, 3]
        others: list[int] = owners[~is_bare].tolist()
        return others

    def _has_part(self, slots: Ints) -> Mask:
        """Return which slots have a Collider, or are the end of a Joint."""
        has_collider = self._scene.rows(Collider)[slots] > 0
        return has_collider | self.is_joint_end[slots] if len(self.is_joint_end) else has_collider

    def _is_valid(self, body: Body) -> bool:
        """Return whether a body's entity still exists, and still owns a body."""
        slot = body.slot
        return bool(self.owners[slot] == slot and self._scene.entities[slot] == body.entity)

    def _refresh(self, slot: int, rotation: glm.dquat, *, is_smooth: bool) -> None:
        """Make or update the body of one slot, if it owns one."""
        scene, body = self._scene, self.by_slot.get(slot)
        if self.owners[slot] != slot:
            self._members.pop(slot, None)
            return
        rigid = scene.component(slot, RigidBody)
        pose = Pose(glm.dvec3(*scene.matrices[slot, :, 3].tolist()), rotation)
        is_bare = bool(scene.rows(Character)[slot])
        is_bare = is_bare and not self._has_part(np.fromiter(self._members[slot], np.intp)).any()
        pose = pose._replace(rotation=UPRIGHT) if is_bare else pose
        if body is None:
            body = Body(int(scene.entities[slot]), slot, self._solver.add(pose), self._table)
            self.by_slot[slot] = self._by_handle[body.handle] = body
            self._rows[slot] = body.handle.row
        elif is_bare or self._is_bare[slot]:
            self._solver.put(body.handle, pose)
            body.shown = body.before = body.after = pose
            self._steered.pop(body, None)
        self._is_bare[slot] = is_bare
        is_new, body.rigid = rigid is not body.rigid, rigid
        self._set_properties(body, has_moved=not all(agreement(pose, body.shown)))
        self._move(body, pose, is_smooth=is_smooth)
        self._update_colliders(body)
        if is_new:
            self._send_motion(body)

    def _set_properties(self, body: Body, *, has_moved: bool) -> None:
        if body.rigid:
            properties = [getattr(body.rigid, name) for name in _PROPERTIES]
        else:
            properties = ["kinematic" if has_moved or body.kind == "kinematic" else "fixed"]
        if properties != body.properties:
            if body.rigid and body.kind == "dynamic" != properties[0]:
                _zero_motion(body.rigid)
            body.properties, body.kind = properties, properties[0]
            self._solver.configure(body.handle, *properties)
            self._awake = None
            if body.kind == "dynamic":
                self._steered.pop(body, None)
            else:
                self._is_moving[body.slot] = False

    def _move(self, body: Body, pose: Pose, *, is_smooth: bool) -> None:
        """Follow a Transform that the game has moved: steer a kinematic body, teleport another."""
        same_place, same_turn = agreement(pose, body.shown)
        if same_place and same_turn:
            return
        body.shown = pose
        if body.kind != "dynamic":
            if self._is_stepping:  # a fixed_update moved it, for the next step
                body.before = pose
            elif not (is_smooth or body in self._steered):  # so far, it looks like a teleport
                self._solver.put(body.handle, pose)
                body.after = pose
                self._started.add(body)
            self._steered[body] = None
            return
        # The solver is a little ahead of what is shown, and keeps what the game left alone.
        body.before = body.after = Pose(
            (body.after if same_place else pose).position,
            (body.after if same_turn else pose).rotation,
        )
        self._solver.put(body.handle, body.after)

    def _update_colliders(self, body: Body) -> None:
        members = self._members[body.slot]
        slots = np.array(oldest_first(self._scene, members))
        solid_slot = body.slot if body.rigid else None
        colliders = ColliderSet(self._scene, slots, self._holders[slots], body.shown, solid_slot)
        built_for = body.rigid.mass if body.rigid else None, body.kind == "dynamic"
        if body.colliders and built_for == body.built_for and colliders.matches(body.colliders):
            return
        body.colliders, body.built_for = colliders, built_for
        self._outer_joints.pop(body.slot, None)
        if joints := [it for it in colliders.joints if it not in members]:
            self._outer_joints[body.slot] = joints
        self._shape(body, colliders)

    def _shape(self, body: Body, colliders: ColliderSet) -> None:
        solids = colliders.solids(is_dynamic=body.kind == "dynamic")
        self._solver.shape(body.handle, solids, body.rigid.mass if body.rigid else None)
        self._awake = None

    def _send_motion(self, body: Body) -> None:
        if not (rigid := body.rigid):
            return
        if body.kind == "dynamic":
            self._solver.set_motion(body.handle, rigid.velocity, np.radians(rigid.spin).tolist())
            for impulse in take_impulses(rigid):
                self._solver.push(body.handle, *impulse)
            self._is_moving[body.slot] = True
            self._copy_motion(body)  # or a second push before the next step would undo the first
        elif any(rigid.velocity) or any(rigid.spin):
            _zero_motion(rigid)
            message = "a kinematic RigidBody takes no velocity or spin: move its Transform"
            warnings.warn(message, GloamWarning, stacklevel=2)

    def _copy_motion(self, body: Body) -> None:
        """Give the RigidBody the solver's motion, without marking it as assigned by the game."""
        velocity, spin = self._solver.motion(body.handle)
        row = self._scene.rows(RigidBody)[body.slot]
        columns = table_of(RigidBody).columns
        columns["velocity"][row], columns["spin"][row] = tuple(velocity), np.degrees(tuple(spin))

    def _remove(self, body: Body) -> None:
        self._solver.remove(body.handle)
        del self.by_slot[body.slot], self._by_handle[body.handle]
        self._outer_joints.pop(body.slot, None)
        self._steered.pop(body, None)
        self._is_moving[body.slot] = self._is_bare[body.slot] = False


def check(scene: Scene) -> None:
    """Raise `WorldError` if components that are each valid cannot be simulated together."""
    for kind in (RigidBody, Character, Joint):
        slots = scene.slots_with(kind)
        if len(unplaced := slots[scene.rows(Transform)[slots] == 0]):
            entity = scene.entities[unplaced[0]]
            raise WorldError(f"entity {entity} has a {kind.__name__}, so it needs a Transform")
        rows = scene.rows(kind)[slots]
        if len(rows) > 1 and (uses := np.bincount(rows)).max() > 1:
            one, other, *_ = scene.entities[slots[rows == uses.argmax()]]
            raise WorldError(
                f"entities {one} and {other} share a {kind.__name__}: give each its own"
            )
    slots = scene.slots_with(Character)
    if len(both := slots[scene.rows(RigidBody)[slots] > 0]):
        entity = scene.entities[both[0]]
        raise WorldError(f"entity {entity} has a Character and a RigidBody: only one can move it")


def oldest_first(scene: Scene, slots: Iterable[int]) -> list[int]:
    """Sort slots by entity. The solver's results depend on order, and a load changes the slots."""
    return sorted(slots, key=scene.entities.__getitem__)


def _described(body: Body) -> list[str | float | bool]:
    if not body.rigid:
        return [body.kind]
    return [*(getattr(body.rigid, name) for name in _PROPERTIES), *_motion_of(body.rigid)]


def _motion_of(rigid: RigidBody) -> list[float]:
    columns, row = table_of(RigidBody).columns, row_of(rigid)
    return [*columns["velocity"][row].tolist(), *columns["spin"][row].tolist()]


def _zero_motion(rigid: RigidBody) -> None:
    """Zero a RigidBody's velocity and spin, without marking them as assigned by the game."""
    for name in ("velocity", "spin"):
        table_of(RigidBody).columns[name][row_of(rigid)] = 0
