"""Defines `Record`, the node of the tree that both binary and text FBX files hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.maths.arrays import Floats, Ints


class PackedArray(NamedTuple):
    """An array that is unpacked only on demand, since many are never needed."""

    length: int  # as the file declares it
    unpack: Callable[[], NDArray[Any]]


@dataclass(slots=True, eq=False)
class Record:
    """A name, its values and the records inside it.

    A value is an int, a float, a str, bytes or a PackedArray. An absent record reads as an empty
    one, which is false.
    """

    name: str
    values: list[Any]
    children: "list[Record]"

    def __bool__(self) -> bool:
        return bool(self.name)

    def __getitem__(self, name: str) -> "Record":
        """Return the first child of this name."""
        for child in self.children:
            if child.name == name:
                return child
        return Record("", [], [])

    def all(self, name: str) -> "Iterator[Record]":
        """Yield the children of this name."""
        return (child for child in self.children if child.name == name)

    def text(self, index: int = 0) -> str:
        """Return a value if it is text, or else ""."""
        value = self.values[index] if index < len(self.values) else ""
        return value if isinstance(value, str) else ""

    def number(self, default: float = 0, index: int = 0) -> float:
        """Return a value if it is a number, or else `default`."""
        value = self.values[index] if index < len(self.values) else None
        return value if isinstance(value, int | float) else default

    @property
    def length(self) -> int:
        """How many numbers its array declares."""
        return sum(it.length if isinstance(it, PackedArray) else 1 for it in self.values)

    def array(self) -> NDArray[Any]:
        """Return its array, in the type that it has. FBX 6 writes one as separate values."""
        if len(self.values) == 1 and isinstance(self.values[0], PackedArray):
            try:
                return self.values[0].unpack()
            except ValueError as error:
                raise ValueError(f"{self.name}: {error}") from None
        if not set(map(type, self.values)) <= {int, float}:
            raise ValueError(f"{self.name} must be numbers")
        return np.array(self.values)

    def floats(self, width: int) -> Floats:
        """Return its array as rows of `width` numbers."""
        values = self.array()
        if len(values) % width:
            raise ValueError(f"{self.name} has {len(values)} numbers, which are not {width} a row")
        return values.astype(np.float64, copy=False).reshape(-1, width)

    def ints(self) -> Ints:
        """Return its array as whole numbers."""
        values = self.array()
        if values.dtype.kind == "f" and not (values % 1 == 0).all():
            raise ValueError(f"{self.name} must be whole numbers")
        return values.astype(np.int64)
