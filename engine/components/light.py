"""Defines the components for lights and for what casts their shadows."""

import math
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.components.fields import (
    Choice,
    Color,
    Flag,
    Map,
    Number,
    Numbers,
    OptionalNumber,
    broadcast,
    number,
    numbers,
)
from engine.components.record import Field, Record

KINDS = ("point", "spot", "directional")
POINT, SPOT, DIRECTIONAL = range(len(KINDS))
FILTERS = (None, "pcf", "none")


class _LightFactor(Field[float | tuple[float, ...], Iterable[float] | float]):
    dtype = (np.float64, 3)
    rule = "one number or three (RGB), each 0 or more"

    def encode(self, value: Any) -> list[float]:
        return broadcast(value, 3, low=0)

    def decode(self, stored: list[float]) -> float | tuple[float, ...]:
        return stored[0] if len(set(stored)) == 1 else tuple(stored)


class _Attenuation(Numbers[Iterable[float]]):
    rule = "three numbers (constant, linear, quadratic), none negative and not all 0"

    def encode(self, value: Any) -> list[float]:
        terms = numbers(value, 3, low=0)
        if not any(terms):
            raise ValueError
        return terms


class LightComponent(Record):
    """A LightComponent is a light at its entity's `Transform`, pointing along -Z.

    It has shadows if the entity also has a `ShadowCaster`. docs/lights.md#the-formula shows how the
    fields combine.
    """

    __slots__ = ()
    kind: Choice[str] = Choice(KINDS)
    """The kind of light. A "directional" one is a sun: its position does not affect its light."""
    color: Color = Color((1, 1, 1))
    """The colour of the light, in sRGB."""
    intensity: Number = Number(1)
    """The brightness.

    Before falloff, 1 shows as about 1 on a white, rough surface that faces it.
    """
    ambient: _LightFactor = _LightFactor(0)
    """The factor on the light's ambient term, which ignores its cone and its shadows."""
    diffuse: _LightFactor = _LightFactor(1)
    """The factor on the light's diffuse term."""
    specular: _LightFactor = _LightFactor(1)
    """The factor on the light's specular term, which makes highlights."""
    attenuation: _Attenuation = _Attenuation((1, 0.09, 0.032))
    """The falloff with distance. A directional light has none.

    At d metres, the light is divided by `constant + linear * d + quadratic * d * d`.
    """
    range: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The distance at which a point or spot light has faded to nothing, in metres.

    With None, it is cut off only where that cannot be seen. Give small lights a range: they cost
    less.
    """
    inner_angle: Number = Number(12.5, high=90)
    """The angle from a spot light's axis at which it starts to fade, in degrees."""
    outer_angle: Number = Number(17.5, high=90)
    """The angle from a spot light's axis at which it ends, in degrees.

    If `inner_angle` is not under it, the cone has a hard edge.
    """
    size: Number = Number(0)
    """The light's radius, for soft shadows: in metres, or for a directional light, in degrees.

    See docs/shadows.md#soft-shadows.
    """
    cookie: Map = Map(None)
    """An image that a spot light shines through. See docs/lights.md#cookies."""
    enabled: Flag = Flag(True)
    """Whether the light is switched on."""
    scatter: Number = Number(0)
    """How much the light shows in fog. At 1, all that the fog takes from it is scattered.

    It needs `Settings.fog_density`, and high quality.
    """
    cone_exponent: Number = Number(1, exclusive=True)
    """The exponent of a spot light's fade between its two angles. Those from glTF have 2."""


class _Resolution(Field[int | None, int | None]):
    dtype = np.int32
    rule = "a whole number of texels from 16 to 8192, or None"

    def encode(self, value: Any) -> int:
        return 0 if value is None else int(number(operator.index(value), 16, 8192))

    def decode(self, stored: int) -> int | None:
        return stored or None


class _Bias(Field[float | tuple[float, ...] | None, Iterable[float] | float | None]):
    dtype = (np.float64, 2)
    rule = "a number from 0 to 1, a pair of them (slope, minimum), or None"

    def encode(self, value: Any) -> list[float]:
        if value is None:
            return [math.nan] * 2
        return numbers(value if hasattr(value, "__len__") else (0, value), 2, 0, 1)

    def decode(self, stored: list[float]) -> float | tuple[float, ...] | None:
        slope, minimum = stored
        if math.isnan(slope):
            return None
        return (slope, minimum) if slope else minimum


class ShadowCaster(Record):
    """A ShadowCaster makes a mesh block light, or makes a light have shadows.

    `App.spawn` adds one to each mesh and light. The fields are for lights, and override what the
    engine chooses. Leave them at None unless you want to see their effect: see
    docs/shadows.md#overrides.
    """

    __slots__ = ()
    resolution: _Resolution = _Resolution(None)
    """The size of each of the light's shadow maps, in texels along a side."""
    bias: _Bias = _Bias(None)
    """The depth bias, as a fraction of the shadow map's width. It replaces all automatic bias.

    A pair gives `max(slope * (1 - n.l), minimum)`.
    """
    filter: Choice[str | None] = Choice(FILTERS)
    """The shadow filter: "none", or "pcf" for 3x3 whatever the light's size and the quality."""
    extent: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The size of what the shadows cover, in metres.

    A directional light gets one fixed map this wide, centred on its position. For a point or spot
    light, it is how far off a mesh still casts a shadow.
    """
