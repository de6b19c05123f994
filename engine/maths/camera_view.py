"""The camera of one frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.maths import geometry
from engine.maths.arrays import Floats


@dataclass(frozen=True)
class CameraView:
    """At depth d, the view reaches `half_x + d * tan_x` to each side. One of the two is 0."""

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
        return math.hypot(self.tan_x, self.tan_y)

    @cached_property
    def clip_from_world(self) -> Floats:
        near, far = self.near, self.far
        clip_from_view = np.diag(
            [1 / (self.half_x + self.tan_x), 1 / (self.half_y + self.tan_y), 0, 0]
        )
        if self.is_orthographic:
            clip_from_view[2:, 2:] = (2 / (near - far), (near + far) / (near - far)), (0, 1)
        else:
            clip_from_view[2] = np.array([0, 0, near + far, 2 * near * far]) / (near - far)
            clip_from_view[3, 2] = -1
        return clip_from_view @ geometry.view_matrix(self.position, self.basis)

    @cached_property
    def planes(self) -> Floats:
        """The frustum. Its normals have length 1."""
        x, y = self.tan_x, self.tan_y
        local = np.array(
            [
                *((1, 0, -x, self.half_x), (-1, 0, -x, self.half_x)),
                *((0, 1, -y, self.half_y), (0, -1, -y, self.half_y)),
                *((0, 0, -1, -self.near), (0, 0, 1, self.far)),
            ]
        )
        local[:2] /= math.hypot(1, x)
        local[2:4] /= math.hypot(1, y)
        return geometry.place_planes(local, self.position, self.basis)

    def ray(self, across: Floats) -> tuple[Floats, Floats]:
        """Its start and its direction, through a point of the picture that runs from -1 to 1."""
        start = self.position + self.basis[:, :2] @ (across * (self.half_x, self.half_y))
        way = self.forward + self.basis[:, :2] @ (across * (self.tan_x, self.tan_y))
        return start, way / np.linalg.norm(way)

    def project(self, point: Floats) -> Floats | None:
        """Where in the picture its `ray` is. None if it is not past the near plane."""
        x, y, z, w = self.clip_from_world @ np.append(point, 1)
        return np.array([x, y]) / w if z >= -w else None

    def fan(self, axis: int, across: Floats) -> Floats:
        """Planes along the view that cut the screen's x or y at -1..1, facing right or up."""
        local = np.zeros((len(across), 4))
        local[:, axis], local[:, 2] = 1, across * (self.tan_x, self.tan_y)[axis]
        local /= np.linalg.norm(local, axis=1, keepdims=True)
        local[:, 3] = -across * (self.half_x, self.half_y)[axis]
        return geometry.place_planes(local, self.position, self.basis)

    def depths_within(self, box: Floats) -> tuple[float, float]:
        """The depths between which an orthographic view may pass through a box."""
        spread = np.abs(self.basis[:, :2]) @ (self.half_x, self.half_y)
        gaps = box.reshape(2, 3) - self.position + (-spread, spread)
        crossings = gaps / np.where(np.abs(self.forward) < 1e-9, 1e-9, self.forward)
        near = min(max(crossings.min(axis=0).max(), self.near), self.far)
        return near, max(min(crossings.max(axis=0).min(), self.far), near)

    def depth_planes(self, depths: Floats) -> Floats:
        """Planes at these distances ahead, facing away from the eye."""
        normals = np.tile(self.forward, (len(depths), 1))
        return np.column_stack([normals, -depths - self.forward @ self.position])
