"""The GL context that a window and an off-screen renderer have in common."""

import importlib
import sys
from typing import Any, ClassVar

from engine.core.errors import GraphicsError
from engine.gpu.device import GL
from engine.gpu.driver import DRIVER_REMEDY
from engine.platform.pyglet_import import HOOK, set_options
from engine.platform.pyglet_redirect import REDIRECT

# Forward-compatible, because macOS has no other kind of core context.
CORE_3_3 = {"major_version": 3, "minor_version": 3, "forward_compatible": True}


def pyglet_module(name: str) -> Any:
    """Import a pyglet module. Doing so loads system libraries, which may be missing."""
    if "pyglet.gl" not in sys.modules:
        set_options()
    try:
        module = importlib.import_module(f"pyglet.{name}")
        if HOOK.library_error:
            raise HOOK.library_error
    except ImportError as error:
        raise GraphicsError(f"OpenGL cannot be loaded: {error} {DRIVER_REMEDY}") from None
    return module


def no_core_context(cause: Exception) -> GraphicsError:
    """Return the error for a driver that cannot create an OpenGL 3.3 core context."""
    detail = f" ({cause})" if str(cause) else ""
    return GraphicsError(f"the graphics driver does not offer OpenGL 3.3{detail}. {DRIVER_REMEDY}")


class Context:
    """A GL context. `gl` is the module with its functions."""

    _current: ClassVar["Context | None"] = None

    def __init__(self) -> None:
        self.gl = pyglet_module("gl")
        REDIRECT.switch(None)
        Context.release_current()

    @property
    def is_current(self) -> bool:
        return Context._current is self

    def make_current(self) -> None:
        """Make this the context that the thread's GL calls go to."""
        REDIRECT.switch(None)
        if not self.is_current:
            Context.release_current()
            self._acquire()
            Context._current = self

    def close(self) -> None:
        if self.is_current:
            Context._current = None

    @staticmethod
    def release_current() -> None:
        """Release whichever context is current.

        A thread cannot take a GLX context while it holds an EGL one, nor the other way round.
        """
        if Context._current:
            Context._current.release()
            Context._current = None

    def _acquire(self) -> None:
        raise NotImplementedError

    def release(self) -> None:
        """Detach this context from the thread. Use `release_current`, which also records that."""
        raise NotImplementedError


class MockContext:
    """Makes a mocked GL the one that a game's own use of pyglet goes to."""

    def __init__(self, gl: GL) -> None:
        self.gl = gl
        self.make_current()

    def make_current(self) -> None:
        REDIRECT.switch(self.gl)

    def close(self) -> None:
        if REDIRECT.mock is self.gl:
            REDIRECT.switch(None)
