"""The panel under the view, which holds the Files or the Frame page, or is folded away."""

from collections.abc import Callable, Mapping

from slimgui import imgui
from slimgui.imgui import WindowFlags

from engine.sandbox.commands import Command

_KEYS = {"Files": "6", "Frame": "0"}
_FLAGS = WindowFlags.NO_DECORATION | WindowFlags.NO_MOVE | WindowFlags.NO_FOCUS_ON_APPEARING
_LEAST_HEIGHT, _MOST_FRACTION = 120, 0.75  # in points, and of the window's height
_BUTTON, _GRIP = 50, 6  # points
BUTTONS_WIDTH = len(_KEYS) * (_BUTTON + 4) + 6


class BottomPanel:
    """Holds which page is open and how high it is. Its buttons begin the status line."""

    def __init__(self) -> None:
        self.page: str | None = None
        self._heights = {"Files": 244.0, "Frame": 300.0}

    @property
    def height(self) -> float:
        most = _MOST_FRACTION * imgui.get_io().display_size[1]
        return min(self._heights[self.page], most) // 1 if self.page else 0

    def commands(self) -> list[Command]:
        def command(page: str, key: str) -> Command:
            is_on = self.page == page
            return Command(page, key, lambda: setattr(self, "page", None if is_on else page), is_on)

        return [command(*it) for it in _KEYS.items()]

    def show(self, left: float, right: float, pages: Mapping[str, Callable[[], None]]) -> None:
        if not self.page:
            return
        bottom, height = imgui.get_io().display_size[1], self.height
        imgui.set_next_window_pos((left, bottom - height))
        imgui.set_next_window_size((right - left, height))
        if imgui.begin("bottom", flags=_FLAGS)[0]:
            start = imgui.get_cursor_pos()
            imgui.set_cursor_pos((0, 0))
            imgui.invisible_button("##height", (max(right - left, 1), _GRIP))
            if imgui.is_item_active():
                wanted = bottom - imgui.get_mouse_pos()[1] + _GRIP / 2
                self._heights[self.page] = min(max(wanted, _LEAST_HEIGHT), bottom)
            is_lit = imgui.is_item_active() or imgui.is_item_hovered()
            color = imgui.get_color_u32(imgui.Col.CHECK_MARK if is_lit else imgui.Col.SEPARATOR)
            top = bottom - height
            imgui.get_window_draw_list().add_rect_filled((left, top), (right, top + 1), color)
            imgui.set_cursor_pos(start)
            pages[self.page]()
            imgui.dummy((0, 0))
        imgui.end()

    def show_buttons(self, corner: tuple[float, float], height: float) -> None:
        """Draw the pages' buttons in a box with this top left corner."""
        imgui.set_next_window_pos(corner)
        imgui.set_next_window_size((BUTTONS_WIDTH, height))
        if imgui.begin("pages", flags=_FLAGS)[0]:
            for index, command in enumerate(self.commands()):
                imgui.set_cursor_pos((10 + index * (_BUTTON + 4), 6))
                color = imgui.Col.BUTTON_ACTIVE if command.is_on else imgui.Col.BUTTON
                imgui.push_style_color(imgui.Col.BUTTON, imgui.get_color_u32(color))
                if imgui.button(f"{command.label}##page", (_BUTTON - 2, 0)):
                    self.page = None if command.is_on else command.label
                imgui.pop_style_color()
                imgui.set_item_tooltip(f"Key: {command.keys}")
        imgui.end()
