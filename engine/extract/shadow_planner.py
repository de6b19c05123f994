"""Lays out the shadow atlas, and works out which of its tiles must be drawn in this frame."""

import math
from functools import partial

import numpy as np

from engine.components.light import DIRECTIONAL
from engine.core.errors import WarnOnce
from engine.extract.drawables import Drawables
from engine.extract.frame import ShadowJob, Shadows
from engine.lighting import cascades, shadow_cache, shadow_views
from engine.lighting.atlas import CELL, Atlas
from engine.lighting.cascades import Cascade
from engine.lighting.lights import WIDEST_SUN, useful_radius
from engine.lighting.quality import Quality
from engine.lighting.tile_sizes import Room, TileSizer
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.maths.camera_view import CameraView

_VIEWS_PER_LIGHT = 16  # room in a key for cube faces or cascades
_MANY_CASTERS = 1000  # past this, the box round them all is as good a guide to their depths
_SUN_DEPTH = 256  # a cascade keeps exact depth over this many of its half-widths


class ShadowPlanner:
    """Remembers the atlas between frames, so that only what changed is drawn again."""

    def __init__(self, drawables: Drawables, largest_texture: int, warn_once: WarnOnce) -> None:
        self._drawables, self._transforms = drawables, drawables.transforms
        self._largest_texture = largest_texture
        self._sizer = TileSizer(warn_once)
        self._atlas = Atlas()
        self._views: Records = np.zeros(0, shadow_views.VIEW)

    def plan(
        self,
        lights: Records,
        on_screen: Mask,
        camera: CameraView,
        farthest: float,
        quality: Quality,
        *,
        cache: bool,
    ) -> Shadows:
        """Return this frame's shadow maps, after `Drawables.update`.

        Only the maps of `on_screen` lights are drawn. With `cache`, a map is kept until its light
        or a caster in its view changes. Cascades reach as far as `farthest` metres from `camera`.
        """
        wanted = lights["shadowed"] & (lights["reach"] > 0)
        wanted &= self._transforms.caster_bounds is not None
        is_sun = lights["kind"] == DIRECTIONAL
        counts = shadow_views.face_counts(lights) * wanted
        suns: dict[int, list[Cascade]] = {}
        splits_for_shaders = Shadows.cascade_splits
        if (wanted & is_sun).any():
            cascade_splits = self._cascade_splits(camera, farthest, quality)
            splits_for_shaders = cascade_splits.for_shaders
            for sun in np.flatnonzero(wanted & is_sun).tolist():
                suns[sun] = self._cascades(lights[sun], cascade_splits, camera, quality)
                counts[sun] = len(suns[sun])

        side = min(quality.atlas, 1 << self._largest_texture.bit_length() - 1)
        most_cells = (side // CELL) ** 2
        room = Room(most_cells, self._atlas.capacity)
        sizes = self._sizer.choose(lights, counts, on_screen, camera, quality, room)
        views = self._lay_out(lights, counts * (sizes > 0), sizes, suns, quality)
        atlas_before = self._atlas.size
        views["corner"] = self._atlas.place(views["key"], views["size"], most_cells)

        planes = shadow_views.planes(views)
        remembered = self._views if cache and self._atlas.size == atlas_before else self._views[:0]
        shadow_cache.carry_over(views, remembered, planes, self._transforms.changed_caster_boxes)
        due = np.flatnonzero(views["stale"] & on_screen[views["light"]]).tolist()
        owners = lights["slot"][views["light"]]
        any_local = views["perspective"][due].any()
        boxes = shadow_views.local_light_boxes(views) if any_local else np.zeros((len(views), 6))
        jobs = [self._job(views[i], planes[i], boxes[i], owners[i]) for i in due]
        self._views = views
        return Shadows(self._atlas.size, views, jobs, splits_for_shaders)

    def _cascade_splits(
        self, camera: CameraView, farthest: float, quality: Quality
    ) -> cascades.CascadeSplits:
        is_fine = quality.fine_foreground
        scheme = cascades.choose_split_scheme(
            camera, quality.cascade_ratio, fine_foreground=is_fine
        )
        first = self._transforms.clearance(
            camera.position, partial(cascades.first_split, camera, scheme)
        )
        return cascades.choose_cascade_splits(
            camera, scheme, first, farthest, quality.most_cascades
        )

    def _cascades(
        self,
        sun: np.void,
        cascade_splits: cascades.CascadeSplits,
        camera: CameraView,
        quality: Quality,
    ) -> list[Cascade]:
        if not math.isnan(sun["extent"]):
            return [Cascade(cascades.WHOLE_SCENE, sun["position"], sun["extent"] / 2)]
        assert self._transforms.caster_bounds is not None
        softness = math.tan(math.radians(min(sun["size"], WIDEST_SUN))) * quality.effects
        casters = self._transforms.caster_bounds
        if camera.is_orthographic:
            assert self._transforms.bounds is not None
            seen = [cascades.around_box_view(camera, self._transforms.bounds)]
        else:
            seen = cascades.cascades_around(cascade_splits, camera)
        slack, strides = quality.cascade_slack, quality.cascade_strides
        return cascades.fit(seen, sun["basis"], casters, softness, slack, strides)

    def _lay_out(
        self,
        lights: Records,
        counts: Ints,
        sizes: Ints,
        suns: dict[int, list[Cascade]],
        quality: Quality,
    ) -> Records:
        """Return `counts` views for each light, aimed but not yet given a place in the atlas."""
        owners = np.repeat(np.arange(len(lights)), counts)
        firsts = counts.cumsum() - counts
        parts = np.arange(len(owners)) - firsts[owners]
        owning = lights.take(owners)
        views = np.zeros(len(owners), shadow_views.VIEW)
        views["light"], views["entity"], views["size"] = owners, owning["entity"], sizes[owners]
        views["automatic_bias"] = np.isnan(owning["bias"][:, 0])
        shadow_views.aim_faces(views, owning, parts * (owning["kind"] != DIRECTIONAL))
        views["working_depth"] = useful_radius(owning, dimming=256)
        for sun, maps in suns.items():
            if counts[sun]:
                run = slice(firsts[sun], firsts[sun] + counts[sun])
                parts[run] = [cascade.name for cascade in maps]
                self._aim_cascades(views[run], lights[sun], maps, quality.cascade_strides)
        views["key"] = views["entity"] * _VIEWS_PER_LIGHT + parts
        return views

    def _aim_cascades(
        self, views: Records, sun: np.void, maps: list[Cascade], strides: int
    ) -> None:
        views["perspective"], views["basis"] = False, sun["basis"]
        views["half_width"] = half_widths = np.array([cascade.half_width for cascade in maps])
        views["working_depth"] = _SUN_DEPTH * half_widths
        whole = np.array([cascade.name == cascades.WHOLE_SCENE for cascade in maps])
        views["limit"] = np.where(whole, geometry.FAR_AWAY, half_widths)
        centres = np.array([cascade.centre for cascade in maps])
        if math.isnan(sun["extent"]):
            origin, bases = self._drawables.origin, views["basis"]
            centres = cascades.snapped(centres + origin, bases, half_widths, views["size"], strides)
            centres -= origin
        views["position"] = centres

    def _job(self, view: np.void, planes: Floats, box: Floats, light_slot: int) -> ShadowJob:
        """Cull the casters for one view, and fit the view's depth range to them."""
        transforms, bounds = self._transforms, self._transforms.caster_bounds
        assert bounds is not None
        slots: Ints
        if view["perspective"]:
            slots = np.flatnonzero(
                geometry.boxes_overlapping(box, transforms.boxes) & transforms.casts
            )
            slots = slots[geometry.boxes_in_planes(planes, transforms.boxes.take(slots, axis=1))]
            holds_all = False
        else:
            planes = geometry.planes_cutting(planes, bounds)
            slots = np.flatnonzero(
                geometry.boxes_in_planes(planes, transforms.boxes) & transforms.casts
            )
            holds_all = not len(planes) and len(slots) > _MANY_CASTERS
        slots = self._drawables.without_shadow_exclusions(slots, light_slot)
        boxes = bounds if holds_all else transforms.boxes.take(slots, axis=1)
        view["near"], view["far"] = shadow_views.depth_range(view, boxes)
        view["stale"] = False
        (x, y), size = view["corner"].tolist(), int(view["size"])
        return ShadowJob(
            (x, y, size, size),
            shadow_views.clip_from_world(view),
            bool(view["automatic_bias"]),
            self._drawables.depth_list(slots),
            from_outside=not view["perspective"]
            or geometry.min_distance(view["position"], boxes) > 0,
        )
