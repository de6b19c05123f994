"""Packs lights and their shadow views into the records that shaders read."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.components.light import DIRECTIONAL, FILTERS, SPOT
from engine.core import shader_layout
from engine.lighting import clusters, light_variant, shadow_views
from engine.lighting.clusters import Clusters
from engine.lighting.light_variant import LightVariant
from engine.lighting.lights import WIDEST_SUN, LitVolumes
from engine.maths.arrays import Ints, Mask, Records, copied
from engine.maths.camera_view import CameraView
from engine.resources.texture_map import Picture, binding_numbered

_WIDEST_COOKIE = 85  # degrees: a flat image cannot fill a half-space
_NO_LOCAL_LIGHTS = np.zeros((clusters.COLUMNS + clusters.ROWS + clusters.SLICES, 2, 4), np.uint32)
_MOST_DEEPENING = 1.25  # of the scene, before the clusters' slices are spread over it again


@dataclass(slots=True)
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

    def __init__(self, *, tight: bool) -> None:
        """With `tight`, clusters get no margin."""
        self._is_tight = tight
        self._every: LightSet | None = None
        self._views: Records | None = None
        self._inputs = b"", b""  # which lights are on screen, and the light of each view
        self._chosen: _Chosen | None = None
        self._clusters: Clusters | None = None
        self._camera: CameraView | None = None  # the last frame's
        self._farthest = 0.0  # when the lights were binned
        self._last: Lighting | None = None

    def pack(
        self, every: LightSet, on_screen: Mask, views: Records, camera: CameraView, farthest: float
    ) -> Lighting:
        """Return a frame's `Lighting`.

        Its records are the unrolled lights, seen or not, then the suns and the local lights that
        are `on_screen`.
        """
        last, chosen, binned = self._last, self._chosen, self._clusters
        has_same_views, before, self._camera = views is self._views, self._camera, camera
        owners = self._inputs[1] if has_same_views else views["light"].tobytes()
        inputs = on_screen.tobytes(), owners
        is_same = every is self._every and inputs == self._inputs
        is_binned = is_same and (
            not binned
            or (farthest <= _MOST_DEEPENING * self._farthest and binned.leeway.allows(camera))
        )
        if last and is_binned and has_same_views:
            return last
        if not (chosen and is_same and (is_binned or len(chosen.local_lights) <= clusters.WORD)):
            chosen = _choose(every, on_screen, views, camera)
        if not is_binned:
            binned, self._farthest = None, farthest
            if chosen.volumes:
                seen = camera, farthest, before if is_same and not self._is_tight else None
                binned = clusters.clusters_of(chosen.local_lights, chosen.volumes, *seen)
        self._last = Lighting(
            lights=chosen.lights,
            switched_on=chosen.switched_on,
            records=chosen.records,
            first_local_light=len(chosen.records) - len(chosen.local_lights),
            tiles=last.tiles if last and has_same_views else shadow_views.tile_records(views),
            cookies=every.cookies,
            variant=every.variant,
            cluster_masks=binned.masks if binned else _NO_LOCAL_LIGHTS,
            cluster_depths=binned.depths if binned else (1, 2),
        )
        self._every, self._views, self._inputs = every, views, inputs
        self._chosen, self._clusters = chosen, binned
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
