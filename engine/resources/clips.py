"""A model's animation clips, laid out so that all its instances are sampled at once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask

STEP, LINEAR, CUBIC = range(3)
NO_CURVE = -1
_BEFORE_AND_AFTER = np.array([[1], [0]])
_NOISE = 1e-4  # by which an exporter's baked keys differ where nothing moves


class Curve(NamedTuple):
    """The keyframes of one field of one model part, in one clip."""

    clip: int
    part: int
    # STEP, LINEAR or CUBIC
    mode: int
    times: Floats  # in seconds, never decreasing
    values: Floats  # a row for each key, or if cubic three: in-tangent, value, out-tangent


class Tracks:
    """All the curves of one field, such as rotation, across a model's parts and clips.

    `targets` lists the parts that are animated. The first `len(targets)` curves hold their rest
    values. `curves_of[clip, target]` is a curve's index or NO_CURVE, and `moves` says which curves
    are not constant.
    """

    def __init__(
        self,
        curves: Sequence[Curve],
        rest: Mapping[int, Floats],
        lengths: Floats,
        *,
        is_rotation: bool,
    ) -> None:
        self._is_rotation = is_rotation
        self.targets = np.array(sorted(rest))
        self.width = max(map(len, rest.values()))
        rest_curves = [Curve(0, part, STEP, np.zeros(1), rest[part][None]) for part in self.targets]
        clips, parts, modes, times, values = zip(*rest_curves, *curves, strict=True)
        self._modes, self._lengths = np.array(modes), lengths.take(clips)
        self.curves_of = np.full((len(lengths), len(rest_curves)), NO_CURVE, np.int32)
        first = len(rest_curves)
        columns = self.targets.searchsorted(parts)[first:]
        self.curves_of[np.array(clips)[first:], columns] = range(first, len(clips))

        counts = np.array([len(keys) for keys in times])
        self._first_key, self._last_key = counts.cumsum() - counts, counts.cumsum() - 1
        self._times = np.concatenate(times, dtype=np.float64)
        # Each curve gets its own interval of one timeline, so that one search serves them all.
        self._interval = 2 * float(lengths.max()) + 1
        self._timeline = self._times + self._interval * np.arange(len(counts)).repeat(counts)
        rows = counts * np.where(self._modes == CUBIC, 3, 1)
        self._first_row = rows.cumsum() - rows
        self._values = np.concatenate([self._padded(part) for part in values], dtype=np.float32)
        firsts = self._values.take(self._first_row.repeat(rows), axis=0)
        differs = (self._values != firsts).any(axis=1)
        self.moves: Mask = np.logical_or.reduceat(differs, self._first_row) | (self._modes == CUBIC)
        self._has_steps = bool((self._modes[first:] == STEP).any())
        self._has_cubics = bool((self._modes == CUBIC).any())

    def largest_magnitude(self) -> float:
        """Return the largest absolute value of any key, or NaN if one is NaN."""
        return float(np.abs(self._values).max())

    def curves(self) -> Iterator[Curve]:
        """Yield the clips' curves, with their values padded to `width`."""
        for clip, column in np.argwhere(self.curves_of != NO_CURVE).tolist():
            curve = self.curves_of.item(clip, column)
            times, mode, first = self.times_of(curve), self._modes[curve], self._first_row[curve]
            values = self._values[first : first + len(times) * (3 if mode == CUBIC else 1)]
            yield Curve(clip, self.targets.item(column), int(mode), times, values)

    def times_of(self, curve: int) -> Floats:
        """Return the times of a curve's keys."""
        return self._times[self._first_key[curve] : self._last_key[curve] + 1]

    def parts_that_move(self) -> list[int]:
        """Return the parts whose value changes within some clip."""
        first = self._first_row + (self._modes == CUBIC)
        keys = self._last_key - self._first_key + 1
        owners, stride = np.arange(len(keys)).repeat(keys), np.where(self._modes == CUBIC, 3, 1)
        rows = first[owners] + (np.arange(len(owners)) - self._first_key[owners]) * stride[owners]
        changes = np.abs(self._values[rows] - self._values[first[owners]]).max(axis=1)
        return self._parts_with(np.maximum.reduceat(changes, self._first_key) > _NOISE)

    def parts_that_leave_rest(self) -> list[int]:
        """Return the parts that some clip moves, or holds away from their rest values."""
        held = self._values[self._first_row + (self._modes == CUBIC)][self.curves_of]
        rest = self._values[: len(self.targets)]
        gaps = np.abs(held - rest).max(axis=2)
        if self._is_rotation:
            gaps = np.minimum(gaps, np.abs(held + rest).max(axis=2))
        is_away = ((gaps > _NOISE) & (self.curves_of != NO_CURVE)).any(axis=0)
        return sorted({*self.targets[is_away].tolist(), *self.parts_that_move()})

    def _parts_with(self, is_chosen: Mask) -> list[int]:
        has_one = (is_chosen[self.curves_of] & (self.curves_of != NO_CURVE)).any(axis=0)
        parts: list[int] = self.targets[has_one].tolist()
        return parts

    def merged_curves(self, clips: Sequence[int]) -> Ints:
        """Return each target's curve while these clips play. The last clip that has one wins."""
        curves = np.full(len(self.targets), NO_CURVE, np.int32)
        for row in self.curves_of[list(clips)]:
            curves = np.where(row == NO_CURVE, curves, row)
        return curves

    def sample(self, curves: Ints, clock: Floats, loop: Mask) -> Floats:
        """Return each curve's value, `clock` seconds after its clip began."""
        lengths = self._lengths.take(curves)
        first, last = self._first_key.take(curves), self._last_key.take(curves)
        looped = clock % np.maximum(lengths, 1e-9)
        if np.count_nonzero(loop) < len(loop):  # `clip` is slower on short arrays
            looped = np.where(loop, looped, np.minimum(np.maximum(clock, 0), lengths))
        clock = looped
        found = self._timeline.searchsorted(clock + self._interval * curves, side="right")
        keys = np.minimum(np.maximum(found - _BEFORE_AND_AFTER, first), last)
        start, end = self._times.take(keys)
        gap, rows = end - start, keys - first
        fraction = (clock - start) / np.where(gap > 0, gap, np.inf)
        if self._has_steps:
            fraction *= self._modes.take(curves) != STEP
        has_cubic = self._has_cubics and (is_cubic := self._modes.take(curves) == CUBIC).any()
        if has_cubic:
            rows = rows * (1 + 2 * is_cubic) + is_cubic
        rows += self._first_row.take(curves)
        ends = self._values.take(rows, axis=0).astype(np.float64)
        values = self.blend(ends[0], ends[1], fraction)
        if has_cubic:
            beside = [rows[0] + 1, rows[1] - 1]
            tangents = self._values.take(beside, axis=0, mode="clip") * gap[:, None]
            curved = _hermite(ends[:, is_cubic], tangents[:, is_cubic], fraction[is_cubic, None])
            values[is_cubic] = _normalised(curved) if self._is_rotation else curved
        return values

    def blend(self, start: Floats, end: Floats, fraction: Floats) -> Floats:
        """Interpolate between two arrays of values: rotations by slerp, and the rest linearly."""
        if not self._is_rotation:
            return start + (end - start) * fraction[:, None]
        cosine = np.einsum("ij,ij->i", start, end)
        angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-6)
        start_weight = np.sin((1 - fraction) * angle)
        end_weight = np.copysign(np.sin(fraction * angle), cosine)
        return _normalised(start * start_weight[:, None] + end * end_weight[:, None])

    def _padded(self, values: Floats) -> Floats:
        """Pad values to `width`, since parts may differ in their number of morph weights."""
        missing = self.width - values.shape[1]
        return np.pad(values, ((0, 0), (0, missing))) if missing else values


class Clips:
    """A model's clips: their names, their lengths and their tracks.

    `tracks` is keyed by field, such as "rotation": world/animated_fields.py lists the names.
    """

    def __init__(
        self, lengths: Mapping[str, float] | None = None, tracks: Mapping[str, Tracks] | None = None
    ) -> None:
        self.lengths = dict(lengths or {})  # in seconds, by name
        self.numbers = {name: number for number, name in enumerate(self.lengths)}
        self.tracks = dict(tracks or {})

    def with_curves(self) -> list[str]:
        """Return the names of the clips that are not empty."""
        rows = [tracks.curves_of for tracks in self.tracks.values()]
        return [name for name, at in self.numbers.items() if any(it[at].max() >= 0 for it in rows)]


def _hermite(ends: Floats, tangents: Floats, t: Floats) -> Floats:
    """Evaluate cubic Hermite splines, from their two end values and two tangents."""
    start, end, out_tangent, in_tangent = ends[0], ends[1], tangents[0], tangents[1]
    eased = t * t * (3 - 2 * t)
    return np.asarray(
        start + (end - start) * eased + t * (1 - t) * ((1 - t) * out_tangent - t * in_tangent)
    )


def _normalised(quaternions: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", quaternions, quaternions))[:, None]
    if np.count_nonzero(lengths) == len(lengths):
        return np.asarray(quaternions / lengths)
    return np.where(lengths > 0, quaternions / np.maximum(lengths, 1e-300), (1, 0, 0, 0))
