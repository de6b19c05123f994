"""Parses the header of a PLY file, which declares its elements and their properties."""

import re
from typing import NamedTuple

from engine.loaders.text_numbers import refuse_utf16

_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {  # by PLY's name: the code that numpy and struct share
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "half float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
_LONGEST = 2**20  # bytes
_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\r|\n)")
_END = rb"(?i)[\r\n][ \t]*end_header[ \t]*"


class Property(NamedTuple):
    """A column of an element: one number in each row, or a list of them."""

    name: str
    kind: str  # the type code of its numbers
    length_kind: str | None = None  # that of a list's length


class Element(NamedTuple):
    """A table in the file, such as its vertices or its faces."""

    name: str
    rows: int
    properties: list[Property]


class Header(NamedTuple):
    """What a PLY file's header declares."""

    byte_order: str  # "<" or ">", or "" for text
    elements: list[Element]
    textures: list[str]  # the file names in MeshLab's TextureFile comments
    size: int  # in bytes


def read_header(data: bytes) -> Header:
    """Return the header at the start of `data`. An error names its line."""
    refuse_utf16(data)
    if not (start := _START.match(data)):
        raise ValueError("it does not start with 'ply', so it is not a PLY file")
    # Binary data may start with a line feed, so only the file's own line end is taken.
    line_end = rb"(?:\r|$)" if start[1] == b"\r" else rb"(?:\r?\n|$)"
    if not (end := re.compile(_END + line_end).search(data, 0, _LONGEST)):
        raise ValueError("it has no end_header line")
    byte_order, elements, textures = None, list[Element](), []
    for number, raw in enumerate(data[: end.start()].splitlines(), 1):
        line = raw.decode(errors="surrogateescape")
        match line.lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                byte_order = _BYTE_ORDERS[name]
            case ["element", name, rows] if re.fullmatch("[0-9]{1,18}", rows):
                elements.append(Element(name, int(rows), []))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(Property(name, _TYPES[kind]))
            case ["property", "list", length, kind, name] if (
                elements and length in _TYPES and kind in _TYPES
            ):
                elements[-1].properties.append(Property(name, _TYPES[kind], _TYPES[length]))
            case ["comment", "texturefile", _, *_]:
                textures.append(line.split(maxsplit=2)[2].strip().strip('"'))
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"line {number}: {line.strip()[:60]!a} is not valid in a header")
            # Any other line is a comment. Some exporters leave the word out.
    if byte_order is None:
        raise ValueError("its header has no format line")
    return Header(byte_order, elements, textures, end.end())
