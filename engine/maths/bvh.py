"""Builds bounding volume hierarchies, many at once, by the surface area heuristic (SAH)."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from engine.maths.arrays import Floats, Ints

OCTANTS = 8  # of a ray's direction: bit 0, 1 or 2 is set if its x, y or z is negative
_SIGNS = 1 - 2 * (np.arange(OCTANTS)[:, None] >> np.arange(3)[:, None, None] & 1)  # by axis
_DEEPEST = 48  # below this level nodes are halved, which bounds the time that a build takes

_Result = TypeVar("_Result")
Steps = Generator[int, None, _Result]  # yields the number of elements that each step worked on


@dataclass(frozen=True)
class Forest:
    """Binary trees with one box in each leaf. A tree of n leaves has 2n - 1 nodes.

    The nodes are numbered depth first, one tree after another.
    """

    leaves: Ints  # the index of each leaf's box, in the order of the nodes
    firsts: Ints  # by node: the start of its range in `leaves`
    counts: Ints  # by node: the length of that range
    orders: Ints  # (OCTANTS, nodes): the nodes depth first, with the nearer child first

    def maxima(self, values: Ints) -> Ints:
        """Return the greatest of the (k, boxes) `values` under each node, as (k, nodes)."""
        ordered = values.take(np.append(self.leaves, 0), axis=1)
        result = ordered.take(self.firsts, axis=1)
        inner, ranges = self._inner_ranges
        if len(inner):
            result[:, inner] = np.maximum.reduceat(ordered, ranges, axis=1)[:, ::2]
        return result

    @cached_property
    def _inner_ranges(self) -> tuple[Ints, Ints]:
        inner = np.flatnonzero(self.counts > 1)
        firsts = self.firsts[inner]
        return inner, np.column_stack([firsts, firsts + self.counts[inner]]).ravel()


def finished(steps: Steps[_Result]) -> _Result:
    """Run the remaining steps, and return their result."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: _Result = stop.value
            return result


def build(boxes: Floats, sizes: Ints) -> Steps[Forest]:
    """Build a tree over each run of the (6, n) `boxes`, a level of all the trees in each step.

    `sizes` has the runs' lengths. Every split along every axis is tried.
    """
    total, counts = boxes.shape[1], np.asarray(sizes, np.intp)
    trees = np.arange(len(counts)).repeat(counts)
    # With the low corners negated, the box round several is their maximum.
    reach = np.vstack([-boxes[:3], boxes[3:]]) / max(float(np.abs(boxes).max()), 1e-30)
    centres = reach[3:] - reach[:3]
    ids = np.stack([np.lexsort((along, trees)) for along in centres])
    firsts = counts.cumsum() - counts
    places = np.tile(2 * firsts - np.arange(len(counts)), (OCTANTS, 1))
    nodes = 2 * total - len(counts)
    forest = Forest(
        np.zeros(total, np.intp),
        np.zeros(nodes, np.intp),
        np.zeros(nodes, np.intp),
        np.zeros((OCTANTS, nodes), np.int32),
    )
    octants, depth = np.arange(OCTANTS)[:, None], 0
    while True:
        forest.firsts[places[0]], forest.counts[places[0]] = firsts, counts
        forest.orders[octants, places] = places[0]
        if not (is_inner := counts > 1).all():
            stays = is_inner.repeat(counts)
            forest.leaves[firsts[~is_inner]] = ids[0, ~stays]
            ids, places = ids.compress(stays, axis=1), places.compress(is_inner, axis=1)
            firsts, counts = firsts[is_inner], counts[is_inner]
        if not len(counts):
            return forest
        axes, lefts = _best_splits(reach, ids, counts)
        if (depth := depth + 1) > _DEEPEST:
            lefts = counts // 2
        ids, rights = _partitioned(ids, counts, axes, lefts, total), counts - lefts
        counts = _interleaved(lefts, rights)
        means = np.add.reduceat(centres.take(ids[0], axis=1), counts.cumsum() - counts, axis=1)
        means /= counts
        gaps = means[:, 1::2] - means[:, ::2]
        is_flipped = sum(sign * gap for sign, gap in zip(_SIGNS, gaps, strict=True)) < 0
        places = _interleaved(
            places + np.where(is_flipped, 2 * rights, 1),
            places + np.where(is_flipped, 1, 2 * lefts),
        )
        firsts = _interleaved(firsts, firsts + lefts)
        yield ids.shape[1]


def balanced(count: int) -> Forest:
    """Return a tree that halves `count` boxes in the order that they come. It is quick to make."""
    firsts, counts = np.zeros(2 * count - 1, np.intp), np.zeros(2 * count - 1, np.intp)
    counts[0], level = count, np.zeros(1, np.intp)
    while len(level := level[counts[level] > 1]):
        halves = counts[level] // 2
        left, right = level + 1, level + 2 * halves
        firsts[left], counts[left] = firsts[level], halves
        firsts[right], counts[right] = firsts[level] + halves, counts[level] - halves
        level = np.append(left, right)
    return Forest(np.arange(count), firsts, counts, np.tile(np.arange(len(firsts)), (OCTANTS, 1)))


def _best_splits(reach: Floats, ids: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return each node's cheapest split: its axis, and how many boxes go to the left."""
    starts, nodes = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
    lefts = np.arange(1, len(nodes) + 1) - starts[nodes]
    rights = counts[nodes] - lefts
    # Each node's values are lifted above the last one's, so that one running maximum serves all.
    boxes, lift = reach.take(ids, axis=1), 4.0 * nodes
    costs = _running_areas(boxes + lift, lift) * lefts
    after = _running_areas((boxes - lift)[..., ::-1], -lift[::-1])[:, ::-1]
    costs[:, :-1] += after[:, 1:] * rights[:-1]
    costs += (1e-4 * costs + 1e-20) * (np.abs(lefts - rights) / counts[nodes])  # ties split evenly
    least = costs.min(axis=0)
    least[rights == 0] = np.inf
    best = np.flatnonzero(least == np.minimum.reduceat(least, starts)[nodes])
    best = best[np.searchsorted(best, starts)]
    return costs[:, best].argmin(axis=0), lefts[best]


def _running_areas(lifted: Floats, lift: Floats) -> Floats:
    reach = np.maximum.accumulate(lifted, axis=2)
    x, y, z = reach[:3] + reach[3:] - 2 * lift
    return np.asarray(x * (y + z) + y * z)


def _partitioned(ids: Ints, counts: Ints, axes: Ints, lefts: Ints, total: int) -> Ints:
    """Return the three sorted lists with each node's left boxes before its right ones."""
    starts, index = (counts.cumsum() - counts).repeat(counts), np.arange(ids.shape[1])
    middles = starts + lefts.repeat(counts)
    goes_left = np.zeros(total, bool)
    goes_left[ids[axes.repeat(counts), index]] = index < middles
    is_left = goes_left.take(ids)
    lefts_so_far = is_left.cumsum(axis=1) - (lefts.cumsum() - lefts).repeat(counts)
    targets = np.where(is_left, starts + lefts_so_far - 1, middles + index - starts - lefts_so_far)
    result = np.empty_like(ids)
    result[np.arange(3)[:, None], targets] = ids
    return result


def _interleaved(even: Ints, odd: Ints) -> Ints:
    return np.stack([even, odd], axis=-1).reshape(*even.shape[:-1], -1)
