"""Works out the fields that keep many Transforms in place when their parent changes."""

from collections.abc import Mapping

import numpy as np
from pyglm import glm

from engine.components.transform import Pose
from engine.maths import geometry, glm_helpers
from engine.maths.arrays import Floats

_ROUNDING = 1e-9


def fields_under(new: Pose, old: Pose, local: Mapping[str, Floats]) -> dict[str, Floats] | None:
    """Return the columns of `local` that differ under the parent `new`, from under `old`.

    Returns None if the parents differ by more than a shift, a turn and an even scale.
    """
    inward = glm_helpers.safe_inverse(new[0])
    linear, shift = np.array(inward * old[0]), np.array(inward * (old[1] - new[1]))
    factor = np.cbrt(np.linalg.det(linear))
    if factor <= 0 or not np.allclose(linear.T @ linear / factor**2, np.eye(3), 0, _ROUNDING):
        return None
    changed = {"position": local["position"] + shift}
    if not np.allclose(linear, np.eye(3), 0, _ROUNDING):
        turn = np.array([list(glm.quat_cast(inward * old[0] / factor))])
        changed["position"] = local["position"] @ linear.T + shift
        changed["rotation"] = quaternion_products(turn / np.linalg.norm(turn), local["rotation"])
    if abs(factor - 1) > _ROUNDING:
        changed["scale"] = local["scale"] * factor
    return changed


def quaternion_products(first: Floats, second: Floats) -> Floats:
    """Return `first * second` for rows of (w, x, y, z). One of them may have a single row."""
    (a, u), (b, v) = ((it[:, :1], it[:, 1:]) for it in (first, second))
    real = a * b - (u * v).sum(axis=1, keepdims=True)
    return np.hstack([real, a * v + b * u + geometry.cross(u, v)])
