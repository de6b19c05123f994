"""Keeps the slots of draw lists on the GPU, for as long as those lists are in use."""

import weakref

from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.maths.arrays import Ints

_IDLE_FRAMES = 30  # after which a spare buffer is deleted


class SlotBuffers:
    """Gives each array of slots a buffer, which is filled once. The array must not change."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._filled: dict[int, tuple[Buffer, weakref.ref[Ints]]] = {}  # by the array's id
        self._spare: list[Buffer] = []  # the last is used first
        self._idle = 0  # how many of those have not been used in the last `_frames`
        self._frames = 0

    def of(self, slots: Ints) -> Buffer:
        """Return a buffer that holds these slots, until the array is freed."""
        if (number := id(slots)) not in self._filled:
            filled, spare = self._filled, self._spare
            buffer = spare.pop() if spare else Buffer(self._device)
            buffer.fill(slots)
            self._idle = min(self._idle, len(spare))
            watcher = weakref.ref(slots, lambda _: spare.append(filled.pop(number)[0]))
            filled[number] = buffer, watcher
        return self._filled[number][0]

    def free_unused(self) -> None:
        """Delete the buffers that have long been spare. Call it once a frame."""
        self._frames += 1
        if self._frames == _IDLE_FRAMES:
            for _ in range(self._idle):
                self._device.delete("Buffer", self._spare.pop(0).name)
            self._idle, self._frames = len(self._spare), 0
