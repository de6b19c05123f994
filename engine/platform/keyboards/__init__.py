"""Makes pyglet report keys by their position, whatever the layout or the input method."""

import sys

from engine.platform.keyboards.base import Keyboard, symbol_names
from engine.platform.keyboards.macos import MacKeyboard
from engine.platform.keyboards.windows import WindowsKeyboard
from engine.platform.keyboards.x11 import X11Keyboard

__all__ = ["Keyboard", "keyboard_class", "symbol_names"]


def keyboard_class(platform: str = sys.platform) -> type[Keyboard]:
    """Return the Keyboard class for an operating system."""
    classes: dict[str, type[Keyboard]] = {"win32": WindowsKeyboard, "darwin": MacKeyboard}
    return classes.get(platform, X11Keyboard)
