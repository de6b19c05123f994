"""Stores the fields of all the components of one class in arrays, and records their writes."""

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
    """Records the tick at which one or more of a table's fields were last written in each row.

    A tick is not a frame: `now` goes up whenever a reader has caught up. Systems read the ticks
    through `Scene.follow`.
    """

    def __init__(self) -> None:
        self.now = 1  # the tick that a write gets
        self.latest = 0  # the tick of the last write to any row
        self.times: Ints = np.zeros(1, np.int64)  # by row, as of the last `advance`
        self.cells = bytearray(1)  # by row: 1 if `advance` must give it this tick
        self.marks: Mask = np.frombuffer(self.cells, bool)  # the same, for setting many at once
        # While few rows are written, a list of them saves searching `times`.
        self._listed: dict[int, int] = {}  # each row's tick
        self._listed_since = 0  # the tick from which the list is complete

    def note_write(self, rows: int | Ints | slice) -> None:
        """Give these rows the present tick."""
        self.latest = self.now
        if isinstance(rows, np.ndarray) and rows.size > _FEW_ROWS:
            self.times[rows], self._listed_since = self.now, self.now + 1
        else:
            self.marks[rows] = True

    def advance(self) -> int:
        """Start a new tick, and return it for a later call of `written_since`."""
        if self.latest == self.now:
            self._stamp_marks()
        self.now += 1
        return self.now

    def written_since(self, tick: int, rows: Ints) -> Mask:
        """Return which of `rows` were written from this tick on, until the last `advance`."""
        if tick >= self._listed_since:
            found = None
            for row, time in self._listed.items():
                if time >= tick:
                    found = rows == row if found is None else found | (rows == row)
            return np.zeros(len(rows), bool) if found is None else found
        if 8 * len(rows) < len(self.times):
            return self.times.take(rows) >= tick
        return (self.times >= tick).take(rows)

    def signature_since(self, tick: int) -> list[int] | bytes:
        """Return a value that stands for the rows which `written_since` looks for."""
        if tick < self._listed_since:
            return (self.times >= tick).tobytes()
        return [row for row, time in self._listed.items() if time >= tick]

    def grow(self, length: int) -> None:
        self.times, self.cells = grown(self.times, length), self.cells.ljust(length, b"\0")
        self.marks = np.frombuffer(self.cells, bool)

    def _stamp_marks(self) -> None:
        newest, row = dict[int, int](), -1
        while (row := self.cells.find(1, row + 1)) >= 0:
            if len(newest) == _FEW_ROWS:
                np.copyto(self.times, self.now, where=self.marks)
                self.marks[:] = False
                self._listed, self._listed_since = {}, self.now + 1
                return
            self.times[row] = newest[row] = self.now
            self.cells[row] = 0
        self._listed |= newest
        if len(self._listed) > _FEW_ROWS:
            self._listed, self._listed_since = newest, max(self._listed_since, self.now)


class Table:
    """Has a column for each field of a component class, and a row for each component.

    The fields share `ticks`, except for those named in `with_own_ticks`. `ticks_of` has both sorts.
    """

    def __init__(self, defaults: Columns, with_own_ticks: Iterable[str] = ()) -> None:
        self.columns = defaults
        self.buffers = {name: column.data for name, column in defaults.items()}  # for `struct`
        self.held: dict[str, dict[int, object]] = {}  # by field and row: the Python objects
        self.ticks = ChangeTicks()
        self.ticks_of = dict.fromkeys(defaults, self.ticks)
        self.ticks_of |= {name: ChangeTicks() for name in with_own_ticks}
        self.free: list[int] = []  # unused rows that hold the defaults
        self._released: list[int] = []  # rows that are unused, but still hold old values

    def allocate(self) -> int:
        """Return an unused row, which holds the defaults."""
        if not self.free:
            self._make_room()
        return self.free.pop()

    def release(self, row: int) -> None:
        """Free a row for reuse, and drop the objects that it holds."""
        for objects in self.held.values():
            objects.pop(row, None)
        self._released.append(row)

    def write(self, name: str, rows: int | Ints | slice, value: object) -> None:
        """Set a field in these rows, and record the write. The value is not validated."""
        self.columns[name][rows] = value
        self.ticks_of[name].note_write(rows)

    def copy(self, pairs: list[tuple[int, int]]) -> None:
        """Copy every field from the first row of each pair to the second."""
        sources, targets = np.array(pairs).T
        for column in self.columns.values():
            column[targets] = column[sources]
        for objects in self.held.values():
            objects.update([(new, objects[old]) for old, new in pairs if old in objects])

    def take(self, rows: Ints) -> Columns:
        """Return a copy of these rows of each column."""
        return {name: column.take(rows, axis=0) for name, column in self.columns.items()}

    def _make_room(self) -> None:
        """Fill `free` with the released rows or, if there are none, by growing the table."""
        rows, self._released = self._released[::-1], []
        if not rows:
            self._grow()
            return
        indices = np.array(rows)
        for column in self.columns.values():
            column[indices] = column[DEFAULT_ROW]
        self.free = rows

    def _grow(self) -> None:
        length = len(self.ticks.times)
        longer = length + length // 4 + 64
        for name, old in self.columns.items():  # one at a time, so that less memory is in use
            # Zeros that are never written take no memory.
            column = np.zeros((longer, *old.shape[1:]), old.dtype)
            if np.count_nonzero(old.view(np.uint8)):
                column[:length] = old
                # numpy is slow to spread a short row, so it is treated as one element.
                cells = column.reshape(longer, -1).view(f"V{old[:1].nbytes}")
                cells[length:] = cells[DEFAULT_ROW]
            self.columns[name], self.buffers[name] = column, column.data
        for ticks in set(self.ticks_of.values()):
            ticks.grow(longer)
        _row_numbers.extend(range(len(_row_numbers), longer))
        self.free = _row_numbers[longer - 1 : length - 1 : -1]
