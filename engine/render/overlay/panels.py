"""Draws the overlay's panels, which are tables of text, as images."""

import functools

from PIL import Image, ImageDraw

from engine.render.overlay.text_layout import lines_of
from engine.resources.font import default_font

Row = tuple[str, str]  # a row of two empty strings is a gap
GAP: Row = ("", "")

_TEXT_HEIGHT, _LINE_HEIGHT, _PADDING, _GUTTER = 13, 17, 10, 14  # in points
BACKGROUND, TEXT_COLOR, LABEL_COLOR = (10, 12, 18, 190), (214, 218, 226), (255, 196, 112)


@functools.lru_cache(maxsize=256)
def text_mask(text: str, height: int) -> Image.Image:
    """Draw one line of text as a mask. It is cached, since most of a panel never changes."""
    [line] = lines_of(" ".join(text.splitlines()), default_font(), height)
    mask = Image.new("L", (round(line.width) + 1, height * 3 // 2))
    line.draw(ImageDraw.Draw(mask), 0, height)
    return mask


def panel(rows: list[Row], scale: float) -> Image.Image:
    """Return an image of two columns of text on a rounded card, at `scale` pixels a point."""
    line, padding = round(_LINE_HEIGHT * scale), round(_PADDING * scale)
    cells = [[text_mask(text, round(_TEXT_HEIGHT * scale)) for text in row] for row in rows]
    first, second = (max(cell.width for cell in column) for column in zip(*cells, strict=True))
    indent = first + round(_GUTTER * scale) if any(name for name, _ in rows) else 0
    heights = [line // 2 if row == GAP else line for row in rows]
    card = Image.new("RGBA", (2 * padding + indent + second, 2 * padding + sum(heights)))
    outline = (0, 0, card.width - 1, card.height - 1)
    ImageDraw.Draw(card).rounded_rectangle(outline, padding // 2, BACKGROUND)
    top = padding
    for (name, value), height in zip(cells, heights, strict=True):
        card.paste(LABEL_COLOR, (padding, top), name)
        card.paste(TEXT_COLOR, (padding + indent, top), value)
        top += height
    return card
