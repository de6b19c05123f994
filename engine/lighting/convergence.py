"""Decides which parts of bounce light still have work to do."""

from typing import NamedTuple

_SURVEY_STEPS = 48  # after a change, until all the probes that it calls for are placed and lit
_LAST_STEP = 256
# Light that has lost its source dies away by one bounce in each round of the probes. So they hurry
# after a light goes off, and after meshes come to rest, as a door does when it shuts.
_HURRIED_STEPS, _HURRIED_PHASES = 24, 3
_REST_AFTER_HURRYING = 60  # steps, so that a blinking light does not make every frame slow
_PROBE_INTERVAL = 3  # in steady light with a slow or still camera, probes take every third step
# The final gather's history is shorter while things change, so that it leaves no trails.
_HISTORY_IN_CHANGING_LIGHT, _HISTORY_IN_MOTION = 32, 64


class Changed(NamedTuple):
    """Says what differs from the last step of one view."""

    meshes: bool = False  # that rays can hit
    lights: bool = False  # or the sky
    view: bool = False  # the camera, or any surface that it shows
    emitters: bool = False  # the chances that photons are put on each glowing mesh
    dimmed: bool = False  # much of the light has gone off at once
    choice: bool = False  # some of a crowd's meshes that look small are traced in place of others
    slowly: bool = False  # the view changes so little that few new probes are needed


class Work(NamedTuple):
    """Says what one step does. Each costs about the same."""

    survey: bool
    phases: int  # of the probes' rays, to light again
    path_length: int  # of the final gather, in rays
    longest_history: int
    history_growth: float  # under 1, early steps soon count for little


class Convergence:
    """Counts the steps since the last change. After the last of them, nothing is done."""

    def __init__(self) -> None:
        self._still = self._surveys = self._since_hurrying = self._calm = 0
        self._meshes_moved = False

    @property
    def is_settled(self) -> bool:
        return self._still >= _LAST_STEP

    @property
    def is_still(self) -> bool:
        """Whether the probes have caught up with the last change."""
        return self._still > _SURVEY_STEPS

    def step(self, changed: Changed) -> Work:
        """Return the work of the next step."""
        self._still = 1 if any(changed) else self._still + 1
        self._surveys = _SURVEY_STEPS if changed.meshes or changed.view else self._surveys - 1
        is_hurried = self._hurry(changed)
        growth = 0.5 if self._still < 2 * _SURVEY_STEPS else 1
        is_calm = changed.slowly and not (changed.meshes or changed.lights or changed.emitters)
        self._calm = self._calm + 1 if is_calm or not any(changed) else 0
        if is_calm and self._calm > _SURVEY_STEPS and not is_hurried:
            is_due = self._calm % _PROBE_INTERVAL == 0
            return Work(is_due, int(is_due), 2 - is_due, _HISTORY_IN_MOTION, growth)
        if self.is_still:  # longer paths leave less of the probes' error
            phases = int(self._still % _PROBE_INTERVAL == 0)
            return Work(False, phases, 3 - phases, _LAST_STEP, growth)
        history = _HISTORY_IN_MOTION if changed.view else _LAST_STEP
        if changed.meshes or changed.lights:
            history = _HISTORY_IN_CHANGING_LIGHT
        return Work(self._surveys > 0, _HURRIED_PHASES if is_hurried else 1, 1, history, growth)

    def _hurry(self, changed: Changed) -> bool:
        """Return whether the probes hurry in this step."""
        came_to_rest, self._meshes_moved = self._meshes_moved and not changed.meshes, changed.meshes
        self._since_hurrying += 1
        if (changed.dimmed or came_to_rest) and self._since_hurrying > _REST_AFTER_HURRYING:
            self._since_hurrying = -_HURRIED_STEPS
        return self._since_hurrying < 0
