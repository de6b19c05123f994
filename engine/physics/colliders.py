"""Gathers the Colliders and meshes on and under an entity into the colliders of one body."""

import warnings
from collections.abc import Container

import numpy as np
from pyglm import glm

from engine.components import Character, Collider, MeshRef, Morph
from engine.components.animation import Rig, Rigged
from engine.components.physics import SHAPES
from engine.core.errors import GloamWarning
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask
from engine.physics.layer_names import layers_of
from engine.physics.shapes import PlacedMesh, Pose, shapes_of
from engine.physics.solver import Solid
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh
from engine.resources.resource import resource_numbered
from engine.world.scene import Scene

_ROUNDING = 1e-6  # the most by which a number in a matrix changes without a change of shape


class ColliderSet:
    """A snapshot of all that a body's colliders are made from, in the body's own space.

    The body's `slots` are oldest first. `holders` has, for each, the slot whose Collider its mesh
    belongs to. `solid_slot` is solid even if it has no Collider, unless another slot is.
    """

    def __init__(
        self, scene: Scene, slots: Ints, holders: Ints, pose: Pose, solid_slot: int | None
    ) -> None:
        self._scene, self._slots, self.holders, self._pose = scene, slots, holders, pose
        self._colliders = colliders = scene.values(Collider, slots)
        self._has_collider = scene.rows(Collider)[slots] > 0
        if solid_slot is not None and not (self._has_collider & ~colliders["trigger"]).any():
            self._has_collider |= slots == solid_slot
        is_character = scene.rows(Character)[slots] > 0
        names = (it.tolist() for it in (colliders["layer"], colliders["ignores"], is_character))
        self._layer_keys = list(zip(*names, strict=True))
        self.layers = {
            key: layers_of(scene.component(slot, Character), scene.component(slot, Collider))
            for key, slot in dict(zip(self._layer_keys, slots.tolist(), strict=True)).items()
        }
        self._meshes = scene.values(MeshRef, slots)["mesh"] * (scene.rows(MeshRef)[slots] > 0)
        self.matrices = self._in_body(scene.matrices[slots])
        self._palettes: dict[int, Floats] = {}  # by index in `slots`, like the next
        self._weights: dict[int, tuple[float, ...]] = {}
        self.joints: list[int] = []  # the slots that its skinned meshes follow

        is_unsized, has_mesh = self._has_collider & ~colliders["size"].any(axis=1), self._meshes > 0
        is_shaping = is_unsized & has_mesh
        if len(gathering := slots[is_unsized & ~has_mesh]):  # as in `_meshes_of`
            is_shaping |= has_mesh & np.isin(holders, gathering)
        self.used = self._has_collider | is_shaping
        self._note_deformation(is_shaping)
        self.entities = scene.entities[slots]
        arrays = self.entities, holders, self._has_collider, is_character, self._meshes
        self.columns = *arrays, *colliders.values()
        # What `matches` compares: the first must be equal, and the second equal but for rounding.
        self.exact_inputs = [it.tobytes() for it in self.columns], self._weights, self.layers
        self.matrix_inputs = np.concatenate([self.matrices[self.used], *self._palettes.values()])

    def matches(self, other: "ColliderSet") -> bool:
        """Return whether the two would give the same colliders."""
        return (
            self.exact_inputs == other.exact_inputs
            and self.matrix_inputs.shape == other.matrix_inputs.shape
            and bool(np.abs(self.matrix_inputs - other.matrix_inputs).max(initial=0) < _ROUNDING)
        )

    def keep_from(self, old: "ColliderSet") -> set[int]:
        """Return the entities whose colliders are as they were in an `old` set of the same body.

        Those keep the matrices that they were made from, so that small moves add up.
        """
        has_other_layers = any(old.layers.get(key, it) != it for key, it in self.layers.items())
        if has_other_layers or len(self.entities) == len(old.entities) == 1:
            return set()
        before = np.searchsorted(old.entities, self.entities).clip(max=len(old.entities) - 1)
        is_same = self.is_rigid() & old.is_rigid()[before]
        is_same &= np.abs(self.matrices - old.matrices[before]).max(axis=(1, 2)) < _ROUNDING
        for column, old_column in zip(self.columns, old.columns, strict=True):
            is_same &= (column == old_column[before]).reshape(len(before), -1).all(axis=1)
        has_changed = old.used.copy()
        has_changed[before[is_same]] = False
        stale = np.append(self.holders[self.used & ~is_same], old.holders[has_changed])
        is_kept = self.used & ~np.isin(self.holders, stale)
        self.matrices[is_kept] = old.matrices[before[is_kept]]
        self.matrix_inputs[: np.count_nonzero(self.used)] = self.matrices[self.used]
        return set(self.entities[is_kept & self._has_collider].tolist())

    def adopt(self, matrix_inputs: Floats) -> bool:
        """Take another set's `matrix_inputs` if only rounding tells them apart. Return whether."""
        if matrix_inputs.shape != self.matrix_inputs.shape:
            return False
        reach = np.abs(matrix_inputs).max(initial=1)
        if np.abs(matrix_inputs - self.matrix_inputs).max(initial=0) > 4e-6 * reach:
            return False
        self.matrix_inputs, start = matrix_inputs, np.count_nonzero(self.used)
        self.matrices[self.used] = matrix_inputs[:start]
        for palette in self._palettes.values():
            palette[:] = matrix_inputs[start : start + len(palette)]
            start += len(palette)
        return True

    def solids(self, *, is_dynamic: bool, kept: Container[int] = ()) -> list[Solid]:
        """Return the colliders for the solver, but for those of the `kept` entities.

        A dynamic body's are convex where they may be.
        """
        solids, entities = [], self.entities.tolist()
        for index in np.flatnonzero(self._has_collider).tolist():
            if (entity := entities[index]) in kept:
                continue
            collider = {name: column[index] for name, column in self._colliders.items()}
            is_sized, held = collider["size"].any(), np.flatnonzero(self._meshes_of(index)).tolist()
            if is_sized and SHAPES[collider["shape"]] in ("hull", "mesh"):
                message = 'a "hull" or "mesh" Collider that is given a size is only a box'
                warnings.warn(message, GloamWarning, stacklevel=2)
            offset = np.zeros((3, 4))
            offset[:, 3] = self.matrices[index, :, :3] @ collider["offset"]
            meshes = [] if is_sized else [self._placed(it, offset) for it in held]
            shapes = shapes_of(
                SHAPES[collider["shape"]],
                collider["size"],
                self.matrices[index] + offset,
                [it for it in meshes if it.mesh.mode == "triangles"],
                convex=is_dynamic or collider["trigger"],
            )
            trigger, friction, bounce = (
                collider[name].item() for name in ("trigger", "friction", "bounce")
            )
            layers = self.layers[self._layer_keys[index]]
            solids += [Solid(entity, it, trigger, friction, bounce, layers) for it in shapes]
        return solids

    def is_rigid(self) -> Mask:
        """Return the slots that colliders are made from, and that no skin or morph deforms."""
        is_rigid = self.used.copy()
        is_rigid[[*self._palettes, *self._weights]] = False
        return is_rigid

    def _meshes_of(self, index: int) -> Mask:
        """Return the slots whose meshes shape a Collider: its own, or else those under it."""
        slot = self._slots[index]
        held = self._slots == slot if self._meshes[index] > 0 else self.holders == slot
        return np.asarray(held & (self._meshes > 0))

    def _note_deformation(self, among: Mask) -> None:
        scene, slots = self._scene, self._slots
        deforms = among & ((scene.rows(Rigged)[slots] | scene.rows(Morph)[slots]) > 0)
        for index in np.flatnonzero(deforms).tolist():
            slot = int(slots[index])
            if morph := scene.component(slot, Morph):
                self._weights[index] = tuple(morph.weights)
            if (rigged := scene.component(slot, Rigged)) and rigged.rig:
                self._palettes[index] = self._palette(slot, rigged.rig)

    def _palette(self, slot: int, rig: Rig) -> Floats:
        scene, joints = self._scene, self._scene.slots_of(rig.joints)
        palette = geometry.multiply(scene.matrices[joints], rig.skin.joint_from_mesh)
        palette[scene.entities[joints] != rig.joints] = scene.matrices[slot]  # deleted
        self.joints += joints.tolist()
        return self._in_body(palette)

    def _placed(self, index: int, offset: Floats) -> PlacedMesh:
        mesh, matrix = resource_numbered(Mesh, int(self._meshes[index])), self.matrices[index]
        if not isinstance(mesh, DeformingMesh):
            return PlacedMesh(mesh, matrix + offset)
        count, palette = len(mesh.target_reach), self._palettes.get(index)
        weights = [*self._weights.get(index, ()), *[0] * count][:count]
        is_skinned = palette is not None and mesh.joints is not None
        matrix = np.eye(3, 4) if is_skinned else matrix
        return PlacedMesh(mesh, matrix + offset, mesh.posed(weights, palette))

    def _in_body(self, matrices: Floats) -> Floats:
        matrices[:, :, 3] -= tuple(self._pose.position)
        return np.asarray(np.array(glm.mat3_cast(self._pose.rotation)).T @ matrices)
