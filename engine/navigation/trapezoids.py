"""Merges runs into trapezoids, whose level sides run along x."""

from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask
from engine.navigation import CELLS, ROWS
from engine.navigation.arrays import changes, ends_of, heads, least_in_groups
from engine.navigation.erosion import Runs

_MOST_GAINED = 0.012  # metres by which a side may stray towards a wall
_MOST_LOST = 0.04  # and away from it


class Trapezoids(NamedTuple):
    """Trapezoids, and the portals between them. Each has one run in each of its rows."""

    sides: Floats  # (6, n): the least and greatest z, then the left and right x at each of those
    firsts: Ints  # where each one's runs begin in `strips`
    strips: Ints  # the strip of each run
    lower: Ints  # this and the next three have an element for each portal
    upper: Ints
    portal_left: Floats
    portal_right: Floats


def merge(runs: Runs, cell_size: float) -> Trapezoids:
    """Return as few trapezoids as follow the runs closely."""
    count, lower, upper = len(runs.row), runs.lower, runs.upper
    depth, width = cell_size / ROWS, cell_size * CELLS
    x = np.stack([runs.left, runs.right])
    at_border = x == [[0], [width]]
    is_whole = np.stack([runs.overlap_left, -runs.overlap_right]) == np.maximum(
        x[:, lower] * [[1], [-1]], x[:, upper] * [[1], [-1]]
    )
    is_only = (np.bincount(lower)[lower] == 1) & (np.bincount(upper)[upper] == 1)
    chained = is_only & (is_whole & (at_border[:, lower] == at_border[:, upper])).all(axis=0)
    previous = np.full(count, -1)
    previous[upper[chained]] = lower[chained]
    chains = heads(previous, CELLS * ROWS)
    order = np.argsort(chains * CELLS * ROWS + runs.row)
    begins = _split(x[:, order], changes(chains[order]), depth)
    owners = np.empty(count, np.intp)
    owners[order] = np.cumsum(begins) - 1

    first, last = order[begins], order[ends_of(begins)]
    near, far = x[:, first], x[:, last]
    cut = np.flatnonzero(owners[lower] != owners[upper])
    below, above = owners[lower[cut]], owners[upper[cut]]
    # Where a side goes on from one to the next, they share a corner.
    meet = is_whole[:, cut] & (np.abs(far[:, below] - near[:, above]) < 3 * depth)
    meet &= ~(at_border[:, lower[cut]] | at_border[:, upper[cut]])
    meet &= runs.overlap_right[cut] - runs.overlap_left[cut] > 3 * depth
    side, portal = np.nonzero(meet)
    shared = (far[side, below[portal]] + near[side, above[portal]]) / 2
    far[side, below[portal]] = near[side, above[portal]] = shared
    ends = np.stack([runs.overlap_left[cut], runs.overlap_right[cut]])
    ends[side, portal] = shared
    z = np.stack([runs.row[first], runs.row[last] + 1]) * cell_size / ROWS
    return Trapezoids(
        np.vstack([z, near, far]), np.flatnonzero(begins), runs.strip[order], below, above, *ends
    )


def _split(x: Floats, begins: Mask, depth: float) -> Mask:
    """Split chains of runs until straight sides fit each part, as Douglas and Peucker do."""
    rest = np.arange(len(begins))  # the runs of the parts that may not fit yet
    while len(rest):
        starts, here = begins[rest], x.take(rest, axis=1)
        parts, first, last = np.cumsum(starts) - 1, rest[starts], rest[ends_of(starts)]
        slope = (x[:, last] - x[:, first]) / np.maximum(last - first, 1)
        cosine = depth / np.hypot(depth, slope) * [[1], [-1]]
        line = x[:, first].take(parts, axis=1) + slope.take(parts, axis=1) * (rest - first[parts])
        gained = (here - line) * cosine.take(parts, axis=1)
        errors = np.maximum(gained / _MOST_GAINED, gained / -_MOST_LOST)
        least, worst = least_in_groups(-np.maximum(*errors), parts, len(first))
        worst = worst[least < -1]
        side, at = errors[:, worst].argmax(axis=0), rest[worst]
        before, after = (np.abs(x[side, at + way] - x[side, at]) for way in (-1, 1))
        begins[at + (after > before)] = True
        rest = rest[(least < -1)[parts]]
    return begins
