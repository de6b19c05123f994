"""The pause menu, for the keyboard, the mouse or a gamepad."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from engine import App, Camera, FirstPerson, HudImage, HudText
from harbour.air import has_bounce
from harbour.messages import AMBER, PAPER, key_of

_ACTIONS = {
    "forward": "Forward",
    "backward": "Back",
    "strafe_left": "Left",
    "strafe_right": "Right",
    "jump": "Jump",
    "crouch": "Crouch",
    "sprint": "Sprint",
    "use": "Use",
    "flashlight": "Flashlight",
}
_MENU_KEYS = {
    "up": ("up", "pad_up", "pad_lstick_up"),
    "down": ("down", "pad_down", "pad_lstick_down"),
    "less": ("left", "pad_left", "pad_lstick_left"),
    "more": ("right", "pad_right", "pad_lstick_right"),
    "choose": ("enter", "pad_a"),
    "pause": ("escape", "pad_start"),
}
_CLICKS = {"mouse_left": 1, "mouse_right": -1}
_WIDTH, _ROW, _LAYER = 380, 34, 10


class Row(NamedTuple):
    """A line of the menu. `change` is called with -1 or 1, and `value` gives the text to show."""

    label: str
    change: Callable[[int], object]
    value: Callable[[], str] | None = None


class Menu:
    """Opens on Esc, pauses the game, and keeps the player's choices in `app.memory`."""

    def __init__(self, app: App) -> None:
        self._app, player = app, app.find("player")
        self._camera, self._controller = app.get(player, Camera), app.get(player, FirstPerson)
        self._rows: list[Row] = []
        self._widgets: dict[int, int | None] = {}  # each entity, and the row that it is part of
        self._title, self._selected, self._pointer = "", 0, app.input.mouse_position
        self._rebinding: str | None = None
        app.input.bind("leave")  # unbound, because Esc opens the menu
        app.input.bind("pause", *_MENU_KEYS["pause"])
        for action, keys in app.memory.get("keys", {}).items():
            app.input.bind(action, *keys)
        if "view" in app.memory:
            self._controller.sensitivity, self._controller.invert, self._camera.fov = app.memory[
                "view"
            ]
        app.on("update", self._handle_input)

    def _main_page(self) -> None:
        app, controller, camera = self._app, self._controller, self._camera

        def sensitivity(step: int) -> None:
            controller.sensitivity = min(
                max(round(controller.sensitivity + 0.02 * step, 2), 0.02), 0.5
            )

        def field_of_view(step: int) -> None:
            camera.fov = min(max(round(camera.fov) + 4 * step, 42), 102)

        def invert(_: int) -> None:
            controller.invert = not controller.invert

        def quality(_: int) -> None:
            app.settings.quality = "low" if app.settings.quality == "high" else "high"

        def bounce(_: int) -> None:
            app.settings.bounce = not has_bounce(app)
            if app.settings.bounce:
                app.settings.quality = "high"

        bounce_label = f"Bounce light ({key_of(app, 'switch_bounce')})"
        self._open(
            "Paused",
            Row("Resume", lambda _: self._resume()),
            Row("Sensitivity", sensitivity, lambda: f"{controller.sensitivity * 50:.0f}"),
            Row("Invert up and down", invert, lambda: "on" if controller.invert else "off"),
            Row("Field of view", field_of_view, lambda: f"{camera.fov:.0f}°"),
            Row("Quality", quality, lambda: app.settings.quality),
            Row(bounce_label, bounce, lambda: "on" if has_bounce(app) else "off"),
            Row("Keys", lambda _: self._keys_page()),
            Row("Start again", lambda _: app.switch_level("walkthrough")),
            Row("Quit", lambda _: app.quit()),
        )

    def _keys_page(self) -> None:
        def ask(action: str, _: int) -> None:
            self._rebinding = action

        def shown(action: str) -> str:
            return "press a key" if action == self._rebinding else key_of(self._app, action)

        rows = (
            Row(label, functools.partial(ask, action), functools.partial(shown, action))
            for action, label in _ACTIONS.items()
        )
        self._open("Keys", *rows, Row("Done", lambda _: self._main_page()))

    def _open(self, title: str, *rows: Row) -> None:
        self._app.paused = True
        self._title, self._rows, self._selected = title, list(rows), 0

    def _resume(self) -> None:
        self._app.paused, self._rows = False, []

    def _handle_input(self, dt: float) -> None:
        app, controls, selected = self._app, self._app.input, self._selected
        if not (self._rows or controls.pressed("pause")):
            return
        pointed = self._widgets.get(app.hud_under_mouse() or 0)
        if pointed is not None and controls.mouse_position != self._pointer:
            self._selected = pointed
        self._pointer = controls.mouse_position
        for key in controls.keys_pressed:  # one by one, for a slow frame may bring several
            if key in _CLICKS and pointed is not None and self._rows and not self._rebinding:
                self._selected, pointed = min(pointed, len(self._rows) - 1), None
                self._rows[self._selected].change(_CLICKS[key])
            else:
                self._handle_key(key)
        if controls.keys_pressed or self._selected != selected:
            app.memory["view"] = (
                self._controller.sensitivity,
                self._controller.invert,
                self._camera.fov,
            )
            self._draw()

    def _handle_key(self, key: str) -> None:
        command = next((name for name, keys in _MENU_KEYS.items() if key in keys), None)
        if self._rebinding:
            if command != "pause":
                self._rebind(self._rebinding, key)
            self._rebinding = None
        elif command == "pause":
            self._resume() if self._rows and self._title == "Paused" else self._main_page()
        elif self._rows:
            row = self._rows[self._selected]
            if command in ("up", "down"):
                step = 1 if command == "down" else -1
                self._selected = (self._selected + step) % len(self._rows)
            elif command == "choose" or (row.value and command in ("less", "more")):
                row.change(-1 if command == "less" else 1)

    def _rebind(self, action: str, key: str) -> None:
        """Bind `key` to an action. Another action that had it gets this one's old key."""
        controls, chosen = self._app.input, self._app.memory.setdefault("keys", {})
        is_pad = key.startswith("pad_")
        old = next(it for it in controls.keys(action) if it.startswith("pad_") == is_pad)
        for other in _ACTIONS:
            chosen[other] = [{old: key, key: old}.get(it, it) for it in controls.keys(other)]
            controls.bind(other, *chosen[other])

    def _draw(self) -> None:
        for entity in self._widgets:
            self._app.destroy(entity)
        self._widgets = {}
        if not self._rows:
            return

        def add(widget: HudText | HudImage, row: int | None = None) -> None:
            widget.layer = _LAYER
            self._widgets[self._app.spawn(widget)] = row

        top = _ROW * (len(self._rows) - 2) / 2
        add(HudImage(color="#05070c", opacity=0.8, fill=True))
        add(HudText(self._title, offset=(0, top + 60), size=34, color=AMBER))
        for index, row in enumerate(self._rows):
            y, is_selected = top - index * _ROW, index == self._selected
            text = f"{row.label}:  {row.value()}" if row.value else row.label
            shade = 0.16 if is_selected else 0.001  # at 0 the mouse would pass through it
            add(HudImage(offset=(0, y), size=(_WIDTH, _ROW), color=AMBER, opacity=shade), index)
            add(HudText(text, offset=(0, y), size=18, color=AMBER if is_selected else PAPER), index)
        advice = "Arrows and Enter, or click; a right click lowers a value"
        add(HudText(advice, anchor="bottom", offset=(0, 20), size=13, color=PAPER, opacity=0.6))
