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
    Numbers,
    OptionalNumber,
    ResourceField,
    broadcast,
    fetch_image,
    number,
    numbers,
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


class _ColorOrGrey(Color):
    rule = f"a grey from 0 to 1, {Color.rule}"

    def encode(self, value: Any) -> list[float]:
        return super().encode(value) if hasattr(value, "__iter__") else [number(value, 0, 1)] * 3

    if TYPE_CHECKING:

        def __set__(self, record: Record, value: Iterable[float] | str | float) -> None: ...


class _UnboundedColor(Numbers[Iterable[float] | str]):
    rule = 'three numbers from 0 to 100, or "#rrggbb"'

    def encode(self, value: Any) -> list[float]:
        return Color(value).encode(value) if isinstance(value, str) else numbers(value, 3, 0, 100)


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
    """The sRGB colour that the surface gives off by itself. Bounce light carries it further."""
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
    # glTF's extensions of PBR
    transmission: Number = Number(0, high=1)
    """The share of the light that passes through, tinted by `color`: 1 for glass.

    Highlights and reflections keep their strength. Only "pbr" shading uses this and later fields.
    """
    transmission_map: MaterialMap = MaterialMap(None)
    """The texture whose red multiplies `transmission`."""
    ior: Number = Number(1.5, low=1)
    """The index of refraction: 1.33 for water. The higher, the more a non-metal reflects."""
    thickness: Number = Number(0)
    """How far transmitted light goes inside the mesh, in the mesh's units. 0 is a thin wall."""
    thickness_map: MaterialMap = MaterialMap(None)
    """The texture whose green multiplies `thickness`."""
    attenuation_color: Color = Color((1, 1, 1))
    """The sRGB colour that white light has after `attenuation_distance` inside the mesh."""
    attenuation_distance: Number = Number(1, exclusive=True)
    """The distance inside the mesh that turns white light to `attenuation_color`, in metres."""
    specular_strength: Number = Number(1, high=1)
    """The factor on all that a non-metal reflects like a mirror. At 0 it has no highlights."""
    specular_strength_map: MaterialMap = MaterialMap(None)
    """The texture whose alpha multiplies `specular_strength`."""
    specular_color: _UnboundedColor = _UnboundedColor((1, 1, 1))
    """The sRGB tint of a non-metal's reflection when it is seen head on. It may be above 1."""
    specular_color_map: MaterialMap = MaterialMap(None)
    """The texture that multiplies `specular_color`."""
    clearcoat: Number = Number(0, high=1)
    """The strength of a clear layer over the surface, such as varnish or a car's lacquer."""
    clearcoat_map: MaterialMap = MaterialMap(None)
    """The texture whose red multiplies `clearcoat`."""
    clearcoat_roughness: Number = Number(0, high=1)
    """How rough the clear coat is: 0 for polished, 1 for matt."""
    clearcoat_roughness_map: MaterialMap = MaterialMap(None)
    """The texture whose green multiplies `clearcoat_roughness`."""
    clearcoat_normal_map: MaterialMap = MaterialMap(None)
    """The clear coat's own normal map. Without one the coat is smooth, whatever `normal_map` is."""
    clearcoat_normal_scale: Number = Number(1, low=-LARGEST)
    """The factor on the x and y of `clearcoat_normal_map`."""
    sheen: _ColorOrGrey = _ColorOrGrey((0, 0, 0))
    """The sRGB colour of the soft shine at the edges of cloth such as velvet. Black is none."""
    sheen_map: MaterialMap = MaterialMap(None)
    """The texture that multiplies `sheen`."""
    sheen_roughness: Number = Number(0.5, high=1)
    """How far the sheen spreads in from the edges: 0 for a thin rim, 1 for all over."""
    sheen_roughness_map: MaterialMap = MaterialMap(None)
    """The texture whose alpha multiplies `sheen_roughness`."""
    # Any shading
    cull_margin: OptionalNumber = OptionalNumber(None)
    """The furthest that the shader moves a vertex, in the mesh's units. None is any distance.

    With a margin, a mesh that its shader moves is culled, and is only in the shadow maps near it.
    """

    if not TYPE_CHECKING:  # type checkers make a better signature from the fields

        def __init__(self, *args, params=None, **named):
            Record.__init__(self, *args, **named)
            if params is not None:  # last, since they are checked against the shader
                self.params = params
                if params and self.shader is None:
                    raise ShaderError(f"the params {list(params)} name no uniform: give a shader")
