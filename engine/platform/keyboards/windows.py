"""Reports keys by their physical position on Windows."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from engine.platform.keyboards.base import SCAN_CODES, Keyboard, symbol_of

_WM_KEYDOWN, _WM_KEYUP, _WM_SYSKEYDOWN, _WM_SYSKEYUP = 0x100, 0x101, 0x104, 0x105
_EXTENDED, _WAS_DOWN = 1 << 24, 1 << 30  # bits of a key message's lParam
_MAPVK_VK_TO_VSC, _MAPVK_VSC_TO_VK = 0, 1
_KEEP_DEAD_KEY_STATE = 4  # a flag of ToUnicode
_IACE_DEFAULT = 0x10
_NAVIGATION_KEYS = range(0x21, 0x2F)  # virtual keys, from Page Up to Delete

_Handler = Callable[[int, int, int], int | None]


@functools.cache
def system_library(name: str) -> Any:
    return vars(ctypes)["WinDLL"](name)


class WindowsKeyboard(Keyboard):
    """Reads scan codes. pyglet reads virtual keys, which a layout moves and an IME hides."""

    def __init__(self, window: Any) -> None:
        super().__init__(window)
        self._symbols = {code: symbol_of(name) for name, code in SCAN_CODES.items()}
        handlers = window._event_handlers  # noqa: SLF001
        for message in (_WM_KEYDOWN, _WM_KEYUP, _WM_SYSKEYDOWN, _WM_SYSKEYUP):
            handlers[message] = functools.partial(self._on_key, handlers[message])

    def allow_ime(self, allowed: bool) -> None:
        handle = ctypes.c_void_p(self._window._hwnd)  # noqa: SLF001
        system_library("imm32").ImmAssociateContextEx(handle, None, _IACE_DEFAULT * allowed)

    def _on_key(self, default: _Handler, message: int, virtual_key: int, bits: int) -> int | None:
        code = bits >> 16 & 0xFF
        if not code and virtual_key not in _NAVIGATION_KEYS:  # sent by a program, not a keyboard
            code = system_library("user32").MapVirtualKeyW(virtual_key, _MAPVK_VK_TO_VSC)
        # An extended code is another key: the arrows share their codes with the keypad.
        if bits & _EXTENDED or code not in self._symbols:
            return default(message, virtual_key, bits)
        is_down = message in (_WM_KEYDOWN, _WM_SYSKEYDOWN)
        if not (is_down and bits & _WAS_DOWN):
            event = "on_key_press" if is_down else "on_key_release"
            modifiers = self._window._get_modifiers(bits)  # noqa: SLF001
            self._window.dispatch_event(event, self._symbols[code], modifiers)
        return None  # Windows gets the message too

    def _character(self, name: str) -> str:
        user32, code = system_library("user32"), SCAN_CODES[name]
        nothing_held, text = (ctypes.c_ubyte * 256)(), ctypes.create_unicode_buffer(8)
        virtual_key = user32.MapVirtualKeyW(code, _MAPVK_VSC_TO_VK)
        count = user32.ToUnicode(
            virtual_key, code, nothing_held, text, len(text), _KEEP_DEAD_KEY_STATE
        )
        # A dead key gives -1. A waiting dead key's accent comes before this key's character.
        return text.value[: abs(count)][-1:]
