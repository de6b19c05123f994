"""Reads the type hints of a game's own components.

The encoder and the decoder both ask this module what a hint expects, so they always agree.
"""

import collections
import collections.abc as abc
import contextlib
import dataclasses
import enum
import functools
import inspect
import itertools
import random
import sys
import types
import typing
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.components.vector import Vector

_MARK = "an entity"
Entity: TypeAlias = Annotated[int, _MARK]
"""Entity is the type hint for a field of your own component that refers to an entity.

Its values are plain ints. Entities get new numbers when a scene loads, and such a field follows
them. See docs/scene-files.md#your-own-components.
"""

SEQUENCES = (list, tuple, set, frozenset, collections.deque)
MAPPINGS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)
JSON_SCALARS = (type(None), bool, int, float, str)
_CALLS_A_LEVEL = 4
_WRAPPERS = (Annotated, typing.Final, typing.Required, typing.NotRequired)
_CONCRETE: dict[object, type] = {
    **dict.fromkeys((abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
}


class EntityNumber:
    """Stands for `Entity` where a class is needed."""


class Option(NamedTuple):
    """One type that a hint allows. A union has several."""

    cls: type  # `object` allows anything
    args: tuple[Any, ...] = ()  # of a generic class, or the values of a Literal
    is_literal: bool = False


ANYTHING = Option(object)


def options_of(hint: Any) -> list[Option]:
    """Return the types that a hint allows, without its wrappers and aliases."""
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    if _MARK in getattr(hint, "__metadata__", ()):
        return [Option(EntityNumber)]
    if origin in _WRAPPERS:
        return options_of(args[0])
    if origin in (typing.Union, types.UnionType):
        return [option for arg in args for option in options_of(arg)]
    if origin is Literal:
        return [Option(cls, args, is_literal=True) for cls in dict.fromkeys(map(type, args))]
    if isinstance(hint, typing.NewType):
        return options_of(hint.__supertype__)
    if type(origin or hint).__name__ == "TypeAliasType":  # Python 3.12's `type` statement
        return options_of(_substituted(hint.__value__, hint.__type_params__, args))
    cls = type(None) if hint is None else _CONCRETE.get(origin or hint, origin or hint)
    return [Option(cls, args) if isinstance(cls, type) and cls is not Any else ANYTHING]


def option_for_class(options: list[Option], cls: type) -> Option:
    """Return the option that gives the hints for what an instance of `cls` holds."""
    for option in options:
        if option.cls is cls or (cls is dict and typing.is_typeddict(option.cls)):
            return option
    for family in (SEQUENCES, MAPPINGS):  # a tuple of entities may be in a list's field
        for option in options:
            if cls in family and option.cls in family:
                return option
    return ANYTHING


def option_for_json(options: list[Option], data: object) -> Option | None:
    """Return the option that JSON with no "$type" is read as, or None if it fits none."""
    return next((option for option in options if _accepts(option, data)), None)


def class_read(option: Option, data: object) -> type:
    """Return the class of what `data` becomes when it is read as `option`."""
    if option.cls in (object, int, float) or data is None:
        return type(data)
    return dict if typing.is_typeddict(option.cls) else option.cls


def _accepts(option: Option, data: object) -> bool:
    cls = option.cls
    if option.is_literal:
        return any(type(data) is cls and data == value for value in option.args)
    if cls is object or (cls in JSON_SCALARS and type(data) is cls):
        return True
    if cls in JSON_SCALARS:
        return cls in (int, float) and type(data) in (int, float)
    if cls is EntityNumber:
        return isinstance(data, str | None)
    if issubclass(cls, enum.Enum):
        return type(data) is (plain_value_type(cls) or str)
    if issubclass(cls, Path):
        return isinstance(data, str)
    if is_fixed_tuple(option):
        return isinstance(data, list) and len(data) == len(option.args)
    if cls in (*SEQUENCES, Vector, random.Random) or is_named_tuple(cls) or is_glm(cls):
        return isinstance(data, list)
    if cls in MAPPINGS or dataclasses.is_dataclass(cls) or typing.is_typeddict(cls):
        return isinstance(data, dict)
    if cls is np.ndarray:
        return isinstance(data, list | dict)
    return data is not None  # msgspec checks the rest: dates, bytes, UUIDs and the like


def item_hints(option: Option, cls: type, count: int) -> Iterable[Any]:
    """Return a hint for each item of a sequence."""
    if is_named_tuple(cls):
        hints = field_hints(cls, option.args)
        known = [hints.get(name, Any) for name in cls._fields]  # type: ignore[attr-defined]
    elif is_fixed_tuple(option):
        known = list(option.args)
    else:
        return itertools.repeat(option.args[0] if option.args else Any, count)
    return (known + [Any] * count)[:count]


def key_hint(option: Option) -> Any:
    """Return the hint for a mapping's keys."""
    return option.args[0] if option.args and option.cls in MAPPINGS else Any


def value_hint(option: Option, key: object) -> Any:
    """Return the hint for the value that a mapping has under `key`."""
    if typing.is_typeddict(option.cls) and isinstance(key, str):
        return field_hints(option.cls, option.args).get(key, Any)
    return option.args[1] if len(option.args) == 2 else Any


def field_hints(cls: type, args: tuple[Any, ...] = ()) -> dict[str, Any]:
    """Return the hints of a class's fields. `args` fill the parameters of a generic class."""
    hints, parameters = _class_hints(cls), getattr(cls, "__parameters__", ())
    if not args:
        return hints
    return {name: _substituted(hint, parameters, args) for name, hint in hints.items()}


@functools.lru_cache(maxsize=256)
def _class_hints(cls: type) -> dict[str, Any]:
    hints = typing.get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True)
    for base in vars(cls).get("__orig_bases__", cls.__bases__):  # such as Box[Entity]
        if dataclasses.is_dataclass(origin := typing.get_origin(base) or base):
            inherited = field_hints(typing.cast(type, origin), typing.get_args(base))
            own = inspect.get_annotations(cls)
            hints |= {name: hint for name, hint in inherited.items() if name not in own}
    return hints


def _substituted(hint: Any, parameters: tuple[Any, ...], args: tuple[Any, ...]) -> Any:
    given = dict(zip(parameters, args, strict=False))
    if isinstance(hint, typing.TypeVar):
        return given.get(hint, Any)
    if not isinstance(hint, type) and (inner := getattr(hint, "__parameters__", ())):
        return hint[tuple(given.get(parameter, Any) for parameter in inner)]
    return hint


def unions_within(cls: type) -> Iterator[list[Option]]:
    """Yield the options of every hint in a class's fields, at any depth."""
    waiting: list[Any] = [cls]
    seen: list[Option] = []  # a list, since a hint need not be hashable
    while waiting:
        yield (options := options_of(waiting.pop()))
        for option in options:
            if option not in seen and not option.is_literal:
                seen.append(option)
                waiting += option.args
                waiting += field_hints(option.cls).values() if _has_hints(option.cls) else ()


def plain_value_type(cls: type[enum.Enum]) -> type | None:
    """Return int or str if all of an enum's values are that. Other enums are stored by name."""
    kinds = {type(member.value) for member in cls}
    return kinds.pop() if kinds in ({int}, {str}) else None


def has_fields(cls: type) -> bool:
    return dataclasses.is_dataclass(cls) or typing.is_typeddict(cls) or is_named_tuple(cls)


def _has_hints(cls: type) -> bool:
    return has_fields(cls) or hasattr(cls, "__struct_fields__") or hasattr(cls, "__attrs_attrs__")


def holds_entities(cls: type) -> bool:
    """Return whether a class's hints name an `Entity`, at any depth."""
    return _has_hints(cls) and any(
        Option(EntityNumber) in options for options in unions_within(cls)
    )


def init_variables(cls: type) -> list[str]:
    """Return the names of a dataclass's InitVars, which `__post_init__` takes and no file holds."""
    return [
        name
        for name, hint in field_hints(cls).items()
        if hint is dataclasses.InitVar or isinstance(hint, dataclasses.InitVar)
    ]


@contextlib.contextmanager
def room_to_recurse() -> Iterator[None]:
    """Raise Python's recursion limit, since each level of a value takes several calls."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit * _CALLS_A_LEVEL)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def is_fixed_tuple(option: Option) -> bool:
    return option.cls is tuple and bool(option.args) and option.args[-1] is not ...


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_glm(cls: type) -> bool:
    return cls.__module__ in ("glm", "pyglm.glm") and hasattr(cls, "to_list")
