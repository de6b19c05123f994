"""A camera's pose and projection in one frame."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats


@dataclass(frozen=True)
class CameraView:
    """A perspective or orthographic view frustum.

    At depth d it extends `half_x + d * tan_x` to each side, and likewise in y. `half_x` and
    `half_y` are 0 for a perspective view, and `tan_x` and `tan_y` for an orthographic one. The
    columns of `basis` are right, up and back.
    """

    position: Floats
    basis: Floats
    tan_x: float
    tan_y: float
    near: float
    far: float
    half_x: float = 0
    half_y: float = 0

    @property
    def is_orthographic(self) -> bool:
        return self.half_y > 0

    @property
    def forward(self) -> Floats:
        return -self.basis[:, 2]

    @property
    def tan_corner(self) -> float:
        """The tangent of the angle between the view's axis and a corner of the frustum."""
        return math.hypot(self.tan_x, self.tan_y)

    @cached_property
    def clip_from_world(self) -> Floats:
        """The 4x4 view-projection matrix."""
        near, far = self.near, self.far
        if self.is_orthographic:
            z, w = (0, 0, 2 / (near - far), (near + far) / (near - far)), (0, 0, 0, 1)
        else:
            z, w = (0, 0, (near + far) / (near - far), 2 * near * far / (near - far)), (0, 0, -1, 0)
        x, y = 1 / (self.half_x + self.tan_x), 1 / (self.half_y + self.tan_y)
        clip_from_view = np.array([(x, 0, 0, 0), (0, y, 0, 0), z, w])
        return np.asarray(clip_from_view @ self._view_from_world)

    @cached_property
    def planes(self) -> Floats:
        """The frustum's six planes, (6, 4), with unit normals that point inwards."""
        lens = self.tan_x, self.tan_y, self.near, self.far, self.half_x, self.half_y
        return _planes_in_view_space(*lens) @ self._view_from_world

    @cached_property
    def _view_from_world(self) -> Floats:
        return geometry.view_matrix(self.position, self.basis)

    def ray(self, ndc: Floats) -> tuple[Floats, Floats]:
        """Return the origin and unit direction of the ray through a point in NDC (-1 to 1)."""
        origin = self.position + self.basis[:, :2] @ (ndc * (self.half_x, self.half_y))
        direction = self.forward + self.basis[:, :2] @ (ndc * (self.tan_x, self.tan_y))
        return origin, direction / np.linalg.norm(direction)

    def project(self, point: Floats) -> Floats | None:
        """Return a point's x and y in NDC, or None if it is nearer than the near plane."""
        x, y, z, w = self.clip_from_world @ np.append(point, 1)
        return np.array([x, y]) / w if z >= -w else None

    def screen_planes(self, axis: int, ndc: Floats) -> Floats:
        """Return the planes that cut the screen's x (`axis` 0) or y (1) at each NDC value.

        They contain the view's rays, and face right or up.
        """
        tangent, half_size = ((self.tan_x, self.half_x), (self.tan_y, self.half_y))[axis]
        return _screen_planes(axis, ndc, tangent, half_size) @ self._view_from_world

    def grid_planes(self, columns: int, rows: int) -> Floats:
        """Return the `screen_planes` at the edges of equal columns, and then of equal rows."""
        axes = (columns, self.tan_x, self.half_x), (rows, self.tan_y, self.half_y)
        return _grid_planes(axes) @ self._view_from_world

    def depths_within(self, box: Floats) -> tuple[float, float]:
        """Return the range of depths in which an orthographic view may pass through a box."""
        spread = np.abs(self.basis[:, :2]) @ (self.half_x, self.half_y)
        gaps = box.reshape(2, 3) - self.position + (-spread, spread)
        crossings = gaps / np.where(np.abs(self.forward) < 1e-9, 1e-9, self.forward)
        near = min(max(crossings.min(axis=0).max(), self.near), self.far)
        return near, max(min(crossings.max(axis=0).min(), self.far), near)

    def depth_planes(self, depths: Floats) -> Floats:
        """Return the planes at these depths, facing away from the camera."""
        planes = np.empty((len(depths), 4))
        planes[:, :3], planes[:, 3] = self.forward, -depths - self.forward @ self.position
        return planes


@lru_cache(maxsize=16)
def _planes_in_view_space(
    tan_x: float, tan_y: float, near: float, far: float, half_x: float, half_y: float
) -> Floats:
    planes = np.array(
        [
            *((1, 0, -tan_x, half_x), (-1, 0, -tan_x, half_x)),
            *((0, 1, -tan_y, half_y), (0, -1, -tan_y, half_y)),
            *((0, 0, -1, -near), (0, 0, 1, far)),
        ],
        float,
    )
    planes[:2] /= math.hypot(1, tan_x)
    planes[2:4] /= math.hypot(1, tan_y)
    return planes


def _screen_planes(axis: int, ndc: Floats, tangent: float, half_size: float) -> Floats:
    planes = np.zeros((len(ndc), 4))
    planes[:, axis], planes[:, 2] = 1, ndc * tangent
    planes /= np.linalg.norm(planes, axis=1, keepdims=True)
    planes[:, 3] = -ndc * half_size
    return planes


@lru_cache(maxsize=16)
def _grid_planes(axes: tuple[tuple[int, float, float], ...]) -> Floats:
    return np.vstack(
        [
            _screen_planes(axis, np.linspace(-1, 1, bands + 1), tangent, half_size)
            for axis, (bands, tangent, half_size) in enumerate(axes)
        ]
    )
