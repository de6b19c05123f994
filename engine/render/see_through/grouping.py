"""Puts see-through meshes into few batches, in the order that surfaces in one plane blend in."""

import numpy as np

from engine.extract.frame import Batch, DrawList, Frame
from engine.maths.arrays import Ints

_SIZES_PER_DOUBLING = 16  # so that rounding errors in a moving mesh's box do not count
_UNEVEN = np.sqrt([1, 2, 3])  # weights by which different triples seldom have the same sum


def grouped(frame: Frame, meshes: DrawList) -> DrawList:
    """Return meshes in as few batches as can be, with the larger ones first.

    So a decal lies over the sheet that it is on, from wherever the camera looks.
    """
    if len(meshes.slots) < 2:
        return meshes
    kinds: dict[tuple[int, bool], tuple[int, Batch]] = {}
    numbers = [
        kinds.setdefault((id(it.key), it.mirrored), (len(kinds), it))[0] for it in meshes.batches
    ]
    order = _by_size(frame, meshes)
    kind = np.repeat(numbers, [it.instances for it in meshes.batches])[order]
    _, first_places, counts = np.unique(kind, return_index=True, return_counts=True)
    examples, batches, first = [it for _, it in kinds.values()], [], 0
    for number in first_places.argsort().tolist():
        batches.append(examples[number]._replace(first=first, instances=int(counts[number])))
        first += int(counts[number])
    return DrawList(meshes.slots[order[first_places[kind].argsort(kind="stable")]], batches)


def _by_size(frame: Frame, meshes: DrawList) -> Ints:
    """Return the order of falling size. Ties go by colour, and then by place."""
    boxes = frame.instances.boxes.take(meshes.slots, axis=1)
    sizes = np.log2((boxes[3:] - boxes[:3]).sum(axis=0).clip(min=1e-20)) * _SIZES_PER_DOUBLING
    colors = frame.instances.materials["color"].take(meshes.slots, axis=0)
    return np.lexsort([_UNEVEN @ boxes[:3], colors[:, :3] @ _UNEVEN, -sizes.round()])
