"""Pools the targets of the effects that are drawn at half resolution."""

from engine.extract.frame import Frame
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA16F, Format


class HalfSize:
    """Pools half-resolution targets by name. One that a frame does not use is freed."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._size = (0, 0)
        self._targets: dict[str, Target] = {}
        self._used: set[str] = set()

    def begin_frame(self, frame: Frame) -> None:
        """Free the targets that the last frame did not use, or whose size is now wrong."""
        self._size = (frame.main.size[0] + 1) // 2, (frame.main.size[1] + 1) // 2
        for name, target in list(self._targets.items()):
            if name not in self._used or target.size != self._size:
                self._targets.pop(name).delete()
        self._used.clear()

    def depths(self) -> tuple[Target, bool]:
        """Return the depth target, and whether it has already been drawn this frame."""
        is_drawn = "depths" in self._used
        return self._named("depths", None), is_drawn

    def colors(self, name: str) -> Target:
        """Return the RGBA16F target of this name."""
        return self._named(name, RGBA16F)

    def _named(self, name: str, color: Format | None) -> Target:
        if name not in self._targets:
            self._targets[name] = Target(self._device, self._size, color, depth=color is None)
        self._used.add(name)
        return self._targets[name]
