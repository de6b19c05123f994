"""Computes a sound's loudness in each ear from its position."""

import numpy as np

from engine.maths.arrays import Floats

_NEAR = 1  # metres: closer than this a sound spreads to both ears, so passing through it is smooth


def stereo_gains(offsets: Floats, radii: Floats) -> Floats:
    """Return the left and right gains, (n, 2), of sounds at `offsets` in listener space.

    +X is right. Gain falls as radius / distance beyond the radius. Panning keeps the total power
    constant.
    """
    distances = np.linalg.norm(offsets, axis=1)
    angles = (offsets[:, 0] / np.maximum(distances, _NEAR) + 1) * (np.pi / 4)
    attenuation = radii / np.maximum(distances, radii)
    gains: Floats = np.column_stack([np.cos(angles), np.sin(angles)]) * attenuation[:, None]
    return gains
