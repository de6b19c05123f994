"""Converts between quaternions and the Euler angles that the inspector shows."""

import numpy as np

from engine.maths.arrays import Floats


def euler_angles(quaternions: Floats) -> Floats:
    """Return the degrees about X, Y and Z of rotations that apply Z, then X, then Y."""
    w, x, y, z = quaternions.T
    pitch = np.arcsin(np.clip(2 * (w * x - y * z), -1, 1))
    yaw = np.arctan2(2 * (w * y + x * z), 1 - 2 * (x * x + y * y))
    roll = np.arctan2(2 * (w * z + x * y), 1 - 2 * (x * x + z * z))
    if (is_locked := np.abs(pitch) > np.radians(89.9)).any():  # yaw and roll share an axis
        yaw = np.where(is_locked, np.arctan2(2 * (w * y - x * z), 1 - 2 * (y * y + z * z)), yaw)
        roll = np.where(is_locked, 0, roll)
    return np.asarray(np.degrees(np.column_stack([pitch, yaw, roll])))


def quaternions_of(degrees: Floats) -> Floats:
    """Return the rotations that have these `euler_angles`."""
    halves = np.radians(degrees.T) / 2
    (cx, cy, cz), (sx, sy, sz) = np.cos(halves), np.sin(halves)
    w, x = cy * cx * cz + sy * sx * sz, cy * sx * cz + sy * cx * sz
    return np.column_stack([w, x, sy * cx * cz - cy * sx * sz, cy * cx * sz - sy * sx * cz])
