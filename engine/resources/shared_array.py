"""Defines `SharedArray`, an array texture whose layers are the maps of different materials."""

import weakref
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from engine.resources.image_data import ImageData
from engine.resources.texel_filters import Texels

MOST_LAYERS = 256  # the least that GL 3.3 guarantees, and what a byte can number
Use = Literal["color", "cut-out", "normal", "data"]  # it decides how the texels are corrected


class ArrayKind(NamedTuple):
    """Holds what the layers of one array have in common."""

    size: tuple[int, int]
    use: Use


class SharedArray(ImageData):
    """Stands for images of one size and use, so that their materials can share a draw call.

    It does not keep the images alive. Their corrections are in its `pixels` already.
    """

    def __init__(self, kind: ArrayKind, images: Sequence[ImageData]) -> None:
        super().__init__(Image.new("RGB", (1, 1)))
        self.kind = kind
        self.layers = [weakref.ref(image) for image in images]

    @property
    def size(self) -> tuple[int, int]:
        return self.kind.size

    @property
    def pixels(self) -> Texels:
        """A (layers, height, width, 4) array of 8-bit RGBA. A freed image's layer is empty."""
        layers = np.zeros((len(self.layers), *self.size[::-1], 4), np.uint8)
        for layer, reference in zip(layers, self.layers, strict=True):
            if image := reference():
                layer[:] = self._corrected(image).pixels
        return layers

    def as_normal_map(self) -> ImageData:
        return self

    def as_transparent_map(self) -> ImageData:
        return self

    def _corrected(self, image: ImageData) -> ImageData:
        if self.kind.use == "normal":
            return image.as_normal_map()
        return image.as_transparent_map() if self.kind.use == "cut-out" else image
