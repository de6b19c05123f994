"""Wraps render targets, which are framebuffers with their attachments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.device import Device, State
from engine.gpu.textures import DEPTH, Format, Texture

Rectangle = tuple[int, int, int, int]  # left, bottom, width, height

# Blue first, and top row first. Mesa copies that to a window byte for byte, where for any other
# layout it runs a shader on every pixel. It needs a driver that `flips_targets`.
WINDOW_LAYOUT = Format(enums.RGBA, enums.BGRA, enums.UNSIGNED_BYTE, 4)
_FLIP_Y = 0x8BBB  # of MESA_framebuffer_flip_y


class Target:
    """Wraps a framebuffer with an optional colour texture and an optional depth buffer.

    Shaders can read `color` afterwards. They can read `depth` too, unless the target has MSAA
    `samples`: then it is a renderbuffer, and the attribute is None.
    """

    def __init__(
        self,
        device: Device,
        size: tuple[int, int],
        color: Format | None = None,
        *,
        depth: bool = False,
        samples: int = 0,
    ) -> None:
        limit = min(device.driver.largest_target, device.driver.largest_texture)
        if max(size) > limit:
            raise GraphicsError(
                f"cannot draw {size[0]}x{size[1]} pixels: this driver goes up to {limit}x{limit}"
            )
        self._device, self.size, self.samples = device, size, samples
        self.formats = color, depth, samples  # what a driver compiles a program's output for
        self._renderbuffers: list[int] = []
        self.name = device.create("Framebuffer")
        gl = device.gl
        gl.glBindFramebuffer(enums.FRAMEBUFFER, self.name)
        self.color = self._attach(enums.COLOR_ATTACHMENT0, color) if color else None
        self.depth = self._attach(enums.DEPTH_ATTACHMENT, DEPTH) if depth else None
        self.has_window_layout = color is WINDOW_LAYOUT
        if self.has_window_layout:
            gl.glFramebufferParameteri(enums.FRAMEBUFFER, _FLIP_Y, True)
        if not color:  # GL 3.3 calls a framebuffer incomplete if these name an absent image
            gl.glDrawBuffer(enums.NONE)
            gl.glReadBuffer(enums.NONE)
        device.check(f"making a {size[0]}x{size[1]} target")
        status = gl.glCheckFramebufferStatus(enums.FRAMEBUFFER)
        if status != enums.FRAMEBUFFER_COMPLETE:
            raise GraphicsError(
                f"the driver refuses a {size[0]}x{size[1]} target with {samples} samples "
                f"(status {status:#06x}): try msaa=0 or a smaller size"
            )

    def begin(self, state: State, viewport: Rectangle | None = None) -> None:
        """Bind the target and set `state`. Draws and clears then stay inside `viewport`."""
        gl = self._device.gl
        gl.glBindFramebuffer(enums.FRAMEBUFFER, self.name)
        self._device.apply(state)
        self.restrict(viewport)

    def restrict(self, viewport: Rectangle | None) -> None:
        """Change the viewport and the scissor box, and keep the state that `begin` set."""
        self._device.gl.glViewport(*viewport or (0, 0, *self.size))
        self._device.switch(enums.SCISSOR_TEST, viewport is not None)
        if viewport:
            self._device.gl.glScissor(*viewport)

    def clip(self, area: Rectangle) -> None:
        """Change the scissor box, and keep the viewport."""
        self._device.switch(enums.SCISSOR_TEST, True)
        self._device.gl.glScissor(*area)

    def clear(self, color: Sequence[float] | None = None) -> None:
        """Clear the depth, and the colour too if one is given, with its alpha."""
        gl = self._device.gl
        if color:
            gl.glClearColor(*color)
        gl.glClear(enums.DEPTH_BUFFER_BIT | (enums.COLOR_BUFFER_BIT if color else 0))

    def copy_to(self, other: "Target | None") -> None:
        """Copy the colours, averaging their samples, to another target or to the window."""
        gl, whole = self._device.gl, (0, 0, *self.size)
        self._device.switch(enums.SCISSOR_TEST, False)
        gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, self.name)
        gl.glBindFramebuffer(enums.DRAW_FRAMEBUFFER, other.name if other else 0)
        size = other.size if other else self.size
        sampling = enums.NEAREST if size == self.size else enums.LINEAR
        gl.glBlitFramebuffer(*whole, 0, 0, *size, enums.COLOR_BUFFER_BIT, sampling)
        gl.glBindFramebuffer(enums.FRAMEBUFFER, other.name if other else 0)

    def upscale_to(self, other: "Target") -> None:
        """Upscale the colours into `other` by nearest neighbour, on the CPU.

        numpy does this several times quicker than a software rasteriser.
        """
        assert other.color is not None
        across, up = (
            np.diff(np.arange(source + 1) * destination // source)
            for source, destination in zip(self.size, other.size, strict=True)
        )
        small = self.read()
        if other.has_window_layout:  # the flip is the framebuffer's, and not its texture's
            small, up = small[::-1].take((2, 1, 0, 3), axis=2), up[::-1]
        pixels = small.view(np.uint32).repeat(across, axis=1).repeat(up, axis=0)
        other.color.write(0, *other.size, pixels.view(np.uint8))

    def read(self, *, floats: bool = False) -> NDArray[Any]:
        """Return the pixels as (height, width, 4) RGBA, bottom row first. It waits for the GPU."""
        gl, (width, height) = self._device.gl, self.size
        pixels = np.zeros((height, width, 4), np.float32 if floats else np.uint8)
        scalar = enums.FLOAT if floats else enums.UNSIGNED_BYTE
        gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, self.name)
        gl.glReadPixels(0, 0, width, height, enums.RGBA, scalar, pixels.ctypes.data)
        self._device.check("reading the picture")
        return pixels

    def delete(self) -> None:
        self._device.delete("Framebuffer", self.name)
        for renderbuffer in self._renderbuffers:
            self._device.delete("Renderbuffer", renderbuffer)
        for texture in (self.color, self.depth):
            if texture:
                texture.delete()

    def _attach(self, point: int, texel_format: Format) -> Texture | None:
        gl = self._device.gl
        if not (self.samples and texel_format is DEPTH):
            texture = Texture(self._device, self.size, texel_format, samples=self.samples)
            gl.glFramebufferTexture2D(enums.FRAMEBUFFER, point, texture.kind, texture.name, 0)
            return texture
        name = self._device.create("Renderbuffer")
        self._renderbuffers.append(name)
        gl.glBindRenderbuffer(enums.RENDERBUFFER, name)
        gl.glRenderbufferStorageMultisample(
            enums.RENDERBUFFER, self.samples, texel_format.internal, *self.size
        )
        gl.glFramebufferRenderbuffer(enums.FRAMEBUFFER, point, enums.RENDERBUFFER, name)
        return None


def paint_window(device: Device, area: Rectangle, color: tuple[float, float, float]) -> None:
    """Fill a rectangle of the window itself with one colour."""
    gl = device.gl
    gl.glBindFramebuffer(enums.FRAMEBUFFER, 0)
    device.forget_state()
    device.apply(State())
    device.switch(enums.SCISSOR_TEST, True)
    gl.glScissor(*area)
    gl.glClearColor(*color, 1)
    gl.glClear(enums.COLOR_BUFFER_BIT)
