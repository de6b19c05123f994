"""Triangle meshes made from arrays."""

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints, unit
from engine.resources.resource import Resource

_LARGEST = float(np.finfo(np.float32).max)


class Mesh(Resource):
    """Triangles, counter-clockwise seen from outside. To change a mesh, assign a new one.

    `positions` is (n, 3). `indices` is (m, 3) or flat; without it, every three positions are a
    triangle. Without `normals`, shading is smooth across shared vertices and flat elsewhere.
    `uvs` is (n, 2), with (0, 0) at a picture's top left.
    """

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
    ) -> None:
        super().__init__()
        self.positions = _attribute("positions", positions, 3)
        count = len(self.positions)
        self.indices = _triangles(np.arange(count) if indices is None else indices, count)
        if normals is None:
            normals = _smooth_normals(self.positions, self.indices)
        self.normals = _attribute("normals", normals, 3, count)
        if not self.normals.any(axis=1).all():
            raise ValueError("Mesh normals must not be zero: leave them out to have them computed")
        self.uvs = _attribute("uvs", np.zeros((count, 2)) if uvs is None else uvs, 2, count)

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.indices)} triangles>"


def bounding_box(mesh: Mesh) -> Floats:
    """Centre and half-size, as six numbers."""
    low, high = mesh.positions.min(axis=0), mesh.positions.max(axis=0)
    return np.asarray(np.concatenate([low + high, high - low]) / 2)


def bulges(mesh: Mesh) -> Floats:
    """For each vertex, how far its flat triangles lie under the curve that the normals describe.

    Shadows are looked up from that curve. Facets would otherwise shade each other in steps where
    the light grazes them.
    """
    start, end = mesh.indices.ravel(), np.roll(mesh.indices, 1, axis=1).ravel()
    normals = unit(mesh.normals, (0, 1, 0))
    turn = (mesh.positions[end] - mesh.positions[start]) * (normals[end] - normals[start])
    # An arc rises an eighth of this over its chord, and a third more over a triangle's middle.
    rise = turn.sum(axis=1).reshape(-1, 3).max(axis=1) / 6
    heights = np.zeros(len(normals))
    np.maximum.at(heights, start, rise.repeat(3))
    return heights


def _attribute(name: str, values: ArrayLike, width: int, count: int | None = None) -> Floats:
    rule = f"Mesh {name} must be numbers in the shape ({count or 'n'}, {width})"
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{rule}: {error}") from None
    if array.shape[1:] != (width,) or len(array) != (count or max(len(array), 1)):
        raise ValueError(f"{rule}, not {array.shape}")
    finite = (np.abs(array) <= _LARGEST).all(axis=1)
    if not finite.all():
        row = int(finite.argmin())
        raise ValueError(f"Mesh {name} must be finite, but row {row} is {array[row].tolist()}")
    array = array.astype(np.float32)
    array.flags.writeable = False
    return array


def _triangles(indices: ArrayLike, vertex_count: int) -> Ints:
    array = np.asarray(indices)
    if not array.size or array.size % 3 or array.shape[1:] not in ((), (3,)):
        raise ValueError(f"a Mesh needs three corners a triangle, not the shape {array.shape}")
    if array.dtype.kind not in "iu":
        raise ValueError(f"Mesh indices must be whole numbers, not {array.dtype}")
    outside = array[(array < 0) | (array >= vertex_count)]
    if outside.size:
        raise ValueError(f"Mesh indices must be from 0 to {vertex_count - 1}, not {outside[0]}")
    triangles = array.astype(np.uint32).reshape(-1, 3)
    triangles.flags.writeable = False
    return triangles


def _smooth_normals(positions: Floats, triangles: Ints) -> Floats:
    a, b, c = positions[triangles.T].astype(np.float64)
    sums = np.zeros(positions.shape)
    np.add.at(sums, triangles, np.cross(b - a, c - a)[:, None])  # larger faces count for more
    return unit(sums, (0, 1, 0))
