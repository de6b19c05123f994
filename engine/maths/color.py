"""From the colours that users write to the numbers that shaders add up."""

import numpy as np
from numpy.typing import ArrayLike

from engine.maths.arrays import Floats


def working(srgb: ArrayLike, *, linear: bool) -> Floats:
    """sRGB colours as a pipeline uses them: decoded to linear light, or left as they are."""
    values = np.asarray(srgb, np.float64)
    if not linear:
        return values
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def encoded(linear: ArrayLike) -> Floats:
    """Linear light from 0 to 1, as sRGB."""
    values = np.asarray(linear, np.float64).clip(0, 1)
    curved = 1 + 1.055 * (values ** (1 / 2.4) - 1)  # in this form, 1 stays exactly 1
    return np.asarray(np.where(values <= 0.0031308, 12.92 * values, curved))
