"""Checks the values that a game's pass gives to its `PassContext`."""

import contextlib
import operator
from typing import Any

import numpy as np

from engine.extract.frame import Rect


def checked_area(area: Any) -> Rect | None:
    if area is None:
        return None
    with contextlib.suppress(TypeError, ValueError):
        left, bottom, width, height = map(operator.index, area)
        if width >= 0 and height >= 0:
            return left, bottom, width, height
    raise ValueError(f"area must be a left, bottom, width and height in whole texels, not {area!r}")


def checked_pair(value: Any, name: str) -> tuple[float, float]:
    with contextlib.suppress(TypeError, ValueError):
        first, second = map(float, value)
        return first, second
    raise ValueError(f"{name} must be two numbers, not {value!r}")


def seen_from(clip_from_world: Any) -> dict[str, object]:
    """Return the uniforms that draw meshes with this matrix."""
    matrix = np.array(clip_from_world, float)  # a copy, since a program skips a value that it has
    if matrix.shape != (4, 4):
        raise ValueError(f"clip_from_world must be a 4x4 matrix, not of shape {matrix.shape}")
    return {"clip_from_world": matrix}
