"""Remembers what each tile of the shadow atlas holds, and which must be drawn again."""

import numpy as np
from pyglm import glm

from engine.lighting import shadow_views
from engine.lighting.shadow_map import DepthRange, ShadowMap
from engine.lighting.shadow_volumes import ShadowVolumes
from engine.maths.arrays import Floats, Records, copied, lookup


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
            for name in ("near", "far", "lookup"):
                views[name][found] = before[name]
        self.volumes, self._views, self._is_shared = volumes, views, False
        self.stale: set[int] = set(views["stale"].nonzero()[0].tolist())
        self._maps: dict[int, ShadowMap] = {}  # those that have been asked for
        self._ranges: dict[int, DepthRange] = {}  # likewise

    def __getitem__(self, index: int) -> ShadowMap:
        if index not in self._maps:
            self._maps[index] = ShadowMap.of(self._views, index)
        return self._maps[index]

    def views(self) -> Records:
        """Return the `shadow_views.VIEW` records. They are one array until one changes."""
        self._is_shared = True
        return self._views

    def held_range(self, index: int) -> DepthRange:
        """Return the depth range that a view was last drawn with."""
        if index not in self._ranges:
            self._ranges[index] = self._views["near"].item(index), self._views["far"].item(index)
        return self._ranges[index]

    def touched_by(self, boxes: Floats) -> set[int]:
        """Return the views that are not stale, and may see any of these boxes."""
        if not boxes.size or len(self.stale) == len(self._views):
            return set()
        return set(self.volumes.touched_by(boxes).nonzero()[0].tolist()) - self.stale

    def move(self, index: int, centre: glm.dvec3) -> None:
        """Give a cascade another centre, which makes it stale."""
        self._maps[index] = ShadowMap(centre, *self[index][1:])
        self.volumes.move(index, self._maps[index])
        views = self._editable()
        views["position"][index], views["stale"][index] = centre.to_list(), True
        self.stale.add(index)

    def follow(self, run: slice, light: np.void) -> None:
        """Give a local light's views its new pose, which makes them stale."""
        if not len(views := self._editable()[run]):
            return
        views["position"], views["stale"] = light["position"], True
        views["basis"] = light["basis"] @ shadow_views.CUBE_FACES[: len(views)]
        self.volumes.replace(run, views)
        for index in range(run.start, run.stop):
            self._maps.pop(index, None)
            self.stale.add(index)

    def mark_stale(self, indices: set[int] | None = None) -> None:
        """Record that these views, or all of them, no longer hold the right picture."""
        indices = set(range(len(self._views))) if indices is None else indices
        if indices:
            self._editable()["stale"][list(indices)] = True
            self.stale |= indices

    def mark_drawn(self, ranges: dict[int, DepthRange]) -> None:
        """Record that some views are drawn in this frame, with these depth ranges."""
        news = {
            index: new
            for index, new in ranges.items()
            if index in self.stale or new != self.held_range(index)
        }
        if not news:
            return
        views = self._editable()
        stale, nears, fars, lookups = (views[it] for it in ("stale", "near", "far", "lookup"))
        for index, (near, far) in news.items():
            stale[index], nears[index], fars[index] = False, near, far
            lookups[index] = self[index].lookup(near, far)
        self._ranges |= news
        self.stale.difference_update(news)

    def _editable(self) -> Records:
        if self._is_shared:
            self._views, self._is_shared = copied(self._views), False
        return self._views
