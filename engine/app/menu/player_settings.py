"""Puts the player's choices into effect, for as long as the App lasts."""

from typing import Any

from engine.app.menu.settings_file import SettingsFile
from engine.app.runtime import Runtime


class PlayerSettings:
    """Applies the choices in the player's file, and keeps the new ones there."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self.file = runtime, SettingsFile(runtime.user_folder)
        self._is_fullscreen = False  # with no window
        for name, value in self.file.values.items():
            if name != "quality" or not runtime.settings_sources.is_from_command_line(name):
                self._apply(name, value)

    def __getitem__(self, name: str) -> Any:
        """Return the value that is in effect."""
        runtime, window = self._runtime, self._runtime.window
        return {
            "volume": runtime.sound.volume,
            "sensitivity": runtime.controls.sensitivity,
            "invert": runtime.controls.invert,
            "quality": runtime.settings.quality,
            "fullscreen": window.is_fullscreen if window else self._is_fullscreen,
        }[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.file.values[name] = value
        self._apply(name, value)

    def _apply(self, name: str, value: Any) -> None:
        runtime = self._runtime
        if name == "volume":
            runtime.sound.volume = value
        elif name in ("sensitivity", "invert"):
            setattr(runtime.controls, name, value)
        elif name == "quality":
            runtime.settings_sources.apply_player(name, value)
        elif name == "keys":
            runtime.controls.player_bindings = {it: tuple(keys) for it, keys in value.items()}
        elif name == "fullscreen":
            self._is_fullscreen = value
            if runtime.window and runtime.window.is_fullscreen != value:
                runtime.window.toggle_fullscreen()
