"""Works out the skinning matrices of skinned meshes, and their bounding boxes in that pose."""

import numpy as np

from engine.components.animation import RIGS, Rig, Rigged
from engine.core import shader_layout
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records, lookup
from engine.world.scene import Scene


class Skeletons:
    """The joints of all the scene's rigs, one rig after another. Meshes may share a rig."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rigs: dict[int, Rig] = {}  # held, so that no other takes the same hash
        none: Ints = np.zeros(0, np.int64)
        self.skinned_meshes = none  # slots
        self._rig_indices = none  # by skinned mesh
        self._keys = self._counts = self._firsts = none  # by rig: its hash, and its joints' range
        self._entities = self._slots = none  # by joint, like the three that follow
        self._joint_from_mesh: Floats = np.zeros((3, 4, 0))
        self._boxes: Floats = np.zeros((6, 0), np.float32)
        self._centres = self._half_sizes = self._padding = self._boxes  # the same, in parts
        self.palette: Records = np.zeros(0, shader_layout.INSTANCE_TRANSFORM)
        self.changed = none  # the indices in `palette` that the last `pose` wrote

    @property
    def first_joints(self) -> Ints:
        """The index in `palette` of each skinned mesh's first joint."""
        return self._firsts[self._rig_indices]

    def update_rigs(self, added: Mask) -> bool:
        """Add and drop rigs to match the scene. Return whether `palette` was laid out again."""
        scene, meshes = self._scene, self._scene.slots_with(Rigged)
        if len(meshes) == len(self.skinned_meshes) and not (len(meshes) and added[meshes].any()):
            return False
        keys = scene.values(Rigged, meshes)["rig"]
        kept = np.isin(self._keys, keys)
        for key in self._keys[~kept].tolist():
            del self._rigs[key]
        rows = scene.rows(Rigged)[meshes[~np.isin(keys, self._keys)]].tolist()
        new_rigs = {hash(rig): rig for rig in map(RIGS.at, rows) if rig}
        self._rigs |= new_rigs

        rigs, stay = new_rigs.values(), kept.repeat(self._counts)
        self._keys = np.append(self._keys[kept], np.array(list(new_rigs), np.int64))
        self._counts = np.append(self._counts[kept], [len(rig.joints) for rig in rigs]).astype(int)
        self._firsts = self._counts.cumsum() - self._counts
        self._entities = np.hstack([self._entities[stay], *(rig.joints for rig in rigs)])
        self._slots = np.hstack([self._slots[stay], *(scene.slots_of(rig.joints) for rig in rigs)])
        self._boxes = np.hstack([self._boxes[:, stay], *(rig.skin.boxes for rig in rigs)])
        is_empty = self._boxes[0] > self._boxes[3]
        low, high = np.where(is_empty, 0, self._boxes).reshape(2, 3, -1) / 2
        self._centres, self._half_sizes = low + high, high - low
        self._padding = is_empty * geometry.EMPTY_BOX[3]  # keeps a joint with no vertices out
        binds = (rig.skin.joint_from_mesh.transpose(1, 2, 0) for rig in rigs)
        self._joint_from_mesh = np.dstack([self._joint_from_mesh[..., stay], *binds])
        self.skinned_meshes, self._rig_indices = meshes, lookup(self._keys, keys)[0]
        self.palette = np.zeros(len(self._slots), shader_layout.INSTANCE_TRANSFORM)
        return True

    def pose(self, moved: Mask, origin: Floats, margins: Floats) -> tuple[Ints, Floats]:
        """Pose the rigs in which a joint or a mesh `moved`. Return their meshes' slots and boxes.

        `margins` says how far morph targets move each skinned mesh's vertices. The boxes have the
        shape (6, n), and are relative to `origin`.
        """
        self._replace_lost_joints(moved)
        is_due = np.logical_or.reduceat(moved.take(self._slots), self._firsts)
        is_due[self._rig_indices[moved.take(self.skinned_meshes)]] = True
        self.changed = is_due.repeat(self._counts).nonzero()[0]
        if not len(self.changed):
            return self.changed, self._boxes[:, :0]
        joints = slice(None) if len(self.changed) == len(self._slots) else self.changed
        world = self._scene.matrices.transpose(1, 2, 0).take(self._slots[joints], axis=2)
        matrices = geometry.multiply_columns(world, self._joint_from_mesh[..., joints])
        matrices[:, 3] -= origin[:, None]
        matrices = matrices.astype(np.float32)
        self.palette["rows"][joints] = matrices.transpose(2, 0, 1)

        firsts, rigs = self._firsts, self._rig_indices
        posed: Mask | slice = slice(None)
        if not isinstance(joints, slice):
            counts, posed = self._counts[is_due], is_due[rigs]
            firsts, rigs = counts.cumsum() - counts, (is_due.cumsum() - 1)[rigs[posed]]
        linear = matrices[:, :3]
        centres = np.einsum("ijn,jn->in", linear, self._centres[:, joints]) + matrices[:, 3]
        reach = np.einsum("ijn,jn->in", np.abs(linear), self._half_sizes[:, joints])
        reach += self._padding[joints]
        low = np.minimum.reduceat(centres - reach, firsts, axis=1).take(rigs, axis=1)
        high = np.maximum.reduceat(centres + reach, firsts, axis=1).take(rigs, axis=1)
        if np.count_nonzero(margins):
            stretch = np.maximum.reduceat(np.linalg.norm(matrices[:, :3], axis=1), firsts, axis=1)
            margin = margins[posed] * stretch[:, rigs]
            low, high = low - margin, high + margin
        return self.skinned_meshes[posed], np.concatenate([low, high])

    def _replace_lost_joints(self, moved: Mask) -> None:
        """Bind the vertices of deleted joints to the mesh's own entity, in their rest pose."""
        lost = (self._scene.entities.take(self._slots) != self._entities).nonzero()[0]
        if len(lost):
            mesh_of_rig = np.zeros(len(self._keys), np.intp)
            mesh_of_rig[self._rig_indices] = self.skinned_meshes
            slots = self._slots[lost] = mesh_of_rig.repeat(self._counts)[lost]
            self._entities[lost], moved[slots] = self._scene.entities[slots], True
            self._joint_from_mesh[..., lost] = np.eye(3, 4)[..., None]
