"""The panel that shows the entities as a tree. Only the visible rows are laid out."""

import numpy as np
from slimgui import imgui

from engine.components.transform import lineage, transform_of
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.outliner_rows import OutlinerRows, label_of

_ROW_HEIGHT, _INDENT = 20, 12  # points
_MAX_INDENT_LEVELS = 10


class Outliner:
    """Shows the entity hierarchy, with search, selection, and reparenting by drag and drop."""

    def __init__(self, state: EditorState) -> None:
        self._state = state
        self.outline, self._search = OutlinerRows(state.scene), ""
        self._revealed: int | None = None

    def show(self) -> None:
        """Draw the panel. A new selection is revealed by opening its ancestors and scrolling."""
        state, outline = self._state, self.outline
        imgui.set_next_item_width(-1)
        _, self._search = imgui.input_text_with_hint("##search", "Search", self._search)
        is_new = state.selected != self._revealed
        if is_new and state.selected is not None:
            outline.opened |= {
                it.parent for it in lineage(transform_of(state.selected)) if it.parent
            }
        self._revealed = state.selected
        outline.update(self._search)
        count = len(outline.entities)
        imgui.text_disabled(
            f"{count:,} found" if self._search.strip() else "Drop here for no parent"
        )
        self._accept_drop(None)
        if imgui.begin_child("rows"):
            top, height = imgui.get_scroll_y(), imgui.get_window_height()
            at = np.flatnonzero(is_new and outline.entities == state.selected) * _ROW_HEIGHT
            if len(at) and not top <= at[0] <= top + height - _ROW_HEIGHT:
                imgui.set_scroll_y(at[0] - height / 2)
            for index in range(
                int(top // _ROW_HEIGHT), min(int((top + height) // _ROW_HEIGHT) + 1, count)
            ):
                self._show_row(index)
            imgui.set_cursor_pos((0, count * _ROW_HEIGHT))
            imgui.dummy((0, 0))
        imgui.end_child()

    def _show_row(self, index: int) -> None:
        state, outline = self._state, self.outline
        entity = int(outline.entities[index])
        left = _INDENT * min(outline.depths[index], _MAX_INDENT_LEVELS)
        imgui.set_cursor_pos((0, index * _ROW_HEIGHT + 2))
        x, y = imgui.get_cursor_screen_pos()
        width = imgui.get_content_region_avail()[0]
        if imgui.selectable(f"##{entity}", entity == state.selected, size=(0, _ROW_HEIGHT - 4))[0]:
            if outline.are_parents[index] and imgui.get_mouse_pos()[0] < x + left + 16:
                outline.opened ^= {entity}
            else:
                state.selected = self._revealed = entity
        label = label_of(entity)
        if imgui.begin_drag_drop_source():
            imgui.set_drag_drop_payload("entity", str(entity).encode())
            imgui.text(label)
            imgui.end_drag_drop_source()
        self._accept_drop(entity)

        # The label is drawn directly, because a widget would hide whatever follows "##" in a name.
        draw_list, faint = imgui.get_window_draw_list(), theme.packed(theme.DISABLED)
        number_at = x + width - imgui.calc_text_size(str(entity))[0] - 4
        draw_list.add_text((number_at, y), faint, str(entity))
        draw_list.push_clip_rect((x, y), (number_at - 4, y + _ROW_HEIGHT), True)
        draw_list.add_text((x + left + 16, y), imgui.get_color_u32(imgui.Col.TEXT), label)
        draw_list.pop_clip_rect()
        if outline.are_parents[index]:
            arrow = np.array([(-2, -4), (4, 0), (-2, 4)])
            shape = arrow[:, ::-1] if entity in outline.opened else arrow  # down, or right
            first, second, third = np.add(shape, (x + left + 7, y + 8)).tolist()
            draw_list.add_triangle_filled(first, second, third, faint)

    def _accept_drop(self, parent: int | None) -> None:
        """Reparent an entity that is dropped on the last item."""
        if imgui.begin_drag_drop_target():
            if payload := imgui.accept_drag_drop_payload("entity"):
                with self._state.showing_errors():
                    self._state.edits.reparent(int(payload.data()), parent)
                    self.outline.opened |= {parent} if parent else set()
            imgui.end_drag_drop_target()
