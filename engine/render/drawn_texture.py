"""Holds the GPU's side of a `RenderTexture`."""

import numpy as np

from engine.gpu.device import Device
from engine.gpu.textures import RGBA8, RGBA16F, Texture


class DrawnTexture:
    """Holds a RenderTexture's last finished picture, in two forms. Both have the top row first.

    `picture` has the pixels that a window would show, for the HUD and for maps of data. `light` has
    the linear light before tone mapping, for maps of colour: the view that shows the mesh tone maps
    it, and would otherwise be the second to do so.

    A camera's passes never draw here, so they can sample the camera's own target.
    """

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        shape = size[1], size[0], 4
        black = np.broadcast_to(np.array([0, 0, 0, 1], np.uint8), shape)
        self.picture = Texture(device, size, RGBA8, 255 * black).mipmapped()
        self.light = Texture(device, size, RGBA16F, black.astype(np.float16)).mipmapped()

    def delete(self) -> None:
        self.picture.delete()
        self.light.delete()
