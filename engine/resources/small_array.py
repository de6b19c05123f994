"""Defines `SmallArray`, which holds small copies of maps for meshes that are far away."""

import functools
import math
import threading
from collections.abc import Sequence

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.maths.color import to_working_space
from engine.resources.image_data import ImageData
from engine.resources.shared_array import ArrayKind, SharedArray
from engine.resources.texel_filters import Texels

_STEPS = 65000  # from black to white, in 16 bits with room for rounding
_VALUES_AT_ONCE = 1 << 18  # a whole large map would take 24 bytes a texel as it is resampled


class SmallArray(SharedArray):
    """Stands for opaque images of any sizes, each stretched to one small size.

    Its `pixels` may be read once `worker` has been started and has ended.
    """

    def __init__(self, kind: ArrayKind, images: Sequence[ImageData], wrap: tuple[str, str]) -> None:
        super().__init__(kind, images)
        self._wrap = wrap
        self._texels: Texels | None = None
        self.worker = threading.Thread(target=self._fill, name="gloam-small-maps", daemon=True)

    @property
    def is_ready(self) -> bool:
        return self._texels is not None

    @property
    def pixels(self) -> Texels:
        assert self._texels is not None
        return self._texels

    def _fill(self) -> None:
        width, height = self.size
        layers = np.full((len(self.layers), height, width, 4), 255, np.uint8)
        decoded, encoded = _tables(is_color=self.kind.use == "color")
        for layer, reference in zip(layers, self.layers, strict=True):
            if image := reference():
                pixels = self._corrected(image).pixels[..., :3]
                strips = np.array_split(pixels, math.ceil(pixels.size / _VALUES_AT_ONCE), axis=1)
                columns = [_stretched(decoded[it], height, self._wrap[1]) for it in strips]
                values = _stretched(np.concatenate(columns), width, self._wrap[0])
                layer[..., :3] = encoded[values.astype(np.uint16)]
        self._texels = layers


@functools.cache
def _tables(*, is_color: bool) -> tuple[Floats, Texels]:
    """Return each byte's value in `_STEPS`, and each step's byte. Colours average as light."""
    values = to_working_space(np.arange(256) / 255, linear=is_color) * _STEPS + 0.5
    nearest = ((values[1:] + values[:-1]) / 2).searchsorted(np.arange(_STEPS + 2) + 0.5)
    return values.astype(np.float32), nearest.astype(np.uint8)


def _stretched(values: Floats, side: int, wrap: str) -> Floats:
    """Resample the first of three axes, as a mip level or a GPU would, and make it the second."""
    rows, weights = _taps(len(values), side, wrap)
    return np.asarray(np.einsum("stxc,st->xsc", values.take(rows, axis=0), weights))


@functools.lru_cache(maxsize=64)
def _taps(length: int, side: int, wrap: str) -> tuple[Ints, Floats]:
    """Return the rows that each new row is made of, and their weights."""
    step = length / side
    starts = step * np.arange(side)[:, None]
    if step < 1:  # a box of one texel gives linear filtering
        starts, step = starts + step / 2 - 0.5, 1
    count = math.ceil(step) + bool(length % side)
    rows = np.floor(starts).astype(np.intp) + np.arange(count)
    weights = (np.minimum(rows + 1, starts + step) - np.maximum(rows, starts)).clip(0) / step
    rows = rows % length if wrap == "repeat" else rows.clip(0, length - 1)
    return rows, weights.astype(np.float32)
