"""Reads a framebuffer back through pixel buffers, so that no frame waits for the GPU."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.gpu import enums
from engine.gpu.device import Device
from engine.gpu.targets import Framebuffer

LATENCY = 2  # reads, by which time a GPU has finished the frame


class Readback:
    """Queues copies of one colour texture, and hands each over `LATENCY` reads later."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._buffers: deque[int] = deque()  # the oldest first

    def exchange(self, source: Framebuffer) -> NDArray[Any] | None:
        """Start copying `source`. Return the oldest copy, or None while the queue is filling."""
        assert source.color is not None
        gl, form, (width, height) = self._device.gl, source.color.format, source.size
        texels = np.zeros((height, width, form.channel_count), form.dtype)
        is_due = len(self._buffers) == LATENCY
        self._buffers.append(self._buffers.popleft() if is_due else self._device.create("Buffer"))
        gl.glBindBuffer(enums.PIXEL_PACK_BUFFER, self._buffers[-1])
        if is_due:
            gl.glGetBufferSubData(enums.PIXEL_PACK_BUFFER, 0, texels.nbytes, texels.ctypes.data)
        else:
            gl.glBufferData(enums.PIXEL_PACK_BUFFER, texels.nbytes, None, enums.STREAM_READ)
        gl.glBindFramebuffer(enums.READ_FRAMEBUFFER, source.name)
        gl.glReadPixels(0, 0, width, height, form.channels, form.scalar, None)
        gl.glBindBuffer(enums.PIXEL_PACK_BUFFER, 0)
        return texels if is_due else None

    def delete(self) -> None:
        while self._buffers:
            self._device.delete("Buffer", self._buffers.pop())
