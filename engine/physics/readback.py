"""Copies the poses and velocities of the bodies that move from the solver to their components."""

from collections.abc import Collection, Mapping

import numpy as np

from engine.components import RigidBody, Transform
from engine.components.record import table_of
from engine.maths.arrays import Floats, Ints, Mask, grown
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
            poses = self.table.poses
            poses[BEFORE, moving] = poses[AFTER].take(moving, axis=0)
            poses[AFTER, moving] = self._solver.poses(self.rows[moving])
        return self._has_awake_solids

    def write_transforms(self, fraction: float) -> Ints:
        """Write where dynamic bodies are, this far through the last step. Return their slots."""
        if not len(slots := self.is_moving.nonzero()[0]):
            return slots
        poses = self.table.poses
        before, after = poses[BEFORE].take(slots, axis=0), poses[AFTER].take(slots, axis=0)
        poses[SHOWN, slots] = shown = between(before, after, fraction)
        self._write_poses(slots, shown)
        motions, rows = self._solver.motions(self.rows[slots]), self._scene.rows(RigidBody)[slots]
        columns = table_of(RigidBody).columns  # with no mark, which would mean the game wrote them
        columns["velocity"][rows] = motions[:, :3]
        columns["spin"][rows] = motions[:, 3:] * (180 / np.pi)
        self.is_moving[slots] = _differ(before, after)
        return slots

    def _write_poses(self, slots: Ints, poses: Floats) -> None:
        table, rows = table_of(Transform), self._scene.rows(Transform)[slots]
        has_parent = table.columns["parent"][rows] != 0
        children = []
        if np.count_nonzero(has_parent):
            entities = self._scene.entities[slots[has_parent]].tolist()
            children = list(zip(entities, map(to_pose, poses[has_parent]), strict=True))
            rows, poses = rows[~has_parent], poses[~has_parent]
        table.write("position", rows, poses[:, :3])
        turns, column = poses[:, 3:].T.copy(), table.columns["rotation"]
        turns = (turns / np.sqrt(np.add.reduce(turns * turns))).T.astype(column.dtype, copy=False)
        # A move with no turn costs less in every system that follows.
        if len(turned := _differ(turns, column.take(rows, axis=0)).nonzero()[0]):
            table.write("rotation", rows[turned], turns[turned])
        set_world_poses(children)


def _differ(one: Floats, other: Floats) -> Mask:
    """Return which rows differ."""
    differences: Mask = np.ascontiguousarray((one != other).T)  # `any` is slow along short rows
    return np.asarray(np.logical_or.reduce(differences))
