"""Describes GL's formats of texels, and checks that pixel data suits them."""

import functools
import re
from typing import NamedTuple

from engine.testing.opengl.enums import GL, Enums, name_of
from engine.testing.opengl.registry import CONSTANTS
from engine.testing.records import MisuseError, require


class Format(NamedTuple):
    """Describes an internal format."""

    kind: str  # "float", "int", "uint", "depth", "stencil" or "depth_stencil"
    bits: dict[str, int]  # of each channel, such as "RED"
    is_renderable: bool
    component_type: int  # such as GL_FLOAT


_CHANNELS = {"R": "RED", "G": "GREEN", "B": "BLUE", "A": "ALPHA"}
_COLOR = re.compile(r"(?:COMPRESSED_)?(?:SIGNED_)?S?(RED|RGBA|RGB|RG|R)(\d*)(\w*)")
_SUFFIXES = r"|F|U?I|_SNORM|_ALPHA8?|_A\d(UI)?|_E5|F_G11F_B10F|_G3_B2|_RGTC\d"
# GL 3.3 does not promise that it can draw into these.
_ONLY_SAMPLED = re.compile(r"COMPRESSED.*|.*_SNORM|RGB9_E5|SRGB8?|RGB\d+(F|U?I)")


def _format(name: str) -> Format | None:
    endings = {"F": GL.FLOAT, "E5": GL.FLOAT, "UI": GL.UNSIGNED_INT, "I": GL.INT}
    endings |= {"F_STENCIL8": GL.FLOAT, "SNORM": GL.SIGNED_NORMALIZED, "": GL.UNSIGNED_NORMALIZED}
    scalar = next(scalar for ending, scalar in endings.items() if name.endswith(ending))
    if depth := re.fullmatch(r"DEPTH(?:_COMPONENT(\d*)F?|(\d*)F?_STENCIL8?)", name):
        bits = {"DEPTH": int(depth[1] or depth[2] or 24)}
        if "STENCIL" in name:
            return Format("depth_stencil", bits | {"STENCIL": 8}, True, scalar)
        return Format("depth", bits, True, scalar)
    if stencil := re.fullmatch(r"STENCIL_INDEX(\d+)", name):
        return Format("stencil", {"STENCIL": int(stencil[1])}, True, scalar)
    if not (color := _COLOR.fullmatch(name)) or not re.fullmatch(_SUFFIXES, color[3]):
        return None
    letters = color[1].replace("RED", "R") + "A" * ("_A" in name) + "GB" * ("_G" in name)
    kind = "uint" if name.endswith("UI") else "int" if name.endswith("I") else "float"
    bits = {_CHANNELS[letter]: int(color[2] or 8) for letter in letters}
    return Format(kind, bits, not _ONLY_SAMPLED.fullmatch(name), scalar)


FORMATS = {value: found for name, value in CONSTANTS.items() if (found := _format(name))}
BLOCK_BYTES = {  # of a compressed block of 4x4 texels
    value: 8 * int(name[-1]) for name, value in CONSTANTS.items() if "_RGTC" in name
}
SCALAR_BYTES = {
    **dict.fromkeys((GL.BYTE, GL.UNSIGNED_BYTE), 1),
    **dict.fromkeys((GL.SHORT, GL.UNSIGNED_SHORT, GL.HALF_FLOAT), 2),
    **dict.fromkeys((GL.INT, GL.UNSIGNED_INT, GL.FLOAT), 4),
}
# A packed type's name has the bits of each channel: its number of channels, and its bytes.
_PACKED = {
    value: (min(len(bits), 3) if "_9_" in name else len(bits), sum(bits) // 8)
    for name, value in CONSTANTS.items()
    if re.fullmatch(r"UNSIGNED_(BYTE|SHORT|INT)(_\d+F?)+(_REV)?", name)
    and (bits := [int(number) for number in re.findall(r"\d+", name)])
} | {GL.FLOAT_32_UNSIGNED_INT_24_8_REV: (2, 8)}
_PIXEL_FORMATS = Enums(
    "a format of pixel data",
    "RED GREEN BLUE RG RGB BGR RGBA BGRA RED_INTEGER GREEN_INTEGER BLUE_INTEGER RG_INTEGER "
    "RGB_INTEGER BGR_INTEGER RGBA_INTEGER BGRA_INTEGER DEPTH_COMPONENT STENCIL_INDEX DEPTH_STENCIL",
)
_WIDTHS = {"RG": 2, "DEPTH_STENCIL": 2, "RGB": 3, "BGR": 3, "RGBA": 4, "BGRA": 4}


def format_of(internal: int) -> Format:
    """Return what an internal format holds. Raises MisuseError if it is not one."""
    if internal not in FORMATS:
        raise MisuseError(f"{name_of(internal)} is not an internal format")
    return FORMATS[internal]


@functools.cache
def pixel_bytes(channels: int, scalar: int) -> int:
    """Return the size of one pixel of data. Raises MisuseError if the two do not go together."""
    name = _PIXEL_FORMATS[_PIXEL_FORMATS.check(channels)]
    width = _WIDTHS.get(name.removesuffix("_INTEGER"), 1)
    if scalar in _PACKED:
        packed_width, size = _PACKED[scalar]
        suits = width == packed_width and (width == 2) == (name == "DEPTH_STENCIL")
    elif scalar in SCALAR_BYTES:
        size, is_float = width * SCALAR_BYTES[scalar], scalar in (GL.FLOAT, GL.HALF_FLOAT)
        suits = name != "DEPTH_STENCIL" and not (is_float and name.endswith("_INTEGER"))
    else:
        raise MisuseError(f"{name_of(scalar)} is not a type of pixel data")
    if not suits:
        raise MisuseError(f"GL_{name} data cannot be of the type {name_of(scalar)}")
    return size


@functools.cache
def check_channels(internal: int, channels: int) -> None:
    """Raise MisuseError unless pixel data of this format converts to and from an image's."""
    kind, name = format_of(internal).kind, _PIXEL_FORMATS[_PIXEL_FORMATS.check(channels)]
    if name.startswith(("DEPTH", "STENCIL")):
        suits = name.partition("_")[0].lower() in kind
    else:
        suits = kind in (("int", "uint") if name.endswith("_INTEGER") else ("float",))
    require(suits, f"GL_{name} data does not suit the format {name_of(internal)}")
