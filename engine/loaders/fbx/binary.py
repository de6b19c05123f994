"""Parses a binary FBX file into records."""

import functools
import struct
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.loaders.fbx.records import PackedArray, Record

MAGIC = b"Kaydara FBX Binary  \0\x1a"
_FIRST_RECORD = len(MAGIC) + 5  # after a byte for the byte order, and the version
_WIDE_OFFSETS = 7500  # the first version whose offsets have 64 bits
_SCALARS = dict(zip(b"BZYILFD", "bBhiqfd", strict=True))  # by FBX's type code: struct's
_ARRAYS = dict(zip(b"bcilfd", "BBiqfd", strict=True))
_CHARACTER, _STRING, _RAW = b"CSR"


def parse_binary(data: bytes, report: Callable[[float], object]) -> tuple[Record, int]:
    """Return the record that holds all of a file's records, and the file's version."""
    parser = _Parser(data)
    try:
        return parser.read(report), parser.version
    except (struct.error, IndexError):
        raise ValueError("it is cut short") from None


class _Parser:
    def __init__(self, data: bytes) -> None:
        self._data, self._unpacked_bytes = data, 0
        self._order = order = ">" if data[len(MAGIC) : len(MAGIC) + 1] == b"\1" else "<"
        stored = data[len(MAGIC) + 1 : _FIRST_RECORD]
        self.version = int.from_bytes(stored, "big" if order == ">" else "little")
        self._heading = struct.Struct(order + ("QQQB" if self.version >= _WIDE_OFFSETS else "IIIB"))
        self._scalars = {code: struct.Struct(order + it) for code, it in _SCALARS.items()}
        self._length, self._array = struct.Struct(order + "I"), struct.Struct(order + "III")

    def read(self, report: Callable[[float], object]) -> Record:
        data, heading, offset = self._data, self._heading, _FIRST_RECORD
        root, total = Record("file", [], []), 0
        open_records = [(root, len(data))]  # each with where it ends
        while True:
            parent, parent_end = open_records[-1]
            if offset == parent_end and parent is not root:
                open_records.pop()
                continue
            end, count, size, name_length = heading.unpack_from(data, offset)
            name_start = offset + heading.size
            first = name_start + name_length
            if not end and first <= parent_end:  # an empty record ends a list of records
                if parent is root:
                    return root
                offset = parent_end
                continue
            if not first + count <= first + size <= end <= parent_end:
                raise ValueError(f"it is cut short, or the record at byte {offset:,} is damaged")
            limits.FBX_VALUES.check(total := total + 1 + count)
            name = data[name_start:first].decode("latin-1")
            record = Record(name, self._values(first, count, first + size), [])
            parent.children.append(record)
            offset = first + size
            if offset < end:
                open_records.append((record, end))
                report(offset / len(data))

    def _values(self, offset: int, count: int, end: int) -> list[Any]:
        data, values = self._data, list[Any]()
        for _ in range(count):
            code = data[offset]
            offset += 1
            if scalar := self._scalars.get(code):
                values += scalar.unpack_from(data, offset)
                offset += scalar.size
            elif code in (_STRING, _RAW):
                start = offset + 4
                offset = start + self._length.unpack_from(data, offset)[0]
                values.append(data[start:offset] if code == _RAW else _text(data[start:offset]))
            elif code == _CHARACTER:  # a flag, or a letter as a text file has
                values.append(data[offset] if data[offset] < 2 else chr(data[offset]))
                offset += 1
            elif code in _ARRAYS:
                length, is_compressed, size = self._array.unpack_from(data, offset)
                kind, start = np.dtype(self._order + _ARRAYS[code]), offset + self._array.size
                self._unpacked_bytes += length * kind.itemsize
                limits.FBX_ARRAYS.check(self._unpacked_bytes)
                offset = start + size
                stored = memoryview(data)[start:offset]
                unpack = functools.partial(_unpacked, stored, kind, length, is_compressed)
                values.append(PackedArray(length, unpack))
            else:
                raise ValueError(f"the value at byte {offset - 1:,} is of no known type")
            if offset > end:
                raise ValueError(f"a value runs past the end of its record, at byte {end:,}")
        return values


def _text(stored: bytes) -> str:
    """Decode a string. An object's name is returned as a text file has it: "Model::Cube"."""
    name, separator, kind = stored.decode(errors="surrogateescape").partition("\0\1")
    return f"{kind}::{name}" if separator else name


def _unpacked(stored: memoryview, kind: np.dtype[Any], length: int, encoding: int) -> NDArray[Any]:
    size, data = length * kind.itemsize, stored
    if encoding:
        try:
            data = memoryview(zlib.decompressobj().decompress(stored, size + 1))
        except zlib.error:
            raise ValueError("its compressed data is damaged") from None
    if len(data) != size:
        raise ValueError(f"it does not hold the {length:,} numbers that it declares")
    return np.frombuffer(data, kind)
