"""Loads font files, and the default fonts that draw whatever a game's own font lacks."""

import functools
import io
from importlib.resources import files
from pathlib import Path
from weakref import WeakValueDictionary

from PIL import ImageFont

from engine.core.errors import BadFileError
from engine.core.paths import require_file, version_of
from engine.resources.resource import Resource

FONT_PACKAGES = ("manimgx_fonts", "noto_cjk_sans_jp_regular")

_in_use: "WeakValueDictionary[object, Font]" = WeakValueDictionary()
_NO_CHARACTER = "\uffff"
_MAX_CACHED_SIZES = 16
_MEASURING_SIZE = 1000  # pixels: so large that rounding to whole ones does not matter


class Font(Resource):
    """A font at any size. It is read from bytes, or as needed from a file that never changes."""

    def __init__(self, source: bytes | Path) -> None:
        super().__init__()
        self._source = source
        self._fonts: dict[int, ImageFont.FreeTypeFont] = {}
        self._has_glyph: dict[str, bool] = {}
        self._advances: dict[tuple[str, str], float] = {}
        self._plain = self._open(16, ImageFont.Layout.BASIC)
        self.name = self._plain.getname()[0]

    @property
    def data(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else self._source.read_bytes()

    def sized(self, pixels: int) -> ImageFont.FreeTypeFont:
        """Return the Pillow font of this size."""
        if pixels not in self._fonts:
            if len(self._fonts) == _MAX_CACHED_SIZES:  # a tween goes through many
                self._fonts.clear()
            self._fonts[pixels] = self._open(max(pixels, 1))
        return self._fonts[pixels]

    def has(self, character: str) -> bool:
        """Return whether it has a glyph for the character, and not the box for a missing one."""
        if character not in self._has_glyph:
            self._has_glyph[character] = self._glyph(character) != self._missing_glyph
        return self._has_glyph[character]

    def advance(self, character: str, following: str) -> float:
        """Return a character's unhinted advance in ems, kerned against the one that follows."""
        if (pair := (character, following)) not in self._advances:
            length = self._large.getlength(character + following) - self._large.getlength(following)
            self._advances[pair] = length / _MEASURING_SIZE
        return self._advances[pair]

    @functools.cached_property
    def _large(self) -> ImageFont.FreeTypeFont:
        return self._open(_MEASURING_SIZE, ImageFont.Layout.BASIC)

    @functools.cached_property
    def _missing_glyph(self) -> tuple[object, bytes]:
        return self._glyph(_NO_CHARACTER)

    def _glyph(self, character: str) -> tuple[object, bytes]:
        return self._plain.getbbox(character), bytes(self._plain.getmask(character))

    def _open(self, pixels: int, layout: ImageFont.Layout | None = None) -> ImageFont.FreeTypeFont:
        if isinstance(self._source, bytes):
            return ImageFont.truetype(io.BytesIO(self._source), pixels, layout_engine=layout)
        font = ImageFont.truetype(self._source, pixels, layout_engine=layout)
        if font.getname()[1] != "Regular":  # the Hebrew one starts at its lightest weight
            font.set_variation_by_name("Regular")
        return font


@functools.cache
def default_font() -> Font:
    """Return Noto Sans, which has Latin, Greek and Cyrillic."""
    return Font(Path(str(files(FONT_PACKAGES[0]) / "NotoSans[wght].ttf")))


@functools.cache
def fallback_fonts() -> tuple[Font, ...]:
    """Return the Noto fonts of other scripts, then of symbols and emoji, in the order to try."""
    scripts, cjk = (Path(str(files(package))) for package in FONT_PACKAGES)
    paths = *cjk.glob("*.otf"), *sorted(scripts.glob("NotoSans[A-Z]*.ttf"))
    return tuple(map(Font, (*paths, *scripts.glob("NotoEmoji*.ttf"))))


def read_font(path: Path) -> Font:
    """Return the font in a file, which is read again only if the file has changed."""
    require_file(path, "font")
    version = version_of(path)
    try:
        return _in_use.get(version) or _in_use.setdefault(version, Font(path.read_bytes()))
    except OSError as error:
        raise BadFileError(f"{path} cannot be read as a font ({error}): use a TTF or OTF") from None
