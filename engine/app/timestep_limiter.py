"""Limits each frame's `dt` in a window, so that slow fixed steps cannot stall the game."""

from engine.core.errors import WarnOnce
from engine.physics import STEP

_FRAMES_BEFORE_WARNING = 20  # slowed frames in a row
_MAX_DT = 0.25  # seconds: after a stall, the game resumes without a jump
_STEPPING_BUDGET = 1 / 15  # seconds of fixed steps a frame, or as long as the rest of it takes
_TOO_SLOW = (
    "physics and fixed_update cannot keep up, so the game runs in slow motion: keep fewer bodies "
    "awake, give them simpler Colliders, or move work from fixed_update to update"
)


class TimestepLimiter:
    """Chooses each frame's `dt`, and slows the game down if the fixed steps cannot keep up.

    If fixed steps take nearly as long as the time that they simulate, each frame needs more of them
    than the last. Slow motion is better than two frames a second.
    """

    def __init__(self) -> None:
        self._dt, self._slowed_frames, self._warn_once = 0.0, 0, WarnOnce()

    def next_dt(self, last_frame_seconds: float, stepping_seconds: float) -> float:
        """Return the next `dt`, from the last frame's duration and its time in fixed steps."""
        wanted = min(last_frame_seconds, _MAX_DT)
        budget = max(_STEPPING_BUDGET, last_frame_seconds - stepping_seconds)
        affordable = self._dt * budget / max(stepping_seconds, 1e-9)
        self._dt = min(wanted, max(affordable, STEP))
        self._slowed_frames = self._slowed_frames + 1 if self._dt < wanted else 0
        if self._slowed_frames > _FRAMES_BEFORE_WARNING:
            self._warn_once.warn("slow steps", _TOO_SLOW)
        return self._dt
