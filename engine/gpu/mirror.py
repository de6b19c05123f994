"""The quick way to a window that is drawn in software."""

from dataclasses import replace

import numpy as np

from engine.gpu import enums
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA8

# Left to choose a layout, Mesa takes that of the pixels which it is told to expect.
_LIKE_A_WINDOW = replace(RGBA8, internal=enums.RGBA, channels=enums.BGRA)


class Mirror:
    """The picture as a window keeps it: blue first, and top row first.

    Mesa copies that byte for byte. For any other layout it runs a shader on every pixel.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._copy: Target | None = None

    def show(self, picture: Target) -> None:
        if self._copy and self._copy.size != picture.size:
            self._copy.delete()
            self._copy = None
        self._copy = self._copy or Target(self._device, picture.size, _LIKE_A_WINDOW)
        assert self._copy.color is not None
        self._copy.color.write(0, *picture.size, np.ascontiguousarray(picture.read()[::-1]), RGBA8)
        self._copy.copy_to(None, upside_down=True)
