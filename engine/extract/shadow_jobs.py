"""Finds the casters of the shadow maps that are out of date, for many maps at once."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.extract.batching import depth_list, shaded_list
from engine.extract.drawables import Drawables
from engine.extract.frame import DrawList, Rect, ShadowJob, ShadowPatch, Tints
from engine.extract.lod import LodChooser, Resolution
from engine.extract.moving_casters import CasterWatcher, MovingCasters
from engine.lighting import shadow_patches
from engine.lighting.shadow_cache import ShadowCache
from engine.lighting.shadow_map import DepthRange, ShadowMap
from engine.lighting.shadow_volumes import PAIRS_AT_ONCE, ShadowVolumes, spans
from engine.maths.arrays import Floats, Ints, Mask

_FEW_CASTERS = 8192  # up to here, one product tests them all against many views
_MANY_CASTERS = 1000  # past this, the box round them all is as good a guide to their depths
_WORTH_PATCHING = 128  # casters in a map
_MOST_PATCH_TESTS = 1 << 18  # pairs of an area and a caster


@dataclass(slots=True)
class _Contents:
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


class ShadowJobMaker:
    """Turns views that are out of date into `ShadowJob`s."""

    def __init__(self, drawables: Drawables, lod: LodChooser) -> None:
        self._drawables, self._transforms, self._lod = drawables, drawables.transforms, lod
        self._watcher = CasterWatcher(self._transforms)
        self._movers: MovingCasters | None = None
        self._kept: dict[int, _Contents] = {}  # by the view's key

    def begin_frame(self, *, keep: bool) -> None:
        """Take in the casters' changes. Without `keep`, every map's casters are found afresh."""
        movers = self._watcher.update()
        if (movers := movers if keep else None) is not self._movers:
            self._movers, self._kept = movers, {}

    def keep_only(self, keys: Ints) -> None:
        """Drop what is kept for any view but those with these keys."""
        if len(self._kept) > len(keys):
            self._kept = {key: self._kept[key] for key in self._kept.keys() & keys.tolist()}

    def jobs(
        self, cache: ShadowCache, due: list[int], lights: list[int], touched: set[int]
    ) -> list[ShadowJob]:
        """Return a job for each view that is `due`, and mark those as drawn.

        `lights` has the slot of every view's light. The `touched` views still hold their last
        picture, which is wrong only where casters have changed in this frame.
        """
        contents = self._contents(cache, due, lights)
        ranges = dict(zip(due, self._depth_ranges(cache.volumes, due, contents), strict=True))
        is_patched = []
        for (index, depths), it in zip(ranges.items(), contents, strict=True):
            if not it.map.stores_same_depths(depths, it.depths):
                it.depths, it.clip_from_world = depths, it.map.clip_from_world(*depths)
            may_patch = it.may_patch and index in touched
            is_patched.append(
                may_patch and it.map.stores_same_depths(depths, cache.held_range(index))
            )
        cache.mark_drawn(ranges)
        self._list_what_is_drawn(contents, is_patched)
        return list(map(self._job, contents, is_patched))

    def _job(self, it: _Contents, is_patched: bool) -> ShadowJob:
        view, patch = it.map, it.patch if is_patched else None
        assert it.clip_from_world is not None
        casters = it.whole or functools.partial(self._list, view, it.slots)
        viewport = view.left, view.bottom, view.size, view.size
        parts = view.automatic_bias, casters, it.from_outside, it.tints, patch
        return ShadowJob(viewport, it.clip_from_world, *parts)

    # Which casters each map sees

    def _contents(self, cache: ShadowCache, due: list[int], lights: list[int]) -> list[_Contents]:
        kept, maps = self._kept, [cache[index] for index in due]
        missing = {
            index: view
            for index, view in zip(due, maps, strict=True)
            if view.key not in kept or kept[view.key].map != view
        }
        if not missing:
            return [kept[view.key] for view in maps]
        boxes = self._movers.boxes if self._movers else self._transforms.boxes
        exclusions = {
            light: self._drawables.shadow_exclusions(light)
            for light in {lights[index] for index in missing}
        }
        excluded = [exclusions[lights[index]] for index in missing]
        casters = self._transforms.casts.nonzero()[0]
        if len(casters) <= _FEW_CASTERS:
            found = list(self._cull_few(cache.volumes, missing, excluded, casters, boxes))
        else:
            cull = functools.partial(self._cull_many, cache.volumes, boxes, len(casters))
            found = list(map(cull, missing, missing.values(), excluded))
        self._finish(found, excluded, boxes)
        by_key = {it.map.key: it for it in found}
        if self._movers:
            kept |= {key: it for key, it in by_key.items() if it.may_keep}
        return [by_key.get(view.key) or kept[view.key] for view in maps]

    def _cull_few(
        self,
        volumes: ShadowVolumes,
        maps: dict[int, ShadowMap],
        excluded: list[Ints | None],
        casters: Ints,
        boxes: Floats,
    ) -> Iterator[_Contents]:
        boxes, indices = boxes.take(casters, axis=1), list(maps)
        is_still = self._movers.is_still.take(casters) if self._movers else None
        for part in _parts(len(indices), len(casters)):
            is_seen, extents = volumes.test(indices[part], boxes)
            for row, slots in enumerate(excluded[part]):
                if slots is not None:
                    is_seen[row] &= _not_among(casters, slots)
            views, seen = [maps[index] for index in indices[part]], map(casters.compress, is_seen)
            if is_still is None:
                yield from map(_Contents, views, seen, spans(extents, is_seen))
                continue
            still, widest = spans(extents, is_seen & is_still), spans(extents, is_seen)
            fixed = map(_fixed_depths, views, still, widest)
            yield from map(_Contents, views, seen, still, is_seen[:, ~is_still], fixed)

    def _cull_many(
        self,
        volumes: ShadowVolumes,
        boxes: Floats,
        caster_count: int,
        index: int,
        view: ShadowMap,
        excluded: Ints | None,
    ) -> _Contents:
        transforms, movers = self._transforms, self._movers
        slots = volumes.seen_among_many(index, boxes, transforms.casts, transforms.caster_box)
        slots = slots if excluded is None else slots[_not_among(slots, excluded)]
        still = slots[movers.is_still.take(slots)] if movers else slots
        holds_all = _MANY_CASTERS < len(slots) == caster_count and not view.perspective
        span = None if holds_all else spans(volumes.extents(index, boxes.take(still, axis=1)))[0]
        if not movers:
            return _Contents(view, slots, span)
        is_seen = volumes.test([index], movers.loose)[0][0]
        if excluded is not None:
            is_seen &= _not_among(movers.slots, excluded)
        return _Contents(view, slots, span, is_seen)

    def _finish(self, found: list[_Contents], excluded: list[Ints | None], boxes: Floats) -> None:
        """Add the casters that may be anywhere, and fill in what follows from the casters."""
        if len(displaced := self._transforms.displaced_casters):
            for it, slots in zip(found, excluded, strict=True):
                added = displaced if slots is None else displaced[_not_among(displaced, slots)]
                it.slots = np.union1d(it.slots, added)
        if local := [it for it in found if it.map.perspective]:
            self._find_enclosed_lights(local, boxes)
        for it in found:
            it.may_patch = len(it.slots) >= _WORTH_PATCHING and not it.map.tint_size
            if it.map.tint_size:
                it.tints, it.may_keep = self._tints(it.map, it.slots), False
                it.slots = it.slots[~self._drawables.transmits(it.slots)]

    def _find_enclosed_lights(self, local: list[_Contents], boxes: Floats) -> None:
        """Mark the maps whose lights are inside a caster's box."""
        counts, slots = (
            np.array([len(it.slots) for it in local]),
            _joined([it.slots for it in local]),
        )
        lights = np.array([it.map.position.to_list() for it in local], np.float32)
        lights = lights.T.repeat(counts, axis=1)
        if not len(holders := _hold(boxes.take(slots, axis=1), lights).nonzero()[0]):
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

    def _depth_ranges(
        self, volumes: ShadowVolumes, due: list[int], contents: list[_Contents]
    ) -> list[DepthRange]:
        """Fit each map's range to its casters' true boxes, so that none depends on the past."""
        if len(self._transforms.displaced_casters):
            return [it.map.widest_depth_range() for it in contents]
        loose = {index: it for index, it in zip(due, contents, strict=True) if not it.fixed_depths}
        found = {index: it.span or self._span_of_all(volumes, index) for index, it in loose.items()}
        if movers := self._movers:
            for part in _parts(len(indices := list(loose)), len(movers.slots)):
                is_seen, extents = volumes.test(indices[part], movers.now)
                is_seen &= np.array([loose[index].movers for index in indices[part]])
                for index, span in zip(indices[part], spans(extents, is_seen), strict=True):
                    found[index] = list(map(max, found[index], span))
        return [
            it.fixed_depths or it.map.depth_range(*found[index])
            for index, it in zip(due, contents, strict=True)
        ]

    def _span_of_all(self, volumes: ShadowVolumes, index: int) -> list[float]:
        box = np.array(self._transforms.caster_box, np.float32)[:, None]
        return spans(volumes.extents(index, box))[0]

    # Their draw lists

    def _list_what_is_drawn(self, contents: list[_Contents], is_patched: list[bool]) -> None:
        """Make the patches and the whole lists that are lacking, all in one go."""
        wanted: list[tuple[_Contents, Ints, list[Rect] | None]] = []
        for it, patched in zip(contents, is_patched, strict=True):
            if patched and not it.patch:
                if patch := self._patch(it):
                    wanted.append((it, *patch))
                else:
                    it.may_patch = False
            if not (it.whole or (patched and it.may_patch)):
                wanted.append((it, it.slots, None))
        if not wanted:
            return
        lists = self._lists([it.map for it, _, _ in wanted], [slots for _, slots, _ in wanted])
        for (it, _, areas), meshes in zip(wanted, lists, strict=True):
            if areas is None:
                it.whole = meshes
            else:
                it.patch = ShadowPatch(areas, meshes)

    def _patch(self, it: _Contents) -> tuple[Ints, list[Rect]] | None:
        """Return the casters to draw and the parts of a map to clear, unless those are most."""
        transforms, movers, view, slots = self._transforms, self._movers, it.map, it.slots
        assert it.clip_from_world is not None
        changed = movers.loose if movers else transforms.changed_caster_boxes
        areas = shadow_patches.changed_areas(it.clip_from_world, view.size, changed)
        if areas is None or len(areas) * len(slots) > _MOST_PATCH_TESTS:
            return None
        boxes = movers.boxes if movers else transforms.boxes
        is_most = 2 * len(slots) > boxes.shape[1]  # gathering those is slower than testing all
        boxes = boxes if is_most else boxes.take(slots, axis=1)
        is_redrawn = shadow_patches.reaching(areas, it.clip_from_world, view.size, boxes)
        is_redrawn = is_redrawn.take(slots) if is_most else is_redrawn
        if len(transforms.displaced_casters):  # they may be anywhere
            is_redrawn |= np.isin(slots, transforms.displaced_casters)
        if 2 * np.count_nonzero(is_redrawn) > len(slots):
            return None
        corner = [view.left, view.bottom]
        return slots[is_redrawn], [shadow_patches.in_texels(at, view.size, corner) for at in areas]

    def _lists(self, maps: list[ShadowMap], seen: list[Ints]) -> list[DrawList]:
        """Return each view's casters in batches, at the levels of detail that its texels show."""
        counts = np.array([len(slots) for slots in seen])
        meshes = depth_list(self._drawables, _joined(seen), counts)
        if any(batch.key.is_dense for batch in meshes.batches):
            eyes = np.array([it.position.to_list() for it in maps])
            texels = np.array([2 * it.half_width / it.size for it in maps])
            per_metre = texels * [it.perspective for it in maps]
            meshes = self._lod.simplified(
                meshes, Resolution(eyes, texels - per_metre, per_metre, counts)
            )
        return [meshes] if len(maps) == 1 else meshes.in_parts(counts)

    def _list(self, view: ShadowMap, slots: Ints) -> DrawList:
        return self._lists([view], [slots])[0]


def _fixed_depths(view: ShadowMap, still: list[float], widest: list[float]) -> DepthRange | None:
    """Return a map's range, if it is the same with no moving caster and with their loose boxes."""
    depths = view.depth_range(*widest)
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


def _joined(seen: list[Ints]) -> Ints:
    return seen[0] if len(seen) == 1 else np.concatenate(seen)
