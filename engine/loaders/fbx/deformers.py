"""Reads the skins and the blend shapes of an FBX geometry."""

from typing import NamedTuple

import numpy as np

from engine.core import limits
from engine.loaders.factors import Warn
from engine.loaders.fbx.document import Object
from engine.loaders.fbx.records import Record
from engine.loaders.load_context import printable
from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.deforming import MAX_JOINTS

_MOST_JOINTS = 2**16 - 1  # in one skin


class Skinning(NamedTuple):
    """A geometry's skin. The joint after the last of `bones` is the mesh's own node."""

    bones: list[Object]
    bone_from_mesh: Floats  # (bones, 3, 4), in the file's units
    joints: Ints  # for each point
    weights: Floats


class BlendChannel(NamedTuple):
    """One slider, a percentage in a property of `owner`. It passes through its shapes in turn."""

    owner: Object
    property_name: str
    names: list[str]
    shapes: list[Record]
    full_at: Floats  # the percentage at which each shape applies in full, rising

    def weights(self, percentages: Floats) -> Floats:
        """Return a row of its shapes' weights for each percentage."""
        stops = np.sort(np.append(self.full_at, 0))
        span = (stops.searchsorted(percentages) - 1).clip(0, len(stops) - 2)
        fraction = (percentages - stops[span]) / (stops[span + 1] - stops[span])
        low, high = (stops[span + end, None] == self.full_at for end in (0, 1))
        return np.asarray(low * (1 - fraction[:, None]) + high * fraction[:, None])


def read_skinning(geometry: Object, count: int, warn: Warn) -> Skinning | None:
    """Return the skin of a geometry that has `count` points, or None if it has none."""
    bones, matrices, points, weights = [], [], [], []
    skins = dict.fromkeys(geometry.connected("Deformer", "Skin"))
    for cluster in dict.fromkeys(it for skin in skins for it in skin.connected("Deformer")):
        indices, own = cluster.record["Indexes"].ints(), cluster.record["Weights"].floats(1)[:, 0]
        matrix = cluster.record["Transform"].floats(4).T
        if len(indices) != len(own) or not np.isfinite(own).all():
            raise ValueError(
                f"{cluster} needs a finite weight for each of its {len(indices)} indices"
            )
        is_used = _are_points(indices, count, warn) & (own > 0)
        if is_used.any() and (linked := cluster.connected("Model")):
            if matrix.shape != (4, 4) or not (np.abs(matrix) < limits.LARGEST).all():
                raise ValueError(f"the Transform of {cluster} must be 16 finite numbers")
            bones.append(linked[0])
            matrices.append(matrix[:3])
            points.append(indices[is_used])
            weights.append(own[is_used])
    if not bones:
        return None
    if len(bones) > _MOST_JOINTS:
        raise ValueError(f"its skin has {len(bones):,} joints, and may have {_MOST_JOINTS:,}")
    return Skinning(bones, np.array(matrices), *_by_point(points, weights, count, warn))


def read_blend_channels(geometry: Object) -> list[BlendChannel]:
    """Return a geometry's blend shapes. FBX 6 keeps them inside the model."""
    found = [
        BlendChannel(geometry, it.text(), [printable(it.text())], [it], np.array([100.0]))
        for it in geometry.record.all("Shape")
    ]
    deformers = dict.fromkeys(geometry.connected("Deformer", "BlendShape"))
    for channel in dict.fromkeys(it for own in deformers for it in own.connected("Deformer")):
        if shapes := channel.connected("Geometry", "Shape"):
            full_at = channel.record["FullWeights"].floats(1)[:, 0]
            is_valid = len(full_at) == len(shapes) and (np.abs(full_at) < limits.LARGEST).all()
            # Blender writes a number for each vertex here.
            if not (is_valid and full_at.all() and (np.diff(full_at) > 0).all()):
                full_at = np.linspace(0, 100, len(shapes) + 1)[1:]
            # Maya puts the deformer's name first, as in "blendShape1.smile".
            has_prefix = channel.name.endswith(f".{shapes[-1].name}")
            names = [shape.name for shape in shapes]
            names[-1] = names[-1] if has_prefix else channel.name or names[-1]
            records = [shape.record for shape in shapes]
            found.append(BlendChannel(channel, "DeformPercent", names, records, full_at))
    return found


def shape_offsets(shape: Record, count: int, warn: Warn) -> Floats:
    """Return how far a shape moves each of `count` points."""
    indices, moves = shape["Indexes"].ints(), shape["Vertices"].floats(3)
    if len(indices) != len(moves) or not (np.abs(moves) < limits.LARGEST).all():
        raise ValueError(
            f"a blend shape needs a finite offset for each of its {len(indices)} indices"
        )
    offsets, is_valid = np.zeros((count, 3)), _are_points(indices, count, warn)
    offsets[indices[is_valid]] = moves[is_valid]
    return offsets


def _are_points(indices: Ints, count: int, warn: Warn) -> Mask:
    is_valid = (indices >= 0) & (indices < count)
    if not is_valid.all():
        warn("a skin or a blend shape names vertices that its mesh lacks, and those are left out")
    return is_valid


def _by_point(
    points: list[Ints], weights: list[Floats], count: int, warn: Warn
) -> tuple[Ints, Floats]:
    """Turn each joint's points and weights into each point's strongest joints and their weights."""
    point, weight = np.concatenate(points), np.concatenate(weights)
    joint = np.arange(len(points)).repeat([len(own) for own in points])
    order = np.lexsort([-weight, point])
    rank = np.arange(len(order)) - point[order].searchsorted(point[order])
    if rank.max() >= MAX_JOINTS:
        warn(f"a vertex follows only the {MAX_JOINTS} strongest of its joints")
    order, rank = order[rank < MAX_JOINTS], rank[rank < MAX_JOINTS]
    shape = count, 4 if rank.max() < 4 else MAX_JOINTS
    joints, shares = np.zeros(shape, np.int32), np.zeros(shape)
    joints[point[order], rank], shares[point[order], rank] = joint[order], weight[order]
    is_free = shares[:, 0] == 0
    joints[is_free, 0], shares[is_free, 0] = len(points), 1
    shares /= shares[:, :1].copy()  # first by the largest, so that the sum cannot overflow
    return joints, (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
