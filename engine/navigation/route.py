"""Follows one agent's path, and notices when the agent has strayed from it or is stuck."""

import itertools
import math

import msgspec

from engine.core.saved_state import EntityRef
from engine.navigation.corridor import last_polygon
from engine.navigation.tile import Place, Point
from engine.physics.state import Number, Triple

_REACHED = 0.1  # metres from a point of the path
_ON_ITS_LEVEL = 0.9  # metres above or below one
_STRAYED = 0.2  # metres to the side of the path
_PROGRESS = 0.15  # metres: to get no further in `_PATIENCE` is to be stuck
_PATIENCE = 0.8  # seconds


class Route(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """All that an agent remembers between frames. A save holds it as it is."""

    entity: EntityRef
    points: list[Triple] = []  # the last that it passed, and then those ahead
    target: Triple | None = None  # where the goal was when the path was asked for
    wants_path: bool = False
    age: Number = 0  # seconds since then
    rest: tuple[Triple, Triple] | None = None  # where it and its goal were when it stopped
    has_arrived: bool = False
    is_blocked: bool = False
    gives_way: Number = 0  # seconds for which it lets all others go first
    best: Number = 1e18  # the least distance that it has had left
    stalled: Number = 0  # seconds since that
    sidesteps: int = 0  # that it has tried since then
    sidestep: Number = 0  # seconds that are left of one

    def take(self, points: list[Point]) -> None:
        """Begin a new path."""
        before, self.points = self.length_from(points[0]) if points else 0, points
        if points and abs(self.length_from(points[0]) - before) > 2 * _STRAYED:
            self.best, self.stalled, self.sidesteps = 1e18, 0, 0

    def length_from(self, feet: Point) -> float:
        """Return the distance that is left, seen from above."""
        line = [feet[::2], *(it[::2] for it in self.points[1:])]
        return sum(itertools.starmap(math.dist, itertools.pairwise(line)))

    def advance(self, feet: Point) -> bool:
        """Pass the points that it has reached. Return whether it has strayed from the path."""
        points = self.points
        while True:
            (x0, y0, z0), (x1, y1, z1) = points[:2]
            line, rest = complex(x1 - x0, z1 - z0), complex(x1 - feet[0], z1 - feet[2])
            ahead = rest * line.conjugate() / abs(line) if line else rest  # along, and to the side
            is_near = abs(rest) < _REACHED or (ahead.real < 0 and abs(rest) < 3 * _REACHED)
            if len(points) == 2 or not is_near or abs(y1 - feet[1]) > _ON_ITS_LEVEL:
                is_level = min(y0, y1) - _ON_ITS_LEVEL < feet[1] < max(y0, y1) + _ON_ITS_LEVEL
                is_beside = -_STRAYED < ahead.real < abs(line) + _STRAYED
                return not (is_level and is_beside and abs(ahead.imag) < _STRAYED)
            del points[0]

    def rejoin(self, place: Place) -> bool:
        """Head for the furthest point of those in sight. Return whether there is one."""
        while len(self.points) > 2 and _is_in_sight(place, self.points[2]):
            self.points[:2] = [place[:3]]
        return _is_in_sight(place, self.points[1])

    def heading(self, feet: Point) -> complex:
        """Return the way to the next point, as x + zi."""
        (x0, _, z0), (x1, y1, z1) = self.points[:2]
        rest = complex(x1 - feet[0], z1 - feet[2])
        is_at_a_brink = feet[1] - y1 > _ON_ITS_LEVEL and abs(rest) < _REACHED
        return rest + complex(x1 - x0, z1 - z0) / 4 if is_at_a_brink else rest

    def is_stuck(self, length: float, speed: float, dt: float) -> bool:
        """Note the distance that is left, and return True each time that patience runs out."""
        if length < self.best - min(_PROGRESS, speed * _PATIENCE / 4) or not speed:
            self.best, self.stalled, self.sidesteps = length, 0, 0
        self.stalled += dt * (self.sidestep <= 0)
        if self.stalled < _PATIENCE:
            return False
        self.stalled = 0
        return True


class NavigationState(msgspec.Struct, forbid_unknown_fields=True):
    """What a save holds of the agents."""

    routes: list[Route]
    until_update: Number = 0  # seconds before the colliders are looked at again


def _is_in_sight(place: Place, point: Point) -> bool:
    x, y, z, _ = last_polygon(place, point).nearest(point[0], point[2])
    return math.hypot(x - point[0], z - point[2]) < 0.02 and abs(y - point[1]) < 0.5
