"""Chooses velocities that keep agents apart, by trying several as Detour's crowd does.

Agents choose in turn, and each keeps clear of those that chose before it. Whoever is in the way of
one chooses next, so a crowd backs out of a doorway for the agent that has the right of way. That is
priority inheritance. Velocities and positions are seen from above, as complex numbers x + zi.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from engine.physics.solver import Layers

_HORIZON = 0.7  # seconds for which collisions are foreseen
_SOONEST = 0.1
_ROOM = 0.06  # metres that it likes to have from another
_NUDGE = 0.25  # metres within which it asks another to make way
_FIRM, _SOFT = 3.0, 0.12  # the cost of running into one that has chosen, and one that has not
_TURNS = np.exp(1j * np.radians([0, 12, 25, 45, 67, 90, 112, 135, 157]))
_DIRECTIONS = np.concatenate([_TURNS, [-1], _TURNS[1:].conj()])
_SAMPLES = np.concatenate([_DIRECTIONS, _DIRECTIONS * 0.6, _DIRECTIONS * 0.25, [0]])
_KEEP_RIGHT = 0.02 * (_SAMPLES.imag < 0)  # so that two who meet head on do not mirror each other


@dataclass(eq=False, slots=True)
class Mover:
    """A Character, as avoidance sees it. One with no `speed` does not make way."""

    slot: int
    position: complex
    radius: float
    heights: tuple[float, float]  # of its feet and its head
    layers: Layers
    velocity: complex  # as it is, and then as chosen
    speed: float = 0
    wanted: complex = 0
    rank: float = np.inf  # the least goes first
    has_chosen: bool = False
    made_way: bool = False
    neighbours: list["Mover"] = field(default_factory=list)

    def can_meet(self, other: "Mover") -> bool:
        """Return whether the two are at the same height, and on layers that collide."""
        (low, high), (other_low, other_high) = self.heights, other.heights
        return low < other_high and other_low < high and self.layers.meets(other.layers)


def choose_velocities(movers: list[Mover], is_open: Callable[[Mover, complex], bool]) -> None:
    """Give a velocity to each mover, and to any at rest that is in the way of one.

    `is_open` says whether the ground lets a mover go in a direction.
    """
    waiting = sorted(movers, key=lambda it: it.rank)[::-1]
    while waiting:
        if (mover := waiting.pop()).has_chosen:
            continue
        mover.velocity = _best_velocity(mover, is_open) if mover.neighbours else mover.wanted
        mover.has_chosen = True
        for other in reversed(mover.neighbours):
            apart = other.position - mover.position
            is_ahead = (mover.velocity * apart.conjugate()).real > 0.1 * mover.speed * abs(apart)
            if is_ahead and other.speed and abs(apart) < mover.radius + other.radius + _NUDGE:
                waiting.append(other)


def _best_velocity(mover: Mover, is_open: Callable[[Mover, complex], bool]) -> complex:
    others, wanted, speed = mover.neighbours, mover.wanted, mover.speed
    samples = _SAMPLES * (wanted / abs(wanted) if wanted else 1) * speed
    samples[0] = wanted
    apart = np.array([[it.position - mover.position] for it in others])
    closing = samples - np.array([[it.velocity] for it in others])
    room = np.array([[it.radius + mover.radius + _ROOM] for it in others])
    weights = np.array([_FIRM if it.has_chosen or not it.speed else _SOFT for it in others])
    when = ((apart * closing.conj()).real / (np.abs(closing) ** 2 + 1e-9)).clip(_SOONEST, _HORIZON)
    depths = np.maximum(1 - np.abs(apart - closing * when) / room, 0) / (when + _SOONEST)
    if not depths[:, 0].any():
        return wanted
    costs = np.abs(samples - wanted) + 0.2 * np.abs(samples - mover.velocity)
    costs = costs / speed + weights @ depths + _KEEP_RIGHT
    closed = set()
    for index in np.argsort(costs, kind="stable").tolist():
        velocity, direction = complex(samples[index]), index % len(_DIRECTIONS)
        is_on_course = bool(wanted) and not direction
        if not velocity or is_on_course or (direction not in closed and is_open(mover, velocity)):
            gave_to = zip(others, depths[:, 0].tolist(), strict=True)
            mover.made_way = bool(index) and any(it.has_chosen and depth for it, depth in gave_to)
            return velocity
        closed.add(direction)
    return 0
