"""Skinned meshes and meshes with morph targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh

MAX_JOINTS = 8  # on one vertex


class DeformingMesh(Mesh):
    """A mesh with joints or morph targets. A loader sets them before anything uses the mesh."""

    joints: Ints | None = None  # (n, 4 or 8), indices into a Skin's joints
    joint_weights: Floats | None = None  # each row sums to 1
    # The morph targets' offsets, (n, targets, 1 to 3, 3): to the position, normal and tangent.
    targets: Floats | None = None

    @cached_property
    def target_reach(self) -> Floats:
        """The furthest that each target moves any vertex."""
        if self.targets is None:
            return np.zeros(0)
        return np.asarray(np.linalg.norm(self.targets[:, :, 0], axis=2).max(axis=0))

    def posed(self, weights: Sequence[float], palette: Floats | None) -> Floats:
        """Return the morphed and skinned positions, as the vertex shader computes them.

        `weights` has a number for each morph target, and `palette` a matrix for each joint.
        """
        positions = self.positions.astype(np.float64)
        if self.targets is not None:
            positions += np.einsum("ntk,t->nk", self.targets[:, :, 0], weights)
        if palette is None or self.joints is None or self.joint_weights is None:
            return positions
        posed = np.zeros_like(positions)
        for joints, influence in zip(self.joints.T, self.joint_weights.T, strict=True):
            posed += influence[:, None] * geometry.transform_points(palette[joints], positions)
        return posed


@dataclass(frozen=True, eq=False)
class Skin:
    """The joints that deform a model's skinned meshes, as in a glTF skin."""

    joints: Ints  # indices into the model's parts
    # the inverse bind matrices
    joint_from_mesh: Floats
    boxes: Floats  # the bounds of the vertices that each joint moves, in the meshes' space


def joint_boxes(meshes: Sequence[DeformingMesh], count: int) -> Floats:
    """Return, for each joint, the bounds of the vertices that it moves, as (6, count).

    In any pose, the bounds of these boxes, each moved by its joint, hold every vertex.
    """
    boxes = np.repeat(geometry.EMPTY_BOX, count, axis=1)
    for mesh in meshes:
        assert mesh.joints is not None
        assert mesh.joint_weights is not None
        vertices, columns = np.nonzero(mesh.joint_weights)
        joints = mesh.joints[vertices, columns]
        for axis, values in enumerate(mesh.positions.T.take(vertices, axis=1)):
            np.minimum.at(boxes[axis], joints, values)
            np.maximum.at(boxes[3 + axis], joints, values)
    return boxes
