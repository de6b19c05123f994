"""Gives each dense mesh in a draw list the coarsest level of detail that looks the same."""

import math
import weakref
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.extract.chunked_mesh import ChunkedMesh
from engine.extract.drawables import Drawables
from engine.extract.frame import Batch, DrawList
from engine.maths.arrays import Floats, Ints
from engine.maths.camera_view import CameraView
from engine.maths.geometry import furthest_corner
from engine.resources.deforming import DeformingMesh
from engine.resources.lod.chunks import LARGE
from engine.resources.lod.levels import MOST_LEVELS
from engine.resources.lod.simplifier import Levels, chunks_of, levels_of
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import DENSE, Mesh, bounding_box

_PATIENCE = 10  # frames: a mesh that goes sooner, or a single picture, is not worth the work
_WORTH_SHRINKING = 16  # batches in view
_WORTH_CUTTING = 0.75  # the most of a mesh's triangles that its chunks may still have
_CROWDED = 4  # triangles in a pixel


class Resolution(NamedTuple):
    """Says how wide a pixel or a texel is: `at_eye`, and `per_metre` more for each metre away.

    Each array has a row for each view. They have `counts` of a draw list's slots in turn.
    """

    eye: Floats
    at_eye: Floats
    per_metre: Floats
    counts: Ints


@dataclass
class _Details:
    """Holds what is known of one mesh's levels. It must not keep the mesh alive."""

    first_frame: int
    size: float  # the length of its box's diagonal
    pending: dict[int, Future[Levels]] | None = None  # by part, once they have been asked for
    meshes: list[Mesh] = field(default_factory=list)
    errors: Floats | None = None  # (parts, levels), and inf for a level that a part lacks
    chunked: ChunkedMesh | None = None


class LodChooser:
    """Asks for the levels of the meshes that are drawn, and chooses among those that are ready."""

    def __init__(self, drawables: Drawables) -> None:
        self._drawables, self._transforms = drawables, drawables.transforms
        self._details = WeakKeyDictionary[Mesh, _Details]()
        # A mesh passes through these in turn, and also if only a cached shadow map shows it.
        self._new, self._asked = deque[weakref.ref[Mesh]](), deque[weakref.ref[Mesh]]()
        self._frame, self._threshold, self._settles = 0, 0.0, False

    def begin_frame(self, threshold: float, *, settles: bool) -> None:
        """Set how many pixels a level may stray. A frame that `settles` waits for the levels.

        Call it before shadows are planned: it disturbs the casters whose levels may have changed.
        """
        if threshold != self._threshold:
            self._transforms.disturb(np.flatnonzero(self._transforms.casts))
        self._frame, self._threshold, self._settles = self._frame + 1, threshold, settles
        while self._new:
            if mesh := self._new[0]():
                if self._frame - self._details[mesh].first_frame < _PATIENCE:
                    break
                self._ask(mesh)
            self._new.popleft()
        while self._asked:
            if mesh := self._asked[0]():
                if not self._collect(mesh):
                    break
                self._transforms.disturb(self._drawables.slots_showing(mesh))
            self._asked.popleft()

    def seen_by(self, meshes: DrawList, camera: CameraView, rows: int) -> DrawList:
        """Return what `simplified` does, for a camera whose picture is this many pixels high.

        Distant meshes also get their small maps, if there are batches to save.
        """
        if len(meshes.batches) >= _WORTH_SHRINKING and self._threshold:
            meshes = self._with_small_maps(meshes, camera, rows)
        if not any(it.key.is_dense for it in meshes.batches):
            return meshes
        widths = np.array([[camera.half_y], [camera.tan_y]]) * (2 / rows)
        counts = np.array([len(meshes.slots)])
        resolution = Resolution(camera.position[None], widths[0], widths[1], counts)
        if (result := self.simplified(meshes, resolution)) is not meshes:
            result.batches = [
                it for at in result.batches for it in self._cut(result, at, camera, rows)
            ]
        return result

    def _cut(self, meshes: DrawList, batch: Batch, camera: CameraView, rows: int) -> list[Batch]:
        """Return a batch, or for a large mesh that is near, one for each chunk in view.

        Those all have the same slot.
        """
        mesh = batch.key.mesh
        if batch.instances > 1 or len(mesh.indices) < LARGE or isinstance(mesh, DeformingMesh):
            return [batch]
        details = self._details.get(mesh)  # a coarser level has none
        if not (details and details.meshes and batch.key.is_dense) or camera.is_orthographic:
            return [batch]
        slot = meshes.slots_of(batch)
        if not details.chunked:
            if not (self._settles or chunks_of(mesh).done()):
                return [batch]
            details.chunked = ChunkedMesh(chunks_of(mesh).result())
        [matrix], [scale] = self._transforms.records["rows"][slot], self._largest_scales(slot)
        chosen = details.chunked.seen_by(
            camera, matrix, self._threshold * 2 / rows / (scale + 1e-30)
        )
        if not 0 < sum(len(it.indices) for it in chosen) < _WORTH_CUTTING * len(mesh.indices):
            return [batch]
        return [batch._replace(key=batch.key.with_mesh(it)) for it in chosen]

    def _with_small_maps(self, meshes: DrawList, camera: CameraView, rows: int) -> DrawList:
        """Use the small maps wherever half of one's texel is within the threshold."""
        if not (small := self._drawables.small_maps):
            return meshes
        slots, boxes = meshes.slots, self._transforms.boxes.take(meshes.slots, axis=1)
        depths = -furthest_corner(-camera.forward) @ boxes - camera.forward @ camera.position
        pixels = (camera.half_y + camera.tan_y * depths) * (2 / rows)
        repeats = np.minimum(*np.abs(self._drawables.uv_scales[slots]).T)
        texels = small.texel_widths[slots] * self._largest_scales(slots)
        is_distant = texels / 2 < self._threshold * pixels * repeats
        return small.regrouped(meshes, is_distant, self._transforms.mirrored, waits=self._settles)

    def simplified(self, meshes: DrawList, resolution: Resolution) -> DrawList:
        """Return the same slots, with each dense mesh's batch split by level."""
        dense = [it for it in meshes.batches if it.key.is_dense]
        if not (dense and self._threshold):
            return meshes
        *by_view, counts = resolution
        if len(counts) > 1:
            views = counts.cumsum().searchsorted([it.first for it in dense], side="right")
            views = views.repeat([it.instances for it in dense])
            by_view = [it.take(views, axis=0) for it in by_view]
        slots = np.concatenate(list(map(meshes.slots_of, dense)))
        pixels, scales, sizes = self._measure(slots, *by_view)
        result, start = DrawList(meshes.slots.copy(), []), 0
        for batch in meshes.batches:
            if not batch.key.is_dense:
                result.batches.append(batch)
                continue
            rows, mesh = slice(start, start := start + batch.instances), batch.key.mesh
            details = self._details_of(mesh, sizes[rows] / pixels[rows] if self._settles else None)
            is_skinned = isinstance(mesh, DeformingMesh) and mesh.joints is not None
            scale = sizes[rows] / details.size if is_skinned else scales[rows]  # its joints' scale
            result.batches.extend(
                _split(result, batch, details, self._threshold * pixels[rows] / scale)
            )
        return result

    def _measure(
        self, slots: Ints, eyes: Floats, at_eye: Floats, per_metre: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return for each slot the width of a pixel there, its largest scale, and its size."""
        low, high = self._transforms.boxes.take(slots, axis=1).reshape(2, 3, -1)
        distances = np.maximum.reduce(np.maximum(low - eyes.T, eyes.T - high), initial=0)
        sizes = np.sqrt(np.add.reduce(np.square(high - low)))
        pixels = at_eye + per_metre * distances
        return pixels + 1e-30, self._largest_scales(slots) + 1e-30, sizes + 1e-30

    def _largest_scales(self, slots: Ints) -> Floats:
        rows = self._transforms.records["rows"].take(slots, axis=0)
        squares = np.square(rows.T[:3], order="C")  # with the slot as the last axis
        return np.asarray(np.sqrt(np.maximum.reduce(np.add.reduce(squares, axis=1))))

    def _details_of(self, mesh: Mesh, pixels_across: Floats | None) -> _Details:
        """Return a mesh's levels so far. `pixels_across` is given in a frame that may wait."""
        if (details := self._details.get(mesh)) is None:
            size = 2 * math.hypot(*bounding_box(mesh)[3:]) or 1
            details = self._details[mesh] = _Details(self._frame, size)
            self._new.append(weakref.ref(mesh))
        if details.errors is None and pixels_across is not None:
            most = max(len(part.indices) for part in _parts_of(mesh))
            if most > _CROWDED * pixels_across.min() ** 2:
                self._ask(mesh)
                self._collect(mesh)
        return details

    def _ask(self, mesh: Mesh) -> None:
        """Start the making of a mesh's levels, unless that has begun."""
        if (details := self._details[mesh]).pending is None:
            dense = (it for it in enumerate(_parts_of(mesh)) if len(it[1].indices) >= DENSE)
            details.pending = {index: levels_of(part) for index, part in dense}
            self._asked.append(weakref.ref(mesh))

    def _collect(self, mesh: Mesh) -> bool:
        """Take in the levels that were asked for, if all are made. Return whether it has them."""
        details = self._details[mesh]
        assert details.pending is not None
        futures = details.pending.values()
        if details.errors is None and (self._settles or all(it.done() for it in reversed(futures))):
            by_part = {index: future.result() for index, future in details.pending.items()}
            (details.meshes, details.errors), details.pending = _gathered(mesh, by_part), {}
        return details.errors is not None


def _parts_of(mesh: Mesh) -> list[Mesh]:
    return mesh.living_parts() if isinstance(mesh, MergedMesh) else [mesh]


def _gathered(mesh: Mesh, by_part: dict[int, Levels]) -> tuple[list[Mesh], Floats]:
    """Return a mesh for each level, and each part's errors. A merged mesh's levels are merged."""
    errors = np.full((len(mesh.slots) if isinstance(mesh, MergedMesh) else 1, MOST_LEVELS), np.inf)
    meshes: list[Mesh] = []
    while having := [index for index, levels in by_part.items() if len(levels) > len(meshes)]:
        parts, errors[having, len(meshes)] = zip(
            *(by_part[it][len(meshes)] for it in having), strict=True
        )
        meshes.append(
            MergedMesh(mesh.slots[having], parts) if isinstance(mesh, MergedMesh) else parts[0]
        )
    return meshes, errors


def _split(meshes: DrawList, batch: Batch, details: _Details, allowed: Floats) -> list[Batch]:
    """Sort a batch's slots by level, given the error that each may have. Return a batch a level."""
    if details.errors is None or not details.meshes:
        return [batch]
    slots, mesh = meshes.slots_of(batch), batch.key.mesh
    if isinstance(mesh, MergedMesh):
        levels = (details.errors[mesh.parts_of(slots)] <= allowed[:, None]).sum(axis=1)
    else:
        levels = details.errors[0].searchsorted(allowed, side="right")
    if batch.instances > 1:
        slots[:] = slots[np.argsort(levels.astype(np.uint8), kind="stable")]
    batches, first = [], batch.first
    for level, count in enumerate(np.bincount(levels).tolist()):
        if count:
            key = batch.key.with_mesh(details.meshes[level - 1]) if level else batch.key
            batches.append(Batch(key, batch.mirrored, first, count))
            first += count
    return batches
