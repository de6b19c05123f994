"""Keeping a window that is drawn in software quick enough to play."""

import statistics

_SCALES = (1, 0.85, 0.7, 0.6, 0.5, 0.42, 1 / 3, 1 / 4)
_SLOW = 1 / 18  # seconds a frame: a margin on 15 frames a second
_SAMPLES = 3  # their median passes over a single hitch
_PATIENCE = 20  # quick frames before it tries a larger picture


class Pacer:
    """Chooses the share of the window's size that the scene is drawn at."""

    def __init__(self) -> None:
        self._step = 0
        self._times: list[float] = []  # at this step

    def next_scale(self, last_frame_seconds: float) -> float:
        self._times = [*self._times[-_PATIENCE:], last_frame_seconds]
        step, recent = self._step, statistics.median(self._times[-_SAMPLES:])
        if len(self._times) >= _SAMPLES and recent > _SLOW:
            fitting = (
                index for index in range(step, len(_SCALES)) if self._at(index, recent) <= _SLOW
            )
            step = next(fitting, len(_SCALES) - 1)
        elif len(self._times) > _PATIENCE and step:
            step -= self._at(step - 1, statistics.median(self._times)) < 0.95 * _SLOW
        if step != self._step:
            self._step, self._times = step, []
        return _SCALES[step]

    def _at(self, step: int, seconds: float) -> float:
        """What a frame would take, if all its time went with its count of pixels."""
        return seconds * (_SCALES[step] / _SCALES[self._step]) ** 2
