"""Creates a GL context with nothing on screen."""

import contextlib
import functools
import sys
import warnings
from typing import Any

from engine.core.errors import GraphicsError
from engine.core.input_state import InputState
from engine.gpu.linkers import ThreadContext
from engine.platform.context import CORE_3_3, Context, no_core_context, pyglet_module
from engine.platform.window import Window


def open_offscreen() -> Context:
    """Return a context from EGL on Linux, which needs no display, or else a hidden window."""
    if sys.platform.startswith("linux"):
        return _EglContext()
    return Window((1, 1), "Gloam", InputState(), visible=False)


def open_for_thread(window: Window) -> ThreadContext:
    """Return a context on which another thread can draw, with no objects of the window's.

    On Linux it is EGL's. Mesa gives that rasteriser threads of its own, so that the window's draws
    never queue behind it.
    """
    if sys.platform.startswith("linux"):
        with contextlib.suppress(GraphicsError):
            pyglet_module("libs.egl.egl")
            return _EglThreadContext()
    return window.thread_context(shares=False)


@functools.cache  # closing an EGL display would end every context on it
def _egl_display() -> Any:
    # With no driver, the next step gives a better error.
    with warnings.catch_warnings(action="ignore"):
        display = pyglet_module("display.headless").HeadlessDisplay()
    # Unregister it, or pyglet would try to put windows on it.
    pyglet_module("display")._displays.discard(display)  # noqa: SLF001
    return display


def _egl_context() -> Any:
    gl, template = pyglet_module("gl"), pyglet_module("gl.headless").HeadlessConfig(**CORE_3_3)
    configs = _egl_display().get_screens()[0].get_matching_configs(template)
    try:
        if not configs:
            raise gl.ContextException("EGL finds no driver")
        return configs[0].create_context(None)
    except gl.ContextException as error:
        raise no_core_context(error) from None


class _EglThreadContext:
    """An EGL context with no surface. The thread that enters it creates it, which takes a while."""

    def __init__(self) -> None:
        self.gl, self._egl = pyglet_module("gl"), pyglet_module("libs.egl.egl")

    def enter(self) -> None:
        self._context = context = _egl_context()
        if not self._egl.eglMakeCurrent(
            context.display_connection, None, None, context.egl_context
        ):
            raise GraphicsError("EGL refuses a context with no surface")

    def leave(self) -> None:
        self._egl.eglMakeCurrent(self._context.display_connection, None, None, None)
        self._egl.eglDestroyContext(self._context.display_connection, self._context.egl_context)

    def close(self) -> None:
        pass


class _EglContext(Context):
    """An EGL context built from pyglet's parts. Its `headless` option would rule out windows."""

    def __init__(self) -> None:
        super().__init__()
        self._egl = egl = pyglet_module("libs.egl.egl")
        self._context = _egl_context()
        self._display = self._context.display_connection
        size = (egl.EGLint * 5)(egl.EGL_WIDTH, 1, egl.EGL_HEIGHT, 1, egl.EGL_NONE)
        config = self._context.config._egl_config  # noqa: SLF001
        self._surface = egl.eglCreatePbufferSurface(self._display, config, size)
        canvas = pyglet_module("display.headless").HeadlessCanvas(_egl_display(), self._surface)
        self._context.attach(canvas)
        self.make_current()

    def close(self) -> None:
        self.make_current()
        self._context.destroy()
        self._egl.eglDestroySurface(self._display, self._surface)
        super().close()

    def _acquire(self) -> None:
        self._context.set_current()

    def release(self) -> None:
        self._egl.eglMakeCurrent(self._display, None, None, None)
