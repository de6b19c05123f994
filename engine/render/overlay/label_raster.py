"""Draws a Label's text as an image, whose edges shaders/surface.glsl keeps sharp at any size."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from engine.core import limits
from engine.maths.color import linear_to_srgb
from engine.render.overlay.text_layout import lines_of
from engine.resources.font import Font

_PIXELS, _FEWEST_PIXELS = 96, 16  # the font's size in the image
_LONGEST_SIDE, _MOST_PIXELS = 4096, 2**22  # a long text is drawn smaller, to stay within these
_LEADING, _BORDER, _OUTLINE = 1.3, 0.14, 0.042  # times the font's size
_TO_SRGB = (255 * linear_to_srgb(np.arange(256) / 255)).round().astype(int).tolist()


class Lettering(NamedTuple):
    """Holds an image of text, and its measures in multiples of the font's size."""

    image: Image.Image
    width: float  # of the text, like the next
    height: float
    border: float  # round the text


def lettering(text: str, font: Font, width: float | None, align: float, outline: bool) -> Lettering:
    """Draw text in white. `width` is in multiples of the font's size, and `align` from 0 to 1."""
    limits.HUD_TEXT.check(len(text), "a Label")
    pixels = _PIXELS
    while True:
        lines = lines_of(text, font, pixels, width and width * pixels)
        border, step = math.ceil(pixels * _BORDER), round(pixels * _LEADING)
        inner = max(math.ceil(max(line.width for line in lines)), 1), step * len(lines)
        size = inner[0] + 2 * border, inner[1] + 2 * border
        fit = min(_LONGEST_SIDE / max(size), math.sqrt(_MOST_PIXELS / math.prod(size)))
        if fit >= 1 or pixels == _FEWEST_PIXELS:
            break
        pixels = max(int(0.95 * fit * pixels), _FEWEST_PIXELS)
    limits.check_image_size(size, f"the Label {text[:20]!r}")
    mask, (ascent, descent) = Image.new("L", size), font.sized(pixels).getmetrics()
    baseline = border + (step + ascent - descent) // 2
    for row, line in enumerate(lines):
        left = border + round((inner[0] - line.width) * align)
        line.draw(ImageDraw.Draw(mask), left, baseline + row * step)
    fill = edge = mask.filter(ImageFilter.BoxBlur(0.5))  # a wider ramp gives smoother curves
    if outline:
        fill = fill.point(_TO_SRGB)
        edge = mask.filter(ImageFilter.GaussianBlur(pixels * _OUTLINE))
        edge = edge.point([min(6 * level, 255) for level in range(256)])
    else:
        fill = Image.new("L", size, 255)
    # With no alpha of 0, its colours are not spread into the gaps as a cut-out's are.
    image = Image.merge("RGBA", (fill, fill, fill, edge.point([1, *range(1, 256)])))
    return Lettering(image, inner[0] / pixels, inner[1] / pixels, border / pixels)
