"""Vectorised maths on matrices, planes and boxes.

A matrix is affine, 3x4, indexed [row, column]. A basis is 3x3, its columns right, up and back.
A plane is (a, b, c, d), with the inside where ax + by + cz + d >= 0.
Boxes are axis-aligned. Each is a column of a (6, n) array: the minimum corner, then the maximum.
"""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from engine.maths.arrays import ROWS_AT_ONCE, Floats, Mask, unit

Box = tuple[float, ...]  # one box as six numbers, which are quicker than an array

FAR_AWAY = 1e15  # stands for "no limit": unlike inf, it can be multiplied by zero
EMPTY_BOX = np.repeat([[1e30], [-1e30]], 3, axis=0).astype(np.float32)  # intersects nothing
_EMPTY_LOW = EMPTY_BOX.item(0)
_FEW_MATRICES = 6
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_CYCLED = np.array([0, 1, 2, 3, 1, 2])  # w, x, y, z, x, y: a slice pairs each axis with the next
_BEHIND, _AHEAD = 4 * _NEXT + _LAST, 4 * _LAST + _NEXT  # each axis's elements off the diagonal


def compose(position: Floats, rotation: Floats, scale: Floats) -> Floats:
    """Return the (n, 3, 4) matrices translate * rotate * scale. Rotations are (w, x, y, z)."""
    if 0 < len(position) <= _FEW_MATRICES:  # numpy's calls would cost the most
        return np.array(
            list(map(compose_one, position.tolist(), rotation.tolist(), scale.tolist()))
        )
    parts = rotation.T.take(_CYCLED, axis=0)
    squares, shared, turn = np.square(parts[2:]), parts[2:5] * parts[3:], parts[1:4] * parts[0]
    elements = np.empty((12, len(position)))
    np.subtract(0.5 - squares[:3], squares[1:], out=elements[::5])
    elements[_BEHIND], elements[_AHEAD] = shared - turn, shared + turn
    matrices = elements.reshape(3, 4, len(position))
    matrices[:, :3] *= np.multiply(scale.T, 2, order="C")
    matrices[:, 3] = position.T
    return matrices.transpose(2, 0, 1)


def compose_one(
    position: list[float], rotation: list[float], scale: list[float]
) -> tuple[tuple[float, ...], ...]:
    """Return the rows of one of `compose`'s matrices."""
    w, x, y, z = rotation
    across, up, back = 2 * scale[0], 2 * scale[1], 2 * scale[2]
    return (
        ((0.5 - y * y - z * z) * across, (x * y - w * z) * up, (z * x + w * y) * back, position[0]),
        ((x * y + w * z) * across, (0.5 - z * z - x * x) * up, (y * z - w * x) * back, position[1]),
        ((z * x - w * y) * across, (y * z + w * x) * up, (0.5 - x * x - y * y) * back, position[2]),
    )


def multiply(outer: Floats, inner: Floats) -> Floats:
    """Return the products `outer * inner`: the matrices that apply `inner`, then `outer`."""
    product = outer[..., :3] @ inner
    product[..., 3] += outer[..., 3]
    return product


def multiply_columns(outer: Floats, inner: Floats) -> Floats:
    """Return `outer * inner` for (3, 4, n) arrays, which is far quicker for many matrices."""
    product = np.einsum("ijn,jkn->ikn", outer[:, :3], inner)
    product[:, 3] += outer[:, 3]
    return np.asarray(product)


def determinants(linear: Floats) -> Floats:
    """Return the determinant of each of some matrices, given as a (3, 3, n) array."""
    (a, b, c), (d, e, f), (g, h, i) = linear
    return np.asarray(a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g))


def transform_boxes(matrices: Floats, boxes: Floats) -> Floats:
    """Return the axis-aligned bounds of each box after its matrix. `matrices` is (3, 4, n)."""
    is_empty, linear = boxes[0] > boxes[3], matrices[:, :3]
    low, high = np.where(is_empty, 0, boxes).reshape(2, 3, -1) / 2
    centre = np.einsum("ijn,jn->in", linear, low + high) + matrices[:, 3]
    half_size = np.einsum("ijn,jn->in", np.abs(linear), high - low)
    return np.where(is_empty, EMPTY_BOX, np.vstack([centre - half_size, centre + half_size]))


def transform_points(matrices: Floats, points: Floats) -> Floats:
    """Return each point transformed by its own matrix, or all of them by a single matrix."""
    return np.asarray(np.einsum("...ij,...j->...i", matrices[..., :3], points) + matrices[..., 3])


def basis_facing(back: Floats, up: ArrayLike = (0, 1, 0)) -> Floats:
    """Return the basis whose +Z is along `back` and whose +Y is as near to `up` as it can be."""
    back = unit(back, (0, 0, 1))
    up = unit(np.asarray(up, np.float64), (0, 1, 0))
    right = cross(up, back)
    # Looking along `up` leaves the roll undefined, so take it from another world axis.
    fallback_axis = np.where(np.abs(back[..., :1]) < 0.9, (1.0, 0, 0), (0, 0, 1.0))
    fallback_axis -= back * (fallback_axis * back).sum(axis=-1, keepdims=True)
    is_parallel = np.linalg.norm(right, axis=-1, keepdims=True) < 1e-6
    right = unit(np.where(is_parallel, fallback_axis, right), (1, 0, 0))
    return np.stack([right, cross(back, right), back], axis=-1)


def cross(a: Floats, b: Floats) -> Floats:
    """Return the cross products. For a few vectors this is quicker than `np.cross`."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def transform_planes(planes: Floats, position: Floats, basis: Floats) -> Floats:
    """Return planes, (..., k, 4), transformed from view space to world space."""
    normals = planes[..., :3] @ np.swapaxes(basis, -1, -2)
    offsets = planes[..., 3] - (normals * position[..., None, :]).sum(axis=-1)
    return np.concatenate([normals, offsets[..., None]], axis=-1)


def boxes_in_planes(planes: Floats, boxes: Floats, *, share_normals: bool = False) -> Mask:
    """Return a mask of the boxes that are not wholly outside any plane.

    Planes of shape (..., k, 4) give a mask of shape (..., n). It is quicker if several sets of
    planes `share_normals`, and differ only in their offsets.
    """
    if not planes.shape[-2]:
        return np.ones((*planes.shape[:-2], boxes.shape[1]), bool)
    weights = furthest_corner((planes[0] if share_normals else planes)[..., :3])
    return boxes_reaching(weights.astype(boxes.dtype), -planes[..., 3:].astype(boxes.dtype), boxes)


def boxes_reaching(weights: Floats, limits: Floats, boxes: Floats) -> Mask:
    """Return what `boxes_in_planes` does, given each plane's `furthest_corner` and its -d."""
    touches = np.empty((*limits.shape[:-2], boxes.shape[1]), bool)
    for start in range(0, boxes.shape[1], ROWS_AT_ONCE):
        part = np.s_[..., start : start + ROWS_AT_ONCE]
        np.logical_and.reduce(weights @ boxes[part] >= limits, axis=-2, out=touches[part])
    return touches


def boxes_overlapping(box: Floats, boxes: Floats) -> Mask:
    """Return a mask of the boxes that overlap `box`, which is six numbers.

    This is far quicker than testing planes.
    """
    limits = box.astype(boxes.dtype)
    meets = np.ones(boxes.shape[1], bool)
    for axis in range(3):
        meets &= boxes[axis] <= limits[3 + axis]
        meets &= boxes[3 + axis] >= limits[axis]
    return meets


def boxes_on_segment(boxes: Floats, start: Floats, delta: Floats) -> Mask:
    """Return a mask of the boxes that the segment from `start` to `start + delta` intersects."""
    delta = np.where(np.abs(delta) < 1e-30, 1e-30, delta)
    slack = np.array([-1e-9, 1e-9])[:, None, None]  # so that a flat box can be hit
    slab_times = (boxes.reshape(2, 3, -1) + slack - start[:, None]) / delta[:, None]
    enters, leaves = slab_times.min(axis=0).max(axis=0), slab_times.max(axis=0).min(axis=0)
    return np.asarray(enters.clip(min=0) <= leaves.clip(max=1))


def planes_cutting(planes: Floats, box: Floats) -> Floats:
    """Return the planes that have some part of one (6, 1) box outside them."""
    return np.asarray(planes[furthest_corner(-planes[:, :3]) @ box[:, 0] > planes[:, 3]])


def furthest_corner(directions: Floats) -> Floats:
    """Return weights whose dot product with a box is its furthest extent along each direction."""
    return np.concatenate([np.minimum(directions, 0), np.maximum(directions, 0)], axis=-1)


def enclosing_box(boxes: Floats, chosen: Mask | bool = True) -> Floats:
    """Return the (6, 1) box that encloses all the `chosen` boxes."""
    low = np.minimum.reduce(boxes[:3], axis=1, where=chosen, initial=_EMPTY_LOW)
    high = np.maximum.reduce(boxes[3:], axis=1, where=chosen, initial=-_EMPTY_LOW)
    return np.concatenate([low, high], dtype=np.float64)[:, None]


def corners(box: Floats) -> Floats:
    """Return the corners of one (6, 1) box as the columns of a (4, 8) array, with a w of 1."""
    points = itertools.product(*box.reshape(2, 3).T.tolist(), [1.0])
    return np.array(list(points)).T


def span_along(direction: Floats, boxes: Floats) -> tuple[float, float]:
    """Return the minimum and the maximum of `direction . p` over all points p of the boxes."""
    extents = furthest_corner(np.array([-direction, direction], boxes.dtype)) @ boxes
    behind, ahead = extents.max(axis=1).tolist() if boxes.size else (0, 0)
    return -behind, ahead


def min_distance(point: Floats, boxes: Floats) -> float:
    """Return a lower bound on the distance from a point to the nearest box."""
    return float(box_distances(point, boxes).min(initial=FAR_AWAY))


def box_distances(point: Floats, boxes: Floats) -> Floats:
    """Return how far a point is from each box, along the axis on which that is furthest."""
    if boxes.shape[1] <= ROWS_AT_ONCE:  # fewer calls, with larger temporary arrays
        place = point.astype(boxes.dtype)[:, None]
        return np.asarray(np.maximum(boxes[:3] - place, place - boxes[3:]).max(axis=0, initial=0))
    gaps = np.zeros(boxes.shape[1], boxes.dtype)
    for axis, coordinate in enumerate(point.tolist()):
        np.maximum(gaps, boxes[axis] - coordinate, out=gaps)
        np.maximum(gaps, coordinate - boxes[3 + axis], out=gaps)
    return gaps
