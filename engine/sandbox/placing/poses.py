"""Moves, turns and scales many entities at once, in the world's space."""

import math

import numpy as np

from engine.components import Transform
from engine.core.limits import LARGEST
from engine.maths import geometry
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, unit
from engine.sandbox.editor_state import EditorState
from engine.sandbox.reparenting import quaternion_products
from engine.sandbox.selection import find_slots


class Poses:
    """The poses that some entities have when it is made. Each method sets theirs from those.

    Each entity must have a Transform, and be under none of the others.
    """

    def __init__(self, state: EditorState, entities: Ints) -> None:
        self._edits, self._entities, scene = state.edits, entities, state.scene
        slots = find_slots(scene, entities)
        scene.propagate_transforms()
        self._local, self._matrices = scene.values(Transform, slots), scene.matrices[slots]
        parents = scene.parent_slots()[slots]
        self._children = np.flatnonzero(parents >= 0)
        distinct, which = np.unique(parents[self._children], return_inverse=True)
        outward = scene.matrices[distinct, :, :3]
        determinants = np.linalg.det(outward)
        outward[determinants == 0] = np.eye(3)
        self._inward, self._is_mirrored = np.linalg.inv(outward)[which], determinants[which] < 0

    def move(self, shift: Floats) -> None:
        """Move them all by one vector, or each by its own."""
        self._write("position", self.positions_after(shift))

    def positions_after(self, shift: Floats) -> Floats:
        """Return the local positions that `move` would write."""
        return np.asarray(self._local["position"] + self._in_parents(shift))

    def turn(self, pivot: Floats, axis: Floats, angle: float) -> None:
        """Turn them about a line through `pivot`, by an angle in radians."""
        cosine, sine = math.cos(angle / 2), math.sin(angle / 2)
        spin = np.array([[cosine, *(sine * axis)]])
        matrix = geometry.compose(np.zeros((1, 3)), spin, np.ones((1, 3)))[0, :, :3]
        self._move_about(pivot, matrix)
        rotations, children = self._local["rotation"], self._children
        turned = _times(rotations, quaternion_products(spin, np.eye(4)))
        if len(children):
            axes = (
                unit(self._inward @ axis, (0, 1, 0)) * np.where(self._is_mirrored, -1, 1)[:, None]
            )
            spins = np.insert(sine * axes, 0, cosine, axis=1)
            turned[children] = quaternion_products(spins, rotations[children])
        self._write("rotation", turned)

    def scale(self, pivot: Floats, axes: Floats, factors: Floats) -> None:
        """Stretch them from `pivot` along the rows of `axes`. A Transform holds no shear."""
        stretch = axes.T @ np.diag(factors) @ axes
        self._move_about(pivot, stretch)
        if len(self._entities) > 1 and len(set(factors.tolist())) > 1:
            own = self._matrices[:, :, :3].transpose(0, 2, 1).reshape(-1, 3)
            before, after = (np.einsum("ni,ni->n", it, it) for it in (own, _times(own, stretch)))
            ratios = np.divide(after, before, out=np.ones_like(after), where=before > 0)
            factors = np.sqrt(ratios).round(12).reshape(-1, 3)
        self._write("scale", self._local["scale"] * factors)

    def _move_about(self, pivot: Floats, matrix: Floats) -> None:
        offsets = self._matrices[:, :, 3] - pivot
        if offsets.any():
            self.move(_times(offsets, (matrix - np.eye(3)).T))

    def _in_parents(self, vectors: Floats) -> Floats:
        if not len(children := self._children):
            return vectors
        local = np.array(np.broadcast_to(vectors, (len(self._entities), 3)))
        local[children] = np.einsum("nij,nj->ni", self._inward, local[children])
        return local

    def _write(self, name: str, values: Floats) -> None:
        if not np.abs(values).max(initial=0) <= LARGEST:
            raise ValueError(f"Transform.{name} must be finite")
        self._edits.write(self._entities, Transform, name, values)


def _times(rows: Floats, matrix: Floats) -> Floats:
    """Return `rows @ matrix`, in batches that are too small for BLAS to start its threads."""
    starts = range(0, len(rows), ROWS_AT_ONCE)
    return np.concatenate([rows[start : start + ROWS_AT_ONCE] @ matrix for start in starts])
