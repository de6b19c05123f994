"""Defines `Material`, which says how a surface reflects and emits light."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from engine.components.material_shader import ParamsField, ShaderField
from engine.components.record import Field, Record, row_of
from engine.core.errors import ShaderError
from engine.core.limits import LARGEST
from engine.core.paths import PathLike
from engine.resources.render_texture import RenderTexture
from engine.resources.resource import Resource
from engine.resources.texture_map import TextureMap, change_listeners, state_of

SHADINGS = ("pbr", "phong", "unlit")
ALPHA_MODES = ("opaque", "mask", "blend")

_MapValue = Path | Image.Image | TextureMap | RenderTexture | None


class MaterialMap(ResourceField[_MapValue, PathLike | _MapValue]):
    """Holds one map of a Material: an image, a TextureMap or a RenderTexture."""

    rule = "the path of an image, a Pillow image, a TextureMap, a RenderTexture or None"

    def fetch(self, value: Any) -> tuple[_MapValue, Resource | None]:
        if isinstance(value, TextureMap | RenderTexture):
            return value, value
        return fetch_image(self, value)

    def __set_name__(self, owner: type[Record], name: str) -> None:
        super().__set_name__(owner, name)
        change_listeners.append(self._mark_written)

    def initialise(self, record: Record, value: Any) -> None:
        # Skips __set__, which reads the image again: many materials may share one large map.
        self.put(row_of(record), value)

    def __set__(self, record: Record, value: PathLike | _MapValue) -> None:
        if isinstance(value, TextureMap):
            state_of(value).refresh()
        super().__set__(record, value)

    def _mark_written(self, serial: int) -> None:
        """Mark every material that has this TextureMap in this field as changed."""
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
    """A Material says how a mesh's surface reflects and emits light. A mesh with none is white.

    Each map multiplies its factor. Entities may share one Material. See docs/materials.md.
    """

    __slots__ = ()
    shading: Choice[str] = Choice(SHADINGS)
    """The shading model: glTF's metallic-roughness ("pbr"), Phong's, or no lighting at all."""
    color: Color = Color((1, 1, 1))
    """The base colour, in sRGB. A mesh's vertex colours multiply it."""
    color_map: MaterialMap = MaterialMap(None)
    """The texture that multiplies `color`. Its alpha is what `alpha_mode` uses."""
    # Phong
    specular: Color = Color((0.5, 0.5, 0.5))
    """The colour of highlights, in sRGB. Only "phong" shading uses it."""
    specular_map: MaterialMap = MaterialMap(None)
    """The texture that multiplies `specular`. Only "phong" shading uses it."""
    shininess: Number = Number(32)
    """The specular exponent: the higher, the smaller the highlight.

    Only "phong" shading uses it.
    """
    # PBR
    metallic: Number = Number(0, high=1)
    """How metallic the surface is: 0 for paint, 1 for bare metal. Only "pbr" shading uses it."""
    roughness: Number = Number(0.7, high=1)
    """How rough the surface is: 0 for polished, 1 for matt. Only "pbr" shading uses it."""
    metallic_roughness_map: MaterialMap = MaterialMap(None)
    """The texture whose blue multiplies `metallic`, and whose green multiplies `roughness`."""
    # Phong and PBR
    normal_map: MaterialMap = MaterialMap(None)
    """The tangent-space normal map. Green points up the image. The mesh needs no tangents."""
    normal_scale: Number = Number(1, low=-LARGEST)
    """The factor on the normal map's x and y. At 0 the surface is flat."""
    occlusion_map: MaterialMap = MaterialMap(None)
    """The texture whose red dims ambient light and the sky's light."""
    occlusion_strength: Number = Number(1, high=1)
    """How much of the occlusion map is applied, from none to all."""
    # Any shading
    emissive: Color = Color((0, 0, 0))
    """The sRGB colour that the surface gives off by itself. It lights nothing else."""
    emissive_map: MaterialMap = MaterialMap(None)
    """The texture that multiplies `emissive`."""
    emissive_strength: Number = Number(1)
    """The factor on `emissive`. What ends up brighter than 1 gets `Settings.bloom`."""
    uv_scale: _UvScale = _UvScale((1, 1))
    """How many times every map repeats, along u and along v."""
    opacity: Number = Number(1, high=1)
    """The factor on alpha. Under 1, a material whose `alpha_mode` is "opaque" is blended."""
    alpha_mode: Choice[str] = Choice(ALPHA_MODES)
    """How alpha is used: "mask" cuts holes, and "blend" shows what is behind."""
    alpha_cutoff: Number = Number(0.5, high=1)
    """The alpha under which "mask" cuts a hole."""
    double_sided: Flag = Flag(False)
    """Whether the back of each triangle is drawn too."""
    shader: ShaderField = ShaderField(None)
    """The GLSL file with your own `vertex`, `material` or `light` function. See docs/shaders.md."""
    params: ParamsField = ParamsField({})
    """The values of the shader's uniforms, by name. `params["height"] = 1` shows in the next frame.

    A uniform with no param has its initialiser's value, or else zero.
    """

    if not TYPE_CHECKING:  # type checkers make a better signature from the fields

        def __init__(self, *args, params=None, **named):
            super().__init__(*args, **named)
            if params is not None:  # last, since they are checked against the shader
                self.params = params
                if params and self.shader is None:
                    raise ShaderError(f"the params {list(params)} name no uniform: give a shader")
