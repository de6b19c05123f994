"""Type aliases for numpy arrays, and array helpers that numpy lacks."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Records = NDArray[np.void]  # a structured array

ROWS_AT_ONCE = 8192  # the chunk size of a long calculation: small enough for the CPU's cache

_Scalar = TypeVar("_Scalar", bound=np.generic)


def grown(array: NDArray[_Scalar], length: int, fill: int = 0) -> NDArray[_Scalar]:
    """Return a copy of `array`, extended to `length` rows with `fill`."""
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger


def copied(records: Records) -> Records:
    """Return a copy of a structured array. numpy's own copies field by field, which is slow."""
    return records.view(np.uint8).copy().view(records.dtype)


def unit(vectors: Floats, fallback: tuple[float, float, float]) -> Floats:
    """Return the vectors normalised. Those of zero length become `fallback`."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(length > 1e-30, vectors / np.maximum(length, 1e-30), fallback)


def lookup(keys: Ints, wanted: Ints) -> tuple[Ints, Mask]:
    """Return the index in `keys` of each `wanted` value that is there, and a mask of those."""
    if not len(keys):
        return np.empty(0, np.intp), np.zeros(len(wanted), bool)
    order = np.argsort(keys)
    indices = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    found = keys[indices] == wanted
    return indices[found], found


def along_last(array: NDArray[_Scalar], where: Ints | slice) -> NDArray[_Scalar]:
    """Return `array[..., where]`. Unlike that, a copy keeps the last axis last in memory."""
    return array[..., where] if isinstance(where, slice) else array.take(where, axis=-1)


def covering(indices: Ints, density: float = 0.25) -> Ints | slice:
    """Return the slice that spans many sorted indices if they fill `density` of it, or else them.

    Working on a slice is several times quicker, even with the rows in between.
    """
    if len(indices) < 16:
        return indices
    first, end = indices.item(0), indices.item(-1) + 1
    return indices if len(indices) < density * (end - first) else slice(first, end)
