"""Sorts a choice of the scene's meshes into the batches of a `DrawList`."""

import numpy as np

from engine.extract.drawables import Drawables
from engine.extract.frame import Batch, DrawList
from engine.maths.arrays import Ints
from engine.maths.camera_view import CameraView


def lit_lists(drawables: Drawables, slots: Ints, camera: CameraView) -> tuple[DrawList, DrawList]:
    """Return the opaque meshes among `slots`, and the see-through ones from back to front.

    A blended mesh whose alpha may reach 1 is in both.
    """
    if not drawables.key_table.in_use.any_see_through:
        return shaded_list(drawables, slots), DrawList(slots[:0], [])
    is_opaque = ~drawables.is_see_through(slots)
    transparent = slots[~is_opaque]
    is_opaque[~is_opaque] = drawables.has_opaque_texels(transparent)
    transparent = _back_to_front(drawables, transparent, camera)
    keys = _sort_keys(drawables, transparent, depth_only=False)
    runs = _runs(drawables, keys) if len(transparent) else []
    return shaded_list(drawables, slots[is_opaque]), DrawList(transparent.astype(np.uint32), runs)


def shaded_list(drawables: Drawables, slots: Ints) -> DrawList:
    """Return `slots` batched with their whole materials."""
    return _batched(drawables, slots, depth_only=False)


def depth_list(drawables: Drawables, slots: Ints, counts: Ints) -> DrawList:
    """Return `slots` batched for depth-only passes, each of which has `counts` of them in turn.

    Only masks and shaders split a mesh's batch.
    """
    if len(counts) == 1 or not len(slots):
        return _batched(drawables, slots, depth_only=True)
    keys = _sort_keys(drawables, slots, depth_only=True)
    passes = np.arange(len(counts)).repeat(counts)
    order = (passes * (keys.max() + 1) + keys).argsort(kind="stable")
    batches = sorted(_runs(drawables, keys.take(order), passes), key=lambda it: it.key.order)
    return DrawList(slots.astype(np.uint32).take(order), batches)


def _batched(drawables: Drawables, slots: Ints, *, depth_only: bool) -> DrawList:
    if not len(slots):
        return DrawList(slots, [])
    table = drawables.key_table
    is_uniform = len(table.in_use.batch_keys) == 1 and not drawables.transforms.any_mirrored
    keys = _sort_keys(drawables, slots[:1] if is_uniform else slots, depth_only=depth_only)
    if not np.count_nonzero(keys != (key := keys.item(0))):
        batch = Batch(table[key // 2], key % 2 == 1, 0, len(slots))
        return DrawList(slots.astype(np.uint32), [batch])
    keys = keys.astype(np.min_scalar_type(keys.max()))
    order = keys.argsort(kind="stable")  # of small integers, that is a radix sort
    batches = sorted(_runs(drawables, keys.take(order)), key=lambda it: it.key.order)
    return DrawList(slots.astype(np.uint32).take(order), batches)


def _sort_keys(drawables: Drawables, slots: Ints, *, depth_only: bool) -> Ints:
    """Return twice the number of each slot's batch key, plus 1 if the slot is mirrored."""
    keys = drawables.key_numbers(slots, depth_only=depth_only)
    keys *= 2
    if drawables.transforms.any_mirrored:
        keys += drawables.transforms.mirrored.take(slots)
    return keys


def _runs(drawables: Drawables, keys: Ints, passes: Ints | None = None) -> list[Batch]:
    """Return a batch for each run of equal sort keys that is in one pass."""
    table, is_last = drawables.key_table, keys[1:] != keys[:-1]
    if passes is not None:
        is_last |= passes[1:] != passes[:-1]
    starts = [0, *(is_last.nonzero()[0] + 1).tolist()]
    runs = zip(keys.take(starts).tolist(), starts, [*starts[1:], len(keys)], strict=True)
    return [Batch(table[key // 2], key % 2 == 1, at, end - at) for key, at, end in runs]


def _back_to_front(drawables: Drawables, slots: Ints, camera: CameraView) -> Ints:
    """Sort by the centres' depths. Ties go by shape and colour, not by order of spawning."""
    boxes = drawables.transforms.boxes.take(slots, axis=1)
    depths = np.tile(camera.forward, 2) @ boxes
    order = np.argsort(-depths, kind="stable")
    if not np.diff(depths[order]).all():
        materials = drawables.materials.take(slots)
        looks = *materials["color"].T, *materials["emissive"].T, materials["opacity"]
        sizes = (boxes[3:] - boxes[:3]).sum(axis=0)
        order = np.lexsort([*looks, *boxes, -sizes, -depths])
    return slots.take(order)
