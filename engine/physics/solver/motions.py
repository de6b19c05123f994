"""Keeps the bodies' positions and velocities in arrays, and corrects Rapier's integration."""

import math
from collections.abc import Sequence

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats, Ints, Mask, along_last, covering, grown
from engine.physics.solver.conversions import from_rotation, from_vector, to_isometry
from engine.physics.solver.handles import Handle
from engine.physics.solver.reading import WIDTH, read_bodies

SUBSTEPS = 4  # Rapier divides each step into this many
FAR = 32  # metres from the solver's origin, where rounding to 32 bits starts to show in slow motion
_LARGEST_REMAINDER = 1e-3  # metres
_FAST_SPIN = 30  # radians a second
_CENTER, _VELOCITY, _SPIN = slice(0, 3), slice(3, 6), slice(6, 9)
_MOTION, _POSE_AND_REMAINDER = slice(3, 9), slice(9, 19)
_REMAINDER, _BEFORE = slice(16, 19), slice(22, 28)
_RADIUS, _THICKNESS, _LEVER = 19, 20, 21
_W_FIRST = np.array([0, 1, 2, 6, 3, 4, 5])


class Sample:
    """Some bodies as they were just read. The body is the last axis, which is quickest."""

    def __init__(
        self,
        bodies: Sequence[Handle],
        rows: Ints,
        values: Floats,
        flags: Mask,
        moved: Floats,
        step: float,
    ) -> None:
        self.bodies, self.rows = bodies, rows
        self.moved = moved  # each centre, in the last step
        self.velocity, self.velocity_before = values[_VELOCITY], values[_BEFORE][:3]
        vectors = np.concatenate((values[_MOTION], moved, self.velocity - self.velocity_before))
        self.speed, self.spin_speed, self.travel, self.braking = lengths(vectors.reshape(4, 3, -1))
        self.radius, self.thickness = values[_RADIUS], values[_THICKNESS]
        self.swing = self.spin_speed * values[_LEVER] * step  # of its furthest point, in a step
        self.is_dynamic, self.is_bullet, self.is_mesh, is_jointed, self.is_link = flags
        self.is_free = self.is_dynamic > is_jointed  # a correction would strain a joint

    def spinning_fast(self) -> list[Handle]:
        """Return those that are free, and turn too far in a step for Rapier to be accurate."""
        return self.chosen((self.spin_speed > _FAST_SPIN) & self.is_free)

    def chosen(self, mask: Mask) -> list[Handle]:
        return list(map(self.bodies.__getitem__, mask.nonzero()[0].tolist()))


class Motions:
    """Arrays with a row for each body. Positions are measured from the solver's origin."""

    def __init__(self, step: float) -> None:
        self._step = step
        self._free: list[int] = []
        self._used = 0
        self._store(np.zeros((0, 28)), np.zeros((0, 5), bool))

    def _store(self, values: Floats, flags: Mask) -> None:
        """Take a row for each body. In memory the body is the last axis, as in a `Sample`."""
        self._values: Floats = values.T.copy()
        self._flags: Mask = flags.T.copy()
        values = self._values.T
        self.center, self.velocity, self.spin = (
            values[:, it] for it in (_CENTER, _VELOCITY, _SPIN)
        )
        self.position, self.rotation = values[:, 9:12], values[:, 12:16]  # x, y, z, w
        self.remainder = values[:, _REMAINDER]  # the true position minus Rapier's
        self.radius = values[:, _RADIUS]  # of a sphere round the body, about its centre of mass
        self.thickness = values[:, _THICKNESS]  # half of its thinnest collider's least width
        self.lever = values[:, _LEVER]  # the radius, or 0 for a ball, whose spin sweeps no space
        self.before = values[:, _BEFORE]  # the velocity and the spin before the last step
        self.is_dynamic, self.is_bullet, self.is_mesh, self.is_jointed = self._flags[:4]
        self.is_link = self._flags[4]  # a joint ties it to another dynamic body

    def add(self) -> int:
        """Return a row of zeros for a new body."""
        if self._free:
            return self._free.pop()
        if self._used == len(self.center):
            length = 2 * self._used + 16
            self._store(grown(self._values.T, length), grown(self._flags.T, length))
        self._used += 1
        return self._used - 1

    def remove(self, row: int) -> None:
        self._values[:, row], self._flags[:, row] = 0, False
        self._free.append(row)

    def snapshot(self) -> tuple[Floats, Mask, list[int]]:
        return self._values.T[: self._used].copy(), self._flags.T[: self._used].copy(), self._free

    def restore(self, values: Floats, flags: Mask, free: list[int]) -> None:
        self._store(values, flags.astype(bool))
        self._used, self._free = len(values), free

    def read(self, bodies: Sequence[Handle]) -> Sample:
        """Copy the bodies' poses, centres, velocities and spins from Rapier."""
        rows = rows_of(bodies)
        self._values[:WIDTH, rows] = read_bodies([it.native for it in bodies])
        values, flags = self._values.take(rows, axis=1), self._flags.take(rows, axis=1)
        return Sample(bodies, rows, values, flags, np.zeros((3, len(rows))), self._step)

    def read_step(self, bodies: Sequence[Handle], rows: Ints, now: Floats) -> Sample:
        """Take in what `read_bodies` found after a step, and correct it. `rows` must ascend."""
        where = covering(rows, density=1)
        values, flags = along_last(self._values, where), along_last(self._flags, where)
        moved = now[_CENTER] - values[_CENTER]
        values[_BEFORE] = values[_MOTION]
        values[:WIDTH] = now
        sample = Sample(bodies, rows, values, flags, moved, self._step)
        distance = np.abs(values[_CENTER])
        is_far = distance > FAR
        due = []
        if np.count_nonzero(is_far):
            is_far &= sample.is_free
            due = self._keep_rounding(sample, distance, is_far, values[_REMAINDER])
        self._values[:, where] = values
        for body in due:
            before = from_vector(body.native.translation)
            self.nudge(body, glm.dvec3(*self.remainder[body.row].tolist()))
            self.remainder[body.row] -= tuple(from_vector(body.native.translation) - before)
        return sample

    def poses(self, rows: Ints, origin: glm.dvec3) -> Floats:
        """Return columns of a position in the world and a rotation with w first, as last read."""
        values: Floats = self._values[_POSE_AND_REMAINDER].take(rows, axis=1)
        if any(origin):
            values[7:] += np.array(list(origin))[:, None]
        values[:3] += values[7:]
        return values.take(_W_FIRST, axis=0)

    def velocities(self, rows: Ints) -> Floats:
        """Return columns of a velocity and a spin, as last read."""
        return self._values[_MOTION].take(rows, axis=1)

    def nudge(self, body: Handle, shift: glm.dvec3) -> None:
        """Translate a body, and leave its velocity as it is."""
        it = body.native
        it.translation = list(from_vector(it.translation) + shift)
        self.center[body.row] = it.center_of_mass.to_tuple()
        self.position[body.row] = it.translation.to_tuple()

    def turn(self, body: Handle, turn: glm.dvec3) -> None:
        """Turn a body about its centre of mass by a rotation vector, after `read_step`."""
        turn_about_center(body, turn)
        self.position[body.row] = body.native.translation.to_tuple()
        self.rotation[body.row] = body.native.rotation.to_tuple()

    def complete_turn(self, body: Handle) -> None:
        """Add the angle that a fast spin lost: Rapier turns by 2 atan(a / 2) in place of a."""
        spin = from_vector(body.native.angvel)
        angle = glm.length(spin) * self._step
        lost = angle - 2 * SUBSTEPS * math.atan(angle / (2 * SUBSTEPS))
        self.turn(body, glm.normalize(spin) * lost)

    def _keep_rounding(
        self, sample: Sample, distance: Floats, is_far: Mask, remainder: Floats
    ) -> list[Handle]:
        """Add to `remainder` what rounding took from a step. Return the bodies that are owed much.

        This is compensated summation. It applies on the axes where the step differs from what the
        velocities predict by no more than rounding explains, and so never works against a contact.
        """
        late = (SUBSTEPS + 1) / (2 * SUBSTEPS)  # each substep moves at the velocity of its end
        expected = (late * sample.velocity + (1 - late) * sample.velocity_before) * self._step
        grain, lost = _spacing(distance), expected - sample.moved
        is_rounded = is_far & (np.abs(lost) <= (SUBSTEPS / 2 + 1) * grain)
        is_moving = np.abs(expected) > _LARGEST_REMAINDER * self._step
        remainder += lost * (is_rounded & is_moving)
        is_due = np.abs(remainder) > np.maximum(grain, _LARGEST_REMAINDER)
        return sample.chosen(np.logical_or.reduce(is_due))


def are_all_moving(now: Floats) -> bool:
    """Return whether each of the bodies that `read_bodies` found has a velocity."""
    return bool(np.count_nonzero(np.logical_or.reduce(now[_VELOCITY] != 0)) == now.shape[1])


def lengths(vectors: Floats) -> Floats:
    """Return the length of each column."""
    found: Floats = np.sqrt(np.add.reduce(vectors * vectors, axis=-2))
    return found


def _spacing(numbers: Floats) -> Floats:
    """Return the gap between 32-bit floats at each of these. `np.spacing` is far slower."""
    powers_of_two: Floats = (numbers.view(np.int64) & (0x7FF << 52)).view(float)
    return powers_of_two * 2.0**-23


def rows_of(bodies: Sequence[Handle]) -> Ints:
    """Return the bodies' rows in `Motions`."""
    return np.array([body.row for body in bodies], np.intp)


def turn_about_center(body: Handle, turn: glm.dvec3) -> None:
    """Turn a body about its centre of mass by a rotation vector."""
    if angle := glm.length(turn):
        it = body.native
        center, rotation = from_vector(it.local_center_of_mass), from_rotation(it.rotation)
        turned = glm.normalize(glm.angleAxis(angle, turn / angle) * rotation)
        shift = glm.dvec3(rotation * center) - glm.dvec3(turned * center)
        it.position = to_isometry(from_vector(it.translation) + shift, turned)
