"""Decides where the light probes of one view stand.

Probes sit at the vertices of nested lattices that are fixed in the world. Each level has twice the
spacing of the last, and is used twice as far from the camera. A vertex gets a probe only when
shaders/probe_requests.frag finds a surface beside it, so the probes follow the scene at any scale.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from engine.core.shader_layout import DATA_WIDTH
from engine.maths.arrays import Floats, Ints, Mask

MOST_PROBES = 2048
LEVELS = 10
LATTICE_SIDE = 20  # vertices; a lattice wraps round after this many, beyond where it is used
PHASES, RAYS_PER_PHASE = 9, 16  # a probe's rays are lit again a phase at a time
MOST_DETAIL = 4  # a level is used from this many of its spacings away, to twice that
LEAST_DETAIL = 1.5
HARMONICS = 9  # the coefficients of a probe
REQUEST_SIDE = 32  # a survey is a square of requests
VOLUME_SIDE, VOLUME_SLICES = 16, 16  # of the grid of points at which blended surfaces are lit

_VERTICES = LATTICE_SIDE**3
_ROW = 4 * DATA_WIDTH  # floats in a row of the texture
_COORDINATES = np.indices((LATTICE_SIDE,) * 3, float).reshape(3, -1)[::-1].copy()  # by vertex
_SHIFT = np.array([0.37, 0.43, 0.29])  # of a spacing, so that walls at round numbers miss vertices
_ROWS, _CAPACITIES = (45, 180, 360, 720), (256, 1024, 1024, MOST_PROBES)
_PROBES_IN_A_ROOM = 1600  # at the most detail
_FADE_STEPS = 8
_WEIGHTS = ((np.arange(PHASES + _FADE_STEPS) + 1 - PHASES) / _FADE_STEPS).clip(0, 1)  # by age
_UNUSED_SURVEYS = 120  # a probe that no request names for this long is freed
_NEARER = 0.2  # of a spacing: a probe moves only to get this much nearer to its vertex
_LEFT_BEHIND = 2**1.3  # a probe is freed at this many times the distance where its level starts
_CROWDED, _ROOMY = 0.95, 0.8  # of the capacity
_RECENT_SURVEYS = 24  # with no probe free, one that has gone longer unnamed gives way


class ProbeScale(NamedTuple):
    """Says how far apart probes are at each place."""

    focus: Floats  # in the world
    nearest: float  # nearer to the focus than this, probes get no denser
    detail: float

    @property
    def first_level(self) -> int:
        return math.floor(math.log2(self.nearest / self.detail))

    def lattices(self, origin: Floats) -> Floats:
        """Return for each level the coordinates of `origin`, and where it starts in the table."""
        return _lattices(self.first_level, tuple(origin.tolist()))


@functools.lru_cache(maxsize=8)
def capacity_for(rows: int) -> int:
    """Return how many probes a picture of this height gets. A small one cannot show more."""
    return int(np.interp(rows, _ROWS, _CAPACITIES))


def detail_for(capacity: int) -> float:
    """Return the detail at which an ordinary room needs about this many probes."""
    return MOST_DETAIL * math.sqrt(min(capacity / _PROBES_IN_A_ROOM, 1))


class _Places(NamedTuple):
    """Places for probes, each beside a lattice vertex. The place is the last axis."""

    entries: Ints  # in the table
    spacings: Floats
    vertices: Floats  # in the world, like the next
    positions: Floats
    gaps: Floats  # from the position to the vertex, in spacings


class ProbeGrid:
    """Gives a fixed number of probes to the lattice vertices that are asked for.

    It has two clocks, which count the surveys that it has served and the phases that were lit.
    """

    def __init__(self) -> None:
        self.capacity = MOST_PROBES
        self.count = 0
        self.end = 0  # the index after the last probe in use
        self._in_use: Mask = np.zeros(MOST_PROBES, bool)
        spacings, gaps = np.zeros((2, MOST_PROBES))
        vertices, positions = np.zeros((2, 3, MOST_PROBES))
        self._places = _Places(np.zeros(MOST_PROBES, np.intp), spacings, vertices, positions, gaps)
        self._survey = self._phase = 0
        self._named_at: Ints = np.zeros(MOST_PROBES, np.intp)  # the last survey that asked for it
        self._placed_at: Ints = np.zeros(MOST_PROBES, np.intp)  # a phase, like the next two
        self._last_placed_at = self._outdated_at = -len(_WEIGHTS)
        rows = math.ceil((8 * MOST_PROBES + LEVELS * _VERTICES) / _ROW)
        self._data = np.zeros(rows * _ROW, np.float32)
        self._table = self._data[8 * MOST_PROBES :]  # a probe's index plus 1, or 0
        self._changed_end = len(self._data)  # past this, `_data` is as `changed_rows` last gave it
        self._given_for: object = None  # what else the probes' records depended on then

    @property
    def positions(self) -> Floats:
        return np.asarray(self._places.positions.T[self._in_use])

    @property
    def needs_tracing(self) -> bool:
        since = self._phase - max(self._last_placed_at, self._outdated_at)
        return self.count > 0 and since < PHASES

    def affordable_detail(self, detail: float) -> float:
        """Return `detail`, a little lower if probes are running out, or higher if many are free."""
        filled = self.count / self.capacity
        factor = 0.995 if filled > _CROWDED else 1.005 if filled < _ROOMY else 1
        return max(detail * factor, LEAST_DETAIL)

    def serve(self, requests: Floats, origin: Floats, scale: ProbeScale) -> None:
        """Add, move and free probes for one survey, which was drawn with this origin and scale.

        `requests` has a row for each texel of shaders/probe_requests.frag.
        """
        self._survey += 1
        if not len(rows := requests[:, 3].nonzero()[0]):
            self._free_unwanted(scale)
            return
        columns = requests.take(rows, axis=0).T.astype(float, "C")
        asked, held = _decoded(columns, origin, scale.first_level), self._places
        holders = self._table.take(asked.entries).astype(np.intp) - 1
        is_known = np.logical_and.reduce(held.vertices.take(holders, axis=1) == asked.vertices)
        is_known &= holders >= 0
        self._named_at[holders[is_known]] = self._survey
        is_nearer = held.gaps.take(holders) - asked.gaps > _NEARER
        chosen = _nearest_to_each_vertex(asked)
        moving, new = chosen[(is_known & is_nearer)[chosen]], chosen[~is_known[chosen]]
        self._place(holders[moving], asked, moving)
        self._free_unwanted(scale)
        if len(new):
            self._free(holders[new][holders[new] >= 0])  # the lattice has wrapped round
            self._add(asked, new)

    def trace_again(self) -> None:
        """Note that meshes or suns have changed, so that no probe's hits can be kept."""
        self._outdated_at = self._phase

    def finish_phases(self, count: int) -> None:
        self._phase += count

    def shader_data(self, origin: Floats) -> Floats:
        """Return the texels of `probe_grid` in shaders/probe_grid.glsl."""
        # Even with no probe in use, the first column of the probes' textures is drawn.
        end = max(self.end, 1)
        ages, in_use = self._phase - self._placed_at[:end], self._in_use[:end]
        records = self._data[: 8 * end].reshape(-1, 8).T
        records[:3] = (self._places.positions[:, :end] - origin[:, None]) * in_use
        records[3] = _WEIGHTS.take(ages, mode="clip")
        records[4] = in_use if self._is_outdated else in_use & (ages < PHASES)
        return self._data.reshape(-1, 4)

    def changed_rows(self, origin: Floats) -> tuple[Floats, bool]:
        """Return the first rows of `shader_data`, which hold all that differs from the last call's.

        Also return whether they are all of its rows.
        """
        least_age = min(self._phase - self._last_placed_at, len(_WEIGHTS) - 1)
        rows, count = self._data.reshape(-1, DATA_WIDTH, 4), 0
        given_for = origin.tolist(), least_age, self._is_outdated
        if self._changed_end or given_for != self._given_for:
            self.shader_data(origin)
            count = math.ceil(max(self._changed_end, 8 * self.end, 1) / _ROW)
        self._changed_end, self._given_for = 0, given_for
        return rows[:count], count == len(rows)

    @property
    def _is_outdated(self) -> bool:
        return self._phase - self._outdated_at < PHASES

    def _free_unwanted(self, scale: ProbeScale) -> None:
        """Free the probes that nothing asks for, and those too fine for their distance."""
        if not (end := self.end):
            return
        places = self._places
        distances = _lengths(places.positions[:, :end] - scale.focus[:, None])
        reach = _LEFT_BEHIND * scale.detail * places.spacings[:end]
        is_unwanted = np.maximum(distances, scale.nearest) > reach
        is_unwanted |= self._named_at[:end] < self._survey - _UNUSED_SURVEYS
        is_unwanted[self.capacity :] = True
        self._free((is_unwanted & self._in_use[:end]).nonzero()[0])

    def _free(self, probes: Ints) -> None:
        if len(probes):
            self._write_table(probes, 0)
            self._set_in_use(probes, in_use=False)

    def _add(self, asked: _Places, which: Ints) -> None:
        if (lacking := len(which) + self.count - self.capacity) > 0:
            unused = np.where(self._in_use, self._survey - self._named_at, 0)
            oldest = np.argsort(-unused, kind="stable")[:lacking]
            self._free(oldest[unused[oldest] > _RECENT_SURVEYS])
        if len(free := (~self._in_use[: self.capacity]).nonzero()[0][: len(which)]):
            self._place(free, asked, which[: len(free)])
            self._named_at[free] = self._survey
            self._write_table(free, free + 1)
            self._set_in_use(free, in_use=True)

    def _place(self, probes: Ints, asked: _Places, which: Ints) -> None:
        """Put probes at some asked places. They start again, since they may have crossed a wall."""
        if len(probes):
            for held, new in zip(self._places, asked, strict=True):
                held[..., probes] = new.take(which, axis=-1)
            self._placed_at[probes] = self._last_placed_at = self._phase
            self._changed_end = max(self._changed_end, 8 * self.end, 1)

    def _set_in_use(self, probes: Ints, *, in_use: bool) -> None:
        self._in_use[probes] = in_use
        used = self._in_use.nonzero()[0]
        self.count, self.end = len(used), used.item(-1) + 1 if len(used) else 0

    def _write_table(self, probes: Ints, values: Ints | int) -> None:
        entries = self._places.entries[probes]
        self._table[entries] = values
        self._changed_end = max(self._changed_end, 8 * MOST_PROBES + int(entries.max()) + 1)


def _decoded(requests: Floats, origin: Floats, first_level: int) -> _Places:
    """Return the places that these columns ask for."""
    numbers = requests[3].astype(np.intp) + (first_level * _VERTICES - 1)
    levels = numbers // _VERTICES
    spacings, positions = np.exp2(levels), requests[:3] + origin[:, None]
    coordinates = _COORDINATES.take(numbers - levels * _VERTICES, axis=1) - _SHIFT[:, None]
    # Of the vertices with this wrapped index, the one meant is the nearest.
    in_spacings = positions / spacings
    coordinates += LATTICE_SIDE * np.rint((in_spacings - coordinates) / LATTICE_SIDE)
    gaps = _lengths(in_spacings - coordinates)
    entries = numbers % (LEVELS * _VERTICES)
    return _Places(entries, spacings, coordinates * spacings, positions, gaps)


def _nearest_to_each_vertex(places: _Places) -> Ints:
    """Return the indices of the places that are the nearest to their vertices, in order."""
    order = (places.entries + np.minimum(places.gaps / 4, 0.99)).argsort()
    entries = places.entries[order]
    return np.sort(np.concatenate((order[:1], order[1:][entries[1:] > entries[:-1]])))


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.add.reduce(vectors * vectors)))


@functools.lru_cache(maxsize=8)
def _lattices(first_level: int, origin: tuple[float, ...]) -> Floats:
    levels = first_level + np.arange(LEVELS)
    coordinates = (origin / np.exp2(levels)[:, None] + _SHIFT) % LATTICE_SIDE
    return np.column_stack([coordinates, levels % LEVELS * _VERTICES])
