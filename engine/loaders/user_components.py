"""A game's own dataclass components in a scene file. Only a registered class is ever built."""

import contextlib
import dataclasses
import re
import typing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.components.fields import point
from engine.components.vector import Vector
from engine.errors import unknown
from engine.loaders.entity_fields import check_hints
from engine.loaders.scene_format import COMPONENTS_BY_NAME, PART_KEYS, Fields
from engine.loaders.writing import written_from
from engine.paths import settled

Registry = dict[str, type]


def register(registry: Registry, kind: type) -> None:
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        raise TypeError(f"only a dataclass can be registered, not {kind!r}")
    if kind.__name__ in (*COMPONENTS_BY_NAME, *PART_KEYS, "id"):
        raise ValueError(f"{kind.__name__} has a meaning in a scene file already: rename the class")
    check_hints(kind)
    registry[kind.__name__] = kind


def encoded(component: Any, folder: Path) -> Fields:
    """Raises TypeError or ValueError unless `decoded` could read it back."""
    kind, fields = type(component), _built_in(component, folder)
    try:
        decoded(kind, fields, folder)
    except ValueError:  # arithmetic may have left a 5.0 in an int field
        return _built_in(decoded(kind, fields, folder, strict=False), folder)
    return fields


def _built_in(component: Any, folder: Path) -> Fields:
    def plain(value: Any) -> object:
        if isinstance(value, Path):
            return written_from(folder, value)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if _is_glms(type(value)):
            return value.to_list()
        raise TypeError(f"a scene cannot hold a {type(value).__name__}")

    fields: Fields = msgspec.to_builtins(
        component, enc_hook=plain, str_keys=True, order="deterministic"
    )
    for name, hint in typing.get_type_hints(type(component)).items():
        array = getattr(component, name, None)
        if name in fields and _is_array(hint) and isinstance(array, np.ndarray):
            fields[name] = {
                "dtype": array.dtype.str[1:],
                "shape": array.shape,
                "data": fields[name],
            }
    return fields


def decoded(kind: type, fields: Fields, folder: Path, *, strict: bool = True) -> object:
    def built(wanted: Any, value: Any) -> object:
        if wanted is Path:
            return settled(folder / value)
        if wanted is Vector:
            return Vector(point(value, "a Vector"))
        if _is_array(wanted):
            return _array(**value) if isinstance(value, dict) else np.array(value)
        if _is_glms(wanted):
            return wanted(*value)
        raise TypeError(f"a scene cannot hold a {getattr(wanted, '__name__', wanted)}")

    names = [field.name for field in dataclasses.fields(kind)]
    if strays := [name for name in fields if name not in names]:
        raise ValueError(unknown(f"{kind.__name__} field", strays[0], names))
    try:
        return msgspec.convert(fields, kind, dec_hook=built, str_keys=True, strict=strict)
    except msgspec.ValidationError as error:
        raise ValueError(f"{kind.__name__}: {error}") from None


def _array(dtype: str, shape: list[int], data: list[Any]) -> object:
    if not re.fullmatch(r"[biuf]\d\d?|U\d+", dtype):
        raise ValueError(f"{dtype!r} is no dtype of numbers or text")
    with contextlib.suppress(OverflowError):
        return np.array(data, "U" if dtype[0] == "U" else dtype).reshape(shape)
    raise ValueError(f"its numbers do not fit {dtype!r}")


def _is_array(hint: object) -> bool:
    return (typing.get_origin(hint) or hint) is np.ndarray


def _is_glms(kind: type) -> bool:
    return kind.__module__ in ("glm", "pyglm.glm")
