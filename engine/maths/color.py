"""Converts colours between sRGB and linear light."""

import numpy as np
from numpy.typing import ArrayLike

from engine.maths.arrays import Floats

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # of linear red, green and blue


def to_working_space(srgb: ArrayLike, *, linear: bool) -> Floats:
    """Return sRGB colours in the pipeline's working space: decoded if `linear`, or unchanged."""
    values = np.asarray(srgb, np.float64)
    if not linear:
        return values
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: ArrayLike, brightest: float = 1) -> Floats:
    """Return linear colours as sRGB, after clipping them to the range 0 to `brightest`."""
    values = np.asarray(linear, np.float64).clip(0, brightest)
    curved = 1 + 1.055 * (values ** (1 / 2.4) - 1)  # in this form, 1 stays exactly 1
    return np.asarray(np.where(values <= 0.0031308, 12.92 * values, curved))
