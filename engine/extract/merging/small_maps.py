"""Draws distant meshes with small copies of their maps, so that maps of any sizes share a call.

A GPU reads only the coarse mip levels of a distant mesh's maps. The copies stand for those.
"""

import itertools
import math
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

import numpy as np

from engine.extract.batch_keys import BatchKey
from engine.extract.frame import Batch, DrawList
from engine.extract.merging.map_arrays import use_of
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.resources.image_data import ImageData
from engine.resources.mesh import Mesh
from engine.resources.resource import serial_of
from engine.resources.shared_array import MOST_LAYERS, ArrayKind, Use
from engine.resources.small_array import SmallArray

_SIDES = 256, 128, 64  # texels. Copies get the first with which they take under half of the room
_MOST_BYTES = 128 << 20  # in all the copies, without their mip levels
_PATIENCE = 10  # frames in which copies were lacking: a single picture is not worth the work
_IGNORED_AREA = 0.01  # the share of a mesh that may have coarser texels, as slivers do
_WIDEST = 1e20

_Size = tuple[int, int]
_Uses = tuple[tuple[Use, tuple[str, str]], ...]  # each map's use and its wrap
_Name = tuple[_Uses, tuple[int, ...]]  # with the serial numbers of the images


@dataclass(eq=False)
class _Place:
    """Says where the copies of one material's maps are: in the same layer of an array each."""

    arrays: list[SmallArray]
    layer: int


@dataclass(eq=False)
class _Group:
    """Stands for the slots that one call can draw with their copies."""

    number: int
    key: BatchKey
    arrays: list[SmallArray]


def can_shrink(key: BatchKey) -> bool:
    """Return whether a batch key has maps, and reads only their coarse levels from afar."""
    if key.alpha_mode != "opaque" or key.is_see_through or key.shader or key.layered_maps:
        return False
    return bool(key.maps) and all(
        type(picture) is ImageData
        and sampling.mipmaps
        and sampling.minify == sampling.magnify == "linear"
        and transform.uv_set == transform.rotation == 0
        for _, (picture, sampling, transform) in key.maps
    )


class SmallMaps:
    """Knows the copies of each merged slot's maps. An array is freed with its last slot."""

    def __init__(self) -> None:
        self._places = WeakValueDictionary[_Name, _Place]()
        self._by_key = WeakValueDictionary[BatchKey, _Group]()
        self._by_number = WeakValueDictionary[int, _Group]()
        self._arrays, self._numbering = WeakSet[SmallArray](), itertools.count(1)
        self._by_mesh = WeakKeyDictionary[Mesh, dict[_Size, float]]()
        self._members: dict[int, tuple[_Group, _Place]] = {}  # by slot
        self._frames_waited = 0
        # By slot:
        self._numbers: Ints = np.zeros(0, np.int64)  # of its group, or 0
        self.texel_widths: Floats = np.zeros(0, np.float32)  # of its copies, in its mesh's units

    def __bool__(self) -> bool:
        return bool(self._members)

    def grow(self, length: int) -> None:
        self._numbers = grown(self._numbers, length)
        self.texel_widths = grown(self.texel_widths, length)

    def holds(self, slots: Ints) -> Mask:
        """Return which slots have copies."""
        return np.asarray(self._numbers.take(slots) > 0)

    def assign(self, slots: dict[int, tuple[BatchKey, BatchKey]], *, may_add: bool) -> Ints:
        """Give copies to some slots, given each one's own and merged key. Return their layers.

        Without `may_add`, a slot gets only copies that there are already.
        """
        added = self._add([own for own, _ in slots.values()]) if may_add else {}
        layers = np.zeros(len(slots), np.intp)
        for index, (slot, (own, merged)) in enumerate(slots.items()):
            name = _name_of(own)
            if not (place := added.get(name) or self._places.get(name)):
                self.remove(slot)
                continue
            group = self._group_for(merged, place.arrays)
            self._members[slot], self._numbers[slot] = (group, place), group.number
            least_scale = min(abs(it) for _, at in own.maps for it in at.uv_transform.scale)
            width = self._texel_width(own.mesh, place.arrays[0].size) / max(least_scale, 1e-9)
            self.texel_widths[slot], layers[index] = width, place.layer
        return layers

    def remove(self, slot: int) -> None:
        if self._members.pop(slot, None):
            self._numbers[slot] = 0

    def regrouped(
        self, meshes: DrawList, is_distant: Mask, mirrored: Mask, *, waits: bool
    ) -> DrawList:
        """Return the same slots, with the distant ones in batches that read their copies.

        Copies are made on a thread, once they have been lacking for some frames. Until then a slot
        stays as it is, unless the frame `waits`.
        """
        numbers = self._numbers.take(meshes.slots) * is_distant
        groups = {it: self._by_number[it] for it in np.unique(numbers).tolist() if it}
        if lacking := [it for group in groups.values() for it in group.arrays if not it.is_ready]:
            self._work_on(lacking, waits=waits)
            late = [n for n, group in groups.items() if not all(it.is_ready for it in group.arrays)]
            numbers[np.isin(numbers, late)] = 0
        if not len(slots := meshes.slots[numbers > 0]):
            return meshes
        near, keys = meshes.where(numbers == 0), 2 * numbers[numbers > 0] + mirrored.take(slots)
        order = np.lexsort([slots, keys])  # in a merged mesh, neighbours make one range
        runs = (it.tolist() for it in np.unique(keys[order], return_index=True, return_counts=True))
        batches = [
            Batch(groups[key // 2].key, key % 2 == 1, len(near.slots) + first, count)
            for key, first, count in zip(*runs, strict=True)
        ]
        batches = sorted(near.batches + batches, key=lambda batch: batch.key.order)
        return DrawList(np.concatenate([near.slots, slots[order]]), batches)

    def _work_on(self, arrays: list[SmallArray], *, waits: bool) -> None:
        """Fill these arrays one at a time."""
        self._frames_waited += 1
        if not waits and self._frames_waited < _PATIENCE:
            return
        for array in arrays:
            if not waits and any(it.worker.is_alive() for it in self._arrays):
                return
            if array.worker.ident is None:
                array.worker.start()
            if waits:
                array.worker.join()

    def _group_for(self, merged: BatchKey, arrays: list[SmallArray]) -> _Group:
        pairs = zip(merged.maps, arrays, strict=True)
        key = replace(
            merged, maps=tuple((name, at._replace(picture=it)) for (name, at), it in pairs)
        )
        if not (group := self._by_key.get(key)):
            group = self._by_key[key] = _Group(next(self._numbering), key, arrays)
            self._by_number[group.number] = group
        return group

    def _texel_width(self, mesh: Mesh, size: _Size) -> float:
        if size not in (known := self._by_mesh.setdefault(mesh, {})):
            known[size] = _texel_width(mesh, size)
        return known[size]

    def _add(self, keys: list[BatchKey]) -> dict[_Name, _Place]:
        """Find room for copies of these keys' maps, as far as there is any."""
        waiting = {_name_of(key): key for key in keys}
        room = _MOST_BYTES - sum(4 * math.prod(it.size) * len(it.layers) for it in self._arrays)
        count = sum(len(serials) for _, serials in waiting)
        side = next((it for it in _SIDES if 4 * it**2 * count <= room / 2), _SIDES[-1])
        kinds: dict[tuple[_Uses, _Size], list[_Name]] = {}
        for name, key in waiting.items():
            size = _size_for(key, side)
            if name in self._places or self._texel_width(key.mesh, size) == _WIDEST:
                continue
            if (room := room - 4 * math.prod(size) * len(key.maps)) >= 0:
                kinds.setdefault((name[0], size), []).append(name)
        added: dict[_Name, _Place] = {}
        for (uses, size), names in kinds.items():
            for start in range(0, len(names), MOST_LAYERS):
                run = names[start : start + MOST_LAYERS]
                by_map = zip(*(_images_of(waiting[name]) for name in run), strict=True)
                arrays = [
                    SmallArray(ArrayKind(size, use), images, wrap)
                    for (use, wrap), images in zip(uses, by_map, strict=True)
                ]
                self._arrays.update(arrays)
                for layer, name in enumerate(run):
                    self._places[name] = added[name] = _Place(arrays, layer)
        return added


def _images_of(key: BatchKey) -> list[ImageData]:
    return [it.picture for _, it in key.maps if isinstance(it.picture, ImageData)]


def _name_of(key: BatchKey) -> _Name:
    uses = tuple((use_of(key, sampler), it.sampling.wrap) for sampler, it in key.maps)
    return uses, tuple(map(serial_of, _images_of(key)))


def _size_for(key: BatchKey, longest: int) -> _Size:
    """Return the size of a key's copies, which keep about the shape of its largest map.

    Stretched texels would be blurred along one axis, as those of a slanted surface are.
    """
    width, height = max((it.size for it in _images_of(key)), key=math.prod)
    if max(width, height) <= _SIDES[1]:
        longest = min(longest, _SIDES[1])
    shortest = max(longest >> round(abs(math.log2(width / height))), 1)
    return (longest, shortest) if width > height else (shortest, longest)


def _texel_width(mesh: Mesh, size: _Size) -> float:
    """Return the longest way on a mesh that a texel of a map of this size covers, or `_WIDEST`.

    It has that if some triangles show a single point of the maps, as those with a palette do.
    """
    points, uvs = (it[mesh.indices].astype(np.float64) for it in (mesh.positions, mesh.uvs * size))
    (a, b), (s, t) = ((it[:, 1] - it[:, 0], it[:, 2] - it[:, 0]) for it in (points, uvs))
    along_u, along_v = a * t[:, 1:] - b * s[:, 1:], b * s[:, :1] - a * t[:, :1]
    uu, vv, uv = (
        np.einsum("ni,ni->n", *it) for it in ((along_u,) * 2, (along_v,) * 2, (along_u, along_v))
    )
    longest = np.sqrt((uu + vv) / 2 + np.hypot((uu - vv) / 2, uv))  # the larger singular value
    uv_areas = np.abs(s[:, 0] * t[:, 1] - s[:, 1] * t[:, 0])
    widths = np.divide(longest, uv_areas, np.full(len(a), _WIDEST), where=uv_areas > 0)
    order = widths.argsort()
    areas = np.linalg.norm(np.cross(a, b), axis=1)[order].cumsum()
    return min(widths.item(order[areas.searchsorted((1 - _IGNORED_AREA) * areas[-1])]), _WIDEST)
