"""Reads and writes the system's clipboard, through a pyglet window."""

import ctypes
import sys
import time
from typing import Any

from engine.platform.context import pyglet_module

_PATIENCE = 2  # seconds to wait for the program that holds the text
_LONGEST_ON_X11 = 15_000_000  # bytes. One request holds 16 MiB, and pyglet sends no more
_TOO_LONG = "This text was too long for other programs to paste."


class Clipboard:
    """The clipboard of Windows and macOS, which holds the text itself."""

    def __init__(self, window: Any) -> None:
        self._window = window

    def read(self) -> str:
        return str(self._window.get_clipboard_text())

    def write(self, text: str) -> None:
        self._window.set_clipboard_text(text)

    def poll(self) -> None:
        """Answer other programs that ask for the text."""


class _MeasuredInBytes(str):
    """pyglet sends as many bytes as the text's `len`, which would cut any but ASCII short."""

    __slots__ = ()

    def __len__(self) -> int:
        return len(self.encode())


class _X11Clipboard(Clipboard):
    """On X11 the program that copied hands the text over. `dispatch_events` omits those events."""

    _written: str | None = None  # while no other program has copied since

    def read(self) -> str:
        self.poll()
        if self._written is not None:
            return self._written
        deadline = time.monotonic() + _PATIENCE

        def wait(event: object) -> None:
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(0.002)

        self._window.dispatch_platform_event = wait  # which pyglet calls until it has an answer
        try:
            return super().read()
        except (TimeoutError, UnicodeDecodeError):
            return ""
        finally:
            del self._window.dispatch_platform_event

    def write(self, text: str) -> None:
        self.poll()
        self._written, offered = text, _MeasuredInBytes(text)
        super().write(offered if len(offered) <= _LONGEST_ON_X11 else _TOO_LONG)

    def poll(self) -> None:
        if self._written is None:
            return
        xlib, window = pyglet_module("window.xlib").xlib, self._window
        display, event = window._x_display, xlib.XEvent()  # noqa: SLF001
        for kind in (xlib.SelectionRequest, xlib.SelectionClear):
            while xlib.XCheckTypedWindowEvent(display, window._window, kind, ctypes.byref(event)):  # noqa: SLF001
                window.dispatch_platform_event(event)
        if window._clipboard_str is None:  # noqa: SLF001
            self._written = None


def clipboard_of(window: Any) -> Clipboard:
    """Return the clipboard for a pyglet window."""
    is_x11 = sys.platform.startswith("linux") and hasattr(window, "_x_display")
    return _X11Clipboard(window) if is_x11 else Clipboard(window)
