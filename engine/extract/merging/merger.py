"""Chooses the meshes to merge, and gives their slots batch keys that they share."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.extract.batch_key_table import NO_KEY, BatchKeyTable
from engine.extract.merging.map_arrays import MapArrays, can_share
from engine.extract.merging.packing import FEWEST, Filling, due_for_repacking, runs_within_limits
from engine.extract.merging.small_maps import SmallMaps, can_shrink
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.resources.lod.chunks import LARGE
from engine.resources.merged_mesh import MergedMesh, vertex_layout
from engine.resources.mesh import Mesh
from engine.resources.shared_array import SharedArray

# A merged mesh has a copy of a mesh for each entity. This many more vertices may save one batch.
_MOST_COPIED_VERTICES = 8192
# Meshes with few entities may cost more, as long as all the merged meshes have no more than this.
_FEW_ENTITIES, _VERTEX_BUDGET = 64, 1 << 21
_MOST_BYTES = 32 << 20  # in one merged mesh
_VERTEX_BYTES = 64  # about, with its share of the indices
_NO_SLOTS: Ints = np.zeros(0, np.intp)


class Merged(NamedTuple):
    """Holds what a `MeshMerger` has made, for the one that replaces it."""

    meshes: list[MergedMesh]
    arrays: MapArrays


class MeshMerger:
    """Keeps a *merged key* for each slot whose mesh is in a `MergedMesh`.

    That key stands in for the slot's own when meshes are batched. It has the merged mesh, and
    `SharedArray`s for maps if there are many, so most of a level's slots have one of a few.
    A scene with few batches is left as it is.
    """

    def __init__(self, table: BatchKeyTable, inherited: Merged | None) -> None:
        """The first `merge` takes from `inherited` what still fits, which spares its uploads."""
        self._table, self._arrays, self._inherited = table, MapArrays(), inherited
        self.small_maps = SmallMaps()
        self._members: dict[MergedMesh, set[int]] = {}  # the slots that each still draws
        # By slot. The keys are numbers in the table, and NO_KEY unless the slot is merged.
        self.lit_keys: Ints = np.zeros(0, np.int32)
        self.depth_keys: Ints = self.lit_keys
        self._own_keys: Ints = self.lit_keys
        self.layers: Floats = np.zeros((0, 3), np.float32)  # as `material_array_layers` has them
        self._can_shrink: Mask = np.zeros(0, bool)
        self._wants_arrays: Mask = np.zeros(0, bool)
        self._has_rekeyed = False

    def __bool__(self) -> bool:
        return bool(self._members)

    @property
    def made(self) -> Merged:
        return self._inherited or Merged(list(self._members), self._arrays)

    def drop_inherited(self) -> None:
        self._inherited = None

    def grow(self, length: int) -> None:
        """Lengthen the arrays to this many slots."""
        self.lit_keys, self.depth_keys, self._own_keys = (
            grown(it, length) for it in (self.lit_keys, self.depth_keys, self._own_keys)
        )
        self.layers = grown(self.layers, length)
        self._wants_arrays = grown(self._wants_arrays, length)
        self._can_shrink = grown(self._can_shrink, length)
        self.small_maps.grow(length)

    def follow(self, slots: Ints, own_keys: Ints) -> None:
        """Take in the new `own_keys` of some slots, before their old ones are released."""
        if not self:
            return
        old, table = self._own_keys[slots], self._table
        changed = slots[(old != NO_KEY) & (old != own_keys[slots])].tolist()
        for slot in changed:
            own, before = own_keys.item(slot), self._own_keys.item(slot)
            merged = self._leave(slot)
            if table.mergeable_vertices[own] and table[own].mesh is table[before].mesh:
                self._join([slot], own, merged)
        self._shrink_maps(changed, may_add=False)

    def merge(self, own_keys: Ints, written: Ints) -> Ints:
        """Merge what has become worth merging. Return the slots that got new merged keys.

        `written` has the slots whose mesh or material was set in this frame.
        """
        slots = self._worth_merging(own_keys)
        if not (len(slots) or self._has_rekeyed):
            return slots
        homes = self._pack_meshes(slots, own_keys)
        changed = {*homes, *self._pack_maps(homes, own_keys, set(own_keys[written].tolist()))}
        groups: dict[tuple[int, MergedMesh], list[int]] = {}
        for slot in sorted(changed):
            old = self._leave(slot) if self._own_keys[slot] != NO_KEY else None
            home = homes.get(slot) or old
            assert home
            groups.setdefault((own_keys.item(slot), home), []).append(slot)
        for (own, home), members in groups.items():
            self._join(members, own, home)
        self._has_rekeyed = False
        self._shrink_maps(changed, may_add=False)
        lacking = self._can_shrink.nonzero()[0]
        lacking = lacking[~self.small_maps.holds(lacking)]
        if len(np.unique(self.lit_keys[lacking])) >= FEWEST:
            self._shrink_maps(lacking.tolist(), may_add=True)
            changed.update(lacking[self.small_maps.holds(lacking)].tolist())
        return np.array(sorted(changed), np.intp)

    def _shrink_maps(self, slots: Iterable[int], *, may_add: bool) -> None:
        """Bring some slots' small maps up to date with their keys."""
        if not (may_add or self.small_maps):
            return
        table, keys = self._table, {}
        for slot in slots:
            if self._can_shrink[slot]:
                keys[slot] = table[self._own_keys.item(slot)], table[self.lit_keys.item(slot)]
            else:
                self.small_maps.remove(slot)
        self.layers[list(keys), 2] = self.small_maps.assign(keys, may_add=may_add)

    def _pack_maps(self, homes: dict[int, MergedMesh], own_keys: Ints, new: set[int]) -> set[int]:
        """Put maps in arrays, if that saves enough batches. Return other slots that this changes.

        `new` has the numbers of the keys that may not have been drawn yet.
        """
        table, waiting = self._table, np.flatnonzero(self._wants_arrays)
        numbers = np.unique(own_keys[np.append(waiting, list(homes)).astype(np.intp)]).tolist()
        if len(numbers) < FEWEST:
            return set()
        keys = [table[it] for it in numbers if can_share(table[it], is_new=it in new)]
        keys = [key for key in keys if not self._arrays.find(key)]
        if len({key.maps for key in keys}) < FEWEST:
            return set()
        return {*waiting.tolist(), *self._users_of(self._arrays.add(keys))}

    def _worth_merging(self, own_keys: Ints) -> Ints:
        """Return the slots that are not merged and should be, if they have enough batches."""
        table = self._table
        numbers = np.flatnonzero((table.users > 0) & (table.mergeable_vertices > 0))
        is_loose = table.users[numbers] > table.stood_in_for[numbers]
        if np.count_nonzero(is_loose) < FEWEST:
            return _NO_SLOTS
        for index in np.flatnonzero(table.mergeable_vertices[numbers] >= LARGE // 2).tolist():
            key = table[numbers.item(index)]  # a part of a merged mesh is not cut into chunks
            is_loose[index] &= not (key.is_dense and len(key.mesh.indices) >= LARGE)
        meshes = np.unique(table.mesh_serials[numbers], return_inverse=True)[1]
        copies = np.bincount(meshes, table.users[numbers])[meshes] - 1
        costs = copies * table.mergeable_vertices[numbers] / np.bincount(meshes)[meshes]
        is_cheap = is_loose & (costs <= _MOST_COPIED_VERTICES)
        is_dear = is_loose & ~is_cheap & (copies < _FEW_ENTITIES)
        cheapest_first = numbers[is_dear][costs[is_dear].argsort(kind="stable")]
        numbers = np.append(numbers[is_cheap], self._affordable(cheapest_first))
        if len(numbers) < FEWEST:
            return _NO_SLOTS
        return np.flatnonzero(np.isin(own_keys, numbers, kind="table") & (self._own_keys == NO_KEY))

    def _affordable(self, numbers: Ints) -> Ints:
        """Return the first of these keys that there are vertices to spare for, if they are many."""
        table = self._table
        spare = _VERTEX_BUDGET - table.stood_in_for @ table.mergeable_vertices
        vertices = (table.users - table.stood_in_for)[numbers] * table.mergeable_vertices[numbers]
        numbers = numbers[vertices.cumsum() <= spare]
        return numbers if len(numbers) >= FEWEST else numbers[:0]

    def _pack_meshes(self, slots: Ints, own_keys: Ints) -> dict[int, MergedMesh]:
        """Return merged meshes by slot, for these slots and for those that are repacked."""

        def mesh_at(slot: int) -> Mesh:
            return self._table[own_keys.item(slot)].mesh

        homes: dict[int, MergedMesh] = {}
        if inherited := self._inherited:
            wanted = {slot: mesh_at(slot) for slot in slots.tolist()}
            for merged in inherited.meshes:
                parts = zip(merged.slots.tolist(), merged.living_parts(), strict=True)
                homes |= {slot: merged for slot, part in parts if wanted.get(slot) is part}
            self._arrays = inherited.arrays if homes else self._arrays
        by_layout: dict[tuple[int, ...], list[int]] = {}
        for slot in sorted(set(slots.tolist()) - homes.keys()):
            by_layout.setdefault(vertex_layout(mesh_at(slot)), []).append(slot)
        for layout, new in by_layout.items():
            members = sorted(new + self._due_for_repacking(layout))
            meshes = list(map(mesh_at, members))
            sizes = [_VERTEX_BYTES * len(mesh.positions) for mesh in meshes]
            for run in runs_within_limits(sizes, _MOST_BYTES):
                merged = MergedMesh(np.array(members[run], np.uint32), meshes[run])
                homes |= dict.fromkeys(members[run], merged)
        return homes

    def _due_for_repacking(self, layout: tuple[int, ...]) -> list[int]:
        held = {it: list(of) for it, of in self._members.items() if vertex_layout(it) == layout}
        fillings = []
        for merged, slots in held.items():
            sizes = _VERTEX_BYTES * merged.vertex_counts
            living = sizes[merged.parts_of(np.array(slots))]
            fillings.append(Filling(len(slots), int(living.sum()), int(sizes.sum())))
        due = zip(held.values(), due_for_repacking(fillings), strict=True)
        return [slot for slots, is_due in due if is_due for slot in slots]

    def _users_of(self, arrays: set[SharedArray]) -> set[int]:
        """Return the slots whose merged keys have any of these arrays."""
        if not arrays:
            return set()
        numbers = [
            number
            for number in np.unique(self.lit_keys).tolist()
            if number and any(it.picture in arrays for _, it in self._table[number].maps)
        ]
        return set(np.flatnonzero(np.isin(self.lit_keys, numbers)).tolist())

    def _join(self, slots: list[int], own: int, merged: MergedMesh) -> None:
        """Give a merged key to some slots that have the same key of their own."""
        key = self._table[own]
        found = self._arrays.find(key)
        maps, layers = found or (key.maps, (0, 0))
        wants_arrays = not found and can_share(key, is_new=False)
        self._has_rekeyed |= wants_arrays
        lit, depth = self._table.stand_in(own, key.merged_into(merged, maps), len(slots))
        for slot in slots:
            self._own_keys[slot], self.lit_keys[slot], self.depth_keys[slot] = own, lit, depth
            self.layers[slot, :2], self._wants_arrays[slot] = layers, wants_arrays
        self._can_shrink[slots] = can_shrink(key)
        self._members.setdefault(merged, set()).update(slots)

    def _leave(self, slot: int) -> MergedMesh:
        """Take a slot's merged key away, and return the mesh that it was in."""
        lit, depth = self.lit_keys.item(slot), self.depth_keys.item(slot)
        merged = self._table[lit].mesh
        assert isinstance(merged, MergedMesh)
        self._table.end_standing_in(self._own_keys.item(slot), lit, depth)
        self._own_keys[slot] = self.lit_keys[slot] = self.depth_keys[slot] = NO_KEY
        self._wants_arrays[slot] = self._can_shrink[slot] = False
        self._members[merged].remove(slot)
        if not self._members[merged]:
            del self._members[merged]
        return merged
