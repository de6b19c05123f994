"""Samples a tile's floors on a grid. Each place with room to stand is a span."""

import math

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask
from engine.navigation import CELLS, Walker
from engine.navigation.arrays import least_in_groups
from engine.navigation.triangles import Triangles

EAST, SOUTH, WEST, NORTH = range(4)  # +x, +z, -x and -z: the sides of a cell or a tile
OFFSETS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_BETWEEN = np.linspace(0, 1, 7)
_REACH_IN = 0.4  # of the radius


def margin_of(walker: Walker) -> int:
    """Return how many cells are sampled beyond each side of a tile."""
    return math.ceil(walker.clearance / walker.cell_size) + 2


class Heightfield:
    """The spans of a tile and its margin, sorted by cell and then by height.

    `links[side][span]` is the span that a step to that side leads to, or -1.
    """

    def __init__(self, triangles: Triangles, walker: Walker) -> None:
        self._triangles, self._walker = triangles, walker
        self.margin = margin_of(walker)
        self._width = width = CELLS + 2 * self.margin
        # Any two heights differ by less than this, so one number can sort by cell and height.
        self._storey = float(triangles.high[1].max() - triangles.low[1].min()) + 9 * walker.height
        cells, faces, y = triangles.hits(*self.centres(np.arange(width * width)))
        keys = self._key(cells, y)
        order = np.argsort(keys)
        cells, faces, y = cells[order], faces[order], y[order]
        self._hit_keys = np.append(keys[order], np.inf)
        has_room = np.diff(self._hit_keys) > walker.height - 1e-4
        is_buried = np.zeros(len(cells), bool)
        is_buried[:-1] = (cells[1:] == cells[:-1]) & triangles.is_top[faces[1:]]
        is_buried[:-1] &= np.diff(y) > 1e-6
        kept = triangles.is_floor[faces] & has_room & ~is_buried
        self._set_spans(cells[kept], y[kept], triangles.gradient[:, faces[kept]])
        self._bridge_cracks()

    def centres(self, cells: Ints) -> tuple[Floats, Floats]:
        """Return the x and z of cells' middles, from the tile's corner."""
        row, column = np.divmod(cells, self._width)
        shift, size = 0.5 - self.margin, self._walker.cell_size
        return (column + shift) * size, (row + shift) * size

    def beside(self, spans: Ints, side: int | Ints, count: int = 1) -> Ints:
        """Return the cells that are `count` cells to one side of some spans."""
        strides = np.array([1, self._width, -1, -self._width])
        return np.asarray(self.cells[spans] + count * strides[side])

    def is_empty(self, cells: Ints, bottom: Floats, top: Floats) -> Mask:
        """Return whether no surface crosses each cell's middle between two heights."""
        following = np.searchsorted(self._hit_keys, self._key(cells, bottom))
        return np.asarray(self._hit_keys[following] > self._key(cells, top))

    def span_below(self, cells: Ints, y: Floats) -> Ints:
        """Return the highest span below a height in each cell, or -1."""
        found = np.searchsorted(self._keys, self._key(cells, y)) - 1
        return np.where(self.cells[found] == cells, found, -1)

    def knees(self) -> Floats:
        """Return, for each span, the height below which nothing is in a walker's way.

        A Character stands on the highest ground within its radius, and clears a step above that.
        """
        walker = self._walker
        steepest = np.hypot(*self._gradient) * 1.2 * walker.cell_size
        knees = np.append(self.y + np.maximum(walker.step, steepest), -np.inf)
        knees[:-1] = np.maximum(
            knees[:-1], np.append(self.y, -np.inf)[self.links].max(axis=0) + 0.01
        )
        for _ in range(max(round(walker.radius / walker.cell_size), 1)):
            for one, other in ((EAST, WEST), (SOUTH, NORTH)):
                around = np.maximum(knees[self.links[one]], knees[self.links[other]])
                knees[:-1] = np.maximum(knees[:-1], around)
        return knees[:-1]

    def _key(self, cells: Ints, y: Floats) -> Floats:
        return cells * self._storey + y

    def _set_spans(self, cells: Ints, y: Floats, gradient: Floats) -> None:
        self.cells, self.y, self._gradient = cells, y, gradient
        self._keys = self._key(cells, y)
        row, column = np.divmod(cells, self._width)
        self.column, self.row = column - self.margin, row - self.margin
        self.links = np.full((4, len(cells)), -1)
        for side, places in ((EAST, column), (SOUTH, row)):
            spans, others = self._steps(np.flatnonzero(places < self._width - 1), side, 1)
            self.links[side + 2, others] = spans
            is_mutual = self.links[side + 2, others] == spans
            self.links[side, spans[is_mutual]] = others[is_mutual]

    def _steps(self, spans: Ints, side: int, count: int) -> tuple[Ints, Ints]:
        """Return the spans that can walk to one `count` cells away, and those that they reach."""
        walker, y = self._walker, self.y
        cells, distance = self.beside(spans, side, count), count * walker.cell_size
        gradient = self._gradient[side]
        ahead = y[spans] + np.maximum(gradient[spans], 0) * distance
        others = self.span_below(cells, ahead + min(2 * walker.step + 0.3, 0.9 * walker.height))
        spans, others = spans[others >= 0], others[others >= 0]
        rise = y[others] - y[spans]
        # Where two slopes meet between the samples, each accounts for an unknown share of the rise.
        least = np.minimum(gradient[spans], gradient[others]) * distance
        most = np.maximum(gradient[spans], gradient[others]) * distance
        step = np.abs(rise - np.clip(rise, least, most))
        is_step = step <= walker.step
        doubtful = np.flatnonzero(~is_step & (step <= 2 * walker.step))
        if len(doubtful):
            is_step[doubtful] = self._have_a_stair_between(spans[doubtful], others[doubtful])
        return spans[is_step], others[is_step]

    def _have_a_stair_between(self, spans: Ints, others: Ints) -> Mask:
        """Return which pairs have a floor between them that is within a step of both."""
        walker = self._walker
        starts, ends = self.centres(self.cells[spans]), self.centres(self.cells[others])
        x, z = (a[:, None] + (b - a)[:, None] * _BETWEEN for a, b in zip(starts, ends, strict=True))
        points, faces, y = self._triangles.hits(x.ravel(), z.ravel())
        pairs = points // len(_BETWEEN)
        lower = np.minimum(self.y[spans], self.y[others])[pairs]
        upper = np.maximum(self.y[spans], self.y[others])[pairs]
        # A Character's round bottom lets its legs reach a little way into a step that is a little
        # too high, and stand on any face there, such as the underside of a nosing.
        is_reached = upper - lower < walker.step + _REACH_IN * walker.radius
        near = np.flatnonzero(y < lower + walker.height)
        is_reached[near[least_in_groups(-y[near], points[near], x.size)[1]]] = True  # the top face
        is_between = np.maximum(y - lower, upper - y) <= walker.step
        found = np.zeros(len(spans), bool)
        found[pairs[self._triangles.is_floor[faces] & is_reached & is_between]] = True
        return found

    def _bridge_cracks(self) -> None:
        """Add a span where one sample fell in a crack or on a bevel, which a Character spans."""
        walker, added = self._walker, []
        if walker.radius < walker.cell_size:
            return
        for side, places in ((EAST, self.column), (SOUTH, self.row)):
            ends = (self.links[side] < 0) & (places < CELLS + self.margin - 2)
            spans, others = self._steps(np.flatnonzero(ends), side, 2)
            cells, y = self.beside(spans, side), (self.y[spans] + self.y[others]) / 2
            is_open = self.is_empty(cells, y + walker.step, y + walker.height)
            is_open &= self.links[side + 2, others] < 0
            added.append((cells[is_open], y[is_open]))
        if not any(len(cells) for cells, _ in added):
            return
        cells, y = map(np.concatenate, zip((self.cells, self.y), *added, strict=True))
        gradient = np.hstack([self._gradient, np.zeros((2, len(y) - len(self.y)))])
        order = np.argsort(keys := self._key(cells, y))
        order = order[np.diff(keys[order], append=np.inf) > walker.height - 1e-4]
        self._set_spans(cells[order], y[order], gradient[:, order])
