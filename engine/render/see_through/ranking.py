"""Orders see-through meshes by what they are, and never by when they were made."""

import zlib
from weakref import WeakKeyDictionary

import numpy as np

from engine.core.shader_layout import MATERIAL
from engine.extract.batch_keys import BatchKey
from engine.extract.frame import Batch, DrawList, InstanceRecords
from engine.extract.merging.map_arrays import plain_batches
from engine.maths.arrays import Floats, Ints
from engine.resources.image_data import ImageData
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import Mesh
from engine.resources.resource import serial_of
from engine.resources.texture_map import TextureBinding

_SIZES_PER_DOUBLING = 16  # so that rounding errors in a moving mesh's box do not count
_UNEVEN = np.sqrt([[1], [2], [3]])  # weights by which different triples seldom have the same sum
_INDICES = "morph", "first_joint", "array_layers"  # these follow the order of spawning
_FACTORS = [name for name in MATERIAL.names or () if name not in _INDICES]
_ARRAYS = "positions", "indices", "normals", "uvs", "second_uvs", "tangents", "colors"

_checksums: WeakKeyDictionary[Mesh, int] = WeakKeyDictionary()


def by_size(instances: InstanceRecords, slots: Ints, keys: list[BatchKey], kinds: Ints) -> Ints:
    """Return the order of falling size. Ties go by colour, by place, and then by all the rest.

    `kinds` has the index of each slot's key.
    """
    boxes = instances.boxes.take(slots, axis=1)
    sizes = np.log2((boxes[3:] - boxes[:3]).sum(axis=0).clip(min=1e-20)) * _SIZES_PER_DOUBLING
    colors = instances.materials["color"].take(slots, axis=0).T
    # A matrix product may round equal columns differently.
    columns = np.array(
        [*((_UNEVEN * it).sum(axis=0) for it in (boxes[:3], colors)), -sizes.round()]
    )
    order = np.lexsort(columns)
    columns = columns.take(order, axis=1)
    differs = np.concatenate([[True], (columns[:, 1:] != columns[:, :-1]).any(axis=0), [True]])
    if len(places := np.flatnonzero(~(differs[1:] & differs[:-1]))):
        tied, runs = order[places], differs.cumsum()[places]
        looks = _ranks_of_looks(instances, slots[tied], keys, kinds[tied])
        order[places] = tied[np.lexsort([*_numbers_of(instances, slots[tied]), looks, runs])]
    return order


def _numbers_of(instances: InstanceRecords, slots: Ints) -> Floats:
    """Return a row for each factor and each element of the matrix in which some slots differ."""
    materials = instances.materials.take(slots)
    matrices = instances.transforms["rows"].take(slots, axis=0).reshape(-1, 12)
    rows = np.column_stack([*(materials[name] for name in _FACTORS), matrices]).T
    return np.asarray(rows[(rows != rows[:, :1]).any(axis=1)])


def _ranks_of_looks(
    instances: InstanceRecords, slots: Ints, keys: list[BatchKey], kinds: Ints
) -> Ints:
    """Return a number for each slot that orders it by its own mesh, maps and shader."""
    is_merged = np.array([isinstance(it.mesh, MergedMesh) for it in keys])[kinds]
    owners = np.where(is_merged, len(keys) + slots, kinds)
    _, firsts, which = np.unique(owners, return_index=True, return_inverse=True)
    meshes, looks = DrawList(slots, []), []
    for index in firsts.tolist():
        batch = Batch(keys[kinds[index]], False, index, 1)
        [(key, *_)] = plain_batches(meshes, batch, instances.materials)
        mesh = key.mesh.part_at(slots[index]) if isinstance(key.mesh, MergedMesh) else key.mesh
        looks.append(_look_of(key, mesh))
    return np.unique(looks, return_inverse=True)[1][which]


def _look_of(key: BatchKey, mesh: Mesh) -> str:
    """Describe what a key draws. What a game is likelier to animate comes later."""
    maps = [(name, _value_of(it)) for name, it in key.maps + key.layered_maps]
    params = [(name, _value_of(it)) for name, it in key.params]
    state = key.shading, key.alpha_mode, key.double_sided, key.extensions.value
    return repr((state, key.shader and key.shader.path, maps, _checksum_of(mesh), params))


def _value_of(value: object) -> object:
    if not isinstance(value, TextureBinding):
        return value
    picture, *options = value
    # A RenderTexture's pixels are on the GPU.
    content = picture.checksum if isinstance(picture, ImageData) else serial_of(picture)
    return type(picture).__name__, picture.size, content, options


def _checksum_of(mesh: Mesh) -> int:
    if mesh not in _checksums:
        arrays = (getattr(mesh, name) for name in _ARRAYS)
        _checksums[mesh] = zlib.crc32(b"".join(it.tobytes() for it in arrays if it is not None))
    return _checksums[mesh]
