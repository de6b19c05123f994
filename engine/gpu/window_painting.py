"""Paints straight into the window, with no shader, in the middle of anyone's GL calls."""

import contextlib
import ctypes
from collections.abc import Iterator

from engine.gpu import enums
from engine.gpu.device import GL
from engine.gpu.targets import Framebuffer, Rectangle


@contextlib.contextmanager
def painting_window(gl: GL) -> Iterator[None]:
    """Bind the window. Afterwards, restore all that painting or pyglet's resizing changes."""

    def integers(name: int, count: int = 1) -> list[int]:
        gl.glGetIntegerv(name, values := (ctypes.c_int * count)())
        return list(values)

    drawn, read = integers(enums.DRAW_FRAMEBUFFER_BINDING), integers(enums.READ_FRAMEBUFFER_BINDING)
    box, viewport = integers(enums.SCISSOR_BOX, 4), integers(enums.VIEWPORT, 4)
    mask, buffer = integers(enums.COLOR_WRITEMASK, 4), integers(enums.ARRAY_BUFFER_BINDING)
    uniform_buffer = integers(enums.UNIFORM_BUFFER_BINDING)
    is_clipped = gl.glIsEnabled(enums.SCISSOR_TEST)
    gl.glGetFloatv(enums.COLOR_CLEAR_VALUE, color := (ctypes.c_float * 4)())
    gl.glBindFramebuffer(enums.DRAW_FRAMEBUFFER, 0)
    gl.glColorMask(*[True] * 4)
    gl.glEnable(enums.SCISSOR_TEST)
    try:
        yield
    finally:
        gl.glBindFramebuffer(enums.DRAW_FRAMEBUFFER, *drawn)
        gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, *read)
        gl.glBindBuffer(enums.ARRAY_BUFFER, *buffer)
        gl.glBindBuffer(enums.UNIFORM_BUFFER, *uniform_buffer)
        gl.glScissor(*box)
        gl.glViewport(*viewport)
        gl.glColorMask(*mask)
        gl.glClearColor(*color)
        if not is_clipped:
            gl.glDisable(enums.SCISSOR_TEST)


def fill(gl: GL, area: Rectangle, color: tuple[int, int, int]) -> None:
    """Fill a rectangle of the window with one colour, inside `painting_window`."""
    gl.glScissor(*area)
    gl.glClearColor(*(channel / 255 for channel in color), 1)
    gl.glClear(enums.COLOR_BUFFER_BIT)


def paste(gl: GL, picture: Framebuffer, left: int, bottom: int) -> None:
    """Copy a picture into the window, inside `painting_window`."""
    width, height = picture.size
    corners = left, bottom, left + width, bottom + height
    gl.glScissor(left, bottom, width, height)
    gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, picture.name)
    gl.glBlitFramebuffer(0, 0, width, height, *corners, enums.COLOR_BUFFER_BIT, enums.NEAREST)
