"""The sandbox's colours, spacing and text size."""

from slimgui import imgui
from slimgui.imgui import Col

Rgba = tuple[float, float, float, float]

TEXT_SIZE = 12.5  # the em size, in points
# the selection, and highlighted text
ACCENT: Rgba = (1, 0.77, 0.44, 1)
SELECTED: Rgba = (0.96, 0.48, 0.14, 1)  # what is selected, apart from the active entity
TRIGGER: Rgba = (0.45, 0.92, 0.6, 0.8)  # a collider that has no mesh
ERROR: Rgba = (1, 0.48, 0.42, 1)
# guide lines: light shapes and the game camera's frustum
GUIDE: Rgba = (0.45, 0.8, 1, 0.9)
AXES: tuple[Rgba, ...] = ((1, 0.36, 0.36, 1), (0.5, 0.9, 0.4, 1), (0.38, 0.6, 1, 1))
DISABLED: Rgba = (0.52, 0.55, 0.62, 1)

_PANEL, _FIELD = (0.055, 0.063, 0.086, 0.96), (0.12, 0.135, 0.175, 1)
_RAISED, _CHOSEN = (0.19, 0.21, 0.27, 1), (0.4, 0.3, 0.16, 1)
_COLORS: dict[Rgba, tuple[Col, ...]] = {
    (0.86, 0.87, 0.9, 1): (Col.TEXT,),
    DISABLED: (Col.TEXT_DISABLED,),
    _PANEL: (Col.WINDOW_BG, Col.MENU_BAR_BG),
    (0.075, 0.085, 0.115, 1): (Col.POPUP_BG, Col.TITLE_BG, Col.TITLE_BG_ACTIVE),
    _FIELD: (Col.FRAME_BG, Col.BUTTON, Col.TAB, Col.CHECKBOX_SELECTED_BG, Col.TABLE_HEADER_BG),
    _RAISED: (
        *(Col.FRAME_BG_HOVERED, Col.FRAME_BG_ACTIVE, Col.BUTTON_HOVERED, Col.HEADER_HOVERED),
        *(Col.TAB_HOVERED, Col.BORDER, Col.SEPARATOR, Col.SCROLLBAR_GRAB),
    ),
    _CHOSEN: (
        *(Col.BUTTON_ACTIVE, Col.HEADER, Col.HEADER_ACTIVE, Col.TAB_SELECTED),
        *(Col.TEXT_SELECTED_BG, Col.SEPARATOR_HOVERED, Col.SEPARATOR_ACTIVE),
    ),
    ACCENT: (Col.CHECK_MARK, Col.SLIDER_GRAB, Col.SLIDER_GRAB_ACTIVE, Col.DRAG_DROP_TARGET),
    (0, 0, 0, 0): (Col.SCROLLBAR_BG, Col.RESIZE_GRIP),
    (0, 0, 0, 0.55): (Col.MODAL_WINDOW_DIM_BG,),
}


def apply(style: imgui.Style) -> None:
    """Set the sandbox's spacing and colours on a Dear ImGui style."""
    style.window_padding, style.frame_padding, style.item_spacing = (10, 8), (6, 2), (7, 4)
    style.cell_padding, style.window_border_size, style.scrollbar_size = (3, 2), 0, 10
    style.frame_rounding = style.grab_rounding = style.tab_rounding = 3
    style.popup_rounding = 5
    for color, uses in _COLORS.items():
        for use in uses:
            style.colors[use] = color


def packed(color: Rgba, opacity: float = 1) -> int:
    """Return a colour as the 32-bit integer that Dear ImGui's draw lists take."""
    return imgui.get_color_u32((*color[:3], color[3] * opacity))
