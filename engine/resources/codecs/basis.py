"""Decodes KTX2 and .basis textures to 8-bit RGBA."""

import struct
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from engine.resources.codecs.decoder_process import decode_natively

_KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n"
SIGNATURES = _KTX2, b"sB"
_HEADER = struct.Struct("<12x9I4I2Q3Q")
_PLAIN_MODES = {9: "L", 15: "L", 23: "RGB", 29: "RGB", 37: "RGBA", 43: "RGBA"}  # by Vulkan format
_UNCOMPRESSED, _ZLIB = 0, 3
_ETC1S, _UASTC = 163, 166  # colour models
_GGG, _RRRG = 4, 5  # the ETC1S and the UASTC channel that put green in alpha


class _Header(NamedTuple):
    """The start of a KTX2 file, to the end of its largest level's entry."""

    vk_format: int
    type_size: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    levels: int
    supercompression: int
    descriptor_at: int
    descriptor_length: int
    pairs_at: int
    pairs_length: int
    global_data_at: int
    global_data_length: int
    level_at: int
    level_length: int
    level_length_unpacked: int


def size_of(data: bytes) -> tuple[int, int]:
    """Return a texture's width and height without decoding it. Raises ValueError."""
    if data.startswith(_KTX2):
        header = _header(data)
        return header.width, max(header.height, 1)
    width, height = decode_natively("basis_size", data)["size"].tolist()
    return width, height


def decode(data: bytes, *, upright: bool) -> Image.Image:
    """Return a texture's largest level. Raises ValueError. Check `size_of` first.

    If `upright`, one that says it is stored from the bottom up is turned over.
    """
    if not data.startswith(_KTX2):
        return Image.fromarray(decode_natively("basis", data)["pixels"])
    header = _header(data)
    if header.faces > 1 or header.layers > 1 or header.depth > 1:
        raise ValueError("it is a cube map, an array or a volume, and not one picture")
    if header.level_at + header.level_length > len(data):
        raise ValueError("it is cut short")
    image = _plain(header, data) if header.vk_format in _PLAIN_MODES else _transcoded(header, data)
    if upright and b"KTXorientation\0ru" in data[header.pairs_at :][: header.pairs_length]:
        return image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return image


def _header(data: bytes) -> _Header:
    if len(data) < _HEADER.size:
        raise ValueError("it is cut short")
    return _Header(*_HEADER.unpack_from(data))


def _plain(header: _Header, data: bytes) -> Image.Image:
    mode, (width, height) = _PLAIN_MODES[header.vk_format], size_of(data)
    texels = data[header.level_at : header.level_at + header.level_length]
    if not width or header.supercompression not in (_UNCOMPRESSED, _ZLIB):
        raise ValueError("it is neither Basis Universal, nor plain or zlib-compressed texels")
    if header.supercompression == _ZLIB:
        texels = zlib.decompressobj().decompress(texels, width * height * len(mode))
    return Image.frombytes(mode, (width, height), texels)


def _transcoded(header: _Header, data: bytes) -> Image.Image:
    if header.level_length_unpacked > 16 * (header.width + 4) * (header.height + 4):
        raise ValueError("it claims more data than its size needs")
    pixels = decode_natively("basis", data)["pixels"]
    descriptor = data[header.descriptor_at : header.descriptor_at + header.descriptor_length]
    model, channels = descriptor[12], [byte & 15 for byte in descriptor[31::16]]
    if (model, channels[-1]) in ((_ETC1S, _GGG), (_UASTC, _RRRG)):
        pixels = np.dstack([pixels[..., 0], pixels[..., 3], np.zeros_like(pixels[..., 0])])
    return Image.fromarray(pixels)
