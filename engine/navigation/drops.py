"""Finds where a walker can step off a ledge and land on a lower floor: Detour's off-mesh links."""

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.navigation import Job, Walker
from engine.navigation.arrays import changes
from engine.navigation.heightfield import Heightfield
from engine.navigation.triangles import Triangles
from engine.navigation.walls import walls_near

_SPACING = 1.0  # metres between the drops along a ledge


def find_drops(
    field: Heightfield,
    triangles: Triangles,
    walker: Walker,
    spans: Ints,
    sides: Ints,
    knees: Floats,
) -> Job[Floats]:
    """Return drops from the open sides of spans, as (n, 2, 3): the takeoff and the landing."""
    counts = np.arange(1, field.margin + 1)[:, None]
    cells = np.stack([field.beside(spans, sides, count) for count in counts.ravel().tolist()])
    y, knees = field.y[spans], knees[spans]
    landings = field.span_below(cells, y - walker.step)
    floors, head = field.y[landings], y + walker.height
    # It falls only once all of it is past the edge.
    can_land = (landings >= 0) & ((counts - 0.5) * walker.cell_size >= walker.radius)
    can_land &= field.is_empty(cells, floors + 1e-3, head)
    can_land &= np.logical_and.accumulate(field.is_empty(cells, knees, head))
    # It must not cross a gap on the way, in which it would fall further.
    is_held = ~field.is_empty(cells, floors.max(axis=0, initial=-1e9) - walker.step, head)
    can_land[1:] &= np.logical_and.accumulate(is_held | (counts == 1))[:-1]
    steps, ledges = np.nonzero(can_land)
    if not len(ledges):
        return np.zeros((0, 2, 3))

    floors, knees, head = floors[steps, ledges], knees[ledges], head[ledges]
    (x0, z0), (x1, z1) = (
        field.centres(field.cells[spans[ledges]]),
        field.centres(cells[steps, ledges]),
    )
    walls = yield from walls_near(
        triangles,
        np.concatenate([x1, (x0 + x1) / 2]),
        np.concatenate([z1, (z0 + z1) / 2]),
        np.concatenate([floors + walker.step, knees]),
        np.concatenate([head, head]),
        walker.clearance,
    )
    clear = np.flatnonzero(np.isinf(walls.distances).reshape(2, -1).all(axis=0))
    drops = np.stack([x0, y[ledges], z0, x1, floors, z1], axis=1)[clear]
    block = np.floor(drops[:, :5] / _SPACING).astype(int)[:, [0, 1, 2, 4]]
    off_centre = np.abs(drops[:, [0, 2]] / _SPACING % 1 - 0.5).sum(axis=1)
    order = np.lexsort((off_centre, steps[clear], *block.T))
    return drops[order[changes(*block[order].T)]].reshape(-1, 2, 3)
