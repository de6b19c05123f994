"""Works out all the tweens of one component field at once, in arrays."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np

from engine.components import Record, Transform
from engine.components.fields import Color, Limited, LiveVector, Numbers, Pair, Size
from engine.components.record import Field, fields_of, row_of
from engine.maths.arrays import Floats, Ints, Mask
from engine.scripting.timers import ROUNDING

Ease = Callable[[float], float]
EASES: dict[str, Callable[[Any], Any]] = {  # of a number, or of an array
    "smooth": lambda t: t * t * (3 - 2 * t),
    "linear": lambda t: t,
    "in": lambda t: t * t,
    "out": lambda t: t * (2 - t),
}
_CURVES = list(EASES.values())
_OWN_EASE = len(_CURVES)  # stands for a function of the game's
_ROTATION = fields_of(Transform)["rotation"]

_Tween = TypeVar("_Tween")


def trackable_field(target: object, name: str) -> Field[Any, Any] | None:
    """Return a component's field if it is stored as it reads, and each part has just two limits."""
    kind = type(target)
    if not (isinstance(target, Record) and kind.__setattr__ is Record.__setattr__):
        return None
    if kind.__hash__ is not Record.__hash__:  # a game's subclass may compare by value
        return None
    field = getattr(kind, name, None)
    if isinstance(field, LiveVector | Limited | Color | Pair | Size):
        return field
    return field if field is _ROTATION or type(field) is Numbers else None


class Track(Generic[_Tween]):
    """The running tweens of one field, in any of its class's components."""

    def __init__(self, field: Field[Any, Any]) -> None:
        self._field = field
        self._width = field.table.columns[field.name][0].size
        self._tweens: list[_Tween] = []
        self._targets: list[Any] = []
        self._target_set: set[Any] = set()  # the same: a set is far quicker to copy than to fill
        self._index_of: dict[_Tween, int] = {}
        # A column for each tween: its start, length, ease and row, and its first and last values.
        self._numbers: Floats = np.zeros((4 + 2 * self._width, 0))

    def __len__(self) -> int:
        return len(self._tweens)

    def add(
        self,
        tween: _Tween,
        start: float,
        seconds: float,
        ease: Ease,
        target: Record,
        ends: list[float],
    ) -> None:
        """Add a tween. `ends` has the parts of its first value, and then of its last."""
        index = self._index_of[tween] = len(self._tweens)
        self._tweens.append(tween)
        self._targets.append(target)
        self._target_set.add(target)
        if index == self._numbers.shape[1]:
            self._numbers = np.pad(self._numbers, ((0, 0), (0, index + 16)))
        curve = _CURVES.index(ease) if ease in _CURVES else _OWN_EASE
        self._numbers[:, index] = start, seconds, curve, row_of(target), *ends

    def remove(self, tween: _Tween) -> None:
        index, last = self._index_of.pop(tween), self._tweens.pop()
        self._target_set.remove(self._targets[index])
        target = self._targets.pop()
        if last is not tween:
            self._tweens[index], self._targets[index], self._index_of[last] = last, target, index
            self._numbers[:, index] = self._numbers[:, len(self._tweens)]

    def write(
        self, time: float, own_progress: Callable[[_Tween], float]
    ) -> tuple[Iterable[Any], Iterable[_Tween]]:
        """Write each tween's value at a time. `own_progress` answers for a game's own ease.

        Returns the components that were written, and the tweens that are left to the caller: those
        whose time is up, and those whose value the field may refuse.
        """
        numbers = self._numbers[:, : len(self)]
        elapsed = time - numbers[0]
        is_left = elapsed >= numbers[1] - ROUNDING
        is_chosen, written = (elapsed > ROUNDING) & ~is_left, self._target_set
        chosen = np.flatnonzero(is_chosen)
        if len(chosen) < len(self):
            written = written.difference(_at(self._targets, np.flatnonzero(~is_chosen)))
            numbers, elapsed = numbers.take(chosen, axis=1), elapsed[chosen]
        progress, eases, rows = elapsed / numbers[1], numbers[2], numbers[3].astype(np.intp)
        counts = np.bincount(eases.astype(np.intp), minlength=_OWN_EASE + 1).tolist()
        for number, curve in enumerate(_CURVES):
            if counts[number]:
                progress = np.where(eases == number, curve(progress), progress)
        first, last = numbers[4 : 4 + self._width], numbers[4 + self._width :]
        if counts[_OWN_EASE]:
            is_own = eases == _OWN_EASE
            progress[is_own] = list(map(own_progress, _at(self._tweens, chosen[is_own])))
            with np.errstate(all="ignore"):
                values = self._between(first, last, progress)
            is_safe = self._are_safe(values, progress)
            is_left[chosen[~is_safe]] = True
            rows, values = rows[is_safe], values[:, is_safe]
        else:
            values = self._between(first, last, progress)
        if len(rows):
            self._field.table.write(
                self._field.name, rows, values.T if self._width > 1 else values[0]
            )
        return written, _at(self._tweens, np.flatnonzero(is_left))

    def _between(self, first: Floats, last: Floats, progress: Floats) -> Floats:
        if self._field is _ROTATION:
            return _slerp(first, last, progress)
        values = first + (last - first) * progress
        # Rounding must not carry a colour past 1; an ease of the game's own may overshoot.
        clipped = np.minimum(np.maximum(values, np.minimum(first, last)), np.maximum(first, last))
        np.copyto(values, clipped, where=(progress >= 0) & (progress <= 1))
        return values

    def _are_safe(self, values: Floats, progress: Floats) -> Mask:
        """Return which values the field is sure to accept."""
        is_finite: Mask = np.asarray(np.isfinite(values).all(axis=0))
        overshoots = is_finite & ((progress < 0) | (progress > 1))
        if self._field is not _ROTATION and overshoots.any():
            try:
                for extreme in (
                    values[:, overshoots].min(axis=1),
                    values[:, overshoots].max(axis=1),
                ):
                    self._field.encode(extreme.tolist() if self._width > 1 else extreme.item())
            except ValueError:
                return is_finite & ~overshoots
        return is_finite


def _at(items: list[Any], indices: Ints) -> Iterable[Any]:
    return map(items.__getitem__, indices.tolist())


def _slerp(first: Floats, last: Floats, progress: Floats) -> Floats:
    """Return unit quaternions along the shorter arcs. Each column is one quaternion."""
    cosine = np.einsum("ij,ij->j", first, last)
    # The tiny angle that stands in for none gives the weights of a straight line.
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-9)
    values: Floats = first * np.sin(angle * (1 - progress))
    values += last * (np.sin(angle * progress) * np.copysign(1, cosine))
    values /= np.sqrt(np.einsum("ij,ij->j", values, values))
    return values
