"""The bar along the top, and the keys that do the same."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyglm import glm
from slimgui import imgui
from slimgui.imgui import Key

from engine.components import LightComponent, Material
from engine.components.light import KINDS
from engine.components.model import SUFFIXES
from engine.components.transform import transform_of, turned
from engine.extract.frame import Frame
from engine.maths.arrays import Floats
from engine.resources.primitives import BUILDERS
from engine.sandbox.editor_state import EditorState
from engine.sandbox.files import Files
from engine.sandbox.fly_camera import FlyCamera
from engine.sandbox.gui import is_chord, plain
from engine.sandbox.projection import Projection
from engine.sandbox.viewport import Viewport
from engine.scripting import spawning

_TOOLS = {"Move": "move", "Turn": "turn", "Scale": "scale", "Why dark?": "probe"}
_AHEAD = 3  # metres from the camera, for what is added
_KEY_NAMES = {".": "period", "Esc": "escape"}


class Command(NamedTuple):
    label: str
    keys: str
    act: Callable[[], object] | None  # None while it cannot be done
    is_on: bool = False


class Commands:
    def __init__(
        self, state: EditorState, files: Files, fly_camera: FlyCamera, viewport: Viewport
    ) -> None:
        self._state, self._files, self._fly_camera, self._viewport = (
            state,
            files,
            fly_camera,
            viewport,
        )
        self._speed = 1.0

    def show(self, frame: Frame, view: Projection) -> None:
        self._frame, self._view = frame, view
        menus = {
            "File": self._file(),
            "Edit": self._edit(),
            "Add": self._add(),
            "View": self._batch_key(),
        }
        buttons = [*self._time(), *self._tools()]
        due = []
        if imgui.begin_main_menu_bar():
            for title, commands in menus.items():
                if imgui.begin_menu(title):
                    for it in commands:
                        keys = self._key_label(it)
                        due += [it] * imgui.menu_item(it.label, keys, it.is_on, bool(it.act))[0]
                    self._options(title)
                    imgui.end_menu()
            for index, command in enumerate(buttons):
                if index == 2:
                    self._speed_slider()
                due += [command] * _button(command, self._key_label(command))
            _, self._state.snaps = imgui.checkbox("Snap", self._state.snaps)
            imgui.set_item_tooltip("Ctrl does the opposite while it is held")
            imgui.end_main_menu_bar()
        if not (imgui.get_io().want_capture_keyboard or self._files.is_asking):
            everything = [*buttons, *(it for commands in menus.values() for it in commands)]
            due += [command for command in everything if _is_pressed(command.keys)]
        for command in due:
            with self._state.trying():
                if command.act:
                    command.act()

    def add_file(self, path: Path, place: Floats | None = None) -> None:
        """A model joins the world. A scene replaces it."""
        if path.suffix.lower() == ".json":
            self._files.open(path)
        elif path.suffix.lower() in SUFFIXES:
            self._spawn(path.stem, path, place=place)
        else:
            raise ValueError(f"{path.name} is no scene (.json) or model ({', '.join(SUFFIXES)})")

    def _key_label(self, command: Command) -> str:
        """Return a command's keys as the user's layout prints them. A chord keeps its letter."""
        if len(command.keys) != 1:
            return command.keys
        return self._state.host.controls.label(_KEY_NAMES.get(command.keys, command.keys).lower())

    def _file(self) -> list[Command]:
        return [
            Command("Open", "Ctrl+O", self._files.choose_scene),
            Command("Save", "Ctrl+S", self._files.save),
            Command("Save as", "Ctrl+Shift+S", self._files.save_as),
        ]

    def _edit(self) -> list[Command]:
        state, history, entity = self._state, self._state.edits.history, self._state.selected

        def duplicate() -> None:
            state.selected = state.edits.duplicate(entity or 0)

        return [
            Command(
                f"Undo {plain(history.undoable or '')}",
                "Ctrl+Z",
                history.undo if history.undoable else None,
            ),
            Command(
                f"Redo {plain(history.redoable or '')}",
                "Ctrl+Y",
                history.redo if history.redoable else None,
            ),
            Command("Duplicate", "Ctrl+D", duplicate if entity else None),
            Command("Delete", "Delete", (lambda: state.edits.delete(entity)) if entity else None),
            Command("Select nothing", "Esc", lambda: setattr(state, "selected", None)),
        ]

    def _add(self) -> list[Command]:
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
            with self._state.trying():
                self.add_file(path)

        def choose_model() -> None:
            self._files.file_dialog.open("Add", self._files.folder, SUFFIXES, add_model)

        return [
            *map(shape, BUILDERS),
            *map(light, KINDS),
            Command("Model", "", choose_model),
            Command("Empty", "", lambda: self._spawn("empty")),
        ]

    def _batch_key(self) -> list[Command]:
        fly_camera, host = self._fly_camera, self._state.host

        def switch(label: str, owner: object, name: str) -> Command:
            is_on = getattr(owner, name)
            return Command(label, "", lambda: setattr(owner, name, not is_on), is_on)

        return [
            Command("Go to the selection", "F", self._approach if self._state.selected else None),
            Command(
                "Back to the player",
                "Home",
                fly_camera.come_back if host.overrides.camera else None,
            ),
            switch("Cull and fit cascades for the player", fly_camera, "culls_for_player"),
            switch("Light shapes and shadow frusta", host.overlay, "lights"),
        ]

    def _time(self) -> list[Command]:
        overrides = self._state.host.overrides

        def play() -> None:
            overrides.speed = 0 if overrides.speed else self._speed

        def step() -> None:
            overrides.speed = 0
            overrides.steps_requested += 1

        return [Command("Play", "Space", play, overrides.speed > 0), Command("Step", ".", step)]

    def _tools(self) -> list[Command]:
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

    def _options(self, menu: str) -> None:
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

    def _approach(self) -> None:
        box = self._viewport.box_of_selection(self._frame)
        if box is None and (transform := transform_of(self._state.selected or 0)):
            box = np.tile(transform.world_position, 2) + np.repeat([-0.5, 0.5], 3)
        if box is not None:
            self._fly_camera.approach(self._view, box)

    def _spawn(
        self,
        name: str,
        *parts: object,
        place: Floats | None = None,
        rotation: glm.quat | None = None,
    ) -> None:
        state = self._state
        ahead = self._view.position + _AHEAD * self._view.camera.forward
        position = (ahead if place is None else place).round(2).tolist()
        pose = {"position": position, "rotation": rotation}
        state.selected = state.edits.create(
            f"add {name}",
            lambda: spawning.spawn(parts, pose, name, (), shadow=True),
        )


def _button(command: Command, keys: str) -> bool:
    shade = imgui.Col.BUTTON_ACTIVE if command.is_on else imgui.Col.BUTTON
    imgui.push_style_color(imgui.Col.BUTTON, imgui.get_color_u32(shade))
    is_pressed = imgui.button(command.label)
    imgui.pop_style_color()
    imgui.set_item_tooltip(f"Key: {keys}")
    return is_pressed


def _is_pressed(keys: str) -> bool:
    if not keys:
        return False
    *modifiers, name = keys.split("+")
    key = Key[f"KEY_{_KEY_NAMES.get(name, name).upper()}"]
    return (
        is_chord(key, shift="Shift" in modifiers) if modifiers else imgui.is_key_chord_pressed(key)
    )
