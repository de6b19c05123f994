"""Reads and writes settings.json, which has the player's choices."""

import itertools
import json
import reprlib
import warnings
from typing import Annotated, Any, Literal

import msgspec

from engine.core import limits
from engine.core.errors import GloamError, GloamWarning, unknown
from engine.core.keys import KEYS
from engine.core.user_folder import UserFolder
from engine.core.writing import replace_file, writing

_NAME = "settings.json"
_SETTINGS: dict[str, tuple[Any, str]] = {  # each one's type, and that in words
    "volume": (Annotated[float, msgspec.Meta(ge=0, le=1)], "a number from 0 to 1"),
    "sensitivity": (Annotated[float, msgspec.Meta(ge=0.01, le=100)], "a number from 0.01 to 100"),
    "invert": (bool, "true or false"),
    "quality": (Literal["low", "high"], '"low" or "high"'),
    "fullscreen": (bool, "true or false"),
    "keys": (dict[str, Any], "an object"),
    "game": (dict[str, Any], "an object"),
}


class SettingsFile:
    """Holds the choices that the player has made, by name. The rest are left to the game.

    A file with a mistake gives all that is right in it, and is copied before it is overwritten.
    """

    def __init__(self, folder: UserFolder) -> None:
        self._folder, self.path = folder, folder.path() / _NAME
        self.values: dict[str, Any] = {}
        self.problem = ""  # the latest, for the menu to show
        self._original = b""
        self._has_mistakes = self._is_unreadable = False
        self._read()
        self._written = self._text()

    def reject(self, name: str, reason: object) -> None:
        """Report a value that cannot be used."""
        self._has_mistakes = True
        self._warn(f"{self.path}: {name} is ignored: {reason}")

    def write(self) -> None:
        """Write the values, if they have changed. A failure is a warning, so that play goes on."""
        if (text := self._text()) == self._written or self._is_unreadable:
            return
        self._written = text
        try:
            self._folder.made()
            if self._has_mistakes:
                self._keep_original()
            replace_file(self.path, text)
        except GloamError as error:
            self._warn(f"the settings are not kept: {error}")

    def _text(self) -> str:
        chosen = {name: value for name, value in self.values.items() if value != {}}
        return json.dumps(chosen, indent=2, ensure_ascii=False) + "\n"

    def _read(self) -> None:
        try:
            limits.SETTINGS_FILE.check(self.path.stat().st_size)
            self._original = self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, GloamError) as error:
            self._is_unreadable = True
            self._warn(f"{self.path} cannot be read, and is left as it is: {error}")
            return
        try:
            found = json.loads(self._original if self._original.strip() else "{}")
            found = msgspec.convert(found, dict[str, Any])
        except (ValueError, RecursionError) as error:
            self._has_mistakes = True
            self._warn(f"{self.path} is damaged, so the defaults are used: {error}")
            return
        for name, value in found.items():
            if name not in _SETTINGS:  # it stays in the file: a later version may have written it
                self._warn(f"{self.path}: {unknown('setting', name, _SETTINGS)}")
            kind, rule = _SETTINGS.get(name, (Any, ""))
            try:
                self.values[name] = msgspec.convert(value, kind)
            except msgspec.ValidationError:
                self.reject(f'"{name}"', f"it must be {rule}, not {reprlib.repr(value)}")
        for action, keys in list(self.values.get("keys", {}).items()):
            if mistake := _mistake_in(keys):
                del self.values["keys"][action]
                self.reject(f'the action "{action}"', mistake)

    def _keep_original(self) -> None:
        copies = (
            self.path.with_name(f"settings.old-{number}.json") for number in itertools.count(1)
        )
        with writing(copy := next(it for it in copies if not it.exists())):
            copy.write_bytes(self._original)
        self._has_mistakes, self.problem = False, f"The file with the mistake is kept as {copy}"

    def _warn(self, message: str) -> None:
        self.problem = message
        warnings.warn(message, GloamWarning, stacklevel=2)


def _mistake_in(keys: object) -> str | None:
    if not (isinstance(keys, list) and all(isinstance(key, str) for key in keys)):
        return 'it must be a list of keys, such as ["e", "pad_x"]'
    return next((unknown("key", key, sorted(KEYS)) for key in keys if key not in KEYS), None)
