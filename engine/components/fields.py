"""Defines the kinds of field that several components use, and their checks."""

import math
import os
import re
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from engine.components.record import Field, Read, Record, Written, row_of
from engine.components.vector import Vector, unchecked_vector
from engine.core.limits import LARGEST
from engine.core.paths import PathLike, from_caller
from engine.resources.image_data import ImageData
from engine.resources.render_texture import RenderTexture
from engine.resources.resource import Resource, resource_numbered, serial_of
from engine.resources.stand_ins import stand_in_for

Triple = tuple[float, float, float]

PLAIN_NUMBERS = frozenset([float, int])
store_three = struct.Struct("3d").pack_into  # several times quicker than numpy, for one row
_NO_ROWS: dict[int, object] = {}  # shared, so that reading a field allocates no dict


def number(value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    """Return `value` as a float. Raises ValueError or TypeError unless it is a number in range.

    NaN fails the comparison, and text cannot be compared.
    """
    if value is True or value is False or not low <= value <= high:
        raise ValueError
    return float(value)


def numbers(value: Any, count: int, low: float = -LARGEST, high: float = LARGEST) -> list[float]:
    """Return exactly `count` numbers in range as floats, or raise ValueError or TypeError."""
    parts = []
    for part in value:  # as `number` does, without a call for each
        if part is True or part is False or not low <= part <= high:
            raise ValueError
        parts.append(float(part))
    if len(parts) != count or isinstance(value, (set, dict)):
        raise ValueError
    return parts


def point(value: Iterable[float], what: str) -> Triple:
    """Return three finite numbers, or raise a ValueError in which `what` names the argument."""
    try:
        x, y, z = numbers(value, 3)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be three finite numbers, not {value!r}") from None
    return x, y, z


def broadcast(value: Any, count: int, low: float = -LARGEST) -> list[float]:
    """Return `count` floats, given either that many numbers or one to repeat."""
    is_many = hasattr(value, "__len__")
    return numbers(value, count, low) if is_many else [number(value, low)] * count


class Limited(Field[Read, Written]):
    """Holds one number between limits. With `exclusive`, the limits themselves are refused."""

    def __init__(
        self, default: Written, low: float = 0, high: float = LARGEST, *, exclusive: bool = False
    ) -> None:
        super().__init__(default)
        self._low, self._high, self._exclusive = low, high, exclusive
        if low == -LARGEST:
            self.rule = "a finite number"
        elif high == LARGEST:
            self.rule = f"a number above {low:g}" if exclusive else f"a number, {low:g} or more"
        elif exclusive:
            self.rule = f"a number above {low:g} and below {high:g}"
        else:
            self.rule = f"a number from {low:g} to {high:g}"
        if default is None:
            self.rule += ", or None"

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and the highest value to offer in the editor. Both are accepted."""
        margin = 1e-3 * self._exclusive
        return self._low + margin, self._high - margin

    def encode(self, value: Any) -> float:
        if value is None and self.default is None:
            return math.nan
        if self._exclusive and value in (self._low, self._high):
            raise ValueError
        return number(value, self._low, self._high)

    def decode(self, stored: Any) -> Read:
        return None if math.isnan(stored) else stored  # type: ignore[return-value]


Number = Limited[float, float]
OptionalNumber = Limited[float | None, float | None]


class Flag(Field[bool, bool]):
    """Holds True or False."""

    dtype = np.bool_
    rule = "True or False"

    def encode(self, value: Any) -> bool:
        if value not in (True, False):
            raise ValueError
        return bool(value)

    def decode(self, stored: bool) -> bool:
        return stored


class Choice(Field[Read, Read]):
    """Holds one of a few options, stored as its index. The first is the default."""

    dtype = np.uint8

    def __init__(self, options: tuple[Read, ...]) -> None:
        super().__init__(options[0])
        self.options = options
        self.rule = f"one of {', '.join(map(repr, options))}"

    def encode(self, value: Any) -> int:
        return self.options.index(value)

    def decode(self, stored: int) -> Read:
        return self.options[stored]


class Numbers(Field[Triple, Written]):
    """Holds three numbers that read as a tuple, so that changing one in place raises."""

    dtype = (np.float64, 3)
    rule = "three finite numbers"

    def encode(self, value: Any) -> list[float]:
        return numbers(value, 3)

    def decode(self, stored: list[float]) -> Triple:
        first, second, third = stored
        return first, second, third


class LiveVector(Field[Vector, Written]):
    """Holds three numbers that read as a `Vector`, whose parts write back to the field."""

    dtype = (np.float64, 3)
    rule = "three finite numbers"

    def encode(self, value: Any) -> list[float]:
        return numbers(value, 3)

    def exact(self, record: Record) -> tuple[float, ...]:
        return tuple(self.table.columns[self.name][row_of(record)].tolist())

    def __get__(self, record: Record | None, owner: type | None = None) -> Vector:
        if record is None:
            return super().__get__(record)

        def write_part(index: Any, value: Any) -> None:
            # From the field as it is now: the other parts may have changed since the read.
            parts = self.table.columns[self.name][row_of(record)].tolist()
            parts[index] = value
            self.__set__(record, parts)

        return unchecked_vector(self.table.columns[self.name][row_of(record)].tolist(), write_part)


class Color(Numbers[Iterable[float] | str]):
    """Holds an sRGB colour, with each channel from 0 to 1."""

    rule = 'three numbers from 0 to 1, or "#rrggbb"'

    def encode(self, value: Any) -> list[float]:
        if isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value):
            return [byte / 255 for byte in bytes.fromhex(value[1:])]
        return numbers(value, 3, 0, 1)

    def __set__(self, record: Record, value: Iterable[float] | str) -> None:
        # The usual case checks and writes inline.
        if type(value) is tuple and len(value) == 3:
            red, green, blue = value
            if (
                type(red) in PLAIN_NUMBERS
                and type(green) in PLAIN_NUMBERS
                and type(blue) in PLAIN_NUMBERS
                and 0.0 <= red <= 1.0
                and 0.0 <= green <= 1.0
                and 0.0 <= blue <= 1.0
            ):
                row, ticks = record._row, self._ticks
                store_three(self.table.buffers[self.name], 24 * row, red, green, blue)
                ticks.cells[row], ticks.latest = 1, ticks.now
                return
        super().__set__(record, value)


class Pair(Field[tuple[float, float], Iterable[float]]):
    """Holds two numbers that read as a tuple."""

    dtype = (np.float64, 2)
    rule = "two finite numbers"

    def encode(self, value: Any) -> list[float]:
        return numbers(value, 2)

    def decode(self, stored: list[float]) -> tuple[float, float]:
        first, second = stored
        return first, second


class Size(Field[tuple[float, ...] | None, Iterable[float] | float | None]):
    """Holds a length along each axis, given as one for each or one for all. None is automatic."""

    def __init__(self, default: None, axes: int, *, may_be_flat: bool = False) -> None:
        super().__init__(default)
        self._axes, self.dtype = axes, (np.float64, axes)
        self._least, self._none = (0.0, -1) if may_be_flat else (1 / LARGEST, 0)
        self.rule = f"one number {'from' if may_be_flat else 'above'} 0, {axes} of them, or None"

    def encode(self, value: Any) -> list[float]:
        return (
            [self._none] * self._axes
            if value is None
            else broadcast(value, self._axes, self._least)
        )

    def decode(self, stored: list[float]) -> tuple[float, ...] | None:
        return None if stored[0] == self._none else tuple(stored)


class ObjectField(Field[Read, Written]):
    """Holds a Python object. Its column has the object's hash, so that numpy can search for it."""

    dtype = np.int64

    def checked(self, value: Any) -> Read:
        """Return the object to store. Raises ValueError or TypeError if `value` breaks the rule."""
        return value  # type: ignore[no-any-return]

    def encode(self, value: Any) -> int:
        return hash(value)

    def __get__(self, record: Record | None, owner: type | None = None) -> Read:
        if record is None:
            return super().__get__(record)
        return self.table.held.get(self.name, _NO_ROWS).get(row_of(record), self.default)  # type: ignore[return-value]

    def __set__(self, record: Record, value: Written) -> None:
        try:
            stored = self.checked(value)
        except (TypeError, ValueError):
            raise self.refusal(value) from None
        self.put(row_of(record), stored)

    def at(self, row: int) -> Read:
        """Return the object in a row of the table."""
        return self.table.held.get(self.name, _NO_ROWS).get(row, self.default)  # type: ignore[return-value]

    def put(self, row: int, stored: Read) -> None:
        """Store an object that has been checked in a row of the table."""
        self.table.held.setdefault(self.name, {})[row] = stored
        self.table.write(self.name, row, hash(stored))


class Text(ObjectField[str, str]):
    """Holds a string."""

    rule = "text"

    def checked(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError
        return value


def texts(value: Any) -> tuple[str, ...]:
    """Return several strings as a tuple. Raises TypeError for one string, or for anything else."""
    parts = tuple(value)
    if isinstance(value, str | dict) or not all(isinstance(part, str) for part in parts):
        raise TypeError
    return parts


class ResourceField(Field[Read, Written]):
    """Keeps a mesh, an image, a sound or a font alive. Its column has the serial number."""

    dtype = np.int32

    def fetch(self, value: Any) -> tuple[Read, Resource | None]:
        """Return what the field will read as, and the resource that `value` names."""
        raise NotImplementedError

    def number_of(self, resource: Resource | None) -> int:
        """Return what the column holds for a resource. It is 0 for None."""
        return serial_of(resource) if resource else 0

    def encode(self, value: Any) -> int:
        return self.number_of(self.fetch(value)[1])

    def resource(self, record: Record) -> Resource | None:
        """Return the resource that this field of a record refers to, or None."""
        number = abs(int(self.table.columns[self.name][row_of(record)]))
        return resource_numbered(Resource, number) if number else None

    def __get__(self, record: Record | None, owner: type | None = None) -> Read:
        if record is None:
            return super().__get__(record)
        if (by_row := self.table.held.get(self.name)) and (held := by_row.get(row_of(record))):
            return held[0]  # type: ignore[index, no-any-return]
        return self.default  # type: ignore[return-value]

    def __set__(self, record: Record, value: Written) -> None:
        self.put(row_of(record), value)

    def put(self, row: int, value: Any) -> None:
        """Load the resource that `value` names, and store it in a row of the table."""
        normalised, resource = held = self.fetch(value)
        by_row = self.table.held.setdefault(self.name, {})
        if isinstance(normalised, str | None) and normalised == self.default:
            by_row.pop(row, None)
        else:
            by_row[row] = held
        self.table.write(self.name, row, self.number_of(resource))

    def shown_by_row(self) -> dict[int, Read]:
        """Return what the field reads as, by row, in every record where it is not the default."""
        by_row: Any = self.table.held.get(self.name, _NO_ROWS)
        return {row: value for row, (value, _) in list(by_row.items())}


class FileField(ResourceField[Path | None, PathLike | None]):
    """Holds the path of a file, and the resource that `read` loads from it."""

    def __init__(self, default: None, what: str, read: Callable[[Path], Resource]) -> None:
        super().__init__(default)
        self._read, self.rule = read, f"the path of {what}, or None"

    def fetch(self, value: Any) -> tuple[Path | None, Resource | None]:
        if value is None:
            return None, None
        if not isinstance(value, str | os.PathLike):
            raise self.refusal(value)
        path = from_caller(value)
        return path, None if stand_in_for(path) else self._read(path)


_Shown = Path | Image.Image | RenderTexture | None


class Map(ResourceField[_Shown, PathLike | _Shown]):
    """Holds an image, given as a path, as a Pillow image or as a texture that a camera draws."""

    rule = "the path of an image, a Pillow image, a RenderTexture or None"

    def fetch(self, value: Any) -> tuple[_Shown, Resource | None]:
        return (value, value) if isinstance(value, RenderTexture) else fetch_image(self, value)


def fetch_image(
    field: Field[Any, Any], value: Any
) -> tuple[Path | Image.Image | None, ImageData | None]:
    """Return what an image field will read as, and the image's pixels."""
    if value is None:
        return None, None
    if not isinstance(value, (str, os.PathLike, Image.Image)):
        raise field.refusal(value)
    source = value if isinstance(value, Image.Image) else from_caller(value)
    return source, ImageData.of(source)
