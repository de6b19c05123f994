"""Culls one camera's meshes. In a large scene, it tests only those that may have come or gone."""

from dataclasses import dataclass

import numpy as np

from engine.extract.batching import lit_lists
from engine.extract.drawables import Drawables
from engine.extract.frame import Batch, DrawList, InstanceRecords
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask
from engine.maths.camera_view import CameraView
from engine.maths.leeway import Leeway, Sphere
from engine.resources.merged_mesh import MergedMesh

_MANY_SLOTS = 16384  # with fewer, testing every box is as quick
_MARGINS = 1 / 256, 1 / 16  # the least and the most, as shares of the scene's size
_LIFETIME, _SHORTEST_LIFETIME = 24, 6  # the frames that a shortlist should last, and must to pay
_REST = 30  # frames without a shortlist, after one that did not pay
_MOST_MOVING = 1 / 16  # of the slots
_WORTH_SORTING = 1024  # instances in a batch


@dataclass
class _Found:
    """Holds the result of testing every box, and what it would take to change that."""

    is_inside: bytes
    regroupings: int
    lists: tuple[DrawList, DrawList]
    sorted_for: CameraView | None  # None once a mesh has moved
    leeway: Leeway | None = None  # None once a mesh has moved
    catalogue: "_Catalogue | None" = None  # made when meshes first come or go


class Culler:
    """Finds the meshes in one camera's view. Call `lists` in every frame, or drop it."""

    def __init__(self, drawables: Drawables) -> None:
        self._drawables = drawables
        self._shortlist: _Shortlist | None = None
        self._planes: Floats | None = None  # the last frame's
        self._rest = 0
        self._found: _Found | None = None

    def lists(
        self, culling: CameraView, camera: CameraView, instances: InstanceRecords
    ) -> tuple[DrawList, DrawList]:
        """Return the opaque and the see-through meshes that `culling` sees, as `lit_lists` does.

        In a small scene, a list is the same object for as long as it has the same meshes.
        """
        if instances.boxes.shape[1] < _MANY_SLOTS:
            return self._tested(culling, camera, instances)
        planes = culling.planes
        if self._shortlist and not self._shortlist.holds(planes, instances):
            self._rest = _REST if self._shortlist.age < _SHORTEST_LIFETIME else 0
            self._shortlist = None
        if not self._shortlist and (margin := self._margin(planes, instances)):
            self._shortlist = _Shortlist(self._drawables, planes, margin, camera, instances.moved)
        self._planes, self._rest = planes, max(self._rest - 1, 0)
        if self._shortlist:
            self._found = None
            return self._shortlist.lists(planes, camera)
        return self._tested(culling, camera, instances)

    def _tested(
        self, culling: CameraView, camera: CameraView, instances: InstanceRecords
    ) -> tuple[DrawList, DrawList]:
        """Test every box, unless none can have come or gone."""
        drawables, found = self._drawables, self._found
        if found and found.regroupings != drawables.transforms.regroupings:
            found = None
        elif found and len(instances.moved):
            found.leeway = found.sorted_for = None
        if not (found and found.leeway and found.leeway.allows(culling)):
            found = self._found = self._tested_again(found, culling, camera, instances)
        if found.sorted_for is not camera:
            (opaque, transparent), found.sorted_for = found.lists, camera
            if _WORTH_SORTING <= len(opaque.slots) < _MANY_SLOTS and _sorted_batches(opaque):
                slots = np.frombuffer(found.is_inside, bool).nonzero()[0]
                found.lists = self._in_order(slots, camera, instances)
            elif len(transparent.slots) > 1:
                slots = np.sort(transparent.slots).astype(np.intp)
                found.lists = opaque, lit_lists(drawables, slots, camera)[1]
        return found.lists

    def _tested_again(
        self,
        found: _Found | None,
        culling: CameraView,
        camera: CameraView,
        instances: InstanceRecords,
    ) -> _Found:
        transforms = self._drawables.transforms
        is_inside, slack = transforms.inside_with_slack(culling.planes)
        if not found or is_inside.tobytes() != found.is_inside:
            catalogue = None
            if found and len(is_inside) < _MANY_SLOTS:
                catalogue = found.catalogue or _Catalogue(self._drawables, camera)
            if catalogue and not catalogue.needs_sorting:
                lists = catalogue.lists(is_inside, camera)
            else:
                lists = self._in_order(is_inside.nonzero()[0], camera, instances)
            found = _Found(is_inside.tobytes(), transforms.regroupings, lists, camera)
            found.catalogue = catalogue
        if len(instances.moved) or not transforms.box:  # what moves is likely to go on
            found.leeway = Leeway(culling)
        else:
            found.leeway = Leeway(culling, Sphere.around(transforms.box), slack)
        return found

    def _in_order(
        self, slots: Ints, camera: CameraView, instances: InstanceRecords
    ) -> tuple[DrawList, DrawList]:
        opaque, transparent = lit_lists(self._drawables, slots, camera)
        if _WORTH_SORTING <= len(opaque.slots) < _MANY_SLOTS:
            _sort_front_to_back(opaque, instances.boxes, camera)
        return opaque, transparent

    def _margin(self, planes: Floats, instances: InstanceRecords) -> float:
        """Return how far past the planes a shortlist should reach, or 0 if none would pay."""
        bounds, slots = self._drawables.transforms.bounds, instances.boxes.shape[1]
        if self._rest or self._planes is None or bounds is None:
            return 0
        if len(instances.material_changed) or len(instances.moved) > _MOST_MOVING * slots:
            return 0
        size = float(np.linalg.norm(bounds[3:] - bounds[:3]))
        least, most = (share * size for share in _MARGINS)
        speed = _drift(self._planes, planes, geometry.corners(bounds))
        return min(max(_LIFETIME * speed, least), most) if _SHORTEST_LIFETIME * speed < most else 0


class _Catalogue:
    """Holds all the scene's meshes in batches, from which those in view are quick to pick."""

    def __init__(self, drawables: Drawables, camera: CameraView) -> None:
        self._drawables = drawables
        is_drawn = drawables.transforms.has_surface()
        is_drawn[drawables.transforms.displaced] = True
        self._opaque, transparent = lit_lists(drawables, is_drawn.nonzero()[0], camera)
        self.needs_sorting = bool(_sorted_batches(self._opaque))
        self._slots = self._opaque.slots.astype(np.intp)
        self._spans = self._opaque.spans()
        self._see_through = np.sort(transparent.slots).astype(np.intp)
        self._nothing = DrawList(self._see_through[:0], [])

    def lists(self, is_inside: Mask, camera: CameraView) -> tuple[DrawList, DrawList]:
        kept = is_inside.take(self._slots).nonzero()[0]
        opaque = self._opaque.taken(kept, self._spans)
        if not len(slots := self._see_through):
            return opaque, self._nothing
        return opaque, lit_lists(self._drawables, slots[is_inside.take(slots)], camera)[1]


class _Shortlist:
    """Holds the batched meshes that are within a margin of some planes.

    Those near a plane and those that were moving are *watched*: they are
    tested in each frame. The others stay in view until a plane has drifted by the margin.
    """

    def __init__(
        self,
        drawables: Drawables,
        planes: Floats,
        margin: float,
        camera: CameraView,
        moving: Ints,
    ) -> None:
        self.age = 0  # in frames
        self._drawables, self._transforms = drawables, drawables.transforms
        transforms, shift = drawables.transforms, np.array([0, 0, 0, margin])
        assert transforms.bounds is not None
        self._planes, self._corners = planes, geometry.corners(transforms.bounds)
        self._most_drift = 0.99 * margin  # the rest is for rounding
        is_listed = transforms.inside(planes + shift)
        self._is_watched = is_listed > transforms.inside(planes - shift)
        moving = moving[self._has_box(moving)]
        is_listed[moving] = self._is_watched[moving] = True
        self._is_listed = is_listed
        self._is_watched[transforms.displaced] = False  # they are never culled
        self._opaque, transparent = lit_lists(drawables, np.flatnonzero(is_listed), camera)
        self._see_through = np.sort(transparent.slots).astype(np.intp)
        self._places = np.flatnonzero(self._is_watched.take(self._opaque.slots))
        self._watched = self._opaque.slots.take(self._places).astype(np.intp)
        self._boxes = transforms.boxes.take(self._watched, axis=1)
        self._mirrored = transforms.mirrored.copy()
        # A plane that is far outside the whole scene stays so, unless meshes go out to it.
        is_near = (planes @ self._corners).min(axis=1) < margin
        self._near_planes = np.flatnonzero(is_near)

    def holds(self, planes: Floats, instances: InstanceRecords) -> bool:
        """Take in a frame's changes, and return whether the shortlist is still good."""
        transforms, moved = self._transforms, instances.moved
        if len(instances.material_changed) or len(transforms.mirrored) != len(self._mirrored):
            return False
        if len(moved):
            is_flipped = transforms.mirrored[moved] != self._mirrored[moved]
            matters = self._is_listed[moved] | self._has_box(moved)
            if (matters & (is_flipped | ~self._is_watched[moved])).any():
                return False
            self._boxes = transforms.boxes.take(self._watched, axis=1)
            self._near_planes = np.arange(len(planes))
        self.age += 1
        return _drift(self._planes, planes, self._corners) < self._most_drift

    def lists(self, planes: Floats, camera: CameraView) -> tuple[DrawList, DrawList]:
        is_inside = geometry.boxes_in_planes(planes[self._near_planes], self._boxes)
        outside = self._places[~is_inside]
        opaque, slots = _without(self._opaque, outside), self._see_through
        if not len(slots):
            return opaque, DrawList(slots, [])
        is_inside = geometry.boxes_in_planes(planes, self._transforms.boxes.take(slots, axis=1))
        is_inside |= ~self._is_watched[slots]
        return opaque, lit_lists(self._drawables, slots[is_inside], camera)[1]

    def _has_box(self, slots: Ints) -> Mask:
        boxes = self._transforms.boxes
        return np.asarray(boxes[0, slots] <= boxes[3, slots])


def _sort_front_to_back(meshes: DrawList, boxes: Floats, camera: CameraView) -> None:
    """Put each large batch roughly in order of depth, so that less of what is hidden gets shaded.

    Boxes go by their far ends, which puts a floor after what stands on it.
    """
    for batch in _sorted_batches(meshes):
        weights = geometry.furthest_corner(camera.forward.astype(np.float32))
        slots = meshes.slots_of(batch)
        depths = weights @ boxes.take(slots, axis=1)
        depths -= depths.min()
        if 0 < (span := depths.max()) < np.inf:
            bands = (depths / span * 255).astype(np.uint8)  # bytes get a radix sort
            slots[:] = slots.take(bands.argsort(kind="stable"))


def _sorted_batches(meshes: DrawList) -> list[Batch]:
    # A merged mesh is quickest in its own order, and a displaced mesh's box means nothing.
    large = (it for it in meshes.batches if it.instances >= _WORTH_SORTING)
    return [it for it in large if not (it.key.is_displaced or isinstance(it.key.mesh, MergedMesh))]


def _drift(before: Floats, after: Floats, corners: Floats) -> float:
    """Return the furthest that any plane has moved within a box."""
    return float(np.abs((after - before) @ corners).max())


def _without(meshes: DrawList, places: Ints) -> DrawList:
    """Return the meshes, less those at some rising indices into their slots."""
    if not len(places):
        return meshes
    is_kept = np.ones(len(meshes.slots), bool)
    is_kept[places] = False
    spans = meshes.spans()
    spans -= places.searchsorted(spans)
    batches = [
        Batch(batch.key, batch.mirrored, first, end - first)
        for batch, (first, end) in zip(meshes.batches, spans.tolist(), strict=True)
        if end > first
    ]
    return DrawList(meshes.slots[is_kept], batches)
