"""Choosing each frame's `dt` in a window."""

from engine.core.errors import WarnOnce
from engine.physics import STEP

_PATIENCE = 20  # slowed frames before the warning
_LONGEST_DT = 0.25  # seconds: after a stall, the game carries on and does not leap
_STEPPING_BUDGET = 1 / 15  # seconds of a frame, or as long as all the rest of it takes
_TOO_SLOW = (
    "physics and fixed_update cannot keep up, so the game runs in slow motion: keep fewer bodies "
    "awake, give them simpler Colliders, or move work from fixed_update to update"
)


class TimestepLimiter:
    """Chooses each frame's `dt`.

    If fixed steps take nearly as long as the time that they stand for, each frame owes more of
    them than the last. Slow motion is better than two frames a second.
    """

    def __init__(self) -> None:
        self._dt, self._slowed_frames, self._warn_once = 0.0, 0, WarnOnce()

    def next_dt(self, last_frame_seconds: float, stepping_seconds: float) -> float:
        wanted = min(last_frame_seconds, _LONGEST_DT)
        budget = max(_STEPPING_BUDGET, last_frame_seconds - stepping_seconds)
        affordable = self._dt * budget / max(stepping_seconds, 1e-9)
        self._dt = min(wanted, max(affordable, STEP))
        self._slowed_frames = self._slowed_frames + 1 if self._dt < wanted else 0
        if self._slowed_frames > _PATIENCE:
            self._warn_once.warn("slow steps", _TOO_SLOW)
        return self._dt
