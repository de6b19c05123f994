"""Parents and children, as an array of parent slots in which -1 is none.

A deep tree is climbed by doubling the stride at each step, so a chain 1,000 deep takes ten array
operations rather than 1,000.
"""

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask

_BROAD = 64


class CycleError(ValueError):
    def __init__(self, slot: int) -> None:
        self.slot = slot


def with_descendants(marked: Mask, parents: Ints) -> Mask:
    marked, above = marked.copy(), parents.copy()
    climbing = np.flatnonzero(above >= 0)
    for _ in range(len(parents).bit_length() + 1):
        if not len(climbing):
            return marked
        marked[climbing] |= marked[above[climbing]]
        above[climbing] = above[above[climbing]]
        climbing = climbing[above[climbing] >= 0]
    if len(climbing):
        raise CycleError(int(above[climbing[0]]))
    return marked


def apply_parents(matrices: Floats, slots: Ints, parents: Ints) -> None:
    """Turn the local matrices at `slots` into world matrices. All others must be that already."""
    climbing = slots[parents[slots] >= 0]
    above = np.full(len(parents) if len(climbing) else 0, -1)
    above[climbing] = parents[climbing]
    columns = matrices.transpose(1, 2, 0)
    while len(climbing):
        # In a broad tree, such as a crowd of skeletons, a level at a time multiplies each once.
        level = climbing[above[above[climbing]] < 0]
        step = level if len(level) >= max(_BROAD, len(climbing) / _BROAD) else climbing
        outer, inner = (columns.take(these, axis=2) for these in (above[step], step))
        columns[..., step] = geometry.chain_columns(outer, inner)
        above[step] = above[above[step]]
        climbing = climbing[above[climbing] >= 0]
