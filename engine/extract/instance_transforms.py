"""Keeps each mesh's matrix for the GPU, and its axis-aligned bounding box for culling."""

from collections.abc import Callable
from operator import sub
from typing import NamedTuple

import numpy as np

from engine.core import shader_layout
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, covering, grown

_MOST_LISTED = 4096  # past this many changes, one box stands for them all
_MOST_ASKERS = 64
_ROUNDING = 1e-5  # the share by which a 32-bit distance may be off
_OUTWARDS = np.repeat([[-1.0], [1.0]], 3, axis=0)
_EVERYWHERE = np.repeat([[-geometry.FAR_AWAY], [geometry.FAR_AWAY]], 3, axis=0).astype(np.float32)


class _Clearance(NamedTuple):
    """Holds a point, the slot whose box was nearest to it, and a distance that no box is within."""

    point: Floats
    slot: int
    distance: float


class InstanceTransforms:
    """Matrices and boxes by slot, as 32-bit floats relative to an origin near the camera.

    An update is `begin`, then any number of `reshape` and `enclose`, then `finish`. A mesh that was
    only translated needs just the first and the last.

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
        self.bounds: Floats | None = None  # one box round all the meshes, if there are any
        self.caster_bounds: Floats | None = None
        self.displaced: Ints = np.zeros(0, np.intp)  # slots, like the next
        self.displaced_casters = self.displaced
        self._is_displaced: Mask = self.casts
        self._extents: Floats = self.boxes  # each box, less its entity's position
        self._drawn: Mask = self.casts
        self._clearances: dict[int, _Clearance] = {}
        self._vacated: Floats | None = None  # the box round where the moved were, if they are few

    def has_surface(self) -> Mask:
        """Return which slots are drawn, in the place where their meshes are."""
        return self._drawn & ~self._is_displaced

    def grow(self, length: int) -> None:
        """Lengthen the arrays to this many slots."""
        added = np.repeat(geometry.EMPTY_BOX, length - len(self.casts), axis=1)
        self.boxes, self._extents = (np.hstack([old, added]) for old in (self.boxes, self._extents))
        self.records = grown(self.records, length)
        self.mirrored, self.casts, self._drawn, self._is_displaced = (
            grown(mask, length)
            for mask in (self.mirrored, self.casts, self._drawn, self._is_displaced)
        )

    def begin(self, moved: Ints) -> None:
        """Start an update, by recording the boxes that the `moved` casters are about to leave."""
        self.changed_caster_boxes = self._caster_boxes(moved) if len(moved) else self.boxes[:, :0]
        is_few = 0 < len(moved) <= _MOST_LISTED < len(self.casts)
        self._vacated = geometry.enclosing_box(self.boxes.take(moved, axis=1)) if is_few else None

    def reshape(
        self,
        slots: Ints | slice,
        matrices: Floats,
        mesh_boxes: Floats,
        casters: Mask,
        displaced: Mask,
    ) -> None:
        """Update these slots' rotations, scales and box sizes.

        `mesh_boxes` has the shape (6, n): centres and then half-sizes, in each mesh's own space.
        A negative half-size means that there is nothing to draw.
        """
        linear = matrices[slots].transpose(1, 2, 0)[:, :3]  # with the slot as the last axis
        x, y, z = linear.swapaxes(0, 1)
        faces = [y[i - 2] * z[i - 1] - y[i - 1] * z[i - 2] for i in range(3)]
        self.mirrored[slots] = x[0] * faces[0] + x[1] * faces[1] + x[2] * faces[2] < 0
        self.any_mirrored = bool(np.count_nonzero(self.mirrored))
        linear = linear.astype(np.float32, order="C")
        self.records["rows"][slots, :, :3] = linear.transpose(2, 0, 1)

        # Flattened on one axis, a mesh still has an area; on two or three, it has none.
        drawn = ((linear != 0).any(axis=0).sum(axis=0, dtype=np.int8) > 1) & (mesh_boxes[3] >= 0)
        self._drawn[slots], self.casts[slots] = drawn, drawn & casters
        self._is_displaced[slots] = drawn & displaced
        centre = np.einsum("ijn,jn->in", linear, mesh_boxes[:3])
        half_size = np.einsum("ijn,jn->in", np.abs(linear, out=linear), mesh_boxes[3:])
        extents = np.concatenate([centre - half_size, centre + half_size])
        extents[:, ~drawn] = geometry.EMPTY_BOX
        self._extents[:, slots] = extents

    def enclose(self, slots: Ints, boxes: Floats, matrices: Floats, origin: Floats) -> None:
        """Set boxes, relative to `origin`, that do not follow from the meshes' own matrices."""
        extents = boxes - np.tile(matrices[slots, :, 3] - origin, 2).T
        self._extents[:, slots] = np.where(self._drawn[slots], extents, geometry.EMPTY_BOX)

    def finish(self, moved: Ints, matrices: Floats, origin: Floats) -> None:
        """End an update, by applying the `moved` slots' positions and finding the bounds again."""
        slots = covering(moved)
        for axis in range(3):
            position = (matrices[slots, axis, 3] - origin[axis]).astype(np.float32)
            self.records["rows"][slots, axis, 3] = position
            self.boxes[axis::3, slots] = self._extents[axis::3, slots] + position
        self.displaced = np.flatnonzero(self._is_displaced)
        self.displaced_casters = self.displaced[self.casts[self.displaced]]
        arrived = None if self._vacated is None else self.boxes.take(moved, axis=1)
        self.bounds = self.caster_bounds = self._bounds_after(arrived)
        if not self.casts.any():
            self.caster_bounds = None
        elif (self.casts != self._drawn).any():
            self.caster_bounds = geometry.enclosing_box(self.boxes, self.casts)
        self.changed_caster_boxes = np.hstack(
            [self.changed_caster_boxes, self._caster_boxes(moved)]
        )
        for asker, old in self._clearances.items():
            distance = 0 if arrived is None else geometry.min_distance(old.point, arrived)
            self._clearances[asker] = old._replace(distance=min(distance, old.distance))

    def disturb(self, slots: Ints) -> None:
        """Record that these meshes' shapes changed, after `finish` if there was one."""
        self.changed_caster_boxes = np.hstack(
            [self.changed_caster_boxes, self._caster_boxes(slots)]
        )

    def inside(self, planes: Floats) -> Mask:
        """Return which meshes' boxes may lie within these planes. This is the frustum culling."""
        if self.bounds is None:
            return self._drawn
        inside = geometry.boxes_in_planes(geometry.planes_cutting(planes, self.bounds), self.boxes)
        inside[self.displaced] = True
        return inside & self._drawn

    def clearance(self, asker: int, point: Floats, rounded: Callable[[float], int]) -> int:
        """Return `rounded` of the distance from a point to the nearest mesh's box.

        The distance is measured again only if the rounded value may have changed since the last
        call with this `asker`.
        """
        if (old := self._clearances.get(asker)) and self.bounds is not None:
            place = point.tolist()
            drift = max(map(abs, (point - old.point).tolist()))
            least = max(old.distance - drift, _gap(place, self.bounds[:, 0])) * (1 - _ROUNDING)
            most = min(_gap(place, self.boxes[:, old.slot]), geometry.FAR_AWAY) * (1 + _ROUNDING)
            if (result := rounded(least)) == rounded(most):
                return result
        if not len(gaps := geometry.box_distances(point, self.boxes)):
            return rounded(geometry.FAR_AWAY)
        if len(self._clearances) > _MOST_ASKERS:  # some are cameras that have gone
            self._clearances = {}
        slot = int(gaps.argmin())
        self._clearances[asker] = _Clearance(point, slot, min(gaps.item(slot), geometry.FAR_AWAY))
        return rounded(self._clearances[asker].distance)

    def _bounds_after(self, arrived: Floats | None) -> Floats | None:
        """Return the box round all the meshes, given the moved ones' boxes if they are few."""
        if not self._drawn.any():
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
            return self.boxes.take(slots[self.casts[slots]], axis=1)
        chosen = np.zeros(len(self.casts), bool)
        chosen[covering(slots, density=1)] = True
        chosen &= self.casts
        is_most = 2 * np.count_nonzero(chosen) > np.count_nonzero(self.casts)
        if is_most and self.caster_bounds is not None:
            return self.caster_bounds.astype(np.float32)
        return geometry.enclosing_box(self.boxes, chosen).astype(np.float32)


def _gap(point: list[float], box: Floats) -> float:
    """Return what `geometry.box_distances` does, for one box."""
    sides = box.tolist()
    return float(max(0, *map(sub, sides, point), *map(sub, point, sides[3:])))
