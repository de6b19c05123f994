"""Reports keys by their physical position on macOS."""

import ctypes
import functools
from ctypes import c_uint16, c_uint32, c_ulong, c_void_p
from typing import Any

from engine.platform.context import pyglet_module
from engine.platform.keyboards.base import Keyboard, symbol_of

# The key codes that pyglet looks up by their character. They are Carbon's kVK_ANSI_ constants.
KEY_CODES = {
    name: code
    for first, row in {
        0x00: (*"asdfhgzxcv",),
        0x0B: (*"bqweryt123465", "equal", "9", "7", "minus", "8", "0", "bracketright"),
        0x1F: ("o", "u", "bracketleft", "i", "p"),
        0x25: (*"lj", "apostrophe", "k", "semicolon", "backslash", "comma", "slash", *"nm"),
        0x2F: ("period",),
        0x32: ("grave",),
    }.items()
    for code, name in enumerate(row, first)
}
_KEY_ACTION_DISPLAY, _NO_DEAD_KEYS = 3, 1


@functools.cache
def carbon() -> Any:
    """Return the framework that describes keyboard layouts. It links Core Foundation too."""
    library: Any = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
    library.TISCopyCurrentKeyboardLayoutInputSource.restype = c_void_p
    library.TISGetInputSourceProperty.restype = c_void_p
    library.CFDataGetBytePtr.restype = c_void_p
    library.LMGetKbdType.restype = ctypes.c_uint8
    library.layout_data_key = c_void_p.in_dll(library, "kTISPropertyUnicodeKeyLayoutData")
    return library


class MacKeyboard(Keyboard):
    """Fills in pyglet's table of key codes, which it tries before a key's character."""

    def __init__(self, window: Any) -> None:
        super().__init__(window)
        keymap = pyglet_module("libs.darwin.quartzkey").keymap
        keymap.update({code: symbol_of(name) for name, code in KEY_CODES.items()})

    def _character(self, name: str) -> str:
        library, text, length = carbon(), (c_uint16 * 8)(), c_ulong()
        if not (source := c_void_p(library.TISCopyCurrentKeyboardLayoutInputSource())):
            return ""
        if layout := library.TISGetInputSourceProperty(source, library.layout_data_key):
            library.UCKeyTranslate(
                c_void_p(library.CFDataGetBytePtr(c_void_p(layout))),
                c_uint16(KEY_CODES[name]),
                c_uint16(_KEY_ACTION_DISPLAY),
                c_uint32(0),  # no modifiers
                c_uint32(library.LMGetKbdType()),
                c_uint32(_NO_DEAD_KEYS),
                ctypes.pointer(c_uint32()),
                c_ulong(len(text)),
                ctypes.pointer(length),
                text,
            )
        library.CFRelease(source)
        return bytes(text)[: 2 * length.value].decode("utf-16-le")
