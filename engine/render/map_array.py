"""Packs a material's less common maps into one array texture, since samplers are scarce."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from engine.extract.material_extensions import LAYERED_MAPS
from engine.gpu.device import Device
from engine.gpu.targets import Layer
from engine.gpu.textures import RGBA8, Texture
from engine.render.drawn_texture import DrawnTexture
from engine.resources.image_data import ImageData
from engine.resources.render_texture import RenderTexture
from engine.resources.texel_filters import array_size
from engine.resources.texture_map import WRAPS, Picture, TextureBinding

Source = tuple[Picture, bool]  # a picture, and whether it is magnified with no filtering


def layers_of(
    maps: Sequence[tuple[str, TextureBinding]],
) -> tuple[list[Source], list[tuple[int, ...]]]:
    """Return the distinct layers that these maps need, and `map_layers` for shaders/maps.glsl."""
    sources: dict[Source, int] = {}
    rows: dict[str, tuple[int, ...]] = dict.fromkeys(LAYERED_MAPS, (0, 0, 0, 0))
    for name, (picture, sampling, _) in maps:
        if name == "clearcoat_normal_map" and isinstance(picture, ImageData):
            picture = picture.as_normal_map()
        is_nearest = sampling.magnify == "nearest"
        layer = sources.setdefault((picture, is_nearest), len(sources))
        rows[name] = layer, *map(WRAPS.index, sampling.wrap), is_nearest
    return list(sources), list(rows.values())


class MapArray:
    """Holds pictures as the layers of a `texture`, all stretched to one size."""

    def __init__(
        self,
        device: Device,
        sources: Sequence[Source],
        drawn: Callable[[RenderTexture], DrawnTexture],
    ) -> None:
        width, height = array_size([picture.size for picture, _ in sources])
        layers = np.zeros((len(sources), height, width, 4), np.uint8)
        self._drawn: dict[int, DrawnTexture] = {}
        self._versions: list[int] = []
        for layer, (picture, is_nearest) in enumerate(sources):
            if isinstance(picture, RenderTexture):
                self._drawn[layer] = drawn(picture)
            else:
                layers[layer] = np.asarray(_stretched(picture, (width, height), is_nearest))
        self.texture = Texture(device, (width, height, len(layers)), RGBA8, layers).mipmapped()

    def refresh(self) -> None:
        """Copy what cameras have drawn since the last call. It may bind another framebuffer."""
        if (versions := [it.version for it in self._drawn.values()]) != self._versions:
            for layer, source in self._drawn.items():
                source.copy_to(Layer(self.texture, layer))
            self._versions = versions
            self.texture.mipmapped()

    def delete(self) -> None:
        self.texture.delete()


def _stretched(picture: ImageData, size: tuple[int, int], is_nearest: bool) -> Image.Image:
    image = Image.fromarray(picture.pixels)
    how = Image.Resampling.NEAREST if is_nearest else Image.Resampling.BILINEAR
    # Channel by channel, or Pillow would multiply the others by alpha, which here is data.
    return Image.merge("RGBA", [channel.resize(size, how) for channel in image.split()])
