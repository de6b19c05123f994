"""Defines the kinds of field that `Particles` has: whole numbers, ranges and curves."""

import operator
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.components.fields import Map, broadcast, fetch_image, number, numbers
from engine.components.record import Field
from engine.core.limits import LARGEST
from engine.core.shader_layout import CURVE_KEYS

_HEX_COLOR = re.compile("#([0-9a-fA-F]{2}){3,4}")

Rgba = tuple[float, ...]


def whole_number(value: Any, low: int, high: int) -> int:
    """Return a whole number in range as an int, or raise ValueError or TypeError."""
    if isinstance(value, float) and value.is_integer():  # as in 1e5
        value = int(value)
    if isinstance(value, bool) or not low <= operator.index(value) <= high:
        raise ValueError
    return operator.index(value)


class WholeNumber(Field[int, int]):
    """Holds an integer between limits."""

    dtype = np.int64

    def __init__(self, default: int, low: int, high: int) -> None:
        super().__init__(default)
        self._limits, self.rule = (low, high), f"a whole number from {low:,} to {high:,}"

    def encode(self, value: Any) -> int:
        return whole_number(value, *self._limits)

    def decode(self, stored: int) -> int:
        return stored


class Seed(Field[int | None, int | None]):
    """Holds the seed of random numbers, or None, which is stored as -1."""

    dtype = np.int64
    rule = "a whole number from 0 to 2**63 - 1, or None"

    def encode(self, value: Any) -> int:
        return -1 if value is None else whole_number(value, 0, 2**63 - 1)

    def decode(self, stored: int) -> int | None:
        return None if stored < 0 else stored


class Range(Field[float | tuple[float, float], float | Iterable[float]]):
    """Holds one number, or the least and the greatest of a range to choose from at random."""

    dtype = (np.float64, 2)

    def __init__(self, default: float, *, positive: bool = False) -> None:
        super().__init__(default)
        self._least = 1 / LARGEST if positive else -LARGEST
        one = "a number above 0" if positive else "a finite number"
        self.rule = f"{one}, or the least and the greatest of a range of them"

    def encode(self, value: Any) -> list[float]:
        low, high = broadcast(value, 2, self._least)
        if low > high:
            raise ValueError
        return [low, high]

    def decode(self, stored: list[float]) -> float | tuple[float, float]:
        low, high = stored
        return low if low == high else (low, high)


class Extent(Field[tuple[float, ...], float | Iterable[float]]):
    """Holds a length along each of three axes, given as one for each or one for all."""

    dtype = (np.float64, 3)
    rule = "one number from 0, or three of them"

    def encode(self, value: Any) -> list[float]:
        return broadcast(value, 3, 0)

    def decode(self, stored: list[float]) -> tuple[float, ...]:
        return tuple(stored)


class Sheet(Field[tuple[int, int], Iterable[int]]):
    """Holds the columns and the rows of a sprite sheet."""

    dtype = (np.int32, 2)
    rule = "two whole numbers from 1 to 256, the columns and the rows"

    def encode(self, value: Any) -> list[int]:
        return [whole_number(it, 1, 256) for it in numbers(value, 2)]

    def decode(self, stored: list[int]) -> tuple[int, int]:
        columns, rows = stored
        return columns, rows


class Curve(Field[float | tuple[float, ...], float | Iterable[float]]):
    """Holds one number, or several evenly spaced keys. The unused keys are -1."""

    dtype = (np.float64, CURVE_KEYS)
    rule = f"a number from 0, or up to {CURVE_KEYS} of them"

    def encode(self, value: Any) -> list[float]:
        keys = numbers(value, len(value), 0) if hasattr(value, "__len__") else [number(value, 0)]
        return _padded(keys, -1.0)

    def decode(self, stored: list[float]) -> float | tuple[float, ...]:
        keys = tuple(it for it in stored if it >= 0)
        return keys[0] if len(keys) == 1 else keys


class Gradient(Field[Rgba | tuple[Rgba, ...], str | Iterable[float | str | Iterable[float]]]):
    """Holds one sRGB colour, or several evenly spaced keys. Each may have an alpha."""

    dtype = (np.float64, (CURVE_KEYS, 4))
    rule = (
        'a colour (three or four numbers from 0 to 1, "#rrggbb" or "#rrggbbaa"), '
        f"or up to {CURVE_KEYS} colours"
    )

    def encode(self, value: Any) -> list[list[float]]:
        is_one = isinstance(value, str) or not any(hasattr(it, "__len__") for it in value)
        if isinstance(value, set | dict):
            raise TypeError
        return _padded([_rgba(it) for it in ([value] if is_one else value)], [-1.0] * 4)

    def decode(self, stored: list[list[float]]) -> Rgba | tuple[Rgba, ...]:
        keys = tuple(tuple(it[:3] if it[3] == 1 else it) for it in stored if it[3] >= 0)
        return keys[0] if len(keys) == 1 else keys


class StillImage(Map):
    """Holds an image, given as a path or as a Pillow image."""

    rule = "the path of an image, a Pillow image or None"

    def fetch(self, value: Any) -> Any:
        return fetch_image(self, value)


def _rgba(color: Any) -> list[float]:
    if isinstance(color, str) and _HEX_COLOR.fullmatch(color):
        color = [byte / 255 for byte in bytes.fromhex(color[1:])]
    return [*numbers(color, 3, 0, 1), 1] if len(color) == 3 else numbers(color, 4, 0, 1)


def _padded(keys: list[Any], unused: Any) -> list[Any]:
    if not 0 < len(keys) <= CURVE_KEYS:
        raise ValueError
    return keys + [unused] * (CURVE_KEYS - len(keys))
