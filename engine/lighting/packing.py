"""From lights and their shadow views to the records that shaders read."""

import numpy as np

from engine import layout
from engine.arrays import Ints, Mask, Records
from engine.components.light import DIRECTIONAL, FILTERS, SPOT
from engine.frame import Lighting, Shadows
from engine.lighting import clusters, shadow_views
from engine.lighting.lights import WIDEST_SUN
from engine.lighting.traits import LightCode
from engine.resources.picture import Picture
from engine.viewpoint import Viewpoint

_WIDEST_COOKIE = 85  # degrees: a flat picture cannot fill a half-space
_NO_LAMPS = np.zeros((clusters.COLUMNS + clusters.ROWS + clusters.SLICES, 2), np.uint32)


def pack(
    lights: Records,
    on_screen: Mask,
    shadows: Shadows,
    eye: Viewpoint,
    farthest: float,
    code: LightCode,
    pinned: Ints,
) -> Lighting:
    """The pinned lights, seen or not; then the suns and the lamps that can be seen."""
    is_sun, looped = lights["kind"] == DIRECTIONAL, on_screen.copy()
    looped[pinned] = False
    suns, lamps = np.flatnonzero(looped & is_sun), np.flatnonzero(looped & ~is_sun)
    # Sorted by depth, the lamps of one cluster share few words of its mask.
    lamps = lamps[np.argsort(lights["position"][lamps] @ eye.forward, kind="stable")]
    order = np.concatenate([pinned, suns, lamps])
    packed, first_lamp = lights.take(order), len(order) - len(lamps)
    packed["radiance"] *= on_screen[order, None]
    records = _records(packed)

    # From every light, so that turning round uploads nothing.
    cookie_serials = np.unique(lights["cookie"][(lights["cookie"] > 0) & (lights["kind"] == SPOT)])
    cookies = tuple(Picture.numbered(serial) for serial in cookie_serials.tolist())
    has_cookie = (packed["cookie"] > 0) & (packed["kind"] == SPOT)
    records["cookie_layer"] = np.where(
        has_cookie, cookie_serials.searchsorted(packed["cookie"]), -1
    )
    counts = np.bincount(shadows.views["light"], minlength=len(lights))
    records["tile_count"] = (counts * on_screen)[order]
    records["first_tile"] = np.where(counts * on_screen, counts.cumsum() - counts, -1)[order]

    masks: Ints = _NO_LAMPS
    sliced = (1.0, 2.0)
    if len(lamps):
        sliced = clusters.depth_range(packed[first_lamp:], eye, farthest)
        masks = clusters.bin_lights(packed[first_lamp:], eye, sliced)
    return Lighting(
        lights=packed[on_screen[order]] if len(pinned) else packed,
        switched_on=int(lights["enabled"].sum()),
        records=records,
        first_lamp=first_lamp,
        tiles=shadow_views.tile_records(shadows.views),
        cookies=cookies,
        code=code,
        cluster_masks=masks,
        cluster_depths=sliced,
    )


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
