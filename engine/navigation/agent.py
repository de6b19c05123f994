"""Decides, for one agent in one frame, whether it has arrived and which way it wants to walk."""

import math

from engine.components import Character, NavAgent
from engine.navigation.corridor import last_polygon
from engine.navigation.goals import Goal
from engine.navigation.mesh import NavMesh
from engine.navigation.resting import SHIFT
from engine.navigation.route import Route
from engine.navigation.tile import Place, Point
from engine.physics import STEP

_REPLAN_PERIOD = 0.25  # seconds, at least, between the paths of an agent that has one
_OVERSHOOT = 0.1  # metres past a corner, in a long frame
_PROBE = 0.3  # metres ahead at which the ground is tested, for a step to the side
_MEEK = 3  # seconds for which one that others have stopped lets them go first
_SIDESTEPS = (1j, -1j, -0.6 + 0.8j, -0.6 - 0.8j, -1, 1j, -1j)  # turns from the way ahead


class Agent:
    """An agent that has a goal. Its `route` holds all that lasts between frames."""

    def __init__(self, route: Route, slot: int) -> None:
        self.route, self.slot = route, slot
        self.settings: NavAgent
        self.character: Character
        self.mesh: NavMesh
        self.goal: Goal
        self.feet: Point
        self.length = math.inf  # of the way that is left
        self._place: tuple[Point, Place | None] | None = None

    @property
    def place(self) -> Place | None:
        """Where it is on the tiles that have been built."""
        if not self._place or self._place[0] != self.feet:
            self._place = self.feet, self.mesh.place_under(self.feet)
        return self._place[1]

    @property
    def stop_distance(self) -> float:
        """How far from the end of its path it has arrived."""
        touching = self.goal.radius and self.goal.radius + self.character.radius + 0.03
        return max(self.settings.stop_distance, 0.02) + touching

    def steer(self, dt: float) -> complex:
        """Return the velocity that it wants, and set `route.wants_path` if it needs a new path."""
        route, feet, speed = self.route, self.feet, self.settings.speed
        route.age += dt
        route.gives_way, route.sidestep = max(route.gives_way - dt, 0), max(route.sidestep - dt, 0)
        self.length = math.inf
        is_due = route.age >= _REPLAN_PERIOD
        shift = math.dist(route.target, self.goal.point) if route.target else math.inf
        if len(route.points) < 2:
            if math.dist(feet, self.goal.point) <= self.settings.stop_distance:
                self.length = 0
            route.wants_path |= is_due or shift > SHIFT
            return 0
        has_strayed = route.advance(feet) and self.character.grounded
        if has_strayed and not (self.place and route.rejoin(self.place)):
            route.wants_path |= is_due
        length = route.length_from(feet)
        is_close = shift < max(length / 10, 0.05)
        route.wants_path |= not is_close and (is_due or shift > length / 2)
        if is_close or shift < SHIFT / 2:
            drop = abs(route.points[-1][1] - feet[1]) - self.character.step_height - 0.1
            self.length = length + max(drop, 0)
        if not (heading := route.heading(feet)):
            return 0
        slack = _OVERSHOOT if len(route.points) > 2 else 0
        velocity = heading * min(speed / abs(heading), (1 + slack / abs(heading)) / (dt + STEP))
        if route.is_stuck(length, speed, dt):
            # Each try goes further than the last, and to the other side.
            route.sidesteps, route.wants_path = route.sidesteps % len(_SIDESTEPS) + 1, True
            route.sidestep = min(0.45 * route.sidesteps / speed, 2)
            route.gives_way = _MEEK if route.sidesteps > 1 and not route.gives_way else 0
        if not route.sidestep:
            return velocity
        aside = heading / abs(heading) * speed * _SIDESTEPS[(route.sidesteps - 1) % len(_SIDESTEPS)]
        return aside if self.is_open(aside) else velocity

    def is_open(self, direction: complex) -> bool:
        """Return whether the ground lets it take a step in a direction."""
        if not (place := self.place):
            return False
        end = complex(place.x, place.z) + direction / abs(direction) * _PROBE
        nearest = last_polygon(place, (end.real, 0, end.imag)).nearest(end.real, end.imag)
        return abs(complex(nearest.x, nearest.z) - end) < _PROBE / 2

    def walk(self, velocity: complex) -> None:
        """Make its Character walk. A write costs the physics time, so the same value is left."""
        x, _, z = self.character.walk
        if abs(complex(x, z) - velocity) > 1e-3 * abs(velocity):
            self.character.walk = velocity.real, 0, velocity.imag
