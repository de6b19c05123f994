"""Names for the arrays that pass between modules, and helpers that numpy lacks."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Records = NDArray[np.void]  # a structured array: one record a row, fields by name

ROWS_AT_ONCE = 8192  # of a long calculation: few enough to stay in the processor's cache

_Scalar = TypeVar("_Scalar", bound=np.generic)


def grown(array: NDArray[_Scalar], length: int, fill: int = 0) -> NDArray[_Scalar]:
    """A copy of `array` with rows of `fill` added up to `length`."""
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger


def copied(records: Records) -> Records:
    """numpy's own copy goes field by field, which is far slower."""
    return records.view(np.uint8).copy().view(records.dtype)


def unit(vectors: Floats, fallback: tuple[float, float, float]) -> Floats:
    """Vectors scaled to length 1; those with no length become `fallback`."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(length > 1e-30, vectors / np.maximum(length, 1e-30), fallback)


def lookup(keys: Ints, wanted: Ints) -> tuple[Ints, Mask]:
    """For each of `wanted`, whether it is in `keys`; and where those that are stand."""
    if not len(keys):
        return np.empty(0, np.intp), np.zeros(len(wanted), bool)
    order = np.argsort(keys)
    places = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    found = keys[places] == wanted
    return places[found], found


def covering(indices: Ints, density: float = 0.25) -> Ints | slice:
    """Many sorted indices as the slice that spans them, if they fill this share of it.

    Working on a slice is several times quicker, even with the rows in between.
    """
    if len(indices) < 512 or len(indices) < density * (indices[-1] + 1 - indices[0]):
        return indices
    return slice(int(indices[0]), int(indices[-1]) + 1)
