"""Matrices, frusta and boxes, many at a time.

A matrix is affine, 3x4, indexed [row, column]. A basis is 3x3, its columns right, up and back.
A plane is (a, b, c, d), with the inside where ax + by + cz + d >= 0.
Boxes are axis-aligned, one a column of a (6, n) array: the low corner, then the high one.
"""

import numpy as np
from numpy.typing import ArrayLike

from engine.maths.arrays import ROWS_AT_ONCE, Floats, Mask, unit

FAR_AWAY = 1e15  # stands for "no limit": unlike inf, it can be multiplied by zero
EMPTY_BOX = np.repeat([[1e30], [-1e30]], 3, axis=0).astype(np.float32)  # it touches nothing
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def compose(position: Floats, rotation: Floats, scale: Floats) -> Floats:
    """translate * rotate * scale for each row."""
    w, *axis = np.ascontiguousarray(rotation.T)
    squares = [part * part for part in axis]
    matrices = np.empty((3, 4, len(w)))
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        shared, turn = axis[j] * axis[k], w * axis[i]
        np.subtract(0.5 - squares[j], squares[k], out=matrices[i, i])
        np.subtract(shared, turn, out=matrices[j, k])
        np.add(shared, turn, out=matrices[k, j])
    matrices[:, :3] *= np.multiply(scale.T, 2, order="C")
    matrices[:, 3] = position.T
    return matrices.transpose(2, 0, 1)


def chain(outer: Floats, inner: Floats) -> Floats:
    """The matrices that apply `inner`, then `outer`."""
    product = outer[..., :3] @ inner
    product[..., 3] += outer[..., 3]
    return product


def chain_columns(outer: Floats, inner: Floats) -> Floats:
    """As `chain`, for arrays that are (3, 4, n). For many matrices, that is far quicker."""
    product = np.einsum("ijn,jkn->ikn", outer[:, :3], inner)
    product[:, 3] += outer[:, 3]
    return np.asarray(product)


def moved_boxes(matrices: Floats, boxes: Floats) -> Floats:
    """The box round each box, once its matrix has moved it. `matrices` is (3, 4, n)."""
    is_empty, linear = boxes[0] > boxes[3], matrices[:, :3]
    low, high = np.where(is_empty, 0, boxes).reshape(2, 3, -1) / 2
    centre = np.einsum("ijn,jn->in", linear, low + high) + matrices[:, 3]
    half_size = np.einsum("ijn,jn->in", np.abs(linear), high - low)
    return np.where(is_empty, EMPTY_BOX, np.vstack([centre - half_size, centre + half_size]))


def applied(matrices: Floats, points: Floats) -> Floats:
    """Each point, moved by its matrix or by the only one."""
    return np.asarray(np.einsum("...ij,...j->...i", matrices[..., :3], points) + matrices[..., 3])


def basis_facing(back: Floats, up: ArrayLike = (0, 1, 0)) -> Floats:
    """The basis whose +Z is along `back` and whose +Y is as near to `up` as it can be."""
    back = unit(back, (0, 0, 1))
    up = unit(np.asarray(up, np.float64), (0, 1, 0))
    right = cross(up, back)
    # Looking along `up` leaves the roll open: take it from a world axis that is not in line.
    spare = np.where(np.abs(back[..., :1]) < 0.9, (1.0, 0, 0), (0, 0, 1.0))
    spare -= back * (spare * back).sum(axis=-1, keepdims=True)
    in_line = np.linalg.norm(right, axis=-1, keepdims=True) < 1e-6
    right = unit(np.where(in_line, spare, right), (1, 0, 0))
    return np.stack([right, cross(back, right), back], axis=-1)


def cross(a: Floats, b: Floats) -> Floats:
    """For a few vectors, np.cross spends most of its time on its arguments."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def place_planes(planes: Floats, position: Floats, basis: Floats) -> Floats:
    """Planes, (..., k, 4), moved from a viewer's own space to where the viewer stands."""
    normals = planes[..., :3] @ np.swapaxes(basis, -1, -2)
    offsets = planes[..., 3] - (normals * position[..., None, :]).sum(axis=-1)
    return np.concatenate([normals, offsets[..., None]], axis=-1)


def touching(planes: Floats, boxes: Floats) -> Mask:
    """Which boxes are not wholly outside any one of the planes: (..., k, 4) gives (..., n)."""
    weights = _furthest_corner(planes[..., :3]).astype(boxes.dtype)
    limits = -planes[..., 3:].astype(boxes.dtype)
    touches = np.empty((*planes.shape[:-2], boxes.shape[1]), bool)
    for start in range(0, boxes.shape[1], ROWS_AT_ONCE):
        part = np.s_[..., start : start + ROWS_AT_ONCE]
        np.logical_and.reduce(weights @ boxes[part] >= limits, axis=-2, out=touches[part])
    return touches


def overlapping(box: Floats, boxes: Floats) -> Mask:
    """Which boxes meet this one, given as six numbers. Far quicker than testing planes."""
    limits = box.astype(boxes.dtype)
    meets = np.ones(boxes.shape[1], bool)
    for axis in range(3):
        meets &= boxes[axis] <= limits[3 + axis]
        meets &= boxes[3 + axis] >= limits[axis]
    return meets


def crossed(boxes: Floats, start: Floats, way: Floats) -> Mask:
    """Which boxes the line from `start` to `start + way` passes through."""
    way = np.where(np.abs(way) < 1e-30, 1e-30, way)
    slack = np.array([-1e-9, 1e-9])[:, None, None]  # a flat box has no inside
    walls = (boxes.reshape(2, 3, -1) + slack - start[:, None]) / way[:, None]
    enters, leaves = walls.min(axis=0).max(axis=0), walls.max(axis=0).min(axis=0)
    return np.asarray(enters.clip(min=0) <= leaves.clip(max=1))


def cutting(planes: Floats, box: Floats) -> Floats:
    """Those of the planes that have some of this one box outside them."""
    return np.asarray(planes[_furthest_corner(-planes[:, :3]) @ box[:, 0] > planes[:, 3]])


def _furthest_corner(directions: Floats) -> Floats:
    """Weights that give, times a box, how far it reaches along each direction."""
    return np.concatenate([np.minimum(directions, 0), np.maximum(directions, 0)], axis=-1)


def enclosing(boxes: Floats, chosen: Mask | bool = True) -> Floats:
    """The one box, (6, 1), that holds all that are chosen."""
    low = boxes[:3].min(axis=1, where=chosen, initial=EMPTY_BOX[0, 0])
    high = boxes[3:].max(axis=1, where=chosen, initial=EMPTY_BOX[3, 0])
    return np.concatenate([low, high], dtype=np.float64)[:, None]


def span_along(direction: Floats, boxes: Floats) -> tuple[float, float]:
    """The least and the greatest of direction . p over all the points p of the boxes."""
    weights = _furthest_corner(np.array([-direction, direction], boxes.dtype))
    backwards, forwards = (weights @ boxes).max(axis=1).tolist()
    return -backwards, forwards


def clearance(point: Floats, boxes: Floats) -> float:
    """No box is nearer to the point than this."""
    gaps = np.zeros(boxes.shape[1], boxes.dtype)
    for axis, place in enumerate(point.tolist()):
        np.maximum(gaps, boxes[axis] - place, out=gaps)
        np.maximum(gaps, place - boxes[3 + axis], out=gaps)
    return float(gaps.min(initial=FAR_AWAY))


def view_matrix(position: Floats, basis: Floats) -> Floats:
    """view_from_world, 4x4, for a viewer who looks along the basis's -Z."""
    matrix = np.eye(4)
    matrix[:3, :3] = basis.T
    matrix[:3, 3] = -basis.T @ position
    return matrix
