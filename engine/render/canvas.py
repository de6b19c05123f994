"""Owns the targets that a frame is drawn into, which are the same with or without a window."""

from PIL import Image

from engine.core.errors import WarnOnce
from engine.extract.frame import Frame
from engine.gpu.device import Device
from engine.gpu.targets import WINDOW_LAYOUT, Target, paint_window
from engine.gpu.textures import RGBA8, RGBA16F, Format

_PROGRESS_BACKGROUND = 0.04, 0.05, 0.07
_PROGRESS_TRACK = 0.16, 0.17, 0.21
_PROGRESS_BAR = 1, 0.77, 0.44


class Canvas:
    """Owns the targets that a frame is drawn into.

    The scene is drawn into `scene`, and ends up in `picture`, where the HUD is drawn over it. They
    are the same target unless MSAA, render scaling or HDR post-processing needs a separate one.
    Both are None before the first frame.
    """

    def __init__(self, device: Device, warn_once: WarnOnce) -> None:
        self._device, self._warn_once = device, warn_once
        self.scene: Target | None = None
        self.picture: Target | None = None
        self._made_for: object = None
        self.has_window = False

    def prepare(self, size: tuple[int, int], frame: Frame, msaa: int) -> Target:
        """Return the scene's target for a picture of `size`, making new targets if need be."""
        scene_size = frame.main.size
        scene_format = RGBA16F if frame.main.effects.hdr_target else RGBA8
        msaa *= scene_size == size  # a resolve cannot stretch
        samples = min(msaa, self._device.driver.most_samples)
        if samples < msaa:
            self._warn_once.warn(
                "msaa", f"msaa={msaa} is more than this driver has: using {samples}"
            )
        if self.scene and self._made_for == (size, scene_size, samples, scene_format):
            return self.scene
        for target in {self.scene, self.picture}:
            if target:
                target.delete()
        self.scene = self.picture = None
        device, final = self._device, self._final_format(samples)
        is_final = (size, samples, scene_format) == (scene_size, 0, RGBA8)
        scene = Target(
            device, scene_size, final if is_final else scene_format, depth=True, samples=samples
        )
        self.picture = scene if is_final else Target(device, size, final)
        self.scene, self._made_for = scene, (size, scene_size, samples, scene_format)
        return scene

    def resolve(self, *, blocky: bool) -> None:
        """Copy `scene` to `picture`, resolving MSAA or upscaling. `blocky` allows square pixels."""
        if not (self.scene and self.picture) or self.scene is self.picture:
            return
        if blocky and self._device.driver.tuning.numpy_upscale and not self.scene.samples:
            self.scene.upscale_to(self.picture)
        else:
            self.scene.copy_to(self.picture)

    def show_progress(self, window: tuple[int, int], fraction: float) -> None:
        """Draw a progress bar, `fraction` full, straight into the window."""
        width, height = window
        left, bottom, thickness = width // 4, height // 2, height // 150 + 1
        for area, color in (
            ((0, 0, width, height), _PROGRESS_BACKGROUND),
            ((left, bottom, 2 * left, thickness), _PROGRESS_TRACK),
            ((left, bottom, round(2 * left * fraction), thickness), _PROGRESS_BAR),
        ):
            paint_window(self._device, area, color)

    def image(self) -> Image.Image:
        """Read the last picture back as an RGB image."""
        if not (picture := self.picture):
            raise RuntimeError("nothing has been drawn yet: call step() before screenshot()")
        return Image.frombytes("RGB", picture.size, picture.read().data, "raw", "RGBX", 0, -1)

    def _final_format(self, samples: int) -> Format:
        driver = self._device.driver
        can_flip = self.has_window and driver.tuning.flipped_target and driver.flips_targets
        return WINDOW_LAYOUT if can_flip and not samples else RGBA8  # a resolve cannot convert
