"""Takes the walker's radius off the walls. What is left of each thin row is a list of runs.

Along a row the result is exact, so the width of a gap matters and its place on the grid does not.
"""

from typing import NamedTuple

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask
from engine.navigation import CELLS, ROWS, Walker
from engine.navigation.arrays import changes, ends_of, heads, ranges
from engine.navigation.heightfield import EAST, NORTH, SOUTH, WEST, Heightfield
from engine.navigation.walls import Walls

_PITCH = 16.0  # rows are laid end to end this far apart, so that one sort orders all intervals
_SHORTEST = 1e-3  # metres, of a run or an overlap
_ALL_ROWS = np.arange(ROWS)


class Strips:
    """Groups spans into strips: chains along x, a cell wide. A strip has `ROWS` rows."""

    def __init__(self, field: Heightfield, spans: Ints) -> None:
        numbers = np.full(len(field.y) + 1, -1)
        numbers[spans] = np.arange(len(spans))
        first = heads(numbers[field.links[WEST, spans]], CELLS)
        order = np.argsort(first, kind="stable")
        self.spans, begins = spans[order], changes(first[order])
        self.firsts, self.lasts = np.flatnonzero(begins), np.flatnonzero(ends_of(begins))
        self.of = numbers  # by span of the field: its strip, or -1
        self.of[self.spans] = np.cumsum(begins) - 1


class Runs(NamedTuple):
    """The free parts of the rows, and which of them overlap one in the next row along z."""

    strip: Ints
    row: Ints  # in the tile
    left: Floats
    right: Floats
    lower: Ints  # this and the next three have an element for each overlap
    upper: Ints
    overlap_left: Floats
    overlap_right: Floats


def erode(field: Heightfield, strips: Strips, walls: Walls, ledges: Mask, walker: Walker) -> Runs:
    """Return the runs. `walls.columns` are spans, and `ledges` is by side and span."""
    size = walker.cell_size
    west, east = field.column[strips.spans[strips.firsts]], field.column[strips.spans[strips.lasts]]
    lines = np.arange(len(west) * ROWS) * _PITCH
    blocked = [
        (lines - 1, lines + west.repeat(ROWS) * size),
        (lines + (east.repeat(ROWS) + 1) * size, lines + _PITCH - 1),
    ]

    def block(spans: Ints, rows: Ints, left: Floats | float, right: Floats | float) -> None:
        middle = (strips.of[spans] * ROWS + rows) * _PITCH + (field.column[spans] + 0.5) * size
        blocked.append(((middle + left).ravel(), (middle + right).ravel()))

    z = ((_ALL_ROWS[:, None] + 0.5) / ROWS - 0.5) * size
    left, right = _crossings(walls.segments, z.astype(np.float32), walker.clearance)
    left, right = np.maximum(left, -size / 2), np.minimum(right, size / 2)
    rows, segments = np.nonzero(left < right)
    block(walls.columns[segments], rows, left[rows, segments], right[rows, segments])

    # The floor is known to reach only as far as its last sample.
    brink, rim = size / ROWS, _ALL_ROWS[: ROWS // 2 - 1, None]
    block(np.flatnonzero(ledges[EAST]), _ALL_ROWS[:, None], brink, size)
    block(np.flatnonzero(ledges[WEST]), _ALL_ROWS[:, None], -size, -brink)
    block(np.flatnonzero(ledges[NORTH]), rim, brink - size, size - brink)
    block(np.flatnonzero(ledges[SOUTH]), ROWS - 1 - rim, brink - size, size - brink)

    # A gap follows the nth start exactly if it follows the nth end, so each can be sorted alone.
    starts, ends = (np.sort(np.concatenate(it)) for it in zip(*blocked, strict=True))
    gaps = np.flatnonzero(starts[1:] > ends[:-1] + _SHORTEST)
    starts, ends = ends[gaps], starts[gaps + 1]
    line = ((starts + 0.5) // _PITCH).astype(np.intp)
    strip, row = np.divmod(line, ROWS)

    def overlaps(left: Floats, right: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        first = np.searchsorted(ends, left + _SHORTEST / 2)
        asked, runs = ranges(first, np.searchsorted(starts, right - _SHORTEST / 2))
        return (
            asked,
            runs,
            np.maximum(left[asked], starts[runs]),
            np.minimum(right[asked], ends[runs]),
        )

    below, above, west_end, east_end = _stretches_between(field, strips, size)
    asked, last_runs, left, right = overlaps(
        *((below * ROWS + ROWS - 1) * _PITCH + (west_end, east_end))
    )
    leap, inner = ((above - below - 1) * ROWS + 1)[asked] * _PITCH, np.flatnonzero(row < ROWS - 1)
    asked, upper, left, right = overlaps(
        np.concatenate([starts[inner] + _PITCH, left + leap]),
        np.concatenate([ends[inner] + _PITCH, right + leap]),
    )
    origin = line * _PITCH
    return Runs(
        strip,
        field.row[strips.spans[strips.firsts]][strip] * ROWS + row,
        (starts - origin).round(6),
        (ends - origin).round(6),
        np.concatenate([inner, last_runs])[asked],
        upper,
        (left - origin[upper]).round(6),
        (right - origin[upper]).round(6),
    )


def _stretches_between(
    field: Heightfield, strips: Strips, size: float
) -> tuple[Ints, Ints, Floats, Floats]:
    """Return where strips are linked along z: the lower, the upper, and from which x to which."""
    own, next_ = strips.of[strips.spans], strips.of[field.links[SOUTH, strips.spans]]
    begins, columns = changes(own, next_), field.column[strips.spans]
    first, last = begins & (next_ >= 0), ends_of(begins) & (next_ >= 0)
    return own[first], next_[first], columns[first] * size, (columns[last] + 1) * size


def _crossings(segments: Floats, z: Floats, radius: float) -> tuple[Floats, Floats]:
    """Return from which x to which each line `z` is within `radius` of each segment."""
    x0, z0, x1, z1 = segments
    dx, dz = x1 - x0, z1 - z0
    dz = np.where(np.abs(dz) < 1e-9, np.float32(1e-9), dz)
    # Each end of the crossing is `radius` along the normal from a point of the segment, or else on
    # the circle round one of its ends.
    lean = radius * dx * np.sign(dz) / np.hypot(dx, dz)
    found = []
    for sign in (-1, 1):
        along = np.clip((z + sign * lean - z0) / dz, 0, 1)
        rest = radius * radius - (z0 + along * dz - z) ** 2
        found.append(x0 + along * dx + sign * np.sqrt(np.maximum(rest, 0)))
    misses = (z < np.minimum(z0, z1) - radius) | (z > np.maximum(z0, z1) + radius)
    return np.where(misses, np.float32(np.inf), found[0]), found[1]
