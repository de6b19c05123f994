"""Puts see-through meshes into few batches, in the order that surfaces in one plane blend in."""

import numpy as np

from engine.extract.frame import Batch, DrawList, Frame
from engine.maths.arrays import Ints
from engine.render.see_through.coplanar import coplanar_pairs
from engine.render.see_through.ranking import by_size

_MOST_DELAYS = 8  # each may draw every batch once more, so a deeper pile is left partly unordered


def grouped(frame: Frame, meshes: DrawList) -> DrawList:
    """Return meshes in few batches, with the larger ones first.

    So a decal lies over the sheet that it is on, from wherever the camera looks.
    """
    if len(meshes.slots) < 2:
        return meshes
    kinds: dict[tuple[int, bool], tuple[int, Batch]] = {}
    numbers = [
        kinds.setdefault((id(it.key), it.mirrored), (len(kinds), it))[0] for it in meshes.batches
    ]
    examples = [it for _, it in kinds.values()]
    keys = [it.key for it in examples]
    kind = np.repeat(numbers, [it.instances for it in meshes.batches])
    order = by_size(frame.instances, meshes.slots, keys, kind)
    slots, kind = meshes.slots[order], kind[order]
    turns = np.unique(kind, return_index=True)[1][kind]  # a kind goes with its largest mesh
    if (turns[1:] < turns[:-1]).any():
        turns = _delayed(turns, *coplanar_pairs(frame.instances, slots, keys, kind))
    _, members, counts = np.unique(turns, return_index=True, return_counts=True)
    runs = (it.tolist() for it in (kind[members], counts.cumsum() - counts, counts))
    batches = [
        examples[number]._replace(first=first, instances=count)
        for number, first, count in zip(*runs, strict=True)
    ]
    return DrawList(slots[turns.argsort(kind="stable")], batches)


def _delayed(turns: Ints, under: Ints, over: Ints) -> Ints:
    """Put off meshes to later rounds of the batches, until none is drawn before one under it."""
    turns = turns.copy()
    for _ in range(_MOST_DELAYS):
        if not (is_early := turns[over] < turns[under]).any():
            break
        turns[over[is_early]] += len(turns)
    return turns
