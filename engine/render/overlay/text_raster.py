"""Draws the HUD's text and crosshairs as images: white on a soft shadow, to read on anything."""

import math
import unicodedata

from PIL import Image, ImageDraw, ImageFilter

from engine.core import limits
from engine.render.overlay.text_layout import lines_of
from engine.resources.font import Font

_LEADING = 1.3  # times the text's size
_SHADOW = 0.75
_OVERSAMPLING = 4
# Scripts whose letters join, reorder or stack.
_SHAPED = (
    *("ARABIC", "HEBREW POINT", "THAI", "LAO", "KHMER", "MYANMAR", "SINHALA", "DEVANAGARI"),
    *("BENGALI", "GUJARATI", "GURMUKHI", "KANNADA", "MALAYALAM", "ORIYA", "TAMIL", "TELUGU"),
)


def margin(pixels: float) -> int:
    """Return the width of the border that holds the shadow of a mark `pixels` tall."""
    return 2 + round(pixels / 4)


def text_size(text: str, font: Font, pixels: int, width: float | None) -> tuple[int, int]:
    """Return the size of `text_picture`'s image without its border."""
    limits.HUD_TEXT.check(len(text), "a HudText")
    lines = lines_of(text, font, pixels, width)
    return math.ceil(max(line.width for line in lines)), round(pixels * _LEADING) * len(lines)


def text_picture(
    text: str, font: Font, pixels: int, width: float | None, align: float
) -> Image.Image:
    """Draw text, `pixels` tall. `align` runs from 0, flush left, to 1, flush right."""
    limits.HUD_TEXT.check(len(text), "a HudText")
    border, step = margin(pixels), round(pixels * _LEADING)
    lines = lines_of(text, font, pixels, width)
    inner = math.ceil(max(line.width for line in lines))
    size = inner + 2 * border, step * len(lines) + 2 * border
    limits.check_image_size(size, f"the HudText {text[:20]!r}")
    mask = Image.new("L", size)
    ascent, descent = font.sized(pixels).getmetrics()
    baseline = border + (step + ascent - descent) // 2
    for row, line in enumerate(lines):
        left = border + round((inner - line.width) * align)
        line.draw(ImageDraw.Draw(mask), left, baseline + row * step)
    return _shadowed(mask, pixels / 12)


def crosshair_picture(shape: str, pixels: int) -> Image.Image:
    """Draw a crosshair that is `pixels` across."""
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
    """Return whether the text has letters that must join, reorder or stack."""
    return any(unicodedata.name(character, "").startswith(_SHAPED) for character in set(text))


def _shadowed(mask: Image.Image, blur: float) -> Image.Image:
    """Return the mask in white over a blurred shadow, with premultiplied alpha."""
    alpha = mask.filter(ImageFilter.GaussianBlur(blur)).point(lambda v: min(2 * v, 255) * _SHADOW)
    alpha.paste(255, mask=mask)
    return Image.merge("RGBa", (mask, mask, mask, alpha))
