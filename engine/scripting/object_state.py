"""Notes what a game's Python objects hold, so that they can be put back in place."""

import array
import builtins
import collections
import contextlib
import copy
import dataclasses
import enum
import functools
import random
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from engine.loaders.scene import hints
from engine.loaders.scene.unknown import UnknownComponent
from engine.scripting.error_reports import is_game_file

_is_game_file = functools.cache(is_game_file)
_SEQUENCES = list, set, collections.deque, bytearray
_HOLDERS = UnknownComponent, types.SimpleNamespace, collections.UserDict, collections.UserList


class ObjectState:
    """The contents of some objects, and of all that they hold.

    It follows containers, and the game's functions, classes and instances. A running coroutine or
    generator, and an object of another library, stay as they are.
    """

    def __init__(self, roots: Iterable[object]) -> None:
        self._steps: list[tuple[Callable[..., object], Any, Any]] = []
        self._is_games: dict[type, bool] = {}
        waiting, seen = list(roots), dict[int, object]({id(vars(builtins)): None})
        while waiting:
            if type(value := waiting.pop()) not in hints.JSON_SCALARS and id(value) not in seen:
                seen[id(value)] = value
                waiting += self._note(value)
                if self._is_the_games(type(value)):  # which may be a container too
                    waiting += self._note_attributes(value)

    def restore(self) -> None:
        for put, target, contents in self._steps:
            put(target, contents)

    def _note(self, value: Any) -> Iterable[object]:
        """Note an object's own contents, and return the objects among them."""
        if isinstance(value, dict):
            self._steps.append((_refill, value, items := dict(value)))
            return [*items, *items.values()]
        if isinstance(value, _SEQUENCES):
            self._steps.append((_refill, value, listed := list(value)))
            return listed
        if isinstance(value, tuple | frozenset):
            return value
        if isinstance(value, types.FunctionType | types.MethodType | functools.partial):
            return _captured_by(value)
        if isinstance(value, types.CellType):
            with contextlib.suppress(ValueError):  # it is empty
                self._steps.append((_set_cell, value, value.cell_contents))
                return [value.cell_contents]
        elif isinstance(value, type) and self._is_the_games(value):
            self._steps.append((_set_class_variables, value, variables := _class_variables(value)))
            return [*variables.values(), *value.__bases__]
        else:
            self._note_numbers(value)
        return ()

    def _note_attributes(self, value: Any) -> Iterable[object]:
        kind: type = type(value)
        slots = {name: getattr(value, name) for name in _slots(kind) if hasattr(value, name)}
        self._steps += [(_set_attributes, value, slots)] if slots else []
        return [*slots.values(), getattr(value, "__dict__", None), kind]

    def _note_numbers(self, value: Any) -> None:
        if isinstance(value, np.ndarray) and value.flags.writeable:
            self._steps.append((np.copyto, value, value.copy()))
        elif isinstance(value, array.array):
            self._steps.append((_set_slice, value, value[:]))
        elif isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
            self._steps.append((type(value).setstate, value, value.getstate()))
        elif isinstance(value, np.random.Generator):
            bits = value.bit_generator
            self._steps.append((_set_attributes, bits, {"state": bits.state}))
        elif hints.is_glm(type(value)):
            self._steps.append((_set_items, value, copy.copy(value)))

    def _is_the_games(self, cls: type) -> bool:
        if cls not in self._is_games:
            file = getattr(sys.modules.get(cls.__module__), "__file__", None)
            is_engines = cls.__module__.partition(".")[0] == "engine"
            self._is_games[cls] = not issubclass(cls, type | enum.Enum) and (
                issubclass(cls, _HOLDERS)
                or (dataclasses.is_dataclass(cls) and not is_engines)
                or bool(file and _is_game_file(file))
            )
        return self._is_games[cls]


def _captured_by(function: Any) -> Iterable[object]:
    if isinstance(function, functools.partial):
        return [function.func, *function.args, *function.keywords.values()]
    if isinstance(function, types.MethodType):
        return [function.__self__]
    if not _is_game_file(function.__code__.co_filename):
        return ()
    return [function.__closure__, function.__defaults__, function.__kwdefaults__, vars(function)]


def _class_variables(kind: type) -> dict[str, object]:
    return {name: it for name, it in vars(kind).items() if not name.startswith("__")}


def _set_class_variables(kind: type, noted: dict[str, object]) -> None:
    now = _class_variables(kind)
    for name in now.keys() - noted.keys():
        delattr(kind, name)
    for name, value in noted.items():
        if name not in now or now[name] is not value:
            setattr(kind, name, value)


@functools.lru_cache(maxsize=64)
def _slots(kind: type) -> list[str]:
    members = (it for cls in kind.__mro__ for it in vars(cls).items())
    return [name for name, it in members if isinstance(it, types.MemberDescriptorType)]


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, list):  # a subclass, such as a Vector, may refuse or act on a change
        list.__setitem__(container, slice(None), contents)
        return
    if isinstance(container, dict) and _is_as_noted(container, contents):  # it may be read-only
        return
    container.clear()
    (container.update if isinstance(container, dict | set) else container.extend)(contents)


def _is_as_noted(now: dict[Any, Any], noted: dict[Any, Any]) -> bool:
    pairs = zip([*now, *now.values()], [*noted, *noted.values()], strict=False)
    return len(now) == len(noted) and all(first is second for first, second in pairs)


def _set_cell(cell: types.CellType, value: object) -> None:
    cell.cell_contents = value


def _set_attributes(target: object, values: dict[str, object]) -> None:
    for name, value in values.items():
        with contextlib.suppress(AttributeError):  # it is read-only
            object.__setattr__(target, name, value)


def _set_slice(target: Any, saved: Any) -> None:
    target[:] = saved


def _set_items(target: Any, saved: Any) -> None:
    for index, item in enumerate(saved):
        target[index] = item
