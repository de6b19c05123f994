"""Remembers the world poses along one long chain of parents, between writes to its links.

Without this, asking for each link's pose in turn would take time in the square of the depth.
"""

from array import array
from collections.abc import Callable

import numpy as np
from pyglm import glm

from engine.components.table import Table

Pose = tuple[glm.dmat3x3, glm.dvec3]  # the linear part (rotation and scale), and the position


class PoseChain:
    """Holds the poses of a root and of one line of its descendants.

    It sees writes in the Transforms' table. The world's journal reports the rest with `cut_at`.
    """

    def __init__(self, table: Table) -> None:
        self.depths: dict[int, int] = {}  # by entity. Call `refresh` before relying on it
        # This returns a number for the current world, or 0 if no journal reports its changes.
        self.recorded_world: Callable[[], int] = int
        self._poses: list[Pose] = []
        self._rows, self._world = array("q"), 0
        self._seen = dict.fromkeys(table.ticks_of.values(), 0)  # the tick that each was read at

    def pose_of(self, entity: int) -> Pose:
        """Return the pose of one of the links."""
        return self._poses[self.depths[entity]]

    def is_at_or_above(self, row: int, entity: int) -> bool:
        """Return whether the Transform in a row is that of a link, or of one above that."""
        return row in np.array(self._rows)[: self.depths[entity] + 1]

    def refresh(self) -> None:
        """Drop the links whose poses may have changed."""
        if (world := self.recorded_world()) != self._world:
            self._world = world
            self._keep(0)
        for ticks, since in self._seen.items():
            if ticks.latest >= since:
                self._seen[ticks] = ticks.advance()
                is_written = ticks.written_since(since, np.array(self._rows))
                if np.count_nonzero(is_written):
                    self._keep(int(is_written.argmax()))

    def cut_at(self, entity: int) -> None:
        """Drop an entity that is going, or is gaining or losing a Transform, and all under it."""
        if entity in self.depths:
            self._keep(self.depths[entity])

    def branch(self, parent: int | None, links: list[tuple[int, int, Pose]]) -> None:
        """Replace all under a link, or the whole chain, just after `refresh`.

        Each new link is an entity, its Transform's row and its pose.
        """
        self._keep(0 if parent is None else self.depths[parent] + 1)
        for entity, row, pose in links if self._world else ():
            self.depths[entity] = len(self._poses)
            self._rows.append(row)
            self._poses.append(pose)

    def _keep(self, count: int) -> None:
        while len(self.depths) > count:
            self.depths.popitem()
        del self._rows[count:], self._poses[count:]
