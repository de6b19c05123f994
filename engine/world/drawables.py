"""The entities that have a mesh: their records for the GPU, and their batches."""

import numpy as np

from engine import layout
from engine.arrays import ROWS_AT_ONCE, Floats, Ints, Mask, covering, grown
from engine.color import working
from engine.components import Material, MeshRef, Record, ShadowCaster
from engine.frame import Batch, DrawList, InstanceRecords
from engine.world.looks import NO_LOOK, Looks
from engine.world.placements import Placements
from engine.world.scene import Scene


class Drawables:
    """Arrays by slot, recomputed only where the scene changed."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._looks = Looks()
        self._bookmarks: dict[type[Record], int] = {MeshRef: 0, Material: 0}
        self._linear: bool | None = None
        self._look: Ints = np.zeros(0, np.int32)
        self._silhouette: Ints = np.zeros(0, np.int32)
        self._surfaces = np.zeros(0, layout.SURFACE)
        self.origin: Floats = np.full(3, np.nan)
        self.placements = Placements()

    def update(self, origin: Floats, *, linear: bool) -> InstanceRecords:
        scene, placements = self._scene, self.placements
        if len(scene) > len(self._look):
            self._look = grown(self._look, len(scene))
            self._silhouette = grown(self._silhouette, len(scene))
            self._surfaces = grown(self._surfaces, len(scene))
            placements.grow(len(scene))
        restyled = scene.rebuilt.copy() if linear == self._linear else np.ones(len(scene), bool)
        for kind, bookmark in self._bookmarks.items():
            restyled |= kind._table.stamps.written_since(bookmark, scene.rows(kind))
            self._bookmarks[kind] = kind._table.stamps.bookmark()
        reshaped = scene.reshaped | scene.rebuilt
        moved = scene.moved if origin is self.origin else np.ones(len(scene), bool)
        self.origin, self._linear = origin, linear

        relevant = (scene.rows(MeshRef) | self._look) > 0
        restyled_slots = np.flatnonzero(restyled & relevant)
        if len(restyled_slots):
            reshaped[restyled_slots] |= self._restyle(restyled_slots, linear)
        moved_slots = np.flatnonzero((moved | reshaped) & relevant)
        placements.begin(moved_slots)
        if len(moved_slots):
            self._reshape(np.flatnonzero(reshaped & relevant))
            placements.finish(moved_slots, scene.matrices, origin)
        looks = self._looks.in_use
        return InstanceRecords(
            placements.records, moved_slots, self._surfaces, restyled_slots, looks
        )

    def lit_list(self, slots: Ints) -> DrawList:
        return self._batched(slots, self._look)

    def depth_list(self, slots: Ints) -> DrawList:
        """Only a cut-out's material splits a batch of shadow casters."""
        return self._batched(slots, self._silhouette)

    def _batched(self, slots: Ints, looks: Ints) -> DrawList:
        if not len(slots):
            return DrawList(slots, [])
        keys = 2 * looks.take(slots)
        if self.placements.mirrored.any():
            keys += self.placements.mirrored.take(slots)
        if (key := int(keys[0])) == keys.min() == keys.max():
            batch = Batch(self._looks[key // 2], key % 2 == 1, 0, len(slots))
            return DrawList(slots.astype(np.uint32), [batch])
        keys = keys.astype(np.min_scalar_type(keys.max()))
        order = np.argsort(keys, kind="stable")  # of small integers, that is a radix sort
        keys = keys.take(order)
        starts = np.append(0, 1 + np.flatnonzero(keys[1:] != keys[:-1]))
        runs = np.column_stack([keys[starts], starts, np.diff(starts, append=len(keys))]).tolist()
        batches = [Batch(self._looks[key // 2], key % 2 == 1, start, n) for key, start, n in runs]
        batches.sort(key=lambda batch: batch.look.order)
        return DrawList(slots.astype(np.uint32).take(order), batches)

    def _restyle(self, slots: Ints, linear: bool) -> Mask:
        """Take in changed meshes and materials. Returns which of them changed their outline."""
        before = self._look[slots], self._silhouette[slots]
        self._look[slots] = self._silhouette[slots] = NO_LOOK
        has_mesh, cut_out = self._scene.rows(MeshRef)[slots] > 0, np.zeros(len(slots), bool)
        shown = slots[has_mesh]
        if len(shown):
            meshes = self._scene.values(MeshRef, shown)["mesh"]
            materials = self._scene.values(Material, shown)
            self._look[shown], self._silhouette[shown] = self._looks.take(meshes, materials)
            surfaces = np.zeros(len(shown), layout.SURFACE)
            for name in ("shininess", "metallic", "roughness", "uv_scale", "alpha_cutoff"):
                surfaces[name] = materials[name]
            for name in ("color", "specular", "emissive"):
                surfaces[name] = working(materials[name], linear=linear)
            surfaces["emissive"] *= materials["emissive_strength"][:, None]
            self._surfaces[shown] = surfaces
            cut_out[has_mesh] = materials["alpha_mode"] > 0  # its factors shape its shadow
        self._looks.give_back(np.concatenate(before))
        return np.asarray(cut_out | (self._silhouette[slots] != before[1]))

    def _reshape(self, changed: Ints) -> None:
        for start in range(0, len(changed), ROWS_AT_ONCE):
            slots = covering(changed[start : start + ROWS_AT_ONCE])
            boxes = self._looks.mesh_boxes.take(self._look[slots], axis=1)
            casters = self._scene.rows(ShadowCaster)[slots] > 0
            self.placements.reshape(slots, self._scene.matrices, boxes, casters)
