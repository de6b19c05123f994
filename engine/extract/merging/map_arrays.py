"""Puts the maps of many materials in array textures."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from engine.extract.batch_keys import SAMPLERS, BatchKey, Maps
from engine.extract.frame import Batch, DrawList
from engine.extract.merging.packing import Filling, due_for_repacking, runs_within_limits
from engine.maths.arrays import Records
from engine.resources.image_data import ImageData
from engine.resources.shared_array import MOST_LAYERS, ArrayKind, SharedArray, Use
from engine.resources.texture_map import TextureBinding

# A GPU has room for too few larger maps for their draw calls to matter.
_MOST_TEXELS = 1024 * 1024
_MOST_TEXELS_TO_MOVE = 512 * 512  # to upload many larger ones a second time would stall a frame
_MOST_BYTES = 128 << 20  # in one array

_Places = WeakKeyDictionary[ImageData, tuple[SharedArray, int]]


def can_share(key: BatchKey, *, is_new: bool) -> bool:
    """Return whether a batch key has maps, and all of them may go in arrays.

    One that `is_new` has not been drawn yet.
    """
    pictures = [binding.picture for _, binding in key.maps]
    most = _MOST_TEXELS if is_new else _MOST_TEXELS_TO_MOVE
    fit = (type(it) is ImageData and math.prod(it.size) <= most for it in pictures)
    return bool(pictures) and all(fit)


def plain_batches(meshes: DrawList, batch: Batch, materials: Records) -> Iterator[Batch]:
    """Yield batches that draw the same meshes as one does, with images in place of its arrays."""
    if "SHARED_ARRAYS" not in batch.key.features:
        yield batch
        return
    weights = (0, 0, 0x0101010101) if batch.key.has_small_maps else (1, 1 << 24, 0)
    packed = materials["array_layers"][meshes.slots_of(batch)].astype(np.int64) @ weights
    for index, layers in enumerate(packed.tolist(), batch.first):
        maps = []
        for sampler, binding in batch.key.maps:
            assert isinstance(binding.picture, SharedArray)
            image = binding.picture.layers[layers >> 8 * SAMPLERS.index(sampler) & 255]()
            assert image
            maps.append((sampler, binding._replace(picture=image)))
        yield Batch(replace(batch.key, maps=tuple(maps)), batch.mirrored, index, 1)


class MapArrays:
    """Knows the array and the layer of each image. An array is freed with its last image."""

    def __init__(self) -> None:
        self._places: dict[ArrayKind, _Places] = {}

    def find(self, key: BatchKey) -> tuple[Maps, tuple[int, int]] | None:
        """Return a key's maps as arrays, or None unless every one is in an array.

        Also return its layers, as `material_array_layers` in the shaders has them.
        """
        if not can_share(key, is_new=True):
            return None
        maps, layers = [], 0
        for sampler, binding in key.maps:
            kind, image = _kind_of(key, sampler, binding)
            if not (place := kind in self._places and self._places[kind].get(image)):
                return None
            maps.append((sampler, binding._replace(picture=place[0])))
            layers |= place[1] << 8 * SAMPLERS.index(sampler)
        return tuple(maps), (layers & 0xFFFFFF, layers >> 24)  # a float holds 24 bits

    def add(self, keys: Iterable[BatchKey]) -> set[SharedArray]:
        """Put these keys' images in arrays. Return the arrays whose images were moved with them."""
        new: dict[ArrayKind, dict[ImageData, None]] = {}
        for key in keys:
            for sampler, binding in key.maps:
                kind, image = _kind_of(key, sampler, binding)
                if image not in self._places.setdefault(kind, WeakKeyDictionary()):
                    new.setdefault(kind, {})[image] = None
        emptied: set[SharedArray] = set()
        for kind, images in new.items():
            emptied |= self._pack(kind, list(images))
        self._places = {kind: places for kind, places in self._places.items() if places}
        return emptied

    def _pack(self, kind: ArrayKind, images: list[ImageData]) -> set[SharedArray]:
        places, each = self._places[kind], 4 * math.prod(kind.size)
        held: dict[SharedArray, list[ImageData]] = {}
        for image, (array, _) in places.items():
            held.setdefault(array, []).append(image)
        fillings = [
            Filling(len(it), each * len(it), each * len(of.layers)) for of, it in held.items()
        ]
        emptied = [
            it for it, is_due in zip(held, due_for_repacking(fillings), strict=True) if is_due
        ]
        images += [image for array in emptied for image in held[array]]
        for run in runs_within_limits([each] * len(images), _MOST_BYTES, MOST_LAYERS):
            array = SharedArray(kind, images[run])
            places.update({image: (array, layer) for layer, image in enumerate(images[run])})
        return set(emptied)


def use_of(key: BatchKey, sampler: str) -> Use:
    """Return what a sampler's map holds, if no alpha of its cuts or blends."""
    return "normal" if sampler == "normal_map" else "color" if key.is_color(sampler) else "data"


def _kind_of(key: BatchKey, sampler: str, binding: TextureBinding) -> tuple[ArrayKind, ImageData]:
    image = binding.picture
    assert isinstance(image, ImageData)
    use = use_of(key, sampler)
    if use == "color" and key.has_fringes(image):
        use = "cut-out"
    return ArrayKind(image.size, use), image
