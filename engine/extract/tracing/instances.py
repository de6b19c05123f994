"""Keeps the record of each traced instance: where it is, its mesh, and its material."""

import math

import numpy as np

from engine.components import Material, MeshRef
from engine.components.material import ALPHA_MODES, SHADINGS
from engine.components.table import Columns
from engine.extract.tracing.glow import LUMINANCE, glow_table
from engine.extract.tracing.layout import (
    INSTANCE,
    INSTANCE_TEXELS,
    INSTANCES,
    MOST_INSTANCES,
    WHITE,
    Flag,
)
from engine.extract.tracing.map_store import MapStore, size_word
from engine.extract.tracing.mesh_blocks import MeshDetails, polygons_of
from engine.extract.tracing.mesh_store import MeshStore
from engine.extract.tracing.pool import PAGE, Block, Pool
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.maths.color import to_working_space
from engine.resources.primitives import primitive
from engine.resources.resource import serial_of
from engine.resources.texture_map import binding_numbered
from engine.world.scene import Scene

_FLATTEST = 1e-4  # the thickness that a mesh which is scaled flat is given, as a share of its width
_GLOW_A_FRAME = 1 << 13  # in polygons
_COST_OF_A_TABLE = 1 << 7
_MAPS = ("color_map", "emissive_map")


class Instances:
    """Holds arrays with a row for each instance. An instance keeps its row while it is chosen.

    One whose mesh or maps are not ready is `waiting`. It stays as it was, or if new is not traced.
    """

    def __init__(self, scene: Scene, pool: Pool) -> None:
        self._scene, self._pool = scene, pool
        self._meshes, self._maps = MeshStore(pool), MapStore(pool)
        self.slots: Ints = np.full(MOST_INSTANCES, -1)
        self.is_traced: Mask = np.zeros(MOST_INSTANCES, bool)
        self.is_waiting: Mask = np.zeros(MOST_INSTANCES, bool)
        self.boxes: Floats = np.zeros((6, MOST_INSTANCES))  # in the world
        self.glow: Floats = np.zeros(MOST_INSTANCES)  # luminance times area
        self._matrices: Floats = np.zeros((MOST_INSTANCES, 3, 4))  # as the scene last gave them
        self._mesh_boxes: Floats = np.zeros((MOST_INSTANCES, 2, 3))  # centres and half-sizes
        self._inverses: Floats = np.zeros((MOST_INSTANCES, 3, 3))
        self._offsets: Floats = np.zeros((MOST_INSTANCES, 3))  # from its position to its centre
        self._extents: Floats = np.zeros((MOST_INSTANCES, 3))
        self._stretches: Floats = np.ones((MOST_INSTANCES, 3))  # of an area, by the axis it faces
        self._glow_areas: Floats = np.zeros((MOST_INSTANCES, 3, 3))  # times the luminance
        self._resources: Ints = np.zeros((MOST_INSTANCES, 3), np.int64)  # its mesh's and maps'
        self._is_displaced: Mask = np.zeros(MOST_INSTANCES, bool)
        self._must_share_out = False

    @property
    def records(self) -> Records:
        """The instances' records, as a view of the pool."""
        texels = self._pool.texels[INSTANCES : INSTANCES + MOST_INSTANCES * INSTANCE_TEXELS]
        return texels.reshape(-1).view(INSTANCE)

    def mark(self, rows: Ints) -> None:
        """Record that these instances' records were written."""
        firsts = INSTANCES + INSTANCE_TEXELS * rows
        self._pool.mark(np.append(firsts, firsts + INSTANCE_TEXELS - 1) // PAGE)

    def begin_frame(self, *, finish: bool) -> None:
        """Give the building of meshes and maps its time for one frame."""
        self._meshes.begin_frame()
        self._maps.begin_frame(finish=finish)

    def take_displaced(self) -> Ints:
        """Return the rows whose boxes came, went or were written since the last call."""
        rows = np.flatnonzero(self._is_displaced)
        self._is_displaced[rows] = False
        return rows

    def choose(self, slots: Ints) -> bool:
        """Make `slots` the instances. Return whether any that was traced has left."""
        gone = np.flatnonzero((self.slots >= 0) & ~np.isin(self.slots, slots, kind="table"))
        any_left = bool(self.is_traced[gone].any())
        self.slots[gone], self.glow[gone], self._resources[gone] = -1, 0, 0
        self._is_displaced[gone] = True
        self.is_traced[gone] = self.is_waiting[gone] = False
        self.records[gone] = np.zeros((), INSTANCE)
        new = slots[~np.isin(slots, self.slots, kind="table")]
        rows = np.flatnonzero(self.slots < 0)[: len(new)]
        self.slots[rows], self.is_waiting[rows] = new, True
        self._must_share_out = True
        return any_left

    def move(self, rows: Ints, origin: Floats) -> bool:
        """Read these traced instances' matrices. Return whether any is not what it was."""
        matrices = self._scene.matrices[self.slots[rows]]
        differs = matrices != self._matrices[rows]
        if not differs.any():
            return False
        self._matrices[rows] = matrices
        if differs[:, :, :3].any():
            reshaped = rows[differs[:, :, :3].any(axis=(1, 2))]
            glowing = reshaped[self.records["glow"][reshaped] > 0]
            old_shapes = _shapes(self._stretches[glowing])
            self._reshape(reshaped)
            self.is_waiting[glowing] |= (_shapes(self._stretches[glowing]) != old_shapes).any(1)
        self.place(rows, origin)
        return True

    def place(self, rows: Ints, origin: Floats) -> None:
        """Write these instances' positions, relative to `origin`."""
        centres, extents = self._matrices[rows, :, 3] + self._offsets[rows], self._extents[rows]
        shifts = np.einsum("nij,nj->ni", self._inverses[rows], origin - centres)
        self.records["rows"][rows, :, 3] = shifts
        extents += 1e-6 * np.abs(origin - centres)  # more than the shader's rounding
        self.boxes[:3, rows], self.boxes[3:, rows] = (centres - extents).T, (centres + extents).T
        self._is_displaced[rows] = True
        self.mark(rows)

    def bind(self, origin: Floats, *, finish: bool) -> bool:
        """Give the waiting instances their meshes and materials. Return whether any has changed."""
        rows, materials = self._read_waiting()
        if not len(rows):
            return False
        records = np.zeros(len(rows), INSTANCE)
        serials, which = np.unique(self._resources[rows, 0], return_inverse=True)
        blocks = self._meshes.blocks(serials.tolist(), finish=finish)
        facts = np.array([_mesh_facts(*each) for each in zip(serials, blocks, strict=True)])[which]
        records["mesh"], records["shape"] = facts[:, 0], facts[:, 1]
        is_ready = (facts[:, 0] > 0) & self._fill_materials(records, materials)
        rows, records, facts, which = (it[is_ready] for it in (rows, records, facts, which))
        if not len(rows):
            return False

        old, was_traced = self.records[rows], self.is_traced[rows]
        self.is_waiting[rows], self.is_traced[rows] = False, True
        self._mesh_boxes[rows] = facts[:, 2:].reshape(-1, 2, 3)
        self._matrices[rows] = self._scene.matrices[self.slots[rows]]
        records["light"], records["probability"] = old["light"], old["probability"]
        records["shape"] |= old["shape"] & np.uint32(Flag.HELD)
        self.records[rows] = records
        self._reshape(rows)
        self._bind_glow(rows, [blocks[index] for index in which.tolist()], finish=finish)
        self.place(rows, origin)
        return not was_traced.all() or self.records[rows].tobytes() != old.tobytes()

    def compact(self) -> None:
        """Compact the pool, and follow the blocks to their new addresses."""
        columns = _address_columns(self.records)
        addresses = self._pool.compact(np.stack(columns))
        for column, moved in zip(_address_columns(self.records), addresses, strict=True):
            column[:] = moved
        self.mark(np.flatnonzero(self.is_traced))

    def _read_waiting(self) -> tuple[Ints, Columns]:
        """Return the waiting rows and their materials, after sharing out the room if need be."""
        scene, rows = self._scene, np.flatnonzero(self.is_waiting)
        materials = scene.values(Material, self.slots[rows])
        meshes = scene.values(MeshRef, self.slots[rows])["mesh"]
        uses_alpha = (materials["alpha_mode"] > 0) | (materials["opacity"] < 1)
        color_maps = np.where(uses_alpha, -1, 1) * materials["color_map"]
        resources = np.column_stack([meshes, color_maps, materials["emissive_map"]])
        if self._must_share_out or (resources != self._resources[rows]).any():
            self._resources[rows], self._must_share_out = resources, False
            meshes, maps = np.unique(self._resources[:, 0]), np.unique(self._resources[:, 1:])
            meshes_changed = self._meshes.share_out(meshes[meshes > 0].tolist())
            if self._maps.share_out(int((maps > 0).sum()), int((maps < 0).sum())) or meshes_changed:
                self.is_waiting |= self.slots >= 0
                return self._read_waiting()
        return rows, materials

    def _fill_materials(self, records: Records, materials: Columns) -> Mask:
        """Write the materials into these records. Return those whose maps are ready."""
        modes, opacity = materials["alpha_mode"], materials["opacity"]
        is_masked = modes == ALPHA_MODES.index("mask")
        is_blended = ~is_masked & ((modes > 0) | (opacity < 1))
        uses_alpha, is_ready = is_masked | is_blended, np.ones(len(records), bool)
        alpha_varies = records["shape"] & Flag.ALPHA_TESTED > 0
        for name in _MAPS:
            keys = 2 * materials[name].astype(np.int64) + (uses_alpha & (name == "color_map"))
            if not materials[name].any():
                continue
            keys, which = np.unique(keys, return_inverse=True)
            facts = np.array([self._map_facts(*divmod(key, 2)) for key in keys.tolist()])[which]
            scale = np.where(facts[:, 3:4] == 0, materials["uv_scale"], 1)  # not for a second set
            record = records[name]
            record["address"], record["size"] = facts[:, 0].clip(0), facts[:, 1]
            record["u"], record["v"] = facts[:, 4:7], facts[:, 7:]
            record["u"][:, :2] *= scale
            record["v"][:, :2] *= scale
            is_ready &= facts[:, 0] >= 0
            alpha_varies |= (facts[:, 2] > 0) & (name == "color_map")
        is_tested = uses_alpha & alpha_varies
        records["color"] = to_working_space(materials["color"], linear=True)
        emissive = to_working_space(materials["emissive"], linear=True)
        records["emission"] = emissive * materials["emissive_strength"][:, None]
        # A ray passes where its random number is over `opacity`, or alpha is under the cutoff.
        cutoffs = materials["alpha_cutoff"]
        records["opacity"] = np.where(is_masked, np.where(opacity < cutoffs, -1, 1), opacity)
        records["alpha_cutoff"] = np.where(is_masked, cutoffs / np.maximum(opacity, 1e-9), 0)
        flags = (
            is_tested * Flag.ALPHA_TESTED.value
            + is_blended * Flag.BLENDED.value
            + materials["double_sided"].astype(bool) * Flag.DOUBLE_SIDED.value
            + (materials["shading"] == SHADINGS.index("unlit")) * Flag.UNLIT.value
        )
        cleared = Flag.ALPHA_TESTED.value + is_tested * Flag.BOX.value
        records["shape"] = records["shape"] & ~cleared | flags
        return is_ready

    def _map_facts(self, serial: int, with_alpha: int) -> tuple[float, ...]:
        """Return a map's address (-1 if not ready), size, use of alpha, UV set and UV rows."""
        if not serial:
            return (WHITE, *[0] * 9)
        binding = binding_numbered(serial)
        block = self._maps.block(binding.picture, with_alpha=bool(with_alpha))
        if not block:
            return (-1, *[0] * 9)
        rows, size = binding.uv_transform.rows(), size_word(binding, block.details)
        return block.address, size, block.details.has_alpha, *rows[3:4], *rows[:3], *rows[4:7]

    def _reshape(self, rows: Ints) -> None:
        """Work out all that follows from these instances' rotations and scales."""
        linear, (centres, halves) = (
            self._matrices[rows, :, :3],
            self._mesh_boxes[rows].swapaxes(0, 1),
        )
        self._offsets[rows] = np.einsum("nij,nj->ni", linear, centres)
        linear *= halves[:, None]
        cofactors, determinants = _cofactors(linear)
        stretches = np.sqrt(np.einsum("nij,nij->ni", cofactors, cofactors))
        # The least thickness is the volume over the largest face.
        is_flat = np.abs(determinants) <= 1e-7 * stretches.max(axis=1) ** 1.5
        if is_flat.any():
            left, scales, right = np.linalg.svd(linear[is_flat])
            scales[:, 1] = np.maximum(scales[:, 1], 1e-9 * scales[:, 0] + 1e-12)
            scales[:, 0], scales[:, 2] = scales[:, :2].max(axis=1), _FLATTEST * scales[:, 1]
            # The decomposition may have mirrored the lost axis, which would turn a plane over.
            is_mirrored = np.linalg.det(left @ right) < 0
            scales[:, 2] *= np.where(is_mirrored == (determinants[is_flat] < 0), 1, -1)
            linear[is_flat] = left * scales[:, None] @ right
            cofactors, determinants = _cofactors(linear)
            stretches = np.sqrt(np.einsum("nij,nij->ni", cofactors, cofactors))
        self._inverses[rows] = inverses = cofactors / determinants[:, None, None]
        self.records["rows"][rows, :, :3] = inverses
        self._extents[rows], self._stretches[rows] = np.abs(linear).sum(axis=2), stretches
        self._weigh_glow(rows[self.records["glow"][rows] > 0])

    def _bind_glow(self, rows: Ints, meshes: list[Block | None], *, finish: bool) -> None:
        """Give each of these instances that glows a table of its polygons."""
        records = self.records[rows]
        shapes, emitted = records["shape"], records["emission"] @ LUMINANCE
        shown = records["color"] @ LUMINANCE * (shapes & Flag.UNLIT > 0)
        sides = 1 + (shapes & Flag.DOUBLE_SIDED > 0)
        luminances = (emitted + shown) * sides * records["opacity"].clip(0)
        self.glow[rows], budget = 0, math.inf if finish else _GLOW_A_FRAME
        glowing = np.flatnonzero(luminances > 0)
        shape_keys = _shapes(self._stretches[rows[glowing]]).tolist()
        for index, shape in zip(glowing.tolist(), shape_keys, strict=True):
            mesh, record, row = meshes[index], records[index], rows[index]
            assert mesh
            if not mesh.details.polygons:
                continue
            names = _MAPS if shown[index] else _MAPS[1:]
            maps = tuple(self._map_key(record, row, name) for name in names)
            source = mesh.source()
            assert source
            key = "glow", serial_of(source), mesh.length, *shape, maps, emitted[index] > 0
            if not (table := self._pool.get(key)):
                if budget <= 0:
                    self.is_waiting[row] = True
                    continue
                budget -= mesh.details.polygons + _COST_OF_A_TABLE
                polygons = polygons_of(self._pool.texels[mesh.address :], mesh.details)
                made = glow_table(polygons, mesh.details, record, self._stretches[row], self._maps)
                table = self._pool.add(key, source, *made)
            self.records["glow"][row] = table.address
            self.records["polygons"][row] = mesh.details.polygons
            self._glow_areas[row] = table.details.areas * luminances[index]
        self._weigh_glow(rows[self.records["glow"][rows] > 0])

    def _map_key(self, record: np.void, row: int, name: str) -> object:
        """Return what tells one of an instance's maps from others, wherever its block lies."""
        if not (serial := abs(int(self._resources[row, 1 + _MAPS.index(name)]))):
            return None
        it = record[name]
        return serial_of(binding_numbered(serial).picture), *it["u"], *it["v"], it["size"]

    def _weigh_glow(self, rows: Ints) -> None:
        if len(rows):
            areas = self._glow_areas[rows] * self._stretches[rows, None]
            self.glow[rows] = np.linalg.norm(areas, axis=2).sum(axis=1)


def _mesh_facts(serial: int, block: Block | None) -> tuple[float, ...]:
    """Return a mesh's address (0 if it is not ready), `shape`, centre and half-size."""
    if not block:
        return (0,) * 8
    details: MeshDetails = block.details
    is_plane = serial == serial_of(primitive("plane"))
    shape = (
        details.nodes
        + Flag.BOX.value * (is_plane or serial == serial_of(primitive("cube")))
        + Flag.FLAT.value * is_plane
        + Flag.SOLID.value * details.is_solid
        + Flag.ALPHA_TESTED.value * details.has_alpha
        + Flag.SECOND_UVS.value * details.has_second_uvs
    )
    return block.address, shape, *details.centre.tolist(), *details.half_size.tolist()


def _cofactors(linear: Floats) -> tuple[Floats, Floats]:
    """Return the (n, 3, 3) matrices' inverses times their determinants, and the determinants."""
    x, y, z = linear.transpose(2, 1, 0)
    pairs = (y, z), (z, x), (x, y)
    rows = np.array(
        [[p[i - 2] * q[i - 1] - p[i - 1] * q[i - 2] for i in range(3)] for p, q in pairs]
    )
    return rows.transpose(2, 0, 1), (rows[0] * x).sum(axis=0)


def _shapes(stretches: Floats) -> Ints:
    """Return the instances' proportions, rounded so that similar ones share a table of glow."""
    ratios = stretches / stretches.max(axis=1, keepdims=True)
    return np.asarray(np.log2(ratios.clip(2**-8)).round(), np.int64)


def _address_columns(records: Records) -> list[Ints]:
    return [records["mesh"], records["glow"], *(records[name]["address"] for name in _MAPS)]
