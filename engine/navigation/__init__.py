"""Finds ways over the colliders, and walks agents along them.

The navigation mesh is made a tile at a time, as searches reach it:

1. `obstacles.py` gives the triangles of the colliders near the tile.
2. `heightfield.py` samples the floors on a grid, as spans, and links those that a step joins.
3. `walls.py` finds the walls near each span, exactly. `drops.py` finds ledges to walk off.
4. `erosion.py` takes the radius off the walls, along thin rows.
5. `trapezoids.py` merges the rows into convex polygons, and `tile.py` joins those by portals.

`mesh.py` keeps the tiles. `search.py` crosses them by the distances in `island.py`, and
`corridor.py` pulls the result straight. `crowd.py` walks the agents.
"""

from collections.abc import Generator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from engine.physics.solver import Layers  # which imports Rapier

_Result = TypeVar("_Result")

# Work that can be spread over frames. It yields an estimate of the milliseconds since its last
# yield. That comes from the sizes of arrays and not from a clock, so that a game replays exactly.
Job = Generator[float, None, _Result]

CELLS = 32  # along each side of a tile
ROWS = 12  # in each cell
WIDEST = 4  # metres, of a walker's radius


class Walker(NamedTuple):
    """All about a Character that decides where it can go. Each different one has its own mesh."""

    radius: float
    height: float
    step_height: float
    slope: float
    layers: "Layers"

    @property
    def cell_size(self) -> float:
        """The metres between samples of the floor."""
        return 0.25 if self.radius >= 0.18 else 0.125

    @property
    def clearance(self) -> float:
        """The metres from a wall to the mesh's corners. Its edges may be a centimetre nearer."""
        return max(self.radius, 0.03) + 0.01

    @property
    def step(self) -> float:
        """The highest step that it really climbs."""
        return min(max(self.step_height, 0.02), self.height * 0.75) + 1e-4


def finish(job: Job[_Result]) -> _Result:
    """Run a job to its end, and return its result."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: _Result = end.value
        return result
