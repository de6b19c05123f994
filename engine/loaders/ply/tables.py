"""Reads the rows that follow a PLY file's header, as one array for each property."""

import array
import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.loaders.factors import Warn
from engine.loaders.load_context import error_context
from engine.loaders.ply.header import Element, Header
from engine.loaders.text_numbers import NotANumberError, line_at, parse_numbers
from engine.maths.arrays import Ints

_MOST_ROWS_A_VERTEX = 2  # a closed surface has twice as many triangles as vertices
_CUT_SHORT = "the file is cut short, or its header does not match its data"


class Column(NamedTuple):
    """The numbers of one property. A list property has all its lists, end to end."""

    values: NDArray[Any]
    kind: str  # the type code that the header declares
    lengths: Ints | None = None  # of each list


Table = dict[str, Column]  # by the property's name


def read_tables(data: bytes, header: Header, warn: Warn) -> dict[str, Table]:
    """Return the table of each element that has rows, by its name."""
    for name, rows, _ in header.elements:
        limits.VERTICES.check(rows if name == "vertex" else rows // _MOST_ROWS_A_VERTEX)
    elements = [it for it in header.elements if it.rows and it.properties]
    if header.byte_order:
        body = _Body(memoryview(data)[header.size :], lambda kind: header.byte_order + kind)
    else:
        # Once its words are parsed, a text file is a binary one in which every number is a double.
        body = _Body(_text_numbers(data, header).data.cast("B"), lambda kind: "=d")
        elements[:1] = [_as_written(it, data, header, warn) for it in elements[:1]]
    tables = {}
    for element in elements:
        with error_context(f"element {element.name[:60]!a}"):
            tables[element.name] = body.read(element)
    rest = body.unread()
    if rest and not header.byte_order:
        raise ValueError("it has more numbers than its header declares")
    if rest.strip(b"\0\x1a\r\n "):
        warn(f"its last {len(rest):,} bytes are not in its header, and are left out")
    return tables


def _text_numbers(data: bytes, header: Header) -> NDArray[np.float64]:
    limits.TEXT_FILE.check(len(data))
    try:
        return parse_numbers(data[header.size :].rstrip(b"\0\x1a"))
    except NotANumberError as error:
        raise ValueError(f"line {line_at(data, header.size + error.offset)}: {error}") from None


def _as_written(first: Element, data: bytes, header: Header, warn: Warn) -> Element:
    """Return a text file's first element without the lists that its rows lack.

    Tools that strip a mesh down to its points may leave the faces' property in the header.
    """
    scalars = [it for it in first.properties if not it.length_kind]
    row = re.compile(rb"\S[^\r\n]*").search(data, header.size)
    if row and len(row[0].split()) == len(scalars) < len(first.properties):
        warn(f"its header declares a list that its {first.name[:60]} rows do not have")
        return first._replace(properties=scalars)
    return first


class _Body:
    """Reads elements in turn. `format_of` says how a number of a declared type is stored."""

    def __init__(self, data: memoryview, format_of: Callable[[str], str]) -> None:
        self._data, self._format_of, self._reached = data, format_of, 0

    def unread(self) -> bytes:
        return bytes(self._data[self._reached :])

    def read(self, element: Element) -> Table:
        """Return the next element's table."""
        least = sum(self._size(it.length_kind or it.kind) for it in element.properties)
        if least * element.rows > len(self._data) - self._reached:
            raise ValueError(_CUT_SHORT)
        return self._read_even(element) or self._read_uneven(element)

    def _read_even(self, element: Element) -> Table | None:
        """Read rows whose lists are all as long as the first row's, or return None."""
        start, rows, table = self._reached, element.rows, {}
        lengths, end = self._walk(element, 1)
        stride, offset = end - start, start
        if start + stride * rows > len(self._data):
            return None
        firsts = iter(lengths.ravel().tolist())
        for name, kind, length_kind in element.properties:
            found, width = None, 1
            if length_kind:
                found, width = self._view(length_kind, offset, rows, stride)[:, 0], next(firsts)
                if (found != width).any():
                    return None
                found, offset = found.astype(np.int64), offset + self._size(length_kind)
            table[name] = Column(self._view(kind, offset, rows, stride, width).ravel(), kind, found)
            offset += width * self._size(kind)
        self._reached += stride * rows
        return table

    def _read_uneven(self, element: Element) -> Table:
        lengths, end = self._walk(element, element.rows)
        lists = [self._size(it.kind) for it in element.properties if it.length_kind]
        fixed = sum(self._size(it.length_kind or it.kind) for it in element.properties)
        strides = fixed + lengths @ np.array(lists, np.int64)
        offsets, columns, table = self._reached + strides.cumsum() - strides, iter(lengths.T), {}
        for name, kind, length_kind in element.properties:
            size = self._size(kind)
            # A number starts at every byte of this view.
            numbers = self._view(kind, 0, max(end - size + 1, 0), 1)[:, 0]
            if length_kind:
                own, offsets = next(columns), offsets + self._size(length_kind)
                places = (offsets - size * (own.cumsum() - own)).repeat(own)
                table[name] = Column(numbers[places + size * np.arange(len(places))], kind, own)
                offsets = offsets + size * own
            else:
                table[name], offsets = Column(numbers[offsets], kind), offsets + size
        self._reached = end
        return table

    def _walk(self, element: Element, rows: int) -> tuple[Ints, int]:
        """Return the length of each list in each of the next rows, and where those rows end."""
        steps, skipped = [], 0
        for _, kind, length_kind in element.properties:
            if length_kind:
                layout = struct.Struct(self._format_of(length_kind))
                steps.append((skipped, layout.unpack_from, layout.size, self._size(kind)))
                skipped = 0
            else:
                skipped += self._size(kind)
        data, offset, lengths = self._data, self._reached, array.array("q")
        for row in range(rows):
            for before, unpack, length_size, size in steps:
                try:
                    [length] = unpack(data, offset + before)
                except struct.error:
                    raise ValueError(_CUT_SHORT) from None
                if not 0 <= length <= len(data) or length % 1:
                    raise ValueError(f"row {row} has a list of {length:g} numbers")
                lengths.append(length := int(length))
                offset += before + length_size + length * size
            offset += skipped
        if offset > len(data):
            raise ValueError(_CUT_SHORT)
        return np.array(lengths, np.int64).reshape(rows, len(steps)), offset

    def _size(self, kind: str) -> int:
        return struct.calcsize(self._format_of(kind))

    def _view(self, kind: str, offset: int, rows: int, stride: int, width: int = 1) -> NDArray[Any]:
        strides = stride, self._size(kind)
        return np.ndarray((rows, width), self._format_of(kind), self._data, offset, strides)
