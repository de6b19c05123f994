"""Builds small levels, and judges paths in them with no use of the navigation mesh."""

import heapq
import itertools
import math

import numpy as np

from engine import Character, Collider, NavAgent, Transform, turned


def box(game, position, size, degrees=0, *parts, **collider):
    """Spawn a solid box that stands on the height of `position`."""
    x, y, z = position
    place = Transform((x, y + size[1] / 2, z), turned(degrees), size)
    return game.spawn("cube", Collider(**collider), place, *parts)


def placing(degrees=0, shift=(0, 0, 0)):
    """Return a function that turns a point about Y and then shifts it, in 64 bits."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return lambda x, y, z: np.add((x * cos + z * sin, y, z * cos - x * sin), shift)


def two_rooms(game, gap, degrees=0, shift=(0, 0, 0), thickness=0.2, half=6):
    """Build a walled yard, with a wall across it along x that has a doorway in its middle."""
    at, side = placing(degrees, shift), half - gap / 2
    box(game, at(0, -1, 0), (2 * half + 2, 1, 2 * half + 2), degrees)
    for sign in (-1, 1):
        box(game, at(sign * (gap + side) / 2, 0, 0), (side, 3, thickness), degrees)
        box(game, at(sign * half, 0, 0), (0.2, 3, 2 * half), degrees)
        box(game, at(0, 0, sign * half), (2 * half, 3, 0.2), degrees)
    return at


def agent(game, position, goal, character=None, **fields):
    """Spawn an agent, and return its entity and its NavAgent."""
    settings = NavAgent(goal, **fields)
    return game.spawn(character or Character(), settings, position=position), settings


def run_until(game, condition, seconds, dt=1 / 15):
    """Play until a condition holds, and return the seconds that took, or None."""
    for frame in range(1, round(seconds / dt) + 1):
        game.step(dt)
        if condition():
            return frame * dt
    return None


def where(game, entity):
    return np.array(game.get(entity, Transform).world_position, float)


def length_of(path):
    return sum(math.dist(a, b) for a, b in itertools.pairwise(path))


def along(path, spacing=0.05):
    """Return points all along a path."""
    legs = itertools.pairwise(np.array([tuple(it) for it in path]))
    return np.vstack([np.linspace(a, b, int(math.dist(a, b) / spacing) + 2) for a, b in legs])


def distances_to(rectangles, points):
    """Return how far each x + zi is from the nearest (centre, half-size, turn), all complex."""
    centres, halves, turns = np.array(rectangles).T
    local = (np.asarray(points)[..., None] - centres) / turns
    x, z = np.abs(local.real) - halves.real, np.abs(local.imag) - halves.imag
    return np.hypot(np.maximum(x, 0), np.maximum(z, 0)).min(axis=-1)


class ExactWays:
    """The visibility graph round rectangles whose corners are rounded by a radius."""

    def __init__(self, rectangles, radius):
        self._rectangles, self._radius = rectangles, radius
        arc = np.exp(1j * np.radians([15, 45, 75])) * radius / math.cos(math.radians(15))
        nodes = [
            centre + turn * complex(x * point.real, z * point.imag)
            for centre, half, turn in rectangles
            for x, z in itertools.product((-1, 1), repeat=2)
            for point in half + arc
        ]
        self._nodes = np.array(nodes)[distances_to(rectangles, nodes) > radius - 1e-9]
        self._edges = [self._lengths(node, self._nodes) for node in self._nodes]

    def shortest(self, start, goal):
        to_goal, best = self._lengths(goal, self._nodes), self._lengths(start, np.array([goal]))[0]
        costs = self._lengths(start, self._nodes)
        heapq.heapify(queue := [(cost, node) for node, cost in enumerate(costs)])
        while queue and queue[0][0] < best:
            cost, node = heapq.heappop(queue)
            best = min(best, cost + to_goal[node])
            for other in np.flatnonzero(cost + self._edges[node] < costs - 1e-9):
                costs[other] = cost + self._edges[node][other]
                heapq.heappush(queue, (costs[other], other))
        return best

    def _lengths(self, start, ends):
        """Return the distance to each end, or infinity if the line is too near a rectangle."""
        centres, halves, turns = np.array(self._rectangles).T
        corners = np.stack([halves, -halves.conj(), -halves, halves.conj()]) * turns + centres
        way = (ends - start)[:, None, None] + 1e-12
        local = (corners - start) / way
        is_near = np.abs(local - local.real.clip(0, 1)) * np.abs(way) < self._radius - 1e-6
        following = np.roll(local, 1, axis=1)
        share = local.imag / (local.imag - following.imag + 1e-30)
        x = local.real + (following.real - local.real) * share.clip(0, 1)
        crosses = (share > 0) & (share < 1) & (x > 0) & (x < 1)
        return np.where((is_near | crosses).any(axis=(1, 2)), np.inf, np.abs(ends - start))
