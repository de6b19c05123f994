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
        self.center, self.velocity, self.spin = values[:, 0:3], values[:, 3:6], values[:, 6:9]
        self.position, self.rotation = values[:, 9:12], values[:, 12:16]  # x, y, z, w
        self.remainder = values[:, 16:19]  # the true position minus Rapier's
        self.radius = values[:, 19]  # of a sphere round the body, about its centre of mass
        self.thickness = values[:, 20]  # half of its thinnest collider's least width
        self.lever = values[:, 21]  # the radius, or 0 for a ball, whose spin sweeps no space
        self.before = values[:, 22:28]  # the velocity and the spin before the last step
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

    def read(self, bodies: Sequence[Handle]) -> Ints:
        """Copy the bodies' poses, centres, velocities and spins from Rapier. Return their rows."""
        rows = rows_of(bodies)
        self._values[rows, :WIDTH] = read_bodies([it.native for it in bodies])
        return rows

    def read_step(self, bodies: Sequence[Handle], rows: Ints) -> tuple[Floats, Floats]:
        """Read and correct a step. Return the bodies' displacements and earlier velocities."""
        before, now = self._values.take(rows, axis=0), read_bodies([it.native for it in bodies])
        self._values[rows, :WIDTH], self.before[rows] = now, before[:, 3:9]
        moved, velocity = now[:, :3] - before[:, :3], before[:, 3:6]
        if np.abs(now[:, :3]).max() > FAR:
            self._undo_rounding(bodies, rows, now, moved, velocity)
        return moved, velocity

    def poses(self, rows: Ints, origin: glm.dvec3) -> Floats:
        """Return rows of a position in the world and a rotation with w first, as last read."""
        values = self._values.take(rows, axis=0)
        poses = values[:, [9, 10, 11, 15, 12, 13, 14]]
        poses[:, :3] += values[:, 16:19] + tuple(origin)
        return poses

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

    def spin_fast(self, rows: Ints) -> Mask:
        """Return which of these are free, and turn too far a step for Rapier to be accurate."""
        spins = self.spin[rows]
        return np.asarray(
            (np.einsum("ij,ij->i", spins, spins) > _FAST_SPIN**2) & self.is_free(rows)
        )

    def is_free(self, rows: Ints) -> Mask:
        """Return which of these are dynamic and have no joint, which a correction would strain."""
        return np.asarray(self.is_dynamic[rows] & ~self.is_jointed[rows])

    def _undo_rounding(
        self,
        bodies: Sequence[Handle],
        rows: Ints,
        now: Floats,
        moved: Floats,
        velocity_before: Floats,
    ) -> None:
        """Keep what rounding took from each far body's step, and give it back once it adds up.

        This is compensated summation. It applies on the axes where the step differs from what the
        velocities predict by no more than rounding explains, and so never works against a contact.
        """
        distance = np.abs(now[:, :3])
        is_far = (distance > FAR) & self.is_free(rows)[:, None]
        if not is_far.any():
            return
        late = (SUBSTEPS + 1) / (2 * SUBSTEPS)  # each substep moves at the velocity of its end
        expected = (late * now[:, 3:6] + (1 - late) * velocity_before) * self._step
        grain, lost = np.spacing(distance.astype(np.float32)), expected - moved
        is_rounded = is_far & (np.abs(lost) <= (SUBSTEPS / 2 + 1) * grain)
        is_moving = np.abs(expected) > _LARGEST_REMAINDER * self._step
        remainder = self.remainder[rows] = self.remainder[rows] + lost * (is_rounded & is_moving)
        is_due = np.abs(remainder) > np.maximum(grain, _LARGEST_REMAINDER)
        for index in dict.fromkeys((np.flatnonzero(is_due) // 3).tolist()):
            body = bodies[index]
            before = from_vector(body.native.translation)
            self.nudge(body, glm.dvec3(*remainder[index].tolist()))
            self.remainder[body.row] -= tuple(from_vector(body.native.translation) - before)

    def complete_turn(self, body: Handle) -> None:
        """Add the angle that a fast spin lost: Rapier turns by 2 atan(a / 2) in place of a."""
        spin = from_vector(body.native.angvel)
        angle = glm.length(spin) * self._step
        lost = angle - 2 * SUBSTEPS * math.atan(angle / (2 * SUBSTEPS))
        self.turn(body, glm.normalize(spin) * lost)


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
