"""Breaks text into lines, and each line into runs of one font and one direction."""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from PIL import ImageDraw, ImageFont

from engine.render.overlay import bidi
from engine.resources.font import Font, default_font, fallback_fonts

_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


class _Run(NamedTuple):
    text: str
    font: ImageFont.FreeTypeFont
    direction: str | None  # None if Pillow cannot shape text here
    width: float


class Line:
    """Lays out one line of text, in `font` and in the default fonts for what that lacks.

    `base` is its paragraph's bidirectional level.
    """

    def __init__(self, text: str, font: Font, pixels: int, base: int) -> None:
        levels = bidi.embedding_levels(text, base)
        styles = zip(levels, _fonts(text, font), text, strict=True)
        runs = [
            (level, _runs("".join(it[2] for it in group), face, pixels, level))
            for (level, face), group in itertools.groupby(styles, lambda it: it[:2])
            if face
        ]
        self._runs = list(itertools.chain.from_iterable(bidi.visual_order(runs)))
        self.width = sum(run.width for run in self._runs)

    def draw(self, canvas: ImageDraw.ImageDraw, left: float, baseline: int) -> None:
        for text, font, direction, width in self._runs:
            canvas.text((round(left), baseline), text, 255, font, anchor="ls", direction=direction)
            left += width


def lines_of(text: str, font: Font, pixels: int, width: float | None = None) -> list[Line]:
    """Break text at every kind of line ending, and where it is wider than `width` pixels."""
    return [
        line for paragraph in _paragraphs(text) for line in _wrapped(paragraph, font, pixels, width)
    ]


def missing_characters(text: str, font: Font) -> str:
    """Return the characters that neither `font` nor a default font has."""
    characters = set("".join(_paragraphs(text)))
    return "".join(
        sorted(it for it in characters if not (_is_invisible(it) or _first_having(it, font)))
    )


def _paragraphs(text: str) -> list[str]:
    # Composed, since macOS gives file names with Hangul and accents in separate parts.
    return [it.expandtabs(4) for it in _LINE_BREAK.split(unicodedata.normalize("NFC", text))]


def _wrapped(text: str, font: Font, pixels: int, width: float | None) -> Iterator[Line]:
    """Break between words, or within one that is too long: some scripts have no spaces."""
    base = bidi.paragraph_level(text)

    def width_of(count: int) -> float:
        return Line(text[:count], font, pixels, base).width

    while width and len(text) > 1:
        enough = 32
        while (fits := width_of(enough) <= width) and enough < len(text):
            enough *= 2
        if fits:
            break
        end = max(bisect.bisect_right(range(1, enough), width, key=width_of), 1)
        space = text.rfind(" ", 1, end + 1)
        while space < 0 and end > 1 and _is_mark(text[end]):  # it stays with its letter
            end -= 1
        yield Line(text[: space if space > 0 else end], font, pixels, base)
        text = text[space + 1 if space > 0 else end :]
    yield Line(text, font, pixels, base)


def _fonts(text: str, wanted: Font) -> Iterator[Font | None]:
    """Yield the font of each character, or None for one that is left out."""
    current = wanted
    for character in text:
        if _is_invisible(character):
            yield current if current.has(character) else None
            continue
        preferred = (current, wanted) if _is_mark(character) else (wanted, current)
        current = _first_having(character, *preferred) or wanted
        yield current


def _first_having(character: str, *preferred: Font) -> Font | None:
    for font in preferred:
        if character == " " or font.has(character):  # some fonts' box for "missing" is blank
            return font
    return next((it for it in (default_font(), *fallback_fonts()) if it.has(character)), None)


def _runs(text: str, font: Font, pixels: int, level: int) -> list[_Run]:
    """Return the pieces in which text of one font and direction is drawn, from left to right."""
    sized = font.sized(pixels)
    if sized.layout_engine == ImageFont.Layout.RAQM:
        direction = "rtl" if level % 2 else "ltr"
        return [_Run(text, sized, direction, sized.getlength(text, direction=direction))]
    # One character at a time: Pillow's basic layout rounds each advance to whole pixels, so a
    # line's width would depend on the screen's density.
    visual = text[::-1].translate(_MIRRORED) if level % 2 else text
    return [
        _Run(character, sized, None, pixels * font.advance(character, following))
        for character, following in itertools.zip_longest(visual, visual[1:], fillvalue="")
    ]


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _is_invisible(character: str) -> bool:
    """Return whether it is a control, a joiner, a byte order mark or a variation selector."""
    return unicodedata.category(character) in ("Cc", "Cf") or "\ufe00" <= character <= "\ufe0f"
