"""Decides which parts of bounce light still have work to do."""

from typing import NamedTuple

from engine.lighting.probe_grid import PHASES

_SURVEYS = 48
_BOUNCES = 24  # each round of phases adds one. Walls of albedo 0.85 then lack 2% of their light
_GATHERS = 320
# The final gather's history is shorter while things change, so that it leaves no trails.
_HISTORY_IN_CHANGING_LIGHT, _HISTORY_IN_MOTION = 32, 64


class Changed(NamedTuple):
    """Says what differs from the last step of one view."""

    meshes: bool = False  # that rays can hit
    lights: bool = False  # or the sky
    view: bool = False  # the camera, or any surface that it shows


class Work(NamedTuple):
    """Says what one step does."""

    survey: bool
    probes: bool
    look_up: bool
    path_length: int  # of the final gather, in rays
    longest_history: int


class Convergence:
    """Counts down the steps that each part needs after a change. At the end, nothing is done."""

    def __init__(self) -> None:
        self._surveys = self._phases = self._gathers = 0

    @property
    def is_settled(self) -> bool:
        return not (self._surveys or self._phases or self._gathers)

    def note_new_probes(self) -> None:
        self._phases = _BOUNCES * PHASES

    def step(self, changed: Changed) -> Work:
        """Return the work of the next step."""
        in_changing_light = changed.meshes or changed.lights
        if changed.meshes or changed.view:
            self._surveys = _SURVEYS
        if in_changing_light:
            self._phases = _BOUNCES * PHASES
        if any(changed):
            self._gathers = _GATHERS
        history = _HISTORY_IN_MOTION if changed.view else _GATHERS
        work = Work(
            survey=self._surveys > 0,
            probes=self._phases > 0,
            look_up=self._surveys > 0 or self._phases > 0,
            path_length=1 if self._gathers > _GATHERS - _SURVEYS else 2,
            longest_history=_HISTORY_IN_CHANGING_LIGHT if in_changing_light else history,
        )
        self._surveys, self._phases, self._gathers = (
            max(left - 1, 0) for left in (self._surveys, self._phases, self._gathers)
        )
        return work
