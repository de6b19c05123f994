"""Finds a path: A* from exit to exit of the islands, and then string pulling."""

import heapq
import itertools
import math
from collections import deque
from typing import NamedTuple

from engine.navigation import CELLS, Job
from engine.navigation.corridor import points_on_the_ground, pull_straight, raycast, straight_to
from engine.navigation.island import Exit, Fan, Island, reverse
from engine.navigation.mesh import NavMesh
from engine.navigation.tile import Place, Point, Portal

MOST_ISLANDS = 2000  # that one search crosses before it gives up
_GREED = 1.03  # on the estimate of what is left. It spares trying all the ways that nearly tie
_STEPS_AT_ONCE = 64

_Step = tuple[Fan, Exit | None]  # a way across an island, to an exit or else to the goal


class Slack(NamedTuple):
    """How many metres further from the mesh than usual the ends of an agent's path may be."""

    start: float
    goal: float  # the radius of the solid that the goal is in, if it is in one


def find_path(
    mesh: NavMesh, start: Point, goal: Point, slack: Slack | None = None
) -> Job[list[Point] | None]:
    """Return the points of a path, or None. With `slack`, it ends on the mesh, beside the goal."""
    start_reach, goal_reach = slack or (0, 0)
    if math.dist(start, goal) > MOST_ISLANDS * CELLS * mesh.walker.cell_size:
        return None
    if not (one := (yield from mesh.locate(start, start_reach))):
        return None
    if not (other := (yield from mesh.locate(goal, goal_reach, is_in_a_solid=bool(goal_reach)))):
        return None
    (first, start_height), (last, goal_height) = one, other
    if (portals := (yield from _straight(mesh, first, last))) is not None:
        points = points_on_the_ground(first, [(last, portals)])
    elif steps := (yield from _search(mesh, first, last)):
        points = _points_of(*steps)
    else:
        return None
    begin = start[0], start_height, start[2]
    end = points[-1] if slack else (goal[0], goal_height, goal[2])
    kept = [begin]
    for point in points:
        if all(
            math.dist(point[::2], it[::2]) + abs(point[1] - it[1]) / 100 > 5e-3
            for it in (kept[-1], end)
        ):
            kept.append(point)
    yield 0.3 + len(kept) / 50
    return [*kept, end]


def _straight(mesh: NavMesh, start: Place, goal: Place) -> Job[list[Portal] | None]:
    polygon = start.polygon
    while not polygon.contains(goal.x, goal.z):
        yield from mesh.connect(polygon.tile)
        if not (portals := raycast(polygon, start[:3], goal[:3])):
            return None
        polygon = portals[-1].target
    return straight_to(start, goal)


def _search(mesh: NavMesh, start: Place, goal: Place) -> Job[tuple[list[_Step], Fan] | None]:
    """Return the steps of the shortest way, and the goal's fan."""
    last = Fan((yield from mesh.island(goal.polygon)), goal)
    fan = Fan((yield from mesh.island(start.polygon)), start)
    target, dist, push = goal[:3], math.dist, heapq.heappush
    costs: dict[Exit | None, float] = {}  # to the end of each exit, and under None to the goal
    came_from: dict[Exit | None, tuple[Fan, Exit | None]] = {}
    queue: list[tuple[float, int, Exit | None]] = []
    order, done = itertools.count(), set[Exit | None]()
    crossed, flood = {fan.island}, _Flood(last.island)
    way, cost, expected = None, 0.0, 1.2 * dist(start[:3], target)
    while True:
        if fan.island is last.island:
            total = cost + _across(fan, last)[0]
            if total < costs.get(None, math.inf):
                costs[None], came_from[None] = total, (fan, way)
                push(queue, (total, next(order), None))
        for length, way_out in fan.exits:
            if (total := cost + length) < costs.get(way_out, math.inf) and way_out not in done:
                costs[way_out], came_from[way_out] = total, (fan, way)
                push(queue, (total + _GREED * dist(way_out.end[:3], target), next(order), way_out))
        while queue and queue[0][2] in done:
            heapq.heappop(queue)
        if not queue or len(crossed) > MOST_ISLANDS:
            return None
        estimate, _, way = heapq.heappop(queue)
        if way is None:
            break
        done.add(way)
        if not (way.onward and way.onward.island is way.end.polygon.island):
            way.onward = Fan((yield from mesh.island(way.end.polygon)), way.end)
        fan, cost = way.onward, costs[way]
        if way.portal and (back := fan.island.exit_at.get(way.end)):  # never turn back at a gate
            done.add(back)
        if fan.island not in crossed:
            crossed.add(fan.island)
            # If the goal is shut in, going back from it ends long before this search would.
            if estimate > expected and not (yield from flood.may_meet(mesh, crossed)):
                return None
        if not len(done) % _STEPS_AT_ONCE:
            yield 0.3
    steps: list[_Step] = []
    while not steps or way:
        fan, before = came_from[way]
        steps.append((fan, way))
        way = before
    return steps[::-1], last


class _Flood:
    """Spreads backwards from the goal, over the islands that lead to it."""

    def __init__(self, goal: Island) -> None:
        self._front, self._found, self._has_met = deque([goal]), {goal}, False

    def may_meet(self, mesh: NavMesh, crossed: set[Island]) -> Job[bool]:
        """Spread from one more island. Return False once none of `crossed` can lead to the goal."""
        if self._has_met:
            return True
        if not self._front:
            return False
        island = self._front.popleft()
        self._has_met = island in crossed
        for source in [source for polygon in island.polygons for source in polygon.sources]:
            if (other := source.island or (yield from mesh.island(source))) not in self._found:
                self._found.add(other)
                self._front.append(other)
        return True


def _across(fan: Fan, last: Fan) -> tuple[float, int | None]:
    """Return the distance to the goal in its own island, and a node on the way if it needs one."""
    if (node := fan.island.node_at.get((fan.place.x, fan.place.z, fan.place.polygon))) is not None:
        return last.distances.item(node), node
    if straight_to(fan.place, last.place) is not None:
        return math.dist(fan.place[:3], last.place[:3]), None
    if not len(totals := fan.distances + last.distances):
        return math.inf, None
    return totals.min().item(), int(totals.argmin())


def _points_of(steps: list[_Step], last: Fan) -> list[Point]:
    points: list[Point] = []
    start, portals = steps[0][0].place, list[Portal]()
    for fan, way in steps:
        if way:
            portals += fan.portals_to(way.node)
        elif (node := _across(fan, last)[1]) is None:
            portals += straight_to(fan.place, last.place) or []
        else:
            portals += fan.portals_to(node) + reverse(last.portals_to(node))
        if way and way.portal:
            portals.append(way.portal)
            continue
        end = way.start if way else last.place
        points += points_on_the_ground(start, pull_straight(start, portals, end))
        start, portals = way.end if way else end, []
    return points
