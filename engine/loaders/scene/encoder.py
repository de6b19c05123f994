"""Encodes a game's own components as JSON, which decoder.py turns back into equal ones.

A value that is what its field's hint says is plain JSON. Any other gets a "$type". An object that
is held in two places gets an "$id" in the first, and is a "$ref" in the second.
"""

import collections
import contextlib
import dataclasses
import enum
import itertools
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.components.vector import Vector
from engine.loaders.scene import hints
from engine.loaders.scene.file_names import FileNames
from engine.loaders.scene.hints import Option
from engine.loaders.scene.registry import PATH, Registry, name_of, value_classes
from engine.loaders.scene.unknown import UnknownComponent, UnknownWriter

DEFAULT_FACTORIES = {it.__name__: it for it in (int, float, bool, str, list, set, dict)}
ARRAY_KINDS = "biufU"


class UnwritableError(ValueError):
    """A field holds a value that a scene file cannot."""


@dataclasses.dataclass(eq=False)
class Node:
    """An encoded value whose "$id" is known only once everything has been encoded."""

    value: object  # held, so that no other object takes its address
    payload: Any = None
    tags: dict[str, object] = dataclasses.field(default_factory=dict)

    def as_json(self) -> object:
        if dataclasses.is_dataclass(self.value):
            return self.tags | self.payload
        return self.tags | {"$value": self.payload} if self.tags else self.payload


class Encoder:
    """Encodes the components of one file, in the order in which they will be decoded.

    The results hold `Node`s: give `Node.as_json` to `json.dumps` as its `default`.
    """

    def __init__(
        self, registry: Registry, entity: Callable[[int], object], names: FileNames
    ) -> None:
        self._classes, self._entity, self._path = value_classes(registry), entity, names.name_of
        self._nodes: dict[int, Node] = {}  # by the address of the value
        self._new_id = itertools.count(1).__next__
        self._unknown = UnknownWriter(entity, self._new_id, names.renamed)
        self.left_out: list[str] = []  # attributes that are no fields, and cannot be written

    def encode(self, value: Any, hint: Any, place: str) -> object:
        """Encode a value. `place` names it in an error, such as "Bag.items[2]"."""
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
            value = value.item()
        if isinstance(value, UnknownComponent):
            try:
                return self._unknown.value(value)
            except TypeError as error:
                raise UnwritableError(f"{place} {error}") from None
        cls = type(value)
        if cls is hint and cls in hints.JSON_SCALARS:
            return value
        options = hints.options_of(hint)
        if cls is int and value > 0 and Option(hints.EntityNumber) in options:
            return self._entity(value)
        if known := self._nodes.get(id(value)):
            if "$id" not in known.tags:
                known.tags["$id"] = self._new_id()
            return {"$ref": known.tags["$id"]}
        node, option = Node(value), hints.option_for_class(options, cls)
        is_shareable = cls.__hash__ is None or _has_identity(cls)
        if is_shareable:
            self._nodes[id(value)] = node
        node.payload = self._payload(node, option, place)
        if not _reads_back_as(cls, option, options, node.payload):
            name = name_of(cls)
            if option.cls is not cls and self._classes.get(name) is not cls:
                cause = "another class has its name" if name in self._classes else "register it"
                raise UnwritableError(f"{place} holds a {name} that no hint names: {cause}")
            node.tags["$type"] = name
        return node if is_shareable else node.as_json()

    def encode_fields(self, component: object, names: list[str]) -> dict[str, object]:
        """Encode some of a component's fields."""
        cls, values = type(component), {name: getattr(component, name) for name in names}
        if isinstance(component, UnknownComponent):
            return {name: self._unknown.value(value) for name, value in values.items()}
        field_hints = hints.field_hints(cls, ())
        return {
            name: self.encode(value, field_hints[name], f"{cls.__name__}.{name}")
            for name, value in values.items()
        }

    def _payload(self, node: Node, option: Option, place: str) -> object:
        value: Any = node.value
        cls = type(value)
        if cls in hints.JSON_SCALARS:
            return value
        if dataclasses.is_dataclass(cls):
            return self._fields(node, option, place)
        if isinstance(value, enum.Enum):
            return value.value if hints.plain_value_type(cls) else value.name
        if cls in hints.SEQUENCES or hints.is_named_tuple(cls):
            if getattr(value, "maxlen", None) is not None:
                node.tags["$maxlen"] = value.maxlen
            items = _sorted(value) if isinstance(value, set | frozenset) else value
            pairs = enumerate(zip(items, hints.item_hints(option, cls, len(items)), strict=True))
            return [self.encode(item, hint, f"{place}[{at}]") for at, (item, hint) in pairs]
        if cls in hints.MAPPINGS:
            return self._mapping(node, option, place)
        if cls is PATH:
            if value.is_absolute():
                return self._path(value)
            node.tags["$relative"] = True
            return value.as_posix()
        if cls is Vector or hints.is_glm(cls):
            return list(value) if cls is Vector else value.to_list()
        if cls is np.ndarray and value.dtype.kind in ARRAY_KINDS:
            return {"dtype": value.dtype.str[1:], "shape": value.shape, "data": value.tolist()}
        if cls is random.Random:
            return list(value.getstate())
        if cls is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return value.bit_generator.state
        if hints.holds_entities(cls):
            raise UnwritableError(f"{place} holds entities in a {cls.__name__}: use a dataclass")
        with contextlib.suppress(TypeError, ValueError):  # dates, bytes, UUIDs and the like
            data = msgspec.to_builtins(value, str_keys=True)
            if msgspec.convert(data, cls, str_keys=True) == value:
                return list(data) if isinstance(data, tuple) else data
        raise UnwritableError(f"{place} holds a {cls.__name__}, which a scene cannot")

    def _fields(self, node: Node, option: Option, place: str) -> dict[str, object]:
        value: Any = node.value
        try:
            field_hints = hints.field_hints(cls := type(value), option.args)
        except NameError as error:
            raise UnwritableError(f"{place} has a field of an unknown type: {error}") from None
        names = [field.name for field in dataclasses.fields(value)]
        payload = {
            name: self.encode(getattr(value, name), field_hints[name], f"{place}.{name}")
            for name in names
            if hasattr(value, name)
        }
        attributes, lost = {}, []
        for name, item in getattr(value, "__dict__", {}).items():
            if name not in names and not name.startswith("__"):
                before = len(self._nodes)
                try:
                    attributes[name] = self.encode(item, Any, f"{place}.{name}")
                except UnwritableError:
                    lost.append(f"{place}.{name}")
                    while len(self._nodes) > before:
                        self._nodes.popitem()
        if attributes:
            payload["$attributes"] = attributes
        if lost and not all(hasattr(cls, name) for name in hints.init_variables(cls)):
            raise UnwritableError(f"{lost[0]} can be neither written, nor made without an InitVar")
        if hasattr(value, "__post_init__"):
            payload["$post_init"] = bool(lost)  # it runs again only to make what was lost
        else:
            self.left_out += lost
        return payload

    def _mapping(self, node: Node, option: Option, place: str) -> dict[str, object]:
        value: Any = node.value
        if isinstance(value, collections.defaultdict) and (factory := value.default_factory):
            if factory not in DEFAULT_FACTORIES.values():
                raise UnwritableError(f"{place} is a defaultdict of {factory!r}, which is code")
            node.tags["$default"] = factory.__name__
        key_hint = hints.key_hint(option)
        pairs = [
            [
                self.encode(key, key_hint, f"a key of {place}"),
                self.encode(item, hints.value_hint(option, key), f"{place}[{key!r}]"),
            ]
            for key, item in value.items()
        ]
        if all(isinstance(key, str) and not key.startswith("$") for key, _ in pairs):
            return {str(key): item for key, item in pairs}
        has_number_keys = hints.options_of(key_hint) == [Option(int)]
        if has_number_keys and all(type(key) is int for key, _ in pairs):
            return {str(key): item for key, item in pairs}
        return {"$pairs": pairs}


def _reads_back_as(cls: type, option: Option, options: list[Option], payload: object) -> bool:
    """Return whether the decoder needs no "$type" to make a `cls` of the payload."""
    read = hints.option_for_json(options, payload)
    if read is None or hints.class_read(read, payload) is not (Path if cls is PATH else cls):
        return False
    return read == option or not isinstance(payload, list | dict)


def _has_identity(cls: type) -> bool:
    """Return whether a hashable class's instances may still be changed or compared with `is`."""
    mutable = (random.Random, np.random.Generator)
    return dataclasses.is_dataclass(cls) or hints.is_glm(cls) or cls in mutable


def _sorted(items: set[Any] | frozenset[Any]) -> list[Any]:
    """Put a set in an order that is the same in every run."""
    return sorted(items, key=lambda it: (0, it) if type(it) is int else (1, repr(it)))
