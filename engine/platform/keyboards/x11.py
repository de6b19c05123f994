"""Reports keys by their physical position on X11."""

import collections
import ctypes
from typing import Any

from engine.platform.context import pyglet_module
from engine.platform.keyboards.base import SCAN_CODES, Keyboard, symbol_names, symbol_of
from engine.platform.keyboards.xim import InputMethod

_EVDEV_OFFSET = 8  # from a scan code to X's key code
_RIGHT_MODIFIERS = {105: "rctrl", 108: "ralt"}  # many layouts make these AltGr or an IME's keys
_EDITING_KEYS = (  # an IME uses these while it composes
    *("backspace", "delete", "enter", "escape", "tab"),
    *("up", "down", "left", "right", "home", "end", "pageup", "pagedown"),
)
_XKB_USE_CORE_KEYBOARD, _GROUP_SHIFT = 0x100, 13
_DEAD_KEYS = dict(enumerate("`\u00b4^~\u00af\u02d8\u02d9\u00a8\u00b0\u02dd\u02c7\u00b8", 0xFE50))


class X11Keyboard(Keyboard):
    """Reads key codes. pyglet reads keysyms, which change with the layout and with Shift."""

    def __init__(self, window: Any) -> None:
        super().__init__(window)
        self._xlib = pyglet_module("libs.x11.xlib")
        self._library = pyglet_module("lib").load_library("X11")
        self._named = symbol_names()
        self._symbols = {code + _EVDEV_OFFSET: symbol_of(name) for name, code in SCAN_CODES.items()}
        self._group_state = 0
        self._input_method = InputMethod(window)
        self._taken: collections.deque[tuple[int, int, int]] = collections.deque(maxlen=256)
        self._released_at: dict[int, int] = {}  # the server's time, by key code
        window._event_text_symbol = self._lookup

    def poll(self) -> None:
        self._input_method.poll()

    def allow_ime(self, allowed: bool) -> None:
        self._input_method.allow(allowed)

    def close_ime(self) -> None:
        self._input_method.close()

    def characters(self) -> dict[str, str]:
        state = (ctypes.c_uint8 * 32)()  # an XkbStateRec, whose first byte is the active layout
        self._library.XkbGetState(self._window._x_display, _XKB_USE_CORE_KEYBOARD, state)
        self._group_state = state[0] << _GROUP_SHIFT
        return super().characters()

    def _lookup(self, event: Any) -> tuple[str, int]:
        """Return a key event's text and symbol, in place of pyglet's method. 0 is no key."""
        stroke = kind, code, time = event.type, event.xkey.keycode, event.xkey.time
        symbol, is_press = self._symbol(code) if code else 0, kind == self._xlib.KeyPress
        is_sent_back = stroke in self._taken
        if is_taken := self._input_method.takes(event):
            self._taken.append(stroke)
        text = ""
        if is_press and not is_taken:
            text, _ = self._input_method.text(event.xkey, self._window._x_ic)
        if not (is_press or is_sent_back):
            self._released_at[code] = time
        if not (is_press and self._named.get(symbol) in _EDITING_KEYS):
            return text, 0 if is_sent_back else symbol  # a game gets these without waiting
        if is_sent_back and self._released_at.get(code, -1) >= time:  # its release came first
            modifiers = self._window._translate_modifiers(event.xkey.state)
            for name in ("on_key_press", "on_key_release"):
                self._window.dispatch_event(name, symbol, modifiers)
            return text, 0
        return text, 0 if is_taken else symbol

    def _symbol(self, code: int) -> int:
        if code in self._symbols:
            return self._symbols[code]
        # The other keys go by their first keysym, so that Caps Lock may be made Ctrl or Esc.
        keysym = int(self._xlib.XKeycodeToKeysym(self._window._x_display, code, 0))
        if keysym not in self._named and code in _RIGHT_MODIFIERS:
            return symbol_of(_RIGHT_MODIFIERS[code])
        return keysym

    def _character(self, name: str) -> str:
        xlib, window = self._xlib, self._window
        event = xlib.XKeyEvent(
            type=xlib.KeyPress,
            display=window._x_display,
            keycode=SCAN_CODES[name] + _EVDEV_OFFSET,
            state=self._group_state,
        )
        text, keysym = self._input_method.text(event, self._input_method.local_context)
        return _DEAD_KEYS.get(keysym, text)
