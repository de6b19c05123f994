"""How a Character gets about: a capsule that slides along walls, held up on legs that are rays.

Rapier's own controller drags the capsule over the ground. That loses speed on every stair, lets a
jump climb any slope, and is not pushed by a door.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

from pyglm import glm

from engine.physics.shapes import UPRIGHT, Pose, Shape
from engine.physics.solver import Contact, Handle, Solver
from engine.poses import UP

GAP = 0.01  # metres that it keeps from walls
LEVEL = glm.dvec3(1, 0, 1)
_KICKED = 10  # kilograms: anything lighter is not stepped onto
_LEGS = [
    glm.dvec3(),
    *(glm.dvec3(math.cos(n * math.pi / 4), 0, math.sin(n * math.pi / 4)) for n in range(8)),
]


def capsule(bottom: float, top: float, radius: float) -> Shape:
    half = max(top - bottom, GAP) / 2
    return Shape(
        "capsule", (max(half - radius, 0), min(radius, half)), Pose(UP * (top - half), UPRIGHT)
    )


class Stride(NamedTuple):
    feet: glm.dvec3
    ground: Contact | None
    bumped: bool  # its head
    walls: list[Contact]


class Footing:
    """For one size of Character. `own` are the bodies that it passes through."""

    def __init__(
        self,
        solver: Solver,
        own: Collection[Handle],
        height: float,
        radius: float,
        step_height: float,
        slope: float,
    ) -> None:
        self._solver, self._own, self._radius = solver, own, radius
        self._leg = min(max(step_height, 2 * GAP), height * 0.75)
        self._trunk = capsule(self._leg, height, radius)
        self._least_normal = math.cos(math.radians(slope)) - 1e-4

    def fits(self, feet: glm.dvec3) -> bool:
        return not self._solver.overlapping(self._trunk, feet, self._own, triggers=False)

    def stride(self, feet: glm.dvec3, way: glm.dvec3, *, clinging: bool) -> Stride:
        """While `clinging`, it follows the ground down a stair or a slope."""
        start = self._freed(feet)
        feet, walls = self._slide(start, way * LEVEL)
        steepest = glm.length(way * LEVEL) / max(self._least_normal, 0.1)
        reach = max(self._leg, steepest) if clinging else -way.y
        height, ground = self._ground(feet, reach)
        if not ground:
            end, stops = self._slide(feet, UP * way.y)
            is_stopped = bool(stops) and abs(end.y - feet.y) < 0.1 * abs(way.y)
            # Wedged between steep slopes, it stands on them, and so can jump out.
            wedge = stops[0] if is_stopped and way.y < 0 else None
            return Stride(end, wedge, is_stopped and way.y > 0, walls)
        if abs(height - feet.y) < 1e-4:
            return Stride(feet, ground, False, walls)
        end, stops = self._slide(feet, UP * (height - feet.y))
        has_room = height < feet.y or all(stop.normal.y > -0.1 for stop in stops)
        return Stride(end if has_room else start, ground, False, walls)

    def _freed(self, feet: glm.dvec3) -> glm.dvec3:
        """Out of whatever moved into it."""
        for _ in range(3):
            inside = self._solver.penetration(self._trunk, feet, self._own)
            if not inside:
                break
            feet = feet + inside.normal * (inside.distance + GAP)
        return feet

    def _slide(self, feet: glm.dvec3, way: glm.dvec3) -> tuple[glm.dvec3, list[Contact]]:
        met: list[Contact] = []
        wanted = way
        while len(met) < 4 and glm.length(way) > 1e-5 and glm.dot(way, wanted) > 0:
            contact = self._solver.sweep(self._trunk, feet, way, GAP, self._own)
            if not contact:
                return feet + way, met
            feet, way = feet + way * contact.distance, way * (1 - contact.distance)
            normal = contact.normal
            if not (wanted.y or self._is_ramp(feet, normal)) and any(normal * LEVEL):
                normal = glm.normalize(normal * LEVEL)  # walking does not lift it up a wall
            # A little more than parallel, or rounding would stop it at the same wall again.
            way = way - normal * (min(glm.dot(way, normal), 0) - 2e-3 * glm.length(way))
            if any(glm.dot(way, earlier.normal) < -0.02 * glm.length(way) for earlier in met):
                way = glm.dvec3()  # a corner
            met.append(contact._replace(normal=normal))
        return feet, met

    def _is_ramp(self, feet: glm.dvec3, normal: glm.dvec3) -> bool:
        """The edge of a ledge may give the same normal, but has no face that lies so."""
        if normal.y < self._least_normal:
            return False
        radius = self._trunk.sizes[1]
        face = self._solver.ray(
            feet + UP * (self._leg + radius), -normal, 2 * radius, own=self._own
        )
        return face is not None and glm.dot(face.normal, normal) > 0.99

    def _ground(self, feet: glm.dvec3, reach: float) -> tuple[float, Contact | None]:
        """The highest place to stand, from a step above the feet to `reach` below them."""
        best: tuple[float, Contact | None] = -math.inf, None
        for leg in _LEGS if self._leg + reach > 0 else ():
            offset = leg * self._radius
            hip = feet + offset + UP * self._leg
            hit = self._solver.ray(hip, -UP, self._leg + reach, own=self._own)
            if hit and hit.normal.y >= self._least_normal:
                height = hip.y - hit.distance
                if height > feet.y + GAP and 0 < self._solver.mass(hit.body) < _KICKED:
                    continue
                # On a slope, the uphill leg tells of the ground under the middle.
                height += min(glm.dot(hit.normal, offset) / hit.normal.y, 0)
                if height > best[0] + 1e-5 and height >= feet.y - reach:
                    best = height, hit
        return best
