"""Makes kinematic bodies follow their Transforms, so that they push and carry what they meet."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pyglm import glm

from engine.physics.body import Body
from engine.physics.solver import Solver

TELEPORT = 1  # metres: a body that suddenly goes further in one step pushes and carries nothing


class SteeringSnapshot(NamedTuple):
    """All that `Steering` holds between two steps. It names a body by its `Handle.row`."""

    steered: list[int]
    step_motions: dict[int, glm.dvec3]
    started: list[int]
    teleported: list[int]


class Steering:
    """Spreads the move that the game gave each kinematic body over the frame's steps."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._steered: dict[Body, None] = {}  # on the move
        self._step_motions: dict[Body, glm.dvec3] = {}  # how far each moved in the last step
        self._started: set[Body] = set()  # moving in this frame, and were put at its end at once
        self._teleported: set[Body] = set()  # in this frame
        self._is_stepping = False

    @property
    def is_idle(self) -> bool:
        """Whether no kinematic body is moving."""
        return not self._steered

    def follow(self, body: Body, *, is_smooth: bool) -> None:
        """Start to take a body to its `shown` pose, which the game has just changed."""
        if self._is_stepping:  # a fixed_update moved it, for the next step
            body.before = body.shown
        elif not (is_smooth or body in self._steered):  # so far, it looks like a teleport
            self._solver.put(body.handle, body.shown)
            body.after = body.shown
            self._started.add(body)
        self._steered[body] = None

    def stop(self, body: Body) -> None:
        """Stop steering a body, if it was on the move."""
        self._steered.pop(body, None)

    def stride_of(self, body: Body) -> glm.dvec3 | None:
        """Return how far a body moved in the last step, or None unless it is on the move."""
        return self._step_motions.get(body, glm.dvec3() if body in self._steered else None)

    def resume(self, body: Body, stride: glm.dvec3) -> None:
        """Go on steering a loaded body, which had this `stride_of`."""
        self._steered[body], self._step_motions[body] = None, stride

    def steer(self, fraction: float, steps_in_frame: float) -> None:
        """Aim kinematic bodies at where they are this far through the frame, or even past it."""
        last_motions, self._step_motions = self._step_motions, {}
        for body in self._steered:
            goal = body.before.towards(body.shown, 1 if body in self._started else fraction)
            motion = goal.position - body.after.position
            in_frame = body.shown.position - body.before.position  # none if fixed_update moves it
            self._step_motions[body] = in_frame / steps_in_frame if any(in_frame) else motion
            if (length := glm.length(motion)) > TELEPORT:
                is_sudden = glm.distance(motion, last_motions.get(body, glm.dvec3())) > length / 2
                if is_sudden or body in self._teleported:
                    self._solver.put(body.handle, goal)
                    self._teleported.update([body] if any(in_frame) else [])
            self._solver.steer(body.handle, goal)
            body.after = goal

    def begin_steps(self) -> None:
        """Treat moves from now until `end_frame` as made by `fixed_update`, for the next step."""
        self._is_stepping = True

    def end_frame(self, *, is_paused: bool) -> None:
        """Stop steering the kinematic bodies that have arrived. In a pause, teleport the rest."""
        for body in self._steered if is_paused else ():
            if body.before != body.shown:  # no step will take it there
                self._solver.put(body.handle, body.shown)
                body.before = body.after = body.shown
        self._steered = {it: None for it in self._steered if not it.before == it.shown == it.after}
        for body in self._steered:
            body.before = body.shown
        self._started, self._teleported, self._is_stepping = set(), set(), False

    def snapshot(self) -> SteeringSnapshot:
        motions = self._step_motions
        return SteeringSnapshot(
            _rows_of(self._steered),
            {it.handle.row: to for it, to in motions.items() if not it.handle.is_removed},
            sorted(_rows_of(self._started)),
            sorted(_rows_of(self._teleported)),
        )

    def restore(self, saved: SteeringSnapshot, bodies: Mapping[int, Body]) -> None:
        self._steered = {bodies[row]: None for row in saved.steered}
        self._step_motions = {bodies[row]: it for row, it in saved.step_motions.items()}
        self._started = {bodies[row] for row in saved.started}
        self._teleported = {bodies[row] for row in saved.teleported}


def _rows_of(bodies: Iterable[Body]) -> list[int]:
    return [it.handle.row for it in bodies if not it.handle.is_removed]
