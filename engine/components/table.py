"""The arrays behind every instance of one component type."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.maths.arrays import Ints, Mask, grown

DEFAULT_ROW = 0  # holds the defaults, and stands in for a component that an entity lacks
_FEW_ROWS = 4  # up to here, looking for each is quicker than looking every row up

Columns = dict[str, NDArray[Any]]

_row_numbers: list[int] = []  # shared by the tables: a number above 256 is an object of 32 bytes


class ChangeTicks:
    """When some of a table's fields were last written in each row, so readers can skip the rest."""

    def __init__(self) -> None:
        self.now, self.latest = 1, 0
        self.times: Ints = np.zeros(1, np.int64)
        self.cells = self.times.data  # the same, and quicker to set one at a time

    def advance(self) -> int:
        """A moment to give to `written_since` later."""
        self.now += 1
        return self.now

    def written_since(self, last_seen_tick: int, rows: Ints) -> Mask:
        found = np.zeros(len(rows), bool)
        if self.latest < last_seen_tick:
            return found
        if 8 * len(rows) < len(self.times):
            return self.times.take(rows) >= last_seen_tick
        written = self.times >= last_seen_tick
        if np.count_nonzero(written) > _FEW_ROWS:
            return written.take(rows)
        for row in np.flatnonzero(written).tolist():
            found |= rows == row
        return found

    def grow(self, length: int) -> None:
        self.times = grown(self.times, length)
        self.cells = self.times.data


class Table:
    """One column a field, one row an instance. Fields share `stamps`, unless stamped `apart`."""

    def __init__(self, defaults: Columns, apart: Iterable[str] = ()) -> None:
        self.columns = defaults
        self.buffers = {name: column.data for name, column in defaults.items()}
        self.held: dict[str, dict[int, object]] = {}  # by field and row: what is no number
        self.ticks = ChangeTicks()
        self.ticks_of = dict.fromkeys(defaults, self.ticks) | {
            name: ChangeTicks() for name in apart
        }
        self._free: list[int] = []  # at their defaults
        self._released: list[int] = []

    def allocate(self) -> int:
        if not self._free:
            self._make_room()
        return self._free.pop()

    def release(self, row: int) -> None:
        for objects in self.held.values():
            objects.pop(row, None)
        self._released.append(row)

    def write(self, name: str, rows: int | Ints | slice, value: object) -> None:
        self.columns[name][rows] = value
        ticks = self.ticks_of[name]
        ticks.times[rows] = ticks.latest = ticks.now

    def copy(self, pairs: list[tuple[int, int]]) -> None:
        """From the first row of each pair to the second."""
        sources, targets = np.array(pairs).T
        for column in self.columns.values():
            column[targets] = column[sources]
        for objects in self.held.values():
            objects.update([(new, objects[old]) for old, new in pairs if old in objects])

    def take(self, rows: Ints) -> Columns:
        return {name: column.take(rows, axis=0) for name, column in self.columns.items()}

    def _make_room(self) -> None:
        rows, self._released = self._released[::-1], []
        if not rows:
            length = len(self.ticks.times)
            longer = length + length // 8 + 64
            _row_numbers.extend(range(len(_row_numbers), longer))
            rows = _row_numbers[longer - 1 : length - 1 : -1]
            self.columns = {name: grown(column, longer) for name, column in self.columns.items()}
            self.buffers = {name: column.data for name, column in self.columns.items()}
            for ticks in set(self.ticks_of.values()):
                ticks.grow(longer)
        indices = np.array(rows)
        for column in self.columns.values():
            column[indices] = column[DEFAULT_ROW]
        self._free = rows
