"""Where pyglet 2.1 differs from one system to the next. All but X11's are from its source alone."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from typing import Any

from engine.platform.context import pyglet_module


class Quirks:
    """X11's, which the others are brought into line with."""

    wheel_sign = 1
    loses_releases = False  # of keys, while Command is held
    no_display_advice = (
        "Run this on a desktop or under xvfb-run, or draw a picture with `gloam render`"
    )

    def opening(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def settle(self, window: Any) -> None:
        """Once it is shown, and again when it has gone to or from the full screen."""

    def regain_focus(self, window: Any, *, captured: bool) -> None:
        pass

    def motion_scale(self, pixel_ratio: float) -> float:
        """Return the factor that makes a captured mouse's speed the same on every screen."""
        return 1

    def drag_scale(self, pixel_ratio: float) -> float:
        """Return that factor for motion with a button held."""
        return 1

    def drop_scale(self, pixel_ratio: float) -> float:
        """From where a file is said to be dropped, to points."""
        return 1 / pixel_ratio

    def leave_fullscreen(self, window: Any, points: tuple[int, int]) -> None:
        # pyglet would come back to the size that it first opened at.
        window._requested_width, window._requested_height = points
        window.set_fullscreen(False)


class _Windows(Quirks):
    no_display_advice = "Even with no window, Gloam needs a desktop session here"

    def settle(self, window: Any) -> None:
        # Polling gamepads delivers messages too. A queued WM_PAINT would come again for ever.
        window._enable_event_queue = False
        window.context.set_vsync(True)  # pyglet leaves the waiting to its own loop

    def drag_scale(self, pixel_ratio: float) -> float:
        return 1 / pixel_ratio


class _Mac(Quirks):
    wheel_sign = -1
    loses_releases = True
    no_display_advice = _Windows.no_display_advice

    @contextlib.contextmanager
    def opening(self) -> Iterator[None]:
        """pyglet would have these signals end the process at once, with nothing saved."""
        handlers = {it: signal.getsignal(it) for it in (signal.SIGINT, signal.SIGTERM)}
        try:
            pyglet_module("app")
            yield
        finally:
            for number, handler in handlers.items():
                if handler is not None:
                    signal.signal(number, handler)

    def settle(self, window: Any) -> None:
        """Command+Q would too. It becomes a request to close the window."""
        loop, cocoa = pyglet_module("app").platform_event_loop, pyglet_module("libs.darwin.cocoapy")
        loop.start()
        menu = (bar := loop.NSApp.mainMenu()) and bar.itemAtIndex_(0).submenu()
        if item := menu and menu.itemWithTitle_(cocoa.CFSTR("Quit!")):
            item.setAction_(cocoa.get_selector("windowShouldClose:"))

    def regain_focus(self, window: Any, *, captured: bool) -> None:
        window.set_exclusive_mouse(captured)  # pyglet has taken it again by itself

    def motion_scale(self, pixel_ratio: float) -> float:
        return 1 / pixel_ratio  # pyglet multiplies motion by the ratio, but not drags

    def drop_scale(self, pixel_ratio: float) -> float:
        return 1

    def leave_fullscreen(self, window: Any, points: tuple[int, int]) -> None:
        # pyglet keeps the size in pixels, and would restore it as points.
        window.set_fullscreen(False, width=points[0], height=points[1])


def quirks_of(platform: str = sys.platform) -> Quirks:
    return {"win32": _Windows, "darwin": _Mac}.get(platform, Quirks)()
