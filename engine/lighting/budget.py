"""Shares the shadow atlas out among the lights that want shadows."""

from dataclasses import dataclass

import numpy as np

from engine.lighting.atlas import CELL, cells_for
from engine.maths.arrays import Floats, Ints

# A light keeps its size until it wants this many octaves more or less. Half would be plain
# rounding; the rest stops a light on the border from flickering between two sizes.
_HYSTERESIS = 0.75
_ALREADY_SHADOWED_BONUS = 1.25
_SHRINK_STEP = 2**-0.25


@dataclass(frozen=True)
class Requests:
    """Holds what the lights ask of the atlas, with one entry for each light in every array."""

    ideal: Floats  # the tile size that its importance on screen deserves
    largest: Ints  # the largest tile size that it may have
    tiles: Ints  # how many it needs
    priority: Floats
    held: Ints  # its size in the last frame, or 0


def share_out(requests: Requests, capacity: int) -> Ints:
    """Return each light's tile size, within `capacity` cells.

    If cells are short, all tiles shrink. If that is not enough, the least important lights get 0.
    """
    ideal = requests.ideal
    held_octave = np.log2(np.maximum(requests.held, 1))
    while True:
        octave = np.log2(np.maximum(ideal, 1))
        stays = np.abs(octave - held_octave) <= _HYSTERESIS
        sizes = 2 ** np.where(stays, np.ceil(held_octave), np.round(octave)).clip(max=16)
        sizes = np.minimum(sizes.clip(min=CELL).astype(np.int64), requests.largest)
        cells = cells_for(sizes) * requests.tiles
        if cells.sum() <= capacity:
            return np.asarray(sizes)
        if sizes.max() <= CELL:
            break
        ideal = ideal * _SHRINK_STEP
    rank = requests.priority * np.where(requests.held > 0, _ALREADY_SHADOWED_BONUS, 1)
    order = np.argsort(-rank, kind="stable")
    sizes[order[cells[order].cumsum() > capacity]] = 0
    return np.asarray(sizes)
