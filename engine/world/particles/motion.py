"""Moves particles by a closed form, which shaders/particle.vert repeats.

Under an acceleration `a` and a drag `k`, a particle goes `v * coast + a * fall` in `t` seconds,
where `coast` is `(1 - exp(-k t)) / k` and `fall` is `(t - coast) / k`.
"""

import math

import numpy as np

from engine.maths.arrays import Floats, Ints

_SLIGHT_DRAG = 0.03  # below this `k t`, a series is more precise than the formula
_BYTES = np.array([[0], [8], [16]])


def travel(seconds: Floats, drag: Floats) -> tuple[Floats, Floats]:
    """Return `coast` and `fall`."""
    if not np.any(drag):
        return seconds, 0.5 * seconds * seconds
    x = drag * seconds
    large = np.maximum(x, _SLIGHT_DRAG)
    share = (1 - (1 - np.exp(-large)) / large) / large
    np.copyto(share, 0.5 + x * (x * (1 / 24) - 1 / 6), where=x < _SLIGHT_DRAG)
    share *= seconds
    return seconds - x * share, seconds * share


def moved(
    position: Floats, velocity: Floats, acceleration: Floats, drag: Floats, seconds: Floats
) -> tuple[Floats, Floats]:
    """Return the positions and velocities some seconds later. Vectors have the shape (3, n)."""
    coast, fall = travel(seconds, drag)
    return (
        position + velocity * coast + acceleration * fall,
        velocity * np.exp(-drag * seconds) + acceleration * coast,
    )


def wander(random: Ints, age: Floats) -> Floats:
    """Return the (3, n) offsets that a turbulence of 1 m gives. They start at 0."""
    shares = (random >> _BYTES & 255) / 256
    phases, frequencies = math.tau * shares, 0.7 + 1.3 * np.roll(shares, -1, axis=0)
    return np.asarray(0.5 * (np.sin(frequencies * age + phases) - np.sin(phases)))
