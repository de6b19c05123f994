"""Converts the KHR_materials extensions of a glTF material to fields of a Material."""

from typing import Any

import numpy as np
from PIL import Image

from engine.core.limits import BRIGHTEST_SPECULAR, LARGEST
from engine.loaders.factors import INFINITE_IOR, Warn, color_in_range, number_in_range
from engine.loaders.gltf.schema import MaterialExtensions, TextureUse, Triple
from engine.maths.color import linear_to_srgb
from engine.resources.image_data import ImageData


def extension_factors(extensions: MaterialExtensions, warn: Warn) -> dict[str, Any]:
    """Return the numbers and colours that the extensions give, by the Material's field."""

    def fraction(value: float, name: str) -> float:
        return number_in_range(value, name, warn)

    def color(levels: Triple, name: str) -> list[float]:
        return list(linear_to_srgb(color_in_range(levels, name, warn)).tolist())

    coat, sheen, specular = extensions.clearcoat, extensions.sheen, extensions.specular
    volume, ior = extensions.volume, extensions.ior.ior or INFINITE_IOR
    if ior < 1:
        warn(f"ior {ior:g} is under 1, so it is read as 1")
    factors = {
        "transmission": fraction(extensions.transmission.transmission_factor, "transmissionFactor"),
        "ior": min(max(ior, 1), INFINITE_IOR),
        "thickness": number_in_range(volume.thickness_factor, "thicknessFactor", warn, LARGEST),
        "specular_strength": fraction(specular.specular_factor, "specularFactor"),
        "specular_color": linear_to_srgb(
            specular.specular_color_factor, BRIGHTEST_SPECULAR
        ).tolist(),
        "clearcoat": fraction(coat.clearcoat_factor, "clearcoatFactor"),
        "clearcoat_roughness": fraction(
            coat.clearcoat_roughness_factor, "clearcoatRoughnessFactor"
        ),
        "clearcoat_normal_scale": getattr(coat.clearcoat_normal_texture, "scale", 1),
    }
    if sheen:
        factors["sheen"] = color(sheen.sheen_color_factor, "sheenColorFactor")
        factors["sheen_roughness"] = fraction(sheen.sheen_roughness_factor, "sheenRoughnessFactor")
    # Exporters write 0 or the largest float for the default, which is no attenuation.
    if 0 < (volume.attenuation_distance or 0) < LARGEST:
        factors["attenuation_distance"] = volume.attenuation_distance
        factors["attenuation_color"] = color(volume.attenuation_color, "attenuationColor")
    if glossy := extensions.glossy:
        roughness = 1 - fraction(glossy.glossiness_factor, "glossinessFactor")
        factors |= {
            "ior": INFINITE_IOR,
            "specular_color": color(glossy.specular_factor, "specularFactor"),
            "metallic": 0,
            "roughness": 1 if glossy.specular_glossiness_texture else roughness,
        }
    return factors


def extension_maps(extensions: MaterialExtensions) -> dict[str, TextureUse | None]:
    """Return the textures that the extensions give, by the Material's field."""
    coat, sheen, specular = extensions.clearcoat, extensions.sheen, extensions.specular
    uses = {
        "transmission_map": extensions.transmission.transmission_texture,
        "thickness_map": extensions.volume.thickness_texture,
        "specular_strength_map": specular.specular_texture,
        "specular_color_map": specular.specular_color_texture,
        "clearcoat_map": coat.clearcoat_texture,
        "clearcoat_roughness_map": coat.clearcoat_roughness_texture,
        "clearcoat_normal_map": coat.clearcoat_normal_texture,
        "sheen_map": sheen.sheen_color_texture if sheen else None,
        "sheen_roughness_map": sheen.sheen_roughness_texture if sheen else None,
    }
    if glossy := extensions.glossy:
        both = glossy.specular_glossiness_texture
        uses |= {"specular_color_map": both, "metallic_roughness_map": both}
    return uses


def roughness_map(specular_glossiness: ImageData, glossiness_factor: float) -> ImageData:
    """Return a map whose green is the roughness, from one whose alpha multiplies a glossiness."""
    levels = (255 - np.arange(256) * min(max(glossiness_factor, 0), 1)).round().astype(np.uint8)
    return ImageData(Image.fromarray(levels[specular_glossiness.pixels[..., 3]]).convert("RGB"))
