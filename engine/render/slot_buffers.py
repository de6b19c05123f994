"""Keeps the slots of draw lists on the GPU, for as long as those lists are in use."""

import weakref

from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.maths.arrays import Ints

_SPARE = 2  # buffers that are kept, besides as many as the last frame filled


class SlotBuffers:
    """Gives each array of slots a buffer, which is filled once. The array must not change."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._filled: dict[int, tuple[Buffer, weakref.ref[Ints]]] = {}  # by the array's id
        self._spare: list[Buffer] = []
        self._fills = 0  # since the last `free_unused`

    def of(self, slots: Ints) -> Buffer:
        """Return a buffer that holds these slots, until the array is freed."""
        if (number := id(slots)) not in self._filled:
            filled, spare = self._filled, self._spare
            buffer = spare.pop() if spare else Buffer(self._device)
            buffer.fill(slots)
            self._fills += 1
            watcher = weakref.ref(slots, lambda _: spare.append(filled.pop(number)[0]))
            filled[number] = buffer, watcher
        return self._filled[number][0]

    def free_unused(self) -> None:
        """Delete the buffers that the next frame is unlikely to need. Call it once a frame."""
        while len(self._spare) > self._fills + _SPARE:
            self._device.delete("Buffer", self._spare.pop().name)
        self._fills = 0
