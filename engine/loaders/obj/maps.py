"""Parses an MTL file's texture statements."""

import re
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from engine.loaders.confinement import OutsideFolderError, is_file
from engine.loaders.load_context import LoadContext, error_context
from engine.loaders.obj.statements import Statement, encoding_advice, without_comment
from engine.resources.image_data import ImageData
from engine.resources.texture_map import TextureMap, state_of

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?:(s|o|t|bm|mm|boost|texres)((?:\s+{_NUMBER}(?=\s)){{1,3}})"
    r"|(blendu|blendv|cc|clamp|imfchan|type)\s+(\S+))\s+"
)
_TRAILING = re.compile(rf"\s-bm\s+({_NUMBER})$")  # some exporters put it after the name
_APPLIED = ("s", "o", "bm", "clamp")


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
