"""Finds the corners of polygons that are equal, and so can share a vertex."""

from collections.abc import Sequence

import numpy as np

from engine.maths.arrays import Floats, Ints

_ROUNDS = 8  # few vertices have more different corners than this


def distinct(keys: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Group equal columns of `keys`. Return one column's index per group, and each one's group.

    The indices rise. The first key indexes a table, so its range must be small. The more
    columns it tells apart, the fewer need sorting.
    """
    rest = [keys[0] - keys[0].min(), *keys[1:]]
    table = np.empty(int(rest[0].max()) + 1, np.int32)
    leaders = np.empty(len(keys[0]), np.int32)  # the column that stands for each one's group
    waiting = np.arange(len(leaders), dtype=np.int32)
    for _ in range(_ROUNDS):
        table[rest[0]] = waiting
        leaders[waiting] = found = table.take(rest[0])
        differs = np.zeros(len(waiting), bool)
        for key, own in zip(keys[1:], rest[1:], strict=True):
            differs |= key.take(found) != own
        left = np.flatnonzero(differs)
        if not len(left):
            break
        waiting, rest = waiting.take(left), [own.take(left) for own in rest]
    else:
        order = np.lexsort(rest)
        is_first = np.append(True, np.any([np.diff(own[order]) for own in rest], axis=0))
        leaders[waiting[order]] = waiting[order[is_first]][is_first.cumsum() - 1]
    is_leader = np.zeros(len(leaders), bool)
    is_leader[leaders] = True
    return np.flatnonzero(is_leader), (is_leader.cumsum(dtype=np.int32) - 1).take(leaders)


def weld(points: Ints, attributes: Sequence[Floats]) -> tuple[Ints, Ints]:
    """Return one corner for each vertex, and each corner's vertex.

    Corners share a vertex if they have the same point and equal rows in all the `attributes`.
    """
    bits = [row for it in attributes for row in it.T.astype(np.float32, order="C").view(np.int32)]
    return distinct([points, *bits])
