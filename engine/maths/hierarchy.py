"""Vectorised operations on a hierarchy, given as an array of parent slots with -1 for a root.

They use pointer jumping: each step doubles the distance climbed, so a chain 1,000 deep takes ten
array operations rather than 1,000.
"""

from collections.abc import Iterator

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask

# the fewest nodes for which a tree level is worth a step of its own
_MIN_LEVEL_WIDTH = 64
_FEW = 512  # products, which take about as long as the calls of one more step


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
    ParentProducts(slots, parents).apply(matrices)


class ParentProducts:
    """Holds the products that `apply_parents` takes, so that they can be taken again.

    It works on a copy of the matrices, in the order in which they are finished. Each step is then
    a slice of that copy.
    """

    def __init__(self, slots: Ints, parents: Ints) -> None:
        steps = list(_steps_up(slots[parents[slots] >= 0], parents))
        self._steps: list[tuple[Ints, slice]] = []  # places of ancestors, and what they multiply
        if not steps:
            return
        self._children = np.concatenate([finished for *_, finished in steps])
        self._copied = np.concatenate([self._children, parents[steps[0][2]]])
        places, first = np.empty(len(parents), np.intp), 0
        places[self._copied] = np.arange(len(self._copied))
        for ancestors, step, finished in steps:
            ordered = np.empty(len(step), np.intp)
            ordered[places[step] - first] = places[ancestors]
            self._steps.append((ordered, slice(first, first + len(step))))
            first += len(finished)

    def apply(self, matrices: Floats) -> None:
        """Turn the slots' local matrices into world matrices, in place."""
        if not self._steps:
            return
        columns = matrices.transpose(1, 2, 0)
        copy = columns.take(self._copied, axis=2)
        for ancestors, part in self._steps:
            inner = copy[..., part]
            inner[:] = geometry.multiply_columns(copy.take(ancestors, axis=2), inner)
        columns[..., self._children] = copy[..., : len(self._children)]


def _steps_up(climbing: Ints, parents: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Yield some ancestors, the slots whose matrices they multiply, and those that this ends."""
    ancestors = np.full(len(parents) if len(climbing) else 0, -1)
    ancestors[climbing] = parents[climbing]
    while len(climbing):
        # In a wide tree, such as a crowd of skeletons, going level by level multiplies each matrix
        # only once.
        is_next = ancestors[ancestors[climbing]] < 0
        level = climbing[is_next]
        is_wide = len(level) >= max(_MIN_LEVEL_WIDTH, len(climbing) / _MIN_LEVEL_WIDTH)
        step = level if is_wide and len(climbing) > _FEW else climbing
        yield ancestors[step], step, level
        ancestors[step], climbing = ancestors[ancestors[step]], climbing[~is_next]
