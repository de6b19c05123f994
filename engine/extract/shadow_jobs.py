"""Makes the jobs that redraw shadow maps, and keeps those that would be the same next time."""

import functools

import numpy as np

from engine.extract.batching import depth_list
from engine.extract.drawables import Drawables
from engine.extract.frame import DrawList, Rect, ShadowJob, ShadowPatch
from engine.extract.lod import LodChooser, Resolution
from engine.extract.moving_casters import CasterWatcher, MovingCasters
from engine.extract.shadow_casters import CasterFinder, Contents
from engine.lighting import shadow_patches
from engine.lighting.shadow_cache import ShadowCache
from engine.lighting.shadow_map import ShadowMap
from engine.maths.arrays import Ints
from engine.maths.geometry import Box

_MOST_PATCH_TESTS = 1 << 18  # pairs of an area and a caster


class ShadowJobMaker:
    """Turns views that are out of date into `ShadowJob`s."""

    _cache: ShadowCache  # this frame's

    def __init__(self, drawables: Drawables, lod: LodChooser) -> None:
        self._drawables, self._transforms, self._lod = drawables, drawables.transforms, lod
        self._watcher = CasterWatcher(self._transforms)
        self._finder: CasterFinder | None = None
        # These are kept until meshes are regrouped.
        self._regroupings = -1
        self._casters: Ints | None = None
        self._whole_lists: dict[int, tuple[Ints, DrawList]] = {}  # by key, with their slots
        # These are kept for as long as the movers are.
        self._movers: MovingCasters | None = None
        self._kept: dict[int, Contents] = {}  # by the view's key
        # And these until the layout changes too.
        self._repeated: dict[int, ShadowJob] = {}  # by view, for each frame in which they move
        self._caster_box: Box = ()  # the last frame's

    def begin_frame(self, cache: ShadowCache, *, keep: bool) -> set[int]:
        """Take in the casters' changes, and return the views that are *touched* by those.

        Such a view is not stale: it holds its last picture, which is wrong only where casters have
        changed in this frame. Without `keep`, every map's casters are found afresh.
        """
        transforms, movers = self._transforms, self._watcher.update()
        if transforms.regroupings != self._regroupings or not keep:
            self._regroupings = transforms.regroupings
            self._finder, self._casters, self._whole_lists = None, None, {}
        if (movers := movers if keep else None) is not self._movers:
            self._movers, self._finder, self._kept, self._repeated = movers, None, {}, {}
        elif self._repeated and cache is not self._cache:
            self._repeated = {}
        elif self._repeated and transforms.caster_box != self._caster_box:
            # That box gives the depths of a map that holds all the casters.
            self._repeated = {
                at: it for at, it in self._repeated.items() if not cache[at].holds_all
            }
        self._cache, self._caster_box = cache, transforms.caster_box
        if not (changed := transforms.changed_caster_boxes).size:
            return set()
        self._finder = self._finder if movers else None
        return cache.touched_by(changed)

    def keep_only(self, keys: Ints) -> None:
        """Drop what is kept for any view but those with these keys."""
        for kept in self._kept, self._whole_lists:
            if len(kept) > len(keys):
                for key in kept.keys() - keys.tolist():
                    del kept[key]

    def jobs(self, due: list[int], lights: list[int], touched: set[int]) -> list[ShadowJob]:
        """Return a job for each view that is `due`, and mark those as drawn.

        `lights` has the slot of every view's light.
        """
        repeated = self._repeated
        new = [index for index in due if index not in touched or index not in repeated]
        made = self._new_jobs(new, lights, touched) if new else {}
        return [made.get(index) or repeated[index] for index in due]

    def _new_jobs(
        self, due: list[int], lights: list[int], touched: set[int]
    ) -> dict[int, ShadowJob]:
        cache, finder = self._cache, self._finder or self._new_finder()
        contents, patched = self._contents(finder, due, lights), set()
        for index, depths in finder.depth_ranges(cache.volumes, contents).items():
            it = contents[index]
            if not it.map.stores_same_depths(depths, it.depths):
                it.depths, it.clip_from_world = depths, it.map.clip_from_world(*depths)
            may_patch = it.may_patch and index in touched
            if may_patch and it.map.stores_same_depths(depths, cache.held_range(index)):
                patched.add(index)
            cache.mark_drawn(index, depths)
        self._list_what_is_drawn(contents, patched)
        jobs = {index: self._job(it, index in patched) for index, it in contents.items()}
        if self._movers:
            for index, it in contents.items():
                is_steady = it.may_keep and (it.fixed_depths or it.map.holds_all)
                if is_steady and (jobs[index].patch or not it.may_patch):
                    self._repeated[index] = jobs[index]
                else:
                    self._repeated.pop(index, None)
        return jobs

    def _new_finder(self) -> CasterFinder:
        if self._casters is None:
            self._casters = self._transforms.casts.nonzero()[0]
        self._finder = CasterFinder(self._drawables, self._casters, self._movers)
        return self._finder

    def _contents(
        self, finder: CasterFinder, due: list[int], lights: list[int]
    ) -> dict[int, Contents]:
        """Return what each of these views sees."""
        cache, kept, contents, missing = self._cache, self._kept, {}, {}
        for index in due:
            view = cache[index]
            if (it := kept.get(view.key)) and it.map == view:
                contents[index] = it
            else:
                missing[index] = view
        if missing:
            found = finder.find(cache.volumes, missing, lights)
            contents |= found
            if self._movers:
                kept |= {it.map.key: it for it in found.values() if it.may_keep}
        return contents

    def _job(self, it: Contents, is_patched: bool) -> ShadowJob:
        view, patch = it.map, it.patch if is_patched else None
        assert it.clip_from_world is not None
        casters = it.whole or functools.partial(self._list, view, it.slots)
        viewport = view.left, view.bottom, view.size, view.size
        parts = view.automatic_bias, casters, it.from_outside, it.tints, patch
        return ShadowJob(viewport, it.clip_from_world, *parts)

    # Their draw lists

    def _list_what_is_drawn(self, contents: dict[int, Contents], patched: set[int]) -> None:
        """Make the patches and the whole lists that are lacking, all in one go."""
        wanted: list[tuple[Contents, Ints, list[Rect] | None]] = []
        for index, it in contents.items():
            if index in patched and not it.patch:
                if patch := self._patch(it):
                    wanted.append((it, *patch))
                else:
                    it.may_patch = False
            if not (it.whole or (index in patched and it.may_patch)):
                last = self._whole_lists.get(it.map.key)
                if last and _are_equal(last[0], it.slots):
                    it.whole = last[1]
                else:
                    wanted.append((it, it.slots, None))
        if not wanted:
            return
        maps, seen = [it.map for it, _, _ in wanted], [slots for _, slots, _ in wanted]
        lists, has_levels = self._lists(maps, seen)
        for (it, slots, areas), meshes in zip(wanted, lists, strict=True):
            if areas is not None:
                it.patch = ShadowPatch(areas, meshes)
                continue
            it.whole = meshes
            if not has_levels:
                self._whole_lists[it.map.key] = slots, meshes

    def _patch(self, it: Contents) -> tuple[Ints, list[Rect]] | None:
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

    def _lists(self, maps: list[ShadowMap], seen: list[Ints]) -> tuple[list[DrawList], bool]:
        """Return each view's casters in batches, at the levels of detail that its texels show.

        Also return whether any of them may have such levels.
        """
        counts = np.array([len(slots) for slots in seen])
        slots = seen[0] if len(seen) == 1 else np.concatenate(seen)
        meshes = depth_list(self._drawables, slots, counts)
        if has_levels := any(batch.key.is_dense for batch in meshes.batches):
            eyes = np.array([it.position.to_list() for it in maps])
            texels = np.array([2 * it.half_width / it.size for it in maps])
            per_metre = texels * [it.perspective for it in maps]
            meshes = self._lod.simplified(
                meshes, Resolution(eyes, texels - per_metre, per_metre, counts)
            )
        return [meshes] if len(maps) == 1 else meshes.in_parts(counts), has_levels

    def _list(self, view: ShadowMap, slots: Ints) -> DrawList:
        return self._lists([view], [slots])[0][0]


def _are_equal(first: Ints, second: Ints) -> bool:
    return first is second or (len(first) == len(second) and first.tobytes() == second.tobytes())
