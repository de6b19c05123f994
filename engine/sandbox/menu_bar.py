"""The sandbox's menu bar, its toolbar buttons and their keyboard shortcuts."""

from slimgui import imgui

from engine.sandbox.add_menu import AddMenu
from engine.sandbox.bottom_panel import BottomPanel
from engine.sandbox.commands import SEPARATOR, Command, key_label, pressed, show_items
from engine.sandbox.context_menu import ContextMenu
from engine.sandbox.document import play_bar
from engine.sandbox.document.play_mode import PlayMode
from engine.sandbox.document.preview_environment import PreviewEnvironment
from engine.sandbox.edit_menu import EditMenu
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.view_menu import ViewMenu
from engine.sandbox.viewport.viewport import Viewport


class MenuBar:
    """Draws the menu bar, and runs the commands that are clicked or whose shortcuts are pressed."""

    def __init__(
        self,
        state: EditorState,
        files: FileCommands,
        viewport: Viewport,
        play: PlayMode,
        environment: PreviewEnvironment,
        bottom: BottomPanel,
    ) -> None:
        self._state, self._files, self._viewport = state, files, viewport
        self._edit, self._add = EditMenu(state, files, viewport), AddMenu(state, files, viewport)
        self._view = ViewMenu(state, viewport)
        self._context = ContextMenu(state, viewport, self._add, self._edit, self._view)
        self._play, self._environment, self._bottom = play, environment, bottom

    def show(self) -> None:
        """Draw the bar and the context menu, then run this frame's commands."""
        menus = {
            "File": self._files.commands(),
            "Edit": self._edit.commands(),
            "Add": self._add.commands(self._viewport.ray_ahead),
            "View": [
                *self._bottom.commands(),
                SEPARATOR,
                *self._view.commands(),
                *self._environment.commands(),
            ],
        }
        overrides = self._state.host.overrides
        time_buttons = play_bar.play_commands(self._play, overrides)
        buttons = [*time_buttons, *self._view.tool_buttons()]
        controls, any_popup = self._state.host.controls, imgui.PopupFlags.ANY_POPUP
        is_busy = imgui.is_popup_open("", any_popup) or imgui.is_mouse_down(imgui.MouseButton.LEFT)
        triggered = self._context.show()
        if imgui.begin_main_menu_bar():
            for title, commands in menus.items():
                if imgui.begin_menu(title):
                    triggered += show_items(commands, controls)
                    self._view.show_options(title)
                    if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
                        imgui.close_current_popup()
                    imgui.end_menu()
            for index, command in enumerate(buttons):
                if index == len(time_buttons):
                    play_bar.show_speed(self._play, overrides)
                    imgui.separator()
                triggered += [command] * _button(command, key_label(command, controls))
            imgui.end_main_menu_bar()
        if not (imgui.get_io().want_capture_keyboard or self._files.is_asking or is_busy):
            triggered += pressed(
                [*buttons, *(it for commands in menus.values() for it in commands)]
            )
        for command in triggered:
            with self._state.showing_errors():
                if command.action:
                    command.action()


def _button(command: Command, keys: str) -> bool:
    color = imgui.Col.BUTTON_ACTIVE if command.is_on else imgui.Col.BUTTON
    imgui.push_style_color(imgui.Col.BUTTON, imgui.get_color_u32(color))
    imgui.begin_disabled(command.action is None)
    is_pressed = imgui.button(command.label)
    imgui.end_disabled()
    imgui.pop_style_color()
    imgui.set_item_tooltip(f"{command.tip}\nKey: {keys}".lstrip())
    return is_pressed
