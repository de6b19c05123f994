"""Keeps the bodies' poses in arrays, so that all that move are read and shown at once."""

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats, grown
from engine.physics.shapes import Pose

SHOWN, BEFORE, AFTER = range(3)


class PoseTable:
    """Has three poses for each slot. Each is a column of x, y, z, and the rotation's w, x, y, z."""

    def __init__(self) -> None:
        self.poses: Floats = np.zeros((3, 7, 0))

    def grow(self, length: int) -> None:
        self.poses = grown(self.poses.T, length).T.copy()


class HasPoses:
    """Is the base of a class with `TablePose` attributes."""

    table: PoseTable
    slot: int


class TablePose:
    """An attribute that reads and writes one of its owner's poses in a `PoseTable`."""

    def __init__(self, which: int) -> None:
        self._which = which

    def __get__(self, owner: HasPoses, kind: type | None = None) -> Pose:
        return to_pose(owner.table.poses[self._which, :, owner.slot])

    def __set__(self, owner: HasPoses, pose: Pose) -> None:
        owner.table.poses[self._which, :, owner.slot] = *pose.position, *pose.rotation


def to_pose(column: Floats) -> Pose:
    x, y, z, w, i, j, k = column.tolist()
    return Pose(glm.dvec3(x, y, z), glm.dquat(w, i, j, k))


def between(before: Floats, after: Floats, fraction: float) -> Floats:
    """Return the poses this fraction of the way from one column to the other, as `Pose.towards`."""
    if fraction == 1:
        return after
    poses = before + (after - before) * fraction
    start, end = before[3:], after[3:]
    cosine = np.add.reduce(start * end)
    if len(turning := (cosine < 1 - 1e-6).nonzero()[0]):
        start, end, cosine = start.take(turning, axis=1), end.take(turning, axis=1), cosine[turning]
        angle = np.arccos(np.minimum(np.abs(cosine), 1 - 1e-12))
        end *= np.copysign(np.sin(fraction * angle), cosine)
        poses[3:, turning] = (start * np.sin((1 - fraction) * angle) + end) / np.sin(angle)
    return poses
