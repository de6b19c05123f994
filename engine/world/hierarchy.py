"""Parents and children, as an array of parent slots in which -1 is none.

Both functions double their stride up the tree at each step, so a chain 1,000 deep takes ten array
operations rather than 1,000.
"""

import numpy as np

from engine import geometry
from engine.arrays import Floats, Ints, Mask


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
        outer, inner = (columns.take(these, axis=2) for these in (above[climbing], climbing))
        columns[..., climbing] = geometry.chain_columns(outer, inner)
        above[climbing] = above[above[climbing]]
        climbing = climbing[above[climbing] >= 0]
