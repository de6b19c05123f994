"""Casts rays against the triangles of the scene's meshes, on the CPU and with no colliders."""

from typing import NamedTuple

import numpy as np

from engine.components import Material, MeshRef, Morph, ShadowCaster
from engine.components.animation import Rigged
from engine.components.record import table_of
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, unit
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh, bounding_box
from engine.resources.mesh_layers import layers_of
from engine.resources.quad_mesh import QuadMesh
from engine.resources.ray_mesh import RayHits, intersect
from engine.resources.resource import resource_numbered
from engine.world.scene import Scene
from engine.world.transmittance import transmittance

_END_MARGIN = 1e-3  # metres ignored at each end, so that a surface does not hide a point on it
_SAME_POINT = 1e-7  # of the line's length: a line through an edge meets two triangles there
_MOST_EXACT_MESHES, _MOST_EXACT_VERTICES = 200, 300_000


class Crossing(NamedTuple):
    """A surface that a line passes through, and the share of each colour that it lets by."""

    along: float  # a fraction of the line
    slot: int
    transmittance: Floats


class SurfaceHit(NamedTuple):
    """A point of a mesh, and the normal of its triangle on the side that the ray came from."""

    point: Floats
    normal: Floats
    slot: int


class MeshRaycaster:
    """Finds the meshes along a line. Call `catch_up` first, whenever the world has changed."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._follower = scene.follow(MeshRef, Morph)
        self._boxes: Floats = np.zeros((6, 0))  # by slot: the low corner, then the high one

    def catch_up(self) -> None:
        """Bring the scene and the meshes' bounding boxes up to date."""
        scene = self._scene
        scene.sync()
        scene.propagate_transforms()
        changes = self._follower.take()
        if changes.reset:
            self._boxes = np.zeros((6, 0))
        added = np.repeat(geometry.EMPTY_BOX, len(scene) - self._boxes.shape[1], axis=1)
        self._boxes = np.hstack([self._boxes, added]) if added.size else self._boxes
        changed = changes.moved | changes.written[MeshRef] | changes.written[Morph]
        if changed.any():
            changed[scene.slots_with(Rigged)] = True  # any of its joints may have moved
            self._enclose(np.flatnonzero(changed))

    def casters(self) -> Mask:
        """Return the slots that have a ShadowCaster and are not hidden."""
        return np.asarray((self._scene.rows(ShadowCaster) > 0) & ~self._scene.hidden())

    def crossings(self, start: Floats, way: Floats, among: Mask, *, linear: bool) -> list[Crossing]:
        """Return the surfaces that take light from `start` to `start + way`, the nearest first.

        Only the slots in `among` count. With `linear`, their colours are converted from sRGB.
        """
        span = np.sort([start, start + way], axis=0).ravel()
        slots = np.flatnonzero(geometry.boxes_overlapping(span, self._boxes) & among)
        slots = slots[geometry.boxes_on_segment(self._boxes[:, slots], start, way)]
        found = [it for slot in slots.tolist() for it in self._crossings(slot, start, way, linear)]
        return sorted(found, key=lambda it: it[:2])

    def first_hit(self, start: Floats, way: Floats, among: Mask) -> SurfaceHit | None:
        """Return the first surface from `start` to `start + way` whose near side is drawn."""
        span = np.sort([start, start + way], axis=0).ravel()
        slots = np.flatnonzero(geometry.boxes_overlapping(span, self._boxes) & among)
        slots = slots[geometry.boxes_on_segment(self._boxes[:, slots], start, way)]
        low, high = self._boxes[:3, slots].T - start, self._boxes[3:, slots].T - start
        earliest = np.minimum(low * way, high * way).sum(axis=1) / (way @ way)
        best, hit = np.inf, None
        for index in earliest.argsort().tolist():
            if earliest[index] > best:
                break
            alongs, normals = self._faces_hit(int(slots[index]), start, way)
            if len(alongs) and alongs.min() < best:
                best, normal = alongs.min(), normals[alongs.argmin()]
                hit = SurfaceHit(start + best * way, unit(normal, (0, 1, 0)), int(slots[index]))
        return hit

    def hull_points(self, slots: Ints) -> Floats:
        """Return points that span these slots' meshes: their vertices, or of many, their boxes'."""
        slots = slots[self._boxes[0, slots] <= self._boxes[3, slots]]
        meshes = [self._mesh(slot) for slot in slots[: _MOST_EXACT_MESHES + 1].tolist()]
        vertices = sum(len(mesh.positions) for mesh in meshes)
        if len(meshes) > _MOST_EXACT_MESHES or vertices > _MOST_EXACT_VERTICES:
            return geometry.corners(geometry.enclosing_box(self._boxes[:, slots]))[:3].T
        return np.vstack([np.zeros((0, 3)), *map(self._in_world, slots.tolist(), meshes)])

    def bounds(self) -> Floats:
        """Return the box round all the meshes: its low corner and its high one, as six numbers."""
        return geometry.enclosing_box(self._boxes).ravel()

    def _enclose(self, slots: Ints) -> None:
        scene = self._scene
        serials = scene.values(MeshRef, slots)["mesh"] * (scene.rows(MeshRef)[slots] > 0)
        self._boxes[:, slots] = geometry.EMPTY_BOX
        slots, serials = slots[serials > 0], serials[serials > 0]
        if not len(slots):
            return
        distinct, which = np.unique(serials, return_inverse=True)
        meshes = [resource_numbered(Mesh, serial) for serial in distinct.tolist()]
        centre, half = np.hsplit(np.array([bounding_box(mesh) for mesh in meshes])[which], 2)
        local = np.hstack([centre - half, centre + half]).T
        self._boxes[:, slots] = geometry.transform_boxes(
            scene.matrices[slots].transpose(1, 2, 0), local
        )
        deforms = np.array([isinstance(mesh, DeformingMesh) for mesh in meshes])[which]
        for slot in slots[deforms].tolist():
            self._boxes[:, slot] = self._deformed_box(slot)

    def _deformed_box(self, slot: int) -> Floats:
        mesh, rigged = self._mesh(slot), self._scene.component(slot, Rigged)
        if rigged and rigged.rig and not self._scene.rows(Morph)[slot]:
            joints = self._palette(slot).transpose(1, 2, 0)
            return geometry.enclosing_box(
                geometry.transform_boxes(joints, rigged.rig.skin.boxes)
            ).ravel()
        points = self._in_world(slot, mesh)
        return np.concatenate([points.min(axis=0), points.max(axis=0)])

    def _crossings(self, slot: int, start: Floats, way: Floats, linear: bool) -> list[Crossing]:
        mesh, matrix = self._seen_from(slot, way)
        if mesh.mode != "triangles":
            return []
        if isinstance(mesh, DeformingMesh) or not np.linalg.det(matrix[:, :3]):
            hits = intersect(mesh, start, way, self._in_world(slot, mesh))
        else:
            inward = np.linalg.inv(matrix[:, :3])
            hits = intersect(mesh, inward @ (start - matrix[:, 3]), inward @ way)
        margin = _END_MARGIN / max(float(np.linalg.norm(way)), _END_MARGIN)
        order = np.argsort(-hits.along)
        order = order[(margin < hits.along[order]) & (hits.along[order] < 1 - margin)]
        if not len(order):
            return []
        order = order[np.diff(hits.along[order], prepend=2) < -_SAME_POINT]
        hits = RayHits(hits.along[order], hits.corners[order], hits.weights[order])
        material = self._scene.values(Material, np.array([slot]))
        shares = transmittance(mesh, material, hits, matrix, way, linear=linear)
        is_cut_out = np.isin(shares, (0, 1)).all()
        if not (is_cut_out or material["double_sided"][0]) and layers_of(mesh).is_solid:
            shares[1::2] = 1  # as in its shadow, only the side towards the light counts
        found = zip(hits.along.tolist(), shares, strict=True)
        return [Crossing(along, slot, share) for along, share in found if share.min() < 1]

    def _faces_hit(self, slot: int, start: Floats, way: Floats) -> tuple[Floats, Floats]:
        """Return where a line meets a mesh's drawn sides, and their normals at any length."""
        mesh, matrix = self._seen_from(slot, -way)
        if mesh.mode != "triangles":
            return np.zeros(0), np.zeros((0, 3))
        determinant = np.linalg.det(matrix[:, :3])
        if isinstance(mesh, DeformingMesh) or not determinant:
            hits = intersect(mesh, start, way, points := self._in_world(slot, mesh))
            a, b, c = points[hits.corners.T]
        else:
            inward = np.linalg.inv(matrix[:, :3])
            hits = intersect(mesh, inward @ (start - matrix[:, 3]), inward @ way)
            a, b, c = mesh.positions[hits.corners.T] @ matrix[:, :3].T
        normals = geometry.cross(b - a, c - a) * (-1 if determinant < 0 else 1)
        is_front = normals @ way < 0
        double_sided = table_of(Material).columns["double_sided"]
        is_drawn = is_front | double_sided[self._scene.rows(Material)[slot]]
        return hits.along[is_drawn], np.where(is_front[:, None], normals, -normals)[is_drawn]

    def _seen_from(self, slot: int, back: Floats) -> tuple[Mesh, Floats]:
        """Return a slot's mesh and its world matrix, with a billboard turned to face `back`."""
        mesh, matrix = self._mesh(slot), self._scene.matrices[slot]
        return mesh, mesh.facing(matrix, back) if isinstance(mesh, QuadMesh) else matrix

    def _in_world(self, slot: int, mesh: Mesh) -> Floats:
        """Return a mesh's vertices in world space, skinned and morphed."""
        points = mesh.positions
        if isinstance(mesh, DeformingMesh):
            morph, count = self._scene.component(slot, Morph), len(mesh.target_reach)
            weights = [*(morph.weights if morph else ()), *[0] * count][:count]
            if self._scene.rows(Rigged)[slot]:
                return mesh.posed(weights, self._palette(slot))
            points = mesh.posed(weights, None)
        return geometry.transform_points(self._scene.matrices[slot], points)

    def _palette(self, slot: int) -> Floats:
        """Return a skinned mesh's skinning matrices, which lead to world space."""
        scene, rigged = self._scene, self._scene.component(slot, Rigged)
        assert rigged
        assert rigged.rig
        joints = scene.slots_of(rigged.rig.joints)
        palette = geometry.multiply(scene.matrices[joints], rigged.rig.skin.joint_from_mesh)
        palette[scene.entities[joints] != rigged.rig.joints] = scene.matrices[slot]  # deleted
        return palette

    def _mesh(self, slot: int) -> Mesh:
        serial = table_of(MeshRef).columns["mesh"][self._scene.rows(MeshRef)[slot]]
        return resource_numbered(Mesh, int(serial))
