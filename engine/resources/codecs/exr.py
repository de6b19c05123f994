"""Decodes OpenEXR images."""

import io
import struct
from collections.abc import Iterator

import numpy as np

from engine.core import limits
from engine.maths.arrays import Floats
from engine.resources.codecs.decoder_process import decode_natively

SIGNATURE = b"v/1\x01"
_DEEP, _MULTIPART = 0x08, 0x10  # in the second byte of the version
_LONGEST_NAME = 256
_CHANNEL_BYTES = 16  # after each one's name


def decode(data: bytes, name: str) -> Floats:
    """Return the largest level's RGB as (height, width, 3). Raises ValueError or LimitError."""
    flags, values = int.from_bytes(data[5:6]), 0
    if flags & _DEEP:
        raise ValueError("it is a deep image")
    stream = io.BytesIO(data)
    stream.seek(8)
    while header := dict(_attributes(stream)):
        if len(window := header.get(b"dataWindow", b"")) != 16:
            raise ValueError("its header has no size")
        left, top, right, bottom = struct.unpack("<4i", window)
        width, height = abs(right - left) + 1, abs(bottom - top) + 1
        limits.check_image_size((width, height), name)
        values += width * height * _channel_count(header.get(b"channels", b""))
        limits.IMAGE_VALUES.check(values, name)
        if not flags & _MULTIPART:
            break
    return decode_natively("exr", data).astype(np.float32)


def _attributes(stream: io.BytesIO) -> Iterator[tuple[bytes, bytes]]:
    """Yield the name and the value of each attribute of one part's header."""
    seen = set()
    while name := _text(stream):
        _text(stream)  # its type
        length = int.from_bytes(stream.read(4), "little")
        if len(value := stream.read(length)) < length:
            raise ValueError("its header is cut short")
        if name in seen and name in (b"dataWindow", b"channels"):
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
