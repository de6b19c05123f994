"""Tracks a Pillow image or an array that a game may paint on after making a TextureMap of it."""

import contextlib
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.core import limits
from engine.resources.float_image import FloatImage
from engine.resources.image_data import ImageData

Paintable = Image.Image | NDArray[Any]

_by_image: "WeakValueDictionary[int, ImageSource]" = WeakValueDictionary()  # by id(image)


class ImageSource:
    """The game's own `image`, and in `picture` its pixels as they were last read."""

    def __init__(self, image: Paintable) -> None:
        self.image = image
        self.picture = _picture_of(image)
        self._fingerprint = _fingerprint(image)

    @staticmethod
    def of(image: Paintable) -> "ImageSource":
        """Return a source for the image's current pixels.

        A game may paint frame after frame on one scratch image, and make a map of each. The
        earlier frames must keep their pixels, so only the newest source follows the image.
        """
        source = _by_image.get(id(image))
        if source is None or not source.is_current():
            source = _by_image[id(image)] = ImageSource(image)
        return source

    def is_current(self) -> bool:
        """Return whether the image still has the pixels that were last read."""
        return self._fingerprint == _fingerprint(self.image)

    def refresh(self) -> None:
        """Read the image again if it has changed, unless a newer source follows it."""
        if _by_image.get(id(self.image)) is not self:
            return
        with contextlib.suppress(ValueError):  # a closed image has no new pixels
            if (fingerprint := _fingerprint(self.image)) != self._fingerprint:
                self.picture, self._fingerprint = _picture_of(self.image), fingerprint


def _fingerprint(image: Paintable) -> object:
    """Return a value that changes when the pixels do. It costs less than a new ImageData."""
    if isinstance(image, np.ndarray):
        return image.shape, image.dtype, hash(image.tobytes())
    return image.size, image.mode, image.getpalette(None), hash(image.tobytes())


def _picture_of(image: Paintable) -> ImageData:
    if isinstance(image, Image.Image):
        return ImageData.of(image)
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise ValueError(
            f"an image's shape must be (height, width, 1 to 4 channels), not {image.shape}"
        )
    limits.check_image_size((image.shape[1], image.shape[0]), "the image")
    if image.dtype.kind == "f":
        return FloatImage.of_array(image)
    if image.dtype.kind == "b":
        image = 255 * image
    elif image.dtype.kind not in "iu" or ((image < 0) | (image > 255)).any():
        raise ValueError("an image's array must hold integers from 0 to 255, or floats from 0 to 1")
    levels = image[..., 0] if image.shape[2:] == (1,) else image
    return ImageData.of(Image.fromarray(levels.astype(np.uint8)))
