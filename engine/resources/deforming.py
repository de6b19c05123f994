"""Meshes that bend with a skeleton, or morph between shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh

MOST_JOINTS = 8  # on one vertex


class DeformingMesh(Mesh):
    """A loader sets these before anything uses the mesh."""

    joints: Ints | None = None  # (n, 4 or 8), counting into a Skin's
    joint_weights: Floats | None = None  # each row sums to 1
    # What each target adds, (n, targets, 1 to 3, 3): to the position, the normal and the tangent.
    targets: Floats | None = None

    @cached_property
    def target_reach(self) -> Floats:
        """The furthest that each target moves any vertex."""
        if self.targets is None:
            return np.zeros(0)
        return np.asarray(np.linalg.norm(self.targets[:, :, 0], axis=2).max(axis=0))

    def posed(self, weights: Sequence[float], palette: Floats | None) -> Floats:
        """The positions that shaders/instance.glsl gives. `palette` has a matrix a joint."""
        positions = self.positions.astype(np.float64)
        if self.targets is not None:
            positions += np.einsum("ntk,t->nk", self.targets[:, :, 0], weights)
        if palette is None or self.joints is None or self.joint_weights is None:
            return positions
        posed = np.zeros_like(positions)
        for joints, shares in zip(self.joints.T, self.joint_weights.T, strict=True):
            posed += shares[:, None] * geometry.applied(palette[joints], positions)
        return posed


@dataclass(frozen=True, eq=False)
class Skin:
    joints: Ints  # among a model's parts
    joint_from_mesh: Floats
    boxes: Floats  # round the vertices that each joint moves, in the meshes' space


def joint_boxes(meshes: Sequence[DeformingMesh], count: int) -> Floats:
    """However the joints move, every vertex stays within the bounds of these boxes."""
    boxes = np.repeat(geometry.EMPTY_BOX, count, axis=1)
    for mesh in meshes:
        assert mesh.joints is not None
        assert mesh.joint_weights is not None
        vertices, places = np.nonzero(mesh.joint_weights)
        joints = mesh.joints[vertices, places]
        for axis, values in enumerate(mesh.positions.T.take(vertices, axis=1)):
            np.minimum.at(boxes[axis], joints, values)
            np.maximum.at(boxes[3 + axis], joints, values)
    return boxes
