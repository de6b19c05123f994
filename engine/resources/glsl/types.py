"""Describes the GLSL types that hold numbers, as numpy holds them."""

from typing import NamedTuple

_SCALARS = {"": ("float", float), "i": ("int", int), "u": ("uint", int), "b": ("bool", bool)}


class NumericType(NamedTuple):
    """A scalar, a vector or a matrix. A matrix's shape is its rows, then its columns."""

    element: str  # "float", "int", "uint" or "bool"
    python: type
    shape: tuple[int, ...]


NUMERIC_TYPES = {
    **{name: NumericType(name, python, ()) for name, python in _SCALARS.values()},
    **{
        f"{letter}vec{width}": NumericType(name, python, (width,))
        for letter, (name, python) in _SCALARS.items()
        for width in (2, 3, 4)
    },
    **{f"mat{side}": NumericType("float", float, (side, side)) for side in (2, 3, 4)},
    **{
        f"mat{columns}x{rows}": NumericType("float", float, (rows, columns))
        for columns in (2, 3, 4)
        for rows in (2, 3, 4)
    },
}
