"""Reads typed text on X11, through dead keys and the desktop's input method (IME, by XIM)."""

import ctypes
import unicodedata
from typing import Any

from engine.platform.context import pyglet_module

_DestroyProc = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


class _XIMCallback(ctypes.Structure):
    _fields_ = (("client_data", ctypes.c_void_p), ("callback", _DestroyProc))


class InputMethod:
    """Replaces pyglet's input context, which knows only dead keys, with the desktop IME's.

    It connects when text is first wanted, so a game that takes no text never does.
    """

    def __init__(self, window: Any) -> None:
        self._window, self._xlib = window, pyglet_module("libs.x11.xlib")
        self.local_context = window._x_ic  # None unless the locale is UTF-8
        self._local_window = window._window  # a context keeps the window that it was made for
        self._method: Any = None
        self._on_destroy = _XIMCallback(None, _DestroyProc(self._use_local_context))

    def allow(self, allowed: bool) -> None:
        """Give the IME the focus or take it away, connecting to it first if need be."""
        if allowed and self.local_context and not self._method:
            self._connect()
        if self._method:
            (self._xlib.XSetICFocus if allowed else self._xlib.XUnsetICFocus)(self._window._x_ic)

    def poll(self) -> None:
        """Process the IME's replies. They go to a hidden window, which pyglet does not poll."""
        if self._method:
            self._window.display.select()

    def takes(self, event: Any) -> bool:
        """Return whether the IME consumes a key event. It may send a consumed one back later."""
        # Keys come to a child window while the pointer is over it, and no context watches that.
        event.xany.window = self._window._window
        watched = self._window._window if self._method else self._local_window
        return bool(self._xlib.XFilterEvent(event, watched))

    def text(self, event: Any, context: Any) -> tuple[str, int]:
        """Return the text that a key press types, and its keysym."""
        xlib, keysym, status = self._xlib, self._xlib.KeySym(), ctypes.c_int()
        if not context:
            xlib.XLookupString(event, None, 0, keysym, None)
            text = chr(keysym.value) if keysym.value < 0x100 else ""
        else:
            length = 64
            while True:  # the second pass has the length that the first asked for
                buffer = ctypes.create_string_buffer(length + 1)
                length = xlib.Xutf8LookupString(context, event, buffer, length, keysym, status)
                if status.value != xlib.XBufferOverflow:
                    break
            text = buffer.raw[:length].decode()
        return "".join(it for it in text if unicodedata.category(it) != "Cc"), keysym.value

    def close(self) -> None:
        if method := self._method:
            self._xlib.XDestroyIC(self._window._x_ic)
            self._use_local_context()
            self._xlib.XCloseIM(method)

    def _connect(self) -> None:
        xlib, window = self._xlib, self._window
        xlib.XSetLocaleModifiers(b"")  # the IME that XMODIFIERS names
        if not (method := xlib.XOpenIM(window._x_display, None, None, None)):
            return
        context = xlib.XCreateIC(
            method,
            *(b"inputStyle", xlib.XIMPreeditNothing | xlib.XIMStatusNothing),
            *(b"clientWindow", window._window),
            *(b"focusWindow", window._window),
            None,
        )
        if not context:
            xlib.XCloseIM(method)
            return
        # Xlib frees both if the IME's process ends.
        xlib.XSetIMValues(method, b"destroyCallback", ctypes.byref(self._on_destroy), None)
        xlib.XUnsetICFocus(self.local_context)
        self._method, window._x_ic = method, context

    def _use_local_context(self, *_: object) -> None:
        self._method, self._window._x_ic = None, self.local_context
