"""Joins two neighbouring tiles: the portals between them, and the gates at which searches cross."""

import itertools
import math
from collections.abc import Iterator

from engine.navigation.heightfield import EAST
from engine.navigation.tile import Place, Polygon, Portal, Tile

_GATE_SPACING = 1.4  # metres at most. It bounds how far from the shortest a path can be
_INSET = 1e-3  # metres from an opening's end to its first gate
_TOUCHING = 1e-5  # metres

Gate = tuple[Place, Portal]  # a point on a portal, in the portal's source
_Edge = tuple[float, float, Polygon]  # from where to where a polygon lies along the border


def border_between(one: Tile, other: Tile, side: int) -> tuple[list[Portal], list[Gate]]:
    """Return the portals and gates from a tile to the next on its `EAST` or `SOUTH` side."""
    line = other.x if side == EAST else other.z

    def point(along: float) -> tuple[float, float]:
        return (line, along) if side == EAST else (along, line)

    portals, openings = [], list[list[tuple[float, float, Portal]]]()
    theirs = _edges(other, side, line, is_far=False)
    pieces = [
        (start, end, near[2], far[2])
        for near in _edges(one, side, line, is_far=True)
        for far in theirs
        if min(near[1], far[1]) > max(near[0], far[0]) + _TOUCHING
        for start, end in _linked_parts(near, far, side, line)
    ]
    for start, end, source, target in sorted(pieces, key=lambda it: it[0]):
        a, b = (end, start) if side == EAST else (start, end)
        portals.append(portal := Portal(*point(a), *point(b), source, target))
        for opening in openings:
            _, reached, last = opening[-1]
            neighbours = [last.source, *(it.target for it in last.source.forward)]
            if abs(reached - start) < _TOUCHING and source in neighbours:
                opening.append((start, end, portal))
                break
        else:
            openings.append([(start, end, portal)])

    gates = []
    for opening in openings:
        start, width = opening[0][0] + _INSET, opening[-1][1] - opening[0][0] - 2 * _INSET
        count = math.ceil(width / _GATE_SPACING)
        shares = [it / count for it in range(count + 1)] if width > 0.2 else [0.5]
        for along in (start + share * width for share in shares):
            portal = next(it for _, end, it in opening if end >= along)
            x, z = point(along)
            gates.append((Place(x, portal.source.height_at(x, z), z, portal.source), portal))
    return portals, gates


def _edges(tile: Tile, side: int, line: float, *, is_far: bool) -> list[_Edge]:
    if side == EAST:
        if is_far:
            return [(it.z0, it.z1, it) for it in tile.polygons if it.right0 == line == it.right1]
        return [(it.z0, it.z1, it) for it in tile.polygons if it.left0 == line == it.left1]
    if is_far:
        return [(it.left1, it.right1, it) for it in tile.polygons if it.z1 == line]
    return [(it.left0, it.right0, it) for it in tile.polygons if it.z0 == line]


def _linked_parts(near: _Edge, far: _Edge, side: int, line: float) -> Iterator[tuple[float, float]]:
    """Yield the parts of two edges' overlap in which a step leads from one to the other."""
    start, end, source, target = max(near[0], far[0]), min(near[1], far[1]), near[2], far[2]
    if source.level is not None and target.level is not None:
        if abs(source.level - target.level) < 1e-3:
            yield start, end
        return
    size, beyond = source.tile.cell_size, source.tile.beyond

    def is_linked(cell: int) -> bool:
        along = (cell + 0.5) * size
        x, z = (line, along) if side == EAST else (along, line)
        return abs(beyond.item(side, source.span_at(x, z)) - target.height_at(x, z)) < 0.01

    cells = range(math.floor((start + _TOUCHING) / size), math.ceil((end - _TOUCHING) / size))
    for linked, group in itertools.groupby(cells, is_linked):
        if linked and (some := list(group)):
            yield max(start, some[0] * size), min(end, (some[-1] + 1) * size)
