"""Reads the image that `Settings.sky` names, and tells from its shape what kind of sky it is."""

import warnings
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from PIL import Image

from engine.core.errors import BadFileError, GloamWarning, LimitError
from engine.core.limits import LARGEST
from engine.core.paths import require_file, version_of
from engine.maths.arrays import Floats
from engine.maths.color import to_working_space
from engine.resources import cube_cross
from engine.resources.codecs import exr, radiance
from engine.resources.image_data import ImageData
from engine.resources.panorama import Panorama
from engine.resources.stand_ins import stand_in_for

_SHAPES = "a panorama twice as wide as it is high, or a cube cross of 4x3 or 3x4 squares"
_WIDEST_SWATCH = 16  # a sky this narrow is a few colours or a gradient, and may have any shape

_by_file: "WeakValueDictionary[object, Panorama]" = WeakValueDictionary()


def read_sky(source: Path | Image.Image) -> Panorama | ImageData:
    """Return a sky as an equirectangular image. An 8-bit image that is one is returned as it is."""
    name = str(source) if isinstance(source, Path) else "the sky's image"
    if not isinstance(source, Path) or stand_in_for(source):
        return _from_8_bits(ImageData.of(source), name)
    require_file(source, "texture")
    if known := _by_file.get(version := version_of(source)):
        return known
    if (light := read_light(source)) is None:
        sky = _from_8_bits(ImageData.of(source), name)
    else:
        sky = _from_light(light, name)
    if isinstance(sky, Panorama):
        _by_file[version] = sky
    return sky


def read_light(path: Path) -> Floats | None:
    """Return a Radiance or OpenEXR file's linear RGB, or None if it is of another format.

    What is negative or NaN is 0, and what is infinite is as bright as the brightest of the rest.
    """
    try:
        with path.open("rb") as file:
            start = file.read(4)
        codec = next((it for it in (radiance, exr) if start.startswith(it.SIGNATURE)), None)
        if codec is None:
            return None
        with np.errstate(all="ignore"):
            light: Floats = codec.decode(path.read_bytes(), str(path))
    except LimitError:
        raise
    except (OSError, ValueError) as error:
        raise BadFileError(f"{path} cannot be read as a sky ({error}): save it again") from None
    np.fmax(light, 0, out=light)
    if (brightest := float(light.max())) == np.inf:
        brightest = float(light.max(where=np.isfinite(light), initial=1))
    return np.minimum(light, min(brightest, LARGEST), out=light)


def _from_light(light: Floats, name: str) -> Panorama:
    height, width = light.shape[:2]
    if cube_cross.has_cross_shape(width, height):
        if (column := cube_cross.upright_column(light)) is None:
            column, message = 1, "is read as a cube cross, though it is not blank beside the arms"
            _warn_of_shape(f"{name} is {width}x{height}, and {message}")
        light = cube_cross.panorama_of(cube_cross.faces_of(light, column))
    elif not _is_panorama(width, height):
        raise BadFileError(f"{name} is {width}x{height}, but a sky must be {_SHAPES}")
    return Panorama(light)


def _from_8_bits(image: ImageData, name: str) -> Panorama | ImageData:
    if cube_cross.has_cross_shape(*image.size):
        pixels = image.pixels
        shown = np.where(pixels[..., 3:] > 0, pixels[..., :3], 0)
        if (column := cube_cross.upright_column(shown)) is not None:
            levels = to_working_space(np.arange(256) / 255, linear=True).astype(np.float32)
            faces = cube_cross.faces_of(levels[pixels[..., :3]], column)
            return Panorama(cube_cross.panorama_of(faces), image)
    if not _is_panorama(*image.size):
        width, height = image.size
        _warn_of_shape(f"{name} is {width}x{height}, and is stretched round the whole sky")
    return image


def _warn_of_shape(message: str) -> None:
    advice = f"a sky should be {_SHAPES}, with the rest blank"
    warnings.warn(f"{message}: {advice}", GloamWarning, stacklevel=3)


def _is_panorama(width: int, height: int) -> bool:
    return abs(width - 2 * height) <= 0.02 * width or min(width, height) <= _WIDEST_SWATCH
