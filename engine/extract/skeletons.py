"""The matrices that skinned meshes follow, and the boxes that they then fill."""

import numpy as np

from engine.components.animation import RIGS, Rig, Rigged
from engine.core import shader_layout
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records, lookup
from engine.world.scene import Scene


class Skeletons:
    """Every rig's joints, one after another. A `wearer` is the slot of a mesh that has a rig."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rigs: dict[int, Rig] = {}  # held, so that no other takes the same hash
        none: Ints = np.zeros(0, np.int64)
        self.wearers = self._worn = none  # and each one's rig
        self._keys = self._counts = self._firsts = none  # by rig
        self._entities = self._slots = none  # by joint, like the three that follow
        self._joint_from_mesh: Floats = np.zeros((3, 4, 0))
        self._boxes: Floats = np.zeros((6, 0), np.float32)
        self.palette: Records = np.zeros(0, shader_layout.INSTANCE_TRANSFORM)
        self.changed = none  # in the palette, by the last update

    @property
    def first_joints(self) -> Ints:
        """Where in the palette each wearer's joints start."""
        return self._firsts[self._worn]

    def regroup(self, added: Mask) -> bool:
        """Take in rigs that came or went, and say whether any may have."""
        scene, wearers = self._scene, self._scene.slots_with(Rigged)
        if len(wearers) == len(self.wearers) and not added[wearers].any():
            return False
        keys = scene.values(Rigged, wearers)["rig"]
        kept = np.isin(self._keys, keys)
        for key in self._keys[~kept].tolist():
            del self._rigs[key]
        rows = scene.rows(Rigged)[wearers[~np.isin(keys, self._keys)]].tolist()
        added = {hash(rig): rig for rig in map(RIGS.at, rows) if rig}
        self._rigs |= added

        rigs, stay = added.values(), kept.repeat(self._counts)
        self._keys = np.append(self._keys[kept], np.array(list(added), np.int64))
        self._counts = np.append(self._counts[kept], [len(rig.joints) for rig in rigs]).astype(int)
        self._firsts = self._counts.cumsum() - self._counts
        self._entities = np.hstack([self._entities[stay], *(rig.joints for rig in rigs)])
        self._slots = np.hstack([self._slots[stay], *(scene.slots_of(rig.joints) for rig in rigs)])
        self._boxes = np.hstack([self._boxes[:, stay], *(rig.skin.boxes for rig in rigs)])
        binds = (rig.skin.joint_from_mesh.transpose(1, 2, 0) for rig in rigs)
        self._joint_from_mesh = np.dstack([self._joint_from_mesh[..., stay], *binds])
        self.wearers, self._worn = wearers, lookup(self._keys, keys)[0]
        self.palette = np.zeros(len(self._slots), shader_layout.INSTANCE_TRANSFORM)
        return True

    def update(self, moved: Mask, origin: Floats, swell: Floats) -> tuple[Ints, Floats]:
        """Pose the rigs in which anything `moved`. Returns their wearers, and those meshes' boxes.

        `swell` is how far morph targets push each wearer's vertices.
        """
        self._replace_lost_joints(moved)
        is_due = np.logical_or.reduceat(moved.take(self._slots), self._firsts)
        is_due[self._worn[moved.take(self.wearers)]] = True
        self.changed = np.flatnonzero(is_due.repeat(self._counts))
        if not len(self.changed):
            return self.changed, self._boxes[:, :0]
        joints = slice(None) if is_due.all() else self.changed
        world = self._scene.matrices.transpose(1, 2, 0).take(self._slots[joints], axis=2)
        matrices = geometry.chain_columns(world, self._joint_from_mesh[..., joints])
        matrices[:, 3] -= origin[:, None]
        matrices = matrices.astype(np.float32)
        self.palette["rows"][joints] = matrices.transpose(2, 0, 1)

        counts = self._counts[is_due]
        firsts, posed = counts.cumsum() - counts, is_due[self._worn]
        rigs = (is_due.cumsum() - 1)[self._worn[posed]]
        boxes = geometry.moved_boxes(matrices, self._boxes[:, joints])
        low = np.minimum.reduceat(boxes[:3], firsts, axis=1)[:, rigs]
        high = np.maximum.reduceat(boxes[3:], firsts, axis=1)[:, rigs]
        if swell.any():
            stretch = np.maximum.reduceat(np.linalg.norm(matrices[:, :3], axis=1), firsts, axis=1)
            margin = swell[posed] * stretch[:, rigs]
            low, high = low - margin, high + margin
        return self.wearers[posed], np.vstack([low, high])

    def _replace_lost_joints(self, moved: Mask) -> None:
        """What a deleted joint moved goes back to how it was modelled, at the mesh's own entity."""
        lost = np.flatnonzero(self._scene.entities.take(self._slots) != self._entities)
        if len(lost):
            wearer_of = np.zeros(len(self._keys), np.intp)
            wearer_of[self._worn] = self.wearers
            slots = self._slots[lost] = wearer_of.repeat(self._counts)[lost]
            self._entities[lost], moved[slots] = self._scene.entities[slots], True
            self._joint_from_mesh[..., lost] = np.eye(3, 4)[..., None]
