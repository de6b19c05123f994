"""Stores arrays of records in textures for shaders to index, in place of storage buffers.

GL 3.3 has no storage buffers, and its uniform blocks are too small.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.shader_layout import DATA_WIDTH
from engine.gpu.device import Device
from engine.gpu.textures import RGBA32F, Format, Texture
from engine.maths.arrays import Ints, Mask

_COPIES = 3  # the frame being prepared, and two that the GPU may not have finished
_MAX_UPLOADS = 16  # of separate runs of rows; past this, one upload spans them all


class _Copy(NamedTuple):
    texture: Texture
    stale_rows: Mask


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
        self._last_bytes = b""

    @property
    def texture(self) -> Texture:
        """Return the copy that is up to date."""
        return self._copies[-1].texture

    def delete(self) -> None:
        for copy in self._copies:
            copy.texture.delete()

    def replace(self, *arrays: NDArray[Any]) -> None:
        """Upload small arrays, one after another, unless they are the same as last time."""
        if (data := b"".join([array.tobytes() for array in arrays])) != self._last_bytes:
            self._last_bytes = data
            self.upload(np.frombuffer(data, np.uint8))

    def upload(self, records: NDArray[Any], changed: Ints | None = None) -> None:
        """Upload the records whose indices are in `changed`, in rising order; or all of them."""
        data = records.reshape(-1).view(np.uint8)
        rows = -(-len(data) // self._row_bytes)
        if changed is None or rows > self.texture.size[1]:
            runs = [(0, rows)]
        elif not (runs := _runs(changed, records.itemsize, self._row_bytes)):
            return
        for copy in self._copies:
            for first, end in runs:
                copy.stale_rows[first:end] = True
        texture, stale_rows = self._rotate(rows)
        for first, end in _runs(np.flatnonzero(stale_rows[:rows]), 1, 1):
            self._write(texture, first, data[first * self._row_bytes : end * self._row_bytes])
        stale_rows[:rows] = False

    def _rotate(self, rows: int) -> _Copy:
        """Make the oldest copy the newest, with room for at least this many rows."""
        oldest = self._copies[0]
        newest = self._new_copy(rows) if rows > oldest.texture.size[1] else oldest
        self._copies = [*self._copies[1:], newest]
        if newest is not oldest:
            oldest.texture.delete()
        return newest

    def _new_copy(self, rows: int) -> _Copy:
        # Mesa compiles a program again whenever the height becomes a power of two, or stops.
        if self._device.driver.tuning.compiler_threads and not rows & (rows - 1):
            rows = max(rows + 1, 3)
        return _Copy(Texture(self._device, (DATA_WIDTH, rows), self._format), np.ones(rows, bool))

    def _write(self, texture: Texture, first_row: int, data: NDArray[np.uint8]) -> None:
        whole, rest = divmod(len(data), self._row_bytes)
        if whole:
            texture.write(first_row, DATA_WIDTH, whole, data)
        if rest:
            texture.write(first_row + whole, rest // self._format.texel_bytes, 1, data[-rest:])


def _runs(changed: Ints, record_bytes: int, row_bytes: int) -> list[tuple[int, int]]:
    """Return the ranges of rows, as (first, end), that the changed records lie in."""
    if not len(changed):
        return []
    first, last = int(changed[0]), int(changed[-1])
    if last + 1 - first - len(changed) < row_bytes // record_bytes:  # too few are left out
        return [(first * record_bytes // row_bytes, -(-(last + 1) * record_bytes // row_bytes))]
    gaps = np.flatnonzero(np.diff(changed) > row_bytes // record_bytes)
    gaps = gaps if len(gaps) < _MAX_UPLOADS else gaps[:0]
    firsts = changed[np.append(0, gaps + 1)] * record_bytes // row_bytes
    ends = -(-(changed[np.append(gaps, -1)] + 1) * record_bytes // row_bytes)
    return list(zip(firsts.tolist(), ends.tolist(), strict=True))
