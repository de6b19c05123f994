"""Creates a GL context with nothing on screen."""

import functools
import sys
import warnings
from typing import Any

from engine.core.input_state import InputState
from engine.platform.context import CORE_3_3, Context, no_core_context, pyglet_module
from engine.platform.window import Window


def open_offscreen() -> Context:
    """Return a context from EGL on Linux, which needs no display, or else a hidden window."""
    if sys.platform.startswith("linux"):
        return _EglContext()
    return Window((1, 1), "Gloam", InputState(), visible=False)


@functools.cache  # closing an EGL display would end every context on it
def _egl_display() -> Any:
    # With no driver, the next step gives a better error.
    with warnings.catch_warnings(action="ignore"):
        display = pyglet_module("display.headless").HeadlessDisplay()
    # Unregister it, or pyglet would try to put windows on it.
    pyglet_module("display")._displays.discard(display)  # noqa: SLF001
    return display


class _EglContext(Context):
    """An EGL context built from pyglet's parts. Its `headless` option would rule out windows."""

    def __init__(self) -> None:
        super().__init__()
        self._egl = egl = pyglet_module("libs.egl.egl")
        template = pyglet_module("gl.headless").HeadlessConfig(**CORE_3_3)
        configs = _egl_display().get_screens()[0].get_matching_configs(template)
        try:
            if not configs:
                raise self.gl.ContextException("EGL finds no driver")
            self._context = configs[0].create_context(None)
        except self.gl.ContextException as error:
            raise no_core_context(error) from None
        self._display = self._context.display_connection
        size = (egl.EGLint * 5)(egl.EGL_WIDTH, 1, egl.EGL_HEIGHT, 1, egl.EGL_NONE)
        config = configs[0]._egl_config  # noqa: SLF001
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
