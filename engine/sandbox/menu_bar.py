"""The sandbox's menu bar, its toolbar buttons and their keyboard shortcuts."""

from pathlib import Path

import numpy as np
from pyglm import glm
from slimgui import imgui

from engine.components import LightComponent, Material
from engine.components.light import KINDS
from engine.components.model import SUFFIXES
from engine.components.transform import transform_of, turned
from engine.extract.frame import Frame
from engine.maths.arrays import Floats
from engine.resources.primitives import BUILDERS
from engine.sandbox.commands import Command, key_label, pressed, show_items
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.gui import printable
from engine.sandbox.viewport.fly_camera import FlyCamera
from engine.sandbox.viewport.projection import Projection
from engine.sandbox.viewport.viewport import Viewport
from engine.scripting import spawning

_TOOLS = {"Move": "move", "Turn": "turn", "Scale": "scale", "Why dark?": "why_dark"}
_SPAWN_DISTANCE = 3  # metres in front of the camera at which a new entity is placed


class MenuBar:
    """Draws the menu bar, and runs the commands that are clicked or whose shortcuts are pressed."""

    def __init__(
        self, state: EditorState, files: FileCommands, fly_camera: FlyCamera, viewport: Viewport
    ) -> None:
        self._state, self._files = state, files
        self._fly_camera, self._viewport = fly_camera, viewport
        self._speed = 1.0

    def show(self, frame: Frame, view: Projection) -> None:
        """Draw the bar, then run this frame's commands."""
        self._frame, self._view = frame, view
        menus = {
            "File": self._file_menu(),
            "Edit": self._edit_menu(),
            "Add": self._add_menu(),
            "View": self._view_menu(),
        }
        buttons = [*self._time_buttons(), *self._tool_buttons()]
        controls, triggered = self._state.host.controls, []
        if imgui.begin_main_menu_bar():
            for title, commands in menus.items():
                if imgui.begin_menu(title):
                    triggered += show_items(commands, controls)
                    self._menu_options(title)
                    imgui.end_menu()
            for index, command in enumerate(buttons):
                if index == 2:
                    self._speed_slider()
                triggered += [command] * _button(command, key_label(command, controls))
            _, self._state.snaps = imgui.checkbox("Snap", self._state.snaps)
            imgui.set_item_tooltip("Ctrl does the opposite while it is held")
            imgui.end_main_menu_bar()
        if not (imgui.get_io().want_capture_keyboard or self._files.is_asking):
            everything = [*buttons, *(it for commands in menus.values() for it in commands)]
            triggered += pressed(everything)
        for command in triggered:
            with self._state.showing_errors():
                if command.action:
                    command.action()

    def add_file(self, path: Path, position: Floats | None = None) -> None:
        """Open a scene file in place of the level, or add a model at `position`."""
        if path.suffix.lower() == ".json":
            self._files.open(path)
        elif path.suffix.lower() in SUFFIXES:
            self._spawn(path.stem, path, position=position)
        else:
            raise ValueError(f"{path.name} is no scene (.json) or model ({', '.join(SUFFIXES)})")

    def _file_menu(self) -> list[Command]:
        return [
            Command("Open", "Ctrl+O", self._files.choose_scene),
            Command("Save", "Ctrl+S", self._files.save),
            Command("Save as", "Ctrl+Shift+S", self._files.save_as),
        ]

    def _edit_menu(self) -> list[Command]:
        state, history, entity = self._state, self._state.edits.history, self._state.selected

        def duplicate() -> None:
            state.selected = state.edits.duplicate(entity or 0)

        return [
            Command(
                f"Undo {printable(history.undoable or '')}",
                "Ctrl+Z",
                history.undo if history.undoable else None,
            ),
            Command(
                f"Redo {printable(history.redoable or '')}",
                "Ctrl+Y",
                history.redo if history.redoable else None,
            ),
            Command("Duplicate", "Ctrl+D", duplicate if entity else None),
            Command("Delete", "Delete", (lambda: state.edits.delete(entity)) if entity else None),
            Command("Select nothing", "Esc", lambda: setattr(state, "selected", None)),
        ]

    def _add_menu(self) -> list[Command]:
        def shape(name: str) -> Command:
            return Command(name.title(), "", lambda: self._spawn(name, name, Material()))

        def light(kind: str) -> Command:
            down = turned(-90 if kind == "spot" else -50, (1, 0, 0))
            name = f"{kind} light"
            return Command(
                name.capitalize(),
                "",
                lambda: self._spawn(name, LightComponent(kind), rotation=down),
            )

        def add_model(path: Path) -> None:
            with self._state.showing_errors():
                self.add_file(path)

        def choose_model() -> None:
            self._files.file_dialog.open("Add", self._files.folder, SUFFIXES, add_model)

        return [
            *map(shape, BUILDERS),
            *map(light, KINDS),
            Command("Model", "", choose_model),
            Command("Empty", "", lambda: self._spawn("empty")),
        ]

    def _view_menu(self) -> list[Command]:
        fly_camera, host = self._fly_camera, self._state.host

        def switch(label: str, owner: object, name: str) -> Command:
            is_on = getattr(owner, name)
            return Command(label, "", lambda: setattr(owner, name, not is_on), is_on)

        return [
            Command(
                "Go to the selection", "F", self._focus_selection if self._state.selected else None
            ),
            Command(
                "Back to the player",
                "Home",
                fly_camera.return_to_game_camera if host.overrides.camera else None,
            ),
            switch("Cull and fit cascades for the player", fly_camera, "culls_for_player"),
            switch("Light shapes and shadow frusta", host.overlay, "lights"),
        ]

    def _time_buttons(self) -> list[Command]:
        overrides = self._state.host.overrides

        def play() -> None:
            overrides.speed = 0 if overrides.speed else self._speed

        def step() -> None:
            overrides.speed = 0
            overrides.steps_requested += 1

        return [Command("Play", "Space", play, overrides.speed > 0), Command("Step", ".", step)]

    def _tool_buttons(self) -> list[Command]:
        def tool(key: int, label: str) -> Command:
            state, name = self._state, _TOOLS[label]
            return Command(
                label, str(key), lambda: setattr(state, "tool", name), state.tool == name
            )

        return [tool(key, label) for key, label in enumerate(_TOOLS, 1)]

    def _speed_slider(self) -> None:
        overrides, flags = self._state.host.overrides, imgui.SliderFlags.ALWAYS_CLAMP
        imgui.set_next_item_width(90)
        _, self._speed = imgui.slider_float("##speed", self._speed, 0.02, 1, "speed %.2f", flags)
        overrides.speed = overrides.speed and self._speed
        imgui.separator()

    def _menu_options(self, menu: str) -> None:
        state, flags = self._state, imgui.SliderFlags.ALWAYS_CLAMP
        if menu == "Edit":
            imgui.separator()
            _, state.uses_own_axes = imgui.checkbox("Along its own axes", state.uses_own_axes)
            for tool, step in state.steps.items():
                imgui.set_next_item_width(70)
                _, new = imgui.drag_float(
                    f"Snap to {tool}", step, step / 100, 1e-3, 1e3, "%g", flags
                )
                state.steps[tool] = round(new, 4)
        elif menu == "View":
            imgui.set_next_item_width(70)
            speed = self._fly_camera.speed
            _, self._fly_camera.speed = imgui.drag_float(
                "Metres a second", speed, speed / 100, 0.01, 1e4, "%.3g", flags
            )

    def _focus_selection(self) -> None:
        """Move the editor camera so that the selection fills the view."""
        box = self._viewport.box_of_selection(self._frame)
        if box is None and (transform := transform_of(self._state.selected or 0)):
            box = np.tile(transform.world_position, 2) + np.repeat([-0.5, 0.5], 3)
        if box is not None:
            self._fly_camera.focus_on(self._view, box)

    def _spawn(
        self,
        name: str,
        *parts: object,
        position: Floats | None = None,
        rotation: glm.quat | None = None,
    ) -> None:
        state = self._state
        ahead = self._view.position + _SPAWN_DISTANCE * self._view.camera.forward
        position = ahead if position is None else position
        pose = {"position": position.round(2).tolist(), "rotation": rotation}
        state.selected = state.edits.create(
            f"add {name}",
            lambda: spawning.spawn(parts, pose, name, (), shadow=True),
        )


def _button(command: Command, keys: str) -> bool:
    color = imgui.Col.BUTTON_ACTIVE if command.is_on else imgui.Col.BUTTON
    imgui.push_style_color(imgui.Col.BUTTON, imgui.get_color_u32(color))
    is_pressed = imgui.button(command.label)
    imgui.pop_style_color()
    imgui.set_item_tooltip(f"Key: {keys}")
    return is_pressed
