"""Stores arrays of records in textures for shaders to index, in place of storage buffers.

GL 3.3 has no storage buffers, and its uniform blocks are too small.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.shader_layout import DATA_WIDTH
from engine.gpu.device import Device
from engine.gpu.textures import RGBA32F, Format, Texture
from engine.maths.arrays import Ints

_COPIES = 3  # the frame being prepared, and two that the GPU may not have finished
_MAX_UPLOADS = 16  # of separate runs of rows; past this, one upload spans them all
_FEW_ROWS = 3  # to look for a gap among these would take longer than to upload it


@dataclass
class _Copy:
    texture: Texture
    stale_rows: int  # a bit for each


class DataTexture:
    """Holds an array on the GPU that can change once a frame without stalling.

    Writing to a texture that a pending draw reads makes the driver wait for that draw. So each
    change goes to the least recently used of a few copies, along with the rows that this copy has
    missed. A copy grows only when its turn comes. An array that never changes needs only one.
    """

    def __init__(
        self, device: Device, texel_format: Format = RGBA32F, copies: int = _COPIES
    ) -> None:
        self._device, self._format = device, texel_format
        self._row_bytes = DATA_WIDTH * texel_format.texel_bytes
        self._copies = [self._new_copy(1) for _ in range(copies)]  # the newest last
        self.texture = self._copies[-1].texture  # the copy that is up to date
        self._last_bytes = b""

    def delete(self) -> None:
        for copy in self._copies:
            copy.texture.delete()

    def replace(self, *arrays: NDArray[Any]) -> None:
        """Upload small arrays, one after another, unless they are the same as last time."""
        if (data := b"".join(map(np.ndarray.tobytes, arrays))) != self._last_bytes:
            self._last_bytes = data
            self.upload(np.frombuffer(data, np.uint8))

    def upload(self, records: NDArray[Any], changed: Ints | None = None) -> None:
        """Upload the records whose indices are in `changed`, in rising order; or all of them."""
        rows = -(-records.nbytes // self._row_bytes)
        every_row = stale = (1 << rows) - 1
        if changed is not None and rows <= self.texture.size[1]:
            if not len(changed):
                return
            stale = _rows_of(changed, records.itemsize, self._row_bytes)
        for copy in self._copies:
            copy.stale_rows |= stale
        newest, data = self._rotate(rows), records.reshape(-1).view(np.uint8)
        for first, end in _runs(newest.stale_rows & every_row):
            self._write(
                newest.texture, first, data[first * self._row_bytes : end * self._row_bytes]
            )
        newest.stale_rows &= ~every_row

    def _rotate(self, rows: int) -> _Copy:
        """Make the oldest copy the newest, with room for at least this many rows."""
        oldest = self._copies[0]
        newest = self._new_copy(rows) if rows > oldest.texture.size[1] else oldest
        self._copies = [*self._copies[1:], newest]
        self.texture = newest.texture
        if newest is not oldest:
            oldest.texture.delete()
        return newest

    def _new_copy(self, rows: int) -> _Copy:
        # Mesa compiles a program again whenever the height becomes a power of two, or stops.
        if self._device.driver.tuning.compiler_threads and not rows & (rows - 1):
            rows = max(rows + 1, 3)
        return _Copy(Texture(self._device, (DATA_WIDTH, rows), self._format), (1 << rows) - 1)

    def _write(self, texture: Texture, first_row: int, data: NDArray[np.uint8]) -> None:
        whole, rest = divmod(len(data), self._row_bytes)
        if whole:
            texture.write(first_row, DATA_WIDTH, whole, data)
        if rest:
            texture.write(first_row + whole, rest // self._format.texel_bytes, 1, data[-rest:])


def _rows_of(changed: Ints, record_bytes: int, row_bytes: int) -> int:
    """Return a bit for each row that the changed records lie in, and perhaps some in between."""
    first, last = changed.item(0), changed.item(-1)
    runs = [(first, last)]
    if (last + 1 - first - len(changed)) * record_bytes >= _FEW_ROWS * row_bytes:
        gaps = ((changed[1:] - changed[:-1]) > row_bytes // record_bytes).nonzero()[0]
        if len(gaps) < _MAX_UPLOADS:
            starts, ends = changed.take(gaps + 1).tolist(), changed.take(gaps).tolist()
            runs = list(zip([first, *starts], [*ends, last], strict=True))
    rows = 0
    for first, last in runs:
        end = -(-(last + 1) * record_bytes // row_bytes)
        rows |= (1 << end) - (1 << first * record_bytes // row_bytes)
    return rows


def _runs(rows: int) -> list[tuple[int, int]]:
    """Return the first and the end of each run of bits that are set."""
    runs = []
    while rows:
        lowest = rows & -rows
        carried = rows + lowest  # the lowest run is now a single bit, just past its end
        runs.append((lowest.bit_length() - 1, (carried & -carried).bit_length() - 1))
        rows &= carried
    return runs if len(runs) <= _MAX_UPLOADS else [(runs[0][0], runs[-1][1])]
