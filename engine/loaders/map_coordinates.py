"""Moves points that are far from the origin near to it, for a part's Transform to move back.

A survey has map coordinates, which the 32-bit floats of a mesh would round to half a metre.
"""

import numpy as np

from engine.core.limits import LARGEST
from engine.maths.arrays import Floats

_FAR = 10_000  # from here on, a 32-bit float has steps of a thousandth


def origin_along(values: Floats) -> float:
    """Return the middle of some coordinates along one axis if they are all far out, or else 0."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    middle = float(np.round((low + high) / 2))
    return middle if max(_FAR, 2 * (high - low)) < abs(middle) < LARGEST else 0


def origin_of(points: Floats) -> list[float]:
    """Return `origin_along` for each axis."""
    return [origin_along(it) for it in points.T] if _reaches_far(points) else [0, 0, 0]


def shared_origin(points: Floats) -> list[float] | None:
    """Return one origin for all of a file's parts, or None if they are too far apart to share one.

    With one origin, the vertices where two parts meet are rounded alike, and leave no crack.
    """
    origin = origin_of(points)
    return None if _reaches_far(points - origin if any(origin) else points) else origin


def measured_from(origin: list[float], points: Floats) -> Floats:
    """Return points as 32-bit offsets from an origin."""
    return np.asarray(points - np.array(origin, float) if any(origin) else points, np.float32)


def _reaches_far(points: Floats) -> bool:
    return bool(max(-points.min(initial=0), points.max(initial=0)) > _FAR)
