"""Matrices, frusta and boxes, many at a time.

A matrix is affine, 3x4, indexed [row, column]. A basis is 3x3, its columns right, up and back.
A plane is (a, b, c, d), with the inside where ax + by + cz + d >= 0.
Boxes are axis-aligned, one a column of a (6, n) array: the centre, then the half-size.
"""

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Mask, unit

FAR_AWAY = 1e15  # stands for "no limit": unlike inf, it can be multiplied by zero


def compose(position: Floats, rotation: Floats, scale: Floats) -> Floats:
    """translate * rotate * scale for each row."""
    w, x, y, z = np.ascontiguousarray(rotation.T)
    matrices = np.empty((3, 4, len(w)))
    matrices[0, :3] = 0.5 - y * y - z * z, x * y - w * z, x * z + w * y
    matrices[1, :3] = x * y + w * z, 0.5 - x * x - z * z, y * z - w * x
    matrices[2, :3] = x * z - w * y, y * z + w * x, 0.5 - x * x - y * y
    matrices[:, :3] *= 2 * scale.T
    matrices[:, 3] = position.T
    return matrices.transpose(2, 0, 1)


def chain(outer: Floats, inner: Floats) -> Floats:
    """The matrices that apply `inner`, then `outer`."""
    product = outer[..., :3] @ inner
    product[..., 3] += outer[..., 3]
    return product


def basis_facing(back: Floats, up: ArrayLike = (0, 1, 0)) -> Floats:
    """The basis whose +Z is along `back` and whose +Y is as near to `up` as it can be."""
    back = unit(back, (0, 0, 1))
    up = unit(np.asarray(up, np.float64), (0, 1, 0))
    right = np.cross(up, back)
    # Looking along `up` leaves the roll open: take it from a world axis that is not in line.
    spare = np.where(np.abs(back[..., :1]) < 0.9, (1.0, 0, 0), (0, 0, 1.0))
    spare -= back * (spare * back).sum(axis=-1, keepdims=True)
    in_line = np.linalg.norm(right, axis=-1, keepdims=True) < 1e-6
    right = unit(np.where(in_line, spare, right), (1, 0, 0))
    return np.stack([right, np.cross(back, right), back], axis=-1)


def orientation(matrices: Floats) -> Floats:
    """Which way a camera or a light points: its matrix without scale, shear or mirroring."""
    return basis_facing(matrices[..., 2], matrices[..., 1])


def place_planes(planes: Floats, position: Floats, basis: Floats) -> Floats:
    """Planes, (..., k, 4), moved from a viewer's own space to where the viewer stands."""
    normals = planes[..., :3] @ np.swapaxes(basis, -1, -2)
    offsets = planes[..., 3] - (normals * position[..., None, :]).sum(axis=-1)
    return np.concatenate([normals, offsets[..., None]], axis=-1)


def touching(planes: Floats, boxes: Floats) -> Mask:
    """Which boxes are not wholly outside any one of the planes: (..., k, 4) gives (..., n)."""
    normals = planes[..., :3]
    weights = np.concatenate([normals, np.abs(normals)], axis=-1).astype(boxes.dtype)
    inside: Mask = weights @ boxes >= -planes[..., 3:].astype(boxes.dtype)
    return np.asarray(inside.all(axis=-2))


def enclosing(boxes: Floats) -> Floats:
    """The one box, (6, 1), that holds them all."""
    low, high = (boxes[:3] - boxes[3:]).min(axis=1), (boxes[:3] + boxes[3:]).max(axis=1)
    return np.concatenate([low + high, high - low], dtype=np.float64)[:, None] / 2


def span_along(direction: Floats, boxes: Floats) -> tuple[float, float]:
    """The least and the greatest of direction . p over all the points p of the boxes."""
    direction = direction.astype(boxes.dtype)
    middle, spread = direction @ boxes[:3], np.abs(direction) @ boxes[3:]
    return float((middle - spread).min()), float((middle + spread).max())


def clearance(point: Floats, boxes: Floats) -> float:
    """No box is nearer to the point than this."""
    gaps = np.abs(boxes[:3] - point.astype(boxes.dtype)[:, None])
    gaps -= boxes[3:]
    return max(float(gaps.max(axis=0).min()), 0.0)


def view_matrix(position: Floats, basis: Floats) -> Floats:
    """view_from_world, 4x4, for a viewer who looks along the basis's -Z."""
    matrix = np.eye(4)
    matrix[:3, :3] = basis.T
    matrix[:3, 3] = -basis.T @ position
    return matrix
