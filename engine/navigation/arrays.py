"""Array helpers for building tiles."""

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Return all the numbers of several ranges, as the index of each one's range and the number."""
    counts = np.maximum(ends - starts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts + counts - np.cumsum(counts))[owners]


def heads(previous: Ints, longest: int) -> Ints:
    """Return the first item of each item's chain, given the one before each, or -1."""
    first = np.where(previous < 0, np.arange(len(previous)), previous)
    for _ in range(longest.bit_length()):
        first = first[first]
    return first


def changes(*columns: Ints | Mask) -> Mask:
    """Return which items differ from the one before in any column. The first always does."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def ends_of(begins: Mask) -> Mask:
    """Return the last item of each group, given the first of each."""
    return np.concatenate([begins[1:], begins[:1]])


def least_in_groups(values: Floats, groups: Ints, count: int) -> tuple[Floats, Ints]:
    """Return the least value in each group, and the index of one such for each group with any."""
    least, chosen = np.full(count, np.inf, values.dtype), np.full(count, -1)
    np.minimum.at(least, groups, values)
    winners = np.flatnonzero(values == least[groups])
    chosen[groups[winners]] = winners
    return least, chosen[chosen >= 0]
