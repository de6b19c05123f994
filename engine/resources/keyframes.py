"""Stores the keyframes of many curves, and interpolates between them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask

STEP, LINEAR, CUBIC = range(3)


class Keyframes:
    """Has the keys of many curves in flat arrays. Each of `values` has the same width.

    A curve with n keys has n + 1 *segments*, of which the first and the last are constant.
    A segment is a row of coefficients, so that sampling takes one search and one look-up.
    They are worked out when a curve is first played, since a game may use few of a model's clips.
    """

    def __init__(
        self,
        modes: Ints,
        times: Sequence[Floats],
        values: Sequence[Floats],
        lengths: Floats,
        *,
        is_rotation: bool,
    ) -> None:
        self.modes, self._lengths, self._is_rotation = modes, lengths, is_rotation
        self.counts: Ints = np.array([len(keys) for keys in times])
        self.first_key: Ints = self.counts.cumsum() - self.counts
        self.times: Floats = np.concatenate(times, dtype=np.float64)
        rows = self.counts * np.where(modes == CUBIC, 3, 1)
        self.first_row: Ints = rows.cumsum() - rows
        self.values: Floats = np.concatenate(values, dtype=np.float32)
        self._terms = 4 if (modes == CUBIC).any() else 2
        self._has_segments: Mask = np.zeros(len(modes), bool)
        # Each curve gets its own interval of one timeline, so that one search serves them all.
        self._interval = 2 * float(lengths.max()) + 1

    @cached_property
    def _timeline(self) -> Floats:
        """The time from which each segment applies, apart from the very first."""
        starts = self._interval * np.arange(len(self.counts))
        keys = self.times.clip(-0.25, self._interval / 2) + starts.repeat(self.counts)
        return np.insert(keys, self.first_key[1:], starts[1:] - 0.25)

    @cached_property
    def _segments(self) -> Floats:
        """Each segment's start time, its rate, and its terms. Unused rows take no memory."""
        return np.zeros((len(self._timeline) + 1, 2 + self._terms * self.values.shape[1]))

    def sampler(self, curves: Ints, loop: Mask) -> "Sampler":
        """Return what samples these curves, at any times."""
        is_ready = self._has_segments.take(curves)
        if np.count_nonzero(is_ready) < len(curves):
            self._make_segments(np.unique(curves[~is_ready]))
        is_cubic = self.modes.take(curves) == CUBIC if self._terms == 4 else None
        return Sampler(self, self._lengths.take(curves), loop, self._interval * curves, is_cubic)

    def interpolate(self, clock: Floats, offsets: Floats, is_cubic: Mask | None) -> Floats:
        """Return the values of the curves that start at `offsets` on the timeline."""
        found = self._timeline.searchsorted(clock + offsets, "right")
        columns = self._segments.take(found, axis=0).T.copy()  # so that each is contiguous
        along = (clock - columns[0]) * columns[1]
        terms = columns[2:].reshape(self._terms, self.values.shape[1], len(clock))
        if self._is_rotation:
            values = terms[0] * np.cos(along) + terms[1] * np.sin(along)
        else:
            values = terms[0] + terms[1] * along
        if is_cubic is not None and np.count_nonzero(is_cubic):
            t, (start, slope, bend, twist) = along[is_cubic], terms[..., is_cubic]
            curved = start + t * (slope + t * (bend + t * twist))
            values[:, is_cubic] = normalised(curved.T).T if self._is_rotation else curved
        return np.asarray(values.T)

    def _make_segments(self, curves: Ints) -> None:
        counts = self.counts[curves] + 1
        owners = curves.repeat(counts)
        numbers = np.arange(len(owners)) - (counts.cumsum() - counts).repeat(counts)
        keys = np.array([numbers - 1, numbers]).clip(0, self.counts[owners] - 1)  # at each end
        start_time, end_time = self.times[self.first_key[owners] + keys]
        gap, is_cubic = end_time - start_time, self.modes[owners] == CUBIC
        rate = (self.modes[owners] != STEP) / np.where(gap > 0, gap, np.inf)
        rows = self.first_row[owners] + np.where(is_cubic, 3 * keys + 1, keys)
        start, end = self.values.take(rows, axis=0).astype(np.float64)

        terms = np.zeros((self._terms, *start.shape))
        if self._is_rotation:
            terms[0], terms[1], angle = _arcs(start, end)
            rate *= np.where(is_cubic, 1, angle)
        else:
            terms[:2] = start, end - start
        if is_cubic.any():
            beside = [rows[0] + 1, rows[1] - 1]
            tangents = self.values.take(beside, axis=0, mode="clip") * gap[:, None]
            terms[:, is_cubic] = _hermite(start, end, *tangents)[:, is_cubic]
        segments = self.first_key[owners] + owners + numbers
        self._segments[segments] = np.column_stack([start_time, rate, *terms])
        self._has_segments[curves] = True


class Sampler:
    """Samples a choice of curves, each of which loops or stops at the ends of its clip."""

    def __init__(
        self, keys: Keyframes, lengths: Floats, loop: Mask, offsets: Floats, is_cubic: Mask | None
    ) -> None:
        self._keys, self._offsets, self._is_cubic = keys, offsets, is_cubic
        self._lengths, self._periods = lengths, np.maximum(lengths, 1e-9)
        self._loop = None if np.count_nonzero(loop) == len(loop) else loop

    def at(self, clock: Floats) -> Floats:
        """Return each curve's value, `clock` seconds after its clip began."""
        within = clock % self._periods
        if self._loop is not None:  # `clip` is slower on short arrays
            within = np.where(self._loop, within, np.minimum(np.maximum(clock, 0), self._lengths))
        return self._keys.interpolate(within, self._offsets, self._is_cubic)


def normalised(quaternions: Floats) -> Floats:
    """Return quaternions of unit length. One of no length becomes the identity."""
    lengths = np.sqrt(np.einsum("ij,ij->i", quaternions, quaternions))[:, None]
    if np.count_nonzero(lengths) == len(lengths):
        return np.asarray(quaternions / lengths)
    return np.where(lengths > 0, quaternions / np.maximum(lengths, 1e-300), (1, 0, 0, 0))


def _arcs(start: Floats, end: Floats) -> tuple[Floats, Floats, Floats]:
    """Return a, b and an angle, such that slerp is a cos(t angle) + b sin(t angle)."""
    start, end = normalised(start), normalised(end)
    cosine = np.einsum("ij,ij->i", start, end)[:, None]
    across = (end - start * cosine) * np.copysign(1, cosine)  # the shorter way round
    sine = np.linalg.norm(across, axis=1, keepdims=True)
    return start, across / np.maximum(sine, 1e-300), np.arctan2(sine, np.abs(cosine))[:, 0]


def _hermite(start: Floats, end: Floats, out_tangent: Floats, in_tangent: Floats) -> Floats:
    """Return the coefficients of 1, t, t² and t³ in cubic Hermite splines."""
    twist = out_tangent + in_tangent - 2 * (end - start)
    return np.array([start, out_tangent, end - start - out_tangent - twist, twist])
