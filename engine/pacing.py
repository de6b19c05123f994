"""Keeping a window that is drawn in software quick enough to steer."""

_SLOW = 1 / 15  # seconds a frame
_SETTLING = 0.3  # seconds of rest after which the picture is sharp again


class Pacer:
    """If whole frames are slow, they are drawn at half size for as long as the player moves."""

    def __init__(self) -> None:
        self._scale = 1.0
        self._is_slow = False
        self._rested = _SETTLING

    def next_scale(self, last_frame_seconds: float, *, moving: bool) -> float:
        if self._scale == 1:
            self._is_slow = last_frame_seconds > _SLOW
        self._rested = 0 if moving else self._rested + last_frame_seconds
        self._scale = 0.5 if self._is_slow and self._rested < _SETTLING else 1
        return self._scale
