"""Describes the types that a GLSL variable may have."""

import re
from typing import NamedTuple

from engine.testing.opengl.enums import GL
from engine.testing.opengl.registry import CONSTANTS


class Type(NamedTuple):
    """Describes a basic GLSL type. A vector is one column, and a sampler has a `target`."""

    name: str
    enum: int
    scalar: str  # "float", "int", "uint" or "bool"; for a sampler, what it returns
    columns: int = 1
    rows: int = 1
    target: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        """Return the shape of one value as a numpy array."""
        return tuple(side for side in (self.rows, self.columns) if side > 1)


_SCALARS = {"": "float", "i": "int", "u": "uint", "b": "bool"}
_ENUM_PREFIXES = {"float": "FLOAT", "int": "INT", "uint": "UNSIGNED_INT", "bool": "BOOL"}
_SAMPLER_WORDS = {"ARRAY": "Array", "SHADOW": "Shadow", "MULTISAMPLE": "MS", "RECT": "Rect"}
_TARGETS = {"CUBE": "CUBE_MAP", "2D_RECT": "RECTANGLE"}


def _types() -> list[Type]:
    types = []
    for letter, scalar in _SCALARS.items():
        prefix = _ENUM_PREFIXES[scalar]
        types.append(Type(scalar, CONSTANTS[prefix], scalar))
        for rows in (2, 3, 4):
            types.append(
                Type(f"{letter}vec{rows}", CONSTANTS[f"{prefix}_VEC{rows}"], scalar, 1, rows)
            )
    for name, enum in CONSTANTS.items():
        if matrix := re.fullmatch(r"FLOAT_MAT((\d)(?:x(\d))?)", name):
            columns, rows = int(matrix[2]), int(matrix[3] or matrix[2])
            types.append(Type(f"mat{matrix[1]}", enum, "float", columns, rows))
        sampler = re.fullmatch(r"(|INT_|UNSIGNED_INT_)SAMPLER_(\w+)", name)
        if sampler and enum != GL.SAMPLER_BINDING:
            letter, shape = sampler[1][:1].lower(), sampler[2].removesuffix("_SHADOW")
            words = (_SAMPLER_WORDS.get(word, word.title()) for word in sampler[2].split("_"))
            target = CONSTANTS[f"TEXTURE_{_TARGETS.get(shape, shape)}"]
            types.append(
                Type(f"{letter}sampler{''.join(words)}", enum, _SCALARS[letter], 1, 1, target)
            )
    return types


TYPES = {kind.name: kind for kind in _types()}
TYPES |= {f"mat{side}x{side}": TYPES[f"mat{side}"] for side in (2, 3, 4)}
