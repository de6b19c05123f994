"""Builds one square of the navigation mesh: convex polygons, joined by portals."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Mask
from engine.navigation import CELLS, ROWS, Job, Walker
from engine.navigation.drops import find_drops
from engine.navigation.erosion import Strips, erode
from engine.navigation.heightfield import Heightfield
from engine.navigation.trapezoids import Trapezoids, merge
from engine.navigation.triangles import Triangles
from engine.navigation.walls import Walls, bounding_walls, walls_near

if TYPE_CHECKING:
    from engine.navigation.island import Exit, Island

Key = tuple[int, int]  # a tile's place, in tiles along x and z
Point = tuple[float, float, float]

_TINY = 1e-9
_INSET = 1e-4  # metres: a place is kept this far inside its polygon, so that it is on no portal


class Portal(NamedTuple):
    """An edge that leads from one polygon into another. Going along +z, `a` has the lesser x."""

    ax: float
    az: float
    bx: float
    bz: float
    source: "Polygon"
    target: "Polygon"

    def reversed(self) -> "Portal":
        """Return the same edge, crossed the other way."""
        return Portal(self.bx, self.bz, self.ax, self.az, self.target, self.source)


class Place(NamedTuple):
    """A point on the mesh."""

    x: float
    y: float
    z: float
    polygon: "Polygon"


class Polygon:
    """A trapezoid from `z0` to `z1`. It runs from `left0` to `right0` at the first."""

    __slots__ = (
        *("tile", "first_run", "level", "z0", "z1", "left0", "right0", "left1", "right1"),
        *("forward", "back", "outward", "exits", "sources", "island", "nodes"),
    )

    def __init__(self, tile: "Tile", first_run: int, level: float, sides: list[float]) -> None:
        self.tile, self.first_run = tile, first_run
        self.level = (
            None if math.isnan(level) else level
        )  # its height, if that is the same all over
        self.z0, self.z1, self.left0, self.right0, self.left1, self.right1 = sides
        self.forward: list[Portal] = []  # along +z, in the tile
        self.back: list[Portal] = []
        self.outward: list[Portal] = []  # into other tiles. This and the rest are set by `mesh.py`
        self.exits: list[Exit] = []
        self.sources: list[Polygon] = []  # from which an exit leads to it
        self.island: Island | None = None
        self.nodes: list[tuple[float, float, int]] = []  # x, z and the number in its island

    def height_at(self, x: float, z: float) -> float:
        """Return the height of the sample of its floor that is nearest to a point."""
        return self.tile.heights.item(self.span_at(x, z)) if self.level is None else self.level

    def span_at(self, x: float, z: float) -> int:
        """Return the index in `Tile.heights` of its cell at a point."""
        tile = self.tile
        row = int((min(max(z, self.z0), self.z1 - 1e-6) - self.z0) * ROWS / tile.cell_size)
        first, last, west = tile.strips[tile.run_strips.item(self.first_run + row)]
        return min(max(first + int((x - west) / tile.cell_size), first), last)

    def contains(self, x: float, z: float) -> bool:
        """Return whether a point is over it."""
        along = (z - self.z0) / (self.z1 - self.z0)
        return (
            -_TINY <= along <= 1 + _TINY
            and x + _TINY >= self.left0 + (self.left1 - self.left0) * along
            and x - _TINY <= self.right0 + (self.right1 - self.right0) * along
        )

    def outline(self) -> list[tuple[float, float]]:
        """Return its four corners in order, as x and z."""
        z0, z1 = self.z0, self.z1
        return [(self.left0, z0), (self.right0, z0), (self.right1, z1), (self.left1, z1)]

    def nearest(self, x: float, z: float) -> Place:
        """Return its nearest point, just inside its edges."""
        if not self.contains(x, z):
            corners, found = self.outline(), []
            for (ax, az), (bx, bz) in zip(corners, corners[1:] + corners[:1], strict=True):
                dx, dz = bx - ax, bz - az
                along = ((x - ax) * dx + (z - az) * dz) / (dx * dx + dz * dz + 1e-20)
                along = min(max(along, 0), 1)
                px, pz = ax + along * dx, az + along * dz
                found.append((math.hypot(px - x, pz - z), px, pz))
            _, x, z = min(found)
        z = min(max(z, self.z0 + _INSET), self.z1 - _INSET)
        along = (z - self.z0) / (self.z1 - self.z0)
        x = max(x, self.left0 + (self.left1 - self.left0) * along + _INSET)
        x = min(x, self.right0 + (self.right1 - self.right0) * along - _INSET)
        return Place(x, self.height_at(x, z), z, self)


class Tile:
    """The polygons in one square, on every floor. `build` fills it."""

    def __init__(self, key: Key, walker: Walker) -> None:
        self.key, self._walker, self.cell_size = key, walker, walker.cell_size
        self.size = CELLS * walker.cell_size
        self.x, self.z = key[0] * self.size, key[1] * self.size
        self.polygons: list[Polygon] = []
        self.drops: list[tuple[Point, Point]] = []  # from a takeoff here to a landing anywhere
        self.heights: Floats = np.zeros(0)  # of the spans, strip by strip
        self.beyond: Floats = np.zeros((4, 0))  # by side and span: the height of its link, or NaN
        self.strips: list[tuple[int, int, float]] = []  # the first span, the last, and the least x
        self.run_strips = np.zeros(0, np.int16)
        self.is_connected = False  # to the four tiles round it
        self._boxes: Floats = np.zeros((4, 0))  # of the polygons
        self._floors: Floats = np.zeros((3, 0))  # `Triangles.planes`, for exact heights

    def build(self, corners: Floats, is_solid: Mask) -> Job[None]:
        """Make the polygons from triangles in the world."""
        if not len(corners):
            return
        walker, half = self._walker, self.cell_size / 2
        triangles = Triangles(corners - (self.x, 0, self.z), is_solid, walker.slope)
        self._floors = triangles.planes[:, :, triangles.is_floor].reshape(3, -1)
        yield 0.2 + len(triangles) / 3000
        if is_solid.all() and self._fill_if_plain(triangles):
            yield 0.2
            return
        field = Heightfield(triangles, walker)
        yield 0.5 + len(field.y) / 1000 + len(triangles) / 2000
        inside = (
            (field.column >= 0) & (field.column < CELLS) & (field.row >= 0) & (field.row < CELLS)
        )
        spans, knees = np.flatnonzero(inside), field.knees()
        heads = np.maximum(field.y + walker.height - 1e-3, knees + 0.01)
        x, z = field.centres(field.cells[spans])
        reach = half * math.sqrt(2)
        walls = yield from walls_near(
            triangles, x, z, knees[spans], heads[spans], walker.clearance + reach
        )
        distances = np.zeros(len(field.y))
        distances[spans] = walls.distances
        has_room = inside & (distances > walker.clearance - reach)
        if not has_room.any():
            return
        columns = spans[walls.columns]
        kept = has_room[columns]
        walls = bounding_walls(Walls(distances, columns[kept], walls.segments[:, kept]), half)
        yield 0.2 + len(columns) / 20_000

        # With no wall near enough to be between it and the next cell, a span is at a ledge.
        ledges = (field.links < 0) & has_room & (distances >= self.cell_size)
        strips = Strips(field, np.flatnonzero(has_room))
        runs = erode(field, strips, walls, ledges, walker)
        yield 0.4 + len(walls.columns) / 2000
        if not len(runs.row):
            return
        self._keep(field, strips, merge(runs, self.cell_size))
        yield 0.5 + len(self.polygons) / 80
        sides, brinks = np.nonzero(ledges & (distances >= walker.clearance))
        if len(brinks):
            drops = yield from find_drops(field, triangles, walker, brinks, sides, knees)
            self.drops = [
                (tuple(a), tuple(b)) for a, b in (np.add(drops, (self.x, 0, self.z))).tolist()
            ]

    def disconnect(self) -> None:
        """Forget all that depends on the tiles round it."""
        self.is_connected = False
        for polygon in self.polygons:
            polygon.outward, polygon.exits, polygon.sources, polygon.island = [], [], [], None

    def polygons_near(self, x: float, z: float, reach: float) -> list[Polygon]:
        """Return the polygons whose boxes come within `reach` of a point."""
        is_near = (self._boxes <= np.array([[x], [z], [-x], [-z]]) + reach).all(axis=0)
        return [self.polygons[index] for index in is_near.nonzero()[0].tolist()]

    def floors_at(self, x: float, z: float) -> list[float]:
        """Return the exact heights of all the surfaces at a point that are level enough to walk."""
        u, v, y = ((x - self.x, z - self.z, 1) @ self._floors).reshape(3, -1)
        heights: list[float] = y[(np.minimum(u, v) >= -1e-9) & (u + v <= 1 + 1e-9)].tolist()
        return heights

    def _fill_if_plain(self, triangles: Triangles) -> bool:
        """Make one square if the top of one convex shape is all that is here. Return whether."""
        low, high = triangles.low[1], triangles.high[1]
        tops = high[triangles.is_top]
        if (
            (high - low).max() > 1e-9
            or not len(tops)
            or np.ptp(tops) > 1e-9
            or high.max() > tops.max()
        ):
            return False
        # None of the shape's sides is near, so it lies under the whole tile or under none of it.
        if self.floors_at(self.x, self.z):
            self.heights, self.beyond = tops[:1], np.tile(tops[:1], (4, 1))
            self.strips, self.run_strips = [(0, 0, self.x)], np.zeros(CELLS * ROWS, np.int16)
            east, south = self.x + self.size, self.z + self.size
            self._boxes = np.array([[self.x], [self.z], [-east], [-south]])
            self.polygons = [Polygon(self, 0, tops.item(0), [self.z, south, *(self.x, east) * 2])]
        return True

    def _keep(self, field: Heightfield, strips: Strips, shapes: Trapezoids) -> None:
        spans, self.run_strips = strips.spans, shapes.strips.astype(np.int16)
        self.heights, links = field.y[spans], field.links[:, spans]
        self.beyond = np.where(links < 0, np.nan, field.y[links]).astype(np.float32)
        west = self.x + field.column[spans[strips.firsts]] * self.cell_size
        self.strips = list(
            zip(*(it.tolist() for it in (strips.firsts, strips.lasts, west)), strict=True)
        )
        # A polygon is level if its strips are, and the samples round them.
        around = np.vstack([self.heights, field.y[np.where(links < 0, spans, links)]])
        low, high = (
            extreme.reduceat(
                extreme.reduceat(extreme.reduce(around), strips.firsts)[shapes.strips],
                shapes.firsts,
            )
            for extreme in (np.minimum, np.maximum)
        )
        levels = np.where(high - low < 1e-5, high, np.nan)
        sides = shapes.sides + np.array([[self.z]] * 2 + [[self.x]] * 4)
        z0, z1, left0, right0, left1, right1 = sides
        self._boxes = np.stack([np.minimum(left0, left1), z0, -np.maximum(right0, right1), -z1])
        described = zip(shapes.firsts.tolist(), levels.tolist(), sides.T.tolist(), strict=True)
        self.polygons = polygons = [Polygon(self, *it) for it in described]
        portals = (
            shapes.lower,
            shapes.upper,
            shapes.portal_left + self.x,
            shapes.portal_right + self.x,
        )
        for lower, upper, left, right in zip(*(it.tolist() for it in portals), strict=True):
            one, other = polygons[lower], polygons[upper]
            one.forward.append(Portal(left, one.z1, right, one.z1, one, other))
            other.back.append(Portal(right, one.z1, left, one.z1, other, one))
