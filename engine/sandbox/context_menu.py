"""The menu that a right click opens, in the viewport or in the entity tree."""

from slimgui import imgui

from engine.sandbox.add_menu import AddMenu
from engine.sandbox.commands import SEPARATOR, Command, show_items
from engine.sandbox.edit_menu import EditMenu
from engine.sandbox.editor_state import EditorState
from engine.sandbox.placing.surfaces import Ray
from engine.sandbox.view_menu import ViewMenu
from engine.sandbox.viewport.viewport import Viewport


class ContextMenu:
    """Offers the selection's commands. In the viewport, it adds and pastes where it was opened."""

    def __init__(
        self, state: EditorState, viewport: Viewport, add: AddMenu, edit: EditMenu, view: ViewMenu
    ) -> None:
        self._state, self._viewport = state, viewport
        self._add, self._edit, self._view = add, edit, view
        self._ray: Ray | None = None

    def show(self) -> list[Command]:
        """Open the menu if it was asked for, draw it, and return the commands that were clicked."""
        state, viewport = self._state, self._viewport
        if state.context_menu_in:
            is_in_viewport, state.context_menu_in = state.context_menu_in == "viewport", None
            self._ray = viewport.ray_at(imgui.get_mouse_pos()) if is_in_viewport else None
            imgui.open_popup("context")
        if not imgui.begin_popup("context"):
            return []
        additions = self._add.commands(lambda: self._ray or viewport.ray_ahead())
        commands = [
            Command("Add here" if self._ray else "Add new", "", None, items=additions),
            self._view.focus_command(),
            SEPARATOR,
            *self._edit.for_selection(self._ray),
        ]
        clicked = show_items(commands, state.host.controls)
        if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            imgui.close_current_popup()
        imgui.end_popup()
        return clicked
