"""Keeps the bodies' positions and velocities in arrays, and corrects Rapier's integration."""

import math
from collections.abc import Sequence

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.physics.solver.conversions import from_rotation, from_vector, to_isometry
from engine.physics.solver.handles import Handle
from engine.physics.solver.reading import WIDTH, read_bodies

SUBSTEPS = 4  # Rapier divides each step into this many
FAR = 32  # metres from the solver's origin, where rounding to 32 bits starts to show in slow motion
_LARGEST_REMAINDER = 1e-3  # metres
_FAST_SPIN = 30  # radians a second
_CENTER, _VELOCITY, _SPIN = slice(0, 3), slice(3, 6), slice(6, 9)
_REMAINDER, _BEFORE = slice(16, 19), slice(22, 28)
_RADIUS, _THICKNESS, _LEVER = 19, 20, 21
_POSE_AND_REMAINDER = np.array([9, 10, 11, 15, 12, 13, 14, 16, 17, 18])


class Sample:
    """Some bodies as they were just read. The body is the last axis, which is quickest."""

    def __init__(
        self, bodies: Sequence[Handle], rows: Ints, values: Floats, flags: Mask, step: float
    ) -> None:
        self.bodies, self.rows = bodies, rows
        self.velocity, self.speed = values[_VELOCITY], lengths(values[_VELOCITY])
        self.velocity_before, self.spin_speed = values[_BEFORE][:3], lengths(values[_SPIN])
        self.radius, self.thickness = values[_RADIUS], values[_THICKNESS]
        self.swing = self.spin_speed * values[_LEVER] * step  # of its furthest point, in a step
        self.is_dynamic, self.is_bullet, self.is_mesh, is_jointed, self.is_link = flags
        self.is_free = self.is_dynamic & ~is_jointed  # a correction would strain a joint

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
        self._values: Floats = np.zeros((0, 28))
        self._flags: Mask = np.zeros((0, 5), bool)
        self._name_columns()

    def _name_columns(self) -> None:
        values = self._values
        self.center, self.velocity, self.spin = (
            values[:, it] for it in (_CENTER, _VELOCITY, _SPIN)
        )
        self.position, self.rotation = values[:, 9:12], values[:, 12:16]  # x, y, z, w
        self.remainder = values[:, _REMAINDER]  # the true position minus Rapier's
        self.radius = values[:, _RADIUS]  # of a sphere round the body, about its centre of mass
        self.thickness = values[:, _THICKNESS]  # half of its thinnest collider's least width
        self.lever = values[:, _LEVER]  # the radius, or 0 for a ball, whose spin sweeps no space
        self.before = values[:, _BEFORE]  # the velocity and the spin before the last step
        self.is_dynamic, self.is_bullet, self.is_mesh, self.is_jointed = self._flags.T[:4]
        self.is_link = self._flags[:, 4]  # a joint ties it to another dynamic body

    def add(self) -> int:
        """Return a row of zeros for a new body."""
        if self._free:
            return self._free.pop()
        if self._used == len(self._values):
            length = 2 * self._used + 16
            self._values, self._flags = grown(self._values, length), grown(self._flags, length)
            self._name_columns()
        self._used += 1
        return self._used - 1

    def remove(self, row: int) -> None:
        self._values[row], self._flags[row] = 0, False
        self._free.append(row)

    def snapshot(self) -> tuple[Floats, Mask, list[int]]:
        return self._values[: self._used], self._flags[: self._used], self._free

    def restore(self, values: Floats, flags: Mask, free: list[int]) -> None:
        self._values, self._flags, self._free = values, flags.astype(bool), free
        self._used = len(values)
        self._name_columns()

    def read(self, bodies: Sequence[Handle]) -> Sample:
        """Copy the bodies' poses, centres, velocities and spins from Rapier."""
        rows = rows_of(bodies)
        self._values[rows, :WIDTH] = read_bodies([it.native for it in bodies]).T
        return self._sample(bodies, rows, self._values.take(rows, axis=0).T)

    def read_step(self, bodies: Sequence[Handle], rows: Ints, now: Floats) -> tuple[Sample, Floats]:
        """Take in what `read_bodies` found after a step, and correct it. Also return the moves."""
        values = self._values.take(rows, axis=0).T.copy()
        moved = now[_CENTER] - values[_CENTER]
        values[_BEFORE] = values[_VELOCITY.start : _SPIN.stop]
        values[:WIDTH] = now
        sample = self._sample(bodies, rows, values)
        is_far = (distance := np.abs(now[_CENTER])) > FAR
        due = []
        if np.count_nonzero(is_far):
            is_far &= sample.is_free
            due = self._keep_rounding(sample, moved, distance, is_far, values[_REMAINDER])
        self._values[rows] = values.T
        for body in due:
            before = from_vector(body.native.translation)
            self.nudge(body, glm.dvec3(*self.remainder[body.row].tolist()))
            self.remainder[body.row] -= tuple(from_vector(body.native.translation) - before)
        return sample, moved

    def poses(self, rows: Ints, origin: glm.dvec3) -> Floats:
        """Return rows of a position in the world and a rotation with w first, as last read."""
        values: Floats = self._values.take(rows, axis=0).T[_POSE_AND_REMAINDER]
        if any(origin):
            values[7:] += np.array(list(origin))[:, None]
        values[:3] += values[7:]
        return values[:7].T

    def velocities(self, rows: Ints) -> Floats:
        """Return rows of a velocity and a spin, as last read."""
        return self._values.take(rows, axis=0)[:, _VELOCITY.start : _SPIN.stop]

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

    def _sample(self, bodies: Sequence[Handle], rows: Ints, values: Floats) -> Sample:
        return Sample(bodies, rows, values, self._flags.take(rows, axis=0).T.copy(), self._step)

    def _keep_rounding(
        self, sample: Sample, moved: Floats, distance: Floats, is_far: Mask, remainder: Floats
    ) -> list[Handle]:
        """Add to `remainder` what rounding took from a step. Return the bodies that are owed much.

        This is compensated summation. It applies on the axes where the step differs from what the
        velocities predict by no more than rounding explains, and so never works against a contact.
        """
        late = (SUBSTEPS + 1) / (2 * SUBSTEPS)  # each substep moves at the velocity of its end
        expected = (late * sample.velocity + (1 - late) * sample.velocity_before) * self._step
        grain, lost = _spacing(distance), expected - moved
        is_rounded = is_far & (np.abs(lost) <= (SUBSTEPS / 2 + 1) * grain)
        is_moving = np.abs(expected) > _LARGEST_REMAINDER * self._step
        remainder += lost * (is_rounded & is_moving)
        is_due = np.abs(remainder) > np.maximum(grain, _LARGEST_REMAINDER)
        return sample.chosen(is_due[0] | is_due[1] | is_due[2])


def lengths(vectors: Floats) -> Floats:
    """Return the length of each column."""
    found: Floats = np.sqrt(np.add.reduce(vectors * vectors))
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
