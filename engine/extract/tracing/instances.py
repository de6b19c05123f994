"""Keeps the record of each traced instance up to date with its entity."""

import numpy as np

from engine.components import Material, MeshRef, ShadowCaster
from engine.components.table import Columns
from engine.extract.tracing.backlog import Changed
from engine.extract.tracing.glow import GlowStore, luminances, proportions
from engine.extract.tracing.layout import (
    INSTANCE,
    INSTANCE_TEXELS,
    INSTANCES,
    MAPS,
    MOST_INSTANCES,
    Flag,
)
from engine.extract.tracing.limbs import LIMB, world_matrices
from engine.extract.tracing.map_store import MapStore
from engine.extract.tracing.materials import map_numbers, write_materials
from engine.extract.tracing.mesh_blocks import MeshDetails
from engine.extract.tracing.mesh_store import MeshStore
from engine.extract.tracing.placements import Placements
from engine.extract.tracing.pool import PAGE, Block, Pool
from engine.extract.tracing.poses import Poses
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.resources.primitives import primitive
from engine.world.scene import Scene

_MESH_FACTS = np.dtype(
    [("address", "u4"), ("shape", "u4"), ("polygons", "u4"), ("box", "f8", (2, 3))]
)
_KEPT_FIELDS = ("rows", "light", "probability")  # which others write
_NO_SHADOW = np.uint32(Flag.NO_SHADOW)
_RETRIES_A_FRAME = 128  # distinct sets of a mesh and its maps
# By row: the pages in which its record starts and ends.
_PAGES = (
    INSTANCES + INSTANCE_TEXELS * np.arange(MOST_INSTANCES)[:, None] + (0, INSTANCE_TEXELS - 1)
) // PAGE


class Instances:
    """Holds arrays with a row for each instance. An instance keeps its row while it is chosen.

    One whose mesh or maps are not ready is waiting. It stays as it was, or if new is not traced.
    A mesh that is traced as limbs has a row for each. They cast no shadow, so only reflections hit
    them.
    """

    def __init__(self, scene: Scene, pool: Pool, poses: Poses) -> None:
        self._scene, self._pool, self._poses = scene, pool, poses
        self._meshes, self._maps, self._placements = MeshStore(pool), MapStore(pool), Placements()
        self._glow_tables = GlowStore(pool, self._maps)
        self.slots: Ints = np.full(MOST_INSTANCES, -1)
        self.is_traced: Mask = np.zeros(MOST_INSTANCES, bool)
        self.is_waiting: Mask = np.zeros(MOST_INSTANCES, bool)
        self._is_queued: Mask = np.zeros(MOST_INSTANCES, bool)  # its mesh or a map was not ready
        self.is_limb: Mask = np.zeros(MOST_INSTANCES, bool)
        self._limbs: Records = np.zeros(MOST_INSTANCES, LIMB)
        self.boxes = self._placements.boxes  # in the world
        self.glow: Floats = np.zeros(MOST_INSTANCES)  # luminance times area
        self._glow_areas: Floats = np.zeros((MOST_INSTANCES, 3, 3))  # times the luminance
        self._entities: Ints = np.zeros(MOST_INSTANCES, np.int64)
        self._resources: Ints = np.zeros((MOST_INSTANCES, 3), np.int64)  # its mesh's and maps'
        self._is_displaced: Mask = np.zeros(MOST_INSTANCES, bool)
        self._must_share_out = False

    @property
    def records(self) -> Records:
        """The instances' records, as a view of the pool."""
        texels = self._pool.texels[INSTANCES : INSTANCES + MOST_INSTANCES * INSTANCE_TEXELS]
        return texels.reshape(-1).view(INSTANCE)

    @property
    def any_waiting(self) -> bool:
        return bool(np.count_nonzero(self.is_waiting))

    @property
    def is_idle(self) -> bool:
        """Whether none is waiting, and more frames would give the making of blocks no more time."""
        return self._meshes.is_rested and not self.any_waiting

    def count_casters(self) -> int:
        """Return how many instances are traced and cast a shadow."""
        return int(np.count_nonzero(~self._lacks_shadow(self.is_traced.nonzero()[0])))

    def any_casts(self, rows: Ints) -> bool:
        """Return whether any of these instances is traced and casts a shadow."""
        return bool(np.count_nonzero(self.is_traced[rows] > self._lacks_shadow(rows)))

    def mark(self, rows: Ints) -> None:
        """Record that these instances' records were written."""
        self._pool.mark(_PAGES.take(rows, axis=0))

    def begin_frame(self, arrivals: int, *, finish: bool) -> None:
        """Give the making of blocks its time for a frame that brought this many new entities."""
        self._meshes.begin_frame()
        self._maps.begin_frame(arrivals, finish=finish)
        self._glow_tables.begin_frame(finish=finish)

    def take_displaced(self) -> Ints:
        """Return the rows whose boxes came, went or were written since the last call."""
        rows = self._is_displaced.nonzero()[0]
        self._is_displaced.fill(False)
        return rows

    def keep_only(self, slots: Ints) -> bool:
        """Remove the other whole instances. Return whether any caster that was traced has left."""
        is_kept = self.is_limb | np.isin(self.slots, slots, kind="table")
        return self._free(np.flatnonzero((self.slots >= 0) & ~is_kept))

    def add(self, slots: Ints) -> None:
        """Give each of these slots a whole instance, unless it has one."""
        self._take(slots[~np.isin(slots, self.slots[~self.is_limb], kind="table")])

    def change_limbs(self, gone: list[int], new: Records) -> None:
        """Remove the limbs of the slots in `gone`, and add others."""
        if gone:
            self._free(np.flatnonzero(self.is_limb & np.isin(self.slots, gone)))
        rows = self._take(new["slot"])
        self.is_limb[rows], self._limbs[rows] = True, new

    def follow(self, changed: Changed, origin: Floats) -> bool:
        """Move instances, and have the rewritten wait. Return whether a caster changed."""
        any_left = not changed.only_moves and self._make_wait(changed.rewritten)
        has_moved = changed.moved.take(self.slots)
        if len(limbs := self.is_limb.nonzero()[0]):
            has_moved[limbs] |= changed.moved[self._limbs["joint_slots"][limbs]].any(axis=1)
        moved = (has_moved & self.is_traced).nonzero()[0]
        return (len(moved) > 0 and self._move(moved, origin)) or any_left

    def shift(self, origin: Floats) -> None:
        """Write all the instances' positions again, relative to a new `origin`."""
        rows = self.is_traced.nonzero()[0]
        self._place(rows, self._placements.matrices.take(rows, axis=2), origin)

    def bind(self, origin: Floats, *, finish: bool) -> bool:
        """Give the waiting instances their meshes and materials. Return if a caster changed."""
        if not len(due := np.flatnonzero(self.is_waiting) if finish else self._due_rows()):
            return False
        rows, materials = self._read_waiting(due)
        serials, which = np.unique(self._resources[rows, 0], return_inverse=True)
        blocks = self._meshes.blocks(serials.tolist(), finish=finish)
        facts = np.array(list(map(_mesh_facts, blocks)), _MESH_FACTS)[which]
        records = np.zeros(len(rows), INSTANCE)
        records["mesh"], records["shape"] = facts["address"], facts["shape"]
        records["shape"][self._scene.rows(ShadowCaster)[self.slots[rows]] == 0] |= _NO_SHADOW
        records["shape"][self.is_limb[rows]] |= np.uint32(Flag.NO_SHADOW | Flag.LIMB)
        records["polygons"] = facts["polygons"]
        is_ready = write_materials(records, materials, self._maps) & (facts["address"] > 0)
        self._is_queued[rows] = ~is_ready
        rows, which = rows[is_ready], which[is_ready]
        records, facts = records[is_ready], facts[is_ready]
        if not len(rows):
            return False

        old, placements, had_casters = self.records[rows], self._placements, self.any_casts(rows)
        for field in _KEPT_FIELDS:
            records[field] = old[field]
        records["shape"] |= old["shape"] & np.uint32(Flag.HELD)
        self.records[rows], self.is_waiting[rows] = records, False
        is_new = ~self.is_traced[rows] | (placements.mesh_boxes[rows] != facts["box"]).any((1, 2))
        if len(new := rows[is_new]):
            self.is_traced[new], self._entities[new] = True, self._scene.entities[self.slots[new]]
            placements.mesh_boxes[new] = facts["box"][is_new]
            placements.reshape(new, matrices := self._matrices(new), self.records)
            self._place(new, matrices, origin)
        self._bind_glow(rows, [blocks[index] for index in which.tolist()])
        if changed := len(new) > 0 or self.records[rows].tobytes() != old.tobytes():
            self.mark(rows)
        return changed and (had_casters or self.any_casts(rows))

    def compact(self) -> None:
        """Compact the pool, and follow the blocks to their new addresses."""
        addresses = self._pool.compact(np.stack(_address_columns(self.records)))
        for column, moved in zip(_address_columns(self.records), addresses, strict=True):
            column[:] = moved
        self.mark(np.flatnonzero(self.is_traced))
        self._glow_tables.drop_unfinished()

    def _take(self, slots: Ints) -> Ints:
        """Give each slot a free row, in which it waits, and return the rows."""
        rows = np.flatnonzero(self.slots < 0)[: len(slots)]
        self.slots[rows], self.is_waiting[rows], self._is_queued[rows] = slots, True, False
        return rows

    def _free(self, rows: Ints) -> bool:
        """Empty these rows. Return whether any was a traced caster."""
        any_left = self._clear(rows)
        self.slots[rows], self.is_waiting[rows], self.is_limb[rows] = -1, False, False
        return any_left

    def _make_wait(self, is_rewritten: Mask) -> bool:
        """Have the instances of these slots wait. Return whether a caster's entity has left."""
        rows = np.flatnonzero(is_rewritten[self.slots] & (self.slots >= 0))
        self.is_waiting[rows], self._is_queued[rows] = True, False
        is_another = self._scene.entities[self.slots[rows]] != self._entities[rows]
        is_another &= self.is_traced[rows]
        return bool(is_another.any()) and self._clear(rows[is_another])

    def _matrices(self, rows: Ints) -> Floats:
        """Return these instances' world matrices, as (3, 4, rows)."""
        matrices = self._scene.matrices.transpose(1, 2, 0).take(self.slots[rows], axis=2)
        if len(limbs := self.is_limb[rows].nonzero()[0]):
            found = world_matrices(self._scene, self._limbs[rows[limbs]])
            matrices[..., limbs] = found.transpose(1, 2, 0)
        return matrices

    def _place(self, rows: Ints, matrices: Floats, origin: Floats) -> None:
        self._placements.place(rows, matrices, self.records, origin)
        self._is_displaced[rows] = True
        self.mark(rows)

    def _clear(self, rows: Ints) -> bool:
        """Stop tracing these instances. Return whether any was a traced caster."""
        was_traced = self.any_casts(rows)
        self.is_traced[rows], self._is_displaced[rows] = False, True
        self.glow[rows] = self._resources[rows] = 0
        self.records[rows], self._must_share_out = np.zeros((), INSTANCE), True
        return was_traced

    def _move(self, rows: Ints, origin: Floats) -> bool:
        """Read these instances' matrices. Return whether a caster's is not what it was."""
        placements, matrices = self._placements, self._matrices(rows)
        differs = np.logical_or.reduce(matrices != placements.matrices.take(rows, axis=2))
        if not len(moved := rows[np.logical_or.reduce(differs)]):
            return False
        if len(which := np.logical_or.reduce(differs[:3]).nonzero()[0]):
            reshaped = rows[which]
            glowing = reshaped[self.glow[reshaped] > 0]
            before = placements.stretches[glowing]
            placements.reshape(reshaped, matrices.take(which, axis=2), self.records)
            if len(glowing):
                after = placements.stretches[glowing]
                self.is_waiting[glowing] |= (proportions(before) != proportions(after)).any(axis=1)
                self._weigh_glow(glowing)
        self._place(rows, matrices, origin)
        return self.any_casts(moved)

    def _lacks_shadow(self, rows: Ints) -> Mask:
        return np.asarray(self.records["shape"][rows] & _NO_SHADOW > 0)

    def _due_rows(self) -> Ints:
        """Return the waiting rows, less the queued ones that one frame would not get to."""
        is_due, store = self.is_waiting.copy(), self._meshes
        is_queued = is_due & self._is_queued
        if store.left_to_thread:
            is_left = is_queued & np.isin(self._resources[:, 0], store.left_to_thread)
            is_due[is_left], is_queued[is_left] = not store.is_busy, False
        if len(queued := np.flatnonzero(is_queued)) > _RETRIES_A_FRAME:
            meshes, colors, glows = self._resources[queued].T
            places = np.unique((meshes << 40) + (colors << 20) + glows, return_inverse=True)[1]
            is_due[queued] = places < _RETRIES_A_FRAME
        return np.flatnonzero(is_due)

    def _read_waiting(self, rows: Ints) -> tuple[Ints, Columns]:
        """Return some waiting rows and their materials, or all if the room is shared out anew."""
        slots = self.slots[rows]
        materials = self._scene.values(Material, slots)
        if materials["thickness"].any():  # in metres, across the axis that is scaled least
            scales = np.linalg.norm(self._scene.matrices[slots, :, :3], axis=1)
            materials["thickness"] = materials["thickness"] * scales.min(axis=1)
        meshes = self._poses.serials(slots, self._scene.values(MeshRef, slots)["mesh"])
        meshes = np.where(self.is_limb[rows], self._limbs["mesh"][rows], meshes)
        resources = np.column_stack([meshes, map_numbers(materials)])
        if self._must_share_out or (resources != self._resources[rows]).any():
            self._resources[rows], self._must_share_out = resources, False
            in_use = self._resources[self.slots >= 0]
            meshes_changed = self._meshes.share_out(np.unique(in_use[:, 0]).tolist())
            maps = np.unique(in_use[:, 1:])
            if self._maps.share_out(int((maps > 0).sum()), int((maps < 0).sum())) or meshes_changed:
                self.is_waiting |= self.slots >= 0
                return self._read_waiting(np.flatnonzero(self.is_waiting))
        return rows, materials

    def _bind_glow(self, rows: Ints, meshes: list[Block | None]) -> None:
        """Give each of these instances that glows a table of its polygons."""
        records, self.glow[rows] = self.records[rows], 0
        gives_light = (records["polygons"] > 0) & ~self._lacks_shadow(rows)
        brightness, lit = luminances(records) * gives_light, []
        for index in np.flatnonzero(brightness).tolist():
            mesh, row = meshes[index], rows[index]
            assert mesh
            maps, stretch = self._resources[row, 1:].tolist(), self._placements.stretches[row]
            if table := self._glow_tables.table(mesh, records[index], maps, stretch):
                self.records["glow"][row] = table.address
                self._glow_areas[row] = table.details * brightness[index]
                lit.append(row)
            else:
                self.is_waiting[row] = True
        if lit:
            self._weigh_glow(np.array(lit))

    def _weigh_glow(self, rows: Ints) -> None:
        areas = self._glow_areas[rows] * self._placements.stretches[rows, None]
        self.glow[rows] = np.linalg.norm(areas, axis=2).sum(axis=1)


def _mesh_facts(block: Block | None) -> tuple[object, ...]:
    """Return `_MESH_FACTS`, with an address of 0 for a mesh that is not ready."""
    if not block:
        return 0, 0, 0, np.zeros((2, 3))
    details: MeshDetails = block.details
    is_plane = block.source() is primitive("plane")
    shape = (
        details.nodes
        + Flag.BOX.value * (is_plane or block.source() is primitive("cube"))
        + Flag.FLAT.value * is_plane
        + Flag.SOLID.value * details.is_solid
        + Flag.ALPHA_TESTED.value * details.has_alpha
        + Flag.SECOND_UVS.value * details.has_second_uvs
    )
    return block.address, shape, details.polygons, (details.centre, details.half_size)


def _address_columns(records: Records) -> list[Ints]:
    return [records["mesh"], records["glow"], *(records[name]["address"] for name in MAPS)]
