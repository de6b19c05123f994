"""Builds the harbour's electric lamps, which stay off until the player throws the switch."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from engine import LightComponent, Material, Transform, turned
from harbour.builder import Builder, Point
from harbour.palette import glowing
from harbour.solids import cables
from harbour.warehouse import POSTS, TRUSSES

_COLORS = ("#ffc078", "#ffdba0", "#ff9d66", "#ffe9c4")
_SPREAD = 11  # metres a second, from the switch outwards


class Lamps:
    """The strings of bulbs and the pendant lamps."""

    def __init__(self, level: Builder) -> None:
        self._level = level
        self._lamps: list[int] = []
        self._wires: list[ArrayLike] = []
        for x, (near, far) in itertools.product(POSTS, itertools.pairwise(TRUSSES)):
            self._festoon((x, 4.5, near), (x, 4.5, far), bulbs=5)
        for z in TRUSSES:
            self._festoon((-4.5, 5, z + 0.2), (4.5, 5, z + 0.2), bulbs=11)
            self._festoon((4.5, 4.4, z), (8.7, 3.2, z), bulbs=4)
            self._pendant(z - 2)
        for north in (-8, -12, -16):
            self._festoon((-8.55, 5.4, north), (-8.55, 5.4, north - 4), bulbs=4)
        for west in (-8.7, -2.9, 2.9):
            self._festoon((west, 6, 0.45), (west + 5.8, 6, 0.45), bulbs=7)
        for z in np.linspace(-0.2, 19, 5)[:-1].tolist():
            self._festoon((11.9, 3, z), (11.9, 3, z + 4.8), bulbs=6)
        self._festoon((-6.3, 5.5, 0.3), (11.9, 3, 14.2), bulbs=23)
        # The wires are unlit: lighting something so thin by every bulb is slow, and shows nothing.
        rubber = Material("unlit", color="#0b0c10")
        level.app.spawn(cables(self._wires, 0.012), rubber, name="wires", shadow=False)

    def __len__(self) -> int:
        return len(self._lamps)

    async def light_from(self, source: Point) -> None:
        """Switch the lamps on in a wave that spreads from `source`."""
        app, start = self._level.app, self._level.app.time
        delays = {
            lamp: math.dist(app.get(lamp, Transform).position, source) / _SPREAD
            for lamp in self._lamps
        }
        for lamp in sorted(delays, key=lambda lamp: delays[lamp]):
            while app.time < start + delays[lamp]:
                await app.wait()
            self._light(lamp)

    def light_all(self) -> None:
        for lamp in self._lamps:
            self._light(lamp)

    def _light(self, lamp: int) -> None:
        self._level.app.get(lamp, LightComponent).enabled = True
        self._level.app.get(lamp, Material).emissive_strength = 6

    def _festoon(self, start: Point, end: Point, bulbs: int) -> None:
        along, sag = np.linspace(0, 1, bulbs + 2)[:, None], 0.4 * math.dist(start, end) ** 0.8
        points = start + along * np.subtract(end, start) - along * (1 - along) * (0, sag, 0)
        self._wires.append(points)
        for x, y, z in points[1:-1].tolist():
            color = _COLORS[len(self._lamps) % len(_COLORS)]
            light = LightComponent(color=color, intensity=1.3, attenuation=(1, 0, 1.6), range=2)
            self._bulb(light, Transform((x, y - 0.06, z), scale=0.085))

    def _pendant(self, z: float) -> None:
        self._level.bar((0, 9.5, z), (0, 5.7, z), 0.015)
        self._level.shape(self._level.lampshade, (0, 5.62, z), (0.8, 0.26, 0.8), self._level.iron)
        light = LightComponent("spot", color="#ffd9a6", intensity=3, attenuation=(1, 0, 0.08))
        light.inner_angle, light.outer_angle, light.range = 20, 50, 8.5
        self._bulb(light, Transform((0, 5.45, z), turned(-90, (1, 0, 0)), 0.2))

    def _bulb(self, light: LightComponent, place: Transform) -> None:
        """Spawn a bulb that is off. It has no shadow, so its range keeps its light within walls."""
        light.enabled, glass = False, glowing(light.color, 0.01)
        self._lamps.append(
            self._level.app.spawn(self._level.bead, light, glass, place, shadow=False)
        )
