"""Lights, and what casts their shadows."""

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
    """A light at its Transform, pointing along -Z. docs/lights.md gives the formula."""

    __slots__ = ()
    kind: Choice[str] = Choice(KINDS)
    color: Color = Color((1, 1, 1))
    intensity: Number = Number(1)
    ambient: _LightFactor = _LightFactor(0)
    diffuse: _LightFactor = _LightFactor(1)
    specular: _LightFactor = _LightFactor(1)
    attenuation: _Attenuation = _Attenuation((1, 0.09, 0.032))
    range: OptionalNumber = OptionalNumber(None, exclusive=True)
    inner_angle: Number = Number(12.5, high=90)
    outer_angle: Number = Number(17.5, high=90)
    size: Number = Number(0)
    cookie: Map = Map(None)
    enabled: Flag = Flag(True)
    scatter: Number = Number(0)
    cone_exponent: Number = Number(1, exclusive=True)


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
    """On a mesh: it blocks light. On a light: it casts shadows.

    The fields override what the engine chooses for a light. None is automatic, and right.
    """

    __slots__ = ()
    resolution: _Resolution = _Resolution(None)
    bias: _Bias = _Bias(None)
    filter: Choice[str | None] = Choice(FILTERS)
    extent: OptionalNumber = OptionalNumber(None, exclusive=True)
