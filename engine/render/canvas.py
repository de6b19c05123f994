"""The picture being drawn. It is the same with and without a window."""

from PIL import Image

from engine.errors import Notices
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA8


class Canvas:
    """The scene is drawn into `scene`, and ends up in `picture`. They are one, unless it has
    MSAA or is smaller.
    """

    def __init__(self, device: Device, notices: Notices) -> None:
        self._device, self._notices = device, notices
        self.scene: Target | None = None
        self.picture: Target | None = None
        self._shape: object = None

    def prepare(self, size: tuple[int, int], scene_size: tuple[int, int], msaa: int) -> Target:
        samples = min(msaa, self._device.driver.most_samples)
        if samples < msaa:
            self._notices.warn("msaa", f"msaa={msaa} is more than this driver has: using {samples}")
        if self.scene and self._shape == (size, scene_size, samples):
            return self.scene
        for target in {self.scene, self.picture}:
            if target:
                target.delete()
        self.scene = self.picture = None
        scene = Target(self._device, scene_size, RGBA8, depth=True, samples=samples)
        self.picture = Target(self._device, size, RGBA8) if samples or size != scene_size else scene
        self.scene, self._shape = scene, (size, scene_size, samples)
        return scene

    def resolve(self) -> None:
        if self.scene and self.scene is not self.picture:
            self.scene.copy_to(self.picture)

    def show_in_window(self) -> None:
        if self.picture:
            self.picture.copy_to(None)

    def image(self) -> Image.Image:
        if not self.picture:
            raise RuntimeError("nothing has been drawn yet: call step() before screenshot()")
        return Image.frombytes(
            "RGB", self.picture.size, self.picture.read().data, "raw", "RGBX", 0, -1
        )
