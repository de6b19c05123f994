"""Wraps occlusion queries, which say whether some draws left any sample, and never waits."""

import contextlib
import ctypes
import weakref
from collections.abc import Iterator

from engine.gpu import enums
from engine.gpu.device import Device


class Query:
    """Holds whether any sample of some draws passed the depth test."""

    def __init__(self, device: Device, name: int) -> None:
        self._gl, self.name = device.gl, name
        self._passed: bool | None = None

    @property
    def passed(self) -> bool | None:
        """The answer, or None until the GPU has made those draws, which may take a few frames."""
        if self._passed is None and self._read(enums.QUERY_RESULT_AVAILABLE):
            self._passed = self._read(enums.QUERY_RESULT)
        return self._passed

    def _read(self, what: int) -> bool:
        value = (ctypes.c_uint * 1)()
        self._gl.glGetQueryObjectuiv(self.name, what, value)
        return bool(value[0])


class Queries:
    """Hands out queries, and takes each one's GL object back when nothing refers to it."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._free: list[int] = []

    @contextlib.contextmanager
    def watch(self) -> Iterator[Query]:
        """Yield a query for the draws inside the block."""
        name = self._free.pop() if self._free else self._device.create("Query")
        query = Query(self._device, name)
        weakref.finalize(query, self._free.append, name)
        self._device.gl.glBeginQuery(enums.ANY_SAMPLES_PASSED, name)
        self._device.is_in_query = True
        try:
            yield query
        finally:
            self._device.is_in_query = False
            self._device.gl.glEndQuery(enums.ANY_SAMPLES_PASSED)

    @contextlib.contextmanager
    def only_if(self, query: Query) -> Iterator[None]:
        """Have the GPU skip the draws and clears inside the block, unless the query passed."""
        self._device.gl.glBeginConditionalRender(query.name, enums.QUERY_WAIT)
        try:
            yield
        finally:
            self._device.gl.glEndConditionalRender()
