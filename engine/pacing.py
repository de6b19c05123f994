"""Keeping a window quick enough to play, with a smaller picture."""

import itertools
import statistics

from engine.lighting.quality import SKETCHY_SCALE

_SCALES = (1, 0.85, 0.7, 0.6, 0.5, 0.42, 1 / 3, 1 / 4, 1 / 5, 1 / 6, 1 / 8, 1 / 8)
_OVERLAPPED = len(_SCALES) - 1  # the last resort, since the picture then answers the mouse later
_WITHOUT_OVERLAP = 1.25  # times as long
# The seconds that a frame may take at each: 15 a second, with a margin while that costs little.
_SLOW = [1 / 18 if scale > 1 / 4 else 1 / 15 for scale in _SCALES]
_BOLDEST = _SCALES.index(1 / 4)  # past this it goes a step at a time
_SAMPLES = 3  # their median passes over a single hitch
_PATIENCE = 20  # quick frames before it tries a larger picture
_LONGEST_HOLD = 40  # milliseconds that a picture may wait for the next frame's work


class Pacer:
    """Chooses the share of the window's size that the scene is drawn at."""

    def __init__(self) -> None:
        self._step = 0
        self._times: list[float] = []  # at this step
        self._frames = 0
        # Only if that is needed from the start: its shaders take seconds to compile the first time.
        self.may_sketch = False

    def next_scale(self, last_frame_seconds: float) -> float:
        self._times = [*self._times[-_PATIENCE:], last_frame_seconds]
        step, recent = self._step, statistics.median(self._times[-_SAMPLES:])
        if len(self._times) >= _SAMPLES and recent > _SLOW[step]:
            fitting = (it for it in range(step, _BOLDEST) if self._at(it, recent) <= _SLOW[it])
            step = next(fitting, min(max(step + 1, _BOLDEST), len(_SCALES) - 1))
        elif len(self._times) > _PATIENCE and step:
            step -= self._at(step - 1, statistics.median(self._times)) < 0.95 * _SLOW[step - 1]
        if step != self._step:
            self._step, self._times = step, []
        self._frames += 1
        self.may_sketch |= self._frames <= _PATIENCE and _SCALES[step] <= SKETCHY_SCALE
        return _SCALES[step]

    def overlaps(self, system_ms: dict[str, float]) -> bool:
        """Whether to work out the next frame, up to its drawing, before this one is shown."""
        early = itertools.takewhile(lambda name: name != "shadows", system_ms)
        return self._step == _OVERLAPPED and sum(system_ms[it] for it in early) < _LONGEST_HOLD

    def _at(self, step: int, seconds: float) -> float:
        """What a frame would take. In the smallest pictures, most of its time is not in pixels."""
        if self._step == _OVERLAPPED:
            return seconds * _WITHOUT_OVERLAP
        in_pixels = 1 if step < _BOLDEST else 1 / 3
        return seconds * (1 + in_pixels * ((_SCALES[step] / _SCALES[self._step]) ** 2 - 1))
