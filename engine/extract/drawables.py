"""The entities that have a mesh: their records for the GPU, and their batches."""

import numpy as np

from engine.components import Material, MeshRef, Morph, Record, ShadowCaster
from engine.components.material import ALPHA_MODES
from engine.components.table import Columns
from engine.core import shader_layout
from engine.extract.batch_keys import NO_LOOK, Looks
from engine.extract.frame import Batch, DrawList, InstanceRecords
from engine.extract.instance_transforms import Placements
from engine.extract.morphs import Morphs
from engine.extract.skeletons import Skeletons
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, Mask, Records, covering, grown
from engine.maths.camera_view import Viewpoint
from engine.maths.color import working
from engine.resources.mesh import Mesh
from engine.world.scene import Scene

_COLORS = ("color", "specular", "emissive")
_FACTORS = [name for name in shader_layout.SURFACE.names or () if name in Material._fields]


class Drawables:
    """Arrays by slot, recomputed only where the scene changed."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._looks = Looks()
        self._skeletons, self._morphs = Skeletons(scene), Morphs(scene)
        self._bookmarks: dict[type[Record], int] = {MeshRef: 0, Material: 0}
        self._linear: bool | None = None
        self._look: Ints = np.zeros(0, np.int32)
        self._silhouette: Ints = np.zeros(0, np.int32)
        self._hidden: Mask = np.zeros(0, bool)
        self._relevant: Mask = np.zeros(0, bool)  # the slots that have a mesh, or lately had
        self._surfaces = np.zeros(0, shader_layout.SURFACE)
        self.origin: Floats = np.full(3, np.nan)
        self.placements = Placements()

    def update(self, origin: Floats, *, linear: bool) -> InstanceRecords:
        scene, skeletons = self._scene, self._skeletons
        if len(scene) > len(self._look):
            self._look = grown(self._look, len(scene))
            self._silhouette = grown(self._silhouette, len(scene))
            self._hidden = grown(self._hidden, len(scene))
            self._relevant = grown(self._relevant, len(scene))
            self._surfaces = grown(self._surfaces, len(scene))
            self.placements.grow(len(scene))

        restyled = scene.rebuilt.copy() if linear == self._linear else np.ones(len(scene), bool)
        for kind, bookmark in self._bookmarks.items():
            restyled |= kind._table.stamps.written_since(bookmark, scene.rows(kind))
            self._bookmarks[kind] = kind._table.stamps.bookmark()
        reshaped = scene.reshaped | scene.rebuilt
        moved = scene.moved if origin is self.origin else np.ones(len(scene), bool)
        self.origin, self._linear = origin, linear

        is_restyled = restyled.any()
        if is_restyled:
            self._relevant = (scene.rows(MeshRef) | self._look) > 0
        if is_restyled or (self._hidden.any() and reshaped.any()):  # a new parent is a new shape
            hidden, was_hidden = scene.hidden(), self._hidden
            reshaped |= hidden != was_hidden
            self._hidden = hidden
        restyled_slots = np.flatnonzero(restyled & self._relevant)
        if len(restyled_slots):
            reshaped[restyled_slots] |= self._restyle(restyled_slots, linear)
        reshaped[self._morphs.update(restyled, self._mesh_at)] = True
        if skeletons.regroup():
            restyled_slots = np.union1d(restyled_slots, skeletons.wearers)
            reshaped[skeletons.wearers] = True
        if len(restyled_slots):
            self._surfaces["first_joint"][skeletons.wearers] = skeletons.first_joints
        moved_slots = self._place(moved | reshaped, reshaped)

        return InstanceRecords(
            placements=self.placements.records,
            boxes=self.placements.boxes,
            moved=moved_slots,
            surfaces=self._surfaces,
            restyled=restyled_slots,
            joints=skeletons.palette,
            posed=skeletons.changed,
            morph_weights=self._morphs.weights,
            looks=self._looks.in_use,
        )

    def lit_lists(self, slots: Ints, eye: Viewpoint) -> tuple[DrawList, DrawList]:
        """The solid meshes, and then the blended ones from the back to the front."""
        if not self._looks.in_use.any_blended:
            return self._batched(slots, self._look), DrawList(slots[:0], [])
        is_blended = self._looks.blended.take(self._look.take(slots))
        blended = slots[is_blended]
        depths = np.tile(eye.forward, 2) @ self.placements.boxes.take(blended, axis=1)
        blended = blended[np.argsort(-depths, kind="stable")]
        runs = self._runs(self._keys(blended, self._look)) if len(blended) else []
        solid = self._batched(slots[~is_blended], self._look)
        return solid, DrawList(blended.astype(np.uint32), runs)

    def depth_list(self, slots: Ints) -> DrawList:
        """Only a cut-out's material splits a batch of shadow casters."""
        return self._batched(slots, self._silhouette)

    def apart_from(self, slots: Ints, owner: int) -> Ints:
        """The slots, less those that never block one light."""
        worn = self._scene.worn_by(owner)
        return np.compress(slots != owner if len(worn) == 1 else ~np.isin(slots, worn), slots)

    def _batched(self, slots: Ints, looks: Ints) -> DrawList:
        if not len(slots):
            return DrawList(slots, [])
        keys = self._keys(slots, looks)
        if (key := int(keys[0])) == keys.min() == keys.max():
            batch = Batch(self._looks[key // 2], key % 2 == 1, 0, len(slots))
            return DrawList(slots.astype(np.uint32), [batch])
        keys = keys.astype(np.min_scalar_type(keys.max()))
        order = np.argsort(keys, kind="stable")  # of small integers, that is a radix sort
        batches = sorted(self._runs(keys.take(order)), key=lambda batch: batch.look.order)
        return DrawList(slots.astype(np.uint32).take(order), batches)

    def _keys(self, slots: Ints, looks: Ints) -> Ints:
        keys = 2 * looks.take(slots)
        if self.placements.mirrored.any():
            keys += self.placements.mirrored.take(slots)
        return keys

    def _runs(self, keys: Ints) -> list[Batch]:
        starts = np.append(0, 1 + np.flatnonzero(keys[1:] != keys[:-1]))
        runs = np.column_stack([keys[starts], starts, np.diff(starts, append=len(keys))]).tolist()
        return [Batch(self._looks[key // 2], key % 2 == 1, start, n) for key, start, n in runs]

    def _mesh_at(self, slot: int) -> Mesh | None:
        return self._looks[int(self._look[slot])].mesh if self._look[slot] != NO_LOOK else None

    def _restyle(self, slots: Ints, linear: bool) -> Mask:
        """Take in changed meshes and materials. Returns which of them changed their outline."""
        scene, before = self._scene, (self._look[slots], self._silhouette[slots])
        self._look[slots] = self._silhouette[slots] = NO_LOOK
        meshes, cut_out = scene.values(MeshRef, slots)["mesh"], np.zeros(len(slots), bool)
        has_mesh = (scene.rows(MeshRef)[slots] > 0) & (meshes > 0)  # a model's parts are drawn
        shown = slots[has_mesh]
        if len(shown):
            materials = scene.values(Material, shown)
            is_faint = (materials["opacity"] < 1) & (materials["alpha_mode"] == 0)
            materials["alpha_mode"][is_faint] = ALPHA_MODES.index("blend")
            numbers = self._looks.take(meshes[has_mesh], materials)
            self._look[shown], self._silhouette[shown] = numbers
            self._surfaces[shown] = _surfaces(materials, scene.rows(Morph)[shown], linear)
            cut_out[has_mesh] = materials["alpha_mode"] > 0  # its factors shape its shadow
        self._looks.give_back(np.concatenate(before))
        return np.asarray(cut_out | (self._silhouette[slots] != before[1]))

    def _place(self, moved: Mask, reshaped: Mask) -> Ints:
        """Returns the slots whose placements changed."""
        scene, skeletons, placements = self._scene, self._skeletons, self.placements
        posed = None
        if len(skeletons.wearers):
            posed = skeletons.update(moved, self.origin, self._morphs.swell(skeletons.wearers))
            moved[posed[0]] = True
        moved_slots = np.flatnonzero(moved & self._relevant)
        placements.begin(moved_slots)
        if not len(moved_slots):
            return moved_slots
        changed = np.flatnonzero(reshaped & self._relevant)
        for start in range(0, len(changed), ROWS_AT_ONCE):
            # Slots in between may be worked out again, unless they would lose a skeleton's box.
            slots = covering(changed[start : start + ROWS_AT_ONCE], 1 if posed else 0.25)
            looks = self._look[slots]
            boxes = self._looks.mesh_boxes.take(looks, axis=1)
            if len(scene.having(Morph)):
                boxes[3:] += self._morphs.swell(slots)
            boxes[3, self._hidden[slots]] = -1  # as for no mesh
            casters = (scene.rows(ShadowCaster)[slots] > 0) & self._looks.has_area.take(looks)
            placements.reshape(slots, scene.matrices, boxes, casters)
        if posed:
            placements.enclose(*posed, scene.matrices, self.origin)
        placements.finish(moved_slots, scene.matrices, self.origin)
        return moved_slots


def _surfaces(materials: Columns, morphs: Ints, linear: bool) -> Records:
    surfaces = np.zeros(len(morphs), shader_layout.SURFACE)
    for name in _FACTORS:
        values = materials[name]
        surfaces[name] = working(values, linear=linear) if name in _COLORS else values
    surfaces["emissive"] *= materials["emissive_strength"][:, None]
    surfaces["morph"], surfaces["first_joint"] = morphs, -1
    return surfaces
