"""Sets GL up for a game's system that draws with GL calls of its own."""

import contextlib
from collections.abc import Iterator

import numpy as np

from engine.gpu import enums
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.gpu.state import BLEND_FACTORS, State
from engine.gpu.targets import Framebuffer

_DEPTH = 8192  # of pyglet's own projection, on each side of the screen


class TargetLender:
    """Binds a target for a game's system, with plain state and none of the engine's other objects.

    pyglet's sprites, shapes and labels take their projection from the uniform buffer at binding 0,
    which a pyglet window would fill. This fills it, so that they are placed in pixels.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._projection: Buffer | None = None
        self._projected_size = (0, 0)

    @contextlib.contextmanager
    def lend(self, target: Framebuffer, size: tuple[int, int]) -> Iterator[None]:
        """Bind `target` for the block. It stands for `size` pixels, whatever the render scale."""
        device, gl = self._device, self._device.gl
        device.unbind()
        self._bind_projection(size)
        target.begin(State())
        device.set_faces("both")
        gl.glBlendFunc(*BLEND_FACTORS[True])  # for a game that only enables blending
        try:
            yield
        finally:
            gl.glBindFramebuffer(enums.FRAMEBUFFER, target.name)
            gl.glDrawBuffer(enums.COLOR_ATTACHMENT0)
            gl.glReadBuffer(enums.COLOR_ATTACHMENT0)

    def _bind_projection(self, size: tuple[int, int]) -> None:
        self._projection = self._projection or Buffer(self._device, enums.UNIFORM_BUFFER)
        if size != self._projected_size:
            self._projected_size = width, height = size
            columns = np.diag((2 / width, 2 / height, -1 / _DEPTH, 1))
            columns[3, :2] = -1
            self._projection.fill(np.array([columns, np.eye(4)], np.float32))
        self._device.gl.glBindBufferBase(enums.UNIFORM_BUFFER, 0, self._projection.name)
