"""Simplifies a mesh by collapsing edges, and measures how far its look strays from the original.

A collapse moves one point onto a neighbour (a half-edge collapse), so no new values are made up.
Each round takes points of which no two are neighbours, which lets arrays do them all at once.

A *point* is a position, and a *wedge* is one of the mesh's vertices there (Hoppe, "Progressive
Meshes", 1996). A seam in the UVs or a hard edge has several wedges at a point.

The points of an open border never move: another mesh may meet it there, and a crack would show.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask

_REDUCTION = 3  # each level has at most a third of the last one's triangles
_FEWEST_TRIANGLES, _MOST_ROUNDS_A_LEVEL = 48, 60
_SHARPEST_TURN = 0.3  # the cosine of the most that a collapse may turn a triangle
_FLAT_SHADING_WEIGHT = 10  # the edges of facets show sooner than an error in smooth normals does
_TINY = 1e-30
_ONES = np.ones(3)


class Attributes(NamedTuple):
    """Holds what must not visibly change, with a row for each wedge."""

    lengths: Floats  # such as UVs, scaled so that a difference is a distance on the mesh
    shades: Floats  # such as normals: a difference counts in proportion to the width that it covers
    charts: Ints  # the wedges of a point have the same number unless a seam runs between them


class Level(NamedTuple):
    """Describes one simplified mesh. Its vertices are given as indices of the original's."""

    wedges: Ints  # whose attributes each vertex has
    places: Ints  # whose position each has
    triangles: Ints
    error: float  # about how far anything on it is from where it was


def levels_of(positions: Floats, triangles: Ints, attributes: Attributes) -> Iterator[Level]:
    """Yield ever coarser versions of a mesh, until one is tiny or no further edge can go."""
    mesh = _Collapsing(positions, triangles, attributes)
    while (wanted := len(mesh.triangles) // _REDUCTION) >= _FEWEST_TRIANGLES:
        for _ in range(_MOST_ROUNDS_A_LEVEL):
            if len(mesh.triangles) <= wanted:
                break
            mesh.collapse_some()
        if len(mesh.triangles) > 2 * wanted:
            return
        yield mesh.level()


class _Fans(NamedTuple):
    """Lists the triangles round the points that may move, with one row for each, point by point."""

    faces: Ints
    corners: Ints  # the place in the triangle of the point that moves
    wedges: Ints  # (rows, 3), starting with that point's
    owners: Ints  # which fan each row is in
    starts: Ints  # the first row of each fan

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def maxima(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts)


class _Collapsing:
    """Holds a mesh part of the way through its simplification."""

    def __init__(self, positions: Floats, triangles: Ints, attributes: Attributes) -> None:
        exact = positions.astype(np.float32) + np.float32(0)  # -0 becomes 0
        _, self._places, self._point_of = np.unique(
            exact.view("V12")[:, 0], return_index=True, return_inverse=True
        )
        self._positions, self._attributes = exact[self._places].astype(np.float64), attributes
        self.triangles = triangles.astype(np.intp)
        self._errors = np.zeros(len(triangles))  # of each triangle
        self._allowed, self._random = 0.0, np.random.default_rng(0)
        self._drop_degenerate()
        self._may_move = ~_on_borders(self._point_of[self.triangles], len(self._positions))

    def level(self) -> Level:
        wedges, triangles = np.unique(self.triangles, return_inverse=True)
        places = self._places[self._point_of[wedges]]
        return Level(wedges, places, triangles.reshape(-1, 3), float(self._errors.max()))

    def collapse_some(self) -> None:
        """Try a collapse at some points, and carry out those with the smaller errors."""
        fans = self._choose_fans()
        if not len(fans.faces):
            return
        points = self._point_of[fans.wedges]
        here = self._positions[points[:, 0]]
        rim = self._positions[points[:, 1]] - here, self._positions[points[:, 2]] - here
        target_points, steps = self._choose_targets(fans, points, *rim)
        is_target = points[:, 1:] == target_points[fans.owners, None]
        survives = ~(is_target[:, 0] | is_target[:, 1])
        successors = np.arange(len(self._point_of))  # the wedge that each becomes
        for side in (0, 1):
            rows = is_target[:, side]
            successors[fans.wedges[rows, 0]] = fans.wedges[rows, side + 1]

        errors = self._errors_of(fans, *rim, steps, survives, successors)
        before = fans.maxima(self._errors[fans.faces])
        errors = np.maximum(errors, before) + np.minimum(errors, before) / 4
        if len(possible := errors[np.isfinite(errors)]):
            self._allowed = max(self._allowed, float(np.quantile(possible, 0.4)))
        rows = np.flatnonzero((errors <= self._allowed)[fans.owners])
        self._point_of[fans.wedges[rows, 0]] = target_points[fans.owners[rows]]
        self.triangles[fans.faces[rows], fans.corners[rows]] = successors[fans.wedges[rows, 0]]
        self._errors[fans.faces[rows]] = errors[fans.owners[rows]]
        self._drop_degenerate()

    def _drop_degenerate(self) -> None:
        a, b, c = self._point_of[self.triangles].T
        is_whole = (a != b) & (b != c) & (c != a)
        self.triangles, self._errors = self.triangles[is_whole], self._errors[is_whole]

    def _choose_fans(self) -> _Fans:
        """Choose points at random, no two in one triangle (Luby, 1986)."""
        points = self._point_of[self.triangles]
        ranks = self._random.permutation(len(self._positions))
        is_open, is_chosen, corners = self._may_move.copy(), np.zeros(len(ranks), bool), points
        for _ in range(2):
            ranked = np.where(is_open, ranks, -1)[corners]
            highest = np.maximum(np.maximum(ranked[:, 0], ranked[:, 1]), ranked[:, 2])
            wins = is_open.copy()
            wins[corners[ranked < highest[:, None]]] = False
            is_chosen |= wins
            is_taken = wins[corners] @ _ONES > 0
            is_open[corners[is_taken]] = False
            corners = corners[~is_taken]
        listed = np.flatnonzero(is_chosen[points])
        listed = listed[np.argsort(points.ravel()[listed], kind="stable")]
        faces, places = np.divmod(listed, 3)
        is_first = np.diff(points.ravel()[listed], prepend=-1) > 0
        wedges = self.triangles[faces[:, None], (places[:, None] + np.arange(3)) % 3]
        return _Fans(faces, places, wedges, is_first.cumsum() - 1, np.flatnonzero(is_first))

    def _choose_targets(
        self, fans: _Fans, points: Ints, left: Floats, right: Floats
    ) -> tuple[Ints, Floats]:
        """Return the neighbour for each fan's point, and the step to it.

        It is the one nearest to the fan's planes, with some chance so that a failure is not final.
        """
        normals = _unit(np.cross(left, right))
        planes = fans.sums(normals[:, :, None] * normals[:, None])[fans.owners]
        steps = np.stack([left, right])
        costs = np.einsum("sni,nij,snj->sn", steps, planes, steps, optimize=True)
        costs = (costs + 1e-4 * _length(steps) ** 2) * self._random.uniform(1, 3, costs.shape)
        sides = (costs[1] < costs[0]).astype(np.intp)
        rows = _first_least(np.minimum(*costs), fans.owners, fans.starts)
        sides = sides[rows]
        return points[rows, sides + 1], steps[sides, rows]

    def _errors_of(
        self,
        fans: _Fans,
        left: Floats,
        right: Floats,
        steps: Floats,
        survives: Mask,
        successors: Ints,
    ) -> Floats:
        """Return how much each collapse changes the surface at its point. It is inf if it folds."""
        step = steps[fans.owners]
        old, new = np.cross(left, right), np.cross(left - step, right - step)
        widths = np.sqrt(fans.sums(_length(old)) / 2)
        turns = _dot(_unit(old), _unit(new))
        folds = survives & (turns < _SHARPEST_TURN) & old.any(axis=1)
        # A wedge that is carried along keeps its normal, though its triangle has turned.
        is_carried = survives & (successors[fans.wedges[:, 0]] == fans.wedges[:, 0])
        stale = _FLAT_SHADING_WEIGHT * np.sqrt(np.maximum(1 - turns, 0) * _length(new)) * is_carried

        weights = _nearest_weights(step, left, right, new)
        nearest = weights[:, :1] * step + weights[:, 1:2] * left + weights[:, 2:] * right
        distances = np.where(survives, _length(nearest), np.inf)
        # Each side of a seam must still hold the point.
        sides = fans.owners * (self._attributes.charts.max() + 1)
        sides += self._attributes.charts[fans.wedges[:, 0]]
        order = np.argsort(sides, kind="stable")
        is_first = np.diff(sides[order], prepend=-1) > 0
        rows = order[
            _first_least(distances[order], is_first.cumsum() - 1, np.flatnonzero(is_first))
        ]

        wedge, others = fans.wedges[rows, 0], fans.wedges[rows, 1:]
        corners = np.column_stack([successors[wedge], others])
        length_errors, shade_errors = (
            np.linalg.norm(np.einsum("nc,nck->nk", weights[rows], it[corners]) - it[wedge], axis=1)
            for it in self._attributes[:2]
        )
        errors = np.where(folds, np.inf, stale)
        measured = distances[rows], length_errors, shade_errors * widths[fans.owners[rows]]
        errors[rows] = np.maximum.reduce([errors[rows], *measured])
        return fans.maxima(errors)


def _on_borders(triangles: Ints, point_count: int) -> Mask:
    """Return which points are on an edge that has just one triangle."""
    starts, ends = triangles.ravel(), triangles[:, (1, 2, 0)].ravel()
    edges = np.minimum(starts, ends) * point_count + np.maximum(starts, ends)
    edges, uses = np.unique(edges, return_counts=True)
    is_on = np.zeros(point_count, bool)
    is_on[np.concatenate(np.divmod(edges[uses == 1], point_count))] = True
    return is_on


def _nearest_weights(a: Floats, b: Floats, c: Floats, normals: Floats) -> Floats:
    """Return barycentric coordinates of a point in each triangle that is near to the origin."""
    areas = [_dot(np.cross(*edge), normals) for edge in ((b, c), (c, a), (a, b))]
    weights = np.maximum(np.column_stack(areas), _TINY)
    return np.asarray(weights / (weights @ _ONES)[:, None])


def _first_least(values: Floats, groups: Ints, starts: Ints) -> Ints:
    """Return the index of the least value in each run of one group."""
    is_least = values <= np.minimum.reduceat(values, starts)[groups]
    return np.minimum.reduceat(np.where(is_least, np.arange(len(values)), len(values)), starts)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray((a * b) @ _ONES)


def _length(vectors: Floats) -> Floats:
    return np.sqrt(_dot(vectors, vectors))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(_length(vectors), _TINY)[..., None])
