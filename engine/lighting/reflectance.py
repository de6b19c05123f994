"""Computes the tables of shaders/layers.glsl: the split-sum DFG terms, and sheen's albedo."""

import functools

import numpy as np

from engine.maths.arrays import Floats

SIDE = 24
_SAMPLES = 256
# The five terms of Conty Estevez and Kulla's shadowing, each for smooth and for rough sheen.
_SHEEN_FIT = (
    (25.3245, 21.5473),
    (3.32435, 3.82987),
    (0.16801, 0.19823),
    (-1.27393, -1.9776),
    (-4.85967, -4.32054),
)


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


@functools.cache
def sheen_table() -> Floats:
    """Return the share of light that white sheen reflects, with the shape (roughness, n.v).

    It integrates `sheen_lobe` of shaders/layers.glsl over the hemisphere.
    """
    steps = np.linspace(0, 1, SIDE, dtype=np.float32)
    alpha, n_v = (steps**2).clip(min=5e-3)[:, None, None], steps.clip(min=1e-3)[:, None]
    count = np.arange(_SAMPLES, dtype=np.float32)
    n_l, around = (count + 0.5) / _SAMPLES, 2.39996323 * count
    v_l = np.sqrt((1 - n_v**2) * (1 - n_l**2)) * np.cos(around) + n_v * n_l
    sine2 = (1 - (n_v + n_l) ** 2 / (2 + 2 * v_l).clip(min=1e-6)).clip(min=1e-6)
    distribution = (1 + 0.5 / alpha) * np.exp((np.log(sine2) / (2 * alpha)).clip(min=-30))
    a, b, c, d, e = (rough + (smooth - rough) * (1 - alpha) ** 2 for smooth, rough in _SHEEN_FIT)

    def fit(x: Floats | float) -> Floats:
        return np.asarray(a / (1 + b * x**c) + d * x + e)

    def shadowing(cosine: Floats) -> Floats:
        return np.asarray(
            np.exp(np.where(cosine < 0.5, fit(cosine), 2 * fit(0.5) - fit(1 - cosine)))
        )

    visibility = 1 / ((1 + shadowing(n_v) + shadowing(n_l)) * 4 * n_v)
    return np.asarray((2 * distribution * np.minimum(visibility, n_l)).mean(axis=2).clip(max=1))
