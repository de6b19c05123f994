"""Splits a deep view into a far and a near range, which each get the whole depth buffer.

A step of a 24-bit depth grows with the square of the distance over `near`: with the default camera
it is 12 cm at 450 m. Reversed depth would cure that, but it needs glClipControl, from GL 4.5.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.extract.frame import DEEP_VIEW, MANY_MESHES, DrawList, Frame, View
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Mask
from engine.maths.camera_view import CameraView
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import Mesh
from engine.resources.mesh_layers import layers_of

_OVERLAP = 1.001  # each range's planes reach this far past the split, so that no crack shows
_MANY_TRIANGLES = 5000  # a larger mesh would stall a frame while its shape was examined
_ENDLESS = 1e30


class DepthRange(NamedTuple):
    """Holds the meshes between two depths of a view, and what to draw them with."""

    opaque: DrawList
    transparent: DrawList
    uniforms: dict[str, Any]  # those that differ from the view's own
    stored: tuple[float, float] = (0, 1)  # the depth buffer's values at its two planes

    @property
    def clamps(self) -> bool:
        """Whether see-through meshes are cut to it by their shader, and not by its planes.

        Each of their pixels is then in just one range, with all its samples.
        """
        return "drawn_depths" in self.uniforms

    @property
    def blending(self) -> dict[str, Any]:
        """The options of `PassContext.begin` that see-through meshes are shaded with."""
        return {"writes_depth": False, "depth_clamp": self.clamps, "depth_range": self.stored}


def depth_ranges(frame: Frame, view: View) -> list[DepthRange]:
    """Return a view's ranges, the far one first. There is only one if nothing far can z-fight.

    The near range stores the same depths as the view's own matrix does.
    """
    camera, lists = view.camera, (view.opaque, view.transparent)
    split = DEEP_VIEW * camera.near
    if camera.is_orthographic or min(view.farthest, camera.far) <= split * _OVERLAP:
        return [DepthRange(*lists, {})]
    # One range that starts at the nearest mesh needs no sorting out. It is as precise as two if the
    # meshes are shallow enough, and costs at most two bits if they start near the split.
    if min(split / 4, view.farthest / DEEP_VIEW) < view.nearest < camera.far:
        nothing = DrawList(view.opaque.slots[:0], [])
        return [DepthRange(*lists, _beyond(camera, view.nearest)), DepthRange(nothing, nothing, {})]
    spans = [depth_spans(frame, it, camera) for it in lists]
    if not _may_fight(lists, [ends > split for _, ends in spans]):
        return [DepthRange(*lists, {})]
    far_start, near_end = split / _OVERLAP, split * _OVERLAP
    near_matrix = camera.clip_from_world_between(camera.near, near_end)
    for meshes, (starts, ends) in zip(lists, spans, strict=True):
        for key, _, first, instances in meshes.batches:
            if key.is_displaced:
                starts[first : first + instances], ends[first : first + instances] = 0, _ENDLESS
    (opaque_starts, opaque_ends), (starts, ends) = spans
    return [
        DepthRange(
            view.opaque.where(opaque_ends >= far_start),
            view.transparent.where(ends >= far_start),
            _beyond(camera, far_start) | {"drawn_depths": (split, camera.far)},
        ),
        DepthRange(
            view.opaque.where(opaque_starts <= near_end),
            view.transparent.where(starts <= near_end),
            {"clip_from_world": near_matrix, "drawn_depths": (camera.near, split)},
            (0, (1 - camera.near / near_end) / (1 - camera.near / camera.far)),
        ),
    ]


def depth_spans(frame: Frame, meshes: DrawList, camera: CameraView) -> Floats:
    """Return the least and the greatest view depth of each mesh's box, with the shape (2, n)."""
    if not meshes.batches:
        return np.zeros((2, 0))
    forward = camera.forward.tolist()
    ahead, behind = [max(it, 0) for it in forward], [min(it, 0) for it in forward]
    weights = np.array([ahead + behind, behind + ahead], np.float32)
    boxes, slots = frame.instances.boxes, meshes.slots
    if 4 * len(slots) < boxes.shape[1] or len(slots) < ROWS_AT_ONCE:
        spans = weights @ boxes.take(slots, axis=1)
    else:  # gathering so many boxes is slower than multiplying them all
        starts = range(0, boxes.shape[1], ROWS_AT_ONCE)
        spans = np.hstack([weights @ boxes[:, it : it + ROWS_AT_ONCE] for it in starts])
        spans = spans.take(slots, axis=1)
    spans -= np.float32(camera.forward @ camera.position)
    return np.asarray(spans)


def _beyond(camera: CameraView, near: float) -> dict[str, Any]:
    """Return the uniforms of a range that starts at this depth."""
    return {
        "clip_from_world": camera.clip_from_world_between(near, camera.far),
        "camera_near": near,
    }


def _may_fight(lists: tuple[DrawList, ...], are_far: list[Mask]) -> bool:
    """Return whether two surfaces of the far meshes may lie one behind the other.

    A crowd with a game's shader does not count: a split could run all of its vertices twice.
    """
    for listed, is_far in zip(lists, are_far, strict=True):
        for key, _, first, instances in listed.batches if len(is_far) > MANY_MESHES else ():
            if key.shader and instances > MANY_MESHES:
                is_far[first : first + instances] = False
    if sum(map(np.count_nonzero, are_far)) > 1:
        return True
    meshes = (it.key.mesh for far in map(DrawList.where, lists, are_far) for it in far.batches)
    return any(map(_may_hide_itself, meshes))


def _may_hide_itself(mesh: Mesh) -> bool:
    is_unknown = isinstance(mesh, MergedMesh) or len(mesh.indices) > _MANY_TRIANGLES
    return is_unknown or layers_of(mesh).front_faces > 1
