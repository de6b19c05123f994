"""Bounds how many see-through surfaces lie over one another on screen, from their boxes."""

import itertools
from typing import NamedTuple

import numpy as np

from engine.extract.frame import DrawList, Frame, Rect, View
from engine.maths.arrays import Floats, Mask

_CELLS = 64  # along each side of the screen
_MARGIN = 4  # pixels round a box: lines and points are wider than their meshes
_CORNERS = np.array(list(itertools.product((0, 3), (1, 4), (2, 5))))


class Overlap(NamedTuple):
    """Holds an upper bound on the layers at any pixel, and where the meshes are."""

    layers: int
    is_alone: Mask  # by mesh: it has one layer, and no other mesh comes near it on screen
    area: Rect  # round them all


def overlap_of(frame: Frame, view: View, meshes: DrawList) -> Overlap:
    """Return how some meshes in view overlap."""
    low, high = _screen_boxes(frame, view, meshes)
    layers = np.zeros(len(meshes.slots))
    for key, _, first, instances in meshes.batches:
        layers[first : first + instances] = key.most_layers
        if key.is_displaced:
            low[:, first : first + instances], high[:, first : first + instances] = 0, 1
    left, bottom = (low * _CELLS).astype(np.intp).clip(max=_CELLS - 1)
    right, top = (high * _CELLS).astype(np.intp).clip(max=_CELLS - 1) + 1
    corners = (left, bottom, 1), (right, bottom, -1), (left, top, -1), (right, top, 1)

    # Summing a table of each rectangle's corners fills the rectangles in.
    side = _CELLS + 1
    edges = sum(np.bincount(x * side + y, sign * layers, side * side) for x, y, sign in corners)
    counts = np.reshape(edges, (side, side)).cumsum(axis=0).cumsum(axis=1)
    shared = np.zeros((side, side), np.intp)
    shared[1:, 1:] = (counts[:-1, :-1] > 1).cumsum(axis=0).cumsum(axis=1)
    is_alone = np.asarray(sum(sign * shared[x, y] for x, y, sign in corners) == 0)

    start, end = np.floor(low.min(axis=1) * view.size), np.ceil(high.max(axis=1) * view.size)
    x, y, width, height = map(int, (*start, *(end - start)))
    return Overlap(int(counts.max()), is_alone, (x, y, width, height))


def _screen_boxes(frame: Frame, view: View, meshes: DrawList) -> tuple[Floats, Floats]:
    """Return each mesh's low and high corner on screen, from 0 to 1, with the shape (2, n)."""
    corners = frame.instances.boxes.take(meshes.slots, axis=1)[_CORNERS]
    matrix = view.camera.clip_from_world[[0, 1, 3]]
    clip = matrix[:, :3] @ corners + matrix[:, 3:]
    screen = 0.5 + 0.5 * clip[:, :2] / clip[:, 2:].clip(min=1e-9)
    margin = _MARGIN / np.array(view.size)[:, None]
    low, high = (screen.min(axis=0) - margin).clip(0, 1), (screen.max(axis=0) + margin).clip(0, 1)
    passes_camera = (clip[:, 2] <= 0).any(axis=0)
    low[:, passes_camera], high[:, passes_camera] = 0, 1
    return low, high
