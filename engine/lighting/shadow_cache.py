"""Remembers what each tile of the shadow atlas holds, and which must be drawn again."""

import numpy as np
from pyglm import glm

from engine.lighting import shadow_views
from engine.lighting.shadow_map import DepthRange, ShadowMap
from engine.lighting.shadow_volumes import ShadowVolumes
from engine.maths.arrays import Floats, Records, lookup


class ShadowCache:
    """Holds the views of one layout of the atlas. A view is known by its index among them."""

    def __init__(self, views: Records, volumes: ShadowVolumes, last: Records | None) -> None:
        """Take views that have their tiles. Those that are as in `last` keep what they held."""
        views["stale"], views["near"], views["far"] = True, 1, 2
        if last is not None:
            known, found = lookup(last["key"], views["key"])
            before = last.take(known)
            differs = shadow_views.shapes(views)[found] != shadow_views.shapes(before)
            views["stale"][found] = before["stale"] | differs.any(axis=1)
            for name in ("near", "far", "tile"):
                views[name][found] = before[name]
        shadow_views.describe_tiles(views)
        self.volumes, self._views = volumes, views
        self.stale: set[int] = set(views["stale"].nonzero()[0].tolist())
        self.unfilled = self.stale.copy()  # those that hold no picture of theirs, however old
        self._holding_all: set[int] = set(views["holds_all"].nonzero()[0].tolist())
        self._copy: Records | None = None  # for frames, which must not see later changes
        # Finding a field of some records takes longer than writing to it.
        self._positions, self._is_stale = views["position"], views["stale"]
        self._nears, self._fars = views["near"], views["far"]
        self._shifts, self._depth_maps = views["tile"]["shift"], views["tile"]["depth_map"]
        self._maps: dict[int, ShadowMap] = {}  # those that have been asked for

    def __getitem__(self, index: int) -> ShadowMap:
        if index not in self._maps:
            self._maps[index] = ShadowMap.of(self._views, index)
        return self._maps[index]

    def views(self) -> Records:
        """Return the `shadow_views.VIEW` records. They are one array until one changes."""
        if self._copy is None:
            self._copy = np.frombuffer(self._views.tobytes(), shadow_views.VIEW)
        return self._copy

    def held_range(self, index: int) -> DepthRange:
        """Return the depth range that a view was last drawn with."""
        return self._nears.item(index), self._fars.item(index)

    def touched_by(self, boxes: Floats) -> set[int]:
        """Return the views that are not stale, and may see any of these boxes of casters."""
        if len(self.stale | self._holding_all) == len(self._views):
            return self._holding_all - self.stale
        return set(self.volumes.touched_by(boxes).nonzero()[0].tolist()) - self.stale

    def move(self, index: int, centre: glm.dvec3) -> None:
        """Give a cascade another centre, which makes it stale."""
        self._maps[index] = ShadowMap(centre, *self[index][1:])
        self.volumes.move(index, self._maps[index])
        self._positions[index], self._is_stale[index], self._copy = centre.to_list(), True, None
        self.stale.add(index)

    def follow(self, run: slice, light: np.void) -> None:
        """Give a local light's views its new pose, which makes them stale."""
        if not len(views := self._views[run]):
            return
        views["position"], views["stale"], self._copy = light["position"], True, None
        views["basis"] = light["basis"] @ shadow_views.CUBE_FACES[: len(views)]
        self.volumes.replace(run, views)
        for index in range(run.start, run.stop):
            self._maps.pop(index, None)
            self.stale.add(index)

    def mark_stale(self, indices: set[int] | None = None) -> None:
        """Record that these views, or all of them, no longer hold the right picture."""
        indices = set(range(len(self._views))) if indices is None else indices
        if indices:
            self._is_stale[list(indices)], self._copy = True, None
            self.stale |= indices

    def mark_drawn(self, index: int, depths: DepthRange) -> None:
        """Record that a view is drawn in this frame, with this depth range."""
        if index in self.stale or depths != self.held_range(index):
            self._nears[index], self._fars[index] = depths
            self._shifts[index], self._depth_maps[index] = self[index].lookup(*depths)
            self._is_stale[index], self._copy = False, None
            self.stale.discard(index)
            self.unfilled.discard(index)
