"""Creates GL contexts for threads other than the main one. They draw only into framebuffers.

pyglet keeps one current context for all threads, so these are made current behind its back.
"""

import sys
from typing import Any

from engine.core.errors import GraphicsError
from engine.platform.context import pyglet_module


class GlxThreadContext:
    """A context like a pyglet window's. With `shares`, it has the window's objects.

    Create and close it on the main thread, and `enter` and `leave` it on the other.
    """

    def __init__(self, window: Any, *, shares: bool) -> None:
        self.gl, self._window = pyglet_module("gl"), window
        try:
            self._context = window.config.create_context(window.context if shares else None)
            self._attach()
        except self.gl.ContextException as error:
            raise GraphicsError(f"the driver refuses a second context ({error})") from None

    def enter(self) -> None:
        if not self._make_current(True):
            raise GraphicsError("the driver refuses a context on a second thread")

    def leave(self) -> None:
        self._make_current(False)

    def close(self) -> None:
        self._context.destroy()

    def _attach(self) -> None:
        """Finish creating the context. A core context of GLX needs no drawable."""

    def _make_current(self, is_wanted: bool) -> bool:
        display, context = self._context.x_display, self._context.glx_context
        glx = pyglet_module("gl.glx")
        return bool(glx.glXMakeContextCurrent(display, 0, 0, context if is_wanted else None))


class WglThreadContext(GlxThreadContext):
    """The same on Windows, where the context borrows the window's device context."""

    def _attach(self) -> None:
        self._context.attach(self._window.canvas)

    def _make_current(self, is_wanted: bool) -> bool:
        handles = self._window.canvas.hdc, self._context._context  # noqa: SLF001
        return bool(pyglet_module("gl.wgl").wglMakeCurrent(*handles if is_wanted else (None, None)))


class CocoaThreadContext(GlxThreadContext):
    """The same on macOS, where the context has no view."""

    def _make_current(self, is_wanted: bool) -> bool:
        if is_wanted:
            self._context._nscontext.makeCurrentContext()  # noqa: SLF001
        else:
            cocoa = pyglet_module("libs.darwin.cocoapy")
            cocoa.ObjCClass("NSOpenGLContext").clearCurrentContext()
        return True


def thread_context_of(
    window: Any, *, shares: bool, platform: str = sys.platform
) -> GlxThreadContext:
    """Return a context for another thread, or raise GraphicsError."""
    kind = {"win32": WglThreadContext, "darwin": CocoaThreadContext}.get(platform, GlxThreadContext)
    return kind(window, shares=shares)
