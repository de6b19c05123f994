"""Chooses the shader variant for the scene's lights.

A GPU skips a branch that no pixel takes, so there one program serves any lights, and adding a light
compiles nothing. A software rasteriser runs every branch, and is slow to index an array. For it,
programs hold only the code that the scene's lights need, and a few costly lights are unrolled: each
gets code of its own, with its data in uniforms. Costly lights that are left in the loop are tested
in a shorter loop first, since a visit takes as long where the light adds nothing.
"""

import enum
from typing import NamedTuple

import numpy as np

from engine.components.light import DIRECTIONAL, FILTERS, SPOT
from engine.lighting import shadow_views
from engine.lighting.cascades import MOST_CASCADES
from engine.lighting.clusters import WORD
from engine.maths.arrays import Ints, Records

MOST_UNROLLED = 4
MOST_TILES = max(len(shadow_views.CUBE_FACES), MOST_CASCADES)  # of one light


class LightFeature(enum.IntEnum):
    """Flags what a light needs of a shader, which has a constant for each: `SPOT_FEATURE`."""

    SUN = 1  # a directional light
    LOCAL = 2  # a point or spot light
    SPOT = 4
    AMBIENT = 8
    COOKIE = 16
    SHADOW = 32
    CUBE = 64  # its shadow has more than one face
    OVERRIDE = 128  # its ShadowCaster sets a bias or a filter
    SOFT = 256
    UNROLLED = 512
    CONE_EXPONENT = 1024
    OWN_SPECULAR = 2048  # its specular factor differs from its diffuse one
    # The rest are only for the loop over a cluster's lights.
    ONE_WORD = 4096  # a mask has room for them all in its first word
    TESTED_FIRST = 8192  # they are so costly that a loop first finds which of them reach the pixel


_ANY_TERMS = LightFeature.AMBIENT | LightFeature.OWN_SPECULAR
_ANY_SUN = LightFeature.SUN | _ANY_TERMS | LightFeature.SHADOW | LightFeature.OVERRIDE
_ANY_SPOT = LightFeature.SPOT | LightFeature.COOKIE | LightFeature.CONE_EXPONENT
_ANY_LOCAL_LIGHT = _ANY_SUN - LightFeature.SUN | LightFeature.LOCAL | LightFeature.CUBE | _ANY_SPOT


class LightVariant(NamedTuple):
    """Holds the `LightFeature` bits that a program is compiled for."""

    unrolled: tuple[int, ...] = ()  # for each unrolled light
    suns: int = 0  # for the loop over the other suns
    local_lights: int = 0  # for the loop over a cluster's lights


def choose_variant(lights: Records, *, soft: bool, unroll: bool) -> tuple[LightVariant, Ints]:
    """Return the variant, and the indices of the lights that it unrolls.

    It follows from every light, seen or not, so that turning round or switching a light off
    compiles nothing.
    """
    is_sun = lights["kind"] == DIRECTIONAL
    is_soft = lights["shadowed"] & (lights["size"] > 0) & soft
    if not unroll:  # soft shadows take registers even where they are skipped
        suns = _ANY_SUN | LightFeature.SOFT * bool((is_soft & is_sun).any())
        local_lights = _ANY_LOCAL_LIGHT | LightFeature.SOFT * bool((is_soft & ~is_sun).any())
        return LightVariant((), suns, local_lights), np.zeros(0, np.intp)

    features = _features_of(lights) | LightFeature.SOFT * is_soft
    is_costly = features & (LightFeature.SUN | LightFeature.SHADOW | LightFeature.COOKIE) > 0
    groups = (np.ones_like(is_sun), is_costly, is_sun, np.zeros_like(is_sun))
    is_unrolled = next(group for group in groups if group.sum() <= MOST_UNROLLED)
    unrolled = np.flatnonzero(is_unrolled)
    unrolled = unrolled[features[unrolled].argsort(kind="stable")]
    suns, local_lights = (
        int(np.bitwise_or.reduce(features[~is_unrolled & of])) for of in (is_sun, ~is_sun)
    )
    if local_lights:
        local_lights |= LightFeature.ONE_WORD * (int((~is_unrolled & ~is_sun).sum()) <= WORD)
        local_lights |= LightFeature.TESTED_FIRST * bool((is_costly & ~is_unrolled & ~is_sun).any())
    unrolled_features = tuple((features[unrolled] | LightFeature.UNROLLED).tolist())
    return LightVariant(unrolled_features, suns, local_lights), unrolled


def _features_of(lights: Records) -> Ints:
    is_sun, is_spot = lights["kind"] == DIRECTIONAL, lights["kind"] == SPOT
    overridden = (lights["filter"] != FILTERS.index(None)) | ~np.isnan(lights["bias"][:, 0])
    is_cube = ~is_sun & (shadow_views.face_counts(lights) > 1)
    return np.asarray(
        np.where(is_sun, LightFeature.SUN, LightFeature.LOCAL)
        | is_spot * (LightFeature.SPOT | LightFeature.COOKIE * (lights["cookie"] > 0))
        | is_spot * LightFeature.CONE_EXPONENT * (lights["cone_exponent"] != 1)
        | LightFeature.AMBIENT * lights["ambient"].any(axis=1)
        | LightFeature.OWN_SPECULAR * (lights["specular"] != lights["diffuse"]).any(axis=1)
        | lights["shadowed"]
        * (LightFeature.SHADOW | LightFeature.CUBE * is_cube | LightFeature.OVERRIDE * overridden)
    )
