"""Chooses and packs the lights that bounce, and shares the photons out among them.

Rays hit surfaces that the camera cannot see, so the view's clusters are of no use. The lights are
binned into slabs along the world's axes, and shaders/bounce_lights.glsl ANDs three masks.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.components.light import DIRECTIONAL
from engine.core.shader_layout import LIGHT
from engine.lighting.clusters import packed_bits
from engine.lighting.packing import LightSet
from engine.maths.arrays import Floats, Ints, Records
from engine.maths.color import LUMINANCE

MOST_LIGHTS = 256
SLABS = 32
PHOTON_COLUMNS, PHOTONS = 32, 1024
_POSE = ["position", "right", "back"]
_DIMMED, _DIMMED_BY_A_SWITCH = 2 / 3, 0.95  # the share of the light that is left
_EMITTER_SHARE = 0.25  # of the photons, when there are lights as well as glowing meshes


@dataclass(frozen=True)
class BounceLights:
    """Holds the lights that bounce, at an exposure of 1."""

    texels: Ints  # (n, 4) of uint32: the records, a photon source for each, and the slabs' masks
    records: Records
    sources: Floats  # (count, 4), as `PhotonSource` in shaders/bounce_lights.glsl
    sun_count: int
    count: int
    power: tuple[float, float]  # of the suns, and of the local lights as it is felt at the focus
    emitter_share: float
    slab_origin: Floats
    slabs_per_metre: Floats

    @cached_property
    def has_photons(self) -> bool:
        return bool(self.emitter_share or self.sources[:, 0].any())

    @cached_property
    def uniforms(self) -> dict[str, object]:
        """What shaders/bounce_lights.glsl needs beside the texels."""
        return {
            "bounce_sun_count": self.sun_count,
            "bounce_light_count": self.count,
            "emitter_share": self.emitter_share,
            "slab_origin": self.slab_origin,
            "slabs_per_metre": self.slabs_per_metre,
        }


def pack(
    every: LightSet, exposure: float, focus: Floats, nearest: float, *, any_emitters: bool
) -> BounceLights:
    """Return the suns, and the local lights that matter most at `focus`."""
    lights, records = every.lights, every.records
    brightness = records["diffuse"] @ LUMINANCE * (records["cos_outer"] < 1)
    is_sun = lights["kind"] == DIRECTIONAL
    importance = np.where(is_sun, np.inf, brightness * _reach_to(focus, nearest, records))
    chosen = np.flatnonzero(brightness > 0)
    if len(chosen) > MOST_LIGHTS:
        chosen = np.sort(chosen[np.argpartition(-importance[chosen], MOST_LIGHTS)[:MOST_LIGHTS]])
    chosen = chosen[np.argsort(~is_sun[chosen], kind="stable")]
    records, is_sun, shadowed = records.take(chosen), is_sun[chosen], lights["shadowed"][chosen]
    records["diffuse"] /= exposure

    # A light with no shadow shines through walls, which its photons would not.
    weights = _rounded(np.sqrt(np.where(shadowed & ~is_sun, importance[chosen], 0)))
    emitter_share = (_EMITTER_SHARE if weights.any() else 1) if any_emitters else 0
    sources = np.zeros((len(chosen), 4), np.float32)
    sources[:, 0] = shares = weights * (1 - emitter_share) / (weights.sum() or 1)
    sources[:, 1] = emitter_share + shares.cumsum() - shares
    sources[:, 2] = np.where(shadowed, lights["slot"][chosen], -1)
    masks, slab_origin, slabs_per_metre = _slab_masks(records[~is_sun])
    parts = (part.view(np.uint32).reshape(-1, 4) for part in (records, sources, masks))
    return BounceLights(
        np.concatenate(list(parts)),
        records,
        sources,
        int(np.count_nonzero(is_sun)),
        len(chosen),
        (brightness[chosen[is_sun]].sum() / exposure, importance[chosen[~is_sun]].sum() / exposure),
        emitter_share,
        slab_origin,
        slabs_per_metre,
    )


def is_dimmed(before: BounceLights, after: BounceLights) -> bool:
    """Return whether the suns, or the local lights nearby, have lost much of their light.

    Less is enough if a light has gone off, since all of its own light must then die away.
    """
    share = _DIMMED_BY_A_SWITCH if after.count < before.count else _DIMMED
    return any(new < share * old for old, new in zip(before.power, after.power, strict=True))


def has_same_suns(before: BounceLights, after: BounceLights) -> bool:
    """Return whether the suns' light and shadows are as they were."""
    first, second = (
        (it.records[: it.sun_count].tobytes(), it.sources[: it.sun_count, 2].tolist())
        for it in (before, after)
    )
    return first == second


def motion(before: BounceLights, after: BounceLights) -> tuple[float, float]:
    """Return about the most that a light has turned in radians, and moved in metres.

    Both are infinite if the lights differ in any other way.
    """
    if before.sources[:, 2].tolist() != after.sources[:, 2].tolist():
        return math.inf, math.inf
    change = (after.records.view(np.float32) - before.records.view(np.float32)).view(LIGHT)
    move, *turns = (math.sqrt((change[it] ** 2).sum(axis=1).max(initial=0)) for it in _POSE)
    change[_POSE] = 0
    return (math.inf, math.inf) if change.view(np.float32).any() else (max(turns), move)


def _reach_to(focus: Floats, nearest: float, records: Records) -> Floats:
    """Return about what share of each local light's intensity comes to `focus` by one bounce."""
    # It is taken to light a surface as far from itself as surfaces are from the camera.
    lit_at = np.minimum(nearest, records["reach"].astype(float) / 2)
    divisor = (records["attenuation"] * lit_at[:, None] ** np.arange(3)).sum(axis=1)
    flux = (1 - records["cos_outer"].clip(-1, 1)) * lit_at**2 / np.maximum(divisor, 1e-12)
    squared = ((records["position"] - focus) ** 2).sum(axis=1) + nearest**2
    return np.asarray(flux * nearest**2 / squared**2)  # walls make it fall off faster than in air


def _rounded(weights: Floats) -> Floats:
    """Return weights as powers of two of the largest, so that walking seldom changes them."""
    relative = weights / (weights.max(initial=0) or 1)
    return np.where(relative > 0, np.exp2(np.rint(np.log2(relative.clip(min=1e-9)))), 0)


def _slab_masks(records: Records) -> tuple[Ints, Floats, Floats]:
    """Return the masks, by word, axis and slab; where the slabs start; and how dense they are."""
    if not len(records):
        return np.zeros((0, 4), np.uint32), np.zeros(3), np.zeros(3)
    positions, reach = records["position"].T.astype(float), records["reach"]
    low, high = positions.min(axis=1), positions.max(axis=1)
    density = SLABS / np.maximum(high - low, 1e-6)
    first, last = (
        np.floor((positions + side * reach - low[:, None]) * density[:, None]).clip(0, SLABS - 1)
        for side in (-1, 1)
    )
    slabs = np.arange(SLABS)[:, None]
    bits = (first[:, None] <= slabs) & (slabs <= last[:, None])
    words = packed_bits(bits.reshape(3 * SLABS, -1))
    return np.ascontiguousarray(words.swapaxes(0, 1)), low, density
