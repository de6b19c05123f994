"""From lights and their shadow views to the records that shaders read."""

import dataclasses

import numpy as np

from engine import layout
from engine.arrays import Mask, Records
from engine.components.light import DIRECTIONAL, FILTERS, SPOT
from engine.frame import Lighting, Shadows
from engine.lighting import clusters, shadow_views
from engine.lighting.lights import WIDEST_SUN
from engine.resources.picture import Picture
from engine.viewpoint import Viewpoint

FEW_LIGHTS = 8  # up to here, visiting every light is quicker than looking up which are near
FEW_TILES = 6 * FEW_LIGHTS
_WIDEST_COOKIE = 85  # degrees: a flat picture cannot fill a half-space


def pack(
    lights: Records,
    on_screen: Mask,
    shadows: Shadows,
    eye: Viewpoint,
    farthest: float,
    *,
    soft: bool,
    scatter: bool,
) -> Lighting:
    is_sun = lights["kind"] == DIRECTIONAL
    # Sorted by depth, the lights of one cluster share few words of its mask.
    depths = np.where(is_sun, -np.inf, (lights["position"] - eye.position) @ eye.forward)
    shown = np.flatnonzero(on_screen)
    shown = shown[np.argsort(depths[shown], kind="stable")]
    sun_count = int(is_sun[shown].sum())

    # From every light, seen or not, so that turning round neither uploads nor compiles anything.
    cookie_serials = np.unique(lights["cookie"][(lights["cookie"] > 0) & (lights["kind"] == SPOT)])
    cookies = tuple(Picture.numbered(serial) for serial in cookie_serials.tolist())
    features = _features(lights, soft=soft, scatter=scatter) | ({"COOKIES"} if cookies else set())

    seen = lights.take(shown)
    records = _records(seen)
    has_cookie = (seen["cookie"] > 0) & (seen["kind"] == SPOT)
    records["cookie_layer"] = np.where(has_cookie, cookie_serials.searchsorted(seen["cookie"]), -1)
    counts = np.bincount(shadows.views["light"], minlength=len(lights))
    records["tile_count"] = counts[shown]
    records["first_tile"] = np.where(counts > 0, counts.cumsum() - counts, -1)[shown]
    tiles = shadow_views.tile_records(shadows.views)
    switched_on = int(lights["enabled"].sum())
    lighting = Lighting(seen, switched_on, records, sun_count, tiles, cookies, frozenset(features))
    if "MANY_LIGHTS" not in features:
        return lighting
    sliced = clusters.depth_range(seen[sun_count:], eye, farthest)
    masks = clusters.bin_lights(seen[sun_count:], eye, sliced)
    return dataclasses.replace(lighting, cluster_masks=masks, cluster_depths=sliced)


def _features(lights: Records, *, soft: bool, scatter: bool) -> set[str]:
    is_sun, shadowed = lights["kind"] == DIRECTIONAL, lights["shadowed"]
    chosen_filter = lights["filter"] != FILTERS.index(None)
    needs = {
        "SUNS": is_sun,
        "LAMPS": ~is_sun,
        "SPOTS": lights["kind"] == SPOT,
        "AMBIENT_SHARES": lights["ambient"] > 0,
        "SUN_SHADOWS": shadowed & is_sun,
        "LAMP_SHADOWS": shadowed & ~is_sun,
        "CUBE_SHADOWS": shadowed & ~is_sun & (shadow_views.face_counts(lights) > 1),
        "SHADOW_OVERRIDES": shadowed & (chosen_filter | ~np.isnan(lights["bias"][:, 0])),
        "SOFT_SHADOWS": shadowed & (lights["size"] > 0) & soft,
        "SCATTERING": (lights["scatter"] > 0) & scatter,
        "MANY_LIGHTS": np.array(len(lights) > FEW_LIGHTS),
    }
    return {name for name, needed in needs.items() if needed.any()}


def _records(lights: Records) -> Records:
    records = np.zeros(len(lights), layout.LIGHT)
    is_sun, is_spot = lights["kind"] == DIRECTIONAL, lights["kind"] == SPOT
    for name in ("position", "reach", "attenuation"):
        records[name] = lights[name]
    for name in ("ambient", "diffuse", "specular"):
        records[name] = lights["radiance"] * lights[name]
    records["scattered"] = lights["radiance"] * lights["scatter"][:, None]
    records["right"], records["back"] = lights["basis"][:, :, 0], lights["basis"][:, :, 2]
    records["inverse_range"] = np.nan_to_num(1 / lights["range"].clip(min=1e-9))

    inner, outer = np.cos(np.radians([lights["inner_angle"], lights["outer_angle"]]))
    # Cosines that no direction has: every direction is inside a point light, none in a shut cone.
    records["cos_outer"] = np.select([~is_spot, lights["outer_angle"] == 0], [-2, 2], outer)
    records["cone_sharpness"] = np.where(is_spot, 1 / np.maximum(inner - outer, 1e-9), 1)
    cookie_angle = np.radians(lights["outer_angle"].clip(0.01, _WIDEST_COOKIE))
    records["cookie_scale"] = 0.5 / np.tan(cookie_angle)

    records["bias"] = np.nan_to_num(lights["bias"], nan=-1)
    records["hard"] = lights["filter"] == FILTERS.index("none")
    sun_size = np.tan(np.radians(lights["size"].clip(max=WIDEST_SUN)))
    automatic_filter = lights["filter"] == FILTERS.index(None)
    records["size"] = np.where(is_sun, sun_size, lights["size"]) * automatic_filter
    return records
