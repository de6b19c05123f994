"""The base class and the key tables that the keyboards of all operating systems share."""

from typing import Any

from engine.core.key_labels import US_CHARACTERS
from engine.core.keys import KEYS
from engine.platform.context import pyglet_module

# PC scan codes (set 1) of the keys that type a character. Linux's evdev codes are the same.
SCAN_CODES = {
    name: code
    for first, row in {
        0x02: (*"1234567890", "minus", "equal"),
        0x10: (*"qwertyuiop", "bracketleft", "bracketright"),
        0x1E: (*"asdfghjkl", "semicolon", "apostrophe", "grave"),
        0x2B: ("backslash", *"zxcvbnm", "comma", "period", "slash"),
        0x39: ("space",),
        0x47: ("num_7", "num_8", "num_9"),
        0x4B: ("num_4", "num_5", "num_6", "plus", "num_1", "num_2", "num_3", "num_0"),
    }.items()
    for code, name in enumerate(row, first)
}


def symbol_of(name: str) -> int:
    """Return pyglet's constant for a key."""
    constant = f"_{name}" if name.isdigit() else "NUM_ADD" if name == "plus" else name.upper()
    return int(getattr(pyglet_module("window.key"), constant))


def symbol_names() -> dict[int, str]:
    """Return the name of each of pyglet's key constants that has one."""
    key = pyglet_module("window.key")
    names = {symbol_of(name): name for name in KEYS if not name.startswith(("mouse_", "pad_"))}
    return names | {key.NUM_ENTER: "enter", key.LOPTION: "lalt", key.ROPTION: "ralt"}


class Keyboard:
    """Changes one pyglet window so that its key events carry the symbols of a US layout."""

    def __init__(self, window: Any) -> None:
        self._window = window

    def characters(self) -> dict[str, str]:
        """Return the unshifted character of each key in the current layout."""
        typed = {name: self._character(name) for name in US_CHARACTERS}
        return {
            name: text if text.strip() and text.isprintable() else US_CHARACTERS[name]
            for name, text in typed.items()
        }

    def allow_ime(self, allowed: bool) -> None:
        """Let the input method compose text, or keep it from opening over the game."""

    def poll(self) -> None:
        """Process the waiting events that pyglet does not fetch."""

    def close_ime(self) -> None:
        """Disconnect from the input method, before the system's window is destroyed."""

    def _character(self, name: str) -> str:
        raise NotImplementedError
