"""The View menu, and the toolbar's tools."""

import functools

from slimgui import imgui

from engine.components.settings import VIEWS
from engine.sandbox.commands import SEPARATOR, Command
from engine.sandbox.editor_state import EditorState
from engine.sandbox.viewport.viewport import Viewport

_TOOLS = {"Move": "move", "Turn": "turn", "Scale": "scale", "Why dark?": "why_dark"}
_AXIS_VIEW_KEYS = {"Top": "7, Keypad7", "Front": "8, Keypad1", "Right": "9, Keypad3"}
_CLAMPED = imgui.SliderFlags.ALWAYS_CLAMP


class ViewMenu:
    """Lists the commands that change how the scene is seen and handled, and not the scene."""

    def __init__(self, state: EditorState, viewport: Viewport) -> None:
        self._state, self._viewport = state, viewport

    def commands(self) -> list[Command]:
        viewport, camera, host = self._viewport, self._viewport.camera, self._state.host
        return [
            self.focus_command(),
            Command("See everything", "Shift+F", viewport.focus_on_everything),
            Command(
                "Back to the player",
                "Home",
                camera.return_to_game_camera if host.overrides.camera else None,
            ),
            SEPARATOR,
            *(
                Command(name, keys, functools.partial(camera.look_along_axis, name))
                for name, keys in _AXIS_VIEW_KEYS.items()
            ),
            Command(
                "Orthographic",
                "5, Keypad5",
                camera.toggle_projection,
                viewport.view.camera.is_orthographic,
            ),
            SEPARATOR,
            _switch("Colliders", "", host.overlay, "colliders"),
            _switch("Joints", "", host.overrides, "joints"),
            _switch("Navigation mesh", "", host.overlay, "navigation"),
            self._debug_view("Bounced light", "bounce"),
            _switch("Light shapes and shadow frusta", "", host.overlay, "lights"),
            _switch("Shadow maps", "", host.overlay, "shadow_maps"),
            Command("Show as", "", None, items=[self._debug_view(it, it) for it in VIEWS]),
            SEPARATOR,
            _switch("Icons", "", viewport.icons, "are_shown"),
            _switch("Preview of a selected camera", "", viewport.preview, "is_wanted"),
            _switch("Cull and fit cascades for the player", "", camera, "culls_for_player"),
        ]

    def _debug_view(self, label: str, name: str) -> Command:
        """Return a switch of `Settings.view`. That is the player's choice, and so is no edit."""
        settings = self._state.host.settings_sources.settings
        is_on = settings.view == name
        return Command(
            label, "", lambda: setattr(settings, "view", "lit" if is_on else name), is_on
        )

    def focus_command(self) -> Command:
        action = self._viewport.focus_on_selection if self._state.selected else None
        return Command("Go to the selection", "F", action)

    def tool_buttons(self) -> list[Command]:
        state = self._state

        def tool(key: int, label: str) -> Command:
            name = _TOOLS[label]
            return Command(
                label, str(key), lambda: setattr(state, "tool", name), state.tool == name
            )

        return [
            *(tool(key, label) for key, label in enumerate(_TOOLS, 1)),
            _switch("Local axes", "T", state, "uses_own_axes"),
            _switch("Snap", "Y", state, "snaps"),
        ]

    def show_options(self, menu: str) -> None:
        """Draw the numbers that end the menu of this title."""
        state, camera = self._state, self._viewport.camera
        if menu == "Edit":
            imgui.separator()
            for tool, step in state.steps.items():
                imgui.set_next_item_width(70)
                _, new = imgui.drag_float(
                    f"Snap to {tool}", step, step / 100, 1e-3, 1e3, "%g", _CLAMPED
                )
                state.steps[tool] = round(new, 4)
        elif menu == "View":
            imgui.set_next_item_width(70)
            _, camera.speed = imgui.drag_float(
                "Metres a second", camera.speed, camera.speed / 100, 0.01, 1e4, "%.3g", _CLAMPED
            )


def _switch(label: str, keys: str, owner: object, name: str) -> Command:
    is_on = getattr(owner, name)
    return Command(label, keys, lambda: setattr(owner, name, not is_on), is_on)
