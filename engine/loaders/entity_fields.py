"""Finding the entities in a game's own component, by its type hints."""

import contextlib
import dataclasses
import itertools
import types
import typing
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeAlias

from engine.loaders.scene_format import Fields

_MARK = "an entity"
Entity: TypeAlias = Annotated[int, _MARK]
_UNIONS = (typing.Union, types.UnionType)


def check_hints(kind: type) -> None:
    try:
        hints = list(_within(kind))
    except NameError as error:
        raise TypeError(f"{kind.__name__} has a field of a type that is unknown: {error}") from None
    for hint in hints:
        options = [option for option in typing.get_args(hint) if option is not type(None)]
        if typing.get_origin(hint) in _UNIONS and len(options) > 1 and _links(hint):
            raise TypeError(f"in {kind.__name__}, what holds an Entity can only be that or None")
        if _has_fields(typing.get_origin(hint)) and _links(hint):
            raise TypeError(f"in {kind.__name__}, a generic class cannot hold an Entity")


class GoneError(ValueError):
    """From a `link`. The reference is then None, or left out of its list, if it can be."""


def relinked(kind: type, fields: Fields, link: Callable[[Any], object]) -> Fields:
    """With each entity that the fields hold, at any depth, put through `link`."""
    hints = _hints(kind)
    return {name: _followed(hints.get(name), value, link) for name, value in fields.items()}


def _followed(hint: Any, value: Any, link: Callable[[Any], object]) -> Any:
    """A value of the wrong shape passes, for `decoded` to refuse by name."""
    if value is None or not _links(hint):
        return value
    if _is_entity(hint):
        return link(value)
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in _UNIONS:
        with contextlib.suppress(GoneError):
            return _followed(next(filter(_links, parts)), value, link)
        return None
    if origin in (Annotated, typing.Final, typing.Required, typing.NotRequired):
        return _followed(parts[0], value, link)
    if isinstance(value, dict) and origin is None:
        return relinked(hint, value, link)
    if isinstance(value, dict):
        pairs = _living(types.GenericAlias(tuple, parts), value.items(), link)
        return {str(key): item for key, item in pairs}  # as JSON has its keys
    if not isinstance(value, list | tuple):
        return value
    if origin is None or (origin is tuple and parts[-1] is not ...):
        each = itertools.chain(parts or _hints(hint).values(), itertools.repeat(None))
        return [_followed(part, item, link) for item, part in zip(value, each, strict=False)]
    return list(_living(parts[0], value, link))


def _living(hint: Any, items: Iterable[Any], link: Callable[[Any], object]) -> Iterator[Any]:
    for item in items:
        with contextlib.suppress(GoneError):
            yield _followed(hint, item, link)


def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind, include_extras=True)


def _within(hint: Any) -> Iterator[Any]:
    """The hint and all that it is made of, each class once."""
    waiting, seen = [hint], set()
    while waiting:
        yield (hint := waiting.pop())
        if not isinstance(hint, type):
            waiting += typing.get_args(hint)
        elif hint not in seen and _has_fields(hint):
            seen.add(hint)
            waiting += _hints(hint).values()


def _links(hint: object) -> bool:
    return any(map(_is_entity, _within(hint)))


def _is_entity(hint: object) -> bool:
    return _MARK in getattr(hint, "__metadata__", ())


def _has_fields(hint: Any) -> bool:
    return dataclasses.is_dataclass(hint) or typing.is_typeddict(hint) or hasattr(hint, "_fields")
