"""The camera of one frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine import geometry
from engine.arrays import Floats


@dataclass(frozen=True)
class Viewpoint:
    position: Floats
    basis: Floats
    tan_x: float  # half the width of the view at distance 1
    tan_y: float
    near: float
    far: float

    @property
    def forward(self) -> Floats:
        return -self.basis[:, 2]

    @property
    def tan_corner(self) -> float:
        return math.hypot(self.tan_x, self.tan_y)

    @cached_property
    def clip_from_world(self) -> Floats:
        near, far = self.near, self.far
        clip_from_view = np.diag([1 / self.tan_x, 1 / self.tan_y, (near + far) / (near - far), 0])
        clip_from_view[2, 3], clip_from_view[3, 2] = 2 * near * far / (near - far), -1
        return clip_from_view @ geometry.view_matrix(self.position, self.basis)

    @cached_property
    def planes(self) -> Floats:
        """The frustum. Its normals have length 1."""
        x, y = self.tan_x, self.tan_y
        local = np.array(
            [
                *((1, 0, -x, 0), (-1, 0, -x, 0), (0, 1, -y, 0), (0, -1, -y, 0)),
                *((0, 0, -1, -self.near), (0, 0, 1, self.far)),
            ]
        )
        local[:2] /= math.hypot(1, x)
        local[2:4] /= math.hypot(1, y)
        return geometry.place_planes(local, self.position, self.basis)

    def fan(self, axis: int, across: Floats) -> Floats:
        """Planes through the eye that cut the screen's x or y at -1..1, facing right or up."""
        local = np.zeros((len(across), 4))
        local[:, axis], local[:, 2] = 1, across * (self.tan_x, self.tan_y)[axis]
        local /= np.linalg.norm(local, axis=1, keepdims=True)
        return geometry.place_planes(local, self.position, self.basis)

    def depth_planes(self, depths: Floats) -> Floats:
        """Planes at these distances ahead, facing away from the eye."""
        normals = np.tile(self.forward, (len(depths), 1))
        return np.column_stack([normals, -depths - self.forward @ self.position])
