"""Gives each skinned or morphed mesh that holds its pose a rigid copy, which can be traced."""

from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from engine.components import MeshRef, Morph
from engine.components.animation import Rigged
from engine.extract.tracing.background import in_background
from engine.extract.tracing.backlog import Changed
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh
from engine.resources.resource import resource_numbered, serial_of
from engine.world.scene import Scene

MOST_POSED = 32
_STILL_FRAMES = 8  # for which a pose must hold
_LOOKS_A_FRAME = 2
_VERTICES_A_FRAME = 4096  # a mesh with more is posed in the background


@dataclass
class _Pose:
    mesh: Mesh
    weights: list[float]
    palette: Floats | None  # into the space of the mesh's own entity
    watched: Ints  # the slots of the entity and its joints
    since: int  # a frame
    is_first: bool = True  # the mesh has been seen in no other pose
    job: Future[Mesh] | None = None
    copy: Mesh | None = None

    def matches(self, other: "_Pose") -> bool:
        if self.mesh is not other.mesh or self.weights != other.weights:
            return False
        if self.palette is None or other.palette is None:
            return self.palette is other.palette
        return bool(np.abs(self.palette - other.palette).max() <= 1e-6 * np.abs(self.palette).max())

    def rigid_copy(self) -> Mesh:
        mesh = self.mesh
        if not isinstance(mesh, DeformingMesh):
            return mesh
        positions = mesh.posed(self.weights, self.palette)
        return Mesh(
            positions.clip(-1e11, 1e11),
            mesh.indices,
            None,  # the mesh's own normals are not of this pose
            mesh.uvs,
            second_uvs=mesh.second_uvs,
            colors=mesh.colors,
        )


class Poses:
    """Looks at a few of the deformed casters in each frame, and copies those that have not changed.

    A copy is dropped as soon as its pose changes, so a mesh is not traced while it is animated.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._poses: dict[int, _Pose | None] = {}  # by slot; None until it is looked at
        self._queue: list[int] = []  # the slots that have no copy yet
        self._frame = 0

    @property
    def is_complete(self) -> bool:
        """Whether each mesh has a copy, or has been seen to be animated."""
        return not any(not (pose := self._poses[it]) or pose.is_first for it in self._queue)

    @property
    def is_idle(self) -> bool:
        """Whether each mesh has a copy."""
        return not self._queue

    def serials(self, slots: Ints, serials: Ints) -> Ints:
        """Return the serial numbers of these slots' meshes, with the copies' in their places."""
        if self._poses:
            for index in np.flatnonzero(np.isin(slots, list(self._poses))).tolist():
                if (pose := self._poses[int(slots[index])]) and pose.copy:
                    serials[index] = serial_of(pose.copy)
        return serials

    def traceable(self, casts: Mask) -> Mask:
        """Return the casters, less the deformed ones that have no copy."""
        result = casts.copy()
        if self._poses:  # which has some of the deformed casters, if there are any
            result[self._scene.slots_with(Rigged)] = result[self._scene.slots_with(Morph)] = False
            result[[slot for slot, pose in self._poses.items() if pose and pose.copy]] = True
        return result

    def update(self, casts: Mask, changed: Changed | None, *, finish: bool) -> list[int]:
        """Follow a frame's changes. Return the slots that gained or lost a copy."""
        self._frame += 1
        touched = self._follow(casts, changed) if changed else []
        for slot in self._queue[: None if finish else _LOOKS_A_FRAME]:
            self._queue.remove(slot)
            if self._advance(slot, finish=finish):
                touched.append(slot)
            else:
                self._queue.append(slot)
        return touched

    def _follow(self, casts: Mask, changed: Changed) -> list[int]:
        scene, lost = self._scene, []
        rigged, morphed = scene.slots_with(Rigged), scene.slots_with(Morph)
        if not (self._poses or len(rigged) or len(morphed)):
            return []
        slots = np.append(rigged, morphed)
        is_deformed = np.zeros(len(casts), bool)
        is_deformed[slots] = casts[slots]
        self._poses = {slot: pose for slot, pose in self._poses.items() if is_deformed[slot]}
        for slot in slots[casts[slots]][: 2 * MOST_POSED].tolist():
            if len(self._poses) < MOST_POSED:
                self._poses.setdefault(slot, None)
        is_due = changed.moved | changed.rewritten
        for slot, pose in self._poses.items():
            if pose and pose.copy and is_due[pose.watched].any() and self._look(slot) is not pose:
                lost.append(slot)
        self._queue = [
            slot
            for slot in dict.fromkeys([*self._queue, *self._poses])
            if slot in self._poses and not ((pose := self._poses[slot]) and pose.copy)
        ]
        return lost

    def _advance(self, slot: int, *, finish: bool) -> bool:
        """Look at a mesh that has no copy. Return whether it has one now."""
        pose = self._look(slot)
        if not finish and self._frame - pose.since < _STILL_FRAMES:
            return False
        if not (pose.job or finish) and len(pose.mesh.positions) > _VERTICES_A_FRAME:
            pose.job = in_background(pose.rigid_copy)
        if finish or not pose.job or pose.job.done():
            pose.copy = pose.job.result() if pose.job else pose.rigid_copy()
        return pose.copy is not None

    def _look(self, slot: int) -> _Pose:
        """Return a slot's pose: the same object as last time, unless it has changed."""
        scene, watched, palette = self._scene, np.array([slot]), None
        mesh = resource_numbered(Mesh, int(scene.values(MeshRef, watched)["mesh"][0]))
        morph, rigged = scene.component(slot, Morph), scene.component(slot, Rigged)
        count = len(mesh.target_reach) if isinstance(mesh, DeformingMesh) else 0
        weights = [*(morph.weights if morph else ()), *[0.0] * count][:count]
        if rigged and (rig := rigged.rig):
            joints, own = scene.slots_of(rig.joints), scene.matrices[slot]
            palette = geometry.multiply(scene.matrices[joints], rig.skin.joint_from_mesh)
            palette[scene.entities[joints] != rig.joints] = own  # deleted
            palette[:, :, 3] -= own[:, 3]
            palette, watched = np.linalg.pinv(own[:, :3]) @ palette, np.append(joints, slot)
        old, new = self._poses[slot], _Pose(mesh, weights, palette, watched, self._frame)
        if old and old.matches(new):
            return old
        self._poses[slot], new.is_first = new, old is None
        return new
