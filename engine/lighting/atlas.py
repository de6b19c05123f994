"""Allocates square tiles in the shadow atlas, the one texture that holds every shadow map.

The atlas is a run of cells in Z-order, so a tile of any power of two is an aligned run of cells,
and doubling the atlas only adds cells at the end. A tile stays where it is while its size does.
"""

import numpy as np

from engine.maths.arrays import Ints, lookup

CELL = 128  # texels along the side of the smallest tile
_SHRINK_DELAY = 120  # frames for which the atlas must be mostly empty before it shrinks


def cells_for(sizes: Ints) -> Ints:
    """Return how many cells tiles of these sizes take, which is 0 for a size of 0."""
    sides = 2 ** np.ceil(np.log2(np.maximum(sizes / CELL, 1))).astype(np.int64)
    return np.asarray(sides**2 * (sizes > 0))


class Atlas:
    """Tracks where each tile lies, in an atlas that is as small as its tiles allow."""

    def __init__(self) -> None:
        self.capacity = 0  # in cells
        self._keys: Ints = np.zeros(0, np.int64)
        self._starts: Ints = np.zeros(0, np.int64)
        self._lengths: Ints = np.zeros(0, np.int64)
        self._corners: Ints = np.zeros((0, 2), np.int64)
        self._request = b"", b""  # the last keys and sizes
        self._is_mostly_empty, self._mostly_empty_frames = False, 0

    @property
    def size(self) -> tuple[int, int]:
        """Return the width and height in texels."""
        if not self.capacity:
            return 0, 0
        doublings = self.capacity.bit_length() - 1
        return CELL << (doublings + 1) // 2, CELL << doublings // 2

    def count_frame(self) -> bool:
        """Note that a frame begins. Return whether the next `place` may shrink the atlas."""
        self._mostly_empty_frames = self._mostly_empty_frames + 1 if self._is_mostly_empty else 0
        return self._mostly_empty_frames >= _SHRINK_DELAY

    def place(self, keys: Ints, sizes: Ints, most_cells: int) -> Ints:
        """Return the bottom left corner of each tile, in texels.

        `keys` identify the tiles from frame to frame. A tile whose key is absent is freed.
        """
        request, last_request = (keys.tobytes(), sizes.tobytes()), self._request
        lengths = self._lengths if request == last_request else cells_for(sizes)
        self._request, is_resized = request, self._resize(int(lengths.sum()), most_cells)
        if request == last_request and not is_resized:
            return self._corners
        starts = np.full(len(keys), -1)
        if not is_resized:
            known, found = lookup(self._keys, keys)
            starts[found] = np.where(
                self._lengths[known] == lengths[found], self._starts[known], -1
            )
        if (starts < 0).any() and not self._fill_gaps(starts, lengths):
            # Largest first, aligned runs leave no gap, so whatever fits by area fits.
            order = np.argsort(-lengths, kind="stable")
            starts[order] = lengths[order].cumsum() - lengths[order]
        self._keys, self._starts, self._lengths = keys, starts, lengths
        self._corners = CELL * np.column_stack([_even_bits(starts), _even_bits(starts >> 1)])
        return self._corners

    def _resize(self, needed: int, most_cells: int) -> bool:
        """Grow or shrink the atlas if that is due, and return whether it changed."""
        fitting = 1 << (needed - 1).bit_length() if needed else 0
        self._is_mostly_empty = self.capacity > 0 and 4 * fitting <= self.capacity
        shrinks = self._is_mostly_empty and self._mostly_empty_frames >= _SHRINK_DELAY
        if needed <= self.capacity <= most_cells and not shrinks:
            return False
        self.capacity, self._is_mostly_empty, self._mostly_empty_frames = fitting, False, 0
        return True

    def _fill_gaps(self, starts: Ints, lengths: Ints) -> bool:
        """Find room for the tiles that have no start, and return whether all got one."""
        placed = starts >= 0
        edges = np.bincount(starts[placed], minlength=self.capacity + 1)
        edges -= np.bincount((starts + lengths)[placed], minlength=self.capacity + 1)
        taken = edges.cumsum()[:-1] > 0
        for length in np.unique(lengths[~placed])[::-1].tolist():
            waiting = np.flatnonzero(~placed & (lengths == length))
            runs = taken.reshape(-1, length)
            free = np.flatnonzero(~runs.any(axis=1))[: len(waiting)]
            if len(free) < len(waiting):
                return False
            runs[free], starts[waiting] = True, free * length
        return True


def _even_bits(numbers: Ints) -> Ints:
    bits = np.arange(8)
    return np.asarray(((numbers[:, None] >> 2 * bits & 1) << bits).sum(axis=1))
