"""Makes the functions that send a uniform's numbers to GL, unless it holds them already."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.gpu import enums
from engine.gpu.device import GL

# For each type of uniform: how its glUniform function's name ends, and its numbers' type and count.
NUMERIC_KINDS: dict[int, tuple[str, Any, int]] = {
    **{
        getattr(enums, name + f"_VEC{width}" * (width > 1)): (f"{width}{letters}v", element, width)
        for name, letters, element in (
            ("FLOAT", "f", ctypes.c_float),
            ("INT", "i", ctypes.c_int),
            ("BOOL", "i", ctypes.c_int),
            ("UNSIGNED_INT", "ui", ctypes.c_uint),
        )
        for width in (1, 2, 3, 4)
    },
    **{
        getattr(enums, f"FLOAT_MAT{size}"): (f"Matrix{size}fv", ctypes.c_float, columns * rows)
        for columns in (2, 3, 4)
        for rows in (2, 3, 4)
        for size in [columns if columns == rows else f"{columns}x{rows}"]
    },
}
_NUMBERS = frozenset([int, float])
_DTYPES = {ctypes.c_float: np.float32, ctypes.c_int: np.int32, ctypes.c_uint: np.uint32}


def uniform_setter(gl: GL, kind: int, location: int, *, is_array: bool) -> Callable[[Any], None]:
    """Return a function that sets a uniform of the current program. `kind` is its GL type."""
    ending, element, width = NUMERIC_KINDS[kind]
    dtype, by_rows = _DTYPES[element], (True,) * ("Matrix" in ending)
    is_plain = not (is_array or by_rows) and (element is ctypes.c_float or kind == enums.INT)
    send = getattr(gl, f"glUniform{ending.removesuffix('v') if is_plain else ending}")
    held: object = None  # each frame brings new objects, but most hold the same numbers

    def set_array(value: Any) -> None:
        nonlocal held
        if (data := np.asarray(value, dtype).tobytes()) != held:
            held, count = data, len(data) // 4
            send(location, count // width, *by_rows, (element * count).from_buffer_copy(data))

    def set_number(value: Any) -> None:
        nonlocal held
        if type(value) not in _NUMBERS:
            [value] = _as_tuple(value, dtype)
        if value != held:
            send(location, held := value)

    def set_vector(value: Any) -> None:
        nonlocal held
        if type(value) is not tuple:
            value = _as_tuple(value, dtype)
        if value != held:
            held = value
            send(location, *value)

    return set_array if not is_plain else set_number if width == 1 else set_vector


def _as_tuple(value: Any, dtype: Any) -> tuple[Any, ...]:
    return tuple(np.asarray(value, dtype).ravel().tolist())
