"""Decides which parts of bounce light have work to do in each step."""

import math
from collections import deque
from typing import NamedTuple

_SURVEY_STEPS = 48  # after a change, until all the probes that it calls for are placed and lit
_LAST_STEP = 256
# Light that has lost its source dies away by one bounce in each round of the probes. So they hurry
# after a light goes off, and after meshes come to rest, as a door does when it shuts.
_HURRIED_STEPS, _HURRIED_PHASES = 24, 4
# A hurry is paid off in this many steps, so that a blinking light does not make every frame slow.
# Meshes wait until nothing is owed. Lights may run up a debt, since a switch is often used again.
_HURRY_COST, _MOST_DEBT_FOR_LIGHTS = 84, 168
_DEBT_AT_FIRST = 60  # so that a level's meshes do not start a hurry as they arrive
# The survey and the probes work in a share of the steps, which goes by how fast things change.
_STEADY_RATE = 1 / 3  # at a speed of 1, and while a still view settles
_LEAST_RATE, _LEAST_RATE_IN_CHANGING_LIGHT = 1 / 7, 1 / 2
_GATHER_INTERVAL, _LARGE_GATHER_INTERVAL, _LONGEST_GATHER_INTERVAL = 2, 3, 6  # in steps
# The final gather's history is shorter while things change, so that it leaves no trails.
_HISTORY_IN_CHANGING_LIGHT, _HISTORY_IN_MOTION, _HISTORY_IN_SLOW_MOTION = 32, 64, 128


class Changed(NamedTuple):
    """Says what differs from the last step of one view."""

    meshes: bool = False  # that rays can hit
    lights: bool = False  # or the sky
    view: bool = False  # the camera, or any surface that it shows
    surfaces: bool = False  # they may have moved or changed their shape, traced or not
    emitters: bool = False  # the chances that photons are put on each glowing mesh
    dimmed: bool = False  # much of the light has gone off at once
    choice: bool = False  # some of a crowd's meshes that look small are traced in place of others
    pending: bool = False  # meshes have changed, and rays will see that in a later step
    speed: float = 0  # of the camera. Up to 1 it is slow, and few new probes are needed
    light_speed: float = 0  # the same for the fastest light; infinite if one did more than move


class Gather(NamedTuple):
    """Says what one final gather does."""

    paths: int  # from each surface
    path_length: int  # in rays
    longest_history: float  # in paths
    history_growth: float  # for each path. Under 1, early paths soon count for little


class Work(NamedTuple):
    """Says what one step does."""

    survey: bool
    phases: int  # of the probes' rays, to light again
    gather: Gather | None  # with none, the last one's result is reprojected


class _Recent:
    """Holds the greatest value of the last `_SURVEY_STEPS` steps."""

    def __init__(self) -> None:
        self.value = 0.0
        self._step = 0
        self._rivals = deque[tuple[int, float]]()  # steps, and values that no later one beats

    def add(self, value: float) -> None:
        rivals, self._step = self._rivals, self._step + 1
        while rivals and rivals[-1][1] <= value:
            rivals.pop()
        rivals.append((self._step, value))
        if rivals[0][0] <= self._step - _SURVEY_STEPS:
            rivals.popleft()
        self.value = rivals[0][1]


class Convergence:
    """Counts the steps since the last change. After the last of them, nothing is done.

    The probes and the final gather take turns, and each then does the work of the steps that it
    missed. That takes fewer draws than doing a little of both in every step.
    """

    def __init__(self) -> None:
        self._still = self._since_gather = 0
        self._hurried_steps, self._hurry_debt = 0, _DEBT_AT_FIRST
        self._survey_rate, self._light_rate, self._speed = _Recent(), _Recent(), _Recent()
        self._surveys_due = self._phases_due = 0.0
        self._meshes_moved = False
        self._is_relit = self._has_moved = False  # since the last gather

    @property
    def is_settled(self) -> bool:
        return self._still >= _LAST_STEP

    @property
    def is_still(self) -> bool:
        """Whether the probes have caught up with the last change."""
        return self._still > _SURVEY_STEPS

    def step(self, changed: Changed, most_paths: int = 1, *, must_gather: bool = False) -> Work:
        """Return the work of the next step. A gather has `most_paths` or fewer for each surface."""
        is_changing, is_hurried = any(changed), self._hurry(changed)
        self._note(changed)
        survey_rate, light_rate = self._survey_rate.value, self._light_rate.value
        is_calm = is_changing and not (light_rate or is_hurried) and self._speed.value <= 1
        if is_changing:
            phase_rate = max(_rate_at(self._speed.value), light_rate)
            interval = _GATHER_INTERVAL
            is_rigid = not (changed.surfaces or changed.meshes)  # reprojection follows the camera
            if is_calm and is_rigid:
                interval = min(int(1 / phase_rate), _LONGEST_GATHER_INTERVAL)
            elif is_rigid and most_paths == 1 and changed.light_speed < math.inf:
                interval = _LARGE_GATHER_INTERVAL  # the filter has many neighbours to average
        else:  # a still picture would show a gather of several steps' paths as a flicker
            survey_rate, phase_rate = survey_rate > 0, _STEADY_RATE if self.is_still else 1
            interval = 1 if most_paths > 1 else _GATHER_INTERVAL
            most_paths = 1
        self._surveys_due += survey_rate
        self._phases_due += _HURRIED_PHASES if is_hurried else phase_rate

        gathers = must_gather or self._since_gather >= interval or self.is_settled
        waits = gathers and self._since_gather > 1 and not is_hurried
        phases = 0 if waits else int(self._phases_due)
        survey = self._surveys_due >= (1 if phases else 2)  # its new probes wait for a phase
        self._phases_due -= phases
        self._surveys_due -= survey
        return Work(survey, phases, self._gather(most_paths, is_calm=is_calm) if gathers else None)

    def _note(self, changed: Changed) -> None:
        meshes = changed.meshes or changed.pending
        self._still = 1 if any(changed) else self._still + 1
        self._since_gather += 1
        self._is_relit |= meshes or changed.lights
        self._has_moved |= changed.view
        self._speed.add(changed.speed)
        view_rate = _rate_at(changed.speed) if changed.view else 0
        self._survey_rate.add(max(view_rate, meshes * _STEADY_RATE))
        if meshes or changed.emitters:
            self._light_rate.add(1)
        elif changed.lights:
            self._light_rate.add(max(_rate_at(changed.light_speed), _LEAST_RATE_IN_CHANGING_LIGHT))
        else:
            self._light_rate.add(0)

    def _gather(self, most_paths: int, *, is_calm: bool) -> Gather:
        steps, history = self._since_gather, float(_LAST_STEP)
        paths = min(steps, most_paths)
        if self._is_relit:  # it must span no more steps, however few paths those have
            history = _HISTORY_IN_CHANGING_LIGHT * paths / steps
        elif self._has_moved:
            history = _HISTORY_IN_SLOW_MOTION if is_calm else _HISTORY_IN_MOTION
        self._since_gather, self._is_relit, self._has_moved = 0, False, False
        # Longer paths leave less of the probes' error.
        length = 3 if self.is_still else 2 if is_calm and steps > 1 else 1
        return Gather(
            paths, length, history, 1 if is_calm or self._still >= 2 * _SURVEY_STEPS else 0.5
        )

    def _hurry(self, changed: Changed) -> bool:
        """Return whether the probes hurry in this step."""
        moved = changed.meshes or changed.pending
        came_to_rest, self._meshes_moved = self._meshes_moved and not moved, moved
        debt = self._hurry_debt = max(self._hurry_debt - 1, 0)
        self._hurried_steps = max(self._hurried_steps - 1, 0)
        if (changed.dimmed and debt <= _MOST_DEBT_FOR_LIGHTS) or (came_to_rest and not debt):
            self._hurried_steps, self._hurry_debt = _HURRIED_STEPS, debt + _HURRY_COST
        return self._hurried_steps > 0


def _rate_at(speed: float) -> float:
    """Return the share of the steps in which probes must be placed and lit, to keep up."""
    return min(max(_STEADY_RATE * speed * max(speed, 1), _LEAST_RATE), 1)
