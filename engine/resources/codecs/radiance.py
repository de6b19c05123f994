"""Decodes Radiance pictures, whose files end in .hdr."""

import re

import numpy as np

from engine.core import limits
from engine.maths.arrays import Floats

SIGNATURE = b"#?"
_RESOLUTION = re.compile(rb"\n\r?\n *([-+])([XY]) +(\d{1,9}) +([-+])(?!\2)[XY] +(\d{1,9}) *\r?\n")
_LONGEST_HEADER = 2**20
_REPEAT = b"\1\1\1"  # in the older encoding, a texel that stands for copies of the last
_RGB_FROM_XYZ = np.array(
    [(3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.204, 1.057)], np.float32
)


def decode(data: bytes, name: str) -> Floats:
    """Return the RGB as (height, width, 3), top row first. Raises ValueError or LimitError."""
    if not (found := _RESOLUTION.search(data, 0, _LONGEST_HEADER)):
        raise ValueError("its header does not end with a size, such as -Y 512 +X 1024")
    count, length = int(found[3]), int(found[5])
    limits.check_image_size((count, length), name)
    if not count * length:
        raise ValueError("it is empty")
    planes, at = bytearray(), found.end()
    marker = bytes([2, 2, length >> 8, length & 255])
    try:
        for _ in range(count):
            if data.startswith(marker, at):
                at = _add_runs(planes, data, at + len(marker), length)
            else:
                at = _add_texels(planes, data, at, length)
    except IndexError:
        raise ValueError("it is cut short") from None
    texels = np.frombuffer(planes, np.uint8).reshape(count, 4, length).swapaxes(1, 2)
    # Reverse any axis that does not run down or to the right.
    signs = b"-+" if found[2] == b"Y" else b"+-"
    texels = texels[:: 1 if found[1] == signs[:1] else -1, :: 1 if found[4] == signs[1:] else -1]
    if found[2] == b"X":
        texels = texels.swapaxes(0, 1)
    factors = np.ldexp(np.arange(256) > 0, np.arange(256) - 136, dtype=np.float64)
    light: Floats = np.multiply(
        texels[..., :3], factors.astype(np.float32)[texels[..., 3:]], order="C"
    )
    return light @ _RGB_FROM_XYZ.T if b"32-bit_rle_xyze" in data[: found.end()] else light


def _add_runs(planes: bytearray, data: bytes, at: int, length: int) -> int:
    """Append a scanline whose four channels are run-length encoded. Return where it ends."""
    end = len(planes) + 4 * length
    while len(planes) < end:
        count = data[at]
        if count > 128:
            planes += data[at + 1 : at + 2] * (count - 128)
            at += 2
        else:
            planes += data[at + 1 : at + 1 + count]
            at += 1 + count
    if len(planes) > end:
        raise ValueError("a run goes past the end of its row")
    return at


def _add_texels(planes: bytearray, data: bytes, at: int, length: int) -> int:
    """Append a scanline of whole texels, as four planes. Return where it ends."""
    line = bytearray(data[at : at + 4 * length])
    if len(line) == 4 * length and _REPEAT not in line:
        at += len(line)
    else:
        line, shift = bytearray(), 0
        while len(line) < 4 * length:
            if not data.startswith(_REPEAT, at):
                line += bytes([*data[at : at + 3], data[at + 3]])
                shift = 0
            elif line and shift < 32 and len(line) + 4 * (data[at + 3] << shift) <= 4 * length:
                line += line[-4:] * (data[at + 3] << shift)
                shift += 8
            else:
                raise ValueError("a run goes past the end of its row")
            at += 4
    for channel in range(4):
        planes += line[channel::4]
    return at
