"""Keeps the per-instance data of every mesh up to date."""

import numpy as np

from engine.components import Flashlight, Material, MeshRef, Morph, ShadowCaster, Transform
from engine.components.material import ALPHA_MODES
from engine.components.record import fields_of
from engine.components.table import Columns
from engine.core import shader_layout
from engine.extract.batch_key_table import NO_KEY, BatchKeyTable
from engine.extract.batch_keys import ALWAYS, WITH_TIME
from engine.extract.frame import InstanceRecords
from engine.extract.instance_transforms import InstanceTransforms
from engine.extract.material_extensions import extensions_of
from engine.extract.merging.merger import Merged, MeshMerger
from engine.extract.merging.small_maps import SmallMaps
from engine.extract.morphs import Morphs
from engine.extract.reflection_layers import reflecting
from engine.extract.skeletons import Skeletons
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, Mask, Records, covering, grown
from engine.maths.color import to_working_space
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import Mesh
from engine.resources.resource import serial_of
from engine.world.changes import Changes
from engine.world.instances import parts_of
from engine.world.scene import Scene
from engine.world.shadow_exclusions import shadow_exclusions

_PARENT = Transform, "parent"
_MOST_COMPARED = 256  # with more written in a frame, some have surely changed
_NO_SLOTS: Ints = np.zeros(0, np.intp)
_COLORS = ("color", "specular", "emissive", "attenuation_color", "specular_color", "sheen")
_FACTORS = [name for name in shader_layout.MATERIAL.names or () if name in fields_of(Material)]
# Shaders read no more than these of a material with no extensions.
_BASIC_FACTORS = _FACTORS[: _FACTORS.index("transmission")]


class Drawables:
    """The scene's meshes, in arrays by slot that are recomputed only where the scene changed."""

    FOLLOWS = (MeshRef, Material, Morph, _PARENT)  # the writes that `update` must be told of

    def __init__(
        self, scene: Scene, also_hidden: Ints | None = None, merged: Merged | None = None
    ) -> None:
        self._scene, self._also_hidden = scene, also_hidden
        self.key_table = BatchKeyTable()
        self._merger = MeshMerger(self.key_table, merged)
        self._skeletons, self._morphs = Skeletons(scene), Morphs(scene)
        self._linear: bool | None = None
        self._time = 0.0
        self._last_writes: object = None
        self._lit_keys: Ints = np.zeros(0, np.int32)  # numbers in `key_table`, like the next
        self._depth_keys: Ints = np.zeros(0, np.int32)
        self._entities: Ints = np.zeros(0, np.int64)  # a copy: the scene's changes between frames
        self._hidden: Mask = np.zeros(0, bool)
        self._relevant: Mask = np.zeros(0, bool)  # has a MeshRef, or is losing one in this update
        self.materials = np.zeros(0, shader_layout.MATERIAL)
        self._reflection_bits: Ints = np.zeros(0, np.uint8)
        self.reflection_layers = 0  # a bit for each `Layer` that some mesh is in
        self.origin: Floats = np.full(3, np.nan)  # of the last update
        self.transforms = InstanceTransforms()
        self.is_untouched = False  # no mesh changed in the last update

    @property
    def merged(self) -> Merged:
        """The merged meshes and maps, which a `Drawables` that replaces this one can use again."""
        return self._merger.made

    @property
    def small_maps(self) -> SmallMaps | None:
        """The maps for distant meshes. They are averaged as light, which "classic" does not do."""
        return self._merger.small_maps if self._linear else None

    @property
    def uv_scales(self) -> Floats:
        """Each slot's `Material.uv_scale`."""
        return self.materials["uv_scale"]

    def update(
        self, changes: Changes, origin: Floats, *, linear: bool, time: float = 0
    ) -> InstanceRecords:
        """Apply the scene's changes, and return the records for the GPU.

        An `origin` that is not the same array as last time moves every mesh. `linear` says whether
        colours are converted from sRGB. `time` is what materials' shaders will read.
        """
        scene, skeletons = self._scene, self._skeletons
        if len(scene) > len(self._lit_keys):
            self._grow(len(scene))

        self.is_untouched = (
            self._are_untouched(changes) and origin is self.origin and linear == self._linear
        )
        if self.is_untouched:
            moved_slots = material_slots = _NO_SLOTS
            self.transforms.begin(moved_slots)
        else:
            moved_slots, material_slots = self._apply(changes, origin, linear)
            self._merger.drop_inherited()
            self.transforms.regroupings += len(material_slots) > 0
        if np.count_nonzero(self.key_table.restlessness):
            is_due = self.key_table.restlessness >= (ALWAYS if time == self._time else WITH_TIME)
            self.transforms.disturb(
                np.flatnonzero(is_due[self._depth_keys] | is_due[self._lit_keys])
            )
        self._time = time

        return InstanceRecords(
            entities=self._entities,
            transforms=self.transforms.records,
            boxes=self.transforms.boxes,
            moved=moved_slots,
            materials=self.materials,
            material_changed=material_slots,
            joints=skeletons.palette,
            posed=skeletons.changed,
            morph_weights=self._morphs.weights,
            batch_keys=self.key_table.in_use,
            reflection_bits=self._reflection_bits,
            has_changed=self._differ(moved_slots, material_slots),
        )

    def _differ(self, moved: Ints, material_changed: Ints) -> bool:
        """Return False if nothing was written, or just what was written the last time.

        Many scripts assign a value in every frame, also while it stays the same.
        """
        count, is_posed = len(moved) + len(material_changed), len(self._skeletons.changed) > 0
        if not (count or is_posed):
            return False
        last, self._last_writes = self._last_writes, None
        if is_posed or count > _MOST_COMPARED:
            return True
        slots = np.concatenate([moved, material_changed])
        columns = self.transforms.records, self.materials, self._lit_keys
        written = [slots.tobytes(), *(column.take(slots).tobytes() for column in columns)]
        self._last_writes = self.key_table.in_use.births, written
        return self._last_writes != last

    def key_numbers(self, slots: Ints, *, depth_only: bool) -> Ints:
        """Return the number in `key_table` of the key that each slot is drawn with."""
        own = (self._depth_keys if depth_only else self._lit_keys).take(slots)
        if not (merger := self._merger):
            return own
        merged = (merger.depth_keys if depth_only else merger.lit_keys).take(slots)
        return np.where(merged, merged, own)

    def has_opaque_texels(self, slots: Ints) -> Mask:
        """Return which of these see-through slots are blended with an alpha that may reach 1."""
        table, keys = self.key_table, self._lit_keys.take(slots)
        reaches_1 = (self.materials["opacity"][slots] > 0.99) | table.sets_alpha.take(keys)
        return np.asarray(reaches_1 & ~table.transmits.take(keys))

    def is_see_through(self, slots: Ints) -> Mask:
        """Return which of these slots are blended or transmissive."""
        return self.key_table.transparent.take(self._lit_keys.take(slots))

    def transmits(self, slots: Ints) -> Mask:
        """Return which of these slots are transmissive."""
        return self.key_table.transmits.take(self._lit_keys.take(slots))

    def moved_by_shaders(self) -> Mask:
        """Return which slots have a shader that may move their vertices."""
        if not self.key_table.moves.any():
            return np.zeros(len(self._lit_keys), bool)
        return self.key_table.moves.take(self._lit_keys)

    def non_casters(self) -> Mask:
        """Return which slots have triangles that cast no shadow, and that no shader moves."""
        has_area = self.key_table.has_area.take(self._lit_keys)
        return has_area & self.transforms.has_surface() & ~self.transforms.casts

    def see_through_casters(self) -> Ints:
        """Return the slots of the blended and transmissive meshes that cast shadows."""
        if not self.key_table.in_use.any_see_through:
            return _NO_SLOTS
        is_see_through = self.key_table.transparent.take(self._lit_keys)
        return np.flatnonzero(is_see_through & self.transforms.casts)

    def slots_showing(self, mesh: Mesh) -> Ints:
        """Return the slots that have this mesh, or that were merged into it."""
        if isinstance(mesh, MergedMesh):
            return mesh.slots.astype(np.intp)
        has_mesh = self.key_table.mesh_serials == serial_of(mesh)
        return np.flatnonzero(has_mesh.take(self._lit_keys))

    def shadow_exclusions(self, light: int) -> Ints | None:
        """Return the `shadow_exclusions` of the light in a slot, if any is a mesh."""
        scene = self._scene
        is_plain = not (self._relevant.item(light) or scene.rows(Flashlight).item(light))
        if is_plain and not parts_of(scene.entities.item(light)):
            return None
        excluded = shadow_exclusions(scene, light)
        return excluded if np.count_nonzero(self._relevant.take(excluded)) else None

    def _are_untouched(self, changes: Changes) -> bool:
        """Return whether only entities that no mesh depends on have moved, as a camera does."""
        if not changes.only_moves or len(self._skeletons.skinned_meshes):
            return False
        return not np.count_nonzero(changes.moved & self._relevant)

    def _apply(self, changes: Changes, origin: Floats, linear: bool) -> tuple[Ints, Ints]:
        """Apply the changes. Return the slots that moved, and those whose materials changed."""
        scene, skeletons = self._scene, self._skeletons
        moved = changes.moved if origin is self.origin else np.ones(len(scene), bool)
        is_recolored, self.origin, self._linear = linear != self._linear, origin, linear
        if changes.only_moves and not is_recolored:
            return self._update_transforms(moved, changes.reshaped), _NO_SLOTS

        replaced = changes.added | changes.removed
        material_changed = replaced | changes.written[MeshRef] | changes.written[Material]
        if is_recolored:
            material_changed[:] = True
        reshaped = changes.reshaped | replaced  # whose bounding boxes must be made again
        material_slots: Ints = material_changed.nonzero()[0]
        if len(material_slots) or np.count_nonzero(changes.written[_PARENT]):
            hidden, was_hidden = scene.hidden(self._also_hidden), self._hidden
            reshaped |= hidden != was_hidden
            self._hidden = hidden
        if len(material_slots):
            is_relevant = (scene.rows(MeshRef)[material_slots] | self._lit_keys[material_slots]) > 0
            self._relevant[material_slots] = is_relevant
            material_slots = material_slots[is_relevant]
        if len(material_slots):
            self._entities[material_slots] = scene.entities[material_slots]
            reshaped[material_slots] |= self._update_materials(material_slots, linear)
            material_slots = self._merge(material_slots)
        if len(scene.slots_with(Morph)):
            morph_changed = material_changed | changes.written[Morph]
            reshaped[self._morphs.update(morph_changed, self._mesh_at)] = True
        if skeletons.update_rigs(changes.added):
            material_slots = np.union1d(material_slots, skeletons.skinned_meshes)
            reshaped[skeletons.skinned_meshes] = True
        if len(material_slots):
            self.materials["first_joint"][skeletons.skinned_meshes] = skeletons.first_joints
        moved = moved | reshaped
        skeletons.replace_lost_joints(moved)
        moved_slots = self._update_transforms(moved, reshaped)
        if len(material_slots):
            self._relevant[material_slots] = scene.rows(MeshRef)[material_slots] > 0
        return moved_slots, material_slots

    def _grow(self, length: int) -> None:
        self._lit_keys = grown(self._lit_keys, length)
        self._depth_keys = grown(self._depth_keys, length)
        self._entities = grown(self._entities, length)
        self._hidden = grown(self._hidden, length)
        self._relevant = grown(self._relevant, length)
        self.materials = grown(self.materials, length)
        self._reflection_bits = grown(self._reflection_bits, length)
        self.transforms.grow(length)
        self._merger.grow(length)

    def _merge(self, material_slots: Ints) -> Ints:
        """Merge meshes if that is due. Return the slots whose materials' records have changed."""
        if len(merged := self._merger.merge(self._lit_keys, material_slots)):
            material_slots = np.union1d(material_slots, merged)
        if self._merger:
            self.materials["array_layers"][material_slots] = self._merger.layers[material_slots]
        return material_slots

    def _mesh_at(self, slot: int) -> Mesh | None:
        number = int(self._lit_keys[slot])
        return None if number == NO_KEY else self.key_table[number].mesh

    def _update_materials(self, slots: Ints, linear: bool) -> Mask:
        """Read these slots' meshes and materials. Return those whose shadow may have changed."""
        scene = self._scene
        old_lit_keys, old_depth_keys = self._lit_keys[slots], self._depth_keys[slots]
        had_holes = self.key_table.has_holes.take(old_lit_keys)
        self._lit_keys[slots] = self._depth_keys[slots] = NO_KEY
        self._reflection_bits[slots] = 0
        meshes, uses_alpha = scene.values(MeshRef, slots)["mesh"], np.zeros(len(slots), bool)
        # A model has a negative number. Its parts are drawn, and its root is not.
        has_mesh = (scene.rows(MeshRef)[slots] > 0) & (meshes > 0)
        drawn = slots[has_mesh]
        if len(drawn):
            materials = scene.values(Material, drawn)
            needs_blending = (materials["opacity"] < 1) & (materials["alpha_mode"] == 0)
            materials["alpha_mode"][needs_blending] = ALPHA_MODES.index("blend")
            materials["extensions"] = extensions_of(materials)
            numbers = self.key_table.acquire(meshes[has_mesh], materials)
            self._lit_keys[drawn], self._depth_keys[drawn] = numbers
            self._write_records(drawn, materials, linear)
            uses_alpha[has_mesh] = self.key_table.has_holes.take(numbers[0])
            layers, bits = reflecting(materials, self.key_table.transparent.take(numbers[0]))
            has_area = self.key_table.has_area.take(numbers[0])
            self.materials["reflection_layer"][drawn] = np.where(has_area, layers, -1)
            self._reflection_bits[drawn] = bits * has_area
        self.reflection_layers = int(np.bitwise_or.reduce(self._reflection_bits))
        uses_alpha |= had_holes
        self._merger.follow(slots, self._lit_keys)
        self.key_table.release(np.concatenate([old_lit_keys, old_depth_keys]))
        return np.asarray(uses_alpha | (self._depth_keys[slots] != old_depth_keys))

    def _write_records(self, slots: Ints, materials: Columns, linear: bool) -> None:
        """Fill in the material records of some slots, in batches that stay in the CPU's cache."""
        morphs = self._scene.rows(Morph)[slots]
        floats = self.materials.view(np.float32).reshape(len(self.materials), -1)
        for first in range(0, len(slots), ROWS_AT_ONCE):
            batch = slice(first, first + ROWS_AT_ONCE)
            columns = {name: column[batch] for name, column in materials.items()}
            records = _material_records(columns, morphs[batch], linear)
            # numpy copies rows of floats several times quicker than records.
            floats[slots[batch]] = records.view(np.float32).reshape(len(records), -1)

    def _update_transforms(self, moved: Mask, reshaped: Mask) -> Ints:
        """Update matrices, skeletons and boxes. Return the slots of the meshes that moved."""
        scene, skeletons, transforms = self._scene, self._skeletons, self.transforms
        is_moved = moved & self._relevant
        moved_slots = placed = is_moved.nonzero()[0]
        if len(skinned := skeletons.skinned_meshes):
            margins = self._morphs.margins(skinned) if len(scene.slots_with(Morph)) else None
            is_moved[skeletons.pose(moved, self.origin, margins)] = True
            moved_slots = (is_moved & self._relevant).nonzero()[0]
        transforms.begin(moved_slots)
        if not len(moved_slots):
            return moved_slots
        if len(placed):
            self._reshape((reshaped & self._relevant).nonzero()[0])
            transforms.place(placed, scene.matrices, self.origin)
        if len(skinned):
            transforms.enclose(skinned, skeletons.boxes)
        transforms.finish(moved_slots)
        return moved_slots

    def _reshape(self, changed: Ints) -> None:
        scene = self._scene
        for start in range(0, len(changed), ROWS_AT_ONCE):
            slots = covering(changed[start : start + ROWS_AT_ONCE])
            keys = self._lit_keys[slots]
            boxes = self.key_table.mesh_boxes.take(keys, axis=1)
            if len(scene.slots_with(Morph)):
                boxes[3:] += self._morphs.margins(slots)
            boxes[3, self._hidden[slots]] = -1  # as for no mesh
            casters = (scene.rows(ShadowCaster)[slots] > 0) & self.key_table.has_area.take(keys)
            displaced = self.key_table.displaced.take(keys)
            self.transforms.reshape(slots, scene.matrices, self.origin, boxes, casters, displaced)


def _material_records(columns: Columns, morphs: Ints, linear: bool) -> Records:
    materials = np.zeros(len(morphs), shader_layout.MATERIAL)
    for name in _FACTORS if columns["extensions"].any() else _BASIC_FACTORS:
        values = columns[name]
        materials[name] = to_working_space(values, linear=linear) if name in _COLORS else values
    materials["emissive"] *= columns["emissive_strength"][:, None]
    materials["morph"], materials["first_joint"] = morphs, -1
    return materials
