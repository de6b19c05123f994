"""How a surface answers to light."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.components.fields import Choice, Color, Flag, Map, Number, spread
from engine.components.record import Field, Record

SHADINGS = ("pbr", "phong", "unlit")
ALPHA_MODES = ("opaque", "mask")


class _Repeats(Field[tuple[float, ...], Iterable[float] | float]):
    dtype = (np.float64, 2)
    rule = "one finite number or two"

    def encode(self, value: Any) -> list[float]:
        return spread(value, 2)

    def decode(self, stored: list[float]) -> tuple[float, ...]:
        return tuple(stored)


class Material(Record):
    """A surface's look. A map multiplies its factor. Entities may share one Material."""

    __slots__ = ()
    shading: Choice[str] = Choice(SHADINGS)
    color: Color = Color((1, 1, 1))
    color_map: Map = Map(None)
    # Phong
    specular: Color = Color((0.5, 0.5, 0.5))
    specular_map: Map = Map(None)
    shininess: Number = Number(32)
    # PBR
    metallic: Number = Number(0, high=1)
    roughness: Number = Number(0.7, high=1)
    # Any shading
    emissive: Color = Color((0, 0, 0))
    emissive_strength: Number = Number(1)
    uv_scale: _Repeats = _Repeats((1, 1))
    alpha_mode: Choice[str] = Choice(ALPHA_MODES)
    alpha_cutoff: Number = Number(0.5, high=1)
    double_sided: Flag = Flag(False)
