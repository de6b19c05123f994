"""Finds the casters of the shadow maps that are out of date, for many maps at once."""

import functools
from collections.abc import Iterator

import numpy as np

from engine.extract.drawables import Drawables
from engine.extract.frame import DrawList, Rect, ShadowJob, ShadowPatch, Tints
from engine.extract.lod import LodChooser, Resolution
from engine.lighting import shadow_patches, shadow_views
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records

_FEW_CASTERS = 8192  # up to here, one product tests them all against many views
_PAIRS_AT_ONCE = 1 << 17  # of views and casters
_MANY_CASTERS = 1000  # past this, the box round them all is as good a guide to their depths
_WORTH_PATCHING = 128  # casters in a map
_MOST_PATCH_TESTS = 1 << 18  # pairs of an area and a caster


class ShadowJobMaker:
    """Turns stale views into `ShadowJob`s."""

    def __init__(self, drawables: Drawables, lod: LodChooser) -> None:
        self._drawables, self._transforms, self._lod = drawables, drawables.transforms, lod

    def jobs(
        self, views: Records, planes: Floats, lights: Ints, may_patch: Mask
    ) -> list[ShadowJob]:
        """Return a job for each view, and fit the views' depth ranges to their casters.

        `lights` has the slot of each one's light. `may_patch` says which still hold their last
        picture, which is wrong only where casters have changed in this frame.
        """
        casters = np.flatnonzero(self._transforms.casts)
        is_few = len(casters) <= _FEW_CASTERS
        step = max(_PAIRS_AT_ONCE // len(casters), 1) if is_few else 1
        jobs = []
        for start in range(0, len(views), step):
            part = slice(start, start + step)
            if is_few:
                seen = list(self._cull_few(views[part], planes[part], casters))
            else:
                seen = [self._cull_many(views[part], planes[start])]
            jobs += self._jobs(views[part], self._adjusted(seen, lights[part]), may_patch[part])
        return jobs

    def _cull_few(self, views: Records, planes: Floats, casters: Ints) -> Iterator[Ints]:
        boxes = self._transforms.boxes.take(casters, axis=1)
        is_seen = geometry.boxes_in_planes(planes, boxes)
        if len(local := np.flatnonzero(views["perspective"])):
            reach = shadow_views.local_light_boxes(views[local]).astype(np.float32)[:, :, None]
            is_seen[local] &= ((boxes[:3] <= reach[:, 3:]) & (boxes[3:] >= reach[:, :3])).all(
                axis=1
            )
        return map(casters.compress, is_seen)

    def _cull_many(self, view: Records, planes: Floats) -> Ints:
        transforms = self._transforms
        if view["perspective"]:
            [box] = shadow_views.local_light_boxes(view)
            near = np.flatnonzero(
                geometry.boxes_overlapping(box, transforms.boxes) & transforms.casts
            )
            return near[geometry.boxes_in_planes(planes, transforms.boxes.take(near, axis=1))]
        assert transforms.caster_bounds is not None
        planes = geometry.planes_cutting(planes, transforms.caster_bounds)
        return np.flatnonzero(transforms.casts & geometry.boxes_in_planes(planes, transforms.boxes))

    def _adjusted(self, seen: list[Ints], lights: Ints) -> list[Ints]:
        """Add the casters that may be anywhere, and take out each light's own meshes."""
        if len(displaced := self._transforms.displaced_casters):
            seen = [np.union1d(slots, displaced) for slots in seen]
        for index in np.flatnonzero(self._drawables.may_exclude_casters(lights)).tolist():
            seen[index] = self._drawables.without_shadow_exclusions(seen[index], lights.item(index))
        return seen

    def _jobs(self, views: Records, seen: list[Ints], may_patch: Mask) -> list[ShadowJob]:
        counts = np.array([len(slots) for slots in seen])
        last_ranges = views["near"].copy(), views["far"].copy()
        from_outside = self._fit_depths(views, seen, counts)
        matrices = shadow_views.clip_from_world(views)
        may_patch = may_patch & (counts >= _WORTH_PATCHING) & (views["tint_size"] == 0)
        may_patch &= shadow_views.has_depth_range(views, *last_ranges)

        sides, corners = views["size"].tolist(), views["corner"].tolist()
        tints: dict[int, Tints] = {}
        for index in np.flatnonzero(views["tint_size"]).tolist():
            tints[index] = self._tints(views[index], seen[index])
            seen[index] = seen[index][~self._drawables.transmits(seen[index])]
        drawn, areas = list(seen), {}
        for index in np.flatnonzero(may_patch).tolist():
            if patch := self._patch(matrices[index], sides[index], corners[index], seen[index]):
                areas[index], drawn[index] = patch

        jobs = []
        lists = self._lists(views, drawn)
        flags = zip(views["automatic_bias"].tolist(), from_outside.tolist(), strict=True)
        for index, (meshes, (is_automatic, is_outside)) in enumerate(
            zip(lists, flags, strict=True)
        ):
            patched = ShadowPatch(areas[index], meshes) if index in areas else None
            whole = functools.partial(self._list, views[index : index + 1], seen[index])
            viewport = *corners[index], sides[index], sides[index]
            casters = whole if patched else meshes
            parts = is_automatic, casters, is_outside, tints.get(index), patched
            jobs.append(ShadowJob(viewport, matrices[index], *parts))
        return jobs

    def _patch(
        self, clip_from_world: Floats, side: int, corner: list[int], slots: Ints
    ) -> tuple[list[Rect], Ints] | None:
        """Return the parts of a map to clear and the casters to draw, unless those are most."""
        transforms = self._transforms
        areas = shadow_patches.changed_areas(clip_from_world, side, transforms.changed_caster_boxes)
        if areas is None or len(areas) * len(slots) > _MOST_PATCH_TESTS:
            return None
        is_most = 2 * len(slots) > len(
            transforms.casts
        )  # gathering those is slower than testing all
        boxes = transforms.boxes if is_most else transforms.boxes.take(slots, axis=1)
        is_redrawn = shadow_patches.reaching(areas, clip_from_world, side, boxes)
        is_redrawn = is_redrawn.take(slots) if is_most else is_redrawn
        if len(transforms.displaced_casters):  # they may be anywhere
            is_redrawn |= np.isin(slots, transforms.displaced_casters)
        if 2 * np.count_nonzero(is_redrawn) > len(slots):
            return None
        return [shadow_patches.in_texels(it, side, corner) for it in areas], slots[is_redrawn]

    def _fit_depths(self, views: Records, seen: list[Ints], counts: Ints) -> Mask:
        """Set the views' depth ranges. Return which have their lights inside no caster's box."""
        transforms = self._transforms
        holds_all = _MANY_CASTERS < counts.min() == np.count_nonzero(transforms.casts)
        if holds_all and len(views) == 1 and not views["perspective"]:
            assert transforms.caster_bounds is not None
            boxes, counts = transforms.caster_bounds, np.ones(1, np.intp)
        else:
            boxes = transforms.boxes.take(_joined(seen), axis=1)
        if len(transforms.displaced_casters):
            views["near"], views["far"] = shadow_views.widest_depth_ranges(views)
        else:
            views["near"], views["far"] = shadow_views.depth_ranges(views, boxes, counts)
        is_outside: Mask = ~views["perspective"]
        if not is_outside.all():
            lights = views["position"].astype(np.float32).T.repeat(counts, axis=1)
            holds_light = ((boxes[:3] <= lights) & (lights <= boxes[3:])).all(axis=0)
            holders = counts.cumsum().searchsorted(np.flatnonzero(holds_light), side="right")
            is_outside |= np.bincount(holders, minlength=len(views)) == 0
        return is_outside

    def _lists(self, views: Records, seen: list[Ints]) -> list[DrawList]:
        """Return each view's casters in batches, at the levels of detail that its texels show."""
        counts = np.array([len(slots) for slots in seen])
        meshes = self._drawables.depth_list(_joined(seen), counts)
        texels, is_local = 2 * views["half_width"] / views["size"], views["perspective"]
        resolution = Resolution(views["position"], texels * ~is_local, texels * is_local, counts)
        return self._lod.simplified(meshes, resolution).in_parts(counts)

    def _list(self, view: Records, slots: Ints) -> DrawList:
        return self._lists(view, [slots])[0]

    def _tints(self, view: np.void, slots: Ints) -> Tints:
        """Return the tints of a view that has a tile for them, given all of its casters."""
        drawables, position = self._drawables, view["position"][:, None]
        slots = slots[drawables.is_see_through(slots)]
        low, high = np.split(self._transforms.boxes.take(slots, axis=1), 2)
        holds_light = ((low < position) & (position < high)).all(axis=0) & view["perspective"]
        (x, y), size = view["tint_corner"].tolist(), int(view["tint_size"])
        lists = (drawables.shaded_list(slots[it]) for it in (~holds_light, holds_light))
        light = (*view["position"], 1) if view["perspective"] else (*view["basis"][:, 2], 0)
        return Tints((x, y, size, size), light, *lists)


def _joined(seen: list[Ints]) -> Ints:
    return seen[0] if len(seen) == 1 else np.concatenate(seen)
