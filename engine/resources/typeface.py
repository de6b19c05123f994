"""Fonts."""

import functools
import io
from pathlib import Path
from weakref import WeakValueDictionary

from PIL import ImageFont

from engine.errors import BadFileError
from engine.paths import require_file, version_of
from engine.resources.resource import Resource

_in_use: "WeakValueDictionary[object, Typeface]" = WeakValueDictionary()
_NO_CHARACTER = "\uffff"
_MOST_SIZES = 16


class Typeface(Resource):
    def __init__(self, data: bytes) -> None:
        super().__init__()
        self.data = data
        self._fonts: dict[int, ImageFont.FreeTypeFont] = {}
        self._covers: dict[str, bool] = {}
        self._plain = ImageFont.truetype(io.BytesIO(data), 16, layout_engine=ImageFont.Layout.BASIC)
        self.name = self._plain.getname()[0]

    def sized(self, pixels: int) -> ImageFont.FreeTypeFont:
        if pixels not in self._fonts:
            if len(self._fonts) == _MOST_SIZES:  # a tween goes through many
                self._fonts.clear()
            self._fonts[pixels] = ImageFont.truetype(io.BytesIO(self.data), max(pixels, 1))
        return self._fonts[pixels]

    def lacks(self, text: str) -> str:
        """The characters that it would draw as the mark for a missing one."""
        for character in set(text) - self._covers.keys():
            is_unseen = character.isspace() or not character.isprintable()
            self._covers[character] = is_unseen or self._mark(character) != self._mark(
                _NO_CHARACTER
            )
        return "".join(sorted(character for character in set(text) if not self._covers[character]))

    def _mark(self, character: str) -> tuple[object, bytes]:
        return self._plain.getbbox(character), bytes(self._plain.getmask(character))


@functools.cache
def default_typeface() -> Typeface:
    """FiraGO: Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Georgian and Thai."""
    import pymupdf_fonts

    return Typeface(pymupdf_fonts.myfont("figo"))


def read_typeface(path: Path) -> Typeface:
    require_file(path, "font")
    version = version_of(path)
    try:
        return _in_use.get(version) or _in_use.setdefault(version, Typeface(path.read_bytes()))
    except OSError as error:
        raise BadFileError(f"{path} cannot be read as a font ({error}): use a TTF or OTF") from None
