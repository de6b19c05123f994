"""The entities that have a mesh: their bounds, their records for the GPU, and their batches."""

import numpy as np

from engine import geometry, layout
from engine.arrays import Floats, Ints, Mask, grown
from engine.color import working
from engine.components import Material, MeshRef, Record, ShadowCaster
from engine.frame import Batch, DrawList, InstanceRecords
from engine.resources.mesh import Mesh, bounding_box
from engine.world.looks import NO_LOOK, Looks
from engine.world.scene import Scene


class Drawables:
    """Arrays by slot, recomputed only where the scene changed.

    Positions are 32-bit and relative to `origin`, a point near the camera. `disturbed` holds the
    boxes in which a shadow caster appeared, changed or vanished during the last update.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._looks = Looks()
        self._bookmarks: dict[type[Record], int] = {MeshRef: 0, Material: 0}
        self._linear: bool | None = None
        self._look: Ints = np.zeros(0, np.intp)
        self._silhouette: Ints = np.zeros(0, np.intp)
        self._mesh_boxes: Floats = np.zeros((0, 6), np.float32)
        self._mirrored: Mask = np.zeros(0, bool)
        self._placements = np.zeros(0, layout.PLACEMENT)
        self._surfaces = np.zeros(0, layout.SURFACE)
        self.origin: Floats = np.full(3, np.nan)
        self.boxes: Floats = np.zeros((6, 0), np.float32)
        self.drawn: Mask = np.zeros(0, bool)
        self.casts: Mask = np.zeros(0, bool)
        self.disturbed: Floats = self.boxes
        self.bounds: Floats | None = None
        self.caster_bounds: Floats | None = None

    def update(self, origin: Floats, *, linear: bool) -> InstanceRecords:
        scene = self._scene
        if len(scene) > len(self._look):
            self._grow(len(scene))
        restyled = scene.rebuilt | (linear != self._linear)
        for kind, bookmark in self._bookmarks.items():
            restyled |= kind._table.written_since(bookmark, scene.rows(kind))
            self._bookmarks[kind] = kind._table.bookmark()
        moved = scene.moved | scene.rebuilt | bool((origin != self.origin).any())
        self.origin, self._linear = origin, linear
        scene.moved[:] = scene.rebuilt[:] = False

        has_mesh = scene.rows(MeshRef) > 0
        relevant = has_mesh | (self._look != NO_LOOK)
        restyled_slots = np.flatnonzero(restyled & relevant)
        if len(restyled_slots):
            moved[restyled_slots] |= self._restyle(restyled_slots, has_mesh[restyled_slots], linear)
        moved_slots = np.flatnonzero(moved & relevant)
        self.disturbed = self.boxes[:, :0]
        if len(moved_slots):
            self._move(moved_slots)
        return InstanceRecords(self._placements, moved_slots, self._surfaces, restyled_slots)

    def lit_list(self, slots: Ints) -> DrawList:
        return self._batched(slots, 2 * self._look[slots] + self._mirrored[slots])

    def depth_list(self, slots: Ints) -> DrawList:
        """Only a cut-out's material splits a batch of shadow casters."""
        return self._batched(slots, 2 * self._silhouette[slots] + self._mirrored[slots])

    def _batched(self, slots: Ints, keys: Ints) -> DrawList:
        counts = np.bincount(keys)
        present = np.flatnonzero(counts)
        if len(present) > 1:  # a stable sort of small integers is a radix sort
            slots = slots[np.argsort(keys.astype(np.min_scalar_type(len(counts))), kind="stable")]
        counts = counts[present]
        runs = np.column_stack([present, counts.cumsum() - counts, counts]).tolist()
        batches = [Batch(self._looks[key // 2], key % 2 == 1, first, n) for key, first, n in runs]
        batches.sort(key=lambda batch: batch.look.order)
        return DrawList(slots.astype(np.uint32), batches)

    def _restyle(self, slots: Ints, has_mesh: Mask, linear: bool) -> Mask:
        """Take in changed meshes and materials. Returns which of them changed their outline."""
        before = self._silhouette[slots]
        self._look[slots] = self._silhouette[slots] = NO_LOOK
        cut_out = np.zeros(len(slots), bool)
        shown = slots[has_mesh]
        if len(shown):
            meshes = self._scene.values(MeshRef, shown)["mesh"]
            materials = self._scene.values(Material, shown)
            self._look[shown], self._silhouette[shown] = self._looks.number(meshes, materials)
            serials, which = np.unique(meshes, return_inverse=True)
            boxes = np.array([bounding_box(Mesh.numbered(serial)) for serial in serials.tolist()])
            self._mesh_boxes[shown] = boxes[which]
            surfaces = np.zeros(len(shown), layout.SURFACE)
            for name in ("shininess", "metallic", "roughness", "uv_scale", "alpha_cutoff"):
                surfaces[name] = materials[name]
            for name in ("color", "specular", "emissive"):
                surfaces[name] = working(materials[name], linear=linear)
            surfaces["emissive"] *= materials["emissive_strength"][:, None]
            self._surfaces[shown] = surfaces
            cut_out[has_mesh] = materials["alpha_mode"] > 0  # its factors shape its shadow
        self._looks.keep_only(self._look, self._silhouette)
        return np.asarray(cut_out | (self._silhouette[slots] != before))

    def _move(self, slots: Ints) -> None:
        left = self.boxes.take(slots[self.casts[slots]], axis=1)
        exact = self._scene.matrices.take(slots, axis=0)
        exact[:, :, 3] -= self.origin
        self._placements["rows"][slots] = matrices = exact.astype(np.float32)

        # With the slot as the last axis, each product below runs along whole arrays.
        columns = np.ascontiguousarray(matrices.transpose(2, 1, 0))
        local = np.ascontiguousarray(self._mesh_boxes.take(slots, axis=0).T)
        centre = (columns[:3] * local[:3, None]).sum(axis=0) + columns[3]
        half_size = (np.abs(columns[:3]) * local[3:, None]).sum(axis=0)
        self.boxes[:, slots] = boxes = np.concatenate([centre, half_size])
        x, y, z = columns[:3].astype(np.float64)
        faces = np.cross(y, z, axis=0)
        self._mirrored[slots] = (x * faces).sum(axis=0) < 0
        # Flattened on one axis, a mesh still has an area; on two or three, it has none.
        has_area = faces.any(axis=0) | (x.any(axis=0) & (y.any(axis=0) | z.any(axis=0)))
        self.drawn[slots] = drawn = has_area & (self._look[slots] != NO_LOOK)
        self.casts[slots] = casts = drawn & (self._scene.rows(ShadowCaster)[slots] > 0)

        self.disturbed = np.concatenate([left, boxes.compress(casts, axis=1)], axis=1)
        self.bounds = self._enclose(self.drawn)
        self.caster_bounds = self._enclose(self.casts)

    def _enclose(self, chosen: Mask) -> Floats | None:
        return geometry.enclosing(self.boxes.compress(chosen, axis=1)) if chosen.any() else None

    def _grow(self, length: int) -> None:
        self._look = grown(self._look, length, fill=NO_LOOK)
        self._silhouette = grown(self._silhouette, length, fill=NO_LOOK)
        self._mesh_boxes = grown(self._mesh_boxes, length)
        self._mirrored = grown(self._mirrored, length)
        self._placements = grown(self._placements, length)
        self._surfaces = grown(self._surfaces, length)
        self.boxes = np.ascontiguousarray(grown(self.boxes.T, length).T)
        self.drawn = grown(self.drawn, length)
        self.casts = grown(self.casts, length)
