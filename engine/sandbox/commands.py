"""Defines `Command`, which a menu item, a button or a shortcut runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from slimgui import imgui
from slimgui.imgui import Key

from engine.core.input_state import InputState
from engine.sandbox.gui import is_chord

_KEY_NAMES = {".": "period", "Esc": "escape", "PageDown": "page_down"}


class Command(NamedTuple):
    """A menu item or a toolbar button, with its shortcut. One with `items` is a submenu."""

    label: str
    keys: str  # such as "Ctrl+S". Several are separated by ", "
    action: Callable[[], object] | None  # None while the command is disabled
    is_on: bool = False
    items: Sequence["Command"] = ()
    tip: str = ""  # for a button whose label does not say enough


SEPARATOR = Command("", "", None)


def show_items(commands: Iterable[Command], controls: InputState) -> list[Command]:
    """Draw commands in the open menu, and return those that were clicked."""
    clicked = []
    for it in commands:
        if it is SEPARATOR:
            imgui.separator()
        elif not it.items:
            keys = key_label(it, controls)
            clicked += [it] * imgui.menu_item(it.label, keys, it.is_on, bool(it.action))[0]
        elif imgui.begin_menu(it.label):
            clicked += show_items(it.items, controls)
            imgui.end_menu()
    return clicked


def pressed(commands: Iterable[Command]) -> Iterator[Command]:
    """Yield the commands whose shortcuts were pressed in this frame."""
    for command in commands:
        yield from pressed(command.items)
        if command.keys and any(map(_is_pressed, command.keys.split(", "))):
            yield command


def key_label(command: Command, controls: InputState) -> str:
    """Return a shortcut as labelled in the user's layout. A Ctrl shortcut keeps its letter."""
    keys = command.keys.split(", ")[0]
    *modifiers, name = keys.split("+")
    if len(name) != 1 or "Ctrl" in modifiers:
        return keys
    return "+".join([*modifiers, controls.label(_KEY_NAMES.get(name, name).lower())])


def _is_pressed(keys: str) -> bool:
    *modifiers, name = keys.split("+")
    key = Key[f"KEY_{_KEY_NAMES.get(name, name).upper()}"]
    if "Ctrl" in modifiers:
        return is_chord(key, shift="Shift" in modifiers)
    return imgui.is_key_chord_pressed(sum(Key[f"MOD_{it.upper()}"] for it in modifiers) | key)
