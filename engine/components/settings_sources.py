"""Tracks where each setting came from: the program, a scene, the command line or the engine."""

from engine.components.record import changed_values, fields_of
from engine.components.settings import Settings

# These are the player's, and outlast a level. The rest describe the level's world.
_PLAYER_SETTINGS = frozenset(["quality", "msaa", "view", "shadow_cache", "render_scale"])


class SettingsSources:
    """Changes an App's settings on behalf of the engine, and knows which a save should hold."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._from_command_line: dict[str, object] = {}
        self._from_scene: dict[str, object] = {}
        self._from_player: dict[str, object] = {}

    def level_settings(self) -> dict[str, object]:
        """Return the settings that were chosen for the level's world."""
        chosen = changed_values(self.settings)
        return {name: value for name, value in chosen.items() if name not in _PLAYER_SETTINGS}

    def reset_level_settings(self, chosen: dict[str, object]) -> None:
        """Give the level's world these settings, and the defaults for the rest."""
        for name in fields_of(Settings).keys() - _PLAYER_SETTINGS:
            if name in chosen:
                setattr(self.settings, name, chosen[name])
            else:
                delattr(self.settings, name)

    def apply_command_line(self, flags: dict[str, object]) -> None:
        """Apply settings that hold for this run, and stay out of the scenes that it saves."""
        self._from_command_line = flags
        for name, value in flags.items():
            setattr(self.settings, name, value)

    def is_from_command_line(self, name: str) -> bool:
        return name in self._from_command_line

    def apply_player(self, name: str, value: object) -> None:
        """Apply a setting from the player's menu. Scenes neither hold it nor overrule it."""
        self._from_player[name] = value
        self.reapply_player()

    def reapply_player(self) -> None:
        for name, value in self._from_player.items():
            setattr(self.settings, name, value)

    def apply_scene(self, from_scene: Settings) -> None:
        """Apply the settings that a scene file gives."""
        chosen = changed_values(from_scene)
        for name, value in chosen.items():
            setattr(self.settings, name, value)
        self.reapply_player()
        self._from_scene = {name: chosen[name] for name in chosen.keys() & _PLAYER_SETTINGS}

    def suggest(self, name: str, value: object) -> bool:
        """Change a default, unless the setting was chosen. Returns whether it was changed."""
        if name in changed_values(self.settings):
            return False
        fields_of(Settings)[name].__set__(self.settings, value)
        return True

    def without_command_line(self, chosen: dict[str, object]) -> dict[str, object]:
        """Return settings to save, with the scene's own where a flag or the player overruled it."""
        flags, from_scene = self._from_command_line | self._from_player, self._from_scene
        overruled = {name for name, flag in flags.items() if chosen.get(name) == flag}
        return {
            name: from_scene[name] if name in overruled else value
            for name, value in chosen.items()
            if name in from_scene or name not in overruled
        }
