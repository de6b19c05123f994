"""Finds the events that clips pass between two times."""

from typing import NamedTuple

import numpy as np

from engine.components.animation import ClipEvent
from engine.core.errors import WorldError
from engine.maths.arrays import Floats, Ints, Mask
from engine.world.animation.clip_set import ClipSet

_ROUNDING = 1e-9  # seconds by which a sum of frames may fall short of an event's time
_KEY_ROUNDING = 1e-4  # seconds by which a clip's length may differ from what its author typed
_MOST_LAPS = 1000  # of one clip in one frame, past which events are dropped


class Passed(NamedTuple):
    """An event that happened, this `fraction` of the way through the frame."""

    fraction: float
    slot: int
    name: str


class Sweep(NamedTuple):
    """The stretch of their clips that some players have just played. Each array has one each."""

    slots: Ints  # of the Animators
    start: Floats
    end: Floats
    direction: Floats  # 1, -1, or 0 if it stands still
    loop: Mask
    is_fresh: Mask  # it has just started or sought, so an event at `start` has not happened yet
    in_cycles: Mask  # its times count cycles and not seconds

    def of(self, players: Ints) -> "Sweep":
        """Return the sweep of some of the players."""
        return Sweep._make(it[players] for it in self)


class EventList:
    """Holds one value of `Animator.events`, checked against a set of clips."""

    def __init__(self, events: tuple[ClipEvent, ...], clips: ClipSet) -> None:
        self._names = [name for *_, name in events]
        self.clips: Ints = np.array([clips.number_of(it[0], "Animator.events") for it in events])
        self._lengths = clips.lengths[self.clips]
        for (clip, time, name), length in zip(events, self._lengths.tolist(), strict=True):
            if time > length + _KEY_ROUNDING:
                raise WorldError(
                    f"Animator.events has {name!r} at {time:g} s of {clip!r}, "
                    f"which lasts only {length:g} s"
                )
        times = np.array([time for _, time, _ in events])
        self._times = np.where(times > self._lengths - _KEY_ROUNDING, self._lengths, times)

    def passed(self, sweep: Sweep, is_heard: Mask) -> list[Passed]:
        """Return what happened. `is_heard[player, event]` says whose clip each event is in."""
        players, events = np.nonzero(is_heard & (sweep.direction != 0)[:, None])
        slots, start, end, sign, loop, is_fresh, in_cycles = sweep.of(players)
        lengths = self._lengths[events]
        unit = np.where(in_cycles, np.maximum(lengths, _ROUNDING), 1)
        period = np.where(in_cycles, 1, lengths)
        # Mirrored, so that time runs forwards. A lap's event is at `time + lap * period`.
        start, end, time = start * sign, end * sign, self._times[events] / unit * sign
        repeats = loop & (period > 0)
        period = np.where(repeats, period, 1)
        after = start + np.where(is_fresh, -_ROUNDING, _ROUNDING)
        first = np.floor((after - time) / period) + 1
        last = np.floor((end + _ROUNDING - time) / period)
        # A loop that starts at 0 has not just ended.
        first = np.where(repeats & ~((start == 0) & (sign > 0)), first, first.clip(min=0))
        last = np.where(repeats, last.clip(max=first + _MOST_LAPS), last.clip(max=0))
        found = []
        for at in np.flatnonzero(last >= first).tolist():
            times = time[at] + period[at] * np.arange(first[at], last[at] + 1)
            fractions = (times - start[at]) / max(end[at] - start[at], _ROUNDING)
            name = self._names[events[at]]
            found += [Passed(it, int(slots[at]), name) for it in fractions.tolist()]
        return found
