"""Finds room in one array of texels for blocks that come and go."""

import weakref
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.extract.tracing.layout import BLOCKS, WHITE, Texels
from engine.maths.arrays import Ints, grown
from engine.resources.resource import Resource

PAGE = 256  # texels: writes are recorded, and uploaded, by the page
MOST_TEXELS = 1 << 22  # past this, the blocks that are not in use are dropped
_LEAST_WASTE = 1 << 16  # texels: less is not worth moving the others for


@dataclass
class Block:
    """A run of texels. They hold no address, so the block can be moved."""

    address: int
    length: int
    details: Any  # what its maker needs to know of it
    source: "weakref.ref[Resource]"


class Pool:
    """Holds the texels, and caches blocks by key for as long as their resources live.

    Blocks are added at the end, and `compact` closes the gaps.
    """

    def __init__(self) -> None:
        self.texels: Texels = np.zeros((0, 4), np.uint32)
        self.page_revisions: Ints = np.zeros(0, np.int64)  # when each page was last written
        self.revision = 0
        self._blocks: dict[Hashable, Block] = {}  # in the order of their addresses
        self._end, self._limit = BLOCKS, MOST_TEXELS
        self._waste = [0]  # the texels of freed resources, in a list that callbacks can hold
        self._resize(BLOCKS)
        self.write(WHITE, np.full((1, 4), 0xFFFFFFFF, np.uint32))

    def get(self, key: Hashable) -> Block | None:
        return self._blocks.get(key)

    def add(self, key: Hashable, source: Resource, texels: Texels, details: object) -> Block:
        """Store a block that was made from `source`."""
        length, waste = len(texels), self._waste

        def count_as_waste(_: object) -> None:
            waste[0] += length

        if self._end + length > len(self.texels):
            self._resize(self._end + length)
        block = Block(self._end, length, details, weakref.ref(source, count_as_waste))
        self._blocks[key], self._end = block, self._end + length
        self.write(block.address, texels)
        return block

    def write(self, address: int, texels: Texels) -> None:
        self.open(address, len(texels))[:] = texels

    def open(self, address: int, length: int) -> Texels:
        """Return a run of texels for the caller to write."""
        self.mark(slice(address // PAGE, -(-(address + length) // PAGE)))
        return self.texels[address : address + length]

    def scatter(self, addresses: Ints, texels: Texels) -> None:
        """Write texels that lie apart."""
        self.texels[addresses] = texels
        self.mark(addresses // PAGE)

    def mark(self, pages: Ints | slice) -> None:
        """Record that these pages were written."""
        self.revision += 1
        self.page_revisions[pages] = self.revision

    @property
    def needs_compacting(self) -> bool:
        return self._end > self._limit or self._waste[0] > max(_LEAST_WASTE, self._end // 4)

    def compact(self, in_use: Ints) -> Ints:
        """Drop what is not needed, and move the rest together. Return where `in_use` now lie."""
        used, is_full = set(in_use.ravel().tolist()), self._end > self._limit
        old, new, self._end = [WHITE], [WHITE], BLOCKS
        for key, block in list(self._blocks.items()):
            if block.address not in used and (is_full or block.source() is None):
                del self._blocks[key]
                continue
            if block.address != self._end:
                self.write(self._end, self.texels[block.address :][: block.length])
            old.append(block.address)
            new.append(self._end)
            block.address, self._end = self._end, self._end + block.length
        self._waste[0], self._limit = 0, max(MOST_TEXELS, self._end + MOST_TEXELS // 8)
        if 2 * self._end < len(self.texels):
            self._resize(self._end)
        return np.array(new)[np.searchsorted(old, in_use)]

    def _resize(self, needed: int) -> None:
        pages = -(-(needed + needed // 4) // PAGE)
        self.texels = grown(self.texels[: pages * PAGE], pages * PAGE)
        self.page_revisions = grown(self.page_revisions[:pages], pages)
