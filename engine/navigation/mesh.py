"""Keeps the tiles of one walker's navigation mesh. It builds them when they are asked for."""

import itertools
import math

import numpy as np

from engine.navigation import CELLS, Job, Walker
from engine.navigation.borders import border_between
from engine.navigation.heightfield import EAST, OFFSETS, SOUTH, margin_of
from engine.navigation.island import Exit, Island, reverse
from engine.navigation.obstacles import Box, Obstacles
from engine.navigation.tile import Key, Place, Point, Polygon, Portal, Tile

MOST_TILES = 1024  # kept between searches
_BESIDE = 0.05  # metres
_HIGHEST_POINT = 2  # heights of the walker, above the floor that the point stands for


class NavMesh:
    """The ground that one walker can be on. `version` goes up whenever a part of it is redone."""

    def __init__(self, walker: Walker, obstacles: Obstacles) -> None:
        self.walker, self._obstacles, self.version = walker, obstacles, 0
        self.tiles: dict[Key, Tile] = {}  # the most recently used last
        self._size = CELLS * walker.cell_size
        self._margin = margin_of(walker) * walker.cell_size + walker.clearance
        self._building: set[Key] = set()
        self._outdated: set[Key] = set()

    def note_change(self, box: Box) -> None:
        """Mark the tiles that a change of the colliders in this box may alter."""
        (x0, z0), (x1, z1) = (
            self.key_at(box[0], box[1], -self._margin),
            self.key_at(box[2], box[3], self._margin),
        )
        keys = (
            itertools.product(range(x0, x1 + 1), range(z0, z1 + 1))
            if (x1 - x0 + 1) * (z1 - z0 + 1) < len(self.tiles)
            else (
                it
                for it in (*self.tiles, *self._building)
                if x0 <= it[0] <= x1 and z0 <= it[1] <= z1
            )
        )
        self._outdated.update(key for key in keys if key in self.tiles or key in self._building)

    def refresh(self) -> bool:
        """Drop the tiles that are out of date, and return whether any were. Drop the oldest too."""
        has_changed = bool(self._outdated)
        self.version += has_changed or len(self.tiles) > MOST_TILES
        for key in self._outdated:
            self._drop(key)
        self._outdated &= self._building
        for key in list(itertools.islice(self.tiles, max(len(self.tiles) - MOST_TILES, 0))):
            self._drop(key)
        return has_changed

    def tile(self, key: Key) -> Job[Tile]:
        """Return a tile, which is built if it has to be."""
        if (tile := self.tiles.pop(key, None)) is None:
            tile, margin = Tile(key, self.walker), self._margin
            box = (
                tile.x - margin,
                tile.z - margin,
                tile.x + tile.size + margin,
                tile.z + tile.size + margin,
            )
            self._building.add(key)
            try:
                yield from tile.build(*self._obstacles.triangles_in(box, self.walker.layers))
            finally:
                self._building.discard(key)
            tile = self.tiles.pop(key, tile)  # another search may have overtaken this one
        self.tiles[key] = tile
        return tile

    def connect(self, tile: Tile) -> Job[None]:
        """Give a tile its portals and exits to the four round it, which are built for that."""
        if tile.is_connected:
            return
        around, portals, exits = [], list[Portal](), list[Exit]()
        for side, (x, z) in enumerate(OFFSETS):
            around.append(other := (yield from self.tile((tile.key[0] + x, tile.key[1] + z))))
            is_ours = side in (EAST, SOUTH)
            found, gates = border_between(*((tile, other) if is_ours else (other, tile)), side % 2)
            portals += found if is_ours else reverse(found)
            for near, portal in gates:
                far = near._replace(polygon=portal.target)
                exits.append(
                    Exit(near, far, portal) if is_ours else Exit(far, near, portal.reversed())
                )
            yield 0.1 + len(found) / 30
        drops = yield from self._drops_of(tile, around)
        if tile.is_connected:  # `find_path` has overtaken an agent's search
            return
        for portal in portals:
            portal.source.outward.append(portal)
            portal.source.sources.append(portal.target)
        for way in exits + [it for it in drops if it.start.polygon.tile is tile]:
            way.start.polygon.exits.append(way)
        for way in [it for it in drops if it.end.polygon.tile is tile]:
            way.end.polygon.sources.append(way.start.polygon)
        tile.is_connected = True
        if any(self.tiles.get(it.key) is not it for it in around):
            self._outdated.add(tile.key)

    def island(self, polygon: Polygon) -> Job[Island]:
        """Return a polygon's island, which is measured if it has to be."""
        if not polygon.island:
            yield from self.connect(polygon.tile)
        if not polygon.island:
            count = len(Island(polygon).nodes)
            yield 0.1 + count / 30 + count**3 / 1e6
        return polygon.island or (yield from self.island(polygon))

    def _drops_of(self, tile: Tile, around: list[Tile]) -> Job[list[Exit]]:
        """Return the drops that begin or end in a tile."""
        tiles, drops = {it.key: it for it in (tile, *around)}, []
        for source in tiles.values():
            for takeoff, landing in source.drops:
                target = tiles.get(self.key_at(landing[0], landing[2]))
                if target and tile in (source, target):
                    start = self._exactly_at(source, takeoff)
                    if start and (end := self._exactly_at(target, landing)):
                        drops.append(Exit(start, end, None))
                    yield 0.08
        return drops

    def locate(
        self, point: Point, extra_reach: float, *, is_in_a_solid: bool = False
    ) -> Job[tuple[Place, float] | None]:
        """Return the place on the mesh that a point stands for, and the height of its own floor.

        The point may be above the floor, or as near to a wall as it likes.
        """
        (x, y, z), walker = point, self.walker
        tile = yield from self.tile(self.key_at(x, z))
        floors = tile.floors_at(x, z)
        below = [it for it in floors if -walker.step <= y - it <= _HIGHEST_POINT * walker.height]
        above = [it for it in floors if 0 < it - y <= walker.height]
        ground = max(below) if below else min(above, default=y)
        is_raised = abs(y - ground) > walker.step
        if not is_raised and (place := self._exactly_at(tile, (x, ground, z))):
            return place, ground

        reach, places = walker.clearance * math.sqrt(2) + 0.1 + extra_reach, []
        (x0, z0), (x1, z1) = self.key_at(x, z, -reach), self.key_at(x, z, reach)
        for key in itertools.product(range(x0, x1 + 1), range(z0, z1 + 1)):
            for polygon in (yield from self.tile(key)).polygons_near(x, z, reach):
                place = polygon.nearest(x, z)
                if (distance := math.hypot(place.x - x, place.z - z)) <= reach:
                    places.append((distance, place))
        # A Character can stand with its middle past a ledge, over a lower floor.
        for floor, tolerance in [(y, 0.05)] * is_raised + [(ground, walker.step + 0.1)]:
            ranked = [(distance + abs(it.y - floor), distance, it) for distance, it in places]
            for _, distance, place in sorted(ranked, key=lambda it: it[0]):
                if abs(place.y - floor) > tolerance + distance * (floor == ground):
                    continue
                hip = max(floor, place.y) + walker.step
                one, other = np.array([(x, hip, z), (place.x, hip, place.z)])
                may_be_walled = distance > walker.radius and not is_in_a_solid
                if not (may_be_walled and self._obstacles.is_between(one, other, walker.layers)):
                    return place, floor
        return None

    def place_under(self, feet: Point) -> Place | None:
        """Return the place that a Character stands on or just beside, if its tile is built."""
        (x, y, z), walker = feet, self.walker
        if not (tile := self.tiles.get(self.key_at(x, z))):
            return None
        near = [it.nearest(x, z) for it in tile.polygons_near(x, z, walker.radius + _BESIDE)]
        found = [
            (math.hypot(it.x - x, it.z - z), it) for it in near if abs(it.y - y) < walker.step + 0.2
        ]
        distance, place = min(
            found, key=lambda it: it[0] + abs(it[1].y - y), default=(math.inf, None)
        )
        return place if distance < walker.radius + _BESIDE else None

    def _exactly_at(self, tile: Tile, point: Point) -> Place | None:
        x, y, z = point
        for polygon in tile.polygons_near(x, z, 0):
            if (
                polygon.contains(x, z)
                and abs(polygon.height_at(x, z) - y) <= self.walker.step + 0.1
            ):
                return polygon.nearest(x, z)
        return None

    def key_at(self, x: float, z: float, shift: float = 0) -> Key:
        """Return the tile that a point is in, after moving it by `shift` along both axes."""
        return math.floor((x + shift) / self._size), math.floor((z + shift) / self._size)

    def _drop(self, key: Key) -> None:
        self.tiles.pop(key, None)
        for x, z in OFFSETS:
            if other := self.tiles.get((key[0] + x, key[1] + z)):
                other.disconnect()
