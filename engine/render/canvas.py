"""Owns the window's picture, which is the same with or without a window, and puts views in it."""

from PIL import Image

from engine.core.errors import WarnOnce
from engine.extract.frame import Frame, View
from engine.gpu.device import Device
from engine.gpu.state import State
from engine.gpu.targets import WINDOW_LAYOUT, Framebuffer
from engine.gpu.textures import RGBA8, Texture
from engine.render.slots import OUTPUT
from engine.render.texture_pool import TexturePool

PICTURE = "the picture"  # its name in the pool


class Canvas:
    """Owns `picture`, where the views end up and the HUD is drawn. It is None before any frame.

    A main view that fills the window draws straight into it. Any other view has an output of its
    own, which is then copied into its viewport.
    """

    def __init__(self, device: Device, pool: TexturePool, warn_once: WarnOnce) -> None:
        self._device, self._pool, self._warn_once = device, pool, warn_once
        self.picture: Framebuffer | None = None
        self.has_window = False
        self._is_filled_by_main = False

    @property
    def picture_texture(self) -> Texture:
        assert self.picture is not None
        assert self.picture.color is not None
        return self.picture.color

    def begin_frame(self, frame: Frame) -> None:
        """Make `picture` the window's size, and clear it unless the main view will fill it."""
        driver, main = self._device.driver, frame.main
        can_flip = self.has_window and driver.tuning.flipped_target and driver.flips_targets
        # A blit that resolves MSAA cannot convert to the window's layout.
        form = WINDOW_LAYOUT if can_flip and not self.samples_of(main) else RGBA8
        self.picture = None
        texture = self._pool.texture((None, PICTURE), frame.size, form)
        self.picture = self._pool.framebuffer((texture,))
        self._is_filled_by_main = main.target is None and main.viewport == (0, 0, *frame.size)
        if not self._is_filled_by_main:
            self.picture.begin(State())
            self.picture.clear((0, 0, 0, 1))

    def samples_of(self, view: View) -> int:
        """Return how many MSAA samples a view is drawn with."""
        msaa = view.effects.msaa * (view.size == view.viewport[2:])  # a resolve cannot stretch
        if msaa <= (most := self._device.driver.most_samples):
            return msaa
        self._warn_once.warn("msaa", f"msaa={msaa} is more than this driver has: using {most}")
        return most

    def output_of(self, view: View, *, is_main: bool) -> Texture:
        """Return the texture behind a view's `OUTPUT`."""
        if is_main and self._is_filled_by_main:
            return self.picture_texture
        return self._pool.texture((view.key, OUTPUT.name), view.viewport[2:], RGBA8)

    def show(self, view: View, output: Texture) -> None:
        """Copy a view's finished `output` into its viewport, unless it is there already."""
        if output is not self.picture_texture:
            self._pool.framebuffer((output,)).copy_to(self.picture, view.viewport)

    def image(self) -> Image.Image:
        """Read the last picture back as an RGB image."""
        if not (picture := self.picture):
            raise RuntimeError("nothing has been drawn yet: call step() before screenshot()")
        image = Image.new("RGB", picture.size, None)  # with no colour, so that nothing fills it
        image.frombytes(picture.read().data, "raw", "RGBX", 0, -1)
        return image
