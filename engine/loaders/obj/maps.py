"""Parses an MTL file's texture statements, and converts their images to a Material's maps."""

import re
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.loaders.confinement import OutsideFolderError, is_file
from engine.loaders.load_context import LoadContext, error_context
from engine.loaders.obj.statements import Statement, encoding_advice, without_comment
from engine.maths.arrays import unit
from engine.resources.image_data import ImageData
from engine.resources.texture_map import TextureMap, state_of

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?:(s|o|t|bm|mm|boost|texres)((?:\s+{_NUMBER}(?=\s)){{1,3}})"
    r"|(blendu|blendv|cc|clamp|imfchan|type)\s+(\S+))\s+"
)
_TRAILING = re.compile(rf"\s-bm\s+({_NUMBER})$")  # some exporters put it after the name
_APPLIED = ("s", "o", "bm", "clamp")
_BUMP_HEIGHT = 4  # the height of white above black in a height map, in texels


class MapLine(NamedTuple):
    """A parsed texture statement, such as `map_Kd -s 2 2 wood.png`."""

    line: int
    path: Path
    options: dict[str, list[str]]

    @property
    def strength(self) -> float:
        """The bump multiplier, from the -bm option."""
        return float(self.options.get("bm", ["1"])[0])

    def texture(self, decoding: "Future[ImageData]") -> TextureMap:
        """Wait for the image to be decoded, and return it as a map with this line's options."""
        across, up, *_ = map(float, [*self.options.get("s", ()), 1, 1])
        right, above, *_ = map(float, [*self.options.get("o", ()), 0, 0])
        wrap = "clamp" if self.options.get("clamp") == ["on"] else "repeat"
        offset = right, 1 - up - above  # OBJ measures from an image's bottom edge
        with error_context(f"line {self.line}"):
            image = decoding.result()
            texture = TextureMap(image, scale=(across, up), offset=offset, wrap=wrap)
        # A saved scene embeds the texels if naming the file would turn them, or is not possible.
        if not (image.ignores_orientation or encoding_advice(str(self.path))):
            state_of(texture).path = self.path
        return texture


def read_map(statement: Statement, library: Path, context: LoadContext) -> MapLine | None:
    """Parse a texture statement: options, and then a file name that may hold spaces.

    If the file is missing or may not be read, warn and return None.
    """
    line, text = statement.line, without_comment(statement.text)
    options: dict[str, list[str]] = {}
    while match := _OPTION.match(text):
        options[match[1] or match[3]] = (match[2] or match[4]).split()
        text = text[match.end() :]
    if others := sorted(options.keys() - _APPLIED):
        context.warn(f"{library.name} is drawn without the map options -{', -'.join(others)}")
    if trailing := _TRAILING.search(text):
        text, options["bm"] = text[: trailing.start()].rstrip(), [trailing[1]]
    try:
        path = context.confinement.find(text.strip('"'), image=True, start=library.parent)
    except OutsideFolderError as error:
        context.warn(f"it is drawn without a texture: {error}")
        return None
    if is_file(path):
        return MapLine(line, path, options)
    context.warn(f"there is no {path}, so it is drawn without that texture{encoding_advice(text)}")
    return None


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
