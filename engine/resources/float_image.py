"""Defines `FloatImage`, which keeps an array's floats for a game's own shader."""

import hashlib
import io
import math
import tokenize
import zlib
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
from numpy.lib import format as npy
from PIL import Image

from engine.maths.arrays import Floats
from engine.resources.image_data import ImageData

NPY_SIGNATURE = npy.MAGIC_PREFIX
_RGBA_FROM = {1: [0, 0, 0], 2: [0, 0, 0, 1], 3: [0, 1, 2], 4: [0, 1, 2, 3]}  # by channel count

_by_values: "WeakValueDictionary[object, FloatImage]" = WeakValueDictionary()


class FloatImage(ImageData):
    """An image of 32-bit floats. A shader's param reads those, and other maps its 8-bit pixels."""

    def __init__(self, array: Floats) -> None:
        """Copy an array of shape (height, width), or (height, width, 1 to 4 channels)."""
        with np.errstate(over="ignore"):
            self._values: Floats = np.nan_to_num(np.atleast_3d(array).astype("<f4"), copy=False)
        levels = (255 * self._values.clip(0, 1)).round().astype(np.uint8)
        super().__init__(Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels))

    @staticmethod
    def of_array(array: Floats) -> "FloatImage":
        """Return an image of an array's current values. Equal arrays share one, and so a draw."""
        key = array.shape, array.dtype, hashlib.sha256(array.tobytes()).digest()
        return _by_values.get(key) or _by_values.setdefault(key, FloatImage(array))

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self._values.tobytes())

    @property
    def floats(self) -> Floats:
        """A (height, width, 4) array of RGBA, top row first. Each read builds it again."""
        channels = _RGBA_FROM[self._values.shape[2]]
        texels = np.ones((*self._values.shape[:2], 4), np.float32)
        texels[..., : len(channels)] = self._values[..., channels]
        return texels

    def to_npy(self) -> bytes:
        """Return the floats as a file in numpy's format."""
        np.save(file := io.BytesIO(), np.ascontiguousarray(self._values), allow_pickle=False)
        return file.getvalue()


def from_npy(data: bytes) -> Floats:
    """Return the array that `FloatImage.to_npy` wrote. Its header cannot make it take more room."""
    file = io.BytesIO(data)
    try:
        npy.read_magic(file)
        shape, by_columns, dtype = npy.read_array_header_1_0(file)
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError):
        raise ValueError("the header of its .npy data is damaged") from None
    body = file.read()
    if dtype != "<f4" or by_columns or len(shape) != 3 or len(body) != 4 * math.prod(shape):
        raise ValueError("its .npy data must be (height, width, channels) 32-bit floats")
    return np.frombuffer(body, dtype).reshape(shape).copy()
