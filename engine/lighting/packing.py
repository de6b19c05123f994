"""Packs lights and their shadow views into the records that shaders read."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.components.light import DIRECTIONAL, FILTERS, SPOT
from engine.core import shader_layout
from engine.lighting import clusters, light_variant, shadow_views
from engine.lighting.light_variant import LightVariant
from engine.lighting.lights import WIDEST_SUN, LitVolumes
from engine.maths.arrays import Ints, Mask, Records, copied
from engine.maths.camera_view import CameraView
from engine.resources.texture_map import Picture, binding_numbered

_WIDEST_COOKIE = 85  # degrees: a flat image cannot fill a half-space
_NO_LOCAL_LIGHTS = np.zeros((clusters.COLUMNS + clusters.ROWS + clusters.SLICES, 2, 4), np.uint32)


@dataclass
class Lighting:
    """Holds one frame's lights, packed for the shaders."""

    lights: Records  # those that can be seen, as in lighting/lights.py
    switched_on: int  # in the whole scene
    records: Records  # of shader_layout.LIGHT
    first_local_light: int  # the records from here on are in the clusters
    tiles: Records  # of shader_layout.TILE
    cookies: tuple[Picture, ...]
    variant: LightVariant
    cluster_masks: Ints
    cluster_depths: tuple[float, float]  # the range that is sliced


@dataclass(frozen=True)
class LightSet:
    """Holds every light of the scene, and what follows from them wherever the camera is."""

    lights: Records  # as in lights.py
    records: Records  # for the shaders, with no shadow tiles yet
    cookies: tuple[Picture, ...]
    variant: LightVariant
    unrolled: Ints  # the indices of the lights that the variant unrolls

    def on_screen(self, camera: CameraView) -> Mask:
        """Return which lights may reach into a view. The array must not be edited."""
        suns, shining, volumes = self._for_culling
        return suns | shining & volumes.within(camera.planes) if volumes else suns

    @cached_property
    def _for_culling(self) -> tuple[Mask, Mask, LitVolumes | None]:
        is_sun, shining = self.lights["kind"] == DIRECTIONAL, self.lights["reach"] > 0
        has_local = np.count_nonzero(is_sun) < len(is_sun)
        return is_sun & shining, shining, LitVolumes(self.lights) if has_local else None


def light_set(lights: Records, *, soft: bool, unroll: bool) -> LightSet:
    """Return the `LightSet` of these lights. `soft` allows soft shadows."""
    has_cookie = (lights["cookie"] > 0) & (lights["kind"] == SPOT)
    serials = np.unique(lights["cookie"][has_cookie])
    cookies = tuple(binding_numbered(serial).picture for serial in serials.tolist())
    records = shader_records(lights)
    records["cookie_layer"] = np.where(has_cookie, serials.searchsorted(lights["cookie"]), -1)
    variant, unrolled = light_variant.choose_variant(lights, soft=soft, unroll=unroll)
    return LightSet(lights, records, cookies, variant, unrolled)


def placed(records: Records, lights: Records) -> Records:
    """Return a copy of the shader records, with the positions and axes of `lights`."""
    records = copied(records)
    records["position"] = lights["position"]
    records["right"], records["back"] = lights["basis"][:, :, 0], lights["basis"][:, :, 2]
    return records


class _Chosen(NamedTuple):
    """Holds the lights of one view, in the order of their records."""

    lights: Records
    switched_on: int
    records: Records
    local_lights: Records  # those at the end, which are in the clusters
    volumes: LitVolumes | None  # theirs


class LightPacker:
    """Packs one view's lights, and reuses each part of the result while it cannot differ."""

    def __init__(self) -> None:
        self._every: LightSet | None = None
        self._views: Records | None = None
        self._on_screen = self._owners = b""
        self._chosen: _Chosen | None = None
        self._seen_from: tuple[CameraView, float] | None = None
        self._last: Lighting | None = None

    def pack(
        self, every: LightSet, on_screen: Mask, views: Records, camera: CameraView, farthest: float
    ) -> Lighting:
        """Return a frame's `Lighting`.

        Its records are the unrolled lights, seen or not, then the suns and the local lights that
        are `on_screen`.
        """
        last, chosen, has_same_views = self._last, self._chosen, views is self._views
        owners = self._owners if has_same_views else views["light"].tobytes()
        is_same = every is self._every and (on_screen.tobytes(), owners) == (
            self._on_screen,
            self._owners,
        )
        is_still = (camera, farthest) == self._seen_from
        if not (chosen and is_same and (is_still or len(chosen.local_lights) <= clusters.WORD)):
            chosen = _choose(every, on_screen, views, camera)
        elif last and has_same_views and (is_still or not chosen.volumes):
            return last
        masks: Ints = _NO_LOCAL_LIGHTS
        sliced = 1.0, 2.0
        if chosen.volumes:
            sliced = clusters.depth_range(chosen.local_lights, camera, farthest)
            masks = clusters.bin_lights(chosen.volumes, camera, sliced)
        self._last = Lighting(
            lights=chosen.lights,
            switched_on=chosen.switched_on,
            records=chosen.records,
            first_local_light=len(chosen.records) - len(chosen.local_lights),
            tiles=last.tiles if last and has_same_views else shadow_views.tile_records(views),
            cookies=every.cookies,
            variant=every.variant,
            cluster_masks=masks,
            cluster_depths=sliced,
        )
        self._every, self._views, self._chosen = every, views, chosen
        self._on_screen, self._owners = on_screen.tobytes(), owners
        self._seen_from = camera, farthest
        return self._last


def _choose(every: LightSet, on_screen: Mask, views: Records, camera: CameraView) -> _Chosen:
    lights, looped = every.lights, on_screen.copy()
    looped[every.unrolled] = False
    is_sun = lights["kind"] == DIRECTIONAL
    suns, local = (looped & is_sun).nonzero()[0], (looped > is_sun).nonzero()[0]
    if len(local) > clusters.WORD:  # sorted by depth, those of one cluster share few of its words
        local = local[np.argsort(lights["position"][local] @ camera.forward, kind="stable")]

    # A light that is not on screen adds nothing there, so an unrolled one only loses its tiles.
    order = np.concatenate([every.unrolled, suns, local])
    records = every.records.take(order)
    counts = np.bincount(views["light"], minlength=len(lights))
    records["tile_count"] = (counts * on_screen)[order]
    records["first_tile"] = np.where(counts * on_screen, counts.cumsum() - counts, -1)[order]
    seen = lights.take(order[on_screen[order]])
    local_lights = seen[len(seen) - len(local) :]
    volumes = LitVolumes(local_lights) if len(local) else None
    return _Chosen(seen, int(np.count_nonzero(lights["enabled"])), records, local_lights, volumes)


def shader_records(lights: Records) -> Records:
    """Return the `shader_layout.LIGHT` records, without transforms, shadow tiles or cookies."""
    records = np.zeros(len(lights), shader_layout.LIGHT)
    is_sun, is_spot = lights["kind"] == DIRECTIONAL, lights["kind"] == SPOT
    records["reach"], records["attenuation"] = lights["reach"], lights["attenuation"]
    for name in ("ambient", "diffuse", "specular"):
        records[name] = lights["radiance"] * lights[name]
    records["scattered"] = lights["radiance"] * lights["scatter"][:, None]
    records["inverse_range"] = np.nan_to_num(1 / lights["range"].clip(min=1e-9))

    inner, outer = np.cos(np.radians([lights["inner_angle"], lights["outer_angle"]]))
    # Cosines that no direction has: every direction is inside a point light, none in a shut cone.
    records["cos_outer"] = np.select([~is_spot, lights["outer_angle"] == 0], [-2, 2], outer)
    records["cone_sharpness"] = np.where(is_spot, 1 / np.maximum(inner - outer, 1e-9), 1)
    records["cone_exponent"] = lights["cone_exponent"]
    cookie_angle = np.radians(lights["outer_angle"].clip(0.01, _WIDEST_COOKIE))
    records["cookie_scale"] = 0.5 / np.tan(cookie_angle)

    records["bias"] = np.nan_to_num(lights["bias"], nan=-1)
    records["filter"] = lights["filter"]
    sun_size = np.tan(np.radians(lights["size"].clip(max=WIDEST_SUN)))
    automatic_filter = lights["filter"] == FILTERS.index(None)
    records["size"] = np.where(is_sun, sun_size, lights["size"]) * automatic_filter
    return records
