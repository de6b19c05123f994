"""Small KTX2, Radiance and OpenEXR files, made on the spot."""

import io
import itertools
import struct

import numpy as np
import OpenEXR

UASTC, UASTC_RGBA, UASTC_RRRG = 166, 3, 5


def ktx2(level, size, *, vk_format=0, supercompression=0, channel=UASTC_RGBA, pairs=b""):
    """Return a KTX2 file of one level. Its descriptor is UASTC's."""
    block = struct.pack("<IHH4B4B8B", 0, 2, 40, UASTC, 1, 2, 0, 3, 3, 0, 0, 16, *bytes(7))
    descriptor = (
        struct.pack("<I", 44) + block + struct.pack("<HBB4xII", 0, 127, channel, 0, 2**32 - 1)
    )
    pairs = struct.pack("<I", len(pairs)) + pairs if pairs else b""
    padding = bytes(-(148 + len(pairs)) % 16)
    header = struct.pack(
        "<9I4I2Q3Q",
        *(vk_format, 1, *size, 0, 0, 1, 1, supercompression),
        *(104, len(descriptor), 148 * bool(pairs), len(pairs), 0, 0),
        *(148 + len(pairs + padding), len(level), len(level)),
    )
    return b"\xabKTX 20\xbb\r\n\x1a\n" + header + descriptor + pairs + padding + level


def uastc(colors, **options):
    """Return a KTX2 file with a 4x4 block of one colour for each RGBA in rows of them."""
    colors = np.uint8(colors)
    solid = (0x17 | int.from_bytes(it.tobytes(), "little") << 5 for it in colors.reshape(-1, 4))
    level = b"".join(block.to_bytes(16, "little") for block in solid)
    return ktx2(level, (4 * colors.shape[1], 4 * len(colors)), **options)


def rgbe(light):
    """Return RGB as Radiance's bytes."""
    exponents = np.frexp(light.max(axis=2, keepdims=True))[1]
    return np.dstack([np.ldexp(light, 8 - exponents), exponents + 128]).astype(np.uint8)


def radiance(light, *, runs=True, size=None):
    """Return a Radiance file, with or without run-length encoding."""
    height, width = light.shape[:2]
    data = b"#?RADIANCE\n# caf\xe9\nFORMAT=32-bit_rle_rgbe\n\n"
    data += (size or f"-Y {height} +X {width}").encode() + b"\n"
    if not runs:
        return data + rgbe(light).tobytes()
    parts = [data]
    for row in rgbe(light):
        parts.append(struct.pack(">BBH", 2, 2, width))
        for channel, start in itertools.product(row.T, range(0, width, 100)):
            piece = channel[start : start + 100].tobytes()
            is_run = len(set(piece)) == 1
            parts.append(bytes([128 + len(piece), piece[0]] if is_run else [len(piece), *piece]))
    return b"".join(parts)


def exr(channels, compression=OpenEXR.ZIP_COMPRESSION, **header):
    """Return an OpenEXR file of these arrays, by the names of their channels."""
    arrays = {name: np.ascontiguousarray(values) for name, values in channels.items()}
    OpenEXR.File({"compression": compression, **header}, arrays).write(file := io.BytesIO())
    return file.getvalue()
