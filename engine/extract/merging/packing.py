"""Decides how things are shared out among buffers that never change once they are made."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

FEWEST = 32  # batches: fewer are not worth merging, and would make many small buffers
_MOST_SMALL = 4  # buffers of one kind
_SMALL_COUNT, _SMALL_BYTES = 64, 1 << 20


class Filling(NamedTuple):
    """Says how full one buffer is. Sizes are in bytes."""

    living: int  # how many of its items are still used
    living_size: int
    size: int


def due_for_repacking(buffers: Sequence[Filling]) -> list[bool]:
    """Return which buffers of one kind should give their items to the one that is being made.

    Those are the ones that are over half unused, and the small ones once there are several.
    """
    small = [it.living < _SMALL_COUNT and it.living_size < _SMALL_BYTES for it in buffers]
    is_littered = sum(small) >= _MOST_SMALL
    return [
        2 * it.living_size < it.size or (is_small and is_littered)
        for it, is_small in zip(buffers, small, strict=True)
    ]


def runs_within_limits(
    sizes: Sequence[int], most_bytes: int, most_items: float = math.inf
) -> Iterator[slice]:
    """Split items of these sizes in bytes into runs that each fit one buffer."""
    start = total = 0
    for index, size in enumerate(sizes):
        if index > start and (total + size > most_bytes or index - start >= most_items):
            yield slice(start, index)
            start, total = index, 0
        total += size
    yield slice(start, len(sizes))
