"""Finds the flat see-through meshes that lie on one another."""

from weakref import WeakKeyDictionary

import numpy as np

from engine.extract.batch_keys import BatchKey
from engine.extract.frame import InstanceRecords
from engine.maths.arrays import Floats, Ints, unit
from engine.maths.geometry import transform_points
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import Mesh, face_normals
from engine.resources.mesh_layers import layers_of

_GAP = 1e-3  # of a mesh's size: a wider one lets depth peeling tell two meshes apart
_MOST_PAIRS = 1 << 16  # that are tested in one frame

_triangles: WeakKeyDictionary[Mesh, Floats] = WeakKeyDictionary()


def coplanar_pairs(
    instances: InstanceRecords, slots: Ints, keys: list[BatchKey], kinds: Ints
) -> tuple[Ints, Ints]:
    """Return the lower and the higher index of each pair of slots that touch in one plane.

    `kinds` has the index of each slot's key. A crowd with too many pairs to test has none.
    """
    is_flat = np.array(list(map(_is_flat, keys)))
    flat = np.flatnonzero(is_flat[kinds])
    if np.count_nonzero(is_flat) < 2:
        return flat[:0], flat[:0]
    low, high = instances.boxes.take(slots[flat], axis=1).reshape(2, 3, -1)
    gaps = _GAP * (high - low).max(axis=0)
    first, second = _touching(low - gaps, high + gaps)
    if len(first):
        own = [
            _triangle_of(it.mesh) if it_is else np.eye(3)
            for it, it_is in zip(keys, is_flat, strict=True)
        ]
        matrices = instances.transforms["rows"].take(slots[flat], axis=0)
        corners = transform_points(matrices[:, None], np.array(own)[kinds[flat]])
        a, b, c = corners.transpose(1, 0, 2)
        normals = unit(np.cross(b - a, c - a), (0, 0, 0))
        heights = np.einsum("nci,ni->nc", corners[second] - a[first, None], normals[first])
        is_in_plane = np.abs(heights).max(axis=1) <= gaps[first]
        first, second = first[is_in_plane], second[is_in_plane]
    return flat[first], flat[second]


def _is_flat(key: BatchKey) -> bool:
    if isinstance(key.mesh, MergedMesh) or "BILLBOARD" in key.features:
        return False
    return layers_of(key.mesh).all_faces == 1


def _triangle_of(mesh: Mesh) -> Floats:
    """Return the corners of a mesh's largest triangle."""
    if mesh not in _triangles:
        areas = np.linalg.norm(face_normals(mesh.positions, mesh.indices), axis=1)
        _triangles[mesh] = mesh.positions[mesh.indices[areas.argmax()]].astype(np.float64)
    return _triangles[mesh]


def _touching(low: Floats, high: Floats) -> tuple[Ints, Ints]:
    """Return the lower and the higher index of the boxes that touch, by sweep and prune."""
    axis = np.ptp(low, axis=1).argmax()
    order = low[axis].argsort()
    counts = low[axis, order].searchsorted(high[axis, order], "right") - np.arange(len(order)) - 1
    if not 0 < (total := counts.sum()) <= _MOST_PAIRS:
        return order[:0], order[:0]
    places = np.arange(len(order)).repeat(counts)
    steps = np.arange(total) - (counts.cumsum() - counts)[places] + 1
    one, other = order[places], order[places + steps]
    for starts, ends in zip(low, high, strict=True):
        meets = (starts[one] <= ends[other]) & (starts[other] <= ends[one])
        one, other = one[meets], other[meets]
    return np.minimum(one, other), np.maximum(one, other)
