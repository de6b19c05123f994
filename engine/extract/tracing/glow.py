"""Makes the tables from which `sample_emitter` picks an instance, and then one of its polygons."""

import math
from collections.abc import Hashable
from weakref import WeakKeyDictionary

import numpy as np

from engine.extract.tracing.layout import CHOICE, INSTANCE, Flag, Texels, as_texels
from engine.extract.tracing.map_store import MapStore
from engine.extract.tracing.mesh_blocks import MeshDetails, polygons_of
from engine.extract.tracing.pool import Block, Pool
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Records
from engine.maths.bvh import OCTANTS, Steps
from engine.resources.resource import Resource, serial_of
from engine.resources.texture_map import binding_numbered

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_MAP_SAMPLES = 1 << 12  # over all of a mesh's polygons, each of which gets at least one
_DARK_SHARE = 0.02  # of the mean: the samples may have missed a polygon's bright pixels
_POLYGONS_A_FRAME = 1 << 13
_COST_OF_A_TABLE = 1 << 9  # in polygons
_TEXELS_A_MESH = 1 << 13  # once its tables have more, its other instances share a plain one
_PLAIN = np.zeros(1, INSTANCE)[0]  # with no maps


def choices(weights: Floats, addresses: Ints) -> Records:
    """Return the table that picks each address in proportion to its weight."""
    table = np.zeros(len(weights), CHOICE)
    edges = np.append(0, weights.cumsum() / weights.sum()).astype(np.float32)
    table["below"], table["probability"], table["address"] = edges[:-1], np.diff(edges), addresses
    return table


def luminances(records: Records) -> Floats:
    """Return how much light a square metre of each instance gives off, before its maps."""
    shown = (records["color"] @ LUMINANCE) * (records["shape"] & Flag.UNLIT > 0)
    sides = 1 + (records["shape"] & Flag.DOUBLE_SIDED > 0)
    return np.asarray((records["emission"] @ LUMINANCE + shown) * sides * records["opacity"])


def proportions(stretches: Floats) -> Ints:
    """Return instances' proportions, rounded so that similar ones share a table."""
    ratios = stretches / stretches.max(axis=-1, keepdims=True)
    return np.asarray(np.log2(np.maximum(ratios, 2**-8)).round(), np.int64)


class GlowStore:
    """Keeps in the pool, for each glowing mesh, tables of its polygons by the light of each.

    A table's `details` is (3, 3): by axis of the mesh, the polygons that face most nearly along it.
    Each row is the sum of their normals, made positive, and is as long as their area times their
    maps' luminance. So it gives the glowing area at any scale.
    """

    def __init__(self, pool: Pool, maps: MapStore) -> None:
        self._pool, self._maps = pool, maps
        self._budget = 0.0
        self._unfinished: tuple[Hashable, Steps[tuple[Texels, Floats]]] | None = None
        self._counts: WeakKeyDictionary[Resource, int] = WeakKeyDictionary()  # of tables, by mesh

    def begin_frame(self, *, finish: bool) -> None:
        self._budget = math.inf if finish else _POLYGONS_A_FRAME

    def drop_unfinished(self) -> None:
        """Forget the table that is half made. Call this when blocks have moved."""
        self._unfinished = None

    def table(self, mesh: Block, record: np.void, maps: list[int], stretch: Floats) -> Block | None:
        """Return an instance's table, or None if this frame has no time left to make it.

        `maps` has its maps' numbers, and `stretch` how much it enlarges an area facing each axis.
        """
        source = mesh.source()
        assert source
        key: tuple[Hashable, ...] = "glow", serial_of(source), mesh.details.polygons
        variant = *proportions(stretch).tolist(), _maps_key(record, maps)
        count = self._counts.get(source, 0)
        if count < max(2, _TEXELS_A_MESH // mesh.details.polygons) or self._pool.get(key + variant):
            key += variant
        else:
            record, stretch = _PLAIN, np.ones(3)
        if (block := self._pool.get(key)) or self._budget <= 0:
            return block
        steps = self._made(mesh, record.copy(), stretch.copy())
        if self._unfinished and self._unfinished[0] == key:
            steps = self._unfinished[1]
        try:
            while self._budget > 0:
                self._budget -= next(steps) + _COST_OF_A_TABLE
        except StopIteration as stop:
            self._counts[source] = count + 1
            return self._pool.add(key, source, *stop.value)
        self._unfinished = key, steps
        return None

    def _made(self, mesh: Block, record: np.void, stretch: Floats) -> Steps[tuple[Texels, Floats]]:
        details: MeshDetails = mesh.details
        samples = min(max(_MAP_SAMPLES // details.polygons, 1), 256)
        areas, light, facing = np.zeros(details.polygons), np.zeros(details.polygons), []
        for start in range(0, details.polygons, _POLYGONS_A_FRAME):
            part = slice(start, start + _POLYGONS_A_FRAME)
            polygons = polygons_of(self._pool.texels[mesh.address :], details, part)
            u, v, normals = polygons["rows"][:, :, :3].astype(np.float64).swapaxes(0, 1)
            densities = np.linalg.norm(geometry.cross(u, v), axis=1)
            areas[part] = polygons["far_corner"].sum(axis=1) / (2 * densities)
            light[part] = areas[part] * self._brightness(polygons, record, samples)
            facing.append(np.abs(normals))
            yield len(polygons)
        normals = np.concatenate(facing)
        sizes = np.sqrt(normals**2 @ stretch**2)
        by_axis = ((normals * stretch).argmax(axis=1) == np.arange(3)[:, None]) * light
        sums = by_axis @ normals
        sums *= (by_axis @ sizes / (np.linalg.norm(sums * stretch, axis=1) + 1e-30))[:, None]
        weights = sizes * (light + areas * (_DARK_SHARE * light.sum() / areas.sum() + 1e-12))
        addresses = OCTANTS * details.nodes + details.stride * np.arange(details.polygons)
        return as_texels(choices(weights, addresses)), sums

    def _brightness(self, polygons: Records, record: np.void, samples: int) -> Floats:
        """Return by how much an instance's maps dim each polygon."""
        emitted = self._mean_luminance(polygons, record["emissive_map"], samples)
        if not record["shape"] & Flag.UNLIT:
            return emitted
        glow, color = record["emission"] @ LUMINANCE, record["color"] @ LUMINANCE
        shown = self._mean_luminance(polygons, record["color_map"], samples)
        return np.asarray((glow * emitted + color * shown) / (glow + color))

    def _mean_luminance(self, polygons: Records, texture: np.void, samples: int) -> Floats:
        address, size = int(texture["address"]), int(texture["size"])
        if not address:
            return np.ones(len(polygons))
        s, t = (0.5 + np.arange(samples) * np.array([[0.7548777], [0.5698403]])) % 1  # R2 sequence
        weights = np.stack([(1 - s) * (1 - t), s * (1 - t), s * t, (1 - s) * t])
        u, v = (polygons["uvs"][:, size >> 20 & 1] @ weights).swapaxes(0, 1)
        at = (row[0] * u + row[1] * v + row[2] for row in (texture["u"], texture["v"]))
        return np.asarray((self._maps.colors_at(address, size, *at) @ LUMINANCE).mean(axis=1))


def _maps_key(record: np.void, numbers: list[int]) -> Hashable:
    """Return what identifies the maps that an instance glows by, wherever their blocks lie."""
    color_number, emissive_number = numbers
    is_unlit = bool(record["shape"] & Flag.UNLIT)
    used = ("color_map", color_number * is_unlit), ("emissive_map", emissive_number)
    return tuple(
        (name, serial_of(binding_numbered(abs(number)).picture), *it["u"], *it["v"], it["size"])
        for name, number in used
        if number
        for it in [record[name]]
    )
