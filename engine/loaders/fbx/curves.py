"""Reads and evaluates FBX animation curves, each of which animates one number."""

from dataclasses import dataclass

import numpy as np

from engine.core.limits import KEYS, LARGEST
from engine.loaders.fbx.records import Record
from engine.maths.arrays import Floats, Ints, Mask

# The bits of a key's flags.
_CONSTANT, _LINEAR, _CUBIC = 0x2, 0x4, 0x8
_AUTO, _TCB, _USER = 0x100, 0x200, 0x400
_HOLDS_NEXT = 0x100  # for a constant key
_FLAT_AT_EQUAL_KEYS, _NO_OVERSHOOT = 0x1000, 0x4000
_WEIGHTED = np.array([0x1000000, 0x2000000])  # at a span's start, and at its end
_LETTERS = {"C": _CONSTANT, "L": _LINEAR, "U": _CUBIC}  # FBX 6's

_RATE = 30  # samples a second
_DEGREES_A_SAMPLE = 30  # a turn of over 180 between two samples would go the short way
_SAMPLES_A_CURVE, _SAMPLES_A_SPAN = 4096, 16  # the larger applies, so samples grow with keys
_INSTANT = 1e-5  # seconds


@dataclass(eq=False)
class Curve:
    """Keys, and the span that follows each. `slopes` and `weights` are at a span's two ends."""

    times: Floats  # in seconds
    values: Floats
    flags: Ints
    slopes: Floats
    weights: Floats  # the length of each Bezier handle, as a fraction of the span

    def __post_init__(self) -> None:
        if not (np.abs(self.values) < LARGEST).all():
            raise ValueError("the values of a curve must be finite")
        if not (np.isfinite(self.times).all() and (self.times[1:] >= self.times[:-1]).all()):
            raise ValueError("the times of a curve must rise")

    def sample_times(self, *, is_angle: bool) -> Floats:
        """Return times so close that straight lines between them follow the curve.

        A straight span gets them too, since pivots and inherited scales bend what it moves.
        """
        times, gaps, changes = self.times, np.diff(self.times), np.abs(np.diff(self.values))
        is_step, is_cubic = self._spans_with(_CONSTANT), self._spans_with(_CUBIC)
        moves = (changes > 0) | (is_cubic & self.slopes[:-1].any(axis=1))
        pieces = (gaps * _RATE).round() * moves
        pieces = np.maximum(pieces, np.ceil(is_angle * changes / _DEGREES_A_SAMPLE)) * ~is_step
        most = max(_SAMPLES_A_SPAN, _SAMPLES_A_CURVE // len(times))
        added = (pieces.clip(1, most) - 1).astype(np.intp)
        jumps = np.flatnonzero(is_step & (changes > 0))
        if not added.any() and not len(jumps):
            return times
        spans = np.arange(len(gaps)).repeat(added)
        steps = 1 + np.arange(len(spans)) - (added.cumsum() - added)[spans]
        between = times[spans] + gaps[spans] * steps / (added[spans] + 1)
        return np.concatenate(
            [times, between, times[jumps] + _INSTANT, times[jumps + 1] - _INSTANT]
        )

    def at(self, times: Floats) -> Floats:
        """Return its values at these times. It holds its first and its last value."""
        found = np.interp(times, self.times, self.values)
        if len(self.times) < 2 or np.array_equal(times, self.times):
            return found
        spans = (self.times.searchsorted(times, side="right") - 1).clip(0, len(self.times) - 2)
        is_inside = (self.times[spans] < times) & (times < self.times[spans + 1])
        is_step = is_inside & self._spans_with(_CONSTANT)[spans]
        found[is_step] = self.values[(spans + self._spans_with(_HOLDS_NEXT)[spans])[is_step]]
        if (is_cubic := is_inside & self._spans_with(_CUBIC)[spans]).any():
            found[is_cubic] = self._bezier(spans[is_cubic], times[is_cubic])
        return found

    def _spans_with(self, flag: int) -> Mask:
        return np.asarray(self.flags[:-1] & flag != 0)

    def _bezier(self, spans: Ints, times: Floats) -> Floats:
        gaps = self.times[spans + 1] - self.times[spans]
        along = fraction = (times - self.times[spans]) / gaps
        leaving, arriving = self.weights[spans].T
        if np.abs(self.weights[spans] - 1 / 3).max() > 1e-3:  # time is then a cubic too: bisect it
            along = np.full(len(times), 0.5)
            for step in 0.5 ** np.arange(2, 22):
                is_early = _cubic(0, leaving, 1 - arriving, 1, along) < fraction
                along += np.where(is_early, step, -step)
        first, last = self.values[spans], self.values[spans + 1]
        rise, fall = (self.slopes[spans] * self.weights[spans]).T * gaps
        return _cubic(first, first + rise, last - fall, last, along)


def read_curve(record: Record, ticks_a_second: float) -> Curve | None:
    """Return an FBX 7 curve, or None if it has no keys."""
    KEYS.check(record["KeyTime"].length, "a curve")
    times, values = record["KeyTime"].array() / ticks_a_second, record["KeyValueFloat"].floats(1)
    if len(times) != len(values):
        raise ValueError(f"a curve has {len(times)} times and {len(values)} values")
    if not len(times):
        return None
    curve = _linear(times, values[:, 0])
    flags, runs = record["KeyAttrFlags"].ints(), record["KeyAttrRefCount"].ints()
    if not (flags & (_CONSTANT | _CUBIC)).any():
        return curve
    stored = record["KeyAttrDataFloat"].array()
    # A text file writes the bits of each float as a whole number.
    numbers = stored.astype(np.float32 if stored.dtype.kind == "f" else np.int32).view(np.float32)
    is_whole = len(flags) == len(runs) == len(numbers) / 4
    if not (is_whole and 0 <= runs.min() <= runs.max() <= len(times) == runs.sum()):
        raise ValueError(f"a curve's attributes do not match its {len(times)} keys")
    rows = numbers.reshape(-1, 4).repeat(runs, axis=0)
    curve.flags = flags.repeat(runs)
    curve.slopes = np.nan_to_num(rows[:, :2]).astype(np.float64)
    packed = rows[:, 2:3].view(np.uint32) >> np.array([0, 16]) & 0xFFFF
    curve.weights = np.where(curve.flags[:, None] & _WEIGHTED, (packed / 9999).clip(0, 1), 1 / 3)
    _supply_slopes(curve)
    return curve


def read_old_curve(record: Record, ticks_a_second: float) -> Curve | None:
    """Return the curve of an FBX 6 channel, or None if it has no keys.

    Each key is a time, a value and a capital letter, and then the letter's options.
    """
    words = record["Key"].values
    letters = [i for i, word in enumerate(words) if i >= 2 and isinstance(word, str)]
    letters = [i for i in letters if words[i] in _LETTERS]
    if not letters:
        return None
    pairs = Record("Key", [words[i + back] for i in letters for back in (-2, -1)], []).floats(2)
    curve = _linear(pairs[:, 0] / ticks_a_second, pairs[:, 1])
    for key, index in enumerate(letters):
        options = Record("Key", words[index + 1 : index + 4], [])
        flags = _LETTERS[words[index]]
        if flags == _CUBIC and options.text() in ("s", "b"):
            curve.slopes[key] = options.number(index=1), options.number(index=2)
        elif flags == _CUBIC or (flags == _CONSTANT and options.text() == "n"):
            flags |= _AUTO | _NO_OVERSHOOT if flags == _CUBIC else _HOLDS_NEXT
        curve.flags[key] = flags
    _supply_slopes(curve)
    return curve


def _linear(times: Floats, values: Floats) -> Curve:
    count = len(times)
    slopes, weights = np.zeros((count, 2)), np.full((count, 2), 1 / 3)
    return Curve(times, values, np.full(count, _LINEAR), slopes, weights)


def _supply_slopes(curve: Curve) -> None:
    """Compute the slope at each key whose tangent is automatic, from the keys on either side."""
    flags, times, values = curve.flags, curve.times, curve.values
    is_automatic = (flags & _CUBIC != 0) & (flags & (_AUTO | _TCB) != 0) & (flags & _USER == 0)
    if len(times) < 2 or not is_automatic.any():
        return
    gaps = np.diff(times).clip(min=1e-9)
    chords = np.diff(values) / gaps
    before, after = np.append(chords[0], chords), np.append(chords, chords[-1])
    slopes = before.copy()
    slopes[1:-1] = (values[2:] - values[:-2]) / (gaps[1:] + gaps[:-1])
    steepest = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    steepest[[0, -1]] = 0
    slopes = np.where(flags & _NO_OVERSHOOT, slopes.clip(-steepest, steepest), slopes)
    slopes[(flags & _FLAT_AT_EQUAL_KEYS != 0) & (before * after == 0)] = 0
    curve.slopes[is_automatic, 0] = slopes[is_automatic]
    curve.slopes[:-1][is_automatic[1:], 1] = slopes[1:][is_automatic[1:]]


def _cubic(a: Floats | float, b: Floats, c: Floats, d: Floats | float, t: Floats) -> Floats:
    """Evaluate cubic Bezier curves from their four control values."""
    u = 1 - t
    return np.asarray(u * u * (u * a + 3 * t * b) + t * t * (3 * u * c + t * d))
