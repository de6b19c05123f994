"""Makes the random choices of a birth: its place, its velocity and its lifetime.

Each choice is a hash of the emitter's seed and the particle's number. So it depends neither on how
the births fall into frames, nor on other emitters.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.components.particles import SHAPES
from engine.components.table import Columns
from engine.maths.arrays import Floats, Ints

RANDOM_BITS = 24  # as many as a 32-bit float holds exactly
BIRTH_FIELDS = ("lifetime", "speed", "spread", "shape", "extent")

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_WORDS = np.arange(1, 5, dtype=np.uint64)[:, None] * _GOLDEN


class Births(NamedTuple):
    """Holds some new particles. Vectors have the shape (3, n), along the world's axes."""

    position: Floats
    velocity: Floats
    lifetime: Floats
    random: Ints  # from which the shader makes the choices that only change how it looks


def hashed(numbers: Ints) -> Ints:
    """Return SplitMix64's mix of each unsigned 64-bit number (Steele, Lea and Flood, 2014)."""
    numbers = (numbers ^ numbers >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ numbers >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(numbers ^ numbers >> 31)


def give_birth(seeds: Ints, numbers: Ints, fields: Columns, poses: Floats) -> Births:
    """Return the particles of these numbers.

    For each, `fields` has its emitter's `BIRTH_FIELDS`, and `poses`, of shape (3, 4, n), its world
    matrix at that moment.
    """
    words = hashed(hashed(hashed(seeds) + numbers.astype(np.uint64) * _GOLDEN) + _WORDS)
    shares = np.concatenate([words >> 40, words & 0xFFFFFF]).astype(np.float32) / 2**RANDOM_BITS
    position = poses[:, 3]
    if fields["extent"].any():
        offset = _in_shape(fields["shape"], *shares[:3]) * fields["extent"].T
        position = position + np.einsum("ijn,jn->in", poses[:, :3], offset)
    direction = _in_cone(-poses[:, 2], np.radians(fields["spread"]), *shares[3:5])
    return Births(
        position,
        direction * _within(fields["speed"], shares[5]),
        _within(fields["lifetime"], shares[6]),
        (words[3] & 0xFFFFFF).astype(np.int32),
    )


def _within(ranges: Floats, shares: Floats) -> Floats:
    low, high = ranges.T
    return np.asarray(low + (high - low) * shares)


def _in_shape(shapes: Ints, u: Floats, v: Floats, w: Floats) -> Floats:
    """Return points that are spread evenly through shapes that fit a cube of side 1."""
    in_box = np.stack([u, v, w]) - 0.5
    if not shapes.any():
        return in_box
    is_sphere, is_disc = (shapes == SHAPES.index(name) for name in ("sphere", "disc"))
    height, depth = 2 * w - 1, np.cbrt(v)
    radius = np.where(is_sphere, depth * np.sqrt(1 - height**2), np.where(is_disc, np.sqrt(v), 1))
    across = radius * np.cos(math.tau * u), radius * np.sin(math.tau * u)
    rounded = np.stack([*across, np.where(is_sphere, depth * height, height)]) / 2
    return np.where(shapes > 0, rounded, in_box)


def _in_cone(axes: Floats, angles: Floats, u: Floats, v: Floats) -> Floats:
    """Return unit vectors that are spread evenly within these angles of some axes."""
    lengths = np.sqrt(np.einsum("in,in->n", axes, axes))
    x, y, z = axes = np.where(lengths > 0, axes / np.maximum(lengths, 1e-300), [[0], [0], [-1]])
    if not angles.any():
        return axes
    # Duff and others, "Building an Orthonormal Basis, Revisited", 2017. Its seam is moved a little,
    # so that rounding cannot put an emitter that points straight up on either side.
    sign = np.where(z > 0.01, 1, -1)
    a = -1 / (sign + z)
    first = np.stack([1 + sign * x * x * a, sign * x * y * a, -sign * x])
    second = np.stack([x * y * a, sign + y * y * a, -y])
    cosine, turn = 1 - u * (1 - np.cos(angles)), math.tau * v.astype(np.float64)
    aside = first * np.cos(turn) + second * np.sin(turn)
    return np.asarray(axes * cosine + aside * np.sqrt(np.maximum(1 - cosine**2, 0)))
