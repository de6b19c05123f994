"""A model's animations, laid out so that all its instances are sampled at once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask

STEP, LINEAR, CUBIC = range(3)
NO_CURVE = -1


class Curve(NamedTuple):
    """One field of one part, through one clip."""

    clip: int
    part: int
    mode: int
    times: Floats  # which never go back
    values: Floats  # a row a key; if cubic, three: the slope in, the value, the slope out


class Tracks:
    """Every curve of one field. The first few hold each target, a part, at rest.

    `curves_of[clip, target]` is a curve's number, and `moves` says which are not constant.
    """

    def __init__(
        self, curves: Sequence[Curve], rest: Mapping[int, Floats], lengths: Floats, *, turns: bool
    ) -> None:
        self._turns = turns
        self.targets = np.array(sorted(rest))
        self.width = max(map(len, rest.values()))
        still = [Curve(0, part, STEP, np.zeros(1), rest[part][None]) for part in self.targets]
        clips, parts, modes, times, values = zip(*still, *curves, strict=True)
        self._modes, self._lengths = np.array(modes), lengths.take(clips)
        self.curves_of = np.full((len(lengths), len(still)), NO_CURVE, np.int32)
        places = np.array(clips), self.targets.searchsorted(parts)
        self.curves_of[places[0][len(still) :], places[1][len(still) :]] = range(
            len(still), len(clips)
        )

        counts = np.array([len(keys) for keys in times])
        self._first_key, self._last_key = counts.cumsum() - counts, counts.cumsum() - 1
        self._times = np.concatenate(times, dtype=np.float64)
        # Each curve gets a stretch of one time line, so that one search serves them all.
        self._stretch = 2 * float(lengths.max()) + 1
        self._time_line = self._times + self._stretch * np.arange(len(counts)).repeat(counts)
        rows = counts * np.where(self._modes == CUBIC, 3, 1)
        self._first_row = rows.cumsum() - rows
        self._values = np.concatenate([self._widened(part) for part in values], dtype=np.float32)
        firsts = self._values.take(self._first_row.repeat(rows), axis=0)
        differs = (self._values != firsts).any(axis=1)
        self.moves: Mask = np.logical_or.reduceat(differs, self._first_row) | (self._modes == CUBIC)

    def together(self, clips: Sequence[int]) -> Ints:
        """Each target's curve while these clips play. The last one that has it wins."""
        curves = np.full(len(self.targets), NO_CURVE, np.int32)
        for row in self.curves_of[list(clips)]:
            curves = np.where(row == NO_CURVE, curves, row)
        return curves

    def sample(self, curves: Ints, clock: Floats, loop: Mask) -> Floats:
        """Each curve's value, `clock` seconds after its clip began."""
        lengths, first, last = (
            self._lengths[curves],
            self._first_key[curves],
            self._last_key[curves],
        )
        clock = np.where(loop, clock % np.maximum(lengths, 1e-9), clock.clip(0, lengths))
        found = self._time_line.searchsorted(clock + self._stretch * curves, side="right")
        before, after = (found - 1).clip(first, last), found.clip(first, last)
        gap, modes = self._times[after] - self._times[before], self._modes[curves]
        share = (clock - self._times[before]) / np.where(gap > 0, gap, np.inf) * (modes != STEP)
        is_cubic = modes == CUBIC
        start, end = (
            self._first_row[curves] + (key - first) * (1 + 2 * is_cubic) + is_cubic
            for key in (before, after)
        )
        ends = self._values.take([start, end], axis=0).astype(np.float64)
        values = self.blend(ends[0], ends[1], share)
        if is_cubic.any():
            slopes = self._values.take([start + 1, end - 1], axis=0, mode="clip") * gap[:, None]
            curved = _hermite(ends[:, is_cubic], slopes[:, is_cubic], share[is_cubic, None])
            values[is_cubic] = _normalised(curved) if self._turns else curved
        return values

    def blend(self, start: Floats, end: Floats, share: Floats) -> Floats:
        """Rotations go the short way round, at an even speed."""
        if not self._turns:
            return start + (end - start) * share[:, None]
        cosine = np.einsum("ij,ij->i", start, end)
        angle = np.arccos(np.abs(cosine).clip(max=1)).clip(min=1e-6)
        leaving, coming = np.sin((1 - share) * angle), np.copysign(np.sin(share * angle), cosine)
        return _normalised(start * leaving[:, None] + end * coming[:, None])

    def _widened(self, values: Floats) -> Floats:
        """Parts may differ in their number of morph weights."""
        missing = self.width - values.shape[1]
        return np.pad(values, ((0, 0), (0, missing))) if missing else values


class Clips:
    """`tracks` is by field: a Transform's "position", "rotation" or "scale", or "weights"."""

    def __init__(
        self, lengths: Mapping[str, float] | None = None, tracks: Mapping[str, Tracks] | None = None
    ) -> None:
        self.lengths = dict(lengths or {})  # in seconds, by name
        self.numbers = {name: number for number, name in enumerate(self.lengths)}
        self.tracks = dict(tracks or {})


def _hermite(ends: Floats, slopes: Floats, t: Floats) -> Floats:
    start, end, leaving, arriving = ends[0], ends[1], slopes[0], slopes[1]
    eased = t * t * (3 - 2 * t)
    return np.asarray(
        start + (end - start) * eased + t * (1 - t) * ((1 - t) * leaving - t * arriving)
    )


def _normalised(quaternions: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", quaternions, quaternions))[:, None]
    return np.where(lengths > 0, quaternions / np.maximum(lengths, 1e-300), (1, 0, 0, 0))
