"""Finds the casters that shadow maps see, and their range of depths, for many maps at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.extract.batching import shaded_list
from engine.extract.drawables import Drawables
from engine.extract.frame import DrawList, ShadowPatch, Tints
from engine.extract.moving_casters import MovingCasters
from engine.lighting.shadow_map import DepthRange, ShadowMap
from engine.lighting.shadow_volumes import PAIRS_AT_ONCE, ShadowVolumes, spans
from engine.maths.arrays import Floats, Ints, Mask

_FEW_CASTERS = 8192  # up to here, one product tests them all against many views
_MANY_CASTERS = 1000  # past this, the box round them all is as good a guide to their depths
_WORTH_PATCHING = 128  # casters in a map


@dataclass(slots=True)
class Contents:
    """Holds what one map sees. It is kept for as long as the `MovingCasters` are."""

    map: ShadowMap
    slots: Ints
    span: list[float] | None  # of those that stand still. None: it has every caster of the scene
    movers: Mask | None = None  # which of the moving casters are among the slots
    fixed_depths: DepthRange | None = None  # if those cannot change its range
    from_outside: bool = True
    tints: Tints | None = None
    may_keep: bool = True
    # The rest is worked out when it is first needed.
    whole: DrawList | None = None
    patch: ShadowPatch | None = None
    may_patch: bool = True
    depths: DepthRange | None = None
    clip_from_world: Floats | None = None


class CasterFinder:
    """Finds the `Contents` of maps. It serves until a caster changes, other than the `movers`."""

    def __init__(self, drawables: Drawables, casters: Ints, movers: MovingCasters | None) -> None:
        self._drawables, self._transforms = drawables, drawables.transforms
        self._casters, self._movers = casters, movers
        self.boxes = movers.boxes if movers else self._transforms.boxes  # by slot
        self._caster_boxes: Floats | None = None  # gathered when they are first needed

    # Which casters each map sees

    def find(
        self, volumes: ShadowVolumes, maps: dict[int, ShadowMap], lights: list[int]
    ) -> dict[int, Contents]:
        """Return the contents of some maps, by view. `lights` has the slot of each view's light."""
        by_light: dict[int, Ints | None] = {}
        found, cut = {}, {}
        for index, view in maps.items():
            if (light := lights[index]) not in by_light:
                by_light[light] = self._drawables.shadow_exclusions(light)
            if view.holds_all:
                found[index] = Contents(view, _without(self._casters, by_light[light]), None)
            else:
                cut[index] = view
        if cut:
            cull = self._cull_few if len(self._casters) <= _FEW_CASTERS else self._cull_many
            excluded = [by_light[lights[index]] for index in cut]
            found.update(zip(cut, cull(volumes, cut, excluded), strict=True))
        self._finish(list(found.values()), [by_light[lights[index]] for index in found])
        return found

    def _cull_few(
        self, volumes: ShadowVolumes, maps: dict[int, ShadowMap], excluded: list[Ints | None]
    ) -> Iterator[Contents]:
        casters, indices, movers = self._casters, list(maps), self._movers
        if self._caster_boxes is None:
            self._caster_boxes = self.boxes.take(casters, axis=1)
        for part in _parts(len(indices), len(casters)):
            is_seen, extents = volumes.test(indices[part], self._caster_boxes)
            for row, slots in enumerate(excluded[part]):
                if slots is not None:
                    is_seen[row] &= _not_among(casters, slots)
            views, seen = (
                [maps[index] for index in indices[part]],
                [*map(casters.compress, is_seen)],
            )
            if not movers:
                yield from map(Contents, views, seen, spans(extents, is_seen))
                continue
            moving = casters.searchsorted(movers.slots)
            sees_movers, is_seen[:, moving] = is_seen.take(moving, axis=1), False
            still = spans(extents, is_seen)
            loose = spans(extents.take(moving, axis=2), sees_movers)
            fixed = map(_fixed_depths, views, still, loose)
            yield from map(Contents, views, seen, still, sees_movers, fixed)

    def _cull_many(
        self, volumes: ShadowVolumes, maps: dict[int, ShadowMap], excluded: list[Ints | None]
    ) -> Iterator[Contents]:
        transforms, movers, boxes = self._transforms, self._movers, self.boxes
        for (index, view), others in zip(maps.items(), excluded, strict=True):
            slots = volumes.seen_among_many(index, boxes, transforms.casts, transforms.caster_box)
            it = Contents(view, slots := _without(slots, others), None)
            if view.perspective or not _MANY_CASTERS < len(slots) == len(self._casters):
                still = slots[movers.is_still.take(slots)] if movers else slots
                [it.span] = spans(volumes.extents(index, boxes.take(still, axis=1)))
            if movers:
                it.movers = volumes.test([index], movers.loose)[0][0]
                if others is not None:
                    it.movers &= _not_among(movers.slots, others)
            yield it

    def _finish(self, found: list[Contents], excluded: list[Ints | None]) -> None:
        """Add the casters that may be anywhere, and fill in what follows from the casters."""
        if len(displaced := self._transforms.displaced_casters):
            for it, slots in zip(found, excluded, strict=True):
                it.slots = np.union1d(it.slots, _without(displaced, slots))
        if local := [it for it in found if it.map.perspective]:
            self._find_enclosed_lights(local)
        for it in found:
            it.may_patch = len(it.slots) >= _WORTH_PATCHING and not it.map.tint_size
            if it.map.tint_size:
                it.tints, it.may_keep = self._tints(it.map, it.slots), False
                it.slots = it.slots[~self._drawables.transmits(it.slots)]

    def _find_enclosed_lights(self, local: list[Contents]) -> None:
        """Mark the maps whose lights are inside a caster's box."""
        counts, slots = (
            np.array([len(it.slots) for it in local]),
            np.concatenate([it.slots for it in local]),
        )
        lights = np.array([it.map.position.to_list() for it in local], np.float32)
        lights = lights.T.repeat(counts, axis=1)
        if not len(holders := _hold(self.boxes.take(slots, axis=1), lights).nonzero()[0]):
            return
        maps, slots = counts.cumsum().searchsorted(holders, side="right"), slots[holders]
        is_inside = _hold(self._transforms.boxes.take(slots, axis=1), lights[:, holders])
        for index in maps[is_inside].tolist():
            local[index].from_outside = False
        for index in maps[~self._movers.is_still[slots]].tolist() if self._movers else ():
            local[index].may_keep = False  # the light may go in or out at any time

    def _tints(self, view: ShadowMap, slots: Ints) -> Tints:
        """Return the tints of a view that has a tile for them, given all of its casters."""
        drawables, position = self._drawables, np.array(view.position.to_list())[:, None]
        slots = slots[drawables.is_see_through(slots)]
        low, high = self._transforms.boxes.take(slots, axis=1).reshape(2, 3, -1)
        holds_light = ((low < position) & (position < high)).all(axis=0) & view.perspective
        lists = (shaded_list(drawables, slots[it]) for it in (~holds_light, holds_light))
        light = (*view.position, 1) if view.perspective else (*view.basis[2], 0)
        viewport = view.tint_left, view.tint_bottom, view.tint_size, view.tint_size
        return Tints(viewport, light, *lists)

    # Their depths

    def depth_ranges(
        self, volumes: ShadowVolumes, contents: dict[int, Contents]
    ) -> dict[int, DepthRange]:
        """Fit each map's range to its casters' true boxes, so that none depends on the past."""
        transforms, movers = self._transforms, self._movers
        ranges, fitted = {}, {}
        for index, it in contents.items():
            if len(transforms.displaced_casters):
                ranges[index] = it.map.widest_depth_range()
            elif it.span is None:
                ranges[index] = it.map.depth_range_round(transforms.caster_box)
            elif it.fixed_depths or not movers:
                ranges[index] = it.fixed_depths or it.map.depth_range(*it.span)
            else:
                fitted[index] = it.span
        if movers and fitted:
            for part in _parts(len(indices := list(fitted)), len(movers.slots)):
                is_seen, extents = volumes.test(indices[part], movers.now)
                is_seen &= np.array([contents[index].movers for index in indices[part]])
                for index, span in zip(indices[part], spans(extents, is_seen), strict=True):
                    ranges[index] = contents[index].map.depth_range(*map(max, fitted[index], span))
        return ranges


def _fixed_depths(view: ShadowMap, still: list[float], loose: list[float]) -> DepthRange | None:
    """Return a map's range, if it is the same with no moving caster and with their loose boxes."""
    depths = view.depth_range(*map(max, still, loose))
    if loose[0] == -np.inf:  # it sees none of them
        return depths
    is_same = still[0] > -np.inf and view.stores_same_depths(depths, view.depth_range(*still))
    return depths if is_same else None


def _parts(views: int, boxes: int) -> list[slice]:
    """Split some views into runs that can be tested at once against this many boxes."""
    step = max(PAIRS_AT_ONCE // max(boxes, 1), 1)
    return [slice(start, start + step) for start in range(0, views, step)]


def _hold(boxes: Floats, points: Floats) -> Mask:
    """Return whether each box holds its point."""
    return np.asarray(((boxes[:3] <= points) & (points <= boxes[3:])).all(axis=0))


def _not_among(slots: Ints, excluded: Ints) -> Mask:
    return np.asarray(slots != excluded[0] if len(excluded) == 1 else ~np.isin(slots, excluded))


def _without(slots: Ints, excluded: Ints | None) -> Ints:
    return slots if excluded is None else slots[_not_among(slots, excluded)]
