"""Converts glTF materials and textures to Materials and TextureMaps."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from engine.components import Material
from engine.core import limits
from engine.loaders.factors import color_in_range, number_in_range
from engine.loaders.gltf import schema
from engine.loaders.gltf.container import Container
from engine.loaders.gltf.material_extensions import extension_factors, extension_maps, roughness_map
from engine.loaders.gltf.schema import TextureUse, pick
from engine.loaders.load_context import LoadContext, error_context
from engine.maths.color import linear_to_srgb
from engine.resources.image_data import ImageData, pixel_count
from engine.resources.texel_filters import array_size
from engine.resources.texture_map import TextureMap

_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_FILTERS = {  # by GL constant: the filter within a mipmap level, and between levels
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}


class Materials:
    """Builds a document's materials on first use. The index None means the default material."""

    def __init__(self, container: Container, context: LoadContext) -> None:
        self._container, self._document, self._context = container, container.document, context
        self._decoded_images: dict[int, ImageData] = {}
        self._roughness_maps: dict[tuple[int, float], ImageData] = {}  # by image and glossiness
        self._pixel_count = 0
        self._arrays: set[frozenset[int | None]] = set()  # by their images
        self._built: dict[tuple[int | None, bool], Material] = {}

    def decode_images(self, materials: set[int | None], progress_fraction: float) -> None:
        """Decode the images that these materials use, in parallel: it is most of a load's time.

        `progress_fraction` is the fraction of the progress bar that this takes.
        """
        sources: dict[int, Path | bytes] = {}
        for material in materials:
            with error_context(f"materials[{material}]"):
                for use in self._uses(material).values():
                    if (image := self._image_of(use)) is not None and image not in sources:
                        sources[image] = self._source(image)
        self._count_pixels(sum(map(pixel_count, sources.values())))
        with ThreadPoolExecutor() as pool:
            tasks = {
                image: pool.submit(ImageData.of, source, upright=False)
                for image, source in sources.items()
            }
            for done, (image, task) in enumerate(tasks.items(), 1):
                with error_context(f"images[{image}]"):
                    self._decoded_images[image] = task.result()
                self._context.report(progress_fraction * done / len(tasks))

    def uv_sets(self, index: int | None) -> list[int]:
        """Return the two UV sets that a mesh keeps: 0 and 1, unless this material reads others."""
        used = sorted({_uv_set(use) for use in self._uses(index).values()})
        if len(used) > 2:
            self._context.warn(f"materials[{index}] reads more than two UV sets, and gets two")
        return sorted([*used, *(spare for spare in (0, 1) if spare not in used)][:2])

    def get(self, index: int | None, *, lit: bool) -> Material:
        """Return a material. It is unlit unless `lit`, as for lines that have no normals."""
        if (index, lit) not in self._built:
            with error_context(f"materials[{index}]"):
                self._built[index, lit] = self._build(index, lit)
        return self._built[index, lit]

    def _count_pixels(self, more: int) -> None:
        self._pixel_count += more
        limits.MODEL_PIXELS.check(self._pixel_count)

    def _entry(self, index: int | None) -> schema.Material:
        materials = self._document.materials
        return schema.Material() if index is None else pick(materials, index, "materials")

    def _uses(self, index: int | None) -> dict[str, TextureUse]:
        entry = self._entry(index)
        glossy, base = entry.extensions.glossy, entry.pbr_metallic_roughness
        uses = {"color_map": glossy.diffuse_texture if glossy else base.base_color_texture}
        if entry.extensions.unlit is None:
            uses |= {
                "metallic_roughness_map": base.metallic_roughness_texture,
                "normal_map": entry.normal_texture,
                "occlusion_map": entry.occlusion_texture,
                "emissive_map": entry.emissive_texture,
                **extension_maps(entry.extensions),
            }
        return {name: use for name, use in uses.items() if use}

    def _build(self, index: int | None, lit: bool) -> Material:
        entry = self._entry(index)
        factors, is_unlit = entry.pbr_metallic_roughness, entry.extensions.unlit is not None

        def warn(message: str) -> None:
            self._context.warn(f"materials[{index}]: {message}")

        def fraction(value: float, name: str) -> float:
            return number_in_range(value, name, warn)

        glossy = entry.extensions.glossy
        *color, alpha = glossy.diffuse_factor if glossy else factors.base_color_factor
        brightest = max(*entry.emissive_factor, 1)  # older exporters write strengths above 1 here
        material = Material(
            "pbr" if lit and not is_unlit else "unlit",
            linear_to_srgb(color_in_range(color, "baseColorFactor", warn)).tolist(),
            metallic=fraction(factors.metallic_factor, "metallicFactor"),
            roughness=fraction(factors.roughness_factor, "roughnessFactor"),
            normal_scale=entry.normal_texture.scale if entry.normal_texture else 1,
            occlusion_strength=fraction(
                getattr(entry.occlusion_texture, "strength", 1), "strength"
            ),
            emissive=linear_to_srgb(
                np.divide(entry.emissive_factor, brightest) * (not is_unlit)
            ).tolist(),
            emissive_strength=brightest * entry.extensions.emission.emissive_strength,
            opacity=1 if entry.alpha_mode == "OPAQUE" else fraction(alpha, "alpha"),
            alpha_mode=entry.alpha_mode.lower(),
            alpha_cutoff=fraction(min(entry.alpha_cutoff, 1), "alphaCutoff"),
            double_sided=entry.double_sided,
        )
        if entry.alpha_mode == "MASK" and entry.alpha_cutoff > 1:  # valid, and it hides everything
            material.opacity = 0
        if entry.extensions != schema.MaterialExtensions():
            for name, value in extension_factors(entry.extensions, warn).items():
                setattr(material, name, value)
        for name, use in self._uses(index).items():
            is_glossiness = name == "metallic_roughness_map"
            glossiness = glossy.glossiness_factor if glossy and is_glossiness else None
            setattr(material, name, self._map(use, self.uv_sets(index), glossiness))
        self._count_array(entry)
        return material

    def _count_array(self, entry: schema.Material) -> None:
        """Count the copy that the GPU has of each combination of the extensions' textures."""
        uses = [use for use in extension_maps(entry.extensions).values() if use]
        if uses and entry.extensions.unlit is None:
            uses += [entry.occlusion_texture] if entry.occlusion_texture else []
            images = frozenset(map(self._image_of, uses))
            sizes = [self._decoded_images[it].size for it in images if it is not None]
            if sizes and images not in self._arrays:
                self._arrays.add(images)
                self._count_pixels(len(sizes) * math.prod(array_size(sizes)))

    def _map(
        self, use: TextureUse, uv_sets: list[int], glossiness: float | None
    ) -> TextureMap | None:
        """Return a texture as a map. Given a `glossiness` factor, it becomes one of roughness."""
        image = self._image_of(use)
        if image is None:
            self._context.warn(
                f"textures[{use.index}] has no PNG, JPEG, WebP or KTX2, and is left out"
            )
            return None
        chosen, transform = self._document.textures[use.index].sampler, use.extensions.transform
        samplers = self._document.samplers
        sampler = schema.Sampler() if chosen is None else pick(samplers, chosen, "samplers")
        minify, mipmaps = _FILTERS[sampler.min_filter]
        picture = self._decoded_images[image]
        if glossiness is not None:
            if (image, glossiness) not in self._roughness_maps:
                self._count_pixels(math.prod(picture.size))
                self._roughness_maps[image, glossiness] = roughness_map(picture, glossiness)
            picture = self._roughness_maps[image, glossiness]
        return TextureMap(
            picture,
            uv_set=int(_uv_set(use) == uv_sets[1]),
            offset=transform.offset,
            rotation=math.degrees(transform.rotation),
            scale=transform.scale,
            wrap=(_WRAPS[sampler.wrap_s], _WRAPS[sampler.wrap_t]),
            magnify=_FILTERS[sampler.mag_filter][0],
            minify=minify,
            mipmaps=mipmaps,
        )

    def _image_of(self, use: TextureUse) -> int | None:
        texture = pick(self._document.textures, use.index, "textures")
        # KTX2 is last: it is decoded to plain texels, so a fallback looks better at the same cost.
        sources = texture.extensions.webp.source, texture.source, texture.extensions.basisu.source
        return next((source for source in sources if source is not None), None)

    def _source(self, index: int) -> Path | bytes:
        image = pick(self._document.images, index, "images")
        with error_context(f"images[{index}]"):
            if image.buffer_view is not None:
                return bytes(self._container.view(image.buffer_view))
            if image.uri is None:
                raise ValueError("it has neither a uri nor a bufferView")
            return self._container.located(image.uri, "texture")


def _uv_set(use: TextureUse) -> int:
    chosen = use.extensions.transform.tex_coord
    return use.tex_coord if chosen is None else chosen
