"""Vectorised operations on a hierarchy, given as an array of parent slots with -1 for a root.

They use pointer jumping: each step doubles the distance climbed, so a chain 1,000 deep takes ten
array operations rather than 1,000.
"""

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask

# the fewest nodes for which a tree level is worth a step of its own
_MIN_LEVEL_WIDTH = 64

Step = tuple[Ints, Ints]  # some ancestors, and the slots whose matrices they multiply


class CycleError(ValueError):
    """The parents form a cycle, which includes `slot`."""

    def __init__(self, slot: int) -> None:
        self.slot = slot


def with_descendants(marked: Mask, parents: Ints) -> Mask:
    """Return `marked` with every descendant of a marked slot marked too. Raises CycleError."""
    marked, ancestors = marked.copy(), parents.copy()
    climbing = np.flatnonzero(ancestors >= 0)
    for _ in range(len(parents).bit_length() + 1):
        if not len(climbing):
            return marked
        marked[climbing] |= marked[ancestors[climbing]]
        ancestors[climbing] = ancestors[ancestors[climbing]]
        climbing = climbing[ancestors[climbing] >= 0]
    if len(climbing):
        raise CycleError(int(ancestors[climbing[0]]))
    return marked


def nearest_marked(marked: Mask, parents: Ints) -> Ints:
    """Return each slot or its closest ancestor that is marked, or -1 where none is."""
    found = np.where(marked, np.arange(len(parents)), parents)
    climbing = np.flatnonzero(found >= 0)
    for _ in range(len(parents).bit_length() + 1):
        climbing = climbing[~marked[found[climbing]]]
        found[climbing] = found[found[climbing]]
        climbing = climbing[found[climbing] >= 0]
    return found


def apply_parents(matrices: Floats, slots: Ints, parents: Ints) -> None:
    """Turn the local matrices at `slots` into world matrices, in place.

    All other rows of `matrices` must be world matrices already.
    """
    multiply_in_steps(matrices, steps_up(slots, parents))


def multiply_in_steps(matrices: Floats, steps: list[Step]) -> None:
    """Do the work of `apply_parents`, given its `steps_up`."""
    columns = matrices.transpose(1, 2, 0)
    for ancestors, slots in steps:
        outer, inner = columns.take(ancestors, axis=2), columns.take(slots, axis=2)
        columns[..., slots] = geometry.multiply_columns(outer, inner)


def steps_up(slots: Ints, parents: Ints) -> list[Step]:
    """Return the products that take the local matrices at `slots` to world matrices."""
    climbing, steps = slots[parents[slots] >= 0], []
    ancestors = np.full(len(parents) if len(climbing) else 0, -1)
    ancestors[climbing] = parents[climbing]
    while len(climbing):
        # In a wide tree, such as a crowd of skeletons, going level by level multiplies each matrix
        # only once.
        level = climbing[ancestors[ancestors[climbing]] < 0]
        step = (
            level
            if len(level) >= max(_MIN_LEVEL_WIDTH, len(climbing) / _MIN_LEVEL_WIDTH)
            else climbing
        )
        steps.append((ancestors[step], step))
        ancestors[step] = ancestors[ancestors[step]]
        climbing = climbing[ancestors[climbing] >= 0]
    return steps
