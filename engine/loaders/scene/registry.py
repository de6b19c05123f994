"""The classes that a scene file may build: those that a game registers, and those they name."""

import contextlib
import dataclasses
import datetime
import decimal
import enum
import random
import uuid
from pathlib import Path

import numpy as np
from pyglm import glm

from engine.components.vector import Vector
from engine.loaders.scene import hints
from engine.loaders.scene.format import PART_KEYS, RESERVED_NAMES
from engine.resources import stand_ins
from engine.resources.resource import Resource


class Registry(dict[str, type]):
    """The classes that a game has registered, by name."""

    keeps_unknown = False  # whether a component of any other name is kept, and is no error

    def __init__(self) -> None:
        self.stand_ins: dict[Path, Resource] = {}  # for the missing files that scenes name


PATH: type = type(Path())  # PosixPath or WindowsPath, both of which a file calls "Path"
_STANDARD: list[type] = [
    *hints.JSON_SCALARS,
    *hints.SEQUENCES,
    *hints.MAPPINGS,
    *(bytes, bytearray, decimal.Decimal, uuid.UUID, random.Random),
    *(datetime.date, datetime.time, datetime.datetime, datetime.timedelta),
    *(Vector, np.ndarray, np.random.Generator),
    *(it for it in vars(glm).values() if isinstance(it, type) and hints.is_glm(it)),
]


_current = Registry()


def current_registry() -> Registry:
    """Return the running level's registry. A MeshRef reads a prefab with it."""
    return _current


def set_current_registry(registry: Registry) -> None:
    global _current
    _current = registry
    stand_ins.use(registry.stand_ins)


def register(registry: Registry, cls: type) -> None:
    """Add a class to the registry. Raises if a scene could not hold it."""
    if not (isinstance(cls, type) and (hints.has_fields(cls) or issubclass(cls, enum.Enum))):
        raise TypeError(f"only a dataclass, an enum or a NamedTuple can be registered, not {cls!r}")
    name = cls.__name__
    if name in (*RESERVED_NAMES, *PART_KEYS, "id"):
        raise ValueError(f"{name} has a meaning in a scene file already: rename the class")
    try:
        unions = [{option.cls for option in it} for it in hints.unions_within(cls)]
    except NameError as error:
        raise TypeError(f"{name} has a field of a type that is unknown: {error}") from None
    if any(hints.EntityNumber in it and it - {hints.EntityNumber, type(None)} for it in unions):
        raise TypeError(f"in {name}, what holds an Entity can only be that or None")
    registry[name] = cls


def component_classes(registry: Registry) -> dict[str, type]:
    """Return the registered dataclasses and their subclasses, by name."""
    classes = [cls for cls in registry.values() if dataclasses.is_dataclass(cls)]
    for cls in classes:  # which grows
        classes += [it for it in reversed(cls.__subclasses__()) if it not in classes]
    named = {cls.__name__: cls for cls in reversed(classes)}
    return {name: cls for name, cls in named.items() if name not in RESERVED_NAMES}


def value_classes(registry: Registry) -> dict[str, type]:
    """Return every class that "$type" may name. Of two with one name, the first found wins."""
    classes = list(registry.values())
    for cls in classes:  # which grows
        found: list[type] = []
        with contextlib.suppress(NameError):  # the encoder names it, if it meets such a subclass
            found += [option.cls for options in hints.unions_within(cls) for option in options]
        found += reversed(cls.__subclasses__()) if dataclasses.is_dataclass(cls) else ()
        own = (it for it in found if hints.has_fields(it) or issubclass(it, enum.Enum))
        classes += [it for it in dict.fromkeys(own) if it not in classes]
    return {name_of(cls): cls for cls in [*_STANDARD, PATH, *reversed(classes)]}


def name_of(cls: type) -> str:
    return "Path" if cls is PATH else cls.__name__
