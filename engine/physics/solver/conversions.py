"""Converts shapes and poses to and from Rapier's types, whose quaternions read as (x, y, z, w)."""

import hashlib
from typing import Any

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.maths.arrays import Floats, Ints
from engine.physics.shapes import UPRIGHT, Pose, Shape, box_along, placed

# A ball would otherwise bump over the edges between the triangles of a flat floor.
_SMOOTH_EDGES = (
    rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
    | rapier.TriMeshFlags.MERGE_DUPLICATE_VERTICES
    | rapier.TriMeshFlags.DELETE_DEGENERATE_TRIANGLES
)
_UNTURNED = rapier.Rotation3.identity()


def to_isometry(position: glm.dvec3, rotation: glm.dquat) -> Any:
    # Not PyGLM's `to_tuple`, which leaks the floats that it makes.
    turn = _UNTURNED if rotation is UPRIGHT else rapier.Rotation3(*rotation)
    return rapier.Isometry3(list(position), turn)


def from_vector(vector: Any) -> glm.dvec3:
    return glm.dvec3(vector.to_tuple())


def from_rotation(rotation: Any) -> glm.dquat:
    x, y, z, w = rotation.to_tuple()
    return glm.dquat(w, x, y, z)


def to_shape(shape: Shape) -> Any:
    """Return Rapier's shape. `shape.pose` is left for the caller to apply."""
    if shape.points is None:
        name = "capsule_y" if shape.kind == "capsule" else shape.kind
        return getattr(rapier.SharedShape, name)(*shape.sizes)
    points = np.ascontiguousarray(shape.points, np.float32)
    if shape.triangles is None:
        return rapier.SharedShape.convex_hull(points)
    return rapier.SharedShape.trimesh(points, np.array(shape.triangles), _SMOOTH_EDGES)


def triangles_of(shape: Shape) -> tuple[Floats, Ints]:
    """Return the points and the triangles of a mesh or a hull, as the solver has it."""
    if shape.points is not None and shape.triangles is not None:
        return shape.points, shape.triangles
    native, pose = to_placed_shape(shape)
    points, triangles = (native.as_convex_polyhedron() or native.as_cuboid()).to_trimesh()
    return placed(np.asarray(points), pose), np.asarray(triangles, np.intp)


def mesh_digest(shape: Shape) -> bytes:
    """Return what tells a triangle mesh from any other, or nothing for another kind of shape."""
    if shape.points is None or shape.triangles is None:
        return b""
    digest = hashlib.sha256(
        np.ascontiguousarray(shape.points - _middle(shape.points), np.float32).data
    )
    digest.update(np.ascontiguousarray(shape.triangles, np.uint32).data)
    return digest.digest()


def to_placed_shape(shape: Shape, built: Any = None) -> tuple[Any, Pose]:
    """Return a collider's shape, unless it is `built` already, and its pose in its body."""
    if shape.points is None:
        return to_shape(shape), shape.pose
    middle = _middle(shape.points)
    try:
        centred = built or to_shape(shape._replace(points=shape.points - middle))
    except rapier.MeshConversionError:
        if shape.kind != "convex_hull":
            raise
        box = box_along(shape.points)  # Rapier takes a hull as slender as a wire for a line
        return to_shape(box), box.pose
    return centred, shape.pose._replace(position=glm.dvec3(*middle.tolist()))


def _middle(points: Floats) -> Floats:
    """Return what a shape's points are measured from, since 32 bits are finest near zero."""
    middle: Floats = (points.min(axis=0) + points.max(axis=0)) / 2
    return middle
