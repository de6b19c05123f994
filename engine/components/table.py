"""The array behind every instance of one component type."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Ints, Mask, Records, grown

DEFAULT_ROW = 0  # holds the defaults, and stands in for a component that an entity lacks


class Table:
    """One row an instance, stamped when it is written so that readers can skip the rest."""

    def __init__(self, defaults: Records) -> None:
        self.held: dict[str, dict[int, object]] = {}  # by field and row: what is no number
        self._free: list[int] = []
        self._used = 1
        self._clock = 1
        self._last_write = 0
        self._adopt(defaults, np.zeros(1, np.int64))

    def allocate(self) -> int:
        if self._free:
            row = self._free.pop()
        else:
            row = self._used
            self._used += 1
            if row == len(self.rows):
                self._adopt(grown(self.rows, 2 * row), grown(self._written_at, 2 * row))
        self._bytes[row] = self._bytes[DEFAULT_ROW]
        return row

    def release(self, row: int) -> None:
        for objects in self.held.values():
            objects.pop(row, None)
        self._free.append(row)

    def write(self, name: str, rows: int | Ints, value: object) -> None:
        self.columns[name][rows] = value
        self._written_at[rows] = self._last_write = self._clock

    def bookmark(self) -> int:
        """A moment to give to `written_since` later."""
        self._clock += 1
        return self._clock

    def written_since(self, bookmark: int, rows: Ints) -> Mask:
        if self._last_write < bookmark:
            return np.zeros(len(rows), bool)
        return self._written_at.take(rows) >= bookmark

    def _adopt(self, rows: Records, written_at: Ints) -> None:
        self.rows = rows
        self.columns: dict[str, NDArray[Any]] = {n: rows[n] for n in rows.dtype.names or ()}
        self._bytes = rows.view(np.uint8).reshape(len(rows), -1)  # copies faster than a record
        self._written_at = written_at
