"""Moves a Character as a floating capsule: it slides along walls, and rays hold it off the ground.

The rays are called its legs. They are as long as the highest step that it can climb.

Rapier's own controller drags the capsule over the ground. That loses speed on every stair, lets a
jump climb any slope, and is not pushed by a door.
"""

import functools
import itertools
import math
import operator
from typing import NamedTuple

from pyglm import glm

from engine.maths.glm_helpers import UP
from engine.physics.shapes import UPRIGHT, Pose, Shape
from engine.physics.solver import Contact, Handle, Probe
from engine.physics.solver.probe import BodyFilter

GAP = 0.01  # metres that it keeps from walls
LEVEL = glm.dvec3(1, 0, 1)
_LIGHT_BODY = 10  # kilograms: anything lighter is not stepped onto
# A slide goes this much more than parallel, or rounding would stop it at the same wall again.
_SLIDE_BIAS = 2e-3
_JAMMED = 0.25  # metres a step: a fall this fast that gets nowhere has ended, whatever holds it
_SAME_HEIGHT = 1e-4  # metres by which the ground may differ from the feet, and be left so
_SKIN = 1e-3  # metres: it touches what is this far under its feet, and a level floor is this even
_FLAT = 1 - 1e-6  # the y of such a floor's normal
_DOWN = -UP
_LEGS = [(0, 0), *((math.cos(n * math.pi / 4), math.sin(n * math.pi / 4)) for n in range(8))]


def capsule(bottom: float, top: float, radius: float) -> Shape:
    """Return an upright capsule that spans these heights above the feet."""
    half = max(top - bottom, GAP) / 2
    return Shape(
        "capsule", (max(half - radius, 0), min(radius, half)), Pose(UP * (top - half), UPRIGHT)
    )


class Ground(NamedTuple):
    """What a Character stands on. Its weight rests at `point`."""

    entity: int
    body: Handle
    normal: glm.dvec3
    point: glm.dvec3

    def rise(self, motion: glm.dvec3) -> float:
        """Return how far the ground rises along a level motion, or 0 if it falls."""
        return max(-glm.dot(self.normal, motion * LEVEL) / self.normal.y, 0)


class MoveResult(NamedTuple):
    """Where a move ended, and what it met."""

    feet: glm.dvec3
    ground: Ground | None
    is_stopped: bool  # in its rise or its fall
    walls: list[Contact]


class CapsuleMover:
    """Moves one size of Character."""

    def __init__(
        self, probe: Probe, height: float, radius: float, step_height: float, slope: float
    ) -> None:
        self._probe, self._radius, self.height = probe, radius, height
        self.leg = min(max(step_height, 2 * GAP), height * 0.75)
        self._capsule = capsule(self.leg, height, radius)
        self._least_normal = math.cos(math.radians(slope)) - 1e-4
        self._legs = [(x * radius, z * radius) for x, z in _LEGS]
        self._reach = capsule(-_SKIN, height + 3 * GAP, radius + 3 * GAP)  # it touches within this
        self._room = glm.dvec3(radius + 3 * GAP, (height + 3 * GAP + _SKIN) / 2, radius + 3 * GAP)
        # What other bodies hit. Being immovable, it must clear a dynamic ground.
        self.solid, self.raised_solid = capsule(GAP, height, radius), self._capsule

    def fits(self, feet: glm.dvec3, body_filter: BodyFilter | None = None) -> bool:
        """Return whether the capsule overlaps no solid collider with its feet at this point."""
        return not self._probe.overlapping(
            self._capsule, feet, body_filter, solids=True, triggers=False
        )

    def touches(
        self, start: glm.dvec3, feet: glm.dvec3, *, solids: bool
    ) -> tuple[set[int], set[int]]:
        """Return the entities that it touches after a move, and the triggers on the way."""
        touching = self._probe.overlapping(self._reach, feet, solids=solids, triggers=True)
        if glm.distance(feet, start) <= self._radius:
            return touching, set()
        return touching, self._probe.triggers_along(self._reach, start, feet - start)

    def stroll(self, start: glm.dvec3, motion: glm.dvec3) -> Ground | None:
        """Return the ground after a level move, if that is a fixed, level floor with nothing near.

        Most steps are like that, and two or three queries then stand in for twelve.
        """
        probe, half = self._probe, motion / 2
        middle, size = start + half + self._reach.pose.position, self._room + abs(half)
        if len(near := probe.in_box(middle, size)) != 1:
            return None
        if near[0].triangles and probe.in_box(middle + UP * 2 * _SKIN, size):
            return None  # the floor has walls of its own
        hip = start + motion + UP * self.leg
        hit = probe.ray(hip, _DOWN, self.leg + _SAME_HEIGHT)
        if not hit or hit.distance < self.leg - _SAME_HEIGHT:
            return None
        is_floor = hit.body.kind == "fixed" and hit.normal.y > _FLAT
        return Ground(hit.entity, hit.body, hit.normal, start + motion) if is_floor else None

    def carry(
        self, feet: glm.dvec3, motion: glm.dvec3, platform: Handle | None
    ) -> tuple[glm.dvec3, list[Contact]]:
        """Move with the platform that it rides or jumped from. Return the feet and the walls met.

        Only bodies that stand still stop it. Those that move have made this step's move already,
        and `depenetrate` takes it out of them.
        """

        def is_still(body: Handle) -> bool:
            return self._is_immovable(body) and body is not platform and not body.is_moving

        if glm.length(motion) < 1e-4:
            return feet + motion, []
        feet, walls = self.slide(feet, motion * LEVEL, is_still)
        return self.slide(feet, UP * motion.y, is_still)[0], walls

    def move_and_slide(
        self,
        start: glm.dvec3,
        motion: glm.dvec3,
        standing_on: Handle | None,
        *,
        snap_to_ground: bool,
    ) -> MoveResult:
        """Make one step's move. With `snap_to_ground`, follow the ground down stairs and slopes."""
        feet, walls = self.slide(start, motion * LEVEL)
        steepest = glm.length(motion * LEVEL) / max(self._least_normal, 0.1)
        reach = max(self.leg, steepest) if snap_to_ground else -motion.y
        height, ground = self._ground(feet, reach, standing_on)
        if not ground:
            end, stops = self.slide(feet, UP * motion.y)
            is_stopped = bool(stops) and abs(end.y - feet.y) < 0.1 * abs(motion.y)
            if is_stopped and motion.y < 0:
                if motion.y > -_JAMMED and not self._can_rest_on([stop.normal for stop in stops]):
                    return MoveResult(end, None, False, walls)
                ground = Ground(stops[0].entity, stops[0].body, UP, end + UP * self.leg)
            return MoveResult(end, ground, is_stopped, walls)
        if abs(height - feet.y) < _SAME_HEIGHT:
            return MoveResult(feet, ground, False, walls)
        end, stops = self.slide(feet, UP * (height - feet.y))
        has_room = height < feet.y or all(stop.normal.y > -0.1 for stop in stops)
        return MoveResult(end if has_room else start, ground, False, walls)

    def slide(
        self, feet: glm.dvec3, motion: glm.dvec3, body_filter: BodyFilter | None = None
    ) -> tuple[glm.dvec3, list[Contact]]:
        """Move the capsule along whatever it meets. Return where it ends, and what it met."""
        met: list[Contact] = []
        wanted = motion
        while len(met) < 4 and glm.length(motion) > 1e-6 and glm.dot(motion, wanted) > 0:
            contact = self._probe.sweep(self._capsule, feet, motion, GAP, body_filter)
            if not contact:
                return feet + motion, met
            feet, rest = feet + motion * contact.distance, motion * (1 - contact.distance)
            normal = contact.normal
            if not (wanted.y or self._is_ramp(feet, normal)) and any(normal * LEVEL):
                normal = glm.normalize(normal * LEVEL)  # walking does not lift it up a wall
            motion = rest - normal * (
                min(glm.dot(rest, normal), 0) - _SLIDE_BIAS * glm.length(rest)
            )
            for earlier in (it.normal for it in met) if wanted.y < 0 else ():
                is_another_face = glm.dot(normal, earlier) < 0.999
                if is_another_face and glm.dot(motion, earlier) < _SLIDE_BIAS * glm.length(motion):
                    motion = self._down_crease(rest, normal, earlier)
                    break
            met.append(contact._replace(normal=normal))
            if any(_goes_into(motion, it.normal) for it in met):
                break
        return feet, met

    def _down_crease(self, motion: glm.dvec3, one: glm.dvec3, other: glm.dvec3) -> glm.dvec3:
        """Return the part of a fall that runs along the line where two faces meet, if steep."""
        if self._is_trough(one, other):
            return glm.dvec3()
        crease = glm.normalize(glm.cross(one, other))
        return crease * glm.dot(motion, crease) + (one + other) * _SLIDE_BIAS * glm.length(motion)

    def _is_trough(self, one: glm.dvec3, other: glm.dvec3) -> bool:
        """Return whether two faces meet along a line that is level enough to stand on."""
        crease = glm.cross(one, other)
        return glm.length(crease * LEVEL) >= self._least_normal * glm.length(crease)

    def _can_rest_on(self, normals: list[glm.dvec3]) -> bool:
        """Return whether it can stand on and jump from these: a gentle face, a trough or a pit."""
        if any(normal.y >= self._least_normal for normal in normals):
            return True
        for one, other in itertools.combinations(normals, 2):
            if glm.dot(one * LEVEL, other) < 0 and self._is_trough(one, other):
                return True
        headings = sorted(math.atan2(normal.z, normal.x) for normal in normals)
        gaps = itertools.pairwise([*headings, headings[0] + math.tau])
        return all(end - start < math.pi for start, end in gaps)

    def _is_immovable(self, body: Handle) -> bool:
        return body.kind != "dynamic"

    def depenetrate(self, feet: glm.dvec3, crushing: dict[Handle, int]) -> glm.dvec3:
        """Move it out of whatever moved into it, but never into or through anything else.

        What it cannot get away from is put in `crushing`, with its entity, and pushes it no more
        until the two are apart. Otherwise it would come out on the far side of a low ceiling.
        """
        for body in list(crushing):
            if self.fits(feet, functools.partial(operator.is_, body)):
                del crushing[body]
        passed = set(crushing)

        def is_obstacle(body: Handle) -> bool:
            return self._is_immovable(body) and body not in passed

        for _ in range(3):
            if not (inside := self._probe.penetration(self._capsule, feet, is_obstacle)):
                break
            passed.add(inside.body)
            inside = self._from_above(feet, inside)
            start, motion = feet, inside.normal * (inside.distance + GAP)
            if motion.y < 0:  # the legs stop it, long before the capsule would meet the floor
                hip = feet + UP * self.leg
                if floor := self._probe.ray(hip, -UP, self.leg - motion.y, inside.body):
                    motion.y = min(self.leg - floor.distance, 0)
            feet = self.slide(feet, motion * LEVEL, is_obstacle)[0]
            feet = self.slide(feet, UP * motion.y, is_obstacle)[0]
            depth = inside.distance - glm.dot(feet - start, inside.normal)
            if depth <= 0:
                passed.remove(inside.body)  # a mesh may have another face in it
            elif depth > self._radius / 2 and inside.body.kind == "kinematic":
                crushing[inside.body] = inside.entity
        return feet

    def _from_above(self, feet: glm.dvec3, inside: Contact) -> Contact:
        """Push the capsule out downwards if a ceiling has come down on it, however deep."""
        half, radius = self._capsule.sizes
        reach = 2 * half + radius
        roof = self._probe.ray(feet + UP * (self.leg + radius), UP, reach)
        if (
            roof
            and roof.body is inside.body
            and roof.body.kind == "kinematic"
            and roof.normal.y < -0.9
        ):
            return inside._replace(distance=reach - roof.distance, normal=-UP)
        return inside

    def _is_ramp(self, feet: glm.dvec3, normal: glm.dvec3) -> bool:
        """Return whether a contact is a walkable slope, and not a ledge's edge with that normal."""
        if normal.y < self._least_normal:
            return False
        radius = self._capsule.sizes[1]
        face = self._probe.ray(feet + UP * (self.leg + radius), -normal, 2 * radius)
        return face is not None and glm.dot(face.normal, normal) > 0.99

    def _ground(
        self, feet: glm.dvec3, reach: float, standing_on: Handle | None
    ) -> tuple[float, Ground | None]:
        """Find the highest place to stand, from a step above the feet to `reach` below them."""
        highest, best, footprints = -math.inf, None, []
        if self.leg + reach <= 0:
            return highest, None
        hips, level = feet + UP * self.leg, feet.y
        hip = hips.y
        for foothold in self._probe.rays_down(hips, self._legs, self.leg + reach):
            dx, dz, distance, (x, y, z), _, body = foothold
            if y < self._least_normal:
                continue
            height = hip - distance
            is_light = body.kind == "dynamic" and body.mass < _LIGHT_BODY and not body.joints
            if is_light and height > level + GAP and body is not standing_on:
                continue
            footprints.append(foothold)
            if (uphill := x * dx + z * dz) < 0:  # that leg tells of the ground under the middle
                height += uphill / y
            if height > highest + 1e-5 and height >= level - reach:
                highest, best = height, foothold
        if not best:
            return highest, None
        *_, normal, entity, body = best
        xs, zs, drops = zip(*[it[:3] for it in footprints if it[5] is body], strict=True)
        middle = hips + glm.dvec3(sum(xs), -sum(drops), sum(zs)) / len(xs)
        return highest, Ground(entity, body, glm.dvec3(*normal), middle)


def _goes_into(motion: glm.dvec3, normal: glm.dvec3) -> bool:
    return glm.dot(motion, normal) < -0.02 * glm.length(motion)
