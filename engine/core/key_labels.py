"""Finds the label of a key in the player's layout. A key's name is its US position."""

import string
from collections.abc import Mapping

# The keys whose character depends on the layout, each with its character on a US keyboard.
# The digit row is left out: its keys show their digits even where those need Shift.
US_CHARACTERS = {
    **{letter: letter for letter in string.ascii_lowercase},
    "minus": "-",
    "equal": "=",
    "bracketleft": "[",
    "bracketright": "]",
    "backslash": "\\",
    "semicolon": ";",
    "apostrophe": "'",
    "grave": "`",
    "comma": ",",
    "period": ".",
    "slash": "/",
}
_SPELLINGS = {"lshift": "Shift", "escape": "Esc", "plus": "Num +"}


def key_label(key: str, characters: Mapping[str, str]) -> str:
    """Return the text that names a key to a player whose layout has these `characters`."""
    if key not in characters:
        return _SPELLINGS.get(key, key.replace("_", " ").title())
    capital = characters[key].title()
    return capital if len(capital) == len(characters[key]) else characters[key]  # not ß as "Ss"


def shortcut_letter(key: str, characters: Mapping[str, str]) -> str | None:
    """Return the Latin letter that a key stands for in a shortcut such as Ctrl+Z, if any.

    That is the letter printed on it. A letter that the layout lacks stays at its US position.
    """
    letters = set(string.ascii_lowercase)
    if characters.get(key) in letters:
        return characters[key]
    return key if key in letters - set(characters.values()) else None
