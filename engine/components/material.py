"""How a surface answers to light."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from engine.components.fields import (
    Choice,
    Color,
    Flag,
    Number,
    ResourceField,
    broadcast,
    fetch_image,
)
from engine.components.record import Field, Record, row_of
from engine.core.limits import LARGEST
from engine.core.paths import PathLike
from engine.resources.resource import Resource
from engine.resources.texture_map import TextureMap, change_listeners, state_of

SHADINGS = ("pbr", "phong", "unlit")
ALPHA_MODES = ("opaque", "mask", "blend")

_MapValue = Path | Image.Image | TextureMap | None


class MaterialMap(ResourceField[_MapValue, PathLike | _MapValue]):
    rule = "the path of an image, a Pillow image, a TextureMap or None"

    def fetch(self, value: Any) -> tuple[_MapValue, Resource | None]:
        return (value, value) if isinstance(value, TextureMap) else fetch_image(self, value)

    def __set_name__(self, owner: type[Record], name: str) -> None:
        super().__set_name__(owner, name)
        change_listeners.append(self._mark_written)

    def initialise(self, record: Record, value: Any) -> None:
        # Not through __set__: many materials may be made with one large map.
        self.put(row_of(record), value)

    def __set__(self, record: Record, value: PathLike | _MapValue) -> None:
        if isinstance(value, TextureMap):
            state_of(value).refresh()
        super().__set__(record, value)

    def _mark_written(self, serial: int) -> None:
        """Make the renderer look again at every material that has this TextureMap here."""
        if len(rows := np.flatnonzero(self.table.columns[self.name] == serial)):
            self.table.write(self.name, rows, serial)


class _UvScale(Field[tuple[float, ...], Iterable[float] | float]):
    dtype = (np.float64, 2)
    rule = "one finite number or two"

    def encode(self, value: Any) -> list[float]:
        return broadcast(value, 2)

    def decode(self, stored: list[float]) -> tuple[float, ...]:
        return tuple(stored)


class Material(Record):
    """A surface's look. A map multiplies its factor. Entities may share one Material."""

    __slots__ = ()
    shading: Choice[str] = Choice(SHADINGS)
    color: Color = Color((1, 1, 1))
    color_map: MaterialMap = MaterialMap(None)
    # Phong
    specular: Color = Color((0.5, 0.5, 0.5))
    specular_map: MaterialMap = MaterialMap(None)
    shininess: Number = Number(32)
    # PBR
    metallic: Number = Number(0, high=1)
    roughness: Number = Number(0.7, high=1)
    metallic_roughness_map: MaterialMap = MaterialMap(None)
    # Phong and PBR
    normal_map: MaterialMap = MaterialMap(None)
    normal_scale: Number = Number(1, low=-LARGEST)
    occlusion_map: MaterialMap = MaterialMap(None)
    occlusion_strength: Number = Number(1, high=1)
    # Any shading
    emissive: Color = Color((0, 0, 0))
    emissive_map: MaterialMap = MaterialMap(None)
    emissive_strength: Number = Number(1)
    uv_scale: _UvScale = _UvScale((1, 1))
    opacity: Number = Number(1, high=1)
    alpha_mode: Choice[str] = Choice(ALPHA_MODES)
    alpha_cutoff: Number = Number(0.5, high=1)
    double_sided: Flag = Flag(False)
