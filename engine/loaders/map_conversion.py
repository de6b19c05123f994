"""Converts the separate images of OBJ and FBX materials to the maps that a Material takes."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.maths.arrays import unit
from engine.resources.image_data import ImageData
from engine.resources.texture_map import TextureMap, state_of

_BUMP_HEIGHT = 4  # the height of white above black in a height map, in texels


def with_alpha(color: TextureMap | None, alpha: TextureMap | None) -> tuple[TextureMap | None, str]:
    """Return the colour map with the opacity map as its alpha, and the alpha mode that suits it."""
    if alpha is None:
        return color, "opaque"
    own = _pixels(alpha)
    is_the_colors = (
        color is not None and state_of(color).binding.picture is state_of(alpha).binding.picture
    )
    channel = 3 if own[..., 3].min() < 255 else 0
    if is_the_colors and not channel:
        return color, "opaque"
    colors, levels = _same_size(color, alpha)
    opacity = levels[..., channel]
    is_cut_out = np.mean((opacity > 32) & (opacity < 224)) < 0.1  # few texels are translucent
    merged = _like(color or alpha, np.dstack([colors[..., :3], opacity]))
    return merged, "mask" if is_cut_out else "blend"


def as_normals(bumps: TextureMap) -> TextureMap:
    """Return a bump map as a normal map.

    Exporters write both normal maps and height maps as "bump". A normal map is pale blue on
    average or, if it has only two channels, has a constant blue and a mean of 128 in the others.
    """
    pixels = _pixels(bumps).astype(np.float32)
    red, green, blue, _ = pixels.mean(axis=(0, 1))
    if blue > max(red, green, 128) + 32 and min(red, green) > 48:
        return bumps
    is_level = max(abs(red - 128), abs(green - 128)) < 32
    if is_level and np.ptp(pixels[..., 2]) <= 8 and _image(bumps).lacks_blue:
        return bumps
    heights = pixels[..., :3].mean(axis=2) * (_BUMP_HEIGHT / 255)
    down, right = ((np.roll(heights, -1, axis) - np.roll(heights, 1, axis)) / 2 for axis in (0, 1))
    normals = unit(np.dstack([-right, down, np.ones_like(heights)]), (0, 0, 1))
    return _like(bumps, (127.5 * (normals + 1)).round().astype(np.uint8))


def packed(roughness: TextureMap | None, metallic: TextureMap | None) -> TextureMap | None:
    """Return a metallic-roughness map: roughness in its green, and metallic in its blue."""
    if not (either := roughness or metallic):
        return None
    green, blue = (pixels[..., 0] for pixels in _same_size(roughness, metallic))
    return _like(either, np.dstack([green, green, blue]))


def inverted(texture: TextureMap) -> TextureMap:
    """Return a map's negative, such as the roughness of a glossiness map."""
    return _like(texture, 255 - _pixels(texture)[..., :3])


def _image(texture: TextureMap) -> ImageData:
    image = state_of(texture).binding.picture
    assert isinstance(image, ImageData)  # it came from a file
    return image


def _pixels(texture: TextureMap) -> NDArray[np.uint8]:
    return _image(texture).pixels


def _same_size(*textures: TextureMap | None) -> list[NDArray[np.uint8]]:
    """Return the maps' pixels, resized to the largest one's size. None gives white."""
    white = Image.new("RGBA", (1, 1), "white")
    images = [Image.fromarray(_pixels(texture)) if texture else white for texture in textures]
    size = max(image.size for image in images)
    return [np.asarray(image.resize(size)) for image in images]


def _like(texture: TextureMap, pixels: NDArray[np.uint8]) -> TextureMap:
    """Return a map of `pixels` with the options of `texture`."""
    return TextureMap(
        ImageData.of(Image.fromarray(pixels)), **state_of(texture).binding.changed_options()
    )
