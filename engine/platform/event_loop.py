"""The loop that calls each frame: the engine's own, or on macOS, Cocoa's."""

import sys
from collections.abc import Callable

from engine.platform.context import pyglet_module


class EventLoop:
    """Calls frames one after another. Each frame fetches the system's events itself."""

    delivers_events = False

    def run(self, frame: Callable[[], bool]) -> None:
        """Call `frame` until it returns False."""
        while frame():
            pass


class CocoaEventLoop(EventLoop):
    """Calls frames from a timer in pyglet's alternate loop, where Cocoa delivers the events.

    pyglet documents that fetching events by hand loses and delays them on Apple silicon, and can
    crash on Intel.
    """

    def run(self, frame: Callable[[], bool]) -> None:
        loop, clock = pyglet_module("app").event_loop, pyglet_module("clock")
        errors: list[BaseException] = []

        def tick(dt: float) -> None:
            should_continue = False
            try:
                should_continue = frame()
            except BaseException as error:  # ctypes would print it in Cocoa's callback and go on
                errors.append(error)
            if not should_continue:
                clock.unschedule(tick)
                loop.exit()

        clock.schedule(tick)
        self.delivers_events = True
        try:
            loop.run(None)  # with no interval, it redraws no window by itself
        finally:
            self.delivers_events = False
            clock.unschedule(tick)
        if errors:
            raise errors[0]


def event_loop_of(platform: str = sys.platform) -> EventLoop:
    """Return the event loop for an operating system."""
    return CocoaEventLoop() if platform == "darwin" else EventLoop()
