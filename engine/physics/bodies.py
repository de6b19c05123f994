"""Keeps the solver's bodies in step with the scene's Colliders and RigidBodies."""

import warnings
from collections.abc import Container, Iterable

import numpy as np
from pyglm import glm

from engine.components import Character, RigidBody, Transform
from engine.components.physics import take_impulses
from engine.components.transform import inherited
from engine.core.errors import GloamWarning
from engine.maths.arrays import Ints, Mask, grown
from engine.physics.body import PROPERTIES, Body, oldest_first, store_motion
from engine.physics.colliders import ColliderSet
from engine.physics.ownership import Ownership
from engine.physics.readback import Readback
from engine.physics.shapes import UPRIGHT, Pose
from engine.physics.solver import Handle, Solver
from engine.physics.state import ZERO
from engine.physics.steering import Steering
from engine.physics.transforms import agreement, world_rotation
from engine.world.scene import Scene


class Bodies:
    """Makes, updates and removes the solver's bodies.

    One with no RigidBody is fixed until it first moves, and kinematic from then on.

    A Character's body is *bare* if it has no Collider and no Joint. Then only its position is kept
    up to date, and the solver is not told of that.
    """

    def __init__(self, scene: Scene, solver: Solver) -> None:
        self._scene, self._solver = scene, solver
        self.by_slot: dict[int, Body] = {}
        self._by_handle: dict[Handle, Body] = {}
        self.ownership, self.steering = Ownership(scene), Steering(solver)
        self.readback = Readback(scene, solver, self._by_handle)
        self._outer_joints: dict[int, list[int]] = {}  # by owner: the joints that it does not own
        self._is_bare: Mask = np.zeros(0, bool)  # by slot

    @property
    def owners(self) -> Ints:
        """By slot: the slot of its body, or -1."""
        return self.ownership.owners

    def are_affected_by(self, moved: Mask) -> bool:
        """Return whether any body depends on these slots."""
        owners = self.owners
        is_owned = bool(np.count_nonzero(owners[moved[: len(owners)].nonzero()[0]] >= 0))
        return is_owned or any(moved[it].any() for it in self._outer_joints.values())

    def sync(self, changed: Mask, pushed: Mask, tweened: set[Transform]) -> bool:
        """Update the bodies of the `changed` slots, and the velocities of the `pushed` ones.

        Returns whether any body changed, other than a Character's.
        """
        scene, slots = self._scene, np.flatnonzero(changed)
        if len(scene) > len(self._is_bare):
            self._is_bare = grown(self._is_bare, len(scene))
            self.readback.grow(len(scene))
        posed = [owner for owner, joints in self._outer_joints.items() if changed[joints].any()]
        owners = {*self._move_bare(self.ownership.update(slots), slots), *posed}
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
        return is_edited or any(len(self.ownership.members.get(it, ())) > 1 for it in owners)

    @property
    def are_still(self) -> bool:
        """Whether every dynamic body is asleep, and no kinematic one is moving."""
        return not self._solver.awake and self.steering.is_idle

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

    def set_properties(self, body: Body, *, has_moved: bool) -> None:
        """Give the solver a body's kind, and its RigidBody's other properties."""
        if body.rigid:
            properties = [getattr(body.rigid, name) for name in PROPERTIES]
        else:
            properties = ["kinematic" if has_moved or body.kind == "kinematic" else "fixed"]
        if properties != body.properties:
            if body.rigid and body.kind == "dynamic" != properties[0]:
                store_motion(body.rigid, ZERO, ZERO)
            body.properties, body.kind = properties, properties[0]
            self._solver.configure(body.handle, *properties)
            self.readback.note_change()
            if body.kind == "dynamic":
                self.steering.stop(body)
            else:
                self.readback.is_moving[body.slot] = False

    def shape(self, body: Body, colliders: ColliderSet, kept: Container[int] = ()) -> None:
        """Give the solver a body's colliders, in place of all but those of the `kept` entities."""
        solids = colliders.solids(is_dynamic=body.kind == "dynamic", kept=kept)
        self._solver.shape(body.handle, solids, body.rigid.mass if body.rigid else None, kept)
        self.readback.note_change()

    def copy_motion(self, body: Body) -> None:
        """Give a body's RigidBody the solver's motion."""
        assert body.rigid is not None
        velocity, spin = self._solver.motion(body.handle)
        store_motion(body.rigid, velocity, np.degrees(tuple(spin)))

    def _move_bare(self, owners: Ints, changed: Ints) -> list[int]:
        """Move the owners' bodies that were bare and still are. Return the other owners."""
        scene, is_bare = self._scene, self._is_bare[owners]
        if is_bare.any():
            has_part = self.ownership.has_part(changed)
            is_bare &= ~np.isin(owners, self.owners[changed[has_part]])
            is_bare &= scene.rows(Character)[owners] > 0
            is_bare &= [
                it in self.by_slot and self._is_valid(self.by_slot[it]) for it in owners.tolist()
            ]
            bare = owners[is_bare]
            self.readback.table.poses[:, :3, bare] = scene.matrices[bare, :, 3].T
        others: list[int] = owners[~is_bare].tolist()
        return others

    def _is_valid(self, body: Body) -> bool:
        """Return whether a body's entity still exists, and still owns a body."""
        slot = body.slot
        return bool(self.owners[slot] == slot and self._scene.entities[slot] == body.entity)

    def _refresh(self, slot: int, rotation: glm.dquat, *, is_smooth: bool) -> None:
        """Make or update the body of one slot, if it owns one."""
        scene, body = self._scene, self.by_slot.get(slot)
        if self.owners[slot] != slot:
            self.ownership.members.pop(slot, None)
            return
        rigid = scene.component(slot, RigidBody)
        pose = Pose(glm.dvec3(*scene.matrices[slot, :, 3].tolist()), rotation)
        is_bare = bool(scene.rows(Character)[slot])
        members = self.ownership.members[slot]
        is_bare = is_bare and not self.ownership.has_part(np.fromiter(members, np.intp)).any()
        pose = pose._replace(rotation=UPRIGHT) if is_bare else pose
        if body is None:
            handle = self._solver.add(pose)
            body = Body(int(scene.entities[slot]), slot, handle, self.readback.table)
            self.by_slot[slot] = self._by_handle[body.handle] = body
            self.readback.rows[slot] = body.handle.row
        elif is_bare or self._is_bare[slot]:
            self._solver.put(body.handle, pose)
            body.shown = body.before = body.after = pose
            self.steering.stop(body)
        self._is_bare[slot] = is_bare
        is_new, body.rigid = rigid is not body.rigid, rigid
        self.set_properties(body, has_moved=not all(agreement(pose, body.shown)))
        self._move(body, pose, is_smooth=is_smooth)
        self._update_colliders(body)
        if is_new:
            self._send_motion(body)

    def _move(self, body: Body, pose: Pose, *, is_smooth: bool) -> None:
        """Follow a Transform that the game has moved: steer a kinematic body, teleport another."""
        same_place, same_turn = agreement(pose, body.shown)
        if same_place and same_turn:
            return
        body.shown = pose
        if body.kind != "dynamic":
            self.steering.follow(body, is_smooth=is_smooth)
            return
        # The solver is a little ahead of what is shown, and keeps what the game left alone.
        body.before = body.after = Pose(
            (body.after if same_place else pose).position,
            (body.after if same_turn else pose).rotation,
        )
        self._solver.put(body.handle, body.after)

    def _update_colliders(self, body: Body) -> None:
        members = self.ownership.members[body.slot]
        slots = np.fromiter(members, np.intp, len(members))
        slots = slots[self._scene.entities[slots].argsort()]
        solid_slot = body.slot if body.rigid else None
        colliders = ColliderSet(
            self._scene, slots, self.ownership.holders[slots], body.shown, solid_slot
        )
        built_for = body.rigid.mass if body.rigid else None, body.kind == "dynamic"
        if body.colliders and built_for == body.built_for and colliders.matches(body.colliders):
            return
        is_same_kind = built_for[1] == body.built_for[1]
        kept = colliders.keep_from(body.colliders) if body.colliders and is_same_kind else set()
        body.colliders, body.built_for = colliders, built_for
        self._outer_joints.pop(body.slot, None)
        if joints := [it for it in colliders.joints if it not in members]:
            self._outer_joints[body.slot] = joints
        self.shape(body, colliders, kept)

    def _send_motion(self, body: Body) -> None:
        if not (rigid := body.rigid):
            return
        if body.kind == "dynamic":
            self._solver.set_motion(body.handle, rigid.velocity, np.radians(rigid.spin).tolist())
            for impulse in take_impulses(rigid):
                self._solver.push(body.handle, *impulse)
            self.readback.is_moving[body.slot] = True
            self.copy_motion(body)  # or a second push before the next step would undo the first
        elif any(rigid.velocity) or any(rigid.spin):
            store_motion(rigid, ZERO, ZERO)
            message = "a kinematic RigidBody takes no velocity or spin: move its Transform"
            warnings.warn(message, GloamWarning, stacklevel=2)

    def _remove(self, body: Body) -> None:
        self._solver.remove(body.handle)
        del self.by_slot[body.slot], self._by_handle[body.handle]
        self._outer_joints.pop(body.slot, None)
        self.steering.stop(body)
        self.readback.is_moving[body.slot] = self._is_bare[body.slot] = False
