"""Draws one tile of the Files panel: a thumbnail or an icon, and a name under it."""

import functools

from slimgui import imgui

from engine.sandbox import theme
from engine.sandbox.files.listing import Entry
from engine.sandbox.files.thumbnails import Thumbnail
from engine.sandbox.gui import printable
from engine.sandbox.painter import Painter

Point = tuple[float, float]

SIDE, WIDTH, HEIGHT = 72, 96, 100  # points: of the picture, and of the whole tile
_COLORS: dict[str, theme.Rgba] = {
    "folder": (0.5, 0.57, 0.72, 1),
    "scene": theme.ACCENT,
    "model": (0.45, 0.7, 1, 1),
    "texture": (0.95, 0.55, 0.6, 1),
    "sound": (0.45, 0.85, 0.63, 1),
    "shader": (0.75, 0.6, 1, 1),
    "font": (0.8, 0.8, 0.8, 1),
}


def draw_picture(
    entry: Entry, thumbnail: Thumbnail | None, corner: Point, painter: Painter
) -> None:
    """Draw a square of `SIDE` points. The stripe under a file has the colour of its kind."""
    draw_list, (x, y) = imgui.get_window_draw_list(), corner
    color, end = theme.packed(_COLORS[entry.kind]), (x + SIDE, y + SIDE)
    if entry.kind == "folder":
        back = theme.packed(_COLORS["folder"], 0.6)
        draw_list.add_rect_filled((x + 8, y + 13), (x + 34, y + 30), back, 4)
        draw_list.add_rect_filled((x + 8, y + 20), (x + SIDE - 8, y + SIDE - 10), color, 4)
        return
    draw_list.add_rect_filled(corner, end, imgui.get_color_u32(imgui.Col.FRAME_BG), 4)
    if thumbnail and thumbnail.texture:
        width, height = thumbnail.texture.size
        left, top = (round(SIDE * (1 - it / max(width, height)) / 2) for it in (width, height))
        low, high = (x + left, y + top), (end[0] - left, end[1] - top)
        image = painter.image_id(thumbnail.texture)
        draw_list.add_image_rounded(image, low, high, (0, 0), (1, 1), imgui.COL32_WHITE, 4)
    else:
        is_damaged = bool(thumbnail and thumbnail.error)
        color = theme.packed(theme.ERROR) if is_damaged else color
        word = "damaged" if is_damaged else entry.name.rpartition(".")[2].upper()
        across, down = imgui.calc_text_size(word)
        draw_list.add_text((x + (SIDE - across) // 2, y + (SIDE - down) // 2), color, word)
    draw_list.add_rect_filled((x + 3, end[1] - 2), (end[0] - 3, end[1]), color, 1)


def draw_tile(
    entry: Entry, thumbnail: Thumbnail | None, painter: Painter, *, is_chosen: bool
) -> None:
    """Draw a tile over the last widget."""
    draw_list, (x, y) = imgui.get_window_draw_list(), imgui.get_item_rect_min()
    if is_chosen or imgui.is_item_hovered():
        fill = imgui.get_color_u32(imgui.Col.HEADER if is_chosen else imgui.Col.HEADER_HOVERED)
        draw_list.add_rect_filled((x, y), (x + WIDTH, y + HEIGHT), fill, 5)
    draw_picture(entry, thumbnail, (x + (WIDTH - SIDE) // 2, y + 5), painter)
    name = _shortened(entry.name)
    left = x + (WIDTH - imgui.calc_text_size(name)[0]) // 2
    draw_list.add_text((left, y + SIDE + 8), imgui.get_color_u32(imgui.Col.TEXT), name)


@functools.lru_cache(maxsize=1024)
def _shortened(name: str) -> str:
    """Return a name that fits a tile. It loses its middle, since names differ most at the ends."""
    text = whole = printable(name)
    kept = min(len(whole), 30)
    while kept > 2 and imgui.calc_text_size(text)[0] > WIDTH - 4:
        kept -= 1
        text = f"{whole[: kept // 2]}\u2026{whole[kept // 2 - kept :]}"
    return text
