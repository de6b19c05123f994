"""Turns a corridor of polygons into the points of the shortest way through it."""

import itertools
import math
from collections.abc import Sequence

from engine.navigation.tile import Place, Point, Polygon, Portal

Leg = tuple[Place, list[Portal]]  # where a straight line ends, and the portals that it crosses

_TINY = 1e-9
_SAMPLE_SPACING = 0.5  # metres between the heights that are looked up along a slope
_MOST_HOVER = 0.25  # metres between a path and the ground under it


def raycast(polygon: Polygon, start: Sequence[float], end: Sequence[float]) -> list[Portal]:
    """Return the portals that a straight walk crosses from a polygon, until it ends or is stopped.

    It is also stopped at the far side of a tile that is not connected.
    """
    x, z, end_x, end_z = start[0], start[2], end[0], end[2]
    dx, dz, portals = end_x - x, end_z - z, []
    while not polygon.contains(end_x, end_z):
        for portal in (*(polygon.forward if dz > 0 else polygon.back), *polygon.outward):
            one = dx * (portal.az - z) - dz * (portal.ax - x)
            other = dx * (portal.bz - z) - dz * (portal.bx - x)
            if one > other and one >= -_TINY and other <= _TINY:
                portals.append(portal)
                polygon = portal.target
                break
        else:
            break
    return portals


def last_polygon(start: Place, end: Point) -> Polygon:
    """Return the polygon in which a straight walk ends or is stopped."""
    portals = raycast(start.polygon, start[:3], end)
    return portals[-1].target if portals else start.polygon


def straight_to(start: Place, end: Place) -> list[Portal] | None:
    """Return the portals on the straight line between two places, or None if it is not open."""
    portals = raycast(start.polygon, start[:3], end[:3])
    last = portals[-1].target if portals else start.polygon
    is_there = last.contains(end.x, end.z) and abs(last.height_at(end.x, end.z) - end.y) < 0.5
    return portals if is_there else None


def pull_straight(start: Place, portals: list[Portal], end: Place) -> list[Leg]:
    """Return the legs of the shortest way through the portals."""
    corridor: list[Portal] = []
    for portal in portals:
        last = corridor[-1] if corridor else None
        if last and last.source is portal.target and last[:2] == portal[2:4]:
            corridor.pop()  # there and back
        else:
            corridor.append(portal)
    legs = _funnel(start, corridor, end)
    # The corridor may pass a tile's corner on the wrong side, where there is nothing to go round.
    index, size = 0, start.polygon.tile.size
    while index < len(legs) - 1:
        corner, before = legs[index][0], legs[index - 1][0] if index else start
        is_on_grid = corner.x % size == 0 and corner.z % size == 0
        if is_on_grid and (direct := straight_to(before, legs[index + 1][0])) is not None:
            legs[index : index + 2] = [(legs[index + 1][0], direct)]
            index = max(index - 1, 0)
        else:
            index += 1
    return legs


def points_on_the_ground(start: Place, legs: list[Leg]) -> list[Point]:
    """Return the ends of the legs, and more points where the ground rises or falls between."""
    places = [start]
    for end, portals in legs:
        begin = places[-1]
        level = begin.polygon.level
        is_level = level is not None and all(it.target.level == level for it in portals)
        places += [end] if is_level else _simplified(_profile(begin, portals, end))
    return [(it.x, _exact_height(it), it.z) for it in places]


def _funnel(start: Place, portals: list[Portal], end: Place) -> list[Leg]:
    edges = [*portals, Portal(end.x, end.z, end.x, end.z, end.polygon, end.polygon)]
    legs, x, z, first = list[Leg](), start.x, start.z, 0
    while True:
        ax = az = bx = bz = 0.0  # the funnel's sides, from its apex
        a_index = b_index = first
        for index in range(first, len(edges)):
            edge = edges[index]
            px, pz, qx, qz = edge[0] - x, edge[1] - z, edge[2] - x, edge[3] - z
            if ax * pz - az * px <= 0:
                if bx * pz - bz * px < 0:
                    corner, (x, z) = b_index, edges[b_index][2:4]
                    break
                ax, az, a_index = px, pz, index
            if bx * qz - bz * qx >= 0:
                if ax * qz - az * qx > 0:
                    corner, (x, z) = a_index, edges[a_index][:2]
                    break
                bx, bz, b_index = qx, qz, index
        else:
            corner = len(portals)
        if corner == len(portals):
            return [*legs, (end, portals[first:])]
        polygon = edges[corner].target
        legs.append((Place(x, polygon.height_at(x, z), z, polygon), portals[first : corner + 1]))
        first = corner + 1


def _profile(start: Place, portals: list[Portal], end: Place) -> list[Place]:
    """Return places along a straight line, close enough together to follow the ground."""
    dx, dz = end.x - start.x, end.z - start.z
    length, shares = math.hypot(dx, dz), [0.0]
    for ax, az, bx, bz, _, _ in portals:
        across = dx * (bz - az) - dz * (bx - ax)
        share = ((ax - start.x) * (bz - az) - (az - start.z) * (bx - ax)) / across if across else 0
        shares.append(min(max(share, shares[-1]), 1))
    places, last = [start], 0.0
    polygons = [start.polygon, *(it.target for it in portals)]
    spacing = _SAMPLE_SPACING / max(length, _TINY)
    for polygon, (_, leaves) in zip(polygons, itertools.pairwise([*shares, 1]), strict=True):
        while last + spacing < leaves:
            last += spacing
            x, z = start.x + dx * last, start.z + dz * last
            places.append(Place(x, polygon.height_at(x, z), z, polygon))
    return [*places, end]


def _simplified(places: list[Place]) -> list[Place]:
    """Return the places after the first that keep a line near the heights of all the others."""
    first, last = places[0], places[-1]
    slope = (last.y - first.y) / max(math.hypot(last.x - first.x, last.z - first.z), _TINY)
    rise = slope * _SAMPLE_SPACING
    errors = [abs(it.y - first.y - rise * index) for index, it in enumerate(places[:-1])]
    if (worst := max(errors)) <= _MOST_HOVER:
        return [last]
    split = errors.index(worst)
    return _simplified(places[: split + 1]) + _simplified(places[split:])


def _exact_height(place: Place) -> float:
    if place.polygon.level is not None:
        return place.y
    floors = place.polygon.tile.floors_at(place.x, place.z)
    height = min(floors, key=lambda it: abs(it - place.y), default=place.y)
    return height if abs(height - place.y) < 0.5 else place.y
