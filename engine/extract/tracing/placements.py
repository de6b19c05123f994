"""Works out where the traced instances are: their boxes, and the matrices into their meshes."""

import numpy as np

from engine.extract.tracing.layout import MOST_INSTANCES
from engine.maths.arrays import Floats, Ints, Records

_FLATTEST = 1e-4  # the thickness that a mesh which is scaled flat is given, as a share of its width
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # by axis: the other two


class Placements:
    """Holds arrays for all the instances, in 64 bits and in the world.

    But for `mesh_boxes` and `stretches`, the instance is the last axis, which is quickest.
    """

    def __init__(self) -> None:
        self.matrices: Floats = np.zeros((3, 4, MOST_INSTANCES))  # as the scene last gave them
        self.mesh_boxes: Floats = np.zeros((MOST_INSTANCES, 2, 3))  # centres and half-sizes
        self.boxes: Floats = np.zeros((6, MOST_INSTANCES))
        self.stretches: Floats = np.ones((MOST_INSTANCES, 3))  # of an area, by the axis it faces
        self._inverses: Floats = np.zeros((3, 3, MOST_INSTANCES))
        self._offsets: Floats = np.zeros((3, MOST_INSTANCES))  # from its position to its centre
        self._extents: Floats = np.zeros((3, MOST_INSTANCES))

    def reshape(self, rows: Ints, matrices: Floats, records: Records) -> None:
        """Work out all that follows from these instances' rotations, scales and meshes."""
        centres, halves = self.mesh_boxes.take(rows, axis=0).transpose(1, 2, 0).copy()
        self._offsets[:, rows] = np.add.reduce(matrices[:, :3] * centres, axis=1)
        linear = matrices[:, :3] * halves
        cofactors, determinants, stretches = _cofactors(linear)
        largest = np.maximum.reduce(stretches)
        if len(flat := (np.abs(determinants) <= 1e-7 * largest * np.sqrt(largest)).nonzero()[0]):
            by_instance = linear.transpose(2, 0, 1)
            by_instance[flat] = _thickened(by_instance[flat], determinants[flat])
            cofactors, determinants, stretches = _cofactors(linear)
        self._inverses[..., rows] = inverses = cofactors / determinants
        records["rows"][rows, :, :3] = inverses.transpose(2, 0, 1)
        self._extents[:, rows] = np.add.reduce(np.abs(linear), axis=1)
        self.stretches[rows] = stretches.T

    def place(self, rows: Ints, matrices: Floats, records: Records, origin: Floats) -> None:
        """Write these instances' positions, relative to `origin`, and work out their boxes."""
        self.matrices[..., rows] = matrices
        centres = matrices[:, 3] + self._offsets.take(rows, axis=1)
        to_origin, inverses = origin[:, None] - centres, self._inverses.take(rows, axis=2)
        records["rows"][rows, :, 3] = np.add.reduce(inverses * to_origin, axis=1).T
        extents = self._extents.take(rows, axis=1)
        extents += 1e-6 * np.abs(to_origin)  # more than the shader's rounding
        self.boxes[:, rows] = np.concatenate((centres - extents, centres + extents))


def _cofactors(linear: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the adjugates of (3, 3, n) matrices, the determinants, and the rows' lengths."""
    columns = linear.swapaxes(0, 1)
    first, second = columns.take(_NEXT, axis=0), columns.take(_LAST, axis=0)
    rows = first.take(_NEXT, axis=1) * second.take(_LAST, axis=1)
    rows -= first.take(_LAST, axis=1) * second.take(_NEXT, axis=1)
    determinants = np.add.reduce(rows[0] * columns[0])
    return rows, determinants, np.sqrt(np.add.reduce(rows * rows, axis=1))


def _thickened(linear: Floats, determinants: Floats) -> Floats:
    """Return matrices that can be inverted, for these that flatten a mesh."""
    left, scales, right = np.linalg.svd(linear)
    scales[:, 1] = np.maximum(scales[:, 1], 1e-9 * scales[:, 0] + 1e-12)
    scales[:, 0], scales[:, 2] = scales[:, :2].max(axis=1), _FLATTEST * scales[:, 1]
    # The decomposition may have mirrored the lost axis, which would turn a plane over.
    scales[:, 2] *= np.where((np.linalg.det(left @ right) < 0) == (determinants < 0), 1, -1)
    return np.asarray(left * scales[:, None] @ right)
