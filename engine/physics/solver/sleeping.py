"""Decides which slow bodies may fall asleep: those that rest or sway, but not those that drift."""

import numpy as np

from engine.maths.arrays import Floats, Mask, grown
from engine.physics.solver.handles import Handle
from engine.physics.solver.motions import Motions, Sample

# The metres a second below which a body falls asleep, after half a second.
_RESTING = 1e-3
_SWAYING = 0.05  # if it goes back and forth, as a tall stack does for a long time
_STOPPED = 1e-6  # if it touches nothing. It is also the limit on spin, in radians a second
_SWAY_SECONDS = 10  # a body sways if it has reversed twice within this time


class Sleep:
    """Sets each body's sleep threshold by how it has moved. The arrays have `Motions`' rows."""

    def __init__(self, step: float, motions: Motions) -> None:
        self._step, self._motions = step, motions
        self._time = 0.0
        self._heading: Floats = np.zeros((0, 3))  # its velocity when it last reversed
        self._reversals: Floats = np.zeros((0, 2))  # the times of its last two reversals
        self._is_swaying: Mask = np.zeros(0, bool)

    def reset(self, body: Handle) -> None:
        """Forget how a dynamic body has moved."""
        if body.row >= len(self._heading):
            arrays = self._heading, self._reversals
            self._heading, self._reversals = (grown(it, 2 * body.row + 16) for it in arrays)
            self._is_swaying = grown(self._is_swaying, len(self._heading))
        self._heading[body.row], self._reversals[body.row] = 0, -np.inf
        self._set_swaying(body, is_swaying=False)

    def update(self, sample: Sample) -> None:
        """Record how these bodies moved in the last step, in which they were awake."""
        self._time += self._step
        motions, bodies = self._motions, sample.bodies
        speed = np.maximum.reduce(np.abs(sample.velocity))
        slow = (sample.is_dynamic & (speed < _SWAYING)).nonzero()[0]
        if not len(slow):
            return
        rows, speed = sample.rows[slow], speed[slow]
        velocity = motions.velocity[rows]
        along = np.where(speed > _RESTING, (velocity * self._heading[rows]).sum(axis=1), 1)
        self._heading[rows[along <= 0]] = velocity[along <= 0]  # 0 if it had no heading yet
        turned = rows[along < 0]
        self._reversals[turned, 0] = self._reversals[turned, 1]
        self._reversals[turned, 1] = self._time
        is_swaying = self._reversals[rows, 0] > self._time - _SWAY_SECONDS
        for index in np.flatnonzero(is_swaying != self._is_swaying[rows]).tolist():
            self._set_swaying(bodies[slow[index]], is_swaying=is_swaying[index])

        is_moving = np.maximum(speed, np.abs(motions.spin[rows]).max(axis=1)) > _STOPPED
        drowsy = slow[is_moving & (is_swaying | (speed < _RESTING))].tolist()
        for body in map(bodies.__getitem__, drowsy):
            if not (body.contacts or body.joints):  # nothing will ever stop it
                body.native.wake_up(True)

    def snapshot(self) -> tuple[float, Floats, Floats, Mask]:
        return self._time, self._heading, self._reversals, self._is_swaying

    def restore(self, time: float, heading: Floats, reversals: Floats, is_swaying: Mask) -> None:
        self._time, self._heading, self._reversals = time, heading, reversals
        self._is_swaying = is_swaying.astype(bool)

    def _set_swaying(self, body: Handle, *, is_swaying: bool) -> None:
        self._is_swaying[body.row] = is_swaying
        activation = body.native.activation
        # Rapier compares half of the speed with this.
        activation.linear_threshold = (_SWAYING if is_swaying else _RESTING) / 2
        body.native.activation = activation
