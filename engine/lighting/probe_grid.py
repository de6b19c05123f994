"""Decides where the light probes of one view stand.

Probes sit at the vertices of nested lattices that are fixed in the world. Each level has twice the
spacing of the last, and is used twice as far from the camera. A vertex gets a probe only when
shaders/probe_requests.frag finds a surface beside it, so the probes follow the scene at any scale.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from engine.core.shader_layout import DATA_WIDTH
from engine.maths.arrays import Floats, Ints, Mask, Records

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
_ONES = np.ones(3)
_STRIDES = np.array([1, LATTICE_SIDE, LATTICE_SIDE**2])
_SHIFT = np.array([0.37, 0.43, 0.29])  # of a spacing, so that walls at round numbers miss vertices
_ROWS, _CAPACITIES = (45, 180, 360, 720), (256, 1024, 1024, MOST_PROBES)
_PROBES_IN_A_ROOM = 1600  # at the most detail
_FADE_STEPS = 8
_WEIGHTS = ((np.arange(PHASES + _FADE_STEPS) + 1 - PHASES) / _FADE_STEPS).clip(0, 1)  # by age
_UNUSED_SURVEYS = 120  # a probe that no request names for this long is freed
_NEARER = 0.2  # of a spacing: a probe moves only to get this much nearer to its vertex
_CROWDED, _ROOMY = 0.95, 0.8  # of the capacity
_RECENT_SURVEYS = 24  # with no probe free, one that has gone longer unnamed gives way

_PROBE = np.dtype(
    [
        ("entry", np.intp),  # in the table, or -1 if the probe is free
        ("level", np.intp),
        ("vertex", np.float64, 3),  # in the world
        ("position", np.float64, 3),
        ("age", np.intp),  # in phases
        ("untraced", np.intp),  # the phases whose rays must be traced again
        ("unused", np.intp),  # surveys since a request named it
    ]
)


@dataclass
class ProbeScale:
    """Says how far apart probes are at each place."""

    focus: Floats  # in the world
    nearest: float  # nearer to the focus than this, probes get no denser
    detail: float

    @property
    def first_level(self) -> int:
        return math.floor(math.log2(self.nearest / self.detail))

    def levels_at(self, positions: Floats) -> Floats:
        """Return the level for each point. A whole level's probes are 2 to its power apart."""
        distances = _lengths(positions - self.focus)
        return np.asarray(np.log2(np.maximum(distances, self.nearest) / self.detail))

    def lattices(self, origin: Floats) -> Floats:
        """Return for each level the coordinates of `origin`, and where it starts in the table."""
        return _lattices(self.first_level, tuple(origin.tolist()))


def capacity_for(rows: int) -> int:
    """Return how many probes a picture of this height gets. A small one cannot show more."""
    return int(np.interp(rows, _ROWS, _CAPACITIES))


def detail_for(capacity: int) -> float:
    """Return the detail at which an ordinary room needs about this many probes."""
    return MOST_DETAIL * math.sqrt(min(capacity / _PROBES_IN_A_ROOM, 1))


class ProbeGrid:
    """Gives a fixed number of probes to the lattice vertices that are asked for."""

    def __init__(self) -> None:
        self.capacity = MOST_PROBES
        self._probes = np.zeros(MOST_PROBES, _PROBE)
        self._probes["entry"] = -1
        self._in_use: Mask = np.zeros(MOST_PROBES, bool)
        self.end = 0  # the index after the last probe in use
        rows = math.ceil((8 * MOST_PROBES + LEVELS * _VERTICES) / _ROW)
        self._data = np.zeros(rows * _ROW, np.float32)
        self._table = self._data[8 * MOST_PROBES :]  # a probe's index plus 1, or 0
        self._changed_end = len(self._data)  # past this, `_data` is as `changed_rows` last gave it

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self._in_use))

    @property
    def positions(self) -> Floats:
        return np.asarray(self._probes["position"][self._in_use])

    @property
    def needs_tracing(self) -> bool:
        return bool(np.count_nonzero(self._probes["untraced"][self._in_use]))

    def affordable_detail(self, detail: float) -> float:
        """Return `detail`, a little lower if probes are running out, or higher if many are free."""
        filled = self.count / self.capacity
        factor = 0.995 if filled > _CROWDED else 1.005 if filled < _ROOMY else 1
        return max(detail * factor, LEAST_DETAIL)

    def serve(self, requests: Floats, origin: Floats, scale: ProbeScale) -> None:
        """Add, move and free probes for one survey, which was drawn with this origin and scale.

        `requests` has a row for each texel of shaders/probe_requests.frag.
        """
        asked = _decoded(requests.compress(requests[:, 3] > 0, axis=0), origin, scale.first_level)
        probes = self._probes
        holders = self._table[asked["entry"]].astype(np.intp) - 1
        held = probes.take(holders)
        is_known = (holders >= 0) & (held["vertex"] == asked["vertex"]).all(axis=1)
        if len(moving := (is_known & (_gaps(held) - _gaps(asked) > _NEARER)).nonzero()[0]):
            probes["position"][holders[moving]] = asked["position"][moving]
            probes["untraced"][holders[moving]] = PHASES
            probes["age"][holders[moving]] = 0  # its light may be from the other side of a wall
        probes["unused"] += 1
        probes["unused"][holders[is_known]] = 0

        # A probe too fine for its distance has been left behind.
        is_stale, placed = probes["unused"] > _UNUSED_SURVEYS, probes[: self.end]
        is_stale[: self.end] |= placed["level"] + 1.3 < scale.levels_at(placed["position"])
        new = (~is_known).nonzero()[0]
        displaced = holders.take(new)
        is_stale[displaced[displaced >= 0]] = True
        is_stale[self.capacity :] = True
        self._free(stale := (is_stale & self._in_use).nonzero()[0])
        if not (len(new) or len(stale)):
            return
        if (lacking := len(new) + self.count - self.capacity) > 0:
            unused = np.where(self._in_use, probes["unused"], 0)
            oldest = np.argsort(-unused, kind="stable")[:lacking]
            self._free(oldest[unused[oldest] > _RECENT_SURVEYS])
        self._add(asked.take(new))
        self.end = int(np.flatnonzero(self._in_use).max(initial=-1)) + 1

    def trace_again(self) -> None:
        """Note that meshes or suns have changed, so that no probe's hits can be kept."""
        self._probes["untraced"] = PHASES

    def finish_phases(self, count: int) -> None:
        probes = self._probes[: self.end]
        probes["age"] += count
        probes["untraced"] = np.maximum(probes["untraced"] - count, 0)

    def shader_data(self, origin: Floats) -> Floats:
        """Return the texels of `probe_grid` in shaders/probe_grid.glsl."""
        # Even with no probe in use, the first column of the probes' textures is drawn.
        end = max(self.end, 1)
        probes, in_use = self._probes[:end], self._in_use[:end]
        records = self._data[: 8 * end].reshape(-1, 8)
        records[:, :3] = (probes["position"] - origin) * in_use[:, None]
        records[:, 3] = _WEIGHTS.take(probes["age"], mode="clip")
        records[:, 4] = (probes["untraced"] > 0) & in_use
        return self._data.reshape(-1, 4)

    def changed_rows(self, origin: Floats) -> tuple[Floats, bool]:
        """Return the first rows of `shader_data`, which hold all that differs from the last call's.

        Also return whether they are all of its rows.
        """
        rows = self.shader_data(origin).reshape(-1, DATA_WIDTH, 4)
        count = math.ceil(max(self._changed_end, 8 * self.end, 1) / _ROW)
        self._changed_end = 0
        return rows[:count], count == len(rows)

    def _free(self, which: Ints) -> None:
        if len(which):
            self._write_table(which, 0)
            self._probes["entry"][which], self._in_use[which] = -1, False

    def _add(self, asked: Records) -> None:
        free: Ints = np.flatnonzero(~self._in_use[: self.capacity])[: len(asked)]
        if len(free):
            self._probes[free], self._in_use[free] = asked[: len(free)], True
            self._probes["untraced"][free] = PHASES
            self._write_table(free, free + 1)

    def _write_table(self, probes: Ints, values: Ints | int) -> None:
        entries = self._probes["entry"][probes]
        self._table[entries] = values
        self._changed_end = max(self._changed_end, 8 * MOST_PROBES + int(entries.max()) + 1)


def _decoded(requests: Floats, origin: Floats, first_level: int) -> Records:
    """Return as probes the request that came nearest to each vertex, in the order of the rows."""
    levels, wrapped = np.divmod(requests[:, 3].astype(np.intp) - 1, _VERTICES)
    levels += first_level
    spacings, positions = np.exp2(levels)[:, None], requests[:, :3] + origin
    # Of the vertices with this wrapped index, the one meant is the nearest.
    coordinates = wrapped[:, None] // _STRIDES % LATTICE_SIDE
    laps = np.rint((positions / spacings + _SHIFT - coordinates) / LATTICE_SIDE)
    asked = np.zeros(len(requests), _PROBE)
    asked["entry"], asked["level"] = levels % LEVELS * _VERTICES + wrapped, levels
    asked["vertex"] = (coordinates + LATTICE_SIDE * laps - _SHIFT) * spacings
    asked["position"] = positions
    order = np.argsort(asked["entry"] + np.minimum(_gaps(asked) / 4, 0.99))
    entries, is_first = asked["entry"][order], np.ones(len(order), bool)
    is_first[1:] = entries[1:] > entries[:-1]
    return asked.take(np.sort(order[is_first]))


def _gaps(probes: Records) -> Floats:
    """Return how far each probe is from its vertex, in spacings."""
    return np.asarray(_lengths(probes["position"] - probes["vertex"]) / np.exp2(probes["level"]))


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(vectors**2 @ _ONES))  # several times quicker than `linalg.norm`


@functools.lru_cache(maxsize=8)
def _lattices(first_level: int, origin: tuple[float, ...]) -> Floats:
    levels = first_level + np.arange(LEVELS)
    coordinates = (origin / np.exp2(levels)[:, None] + _SHIFT) % LATTICE_SIDE
    return np.column_stack([coordinates, levels % LEVELS * _VERTICES])
