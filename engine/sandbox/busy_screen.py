"""Keeps the window drawn and answering while one of the editor's commands holds the thread."""

import numpy as np
from PIL import Image

from engine.gpu.targets import Target
from engine.gpu.textures import RGBA8
from engine.gpu.window_painting import fill, painting_window, paste
from engine.platform import Window
from engine.render.overlay.text_raster import text_picture
from engine.render.renderer import Renderer
from engine.resources.font import default_font

_BORDER, _BOX, _BAR, _TEXT = (48, 54, 69), (19, 22, 29), (255, 196, 112), (219, 222, 230)
_WIDTH, _HEIGHT, _MARGIN, _BAR_HEIGHT, _TEXT_SIZE = 340, 92, 18, 6, 14  # points


class BusyScreen:
    """Paints the last frame's picture, and over it a box with one of some `texts` and a bar.

    Make it between two frames. After that it may interrupt any code, and keeps GL's state.
    """

    def __init__(self, window: Window, renderer: Renderer, texts: list[str]) -> None:
        self._window, self._device, self._ratio = window, renderer.device, window.pixel_ratio
        self._behind: Target | None = None
        if picture := renderer.canvas.picture:  # which the next frame draws over
            self._behind = Target(self._device, picture.size, RGBA8)
            picture.copy_to(self._behind)
        self._boxes = {text: self._box(text) for text in texts}

    def answer(self) -> None:
        """Take the window's events."""
        if self._window.is_current:
            with painting_window(self._device.gl):
                self._window.take_events()

    def paint(self, text: str, fraction: float) -> None:
        gl, box, (width, height) = self._device.gl, self._boxes[text], self._window.size
        if not (self._window.is_current and width and height):
            return
        left, bottom = (width - box.size[0]) // 2, (height - box.size[1]) // 2
        margin, thickness = self._pixels(_MARGIN), self._pixels(_BAR_HEIGHT)
        corner, length = (left + margin, bottom + margin), box.size[0] - 2 * margin
        with painting_window(gl):
            fill(gl, (0, 0, width, height), _BOX)
            if self._behind:
                paste(gl, self._behind, 0, height - self._behind.size[1])
            paste(gl, box, left, bottom)
            fill(gl, (*corner, length, thickness), _BORDER)
            fill(gl, (*corner, round(length * fraction), thickness), _BAR)
            self._window.flip()

    def close(self) -> None:
        for target in filter(None, [self._behind, *self._boxes.values()]):
            target.delete()

    def _box(self, text: str) -> Target:
        width, height = size = self._pixels(_WIDTH), self._pixels(_HEIGHT)
        image = Image.new("RGBA", size, _BORDER)
        image.paste(_BOX, (1, 1, width - 1, height - 1))
        words = text_picture(text, default_font(), self._pixels(_TEXT_SIZE), None, 0.5)
        above_bar = height - self._pixels(_MARGIN + _BAR_HEIGHT)
        corner = (width - words.width) // 2, (above_bar - words.height) // 2
        image.paste(_TEXT, corner, words.getchannel(0))
        box = Target(self._device, size, RGBA8)
        box.write(np.asarray(image)[::-1])
        return box

    def _pixels(self, points: int) -> int:
        return round(points * self._ratio)
