"""Adds continuous collision detection for the pairs that Rapier's own leaves out.

Rapier sweeps a fast convex dynamic body against fixed colliders and, if it is flagged as a bullet,
against every body that is not one. So only fast bodies are flagged. After each step this module
sweeps the rest: two fast bodies, a fast kinematic body or triangle mesh, and a body that became
fast during the step. A pair that passed through each other is put back in contact, and the next
step resolves the impact.

Two links of chains are never swept against each other: putting one back would tear its joints.
"""

import math
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.maths.arrays import Floats, Ints, Mask
from engine.physics.solver.conversions import from_rotation, from_vector, to_isometry
from engine.physics.solver.handles import EntityPair, Handle, Key, Part
from engine.physics.solver.motions import Motions, Sample, lengths
from engine.physics.solver.queries import Queries
from engine.physics.solver.seams import Seams

_FAST = 0.5  # a body is fast if a step takes it this share of its thickness, as in Rapier
_HARD_IMPACT = 20  # an impact is hard if it cuts a body's travel a step by this many thicknesses
_CLEARANCE = 0.01  # metres that a sweep keeps from the tiles that the body slides on
_FIXED_SOLIDS = rapier.QueryFilter.only_fixed().exclude_sensors()


class _Impact(NamedTuple):
    time: float  # as a fraction of the step
    one: Part
    other: Part
    overshoot: glm.dvec3  # how far `one` went on after it, as seen from `other`


class ContinuousCollisions:
    """Chooses the bodies that Rapier sweeps, and sweeps the other fast ones after each step."""

    def __init__(
        self, step: float, parts: dict[Key, Part], motions: Motions, queries: Queries, seams: Seams
    ) -> None:
        self._step, self._parts, self._motions = step, parts, motions
        self._queries, self._seams = queries, seams
        self._moved: dict[Handle, glm.dvec3] = {}  # in this step, by the bodies that are swept
        self._struck: set[Handle] = set()  # by a hard impact

    def flag_bullets(self, sample: Sample, gravity: float) -> None:
        """Flag the dynamic bodies that will be fast in the next step, and no others."""
        travel = (sample.speed + gravity * self._step) * self._step
        is_fast = travel + sample.swing > _FAST * sample.thickness
        is_fast &= sample.is_dynamic > sample.is_link
        for body in sample.chosen(is_fast != sample.is_bullet):
            is_bullet = self._motions.is_bullet[body.row] = not self._motions.is_bullet[body.row]
            body.native.ccd_enabled = is_bullet

    def resolve(self, sample: Sample) -> list[EntityPair]:
        """Undo the step's tunnelling. Return the pairs in which one crossed a trigger."""
        bodies, slack = sample.bodies, _FAST * sample.thickness - sample.swing
        is_fast = ((sample.travel > slack) | sample.is_bullet) & (sample.radius > 0)
        if not len(fast := is_fast.nonzero()[0]):
            return []
        # A soft contact gives way by a few percent of a step's travel, which may be right through.
        is_struck = sample.braking > _HARD_IMPACT / self._step * sample.thickness
        is_unswept = is_fast & (~sample.is_bullet | sample.is_mesh | is_struck)
        if self._seams.has_contacts:
            is_steady = is_fast & sample.is_free & (sample.braking < 0.25 * sample.speed)
            is_unswept[self._resume_at_seams(sample, is_steady)] = True

        moved = sample.moved.take(fast, axis=1)
        close = self._close_pairs(sample.rows[fast], moved, slack[fast])
        pairs = [(bodies[one], bodies[other]) for one, other in fast[close].tolist()]
        unswept = sample.chosen(is_unswept)
        if not (pairs or unswept):
            return []
        self._struck = set(sample.chosen(is_struck & is_fast & sample.is_bullet))
        self._moved = dict(
            zip(sample.chosen(is_fast), map(glm.dvec3, *moved.tolist()), strict=True)
        )
        for body in unswept:
            if body.kind != "character":  # a Character does its own sweeps
                pairs += [(body, it) for it in self._bodies_near(body) if it not in self._moved]
        return self._separate(pairs)

    def _separate(self, pairs: list[tuple[Handle, Handle]]) -> list[EntityPair]:
        """Sweep these pairs, and then whatever was pushing a body that had to be put back."""
        crossed: list[EntityPair] = []
        stopped: set[Handle] = set()
        while pairs:
            impacts = [it for pair in pairs if self._can_meet(*pair) for it in self._impacts(*pair)]
            shifts = self._shifts(sorted(impacts, key=lambda it: it.time), stopped, crossed)
            stopped |= shifts.keys()
            pairs = [
                (body, other)
                for body in shifts
                for other in self._bodies_near(body)
                if other.kind == "dynamic" and other in self._moved and other not in stopped
            ]
            for body, shift in shifts.items():
                self._motions.nudge(body, shift)
                self._moved[body] = self._moved.get(body, glm.dvec3()) + shift
                self._struck.add(body)
                self._queries.note_move(body)
        return crossed

    def _can_meet(self, one: Handle, other: Handle) -> bool:
        is_link = self._motions.is_link
        is_solid = "dynamic" in (one.kind, other.kind) and not (
            is_link[one.row] & is_link[other.row]
        )
        return (is_solid or one.has_trigger or other.has_trigger) and not one.passes(other)

    def _resume_at_seams(self, sample: Sample, is_steady: Mask) -> list[int]:
        """Finish the step of sliding bodies that Rapier's sweep stopped, as a seam would.

        Returns their indices. They must be swept again, clear of the surface.
        """
        motions, moved, resumed = self._motions, sample.moved, []
        whole = (sample.velocity + sample.velocity_before) / 2 * self._step
        is_short = sample.travel < 0.97 * lengths(whole)
        for index in np.flatnonzero(is_steady & is_short).tolist():
            if any(self._lift(body := sample.bodies[index])):
                rest = glm.dvec3(*(whole[:, index] - moved[:, index]).tolist())
                seconds = glm.length(rest) / float(sample.speed[index])
                motions.nudge(body, rest)
                motions.turn(body, _row(motions.spin, body) * seconds)
                moved[:, index] = whole[:, index]
                self._queries.note_move(body)
                resumed.append(index)
        return resumed

    def _lift(self, body: Handle) -> glm.dvec3:
        """Return the offset that takes a body clear of the tiles that it touches."""
        lift = glm.dvec3()
        for collider in body.colliders:
            for normal in self._seams.normals_under(collider):
                lift += normal * max(_CLEARANCE - glm.dot(lift, normal), 0)
        return lift

    def _close_pairs(self, rows: Ints, moved: Floats, slack: Floats) -> Ints:
        """Find the fast bodies whose bounding spheres met at speed, by sweep and prune."""
        if math.dist(moved.min(axis=1).tolist(), moved.max(axis=1).tolist()) <= 2 * slack.min():
            return np.zeros((0, 2), np.intp)
        center, radius = self._motions.center[rows].T.copy(), self._motions.radius[rows]
        axis = np.ptp(center, axis=1).argmax()
        end, travel = center[axis], moved[axis] - moved[axis].mean()
        low, high = np.minimum(end, end - travel) - radius, np.maximum(end, end - travel) + radius
        order, ranks = low.argsort(), np.arange(len(rows))
        counts = np.searchsorted(low[order], high[order], "right") - ranks - 1
        first = ranks.repeat(counts)
        second = first + 1 + np.arange(len(first)) - (counts.cumsum() - counts).repeat(counts)
        one, other = order[first], order[second]

        apart, closing = (it.take(one, axis=1) - it.take(other, axis=1) for it in (center, moved))
        speed = lengths(closing)
        back = np.clip((apart * closing).sum(axis=0) / np.maximum(speed**2, 1e-30), 0, 1)
        is_close = lengths(apart - closing * back) < radius[one] + radius[other]
        is_close &= speed > slack[one] + slack[other]
        return np.column_stack([one[is_close], other[is_close]])

    def _bodies_near(self, body: Handle) -> Collection[Handle]:
        """Return the bodies that lie near a body's path in this step."""
        end, radius = _row(self._motions.center, body), float(self._motions.radius[body.row])
        start, near = end - self._moved.get(body, glm.dvec3()), list[Key]()
        box = rapier.Aabb(list(glm.min(start, end) - radius), list(glm.max(start, end) + radius))
        self._queries.pipeline().intersect_aabb_conservative(box, near.append)
        return {other: None for it in near if (other := self._parts[it].body) is not body}

    def _impacts(self, body: Handle, other: Handle) -> Iterator[_Impact]:
        """Sweep the smaller body's colliders along its path as the larger one saw it."""
        motions, still = self._motions, glm.dvec3()
        if motions.radius[body.row] > motions.radius[other.row]:
            body, other = other, body
        path = self._moved.get(body, still) - self._moved.get(other, still)
        if motions.lever[other.row]:
            arm = _row(motions.center, body) - _row(motions.center, other)
            turn = _row(motions.spin, other) * self._step
            if 0 < (angle := glm.length(turn)) < 1:  # a wider arc is too unlike its chord
                path = arm - glm.dvec3(glm.angleAxis(angle, turn / angle) * (arm - path))
        depth = _FAST * float(motions.thickness[body.row] + motions.thickness[other.row])
        if glm.length(path) <= depth:
            return
        rotation = from_rotation(body.native.rotation)
        end = from_vector(body.native.translation) + self._lift(body)
        for key in body.colliders:
            part = self._parts[key]
            place = end + glm.dvec3(rotation * part.pose.position)
            for met, hit in self._cast(part, place, rotation * part.pose.rotation, path, other):
                overshoot = path * (1 - float(hit.time_of_impact))
                is_deep = -glm.dot(overshoot, from_vector(hit.normal1)) > depth
                if is_deep or part.trigger or met.trigger:
                    yield _Impact(hit.time_of_impact, part, met, overshoot)

    def _cast(
        self, part: Part, end: glm.dvec3, rotation: glm.dquat, path: glm.dvec3, other: Handle
    ) -> Iterator[tuple[Part, Any]]:
        """Yield the colliders of `other` that a part ran into, and the triggers that it crossed."""
        pipeline, seen = self._queries.pipeline(), set[Key]()
        options = rapier.ShapeCastOptions(1, 0, False, True)
        start = to_isometry(end - path, rotation)
        only = self._queries.met_by(part.layers).predicate(
            lambda it, _: self._parts[it].body is other and it not in seen
        )
        while found := pipeline.cast_shape(start, list(path), part.shape, options, only):
            key, hit = found
            met, inside = self._parts[key], list[Key]()
            if part.trigger or met.trigger:  # an overlap at the end is Rapier's to report
                pipeline.intersect_shape(
                    to_isometry(end, rotation), part.shape, inside.append, only
                )
            seen.add(key)
            was_struck = not (
                part.trigger or met.trigger or self._struck.isdisjoint((part.body, other))
            )
            if (hit.time_of_impact > 0 or was_struck) and key not in inside:
                yield met, hit

    def _shifts(
        self, impacts: list[_Impact], stopped: set[Handle], crossed: list[EntityPair]
    ) -> dict[Handle, glm.dvec3]:
        """Return what puts each pair back in contact, and add the triggers' pairs to `crossed`.

        The lighter body of two is shifted further. One that is `stopped` is shifted no more.
        """
        shifts, still = dict[Handle, glm.dvec3](), glm.dvec3()
        for _, part, met, overshoot in impacts:
            one, other = part.body, met.body
            if part.trigger or met.trigger:
                if not (one in shifts or other in shifts):
                    crossed.append((part.entity, met.entity))
                continue
            loose = [it for it in (one, other) if it.kind == "dynamic" and it not in stopped]
            weights = {it: 1 / it.mass for it in loose}
            # A slow body stays where it is if a fast one can go back along its own path.
            weights = {it: weight for it, weight in weights.items() if it in self._moved} or weights
            lightest = [it for it in weights if weights[it] == max(weights.values())]
            if all(it in shifts for it in lightest):
                continue  # neither can move, or the lighter one was stopped before it got here
            needed = shifts.get(other, still) - shifts.get(one, still) - overshoot
            free = {it: weight for it, weight in weights.items() if it not in shifts}
            for body, weight in free.items():
                shift = needed * (weight / sum(free.values())) * (1 if body is one else -1)
                shifts[body] = self._short_of_walls(body, shift)
        return shifts

    def _short_of_walls(self, body: Handle, shift: glm.dvec3) -> glm.dvec3:
        """Limit a shift, so that it does not take the body's centre through a fixed solid."""
        moved = self._moved.get(body, glm.dvec3())
        path, start = moved + shift, _row(self._motions.center, body) - moved
        if not (length := glm.length(path)):
            return shift
        ray = rapier.Ray(list(start), list(path / length))
        own = [self._parts[it].layers for it in body.colliders]
        walls = _FIXED_SOLIDS.predicate(lambda it, _: any(map(self._parts[it].layers.meets, own)))
        found = self._queries.pipeline().cast_ray(ray, length, True, walls)
        if not found:
            return shift
        room = max(float(found[1] - self._motions.thickness[body.row]), 0)
        return path * (room / length) - moved


def _row(vectors: Floats, body: Handle) -> glm.dvec3:
    return glm.dvec3(*vectors[body.row].tolist())
