"""Computes the split-sum DFG table that shaders/ambient.glsl uses for indirect light."""

import functools

import numpy as np

from engine.maths.arrays import Floats

SIDE = 24
_SAMPLES = 256


@functools.cache
def reflectance_table() -> Floats:
    """Return the scale and the bias of F0, with the shape (roughness, n.v, 2).

    Both roughness and n.v run from 0 to 1.
    """
    steps = np.linspace(0, 1, SIDE, dtype=np.float32)
    alpha2, n_v = (steps**4)[:, None, None], steps.clip(min=1e-3)[:, None]
    # GGX importance sampling, along a golden spiral.
    count = np.arange(_SAMPLES, dtype=np.float32)
    share, around = (count + 0.5) / _SAMPLES, 2.39996323 * count
    n_h = np.sqrt((1 - share) / (1 + (alpha2 - 1) * share))
    v_h = np.sqrt((1 - n_v**2) * (1 - n_h**2).clip(min=0)) * np.cos(around) + n_v * n_h
    n_l = (2 * v_h * n_h - n_v).clip(min=0)

    def masking(cosine: Floats) -> Floats:
        return np.asarray(1 / (cosine + np.sqrt(alpha2 + (1 - alpha2) * cosine**2) + 1e-9))

    weights = 4 * masking(n_l) * masking(n_v) * n_l * v_h / n_h
    grazing = (1 - v_h).clip(0, 1) ** 5
    table = np.dstack([(weights * part).mean(axis=2) for part in (1 - grazing, grazing)])
    return np.asarray(table / table.sum(axis=2, keepdims=True).clip(min=1))
