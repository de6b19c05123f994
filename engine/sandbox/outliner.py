"""The panel that shows the entities as a tree. Only the visible rows are laid out."""

import numpy as np
from slimgui import imgui
from slimgui.imgui import MouseButton

from engine.components import Name
from engine.components.transform import lineage, transform_of
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.outliner_rows import OutlinerRows, label_of
from engine.sandbox.selection import topmost
from engine.world.journal import component_of

_ROW_HEIGHT, _INDENT, _ARROW_WIDTH, _SWITCH_WIDTH = 20, 12, 16, 18  # points
_MAX_INDENT_LEVELS = 10


class Outliner:
    """Shows the entity hierarchy, in which rows are found, selected, renamed and dragged."""

    def __init__(self, state: EditorState) -> None:
        self._state = state
        self.outline, self._search = OutlinerRows(state.scene), ""
        self._revealed: int | None = None
        self._anchor = 0  # the entity from which Shift selects a range
        self._typed_for: int | None = None  # whose name the text box was last shown for

    def show(self) -> None:
        """Draw the panel. A new selection is revealed by opening its ancestors and scrolling."""
        state, outline = self._state, self.outline
        imgui.set_next_item_width(-1)
        _, self._search = imgui.input_text_with_hint("##search", "Search", self._search)
        is_new = state.selected != self._revealed or state.renamed not in (None, self._typed_for)
        if is_new and state.selected is not None:
            self._anchor = state.selected
            outline.opened |= {
                it.parent for it in lineage(transform_of(state.selected)) if it.parent
            }
        self._revealed = state.selected
        outline.update(self._search)
        if state.renamed is not None and state.renamed not in outline.entities:
            state.renamed, self._search = state.renamed if self._search else None, ""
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
            if imgui.is_window_hovered() and not imgui.is_any_item_hovered():
                if imgui.is_mouse_clicked(MouseButton.LEFT) and state.renamed is None:
                    state.selected = None
                elif imgui.is_mouse_released(MouseButton.RIGHT):
                    state.context_menu_in = "tree"
        imgui.end_child()

    def _show_row(self, index: int) -> None:
        state, outline = self._state, self.outline
        entity = int(outline.entities[index])
        left = _INDENT * min(outline.depths[index], _MAX_INDENT_LEVELS) + _ARROW_WIDTH
        if entity == state.renamed:
            imgui.set_cursor_pos((left - 6, index * _ROW_HEIGHT))
            self._show_name_box(entity)
            return
        imgui.set_cursor_pos((0, index * _ROW_HEIGHT + 2))
        x, y = imgui.get_cursor_screen_pos()
        right, is_selected = x + imgui.get_content_region_avail()[0], entity in state.selection
        is_clicked, _ = imgui.selectable(f"##{entity}", is_selected, size=(0, _ROW_HEIGHT - 4))
        is_hovered, mouse_x = imgui.is_item_hovered(), imgui.get_mouse_pos()[0]
        if outline.are_parents[index] and mouse_x < x + left:
            outline.opened ^= {entity} if is_clicked else set()
        elif mouse_x >= right - 2 * _SWITCH_WIDTH:
            members = state.hidden if mouse_x >= right - _SWITCH_WIDTH else state.locked
            if is_clicked:
                state.switch(members, [entity], is_on=entity not in members)
        elif is_hovered and imgui.is_mouse_double_clicked(MouseButton.LEFT) and is_selected:
            state.renamed = state.selected = entity
        elif is_clicked:
            self._select_row(index)
        if is_hovered and imgui.is_mouse_released(MouseButton.RIGHT):
            state.context_menu_in = "tree"
            state.selection.set(state.selection.entities if is_selected else [entity], entity)
        label = label_of(entity)
        if imgui.begin_drag_drop_source():
            imgui.set_drag_drop_payload("entity", str(entity).encode())
            others = len(state.selection) - 1 if is_selected else 0
            imgui.text(f"{label} and {others:,} more" if others else label)
            imgui.end_drag_drop_source()
        self._accept_drop(entity)

        # The label is drawn directly, because a widget would hide whatever follows "##" in a name.
        draw_list, faint = imgui.get_window_draw_list(), theme.packed(theme.DISABLED)
        is_hidden, is_locked = entity in state.hidden, entity in state.locked
        if is_hovered or is_hidden or is_locked:
            end = right - 2 * _SWITCH_WIDTH
            _draw_switches((end, y + 8), is_locked, is_hidden, shows_both=is_hovered)
        else:
            end = right - imgui.calc_text_size(str(entity))[0] - 4
            draw_list.add_text((end, y), faint, str(entity))
        color = (
            theme.packed(theme.ACCENT) if entity == state.selected else faint if is_hidden else 0
        )
        draw_list.push_clip_rect((x, y), (end - 4, y + _ROW_HEIGHT), True)
        draw_list.add_text((x + left, y), color or imgui.get_color_u32(imgui.Col.TEXT), label)
        draw_list.pop_clip_rect()
        if outline.are_parents[index]:
            arrow = np.array([(-2, -4), (4, 0), (-2, 4)])
            shape = arrow[:, ::-1] if entity in outline.opened else arrow  # down, or right
            first, second, third = np.add(shape, (x + left - 9, y + 8)).tolist()
            draw_list.add_triangle_filled(first, second, third, faint)

    def _select_row(self, index: int) -> None:
        """Select a row alone. Ctrl adds or removes it, and Shift takes all from the last one."""
        state, io, rows = self._state, imgui.get_io(), self.outline.entities
        entity, anchors = int(rows[index]), np.flatnonzero(rows == self._anchor)
        if io.key_shift and len(anchors):
            span = rows[min(anchors[0], index) : max(anchors[0], index) + 1]
            kept = state.selection.entities if io.key_ctrl else span[:0]
            state.selection.set(np.append(kept, span), active=entity)
        else:
            self._anchor = entity
            if io.key_ctrl or io.key_shift:
                state.selection.toggle(entity)
            else:
                state.selected = entity
        self._revealed = state.selected

    def _show_name_box(self, entity: int) -> None:
        state, name = self._state, component_of(entity, Name)
        is_first, self._typed_for = self._typed_for != entity, entity
        if is_first:
            imgui.set_keyboard_focus_here()
        old, flags = name.text if name else label_of(entity), imgui.InputTextFlags.AUTO_SELECT_ALL
        imgui.set_next_item_width(-1)
        _, text = imgui.input_text("##name", old, flags)
        is_left = not imgui.is_item_hovered() and imgui.is_mouse_clicked(MouseButton.LEFT)
        if is_first or not (imgui.is_item_deactivated() or is_left):
            return
        state.renamed = self._typed_for = None
        if text != old and not imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            with state.edits.history.group("rename"):
                if name:
                    state.edits.assign(name, "text", text)
                else:
                    state.edits.put(entity, Name, Name(text))

    def _accept_drop(self, parent: int | None) -> None:
        """Reparent an entity that is dropped on the last item, or the selection that it is in."""
        if imgui.begin_drag_drop_target():
            if payload := imgui.accept_drag_drop_payload("entity"):
                state, entity = self._state, int(payload.data())
                dragged = state.selection.entities if entity in state.selection else [entity]
                with state.showing_errors():
                    state.edits.reparent_all(topmost(state.scene, np.array(dragged)), parent)
                    self.outline.opened |= {parent} if parent else set()
            imgui.end_drag_drop_target()


def _draw_switches(
    start: tuple[float, float], is_locked: bool, is_hidden: bool, *, shows_both: bool
) -> None:
    """Draw a row's padlock and its eye, from the middle of their left edge."""
    draw_list, (x, y) = imgui.get_window_draw_list(), start
    on, off, flags = theme.packed(theme.ACCENT), theme.packed(theme.DISABLED), imgui.DrawFlags.NONE
    x += _SWITCH_WIDTH / 2
    if is_locked or shows_both:
        color, lift = (on, 0) if is_locked else (off, 2)
        draw_list.add_rect_filled((x - 4, y - 1), (x + 4, y + 5), color, 1)
        shackle = [(-2.5, lift - 1), (-2.5, -3.5), (-1, -5), (1, -5), (2.5, -3.5), (2.5, -1 - lift)]
        draw_list.add_polyline([(x + a, y + b - lift / 2) for a, b in shackle], color, flags, 1.3)
    x += _SWITCH_WIDTH
    if is_hidden or shows_both:
        color = on if is_hidden else off
        for side in (1,) if is_hidden else (1, -1):
            lid = [(x + it, y + side * (3.6 - it * it / 10)) for it in range(-6, 7, 2)]
            draw_list.add_polyline(lid, color, flags, 1.3)
        if not is_hidden:
            draw_list.add_circle_filled((x, y), 1.8, color)
