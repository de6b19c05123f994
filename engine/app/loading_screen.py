"""Shows a title and a progress bar while a level loads, and answers the window meanwhile."""

import contextlib
import inspect
import io
import math
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA8
from engine.gpu.window_painting import fill, painting_window, paste
from engine.platform import Window
from engine.platform.heartbeat import Heartbeat
from engine.render.overlay.text_raster import text_picture
from engine.resources.font import default_font

_BACKGROUND, _TRACK, _BAR = (10, 13, 18), (41, 43, 54), (255, 196, 112)
_TITLE_POINTS, _LONGEST_TITLE = 32, 80  # characters
_DELAY = 0.5  # seconds for which the last level's picture stays, so that a quick load shows nothing
_PAINT_PERIOD = 0.1  # seconds
_LOADING_SHARE = 0.4  # of the bar. The rest is for compiling
_CREEP = 0.02  # of what is left of that share, at each painting: a `setup` tells no progress
_GRACE = 0.5  # seconds for a load to finish by itself, once the player has asked to close


class LoadAbandoned(SystemExit):
    """Ends a load whose window the player has closed. Uncaught, it ends the program quietly."""


class LoadingScreen:
    """Covers the time from `begin` to `end`. It may interrupt any code, and keeps GL's state.

    Closing the window ends the load only while `may_abandon()`.
    """

    def __init__(
        self, window: Window, device: Device, title: str, may_abandon: Callable[[], bool]
    ) -> None:
        self._window, self._gl, self._may_abandon = window, device.gl, may_abandon
        self._thread = threading.current_thread()
        self._title = _title_picture(device, title, window.size[0], window.pixel_ratio)
        self._heartbeat = Heartbeat(self.answer)
        self.is_loading = self.is_showing = False
        self._fraction = 0.0
        self._paint_at = self._abandon_at = math.inf
        self._is_answering = False

    def begin(self, *, at_once: bool = False) -> None:
        """Start a load, unless one is under way."""
        if not self.is_loading:
            self.is_loading, self._fraction, self._abandon_at = True, 0, math.inf
            self._paint_at = time.monotonic() + _DELAY * (not at_once)
            self._heartbeat.start()
        if at_once:
            self.answer()

    def end(self) -> None:
        self.is_loading, self.is_showing, self._paint_at = False, False, math.inf
        self._heartbeat.stop()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Return a context in which the caller takes the window's events itself."""
        self._is_answering = True
        try:
            yield
        finally:
            self._is_answering = False

    def report_loading(self, fraction: float) -> None:
        """Show how much of a file has been read. In mid-play, that is all that the bar shows."""
        if threading.current_thread() is not self._thread:  # only this one may use the window
            return
        if self.is_loading:
            self._fraction = max(self._fraction, _LOADING_SHARE * fraction)
        else:
            self._fraction, self._paint_at = fraction, 0
        self.answer()

    def report_compiling(self, fraction: float) -> None:
        """Show how many of the programs that the view needs are ready."""
        self._fraction = max(self._fraction, _LOADING_SHARE + (1 - _LOADING_SHARE) * fraction)
        self.answer()

    def answer(self) -> None:
        """Take the window's events, and paint if that is due."""
        if self._is_answering or not self._window.is_current:
            return
        with self.paused(), painting_window(self._gl):
            self._window.take_events()
            if time.monotonic() >= self._paint_at and all(self._window.size):
                self._paint()
        if self._window.close_requested and self.is_loading:
            self._abandon_at = min(self._abandon_at, time.monotonic() + _GRACE)
            if time.monotonic() >= self._abandon_at and self._may_abandon() and not _is_writing():
                self.end()
                raise LoadAbandoned(0)

    def _paint(self) -> None:
        gl, (width, height) = self._gl, self._window.size
        self.is_showing = True
        self._paint_at = time.monotonic() + _PAINT_PERIOD if self.is_loading else math.inf
        self._fraction += _CREEP * max(_LOADING_SHARE - self._fraction, 0)
        left, bottom, thickness = width // 4, height * 9 // 20, height // 180 + 1
        fill(gl, (0, 0, width, height), _BACKGROUND)
        paste(gl, self._title, (width - self._title.size[0]) // 2, bottom + 4 * thickness)
        fill(gl, (left, bottom, 2 * left, thickness), _TRACK)
        fill(gl, (left, bottom, round(2 * left * self._fraction), thickness), _BAR)
        self._window.flip()


def _is_writing() -> bool:
    """Return whether a running function has a file open for writing, which must not be cut off."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        for value in list(frame.f_locals.values()):
            if issubclass(type(value), io.IOBase) and value not in (sys.stdout, sys.stderr):
                with contextlib.suppress(ValueError):  # it is closed
                    if not value.closed and value.writable():
                        return True
    return False


def _title_picture(device: Device, title: str, width: int, pixel_ratio: float) -> Target:
    pixels = round(_TITLE_POINTS * pixel_ratio)
    text = text_picture(title[:_LONGEST_TITLE] or " ", default_font(), pixels, 0.9 * width, 0.5)
    image = Image.new("RGBA", text.size, _BACKGROUND)
    image.paste("white", mask=text.getchannel(0))
    picture = Target(device, image.size, RGBA8)
    picture.write(np.asarray(image)[::-1])
    return picture
