"""Images, decoded once for all the materials and lights that use them."""

from pathlib import Path
from typing import IO
from weakref import WeakValueDictionary

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from engine.errors import BadFileError
from engine.paths import require_file
from engine.resources.resource import Resource

_by_source: "WeakValueDictionary[object, Picture]" = WeakValueDictionary()


class Picture(Resource):
    """Eight-bit RGBA pixels, top row first."""

    def __init__(self, image: Image.Image) -> None:
        super().__init__()
        if not image.width or not image.height:
            raise ValueError("the image is empty")
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey at 255, not scale it
            grey = np.asarray(image).clip(0, 65535) / 257
            image = Image.fromarray(grey.round().astype(np.uint8))
        self.pixels = np.asarray(image.convert("RGBA"))

    @staticmethod
    def of_file(path: Path) -> "Picture":
        require_file(path, "texture")
        status = path.stat()
        version = (path, status.st_mtime_ns, status.st_size)
        return _by_source.get(version) or _by_source.setdefault(version, Picture(decode(path)))

    @staticmethod
    def of_image(image: Image.Image) -> "Picture":
        """The image as it is now. Equal images share a picture, and so a draw call."""
        picture = Picture(image)
        twin = _by_source.setdefault((image.size, hash(picture.pixels.tobytes())), picture)
        return twin if np.array_equal(twin.pixels, picture.pixels) else picture


def decode(file: Path | IO[bytes]) -> Image.Image:
    """The image in a file, the right way up."""
    try:
        with Image.open(file) as image:
            return ImageOps.exif_transpose(image)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        name = file if isinstance(file, Path) else "the embedded data"
        reason = "unknown format" if isinstance(error, UnidentifiedImageError) else error
        raise BadFileError(
            f"{name} cannot be read as an image ({reason}): save it again as a PNG or a JPEG"
        ) from None
