"""Reads glTF accessors as numpy arrays."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import GloamError
from engine.loaders.gltf.container import Container
from engine.loaders.gltf.schema import Accessor, Sparse, pick
from engine.maths.arrays import Floats, Ints

_SCALARS = {
    code: np.dtype(name)
    for code, name in zip(
        (5120, 5121, 5122, 5123, 5125, 5126), ("i1", "u1", "<i2", "<u2", "<u4", "<f4"), strict=True
    )
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_UNBACKED = 2**22  # the largest count of an accessor with no bufferView, which is zeros


class Accessors:
    """Reads a document's accessors as arrays of shape (count, components).

    Each method takes `kinds`, the accessor types that the caller accepts, such as "VEC3".
    """

    def __init__(self, container: Container) -> None:
        self._container, self._document = container, container.document

    def floats(
        self, index: int, kinds: Collection[str], stored: NDArray[Any] | None = None
    ) -> Floats:
        """Return an accessor as floats. `stored` is its data if Draco has decompressed that."""
        if stored is not None and stored.shape[1] not in (_WIDTHS[kind] for kind in kinds):
            raise ValueError(
                f"its Draco data is {stored.shape[1]} wide, where {' or '.join(kinds)} is needed"
            )
        array = self._read(index, kinds) if stored is None else stored
        if array.dtype.kind == "f":
            return array
        if not pick(self._document.accessors, index, "accessors").normalized:
            return array.astype(np.float32)
        return (array.astype(np.float32) / np.iinfo(array.dtype).max).clip(min=-1)

    def count(self, index: int) -> int:
        """Return how many items an accessor has."""
        return pick(self._document.accessors, index, "accessors").count

    def whole_numbers(self, index: int, kinds: Collection[str]) -> Ints:
        """Return an accessor that must hold unsigned integers, such as a primitive's indices."""
        array = self._read(index, kinds)
        if array.dtype.kind != "u":
            raise ValueError(f"accessors[{index}] must hold unsigned integers, not {array.dtype}")
        return array

    def _read(self, index: int, kinds: Collection[str]) -> NDArray[Any]:
        accessor = pick(self._document.accessors, index, "accessors")
        # Not `error_context`, which is slower than the read. A model may have thousands of these.
        try:
            if accessor.type not in kinds:
                raise ValueError(f"it is {accessor.type}, where {' or '.join(kinds)} is needed")
            array = self._dense(accessor)
            return self._patched(array, accessor.sparse) if accessor.sparse else array
        except (GloamError, ValueError) as error:
            raise ValueError(f"accessors[{index}]: {error}") from None

    def _dense(self, accessor: Accessor) -> NDArray[Any]:
        shape, scalar = (accessor.count, _WIDTHS[accessor.type]), _SCALARS[accessor.component_type]
        if accessor.buffer_view is not None:
            return self._viewed(accessor.buffer_view, accessor.byte_offset, shape, scalar)
        if accessor.count > _MOST_UNBACKED:
            raise ValueError(f"it has a count of {accessor.count}, but no data")
        return np.zeros(shape, scalar)

    def _patched(self, dense: NDArray[Any], sparse: Sparse) -> NDArray[Any]:
        where, what = sparse.indices, sparse.values
        scalar, shape = _SCALARS[where.component_type], (sparse.count, dense.shape[1])
        rows = self._viewed(where.buffer_view, where.byte_offset, (sparse.count, 1), scalar)[:, 0]
        if rows.max() >= len(dense):
            raise ValueError(f"a sparse index is {rows.max()}, but its count is {len(dense)}")
        patched = dense.copy()
        patched[rows] = self._viewed(what.buffer_view, what.byte_offset, shape, dense.dtype)
        return patched

    def _viewed(
        self, view: int, offset: int, shape: tuple[int, int], scalar: np.dtype[Any]
    ) -> NDArray[Any]:
        data, (count, width) = self._container.view(view), shape
        size = width * scalar.itemsize
        stride = self._document.buffer_views[view].byte_stride or size
        if stride < size:
            raise ValueError(f"bufferViews[{view}] has a stride of {stride}, for {size}-byte items")
        end = offset + (count - 1) * stride + size if count else offset
        if end > len(data):
            raise ValueError(
                f"a count of {count} needs {end} bytes, but bufferViews[{view}] has {len(data)}"
            )
        return np.ndarray(shape, scalar, data, offset, (stride, scalar.itemsize))
