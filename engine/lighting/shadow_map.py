"""Works out the depth range and the matrix of one shadow map that is about to be drawn.

A frame draws few maps, and for those, plain numbers are far quicker than arrays.
"""

import math
import struct
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.maths.arrays import Floats, Records
from engine.maths.geometry import Box
from engine.maths.glm_helpers import array_of_rows

DepthRange = tuple[float, float]  # the near and the far

# The nearest plane as a share of the working depth: one step of a 24-bit depth is then under a
# quarter of a texel at the far end.
_NEAREST_SHARE = 1 / 4096
_DEEPEST_UNKNOWN = 256  # metres of working depth, for a light that never dims and unknown casters
_FIELDS = struct.Struct("12d?3d2?7q")  # those of `shadow_views.SHAPE`, and the key


class ShadowMap(NamedTuple):
    """Holds the `shadow_views.SHAPE` of one view, and its key."""

    position: glm.dvec3
    basis: glm.dmat3x3
    perspective: bool
    half_width: float
    limit: float
    working_depth: float
    automatic_bias: bool
    holds_all: bool
    left: int
    bottom: int
    size: int
    tint_left: int
    tint_bottom: int
    tint_size: int
    key: int

    @staticmethod
    def of(views: Records, index: int) -> "ShadowMap":
        """Return one of some `shadow_views.VIEW` records."""
        fields = _FIELDS.unpack_from(views.view(np.uint8).data, index * views.itemsize)
        return ShadowMap(
            glm.dvec3(*fields[:3]), glm.transpose(glm.dmat3(*fields[3:12])), *fields[12:]
        )

    def depth_range(self, behind: float, ahead: float) -> DepthRange:
        """Return the range for casters that reach this far from the origin, against and along it.

        Depth is clamped, so what is nearer still blocks the light. Both ends are rounded outwards,
        so that most moves of a caster leave the rest of the map as it was.
        """
        if ahead == -math.inf:
            return 1, 2
        offset, depth = (self.position * self.basis).z, self.working_depth
        near, far = offset - behind, min(offset + ahead, self.limit)
        if self.perspective:
            floor = max(min(far, depth), 1e-6) * _NEAREST_SHARE
            near = self._exact(2 ** (math.floor(2 * math.log2(max(0.9 * near, floor))) / 2))
            return near, max(far, 2 * near)
        near, step = min(max(near, far - depth), far), self.half_width / 4
        return math.floor(near / step - 1 / 16) * step, math.ceil(far / step + 1 / 16) * step

    def depth_range_round(self, box: Box) -> DepthRange:
        """Return the range for casters that fill a box."""
        low, high, back = glm.dvec3(*box[:3]), glm.dvec3(*box[3:]), glm.dvec3(self.basis[2])
        middle, half = glm.dot(back, low + high) / 2, glm.dot(glm.abs(back), high - low) / 2
        return self.depth_range(half + middle, half - middle)

    def widest_depth_range(self) -> DepthRange:
        """Return the range for casters that may be anywhere."""
        if self.perspective:
            far = min(max(min(self.limit, self.working_depth), 1e-6), _DEEPEST_UNKNOWN)
            return self._exact(far * _NEAREST_SHARE), far
        far = min(self.limit, self.working_depth / 2) + self.half_width / 64
        return far - self.working_depth, far

    def stores_same_depths(self, first: DepthRange, second: DepthRange | None) -> bool:
        """Return whether two ranges give one matrix. In perspective, the far is no part of it."""
        return first == second or bool(self.perspective and second and first[0] == second[0])

    def clip_from_world(self, near: float, far: float) -> Floats:
        """Return the 4x4 view-projection matrix."""
        x, y, z = map(glm.dvec4, self.basis, -self.position * self.basis)
        if self.perspective:  # with no far plane: depth is 1 - near / distance
            depth, w = glm.dvec4(0, 0, 0, -2 * near) - z, -z
        else:
            w = glm.dvec4(0, 0, 0, 1)
            depth = z * (2 / (near - far)) + w * ((near + far) / (near - far))
        return array_of_rows(x / self.half_width, y / self.half_width, depth, w)

    def lookup(self, near: float, far: float) -> tuple[tuple[float, float], tuple[float, float]]:
        """Return the `shift` and the `depth_map` of its tile."""
        if self.perspective:  # shaders measure from a local light itself
            return (0, 0), (-near, 1)
        x, y, z = (self.position * self.basis).to_list()
        return (x, y), (1 / (far - near), (z - near) / (far - near))

    def _exact(self, near: float) -> float:
        """Round a perspective view's near up, so that its matrix keeps that exactly in 32 bits.

        A matrix's z and w differ by twice the near, and both hold the light's position. Far from
        the origin, the difference survives only if it is a whole number of their rounding steps.
        """
        step = math.ldexp(1, math.frexp(sum(glm.abs(self.position)) + near)[1] - 24)
        return math.ceil(near / step) * step
