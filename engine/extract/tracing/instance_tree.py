"""Keeps the top level of the BVH: the tree over the instances' boxes."""

import functools

import numpy as np

from engine.extract.tracing import layout
from engine.extract.tracing.layout import GRID_HALF, INSTANCE_TEXELS, INSTANCES, MOST_INSTANCES
from engine.extract.tracing.pool import Pool
from engine.maths import bvh
from engine.maths.arrays import Floats, Ints, Mask

_WORK_A_FRAME = 3000  # in boxes at one level of a build
_COST_OF_A_LEVEL = 300
_MOST_LOOSE = 8  # that do not start a build at once
_PATIENCE = 30  # frames without a newcomer, after which any loose instance starts a build
_WORST_COST = 1.3  # as a multiple of the cost of the tree when it was new
_OUTLIERS = 4  # how many boxes may reach past each side of the grid
_NOTHING = -2 * GRID_HALF  # the reach of an empty box
_ADDRESSES = INSTANCES + INSTANCE_TEXELS * np.arange(MOST_INSTANCES)
_balanced = functools.lru_cache(16)(bvh.balanced)


class InstanceTree:
    """Refits its tree at once when instances move, and builds a better one over several frames.

    Until then, newcomers are loose: they go in a second tree that takes no time to build.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.nodes = 0  # in each octant's copy
        self.centre: Floats = np.zeros(3)  # in the world. With `half_size`, the grid's -1 to 1
        self.half_size: Floats = np.ones(3)
        self._forest: bvh.Forest | None = None
        self._members: Ints = np.zeros(0, np.intp)  # the instances that `_forest` was built over
        self._is_member: Mask = np.zeros(MOST_INSTANCES, bool)
        self._build: tuple[Ints, bvh.Steps[bvh.Forest]] | None = None
        self._loose = self._calm_frames = 0
        self._first_cost = self._cost = 0.0

    def update(self, boxes: Floats, is_traced: Mask, *, changed: bool, finish: bool) -> None:
        """Bring the tree up to date with the instances' (6, n) boxes, which are in the world."""
        if changed:
            loose = np.count_nonzero(is_traced > self._is_member)
            self._calm_frames *= loose <= self._loose
            self._loose = int(loose)
        self._calm_frames += 1
        is_due = self._loose > (0 if finish or self._calm_frames > _PATIENCE else _MOST_LOOSE)
        is_due |= self._cost > _WORST_COST * self._first_cost
        if is_due and (finish or not self._build) and is_traced.any():
            members = np.flatnonzero(is_traced)
            own = boxes.take(members, axis=1)
            own -= np.tile(np.median(own[:3], axis=1), 2)[:, None]
            self._build = members, bvh.build(own, np.array([len(members)]))
        is_new = self._advance(finish=finish)
        if changed or is_new:
            self._refit(boxes, is_traced, is_new=is_new)

    def _advance(self, *, finish: bool) -> bool:
        """Do a frame's share of the build. Return whether that completed it."""
        work = 0
        while self._build and (finish or work < _WORK_A_FRAME):
            members, steps = self._build
            try:
                work += next(steps) + _COST_OF_A_LEVEL
            except StopIteration as stop:
                self._forest, self._members, self._build = stop.value, members, None
                self._is_member[:] = False
                self._is_member[members] = True
                return True
        return False

    def _refit(self, boxes: Floats, is_traced: Mask, *, is_new: bool) -> None:
        traced = np.flatnonzero(is_traced)
        loose = traced[~self._is_member[traced]]
        self._loose, self.nodes = len(loose), 0
        if not len(traced):
            return
        own = boxes.take(traced, axis=1)
        self._fit_grid(own)
        own -= np.tile(self.centre, 2)[:, None]
        reach = np.full((6, MOST_INSTANCES), _NOTHING, np.int32)
        reach[:, traced] = layout.cells(own / np.tile(self.half_size, 2)[:, None])
        trees = []
        if self._forest:
            node_reach = self._forest.maxima(reach.take(self._members, axis=1))
            trees.append(_texels(self._forest, node_reach, self._members))
            x, y, z = (node_reach[:3] + node_reach[3:]).clip(0) * self.half_size[:, None]
            areas = x * (y + z) + y * z
            is_leaf = self._forest.counts == 1
            self._cost = float(areas @ ~is_leaf / (areas @ is_leaf + 1e-30))
            self._first_cost = self._cost if is_new else self._first_cost
        if len(loose):
            loose = loose[_morton_order(reach.take(loose, axis=1))]
            forest = _balanced(len(loose))
            trees.append(_texels(forest, forest.maxima(reach.take(loose, axis=1)), loose))
        texels = np.concatenate(trees, axis=1) if len(trees) > 1 else trees[0]
        self.nodes = texels.shape[1]
        self._pool.write(layout.TREE, texels.reshape(-1, 4))

    def _fit_grid(self, boxes: Floats) -> None:
        """Lay the grid over the boxes, but for a few that would make it far too coarse."""
        low, high = boxes[:3].min(axis=1), boxes[3:].max(axis=1)
        if boxes.shape[1] > 4 * _OUTLIERS:
            inner_low = np.partition(boxes[:3], _OUTLIERS, axis=1)[:, _OUTLIERS]
            inner_high = -np.partition(-boxes[3:], _OUTLIERS, axis=1)[:, _OUTLIERS]
            margin = 16 * (inner_high - inner_low).max()
            low, high = np.maximum(low, inner_low - margin), np.minimum(high, inner_high + margin)
        self.centre, half_size = (low + high) / 2, (high - low) / 2
        # Half a cell must be more than the rounding of a ray's origin.
        self.half_size = np.maximum(half_size, 0.25 * half_size.max() + 1e-20)


def _texels(forest: bvh.Forest, reach: Ints, instances: Ints) -> layout.Texels:
    return layout.node_texels(forest, reach, _ADDRESSES[instances]).take(forest.orders, axis=0)


def _morton_order(reach: Ints) -> Ints:
    """Return the order of boxes along a curve that keeps neighbours together."""
    centres = reach[3:] - reach[:3]
    centres -= centres.min(axis=1, keepdims=True)
    bits = centres.astype(np.int64) * 1023 // max(int(centres.max()), 1)
    for shift, mask in ((16, 0x30000FF), (8, 0x300F00F), (4, 0x30C30C3), (2, 0x9249249)):
        bits = (bits | bits << shift) & mask
    return np.argsort(bits[0] | bits[1] << 1 | bits[2] << 2, kind="stable")
