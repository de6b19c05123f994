"""Lays out the shadow atlas, and works out which of its tiles must be drawn in this frame."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from engine.components.light import DIRECTIONAL
from engine.core.errors import WarnOnce
from engine.extract.drawables import Drawables
from engine.extract.frame import ShadowJob, Shadows
from engine.extract.lod import LodChooser
from engine.extract.shadow_jobs import ShadowJobMaker
from engine.lighting import cascades, shadow_cache, shadow_views
from engine.lighting.atlas import CELL, Atlas
from engine.lighting.cascades import Cascade
from engine.lighting.lights import WIDEST_SUN, useful_radius
from engine.lighting.quality import Quality
from engine.lighting.tile_sizes import Claims, Room, TileSizer, Viewer
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records, copied

_VIEWS_PER_LIGHT = 16  # room in a key for cube faces or cascades
_ENTITY_BITS = 30  # in a claim's id, the camera's key comes above the light's entity
_MOST_PAIRS = 500_000  # of views and see-through casters; past this, those are tested as one box
_SUN_DEPTH = 256  # a cascade keeps exact depth over this many of its half-widths


class _Layout(NamedTuple):
    """Holds views that are aimed but have no place in the atlas, and what they follow from."""

    lights: Records
    inputs: tuple[object, object]  # the tiles that are claimed, and the cascades
    views: Records
    planes: Floats


class ShadowPlanner:
    """Remembers the atlas between frames, so that only what changed is drawn again."""

    def __init__(
        self, drawables: Drawables, lod: LodChooser, largest_texture: int, warn_once: WarnOnce
    ) -> None:
        self._job_maker = ShadowJobMaker(drawables, lod)
        self._drawables, self._transforms = drawables, drawables.transforms
        self._largest_texture = largest_texture
        self._sizer = TileSizer(warn_once)
        self._atlas = Atlas()
        self._views: Records = np.zeros(0, shadow_views.VIEW)
        self._layout: _Layout | None = None

    def plan(self, lights: Records, viewers: list[Viewer], *, cache: bool) -> list[Shadows]:
        """Return this frame's shadow maps for each camera, after `Drawables.update`.

        The cameras share one atlas, and all its maps but the cascades. A map is drawn for the
        first camera that has its light on screen. With `cache`, it is then kept until its light or
        a caster in its view changes.
        """
        wanted = lights["shadowed"] & (lights["reach"] > 0)
        wanted &= self._transforms.caster_bounds is not None
        suns = np.flatnonzero(wanted & (lights["kind"] == DIRECTIONAL)).tolist()
        sources, claims, used = _claims(lights, wanted, suns, viewers)
        maps: dict[int, list[Cascade]] = {}  # by claim
        splits_for_shaders = [Shadows.cascade_splits] * len(viewers)
        for index, viewer in enumerate(viewers if suns else ()):
            cascade_splits = self._cascade_splits(viewer)
            splits_for_shaders[index] = cascade_splits.for_shaders
            for sun in suns:
                claim = int(np.flatnonzero(used[index] & (sources == sun))[0]) if index else sun
                maps[claim] = self._cascades(lights[sun], cascade_splits, viewer)
                claims.counts[claim] = len(maps[claim])

        quality = viewers[0].quality
        see_through = self._drawables.see_through_casters()
        # Tints may double the atlas. Only at the driver's limit do they cost the maps any texels.
        tiles_per_view = 2 if len(see_through) else 1
        side = 1 << self._largest_texture.bit_length() - 1
        most_cells = min(tiles_per_view * (quality.atlas // CELL) ** 2, (side // CELL) ** 2)
        room = Room(most_cells // tiles_per_view, self._atlas.capacity)
        sizes = self._sizer.choose(claims, viewers, room)
        last_layout, atlas_before = self._layout, self._atlas.size
        self._layout = layout = self._layout_for(lights, claims, sizes, maps, quality)
        views, planes = copied(layout.views), layout.planes
        self._place(views, planes, see_through, most_cells)

        remembered = self._views if cache and self._atlas.size == atlas_before else self._views[:0]
        disturbed = self._transforms.changed_caster_boxes
        if layout is last_layout and shadow_cache.keeps_all(views, remembered, disturbed):
            views, jobs = remembered, [list[ShadowJob]() for _ in viewers]
        else:
            is_kept = shadow_cache.carry_over(views, remembered, planes, disturbed)
            jobs = [self._jobs(views, planes, claims.lights, seen, is_kept) for seen in claims.seen]
        self._views = views
        by_viewer = [views] if len(viewers) == 1 else [_views_of(views, sources, it) for it in used]
        return [
            Shadows(self._atlas.size, *parts)
            for parts in zip(by_viewer, jobs, splits_for_shaders, strict=True)
        ]

    def _place(self, views: Records, planes: Floats, see_through: Ints, most_cells: int) -> None:
        """Give each view a tile, and one more for its tints if it may see any of these casters."""
        if not (len(see_through) and len(views)):
            views["corner"] = self._atlas.place(views["key"], views["size"], most_cells)
            return
        boxes = self._transforms.boxes.take(see_through, axis=1)
        if len(views) * len(see_through) > _MOST_PAIRS:
            boxes = geometry.enclosing_box(boxes)
        is_tinted = geometry.boxes_in_planes(planes, boxes).any(axis=1)
        is_tinted |= self._drawables.is_see_through(self._transforms.displaced_casters).any()
        views["tint_size"] = is_tinted * views["size"].clip(max=shadow_views.LARGEST_TINT_TILE)
        keys = np.append(views["key"], ~views["key"][is_tinted])
        sizes = np.append(views["size"], views["tint_size"][is_tinted])
        corners = self._atlas.place(keys, sizes, most_cells)
        views["corner"], views["tint_corner"][is_tinted] = np.split(corners, [len(views)])

    def _jobs(
        self, views: Records, planes: Floats, lights: Records, seen: Mask, may_patch: Mask
    ) -> list[ShadowJob]:
        """Return a job for each stale view of the `seen` lights, and mark those views as fresh."""
        due = np.flatnonzero(views["stale"] & seen[views["light"]])
        if not len(due):
            return []
        stale = views.take(due)
        owners = lights["slot"][stale["light"]]
        jobs = self._job_maker.jobs(stale, planes[due], owners, may_patch[due])
        views["near"][due], views["far"][due] = stale["near"], stale["far"]
        views["stale"][due] = False
        return jobs

    def _cascade_splits(self, viewer: Viewer) -> cascades.CascadeSplits:
        camera, quality = viewer.camera, viewer.quality
        scheme = cascades.choose_split_scheme(
            camera, quality.cascade_ratio, fine_foreground=quality.fine_foreground
        )
        first = self._transforms.clearance(
            viewer.key, camera.position, partial(cascades.first_split, camera, scheme)
        )
        return cascades.choose_cascade_splits(
            camera, scheme, first, viewer.farthest, quality.most_cascades
        )

    def _cascades(
        self, sun: np.void, cascade_splits: cascades.CascadeSplits, viewer: Viewer
    ) -> list[Cascade]:
        camera, quality = viewer.camera, viewer.quality
        if not math.isnan(sun["extent"]):
            return [Cascade(cascades.WHOLE_SCENE, sun["position"], sun["extent"] / 2)]
        assert self._transforms.caster_bounds is not None
        softness = math.tan(math.radians(min(sun["size"], WIDEST_SUN))) * quality.effects
        casters = self._transforms.caster_bounds
        if camera.is_orthographic:
            bounds = self._transforms.bounds
            assert bounds is not None
            if viewer.also_covered is not None:
                bounds = geometry.enclosing_box(np.column_stack([bounds, viewer.also_covered]))
            if len(self._transforms.displaced):  # one map cannot reach further, and stay sharp
                bounds = bounds + np.repeat([[-1], [1]], 3, axis=0) * camera.half_y
            seen: Iterable[Cascade] = [cascades.around_box_view(camera, bounds)]
        else:
            seen = cascades.cascades_around(cascade_splits, camera)
        # With no slack, there is no map of the whole scene, whose size would be a guess.
        slack = 0 if len(self._transforms.displaced_casters) else quality.cascade_slack
        strides = quality.cascade_strides
        return cascades.fit(seen, sun["basis"], casters, softness, slack, strides)

    def _layout_for(
        self,
        lights: Records,
        claims: Claims,
        sizes: Ints,
        suns: dict[int, list[Cascade]],
        quality: Quality,
    ) -> _Layout:
        """Return the last frame's layout, unless a light, a size or a snapped cascade differs."""
        origin, strides, snapped = self._drawables.origin, quality.cascade_strides, {}
        for claim, maps in suns.items():
            if size := sizes.item(claim):
                sun = claims.lights[claim]
                if math.isnan(sun["extent"]):
                    maps = cascades.snapped(maps, sun["basis"], origin, size, strides)
                snapped[claim] = maps
        inputs = (
            [array.tobytes() for array in (claims.ids, claims.counts, sizes)],
            [(it.name, it.half_width, *it.centre.tolist()) for it in chain(*snapped.values())],
        )
        last = self._layout if self._layout and self._layout.lights is lights else None
        if last and last.inputs == inputs:
            return last
        if last and last.inputs[0] == inputs[0]:  # only cascades have moved
            views, planes = copied(last.views), last.planes.copy()
            for sun, maps in snapped.items():
                run = slice(*views["light"].searchsorted([sun, sun + 1]))
                self._aim_cascades(views[run], claims, sun, maps)
                planes[run] = shadow_views.planes(views[run])
            return _Layout(lights, inputs, views, planes)
        views = self._lay_out(claims, sizes, snapped)
        return _Layout(lights, inputs, views, shadow_views.planes(views))

    def _lay_out(self, claims: Claims, sizes: Ints, suns: dict[int, list[Cascade]]) -> Records:
        """Return the views of each claim, aimed but not yet given a place in the atlas.

        Their "light" is an index into the claims.
        """
        lights, counts = claims.lights, claims.counts * (sizes > 0)
        owners = np.repeat(np.arange(len(lights)), counts)
        firsts = counts.cumsum() - counts
        parts = np.arange(len(owners)) - firsts[owners]
        owning = lights.take(owners)
        views = np.zeros(len(owners), shadow_views.VIEW)
        views["light"], views["entity"], views["size"] = owners, owning["entity"], sizes[owners]
        views["automatic_bias"] = np.isnan(owning["bias"][:, 0])
        shadow_views.aim_faces(views, owning, parts * (owning["kind"] != DIRECTIONAL))
        views["working_depth"] = useful_radius(owning, dimming=256)
        views["key"] = claims.ids[owners] * _VIEWS_PER_LIGHT + parts
        for sun, maps in suns.items():
            self._aim_cascades(views[firsts[sun] : firsts[sun] + counts[sun]], claims, sun, maps)
        return views

    def _aim_cascades(self, views: Records, claims: Claims, sun: int, maps: list[Cascade]) -> None:
        views["key"] = [claims.ids.item(sun) * _VIEWS_PER_LIGHT + cascade.name for cascade in maps]
        views["perspective"], views["basis"] = False, claims.lights["basis"][sun]
        views["half_width"] = half_widths = np.array([cascade.half_width for cascade in maps])
        views["working_depth"] = _SUN_DEPTH * half_widths
        whole = np.array([cascade.name == cascades.WHOLE_SCENE for cascade in maps])
        views["limit"] = np.where(whole, geometry.FAR_AWAY, half_widths)
        views["position"] = [cascade.centre for cascade in maps]


def _claims(
    lights: Records, wanted: Mask, suns: list[int], viewers: list[Viewer]
) -> tuple[Ints, Claims, Mask]:
    """Return the index of each claim's light, the claims, and which claims each camera uses.

    The lights come first, with the first camera's cascades. The other cameras' cascades follow.
    """
    sources, counts = np.arange(len(lights)), shadow_views.face_counts(lights) * wanted
    if len(viewers) == 1:
        seen = viewers[0].on_screen[None]
        return sources, Claims(lights, lights["entity"], counts, seen), seen
    fitted = [sun for sun in suns if math.isnan(lights["extent"][sun])]
    owners = np.full(len(lights), -1)  # the index of the one camera that uses a claim, if any
    owners[fitted] = 0
    owners = np.append(owners, np.arange(1, len(viewers)).repeat(len(fitted)))
    sources = np.append(sources, np.array(fitted * (len(viewers) - 1), np.intp))
    keys = np.array([*(viewer.key for viewer in viewers), 0], np.int64)
    ids = lights["entity"][sources] + (keys[owners] << _ENTITY_BITS)
    used = (owners < 0) | (owners == np.arange(len(viewers))[:, None])
    seen = used & np.array([viewer.on_screen for viewer in viewers])[:, sources]
    return sources, Claims(lights.take(sources), ids, counts[sources], seen), used


def _views_of(views: Records, sources: Ints, used: Mask) -> Records:
    """Return a copy of the views of the `used` claims, in the order of their lights."""
    own: Records = views[used[views["light"]]]
    own["light"] = sources[own["light"]]
    return own.take(np.argsort(own["light"], kind="stable"))
