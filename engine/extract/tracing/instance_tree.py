"""Keeps the top level of the BVH: the tree over the instances' boxes."""

import functools

import numpy as np

from engine.extract.tracing import layout
from engine.extract.tracing.layout import GRID_HALF, INSTANCE_TEXELS, INSTANCES, MOST_INSTANCES
from engine.extract.tracing.pool import Pool
from engine.maths import bvh
from engine.maths.arrays import Floats, Ints, Mask

_WORK_A_FRAME = 2500  # in boxes at one level of a build
_COST_OF_A_LEVEL = 400
_MOST_LOOSE = 8  # that do not start a build at once
_PATIENCE = 30  # frames without a newcomer, after which any loose instance starts a build
_WORST_COST = 1.3  # as a multiple of the cost of the tree when it was new
_MANY = MOST_INSTANCES // 16
_OUTLIERS = 4  # how many boxes may reach past each side of the grid
_MOST_PATCHED = 64  # instances; if more have changed, every node is refitted
_NOTHING = -2 * GRID_HALF  # the reach of an empty box
_OUTWARDS = np.repeat([[-1.0], [1.0]], 3, axis=0)
_balanced = functools.lru_cache(16)(bvh.balanced)
_NONE: Ints = np.zeros(0, np.intp)
_NO_TREE = bvh.Forest(_NONE, _NONE, _NONE, _NONE, np.zeros((bvh.OCTANTS, 0), np.int32))


class InstanceTree:
    """Refits its tree at once when instances move, and builds a better one over several frames.

    Until then, newcomers are loose: they go in a second tree that takes no time to build. When
    much of a crowd changes places at once, all are sorted into such a tree.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.centre: Floats = np.zeros(3)  # in the world. With `half_size`, the grid's -1 to 1
        self.half_size: Floats = np.ones(3)
        self._built, self._members = _NO_TREE, _NONE  # the last build, and its instances
        self._child_counts = 0, _NONE
        self._build: tuple[Ints, bvh.Steps[bvh.Forest]] | None = None
        self._forest = _NO_TREE  # that, and then the tree of the loose instances
        self._leaf_of: Ints = np.full(MOST_INSTANCES, -1)  # by instance, an index in its leaves
        self._reach = _NONE  # by leaf, as `layout.cells` gives it
        self._links = self._ends = _NONE  # by node, like the next
        self._areas: Floats = np.zeros(0)
        self._addresses = _NONE  # by octant and node; worked out when first needed
        self._loose = self._calm_frames = 0
        self._is_rough = False  # `_built` was only sorted
        self._first_cost = self._cost = 0.0

    @property
    def nodes(self) -> int:
        """The number of nodes in each octant's copy."""
        return len(self._forest.spans)

    @property
    def is_idle(self) -> bool:
        """Whether it stays as it is for as long as the instances do."""
        return not (self._loose or self._is_rough or self._build or self._is_spoilt)

    def update(self, boxes: Floats, is_traced: Mask, changed: Ints, *, finish: bool) -> None:
        """Follow the instances that `changed`. `boxes` is (6, instances), in the world."""
        if self.is_idle and not len(changed):
            self._calm_frames += 1
            return
        newcomers = np.count_nonzero(is_traced[changed] & (self._leaf_of[changed] < 0))
        self._calm_frames = 0 if newcomers else self._calm_frames + 1
        most_loose = 0 if finish or self._calm_frames > _PATIENCE else _MOST_LOOSE
        is_due = self._loose + newcomers > most_loose or self._is_spoilt
        is_due |= self._is_rough and (finish or self._calm_frames > 2 * _PATIENCE)
        if is_due and (finish or not self._build) and is_traced.any():
            members = np.flatnonzero(is_traced)
            own = boxes.take(members, axis=1)
            own -= np.tile(np.median(own[:3], axis=1), 2)[:, None]
            self._build = members, bvh.build(own, np.array([len(members)]))
        is_new = self._advance(finish=finish)
        if is_new or newcomers:
            self._arrange(boxes, is_traced)
        if is_new or newcomers or len(changed) > _MOST_PATCHED:
            self._refit(boxes, is_traced)
        elif len(in_tree := changed[self._leaf_of[changed] >= 0]):
            self._patch(boxes, is_traced, in_tree)
        if is_new:
            self._first_cost = self._cost
        elif not finish and len(changed) > _MANY and self._is_spoilt and is_traced.all():
            self._sort_all(boxes, is_traced)

    @property
    def _is_spoilt(self) -> bool:
        return self._cost > _WORST_COST * self._first_cost

    def _sort_all(self, boxes: Floats, is_traced: Mask) -> None:
        """Replace the tree with a rough one, since a build would be out of date before its end."""
        centres = boxes[:3] + boxes[3:]
        centres = (centres - centres[:, :1]).astype(np.float32)
        self._members = _median_order(centres)
        self._built = bvh.near_first(_balanced(MOST_INSTANCES), centres.take(self._members, axis=1))
        self._child_counts = 1, 2 * (self._built.counts > 1)
        self._build, self._is_rough, self._calm_frames = None, True, 0
        self._arrange(boxes, is_traced)
        self._refit(boxes, is_traced)
        self._first_cost = self._cost

    def _advance(self, *, finish: bool) -> bool:
        """Do a frame's share of the build. Return whether that completed it."""
        work = 0
        while self._build and (finish or work < _WORK_A_FRAME):
            members, steps = self._build
            try:
                work += next(steps) + _COST_OF_A_LEVEL
            except StopIteration as stop:
                self._built, self._members, self._build = stop.value, members, None
                self._child_counts = self._built.child_counts()
                self._is_rough = False
                return True
        return False

    def _arrange(self, boxes: Floats, is_traced: Mask) -> None:
        """Give every instance a leaf."""
        is_loose = is_traced.copy()
        is_loose[self._members] = False
        loose, forest = np.flatnonzero(is_loose), self._built
        if len(loose):
            loose = loose[_morton_order(boxes.take(loose, axis=1))]
            forest = forest.followed_by(_balanced(len(loose)))
        instances, nodes = np.append(self._members, loose), len(forest.spans)
        self._forest, self._loose, self._ends = forest, len(loose), forest.firsts + forest.counts
        self._leaf_of[:] = -1
        self._leaf_of[instances[forest.leaves]] = np.arange(len(instances))
        self._links = layout.links(forest, INSTANCES + INSTANCE_TEXELS * instances)
        self._addresses = _NONE
        self._areas = np.zeros(nodes)

    def _refit(self, boxes: Floats, is_traced: Mask) -> None:
        """Lay the grid again, and write every node."""
        traced, forest = is_traced.nonzero()[0], self._forest
        self._reach = np.full((6, len(forest.leaves) + 1), _NOTHING, np.int32)
        if len(traced):
            own = boxes.take(traced, axis=1)
            self._fit_grid(own)
            self._reach[:, self._leaf_of[traced]] = self._cells(own)
        copies = self._pool.open(layout.TREE, forest.orders.size)
        texels = self._refitted(slice(None))
        texels.take(forest.orders.ravel(), axis=0, out=copies, mode="clip")  # "raise" would copy

    def _patch(self, boxes: Floats, is_traced: Mask, changed: Ints) -> None:
        """Write only the nodes above these instances, unless one has left the grid."""
        forest, leaves = self._forest, self._leaf_of[changed]
        reach = np.where(is_traced[changed], self._cells(boxes.take(changed, axis=1)), _NOTHING)
        if ((reach > GRID_HALF + 2) & (self._reach[:, leaves] <= GRID_HALF + 2)).any():
            self._refit(boxes, is_traced)
            return
        self._reach[:, leaves] = reach
        marks = np.bincount(leaves + 1, minlength=len(forest.leaves) + 1).cumsum()
        nodes = np.flatnonzero(marks.take(self._ends) > marks.take(forest.firsts))
        if not len(self._addresses):
            self._addresses = np.empty(forest.orders.shape, np.intp)
            places = layout.TREE + np.arange(forest.orders.size).reshape(forest.orders.shape)
            np.put_along_axis(self._addresses, forest.orders, places, axis=1)
        self._pool.scatter(self._addresses[:, nodes], self._refitted(nodes))

    def _refitted(self, nodes: Ints | slice) -> layout.Texels:
        """Return these nodes' texels, and work out again how much the tree costs a ray."""
        reach = self._forest.maxima(self._reach, nodes)
        x, y, z = np.maximum(reach[:3] + reach[3:], 0) * self.half_size[:, None]
        self._areas[nodes] = (x * (y + z) + y * z) * (reach.max(axis=0) < layout.GRID_MIDDLE)
        # A node is tested by the rays that enter its parent, and a root by all in the grid.
        x, y, z = 2 * GRID_HALF * self.half_size
        roots, children = self._child_counts
        self._cost = float(roots * (x * (y + z) + y * z) + self._areas[: len(children)] @ children)
        return layout.node_texels(reach, self._links[nodes])

    def _cells(self, boxes: Floats) -> Ints:
        places = (boxes.reshape(2, 3, -1) - self.centre[:, None]) / self.half_size[:, None]
        return layout.cells(places.reshape(6, -1) * _OUTWARDS)

    def _fit_grid(self, boxes: Floats) -> None:
        """Lay the grid over the boxes, but for a few that would make it far too coarse."""
        reach = boxes * _OUTWARDS
        outer = reach.max(axis=1)
        if boxes.shape[1] > 4 * _OUTLIERS:
            reach.partition(-1 - _OUTLIERS, axis=1)
            inner = reach[:, -1 - _OUTLIERS]
            outer = np.minimum(outer, inner + 16 * (inner[:3] + inner[3:]).max())
        self.centre, half_size = (outer[3:] - outer[:3]) / 2, (outer[3:] + outer[:3]) / 2
        # The margin gives room to move, and keeps a cell larger than the rounding of a ray.
        self.half_size = half_size + 0.25 * half_size.max() + 1e-20


def _median_order(centres: Floats) -> Ints:
    """Return the order in which halving splits points along their widest axis, again and again.

    The number of points is a power of two.
    """
    runs = np.arange(centres.shape[1])[None]
    while runs.shape[1] > 2:
        points, rows = centres.take(runs, axis=1), np.arange(len(runs))
        points -= points[:, :, :1]
        spreads = (
            np.einsum("arn,arn->ar", points, points) * runs.shape[1]
            - np.einsum("arn->ar", points) ** 2
        )
        order = points[spreads.argmax(axis=0), rows].argsort(axis=1)
        runs = runs[rows[:, None], order].reshape(2 * len(runs), -1)
    return runs.ravel()


def _morton_order(boxes: Floats) -> Ints:
    """Return the order of boxes along a curve that keeps neighbours together."""
    centres = boxes[:3] + boxes[3:]
    centres -= centres.min(axis=1, keepdims=True)
    bits = (centres * (1023 / (centres.max() + 1e-30))).astype(np.int64)
    for shift, mask in ((16, 0x30000FF), (8, 0x300F00F), (4, 0x30C30C3), (2, 0x9249249)):
        bits = (bits | bits << shift) & mask
    return np.argsort(bits[0] | bits[1] << 1 | bits[2] << 2, kind="stable")
