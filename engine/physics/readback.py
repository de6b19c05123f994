"""Copies the poses and velocities of the bodies that move from the solver to their components."""

from collections.abc import Collection, Mapping

import numpy as np

from engine.components import RigidBody, Transform
from engine.components.record import table_of
from engine.maths.arrays import Floats, Ints, Mask, along_last, covering, grown
from engine.physics.body import Body
from engine.physics.pose_table import AFTER, BEFORE, SHOWN, PoseTable, between, to_pose
from engine.physics.solver import Handle, Solver
from engine.physics.transforms import set_world_poses
from engine.world.scene import Scene


class Readback:
    """Reads the dynamic bodies after each step, and writes them once a frame, as arrays."""

    def __init__(self, scene: Scene, solver: Solver, bodies: Mapping[Handle, Body]) -> None:
        self._scene, self._solver, self._bodies = scene, solver, bodies
        self.table = PoseTable()
        self.rows: Ints = np.zeros(0, np.intp)  # by slot, like the next: its body's `Handle.row`
        self.is_moving: Mask = np.zeros(0, bool)  # dynamic, and not yet shown where it stopped
        self._awake: list[Handle] | None = None  # the solver's list, when the next two were found
        self._awake_slots: Ints = np.zeros(0, np.intp)  # of the dynamic ones
        self._has_awake_solids = False

    def grow(self, length: int) -> None:
        self.rows, self.is_moving = grown(self.rows, length), grown(self.is_moving, length)
        self.table.grow(length)

    def note_change(self) -> None:
        """Note that a body has another kind, or other colliders."""
        self._awake = None

    def restore(self, moving: Collection[Body]) -> None:
        """Take the rows that a snapshot has given the bodies, and which of them were moving."""
        for body in self._bodies.values():
            self.rows[body.slot] = body.handle.row
        self.is_moving[:], self._awake = False, None
        self.is_moving[[it.slot for it in moving]] = True

    def read(self, *, read_poses: bool) -> bool:
        """Read the results of a step, and return whether any body with colliders is awake."""
        if (awake := self._solver.awake) is not self._awake:
            slots = [self._bodies[it].slot for it in awake if it.kind == "dynamic"]
            self._awake, self._awake_slots = awake, np.array(slots, np.intp)
            self._has_awake_solids = any(it.colliders and it.kind != "character" for it in awake)
        self.is_moving[self._awake_slots] = True
        if read_poses and len(moving := self.is_moving.nonzero()[0]):
            poses, where = self.table.poses, covering(moving, density=1)
            poses[BEFORE][:, where] = along_last(poses[AFTER], where)
            poses[AFTER][:, where] = self._solver.poses(self.rows[where])
        return self._has_awake_solids

    def write_transforms(self, fraction: float) -> Ints:
        """Write where dynamic bodies are, this far through the last step. Return their slots."""
        if not len(slots := self.is_moving.nonzero()[0]):
            return slots
        where = covering(slots, density=1)
        last_shown, before, after = along_last(self.table.poses, where)
        shown = between(before, after, fraction)
        self._write_poses(slots, shown, _differ(shown[3:], last_shown[3:]))
        self.table.poses[SHOWN][:, where] = shown
        motions, rows = self._solver.motions(self.rows[where]), self._scene.rows(RigidBody)[where]
        columns = table_of(RigidBody).columns  # with no mark, which would mean the game wrote them
        columns["velocity"][rows] = motions[:3].T
        columns["spin"][rows] = motions[3:].T * (180 / np.pi)
        self.is_moving[where] = _differ(before, after)
        return slots

    def _write_poses(self, slots: Ints, poses: Floats, has_turned: Mask) -> None:
        table, rows = table_of(Transform), self._scene.rows(Transform)[slots]
        parents, children = table.columns["parent"][rows], []
        if np.count_nonzero(parents):
            is_root = parents == 0
            entities = self._scene.entities[slots[~is_root]].tolist()
            children = list(zip(entities, map(to_pose, poses.T[~is_root]), strict=True))
            rows, poses, has_turned = rows[is_root], poses[:, is_root], has_turned[is_root]
        table.write("position", rows, poses[:3].T)
        # A move with no turn costs less in every system that follows.
        if len(turned := has_turned.nonzero()[0]):
            turns = poses[3:].take(turned, axis=1)
            table.write("rotation", rows[turned], (turns / np.sqrt(np.add.reduce(turns * turns))).T)
        if children:
            set_world_poses(children)


def _differ(one: Floats, other: Floats) -> Mask:
    """Return which columns differ."""
    differs: Mask = np.logical_or.reduce(one != other)
    return differs
