"""Works out which fields of which parts a JSON pointer of KHR_animation_pointer animates."""

import math
import re
from typing import NamedTuple

from engine.loaders.gltf import schema
from engine.loaders.gltf.schema import pick

_DEGREES = 180 / math.pi
_POINTER = re.compile(
    r"/(nodes|meshes|materials|cameras|extensions/KHR_lights_punctual/lights)/(\d{1,15})/(.+)"
)
_MAP_OPTION = re.compile(r"(.+)/extensions/KHR_texture_transform/(offset|rotation|scale)")
_BASE, _EXTENSION = "pbrMetallicRoughness", "extensions/KHR_materials_"
_GLOSSY = f"{_EXTENSION}pbrSpecularGlossiness"


class Property(NamedTuple):
    """Says how a sampler's output becomes a track: see world/animated_fields.py for its name."""

    track: str
    kind: str = "SCALAR"  # the type of the output's accessor
    columns: tuple[int, ...] | None = None  # which of its components to take
    factor: float = 1
    offset: float = 0


def _material(field: str, kind: str = "SCALAR") -> list[Property]:
    return [Property(f"Material.{field}", kind)]


_COLOR_AND_ALPHA = [
    Property("Material.color", "VEC4", (0, 1, 2)),
    Property("Material.opacity", "VEC4", (3,)),
]
_PROPERTIES = {
    "nodes": {
        "translation": [Property("position", "VEC3")],
        "rotation": [Property("rotation", "VEC4", (3, 0, 1, 2))],
        "scale": [Property("scale", "VEC3")],
        "weights": [Property("weights")],
    },
    "meshes": {"weights": [Property("weights")]},
    "cameras": {
        "perspective/yfov": [Property("Camera.fov", factor=_DEGREES)],
        "perspective/znear": [Property("Camera.near")],
        "perspective/zfar": [Property("Camera.far")],
        "perspective/aspectRatio": [],  # the window decides it
        "orthographic/ymag": [Property("Camera.height", factor=2)],
        "orthographic/znear": [Property("Camera.near")],
        "orthographic/zfar": [Property("Camera.far")],
        "orthographic/xmag": [],
    },
    "lights": {
        "color": [Property("LightComponent.color", "VEC3")],
        "intensity": [Property("LightComponent.intensity", factor=1 / math.pi)],
        "range": [Property("LightComponent.range")],
        "spot/innerConeAngle": [Property("LightComponent.inner_angle", factor=_DEGREES)],
        "spot/outerConeAngle": [Property("LightComponent.outer_angle", factor=_DEGREES)],
    },
    "materials": {
        "alphaCutoff": _material("alpha_cutoff"),
        "emissiveFactor": _material("emissive", "VEC3"),
        "normalTexture/scale": _material("normal_scale"),
        "occlusionTexture/strength": _material("occlusion_strength"),
        f"{_BASE}/baseColorFactor": _COLOR_AND_ALPHA,
        f"{_BASE}/metallicFactor": _material("metallic"),
        f"{_BASE}/roughnessFactor": _material("roughness"),
        f"{_GLOSSY}/diffuseFactor": _COLOR_AND_ALPHA,
        f"{_GLOSSY}/specularFactor": _material("specular_color", "VEC3"),
        f"{_GLOSSY}/glossinessFactor": [Property("Material.roughness", factor=-1, offset=1)],
        f"{_EXTENSION}clearcoat/clearcoatFactor": _material("clearcoat"),
        f"{_EXTENSION}clearcoat/clearcoatRoughnessFactor": _material("clearcoat_roughness"),
        f"{_EXTENSION}clearcoat/clearcoatNormalTexture/scale": _material("clearcoat_normal_scale"),
        f"{_EXTENSION}emissive_strength/emissiveStrength": _material("emissive_strength"),
        f"{_EXTENSION}ior/ior": _material("ior"),
        f"{_EXTENSION}sheen/sheenColorFactor": _material("sheen", "VEC3"),
        f"{_EXTENSION}sheen/sheenRoughnessFactor": _material("sheen_roughness"),
        f"{_EXTENSION}specular/specularFactor": _material("specular_strength"),
        f"{_EXTENSION}specular/specularColorFactor": _material("specular_color", "VEC3"),
        f"{_EXTENSION}transmission/transmissionFactor": _material("transmission"),
        f"{_EXTENSION}volume/thicknessFactor": _material("thickness"),
        f"{_EXTENSION}volume/attenuationColor": _material("attenuation_color", "VEC3"),
        f"{_EXTENSION}volume/attenuationDistance": _material("attenuation_distance"),
    },
}
_MAPS = {
    "emissiveTexture": ["emissive_map"],
    "normalTexture": ["normal_map"],
    "occlusionTexture": ["occlusion_map"],
    f"{_BASE}/baseColorTexture": ["color_map"],
    f"{_BASE}/metallicRoughnessTexture": ["metallic_roughness_map"],
    f"{_GLOSSY}/diffuseTexture": ["color_map"],
    f"{_GLOSSY}/specularGlossinessTexture": ["specular_color_map", "metallic_roughness_map"],
    f"{_EXTENSION}clearcoat/clearcoatTexture": ["clearcoat_map"],
    f"{_EXTENSION}clearcoat/clearcoatRoughnessTexture": ["clearcoat_roughness_map"],
    f"{_EXTENSION}clearcoat/clearcoatNormalTexture": ["clearcoat_normal_map"],
    f"{_EXTENSION}sheen/sheenColorTexture": ["sheen_map"],
    f"{_EXTENSION}sheen/sheenRoughnessTexture": ["sheen_roughness_map"],
    f"{_EXTENSION}specular/specularTexture": ["specular_strength_map"],
    f"{_EXTENSION}specular/specularColorTexture": ["specular_color_map"],
    f"{_EXTENSION}transmission/transmissionTexture": ["transmission_map"],
    f"{_EXTENSION}volume/thicknessTexture": ["thickness_map"],
}


class Target(NamedTuple):
    """Names an object of the document, such as lights[2], and the tracks for one property of it."""

    among: str
    number: int
    properties: list[Property]


def resolve(pointer: str, document: schema.Document) -> Target | None:
    """Return what a pointer animates, or None if Gloam or the file has no such property."""
    if not (found := _POINTER.fullmatch(pointer)):
        return None
    among, number, path = found[1].rpartition("/")[2], int(found[2]), found[3]
    lights = document.extensions.punctual.lights
    entry = pick(lights if among == "lights" else getattr(document, among), number, among)
    properties = _PROPERTIES[among].get(path)
    if among in ("nodes", "meshes") and re.fullmatch(r"weights/\d{1,9}", path):
        properties = [Property(f"weights.{int(path.partition('/')[2])}")]
    if isinstance(entry, schema.Material):
        properties = _of_material(entry, path, properties)
    if isinstance(entry, schema.Camera) and not path.startswith(entry.type):
        return None
    if isinstance(entry, schema.Light) and path == "range" and not entry.range:
        return None
    return None if properties is None else Target(among, number, properties)


def _of_material(
    material: schema.Material, path: str, properties: list[Property] | None
) -> list[Property] | None:
    """Return the properties of a path, less those that have no effect on this material."""
    extensions = material.extensions
    if (option := _MAP_OPTION.fullmatch(path)) and option[1] in _MAPS:
        kind, factor = ("SCALAR", _DEGREES) if option[2] == "rotation" else ("VEC2", 1)
        tracks = (f"Material.{name}.{option[2]}" for name in _MAPS[option[1]])
        properties = [Property(track, kind, factor=factor) for track in tracks]
    if glossy := extensions.glossy:
        if path.startswith(_BASE):
            return []
        if path.endswith("glossinessFactor") and glossy.specular_glossiness_texture:
            return None  # the factor is part of the map that was made from the texture
    idle = {
        "Material.opacity": material.alpha_mode == "OPAQUE",
        "Material.emissive": extensions.unlit is not None,
        "Material.attenuation_color": extensions.volume.attenuation_distance is None,
    }
    return properties and [it for it in properties if not idle.get(it.track)]
