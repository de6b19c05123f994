"""Decodes OpenEXR images."""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.core import limits
from engine.maths.arrays import Floats
from engine.resources.codecs.decoder_process import decode_natively

SIGNATURE = b"v/1\x01"
_DEEP, _MULTIPART = 0x08, 0x10  # in the second byte of the version
_LONGEST_NAME = 256
_CHANNEL_BYTES = 16  # after each one's name
_UNIQUE = (b"dataWindow", b"displayWindow", b"channels")
# By Exif's number: whether to swap rows and columns, and then the step along each.
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

Header = dict[bytes, bytes]


class _Window(NamedTuple):
    """A rectangle of pixels. Rows count downwards."""

    left: int
    top: int
    width: int
    height: int


def decode(data: bytes, name: str) -> Floats:
    """Return the upright picture's RGB as (height, width, 3). Raises ValueError or LimitError."""
    flags, values, headers = int.from_bytes(data[5:6]), 0, []
    if flags & _DEEP:
        raise ValueError("it is a deep image")
    stream = io.BytesIO(data)
    stream.seek(8)
    while header := dict(_attributes(stream)):
        stored, shown = (_window(header, it, name) for it in (b"dataWindow", b"displayWindow"))
        headers.append((header, stored, shown))
        values += stored.width * stored.height * _channel_count(header.get(b"channels", b""))
        limits.IMAGE_VALUES.check(values, name)
        if not flags & _MULTIPART:
            break
    decoded = decode_natively("exr", data)
    header, stored, shown = headers[decoded["part"][0]]
    if decoded["pixels"].shape[:2] != (stored.height, stored.width):
        raise ValueError("its colours have fewer samples than it has pixels")
    return np.array(
        _upright(_framed(decoded["pixels"], stored, shown), header), np.float32, order="C"
    )


def _window(header: Header, attribute: bytes, name: str) -> _Window:
    if len(corners := header.get(attribute, b"")) != 16:
        raise ValueError("its header has no size")
    left, top, right, bottom = struct.unpack("<4i", corners)
    size = abs(right - left) + 1, abs(bottom - top) + 1
    limits.check_image_size(size, name)
    return _Window(left, top, *size)


def _framed(pixels: Floats, stored: _Window, shown: _Window) -> Floats:
    """Return the display window: black where no pixel is stored, and without those outside it."""
    if stored == shown:
        return pixels
    left, top = stored.left - shown.left, stored.top - shown.top
    if not (-stored.width < left < shown.width and -stored.height < top < shown.height):
        raise ValueError("its data window lies outside its display window")
    picture = np.zeros((shown.height, shown.width, 3), pixels.dtype)
    inside = pixels[max(-top, 0) : shown.height - top, max(-left, 0) : shown.width - left]
    picture[max(top, 0) :, max(left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return picture


def _upright(pixels: Floats, header: Header) -> Floats:
    """Apply the orientation that OpenImageIO and others carry over from a photograph."""
    given = header.get(b"Orientation") or header.get(b"orientation") or b"\1"
    if (number := int.from_bytes(given[:8], "little") or 1) not in _ORIENTATIONS:
        raise ValueError("its orientation is not a whole number from 1 to 8")
    swaps, down, across = _ORIENTATIONS[number]
    return (pixels.swapaxes(0, 1) if swaps else pixels)[::down, ::across]


def _attributes(stream: io.BytesIO) -> Iterator[tuple[bytes, bytes]]:
    """Yield the name and the value of each attribute of one part's header."""
    seen = set()
    while name := _text(stream):
        _text(stream)  # its type
        length = int.from_bytes(stream.read(4), "little")
        if len(value := stream.read(length)) < length:
            raise ValueError("its header is cut short")
        if name in seen and name in _UNIQUE:
            raise ValueError("its header is damaged")
        seen.add(name)
        yield name, value


def _channel_count(channels: bytes) -> int:
    stream, count = io.BytesIO(channels), 0
    while _text(stream):
        stream.read(_CHANNEL_BYTES)
        count += 1
    return count


def _text(stream: io.BytesIO) -> bytes:
    start = stream.tell()
    text, is_ended, _ = stream.read(_LONGEST_NAME).partition(b"\0")
    if not is_ended:
        raise ValueError("its header is damaged or cut short")
    stream.seek(start + len(text) + 1)
    return text
