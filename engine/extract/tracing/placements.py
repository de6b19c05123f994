"""Works out where the traced instances are: their boxes, and the matrices into their meshes."""

import numpy as np

from engine.extract.tracing.layout import MOST_INSTANCES
from engine.maths.arrays import Floats, Ints, Records

_FLATTEST = 1e-4  # the thickness that a mesh which is scaled flat is given, as a share of its width


class Placements:
    """Holds arrays with a row for each instance, in 64 bits and in the world."""

    def __init__(self) -> None:
        self.matrices: Floats = np.zeros((MOST_INSTANCES, 3, 4))  # as the scene last gave them
        self.mesh_boxes: Floats = np.zeros((MOST_INSTANCES, 2, 3))  # centres and half-sizes
        self.boxes: Floats = np.zeros((6, MOST_INSTANCES))
        self.stretches: Floats = np.ones((MOST_INSTANCES, 3))  # of an area, by the axis it faces
        self._inverses: Floats = np.zeros((MOST_INSTANCES, 3, 3))
        self._offsets: Floats = np.zeros((MOST_INSTANCES, 3))  # from its position to its centre
        self._extents: Floats = np.zeros((MOST_INSTANCES, 3))

    def reshape(self, rows: Ints, records: Records) -> None:
        """Work out all that follows from these instances' rotations, scales and meshes."""
        linear, (centres, halves) = self.matrices[rows, :, :3], self.mesh_boxes[rows].swapaxes(0, 1)
        self._offsets[rows] = np.einsum("nij,nj->ni", linear, centres)
        linear *= halves[:, None]
        cofactors, determinants, stretches = _cofactors(linear)
        if (is_flat := np.abs(determinants) <= 1e-7 * stretches.max(axis=1) ** 1.5).any():
            linear[is_flat] = _thickened(linear[is_flat], determinants[is_flat])
            cofactors, determinants, stretches = _cofactors(linear)
        records["rows"][rows, :, :3] = self._inverses[rows] = (
            cofactors / determinants[:, None, None]
        )
        self._extents[rows], self.stretches[rows] = np.abs(linear).sum(axis=2), stretches

    def place(self, rows: Ints, records: Records, origin: Floats) -> None:
        """Write these instances' positions, relative to `origin`, and work out their boxes."""
        centres, extents = self.matrices[rows, :, 3] + self._offsets[rows], self._extents[rows]
        records["rows"][rows, :, 3] = np.einsum(
            "nij,nj->ni", self._inverses[rows], origin - centres
        )
        extents += 1e-6 * np.abs(origin - centres)  # more than the shader's rounding
        self.boxes[:3, rows], self.boxes[3:, rows] = (centres - extents).T, (centres + extents).T


def _cofactors(linear: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the adjugates of (n, 3, 3) matrices, the determinants, and the rows' lengths."""
    columns = linear.transpose(0, 2, 1)
    first, second = columns[:, (1, 2, 0)], columns[:, (2, 0, 1)]
    rows = first[..., (1, 2, 0)] * second[..., (2, 0, 1)]
    rows -= first[..., (2, 0, 1)] * second[..., (1, 2, 0)]
    determinants = np.einsum("ni,ni->n", rows[:, 0], columns[:, 0])
    return rows, determinants, np.sqrt(np.einsum("nij,nij->ni", rows, rows))


def _thickened(linear: Floats, determinants: Floats) -> Floats:
    """Return matrices that can be inverted, for these that flatten a mesh."""
    left, scales, right = np.linalg.svd(linear)
    scales[:, 1] = np.maximum(scales[:, 1], 1e-9 * scales[:, 0] + 1e-12)
    scales[:, 0], scales[:, 2] = scales[:, :2].max(axis=1), _FLATTEST * scales[:, 1]
    # The decomposition may have mirrored the lost axis, which would turn a plane over.
    scales[:, 2] *= np.where((np.linalg.det(left @ right) < 0) == (determinants < 0), 1, -1)
    return np.asarray(left * scales[:, None] @ right)
