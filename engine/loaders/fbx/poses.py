"""Evaluates the transforms of FBX nodes, at rest and through a take, in the file's own space."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.loaders.fbx.document import Object, Vector
from engine.loaders.fbx.nodes import SCALE_AS_USUAL, Node
from engine.loaders.fbx.takes import Take
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints

TRANSLATION, ROTATION, SCALING = "Lcl Translation", "Lcl Rotation", "Lcl Scaling"
_PIVOTS = ("RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot")
_FIXED_ROTATIONS = ("PreRotation", "PostRotation")
PROPERTIES = (TRANSLATION, ROTATION, SCALING, *_PIVOTS, *_FIXED_ROTATIONS)
# By RotationOrder: the axes, in the order that they are turned about.
_ORDERS = np.array([(0, 1, 2), (0, 2, 1), (1, 2, 0), (1, 0, 2), (2, 0, 1), (2, 1, 0)])
_W, _X, _Y, _Z = np.eye(4)
# The product of each pair of the unit quaternions w, x, y and z.
_PRODUCTS = np.array([_W, _X, _Y, _Z, _X, -_W, _Z, -_Y, _Y, -_Z, -_W, _X, _Z, _Y, -_X, -_W])


class Pose(NamedTuple):
    """A node's transform, with a row for each time."""

    times: Floats
    position: Floats
    rotation: Floats  # (w, x, y, z)
    scale: Floats  # with what it inherits along its own axes
    parent_scale: Floats  # to be undone after its translation, or 1 if it inherits as usual


Poses = dict[Node, Pose]


def rest_poses(nodes: Sequence[Node]) -> Poses:
    """Return the pose that each node has when no take plays."""
    values = {
        name: np.array([_at_rest(node.model, name) for node in nodes], np.float64).reshape(-1, 3)
        for name in PROPERTIES
    }
    fields = _local(values, np.array([_order(node.model) for node in nodes], np.intp))
    poses, times = Poses(), np.zeros(1)
    for node, *rows in zip(nodes, *(field[:, None] for field in fields), strict=True):
        poses[node] = _inheriting(node, times, rows, poses)
    return poses


def animated_poses(take: Take, rest: Poses) -> Poses:
    """Return the poses of the nodes that a take moves."""
    poses, scales = Poses(), dict(rest)
    for node in rest:
        model = node.model
        above = [] if node.inherit_type == SCALE_AS_USUAL else [node.parent, node.scale_source]
        inherited = [scales[it].times for it in above if it and scales[it] is not rest[it]]
        names = [name for name in take.channels.get(model, ()) if name in PROPERTIES]
        if not names and not inherited:
            continue
        times = take.times([(model, name) for name in names], inherited)
        values: dict[str, Floats] = {
            name: np.array([_at_rest(model, name)], np.float64) for name in PROPERTIES
        }
        for name in {*names, TRANSLATION, ROTATION, SCALING}:
            values[name] = take.values(model, name, values[name][0], times)
        fields = _local(values, np.full(len(times), _order(model)))
        poses[node] = pose = _inheriting(node, times, fields, scales)
        if (pose.scale != pose.scale[0]).any():
            scales[node] = pose
        elif (pose.scale[0] != rest[node].scale).any():
            scales[node] = Pose(*(field[:1] for field in pose))
    return poses


def geometric_matrix(model: Object) -> Floats:
    """Return the 3x4 transform that applies to a node's mesh, and not to its children."""
    position, angles = (
        np.array([model.vector(f"Geometric{it}")]) for it in ("Translation", "Rotation")
    )
    scale = np.array([model.vector("GeometricScaling", 1)])
    if not angles.any():
        return np.hstack([np.diag(scale[0]), position.T], dtype=np.float64)
    return np.asarray(geometry.compose(position, from_euler(angles), scale)[0])


def from_euler(degrees: Floats, orders: Ints | int = 0) -> Floats:
    """Return the quaternions of rows of Euler angles."""
    halves, rows = np.radians(degrees) / 2, np.arange(len(degrees))
    turns = np.zeros((len(degrees), 3, 4))
    turns[..., 0], turns[:, (0, 1, 2), (1, 2, 3)] = np.cos(halves), np.sin(halves)
    first, second, third = (turns[rows, axis] for axis in _ORDERS[orders].T)
    return product(third, product(second, first))


def product(outer: Floats, inner: Floats) -> Floats:
    """Return the quaternions that turn by `inner`, and then by `outer`."""
    return np.asarray((outer[:, :, None] * inner[:, None]).reshape(-1, 16) @ _PRODUCTS)


def _has_rotation_space(model: Object) -> bool:
    """Return whether a node's rotation order and its pre- and post-rotation apply."""
    return bool(model.number("RotationActive")) and not model.number("RotationSpaceForLimitOnly")


def _order(model: Object) -> int:
    order = int(model.number("RotationOrder")) if _has_rotation_space(model) else 0
    return order if 0 <= order < len(_ORDERS) else 0


def _at_rest(model: Object, name: str) -> Vector:
    if name in _FIXED_ROTATIONS and not _has_rotation_space(model):
        return 0, 0, 0
    return model.vector(name, int(name == SCALING))


def _local(values: Mapping[str, Floats], orders: Ints) -> list[Floats]:
    """Return the position, rotation and scale that equal FBX's chain of offsets and pivots."""
    rotation, scale = from_euler(values[ROTATION], orders), values[SCALING]
    before, after = (values[name] for name in _FIXED_ROTATIONS)
    if before.any():
        rotation = product(from_euler(before), rotation)
    if after.any():
        rotation = product(rotation, from_euler(after) * (1, -1, -1, -1))
    rotation_offset, rotation_pivot, scaling_offset, scaling_pivot = map(
        values.__getitem__, _PIVOTS
    )
    position: Floats = values[TRANSLATION] + rotation_offset + rotation_pivot
    arm = scaling_offset + scaling_pivot * (1 - scale) - rotation_pivot
    if arm.any():
        position = geometry.transform_points(
            geometry.compose(position, rotation, np.ones_like(scale)), arm
        )
    return [position, rotation, scale]


def _inheriting(node: Node, times: Floats, local: Sequence[Floats], scales: Poses) -> Pose:
    """Return a node's pose, given the scales of its ancestors."""

    def scale_of(other: Node | None) -> Floats:
        if other is None or node.inherit_type == SCALE_AS_USUAL:
            return np.ones((len(times), 3))
        pose = scales[other]
        if len(pose.times) == 1:
            return pose.scale.repeat(len(times), axis=0)
        return np.column_stack([np.interp(times, pose.times, axis) for axis in pose.scale.T])

    position, rotation, scale = local
    return Pose(
        times, position, rotation, scale * scale_of(node.scale_source), scale_of(node.parent)
    )
