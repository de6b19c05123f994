"""Cuts animated skinned meshes into limbs, one for each joint, for mirrors to show.

A posed mesh would need a new tree in every frame. A limb keeps its own, and moves by one matrix.
"""

from concurrent.futures import Future
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.components import MeshRef
from engine.components.animation import Rigged
from engine.extract.tracing.background import in_background
from engine.extract.tracing.choice import distances
from engine.maths.arrays import Floats, Ints, Records
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh
from engine.resources.resource import resource_numbered, serial_of
from engine.world.scene import Scene

MOST_LIMBS = 512
_VERTICES_A_FRAME = 4096  # a mesh with more is cut in the background
_FRAMES_BETWEEN_CHOICES = 30  # while there is no room for all, and the nearest are taken
_JOINTS = 4  # that move one limb
_STIFFNESS = 1e-3  # so that a flat limb turns with its own joint, and keeps its thickness

# `slot` is the skinned mesh's, and `mesh` the limb's serial number. Its world matrix is the sum of
# its joints' world matrices, each times its share.
LIMB = np.dtype(
    [
        ("slot", np.int64),
        ("mesh", np.int64),
        ("joints", np.int64, _JOINTS),
        ("joint_slots", np.int64, _JOINTS),
        ("shares", np.float64, (_JOINTS, 4, 4)),
    ]
)


class _Limb(NamedTuple):
    mesh: Mesh
    joints: Ints  # indices into the skin's, its own first
    shares: Floats  # of each joint's skinning matrix


_Cut = list[_Limb]


def _cut_into_limbs(mesh: DeformingMesh) -> _Cut:
    """Give each triangle to the strongest joint of each of its corners, so that limbs overlap."""
    if (joints := mesh.joints) is None or (weights := mesh.joint_weights) is None:
        return []
    strongest = np.take_along_axis(joints, weights.argmax(axis=1)[:, None], 1)[:, 0]
    owners, limbs = strongest[mesh.indices.T], []
    for joint in np.unique(owners).tolist():
        kept, indices = np.unique(mesh.indices[(owners == joint).any(axis=0)], return_inverse=True)
        part = Mesh(
            mesh.positions[kept],
            indices.reshape(-1, 3),
            mesh.normals[kept],
            mesh.uvs[kept],
            second_uvs=None if mesh.second_uvs is None else mesh.second_uvs[kept],
            colors=None if mesh.colors is None else mesh.colors[kept],
        )
        limbs.append(_Limb(part, *_fit(part.positions, joint, joints[kept], weights[kept])))
    return limbs


def _fit(positions: Floats, own: int, joints: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Return the joints and the shares whose one matrix puts vertices nearest to where they skin.

    Skinning is linear in the joints' matrices, so the least squares are solved once for all poses.
    """
    totals = np.bincount(joints.ravel(), weights.ravel(), minlength=_JOINTS)
    totals[own] = np.inf
    chosen = np.argsort(-totals, kind="stable")[:_JOINTS]
    points = np.column_stack([positions.astype(np.float64), np.ones(len(positions))])
    size = max(float(np.ptp(points, axis=0).max()), 1e-6 * np.abs(points).max())
    whole = points.T @ points + np.diag([1, 1, 1, 0]) * _STIFFNESS * len(points) * size**2
    parts = [points.T * (weights * (joints == it)).sum(axis=1) @ points for it in chosen[1:]]
    shares = np.linalg.solve(whole, np.array(parts)).swapaxes(1, 2)
    chosen[totals[chosen] == 0] = own  # the skin may have no such joint
    return chosen, np.array([np.eye(4) - shares.sum(axis=0), *shares])


def world_matrices(scene: Scene, limbs: Records) -> Floats:
    """Return where limbs are. The mesh's own entity stands in for a joint that was deleted."""
    is_alive = scene.entities[limbs["joint_slots"]] == limbs["joints"]
    slots = np.where(is_alive, limbs["joint_slots"], limbs["slot"][:, None])
    return np.asarray((scene.matrices[slots] @ limbs["shares"]).sum(axis=1))


class Limbs:
    """Chooses the skinned meshes that are traced as limbs."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._cuts: WeakKeyDictionary[Mesh, Future[_Cut]] = WeakKeyDictionary()
        self._chosen: dict[tuple[int, ...], _Cut] = {}  # by slot, entity and mesh
        self._candidates: Ints = np.zeros((0, 3), np.int64)
        self._room = MOST_LIMBS
        self._frames_left: int | None = None  # until it must choose again, whatever happens

    def begin_frame(self) -> None:
        if self._frames_left:
            self._frames_left -= 1

    @property
    def is_idle(self) -> bool:
        """Whether the choice stands for as long as the scene does."""
        return self._frames_left is None

    @property
    def is_due(self) -> bool:
        """Whether `choose` has work to do though the scene is as it was."""
        return self._frames_left == 0

    def choose(
        self, slots: Ints, room: int, boxes: Floats, camera: Floats, *, finish: bool
    ) -> tuple[list[int], Records] | None:
        """Take the nearest of these meshes that fit in `room` limbs.

        Return the slots whose limbs go and the limbs that come, or None if nothing changes.
        """
        if not (len(slots) or len(self._candidates)):
            return None
        scene, room = self._scene, min(room, MOST_LIMBS)
        meshes = scene.values(MeshRef, slots)["mesh"]
        candidates = np.column_stack([slots, scene.entities[slots], meshes])
        is_same = room == self._room and np.array_equal(candidates, self._candidates)
        if is_same and not (self.is_due or finish):
            return None
        self._candidates, self._room, self._frames_left = candidates, room, None
        chosen, nearest = {}, np.argsort(distances(boxes.take(slots, axis=1), camera))
        for key in map(tuple, candidates[nearest[:MOST_LIMBS]].tolist()):
            if len(cut := self._cut(key[2], finish=finish)) > room:
                break
            if cut:
                chosen[key], room = cut, room - len(cut)
        if len(chosen) < len(slots) and self._frames_left is None:
            self._frames_left = _FRAMES_BETWEEN_CHOICES
        old, self._chosen = self._chosen, chosen
        new = [it for key in chosen if key not in old for it in self._limbs(key[0], chosen[key])]
        return [key[0] for key in old if key not in chosen], np.array(new, LIMB)

    def _cut(self, serial: int, *, finish: bool) -> _Cut:
        """Return a mesh's limbs, or none while they are being made."""
        if not isinstance(mesh := resource_numbered(Mesh, serial), DeformingMesh):
            return []
        if mesh not in self._cuts and len(mesh.positions) > _VERTICES_A_FRAME:
            self._cuts[mesh] = in_background(lambda: _cut_into_limbs(mesh))
        elif mesh not in self._cuts:
            self._cuts[mesh] = Future()
            self._cuts[mesh].set_result(_cut_into_limbs(mesh))
        if finish or self._cuts[mesh].done():
            return self._cuts[mesh].result()
        self._frames_left = 1
        return []

    def _limbs(self, slot: int, cut: _Cut) -> list[tuple[object, ...]]:
        rigged = self._scene.component(slot, Rigged)
        if not (rigged and (rig := rigged.rig)):
            return []
        slots, binds = self._scene.slots_of(rig.joints), np.tile(np.eye(4), (len(rig.joints), 1, 1))
        binds[:, :3] = rig.skin.joint_from_mesh
        return [
            (slot, serial_of(mesh), rig.joints[joints], slots[joints], binds[joints] @ shares)
            for mesh, joints, shares in cut
            if joints.max() < len(slots)
        ]
