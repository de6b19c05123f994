"""Keeps the frame rate up with dynamic resolution, which draws the scene smaller."""

import itertools
import statistics

_SCALES = (1, 0.85, 0.7, 0.6, 0.5, 0.42, 1 / 3, 1 / 4)
_FRAME_BUDGET = 1 / 18  # seconds, in software
_FIRST_PIXELS = 640 * 360  # at most, so that the first frames are not the slowest
_SAMPLES = 3  # frames; their median ignores a single hitch
_SETTLING_FRAMES = 20  # quick frames before it tries a larger picture
_COUNTED_GAME_TIME = 1 / 30  # seconds of a frame: a smaller picture cannot make up for more

_GPU_SCALES = _SCALES[: _SCALES.index(0.5) + 1]
_GPU_BUDGET = 1 / 30  # seconds: no screen refreshes more slowly, so vsync never looks like load
_GPU_LEAD = 1.25  # how many times the CPU's time the GPU must take to be what holds a frame up
_HEADROOM = 0.85  # a new size is expected to use at most this share of the budget
_WORTHWHILE = 0.95  # a smaller picture must take under this share of the larger one's time
_GPU_SAMPLES = 9  # frames in a decision. Their median ignores those still at the last size
_FIRST_WAIT, _LONGEST_WAIT = 8, 512  # decisions, before a change that failed is tried again


class SoftwareDynamicResolution:
    """Chooses the share of the window's size that a software renderer draws the scene at."""

    def __init__(self, window_pixels: int = 0) -> None:
        too_large = sum(window_pixels * scale**2 > _FIRST_PIXELS for scale in _SCALES)
        self._step = min(too_large, len(_SCALES) - 1)
        self._times: list[float] = []  # at this step

    @property
    def scale(self) -> float:
        return _SCALES[self._step]

    def next_scale(self, last_frame_seconds: float, game_seconds: float = 0) -> float:
        """Return the next frame's scale.

        `game_seconds` is the part of the last frame that came before any drawing.
        """
        seconds = last_frame_seconds - max(game_seconds - _COUNTED_GAME_TIME, 0)
        self._times = [*self._times[-_SETTLING_FRAMES:], seconds]
        step, recent = self._step, statistics.median(self._times[-_SAMPLES:])
        if len(self._times) >= _SAMPLES and recent > _FRAME_BUDGET:
            steps = range(step, len(_SCALES))
            fitting = (it for it in steps if self._predict_seconds(it, recent) <= _FRAME_BUDGET)
            step = next(fitting, steps[-1])
        elif len(self._times) > _SETTLING_FRAMES and step:
            typical = statistics.median(self._times)
            step -= self._predict_seconds(step - 1, typical) < 0.95 * _FRAME_BUDGET
        if step != self._step:
            self._step, self._times = step, []
        return _SCALES[step]

    def _predict_seconds(self, step: int, seconds: float) -> float:
        """Return a frame's expected time at `step`, given its time at the present one."""
        return seconds * (_SCALES[step] / _SCALES[self._step]) ** 2


class DynamicResolution:
    """Chooses the share of the window's size that a GPU draws the scene at.

    It goes by the GPU's own time. A frame's whole time also holds the wait for the screen and the
    game's Python, and a smaller picture shortens neither.
    """

    def __init__(self) -> None:
        self._step = 0
        self._samples: list[tuple[float, float]] = []  # each frame's GPU time, and its budget
        self._last_change: tuple[int, float] | None = None  # the step that was left, and its time
        self._wait = _FIRST_WAIT
        self._shrink_wait = self._grow_wait = 0

    @property
    def scale(self) -> float:
        return _GPU_SCALES[self._step]

    def add_frame(self, gpu_seconds: float, cpu_seconds: float, frame_seconds: float) -> None:
        """Record one frame's times. Every few frames, this may change `scale`."""
        # A timer also counts the time for which the GPU waited on the CPU within a frame.
        busy = min(gpu_seconds, frame_seconds)
        self._samples.append((busy, max(_GPU_BUDGET, _GPU_LEAD * cpu_seconds)))
        if len(self._samples) == _GPU_SAMPLES:
            seconds, budget = map(statistics.median, zip(*self._samples, strict=True))
            self._samples = []
            if not self._undo_failed_change(seconds, budget):
                self._change_step(seconds, budget)

    def _undo_failed_change(self, seconds: float, budget: float) -> bool:
        """Go back if a larger picture is too slow or a smaller one no quicker, and say if so."""
        change, self._last_change = self._last_change, None
        if change is None:
            return False
        step_before, seconds_before = change
        if self._step < step_before and seconds > budget:
            self._grow_wait = self._wait
        elif self._step > step_before and seconds > _WORTHWHILE * seconds_before:
            self._shrink_wait = self._wait
        else:
            self._wait = _FIRST_WAIT
            return False
        self._step, self._wait = step_before, min(2 * self._wait, _LONGEST_WAIT)
        return True

    def _change_step(self, seconds: float, budget: float) -> None:
        def fits(step: int) -> bool:
            return seconds * (_GPU_SCALES[step] / self.scale) ** 2 <= _HEADROOM * budget

        step, smallest = self._step, len(_GPU_SCALES) - 1
        if seconds > budget and self._shrink_wait <= 0:
            step = next(filter(fits, range(step, smallest)), smallest)
        elif step and fits(step - 1) and self._grow_wait <= 0:
            step -= 1
        self._shrink_wait, self._grow_wait = self._shrink_wait - 1, self._grow_wait - 1
        if step != self._step:
            self._last_change, self._step = (self._step, seconds), step


def ms_before_drawing(system_ms: dict[str, float]) -> float:
    """Return the milliseconds of a frame's systems that come before the first pass."""
    early = itertools.takewhile(lambda name: name not in ("shadows", "prepass"), system_ms)
    return sum(system_ms[name] for name in early)
