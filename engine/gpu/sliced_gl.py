"""Wraps GL for a thread that draws in the background, so that its work can be dropped at once."""

import time
from collections.abc import Callable
from typing import Any

from engine.gpu import enums
from engine.gpu.device import GL

_SLICE = 0.03  # seconds of drawing, at most, that a cancelled frame should still take
_FIRST_ROWS = 32


class Cancelled(BaseException):
    """Unwinds a frame that is no longer wanted."""


class SlicedGL:
    """Waits for each draw, and makes a fullscreen one in strips.

    Before each it raises `Cancelled` if `is_cancelled` is set. So little is ever queued.
    """

    def __init__(self, gl: GL) -> None:
        self._gl = gl
        self.is_cancelled = False
        self._viewport = self._box = 0, 0, 0, 0
        self._is_clipped = False

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._gl, name)
        setattr(self, name, function)
        return function

    def glViewport(self, left: int, bottom: int, width: int, height: int) -> None:  # noqa: N802
        self._viewport = left, bottom, width, height
        self._gl.glViewport(*self._viewport)

    def glScissor(self, left: int, bottom: int, width: int, height: int) -> None:  # noqa: N802
        self._box = left, bottom, width, height
        self._gl.glScissor(*self._box)

    def glEnable(self, capability: int) -> None:  # noqa: N802
        self._is_clipped |= capability == enums.SCISSOR_TEST
        self._gl.glEnable(capability)

    def glDisable(self, capability: int) -> None:  # noqa: N802
        self._is_clipped &= capability != enums.SCISSOR_TEST
        self._gl.glDisable(capability)

    def glDrawElementsInstanced(self, *arguments: object) -> None:  # noqa: N802
        self._slice(self._gl.glDrawElementsInstanced, arguments)

    def glMultiDrawElements(self, *arguments: object) -> None:  # noqa: N802
        self._slice(self._gl.glMultiDrawElements, arguments)

    def glDrawArrays(self, *arguments: object) -> None:  # noqa: N802
        gl = self._gl
        left, bottom, width, height = self._box if self._is_clipped else self._viewport
        top, rows = bottom + height, _FIRST_ROWS
        gl.glEnable(enums.SCISSOR_TEST)
        try:
            while bottom < top:
                gl.glScissor(left, bottom, width, min(rows, top - bottom))
                is_quick = self._slice(gl.glDrawArrays, arguments) < _SLICE / 4
                bottom, rows = bottom + rows, rows * 4 if is_quick else rows
        finally:
            gl.glScissor(*self._box)
            if not self._is_clipped:
                gl.glDisable(enums.SCISSOR_TEST)

    def _slice(self, draw: Callable[..., None], arguments: tuple[object, ...]) -> float:
        """Make one draw, and return the seconds that it took."""
        if self.is_cancelled:
            raise Cancelled
        start = time.perf_counter()
        draw(*arguments)
        self._gl.glFinish()
        return time.perf_counter() - start
