"""Holds the shortest ways within an island: a tile's polygons that are joined inside that tile.

Such a way bends only at corners. So the corners and the exits are the nodes of a visibility graph,
and the distances between all of them are worked out once.
"""

import math

import numpy as np

from engine.maths.arrays import Floats
from engine.navigation.tile import Place, Polygon, Portal

Trail = tuple[Portal, "Trail"] | None  # the portals that a line of sight crosses, the last first

_TINY = 1e-7
_HOP = 1e-5  # metres added to each edge, so that no way can go round nodes that coincide


class Exit:
    """A way out of an island, through a `portal` or else by a drop."""

    __slots__ = ("end", "length", "node", "onward", "portal", "start")

    def __init__(self, start: Place, end: Place, portal: Portal | None) -> None:
        self.start, self.end, self.portal = start, end, portal
        self.length = math.dist(start[:3], end[:3])
        self.node = -1  # in the island that it leaves
        self.onward: Fan | None = None  # from its end, once a search has gone this way


class Fan:
    """The distances from one place to all the nodes and exits of its island."""

    __slots__ = ("direct", "distances", "exits", "island", "place", "trails")

    def __init__(self, island: "Island", place: Place) -> None:
        self.island, self.place = island, place
        self.trails: dict[int, Trail]  # to the nodes that are in sight
        if (node := island.node_at.get((place.x, place.z, place.polygon))) is not None:
            self.trails = {node: None}
        else:
            self.trails = _in_sight(place, forward=True) | _in_sight(place, forward=False)
        self.direct = np.array([math.dist(place[:3], island.nodes[it][:3]) for it in self.trails])
        ways = self.direct[:, None] + island.distances[list(self.trails)]
        self.distances: Floats = ways.min(axis=0, initial=np.inf)
        costs = self.distances.tolist()
        self.exits = [(costs[it.node] + it.length, it) for it in island.exits]

    def portals_to(self, node: int) -> list[Portal]:
        """Return the portals on the shortest way to a node."""
        island, seen = self.island, list(self.trails)
        here = seen[(self.direct + island.distances[seen, node]).argmin()]
        portals = _unwound(self.trails[here])
        while here != node:
            following = int((island.edges[here] + island.distances[node]).argmin())
            if (here, following) in island.trails:
                portals += _unwound(island.trails[here, following])
            else:
                portals += reverse(_unwound(island.trails.get((following, here))))
            here = following
        return portals


class Island:
    """The polygons that can be reached from one without leaving its tile, and their graph."""

    def __init__(self, seed: Polygon) -> None:
        self.polygons, found = [seed], {seed}
        for polygon in self.polygons:
            for portal in (*polygon.forward, *polygon.back):
                if portal.target not in found:
                    found.add(portal.target)
                    self.polygons.append(portal.target)
        self.polygons.sort(key=lambda it: it.first_run)  # so that the seed makes no difference
        self.nodes: list[Place] = []
        self.node_at: dict[tuple[float, float, Polygon], int] = {}
        self.trails: dict[tuple[int, int], Trail] = {}  # for edges that cross a portal
        for polygon in self.polygons:
            polygon.island, polygon.nodes = self, []
        for polygon in self.polygons:
            for portal in polygon.forward:
                for x in _corners_of(portal):
                    self._add_node(Place(x, polygon.height_at(x, portal.az), portal.az, polygon))
        corner_count = len(self.nodes)
        self.exits = [way for polygon in self.polygons for way in polygon.exits]
        self.exit_at = {way.start: way for way in self.exits if way.portal}
        for way_out in self.exits:
            way_out.node = self._add_node(way_out.start)

        count = len(self.nodes)
        sees = np.zeros((count, count), bool)
        for node, place in enumerate(self.nodes):
            trails = _in_sight(place, forward=True)
            sees[node, list(trails)] = True
            self.trails |= {(node, other): trail for other, trail in trails.items() if trail}
        points = np.array([it[:3] for it in self.nodes]).reshape(-1, 3)
        lengths = np.linalg.norm(points[:, None] - points, axis=2) + _HOP
        self.edges: Floats = np.where(sees | sees.T, lengths, np.inf)
        np.fill_diagonal(self.edges, np.inf)
        self.distances = distances = self.edges.copy()
        np.fill_diagonal(distances, 0)
        for via in range(corner_count):  # Floyd and Warshall's method
            np.minimum(distances, distances[:, via, None] + distances[via], out=distances)

    def _add_node(self, place: Place) -> int:
        node = self.node_at.setdefault((place.x, place.z, place.polygon), len(self.nodes))
        if node == len(self.nodes):
            self.nodes.append(place)
            place.polygon.nodes.append((place.x, place.z, node))
        return node


def reverse(portals: list[Portal]) -> list[Portal]:
    """Return the portals of the same way, gone backwards."""
    return [portal.reversed() for portal in reversed(portals)]


def _unwound(trail: Trail) -> list[Portal]:
    portals = []
    while trail:
        portal, trail = trail
        portals.append(portal)
    return portals[::-1]


def _corners_of(portal: Portal) -> list[float]:
    """Return the x of those ends of a forward portal that a way may have to bend round."""
    one, other, corners = portal.source, portal.target, []
    depth, next_depth = one.z1 - one.z0, other.z1 - other.z0
    bend = (other.left1 - other.left0) / next_depth - (one.left1 - one.left0) / depth
    if not (one.left1 == portal.ax == other.left0 and bend > -_TINY):
        corners.append(portal.ax)
    bend = (other.right1 - other.right0) / next_depth - (one.right1 - one.right0) / depth
    if not (one.right1 == portal.bx == other.right0 and bend < _TINY):
        corners.append(portal.bx)
    return corners


def _in_sight(place: Place, *, forward: bool) -> dict[int, Trail]:
    """Return the nodes in sight of a place, in its polygon or else towards +z or -z."""
    x, _, z, polygon = place
    seen: dict[int, Trail] = {node: None for _, _, node in polygon.nodes}
    cones: list[tuple[Polygon, float, float, Trail]] = [(polygon, -math.inf, math.inf, None)]
    while cones:  # a cone's sides are given as slopes: x for each metre of z
        polygon, least, most, trail = cones.pop()
        for portal in polygon.forward if forward else polygon.back:
            left, right = (portal.ax, portal.bx) if forward else (portal.bx, portal.ax)
            target, low, high, longer = portal.target, least, most, (portal, trail)
            if (depth := abs(portal.az - z)) > _TINY:
                low, high = (
                    max(low, (left - x) / depth - _TINY),
                    min(high, (right - x) / depth + _TINY),
                )
                if low > high:
                    continue
            elif left - _TINY <= x <= right + _TINY:  # it also sees along the edge that it is on
                for other in target.back if forward else target.forward:
                    for _, node_z, node in other.target.nodes:
                        if abs(node_z - z) <= _TINY:
                            seen.setdefault(node, (other, longer))
            else:
                continue
            for node_x, node_z, node in target.nodes:
                depth = abs(node_z - z)
                if depth <= _TINY or low <= (node_x - x) / depth <= high:
                    seen.setdefault(node, longer)
            cones.append((target, low, high, longer))
    return seen
