"""Packs lights and their shadow views into the records that shaders read."""

from dataclasses import dataclass

import numpy as np

from engine.components.light import DIRECTIONAL, FILTERS, SPOT
from engine.core import shader_layout
from engine.lighting import clusters, light_variant, shadow_views
from engine.lighting.light_variant import LightVariant
from engine.lighting.lights import WIDEST_SUN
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


def pack(
    every: LightSet, on_screen: Mask, views: Records, camera: CameraView, farthest: float
) -> Lighting:
    """Return a frame's `Lighting`.

    Its records are the unrolled lights, seen or not, then the suns and the local lights that are
    `on_screen`.
    """
    lights, looped = every.lights, on_screen.copy()
    looped[every.unrolled] = False
    is_sun = lights["kind"] == DIRECTIONAL
    suns, local_lights = np.flatnonzero(looped & is_sun), np.flatnonzero(looped & ~is_sun)
    masks: Ints = _NO_LOCAL_LIGHTS
    sliced = (1.0, 2.0)
    if len(local_lights):
        # Sorted by depth, the lights of one cluster share few words of its mask.
        local_lights = local_lights[
            np.argsort(lights["position"][local_lights] @ camera.forward, kind="stable")
        ]
        binned = lights.take(local_lights)
        sliced = clusters.depth_range(binned, camera, farthest)
        masks = clusters.bin_lights(binned, camera, sliced)

    # A light that is not on screen adds nothing there, so an unrolled one only loses its tiles.
    order = np.concatenate([every.unrolled, suns, local_lights])
    records = every.records.take(order)
    counts = np.bincount(views["light"], minlength=len(lights))
    records["tile_count"] = (counts * on_screen)[order]
    records["first_tile"] = np.where(counts * on_screen, counts.cumsum() - counts, -1)[order]
    return Lighting(
        lights=lights.take(order[on_screen[order]]),
        switched_on=int(np.count_nonzero(lights["enabled"])),
        records=records,
        first_local_light=len(order) - len(local_lights),
        tiles=shadow_views.tile_records(views),
        cookies=every.cookies,
        variant=every.variant,
        cluster_masks=masks,
        cluster_depths=sliced,
    )


class LightPacker:
    """Packs one view's lights, and reuses the result while it cannot differ."""

    def __init__(self) -> None:
        self._last: tuple[LightSet, bytes, Records, Lighting] | None = None

    def pack(
        self, every: LightSet, on_screen: Mask, views: Records, camera: CameraView, farthest: float
    ) -> Lighting:
        """Return what the function `pack` does."""
        if self._last:
            last_set, last_on_screen, last_views, lighting = self._last
            if every is last_set and views is last_views and on_screen.tobytes() == last_on_screen:
                return lighting
        lighting = pack(every, on_screen, views, camera, farthest)
        has_clusters = lighting.first_local_light < len(lighting.records)  # they follow the camera
        self._last = None if has_clusters else (every, on_screen.tobytes(), views, lighting)
        return lighting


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
