"""Keeps the particles of every emitter in one list, in the order of their births."""

import numpy as np

from engine.components.table import Columns
from engine.core.limits import PARTICLES
from engine.maths.arrays import ROWS_AT_ONCE, Ints, Mask

# Times are the simulation's. A particle is at `position`, with `velocity`, at the time `since`:
# that is its birth, unless the forces on it have changed.
PARTICLE = np.dtype(
    [
        ("position", "<f8", 3),
        ("velocity", "<f8", 3),
        ("since", "<f8"),
        ("born", "<f8"),
        ("ends", "<f8"),  # it is brought forward to end a particle early
        ("lifetime", "<f8"),
        ("serial", "<i8"),  # how many its emitter gave birth to before it
        ("emitter", "<i8"),
        ("random", "<i4"),
    ]
)
MOST_ROWS = 2 * PARTICLES.most
_SPARE_ROWS = 1024


class Pool:
    """Has a column for each field of `PARTICLE`, in which the particle is the last axis.

    Births are appended, and the dead stay until the columns are full. So the GPU needs only the new
    rows, unless `generation` has changed.
    """

    def __init__(self) -> None:
        self.columns = _empty_columns(0)
        self.first = self.end = 0  # all the living are in these rows
        self.is_alive: Mask = np.zeros(0, bool)  # for those rows
        self.count = 0  # of the living
        self.generation = 0

    @property
    def capacity(self) -> int:
        return len(self.columns["ends"])

    def __getitem__(self, name: str) -> np.ndarray:
        """Return a view of a column's rows from `first` to `end`."""
        return self.columns[name][..., self.first : self.end]

    def append(self, particles: Columns, now: float) -> None:
        """Add particles, of which some may have ended by `now`."""
        count = len(particles["ends"])
        PARTICLES.check(self.count + count, "the world")
        if self.end + count > self.capacity:
            self._compact(self.count + count)
        for name, column in self.columns.items():
            column[..., self.end : self.end + count] = particles[name]
        is_alive = particles["ends"] > now
        self.is_alive, self.end = np.append(self.is_alive, is_alive), self.end + count
        self.count += int(np.count_nonzero(is_alive))

    def update(self, now: float) -> None:
        """Find which particles are alive at a time."""
        is_alive = self["ends"] > now
        self.count = int(np.count_nonzero(is_alive))
        dead_at_front = int(is_alive.argmax()) if self.count else len(is_alive)
        self.first, self.is_alive = self.first + dead_at_front, is_alive[dead_at_front:]
        is_sparse = len(self.is_alive) > 4 * self.count + _SPARE_ROWS
        if is_sparse or self.capacity > 16 * (self.count + _SPARE_ROWS):
            self._compact(self.count)

    def end_early(self, first_kept: Ints) -> None:
        """End the particles whose serials are below their emitter's number in `first_kept`."""
        is_open = first_kept > 0
        for start in range(0, len(self.is_alive), ROWS_AT_ONCE):
            if not is_open.any():
                break
            part = slice(start, start + ROWS_AT_ONCE)
            emitters = self["emitter"][part]
            is_ended = self["serial"][part] < first_kept.take(emitters)
            self["ends"][part][is_ended] = -np.inf
            is_open[emitters[~is_ended]] = False  # an emitter's serials rise along the list

    def living(self, is_chosen: Mask) -> Ints:
        """Return the living particles of the emitters that a mask has, as indices from `first`."""
        return np.flatnonzero(is_chosen.take(self["emitter"]) & self.is_alive)

    def _compact(self, wanted: int) -> None:
        """Drop the dead, and make room for twice this many."""
        kept, rows = np.flatnonzero(self.is_alive), self._rows_for(wanted)
        columns = self.columns if rows == self.capacity else _empty_columns(rows)
        # Rows only move towards the start, so a few at a time can be moved in place.
        for start in range(0, len(kept), ROWS_AT_ONCE):
            part = kept[start : start + ROWS_AT_ONCE] + self.first
            for name, column in columns.items():
                column[..., start : start + len(part)] = self.columns[name].take(part, axis=-1)
        self.columns, self.first, self.end = columns, 0, len(kept)
        self.is_alive = np.ones(len(kept), bool)
        self.generation += 1

    def _rows_for(self, particles: int) -> int:
        rows = min(2 * particles + _SPARE_ROWS, MOST_ROWS)
        # A capacity that stays the same lets the GPU keep its textures.
        return self.capacity if 0.8 * rows <= self.capacity <= 2 * rows else rows


def _empty_columns(rows: int) -> Columns:
    fields = {name: PARTICLE[name] for name in PARTICLE.names or ()}
    return {name: np.empty((*field.shape, rows), field.base) for name, field in fields.items()}
