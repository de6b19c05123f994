"""The HUD's text and crosshairs as pictures: white on a soft shadow, to read against anything."""

import math
import unicodedata
from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from engine import limits
from engine.resources.typeface import Typeface

_LEADING = 1.3  # times the text's size
_SHADOW = 0.75
_OVERSAMPLING = 4
# Scripts whose letters join, reorder or stack.
_SHAPED = ("ARABIC", "HEBREW", "DEVANAGARI", "BENGALI", "TAMIL", "TELUGU", "THAI", "KHMER")


def margin(pixels: float) -> int:
    """The border round a picture of this size, which holds its shadow."""
    return 2 + round(pixels / 4)


def text_picture(
    text: str, typeface: Typeface, pixels: int, width: float | None, align: float
) -> Image.Image:
    """`align` runs from 0, flush left, to 1. The size does not depend on which letters are tall."""
    limits.HUD_TEXT.check(len(text), "a HudText")
    font, border, step = typeface.sized(pixels), margin(pixels), round(pixels * _LEADING)
    lines = [line for part in text.expandtabs(4).split("\n") for line in wrapped(part, font, width)]
    lengths = [font.getlength(line) for line in lines]
    inner = math.ceil(max(lengths))
    size = inner + 2 * border, step * len(lines) + 2 * border
    limits.check_picture(size, f"the HudText {text[:20]!r}")
    mask = Image.new("L", size)
    for row, (line, length) in enumerate(zip(lines, lengths, strict=True)):
        place = border + round((inner - length) * align), border + row * step + step // 2
        ImageDraw.Draw(mask).text(place, line, 255, font, anchor="lm")
    return _shadowed(mask, pixels / 12)


def crosshair_picture(shape: str, pixels: int) -> Image.Image:
    border, line = margin(pixels), max(round(pixels / 14), 1) * 2 * _OVERSAMPLING
    side = (pixels + pixels % 2 + 2 * border) * _OVERSAMPLING  # even, so that it has a middle
    mask, low = Image.new("L", (side, side)), border * _OVERSAMPLING
    draw, high, middle = ImageDraw.Draw(mask), side - low - 1, side // 2
    if shape == "cross":
        near, far = middle - line // 2, middle + line // 2 - 1
        draw.rectangle((low, near, high, far), 255)
        draw.rectangle((near, low, far, high), 255)
        draw.rectangle((middle - line, middle - line, middle + line - 1, middle + line - 1), 0)
    else:
        draw.ellipse((low, low, high, high), 255 * (shape == "dot"), 255, line * 3 // 4)
    return _shadowed(mask.reduce(_OVERSAMPLING), 1)


def needs_shaping(text: str) -> bool:
    return any(unicodedata.name(character, "").startswith(_SHAPED) for character in set(text))


def wrapped(line: str, font: ImageFont.FreeTypeFont, width: float | None) -> Iterator[str]:
    """Broken between words, or within one that is too long: some scripts have no spaces."""
    while width and len(line) > 1 and font.getlength(line) > width:
        fitting = 1
        while font.getlength(line[: fitting + 1]) <= width:
            fitting += 1
        space = line.rfind(" ", 1, fitting + 1)
        yield line[: space if space > 0 else fitting]
        line = line[space + 1 if space > 0 else fitting :]
    yield line


def _shadowed(mask: Image.Image, blur: float) -> Image.Image:
    """Premultiplied."""
    alpha = mask.filter(ImageFilter.GaussianBlur(blur)).point(lambda v: min(2 * v, 255) * _SHADOW)
    alpha.paste(255, mask=mask)
    return Image.merge("RGBa", (mask, mask, mask, alpha))
