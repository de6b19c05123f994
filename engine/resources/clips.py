"""A model's animation clips, laid out so that all its instances are sampled at once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.keyframes import CUBIC, STEP, Keyframes, normalised

NO_CURVE = -1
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
        self.curves_of = np.full((len(lengths), len(rest_curves)), NO_CURVE, np.int32)
        first = len(rest_curves)
        columns = self.targets.searchsorted(parts)[first:]
        self.curves_of[np.array(clips)[first:], columns] = range(first, len(clips))

        self.keys = keys = Keyframes(
            np.array(modes),
            times,
            [self._padded(part) for part in values],
            lengths.take(clips),
            is_rotation=is_rotation,
        )
        rows = np.diff(keys.first_row, append=len(keys.values))
        differs = (keys.values != keys.values.take(keys.first_row.repeat(rows), axis=0)).any(axis=1)
        self.moves: Mask = np.logical_or.reduceat(differs, keys.first_row) | (keys.modes == CUBIC)

    def largest_magnitude(self) -> float:
        """Return the largest absolute value of any key, or NaN if one is NaN."""
        return float(np.abs(self.keys.values).max())

    def curves(self) -> Iterator[Curve]:
        """Yield the clips' curves, with their values padded to `width`."""
        keys = self.keys
        for clip, column in np.argwhere(self.curves_of != NO_CURVE).tolist():
            curve = self.curves_of.item(clip, column)
            times, mode, first = self.times_of(curve), keys.modes[curve], keys.first_row[curve]
            values = keys.values[first : first + len(times) * (3 if mode == CUBIC else 1)]
            yield Curve(clip, self.targets.item(column), int(mode), times, values)

    def times_of(self, curve: int) -> Floats:
        """Return the times of a curve's keys."""
        first = self.keys.first_key[curve]
        return self.keys.times[first : first + self.keys.counts[curve]]

    def parts_that_move(self) -> list[int]:
        """Return the parts whose value changes within some clip."""
        keys, is_cubic = self.keys, self.keys.modes == CUBIC
        first, stride = keys.first_row + is_cubic, np.where(is_cubic, 3, 1)
        owners = np.arange(len(first)).repeat(keys.counts)
        rows = first[owners] + (np.arange(len(owners)) - keys.first_key[owners]) * stride[owners]
        changes = np.abs(keys.values[rows] - keys.values[first[owners]]).max(axis=1)
        return self._parts_with(np.maximum.reduceat(changes, keys.first_key) > _NOISE)

    def parts_that_leave_rest(self) -> list[int]:
        """Return the parts that some clip moves, or holds away from their rest values."""
        keys = self.keys
        held = keys.values[keys.first_row + (keys.modes == CUBIC)][self.curves_of]
        rest = keys.values[: len(self.targets)]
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
        return self.keys.sampler(curves, loop).at(clock)

    def blend(self, start: Floats, end: Floats, fraction: Floats) -> Floats:
        """Interpolate between two arrays of values: rotations by slerp, and the rest linearly."""
        if not self._is_rotation:
            return start + (end - start) * fraction[:, None]
        cosine = np.einsum("ij,ij->i", start, end)
        angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-6)
        start_weight = np.sin((1 - fraction) * angle)
        end_weight = np.copysign(np.sin(fraction * angle), cosine)
        return normalised(start * start_weight[:, None] + end * end_weight[:, None])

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
