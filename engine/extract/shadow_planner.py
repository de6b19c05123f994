"""Lays out the shadow atlas, and works out which of its tiles must be drawn in this frame."""

from dataclasses import dataclass

import numpy as np
from pyglm import glm

from engine.core.errors import WarnOnce
from engine.extract.drawables import Drawables
from engine.extract.frame import ShadowJob, Shadows
from engine.extract.lod import LodChooser
from engine.extract.shadow_claims import (
    Shadowed,
    aim_cascades,
    claims_of,
    moved_lights,
    views_for,
    views_used,
)
from engine.extract.shadow_jobs import ShadowJobMaker
from engine.extract.sun_maps import Sun, SunMapChooser, SunMaps, suns_among
from engine.lighting import cascades, shadow_views
from engine.lighting.atlas import CELL, Atlas
from engine.lighting.shadow_cache import ShadowCache
from engine.lighting.shadow_volumes import ShadowVolumes
from engine.lighting.tile_sizes import Claims, Room, TileSizer, Viewer
from engine.maths.arrays import Ints, Mask, Records

_NO_SUN_MAPS = SunMaps(Shadows.cascade_splits, [], [])


@dataclass
class _Run:
    """Holds where one sun's cascades for one camera are among the views."""

    viewer: int  # an index, like the next two
    sun: int
    first: int
    size: int
    centres: list[glm.dvec3]


@dataclass
class _Layout:
    """Holds the views that have tiles, and whose they are."""

    tiles: object  # all that it follows from, apart from the lights
    atlas_size: tuple[int, int]
    cache: ShadowCache
    runs: list[_Run]
    owners: Ints  # the claim of each view
    light_slots: list[int]  # by view
    is_tinted: bytes  # likewise
    has_moved: bool = False  # whether any view has, since `is_tinted` was checked


class ShadowPlanner:
    """Remembers the atlas between frames, so that only what changed is drawn again.

    Most frames keep the layout, and only move cascades and find the maps that casters disturbed.
    """

    def __init__(
        self, drawables: Drawables, lod: LodChooser, largest_texture: int, warn_once: WarnOnce
    ) -> None:
        self._job_maker = ShadowJobMaker(drawables, lod)
        self._drawables, self._transforms = drawables, drawables.transforms
        self._largest_texture = largest_texture
        self._sizer, self._atlas = TileSizer(warn_once), Atlas()
        self._atlas_limit = 0  # of the quality that it was last laid out for
        self._shadowed: Shadowed | None = None
        self._has_casters = False
        self._choosers: dict[int, SunMapChooser] = {}  # by the viewer's key
        self._layout: _Layout | None = None
        self._inputs: object = None  # what the tiles were shared out for, apart from the lights
        self._sources: Ints = np.zeros(0, np.intp)  # the light of each claim
        self._used: Mask = np.zeros((0, 0), bool)  # the claims of each viewer
        self._seen: list[set[int]] = []  # the views that each viewer reads
        self._by_viewer: tuple[Records | None, list[Records]] = None, []
        self._last: dict[int, Shadows] = {}

    def plan(
        self,
        lights: Records,
        viewers: list[Viewer],
        *,
        cache: bool,
        settles: bool,
        only_on_meshes: bool,
    ) -> dict[int, Shadows]:
        """Return this frame's shadow maps by each viewer's key, after `Drawables.update`.

        The cameras share one atlas, and all its maps but the cascades. A map is drawn for the
        first camera that has its light on screen. With `cache`, it is then kept until its light or
        a caster in its view changes. If shadows are looked up `only_on_meshes` in view, a cascade
        that cannot reach any of those is left out of date.
        """
        shadowed = self._shadowed_among(lights)
        sun_maps = [self._sun_maps(shadowed.suns, viewer) for viewer in viewers]
        layout = self._layout_for(shadowed, viewers, sun_maps)
        if not cache:
            layout.cache.mark_stale()
        # Settling waits for levels of detail.
        touched = self._job_maker.begin_frame(layout.cache, keep=cache and not settles)
        unread = set[int]()
        if cache and only_on_meshes and (outdated := (touched | layout.cache.stale)):
            unread = self._unread(layout, viewers, sun_maps, outdated - layout.cache.unfilled)
        jobs = self._jobs(layout, touched, unread)
        if (views := layout.cache.views()) is not self._by_viewer[0]:
            each = (views_used(views, self._sources, used) for used in self._used)
            self._by_viewer = views, [views] if len(viewers) == 1 else list(each)
        last, self._last = self._last, {}
        for viewer, own, due, maps in zip(viewers, self._by_viewer[1], jobs, sun_maps, strict=True):
            it = last.get(viewer.key)
            if not (it and it.views is own and it.jobs == due and it.cascade_splits == maps.splits):
                it = Shadows(layout.atlas_size, own, due, maps.splits)
            self._last[viewer.key] = it
        return self._last

    def _shadowed_among(self, lights: Records) -> Shadowed:
        """Return which lights cast shadows. Unless a few have only moved, the layout is due."""
        last, has_casters = self._shadowed, bool(self._transforms.caster_box)
        if last and lights is last.lights and has_casters == self._has_casters:
            return last
        wanted = lights["shadowed"] & (lights["reach"] > 0) & has_casters
        moved = moved_lights(last, lights, wanted) if last else None
        if last and moved is not None and self._layout:
            for light in moved:
                run = slice(*self._layout.owners.searchsorted([light, light + 1]).tolist())
                self._layout.cache.follow(run, lights[light])
                self._layout.has_moved = True
            suns = last.suns
        else:
            suns, self._inputs = suns_among(lights, wanted), None
        self._shadowed, self._has_casters = Shadowed(lights, wanted, suns), has_casters
        return self._shadowed

    def _sun_maps(self, suns: list[Sun], viewer: Viewer) -> SunMaps:
        if not suns:
            return _NO_SUN_MAPS
        chooser = self._choosers.get(viewer.key)
        if not chooser or chooser.made_for != (viewer.camera.lens, viewer.quality):
            chooser = self._choosers[viewer.key] = SunMapChooser(self._transforms, viewer)
        return chooser.choose(suns, viewer)

    def _unread(
        self, layout: _Layout, viewers: list[Viewer], sun_maps: list[SunMaps], among: set[int]
    ) -> set[int]:
        """Return the cascades among some views in which their camera sees no part of the scene."""
        assert self._shadowed
        unread = set[int]()
        for run in layout.runs:
            camera, count = viewers[run.viewer].camera, len(run.centres)
            own = among.intersection(range(run.first, run.first + count))
            is_shared = self._shadowed.suns[run.sun].only_map  # by all the cameras
            if not own or is_shared or camera.is_orthographic:
                continue
            if span := camera.distances_within(self._transforms.box):
                read = cascades.read_between(sun_maps[run.viewer].splits, count, *span)
                own = {it for it in own if it - run.first not in read}
            unread |= own
        return unread

    def _jobs(self, layout: _Layout, touched: set[int], unread: set[int]) -> list[list[ShadowJob]]:
        """Return for each viewer the jobs of the maps that it reads, and that are out of date."""
        cache = layout.cache
        if not (touched or cache.stale):
            return [[] for _ in self._seen]
        waiting, jobs = touched, []
        for seen in (it - unread for it in self._seen) if unread else self._seen:
            due = sorted(seen & waiting | seen & cache.stale)
            jobs.append(self._job_maker.jobs(due, layout.light_slots, touched))
            waiting = waiting - seen
        cache.mark_stale(waiting)
        return jobs

    def _layout_for(
        self, shadowed: Shadowed, viewers: list[Viewer], sun_maps: list[SunMaps]
    ) -> _Layout:
        """Return the last layout with its cascades moved, unless other tiles are wanted."""
        see_through, last = self._drawables.see_through_casters(), self._layout
        cameras = [
            (
                it.key,
                (it.on_screen & shadowed.wanted).tobytes(),
                it.quality,
                it.share,
                it.camera.lens,
            )
            for it in viewers
        ]
        shapes = [it.shapes for it in sun_maps]
        inputs = cameras, shapes, len(see_through) > 0, self._atlas.capacity
        if self._atlas.count_frame():
            self._inputs = None
        is_same = inputs == self._inputs and not self._sizer.have_strayed(shadowed.lights, viewers)
        if last and is_same and self._still_serves(last, viewers, sun_maps, see_through):
            return last

        # Tints may double the atlas. Only at the driver's limit do they cost the maps any texels.
        tiles_per_view = 2 if len(see_through) else 1
        side = 1 << self._largest_texture.bit_length() - 1
        most_cells = tiles_per_view * (viewers[0].quality.atlas // CELL) ** 2
        most_cells = min(most_cells, (side // CELL) ** 2)
        claims, suns = self._claim(shadowed, viewers, sun_maps)
        room = Room(most_cells // tiles_per_view, self._atlas.capacity)
        sizes = self._sizer.choose(claims, viewers, room)
        tiles = [it.tobytes() for it in (claims.ids, claims.counts, sizes)], shapes, most_cells
        is_same = bool(self._inputs and last and last.tiles == tiles and not is_same)
        if not (last and is_same and self._still_serves(last, viewers, sun_maps, see_through)):
            if self._atlas_limit != viewers[0].quality.atlas:  # which may have been only rehearsed
                self._atlas_limit, self._atlas = viewers[0].quality.atlas, Atlas()
            views, runs = self._aimed(claims, sizes, suns, viewers, sun_maps)
            last = self._layout = self._placed(views, runs, claims, tiles, see_through, most_cells)
        self._inputs, self._by_viewer = inputs, (None, [])
        self._seen = [set(it.take(last.owners).nonzero()[0].tolist()) for it in claims.seen]
        self._choosers = {it.key: self._choosers[it.key] for it in viewers if shadowed.suns}
        return last

    def _still_serves(
        self, layout: _Layout, viewers: list[Viewer], sun_maps: list[SunMaps], see_through: Ints
    ) -> bool:
        """Move a layout's cascades, and return whether its tiles may stay as they are."""
        is_same, layout.has_moved = self._drawables.is_untouched and not layout.has_moved, False
        for run in layout.runs:
            centres = self._centres(run.sun, viewers[run.viewer], sun_maps[run.viewer], run.size)
            if centres != run.centres:
                for index, centre in enumerate(centres):
                    if centre != run.centres[index]:
                        layout.cache.move(run.first + index, centre)
                run.centres, is_same = centres, False
        if is_same or not len(see_through):
            return is_same or 1 not in layout.is_tinted
        return self._tinted(layout.cache.volumes, see_through).tobytes() == layout.is_tinted

    def _centres(self, sun: int, viewer: Viewer, sun_maps: SunMaps, size: int) -> list[glm.dvec3]:
        assert self._shadowed
        _, basis, _, only_map = self._shadowed.suns[sun]
        if only_map and only_map.centre is not None:
            return [only_map.centre]
        origin, strides = (
            glm.dvec3(*self._drawables.origin.tolist()),
            viewer.quality.cascade_strides,
        )
        maps = sun_maps.cascades[sun]
        return cascades.snapped_centres(maps, viewer.camera, basis, origin, size, strides)

    def _claim(
        self, shadowed: Shadowed, viewers: list[Viewer], sun_maps: list[SunMaps]
    ) -> tuple[Claims, dict[int, tuple[int, int]]]:
        """Return the claims, and for each that is for cascades, its viewer's and sun's indices."""
        self._sources, claims, self._used = claims_of(shadowed, viewers)
        suns = {}
        for viewer, (used, maps) in enumerate(zip(self._used, sun_maps, strict=True)):
            for index, sun in enumerate(shadowed.suns):
                claim = int((used & (self._sources == sun.light)).argmax()) if viewer else sun.light
                suns[claim], claims.counts[claim] = (viewer, index), len(maps.cascades[index])
        return claims, suns

    def _aimed(
        self,
        claims: Claims,
        sizes: Ints,
        suns: dict[int, tuple[int, int]],
        viewers: list[Viewer],
        sun_maps: list[SunMaps],
    ) -> tuple[Records, list[_Run]]:
        """Return the views of each claim, aimed but not yet given a place in the atlas."""
        views, firsts = views_for(claims, sizes)
        runs = []
        for claim, (viewer, sun) in suns.items():
            if size := sizes.item(claim):
                centres = self._centres(sun, viewers[viewer], sun_maps[viewer], size)
                runs.append(_Run(viewer, sun, firsts.item(claim), size, centres))
                own = views[runs[-1].first :][: len(centres)]
                aim_cascades(own, claims, claim, sun_maps[viewer].cascades[sun], centres)
        return views, runs

    def _placed(
        self,
        views: Records,
        runs: list[_Run],
        claims: Claims,
        tiles: object,
        see_through: Ints,
        most_cells: int,
    ) -> _Layout:
        """Give each view a tile, and one more for its tints if it may see any of these casters."""
        volumes, atlas_before = ShadowVolumes(views), self._atlas.size
        if len(see_through) and len(views):
            is_tinted = self._tinted(volumes, see_through)
            views["tint_size"] = is_tinted * views["size"].clip(max=shadow_views.LARGEST_TINT_TILE)
            keys = np.append(views["key"], ~views["key"][is_tinted])
            sizes = np.append(views["size"], views["tint_size"][is_tinted])
            corners = self._atlas.place(keys, sizes, most_cells)
            views["corner"], views["tint_corner"][is_tinted] = np.split(corners, [len(views)])
        else:
            is_tinted = np.zeros(len(views), bool)
            views["corner"] = self._atlas.place(views["key"], views["size"], most_cells)
        last = self._layout if self._atlas.size == atlas_before else None
        self._job_maker.keep_only(views["key"])
        owners, cache = (
            views["light"].copy(),
            ShadowCache(views, volumes, last.cache.views() if last else None),
        )
        slots = claims.lights["slot"].take(owners).tolist()
        return _Layout(tiles, self._atlas.size, cache, runs, owners, slots, is_tinted.tobytes())

    def _tinted(self, volumes: ShadowVolumes, see_through: Ints) -> Mask:
        is_tinted = volumes.touched_by(self._transforms.boxes.take(see_through, axis=1))
        return is_tinted | self._drawables.is_see_through(self._transforms.displaced_casters).any()
