"""Images, decoded once for all the materials and lights that use them."""

import contextlib
import hashlib
import io
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from engine import limits
from engine.errors import BadFileError, LimitError
from engine.paths import require_file, version_of
from engine.resources.resource import Resource

_by_source: "WeakValueDictionary[object, Picture]" = WeakValueDictionary()
# Pillow stretches a PNG's few greys to eight bits, but not the one that is transparent.
_GREY_STEPS = {"L;2": 85, "L;4": 17}


class Picture(Resource):
    def __init__(self, image: Image.Image) -> None:
        """The image becomes the picture's own."""
        super().__init__()
        if not image.width or not image.height:
            raise ValueError("the image is empty")
        self._image = (
            image if image.mode == "RGB" and not image.has_transparency_data else _as_rgba(image)
        )

    @property
    def size(self) -> tuple[int, int]:
        return self._image.size

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """Eight-bit RGBA, top row first. Made when asked for, which is mostly once, to upload."""
        return np.asarray(_as_rgba(self._image))

    def texel(self, u: float, v: float) -> list[float]:
        """RGBA from 0 to 1, at or nearest to a place given as shares of the width and height."""
        x, y = (
            int(min(max(at * side, 0), side - 1))
            for at, side in zip((u, v), self.size, strict=True)
        )
        return [byte / 255 for byte in _as_rgba(self._image.crop((x, y, x + 1, y + 1))).tobytes()]

    @staticmethod
    def of(source: "Path | bytes | Image.Image | Picture") -> "Picture":
        """A file, a file's contents or an image, as it is now. Equal sources share a picture."""
        if isinstance(source, Picture):
            return source
        if isinstance(source, Image.Image):
            limits.check_picture(source.size, "the image")
            picture = Picture(source.copy())
            twin = _by_source.setdefault((source.size, hash(picture.pixels.tobytes())), picture)
            return twin if np.array_equal(twin.pixels, picture.pixels) else picture
        if isinstance(source, Path):
            require_file(source, "texture")
        key = version_of(source) if isinstance(source, Path) else hashlib.sha256(source).digest()
        return _by_source.get(key) or _by_source.setdefault(key, Picture(decode(source)))


def decode(source: Path | bytes) -> Image.Image:
    """The image in a file, the right way up."""
    name = str(source) if isinstance(source, Path) else "the embedded data"
    try:
        with _opened(source) as image:
            limits.check_picture(image.size, name)
            _mend_transparency(image)
            ImageOps.exif_transpose(image, in_place=True)  # which also decodes it
            return image
    except LimitError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise LimitError(
            f"{name} has over {limits.PIXELS.most:,} pixels: make it smaller"
        ) from None
    except Exception as error:  # Pillow's decoders raise many kinds
        reason = "unknown format" if isinstance(error, UnidentifiedImageError) else error
        raise BadFileError(
            f"{name} cannot be read as an image ({reason}): save it again as a PNG or a JPEG"
        ) from None


def pixel_count(source: Path | bytes) -> int:
    """From its header alone. 0 if that is damaged, which decoding will report."""
    with contextlib.suppress(Exception), _opened(source) as image:
        return image.width * image.height
    return 0


def _opened(source: Path | bytes) -> ImageFile.ImageFile:
    return Image.open(source if isinstance(source, Path) else io.BytesIO(source))


def _mend_transparency(image: ImageFile.ImageFile) -> None:
    if image.format != "PNG" or "transparency" not in image.info or not image.tile:
        return
    stored_as, clear = str(image.tile[0].args), image.info["transparency"]
    if stored_as in _GREY_STEPS and clear * _GREY_STEPS[stored_as] < 256:
        image.info["transparency"] = clear * _GREY_STEPS[stored_as]
    elif stored_as == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in clear)


def _as_rgba(image: Image.Image) -> Image.Image:
    if image.mode == "La":
        image = image.convert("LA")
    if image.mode[0] not in "IF":
        return image if image.mode == "RGBA" else image.convert("RGBA")
    # Pillow would clip deep greys at 255, not scale them.
    levels = np.nan_to_num(np.asarray(image))
    white = 1 if image.mode == "F" else 65535
    grey = (levels.clip(0, white) * (255 / white)).round()
    alpha = 255 * (levels != image.info.get("transparency", np.inf))
    return Image.fromarray(np.dstack([grey, grey, grey, alpha]).astype(np.uint8))
