"""Casts rays against the triangles of the scene's meshes, on the CPU and with no colliders."""

import numpy as np

from engine.components import Material, MeshRef, Morph, ShadowCaster
from engine.components.animation import Rigged
from engine.components.record import table_of
from engine.components.table import Columns
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh, bounding_box
from engine.resources.ray_mesh import RayHits, intersect
from engine.resources.resource import resource_numbered
from engine.resources.texture_map import binding_numbered
from engine.world.scene import Scene

_END_MARGIN = 1e-3  # metres ignored at each end, so that a surface does not hide a point on it


class MeshRaycaster:
    """Finds the first mesh along a line. Call `catch_up` first, whenever the world has changed."""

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

    def first(self, start: Floats, way: Floats, among: Mask) -> tuple[int, float] | None:
        """Return the first hit from `start` to `start + way`: its slot and its fraction of `way`.

        Only the slots in `among` count. The ray passes where alpha is below a material's cutoff.
        """
        span = np.sort([start, start + way], axis=0).ravel()
        slots = np.flatnonzero(geometry.boxes_overlapping(span, self._boxes) & among)
        slots = slots[geometry.boxes_on_segment(self._boxes[:, slots], start, way)]
        margin = _END_MARGIN / max(float(np.linalg.norm(way)), _END_MARGIN)
        hits = [
            (along, slot)
            for slot in slots.tolist()
            for along in self._intersections(slot, start, way).tolist()
            if margin < along < 1 - margin
        ]
        return min(hits)[::-1] if hits else None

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

    def _intersections(self, slot: int, start: Floats, way: Floats) -> Floats:
        """Return the fractions of `way` at which the ray meets one mesh."""
        mesh, matrix = self._mesh(slot), self._scene.matrices[slot]
        if mesh.mode != "triangles":
            return np.zeros(0)
        if isinstance(mesh, DeformingMesh) or not np.linalg.det(matrix[:, :3]):
            hits = intersect(mesh, start, way, self._in_world(slot, mesh))
        else:
            inward = np.linalg.inv(matrix[:, :3])
            hits = intersect(mesh, inward @ (start - matrix[:, 3]), inward @ way)
        if not len(hits.along):
            return hits.along
        material = self._scene.values(Material, np.array([slot]))
        if material["alpha_mode"] or material["opacity"] < 1:
            return hits.along[_alphas(mesh, material, hits) >= material["alpha_cutoff"]]
        return hits.along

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


def _alphas(mesh: Mesh, material: Columns, hits: RayHits) -> Floats:
    """Return the alpha at each hit, from the opacity, the vertex colours and the colour map."""
    alphas = np.full(len(hits.along), material["opacity"][0])
    if mesh.colors is not None and mesh.colors.shape[1] == 4:
        alphas *= hits.blend(mesh.colors)[:, 3]
    if serial := int(material["color_map"][0]):
        binding = binding_numbered(serial)
        is_second = binding.uv_transform.uv_set and mesh.second_uvs is not None
        uvs = hits.blend(np.asarray(mesh.second_uvs if is_second else mesh.uvs))
        uvs *= 1 if binding.uv_transform.uv_set else material["uv_scale"]
        alphas *= [binding.texel(*uv)[3] for uv in uvs.tolist()]
    return alphas
