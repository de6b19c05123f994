"""Packs the particles for the GPU, and sorts them for each view."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.components.particles import BLENDS, Particles
from engine.components.record import table_of
from engine.core import shader_layout
from engine.maths.arrays import Floats, Ints, Records
from engine.maths.camera_view import CameraView
from engine.resources.image_data import ImageData
from engine.resources.resource import resource_numbered
from engine.world.particles.births import hashed
from engine.world.particles.pool import MOST_ROWS
from engine.world.particles.simulation import ParticleSimulation

_LONGEST_EPOCH = 512  # seconds; a 32-bit time is then good to 30 microseconds
_UNUSED_IMAGES = 8  # kept, so that the next burst of one finds it on the GPU
_ROW_BITS = (MOST_ROWS - 1).bit_length()
_ROWS_AT_ONCE = 16384
_ROUGH_ROW_BITS = 18  # the other 14 give a depth to a thousandth of itself, in a usual view
_ROUGHLY_SORTED = range(2**15, 2**_ROUGH_ROW_BITS)  # numbers of rows
_LEAST_DRAG = np.float32(5e-4)  # it stands for none in a sort, where others have some
_COPIED = ("turbulence", "stretch", "size_variation", "intensity", "sheet", "lit")


class ParticleRecords(NamedTuple):
    """Holds what the shaders read of all the particles, whether or not they are in view."""

    particles: Records  # as `shader_layout.PARTICLE`; it is a new array when an old row has changed
    end: int  # the rows before this one are filled
    time: float  # now, on the clock of those records
    emitters: Records  # as `shader_layout.EMITTER`; it is a new array when any has changed
    curves: Floats  # (emitters, 3, CURVE_KEYS, 4): the keys of their sizes, colours and tints
    entities: Ints  # by emitter
    images: tuple[ImageData, ...]  # by an emitter's `layer`
    any_lit: bool  # some emitter of this world has been lit


class ParticleList(NamedTuple):
    """Holds the particles that one view draws."""

    rows: Ints  # of the records, from back to front
    nearest: float = math.inf  # the least depth along the view, in metres
    deepest: float = 0


NO_PARTICLES = ParticleList(np.zeros(0, np.uint32))


class ParticleExtractor:
    """Keeps 32-bit copies of one simulation's particles, relative to the frame's origin."""

    def __init__(self, simulation: ParticleSimulation) -> None:
        self.simulation = simulation
        self._generation = self._version = -1
        self._origin: Floats | None = None
        self._epoch, self._end = 0.0, 0
        self._records: Records = np.zeros(0, shader_layout.PARTICLE)
        self._paths: Floats = np.zeros((8, 0), np.float32)  # position, velocity, since, -drag/2
        self._tails: Ints = np.zeros(0, np.uint32)  # the low half of each sort key
        self._emitters: Records = np.zeros(0, shader_layout.EMITTER)
        self._curves: Floats = np.zeros(0, np.float32)
        self._looks: Ints = np.zeros(0, np.uint64)  # a hash of each emitter's curves
        self._images: dict[int, ImageData] = {}  # by serial number
        self._any_lit = False

    def update(self, origin: Floats) -> ParticleRecords:
        """Pack what has changed since the last call."""
        simulation, pool = self.simulation, self.simulation.pool
        if self._version != simulation.version:
            self._version = simulation.version
            self._pack_emitters()
        is_old = pool.count and simulation.time - self._epoch > _LONGEST_EPOCH
        if is_old or self._generation != pool.generation or origin is not self._origin:
            self._generation, self._origin, self._epoch = pool.generation, origin, simulation.time
            self._records, self._end = self._records.view(), 0  # another array, in the same memory
            if len(self._records) != pool.capacity:
                self._records = np.zeros(pool.capacity, shader_layout.PARTICLE)
                self._paths = np.empty((8, pool.capacity), np.float32)
                self._tails = np.empty(pool.capacity, np.uint32)
        for first in range(max(self._end, pool.first), pool.end, _ROWS_AT_ONCE):
            self._pack_particles(slice(first, min(first + _ROWS_AT_ONCE, pool.end)), origin)
        self._end = pool.end
        return ParticleRecords(
            particles=self._records,
            end=pool.end,
            time=simulation.time - self._epoch,
            emitters=self._emitters,
            curves=self._curves,
            entities=simulation.emitters["entity"],
            images=tuple(self._images.values()),
            any_lit=self._any_lit,
        )

    def sorted_for(self, camera: CameraView) -> ParticleList:
        """Return the living particles in front of a camera, from back to front."""
        pool = self.simulation.pool
        if not pool.count:
            return NO_PARTICLES
        # Turbulence is left out of the depths, and may bring a particle into view.
        slack = 2 * float(self._emitters["turbulence"].max())
        # The bits of positive floats are in their order.
        low, high = np.array([camera.near / 2, camera.far + 2 * slack], np.float32).view(np.int32)
        sort = self._sort_roughly if pool.end - pool.first in _ROUGHLY_SORTED else self._sort
        rows, ends = sort(camera, int(low), int(high))
        if not len(rows):
            return NO_PARTICLES
        nearest, deepest = ends.astype(np.int32).view(np.float32).tolist()
        return ParticleList(rows, max(nearest - 2 * slack, 0), deepest)

    def _sort(self, camera: CameraView, low: int, high: int) -> tuple[Ints, Ints]:
        """Return the rows between two depths, and the least and greatest. Depths are floats' bits.

        A key has a particle's depth, then a hash of its looks, and last its row. So the order does
        not depend on which emitter came first, even among particles in one plane.
        """
        pool = self.simulation.pool
        keys: Ints = np.empty(pool.end - pool.first, np.int64)
        tails = self._tails[pool.first : pool.end]
        for part, depths in self._depths(camera):
            keys[part] = depths.view(np.int32)
            keys[part] <<= 32
            keys[part] |= tails[part]
        keys = _sorted_between(keys, low << 32, high << 32)
        rows = keys[::-1].astype(np.uint32)
        rows &= 2**_ROW_BITS - 1
        return rows, np.append(keys[:1], keys[-1:]) >> 32

    def _sort_roughly(self, camera: CameraView, low: int, high: int) -> tuple[Ints, Ints]:
        """Do as `_sort` does in half the time, with keys of 32 bits: a rounded depth, and a row."""
        pool = self.simulation.pool
        keys: Ints = np.arange(pool.end - pool.first, dtype=np.uint32)
        # The first and the last step are for what is out of range.
        shift = (max(high - low, 0) // (2 ** (32 - _ROUGH_ROW_BITS) - 3)).bit_length()
        least, most = (low >> shift) - 1, (high >> shift) + 1
        for part, depths in self._depths(camera):
            steps = depths.view(np.int32)
            steps >>= shift
            steps.clip(np.int32(least), np.int32(most), out=steps)
            steps -= least
            steps <<= _ROUGH_ROW_BITS
            keys[part] |= steps.view(np.uint32)
        keys = _sorted_between(keys, 1 << _ROUGH_ROW_BITS, max(most - least, 1) << _ROUGH_ROW_BITS)
        rows = keys[::-1] & 2**_ROUGH_ROW_BITS - 1
        rows += pool.first
        ends = np.append(keys[:1] >> _ROUGH_ROW_BITS, (keys[-1:] >> _ROUGH_ROW_BITS) + 1)
        return rows, ends + least << shift

    def _depths(self, camera: CameraView) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of rows from the pool's `first`, and their depths plus the most they wander.

        The dead are at 0. This is `motion.travel` in fewer steps, and less precise.
        """
        pool, emitters = self.simulation.pool, self._emitters
        forward, numbers = camera.forward.astype(np.float32), pool["emitter"]
        now = np.float32(self.simulation.time - self._epoch)
        pulls, has_drag = _along(forward, emitters["acceleration"].T), emitters["drag"].any()
        pulls /= np.maximum(emitters["drag"], _LEAST_DRAG) if has_drag else 2
        has_pull = pulls.any()
        shift = np.float32(2 * emitters["turbulence"].max() - camera.forward @ camera.position)
        for first in range(0, len(numbers), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            paths = self._paths[:, pool.first : pool.end][:, part]
            coast = seconds = now - paths[6]
            if has_drag:
                # This is expm1, which numpy vectorises only for AVX-512.
                coast = np.tanh(paths[7] * seconds)
                coast /= (1 - coast) * paths[7]
            depth = _along(forward, paths[3:6])
            depth *= coast
            depth += _along(forward, paths[:3])
            if has_pull:
                fall = seconds - coast if has_drag else seconds * seconds
                fall *= pulls.take(numbers[part], mode="wrap")  # which skips the bounds' check
                depth += fall
            depth += shift
            depth *= pool.is_alive[part]
            yield part, depth

    def _pack_particles(self, rows: slice, origin: Floats) -> None:
        columns = {name: it[..., rows] for name, it in self.simulation.pool.columns.items()}
        paths, records = self._paths[:, rows], self._records[rows]
        paths[:3], paths[3:6] = columns["position"] - origin[:, None], columns["velocity"]
        records["since"] = paths[6] = columns["since"] - self._epoch
        paths[7] = (np.maximum(self._emitters["drag"], _LEAST_DRAG) / -2).take(columns["emitter"])
        records["position"], records["velocity"] = paths[:3].T, paths[3:6].T
        records["born"] = columns["born"] - self._epoch
        for name in ("lifetime", "emitter", "random"):
            records[name] = columns[name]
        ties = hashed(self._looks.take(columns["emitter"]) + columns["random"].astype(np.uint64))
        self._tails[rows] = ties.astype(np.uint32) << _ROW_BITS
        self._tails[rows] |= np.arange(rows.start, rows.stop, dtype=np.uint32)

    def _pack_emitters(self) -> None:
        state = self.simulation.emitters
        fields = table_of(Particles).take(state["row"])
        self._emitters = records = np.zeros(len(state), shader_layout.EMITTER)
        for name in _COPIED:
            records[name] = fields[name]
        records["acceleration"], records["drag"] = state["acceleration"], state["drag"]
        records["angle"], records["spin"] = np.radians(fields["angle"]), np.radians(fields["spin"])
        for name in ("fps", "fade_distance"):
            records[name] = np.where(np.isnan(fields[name]), -1, fields[name])
        records["adds"] = fields["blend"] == BLENDS.index("add")
        self._pack_images(fields["image"])
        self._any_lit |= bool(fields["lit"].any())

        self._curves = curves = np.empty((len(state), 3, shader_layout.CURVE_KEYS, 4), np.float32)
        curves[:, 0] = fields["size"][..., None]
        curves[:, 1], curves[:, 2] = fields["color"], fields["tint"]
        records["key_counts"] = np.count_nonzero(curves[..., 3] >= 0, axis=2)
        words = curves[:, :, :2].reshape(len(state), -1).view(np.uint32).astype(np.uint64)
        weights = hashed(np.arange(1, words.shape[1] + 1, dtype=np.uint64))
        self._looks = words @ weights + (2 * fields["blend"] + fields["lit"]).astype(np.uint64)

    def _pack_images(self, serials: Ints) -> None:
        used = set(serials.tolist()) - {0}
        if new := used - self._images.keys():
            for serial in [it for it in self._images if it not in used][:-_UNUSED_IMAGES]:
                del self._images[serial]
            self._images |= {it: resource_numbered(ImageData, it) for it in sorted(new)}
        self._emitters["layer"], self._emitters["aspect"] = -1, 1
        for layer, (serial, image) in enumerate(self._images.items()):
            has_it, (width, height) = serials == serial, image.size
            columns, rows = self._emitters["sheet"][has_it].T
            self._emitters["layer"][has_it] = layer
            self._emitters["aspect"][has_it] = height * columns / (width * rows)


def _sorted_between(keys: Ints, low: int, end: int) -> Ints:
    """Sort keys in place, and return those from `low` up to `end`."""
    keys.sort()
    return keys[slice(*keys.searchsorted(np.array([low, end], keys.dtype)).tolist())]


def _along(direction: Floats, vectors: Floats) -> Floats:
    """Return dot products with (3, n) vectors. BLAS would round the last few differently."""
    products: Floats = direction[0] * vectors[0]
    products += direction[1] * vectors[1]
    products += direction[2] * vectors[2]
    return products
