"""Gives each dense mesh in a draw list the coarsest level of detail that looks the same."""

from typing import NamedTuple

import numpy as np

from engine.extract.chunked_mesh import ChunkedMesh
from engine.extract.drawables import Drawables
from engine.extract.frame import Batch, DrawList
from engine.extract.lod_cache import Details, LodCache
from engine.maths.arrays import Floats, Ints
from engine.maths.camera_view import CameraView
from engine.maths.geometry import furthest_corner
from engine.resources.deforming import DeformingMesh
from engine.resources.lod.chunks import LARGE
from engine.resources.lod.simplifier import chunks_of
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import Mesh

_WORTH_SHRINKING = 16  # batches in view
_WORTH_CUTTING = 0.75  # the most of a mesh's triangles that its chunks may still have


class Resolution(NamedTuple):
    """Says how wide a pixel or a texel is: `at_eye`, and `per_metre` more for each metre away.

    With `counts`, the arrays have a row for each view, and the views have that many of a draw
    list's slots in turn.
    """

    eye: Floats  # (views, 3)
    at_eye: Floats | float
    per_metre: Floats | float
    counts: Ints | None = None


class LodChooser:
    """Chooses among the levels that are ready, for views and for shadow maps."""

    def __init__(self, drawables: Drawables) -> None:
        self._drawables, self._transforms = drawables, drawables.transforms
        self._for_views, self._for_shadows = LodCache(for_shadows=False), LodCache(for_shadows=True)
        self._threshold, self._settles = 0.0, False

    def begin_frame(self, threshold: float, *, settles: bool) -> None:
        """Set how many pixels a level may stray. A frame that `settles` waits for the levels.

        Call it before shadows are planned: it disturbs the casters whose levels may have changed.
        """
        if threshold != self._threshold:
            self._transforms.disturb(np.flatnonzero(self._transforms.casts))
        self._threshold, self._settles = threshold, settles
        for cache in (self._for_views, self._for_shadows):
            for mesh in cache.begin_frame(waits=settles):
                self._transforms.disturb(self._drawables.slots_showing(mesh))

    def seen_by(self, meshes: DrawList, camera: CameraView, rows: int) -> DrawList:
        """Return what `simplified` does, for a camera whose picture is this many pixels high.

        Distant meshes also get their small maps, if there are batches to save.
        """
        if len(meshes.batches) >= _WORTH_SHRINKING and self._threshold:
            meshes = self._with_small_maps(meshes, camera, rows)
        dense = [it for it in meshes.batches if it.key.is_dense]
        if not (dense and self._threshold):
            return meshes
        widths = camera.half_y * 2 / rows, camera.tan_y * 2 / rows
        result = self._simplified(meshes, dense, Resolution(camera.position[None], *widths))
        if any(len(it.key.mesh.indices) >= LARGE for it in dense):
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
        details = self._for_views.details.get(mesh)  # a coarser level has none
        if not (details and details.meshes and batch.key.is_dense) or camera.is_orthographic:
            return [batch]
        slot = meshes.slots_of(batch)
        if not details.chunked:
            if not ((self._settles or chunks_of(mesh).done()) and chunks_of(mesh).result()):
                return [batch]
            details.chunked = ChunkedMesh(chunks_of(mesh).result())
        [matrix], [scale] = self._transforms.records["rows"][slot], self._largest_scales(slot)
        chosen = details.chunked.seen_by(
            camera, matrix, self._threshold * 2 / rows / (scale + 1e-30)
        )
        if sum(len(it.indices) for it in chosen) >= _WORTH_CUTTING * len(mesh.indices):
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
        return self._simplified(meshes, dense, resolution) if dense and self._threshold else meshes

    def _simplified(self, meshes: DrawList, dense: list[Batch], resolution: Resolution) -> DrawList:
        slots = np.concatenate(list(map(meshes.slots_of, dense)), dtype=np.intp)
        boxes = self._transforms.boxes.take(slots, axis=1)
        low, high = boxes[:3], boxes[3:]
        pixels = _pixel_widths(low, high, dense, resolution)
        # A skinned mesh has its joints' scale, which shows in the size of its box.
        scales = sizes = np.sqrt(np.add.reduce(np.square(high - low), initial=1e-30))
        if not all(_is_skinned(it.key.mesh) for it in dense):
            scales = self._largest_scales(slots) + 1e-30
        result, start = DrawList(meshes.slots.copy(), []), 0
        for batch in meshes.batches:
            if not batch.key.is_dense:
                result.batches.append(batch)
                continue
            rows, mesh = slice(start, start := start + batch.instances), batch.key.mesh
            # A game's shader may cut holes by normals or colours.
            is_shadow = batch.key.is_depth_only and not batch.key.shader
            cache = self._for_shadows if is_shadow else self._for_views
            details = cache.details_of(mesh, sizes[rows] / pixels[rows] if self._settles else None)
            scale, unit = (sizes, details.size) if _is_skinned(mesh) else (scales, 1)
            allowed = self._threshold * unit * pixels[rows] / scale[rows]
            result.batches += _split(result, batch, details, allowed)
        return result

    def _largest_scales(self, slots: Ints) -> Floats:
        rows = self._transforms.records["rows"].take(slots, axis=0)
        squares = np.square(rows.T[:3], order="C")  # with the slot as the last axis
        return np.asarray(np.sqrt(np.maximum.reduce(np.add.reduce(squares, axis=1))))


def _is_skinned(mesh: Mesh) -> bool:
    return isinstance(mesh, DeformingMesh) and mesh.joints is not None


def _pixel_widths(
    low: Floats, high: Floats, batches: list[Batch], resolution: Resolution
) -> Floats:
    """Return the width of a pixel at each box, given the corners of those of some batches."""
    eyes, at_eye, per_metre, counts = resolution
    if counts is not None and len(counts) > 1:
        views = counts.cumsum().searchsorted([it.first for it in batches], side="right")
        views = views.repeat([it.instances for it in batches])
        eyes, at_eye, per_metre = (np.take(it, views, axis=0) for it in (eyes, at_eye, per_metre))
    distances = np.maximum.reduce(np.maximum(low - eyes.T, eyes.T - high), initial=1e-20)
    widths: Floats = at_eye + per_metre * distances
    return widths


def _split(meshes: DrawList, batch: Batch, details: Details, allowed: Floats) -> list[Batch]:
    """Sort a batch's slots by level, given the error that each may have. Return a batch a level."""
    if details.errors is None or not details.meshes:
        return [batch]
    slots, mesh = meshes.slots_of(batch), batch.key.mesh
    if isinstance(mesh, MergedMesh):
        levels = (details.errors[mesh.parts_of(slots)] <= allowed[:, None]).sum(axis=1)
    else:
        levels = details.errors[0].searchsorted(allowed, side="right")
    batches, first, counts = [], batch.first, np.bincount(levels).tolist()
    if counts[-1] < batch.instances:
        slots[:] = slots.take(levels.astype(np.uint8).argsort(kind="stable"))
    for level, count in enumerate(counts):
        if count:
            key = batch.key.with_mesh(details.meshes[level - 1]) if level else batch.key
            batches.append(Batch(key, batch.mirrored, first, count))
            first += count
    return batches
