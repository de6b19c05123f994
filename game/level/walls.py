"""Keeping the player out of solid things."""

import math

import esper
import numpy as np

from engine import Transform

RADIUS = 0.35  # wider than the flashlight's offset, so that the beam never starts inside a wall


class Walls(esper.Processor):
    """Replays each frame's move in short steps, and pushes the player out of the footprints."""

    def __init__(self, player: Transform, footprints: list[tuple[float, float, float, float]]):
        self._player = player
        self._low, self._high = np.hsplit(np.array(footprints), 2)
        self.teleported()

    def teleported(self) -> None:
        """Take the player's new place as it is, whatever lies between."""
        self._last = np.array(self._player.position)[::2]

    def process(self, dt: float) -> None:
        x, y, z = self._player.position
        move = (x, z) - self._last
        steps = math.ceil(math.hypot(*move) / (RADIUS / 3))
        for _ in range(steps):
            place = self._last + move / steps
            for _ in range(3):  # a corner pushes from two sides
                away = place - place.clip(self._low, self._high)
                distances = np.hypot(*away.T)
                nearest = distances.argmin()
                if not 0 < distances[nearest] < RADIUS - 1e-6:
                    break
                place += away[nearest] * (RADIUS / distances[nearest] - 1)
            if np.hypot(*(place - place.clip(self._low, self._high)).T).min() > 0.95 * RADIUS:
                self._last = place  # otherwise the gap is too narrow
        if steps:
            self._player.position = self._last[0], y, self._last[1]
