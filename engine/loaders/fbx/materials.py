"""Converts FBX materials to PBR Materials.

A material has the classic Lambert or Phong properties, which are capitalised here. It may also have
those of a PBR shader of Maya or 3ds Max, which are named here as `_shader_name` gives them.
"""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from engine.components import Material
from engine.core import limits
from engine.loaders import map_conversion
from engine.loaders.factors import INFINITE_IOR, UNPAINTED, color_in_range, number_in_range
from engine.loaders.fbx import textures
from engine.loaders.fbx.document import Document, Object
from engine.maths.color import linear_to_srgb
from engine.resources.texture_map import TextureMap, state_of

_MAPS = {  # the properties that a map's texture may be connected to, the best first
    "color": "basecolor basecolormap texcolormap texmapdiffuse DiffuseColor Diffuse",
    "opacity": "opacity opacitymap cutoutmap texmapopacity TransparentColor TransparencyFactor",
    "normal": "texnormalmap normmap NormalMap",
    "bump": "normalcamera geometrynormal bumpmap texmapbump Bump",
    "metallic": "metalness basemetalness metalnessmap texmetallicmap",
    "roughness": "specularroughness roughnessmap texroughnessmap glossinessmap",
    "shininess": "ShininessExponent Shininess",
    "specular": "specularcolor specularmap SpecularColor SpecularFactor",
    "occlusion": "texaomap aomap",
    "emissive": "emissioncolor emissioncolormap emitcolormap texemissivemap EmissiveColor "
    "EmissiveFactor",
}
# Blender puts its metallic and roughness maps in the nearest classic properties.
_BLENDER_MAPS = _MAPS | {"metallic": "ReflectionFactor", "roughness": _MAPS["shininess"]}
_BLENDER_MAPS.pop("shininess")
_DRAWN = {slot for slots in _MAPS.values() for slot in slots.split()}
# Exporters connect these by habit, so they get no warning. The sky gives ambient light and
# reflections.
_WITHOUT_EFFECT = re.compile("(?i)ambient|reflection|cube|brdf")
# A classic specular map is mid-grey for an ordinary surface, as Blender reads and writes it.
_CLASSIC_SPECULAR = linear_to_srgb([2, 2, 2], limits.BRIGHTEST_SPECULAR).tolist()
_LAYERS = {  # by Material's field: the shaders' names for it
    "transmission": ("transmission", "transmissionweight", "transparency"),
    "clearcoat": ("coat", "coatweight", "coating"),
    "clearcoat_roughness": ("coatroughness",),
}

_Converted = TypeVar("_Converted")


class Paint(NamedTuple):
    """What a polygon is drawn with. Only FBX 6 gives it a texture besides its material's."""

    material: Object | None
    texture: Object | None = None


class Materials:
    """Builds the materials of some nodes on first use."""

    def __init__(self, document: Document, models: Iterable[Object]) -> None:
        self._document, models = document, list(models)
        used = dict.fromkeys(it for model in models for it in model.connected("Material"))
        self._connected = {material: self._textures_of(material) for material in used}
        wanted = [it for own in self._connected.values() for it in own.values()]
        wanted += [it for model in models for it in model.connected("Texture")]
        self._textures = textures.Textures(document, wanted)
        self._built: dict[tuple[Paint, str | None, bool], Material] = {}
        self._converted: dict[object, Any] = {}

    def uv_sets(self, paint: Paint) -> set[str]:
        """Return the names of the UV sets that a paint's textures read."""
        return {texture.text("UVSet") for texture in self._maps(paint).values()}

    def is_textured(self, paint: Paint) -> bool:
        return "color" in self._maps(paint)

    def get(self, paint: Paint, second_uv_set: str | None, *, has_colors: bool) -> Material:
        """Return a paint's material, for a mesh with these second UVs."""
        key = paint, second_uv_set, has_colors and not paint.material
        if key not in self._built:
            maps = {
                role: self._textures.map_of(texture, second_uv_set)
                for role, texture in self._maps(paint).items()
            }
            if paint.material:
                factors = _Factors(paint.material, self._document)
                material = factors.material(maps.keys())
                self._add_maps(material, maps, factors)
            else:
                grey = 1 if has_colors or maps else UNPAINTED
                material = Material(color=[grey] * 3, color_map=maps.get("color"))
            material.double_sided = True  # as Blender, Maya and 3ds Max draw it
            self._built[key] = material
        return self._built[key]

    def _textures_of(self, material: Object) -> dict[str, Object]:
        factors = _Factors(material, self._document)
        connected = {
            _shader_name(slot): source
            for source, slot in reversed(material.sources)
            if source.kind in textures.KINDS and factors.is_switched_on(_shader_name(slot))
        }
        undrawn = (it for it in connected.keys() - _DRAWN if it and not _WITHOUT_EFFECT.search(it))
        self._document.warn_of("it is drawn without the textures for", undrawn)
        found = {}
        for role, slots in (_BLENDER_MAPS if self._document.is_from_blender else _MAPS).items():
            if texture := next(filter(None, map(connected.get, slots.split())), None):
                found[role] = textures.file_texture(texture, self._document)
        return found

    def _maps(self, paint: Paint) -> dict[str, Object]:
        own = self._connected[paint.material] if paint.material else {}
        found = {"color": paint.texture} | own if paint.texture else own
        return {role: texture for role, texture in found.items() if texture in self._textures}

    def _add_maps(
        self, material: Material, maps: dict[str, TextureMap], factors: "_Factors"
    ) -> None:
        color, roughness = maps.get("color"), maps.get("roughness")
        opacity = color if factors.number("useopacitymap", default=0) else maps.get("opacity")
        material.color_map = color
        if opacity:
            merged = self._once(map_conversion.with_alpha, color, opacity)
            material.color_map, material.alpha_mode = merged
        if roughness and factors.is_glossiness:
            roughness = self._once(map_conversion.inverted, roughness)
        elif not roughness and "shininess" in maps:
            roughness = self._once(map_conversion.inverted, maps["shininess"])
        material.metallic_roughness_map = self._once(
            map_conversion.packed, roughness, maps.get("metallic")
        )
        if "normal" in maps:
            material.normal_map = maps["normal"]
        elif "bump" in maps:
            material.normal_map = self._once(map_conversion.as_normals, maps["bump"])
        material.occlusion_map, material.emissive_map = maps.get("occlusion"), maps.get("emissive")
        material.specular_color_map = maps.get("specular")

    def _once(self, convert: Callable[..., _Converted], *maps: TextureMap | None) -> _Converted:
        """Convert maps, or return the earlier result. Many materials may share one large image."""
        bindings = [state_of(it).binding if it else None for it in maps]
        if (key := (convert, *bindings)) not in self._converted:
            sizes = [math.prod(binding.picture.size) for binding in bindings if binding]
            self._document.count(limits.MODEL_PIXELS, max(sizes, default=0))
            self._converted[key] = convert(*maps)
        converted: _Converted = self._converted[key]
        return converted


class _Factors:
    """Reads one material's numbers and colours. FBX's colours are linear."""

    def __init__(self, source: Object, document: Document) -> None:
        self._source, self._document = source, document
        self._names = {_shader_name(name): name for name in source.properties}
        self._is_pbr = "basecolor" in self._names
        self.is_glossiness = self.number("roughnessinv", "useglossiness", default=0) == 1

    def number(self, *names: str, default: float) -> float:
        """Return the first of these properties that the material has. A colour gives its mean."""
        return sum(self._levels(*names, default=default)) / 3

    def is_switched_on(self, slot: str) -> bool:
        """Return whether a shader uses the texture that is connected to a property."""
        return bool(self.number(f"use{slot.removeprefix('tex')}", f"{slot}on", default=1))

    def material(self, mapped: Iterable[str]) -> Material:
        """Return the Material without its maps. A map replaces its factor."""
        mapped = set(mapped)
        color = [1.0] * 3 if "color" in mapped else self._color()
        color = np.multiply(color, self._diffuse_factor()).tolist()
        emissive = self._emission("emissive" in mapped)
        brightest = max(*emissive, 1)
        material = Material(
            "pbr",
            linear_to_srgb(color_in_range(color, "its colour", self._warn)).tolist(),
            metallic=1 if "metallic" in mapped else self._fraction(self._metallic(), "metalness"),
            roughness=1 if mapped & {"roughness", "shininess"} else self._roughness(),
            normal_scale=self.number("bumpmapamt" if self._is_pbr else "BumpFactor", default=1)
            or 1,
            emissive=linear_to_srgb(np.divide(emissive, brightest)).tolist(),
            emissive_strength=brightest,
            opacity=1 if "opacity" in mapped else self._fraction(self._opacity(), "opacity"),
        )
        if "specular" in mapped and not self._is_pbr:
            material.specular_color = _CLASSIC_SPECULAR
        for field, names in _LAYERS.items():
            setattr(material, field, self._fraction(self.number(*names, default=0), field))
        material.ior = max(self.number("specularior", "transior", default=material.ior), 1)
        # 3ds Max's PBR material of specular and glossiness. Its glTF one has a specularMap too.
        if {"specularmap", "glossiness"} <= self._names.keys():
            levels = [1.0] * 3 if "specular" in mapped else self._levels("specular", default=0.04)
            levels = color_in_range(levels, "its specular colour", self._warn)
            material.specular_color, material.ior = linear_to_srgb(levels).tolist(), INFINITE_IOR
        return material

    def _color(self) -> list[float]:
        return self._levels("basecolor", "DiffuseColor", "Diffuse", default=UNPAINTED)

    def _diffuse_factor(self) -> float:
        if self._is_pbr:
            return self.number("base", "baseweight", default=1)
        return self.number("DiffuseFactor", default=1)

    def _emission(self, is_mapped: bool) -> list[float]:
        if self._is_pbr:
            color = self._levels("emissioncolor", "emitcolor", "emissive", default=0)
            factor = self.number("emission", "emissiveintensity", default=1)
        else:
            color = self._levels("EmissiveColor", default=0)
            factor = self.number("EmissiveFactor", default=1)
        return [max(factor * (1 if is_mapped else level), 0) for level in color]

    def _metallic(self) -> float:
        if self._document.is_from_blender:
            return self.number("ReflectionFactor", default=0)
        return self.number("metallic", "metalness", "basemetalness", default=0)

    def _roughness(self) -> float:
        if self._is_pbr:
            level = self.number("specularroughness", "roughness", "glossiness", default=0.5)
            return self._fraction(1 - level if self.is_glossiness else level, "roughness")
        shininess = max(self.number("ShininessExponent", "Shininess", default=0), 0)
        if self._document.is_from_blender:
            return max(1 - math.sqrt(shininess) / 10, 0)  # the inverse of what its exporter does
        specular = self.number("SpecularColor", default=0) * self.number(
            "SpecularFactor", default=1
        )
        if specular <= 0 or self._source.record["ShadingModel"].text().lower() == "lambert":
            return 1
        return float((2 / (shininess + 2)) ** 0.25)  # GGX's nearest to Blinn-Phong's highlight

    def _opacity(self) -> float:
        if self._is_pbr:
            return self.number("opacity", default=1)
        if "Opacity" in self._source.properties:
            return self.number("Opacity", default=1)
        tint = 1 if self._document.is_from_blender else self.number("TransparentColor", default=1)
        # Some exporters write full transparency for an opaque material.
        return 1 - tint * self.number("TransparencyFactor", default=0) or 1

    def _levels(self, *names: str, default: float) -> list[float]:
        for name in names:
            if self._source.value(full_name := self._names.get(name, name)):
                return list(self._source.vector(full_name))
        return [default] * 3

    def _fraction(self, value: float, what: str) -> float:
        return number_in_range(value, f"its {what}", self._warn)

    def _warn(self, message: str) -> None:
        self._document.context.warn(f"{self._source}: {message}")


def _shader_name(name: str) -> str:
    """Return "basecolor" for "Maya|baseColor" or "3dsMax|main|base_color". Keep a classic name."""
    return name.rpartition("|")[2].replace("_", "").lower() if "|" in name else name
