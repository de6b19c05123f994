"""Holds the GPU's side of a `RenderTexture`."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.extract.frame import Rect
from engine.gpu.device import Device
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer, Layer
from engine.gpu.textures import RGBA8, RGBA16F, Texture


class DrawnTexture:
    """Holds a RenderTexture's last finished picture, in two forms. Both have the top row first.

    `picture` has the pixels that a window would show, for the HUD and for maps of data. `light` has
    the linear light before tone mapping, for maps of colour: the view that shows the mesh tone maps
    it, and would otherwise be the second to do so.

    A camera's passes never draw here, so they can sample the camera's own target.
    """

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        # It may be made in the middle of a pass, so it binds no framebuffer yet.
        black = np.broadcast_to(np.array([0, 0, 0, 1], np.uint8), (size[1], size[0], 4))
        self.picture = Texture(device, size, RGBA8, 255 * black).mipmapped()
        self.light = Texture(device, size, RGBA16F, black.astype(np.float16)).mipmapped()
        self.version = 0  # grows each time that it is drawn
        self._device = device
        self._framebuffer: Framebuffer | None = None

    @contextlib.contextmanager
    def drawing(self, viewport: Rect) -> Iterator[None]:
        """Bind a camera's viewport in both forms for render_texture.frag, and mipmap them after."""
        left, bottom, width, height = viewport
        self._both().begin(State(), (left, self.picture.size[1] - bottom - height, width, height))
        yield
        self.picture.mipmapped()
        self.light.mipmapped()
        self.version += 1

    def read(self) -> list[NDArray[Any]]:
        """Return the texels of both forms, for another context's copy to `write`."""
        sources = [Framebuffer(self._device, [it]) for it in (self.picture, self.light)]
        try:
            return [it.read_texels() for it in sources]
        finally:
            for source in sources:
                source.delete()

    def write(self, forms: list[NDArray[Any]]) -> None:
        """Take on the texels that `read` returned."""
        for texture, texels in zip((self.picture, self.light), forms, strict=True):
            texture.write(0, texture.size[0], texture.size[1], texels.view(np.uint8))
            texture.mipmapped()
        self.version += 1

    def copy_to(self, layer: Layer) -> None:
        """Stretch the picture over one layer of an array texture."""
        target = Framebuffer(self._device, [layer])
        self._both().copy_to(target)
        target.delete()

    def delete(self) -> None:
        for part in (self._framebuffer, self.picture, self.light):
            if part:
                part.delete()

    def _both(self) -> Framebuffer:
        if self._framebuffer is None:
            self._framebuffer = Framebuffer(self._device, [self.picture, self.light])
        return self._framebuffer
