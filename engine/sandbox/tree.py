"""The panel that lists the entities. Only the rows in sight are laid out."""

import numpy as np
from slimgui import imgui

from engine.components.transform import lineage, transform_of
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.outline import Outline, label_of

_ROW, _INDENT, _DEEPEST = 20, 12, 10  # points, and levels that are indented


class Tree:
    def __init__(self, state: EditorState) -> None:
        self._state = state
        self.outline, self._search = Outline(state.scene), ""
        self._revealed: int | None = None

    def show(self) -> None:
        state, outline = self._state, self.outline
        imgui.set_next_item_width(-1)
        _, self._search = imgui.input_text_with_hint("##search", "Search", self._search)
        is_new = state.selected != self._revealed
        if is_new and state.selected is not None:
            outline.opened |= {
                it.parent for it in lineage(transform_of(state.selected)) if it.parent
            }
        self._revealed = state.selected
        outline.follow(self._search)
        count = len(outline.entities)
        imgui.text_disabled(
            f"{count:,} found" if self._search.strip() else "Drop here for no parent"
        )
        self._take_drop(None)
        if imgui.begin_child("rows"):
            top, height = imgui.get_scroll_y(), imgui.get_window_height()
            at = np.flatnonzero(is_new and outline.entities == state.selected) * _ROW
            if len(at) and not top <= at[0] <= top + height - _ROW:
                imgui.set_scroll_y(at[0] - height / 2)
            for index in range(int(top // _ROW), min(int((top + height) // _ROW) + 1, count)):
                self._row(index)
            imgui.set_cursor_pos((0, count * _ROW))
            imgui.dummy((0, 0))
        imgui.end_child()

    def _row(self, index: int) -> None:
        state, outline = self._state, self.outline
        entity, left = int(outline.entities[index]), _INDENT * min(outline.depths[index], _DEEPEST)
        imgui.set_cursor_pos((0, index * _ROW + 2))
        x, y = imgui.get_cursor_screen_pos()
        width = imgui.get_content_region_avail()[0]
        if imgui.selectable(f"##{entity}", entity == state.selected, size=(0, _ROW - 4))[0]:
            if outline.are_parents[index] and imgui.get_mouse_pos()[0] < x + left + 16:
                outline.opened ^= {entity}
            else:
                state.selected = self._revealed = entity
        label = label_of(entity)
        if imgui.begin_drag_drop_source():
            imgui.set_drag_drop_payload("entity", str(entity).encode())
            imgui.text(label)
            imgui.end_drag_drop_source()
        self._take_drop(entity)

        # Drawn, since a widget's label would hide whatever follows "##" in a name.
        canvas, faint = imgui.get_window_draw_list(), theme.packed(theme.FAINT)
        number_at = x + width - imgui.calc_text_size(str(entity))[0] - 4
        canvas.add_text((number_at, y), faint, str(entity))
        canvas.push_clip_rect((x, y), (number_at - 4, y + _ROW), True)
        canvas.add_text((x + left + 16, y), imgui.get_color_u32(imgui.Col.TEXT), label)
        canvas.pop_clip_rect()
        if outline.are_parents[index]:
            shape = np.array([(-2, -4), (4, 0), (-2, 4)])[
                :, :: -1 if entity in outline.opened else 1
            ]
            first, second, third = np.add(shape, (x + left + 7, y + 8)).tolist()
            canvas.add_triangle_filled(first, second, third, faint)

    def _take_drop(self, parent: int | None) -> None:
        if imgui.begin_drag_drop_target():
            if payload := imgui.accept_drag_drop_payload("entity"):
                with self._state.trying():
                    self._state.edits.reparent(int(payload.data()), parent)
                    self.outline.opened |= {parent} if parent else set()
            imgui.end_drag_drop_target()
