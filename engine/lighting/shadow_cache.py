"""Finds which cached shadow maps must be drawn again."""

import numpy as np

from engine.lighting import shadow_views
from engine.maths import geometry
from engine.maths.arrays import Floats, Mask, Records, lookup

_MOST_PAIRS = 500_000  # of views and changed boxes; past this, the boxes are tested as one


def keeps_all(views: Records, previous: Records, disturbed: Floats) -> bool:
    """Return whether `previous` can stand for the same views, with no map to draw again."""
    if disturbed.size or np.count_nonzero(previous["stale"]):
        return False
    return shadow_views.shapes(views).tobytes() == shadow_views.shapes(previous).tobytes()


def carry_over(views: Records, previous: Records, planes: Floats, disturbed: Floats) -> Mask:
    """Mark as stale each view that is new, has changed shape, or holds a caster that changed.

    The rest keep the depth range that they had in `previous`. `disturbed` has the boxes of the
    casters that changed. Returns the views whose tiles were right until those did.
    """
    known, found = lookup(previous["key"], views["key"])
    before = previous.take(known)
    differs = shadow_views.shapes(views)[found] != shadow_views.shapes(previous)[known]
    stale = before["stale"] | differs.any(axis=1)
    views["stale"], views["near"], views["far"] = True, 1, 2
    views["stale"][found] = stale
    views["near"][found], views["far"][found] = before["near"], before["far"]

    was_right: Mask = ~views["stale"]
    fresh = np.flatnonzero(was_right)
    if len(fresh) and disturbed.size:
        if len(fresh) * disturbed.shape[1] > _MOST_PAIRS:
            disturbed = geometry.enclosing_box(disturbed)
        views["stale"][fresh] = geometry.boxes_in_planes(planes[fresh], disturbed).any(axis=1)
    return was_right
