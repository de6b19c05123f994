"""Measures how long the GPU spends on each frame, without ever waiting for it."""

import ctypes
from collections import deque

from engine.gpu import enums
from engine.gpu.device import Device

_QUERIES = 5  # more than the frames that a driver lets pile up


class GpuTimer:
    """Times frames with a pool of timer queries. A result arrives a few frames late."""

    def __init__(self, device: Device) -> None:
        self._gl = device.gl
        self._free = [device.create("Query") for _ in range(_QUERIES)]
        self._pending: deque[int] = deque()
        self._running: int | None = None

    def begin(self) -> None:
        """Start timing the GL calls that follow. If every query is pending, they go untimed."""
        if self._running is None and self._free:
            self._running = self._free.pop()
            self._gl.glBeginQuery(enums.TIME_ELAPSED, self._running)

    def end(self) -> None:
        if self._running is not None:
            self._gl.glEndQuery(enums.TIME_ELAPSED)
            self._pending.append(self._running)
            self._running = None

    def take_seconds(self) -> list[float]:
        """Return the times of the frames that finished since the last call, oldest first."""
        times = []
        while self._pending and self._read(enums.QUERY_RESULT_AVAILABLE):
            times.append(self._read(enums.QUERY_RESULT) / 1e9)
            self._free.append(self._pending.popleft())
        return times

    def _read(self, what: int) -> int:
        value = (ctypes.c_uint64 * 1)()
        self._gl.glGetQueryObjectui64v(self._pending[0], what, value)
        return int(value[0])
