"""Tests boxes against the volumes that shadow maps see, for many maps in one product."""

import numpy as np

from engine.lighting import shadow_views
from engine.lighting.shadow_map import ShadowMap
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, Records

# A volume has twelve planes: its four sides, its far end, one that faces ahead and cuts nothing,
# and the sides of the box round a local light's view. The fifth and the sixth measure depth.
_FRUSTUM, _WITHOUT_BOX, _ALL, _DEPTHS = 5, 6, 12, slice(4, 6)
_BOX_WEIGHTS = geometry.furthest_corner(np.vstack([np.eye(3), -np.eye(3)]))[:, None]
_MOST_PAIRS = 500_000  # of views and boxes; past this, the boxes are tested as one
# The most in one product. They stay in the cache, and BLAS wakes no threads, which would be slower.
PAIRS_AT_ONCE = 1 << 15


class ShadowVolumes:
    """Holds each view's planes in the form of `geometry.boxes_reaching`."""

    def __init__(self, views: Records) -> None:
        planes = shadow_views.planes(views).swapaxes(0, 1)
        normals = np.concatenate([planes[..., :3], -planes[-1:, :, :3]])
        self._weights = np.empty((_ALL, len(views), 6), np.float32)
        self._weights[:_WITHOUT_BOX] = geometry.furthest_corner(normals)
        self._weights[_WITHOUT_BOX:] = _BOX_WEIGHTS
        self._limits = np.full((_ALL, len(views), 1), -np.inf, np.float32)
        self._limits[:_FRUSTUM] = -planes[..., 3:]
        self._is_local: list[bool] = views["perspective"].tolist()
        if any(self._is_local):
            boxes = shadow_views.local_light_boxes(views) * (1, 1, 1, -1, -1, -1)
            self._limits[_WITHOUT_BOX:, :, 0] = np.where(views["perspective"], boxes.T, -np.inf)

    def move(self, index: int, cascade: ShadowMap) -> None:
        """Follow a cascade to its new position."""
        (x, y, z), half = cascade.position * cascade.basis, cascade.half_width
        limits = x - half, -x - half, y - half, -y - half, z - cascade.limit
        self._limits[:_FRUSTUM, index, 0] = limits

    def replace(self, run: slice, views: Records) -> None:
        """Follow some views to their new poses."""
        new = ShadowVolumes(views)
        self._weights[:, run], self._limits[:, run] = new._weights, new._limits

    def touched_by(self, boxes: Floats) -> Mask:
        """Return which views may see any of these boxes."""
        count = len(self._is_local)
        if count * boxes.shape[1] > _MOST_PAIRS:
            boxes = geometry.enclosing_box(boxes).astype(np.float32)
        if boxes.shape[1] > (step := max(PAIRS_AT_ONCE // max(count, 1), 1)):
            parts = (boxes[:, start : start + step] for start in range(0, boxes.shape[1], step))
            return np.asarray(np.logical_or.reduce(list(map(self.touched_by, parts))))
        is_seen = np.logical_and.reduce(self._weights[:_FRUSTUM] @ boxes >= self._limits[:_FRUSTUM])
        return np.asarray(np.logical_or.reduce(is_seen, axis=1))

    def test(self, views: list[int], boxes: Floats) -> tuple[Mask, Floats]:
        """Return which boxes each view may see, (views, boxes), and their extents for `spans`."""
        planes = _ALL if any(map(self._is_local.__getitem__, views)) else _WITHOUT_BOX
        weights = self._weights[:planes].take(views, axis=1)
        reach = (weights[:, 0] @ boxes)[:, None] if len(views) == 1 else weights @ boxes
        is_seen = np.logical_and.reduce(reach >= self._limits[:planes].take(views, axis=1))
        return is_seen, reach[_DEPTHS]

    def seen_among_many(self, view: int, boxes: Floats, chosen: Mask, bounds: geometry.Box) -> Ints:
        """Return the `chosen` boxes that one view may see. They all lie within `bounds`."""
        weights, limits = self._weights[:_FRUSTUM, view], self._limits[:_FRUSTUM, view]
        if self._is_local[view]:
            box = self._limits[_WITHOUT_BOX:, view, 0] * (1, 1, 1, -1, -1, -1)
            near = np.flatnonzero(geometry.boxes_overlapping(box, boxes) & chosen)
            return near[geometry.boxes_reaching(weights, limits, boxes.take(near, axis=1))]
        cuts = weights @ (*bounds[3:], *bounds[:3]) < limits[:, 0]
        if not cuts.any():
            return np.flatnonzero(chosen)
        return np.flatnonzero(chosen & geometry.boxes_reaching(weights[cuts], limits[cuts], boxes))

    def extents(self, view: int, boxes: Floats) -> Floats:
        """Return the second result of `test`, for one view."""
        return np.asarray(self._weights[_DEPTHS, view] @ boxes)[:, None]


def spans(extents: Floats, chosen: Mask | None = None) -> list[list[float]]:
    """Return how far each view's `chosen` boxes reach, for `ShadowMap.depth_range`."""
    extents = extents if chosen is None else np.where(chosen, extents, -np.inf)
    found: list[list[float]] = np.maximum.reduce(extents, axis=2, initial=-np.inf).T.tolist()
    return found
