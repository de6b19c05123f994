"""Turns a Collider and its meshes into the shapes that the solver takes."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.maths import geometry, glm_helpers
from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh
from engine.resources.primitives import BUILDERS, primitive

_THINNEST = 0.005  # metres, from the middle: what is flat has no inside for the solver to keep
_PLANE_DEPTH = 0.1  # metres under its face
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


class Pose(NamedTuple):
    """A position and a rotation, in 64 bits."""

    position: glm.dvec3
    rotation: glm.dquat

    def towards(self, other: "Pose", fraction: float) -> "Pose":
        """Return the pose this fraction of the way to `other`."""
        if fraction == 1 or self == other:
            return other
        position = self.position + (other.position - self.position) * fraction
        return Pose(position, glm.slerp(self.rotation, other.rotation, fraction))


UPRIGHT = glm.dquat()
_AT_ORIGIN = Pose(glm.dvec3(), UPRIGHT)


class Shape(NamedTuple):
    """A collision shape in its body's space. `kind` is Rapier's name for it.

    `sizes` are a cuboid's half-sizes, a ball's radius, or the half-length along Y and the radius of
    a capsule, a cylinder or a cone. A hull has `points`, and a trimesh `triangles` too.
    """

    kind: str
    sizes: tuple[float, ...] = ()
    pose: Pose = _AT_ORIGIN
    points: Floats | None = None
    triangles: Ints | None = None


class PlacedMesh(NamedTuple):
    """A mesh in its body's space."""

    mesh: Mesh
    matrix: Floats
    posed: Floats | None = None  # its vertices before the matrix, if a skin or a morph moves them


def shapes_of(
    wanted: str, size: Floats, matrix: Floats, meshes: list[PlacedMesh], *, convex: bool
) -> list[Shape]:
    """Return the shapes for a Collider whose `shape` field is `wanted`.

    `matrix` takes the Collider's entity to the body's space. A `size` of zeros is found from the
    meshes. With `convex`, an "auto" shape is a hull where it would be a triangle mesh.
    """
    if size.any() or not meshes:
        half_size = size / 2 if size.any() else np.full(3, 0.5)
        return _fitted(wanted, matrix, half_size)
    if wanted in ("box", "sphere", "capsule"):
        inward = np.linalg.pinv(matrix[:, :3])
        points = (_points(meshes) - matrix[:, 3]) @ inward.T
        low, high = points.min(axis=0), points.max(axis=0)
        return _fitted(wanted, _shifted(matrix, (low + high) / 2), (high - low) / 2)
    if wanted == "hull":
        return [_hull(_points(meshes))]
    convex = convex and wanted == "auto"
    return [shape for mesh in meshes for shape in _shapes_for_mesh(mesh, wanted, convex=convex)]


def _shapes_for_mesh(part: PlacedMesh, wanted: str, *, convex: bool) -> list[Shape]:
    """Return an exact shape for a built-in mesh if there is one, or else a hull or a trimesh."""
    mesh, matrix, _ = part
    name = _primitive_names().get(mesh) if wanted == "auto" else None
    decomposed = _decompose(matrix)
    if decomposed is None:
        return []
    pose, (x, y, z), is_unsheared = decomposed
    if name and is_unsheared:
        is_round = abs(x - z) <= 1e-6 * x
        is_even = is_round and abs(x - y) <= 1e-6 * x
        if name == "cube":
            return [_box(pose, x / 2, y / 2, z / 2)]
        if name == "plane":
            middle = pose.position - pose.rotation * glm_helpers.UP * _PLANE_DEPTH / 2
            return [_box(Pose(middle, pose.rotation), x / 2, _PLANE_DEPTH / 2, z / 2)]
        if name == "sphere" and is_even:
            return [Shape("ball", (x / 2,), pose)]
        if name == "capsule" and is_even:
            return [Shape("capsule", (x / 4, x / 4), pose)]
        if name in ("cylinder", "cone") and is_round:
            return [Shape(name, (max(y / 2, _THINNEST), x / 2), pose)]
    points = _points([part])
    if name or convex:
        return [_hull(points)]
    return [Shape("trimesh", points=points, triangles=mesh.indices)]


def _fitted(wanted: str, matrix: Floats, half_size: Floats) -> list[Shape]:
    """Return a sphere, a capsule or a box of this half-size, transformed by `matrix`."""
    decomposed = _decompose(matrix)
    if decomposed is None:
        return []
    pose, scale, is_unsheared = decomposed
    x, y, z = (half_size * scale).tolist()
    if wanted == "sphere":
        return [Shape("ball", (max(x, y, z, _THINNEST),), pose)]
    if wanted == "capsule":
        radius = max(x, z, _THINNEST)
        return [Shape("capsule", (max(y - radius, 0), radius), pose)]
    if is_unsheared:
        return [_box(pose, x, y, z)]
    return [_hull(geometry.transform_points(matrix, _CORNERS * half_size))]


def _decompose(matrix: Floats) -> tuple[Pose, list[float], bool] | None:
    """Return a matrix's pose, its scale and whether it has no shear; None if it leaves no area."""
    linear = glm_helpers.from_array(matrix)
    x, y, z = (glm.dvec3(linear[axis]) for axis in range(3))
    scale = [glm.length(axis) for axis in (x, y, z)]
    if sorted(scale)[1] < 1e-9:
        return None
    basis = glm_helpers.basis_facing(
        z if scale[2] else glm.cross(x, y), y if scale[1] else glm.cross(z, x)
    )
    is_unsheared = all(
        abs(glm.dot(a, b)) <= 1e-5 * glm.length(a) * glm.length(b)
        for a, b in ((x, y), (y, z), (z, x))
    )
    return Pose(glm.dvec3(*matrix[:, 3].tolist()), glm.quat_cast(basis)), scale, is_unsheared


def _box(pose: Pose, *half_size: float) -> Shape:
    return Shape("cuboid", tuple(max(half, _THINNEST) for half in half_size), pose)


def _hull(points: Floats) -> Shape:
    thinnest = max(_THINNEST, 1e-5 * np.abs(points).max())  # the solver works in 32 bits
    for axis in _principal_axes(points).T:
        if np.ptp(points @ axis) < thinnest:
            points = np.vstack([points - thinnest * axis, points + thinnest * axis])
    return Shape("convex_hull", points=points)


def placed(points: Floats, pose: Pose) -> Floats:
    """Return points after a pose has turned and moved them."""
    turned = np.einsum("ij,kj->ik", points, np.array(glm.mat3_cast(pose.rotation)))
    return np.asarray(turned + np.array(pose.position))


def box_along(points: Floats) -> Shape:
    """Return a box round the points, aligned with their principal axes."""
    axes = _principal_axes(points)
    local = points @ axes
    low, high = local.min(axis=0), local.max(axis=0)
    middle = glm.dvec3(*(axes @ (low + high) / 2).tolist())
    rotation = glm.quat_cast(glm.dmat3(*axes.T.ravel().tolist()))
    return _box(Pose(middle, rotation), *((high - low) / 2).tolist())


def _principal_axes(points: Floats) -> Floats:
    """Return the points' principal axes, as the columns of a rotation matrix."""
    spread = points - points.mean(axis=0)
    axes = np.linalg.eigh(spread.T @ spread)[1]
    return axes if np.linalg.det(axes) > 0 else -axes


def _points(meshes: list[PlacedMesh]) -> Floats:
    # Not `@`: for a large mesh that wakes BLAS's threads, which takes far longer than the product.
    return np.vstack(
        [
            np.einsum("ij,kj->ik", mesh.positions if posed is None else posed, matrix[:, :3])
            + matrix[:, 3]
            for mesh, matrix, posed in meshes
        ]
    )


def _shifted(matrix: Floats, by: Floats) -> Floats:
    return np.column_stack([matrix[:, :3], matrix[:, 3] + matrix[:, :3] @ by])


@functools.cache
def _primitive_names() -> dict[Mesh, str]:
    return {primitive(name): name for name in BUILDERS}
