"""Finds the corners of polygons that are equal, and so can share a vertex."""

from collections.abc import Sequence

import numpy as np

from engine.maths.arrays import Floats, Ints

_ROUNDS = 8  # few vertices have more different corners than this
FEW_CORNERS = 512  # so few are quicker to sort than to look up in rounds


def distinct(keys: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Group equal columns of `keys`. Return one column's index per group, and each one's group.

    The indices rise. The first key indexes a table, so its range must be small. The more
    columns it tells apart, the fewer need sorting.
    """
    if len(keys[0]) <= FEW_CORNERS:
        return _numbered(_sorted_leaders(keys))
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
        leaders[waiting] = waiting.take(_sorted_leaders(rest))
    return _numbered(leaders)


def weld(points: Ints, attributes: Sequence[Floats]) -> tuple[Ints, Ints]:
    """Return one corner for each vertex, and each corner's vertex.

    Corners share a vertex if they have the same point and equal rows in all the `attributes`.
    """
    bits = [row for it in attributes for row in it.T.astype(np.float32, order="C").view(np.int32)]
    return distinct([points, *bits])


def _sorted_leaders(keys: Sequence[Ints]) -> Ints:
    """Return, for each column, the first column that equals it."""
    order = np.lexsort(keys)
    columns, is_first = np.asarray(keys).take(order, axis=1), np.ones(len(order), bool)
    is_first[1:] = (columns[:, 1:] != columns[:, :-1]).any(axis=0)
    leaders = np.empty_like(order)
    leaders[order] = order[is_first].take(is_first.cumsum() - 1)
    return leaders


def _numbered(leaders: Ints) -> tuple[Ints, Ints]:
    is_leader = np.zeros(len(leaders), bool)
    is_leader[leaders] = True
    return is_leader.nonzero()[0], (is_leader.cumsum(dtype=np.int32) - 1).take(leaders)
