"""Decodes images, and shares each result among the materials and lights that use it."""

import contextlib
import hashlib
import io
import math
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from engine.core import limits
from engine.core.errors import BadFileError, LimitError
from engine.core.paths import require_file, version_of
from engine.resources.codecs import basis
from engine.resources.resource import Resource
from engine.resources.stand_ins import stand_in_for
from engine.resources.texel_filters import Texels, from_dxt5nm, with_alpha_bleeding, with_normal_z

_by_source: "WeakValueDictionary[object, ImageData]" = WeakValueDictionary()
# Pillow scales a 2- or 4-bit PNG's grey levels to 8 bits, but not its transparent level.
_GREY_STEPS = {"L;2": 85, "L;4": 17}
_IGNORES_ORIENTATION = "ignores orientation"  # a key of a Pillow image's info
_UNDO_ORIENTATION = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


class ImageData(Resource):
    """A decoded image that never changes."""

    def __init__(self, image: Image.Image) -> None:
        """Keep `image` without copying it. The caller must not change it afterwards."""
        super().__init__()
        if not image.width or not image.height:
            raise ValueError("the image is empty")
        # Whether the file has an EXIF orientation that these pixels do not follow.
        self.ignores_orientation = bool(image.info.get(_IGNORES_ORIENTATION))
        self._image = (
            image if image.mode == "RGB" and not image.has_transparency_data else _as_rgba(image)
        )

    @property
    def size(self) -> tuple[int, int]:
        return self._image.size

    @property
    def pixels(self) -> Texels:
        """A (height, width, 4) array of 8-bit RGBA, top row first. Each read builds it again."""
        return np.asarray(_as_rgba(self._image))

    @cached_property
    def checksum(self) -> int:
        """A number that goes by its pixels alone, and is the same in every run."""
        return zlib.crc32(self._image.tobytes())

    @property
    def lacks_blue(self) -> bool:
        """Whether it is a two-channel image such as BC5, whose blue decodes as 0 or 128."""
        return not any(self._image.getchannel("B").histogram()[129:])

    def as_normal_map(self) -> "ImageData":
        """Return the image to use as a normal map. A two-channel one has its z computed."""
        return self._with_normal_z or self

    def as_transparent_map(self) -> "ImageData":
        """Return the image to use where alpha masks or blends, with its colour fringes removed."""
        return self._with_alpha_bleeding or self

    @cached_property
    def _with_normal_z(self) -> "ImageData | None":
        if self._image.mode == "RGBA":
            # DXT5nm keeps x in alpha, and fills red with a value that no real map has throughout.
            red, alpha = (self._image.getchannel(name).histogram() for name in "RA")
            if not (any(red[:248]) and any(red[8:])) and any(alpha[8:248]):
                return _Filtered(self._image, from_dxt5nm)
        return _Filtered(self._image, with_normal_z) if self.lacks_blue else None

    @cached_property
    def _with_alpha_bleeding(self) -> "ImageData | None":
        has_gaps = self._image.mode == "RGBA" and self._image.getchannel("A").histogram()[0]
        return _Filtered(self._image, with_alpha_bleeding) if has_gaps else None

    def sampled(self, size: tuple[int, int]) -> Texels:
        """Return the nearest pixels on a grid of this size. A large image takes no longer."""
        return np.asarray(_as_rgba(self._image.resize(size, Image.Resampling.NEAREST)))

    def texel(self, u: float, v: float) -> list[float]:
        """Return the RGBA, from 0 to 1, of the texel nearest to (u, v). (0, 0) is the top left."""
        x, y = (
            int(min(max(at * side, 0), side - 1))
            for at, side in zip((u, v), self.size, strict=True)
        )
        return [byte / 255 for byte in _as_rgba(self._image.crop((x, y, x + 1, y + 1))).tobytes()]

    @staticmethod
    def of(
        source: "Path | bytes | Image.Image | ImageData", *, upright: bool = True
    ) -> "ImageData":
        """Return the current pixels of a file, its bytes or an image. Equal sources share a result.

        `upright` is as for `decode`.
        """
        if isinstance(source, ImageData):
            return source
        if isinstance(source, Image.Image):
            limits.check_image_size(source.size, "the image")
            data = ImageData(source.copy())
            pixels = data.pixels
            cached = _by_source.setdefault((source.size, hash(pixels.tobytes())), data)
            return cached if cached is data or np.array_equal(cached.pixels, pixels) else data
        if isinstance(source, Path):
            if isinstance(stand_in := stand_in_for(source), ImageData):
                return stand_in
            require_file(source, "texture")
        name = version_of(source) if isinstance(source, Path) else hashlib.sha256(source).digest()
        key = name, upright
        return _by_source.get(key) or _by_source.setdefault(
            key, ImageData(decode(source, upright=upright))
        )


class _Filtered(ImageData):
    """Another ImageData's image, filtered whenever `pixels` is read so that no copy is kept."""

    def __init__(self, image: Image.Image, apply: Callable[[Texels], Texels]) -> None:
        super().__init__(image)
        self._apply = apply

    @property
    def pixels(self) -> Texels:
        return self._apply(super().pixels)


def decode(source: Path | bytes, *, upright: bool = True) -> Image.Image:
    """Decode an image file or its bytes.

    If `upright`, its EXIF orientation is applied, as an image viewer does. A model's UVs refer to
    the texels as they are stored, so its textures are decoded without.
    """
    name = str(source) if isinstance(source, Path) else "the embedded data"
    try:
        if data := _if_basis(source):
            limits.check_image_size(basis.size_of(data), name)
            return basis.decode(data, upright=upright)
        with _opened(source) as image:
            limits.check_image_size(image.size, name)
            _fix_transparency(image)
            if not upright:
                return _as_stored(image)
            ImageOps.exif_transpose(image, in_place=True)  # this also decodes it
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
    """Return width times height from the header, or 0 if it is damaged: `decode` reports that."""
    with contextlib.suppress(Exception):
        if data := _if_basis(source):
            return math.prod(basis.size_of(data))
        with _opened(source) as image:
            return image.width * image.height
    return 0


def _as_stored(image: Image.Image) -> Image.Image:
    """Decode an open image without its EXIF orientation, and note in its info if it has one."""
    undo = None
    with contextlib.suppress(SyntaxError):  # Pillow's error for damaged EXIF data
        undo = _UNDO_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    image.load()
    if undo is not None and image.format == "TIFF":  # Pillow turns these as it decodes them
        image = image.transpose(undo)
    image.info[_IGNORES_ORIENTATION] = undo is not None
    return image


def _if_basis(source: Path | bytes) -> bytes | None:
    """Return the bytes of a KTX2 or .basis file, which Pillow does not read, or else None."""
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        start = file.read(16)
        return start + file.read() if start.startswith(basis.SIGNATURES) else None


def _opened(source: Path | bytes) -> ImageFile.ImageFile:
    return Image.open(source if isinstance(source, Path) else io.BytesIO(source))


def _fix_transparency(image: ImageFile.ImageFile) -> None:
    """Scale a PNG's transparent colour to 8 bits, as Pillow does with its pixels."""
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
    # Pillow would clip 16-bit and float greys at 255 rather than scale them.
    levels = np.nan_to_num(np.asarray(image))
    white = 1 if image.mode == "F" else 65535
    grey = (levels.clip(0, white) * (255 / white)).round()
    alpha = 255 * (levels != image.info.get("transparency", np.inf))
    return Image.fromarray(np.dstack([grey, grey, grey, alpha]).astype(np.uint8))
