"""From the lights that want shadows to the tiles that must be drawn this frame."""

import math

import numpy as np

from engine import geometry
from engine.arrays import Floats, Ints, Mask, Records, lookup
from engine.components.light import DIRECTIONAL
from engine.errors import Notices
from engine.frame import ShadowJob, Shadows
from engine.lighting import budget, cascades, shadow_cache, shadow_views
from engine.lighting.atlas import CELL, Atlas, cells_for
from engine.lighting.cascades import Cascade
from engine.lighting.lights import WIDEST_SUN, useful_radius
from engine.lighting.quality import Quality
from engine.viewpoint import Viewpoint
from engine.world.drawables import Drawables

_VIEWS_PER_LIGHT = 8  # room in a key for cube faces or cascades
_FAVOURED = 4  # suns and chosen resolutions shrink only after other tiles have by this much
_SUN_DEPTH = 256  # a cascade keeps exact depth over this many of its half-widths


class ShadowPlanner:
    """Remembers the atlas between frames, so that only what changed is drawn again."""

    def __init__(self, drawables: Drawables, largest_texture: int, notices: Notices) -> None:
        self._drawables = drawables
        self._largest_texture = largest_texture
        self._notices = notices
        self._atlas = Atlas()
        self._views: Records = np.zeros(0, shadow_views.VIEW)

    def plan(
        self,
        lights: Records,
        on_screen: Mask,
        eye: Viewpoint,
        farthest: float,
        quality: Quality,
        *,
        cache: bool,
    ) -> Shadows:
        wanted = lights["shadowed"] & (lights["reach"] > 0)
        wanted &= self._drawables.caster_bounds is not None
        is_sun = lights["kind"] == DIRECTIONAL
        counts = shadow_views.face_counts(lights) * wanted
        suns: dict[int, list[Cascade]] = {}
        steps = (1.0, quality.cascade_ratio)
        if (wanted & is_sun).any():
            ladder = self._ladder(eye, farthest, quality)
            steps = (ladder.first_end, ladder.ratio)
            for sun in np.flatnonzero(wanted & is_sun).tolist():
                suns[sun] = self._cascades(lights[sun], ladder, eye, quality)
                counts[sun] = len(suns[sun])

        side = min(quality.atlas, 1 << self._largest_texture.bit_length() - 1)
        most_cells = (side // CELL) ** 2
        sizes = self._sizes(lights, counts, on_screen, eye, quality, most_cells)
        views = self._lay_out(lights, counts * (sizes > 0), sizes, suns)
        atlas_before = self._atlas.size
        views["corner"] = self._atlas.place(views["key"], views["size"], most_cells)

        planes = shadow_views.planes(views)
        remembered = self._views if cache and self._atlas.size == atlas_before else self._views[:0]
        shadow_cache.carry_over(views, remembered, planes, self._drawables.disturbed)
        due = np.flatnonzero(views["stale"] & on_screen[views["light"]]).tolist()
        owners = lights["slot"][views["light"]]
        jobs = [self._job(views[index], planes[index], owners[index]) for index in due]
        self._views = views
        return Shadows(self._atlas.size, views, jobs, steps)

    def _ladder(self, eye: Viewpoint, farthest: float, quality: Quality) -> cascades.Ladder:
        boxes = self._drawables.boxes.compress(self._drawables.drawn, axis=1)
        nearest = geometry.clearance(eye.position, boxes)
        return cascades.choose_ladder(
            eye, nearest, farthest, quality.cascade_ratio, quality.most_cascades
        )

    def _cascades(
        self, sun: np.void, ladder: cascades.Ladder, eye: Viewpoint, quality: Quality
    ) -> list[Cascade]:
        if not math.isnan(sun["extent"]):
            return [Cascade(cascades.WHOLE_SCENE, sun["position"], sun["extent"] / 2)]
        assert self._drawables.caster_bounds is not None
        softness = math.tan(math.radians(min(sun["size"], WIDEST_SUN))) * quality.effects
        casters = self._drawables.caster_bounds
        return cascades.fit(ladder, eye, sun["basis"], casters, softness, quality.cascade_slack)

    def _sizes(
        self,
        lights: Records,
        counts: Ints,
        on_screen: Mask,
        eye: Viewpoint,
        quality: Quality,
        most_cells: int,
    ) -> Ints:
        """Each light's tile size; 0 for no shadow."""
        held = np.zeros(len(lights), np.int64)
        known, found = lookup(self._views["entity"], lights["entity"])
        held[found] = self._views["size"][known]
        sizes = np.zeros_like(held)
        asking = (counts > 0) & on_screen
        if asking.any():
            requests = _requests(lights[asking], counts[asking], held[asking], eye, quality)
            sizes[asking] = budget.share_out(requests, most_cells)
            self._report(lights[asking], sizes[asking], quality)
        # A light that has left the screen keeps its maps while there is room, in case it returns.
        absent = np.flatnonzero((counts > 0) & ~on_screen & (held <= quality.largest_override))
        room = min(self._atlas.capacity, most_cells) - (cells_for(sizes) * counts).sum()
        kept = absent[(cells_for(held[absent]) * counts[absent]).cumsum() <= room]
        sizes[kept] = held[kept]
        return sizes

    def _report(self, lights: Records, sizes: Ints, quality: Quality) -> None:
        if not sizes.all():
            self._notices.warn(
                "shadow atlas full",
                f"{len(sizes)} shadowed lights are in view, but the shadow atlas holds only "
                f"{np.count_nonzero(sizes)} of them: the least important shine with no shadow. "
                "Give lights a range, or take ShadowCaster off the minor ones.",
            )
        short = (sizes > 0) & (sizes < lights["resolution"])
        if short.any():
            asked, got = lights["resolution"][short][0], sizes[short][0]
            capped = got == quality.largest_override
            reason = "the quality setting allows no more" if capped else "the shadow atlas is full"
            self._notices.warn(
                "shadow resolution", f"a ShadowCaster asks for {asked} texels, gets {got}: {reason}"
            )

    def _lay_out(
        self, lights: Records, counts: Ints, sizes: Ints, suns: dict[int, list[Cascade]]
    ) -> Records:
        owners = np.repeat(np.arange(len(lights)), counts)
        firsts = counts.cumsum() - counts
        parts = np.arange(len(owners)) - firsts[owners]
        owning = lights.take(owners)
        views = np.zeros(len(owners), shadow_views.VIEW)
        views["light"], views["entity"], views["size"] = owners, owning["entity"], sizes[owners]
        views["automatic_bias"] = np.isnan(owning["bias"][:, 0])
        shadow_views.aim_faces(views, owning, parts)
        views["working_depth"] = useful_radius(owning, dimming=256)
        for sun, maps in suns.items():
            if counts[sun]:
                run = slice(firsts[sun], firsts[sun] + counts[sun])
                parts[run] = [cascade.name for cascade in maps]
                self._aim_cascades(views[run], lights[sun], maps)
        views["key"] = views["entity"] * _VIEWS_PER_LIGHT + parts
        return views

    def _aim_cascades(self, views: Records, sun: np.void, maps: list[Cascade]) -> None:
        views["perspective"], views["basis"] = False, sun["basis"]
        views["half_width"] = half_widths = np.array([cascade.half_width for cascade in maps])
        views["working_depth"] = _SUN_DEPTH * half_widths
        whole = np.array([cascade.name == cascades.WHOLE_SCENE for cascade in maps])
        views["limit"] = np.where(whole, geometry.FAR_AWAY, half_widths)
        centres = np.array([cascade.centre for cascade in maps])
        if math.isnan(sun["extent"]):
            origin = self._drawables.origin
            centres = cascades.snapped(centres + origin, views["basis"], half_widths, views["size"])
            centres -= origin
        views["position"] = centres

    def _job(self, view: np.void, planes: Floats, own_slot: int) -> ShadowJob:
        drawables = self._drawables
        inside = geometry.touching(planes, drawables.boxes) & drawables.casts
        inside[own_slot] = False  # a lamp's own mesh does not put it out
        slots = np.flatnonzero(inside)
        boxes = drawables.boxes.take(slots, axis=1)
        view["near"], view["far"] = shadow_views.depth_range(view, boxes)
        is_lamp = view["perspective"] and len(slots)
        view["stale"] = False
        (x, y), size = view["corner"].tolist(), int(view["size"])
        return ShadowJob(
            (x, y, size, size),
            shadow_views.clip_from_world(view),
            bool(view["automatic_bias"]),
            drawables.depth_list(slots),
            from_outside=not is_lamp or geometry.clearance(view["position"], boxes) > 0,
        )


def _requests(
    lights: Records, counts: Ints, held: Ints, eye: Viewpoint, quality: Quality
) -> budget.Requests:
    """A local light matters by how much of the screen its pool of light could fill."""
    is_sun, chosen = lights["kind"] == DIRECTIONAL, lights["resolution"]
    radius = useful_radius(lights, dimming=16)
    distance = np.linalg.norm(lights["position"] - eye.position, axis=1)
    coverage = radius / np.maximum(distance * eye.tan_y, 1e-9)
    local = np.where(counts == 1, quality.spot, quality.cube_face)
    largest = np.where(is_sun, quality.cascade, local)
    largest = np.where(chosen > 0, chosen.clip(max=quality.largest_override), largest)
    # A narrow cone covers less of the screen than its reach does.
    share = np.where(counts == 1, np.tan(np.radians(lights["outer_angle"].clip(1, 45))), 1)
    ideal = largest * np.where(is_sun | (chosen > 0), _FAVOURED, np.minimum(coverage, 2) * share)
    priority = np.where(is_sun, np.inf, coverage * lights["radiance"].max(axis=1))
    return budget.Requests(ideal, largest, counts, priority, held)
