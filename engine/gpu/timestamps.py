"""Reads the GPU's clock at points among the draws, without ever waiting for it."""

import ctypes

from engine.gpu import enums
from engine.gpu.device import Device


class Timestamps:
    """Hands out timestamp queries. Unlike a `GpuTimer`'s, they may lie within another timing."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._names: list[int] = []
        self._free: list[int] = []

    def stamp(self) -> int:
        """Return a query for the time at which the GPU has finished all the calls so far."""
        if not self._free:
            self._names.append(self._device.create("Query"))
            self._free.append(self._names[-1])
        self._device.gl.glQueryCounter(name := self._free.pop(), enums.TIMESTAMP)
        return name

    def take_seconds(self, queries: list[int]) -> list[float] | None:
        """Return the times of some queries and free them, or None until the GPU has them all."""
        if not all(self._read(it, enums.QUERY_RESULT_AVAILABLE) for it in queries[::-1]):
            return None
        self._free += queries
        times = [self._read(it, enums.QUERY_RESULT) for it in queries]
        return [(it - times[0]) / 1e9 for it in times]

    def delete(self) -> None:
        while self._names:
            self._device.delete("Query", self._names.pop())

    def _read(self, query: int, what: int) -> int:
        value = (ctypes.c_uint64 * 1)()
        self._device.gl.glGetQueryObjectui64v(query, what, value)
        return int(value[0])
