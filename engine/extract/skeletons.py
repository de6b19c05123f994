"""Works out the skinning matrices of skinned meshes, and their bounding boxes in that pose."""

import numpy as np

from engine.components.animation import RIGS, Rig, Rigged
from engine.core import shader_layout
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records, lookup
from engine.world.scene import Scene

_OUTWARDS = np.repeat([[-1], [1]], 3, axis=0).astype(np.float32)


class Skeletons:
    """The joints of all the scene's rigs, one rig after another. Meshes may share a rig."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rigs: dict[int, Rig] = {}  # held, so that no other takes the same hash
        none: Ints = np.zeros(0, np.int64)
        self.skinned_meshes = none  # slots
        self._rig_indices = none  # by skinned mesh
        self._keys = self._counts = self._firsts = none  # by rig: its hash, and its joints' range
        self._entities = self._slots = none  # by joint, like the four that follow
        self._joint_from_mesh: Floats = np.zeros((3, 4, 0))
        self._joint_boxes: Floats = np.zeros((6, 0), np.float32)
        self._box_weights: Floats = _box_weights_of(self._joint_boxes)
        self._padding: Floats = np.zeros(0, np.float32)
        self.boxes = self._joint_boxes  # by skinned mesh, relative to the origin
        self.palette: Records = np.zeros(0, shader_layout.INSTANCE_TRANSFORM)
        self.changed = none  # the indices in `palette` that the last `pose` wrote

    @property
    def first_joints(self) -> Ints:
        """The index in `palette` of each skinned mesh's first joint."""
        return self._firsts[self._rig_indices]

    def update_rigs(self, added: Mask) -> bool:
        """Add and drop rigs to match the scene. Return whether `palette` was laid out again."""
        scene, meshes = self._scene, self._scene.slots_with(Rigged)
        if len(meshes) == len(self.skinned_meshes) and not np.count_nonzero(added[meshes]):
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
        boxes = np.hstack([self._joint_boxes[:, stay], *(rig.skin.boxes for rig in rigs)])
        self._joint_boxes, self._box_weights = boxes, _box_weights_of(boxes)
        # This keeps a joint with no vertices out of its rig's box.
        self._padding = (boxes[0] > boxes[3]) * geometry.EMPTY_BOX[3]
        binds = (rig.skin.joint_from_mesh.transpose(1, 2, 0) for rig in rigs)
        self._joint_from_mesh = np.dstack([self._joint_from_mesh[..., stay], *binds])
        self.skinned_meshes, self._rig_indices = meshes, lookup(self._keys, keys)[0]
        self.palette = np.zeros(len(self._slots), shader_layout.INSTANCE_TRANSFORM)
        self.boxes = np.repeat(geometry.EMPTY_BOX, len(meshes), axis=1)
        return True

    def pose(self, moved: Mask, origin: Floats, margins: Floats | None) -> Ints:
        """Pose the rigs in which a joint or a mesh `moved`. Return the slots of their meshes.

        `margins` says how far morph targets move each skinned mesh's vertices.
        """
        firsts, rigs = self._firsts, self._rig_indices
        is_due = np.logical_or.reduceat(moved.take(self._slots), firsts)
        joints: Ints | slice = slice(None)
        posed: Mask | slice = slice(None)
        if np.count_nonzero(is_due) == len(is_due):
            self.changed = np.arange(len(self._slots))
        else:
            is_due[rigs[moved.take(self.skinned_meshes)]] = True
            self.changed = joints = is_due.repeat(self._counts).nonzero()[0]
            if not len(joints):
                return joints
            counts, posed = self._counts[is_due], is_due[rigs]
            firsts, rigs = counts.cumsum() - counts, (is_due.cumsum() - 1)[rigs[posed]]

        world = self._scene.matrices.transpose(1, 2, 0).take(self._slots[joints], axis=2)
        world[:, 3] -= origin[:, None]
        matrices = geometry.multiply_columns(world, self._joint_from_mesh[..., joints])
        matrices = matrices.astype(np.float32)
        self.palette["rows"][joints] = matrices.transpose(2, 0, 1)

        linear = matrices[:, :3]
        terms = np.concatenate([matrices, np.abs(linear)], axis=1)
        reach = np.einsum("ijn,sjn->sin", terms, self._box_weights[..., joints]).reshape(6, -1)
        reach += self._padding[joints]
        reach = np.maximum.reduceat(reach, firsts, axis=1).take(rigs, axis=1)
        if margins is not None and np.count_nonzero(margins):
            stretch = np.maximum.reduceat(np.linalg.norm(linear, axis=1), firsts, axis=1)
            reach += np.tile(margins[posed] * stretch[:, rigs], (2, 1))
        self.boxes[:, posed] = reach * _OUTWARDS
        return self.skinned_meshes[posed]

    def replace_lost_joints(self, moved: Mask) -> None:
        """Bind the vertices of deleted joints to the mesh's own entity, and mark that as moved."""
        lost = (self._scene.entities.take(self._slots) != self._entities).nonzero()[0]
        if len(lost):
            mesh_of_rig = np.zeros(len(self._keys), np.intp)
            mesh_of_rig[self._rig_indices] = self.skinned_meshes
            slots = self._slots[lost] = mesh_of_rig.repeat(self._counts)[lost]
            self._entities[lost], moved[slots] = self._scene.entities[slots], True
            self._joint_from_mesh[..., lost] = np.eye(3, 4)[..., None]


def _box_weights_of(boxes: Floats) -> Floats:
    """Return weights, (2, 7, n), that give how far each box reaches down and up an axis.

    They multiply that axis's row of a matrix, followed by its first three absolute values.
    """
    low, high = np.where(boxes[0] > boxes[3], 0, boxes).reshape(2, 3, -1) / 2
    centres, half_sizes = np.vstack([low + high, np.ones_like(low[:1])]), high - low
    return np.array([np.vstack([side * centres, half_sizes]) for side in (-1, 1)])
