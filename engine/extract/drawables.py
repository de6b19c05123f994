"""The entities that have a mesh: their records for the GPU, and their batches."""

import numpy as np

from engine.components import Material, MeshRef, Morph, ShadowCaster
from engine.components.material import ALPHA_MODES
from engine.components.record import fields_of
from engine.components.table import Columns
from engine.core import shader_layout
from engine.extract.batch_keys import NO_LOOK, BatchKeyTable
from engine.extract.frame import Batch, DrawList, InstanceRecords
from engine.extract.instance_transforms import InstanceTransforms
from engine.extract.morphs import Morphs
from engine.extract.skeletons import Skeletons
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, Mask, Records, covering, grown
from engine.maths.camera_view import CameraView
from engine.maths.color import working
from engine.resources.mesh import Mesh
from engine.world.changes import Changes
from engine.world.scene import Scene

_COLORS = ("color", "specular", "emissive")
_FACTORS = [name for name in shader_layout.MATERIAL.names or () if name in fields_of(Material)]


class Drawables:
    """Arrays by slot, recomputed only where the scene changed."""

    FOLLOWS = (MeshRef, Material, Morph)  # the components whose writes `update` must be told of

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._batch_keys = BatchKeyTable()
        self._skeletons, self._morphs = Skeletons(scene), Morphs(scene)
        self._linear: bool | None = None
        self._batch_key: Ints = np.zeros(0, np.int32)
        self._silhouette: Ints = np.zeros(0, np.int32)
        self._hidden: Mask = np.zeros(0, bool)
        self._relevant: Mask = np.zeros(0, bool)  # the slots that have a mesh, or lately had
        self._materials = np.zeros(0, shader_layout.MATERIAL)
        self.origin: Floats = np.full(3, np.nan)
        self.transforms = InstanceTransforms()

    def update(self, changes: Changes, origin: Floats, *, linear: bool) -> InstanceRecords:
        scene, skeletons = self._scene, self._skeletons
        if len(scene) > len(self._batch_key):
            self._batch_key = grown(self._batch_key, len(scene))
            self._silhouette = grown(self._silhouette, len(scene))
            self._hidden = grown(self._hidden, len(scene))
            self._relevant = grown(self._relevant, len(scene))
            self._materials = grown(self._materials, len(scene))
            self.transforms.grow(len(scene))

        replaced = changes.added | changes.removed
        material_changed = replaced | changes.written[MeshRef] | changes.written[Material]
        if linear != self._linear:
            material_changed[:] = True
        reshaped = changes.reshaped | replaced
        moved = changes.moved if origin is self.origin else np.ones(len(scene), bool)
        self.origin, self._linear = origin, linear

        is_restyled = material_changed.any()
        if is_restyled:
            self._relevant = (scene.rows(MeshRef) | self._batch_key) > 0
        if is_restyled or (self._hidden.any() and reshaped.any()):  # a new parent is a new shape
            hidden, was_hidden = scene.hidden(), self._hidden
            reshaped |= hidden != was_hidden
            self._hidden = hidden
        restyled_slots = np.flatnonzero(material_changed & self._relevant)
        if len(restyled_slots):
            reshaped[restyled_slots] |= self._restyle(restyled_slots, linear)
        if len(scene.slots_with(Morph)):
            morph_changed = material_changed | changes.written[Morph]
            reshaped[self._morphs.update(morph_changed, self._mesh_at)] = True
        if skeletons.regroup(changes.added):
            restyled_slots = np.union1d(restyled_slots, skeletons.wearers)
            reshaped[skeletons.wearers] = True
        if len(restyled_slots):
            self._materials["first_joint"][skeletons.wearers] = skeletons.first_joints
        moved_slots = self._place(moved | reshaped, reshaped)

        return InstanceRecords(
            transforms=self.transforms.records,
            boxes=self.transforms.boxes,
            moved=moved_slots,
            materials=self._materials,
            material_changed=restyled_slots,
            joints=skeletons.palette,
            posed=skeletons.changed,
            morph_weights=self._morphs.weights,
            batch_keys=self._batch_keys.in_use,
        )

    def lit_lists(self, slots: Ints, camera: CameraView) -> tuple[DrawList, DrawList]:
        """The solid meshes, and then the blended ones from the back to the front."""
        if not self._batch_keys.in_use.any_blended:
            return self._batched(slots, self._batch_key), DrawList(slots[:0], [])
        is_blended = self._batch_keys.transparent.take(self._batch_key.take(slots))
        transparent = slots[is_blended]
        depths = np.tile(camera.forward, 2) @ self.transforms.boxes.take(transparent, axis=1)
        transparent = transparent[np.argsort(-depths, kind="stable")]
        runs = self._runs(self._keys(transparent, self._batch_key)) if len(transparent) else []
        opaque = self._batched(slots[~is_blended], self._batch_key)
        return opaque, DrawList(transparent.astype(np.uint32), runs)

    def depth_list(self, slots: Ints) -> DrawList:
        """Only a cut-out's material splits a batch of shadow casters."""
        return self._batched(slots, self._silhouette)

    def apart_from(self, slots: Ints, owner: int) -> Ints:
        """The slots, less those that never block one light."""
        worn = self._scene.shadow_exclusions(owner)
        return np.compress(slots != owner if len(worn) == 1 else ~np.isin(slots, worn), slots)

    def _batched(self, slots: Ints, batch_keys: Ints) -> DrawList:
        if not len(slots):
            return DrawList(slots, [])
        keys = self._keys(slots, batch_keys)
        if (key := int(keys[0])) == keys.min() == keys.max():
            batch = Batch(self._batch_keys[key // 2], key % 2 == 1, 0, len(slots))
            return DrawList(slots.astype(np.uint32), [batch])
        keys = keys.astype(np.min_scalar_type(keys.max()))
        order = np.argsort(keys, kind="stable")  # of small integers, that is a radix sort
        batches = sorted(self._runs(keys.take(order)), key=lambda batch: batch.key.order)
        return DrawList(slots.astype(np.uint32).take(order), batches)

    def _keys(self, slots: Ints, batch_keys: Ints) -> Ints:
        keys = 2 * batch_keys.take(slots)
        if self.transforms.mirrored.any():
            keys += self.transforms.mirrored.take(slots)
        return keys

    def _runs(self, keys: Ints) -> list[Batch]:
        starts = np.append(0, 1 + np.flatnonzero(keys[1:] != keys[:-1]))
        runs = np.column_stack([keys[starts], starts, np.diff(starts, append=len(keys))]).tolist()
        return [Batch(self._batch_keys[key // 2], key % 2 == 1, start, n) for key, start, n in runs]

    def _mesh_at(self, slot: int) -> Mesh | None:
        return (
            self._batch_keys[int(self._batch_key[slot])].mesh
            if self._batch_key[slot] != NO_LOOK
            else None
        )

    def _restyle(self, slots: Ints, linear: bool) -> Mask:
        """Take in changed meshes and materials. Returns which of them changed their outline."""
        scene, before = self._scene, (self._batch_key[slots], self._silhouette[slots])
        self._batch_key[slots] = self._silhouette[slots] = NO_LOOK
        meshes, cut_out = scene.values(MeshRef, slots)["mesh"], np.zeros(len(slots), bool)
        has_mesh = (scene.rows(MeshRef)[slots] > 0) & (meshes > 0)  # a model's parts are drawn
        shown = slots[has_mesh]
        if len(shown):
            materials = scene.values(Material, shown)
            is_faint = (materials["opacity"] < 1) & (materials["alpha_mode"] == 0)
            materials["alpha_mode"][is_faint] = ALPHA_MODES.index("blend")
            numbers = self._batch_keys.take(meshes[has_mesh], materials)
            self._batch_key[shown], self._silhouette[shown] = numbers
            self._materials[shown] = _material_records(materials, scene.rows(Morph)[shown], linear)
            cut_out[has_mesh] = materials["alpha_mode"] > 0  # its factors shape its shadow
        self._batch_keys.give_back(np.concatenate(before))
        return np.asarray(cut_out | (self._silhouette[slots] != before[1]))

    def _place(self, moved: Mask, reshaped: Mask) -> Ints:
        """Returns the slots whose placements changed."""
        scene, skeletons, transforms = self._scene, self._skeletons, self.transforms
        posed = None
        if len(skeletons.wearers):
            posed = skeletons.update(moved, self.origin, self._morphs.swell(skeletons.wearers))
            moved[posed[0]] = True
        moved_slots = np.flatnonzero(moved & self._relevant)
        transforms.begin(moved_slots)
        if not len(moved_slots):
            return moved_slots
        changed = np.flatnonzero(reshaped & self._relevant)
        for start in range(0, len(changed), ROWS_AT_ONCE):
            # Slots in between may be worked out again, unless they would lose a skeleton's box.
            slots = covering(changed[start : start + ROWS_AT_ONCE], 1 if posed else 0.25)
            batch_keys = self._batch_key[slots]
            boxes = self._batch_keys.mesh_boxes.take(batch_keys, axis=1)
            if len(scene.slots_with(Morph)):
                boxes[3:] += self._morphs.swell(slots)
            boxes[3, self._hidden[slots]] = -1  # as for no mesh
            casters = (scene.rows(ShadowCaster)[slots] > 0) & self._batch_keys.has_area.take(
                batch_keys
            )
            transforms.reshape(slots, scene.matrices, boxes, casters)
        if posed:
            transforms.enclose(*posed, scene.matrices, self.origin)
        transforms.finish(moved_slots, scene.matrices, self.origin)
        return moved_slots


def _material_records(columns: Columns, morphs: Ints, linear: bool) -> Records:
    materials = np.zeros(len(morphs), shader_layout.MATERIAL)
    for name in _FACTORS:
        values = columns[name]
        materials[name] = working(values, linear=linear) if name in _COLORS else values
    materials["emissive"] *= columns["emissive_strength"][:, None]
    materials["morph"], materials["first_joint"] = morphs, -1
    return materials
