"""Evens out the ways in which pyglet 2.1's windows differ between operating systems.

Those of Windows and macOS were found by reading pyglet's source.
"""

import contextlib
import signal
import sys
from collections.abc import Iterator
from typing import Any

from engine.platform.context import pyglet_module


class WindowAdapter:
    """The behaviour on X11. The subclasses make Windows and macOS match it."""

    wheel_sign = 1
    loses_releases = False  # whether key releases are lost while Command is held
    no_display_advice = (
        "Run this on a desktop or under xvfb-run, or draw a picture with `gloam render`"
    )

    def opening(self) -> contextlib.AbstractContextManager[object]:
        """Return the context manager within which a window is opened."""
        return contextlib.nullcontext()

    def configure(self, window: Any) -> None:
        """Configure a window once it is shown, and again after it enters or leaves fullscreen."""

    def regain_focus(self, window: Any, *, captured: bool) -> None:
        """Restore the mouse's capture when the window gets the focus back."""

    def motion_scale(self, pixel_ratio: float) -> float:
        """Return the factor that makes a captured mouse's speed the same on every screen."""
        return 1

    def drag_scale(self, pixel_ratio: float) -> float:
        """Return that factor for motion with a button held."""
        return 1

    def drop_scale(self, pixel_ratio: float) -> float:
        """Return the factor from a file drop's coordinates to points."""
        return 1 / pixel_ratio

    def leave_fullscreen(self, window: Any, points: tuple[int, int]) -> None:
        """Leave fullscreen, for a window of this size in points."""
        # pyglet would restore the size that the window first opened at.
        window._requested_width, window._requested_height = points  # noqa: SLF001
        window.set_fullscreen(False)


class _WindowsAdapter(WindowAdapter):
    no_display_advice = "Even with no window, Gloam needs a desktop session here"

    def configure(self, window: Any) -> None:
        # Polling gamepads dispatches messages too, and a queued WM_PAINT would repeat for ever.
        window._enable_event_queue = False  # noqa: SLF001
        window.context.set_vsync(True)  # pyglet leaves frame pacing to its own loop

    def drag_scale(self, pixel_ratio: float) -> float:
        return 1 / pixel_ratio


class _MacAdapter(WindowAdapter):
    wheel_sign = -1
    loses_releases = True
    no_display_advice = _WindowsAdapter.no_display_advice

    @contextlib.contextmanager
    def opening(self) -> Iterator[None]:
        """Keep Python's SIGINT and SIGTERM handlers. pyglet's would exit with nothing saved."""
        handlers = {it: signal.getsignal(it) for it in (signal.SIGINT, signal.SIGTERM)}
        try:
            pyglet_module("app")
            yield
        finally:
            for number, handler in handlers.items():
                if handler is not None:
                    signal.signal(number, handler)

    def configure(self, window: Any) -> None:
        """Make Command+Q a request to close the window. pyglet's would exit at once."""
        loop, cocoa = pyglet_module("app").platform_event_loop, pyglet_module("libs.darwin.cocoapy")
        loop.start()
        menu = (bar := loop.NSApp.mainMenu()) and bar.itemAtIndex_(0).submenu()
        if item := menu and menu.itemWithTitle_(cocoa.CFSTR("Quit!")):
            item.setAction_(cocoa.get_selector("windowShouldClose:"))

    def regain_focus(self, window: Any, *, captured: bool) -> None:
        window.set_exclusive_mouse(captured)  # pyglet has recaptured it by itself

    def motion_scale(self, pixel_ratio: float) -> float:
        return 1 / pixel_ratio  # pyglet multiplies motion by the ratio, but not drags

    def drop_scale(self, pixel_ratio: float) -> float:
        return 1

    def leave_fullscreen(self, window: Any, points: tuple[int, int]) -> None:
        # pyglet keeps the size in pixels, and would restore it as points.
        window.set_fullscreen(False, width=points[0], height=points[1])


def window_adapter_of(platform: str = sys.platform) -> WindowAdapter:
    """Return the adapter for an operating system."""
    return {"win32": _WindowsAdapter, "darwin": _MacAdapter}.get(platform, WindowAdapter)()
