"""Defines `PauseMenu`, the ready-made menu with the player's settings."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from engine.app.app import App, runtime_of
from engine.app.menu.keys_page import KeysPage
from engine.app.menu.pages import SIZE, Pages
from engine.app.menu.player_settings import PlayerSettings
from engine.components import Flashlight, HudButton, HudChoice, HudEntry, HudSlider, HudToggle
from engine.components.hud_controls import Handler
from engine.core.input_state import InputEvent, InputState

_Option = HudSlider | HudToggle | HudChoice | HudEntry
_MOVES = {
    "forward": "Forward",
    "backward": "Backward",
    "strafe_left": "Left",
    "strafe_right": "Right",
    "jump": "Jump",
    "crouch": "Crouch",
    "sprint": "Sprint",
}


class PauseMenu:
    """A PauseMenu pauses the game at Esc or a gamepad's Start, and has the player's settings.

    It lasts until the level ends. The settings are kept in `App.user_folder`, and hold from the
    first PauseMenu until the App closes. See docs/menus.md.

    `buttons` has the game's own buttons, as each text and its `on_click`; None removes one of the
    menu's. `options` has the game's own controls for the settings page, by the name that each value
    is kept under. `actions` has those that can be rebound, each with its label. `words` replaces
    the menu's own texts. Unless it is `enabled`, only a script opens it.
    """

    def __init__(
        self,
        app: App,
        *,
        buttons: Mapping[str, Handler] | None = None,
        options: Mapping[str, _Option] | None = None,
        actions: Mapping[str, str] | None = None,
        words: Mapping[str, str] | None = None,
        enabled: bool = True,
    ) -> None:
        self._app, self.enabled = app, enabled
        self._runtime = runtime = runtime_of(app)
        self._options = _checked(options, "options", _Option, "a slider, toggle, choice or entry")
        self._actions = None if actions is None else _checked(actions, "actions", str, "its label")
        self._pages = Pages(app, _checked(words, "words", str, "a text"))
        self._buttons = self._choose_buttons(_checked(buttons, "buttons", object, "a function"))
        self._go_back: Callable[[], None] = self.close
        self._keys_page: KeysPage | None = None
        self._shown: dict[str, HudSlider | HudToggle | HudChoice] = {}  # the menu's own settings
        self._is_pausing = self._has_started = False
        app.on("update", self._update)  # first, since it also makes the App's world current
        if runtime.current.level.key_listeners:
            raise RuntimeError("this level has a PauseMenu already")
        if "pause" not in runtime.controls.game_bindings():
            runtime.controls.bind("pause", "escape", "pad_start")
        if not isinstance(player := runtime.player_settings, PlayerSettings):
            player = runtime.player_settings = PlayerSettings(runtime)
        self._player = player
        runtime.current.level.key_listeners.append(self._take)
        self._load_options()
        self._option_values = {name: it.value for name, it in self._options.items()}

    @property
    def enabled(self) -> bool:
        """Whether the "pause" action opens it. It may be assigned."""
        return self._is_enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        self._is_enabled = bool(enabled)

    @property
    def is_open(self) -> bool:
        """Whether one of its pages is shown."""
        return self._pages.is_shown

    def open(self) -> None:
        """Pause the game, and show the menu's first page."""
        self._is_pausing |= not self._app.paused
        self._app.paused = True
        self._show_buttons()

    def open_settings(self) -> None:
        """Show only the settings, as from a title menu. That does not pause the game."""
        self._show_settings(self.close)

    def close(self) -> None:
        """Hide the menu, and resume the game if the menu paused it."""
        self._keep()
        self._pages.clear()
        self._keys_page, self._shown = None, {}
        if self._is_pausing:
            self._app.paused = self._is_pausing = False

    def _choose_buttons(self, games: dict[str, Any]) -> list[HudButton]:
        settings = functools.partial(self._show_settings, lambda: self._show_buttons("Settings"))
        handlers = {"Resume": self.close, "Settings": settings, **games}
        handlers["Quit"] = handlers.pop("Quit", self._app.quit)
        say = self._pages.say
        return [HudButton(say(text), it, size=SIZE + 1) for text, it in handlers.items() if it]

    def _show_buttons(self, focus: str = "") -> None:
        self._begin("Paused", 320, self.close)
        for button in self._buttons:
            entity = self._pages.add(button)
            if button.text == self._pages.say(focus):
                self._app.focus = entity

    def _show_settings(self, go_back: Callable[[], None], *, is_return: bool = False) -> None:
        pages, say, player = self._pages, self._pages.say, self._player
        self._begin("Settings", 480, go_back)
        qualities = {say("Low"): "low", say("High"): "high"}
        self._shown = {
            "volume": HudSlider(say("Volume"), unit="%"),
            "sensitivity": HudSlider(say("Sensitivity"), low=0.2, high=3, step=0.1, unit="%"),
            "invert": HudToggle(say("Invert up and down")),
            "quality": HudChoice(say("Quality"), list(qualities)),
            "fullscreen": HudToggle(say("Full screen")),
        }
        for name, control in self._shown.items():
            control.on_change = functools.partial(player.__setitem__, name)
        self._shown["quality"].on_change = lambda it: player.__setitem__("quality", qualities[it])
        self._show_values()
        for option in (*self._shown.values(), *self._options.values()):
            option.size = SIZE
            pages.add(option)
        pages.add_space()
        if self._listed_actions():
            controls = pages.add(
                HudButton(say("Controls"), lambda: self._show_keys(go_back), size=SIZE)
            )
            if is_return:
                self._app.focus = controls
        pages.add(HudButton(say("Back"), go_back, size=SIZE))
        if player.file.problem:
            pages.add_note(player.file.problem)

    def _show_keys(self, leave_settings: Callable[[], None]) -> None:
        self._go_back = back = functools.partial(
            self._show_settings, leave_settings, is_return=True
        )
        controls, actions = self._runtime.controls, self._listed_actions()
        self._shown, self._keys_page = (
            {},
            KeysPage(self._pages, controls, self._player, actions, back),
        )

    def _begin(self, title: str, width: float, go_back: Callable[[], None]) -> None:
        self._go_back, self._keys_page, self._shown = go_back, None, {}
        self._pages.begin(title, width)

    def _listed_actions(self) -> dict[str, str]:
        """Return the actions that can be rebound, with their labels."""
        runtime, bound = self._runtime, self._runtime.controls.game_bindings()
        if (actions := self._actions) is None:
            lights = ["flashlight"] * bool(len(runtime.scene.slots_with(Flashlight)))
            engines = {"pause", *InputState().game_bindings()}
            names = *lights, *(name for name in bound if name not in engines)
            actions = _MOVES | {name: name.replace("_", " ").capitalize() for name in names}
        for name in actions.keys() - bound.keys():
            runtime.controls.keys(name)  # raises, with a guess, unless it is a key
            raise ValueError(f"{name!r} is a key: only an action can be rebound")
        return {name: self._pages.say(label) for name, label in actions.items() if bound[name]}

    def _take(self, event: InputEvent) -> bool:
        """Answer a key before the HUD's controls do. Return whether it was the menu's."""
        is_pause = event.key in self._runtime.controls.keys("pause")
        if self.is_open and self._keys_page and self._keys_page.take(event.key):
            return True
        if self._runtime.interaction.is_typing and event.key != "pad_start":
            return False
        if self.is_open and (is_pause or event.key in ("escape", "pad_b")):
            self._go_back()
        elif is_pause and self.enabled and not self.is_open:
            self.open()
        else:
            return False
        return True

    def _update(self, dt: float) -> None:
        player = self._player
        if not self._has_started:  # the rest of the level's `setup` has run now
            self._has_started = True
            self._listed_actions()
            self._runtime.settings_sources.reapply_player()
        if player["fullscreen"] != player.file.values.get("fullscreen", False):  # by its key
            player["fullscreen"] = player["fullscreen"]
            player.file.write()
        if self._is_pausing and not (self._app.paused and self.is_open):
            self.close()
        elif self.is_open and not self._runtime.interaction.is_dragging:
            self._show_values()
            self._keep()

    def _show_values(self) -> None:
        """Show the settings as they are, since a key or a script may also change them."""
        for name, control in self._shown.items():
            value = self._player[name]
            control.value = self._pages.say(value.title()) if name == "quality" else value

    def _keep(self) -> None:
        file = self._player.file
        for name, option in self._options.items():
            if option.value != self._option_values[name]:
                self._option_values[name] = option.value
                file.values.setdefault("game", {})[name] = option.value
        file.write()

    def _load_options(self) -> None:
        """Give the game's controls the values that were kept, and tell their handlers."""
        file = self._player.file
        for name, value in list(file.values.get("game", {}).items()):
            if (option := self._options.get(name)) is None:
                continue  # another level's
            try:
                _assign(option, value)
            except ValueError as error:
                file.reject(f'the option "{name}"', error)
            else:
                self._runtime.interaction.actions.call(None, option.on_change, option.value)


def _assign(option: _Option, value: Any) -> None:
    """Give a control a value from the file. Raises ValueError if the player could not choose it."""
    if isinstance(option, HudChoice) and value not in option.options:
        raise ValueError(f"it must be one of {', '.join(option.options)}, not {value!r}")
    if isinstance(option, HudSlider):
        low, high = sorted((option.low, option.high))
        if not (isinstance(value, int | float) and low <= value <= high):
            raise ValueError(f"it must be a number from {low:g} to {high:g}, not {value!r}")
    if isinstance(option, HudEntry) and len(str(value)) > option.limit:
        raise ValueError(f"it is longer than {option.limit:g} characters")
    option.value = value


def _checked(given: object, name: str, kind: Any, what: str) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(
        isinstance(key, str) and isinstance(value, kind) for key, value in given.items()
    ):
        raise TypeError(f"a PauseMenu's {name} is a dict from each name to {what}, not {given!r}")
    return dict(given)
