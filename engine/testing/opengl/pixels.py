"""Finds the pixels that a call uploads or reads back, as the pixel storage settings say."""

import functools
import math
from operator import itemgetter

import numpy as np

from engine.testing.opengl import memory
from engine.testing.opengl.buffer_calls import contents
from engine.testing.opengl.enums import GL
from engine.testing.opengl.memory import Bytes, Pointer
from engine.testing.opengl.state import State

_NAMES = "ALIGNMENT", "ROW_LENGTH", "IMAGE_HEIGHT", "SKIP_PIXELS", "SKIP_ROWS", "SKIP_IMAGES"
_SETTINGS = {
    way: itemgetter(*(getattr(GL, f"{way}_{name}") for name in _NAMES))
    for way in ("PACK", "UNPACK")
}
_BUFFERS = {"PACK": GL.PIXEL_PACK_BUFFER, "UNPACK": GL.PIXEL_UNPACK_BUFFER}


def has_source(state: State, pointer: Pointer) -> bool:
    """Return whether an upload comes with data, in memory or in a pixel buffer."""
    return bool(state.buffers.get(GL.PIXEL_UNPACK_BUFFER) or memory.offset_of(pointer))


def bytes_at(state: State, way: str, pointer: Pointer, size: int) -> Bytes:
    """Return the bytes at a pointer, which is an offset if a pixel buffer is bound.

    `way` is "UNPACK" for an upload, and "PACK" for reading back.
    """
    if buffer := state.buffers.get(_BUFFERS[way]):
        return contents(buffer, memory.offset_of(pointer), size)
    return memory.view(pointer, size)


def pixels_at(state: State, way: str, pointer: Pointer, size: tuple[int, ...], each: int) -> Bytes:
    """Return an image of `size`, with `each` bytes a pixel, as an array [layer, row, column, byte].

    It has as many axes before the last as `size` has.
    """
    shape = (*size[::-1], each)
    if not math.prod(size):
        return np.zeros(shape, np.uint8)
    start, strides, end = _layout(size, each, _SETTINGS[way](state.values))
    return np.ndarray(shape, np.uint8, bytes_at(state, way, pointer, end), start, strides)


@functools.lru_cache(maxsize=64)
def _layout(
    size: tuple[int, ...], each: int, settings: tuple[int, ...]
) -> tuple[int, tuple[int, ...], int]:
    """Return an image's first byte, the strides of its array, and the end of its bytes."""
    alignment, row_length, image_height, *skips = settings
    row = (row_length or size[0]) * each
    row += -row % alignment
    strides = (each, row, row * (image_height or (*size, 1)[1]))[: len(size)]
    start = sum(skip * stride for skip, stride in zip(skips, strides, strict=False))
    last = sum((side - 1) * stride for side, stride in zip(size, strides, strict=True))
    return start, (*strides[::-1], 1), start + last + each
