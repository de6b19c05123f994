"""Holds the triangles near one tile, and finds those that are near many points at once."""

import math

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask

_MOST_BYTES = 1 << 21  # of a table of points against triangles


class Triangles:
    """Triangles in a tile's own space. `is_solid` marks faces of convex shapes, wound outwards."""

    def __init__(self, corners: Floats, is_solid: Mask, slope: float) -> None:
        a, b, c = self.corners = np.ascontiguousarray(corners.transpose(1, 2, 0))  # (3, xyz, n)
        self.low, self.high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        (ux, uy, uz), (vx, vy, vz) = b - a, c - a
        nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        size = np.sqrt(nx * nx + ny * ny + nz * nz)
        self._lying = np.flatnonzero(np.abs(ny) > 1e-6 * size + 1e-12)  # a vertical ray can hit
        # A mesh has no inside, so a Character can stand on either side of its triangles.
        upward = np.where(is_solid, ny, np.abs(ny))
        self.is_floor = upward > (math.cos(math.radians(slope)) - 1e-4) * size + 1e-12
        self.is_top = is_solid & (ny > 0)
        area = np.where(ny == 0, 1, -ny)
        self.gradient = np.stack([nx, nz]) / area
        # Two barycentric coordinates and the height, each as a linear function of x and z.
        along_x = np.stack([vz, -uz, nx]) / area
        along_z = np.stack([-vx, ux, nz]) / area
        constant = -along_x * a[0] - along_z * a[2]
        constant[2] += a[1]
        self.planes = np.stack([along_x, along_z, constant])

    def __len__(self) -> int:
        return len(self.is_floor)

    def hits(self, x: Floats, z: Floats) -> tuple[Ints, Ints, Floats]:
        """Return the point, the triangle and the height of all that vertical lines meet."""
        low, high = self.low[:, self._lying], self.high[:, self._lying]
        points, found = _pairs([(x, low[0], high[0]), (z, low[2], high[2])])
        triangles = self._lying[found]
        along_x, along_z, constant = self.planes.take(triangles, axis=2)
        u, v, y = along_x * x[points] + along_z * z[points] + constant
        inside = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9)
        return points[inside], triangles[inside], y[inside]

    def near(
        self, x: Floats, z: Floats, bottom: Floats, top: Floats, reach: float
    ) -> tuple[Ints, Ints]:
        """Pair upright columns with the triangles whose boxes come within `reach` of them."""
        low, high, endless = self.low, self.high, np.inf
        return _pairs(
            [
                (x, low[0] - reach, high[0] + reach),
                (z, low[2] - reach, high[2] + reach),
                (np.floor(bottom * 50) / 50, -endless, high[1]),  # rounded, so that values repeat
                (np.ceil(top * 50) / 50, low[1], endless),
            ]
        )


def _pairs(axes: list[tuple[Floats, Floats | float, Floats | float]]) -> tuple[Ints, Ints]:
    """Return the (point, box) pairs in which each of the point's values is in the box's range.

    Points on a grid share their values, so each value's row of bits is worked out only once.
    """
    tables = []
    for values, low, high in axes:
        distinct, rows = np.unique(values, return_inverse=True)
        inside = (distinct[:, None] >= low) & (distinct[:, None] <= high)
        tables.append((np.packbits(inside, axis=1), rows))
    count, width = len(axes[0][0]), max(tables[0][0].shape[1], 1)
    found, stride = [np.zeros(0, np.intp)], max(_MOST_BYTES // width, 1)
    for start in range(0, count, stride):
        bits, *others = (table[rows[start : start + stride]] for table, rows in tables)
        for other in others:
            bits &= other
        places = np.flatnonzero(bits != 0)
        ones = np.flatnonzero(np.unpackbits(bits.ravel()[places]).view(bool))
        found.append((places[ones >> 3] + start * width) * 8 + (ones & 7))
    points, boxes = np.divmod(np.concatenate(found), 8 * width)
    return points, boxes
