"""Keeps each mesh's matrix for the GPU, and its axis-aligned bounding box for culling."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.core import shader_layout
from engine.maths import geometry
from engine.maths.arrays import ROWS_AT_ONCE, Floats, Ints, Mask, covering, grown
from engine.maths.geometry import Box

_MOST_LISTED = 4096  # past this many changes, one box stands for them all
_MOST_ASKERS = 64
_ROUNDING = 1e-5  # the share by which a 32-bit distance may be off
_OUTWARDS = np.repeat([[-1.0], [1.0]], 3, axis=0)
_EVERYWHERE = np.repeat([[-geometry.FAR_AWAY], [geometry.FAR_AWAY]], 3, axis=0).astype(np.float32)


class _Clearance(NamedTuple):
    """Holds a point, the slot whose box was nearest to it, and a distance that no box is within."""

    point: glm.dvec3
    slot: int
    distance: float


class InstanceTransforms:
    """Matrices and boxes by slot, as 32-bit floats relative to an origin near the camera.

    An update is `begin`, any number of `reshape`, then `place`, `enclose` and `finish`. A mesh that
    was only translated needs no `reshape`, and one that was only posed needs no `place` either.

    Arrays of boxes have the shape (6, n): the low corners, then the high ones. A slot with nothing
    to draw has an empty box.

    A mesh is *displaced* if its shader moves its vertices. Its box is then only where it rests: it
    may show anywhere, so it is never culled.
    """

    def __init__(self) -> None:
        self.records = np.zeros(0, shader_layout.INSTANCE_TRANSFORM)
        self.boxes: Floats = np.zeros((6, 0), np.float32)
        self.mirrored: Mask = np.zeros(0, bool)
        self.any_mirrored = False
        self.casts: Mask = np.zeros(0, bool)  # whether it casts a shadow
        # The boxes in which a shadow caster appeared, changed or vanished in the last update.
        self.changed_caster_boxes: Floats = self.boxes
        self.moved_casters: Ints = np.zeros(0, np.intp)  # in the last update
        # This counts the changes other than to boxes, after which casters are listed differently.
        self.regroupings = 0
        self.bounds: Floats | None = None  # one box round all the meshes, if there are any
        self.box: Box = ()  # the same as numbers, or none
        self.caster_box: Box = ()
        self.displaced: Ints = np.zeros(0, np.intp)  # slots, like the next
        self.displaced_casters = self.displaced
        self._is_displaced: Mask = self.casts
        self._extents: Floats = self.boxes  # each box, less its entity's position
        self._drawn: Mask = self.casts
        self._any_drawn = self._any_casts = self._all_cast = False
        self._no_boxes, self._no_slots = self.boxes, self.displaced
        self._clearances: dict[int, _Clearance] = {}
        self._vacated: Floats | None = None  # the box round where the moved were, if they are few

    def has_surface(self) -> Mask:
        """Return which slots are drawn, in the place where their meshes are."""
        return self._drawn & ~self._is_displaced

    def grow(self, length: int) -> None:
        """Lengthen the arrays to this many slots."""
        added = np.repeat(geometry.EMPTY_BOX, length - len(self.casts), axis=1)
        self.boxes, self._extents = (np.hstack([old, added]) for old in (self.boxes, self._extents))
        self.records, self.regroupings = grown(self.records, length), self.regroupings + 1
        self.mirrored, self.casts, self._drawn, self._is_displaced = (
            grown(mask, length)
            for mask in (self.mirrored, self.casts, self._drawn, self._is_displaced)
        )

    def begin(self, moved: Ints) -> None:
        """Start an update, by recording the boxes that the `moved` casters are about to leave."""
        self.changed_caster_boxes = self._caster_boxes(moved) if len(moved) else self._no_boxes
        self.moved_casters = self._no_slots
        is_few = 0 < len(moved) <= _MOST_LISTED < len(self.casts)
        self._vacated = geometry.enclosing_box(self.boxes.take(moved, axis=1)) if is_few else None

    def reshape(
        self,
        slots: Ints | slice,
        matrices: Floats,
        origin: Floats,
        mesh_boxes: Floats,
        casters: Mask,
        displaced: Mask,
    ) -> None:
        """Update these slots' matrices and box sizes.

        `mesh_boxes` has the shape (6, n): centres and then half-sizes, in each mesh's own space.
        A negative half-size means that there is nothing to draw.
        """
        columns = matrices[slots].transpose(1, 2, 0)  # with the slot as the last axis
        mirrored = geometry.determinants(columns[:, :3]) < 0
        narrow = columns.astype(np.float32, order="C")
        narrow[:, 3], linear = columns[:, 3] - origin[:, None], narrow[:, :3]
        self.records["rows"][slots] = narrow.transpose(2, 0, 1)  # far quicker than parts of rows

        # Flattened on one axis, a mesh still has an area; on two or three, it has none.
        drawn = (linear.any(axis=0).sum(axis=0, dtype=np.int8) > 1) & (mesh_boxes[3] >= 0)
        self._set_flags(slots, mirrored, drawn, drawn & casters, drawn & displaced)
        centre = np.einsum("ijn,jn->in", linear, mesh_boxes[:3])
        half_size = np.einsum("ijn,jn->in", np.abs(linear, out=linear), mesh_boxes[3:])
        extents = np.concatenate([centre - half_size, centre + half_size])
        if np.count_nonzero(drawn) < len(drawn):
            extents[:, ~drawn] = geometry.EMPTY_BOX
        self._extents[:, slots] = extents

    def place(self, moved: Ints, matrices: Floats, origin: Floats) -> None:
        """Apply the positions of the `moved` slots, and perhaps of others between them."""
        slots = covering(moved)
        positions = (matrices[:, :, 3].T[:, slots] - origin[:, None]).astype(np.float32)
        if len(moved) <= _MOST_LISTED:
            self.records["rows"][slots, :, 3] = positions.T
        else:  # numpy is slow to copy many short rows
            for axis, column in enumerate(self.records["rows"][:, :, 3].T):
                column[slots] = positions[axis]
        extents = self._extents[:, slots].reshape(2, 3, -1)
        self.boxes[:, slots] = (extents + positions).reshape(6, -1)

    def enclose(self, slots: Ints, boxes: Floats) -> None:
        """Set boxes that do not follow from the meshes' own matrices."""
        is_drawn = self._drawn.take(slots)
        is_whole = np.count_nonzero(is_drawn) == len(slots)
        self.boxes[:, slots] = boxes if is_whole else np.where(is_drawn, boxes, geometry.EMPTY_BOX)

    def finish(self, moved: Ints) -> None:
        """End an update, by finding the bounds again and recording the `moved` casters' boxes."""
        arrived = None if self._vacated is None else self.boxes.take(moved, axis=1)
        self.bounds = self._bounds_after(arrived)
        self.box = self.caster_box = () if self.bounds is None else _numbers(self.bounds)
        if not self._any_casts:
            self.caster_box = ()
        elif not self._all_cast:
            self.caster_box = _numbers(geometry.enclosing_box(self.boxes, self.casts))
        self._note_changed(moved)
        if len(moved) <= _MOST_LISTED and not len(self.displaced_casters):
            self.moved_casters = moved[self.casts.take(moved)]
        for asker, (point, slot, old) in self._clearances.items():
            distance = 0 if arrived is None else geometry.min_distance(np.array(point), arrived)
            self._clearances[asker] = _Clearance(point, slot, min(distance, old))

    def disturb(self, slots: Ints) -> None:
        """Record that these meshes' shapes changed, after `finish` if there was one."""
        self._note_changed(slots)
        self.regroupings += 1

    def inside(self, planes: Floats) -> Mask:
        """Return which meshes' boxes may lie within these planes. This is the frustum culling."""
        if self.bounds is None:
            return self._drawn
        inside = geometry.boxes_in_planes(geometry.planes_cutting(planes, self.bounds), self.boxes)
        inside[self.displaced] = True
        return inside & self._drawn

    def inside_with_slack(self, planes: Floats) -> tuple[Mask, float]:
        """Return what `inside` does, and how far the planes may move before that could differ."""
        if not self.box or len(self.casts) > ROWS_AT_ONCE:
            return self.inside(planes), 0
        planes = planes.astype(np.float32)
        heights = geometry.furthest_corner(planes[:, :3]) @ self.boxes + planes[:, 3:]
        least = np.minimum.reduce(heights)
        if len(self.displaced):
            least[self.displaced] = np.inf
        return least >= 0, float(np.minimum.reduce(np.abs(least)))

    def distance_to_furthest(self, point: glm.dvec3) -> float:
        """Return the distance from a point to the furthest corner of `box`."""
        (x, y, z), (left, bottom, back, right, top, front) = point, self.box
        return math.hypot(
            max(right - x, x - left), max(top - y, y - bottom), max(front - z, z - back)
        )

    def clearance(self, asker: int, point: glm.dvec3, rounded: Callable[[float], int]) -> int:
        """Return `rounded` of the distance from a point to the nearest mesh's box.

        The distance is measured again only if the rounded value may have changed since the last
        call with this `asker`.
        """
        if (old := self._clearances.get(asker)) and self.box:
            drift = max(glm.abs(point - old.point))
            least = max(old.distance - drift, _gap(point, self.box)) * (1 - _ROUNDING)
            most = min(_gap(point, self.boxes[:, old.slot].tolist()), geometry.FAR_AWAY)
            if (result := rounded(least)) == rounded(most * (1 + _ROUNDING)):
                return result
        if not len(gaps := geometry.box_distances(np.array(point.to_list()), self.boxes)):
            return rounded(geometry.FAR_AWAY)
        if len(self._clearances) > _MOST_ASKERS:  # some are cameras that have gone
            self._clearances = {}
        slot = int(gaps.argmin())
        self._clearances[asker] = _Clearance(point, slot, min(gaps.item(slot), geometry.FAR_AWAY))
        return rounded(self._clearances[asker].distance)

    def _set_flags(self, slots: Ints | slice, *flags: Mask) -> None:
        """Set which of these slots are mirrored, are drawn, cast shadows and are displaced."""
        masks = self.mirrored, self._drawn, self.casts, self._is_displaced
        pairs = list(zip(masks, flags, strict=True))
        if all(mask[slots].tobytes() == new.tobytes() for mask, new in pairs):
            return
        for mask, new in pairs:
            mask[slots] = new
        self.regroupings += 1
        mirrored, drawn, casters, _ = map(np.count_nonzero, masks)
        self.any_mirrored, self._any_drawn = bool(mirrored), bool(drawn)
        self._any_casts, self._all_cast = bool(casters), bool(casters == drawn)
        self.displaced = np.flatnonzero(self._is_displaced)
        self.displaced_casters = self.displaced[self.casts[self.displaced]]

    def _note_changed(self, slots: Ints) -> None:
        boxes = self.changed_caster_boxes, self._caster_boxes(slots)
        self.changed_caster_boxes = np.concatenate(boxes, axis=1)

    def _bounds_after(self, arrived: Floats | None) -> Floats | None:
        """Return the box round all the meshes, given the moved ones' boxes if they are few."""
        if not self._any_drawn:
            return None
        if not (arrived is None or self._vacated is None or self.bounds is None):
            old, left = self.bounds * _OUTWARDS, self._vacated * _OUTWARDS
            entered = geometry.enclosing_box(arrived) * _OUTWARDS
            if ((left < old) | (entered >= old)).all():  # no side can have drawn back
                return np.asarray(np.maximum(old, entered) * _OUTWARDS)
        return geometry.enclosing_box(self.boxes)

    def _caster_boxes(self, slots: Ints) -> Floats:
        if len(self.displaced_casters) and (self._is_displaced[slots] & self.casts[slots]).any():
            return _EVERYWHERE
        if len(slots) <= _MOST_LISTED:
            return self.boxes.take(slots[self.casts.take(slots)], axis=1)
        chosen = np.zeros(len(self.casts), bool)
        chosen[covering(slots, density=1)] = True
        chosen &= self.casts
        is_most = 2 * np.count_nonzero(chosen) > np.count_nonzero(self.casts)
        if is_most and self.caster_box:
            return np.array(self.caster_box, np.float32)[:, None]
        return geometry.enclosing_box(self.boxes, chosen).astype(np.float32)


def _numbers(box: Floats) -> Box:
    return tuple(box.ravel().tolist())


def _gap(point: glm.dvec3, box: Sequence[float]) -> float:
    """Return what `geometry.box_distances` does, for one box."""
    x, y, z = point
    return max(0, box[0] - x, box[1] - y, box[2] - z, x - box[3], y - box[4], z - box[5])
