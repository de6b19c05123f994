"""Builds bounding volume hierarchies, many at once, by the surface area heuristic (SAH)."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask

OCTANTS = 8  # of a ray's direction: bit 0, 1 or 2 is set if its x, y or z is negative
_SIGNS = 1 - 2 * (np.arange(OCTANTS)[:, None] >> np.arange(3)[:, None, None] & 1)  # by axis
_LIKELY = 0.6  # a node that more of its parent's rays enter is not worth testing
_DEEPEST = 48  # below this level nodes are halved, which bounds the time that a build takes

_Result = TypeVar("_Result")
Steps = Generator[int, None, _Result]  # yields the number of elements that each step worked on


@dataclass(frozen=True)
class Forest:
    """Trees with one box in each leaf. Their nodes are numbered depth first, tree after tree."""

    leaves: Ints  # the index of each leaf's box, in the order of the nodes
    firsts: Ints  # by node: the start of its range in `leaves`
    counts: Ints  # by node: the length of that range
    spans: Ints  # by node: the number of nodes in its subtree
    orders: Ints  # (OCTANTS, nodes): the nodes depth first, with the nearer children first

    def maxima(self, values: Ints, nodes: Ints | slice = slice(None)) -> Ints:
        """Return the greatest of the (k, leaves) `values` under these nodes, as (k, nodes).

        `values` is in the order of `leaves`, and has one column to spare at its end.
        """
        firsts, counts = self.firsts[nodes], self.counts[nodes]
        result, inner = values.take(firsts, axis=1), np.flatnonzero(counts > 1)
        if len(inner):
            ranges = _interleaved(firsts[inner], (firsts + counts)[inner])
            result[:, inner] = np.maximum.reduceat(values, ranges, axis=1)[:, ::2]
        return result

    def child_counts(self) -> tuple[int, Ints]:
        """Return the number of roots, and the number of each node's children."""
        nodes = np.arange(len(self.spans))
        depths = (
            nodes - np.bincount(nodes + self.spans, minlength=len(nodes)).cumsum()[: len(nodes)]
        )
        # Sorted by depth and then by number, a node's children are one run.
        keys = depths * len(nodes) + nodes
        ordered, below = np.sort(keys), keys + len(nodes)
        counts = np.searchsorted(ordered, below + self.spans) - np.searchsorted(ordered, below)
        return int(np.count_nonzero(depths == 0)), counts

    def followed_by(self, other: "Forest") -> "Forest":
        """Return the trees of both. The other's boxes are numbered after these."""
        leaves, nodes = len(self.leaves), len(self.spans)
        return Forest(
            np.append(self.leaves, other.leaves + leaves),
            np.append(self.firsts, other.firsts + leaves),
            np.append(self.counts, other.counts),
            np.append(self.spans, other.spans),
            np.hstack([self.orders, other.orders + nodes]),
        )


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

    `sizes` has the runs' lengths. Every split along every axis is tried. Then the nodes that most
    rays would enter are left out, so a node may have many children, and a tree many roots.
    """
    total, counts = boxes.shape[1], sizes
    trees = np.arange(len(counts)).repeat(counts)
    # With the low corners negated, the box round several is their maximum.
    reach = np.vstack([-boxes[:3], boxes[3:]]) / max(float(np.abs(boxes).max()), 1e-30)
    centres = reach[3:] - reach[:3]
    ids: Ints = np.stack([np.lexsort((along, trees)) for along in centres])
    firsts: Ints = counts.cumsum() - counts
    places: Ints = np.tile(2 * firsts - np.arange(len(counts)), (OCTANTS, 1))
    nodes = 2 * total - len(counts)
    leaves, node_firsts, node_counts = (np.zeros(it, np.intp) for it in (total, nodes, nodes))
    orders, is_kept = np.zeros((OCTANTS, nodes), np.int32), np.ones(nodes, bool)
    parent_areas = np.zeros(len(counts))
    octants, depth = np.arange(OCTANTS)[:, None], 0
    while True:
        node_firsts[places[0]], node_counts[places[0]] = firsts, counts
        orders[octants, places] = places[0]
        if not (is_inner := counts > 1).all():
            stays = is_inner.repeat(counts)
            leaves[firsts[~is_inner]] = ids[0, ~stays]
            ids, places = ids.compress(stays, axis=1), places.compress(is_inner, axis=1)
            firsts, counts = firsts[is_inner], counts[is_inner]
            parent_areas = parent_areas[is_inner]
        if not len(counts):
            return _pruned(leaves, node_firsts, node_counts, orders, is_kept)
        axes, lefts, areas = _best_splits(reach, ids, counts)
        is_kept[places[0]] = is_worth_testing = areas < _LIKELY * parent_areas
        parent_areas = np.where(is_worth_testing | (depth == 0), areas, parent_areas).repeat(2)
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
    orders = np.tile(np.arange(len(firsts), dtype=np.int32), (OCTANTS, 1))
    return Forest(np.arange(count), firsts, counts, 2 * counts - 1, orders)


def near_first(tree: Forest, centres: Floats) -> Forest:
    """Return a `balanced` tree with an order for each octant. `centres` is (3, leaves)."""
    sums = np.hstack([np.zeros((3, 1)), centres.cumsum(axis=1)])
    means = (sums[:, tree.firsts + tree.counts] - sums[:, tree.firsts]) / tree.counts
    orders, octants = np.zeros_like(tree.orders), np.arange(OCTANTS)[:, None]
    level, places = np.zeros(1, np.intp), np.zeros((OCTANTS, 1), np.intp)
    while (is_inner := tree.counts[level] > 1).any():
        left, places = level[is_inner] + 1, places.compress(is_inner, axis=1) + 1
        right = left + tree.spans[left]
        is_flipped = _SIGNS[..., 0].T @ (means[:, right] - means[:, left]) < 0
        places = np.hstack(
            [places + is_flipped * tree.spans[right], places + ~is_flipped * tree.spans[left]]
        )
        orders[octants, places] = level = np.append(left, right)
    return replace(tree, orders=orders)


def _pruned(leaves: Ints, firsts: Ints, counts: Ints, orders: Ints, is_kept: Mask) -> Forest:
    """Return the forest of some of the nodes of binary trees."""
    numbers, kept = np.append(0, is_kept.cumsum()).astype(np.int32), np.flatnonzero(is_kept)
    spans = numbers[kept + 2 * counts[kept] - 1] - numbers[kept]
    orders = numbers.take(orders[is_kept.take(orders)]).reshape(OCTANTS, -1)
    return Forest(leaves, firsts[kept], counts[kept], spans, orders)


def _best_splits(reach: Floats, ids: Ints, counts: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the axis of each node's cheapest split, the boxes on its left, and the node's area."""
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
    return costs[:, best].argmin(axis=0), lefts[best], after[0, starts]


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
