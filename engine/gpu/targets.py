"""Wraps framebuffers, and the images that are attached to them."""

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.device import Device
from engine.gpu.state import State
from engine.gpu.textures import DEPTH, Format, Texture

Rectangle = tuple[int, int, int, int]  # left, bottom, width, height

# Blue first, and top row first. Mesa copies that to a window byte for byte, where for any other
# layout it runs a shader on every pixel. It needs a driver that `flips_targets`.
WINDOW_LAYOUT = Format(enums.RGBA, enums.BGRA, enums.UNSIGNED_BYTE, 4, is_flipped=True)
# For a scene that is enlarged into that. Mesa has a fast path for this, and the same programs.
WINDOW_COLORS = Format(enums.RGBA, enums.BGRA, enums.UNSIGNED_BYTE, 4)
_DEPTH_AS_FLOATS = Format(DEPTH.internal, DEPTH.channels, enums.FLOAT, 4)
_PLAIN, _TESTED = State(), State(depth_test=True)
_FLIP_Y = 0x8BBB  # of MESA_framebuffer_flip_y


class Layer(NamedTuple):
    """Names one layer of an array texture."""

    texture: Texture
    number: int


Attachment = Texture | Layer


class Renderbuffer:
    """Wraps a multisampled image that shaders cannot read."""

    def __init__(self, device: Device, size: tuple[int, ...], form: Format, samples: int) -> None:
        self._device, self.size, self.format, self.samples = device, size, form, samples
        self.name = device.create("Renderbuffer")
        device.gl.glBindRenderbuffer(enums.RENDERBUFFER, self.name)
        device.gl.glRenderbufferStorageMultisample(
            enums.RENDERBUFFER, samples, form.internal, *size
        )

    def delete(self) -> None:
        self._device.delete("Renderbuffer", self.name)


def make_image(
    device: Device, size: tuple[int, ...], form: Format, samples: int = 0
) -> Texture | Renderbuffer:
    """Return a new image to draw into. Only multisampled depths are a renderbuffer."""
    _check_size(device, size)
    if samples and form is DEPTH:
        return Renderbuffer(device, size, form, samples)
    return Texture(device, size, form, samples=samples)


def _check_size(device: Device, size: tuple[int, ...]) -> None:
    limit = min(device.driver.largest_target, device.driver.largest_texture)
    if max(size[:2]) > limit:
        raise GraphicsError(
            f"cannot draw {size[0]}x{size[1]} pixels: this driver goes up to {limit}x{limit}"
        )


class Framebuffer:
    """Wraps a framebuffer over images that others own: a shader's outputs, and a depth buffer.

    `color` is the texture of the first output, or None.
    """

    def __init__(
        self,
        device: Device,
        colors: Sequence[Attachment],
        depth: Texture | Renderbuffer | None = None,
    ) -> None:
        textures = [it.texture if isinstance(it, Layer) else it for it in colors]
        images = [*textures, *([depth] if depth else [])]
        shapes = {(*image.size[:2], image.samples) for image in images}
        if len(shapes) > 1:
            listed = " and ".join(f"{x}x{y}" + " with MSAA" * (n > 0) for x, y, n in sorted(shapes))
            raise GraphicsError(f"textures that are drawn together must be alike, not {listed}")
        [(width, height, self.samples)] = shapes
        self._device, self.size, self.color = device, (width, height), next(iter(textures), None)
        self._whole = 0, 0, width, height
        self.color_formats = tuple(texture.format for texture in textures)
        self._has_integers = any(form.is_integer for form in self.color_formats)
        # What a driver compiles a program's output for.
        self.formats = self.color_formats, depth is not None, self.samples
        self.has_window_layout = WINDOW_LAYOUT in self.color_formats
        self.name = device.create("Framebuffer")
        gl = device.gl
        gl.glBindFramebuffer(enums.FRAMEBUFFER, self.name)
        points = [enums.COLOR_ATTACHMENT0 + index for index in range(len(colors))]
        for point, color in zip(points, colors, strict=True):
            self._attach(point, color)
        if depth:
            self._attach(enums.DEPTH_ATTACHMENT, depth)
        if self.has_window_layout:
            gl.glFramebufferParameteri(enums.FRAMEBUFFER, _FLIP_Y, True)
        if not colors:  # GL 3.3 calls a framebuffer incomplete if these name an absent image
            gl.glDrawBuffer(enums.NONE)
            gl.glReadBuffer(enums.NONE)
        elif len(colors) > 1:
            gl.glDrawBuffers(len(points), (ctypes.c_uint * len(points))(*points))
        device.check(f"making a {width}x{height} target")
        status = gl.glCheckFramebufferStatus(enums.FRAMEBUFFER)
        if status != enums.FRAMEBUFFER_COMPLETE:
            raise GraphicsError(
                f"the driver refuses a {width}x{height} target with {self.samples} samples "
                f"(status {status:#06x}): try msaa=0 or a smaller size"
            )

    def begin(self, state: State, viewport: Rectangle | None = None) -> None:
        """Bind the target and set `state`. Draws and clears then stay inside `viewport`."""
        device = self._device
        device.gl.glBindFramebuffer(enums.FRAMEBUFFER, self.name)
        device.formats = self.formats
        device.apply(state)
        device.set_viewport(viewport or self._whole, clips=viewport is not None)

    def restrict(self, viewport: Rectangle | None) -> None:
        """Change the viewport and the scissor box, and keep the state that `begin` set."""
        self._device.set_viewport(viewport or self._whole, clips=viewport is not None)

    def clip(self, area: Rectangle) -> None:
        """Change the scissor box, and keep the viewport."""
        self._device.set_scissor_test(True)
        self._device.gl.glScissor(*area)

    def clear(self, color: Sequence[float] | None = None) -> None:
        """Clear the depth, and the colour too if one is given, with its alpha."""
        gl = self._device.gl
        if color and self._has_integers:  # glClear leaves those undefined
            for index, form in enumerate(self.color_formats):
                if form.is_integer:
                    gl.glClearBufferuiv(enums.COLOR, index, (ctypes.c_uint * 4)(*map(int, color)))
                else:
                    gl.glClearBufferfv(enums.COLOR, index, (ctypes.c_float * 4)(*color))
            color = None
        color = color if self.color else None
        if color:
            gl.glClearColor(*color)
        gl.glClear(enums.DEPTH_BUFFER_BIT | (enums.COLOR_BUFFER_BIT if color else 0))

    def wipe(self) -> None:
        """Bind the target, and fill all of it with zeros and the far depth."""
        self.begin(_PLAIN if self.color else _TESTED)  # as the next draws are likely to
        self.clear((0, 0, 0, 0))

    def clear_depths(self, areas: Iterable[Rectangle]) -> None:
        """Clear the depth in each area. Call `restrict` before the next draw."""
        gl = self._device.gl
        self._device.set_scissor_test(True)
        for area in areas:
            gl.glScissor(*area)
            gl.glClear(enums.DEPTH_BUFFER_BIT)

    def copy_to(
        self,
        other: "Framebuffer | None",
        area: Rectangle | None = None,
        *,
        source: Rectangle | None = None,
    ) -> None:
        """Copy the colours, or the depths if there are none, to a framebuffer or to the window.

        It resolves samples, or stretches the `source` to the `area`. Both default to the whole.
        """
        gl = self._device.gl
        x, y, width, height = source or (0, 0, *self.size)
        left, bottom, across, up = area or (0, 0, *(other or self).size)
        self._device.take_back()
        self._device.set_scissor_test(False)
        gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, self.name)
        gl.glBindFramebuffer(enums.DRAW_FRAMEBUFFER, other.name if other else 0)
        if not other and self._device.is_shared:
            gl.glDrawBuffer(enums.BACK)
        is_smooth = (width, height) != (across, up) and self.color and not self._has_integers
        gl.glBlitFramebuffer(
            *(x, y, x + width, y + height),
            *(left, bottom, left + across, bottom + up),
            enums.COLOR_BUFFER_BIT if self.color else enums.DEPTH_BUFFER_BIT,
            enums.LINEAR if is_smooth else enums.NEAREST,
        )
        gl.glBindFramebuffer(enums.FRAMEBUFFER, other.name if other else 0)

    def write(self, pixels: NDArray[np.uint8], left: int = 0, bottom: int = 0) -> None:
        """Overwrite a part of the first output with pixels such as `read` returns."""
        assert self.color is not None
        height, width = pixels.shape[:2]
        if self.has_window_layout:  # the flip is the framebuffer's, and not its texture's
            pixels, bottom = pixels[::-1].take((2, 1, 0, 3), axis=2), self.size[1] - bottom - height
        self.color.write(bottom, width, height, np.ascontiguousarray(pixels), left=left)

    def read(self, *, floats: bool = False) -> NDArray[Any]:
        """Return the pixels as (height, width, 4) RGBA, bottom row first. It waits for the GPU."""
        gl, (width, height) = self._device.gl, self.size
        pixels = np.empty((height, width, 4), np.float32 if floats else np.uint8)
        scalar = enums.FLOAT if floats else enums.UNSIGNED_BYTE
        self._device.take_back()
        gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, self.name)
        gl.glReadPixels(0, 0, width, height, enums.RGBA, scalar, pixels.ctypes.data)
        self._device.check("reading the picture")
        return pixels

    def read_texels(self) -> NDArray[Any]:
        """Return the first output, or else the depths, as (height, width, channels) in its type."""
        form = self.color.format if self.color else _DEPTH_AS_FLOATS
        gl, (width, height) = self._device.gl, self.size
        texels = np.zeros((height, width, form.channel_count), form.dtype)
        channels = enums.RGBA if form.channels == enums.BGRA else form.channels
        self._device.take_back()
        gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, self.name)
        gl.glReadPixels(0, 0, width, height, channels, form.scalar, texels.ctypes.data)
        self._device.check("reading a texture")
        return texels

    def delete(self) -> None:
        self._device.delete("Framebuffer", self.name)

    def _attach(self, point: int, image: Attachment | Renderbuffer) -> None:
        gl, kind = self._device.gl, enums.FRAMEBUFFER
        if isinstance(image, Layer):
            gl.glFramebufferTextureLayer(kind, point, image.texture.name, 0, image.number)
        elif isinstance(image, Texture):
            gl.glFramebufferTexture2D(kind, point, image.kind, image.name, 0)
        else:
            gl.glFramebufferRenderbuffer(kind, point, enums.RENDERBUFFER, image.name)


class Target(Framebuffer):
    """Wraps a framebuffer that owns an optional colour texture and an optional depth buffer."""

    def __init__(
        self,
        device: Device,
        size: tuple[int, int],
        color: Format | None = None,
        *,
        depth: bool = False,
        samples: int = 0,
    ) -> None:
        _check_size(device, size)
        self.depth = make_image(device, size, DEPTH, samples) if depth else None
        colors = [Texture(device, size, color, samples=samples)] if color else []
        super().__init__(device, colors, self.depth)

    def delete(self) -> None:
        super().delete()
        for image in (self.color, self.depth):
            if image:
                image.delete()
