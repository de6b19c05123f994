"""A game's own dataclass components in a scene file. Only a registered class is ever built."""

import dataclasses
import os
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np

from engine.errors import unknown
from engine.loaders.scene_format import COMPONENTS_BY_NAME, PART_KEYS, Fields

Entity: TypeAlias = Annotated[int, "an entity"]
Registry = dict[str, type]


def register(registry: Registry, kind: type) -> None:
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        raise TypeError(f"only a dataclass can be registered, not {kind!r}")
    if kind.__name__ in (*COMPONENTS_BY_NAME, *PART_KEYS, "id"):
        raise ValueError(f"{kind.__name__} has a meaning in a scene file already: rename the class")
    registry[kind.__name__] = kind


def relinked(kind: type, fields: Fields, link: Callable[[Any], object]) -> Fields:
    """With each entity that the fields hold, alone or in a list, put through `link`."""

    def followed(value: Any) -> object:
        if isinstance(value, list | tuple):
            return [followed(part) for part in value]
        return None if value is None else link(value)

    hints = typing.get_type_hints(kind, include_extras=True)
    return {name: followed(it) if _links(hints.get(name)) else it for name, it in fields.items()}


def encoded(component: Any, folder: Path) -> Fields:
    """Raises TypeError or ValueError unless `decoded` could read it back."""

    def plain(value: Any) -> object:
        if isinstance(value, Path):
            return Path(os.path.relpath(value, folder)).as_posix()
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if _is_glms(type(value)):
            return value.to_list()
        raise TypeError(f"a scene cannot hold a {type(value).__name__}")

    fields: Fields = msgspec.to_builtins(
        component, enc_hook=plain, str_keys=True, order="deterministic"
    )
    decoded(type(component), fields, folder)
    return fields


def decoded(kind: type, fields: Fields, folder: Path) -> object:
    def built(wanted: Any, value: Any) -> object:
        if wanted is Path:
            return (folder / value).resolve()
        if (typing.get_origin(wanted) or wanted) is np.ndarray:
            return np.array(value)
        if _is_glms(wanted):
            return wanted(*value)
        raise TypeError(f"a scene cannot hold a {getattr(wanted, '__name__', wanted)}")

    names = [field.name for field in dataclasses.fields(kind)]
    if strays := [name for name in fields if name not in names]:
        raise ValueError(unknown(f"{kind.__name__} field", strays[0], names))
    try:
        return msgspec.convert(fields, kind, dec_hook=built, str_keys=True)
    except msgspec.ValidationError as error:
        raise ValueError(f"{kind.__name__}: {error}") from None


def _links(hint: object) -> bool:
    return hint == Entity or any(map(_links, typing.get_args(hint)))


def _is_glms(kind: type) -> bool:
    return kind.__module__ in ("glm", "pyglm.glm")
