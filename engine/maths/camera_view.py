"""A camera's pose and projection in one frame."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats
from engine.maths.geometry import Box
from engine.maths.glm_helpers import as_array, dmat4


class Lens(NamedTuple):
    """The shape of a perspective or orthographic view frustum.

    At depth d it extends `half_x + d * tan_x` to each side, and likewise in y. `half_x` and
    `half_y` are 0 for a perspective view, and `tan_x` and `tan_y` for an orthographic one.
    """

    tan_x: float
    tan_y: float
    near: float
    far: float
    half_x: float = 0
    half_y: float = 0

    def with_aspect(self, aspect: float) -> "Lens":
        """Return a lens of the same height, which is `aspect` times as wide as that."""
        return self._replace(tan_x=self.tan_y * aspect, half_x=self.half_y * aspect)


class CameraView:
    """A `Lens` at a place. Its attributes must not be assigned: views are shared.

    The columns of `axes` are right, up and back. `eye`, `axes`, `heading`, `right` and `up` are for
    maths on single vectors, and `position`, `basis` and `forward` are the same as arrays.
    """

    def __init__(self, eye: glm.dvec3, axes: glm.dmat3x3, lens: Lens) -> None:
        self.eye, self.axes, self.lens = eye, axes, lens
        self.right, self.up, back = map(glm.dvec3, axes)
        self.heading = -back
        self.tan_x, self.tan_y, self.near, self.far, self.half_x, self.half_y = lens
        self.is_orthographic = self.half_y > 0
        self.tan_corner = math.hypot(self.tan_x, self.tan_y)  # of the angle from axis to corner
        rows = glm.transpose(axes)
        self.view_from_world = glm.translate(dmat4(rows), -eye)
        self.position: Floats = np.ndarray(3, float, eye.to_bytes())
        self.basis: Floats = np.ndarray((3, 3), float, rows.to_bytes())
        self.clip_from_world = as_array(_clip_from_view(lens) * self.view_from_world)

    @property
    def forward(self) -> Floats:
        return -self.basis[:, 2]

    @property
    def planes(self) -> Floats:
        """The frustum's six planes, (6, 4), with unit normals that point inwards."""
        return self.in_world(_planes_in_view_space(self.lens))

    def shifted(self, offset: Floats) -> "CameraView":
        """Return the same view from another position."""
        return CameraView(self.eye + glm.dvec3(*offset.tolist()), self.axes, self.lens)

    def clip_from_world_between(self, near: float, far: float) -> Floats:
        """Return `clip_from_world` as it would be with other near and far planes."""
        lens = Lens(self.tan_x, self.tan_y, near, far, self.half_x, self.half_y)
        return as_array(_clip_from_view(lens) * self.view_from_world)

    def in_world(self, planes: Floats) -> Floats:
        """Return planes that are given in the camera's own space, in which it looks along -Z."""
        found: Floats = planes.dot(as_array(self.view_from_world))
        return found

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
        return self.in_world(_screen_planes(axis, ndc, tangent, half_size))

    def grid_planes(self, columns: int, rows: int, depths: Floats) -> Floats:
        """Return the `screen_planes` of equal columns and equal rows, and then `depth_planes`."""
        axes = (columns, self.tan_x, self.half_x), (rows, self.tan_y, self.half_y)
        planes = _grid_planes(axes, len(depths)).copy()
        np.negative(depths, out=planes[-len(depths) :, 3])
        return self.in_world(planes)

    def depths_within(self, box: Floats) -> tuple[float, float]:
        """Return the range of depths in which an orthographic view may pass through a box."""
        spread = np.abs(self.basis[:, :2]) @ (self.half_x, self.half_y)
        gaps = box.reshape(2, 3) - self.position + (-spread, spread)
        crossings = gaps / np.where(np.abs(self.forward) < 1e-9, 1e-9, self.forward)
        near = min(max(crossings.min(axis=0).max(), self.near), self.far)
        return near, max(min(crossings.max(axis=0).min(), self.far), near)

    def distances_within(self, box: Box) -> tuple[float, float] | None:
        """Return the range of distances at which a perspective view may see into a box.

        Returns None if it cannot.
        """
        low, high = glm.dvec3(*box[:3]) - self.eye, glm.dvec3(*box[3:]) - self.eye
        for side, tangent in (self.right, self.tan_x), (self.up, self.tan_y):
            for inwards in tangent * self.heading + side, tangent * self.heading - side:
                if sum(glm.max(inwards * low, inwards * high)) < 0:
                    return None
        # For each metre of depth, a ray goes between these two along each of the world's axes.
        spread = glm.abs(self.right) * self.tan_x + glm.abs(self.up) * self.tan_y
        near, far = self.near, self.far
        for gaps, slopes in (high, self.heading - spread), (-low, -self.heading - spread):
            for gap, slope in zip(gaps, slopes, strict=True):
                if slope > 0:
                    far = min(far, gap / slope)
                elif slope < 0:
                    near = max(near, gap / slope)
        return (near, far * math.hypot(1, self.tan_corner)) if near <= far else None

    def depth_planes(self, depths: Floats) -> Floats:
        """Return the planes at these depths, facing away from the camera."""
        planes = np.empty((len(depths), 4))
        planes[:, :3], planes[:, 3] = self.forward, -depths - self.forward @ self.position
        return planes


@lru_cache(maxsize=16)
def _clip_from_view(lens: Lens) -> glm.dmat4x4:
    tan_x, tan_y, near, far, half_x, half_y = lens
    if half_y > 0:
        z, w = (0, 0, 2 / (near - far), (near + far) / (near - far)), (0, 0, 0, 1)
    else:
        z, w = (0, 0, (near + far) / (near - far), 2 * near * far / (near - far)), (0, 0, -1, 0)
    x, y = (1 / (half_x + tan_x), 0, 0, 0), (0, 1 / (half_y + tan_y), 0, 0)
    return glm.transpose(glm.dmat4(*x, *y, *z, *w))


@lru_cache(maxsize=16)
def _planes_in_view_space(lens: Lens) -> Floats:
    tan_x, tan_y, near, far, half_x, half_y = lens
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
def _grid_planes(axes: tuple[tuple[int, float, float], ...], depths: int) -> Floats:
    edges = [
        _screen_planes(axis, np.linspace(-1, 1, bands + 1), tangent, half_size)
        for axis, (bands, tangent, half_size) in enumerate(axes)
    ]
    return np.vstack([*edges, np.tile((0, 0, -1, 0), (depths, 1))])
